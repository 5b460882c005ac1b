"""A plugged-in game's level: a line for each row, and a character for each tile."""

from levelscope.formats.puzzles.sketch import fault
from levelscope.model.puzzles import Grid, require_size
from levelscope.runtime.errors import InputError


def read(text: str, tiles: str) -> Grid:
    """Short rows are filled with the first of `tiles`. A letter in the wrong case is taken as meant."""
    lines = [(number, line if " " in tiles else line.rstrip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line]
    if not lines:
        raise InputError("there is no level in it")
    width = max(len(line) for _, line in lines)
    require_size(width, len(lines))
    meant = {tile.swapcase(): tile for tile in tiles} | {tile: tile for tile in tiles}
    for number, line in lines:
        for column, character in enumerate(line, 1):
            if character not in meant:
                raise fault((number, column), f"{character!r} is not a tile; this game has {' '.join(tiles)}")
    return Grid(tuple("".join(map(meant.__getitem__, line)).ljust(width, tiles[0]) for _, line in lines))


def write(level: Grid) -> str:
    return "".join(f"{row}\n" for row in level.rows)
