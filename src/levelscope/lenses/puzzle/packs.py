"""What a run of levels is like as a whole: its spikes of difficulty, and the levels that repeat another."""

import statistics
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.game import Puzzle
from levelscope.runtime.arrays import Array

SPIKE_FACTOR = 2
MOST_DIFFERENT = 3  # Cells, and never more than a tenth of a level's.
_NEIGHBOURS = 2
_REMEMBERED = 8  # Levels for each part of a pattern, so that a pack of very like ones still takes linear time.


class Likeness(NamedTuple):
    earlier: int  # The level's index.
    different_cells: int


def spikes(difficulties: Sequence[int | None]) -> list[int]:
    """The levels that are harder than those next to them, and twice as hard as is usual for the two on each side."""
    known = [(index, value) for index, value in enumerate(difficulties) if value is not None]
    values, found = [value for _, value in known], []
    for place, (index, value) in enumerate(known):
        before, after = values[max(place - _NEIGHBOURS, 0) : place], values[place + 1 : place + 1 + _NEIGHBOURS]
        if after and value > max(before[-1:] + after[:1]) and value >= SPIKE_FACTOR * statistics.median(before + after):
            found.append(index)
    return found


def teaching_order(mechanics: Sequence[frozenset[str]]) -> list[int]:
    """The levels keep their order, but one that brings in a mechanic waits for any that has it with fewer others."""
    order: dict[int, None] = {}
    met = set[str]()

    def place(level: int) -> None:
        while new := mechanics[level] - met:
            teachers = (other for other, some in enumerate(mechanics) if some < mechanics[level] and some & new)
            if (teacher := next(teachers, None)) is None:
                break
            place(teacher)
        order[level] = None
        met.update(mechanics[level])

    for level in range(len(mechanics)):
        place(level)
    return list(order)


def near_duplicates(puzzles: Sequence[Puzzle | None]) -> dict[int, Likeness]:
    """For each level that is nearly an earlier one, perhaps turned or mirrored, the one that is most like it."""
    found = {}
    seen = defaultdict[object, deque[tuple[int, Array]]](lambda: deque(maxlen=_REMEMBERED))
    for index, puzzle in enumerate(puzzles):
        if puzzle is None:
            continue
        cells, kind = _cropped(puzzle), _kind(puzzle)
        likes = [
            Likeness(earlier, int(np.count_nonzero(other != turned)))
            for turned in _symmetries(cells)
            for earlier, other in dict(one for part in _parts(kind, turned) for one in seen.get(part, ())).items()
        ]
        best = min(likes, key=lambda like: like[::-1], default=None)
        if best and best.different_cells <= min(MOST_DIFFERENT, cells.size // 10):
            found[index] = best
        for part in _parts(kind, cells):
            seen[part].append((index, cells))
    return found


def _cropped(puzzle: Puzzle) -> Array:
    """The level's tiles and pieces as numbers, less any margin of background."""
    cells = puzzle.level.codes().astype(np.int64)
    for piece in puzzle.game.scene(puzzle.level).pieces:
        for x, y in piece.cells:
            cells[y, x] += ord(puzzle.game.brush(piece.brush).glyph) << 32
    ys, xs = np.nonzero(cells != ord(puzzle.game.brushes[0].glyph))
    return cells[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1] if len(ys) else cells


def _symmetries(cells: Array) -> Iterator[Array]:
    for one in (cells, cells.T):
        yield from (one, one[::-1], one[:, ::-1], one[::-1, ::-1])


def _kind(puzzle: Puzzle) -> object:
    """One room with another hero in it is another puzzle."""
    heroes = (brush for brush in puzzle.game.brushes if brush.relocates and puzzle.game.cells_of(puzzle.level, brush))
    return puzzle.game.name, tuple(brush.name for brush in heroes)


def _parts(kind: object, cells: Array) -> list[object]:
    """The whole pattern, and interleaved parts of it. Two patterns that differ in few cells have a part in common."""
    flat, count = cells.ravel(), MOST_DIFFERENT + 1
    parts = [flat, *(flat[first::count] for first in range(count))]
    return [(kind, cells.shape, place, part.tobytes()) for place, part in enumerate(parts)]
