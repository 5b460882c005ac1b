"""The dungeon view's calls. A map travels as its text."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np

from levelscope.exprex.lexicon import ARCS, PLAIN_WORDS
from levelscope.features.place import place
from levelscope.features.playtest import playtest, scorer_for
from levelscope.features.review import review_of
from levelscope.features.subject import open_subject
from levelscope.formats.readers.dungeon import MAX_SIDE, parse_dungeon, read_dungeon
from levelscope.formats.tables.recording import write_recording
from levelscope.formats.text import plain_name, read_text
from levelscope.lenses.dungeon.rooms import find_rooms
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
    rules |= {"arcs": ARCS, "plain_words": list(PLAIN_WORDS)}
    return document | rules | {"game": {"name": DUNGEON}, "tiles": [tile._asdict() for tile in TILES]}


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
def review(tab: Tab, text: str) -> list[dict[str, Any]]:
    """The findings and the facts, worst first. Their places are tiles, as the editor shows them."""
    found = review_of(open_subject(parse_dungeon(text)))
    return [
        one.to_json()
        | {"message": _PLACE_IN_3D.sub(r"\1,\2", one.message)}
        | {"cells": [(int(one.at[0]), int(one.at[2]))] if one.at else []}
        for one in (*found.findings, *found.facts)
    ]


@remote()
def personas(tab: Tab, text: str, goal: str, seed: int) -> dict[str, Any]:
    result = playtest(parse_dungeon(text), [goal] if goal else [], seed=seed)
    answer = result.to_json()
    for told, play in zip(answer["plays"], result.plays, strict=True):
        told["letters"] = {feeling: play.sentence.letters[feeling].tobytes().decode() for feeling in FEELINGS}
        told["rooms"], told["route"] = play.sentence.rooms.tolist(), play.play.centres[::2].astype(np.float32)
    return answer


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

    Gives the file's name and version. With those as `saved`, it writes the same file, unless something has changed it.
    """
    session = Session(parse_dungeon(text, Path(name.rpartition(":")[2]).stem))
    for pressed in keys:
        session.step(pressed)
    recording = session.recording(player or "player", ratings)
    if saved and re.fullmatch(r"recordings/[\w-]+\.json", saved[0]) and tab.workspace.version(saved[0]) == saved[1]:
        file = saved[0]
    else:
        wanted = f"recordings/{plain_name(recording.dungeon.name)}-{plain_name(recording.player)}.json"
        file = tab.workspace.name_of(tab.workspace.unused(wanted))
    write_recording(recording, tab.workspace.writable(file))
    return file, tab.workspace.version(file)


@remote()
def what_if(tab: Tab, text: str, what: Literal["ghost", "coin", "heart"], goal: str) -> dict[str, Any]:
    result = place(parse_dungeon(text), what, goal=goal)
    best = [edit.to_json() for edit in result.best]
    sites = {"sites": result.sites[:, ::2].tolist(), "side": result.spacing}
    return sites | {"effects": result.effects, "best": best, "notes": result.notes}
