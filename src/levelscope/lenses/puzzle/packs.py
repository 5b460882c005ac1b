"""What a run of levels is like as a whole: its spikes of difficulty, and the levels that repeat another."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.game import Puzzle
from levelscope.runtime.arrays import Array

SPIKE_FACTOR = 2
MOST_DIFFERENT = 3  # Cells, and never more than a tenth of a level's.
_NEIGHBOURS = 2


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
    found, alike = {}, defaultdict[object, list[tuple[int, Array]]](list)
    for index, puzzle in enumerate(puzzles):
        if puzzle is not None:
            cells = _cropped(puzzle)
            alike[_kind(puzzle), *sorted(cells.shape)].append((index, cells.T if len(cells) > len(cells.T) else cells))
    for levels in alike.values():
        indices, patterns = zip(*levels, strict=True)
        for place, earlier, different_cells in _nearest_earlier(np.array(patterns)):
            found[indices[place]] = Likeness(indices[earlier], different_cells)
    return dict(sorted(found.items()))


def _nearest_earlier(patterns: Array) -> Iterator[tuple[int, int, int]]:
    """Of patterns of one shape, each that is near an earlier one: its place, that one's, and the cells that differ."""
    most, seen = min(MOST_DIFFERENT, patterns[0].size // 10), defaultdict[object, list[int]](list)
    for place, cells in enumerate(patterns):
        likes = []
        for turned in (one for one in _symmetries(cells) if one.shape == cells.shape):
            if others := [other for part in _parts(turned) for other in seen.get(part, ())]:
                counts = np.count_nonzero(patterns[others] != turned, axis=(1, 2))
                likes.append((int(counts.min()), int(np.array(others)[counts == counts.min()].min())))
        different_cells, earlier = min(likes, default=(most + 1, 0))
        if different_cells <= most:
            yield place, earlier, different_cells
        if different_cells:  # An exact copy is never nearer than its original.
            for part in _parts(cells):
                seen[part].append(place)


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


def _parts(cells: Array) -> list[object]:
    """Interleaved parts of a pattern. Two patterns that differ in few cells have a part in common."""
    flat, count = cells.ravel(), MOST_DIFFERENT + 1
    return [(first, flat[first::count].tobytes()) for first in range(count)]
