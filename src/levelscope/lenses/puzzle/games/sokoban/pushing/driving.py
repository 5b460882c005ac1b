"""Plans the packing, lets several searches take turns, and spells the winning one's pushes out as moves."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record, new_record
from levelscope.lenses.puzzle.games.sokoban.pushing import fess
from levelscope.lenses.puzzle.games.sokoban.pushing.deadlocks import SCRATCH
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import (
    ANYWHERE,
    find_cuts,
    find_distances,
    find_stances,
    load_floor,
)
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.model.puzzles import Grid
from levelscope.runtime.arrays import Array
from levelscope.runtime.progress import task

_MOVES_PER_TURN = 200
_PLANNING_TURNS = 25
_FIRST_NODES = 1 << 10
_PLAYER = 1

# To which starting cells the plan takes the boxes back, if there is a plan, and the search's `inherits_cell`.
STRATEGIES = (("any", True), ("far", True), ("none", True), ("any", False))


class _Search:
    def __init__(
        self, floor: Record, scratch: Record, plan: fess.Plan, boxes: Array, mode: int, inherits_cell: bool
    ) -> None:
        self._shared, self.progress, self._plan = (floor, scratch), new_record(fess.PROGRESS), plan
        self.progress["mode"], self.progress["inherits_cell"], self.progress["nodes"] = mode, inherits_cell, 1
        nodes, table = np.zeros(_FIRST_NODES, fess.NODE), np.zeros(2 * _FIRST_NODES, np.int32)
        self.tree = fess.Tree(
            nodes, np.zeros((_FIRST_NODES, len(boxes)), np.uint16), np.empty(1 << 16, np.int64), table
        )
        self.tree.boxes[1], nodes[1]["player"] = boxes, ANYWHERE if mode == fess.UNPACKING else _PLAYER

    @property
    def size(self) -> int:
        return sum(part.nbytes for part in self.tree)

    def take_turn(self) -> int:
        while (
            status := fess.search(*self._shared, self.progress, self._plan, self.tree, _MOVES_PER_TURN)
        ) == fess.OUT_OF_ROOM:
            self._grow()
        return status

    def _grow(self) -> None:
        nodes, boxes, moves, _ = self.tree
        if self.progress["nodes"] + 1 < len(nodes):
            self.tree = self.tree._replace(moves=np.empty(2 * len(moves), np.int64))
            self.tree.moves[: len(moves)] = moves
            return
        nodes, boxes = (np.concatenate([one, np.zeros_like(one)]) for one in (nodes, boxes))
        self.tree = fess.Tree(nodes, boxes, moves, np.zeros(2 * len(nodes), np.int32))
        fess.enter_all(self.tree, int(self.progress["nodes"]))

    def path(self) -> list[int]:
        """The nodes from the start to the best."""
        path = [int(self.progress["best"])]
        while parent := int(self.tree.nodes[path[-1]]["parent"]):
            path.append(parent)
        return path[::-1]


def find_pushes(level: Grid, limits: Limits, deadline: float) -> tuple[list[int] | None, int]:
    """The direction of each move of some solution, or None if none is found, and the number of positions searched."""
    floor, places = load_floor(level)
    boxes = np.array([cell for cell, place in enumerate(places) if level[place] in ("$", "*")], np.uint16)
    goals = np.flatnonzero(floor["is_goal"]).astype(np.uint16)
    is_all_in_reach = level.count("$") == sum(level[place] == "$" for place in places) and len(goals) == len(boxes)
    if not is_all_in_reach or not 0 < len(boxes) <= fess.MOST_BOXES:
        return None, 0
    searches, states = deque[_Search](), 0
    waiting = _searches(floor, boxes, goals)
    with task("Positions searched for any solution") as advance:
        while True:
            searches.extend(filter(None, [next(waiting, None)]))
            search = searches.popleft()
            before, status = int(search.progress["nodes"]), search.take_turn()
            states += (more := int(search.progress["nodes"]) - before)
            advance(more)
            if status == fess.FOUND:
                return list(_directions(floor, search)), states
            searches.append(search)
            is_full = sum(one.size for one in searches) > limits.megabytes << 20
            if status == fess.EXHAUSTED or is_full or states > limits.states or time.monotonic() > deadline:
                return None, states


def _searches(floor: Record, boxes: Array, goals: Array) -> Iterator[_Search]:
    """Each way to judge positions fails on some levels, so several are tried side by side."""
    scratch, nowhere = new_record(SCRATCH), np.zeros(floor["count"], np.uint8)
    to_goals = _distances(floor, goals, (), pulls=True)
    blocks = np.array(
        [(_distances(floor, goals, [cell], pulls=True) < 0) & (to_goals >= 0) for cell in range(floor["count"])],
        np.uint8,
    )
    np.fill_diagonal(blocks, 0)
    blocks[goals] = 0
    floor["is_barred"][: floor["count"]] = to_goals < 0
    unordered = fess.Plan(np.zeros((1, len(boxes)), np.uint16), to_goals[None], blocks, nowhere)
    loose = boxes[to_goals[boxes] > 0]
    farthest = loose[to_goals[loose] >= np.median(to_goals[loose])] if len(loose) else loose
    sinks, plans = {"any": loose, "far": farthest}, {"none": unordered}
    for packing, inherits_cell in STRATEGIES:
        if packing not in plans:
            plans[packing] = _packing_plan(floor, scratch, unordered, boxes, sinks[packing])
        mode = fess.ANY_ORDER if packing == "none" else fess.IN_ORDER
        yield _Search(floor, scratch, plans[packing], boxes, mode, inherits_cell)


def _distances(floor: Record, boxes: Array, fixed: Sequence[int] | Array, pulls: bool) -> Array:
    distances = np.empty(floor["count"], np.int16)
    floor["is_filled"][list(fixed)] = 1
    find_distances(floor, boxes, int(pulls), distances)
    floor["is_filled"][1:] = 0
    return distances


def _packing_plan(floor: Record, scratch: Record, unordered: fess.Plan, boxes: Array, sinks: Array) -> fess.Plan:
    """Pull the boxes off the goals until each has got to a sink, where a box starts. The plan is that, backward."""
    goals, is_sink = np.flatnonzero(floor["is_goal"]).astype(np.uint16), unordered.is_sink.copy()
    is_sink[sinks] = 1
    backward = unordered._replace(blocks=np.zeros_like(unordered.blocks), is_sink=is_sink)
    search = _Search(floor, scratch, backward, goals, fess.UNPACKING, inherits_cell=False)
    barred = floor["is_barred"].copy()
    floor["is_barred"][: floor["count"]] |= _distances(floor, boxes, (), pulls=False) < 0
    for _ in range(_PLANNING_TURNS):
        if search.take_turn() != fess.PAUSED:
            break
    floor["is_barred"] = barred
    steps = list(search.tree.boxes[search.path()[: fess.MOST_STEPS - len(boxes)]])
    while steps[-1].any():  # Those that could not be pulled out are packed first, and of them those that start there.
        rest = steps[-1].copy()
        rest[max(np.flatnonzero(rest), key=lambda index: rest[index] not in boxes)] = 0
        steps.append(rest)
    steps.reverse()
    distances = np.zeros((len(steps), floor["count"]), np.int16)
    for number, (step, following) in enumerate(pairwise(steps)):
        staying = step[step == following]
        distances[number] = _distances(floor, following[step != following], staying, pulls=True)
        distances[number][following[step != following]] = 1
        distances[number][step] = 0
    return unordered._replace(steps=np.array(steps), distances=distances)


def _directions(floor: Record, search: _Search) -> Iterator[int]:
    beside, player, tree = floor["beside"][: floor["count"]].tolist(), _PLAYER, search.tree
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
            yield from _walk(beside, {0, box, *others}, player, beside[box][side])
            yield side ^ 1
            player = box


def _walk(beside: Sequence[Sequence[int]], filled: set[int], start: int, end: int) -> list[int]:
    ways, queue = {start: list[int]()}, deque([start])
    while end not in ways:
        cell = queue.popleft()
        for direction, other in enumerate(beside[cell]):
            if other not in filled and other not in ways:
                ways[other] = [*ways[cell], direction]
                queue.append(other)
    return ways[end]
