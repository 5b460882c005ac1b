"""The dungeon view's calls. A map travels as its text."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np

from levelscope.exprex.lexicon import ARCS, OTHER_NAMES, PLAIN_WORDS, meaning_of
from levelscope.exprex.nearest import nearest_pattern
from levelscope.features.place import DUNGEON_THINGS, FRESH_SEEDS, place
from levelscope.features.playtest import kept_pattern, playtest, scorer_for
from levelscope.features.review import review_of
from levelscope.features.subject import open_subject
from levelscope.formats.readers.dungeon import MAX_SIDE, parse_dungeon, read_dungeon
from levelscope.formats.settings.markup import side_file_of
from levelscope.formats.settings.side_file_edits import write_settings
from levelscope.formats.tables.recording import write_recording
from levelscope.formats.text import plain_name, read_text
from levelscope.lenses.dungeon.rooms import find_rooms
from levelscope.lenses.dungeon.scoring import RATERS, VOCABULARY
from levelscope.lenses.dungeon.session import Session, frames
from levelscope.lenses.dungeon.walkable import flaw_of
from levelscope.model.dungeon import FLOOR, OUTSIDE, TILE, TILES, WALL, Dungeon
from levelscope.model.puzzles import Cell
from levelscope.model.recording import FEELINGS, TICKS_A_SECOND
from levelscope.runtime import wording
from levelscope.runtime.errors import InputError, require_range, unknown
from levelscope.server import files
from levelscope.server.calls import Tab, remote
from levelscope.server.drafts import DUNGEON
from levelscope.server.evolutions import pattern_bred_for
from levelscope.server.stamps import Box, stamp_dungeon
from levelscope.server.workspace import NEW

_BY_NAME = {tile.name: tile for tile in TILES}
_PLACE_IN_3D = re.compile(r"(\d+)(?:\.\d+)?,0,(\d+)(?:\.\d+)?")


def _blank() -> Dungeon:
    tiles = np.pad(np.full((22, 38), FLOOR, np.uint8), 1, constant_values=WALL)
    return Dungeon(tiles).with_tile(3, 11, _BY_NAME["start"].letter).with_tile(36, 11, _BY_NAME["goal"].letter)


@remote()
def open(tab: Tab, name: str, game: str | None = None, text: str | None = None) -> dict[str, Any]:
    """With a `game` and a `text`, it is a draft whose file is unusable."""
    path = None if text or name.startswith(NEW) else tab.workspace.readable(name)
    version = tab.workspace.version(name) if path else None
    text = (read_dungeon(path) if path else parse_dungeon(text) if text else _blank()).text
    document = files.opened(tab, name, text, version, [".txt"], bool(path and files.same_lines(text, read_text(path))))
    rules = {"tile_pixels": TILE, "ticks_a_second": TICKS_A_SECOND, "feelings": FEELINGS}
    rules |= {"arcs": ARCS, "moods": [_mood(word) for word in PLAIN_WORDS]}
    document["pattern"] = path and (_kept_with(path) or pattern_bred_for(tab.workspace, path))
    return document | rules | {"game": {"name": DUNGEON}, "tiles": [tile._asdict() for tile in TILES]}


def _mood(word: str) -> dict[str, Any]:
    names = [word, *(other for other, meant in OTHER_NAMES.items() if meant == word)]
    return {"name": word, "names": names, "letters": PLAIN_WORDS[word], "meaning": " and ".join(meaning_of(word))}


def _kept_with(path: Path) -> str | None:
    with suppress(InputError):  # The editor needs nothing else of a side file, so a faulty one does not stop it.
        return kept_pattern(path)
    return None


@remote(in_order=True)
def keep_pattern(tab: Tab, name: str, pattern: str) -> str | None:
    """Write it to the map's side file, and give that file's name. A pattern that is half typed changes nothing."""
    try:
        scorer_for([pattern] if pattern else [])
    except InputError:
        return None
    path = tab.workspace.writable(name)
    side_file = tab.workspace.writable(tab.workspace.name_of(side_file_of(path)))
    if pattern != (_kept_with(path) or ""):
        write_settings(path, {"pattern": pattern or None})
    return tab.workspace.name_of(side_file) if pattern else None


@remote()
def paint(tab: Tab, text: str, brush: str, cells: list[tuple[int, int]]) -> str:
    """One stroke. A click on a cell of the brush's own kind clears it, and the start and the goal move."""
    if brush not in _BY_NAME:
        raise unknown("tile", brush, _BY_NAME)
    tile, tiles = _BY_NAME[brush], parse_dungeon(text).tiles
    letter, cells = ord(tile.letter), [(x, y) for x, y in cells if 0 <= y < len(tiles) and 0 <= x < tiles.shape[1]]
    if len(cells) == 1 and tiles[cells[0][::-1]] == letter:
        letter = FLOOR
    for x, y in cells[-1:] if tile.only_one else cells:
        if tile.only_one:
            tiles[tiles == letter] = FLOOR
        tiles[y, x] = letter
    return Dungeon(tiles).text


@remote()
def stamp(tab: Tab, text: str, box: Box, to: Cell | None, source: str | None = None) -> str:
    """Move or clear a box of tiles, or copy it from the map in `source`."""
    return stamp_dungeon(parse_dungeon(text), box, to, parse_dungeon(source) if source else None).text


@remote()
def resize(tab: Tab, text: str, change: tuple[int, int, int, int]) -> str:
    """`change` is to the width and the height, and then how far the tiles move right and down."""
    tiles, (left, top) = parse_dungeon(text).tiles, change[2:]
    width, height = tiles.shape[1] + change[0], len(tiles) + change[1]
    for name, length in (("the width", width), ("the height", height)):
        require_range(name, length, 1, MAX_SIDE)
    blank = Dungeon(np.full((height, width), OUTSIDE, np.uint8))
    return stamp_dungeon(blank, (0, 0, tiles.shape[1], len(tiles)), (left, top), Dungeon(tiles)).text


@remote()
def rooms(tab: Tab, text: str) -> dict[str, Any]:
    dungeon = parse_dungeon(text)
    if flaw := flaw_of(dungeon, wording.place):
        return {"flaw": {"reason": re.sub("put one . on", "paint one on", flaw.reason), "cell": flaw.cell}}
    found = find_rooms(dungeon)
    return {"flaw": None, "numbers": found.numbers.astype(np.int32), "rooms": found.listed()}


@remote()
def review(tab: Tab, text: str) -> dict[str, Any]:
    """The `findings` and the facts, worst first. Their places are tiles, as the editor shows them."""
    found = review_of(open_subject(parse_dungeon(text)))
    findings = [
        one.to_json()
        | {"message": _PLACE_IN_3D.sub(r"\1,\2", one.message)}
        | {"cells": [(int(one.at[0]), int(one.at[2]))] if one.at else []}
        for one in (*found.findings, *found.facts)
    ]
    return {"findings": findings}


@remote()
def personas(tab: Tab, text: str, goal: str, seed: int) -> dict[str, Any]:
    result = playtest(parse_dungeon(text), [goal] if goal else [], seed=seed)
    answer = result.to_json()
    for told, play in zip(answer["plays"], result.plays, strict=True):
        told["letters"] = {feeling: play.sentence.letters[feeling].tobytes().decode() for feeling in FEELINGS}
        told["rooms"], told["route"] = play.sentence.rooms.tolist(), play.play.centres[::2].astype(np.float32)
    return answer


@remote()
def nearest(tab: Tab, text: str, goal: str, seed: int) -> dict[str, Any] | None:
    """The nearest `pattern` that matches a persona whom this one does not, and for how many it `matches`."""
    plays = scorer_for([goal]).playtest(parse_dungeon(text), seed).plays
    failed = [play for play in plays if play.verdicts and not play.verdicts[0].matched]
    found = failed and nearest_pattern(failed[0].verdicts[0].goal.pattern, [one.sentence for one in failed], VOCABULARY)
    return {"pattern": found.text, "matches": sum(found.matches(play.sentence) for play in plays)} if found else None


@remote()
def replay(tab: Tab, text: str, persona: str, seed: int) -> list[dict[str, Any]]:
    plays = scorer_for().playtest(parse_dungeon(text), seed).plays
    return [frame for play in plays if play.persona.name == persona for frame in frames(play.recording)]


@remote(in_order=True)
def start(tab: Tab, text: str) -> dict[str, Any]:
    tab.state["session"] = session = Session(parse_dungeon(text))
    return session.frame()


@remote(in_order=True)
def step(tab: Tab, keys: list[str]) -> dict[str, Any]:
    if "session" not in tab.state:
        raise InputError("that play ended when the server stopped; start it again")
    session: Session = tab.state["session"]
    return session.step(keys)


@remote(in_order=True)
def record(
    tab: Tab,
    name: str,
    text: str,
    keys: list[list[str]],
    player: str,
    ratings: dict[str, list[float]],
    saved: tuple[str, str | None] | None = None,
) -> tuple[str, str | None]:
    """Save a play from each tick's `keys`, which the page keeps, so that it outlives the server.

    Gives the file's name and version. With those as `saved`, it replaces that file, unless something has changed it.
    """
    session = Session(parse_dungeon(text, Path(name.rpartition(":")[2]).stem))
    for pressed in keys:
        session.step(pressed)
    recording = session.recording(player or "player", ratings)
    stem, old = f"recordings/{plain_name(recording.dungeon.name)}-{plain_name(recording.player)}", None
    if saved and re.fullmatch(r"recordings/[\w-]+\.json", saved[0]) and tab.workspace.version(saved[0]) == saved[1]:
        old = saved[0]
    is_named_so = old and re.fullmatch(rf"{re.escape(stem)}(-\d+)?\.json", old)
    file = old if old and is_named_so else tab.workspace.name_of(tab.workspace.unused(f"{stem}.json"))
    write_recording(recording, tab.workspace.writable(file))
    if old and old != file:  # The player's name has changed.
        tab.workspace.writable(old).unlink()
    return file, tab.workspace.version(file)


@remote()
def what_if(tab: Tab, text: str, what: Literal["ghost", "coin", "heart"], goal: str, seed: int) -> dict[str, Any]:
    """It raises the verdict's own share. `before` and each place's `after` are what the verdict reads."""
    dungeon, scorer = parse_dungeon(text), scorer_for([goal])

    def verdict(of: Dungeon) -> float:
        return scorer.playtest(of, seed, RATERS).expected_share

    result, best = place(dungeon, what, goal=goal, measure="expected_share", seed=seed), []
    for edit in result.best:
        if edit.effect > 0:
            cell = int(edit.at[0]), int(edit.at[2])
            best.append(
                edit.to_json() | {"cell": cell, "after": verdict(dungeon.with_tile(*cell, DUNGEON_THINGS[what]))}
            )
    sites = {"sites": result.sites[:, ::2].tolist(), "side": result.spacing, "effects": result.effects}
    return sites | {"before": verdict(dungeon), "best": best, "seeds": FRESH_SEEDS, "notes": result.notes}
