"""The dungeon view's calls. A map travels as its text."""

import threading
from pathlib import Path
from typing import Any, Literal

import numpy as np

from levelscope.features.evolve import evolve
from levelscope.features.place import place
from levelscope.features.playtest import playtest, scorer_for
from levelscope.formats.dungeon import MAX_SIDE, parse_dungeon, read_dungeon
from levelscope.formats.recording import write_recording
from levelscope.formats.text import plain_name, read_text
from levelscope.lenses.dungeon.breeder import dungeon_of
from levelscope.lenses.dungeon.footing import why_unplayable
from levelscope.lenses.dungeon.objective import GAIN
from levelscope.lenses.dungeon.rooms import find_rooms
from levelscope.lenses.dungeon.session import Session, frames
from levelscope.model.dungeon import FLOOR, OUTSIDE, TILE, TILES, WALL, Dungeon
from levelscope.model.recording import FEELINGS, TICKS_A_SECOND
from levelscope.runtime.errors import InputError, require_range, unknown
from levelscope.search.generations import CHECKPOINT, Generation
from levelscope.server import files
from levelscope.server.calls import Tab, remote, send_item
from levelscope.server.workspace import NEW

Step = Literal[-1, 0, 1]

_BY_NAME = {tile.name: tile for tile in TILES}
_evolving: set[Path] = set()
_evolving_lock = threading.Lock()


def _blank() -> Dungeon:
    tiles = np.pad(np.full((22, 38), FLOOR, np.uint8), 1, constant_values=WALL)
    return Dungeon(tiles).with_tile(3, 11, _BY_NAME["start"].letter).with_tile(36, 11, _BY_NAME["goal"].letter)


@remote()
def open(tab: Tab, name: str) -> dict[str, Any]:
    version = tab.workspace.version(name)
    path = None if name.startswith(NEW) else tab.workspace.readable(name)
    text = (read_dungeon(path) if path else _blank()).text
    document = files.opened(tab, name, text, version, ".txt", bool(path and files.same_lines(text, read_text(path))))
    rules = {"tile_pixels": TILE, "ticks_a_second": TICKS_A_SECOND, "feelings": FEELINGS}
    return document | rules | {"tiles": [tile._asdict() for tile in TILES]}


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
def resize(tab: Tab, text: str, change: tuple[Step, Step, Step, Step]) -> str:
    """`change` is to the width and the height, and then how far the tiles move right and down."""
    tiles, (left, top) = parse_dungeon(text).tiles, change[2:]
    width, height = tiles.shape[1] + change[0], len(tiles) + change[1]
    for name, length in (("the width", width), ("the height", height)):
        require_range(name, length, 1, MAX_SIDE)
    return Dungeon(np.pad(tiles, 2, constant_values=OUTSIDE)[2 - top :, 2 - left :][:height, :width]).text


@remote()
def rooms(tab: Tab, text: str) -> dict[str, Any]:
    dungeon = parse_dungeon(text)
    if flaw := why_unplayable(dungeon):
        return {"flaw": flaw}
    found = find_rooms(dungeon)
    return {"flaw": None, "numbers": found.numbers.astype(np.int32), "rooms": found.listed()}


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
def start(tab: Tab, text: str, name: str) -> dict[str, Any]:
    tab.state["session"] = session = Session(parse_dungeon(text, Path(name.rpartition(":")[2]).stem))
    tab.state.pop("recording", None)
    return session.frame()


def _session(tab: Tab) -> Session:
    if "session" not in tab.state:
        raise InputError("that play ended when the server stopped; start it again")
    session: Session = tab.state["session"]
    return session


@remote(in_order=True)
def step(tab: Tab, keys: list[str]) -> dict[str, Any]:
    return _session(tab).step(keys)


@remote(in_order=True)
def record(tab: Tab, player: str, ratings: dict[str, list[float]]) -> str:
    """Save the play. Rating another feeling adds to the same file, unless something else has changed it."""
    recording = _session(tab).recording(player or "player", ratings)
    name, version = tab.state.get("recording", (None, None))
    if name is None or tab.workspace.version(name) != version:
        wanted = f"recordings/{plain_name(recording.dungeon.name)}-{plain_name(recording.player)}.json"
        name = tab.workspace.name_of(tab.workspace.unused(wanted))
    write_recording(recording, tab.workspace.writable(name))
    tab.state["recording"] = name, tab.workspace.version(name)
    return str(name)


@remote()
def can_resume(tab: Tab, folder: str) -> bool:
    return tab.workspace.inside(f"{folder}/{CHECKPOINT}").is_file()


@remote()
def evolution(
    tab: Tab, folder: str, goal: str, population: int, generations: int, seed: int, text: str | None = None
) -> dict[str, Any]:
    """Reports each generation. It starts from the map in `text`, and goes on from the folder's checkpoint, if any."""
    out, own_map = tab.workspace.writable(folder), parse_dungeon(text) if text else None
    tab.workspace.inside(out / CHECKPOINT)
    stopping = tab.state["stop evolving"] = threading.Event()

    def tell(generation: Generation[Any]) -> bool:
        history = [(past.best[GAIN], past.mean[GAIN]) for past in generation.history]
        send_item({"history": history, "text": dungeon_of(generation.best, own_map).text})
        return stopping.is_set()

    with _evolving_lock:
        if out in _evolving:
            raise InputError(f"an evolution is running in {folder} already")
        _evolving.add(out)
    try:
        sizes: dict[str, Any] = {"population": population, "generations": generations, "seed": seed}
        result = evolve([goal], out=out, start_from=own_map, on_generation=tell, **sizes)
    finally:
        _evolving.remove(out)
    levels = [
        level.to_json() | {"name": tab.workspace.name_of(level.path), "text": level.playtest.dungeon.text}
        for level in result.levels
        if level.path
    ]
    return {"levels": levels, "generations": result.generation.number, "notes": result.notes}


@remote()
def stop_evolving(tab: Tab) -> None:
    if stopping := tab.state.get("stop evolving"):
        stopping.set()


@remote()
def what_if(tab: Tab, text: str, what: Literal["ghost", "coin", "heart"], goal: str) -> dict[str, Any]:
    result = place(parse_dungeon(text), what, goal=goal)
    best = [edit.to_json() for edit in result.best]
    return {"sites": result.sites[:, ::2].tolist(), "side": result.spacing, "effects": result.effects, "best": best}
