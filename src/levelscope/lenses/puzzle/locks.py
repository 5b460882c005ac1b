"""The cells that edits must leave alone: those that a designer locks, and a level's border."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.game import Puzzle
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_CELLS = re.compile(r"\s*(\d{1,6})\s*,\s*(\d{1,6})\s*(?:\.\.\s*(\d{1,6})\s*,\s*(\d{1,6})\s*)?")
_WALL_CANDIDATES = 3  # Of the commonest tiles.
_RIM_SHARE = 0.6  # A tile that covers this much of the edge is a border, even if it has a door in it.


class Enclosure(NamedTuple):
    """Masks are [y, x]."""

    wall: str
    outside: Array
    border: Array  # The outer wall, and all that is outside it.


def locked_cells(puzzle: Puzzle, locks: Sequence[str], keeps_border: bool = False) -> Array:
    """As [y, x]. A lock is a cell `X,Y`, a box `X,Y..X,Y`, or the name of a tile."""
    level = puzzle.level
    locked = np.zeros((level.height, level.width), bool)
    for lock in locks:
        if found := _CELLS.fullmatch(lock):
            (left, right), (top, bottom) = (sorted((int(found[n]), int(found[n + 2] or found[n]))) for n in (1, 2))
            if right >= level.width or bottom >= level.height:
                raise InputError(f"the lock {lock} is outside the level, which is {level.width} by {level.height}")
            locked[top : bottom + 1, left : right + 1] = True
        elif re.search(r"\d.*[,. ].*\d", lock):
            raise InputError(f"a lock is a cell as X,Y, a box as X,Y..X,Y, or a tile's name, and not {lock!r}")
        else:
            for x, y in puzzle.game.cells_of(level, puzzle.game.brush(lock)):
                locked[y, x] = True
    if keeps_border and (enclosure := enclosure_of(puzzle)):
        locked |= enclosure.border
    return locked


def enclosure_of(puzzle: Puzzle) -> Enclosure | None:
    """The wall is the tile that shuts the most cells in with the player. An open level has none."""
    from scipy import ndimage

    game, codes = puzzle.game, puzzle.level.codes()
    rim = np.ones(codes.shape, bool)
    rim[1:-1, 1:-1] = False
    walls = {brush.glyph for brush in game.brushes[1:] if brush.editable}
    players = () if game.flaw(puzzle.level) else game.heads(puzzle.level).values()
    best, most = None, 1
    for wall, _ in Counter("".join(puzzle.level.rows)).most_common(_WALL_CANDIDATES):
        is_open = codes != ord(wall)
        outside = ndimage.binary_propagation(rim & is_open, mask=is_open)
        inside = int((is_open & ~outside).sum())
        if wall in walls and inside > most and not any(outside[y, x] for x, y in players):
            border = outside | ~is_open & (rim | ndimage.binary_dilation(outside, np.ones((3, 3), bool)))
            best, most = Enclosure(wall, outside, border), inside
    code, count = Counter(codes[rim].tolist()).most_common(1)[0]
    if best is None and chr(code) in walls and count >= _RIM_SHARE * rim.sum():
        return Enclosure(chr(code), np.zeros_like(rim), rim)
    return best
