"""What an author's levels look like: their tiles, how many there are of each, and what lies beside what."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from levelscope.lenses.puzzle.game import Game
from levelscope.model.puzzles import DIRECTIONS, Cell, Grid
from levelscope.runtime.arrays import Array

_ENOUGH = 3  # Cases in which something always holds, before it is taken for a rule.
_TERRAIN_SHARE = 0.4  # Of a tile's neighbours that are the same tile, if it lies in areas and not in pieces.
_LEEWAY = 1.3  # A shape of wall may be this much commoner than it is in the author's levels.
_SMALLEST_SHARE = 0.75  # Of the author's smallest width and height.
_SHAPES = 32 + 16


@dataclass(frozen=True)
class Style:
    """Tiles are told by their characters."""

    floor: str
    wall: str
    terrain: frozenset[str]  # The floor, the wall, and any other tile that lies in areas. All others are pieces.
    spreading: frozenset[str]  # The terrain that is found away from the edge.
    counts: dict[str, tuple[int, int]]  # The least and the most of each piece in one level.
    twins: list[tuple[str, str]]  # Pieces of which every level has equally many.
    bonds: list[tuple[str, Cell, frozenset[str]]]  # A piece, a side on which it never has floor, and what it has there.
    shape_shares: Array
    sizes: tuple[tuple[int, int], tuple[int, int]]  # The least and the most of the width, and of the height.
    bodies_rest: bool  # Whether, in most levels, each snake and block starts on something.

    def broken_rules(self, level: Grid) -> int:
        """How often the level does what the author never does."""
        counts = Counter("".join(level.rows))
        broken = sum(max(least - counts[tile], counts[tile] - most, 0) for tile, (least, most) in self.counts.items())
        broken += sum(counts[one] != counts[other] for one, other in self.twins)
        for tile, (across, down), allowed in self.bonds:
            if counts[tile]:
                broken += sum(level[x + across, y + down] not in allowed for x, y in level.find(tile))
        return broken + (_bodies_in_the_air(level, self.floor) if self.bodies_rest else 0)

    def oddness(self, level: Grid) -> float:
        """The number of places at which the walls have a shape that the author uses less, or never."""
        shapes = _shapes(level, self.wall)
        return float(np.maximum(shapes - _LEEWAY * self.shape_shares * shapes.sum(), 0).sum())


def learn_style(game: Game, levels: Sequence[Grid], wall: str | None) -> Style:
    """From levels whose outside is filled with wall. An open game's wall is its commonest tile after the floor."""
    inner = Counter("".join(row[1:-1] for level in levels for row in level.rows[1:-1]))
    commonest = [tile for tile, _ in inner.most_common() if tile != wall] + [game.brushes[0].glyph] * 2
    floor, wall = commonest[0], wall or commonest[1]
    beside = defaultdict[tuple[str, Cell], Counter[str]](Counter)
    for level in levels:
        for y, row in enumerate(level.rows):
            for x, tile in enumerate(row):
                for across, down in DIRECTIONS.values():
                    beside[tile, (across, down)][level[x + across, y + down]] += 1
    totals = Counter("".join(row for level in levels for row in level.rows))
    alike = {tile: sum(beside[tile, step][tile] for step in DIRECTIONS.values()) / 4 for tile in totals}
    movable = {brush.glyph for brush in game.brushes if brush.relocates} | set(game.legend)
    terrain = {floor, wall} | {tile for tile in totals if alike[tile] > _TERRAIN_SHARE * totals[tile]} - movable
    numbers = {tile: [level.count(tile) for level in levels] for tile in totals if tile not in terrain}
    is_many = len(levels) >= _ENOUGH
    twins = [(one, other) for one, other in combinations(numbers, 2) if numbers[one] == numbers[other] and is_many]
    shapes = sum(
        _shapes(one, wall) for level in levels for one in (level, Grid(tuple(row[::-1] for row in level.rows)))
    )
    widths, heights = [level.width for level in levels], [level.height for level in levels]
    return Style(
        floor,
        wall,
        frozenset(terrain),
        frozenset(terrain & {floor, wall, *inner}),
        {tile: (min(1, *some) * is_many, max(some) + (not is_many)) for tile, some in numbers.items()},
        [(one, other) for one, other in twins if max(numbers[one]) > 1],
        [
            (tile, step, frozenset(seen))
            for (tile, step), seen in beside.items()
            if tile in numbers and floor not in seen and totals[tile] > _ENOUGH
        ],
        np.asarray(shapes) / max(np.sum(shapes), 1),
        ((round(_SMALLEST_SHARE * min(widths)), max(widths)), (round(_SMALLEST_SHARE * min(heights)), max(heights))),
        2 * sum(_bodies_in_the_air(level, floor) > 0 for level in levels) < len(levels),
    )


def _shapes(level: Grid, wall: str) -> Array:
    """The count of each pattern of wall in a cross of five cells, and in a square of four, but for solid wall."""
    at = (level.codes() == ord(wall)).astype(np.int64)
    crosses = at[1:-1, 1:-1] + 2 * at[:-2, 1:-1] + 4 * at[2:, 1:-1] + 8 * at[1:-1, :-2] + 16 * at[1:-1, 2:]
    squares = 32 + at[:-1, :-1] + 2 * at[:-1, 1:] + 4 * at[1:, :-1] + 8 * at[1:, 1:]
    shapes = np.bincount(np.concatenate([crosses.ravel(), squares.ravel()]), minlength=_SHAPES)
    shapes[[31, _SHAPES - 1]] = 0
    return shapes


def _bodies_in_the_air(level: Grid, floor: str) -> int:
    bodies = level.bodies()
    taken = {cell for cells in bodies.values() for cell in cells}
    return sum(
        all(level[x, y + 1] == floor and ((x, y + 1) in cells or (x, y + 1) not in taken) for x, y in cells)
        for cells in bodies.values()
    )
