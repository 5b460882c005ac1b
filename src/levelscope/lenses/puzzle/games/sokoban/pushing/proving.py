"""Drives the search over pushes for the fewest moves, and spells its shortest solutions out as steps."""

import time
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from levelscope.lenses.puzzle.clock import clock
from levelscope.lenses.puzzle.engine.graph import number_of, number_rows
from levelscope.lenses.puzzle.engine.keys import Record, copy_record, new_record
from levelscope.lenses.puzzle.engine.search import Pace
from levelscope.lenses.puzzle.games.sokoban import rules
from levelscope.lenses.puzzle.games.sokoban.pushing import shortest
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import SIDES, START, Warehouse, walks_from
from levelscope.lenses.puzzle.games.sokoban.pushing.matching import MATCHING, NO_WAY, find_costs
from levelscope.lenses.puzzle.games.sokoban.pushing.shortest import BACKWARD, FORWARD, UNREACHED
from levelscope.lenses.puzzle.outcome import Limits, Outcome
from levelscope.model.puzzles import Cell
from levelscope.runtime.arrays import Array
from levelscope.runtime.progress import task

_FIRST_ROOM = 1 << 14


class ShortestSearch:
    """`board` is the level as the game's rules have it, in whose keys the answer is given."""

    def __init__(self, warehouse: Warehouse, board: Record, limits: Limits, all_paths: bool) -> None:
        self._warehouse, self._board, self._limits = warehouse, board, limits
        self._floor, self._empty, count = warehouse.floor, copy_record(warehouse.floor), len(warehouse.boxes)
        self._matchings = np.zeros(2, MATCHING)
        self._beside: list[list[int]] = self._floor["beside"][: len(warehouse.places)].tolist()
        costs = np.full((2, SIDES * len(warehouse.places), count), NO_WAY, np.int32)
        find_costs(self._empty, warehouse.goals, 1, costs[FORWARD])
        find_costs(self._empty, warehouse.boxes, 0, costs[BACKWARD])
        images, self._words = _images(warehouse), -(-(rules.PLAYER_BITS + len(warehouse.places)) // 64)
        most = 8 * count  # Two pushes can have ended on one cell.
        self._guide = shortest.Guide(
            costs,
            images,
            np.empty(count, np.uint16),
            np.empty((len(images) + 1, self._words), np.int64),
            np.empty((most, self._words + 1), np.int64),
            np.empty((most, 4), np.int64),
            np.empty(most, np.int32),
        )
        self._begin(all_paths)

    def _begin(self, all_paths: bool) -> None:
        """Forward from the start, and backward from each cell on which the last push could end."""
        boxes, goals = self._warehouse.boxes.tolist(), self._warehouse.goals.tolist()
        ends = {cell for goal in goals for cell in self._beside[goal]} - {0, *goals}
        positions = np.array([self._key(boxes, START), *(self._key(goals, cell) for cell in sorted(ends))])
        entries = np.zeros(len(positions) + 1, shortest.ENTRY)  # Entry 1 is the start, and the rest are one list.
        entries["position"][1:], entries["next"][3:] = range(len(positions)), range(2, len(positions))
        self._graph = _graph_of(positions, entries)
        self._graph.depths[0, FORWARD] = self._graph.depths[1:, BACKWARD] = 0
        frontier = self._frontier = new_record(shortest.FRONTIER)
        frontier["all_paths"], frontier["length"] = all_paths, UNREACHED
        frontier["positions"], frontier["entries"] = len(positions), len(entries)
        frontier["waiting"], frontier["first_entry"][:, 0] = (1, len(ends)), (1, len(positions))

    def solve(self) -> Outcome:
        frontier, pace = self._frontier, Pace()
        deadline, status, reported = self._limits.deadline(), self._run(1), 0
        with task("Positions searched") as advance:
            while status != shortest.ENDED:
                left = self._limits.states - int(frontier["positions"])
                if left < 0:
                    return self._at_limit("states")._replace(states=self._limits.states)
                if clock.now() > deadline:
                    return self._at_limit("time")
                if status == shortest.OUT_OF_ROOM and not self._grow():
                    return self._at_limit("memory")
                # The limit on states is passed at the same point, whatever the pace.
                budget = min(pace.states, left // len(self._guide.links) + 1)
                began, status = time.perf_counter(), self._run(budget)
                pace.learn(budget if status == shortest.PAUSED else 0, began)
                advance(int(frontier["positions"]) - reported)
                reported = int(frontier["positions"])
        length, states = int(frontier["length"]), int(frontier["positions"])
        if length == UNREACHED:
            return Outcome("unsolvable", 0, states)
        return Outcome("solved", length, states, on_path=self._steps_on_path() if frontier["all_paths"] else None)

    def _run(self, budget: int) -> int:
        records = self._floor, self._empty, self._matchings, self._frontier
        return shortest.search(*records, self._guide, self._graph, budget)

    def _at_limit(self, stopped_by: Any) -> Outcome:
        """If the two directions have met, it has the best solutions so far."""
        frontier = self._frontier
        bound = min((int(frontier["layer"].sum()) + 1) // 2, int(frontier["length"]))
        on_path = self._steps_on_path() if frontier["all_paths"] and bound == frontier["length"] else None
        return Outcome("limit", bound, int(frontier["positions"]), stopped_by, on_path)

    def _grow(self) -> bool:
        """Returns False at the limit on memory."""
        old, count, entries = self._graph, int(self._frontier["positions"]), int(self._frontier["entries"])
        position_bytes = 8 * (self._words + 1) + 3 * old.table.itemsize + 2 * shortest.ENTRY.itemsize
        room = min(max(4 * len(old.positions), _FIRST_ROOM), (self._limits.megabytes << 20) // position_bytes)
        if room <= len(old.positions):
            return False
        new = self._graph = _graph_of(np.empty((room, self._words + 1), np.int64), np.empty(2 * room, shortest.ENTRY))
        new.entries[:entries] = old.entries[:entries]
        number_rows(new.table, new.positions, 0, old.positions[:count], 0, np.empty(count, np.int32))
        return True

    def _key(self, boxes: Iterable[int], player: int) -> Array:
        key = player | sum(1 << rules.PLAYER_BITS + box for box in boxes)
        return rules.as_words(key | shortest.NO_DEPTHS << 64 * self._words, self._words + 1)

    def _depths_on_path(self) -> dict[int, int]:
        """By number, the positions on a shortest solution. They are traced each way from where the directions met."""
        graph, length = self._graph, int(self._frontier["length"])
        known = graph.depths[: self._frontier["positions"]]
        met, depths = np.flatnonzero(known[:, FORWARD] + known[:, BACKWARD] == length).tolist(), {}
        for direction, towards in ((FORWARD, BACKWARD), (BACKWARD, FORWARD)):
            waiting, seen = list(met), set(met)
            for number in waiting:
                depth = int(known[number, direction])
                depths[number] = depth if direction == FORWARD else length - depth
                for other, *_, moves in self._neighbours(graph.positions[number], towards):
                    if other not in seen and known[other, direction] == depth - moves:
                        seen.add(other)
                        waiting.append(other)
        return depths

    def _steps_on_path(self) -> dict[Hashable, int]:
        """Each state of the game that lies on a shortest solution, and its depth."""
        start, length = frozenset(self._warehouse.boxes.tolist()), self._frontier["length"]
        identity, depths = rules.identities(self._board, self._warehouse.places), self._depths_on_path()
        waiting, seen, steps = [(start, START, 0)], set(), {}
        with task("Positions traced to the goal") as advance:
            for boxes, player, depth in waiting:
                stands = []
                for number, _, target, box, moves in self._neighbours(self._key(boxes, player), FORWARD):
                    if depths.get(number) != depth + moves:
                        continue
                    stands.append(self._beside[box][self._beside[box].index(target) ^ 1])
                    child = boxes ^ {box, target}, box, depth + moves
                    if depth + moves == length:
                        steps[identity(start ^ child[0], 0)] = depth + moves
                    elif child not in seen:
                        seen.add(child)
                        waiting.append(child)
                walks = walks_from(self._floor, boxes, player)
                for cell in _cells_on_the_way(self._beside, walks, stands):
                    steps[identity(start ^ boxes, cell)] = depth + walks[cell]
                advance(1)
        return steps

    def _neighbours(self, key: Array, direction: int) -> list[tuple[int, ...]]:
        """The number of each that the search has stored, and its link."""
        guide, graph = self._guide, self._graph
        count = shortest.list_neighbours(self._floor, guide, key, direction)
        numbers = (number_of(graph.table, graph.positions, guide.neighbours, index) for index in range(count))
        return [
            (number, *link) for number, link in zip(numbers, guide.links[:count].tolist(), strict=True) if number >= 0
        ]


def _graph_of(positions: Array, entries: Array) -> shortest.Graph:
    table = np.zeros(1 << (3 * len(positions) // 2).bit_length(), np.int32)
    return shortest.Graph(positions, positions.view(np.int32)[:, -2:], table, entries)


def _cells_on_the_way(beside: Sequence[Sequence[int]], walks: Sequence[int], ends: Iterable[int]) -> set[int]:
    """Those on any shortest walk to one of the ends."""
    cells = set(waiting := list(ends))
    for cell in waiting:
        before = {other for other in beside[cell] if 0 <= walks[other] < walks[cell]} - cells
        cells |= before
        waiting += before
    return cells


def _images(warehouse: Warehouse) -> Array:
    """For each turn or reflection that leaves the floor, the goals and the boxes as they are, where each cell goes."""
    places, images = np.array(warehouse.places[1:]), []
    places -= places.min(axis=0)
    numbers: dict[Cell, int] = defaultdict(int, {(x, y): cell for cell, (x, y) in enumerate(places.tolist(), 1)})
    for order, across, down in product((1, -1), repeat=3):
        moved = places[:, ::order] * (across, down)
        image = np.array([0, *(numbers[x, y] for x, y in (moved - moved.min(axis=0)).tolist())], np.uint16)
        if image[1:].all() and all(set(image[cells]) == set(cells) for cells in (warehouse.goals, warehouse.boxes)):
            images.append(image)
    return np.array(images)
