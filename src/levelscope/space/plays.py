"""The plays of a level: whether one finishes it, by what route, and all that they get to."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np

from levelscope.model.objects import point
from levelscope.model.understanding import Doubt
from levelscope.model.workings import Trigger
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.notes import setting
from levelscope.space import graph
from levelscope.space.graph import Passages, Spread, World
from levelscope.space.jumps import STEP, USE, Moves, all_moves, moves_of
from levelscope.space.logic import States
from levelscope.space.navgrid import NavGrid
from levelscope.space.routes import EFFORT, route_between
from levelscope.space.states import StateSpace, TooManyStatesError
from levelscope.space.surface import NOWHERE

MAX_ROUTE_STATES = 20_000  # Each of them can still win, so a route is found long before.
TOO_MANY_STATES = Doubt(
    "the order of its doors and keys, which have more states than the search's limit",
    remedy="Pick a part of the level with " + setting(area=None),
)


@dataclass(frozen=True, eq=False)
class State:
    """A player on a patch, just after a change."""

    values: States
    world: World
    patch: int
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


class Race(NamedTuple):
    """A mover that is back before a player can get to it from its trigger."""

    trigger: int
    mover: int
    seconds: float  # that it stays away
    least_seconds: float  # that the way takes


class Supposed(NamedTuple):
    """What is added to a level to see what its doubts could do. Its patches come after those of the surface."""

    triggers: tuple[Trigger, ...]
    passages: Passages
    patch_count: int


class Plays:
    """All the ways to play a level from a node. `end` is a node to finish at, in place of the level's own exits."""

    def __init__(
        self, grid: NavGrid, start: int, end: int | None, moves: Moves | None = None, supposed: Supposed | None = None
    ) -> None:
        self.grid, surface, workings = grid, grid.surface, grid.level.workings
        self.movers, self._start, self.start_patch = workings.movers, start, int(surface.patch[start])
        self.triggers = (workings if end is None else workings.without_exits()).triggers
        self.triggers += supposed.triggers if supposed else ()
        some = [grid.moves if moves is None else moves, grid.uses, grid.stays]
        if end is not None:
            self.triggers += (
                Trigger("finish", "end", point(surface.positions(end)), aims=np.empty((0, 4)), ends=True),
            )
            some.append(moves_of(surface, np.array([[end, end, 0]]), USE, len(self.triggers) - 1))
        self.moves = all_moves(some)
        passages, patch_marks = graph.passages_of(surface, self.moves, grid.body.height)
        if supposed:
            passages = all_moves([passages, supposed.passages])
            patch_marks = np.append(patch_marks, np.zeros(supposed.patch_count, np.int32))
        self.graph, self.terms, move_terms, self.edge_moves = graph.build_graph(
            passages, patch_marks, grid.fittings.marks.sets, self.movers
        )
        self.move_terms = move_terms[: len(self.moves.sources)]
        self.lost_races = list(self._lost_races())
        self.rules = graph.rules_of(self._in_time(), self.movers, grid.body)
        stops = [(1 << len(one.stops)) - 1 if one.is_running else 1 << one.rest for one in self.movers]
        items, spent = np.zeros(self.rules.needs.shape[1], np.int32), np.zeros(len(self.triggers), np.bool_)
        self.first = World(np.array(stops, np.int64), items, spent)

    def __getstate__(self) -> dict[str, Any]:
        """Decision diagrams cannot be sent to another machine, so it makes them again."""
        return {name: value for name, value in vars(self).items() if name != "states"}

    # Time

    def _lost_races(self) -> Iterator[Race]:
        body = self.grid.body
        for number, trigger in enumerate(self.triggers):
            for effect in trigger.effects:
                if (
                    effect.seconds < math.inf
                    and not trigger.is_automatic
                    and graph.distance_between(trigger, self.movers[effect.mover]) > body.radius
                ):
                    least = self._least_distance(number, effect.mover) / (body.speed * body.physics.top_speed)
                    if least > effect.seconds:
                        yield Race(number, effect.mover, effect.seconds, least)

    def _least_distance(self, trigger: int, mover: int) -> float:
        """The walk from a trigger to a mover with all doors open is at least this long."""
        grid, ends = self.grid, []
        touching = np.array([trigger in terms.triggers for terms in self.terms])
        needing = np.array([any(one == mover for one, _ in terms.stops) for terms in self.terms])
        for chosen, nodes in ((touching, self.moves.sources), (needing, self.moves.targets)):
            is_near = chosen[self.move_terms] & (np.isin(self.moves.kinds, (STEP, USE)))
            if not is_near.any():
                return 0.0
            ends.append(nodes[is_near])
        places = [grid.surface.positions(nodes) for nodes in ends]
        start, goal = int(ends[0][0]), int(ends[1][0])
        route = route_between(grid.router(), grid.leading_to(goal), start, goal)
        slack = sum(float(np.linalg.norm(some - some[0], axis=1).max()) for some in places)
        return 0.0 if route is None else float(route[:, EFFORT].sum()) - slack

    def _in_time(self) -> list[Trigger]:
        """The triggers, without their effects on movers that are back too soon."""
        triggers = list(self.triggers)
        for race in self.lost_races:
            kept = tuple(effect for effect in triggers[race.trigger].effects if effect.mover != race.mover)
            triggers[race.trigger] = replace(triggers[race.trigger], effects=kept)
        return triggers

    # Spreading

    def spread(self, world: World, patch: int, mode: int, *, only_to_an_exit: bool = False) -> Spread:
        return self._spread(world, patch, mode, np.zeros(len(self.triggers), np.bool_), only_to_an_exit)

    def _spread(self, world: World, patch: int, mode: int, halts: Array, only_to_an_exit: bool) -> Spread:
        found = graph.new_spread(self.graph, world)
        graph.spread(self.graph, self.rules, patch, mode, halts, only_to_an_exit, found)
        return found

    @cached_property
    def hoped(self) -> Spread:
        """All that a player could get to if no change ever closed anything."""
        return self.spread(self.first, self.start_patch, graph.OPTIMISTIC)

    @cached_property
    def states(self) -> StateSpace:
        return StateSpace(self.graph, self.terms, self.rules, self.first, self.hoped)

    @cached_property
    def exits(self) -> Array:
        """The edges that touch an exit."""
        is_exit = np.array([self.rules.ends[list(terms.triggers)].any() for terms in self.terms])
        return np.flatnonzero(is_exit[self.graph.terms])

    @cached_property
    def is_past_the_limit(self) -> bool:
        """Whether there are too many states to tell what real plays get to."""
        try:
            self.states.reached  # noqa: B018
        except TooManyStatesError:
            return True
        return False

    @cached_property
    def reached(self) -> Array:
        """A mask of the patches that a play gets to or ends on. Past the limit, it has all that one might."""
        if not self.is_past_the_limit:
            return self.states.reached_patches()
        reached = self.hoped.came != NOWHERE
        reached[self.graph.target[self.exits[reached[self.graph.source[self.exits]]]]] = True
        return np.asarray(reached)

    @cached_property
    def can_be_finished(self) -> bool | None:
        """None past the limit."""
        if self.hoped.exit == NOWHERE:
            return False
        return None if self.is_past_the_limit else self.states.can_be_finished

    # The route

    def begin(self) -> State:
        return State(self.states.first, self.states.logic.world_of(self.states.first), self.start_patch)

    def after(self, state: State, edge: int) -> State:
        """The state after a move that changes the world."""
        logic = self.states.logic
        values, fired = logic.after(state.values, self.terms[self.graph.terms[edge]].triggers)
        return State(values, logic.world_of(values), int(self.graph.target[edge]), state, edge, fired)

    def walk_about(self, state: State) -> Spread:
        """All that a player gets to without changing anything, and the moves that would."""
        halts = np.zeros(len(self.triggers), np.bool_)
        for trigger, change in self.states.logic.changes.items():
            halts[trigger] = (state.values & change.matters_in).satisfiable()
        return self._spread(state.world, state.patch, graph.EXACT, halts, False)

    def greedy_states(self, *, must_win: bool) -> Iterator[tuple[State, Spread]]:
        """Best first: the changes that an optimistic spread used come before the others."""
        order, visited = count(), dict[States, Array]()
        waiting: list[tuple[bool, int, int, int, State, int]] = [(False, 0, 0, 0, self.begin(), NOWHERE)]
        for tried in range(MAX_ROUTE_STATES):
            while waiting:
                *_, earlier, edge = heapq.heappop(waiting)
                state = earlier if edge == NOWHERE else self.after(earlier, edge)
                is_new = state.values not in visited or not visited[state.values][state.patch]
                if is_new and (not must_win or self.states.wins(state.values, state.patch)):
                    break
            else:
                return
            exact = self.walk_about(state)
            visited[state.values] = visited.get(state.values, False) | (exact.came != NOWHERE)
            yield state, exact
            hoped = self.spread(state.world, state.patch, graph.OPTIMISTIC, only_to_an_exit=True)
            if hoped.exit != NOWHERE:
                helpful = self.helpful(state.world, hoped)
                for edge in exact.changes[: exact.counts[1]].tolist():
                    is_idle = helpful.isdisjoint(self.terms[self.graph.terms[edge]].triggers)
                    heapq.heappush(waiting, (is_idle, len(helpful), -tried, next(order), state, edge))

    def path_to(self, found: Spread, edge: int) -> list[int]:
        """The edges by which a spread came to this one, and the edge itself."""
        edges = []
        while edge >= 0:
            edges.append(edge)
            edge = int(found.came[self.graph.source[edge]])
        return edges[::-1]

    def _openers(self, found: Spread, stops: Array, edge: int) -> Iterator[int]:
        """The triggers that a spread needed for an edge, beyond these stops."""
        for mover, bits in self.terms[self.graph.terms[edge]].stops:
            if not stops[mover] & bits:
                opened = int(found.world.stops[mover]) & bits
                triggers = [int(found.opener[mover, stop]) for stop in range(opened.bit_length()) if opened >> stop & 1]
                yield min(triggers, key=lambda trigger: found.fired[trigger])

    def helpful(self, world: World, hoped: Spread) -> set[int]:
        """The triggers that an optimistic spread needed on its way to the exit, and those in that way."""
        needed, touched, walked = [hoped.exit], set[int](), set[int]()
        for trigger in needed:
            more = []
            for item in np.flatnonzero(self.rules.needs[trigger] > world.items):
                givers = np.flatnonzero((self.rules.gives[:, item] > 0) & (hoped.fired > 0) & ~world.spent)
                lacking = self.rules.needs[trigger, item] - world.items[item]
                more += givers[np.argsort(hoped.fired[givers])][:lacking].tolist()
            edge = int(hoped.met[trigger])
            while edge >= 0 and edge not in walked:
                walked.add(edge)
                terms = self.terms[self.graph.terms[edge]]
                touched.update(terms.triggers)
                more += [*self._openers(hoped, world.stops, edge), *{terms.gate} - {NOWHERE}]
                edge = int(hoped.came[self.graph.source[edge]])
            needed += [one for one in dict.fromkeys(more) if one not in needed]
        return {*needed, *touched}

    @cached_property
    def legs(self) -> list[Leg]:
        """A play that finishes the level, or none."""
        if self.hoped.exit == NOWHERE:
            return []
        try:
            # Most levels are finished without a wrong turn, and then it need not be known which states can win.
            found = self._finish(must_win=False, tries=4 * len(self.triggers))
            if not found and self.can_be_finished:
                found = self._finish(must_win=True, tries=MAX_ROUTE_STATES)
        except TooManyStatesError:
            return []
        if not found:
            return []
        last, exact = found
        legs = [self._leg(state, then.edge, then.fired) for state, then in pairwise(last.history())]
        if exact.met[exact.exit] == graph.SOURCE:  # It goes off by itself, as when a boss dies.
            return [*legs, Leg([], legs[-1].goal if legs else self._start, last.world, (exact.exit,))]
        return [*legs, self._leg(last, int(exact.met[exact.exit]), (exact.exit,))]

    def _finish(self, *, must_win: bool, tries: int) -> tuple[State, Spread] | None:
        tried = zip(self.greedy_states(must_win=must_win), range(tries), strict=False)
        return next(((state, exact) for (state, exact), _ in tried if exact.exit != NOWHERE), None)

    def _leg(self, state: State, edge: int, triggers: Sequence[int]) -> Leg:
        goal = int(self.moves.targets[self.edge_moves[edge]])
        return Leg(self.path_to(self.walk_about(state), edge), goal, state.world, tuple(triggers))

    def open_terms(self, world: World) -> Array:
        """A mask of the terms that this world meets."""
        found = np.empty(len(self.terms), np.bool_)
        graph.mark_open_terms(self.graph, self.rules, world, found)
        return found

    def open_patches(self, world: World) -> Array:
        """A mask of the patches that are there to stand on, and that no mover fills."""
        return np.asarray(self.open_terms(world)[self.graph.patch_terms])

    def moves_like(self, edge: int) -> Array:
        """The numbers of all the moves that an edge stands for."""
        moves, patch, one = self.moves, self.grid.surface.patch, self.edge_moves[edge]
        alike = np.flatnonzero(self._source_patches == int(self.graph.source[edge]))
        alike = alike[(moves.kinds[alike] == moves.kinds[one]) & (self.move_terms[alike] == self.move_terms[one])]
        return np.asarray(alike[patch[moves.targets[alike]] == self.graph.target[edge]])

    @cached_property
    def _source_patches(self) -> Array:
        return np.asarray(self.grid.surface.patch[self.moves.sources])

    def open_moves(self, world: World) -> Array:
        """A mask of the moves that go somewhere, and can be made in this world."""
        return np.asarray(self.open_terms(world)[self.move_terms] & (self.moves.sources != self.moves.targets))
