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
_RUN_SHARE, _RUN_TILES = 0.7, 20  # Or of those along one axis, if there are so many, as with ladders and platforms.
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
    tiles: Array  # The codes of all that the author uses, in order.
    surprises: Array  # [side, tile, neighbour]: in nats, less the mean for that tile and side.
    fullness: Array  # As `_fullness` gives it, for a rather bare level of the author's.
    area: float  # Of a rather small level of the author's.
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

    def pieces_in(self, codes: Array) -> Array:
        is_piece = np.ones(codes.shape, bool)
        for tile in self.terrain:
            is_piece &= codes != ord(tile)
        return is_piece

    def disorder(self, level: Grid) -> float:
        """How much more surprising each kind of tile's neighbours are than in the author's levels."""
        totals = (self.surprises * _neighbours(level, self.tiles)).sum(axis=(0, 2))
        return float(np.maximum(totals, 0).sum())

    def bareness(self, level: Grid) -> float:
        """From 0 for a level as full as the author's, to 1 for an empty room."""
        lack = np.maximum(self.fullness - _fullness(level, self.floor, self.wall), 0).sum()
        return float(lack / self.fullness.sum()) if lack else 0

    def smallness(self, level: Grid) -> float:
        """From 0 for a level of a size that the author would make, to 1 for one of no size."""
        return max(1 - level.width * level.height / (_SMALLEST_SHARE * self.area), 0)

    def oddness(self, level: Grid) -> float:
        """How often the walls have a shape that the author uses less. One that is never used counts twice."""
        shapes = _shapes(level, self.wall)
        excess = np.maximum(shapes - _LEEWAY * self.shape_shares * shapes.sum(), 0)
        return float(excess.sum() + excess[self.shape_shares == 0].sum())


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
    in_areas = {tile for tile in totals if alike[tile] > _TERRAIN_SHARE * totals[tile]}
    runs = {tile: max(beside[tile, step][tile] for step in DIRECTIONS.values()) for tile in totals}
    in_runs = {tile for tile in totals if runs[tile] > max(_RUN_SHARE * totals[tile], _RUN_TILES)}
    terrain = {floor, wall} | (in_areas | in_runs) - movable
    tiles = np.array(sorted(map(ord, {floor, wall, *totals})))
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
        tiles,
        _surprises(levels, tiles, np.isin(tiles, [ord(floor), ord(wall)])),
        np.quantile([_fullness(level, floor, wall) for level in levels], 0.25, axis=0),
        float(np.quantile(np.multiply(widths, heights), 0.1)),
        ((round(_SMALLEST_SHARE * min(widths)), max(widths)), (round(_SMALLEST_SHARE * min(heights)), max(heights))),
        2 * sum(_bodies_in_the_air(level, floor) > 0 for level in levels) < len(levels),
    )


def _fullness(level: Grid, floor: str, wall: str) -> Array:
    """Of the cells within the edge, the share that are wall, and the share that are neither that nor floor."""
    inner = "".join(row[1:-1] for row in level.rows[1:-1])
    walls, cells = inner.count(wall), max(len(inner), 1)
    return np.array([walls / cells, (len(inner) - walls - inner.count(floor)) / cells])


def _neighbours(level: Grid, tiles: Array) -> Array:
    """Counts, as [side, tile, neighbour]. The sides are left or right, below, and above."""
    count = len(tiles)
    numbers = np.minimum(np.searchsorted(tiles, level.codes()), count - 1)
    across, down = (
        np.bincount((count * one + other).ravel(), minlength=count**2).reshape(count, count)
        for one, other in ((numbers[:, :-1], numbers[:, 1:]), (numbers[:-1], numbers[1:]))
    )
    return np.array([across + across.T, down, down.T])


def _surprises(levels: Sequence[Grid], tiles: Array, is_plain: Array) -> Array:
    """The plain tiles expect nothing of their neighbours, and a rare tile expects little."""
    counts = np.sum([_neighbours(level, tiles) for level in levels], axis=0)
    frequencies = counts.sum(axis=(0, 1)) + 1
    shares = counts + _ENOUGH * frequencies / frequencies.sum()
    shares /= shares.sum(axis=2, keepdims=True)
    surprises: Array = (shares * np.log(shares)).sum(axis=2, keepdims=True) - np.log(shares)
    surprises[:, is_plain] = 0
    return surprises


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
