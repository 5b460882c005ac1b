"""Orders in which to pack the boxes, which are found by pulling them off the goals."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record, copy_record, new_record
from levelscope.lenses.puzzle.games.sokoban.pushing import advisors, fess
from levelscope.lenses.puzzle.games.sokoban.pushing.advisors import MOST_ARRIVALS, MOST_STEPS, Plan
from levelscope.lenses.puzzle.games.sokoban.pushing.corrals import CORRALS
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import ANYWHERE, START, Warehouse, distances_from, walks_from
from levelscope.runtime.arrays import Array

_POSITIONS_PER_TURN = 160
_QUICK_SIZE = 5_000  # Cells times boxes.
_FIRST_NODES = 1 << 10

# Which starting cells take the boxes that are pulled out. With "each", each takes one, and otherwise any number.
Sinks: TypeAlias = Literal["far", "few", "all", "each"]


class Position(NamedTuple):
    boxes: Array  # With 0 for one that is gone.
    player: int


class Search:
    """One search in feature space, which goes on a turn at a time."""

    def __init__(self, floor: Record, corrals: Record, plan: Plan, start: Position, mode: int) -> None:
        advice, self.progress, self.plan = new_record(advisors.ADVICE), new_record(fess.PROGRESS), plan
        self._records = floor, corrals, advice, self.progress
        self.mode, self.status, self.turns = mode, fess.PAUSED, 0
        advice["mode"], self.progress["nodes"] = mode, 1
        nodes, boxes = np.zeros(_FIRST_NODES, fess.NODE), np.zeros((_FIRST_NODES, len(start.boxes)), np.uint16)
        self.tree = fess.Tree(nodes, boxes, np.empty(1 << 16, np.int64), np.zeros(2 * _FIRST_NODES, np.int32))
        boxes[1], nodes[1]["player"] = start

    @property
    def size(self) -> int:
        return sum(part.nbytes for part in self.tree)

    @property
    def share_left(self) -> float:
        """Of its plan, in the best position so far."""
        steps = len(self.plan.steps) - 1 or self.tree.boxes.shape[1]
        return float((int(self.progress["best_score"]) >> advisors.LEFT_SHIFT) / steps)

    def take_turn(self) -> Iterator[int]:
        """Gives the number of new positions now and then. On a large level, each of them takes long."""
        self.turns += 1
        parts = min(len(self.plan.sinks) * self.tree.boxes.shape[1] // _QUICK_SIZE + 1, _POSITIONS_PER_TURN)
        for _ in range(parts):
            before, budget = int(self.progress["nodes"]), _POSITIONS_PER_TURN // parts
            while (status := fess.search(*self._records, self.plan, self.tree, budget)) == fess.OUT_OF_ROOM:
                self._grow()
            self.status = status
            yield int(self.progress["nodes"]) - before
            if status != fess.PAUSED:
                return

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

    def positions(self) -> list[Position]:
        return [Position(self.tree.boxes[node], int(self.tree.nodes[node]["player"])) for node in self.path()]


class Planner:
    """Makes the searches of one level, which share what they learn of dead corrals."""

    def __init__(self, warehouse: Warehouse) -> None:
        floor, places, boxes, goals = warehouse
        self._floor, self._boxes, self._goals, cells = floor, boxes, goals, len(places)
        self._corrals, self._chance = new_record(CORRALS), np.random.default_rng(0)
        to_goals, self._from_starts = distances_from(floor, goals, (), True), distances_from(floor, boxes, (), False)
        blocks = np.array([distances_from(floor, goals, [cell], True) < 0 for cell in range(cells)]) & (to_goals >= 0)
        np.fill_diagonal(blocks, False)
        blocks[goals] = False
        self.no_order = Plan(
            steps=np.zeros((1, len(boxes)), np.uint16),
            distances=to_goals[None],
            is_on_course=np.ones((1, cells), bool),
            arrivals_after=np.zeros(1, np.int64),
            arrivals_from=np.zeros(cells, np.int64),
            blocks=blocks.astype(np.uint8) + blocks.T,
            sinks=np.zeros(cells, np.int16),
        )
        self._backward = self.no_order._replace(blocks=np.zeros((cells, cells), np.uint8))
        self._pulling_floor = copy_record(floor)
        self._pulling_floor["is_barred"][:cells] = self._from_starts < 0
        self._loose = boxes[np.argsort(-to_goals[boxes], kind="stable")[: np.count_nonzero(to_goals[boxes])]]

    def packing(self, plan: Plan) -> Search:
        mode = advisors.ANY_ORDER if plan is self.no_order else advisors.IN_ORDER
        return Search(self._floor, self._corrals, plan, Position(self._boxes, START), mode)

    def returning(self) -> Search:
        """The whole level, backward."""
        plan = self._backward._replace(distances=self._from_starts[None])
        return Search(self._pulling_floor, self._corrals, plan, Position(self._goals, ANYWHERE), advisors.RETURNING)

    def unpacking(self, kind: Sinks, returned: Sequence[Position]) -> tuple[Search, list[Position]]:
        """A search that pulls the boxes off the goals until each has got to a sink, and the steps that come before it.

        It begins at the goals, or after the moves of `returned`, whose boxes are gone once they are where they end.
        """
        start, before = Position(self._chance.permutation(self._goals), ANYWHERE), list[Position]()
        loose, sinks = self._loose, self._backward.sinks.copy()
        if returned:
            steps, last = np.array([position.boxes for position in returned]), returned[-1].boxes
            stays = np.logical_and.accumulate((steps == last)[::-1])[::-1]
            steps = np.where(stays & np.isin(last, loose), 0, steps).astype(np.uint16)
            *before, start = map(Position, steps, (position.player for position in returned))
            loose = rest if len(rest := loose[~np.isin(loose, last)]) else loose
        few = self._chance.permutation(loose)[: self._chance.integers(1, len(loose) // 3 + 2)]
        cells = {"far": loose[: len(loose) // 2 + 1], "few": few, "all": loose, "each": self._boxes}[kind]
        sinks[cells] = 1 if kind == "each" else len(self._boxes)
        plan = self._backward._replace(sinks=sinks)
        return Search(self._pulling_floor, self._corrals, plan, start, advisors.UNPACKING), before

    def plan(self, backward: Sequence[Position], starts_whole: bool = False) -> Plan:
        """From the position after each pull, starting with the goals."""
        positions = list(backward[: MOST_STEPS - len(self._boxes)])
        while positions[-1].boxes.any() and not starts_whole:  # What could not be pulled out is packed first.
            rest = positions[-1].boxes.copy()
            rest[max(np.flatnonzero(rest), key=lambda index: rest[index] not in self._boxes)] = 0
            positions.append(Position(rest, ANYWHERE))
        positions.reverse()
        steps, cells = np.array([position.boxes for position in positions]), int(self._floor["count"])
        distances, is_on_course = np.zeros((len(steps), cells), np.int16), np.ones((len(steps), cells), bool)
        arrivals_after, arrivals_from, arrivals = np.zeros(len(steps), np.int64), np.zeros(cells, np.int64), 0
        for number, (step, following) in enumerate(pairwise(steps)):
            moved = step != following
            distances[number] = distances_from(self._floor, following[moved], step[~moved], pulls=True)
            distances[number][following[moved]] = 1
            distances[number][step] = 0
            if positions[number].player != ANYWHERE:
                is_on_course[number] = np.array(walks_from(self._floor, step, positions[number].player)) >= 0
            if not step[moved].any() and len(self._boxes) <= MOST_ARRIVALS:
                arrivals_after[: number + 1] |= 1 << arrivals
                arrivals_from[distances[number] > 0] |= 1 << arrivals
                arrivals += 1
        return self.no_order._replace(
            steps=steps,
            distances=distances,
            is_on_course=is_on_course,
            arrivals_after=arrivals_after,
            arrivals_from=arrivals_from,
        )
