"""Plans the packing, lets several searches take turns, and spells the winning one's pushes out as moves."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record, copy_record, new_record
from levelscope.lenses.puzzle.games.sokoban.pushing import fess
from levelscope.lenses.puzzle.games.sokoban.pushing.deadlocks import SCRATCH
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import (
    ANYWHERE,
    START,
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
_PLANNING_TURNS = 10
_TURNS_PER_PLAN, _MOST_PLANS = 30, 32
_FIRST_NODES = 1 << 10


class _Search:
    def __init__(
        self,
        floor: Record,
        scratch: Record,
        plan: fess.Plan,
        boxes: Array,
        mode: int,
        player: int,
        inherits_cell: bool = False,
    ) -> None:
        self._shared, self.progress, self.plan, self.turns = (floor, scratch), new_record(fess.PROGRESS), plan, 0
        self.progress["mode"], self.progress["inherits_cell"], self.progress["nodes"] = mode, inherits_cell, 1
        nodes, table = np.zeros(_FIRST_NODES, fess.NODE), np.zeros(2 * _FIRST_NODES, np.int32)
        self.tree = fess.Tree(
            nodes, np.zeros((_FIRST_NODES, len(boxes)), np.uint16), np.empty(1 << 16, np.int64), table
        )
        self.status = fess.PAUSED
        self.tree.boxes[1], nodes[1]["player"] = boxes, player

    @property
    def size(self) -> int:
        return sum(part.nbytes for part in self.tree)

    def wait(self) -> float:
        """The search with the least goes next. One that is nearer to the end of its plan gets more turns."""
        steps = len(self.plan.steps) - 1 or self.tree.boxes.shape[1]
        return self.turns * (0.1 + (int(self.progress["best_score"]) >> fess.LEFT_SHIFT) / steps) ** 2

    def take_turn(self) -> int:
        self.turns += 1
        while (
            status := fess.search(*self._shared, self.progress, self.plan, self.tree, _MOVES_PER_TURN)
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
    searches, states = list[_Search](), 0
    with task("Positions searched for any solution") as advance:
        for search in _Planner(floor, boxes, goals).turns(searches):
            before, status = int(search.progress["nodes"]), search.take_turn()
            states += (more := int(search.progress["nodes"]) - before)
            advance(more)
            if search.progress["mode"] < fess.UNPACKING and status != fess.PAUSED:
                return list(_directions(floor, search)) if status == fess.FOUND else None, states
            search.status = status
            is_full = sum(one.size for one in searches) > limits.megabytes << 20
            if is_full or states > limits.states or time.monotonic() > deadline:
                break
    return None, states


class _Planner:
    """Each order of packing fails on some levels, so new ones are tried beside the old as the search goes on."""

    def __init__(self, floor: Record, boxes: Array, goals: Array) -> None:
        self._floor, self._scratch, self._boxes, self._goals = floor, new_record(SCRATCH), boxes, goals
        self._chance, cells = np.random.default_rng(0), int(floor["count"])
        to_goals, self._from_starts = (
            _distances(floor, goals, (), pulls=True),
            _distances(floor, boxes, (), pulls=False),
        )
        blocks = np.array([_distances(floor, goals, [cell], pulls=True) < 0 for cell in range(cells)]) & (to_goals >= 0)
        np.fill_diagonal(blocks, False)
        blocks[goals] = False
        nowhere = np.zeros(cells, np.uint8)
        self._unordered = fess.Plan(
            np.zeros((1, len(boxes)), np.uint16), to_goals[None], blocks.view(np.uint8), nowhere
        )
        self._backward = self._unordered._replace(blocks=np.zeros((cells, cells), np.uint8))
        floor["is_barred"][:cells] = to_goals < 0
        self._pulling_floor = copy_record(floor)
        self._pulling_floor["is_barred"][:cells] = self._from_starts < 0
        self._loose = boxes[np.argsort(-to_goals[boxes], kind="stable")[: np.count_nonzero(to_goals[boxes])]]

    def turns(self, searches: list[_Search]) -> Iterator[_Search]:
        """Whose turn it is, for ever. Each search that is begun and is to go on is added to the list."""
        towards_starts = self._backward._replace(distances=self._from_starts[None])
        back = _Search(self._pulling_floor, self._scratch, towards_starts, self._goals, fess.RETURNING, ANYWHERE, True)
        searches.append(back)
        for number in range(_MOST_PLANS):
            if number == 3:
                searches.append(self._forward(self._unordered, fess.ANY_ORDER, True))
            else:
                returned = back.path() if number % 3 == 2 else []
                unpacking, before = self._unpacking(number, back, returned)
                while unpacking.status == fess.PAUSED and unpacking.turns < _PLANNING_TURNS * (1 + number % 4 // 3 * 3):
                    yield unpacking
                steps = [*before, *unpacking.tree.boxes[unpacking.path()]]
                searches.append(self._forward(self._plan(steps), fess.IN_ORDER, number % 2 == 1))
            newest = searches[-1]
            for turn in range(_TURNS_PER_PLAN + 3 * number):
                if back.status == fess.FOUND:
                    back.status = fess.EXHAUSTED
                    whole_way = list(back.tree.boxes[back.path()])[: fess.MOST_STEPS]
                    searches.append(newest := self._forward(self._plan(whole_way, True), fess.IN_ORDER, False))
                if turn % 4 == 3 and back.status == fess.PAUSED:
                    yield back
                elif turn < _TURNS_PER_PLAN // 2:
                    yield newest
                else:
                    yield min(searches[1:], key=_Search.wait)
        while True:  # More plans would only thin out the turns of a level that needs one long search.
            yield from (searches[1], min(searches[1:], key=_Search.wait))

    def _forward(self, plan: fess.Plan, mode: int, inherits_cell: bool) -> _Search:
        return _Search(self._floor, self._scratch, plan, self._boxes, mode, START, inherits_cell)

    def _unpacking(self, number: int, back: _Search, returned: Sequence[int]) -> tuple[_Search, list[Array]]:
        """A search that pulls the boxes off the goals until each has got to a sink, and the steps that come before it.

        It begins at the goals, or after the moves of `returned`, whose boxes are gone once they are where they end.
        """
        loose, boxes, player, before = self._loose, self._goals, ANYWHERE, []
        sinks = {0: loose[: len(loose) // 2 + 1], 1: loose}.get(number)
        if sinks is None:
            sinks = self._chance.permutation(loose)[: self._chance.integers(1, len(loose) // 3 + 2)]
            boxes = self._chance.permutation(boxes) if number % 2 else boxes[::-1]
        if returned:
            steps, last = back.tree.boxes[returned], back.tree.boxes[returned[-1]]
            stays = np.logical_and.accumulate((steps == last)[::-1])[::-1]
            *before, boxes = np.where(stays & np.isin(last, loose), 0, steps).astype(np.uint16)
            player = int(back.tree.nodes[returned[-1]]["player"])
            sinks = rest if len(rest := np.setdiff1d(loose, last)) else loose
        is_sink = self._backward.is_sink.copy()
        is_sink[sinks] = 1
        plan = self._backward._replace(is_sink=is_sink)
        return _Search(self._pulling_floor, self._scratch, plan, boxes, fess.UNPACKING, player), before

    def _plan(self, backward: Sequence[Array], starts_whole: bool = False) -> fess.Plan:
        """From the boxes' cells after each pull, starting with the goals."""
        steps = list(backward[: fess.MOST_STEPS - len(self._boxes)])
        while steps[-1].any() and not starts_whole:  # What could not be pulled out is packed first.
            rest = steps[-1].copy()
            rest[max(np.flatnonzero(rest), key=lambda index: rest[index] not in self._boxes)] = 0
            steps.append(rest)
        steps.reverse()
        distances = np.zeros((len(steps), self._floor["count"]), np.int16)
        for number, (step, following) in enumerate(pairwise(steps)):
            distances[number] = _distances(self._floor, following[step != following], step[step == following], True)
            distances[number][following[step != following]] = 1
            distances[number][step] = 0
        return self._unordered._replace(steps=np.array(steps), distances=distances)


def _distances(floor: Record, boxes: Array, fixed: Sequence[int] | Array, pulls: bool) -> Array:
    distances = np.empty(floor["count"], np.int16)
    floor["is_filled"][list(fixed)] = 1
    find_distances(floor, boxes, int(pulls), distances)
    floor["is_filled"][1:] = 0
    return distances


def _directions(floor: Record, search: _Search) -> Iterator[int]:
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
