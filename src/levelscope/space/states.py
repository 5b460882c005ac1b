"""Every state that a play can be in, and every state from which it can still be finished.

A state is a place, where each mover rests, which other stops it has been called to, and which keys and switches are
spent. A level with a hundred doors has too many to list, so each place has its states as one binary decision diagram.
"""

import heapq
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, reduce
from operator import and_, or_
from typing import NamedTuple, TypeAlias

import numpy as np
from oxidd.bcdd import BCDDFunction, BCDDManager, BCDDSubstitution
from oxidd.util import BooleanOperator, DDMemoryError

from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.progress import task
from levelscope.space.graph import Graph, Rules, Spread, Terms, World, moved
from levelscope.space.surface import NOWHERE

States: TypeAlias = BCDDFunction

MAX_STEPS = 5_000_000  # Each takes a set of states along one move.
MAX_DIAGRAM = 200_000  # The nodes of one set.
_ROOM, _CACHE = 2**24, 2**20
_VARIABLES_AT_ONCE = 64
_AND = BooleanOperator.AND


class TooManyStatesError(Exception):
    """The search is past its limit, so its answer is unknown."""


@contextmanager
def _within_memory() -> Iterator[None]:
    try:
        yield
    except DDMemoryError as error:
        raise TooManyStatesError from error


@cache
def _manager_of(_process: int) -> BCDDManager:
    """One for each process, which is never freed: it has threads, and freeing it in a forked child would crash."""
    return BCDDManager(_ROOM, _CACHE, 1)


class _Change(NamedTuple):
    """What a trigger does. Each variable's number is even, and the next one is its value afterward."""

    possible: States  # Pairs of states. A stop that was called may or may not be left unused.
    fullest: States  # The same, with every such stop.
    before: States  # The variables that it may change, as a cube.
    after: States
    to_before: BCDDSubstitution
    to_after: BCDDSubstitution
    matters_in: States  # The states that it changes.


class _Way(NamedTuple):
    """All the edges that do the same between two places."""

    source: int
    target: int
    is_open_in: States
    changes: tuple[_Change, ...]


class Logic:
    """A level's movers, items and triggers as Boolean variables, and what each trigger does to them."""

    def __init__(self, rules: Rules, first: World, order: list[int]) -> None:
        """`order` has the triggers that can be set off, the earliest first. That order keeps the diagrams small."""
        self._rules, self._first, self._manager = rules, first, _manager_of(os.getpid())
        self._variable_count = 0
        if self._manager.approx_num_inner_nodes() > _CACHE:
            self._manager.gc()
        self.always, self.never = self._manager.true(), self._manager.false()
        self._effects = {one: range(*rules.first_effect[one : one + 2]) for one in order}
        self._effects_on = defaultdict[int, list[tuple[int, int]]](list)
        for trigger, effects in self._effects.items():
            for effect in effects:
                self._effects_on[int(rules.mover[effect])].append((trigger, effect))
        self._outcomes: dict[tuple[int, int], tuple[int, int]] = {}
        self._rests = [self._rests_of(mover) for mover in range(len(first.stops))]
        self._digits: dict[int, list[int]] = {}  # For a mover, the variables that number its rest.
        self._called = defaultdict[int, dict[int, int]](dict)  # For a mover, a variable for each set of further stops.
        self._spent: dict[int, int] = {}
        for trigger in order:
            self._add_variables(trigger)
        self.can_fire, self.has_stop = cache(self._can_fire), cache(self._has_stop)
        self.changes = {one: change for one in order if (change := self._change_of(one))}
        calls = [variable for some in self._called.values() for variable in some.values()]
        self._calls, self._no_calls = self._cube(calls), self._all(~self._var(one) for one in calls)

    def _rests_of(self, mover: int) -> list[int]:
        """The bits of each place where it may come to rest. For each effect and rest, keeps the next and the stops."""
        rests = [int(self._first.stops[mover])]
        for rest in rests:
            for _, effect in self._effects_on[mover]:
                then = int(moved(self._rules.leaves, effect, rest))
                self._outcomes[effect, rest] = then, int(moved(self._rules.passes, effect, rest)) & ~then
                if then not in rests:
                    rests.append(then)
        return rests

    def _is_remembered(self, trigger: int) -> bool:
        """Whether it matters that a trigger has gone off before."""
        rules = self._rules
        if self._first.spent[trigger]:
            return False
        if rules.uses_up[trigger] or (rules.gives[trigger] * rules.needs.any(axis=0)).any():
            return True
        for effect in self._effects[trigger] if rules.once[trigger] else ():
            mover = int(rules.mover[effect])
            lasting = [other for _, other in self._effects_on[mover] if not rules.returns[other]]
            ends = {self._outcomes[other, rest][0] for other in lasting for rest in self._rests[mover]}
            if not rules.returns[effect] and len(ends) > 1:
                return True
        return False

    def _add_variables(self, trigger: int) -> None:
        def new() -> int:
            self._variable_count += 2
            if self._manager.num_vars() < self._variable_count:
                self._manager.add_vars(_VARIABLES_AT_ONCE)
            return self._variable_count - 2

        if self._is_remembered(trigger):
            self._spent[trigger] = new()
        for mover in self._rules.mover[self._effects[trigger]].tolist():
            if mover not in self._digits:
                self._digits[mover] = [new() for _ in range((len(self._rests[mover]) - 1).bit_length())]
                further = {
                    self._outcomes[one, rest][1] for _, one in self._effects_on[mover] for rest in self._rests[mover]
                }
                self._called[mover] = {stops: new() for stops in sorted(further - {0})}

    def _var(self, variable: int) -> States:
        return self._manager.var(variable)

    def _all(self, sets: Iterable[States]) -> States:
        return reduce(and_, sets, self.always)

    def any(self, sets: Iterable[States]) -> States:
        return reduce(or_, sets, self.never)

    def _cube(self, variables: Iterable[int]) -> States:
        return self._all(map(self._var, variables))

    def _is(self, variable: int, value: object) -> States:
        return self._var(variable) if value else ~self._var(variable)

    def _rests_at(self, mover: int, rest: int, *, afterward: bool = False) -> States:
        number, shift = self._rests[mover].index(rest), 1 if afterward else 0
        digits = enumerate(self._digits.get(mover, ()))
        return self._all(self._is(variable + shift, number >> digit & 1) for digit, variable in digits)

    def _rests_within(self, mover: int, bits: int) -> States:
        return self.any(self._rests_at(mover, rest) for rest in self._rests[mover] if rest & bits)

    def _holds(self, item: int, count: int) -> States:
        rules, by_count = self._rules, {int(self._first.items[item]): self.always}
        for trigger, variable in self._spent.items():
            used = rules.needs[trigger, item] if rules.uses_up[trigger] else 0
            if gain := int(rules.gives[trigger, item] - used):
                before, by_count = by_count, defaultdict(lambda: self.never)
                for held, states in before.items():
                    by_count[held] |= states & ~self._var(variable)
                    by_count[held + gain] |= states & self._var(variable)
        return self.any(states for held, states in by_count.items() if held >= count)

    def _can_fire(self, trigger: int) -> States:
        rules = self._rules
        if trigger not in self._effects:
            return self.never
        able = self._all(
            self._holds(item, rules.needs[trigger, item]) for item in np.flatnonzero(rules.needs[trigger]).tolist()
        )
        if trigger in self._spent and (rules.once[trigger] or rules.uses_up[trigger]):
            able &= ~self._var(self._spent[trigger])
        return able

    def _cases(self, effect: int) -> Iterator[tuple[States, int, int, int]]:
        """The states in which an effect finds its mover at each rest, with that rest, the next, and further stops."""
        rules, mover = self._rules, int(self._rules.mover[effect])
        conditions = range(*rules.first_when[effect : effect + 2])
        fits = self._all(self._rests_within(rules.when_mover[one], rules.when_bits[one]) for one in conditions)
        for rest in self._rests[mover]:
            yield fits & self._rests_at(mover, rest), rest, *self._outcomes[effect, rest]

    def _has_stop(self, mover: int, bits: int) -> States:
        """The states in which a mover is at one of some stops, or has been called to one."""
        states = self._rests_within(mover, bits)
        states |= self.any(self._var(variable) for stops, variable in self._called[mover].items() if stops & bits)
        for trigger, effect in self._effects_on[mover]:
            if self._rules.returns[effect] and trigger in self._rules.automatic:
                calls = self.any(case for case, _, _, further in self._cases(effect) if further & bits)
                states |= calls & self.can_fire(trigger)
        return states

    def _change_of(self, trigger: int) -> _Change | None:
        variables, possible, fullest, matters = list[int](), self.always, self.always, self.never
        if trigger in self._spent:
            variables.append(self._spent[trigger])
            possible = fullest = self._var(self._spent[trigger] + 1)
            matters = ~self._var(self._spent[trigger])
        by_mover = defaultdict[int, list[int]](list)
        for effect in self._effects[trigger]:
            by_mover[int(self._rules.mover[effect])].append(effect)
        for mover, effects in by_mover.items():
            own = [*self._digits[mover], *self._called[mover].values()]
            some, most, is_left = self.never, self.never, self.always
            for case, rest, then, further in (case for effect in effects for case in self._cases(effect)):
                case &= is_left
                is_left &= ~case
                pairs = case & self._rests_at(mover, then, afterward=True)
                for stops, variable in self._called[mover].items():
                    if stops != further:  # Where it was called to is forgotten when it comes to a new rest.
                        pairs &= self._unchanged([variable]) if then == rest else ~self._var(variable + 1)
                call = self._called[mover].get(further)
                some |= pairs
                most |= pairs if call is None else pairs & self._var(call + 1)
                if then != rest:
                    matters |= case
                elif call is not None:
                    matters |= case & ~self._var(call)
            untouched = is_left & self._unchanged(own)
            variables, possible, fullest = variables + own, possible & (some | untouched), fullest & (most | untouched)
        able, same = self.can_fire(trigger), self._unchanged(variables)
        if matters & able == self.never:
            return None
        return _Change(
            able.ite(possible, same),
            able.ite(fullest, same),
            self._cube(variables),
            self._cube(one + 1 for one in variables),
            BCDDFunction.make_substitution((one + 1, self._var(one)) for one in variables),
            BCDDFunction.make_substitution((one, self._var(one + 1)) for one in variables),
            matters & able,
        )

    def _unchanged(self, variables: Iterable[int]) -> States:
        return self._all(self._var(one).equiv(self._var(one + 1)) for one in variables)

    def is_open_in(self, terms: Terms) -> States:
        states = self._all(self.has_stop(mover, bits) for mover, bits in terms.stops)
        return states if terms.gate == NOWHERE else states & self.can_fire(terms.gate)

    def ends_in(self, triggers: Iterable[int]) -> States:
        return self.any(self.can_fire(one) for one in triggers if self._rules.ends[one])

    def set_off(self, touched: Iterable[int]) -> list[int]:
        """Those of some triggers that may change a state, and then those that go off by themselves because of them."""
        rules, triggers = self._rules, [one for one in touched if one in self.changes]
        for trigger in triggers:
            for other in rules.automatic.tolist() if rules.gives[trigger].any() else ():
                is_due = other in self.changes and (rules.gives[trigger] * rules.needs[other]).any()
                if is_due and other not in triggers:
                    triggers.append(other)
        return triggers

    def after(self, state: States, touched: Iterable[int]) -> tuple[States, tuple[int, ...]]:
        """One state after some triggers are touched, and those that changed it."""
        fired = []
        for trigger in self.set_off(touched):
            change = self.changes[trigger]
            if (state & change.matters_in).satisfiable():
                state = state.apply_exists(_AND, change.fullest, change.before).substitute(change.to_before)
                fired.append(trigger)
        return state, tuple(fired)

    def settled(self, states: States) -> States:
        """The states once each door has swung back and each lift has returned."""
        return states.exists(self._calls) & self._no_calls

    def unsettled(self, states: States) -> States:
        return states.exists(self._calls)

    def state_of(self, world: World) -> States:
        """For a world in which every mover is at rest."""
        rests = (self._rests_at(mover, int(world.stops[mover])) for mover in self._digits)
        spent = (self._is(variable, world.spent[trigger]) for trigger, variable in self._spent.items())
        return self._all(rests) & self._all(spent) & self._no_calls

    def worlds_of(self, states: States) -> tuple[World, World]:
        """One of some states once it has settled, and before."""
        settled = self.world_of(self.settled(states))
        return settled, self.world_of(states & self.unsettled(self.state_of(settled)))

    def world_of(self, states: States) -> World:
        """One of some states, with as little done as may be."""
        values, world = states.pick_cube(), self._first.copy()
        assert values is not None
        for mover, digits in self._digits.items():
            number = sum(1 << digit for digit, variable in enumerate(digits) if values[variable])
            further = [stops for stops, variable in self._called[mover].items() if values[variable]]
            world.stops[mover] = reduce(or_, further, self._rests[mover][number])
        for trigger, variable in self._spent.items():
            if values[variable]:
                world.spent[trigger] = True
                world.items[:] += self._rules.gives[trigger]
                world.items[:] -= self._rules.needs[trigger] if self._rules.uses_up[trigger] else 0
        return world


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
        """`hoped` is a hopeful spread from the start, which has all that could be reached."""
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
            _Way(source, target, states, tuple(logic.changes[one] for one in triggers))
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
        for way in self._ways:
            onward[way.source].append(way)
        reached[0], waiting, has_news = self.first, [0], {0}
        with _within_memory(), task("Playing through every order of doors and keys") as advance:
            while waiting:
                place = heapq.heappop(waiting)
                has_news.remove(place)
                for way in onward[place]:
                    states = (_after(reached[place], way) & ~avoided[way.target]) | reached[way.target]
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
        with _within_memory():
            while has_news:
                for place in filter(has_news.__contains__, order):
                    has_news.remove(place)
                    for way in inward[place]:
                        if winning[way.source] == always:
                            continue
                        states = (_before(winning[place], way) & of_use[way.source]) | winning[way.source]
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
            if (by_the_move := sound & lost[target]).satisfiable() and source != target:
                changes = tuple(logic.changes[one] for one in triggers)
                if (
                    then := _after(by_the_move, _Way(source, target, logic.always, changes)) & lost[target]
                ).satisfiable():
                    yield Loss(edge, *logic.worlds_of(then), ())
                    continue
            for number, trigger in enumerate(triggers):
                changes = tuple(logic.changes[one] for one in triggers[number:])
                then = _after(sound & changes[0].matters_in, _Way(source, target, logic.always, changes)) & lost[target]
                if (then & ~sound).satisfiable():
                    yield Loss(edge, *logic.worlds_of(then), (trigger,))
                    break


def _after(states: States, way: _Way) -> States:
    states &= way.is_open_in
    for change in way.changes:
        states = states.apply_exists(_AND, change.possible, change.before).substitute(change.to_before)
    return states


def _before(states: States, way: _Way) -> States:
    for change in reversed(way.changes):
        states = states.substitute(change.to_after).apply_exists(_AND, change.fullest, change.after)
    return states & way.is_open_in


def _places(graph: Graph, free_edges: Array, order: Array) -> Array:
    """For each patch its place, numbered as the patches come in `order`. Those that are not in it share the last."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count, ends = len(graph.patch_terms), (graph.source[free_edges], graph.target[free_edges])
    groups = connected_components(coo_array((np.ones(len(free_edges)), ends), (count, count)), connection="strong")[1]
    met = groups[order][np.sort(np.unique(groups[order], return_index=True)[1])]
    numbers = np.full(count, len(met))
    numbers[met] = np.arange(len(met))
    return np.asarray(numbers[groups])
