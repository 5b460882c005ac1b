"""Dungeon maps: one letter a tile, with nothing, a semicolon, a tab or a comma between cells."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from levelscope.formats.readers import extrude
from levelscope.formats.registry import Format
from levelscope.formats.settings.markup import Markup
from levelscope.formats.text import read_text
from levelscope.model.body import Body
from levelscope.model.dungeon import COIN, GHOST, GOAL, HEART, OUTSIDE, START, TILES, WALL, Dungeon
from levelscope.model.level import Level
from levelscope.model.objects import LevelObject, is_role
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import name_of

MAX_SIDE = 1000
# It needs a gap of two tiles and walks five tiles a second, as the game's player does.
PLAYER = Body(height=2.0, radius=0.75, speed=5.0)

_LETTERS = "".join(tile.letter for tile in TILES)
_NO_TILE = re.compile(f"[^{re.escape(_LETTERS)}]")
_OBJECTS = {START: "start", GOAL: "end", GHOST: "ghost", COIN: "coin", HEART: "heart"}
_SEPARATOR = re.compile("[;\t,]")


def read_dungeon(path: Path) -> Dungeon:
    text = read_text(path)
    with naming(path):
        return replace(parse_dungeon(text, name_of(path)), path=path)


def _is_dungeon(path: Path) -> bool:
    if path.stat().st_size > 4 * MAX_SIDE**2:
        return False
    dungeon = read_dungeon(path)
    return 0 < len(dungeon.places(WALL)) < (dungeon.tiles != OUTSIDE).sum()


def parse_dungeon(text: str, name: str = "dungeon") -> Dungeon:
    """The map in `text`. Blanks are outside, and empty lines and a title above the map are passed over."""
    lines = [(number, line.rstrip()) for number, line in enumerate(text.lower().splitlines(), 1) if line.strip()]
    while len(lines) > 1 and _is_title(lines[0][1]):
        del lines[0]
    if len(lines) > MAX_SIDE:
        raise InputError(f"it has {len(lines):,} rows, past the limit of {MAX_SIDE:,} for a dungeon")
    separated = any(_SEPARATOR.search(line) for _, line in lines[len(lines) // 2 :][:1])
    rows = [row for number, line in lines if (row := _row(number, line, separated))]
    if not rows:
        raise InputError("it has no tiles")
    width = max(map(len, rows))
    letters = "".join(row.ljust(width, chr(OUTSIDE)) for row in rows).encode()
    return Dungeon(np.frombuffer(letters, np.uint8).reshape(len(rows), width).copy(), name)


def _is_title(line: str) -> bool:
    """Words, as against a row of tiles with a slip in it."""
    letters = re.sub(r'[\s;,"]', "", line)
    is_drawing = len(set(letters)) < 3
    return not is_drawing and len(_NO_TILE.findall(letters)) > len(letters) / 3


def _row(number: int, line: str, separated: bool) -> str:
    if separated:
        cells = [cell.strip(' "') or " " for cell in _SEPARATOR.split(line)]
        for column, cell in enumerate(cells, 1):
            if len(cell) > 1:
                raise InputError(f"line {number}, cell {column}: {cell[:20]!r} is more than one tile")
        line = "".join(cells).rstrip()
    row = re.sub("[ \N{NO-BREAK SPACE}]", chr(OUTSIDE), line)
    if stray := _NO_TILE.search(row):
        known = ", ".join(f"{tile.letter} {tile.name}" for tile in TILES)
        raise InputError(f"line {number}, column {stray.start() + 1}: {stray[0]!r} is not a dungeon tile ({known})")
    if len(row) > MAX_SIDE:
        raise InputError(f"line {number} has {len(row):,} tiles, past the limit of {MAX_SIDE:,} for a dungeon")
    return row


def dungeon_level(dungeon: Dungeon, markup: Markup | None = None) -> Level:
    """A dungeon as a Level. A tile is one unit, unless the markup has a scale, and its row runs along z."""
    markup = markup or Markup()
    kinds = np.select([dungeon.tiles == WALL, dungeon.tiles == OUTSIDE], [extrude.WALL, extrude.NOTHING], extrude.FLOOR)
    if not (kinds == extrude.FLOOR).any():
        raise InputError("it has no floor")
    size, objects = markup.scale or 1.0, []
    for letter, name in _OBJECTS.items():
        for number, (x, z) in enumerate(dungeon.places(letter).tolist(), 1):
            low = np.array([x, 0, z]) * size
            objects.append(LevelObject.named(f"{name} {number}", low, low + size, [name] if is_role(name) else []))
    level = extrude.extrude(kinds, size, objects, format="dungeon", body=PLAYER.changed(**markup.body))
    return replace(level, name=dungeon.name, path=dungeon.path, files=(dungeon.path,) if dungeon.path else ())


FORMATS = [
    Format(
        "dungeon",
        (),
        lambda path, _options: read_dungeon(path),
        _is_dungeon,
        kind="dungeon",
        shared_endings=(".txt", ".csv"),
        units="tiles",
        up=None,
        body=PLAYER,
    )
]
