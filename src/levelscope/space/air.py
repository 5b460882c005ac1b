"""The air of a level: all the room that a body fits in, whether or not it could get there.

The air is cut into pockets. Within one, a body that flew would meet the same marks everywhere.
"""

import math
from typing import NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.columns import THIN, Columns
from levelscope.space.jumps import root_of
from levelscope.space.marks import CONTACT, Marks, marks_between
from levelscope.space.navgrid import NavGrid
from levelscope.space.raster import whole
from levelscope.space.surface import NOWHERE, Surface, add_jump, column_of

_ENDLESS = 1e12
_SOLID = -2
_OVER_A_MAP = 1.25  # In body heights, how high the feet may be on a map from above. That is under its walls' tops.


class _Stretches(NamedTuple):
    """The heights at which the feet can be, by column and from the lowest."""

    first: Array
    low: Array
    high: Array
    marks: Array
    clearing: Array  # The one that must take a solid away first, or NOWHERE.


class Air(NamedTuple):
    marks: Array  # [pocket]
    clearing: Array  # [pocket]
    openings: Array  # [n, one pocket or the other], in both directions
    pocket_of: Array  # [node] or NOWHERE
    stretches: _Stretches
    pockets: Array  # [stretch]

    def around(self, grid: NavGrid, box: Array) -> Array:
        """The pockets from which a body touches a [low or high, xyz] box."""
        frame, body, (first, low, high, _, _) = grid.frame, grid.body, self.stretches
        near = frame.entries_within(first, box[:, ::2] + np.outer((-1, 1), np.add(body.half_sizes, frame.cell)))
        return np.unique(self.pockets[near[(low[near] <= box[1, 1]) & (high[near] >= box[0, 1] - body.height)]])


def air_of(grid: NavGrid, clearings: Marks) -> Air:
    """In `clearings`, each mark is the number of something that may take away the solids within its span."""
    solid, marks, frame, height = grid.solid(), grid.fittings.marks, grid.frame, grid.body.height - 1e-3
    within = (-_ENDLESS, _ENDLESS) if grid.level.axes.has_heights else (-CONTACT, _OVER_A_MAP * height)
    layers = [np.diff(first) for first in (solid.first, marks.first, clearings.first) if len(first)]
    room, cuts = (
        len(solid.first) + sum(2 * int(one.sum()) for one in layers),
        np.empty(2 * sum(map(np.max, layers)) + 2),
    )
    heights, numbers = np.empty((2, room)), np.empty((2, room), np.int32)
    stretches = _Stretches(np.zeros_like(solid.first), heights[0], heights[1], numbers[0], numbers[1])
    count = _cut(solid, marks, clearings, height, within, cuts, stretches)
    parents, pairs = np.arange(count, dtype=np.int32), np.empty((count + 16, 3), np.int32)
    while (found := _join(stretches, frame.width, frame.depth, parents, pairs)) > len(pairs):
        pairs = np.empty((found, 3), np.int32)
    roots, pockets, pocket_of = np.empty(count, np.int32), parents, np.full(len(grid.surface.y), NOWHERE, np.int32)
    roots = roots[: _number_pockets(parents, roots)]
    _find_nodes(grid.surface, stretches, pockets, pocket_of)
    # Sorting one number for each pair is many times faster than sorting rows.
    keys = np.unique(pockets[pairs[:found, 0]].astype(np.int64) * count + pockets[pairs[:found, 1]])
    openings = np.stack(np.divmod(keys, count), axis=1)
    return Air(
        stretches.marks[roots],
        stretches.clearing[roots],
        np.concatenate([openings, openings[:, ::-1]]),
        pocket_of,
        stretches,
        pockets,
    )


@hot_kernel
def _add_cut(cuts: Array, count: int, height: float, within: tuple[float, float]) -> int:
    place, height = count, min(max(height, within[0]), within[1])
    while place and cuts[place - 1] > height:
        cuts[place] = cuts[place - 1]
        place -= 1
    cuts[place] = height
    return count + 1


@hot_kernel
def _clearing_for(solid: Columns, clearings: Marks, column: int, feet: float, head: float) -> int:
    """NOWHERE if a body is in the open, the clearing that holds all the solid that it is in, or else _SOLID."""
    needed = whole(NOWHERE)
    for span in range(solid.first[column], solid.first[column + 1]):
        if solid.high[span] > feet and solid.low[span] < head and not solid.flags[span] & THIN:
            needed, low, high = _SOLID, max(feet, solid.low[span]) + CONTACT, min(head, solid.high[span]) - CONTACT
            if len(clearings.first):
                for one in range(clearings.first[column], clearings.first[column + 1]):
                    if clearings.low[one] <= low and clearings.high[one] >= high:
                        needed = whole(clearings.mark[one])
            if needed == _SOLID:
                break
    return needed


@hot_kernel
def _cut(
    solid: Columns,
    marks: Marks,
    clearings: Marks,
    height: float,
    within: tuple[float, float],
    cuts: Array,
    stretches: _Stretches,
) -> int:
    count = 0
    for column in range(len(solid.first) - 1):
        cuts[0], cuts[1], used = within[0], within[1], whole(2)
        for span in range(solid.first[column], solid.first[column + 1]):
            used = _add_cut(cuts, used, solid.low[span] - height, within)
            used = _add_cut(cuts, used, np.float64(solid.high[span]), within)
        if len(marks.first):
            for span in range(marks.first[column], marks.first[column + 1]):
                used = _add_cut(cuts, used, marks.low[span] - height + CONTACT, within)
                used = _add_cut(cuts, used, marks.high[span] - CONTACT, within)
        if len(clearings.first):
            for span in range(clearings.first[column], clearings.first[column + 1]):
                used = _add_cut(cuts, used, np.float64(clearings.low[span]), within)
                used = _add_cut(cuts, used, clearings.high[span] - height, within)
        for cut in range(used - 1):
            low, high = cuts[cut], cuts[cut + 1]
            feet = (low + high) / 2
            clearing = _clearing_for(solid, clearings, column, feet, feet + height) if low < high else _SOLID
            if clearing != _SOLID:
                stretches.low[count], stretches.high[count], stretches.clearing[count] = low, high, clearing
                stretches.marks[count] = marks_between(marks, whole(0), column, feet, feet + height)
                count += 1
        stretches.first[column + 1] = count
    return count


@hot_kernel
def _touch(stretches: _Stretches, one: int, other: int, parents: Array, pairs: Array, count: int) -> int:
    if stretches.marks[one] != stretches.marks[other] or stretches.clearing[one] != stretches.clearing[other]:
        return add_jump(pairs, count, one, other, whole(0))
    one, other = root_of(parents, one), root_of(parents, other)
    parents[max(one, other)] = min(one, other)
    return count


@hot_kernel
def _join(stretches: _Stretches, width: int, depth: int, parents: Array, pairs: Array) -> int:
    """Join the stretches that touch and are alike. Gives the count of the pairs that touch and differ, room or not."""
    first, low, high, count = stretches.first, stretches.low, stretches.high, whole(0)
    for column in range(width * depth):
        for one in range(first[column] + 1, first[column + 1]):
            if high[one - 1] == low[one]:
                count = _touch(stretches, one - 1, one, parents, pairs, count)
        south = column + 1 if (column + 1) % depth else NOWHERE
        for beside in (south, column + depth if column + depth < width * depth else NOWHERE):
            one, other = first[column], first[beside]
            while beside != NOWHERE and one < first[column + 1] and other < first[beside + 1]:
                if max(low[one], low[other]) < min(high[one], high[other]):
                    count = _touch(stretches, one, other, parents, pairs, count)
                if high[one] < high[other]:
                    one += 1
                else:
                    other += 1
    return count


@hot_kernel
def _number_pockets(parents: Array, roots: Array) -> int:
    """Puts each stretch's pocket in place of its parent, which always comes before it."""
    count = 0
    for one in range(len(parents)):
        if parents[one] == one:
            roots[count], parents[one], count = one, count, count + 1
        else:
            parents[one] = parents[parents[one]]
    return count


@hot_kernel
def _find_nodes(surface: Surface, stretches: _Stretches, pockets: Array, pocket_of: Array) -> None:
    for node in range(len(surface.y)):
        column, least = column_of(surface, node), math.inf
        for one in range(stretches.first[column], stretches.first[column + 1]):
            gap = max(stretches.low[one] - surface.y[node], surface.y[node] - stretches.high[one] + 1e-4, 0.0)
            if gap < min(least, 4 * CONTACT):
                pocket_of[node], least = pockets[one], gap
