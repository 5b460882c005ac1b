"""The symmetry of an author's level, and how far a draft is from it."""

from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.proposing.style import Style
from levelscope.model.puzzles import Cell, Grid
from levelscope.runtime.arrays import Array

_FLIPS = ((True, False), (False, True), (True, True))  # Across and down. Both make a half turn.
# A level counts as symmetric with this share of the differences that chance would give, and of pieces with no image.
_MOST_ODD_TERRAIN, _MOST_ODD_PIECES = 0.45, 0.35


class Symmetry(NamedTuple):
    """It is about the middle of all that is not wall. Any piece is the image of any other."""

    flips: tuple[bool, bool]
    odd_pieces: int | None  # How many may lack an image, or None if only the terrain is symmetric.

    def image(self, level: Grid, style: Style, cell: Cell) -> Cell:
        rows, columns = _extent(level.codes(), style)
        x = columns.start + columns.stop - 1 - cell[0] if self.flips[0] else cell[0]
        return x, rows.start + rows.stop - 1 - cell[1] if self.flips[1] else cell[1]

    def breaks(self, level: Grid, style: Style) -> tuple[int, int]:
        """The pairs of cells whose terrain differs, and the pieces too many that lack an image."""
        terrain, pieces, _ = _differences(level, style, self.flips)
        return terrain, 0 if self.odd_pieces is None else max(pieces - self.odd_pieces, 0)


def symmetry_of(level: Grid, style: Style) -> Symmetry | None:
    codes = level.codes()[_extent(level.codes(), style)]
    shares = np.unique(np.where(style.pieces_in(codes), ord(style.floor), codes), return_counts=True)[1] / codes.size
    by_chance = codes.size * (1 - (shares**2).sum()) / 2
    found = {flips: _differences(level, style, flips) for flips in _FLIPS}
    fitting = [flips for flips in _FLIPS if found[flips][0] <= _MOST_ODD_TERRAIN * by_chance]
    if not fitting:
        return None
    flips = min(fitting, key=lambda one: found[one][0] + found[one][1])
    _, odd, pieces = found[flips]
    return Symmetry(flips, min(odd, 2) if odd <= _MOST_ODD_PIECES * pieces else None)


def _extent(codes: Array, style: Style) -> tuple[slice, slice]:
    is_open = codes != ord(style.wall)
    rows, columns = (np.flatnonzero(is_open.any(axis)).tolist() or [0] for axis in (1, 0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _differences(level: Grid, style: Style, flips: tuple[bool, bool]) -> tuple[int, int, int]:
    """The pairs of cells whose terrain differs, the pieces that lack an image, and all the pieces."""
    codes = level.codes()
    codes = codes[_extent(codes, style)]
    is_piece = style.pieces_in(codes)
    terrain, flipped = (
        np.where(is_piece, ord(style.floor), codes),
        np.s_[:: -1 if flips[1] else 1, :: -1 if flips[0] else 1],
    )
    return (
        int((terrain != terrain[flipped]).sum()) // 2,
        int((is_piece & ~is_piece[flipped]).sum()),
        int(is_piece.sum()),
    )
