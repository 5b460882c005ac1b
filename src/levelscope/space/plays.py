"""The search for a play that finishes a level, over the states that keys, switches and one-way moves lead to."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from levelscope.model.mesh import bounds_of
from levelscope.model.objects import point
from levelscope.model.workings import Trigger
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.space.graph import (
    EXACT,
    HOPEFUL,
    SOURCE,
    UNJUDGED,
    Spread,
    World,
    build_graph,
    fire,
    is_open,
    moved,
    new_spread,
    rules_of,
    spread,
)
from levelscope.space.jumps import STEP, USE, Moves, all_moves, costs_of, moves_of
from levelscope.space.navgrid import NavGrid
from levelscope.space.surface import NOWHERE

MAX_STATES = 3000
_BOARDING_SECONDS = 2  # A player this near to a mover that they set off can step on as it starts.


@dataclass(frozen=True, eq=False)
class State:
    """A player on a patch, just after a change."""

    world: World
    patch: int
    stops: Array  # Where the movers are, or are still passing.
    earlier: "State | None" = None
    edge: int = NOWHERE  # The move that made the change.
    fired: tuple[int, ...] = ()  # The triggers that it set off.

    def history(self) -> list["State"]:
        states = [self]
        while earlier := states[-1].earlier:
            states.append(earlier)
        return states[::-1]


class Leg(NamedTuple):
    """A stretch of a play, which ends by setting something off."""

    edges: list[int]
    goal: int  # a node
    world: World  # With what is open for the time being.
    triggers: tuple[int, ...]


class Outcome(NamedTuple):
    last: State | None  # The state from which an exit is in reach.
    is_certain: bool = True  # False if the search gave up.
    dead_end: State | None = None  # The first state that had no hope.


class Plays:
    """All the ways to play a level from a node. `end` is a node to finish at, in place of the level's own exits."""

    def __init__(self, grid: NavGrid, start: int, end: int | None, moves: Moves | None = None) -> None:
        self.grid, surface, workings = grid, grid.surface, grid.level.workings
        self.movers, self.triggers, self._start = workings.movers, workings.triggers, start
        # The player may begin inside a zone.
        some = [
            grid.moves if moves is None else moves,
            grid.uses,
            moves_of(surface, np.array([[start, start, surface.marks[start]]]), STEP),
        ]
        if end is not None:
            goal = Trigger("finish", "end", point(surface.positions(end)), aims=np.empty((0, 4)), ends=True)
            self.triggers = (*workings.without_exits().triggers, goal)
            some.append(moves_of(surface, np.array([[end, end, 0]]), USE, len(self.triggers) - 1))
        self.moves, self.rules = all_moves(some), rules_of(self.triggers)
        costs = costs_of(surface, self.moves, grid.body.height)
        built = build_graph(surface, grid.fittings.marks.sets, self.movers, self.moves, costs)
        self.graph, self.terms, self.move_terms, self.edge_moves = built
        stops = [(1 << len(one.stops)) - 1 if one.is_running else 1 << one.rest for one in self.movers]
        scripts = np.array([trigger.is_script for trigger in self.triggers], np.bool_)
        world = World(np.array(stops, np.int64), np.zeros(self.rules.needs.shape[1], np.int32), scripts)
        self.first = self._changed(
            State(world, int(surface.patch[start]), world.stops), (), NOWHERE, int(surface.patch[start])
        )
        self._no_verdicts = np.full(len(self.graph.patch_terms), UNJUDGED)

    def with_scripts(self, state: State) -> State:
        """The state in which whatever a script might do can happen."""
        scripts = np.array([trigger.is_script for trigger in self.triggers], np.bool_)
        return replace(state, world=state.world._replace(spent=state.world.spent & ~scripts))

    def spread(self, state: State, mode: int, *, only_to_an_exit: bool = False) -> Spread:
        found, verdicts = new_spread(self.graph, state.world), self._no_verdicts[: None if only_to_an_exit else 0]
        spread(self.graph, self.rules, state.world, state.stops, state.patch, mode, verdicts, found)
        return found

    @cached_property
    def hoped(self) -> Spread:
        """All that a player can get to in some play."""
        return self.spread(self.first, HOPEFUL)

    @cached_property
    def exits(self) -> Array:
        """The edges that touch an exit."""
        is_exit = np.array([self.rules.ends[list(terms.triggers)].any() for terms in self.terms])
        return np.flatnonzero(is_exit[self.graph.terms])

    @cached_property
    def reached(self) -> Array:
        """A mask of the patches that a player can get to, with those on which the level ends."""
        reached, graph = self.hoped.came != NOWHERE, self.graph
        taken = [
            edge
            for edge in self.exits[reached[graph.source[self.exits]]]
            if self.is_open(self.hoped.world, graph.terms[edge])
        ]
        reached[graph.target[taken]] = True
        return np.asarray(reached)

    def after(self, state: State, edge: int) -> State:
        """The state after a move that changes the world."""
        return self._changed(state, self.terms[self.graph.terms[edge]].triggers, edge, int(self.graph.target[edge]))

    def _changed(self, state: State, touched: tuple[int, ...], edge: int, patch: int) -> State:
        world, fired = state.world.copy(), [one for one in touched if fire(self.rules, state.world, one, False)]
        for trigger in fired:
            fire(self.rules, world, trigger, True)
        waiting = self.rules.automatic.tolist()
        while due := [one for one in waiting if not world.spent[one] and fire(self.rules, world, one, True)]:
            fired += due
        stops = world.stops.copy()
        for trigger in fired:
            for effect in range(*self.rules.first_effect[trigger : trigger + 2]):
                mover = self.rules.mover[effect]
                before = state.world.stops[mover]
                passed = moved(self.rules.passes, effect, before)
                stops[mover] |= (
                    passed if self._can_board(trigger, mover, before, world.stops[mover]) else passed & ~before
                )
        return State(world, patch, stops, state if edge != NOWHERE else None, edge, tuple(fired))

    def _can_board(self, trigger: int, number: int, before: int, after: int) -> bool:
        mover, at, body = self.movers[number], self.triggers[trigger].at, self.grid.body
        here, there = (mover.stops[int(bits).bit_length() - 1] for bits in (before, after))
        if not mover.standable or here is None or there is None or there[1] < here[1]:
            return False
        low, high = bounds_of(mover.triangles) + here
        return bool(np.linalg.norm((np.clip(at, low, high) - at)[::2]) <= _BOARDING_SECONDS * body.speed)

    @cached_property
    def outcome(self) -> Outcome:
        """Best first: the changes that a hopeful spread used come before others, and hopeless states are dropped."""
        order, visited, dead_end = count(), Visited(), None
        waiting: list[tuple[bool, int, int, int, State, int]] = [(False, 0, 0, 0, self.first, NOWHERE)]
        for tried in count():
            while waiting:
                *_, earlier, edge = heapq.heappop(waiting)
                state = earlier if edge == NOWHERE else self.after(earlier, edge)
                if state not in visited:
                    break
            else:
                return Outcome(None, dead_end=dead_end)
            if tried == MAX_STATES:
                break
            exact = self.spread(state, EXACT)
            if exact.exit != NOWHERE:
                return Outcome(state)
            visited.add(state, exact)
            hoped = self.spread(state, HOPEFUL, only_to_an_exit=True)
            if hoped.exit == NOWHERE:
                dead_end = dead_end or state
            else:
                helpful = self.helpful(state, hoped)
                for edge in exact.changes[: exact.counts[1]].tolist():
                    is_idle = helpful.isdisjoint(self.terms[self.graph.terms[edge]].triggers)
                    heapq.heappush(waiting, (is_idle, len(helpful), -tried, next(order), state, edge))
        return Outcome(None, is_certain=False)

    def path_to(self, found: Spread, edge: int) -> list[int]:
        """The edges by which a spread came to this one, and the edge itself."""
        edges = []
        while edge >= 0:
            edges.append(edge)
            edge = int(found.came[self.graph.source[edge]])
        return edges[::-1]

    def openers(self, found: Spread, stops: Array, edge: int) -> Iterator[int]:
        """The triggers that a spread needed for an edge, beyond these stops."""
        for mover, bits in self.terms[self.graph.terms[edge]].stops:
            if not stops[mover] & bits:
                opened = int(found.world.stops[mover]) & bits
                triggers = [int(found.opener[mover, stop]) for stop in range(opened.bit_length()) if opened >> stop & 1]
                yield min(triggers, key=lambda trigger: found.fired[trigger])

    def helpful(self, state: State, hoped: Spread) -> set[int]:
        """The triggers that a hopeful spread needed or touched on its way to the exit."""
        needed, touched, walked = [hoped.exit], set[int](), set[int]()
        for trigger in needed:
            more = []
            for item in np.flatnonzero(self.rules.needs[trigger] > state.world.items):
                givers = np.flatnonzero((self.rules.gives[:, item] > 0) & (hoped.fired > 0) & ~state.world.spent)
                lacking = self.rules.needs[trigger, item] - state.world.items[item]
                more += givers[np.argsort(hoped.fired[givers])][:lacking].tolist()
            edge = int(hoped.met[trigger])
            while edge >= 0 and edge not in walked:
                walked.add(edge)
                terms = self.terms[self.graph.terms[edge]]
                touched.update(terms.triggers)
                more += [*self.openers(hoped, state.stops, edge), *{terms.gate} - {NOWHERE}]
                edge = int(hoped.came[self.graph.source[edge]])
            needed += [one for one in dict.fromkeys(more) if one not in needed]
        return {one for one in (*needed, *touched) if one in needed or fire(self.rules, state.world, one, False)}

    @cached_property
    def legs(self) -> list[Leg]:
        """The play that was found, or none."""
        if self.outcome.last is None:
            return []
        states, legs = self.outcome.last.history(), []
        for state, then in pairwise(states):
            legs += self._legs_to(state, then.edge, then.fired)
        exact = self.spread(states[-1], EXACT)
        if exact.met[exact.exit] == SOURCE:  # It goes off by itself, as when a boss dies.
            return [*legs, Leg([], legs[-1].goal if legs else self._start, states[-1].world, (exact.exit,))]
        return legs + self._legs_to(states[-1], int(exact.met[exact.exit]), (exact.exit,))

    def _legs_to(self, state: State, edge: int, triggers: tuple[int, ...]) -> list[Leg]:
        """The way to an edge within one world, by way of the switches of the doors and lifts that it needs."""
        legs, found = list[Leg](), self.spread(state, EXACT)
        while True:
            goal, opener = edge, NOWHERE
            while goal != SOURCE and (
                shut := [t for step in self.path_to(found, goal) for t in self.openers(found, state.stops, step)]
            ):
                opener = shut[0]
                goal = int(found.met[opener])
            world, path = state.world._replace(stops=state.stops), self.path_to(found, goal)
            if opener == NOWHERE:
                return [*legs, Leg(path, self.node_after(edge), world, triggers)]
            stops = state.stops.copy()
            for effect in range(*self.rules.first_effect[opener : opener + 2]):
                mover = self.rules.mover[effect]
                stops[mover] |= moved(self.rules.passes, effect, state.world.stops[mover]) * self.rules.returns[effect]
            state = replace(state, stops=stops)
            there = replace(state, patch=int(self.graph.target[goal])) if path else state
            found = self.spread(there, EXACT)
            if path and found.came[self.graph.source[edge]] != NOWHERE:
                legs.append(Leg(path, self.node_after(goal), world, (opener,)))
                state = there
            elif path:
                found = self.spread(state, EXACT)

    def is_open(self, world: World, terms: int) -> bool:
        return is_open(self.graph, self.rules, world, int(terms))

    def moves_like(self, edge: int) -> Array:
        """The numbers of all the moves that an edge stands for."""
        moves, patch, one = self.moves, self.grid.surface.patch, self.edge_moves[edge]
        alike = np.flatnonzero((moves.kinds == moves.kinds[one]) & (self.move_terms == self.move_terms[one]))
        alike = alike[patch[moves.sources[alike]] == self.graph.source[edge]]
        return np.asarray(alike[patch[moves.targets[alike]] == self.graph.target[edge]])

    def node_after(self, edge: int) -> int:
        return int(self.moves.targets[self.edge_moves[edge]])

    def open_moves(self, world: World) -> Array:
        """A mask of the moves that go somewhere, and can be made in this world."""
        is_free = np.array([self.is_open(world, terms) for terms in range(len(self.terms))])
        return np.asarray(is_free[self.move_terms] & (self.moves.sources != self.moves.targets))


class Visited:
    """States that were spread from. One that lies within the spread of another, in the same world, adds nothing."""

    def __init__(self) -> None:
        self._reached: dict[bytes, Array] = {}

    def add(self, state: State, exact: Spread) -> None:
        key = state.world.key() + state.stops.tobytes()
        self._reached[key] = self._reached.get(key, False) | (exact.came != NOWHERE)

    def __contains__(self, state: State) -> bool:
        reached = self._reached.get(state.world.key() + state.stops.tobytes())
        return reached is not None and bool(reached[state.patch])
