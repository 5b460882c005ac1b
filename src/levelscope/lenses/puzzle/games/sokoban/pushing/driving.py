"""Lets searches with different plans take turns, and spells the winning one's pushes out as moves."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice, pairwise

import numpy as np

from levelscope.lenses.puzzle.clock import clock
from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.sokoban.pushing.advisors import UNPACKING, Plan
from levelscope.lenses.puzzle.games.sokoban.pushing.fess import FOUND, PAUSED
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import START, Warehouse, find_cuts, find_stances, walks_from
from levelscope.lenses.puzzle.games.sokoban.pushing.planning import Planner, Search, Sinks
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.runtime.progress import task

_PLANNING_TURNS, _FIRST_TURNS, _MOST_PLANS = 12, 25, 32
# The sinks of each plan, or None for no order, and whether it goes on from the best of the backward search.
_PLANS: list[tuple[Sinks | None, bool]] = [
    ("far", False),
    ("each", False),
    (None, False),
    ("far", True),
    ("all", False),
    ("each", False),
    ("few", False),
    ("few", True),
]


def find_pushes(warehouse: Warehouse, limits: Limits, deadline: float) -> tuple[list[int] | None, int]:
    """The direction of each move of some solution, or None if none is found, and the number of positions searched."""
    team, states = _Team(Planner(warehouse)), 0
    with task("Positions searched for any solution") as advance:
        for search in team.turns():
            for more in search.take_turn():
                states += more
                advance(more)
                if search.mode < UNPACKING and search.status != PAUSED:
                    return list(_directions(warehouse.floor, search)) if search.status == FOUND else None, states
                if team.size > limits.megabytes << 20 or states > limits.states or clock.now() > deadline:
                    return None, states
    return None, states


class _Team:
    """Each order of packing fails on some levels, so new ones are tried beside the old."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self._returning, self._packing = planner, planner.returning(), list[Search]()
        self._stalled: Search | None = None  # A search for a plan, which is given longer.

    @property
    def size(self) -> int:
        return sum(search.size for search in (self._returning, self._stalled, *self._packing) if search)

    def turns(self) -> Iterator[Search]:
        """Whose turn it is, for ever."""
        for number, search in enumerate(self._main_turns(), 1):
            yield search
            if number % 3 == 0 and self._stalled:
                yield from self._backward_turn(self._stalled)
            if number % 7 == 0:
                yield from self._backward_turn(self._returning)

    def _main_turns(self) -> Iterator[Search]:
        planner = self._planner
        for number, (sinks, goes_on) in enumerate(islice(cycle(_PLANS), _MOST_PLANS)):
            plan = planner.no_order
            if sinks:
                unpacking, before = planner.unpacking(sinks, self._returning.positions() if goes_on else [])
                while unpacking.status == PAUSED and unpacking.turns < _PLANNING_TURNS:
                    yield unpacking
                is_taken = self._stalled is not None and self._stalled.status == PAUSED
                if unpacking.status == PAUSED and not goes_on and not is_taken:
                    self._stalled = unpacking
                plan = planner.plan([*before, *unpacking.positions()])
            yield from self._first_turns(plan)
            for _ in range(10 + 5 * number):
                yield self._most_promising()
        while True:  # More plans would only thin out the turns of a level that needs one long search.
            yield self._packing[0]
            yield self._most_promising()

    def _backward_turn(self, search: Search) -> Iterator[Search]:
        """If it gets to its end, its way is followed forward."""
        if search.status == PAUSED:
            yield search
            if search.status == FOUND:
                yield from self._first_turns(self._planner.plan(search.positions(), search is self._returning))

    def _first_turns(self, plan: Plan) -> list[Search]:
        self._packing.append(self._planner.packing(plan))
        return self._packing[-1:] * _FIRST_TURNS

    def _most_promising(self) -> Search:
        return min(self._packing, key=lambda search: search.turns * (0.1 + search.share_left) ** 2)


def _directions(floor: Record, search: Search) -> Iterator[int]:
    beside, player, tree = floor["beside"][: floor["count"]].tolist(), START, search.tree
    for parent, number in pairwise(search.path()):
        index, stance = int(tree.nodes[number]["box"]), int(tree.nodes[number]["stance"])
        others = np.delete(tree.boxes[parent], index).tolist()
        floor["is_filled"][others] = 1
        find_cuts(floor, player)
        find_stances(floor, tree.boxes[parent, index : index + 1], player, 0)
        floor["is_filled"][others] = 0
        pushes = []
        while floor["steps"][stance]:
            pushes.append((int(floor["came_from"][stance]) >> 2, stance & 3))
            stance = int(floor["came_from"][stance])
        for box, side in reversed(pushes):
            yield from _walk(beside, walks_from(floor, [box, *others], beside[box][side]), player)
            yield side ^ 1
            player = box


def _walk(beside: Sequence[Sequence[int]], steps_to_end: Sequence[int], cell: int) -> Iterator[int]:
    while steps := steps_to_end[cell]:
        direction = [steps_to_end[other] for other in beside[cell]].index(steps - 1)
        cell = beside[cell][direction]
        yield direction
