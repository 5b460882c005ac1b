"""Every state that a play can be in, and every state from which it can still be finished.

A state is a place, where each mover rests, which other stops it has been called to, and which keys and switches are
spent. A level with a hundred doors has too many to list, so each place has its states as one binary decision diagram.
"""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from oxidd.util import DDMemoryError

from levelscope.runtime.arrays import Array, components
from levelscope.runtime.caching import cached_property
from levelscope.runtime.progress import task
from levelscope.space.graph import Graph, Rules, Spread, Terms, World
from levelscope.space.logic import AND, Logic, States
from levelscope.space.surface import NOWHERE

MAX_STEPS = 5_000_000  # Each takes a set of states along one move.
MAX_DIAGRAM = 200_000  # The nodes of one set.
_REMEMBERED = 1024


class TooManyStatesError(Exception):
    """The search is past its limit, so its answer is unknown."""


@contextmanager
def _within_memory() -> Iterator[None]:
    try:
        yield
    except DDMemoryError as error:
        raise TooManyStatesError from error


class _Way(NamedTuple):
    """All the edges that do the same between two places."""

    source: int
    target: int
    is_open_in: States
    triggers: tuple[int, ...]


class Loss(NamedTuple):
    """An edge after which the level can no longer be finished, and a world in which that is so."""

    edge: int
    world: World  # Once each door has swung back and each lift has returned.
    at_once: World  # Before that.
    fired: tuple[int, ...]  # The triggers on it that are to blame, if it is not the move itself.


class StateSpace:
    """The states of all plays from a patch. Patches between which a player moves freely are one place.

    Its answers raise TooManyStatesError past the limits.
    """

    @_within_memory()
    def __init__(self, graph: Graph, terms: list[Terms], rules: Rules, first: World, hoped: Spread) -> None:
        """`hoped` is an optimistic spread from the start, which has all that could be reached."""
        self._graph, self._terms, self._rules, self._steps = graph, terms, rules, 0
        fired = np.flatnonzero(hoped.fired)
        gates = {one.gate for one in terms} - {NOWHERE, *fired.tolist()}
        self.logic = logic = Logic(rules, first, [*fired[np.argsort(hoped.fired[fired])].tolist(), *sorted(gates)])
        self.first, _ = logic.after(logic.state_of(first), rules.automatic.tolist())
        acts: dict[tuple[States, States, tuple[int, ...]], int] = {}
        act_of = np.zeros(len(terms), np.int64)
        is_hoped = hoped.came[graph.source] != NOWHERE
        for number in np.unique(graph.terms[is_hoped]).tolist():
            one = terms[number]
            act = logic.is_open_in(one), logic.ends_in(one.triggers), tuple(logic.set_off(one.triggers))
            act_of[number] = acts.setdefault(act, len(acts))
        self._acts, self._edges = list(acts), np.flatnonzero(is_hoped)
        self._act_of = act_of[graph.terms[self._edges]]
        is_free = np.array([act == (logic.always, logic.never, ()) for act in acts], np.bool_)[self._act_of]
        self.place_of = _places(graph, self._edges[is_free], hoped.order[: hoped.counts[0]])
        self._count = int(self.place_of.max()) + 1
        self._ways, self._exits = self._joined()

    def _joined(self) -> tuple[list[_Way], list[States]]:
        """The ways between places, and for each place the states in which the level can be ended from it."""
        logic, graph = self.logic, self._graph
        rows = np.stack([self.place_of[graph.source[self._edges]], self.place_of[graph.target[self._edges]]], axis=1)
        keys = np.unique((rows[:, 0] * self._count + rows[:, 1]) * len(self._acts) + self._act_of)
        exits, ways = (
            [logic.ends_in(self._rules.automatic.tolist())] * self._count,
            dict[tuple[int, int, tuple[int, ...]], States](),
        )
        for key in keys.tolist():
            pair, act = divmod(key, len(self._acts))
            (source, target), (is_open_in, ends_in, triggers) = divmod(pair, self._count), self._acts[act]
            if ends_in != logic.never:
                exits[source] |= is_open_in & ends_in
                is_open_in &= ~ends_in
            if source != target or triggers:
                ways[source, target, triggers] = ways.get((source, target, triggers), logic.never) | is_open_in
        return [
            _Way(source, target, states, triggers)
            for (source, target, triggers), states in ways.items()
            if states != logic.never
        ], exits

    def _count_steps(self, steps: int, states: States) -> None:
        is_due = (self._steps + steps) // 256 != self._steps // 256
        self._steps += steps
        if self._steps > MAX_STEPS or (is_due and states.node_count() > MAX_DIAGRAM):
            raise TooManyStatesError

    @cached_property
    def reached(self) -> list[States]:
        """By place."""
        return self._reached_without([self.logic.never] * self._count)

    def _reached_without(self, avoided: list[States]) -> list[States]:
        """The nearest place with news goes first, which keeps the diagrams small on the way."""
        reached, onward = [self.logic.never] * self._count, [list[_Way]() for _ in range(self._count)]
        allowed = [~states for states in avoided]
        for way in self._ways:
            onward[way.source].append(way)
        reached[0], waiting, has_news = self.first, [0], {0}
        after = lru_cache(_REMEMBERED)(self._after)  # Many ways do the same, from places that have the same states.
        with _within_memory(), task("Playing through every order of doors and keys") as advance:
            while waiting:
                place = heapq.heappop(waiting)
                has_news.remove(place)
                for way in onward[place]:
                    states = after(reached[place], way.is_open_in, way.triggers) & allowed[way.target]
                    states |= reached[way.target]
                    if states != reached[way.target]:
                        reached[way.target] = states
                        if way.target not in has_news:
                            has_news.add(way.target)
                            heapq.heappush(waiting, way.target)
                self._count_steps(len(onward[place]), reached[place])
                advance(0)
        return reached

    @cached_property
    def winning(self) -> list[States]:
        """By place, the states from which the end can be reached. It is exact for those that can be reached."""
        always, reached, inward = self.logic.always, self.reached, [list[_Way]() for _ in range(self._count)]
        for way in self._ways:
            if reached[way.source] != self.logic.never:
                inward[way.target].append(way)
        # A place that wins in all its states is done. Most places are, and soon.
        needed = [states | self.logic.settled(states) for states in reached]
        of_use = list(map(self.logic.unsettled, reached))  # Leaving out all others keeps the diagrams small.
        winning, order = list(self._exits), range(self._count - 1, -1, -1)
        has_news = {place for place in order if winning[place] != self.logic.never}
        before = lru_cache(_REMEMBERED)(self._before)
        with _within_memory():
            while has_news:
                for place in filter(has_news.__contains__, order):
                    has_news.remove(place)
                    for way in inward[place]:
                        if winning[way.source] == always:
                            continue
                        states = before(winning[place], way.is_open_in, way.triggers) & of_use[way.source]
                        states |= winning[way.source]
                        if states != winning[way.source]:
                            winning[way.source] = always if needed[way.source].imp(states).valid() else states
                            has_news.add(way.source)
                    self._count_steps(len(inward[place]), winning[place])
                order = order[::-1]
        return winning

    @cached_property
    def can_be_finished(self) -> bool:
        return any((states & exits).satisfiable() for states, exits in zip(self.reached, self._exits, strict=True))

    def wins(self, state: States, patch: int) -> bool:
        return (state & self.winning[int(self.place_of[patch])]).satisfiable()

    def reached_patches(self) -> Array:
        """A mask of the patches that some play gets to, or ends on."""
        is_reached = np.array([states.satisfiable() for states in self.reached])[self.place_of]
        can_end = np.array([ends_in.satisfiable() for _, ends_in, _ in self._acts], np.bool_)[self._act_of]
        for edge, act in zip(self._edges[can_end], self._act_of[can_end], strict=True):
            if (self.reached[self.place_of[self._graph.source[edge]]] & self._acts[act][0]).satisfiable():
                is_reached[self._graph.target[edge]] = True
        return np.asarray(is_reached)

    @_within_memory()
    def losses(self) -> list[Loss]:
        """One edge for each way from a state that can still win to one that cannot, the easiest moves first."""
        return list(self._losses())

    def _losses(self) -> Iterator[Loss]:
        logic, graph = self.logic, self._graph
        lost = [logic.never] * self._count
        for place, patch in zip(*np.unique(self.place_of, return_index=True), strict=True):
            # A door may swing shut behind a player. But nobody stays in its doorway, or on a lift that has gone.
            reached, winning = self.reached[place], self.winning[place]
            if winning != logic.always and reached != logic.never:
                can_stand = logic.is_open_in(self._terms[graph.patch_terms[patch]])
                waited = logic.settled(reached) & ~winning & can_stand
                lost[place] = reached & (logic.unsettled(waited) | (~winning & can_stand))
        is_lost = np.array([states.satisfiable() for states in lost])
        unspoilt = self._reached_without(lost) if is_lost.any() else lost
        rows, tried = np.flatnonzero(is_lost[self.place_of[graph.target[self._edges]]]), set()
        for row in rows[np.argsort(graph.rank[self._edges[rows]], kind="stable")].tolist():
            edge, (is_open_in, ends_in, triggers) = int(self._edges[row]), self._acts[self._act_of[row]]
            source, target = (int(self.place_of[ends[edge]]) for ends in (graph.source, graph.target))
            if (key := (source, target, self._act_of[row])) in tried:
                continue
            tried.add(key)
            sound = unspoilt[source] & self.winning[source] & is_open_in & ~ends_in
            is_by_the_move = (by_the_move := sound & lost[target]).satisfiable() and source != target
            if (
                is_by_the_move
                and (then := self._after(by_the_move, logic.always, triggers) & lost[target]).satisfiable()
            ):
                yield Loss(edge, *logic.worlds_of(then), ())
                continue
            for number, trigger in enumerate(triggers):
                then = self._after(sound, logic.changes[trigger].matters_in, triggers[number:]) & lost[target]
                if (then & ~sound).satisfiable():
                    yield Loss(edge, *logic.worlds_of(then), (trigger,))
                    break

    def _after(self, states: States, is_open_in: States, triggers: tuple[int, ...]) -> States:
        states &= is_open_in
        for change in map(self.logic.changes.__getitem__, triggers):
            states = states.apply_exists(AND, change.possible, change.before).substitute(change.to_before)
        return states

    def _before(self, states: States, is_open_in: States, triggers: tuple[int, ...]) -> States:
        for change in map(self.logic.changes.__getitem__, reversed(triggers)):
            states = states.substitute(change.to_after).apply_exists(AND, change.fullest, change.after)
        return states & is_open_in


def _places(graph: Graph, free_edges: Array, order: Array) -> Array:
    """For each patch its place, numbered as the patches come in `order`. Those that are not in it share the last."""
    count, ends = len(graph.patch_terms), (graph.source[free_edges], graph.target[free_edges])
    groups = components(count, *ends, is_one_way=True)
    met = groups[order][np.sort(np.unique(groups[order], return_index=True)[1])]
    numbers = np.full(count, len(met))
    numbers[met] = np.arange(len(met))
    return np.asarray(numbers[groups])
