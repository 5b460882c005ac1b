"""A level's movers, items and triggers as Boolean variables, so that a set of states is one decision diagram."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from operator import and_, or_
from typing import NamedTuple, TypeAlias

import numpy as np
from oxidd.bcdd import BCDDFunction, BCDDManager, BCDDSubstitution
from oxidd.util import BooleanOperator

from levelscope.space.graph import Rules, Terms, World, moved
from levelscope.space.surface import NOWHERE

States: TypeAlias = BCDDFunction

_ROOM, _CACHE = 2**24, 2**20
_VARIABLES_AT_ONCE = 64
AND = BooleanOperator.AND


@cache
def _manager_of(_process: int) -> BCDDManager:
    """One for each process, which is never freed: it has threads, and freeing it in a forked child would crash."""
    return BCDDManager(_ROOM, _CACHE, 1)


class Change(NamedTuple):
    """What a trigger does. Each variable's number is even, and the next one is its value afterward."""

    possible: States  # Pairs of states. A stop that was called may or may not be left unused.
    fullest: States  # The same, with every such stop.
    before: States  # The variables that it may change, as a cube.
    after: States
    to_before: BCDDSubstitution
    to_after: BCDDSubstitution
    matters_in: States  # The states that it changes.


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

    def _change_of(self, trigger: int) -> Change | None:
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
        return Change(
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
                state = state.apply_exists(AND, change.fullest, change.before).substitute(change.to_before)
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
