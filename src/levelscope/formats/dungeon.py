"""Dungeon maps: one letter a tile, with nothing, a semicolon, a tab or a comma between cells."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from levelscope.formats.text import read_text
from levelscope.model.dungeon import OUTSIDE, TILES, WALL, Dungeon
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import name_of

MAX_SIDE = 1000

_LETTERS = "".join(tile.letter for tile in TILES)
_NO_TILE = re.compile(f"[^{re.escape(_LETTERS)}]")
_SEPARATOR = re.compile("[;\t,]")


def read_dungeon(path: Path) -> Dungeon:
    text = read_text(path)
    with naming(path):
        return replace(parse_dungeon(text, name_of(path)), path=path)


def is_dungeon(path: Path) -> bool:
    """For telling maps from the other text files in a folder."""
    try:
        return path.stat().st_size <= 4 * MAX_SIDE**2 and bool(len(read_dungeon(path).places(WALL)))
    except (InputError, OSError):
        return False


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
