"""Pictures of dungeons: the map with its rooms, routes over it, and timelines of feelings."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from levelscope.exprex.words import EVENT
from levelscope.lenses.dungeon.rooms import Rooms
from levelscope.lenses.dungeon.scoring import PersonaPlay, Playtest
from levelscope.model.dungeon import COIN, FLOOR, GHOST, GOAL, HEART, OUTSIDE, START, TILES, WALL, Dungeon
from levelscope.report.figures import ACCENT, INK, QUIET, new_figure, png, styled
from levelscope.runtime.arrays import Array

_TILES = {ord(tile.letter): tile for tile in TILES}
_MARKERS = {START: ("s", 2.0), GOAL: ("*", 3.2), GHOST: ("^", 1.6), COIN: ("o", 1.0), HEART: ("P", 1.4)}
_ROOM_COLOURS = ("#cfe6f7", "#fbe3c4", "#d6efd0", "#ecdaf3", "#fbf1bd", "#cdeee9", "#fadbd9")
_CHANGES = {"i": ("rises", "#e8590c"), "s": ("steady", "#e9ecef"), "d": ("falls", "#1971c2")}
_EVENTS = {"t": ("true", "#7048e8"), "f": ("false", "#e9ecef")}
_MATCHED, _BEGUN = "#2f9e44", "#adb5bd"
_WIDTH = 10.0


def rooms_picture(dungeon: Dungeon, rooms: Rooms) -> bytes:
    width, height = _size(dungeon)
    scale = min(_WIDTH / width, 7 / height)
    with styled():
        figure = new_figure(max(width * scale, 6), height * scale + 0.5)
        axes = figure.subplots()
        _draw_map(axes, dungeon, scale, rooms)
        for room in rooms.listed()[:200]:
            column, row = _free_spot(dungeon, rooms, room.number, room.centre)
            size, weight = (12, "bold") if room.kind == "room" else (8, "normal")
            axes.text(
                column + 0.5, row + 0.5, str(room.number), ha="center", va="center", size=size, weight=weight, color=INK
            )
        key = [
            Line2D([], [], ls="", marker=marker, color=_TILES[letter].colour, label=_TILES[letter].name, ms=8)
            for letter, (marker, _) in _MARKERS.items()
        ]
        figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
        return png(figure)


def routes_picture(playtest: Playtest) -> bytes:
    titles = [_told(play) for play in playtest.plays]
    return gallery([playtest.dungeon] * len(titles), titles, [play.play.centres for play in playtest.plays])


def gallery(dungeons: Sequence[Dungeon], titles: Sequence[str], routes: Sequence[Array] = ()) -> bytes:
    """Maps side by side, to one scale."""
    width, height = np.max([_size(dungeon) for dungeon in dungeons], axis=0).tolist()
    across = min(2 if width > 1.5 * height else 3, len(dungeons))
    down, scale = math.ceil(len(dungeons) / across), min(_WIDTH / across / width, 4.5 / height)
    with styled():
        figure = new_figure(_WIDTH, down * (height * scale + 0.35))
        for number, (dungeon, title) in enumerate(zip(dungeons, titles, strict=True)):
            axes = figure.add_subplot(down, across, number + 1, anchor="NW")
            _draw_map(axes, dungeon, scale, frame=(width, height))
            axes.set_title(title, size=9)
            if routes:
                axes.plot(*routes[number].T, color=ACCENT, lw=1.3, zorder=2)
                axes.plot(*routes[number][-1], marker="o", color=ACCENT, ms=5)
        return png(figure)


def timelines_picture(playtest: Playtest) -> bytes:
    longest = max(len(play.sentence) for play in playtest.plays)
    heights = [2.5 + len(play.sentence.letters) + len(play.verdicts) for play in playtest.plays]
    with styled():
        figure = new_figure(_WIDTH, 0.2 * sum(heights) + 0.9)
        panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        for axes, play in zip(panels, playtest.plays, strict=True):
            _draw_timeline(axes, play, playtest, longest)
        panels[-1].set_xlabel("seconds")
        key = list(_CHANGES.values())
        if any(EVENT in play.sentence.vocabulary.signals.values() for play in playtest.plays):
            key.append(_EVENTS["t"])
        if playtest.goals:
            key += [("matched", _MATCHED), ("how far it got", _BEGUN)]
        patches = [Patch(color=colour, label=label) for label, colour in key]
        figure.legend(handles=patches, loc="outside upper right", ncols=len(key), frameon=False)
        return png(figure)


def _told(play: PersonaPlay) -> str:
    return f"{play.persona.name}: {play.play.outcome} after {play.play.seconds:.0f} s"


def _draw_timeline(axes: Axes, play: PersonaPlay, playtest: Playtest, longest: int) -> None:
    def bars(row: int, spans: list[tuple[int, int]], colours: list[str]) -> None:
        axes.broken_barh(spans, (row - 0.42, 0.84), facecolors=colours, edgecolors="white", linewidths=0.5)

    stays = _runs(play.sentence.rooms.tolist())
    bars(0, [span for _, span in stays], [_ROOM_COLOURS[room % len(_ROOM_COLOURS)] for room, _ in stays])
    for room, (start, length) in stays:
        if length > 0.009 * longest * len(str(room)):
            axes.text(start + length / 2, 0, str(room), ha="center", va="center", size=7, color=INK)
    for row, letters in enumerate(play.sentence.letters.values(), 1):
        runs = _runs(letters.tolist())
        bars(row, [span for _, span in runs], [(_CHANGES | _EVENTS)[chr(letter)][1] for letter, _ in runs])
    for row, match in enumerate(play.matches, 1 + len(play.sentence.letters)):
        bars(row, [(start, end - start) for start, end in match.spans], [_MATCHED if match.matched else _BEGUN])
    goals = [f"goal {playtest.goals.index(verdict.goal) + 1}" for verdict in play.verdicts]
    labels = ["room", *(signal.replace("_", " ") for signal in play.sentence.letters), *goals]
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlim=(0, longest), ylim=(len(labels) - 0.5, -0.5))
    axes.set_title(_told(play), size=9, weight="bold", pad=2)
    axes.tick_params(axis="y", length=0, labelcolor=QUIET)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _runs(values: list[int]) -> list[tuple[int, tuple[int, int]]]:
    """Each run's value, start and length."""
    runs = [(value, list(seconds)) for value, seconds in groupby(range(len(values)), values.__getitem__)]
    return [(value, (seconds[0], len(seconds))) for value, seconds in runs]


def _bounds(dungeon: Dungeon) -> tuple[Array, Array]:
    drawn = np.argwhere(dungeon.tiles != OUTSIDE)[:, ::-1]
    return drawn.min(axis=0), drawn.max(axis=0) + 1


def _size(dungeon: Dungeon) -> list[int]:
    low, high = _bounds(dungeon)
    return list((high - low).tolist())


def _free_spot(dungeon: Dungeon, rooms: Rooms, number: int, centre: tuple[int, int]) -> tuple[int, int]:
    """Near the centre, where a room's number hides nothing."""
    for reach in range(4):
        for column, row in (
            (centre[0] + x * reach, centre[1] + y * reach) for x, y in ((0, -1), (0, 1), (1, 0), (-1, 0))
        ):
            around = dungeon.tiles[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
            if rooms.at(np.array([[column, row]]))[0] == number and np.isin(around, (FLOOR, WALL)).all():
                return column, row
    return centre


def _draw_map(
    axes: Axes, dungeon: Dungeon, inches_a_tile: float, rooms: Rooms | None = None, frame: Sequence[int] | None = None
) -> None:
    colours = np.tile(to_rgb(_TILES[FLOOR].colour), (256, 1))
    colours[[WALL, OUTSIDE]] = to_rgb(_TILES[WALL].colour), to_rgb(_TILES[OUTSIDE].colour)
    image = colours[dungeon.tiles]
    if rooms:
        tints = np.array([to_rgb(colour) for colour in _ROOM_COLOURS])
        image[rooms.numbers > 0] = tints[rooms.numbers[rooms.numbers > 0] % len(tints)]
    axes.imshow(image, extent=(0, image.shape[1], image.shape[0], 0), interpolation="nearest")
    for letter, (marker, size) in _MARKERS.items():
        points = max(72 * inches_a_tile, 2.6) * size
        axes.plot(*(dungeon.places(letter) + 0.5).T, marker, color=_TILES[letter].colour, ms=points, mew=0, zorder=3)
    (left, top), (width, height) = _bounds(dungeon)[0], frame or _size(dungeon)
    axes.set(xlim=(left, left + width), ylim=(top + height, top))
    axes.set_axis_off()
