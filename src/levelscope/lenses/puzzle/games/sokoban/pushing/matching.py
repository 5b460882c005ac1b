"""A lower bound on the pushes still needed: the cheapest way to give each box a goal of its own.

A box's cost for a goal is the pushes that would take it there on an empty floor, from the side that the player is on.
No push lowers the total by more than one, so the bound is consistent.
"""

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import (
    ANYWHERE,
    MOST_BOXES,
    SIDES,
    find_cuts,
    find_stances,
    side_of,
    signed,
)
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel, unsigned

NO_WAY = 1 << 24
_FAR = 1 << 60
_KEPT, _TRIED = 0, 1  # The matching of a position, and that of a position one push on.
_ROOM = MOST_BOXES + 1

# The Hungarian method. The goal after the last stands for the box that is being added.
MATCHING = np.dtype(
    [
        ("bound", "i8"),
        ("row", "i8", _ROOM),  # Each box's row in the table of costs.
        ("box_price", "i8", (2, _ROOM)),
        ("goal_price", "i8", (2, _ROOM)),
        ("owner", "i8", (2, _ROOM)),  # Each goal's box, or -1.
        ("slack", "i8", _ROOM),
        ("came_from", "i8", _ROOM),
        ("is_reached", "u1", _ROOM),
    ],
    align=True,
)


@scalar_kernel
def find_costs(empty: Record, goals: Array, pulls: int, costs: Array) -> None:
    """Fill in [row, goal], which holds NO_WAY. The floor is left with its cuts, which `row_of` reads."""
    find_cuts(empty, signed(ANYWHERE))
    for goal in range(len(goals)):
        for side in range(SIDES):
            costs[SIDES * goals[goal] + side, goal] = 0
        for index in range(find_stances(empty, goals[goal : goal + 1], signed(ANYWHERE), pulls)):
            stance = empty.queue[index]
            costs[SIDES * (stance >> 2) + empty.side[stance >> 2, stance & 3], goal] = empty.steps[stance]


@inline_kernel
def row_of(empty: Record, box: int, player: int) -> int:
    return SIDES * box + side_of(empty, box, player)


@scalar_kernel
def match(matching: Record, costs: Array, empty: Record, boxes: Array, player: int) -> int:
    """The bound of a position. The goals' prices from the last one are a good start."""
    for index in range(len(boxes)):
        matching.row[index], matching.owner[_KEPT, index] = row_of(empty, signed(boxes[index]), player), -1
    for box in range(len(boxes)):
        _add_box(matching, costs, signed(_KEPT), box)
    matching.bound = _total(matching, costs, _KEPT)
    return signed(matching.bound)


@scalar_kernel
def match_after_push(matching: Record, costs: Array, box: int, row: int) -> int:
    """The bound if this box of the matched position had that row instead."""
    old_row, own = matching.row[box], 0
    while matching.owner[_KEPT, own] != box:
        own += 1
    is_best = True
    for goal in range(costs.shape[1]):
        is_best &= (
            costs[row, goal] - matching.goal_price[_KEPT, goal] >= costs[row, own] - matching.goal_price[_KEPT, own]
        )
    if is_best:
        return signed(matching.bound + costs[row, own] - costs[old_row, own])
    for index in range(costs.shape[1]):
        matching.box_price[_TRIED, index] = matching.box_price[_KEPT, index]
        matching.goal_price[_TRIED, index] = matching.goal_price[_KEPT, index]
        matching.owner[_TRIED, index] = matching.owner[_KEPT, index]
    matching.row[box], matching.owner[_TRIED, own] = row, -1
    _add_box(matching, costs, signed(_TRIED), box)
    total = _total(matching, costs, _TRIED)
    matching.row[box] = old_row
    return total


@inline_kernel
def _total(matching: Record, costs: Array, which: int) -> int:
    total = 0
    for goal in range(costs.shape[1]):
        total += costs[unsigned(matching.row[unsigned(matching.owner[which, goal])]), goal]
    return total


@scalar_kernel
def _add_box(matching: Record, costs: Array, which: int, box: int) -> None:
    """Along the cheapest chain of boxes that give up their goals to one another."""
    box_price, goal_price, owner = matching.box_price[which], matching.goal_price[which], matching.owner[which]
    last = count = costs.shape[1]
    owner[count], box_price[box] = box, 0
    for goal in range(count):
        matching.slack[goal], matching.is_reached[goal] = _FAR, 0
    while owner[last] >= 0:
        matching.is_reached[last] = 1
        row, price, least, nearest = unsigned(matching.row[owner[last]]), box_price[owner[last]], _FAR, 0
        for goal in range(count):
            if not matching.is_reached[goal]:
                slack = costs[row, goal] - price - goal_price[goal]
                if slack < matching.slack[goal]:
                    matching.slack[goal], matching.came_from[goal] = slack, last
                if matching.slack[goal] < least or (matching.slack[goal] == least and owner[goal] < 0):
                    least, nearest = matching.slack[goal], goal
        for goal in range(count + 1 if least else 0):
            if matching.is_reached[goal]:
                box_price[owner[goal]] += least
                goal_price[goal] -= least
            else:
                matching.slack[goal] -= least
        last = nearest
    while last != count:
        owner[last] = owner[matching.came_from[last]]
        last = matching.came_from[last]
