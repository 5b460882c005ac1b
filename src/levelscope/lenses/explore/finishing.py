"""How a level is finished, in a designer's words: the route, or what stands in the way and what jump would do."""

import math
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from levelscope.model.body import Body
from levelscope.model.objects import Point
from levelscope.model.workings import Trigger
from levelscope.runtime.arrays import Array
from levelscope.runtime.wording import place, readable
from levelscope.space.columns import RIDE, SWIM
from levelscope.space.graph import FORCING, HOPEFUL, items_of
from levelscope.space.jumps import CARRY, CLIMB, FALL, LEAP, LINK, STEP, TELEPORT, jumps_of
from levelscope.space.playable import PlayableSpace
from levelscope.space.plays import Leg, Plays, State
from levelscope.space.routes import NODE, Router, joined_routes, route_between
from levelscope.space.surface import NOWHERE

_REASONS_GIVEN = 3
_LONGEST_JUMP = 16  # body heights
_PRECISION = 0.02


class Step(NamedTuple):
    """One thing that a player does. `at` is as the level's editor shows it, and `words` say it all."""

    action: str
    name: str
    at: Point
    words: str


class JumpNeeded(NamedTuple):
    height: float
    distance: float

    def __str__(self) -> str:
        sizes = ((self.height, "up"), (self.distance, "across"))
        return "needs " + " and ".join(f"{readable(size)} {way}" for size, way in sizes if size)

    def advice(self, body: Body) -> str:
        """The options keep whatever jump the body has already."""
        height, distance = max(self.height, body.jump_height), max(self.distance, body.jump_distance)
        options = f"--jump-height {height:g} --jump-distance {distance:g}"
        return f"A body that jumps gets there: it {self}. If yours does, give {options}."


class Play(NamedTuple):
    steps: list[Step]  # Plain walking is left out, and so are triggers that the play does not need.
    walk: Array  # The rows of a route.


def finishing_play(space: PlayableSpace) -> Play:
    """For a level that can be finished."""
    plays, node, steps, walks = space.plays, space.start, list[Step](), list[Array]()
    needed, router = _needed_triggers(plays), space.grid.router()
    for leg in plays.legs:
        walk, made = _walk_along(plays, leg, router, node)
        for step in filter(None, (step_along(plays, move) for move in made)):
            if not (steps and step[:2] == steps[-1][:2] and step.action in ("swim", "climb", "ride")):
                steps.append(step)
        steps += [step_for(plays, trigger) for trigger in leg.triggers if trigger in needed]
        node, walks = leg.goal, [*walks, walk]
    return Play([step for step, _ in groupby(steps)], joined_routes(walks))


def _walk_along(plays: Plays, leg: Leg, router: Router, node: int) -> tuple[Array, list[int]]:
    """The shortest walk that makes no other kinds of move than the leg does, and the moves that it makes."""
    grid, is_taken = plays.grid, plays.open_moves(leg.world) & (plays.moves.kinds == STEP)
    for edge in leg.edges:
        is_taken[plays.moves_like(edge)] = True
    moves = plays.moves.only(is_taken)
    router = router._replace(jumps=jumps_of(grid.surface, moves, grid.body.height))
    walk = route_between(router, grid.leading_to(leg.goal, router.jumps), node, leg.goal)
    assert walk is not None
    nodes = walk[:, NODE].astype(np.int64)
    numbers = np.flatnonzero(is_taken)[np.isin(moves.sources, nodes)].tolist()
    between = {(plays.moves.sources[move], plays.moves.targets[move]): move for move in numbers}
    return walk, [between[pair] for pair in pairwise(nodes.tolist()) if pair in between]


def _needed_triggers(plays: Plays) -> set[int]:
    """From the exit backward: those that give what a later one needs, or move what a later move needs moved."""
    needed, items, movers = set[int](), set[str](), set[int]()
    for leg in reversed(plays.legs):
        for number in reversed(leg.triggers):
            trigger = plays.triggers[number]
            if trigger.ends or items.intersection(trigger.gives) or any(one.mover in movers for one in trigger.effects):
                needed.add(number)
                items.update(trigger.needs)
        for terms in (plays.terms[plays.graph.terms[edge]] for edge in leg.edges):
            movers |= {mover for mover, bits in terms.stops if not bits & plays.first.world.stops[mover]}
            items.update(plays.triggers[terms.gate].needs if terms.gate != NOWHERE else ())
    return {number for number in needed if plays.triggers[number].ends or not plays.triggers[number].is_automatic}


def step_along(plays: Plays, move: int) -> Step | None:
    """None for a move that is only walking."""
    grid = plays.grid
    kind, means, shown = plays.moves.kinds[move], plays.moves.means[move], grid.level.shown
    source, target = plays.moves.sources[move], plays.moves.targets[move]
    here, there = grid.surface.positions(np.array([source, target]))
    at, to, rise = place(shown(here)), place(shown(there)), float(there[1] - here[1])
    if kind == STEP and grid.surface.flags[source] & grid.surface.flags[target] & RIDE:
        # From one stop of a platform to the next, where the two overlap.
        moving = [
            one
            for one, bits in plays.terms[plays.move_terms[move]].stops
            if bits.bit_count() == 1 and plays.movers[one].is_running
        ]
        kind, means = (CARRY, moving[0]) if moving else (kind, means)
    if kind == TELEPORT:
        action, name, words = (
            "teleport",
            plays.triggers[means].name,
            f"take the {plays.triggers[means].name} at {at} to {to}",
        )
    elif kind == CARRY:
        action, name, words = "ride", plays.movers[means].name, f"ride the {plays.movers[means].name} from {at}"
    elif kind == LINK:
        name = grid.level.links[means].kind
        action, words = {"lift": "ride"}.get(name, name), f"take the {name} from {at} to {to}"
    elif grid.surface.flags[target] & SWIM:
        action, name, words = "swim", "water", f"swim from {to}"
    elif kind == CLIMB:
        action, name, words = "climb", "ladder", f"climb from {at}"
    elif kind == LEAP and grid.body.jumps:
        action, name = "jump", "ledge" if rise > grid.body.step else "gap"
        words = f"{'jump' if grid.body.jump_height else 'run over the gap'} from {at} to {to}"
    elif kind in (FALL, LEAP):
        action, name, words = "drop", "ledge", f"drop by {readable(-rise)} from {at}"
    else:
        return None
    return Step(action, name, shown(here), words)


def step_for(plays: Plays, number: int) -> Step:
    trigger, axes = plays.triggers[number], plays.grid.level.axes
    words = f"{'reach' if trigger.ends else trigger.action} {_named(plays, trigger)}"
    if trigger.ends and trigger.is_automatic:
        words = f"the level ends with the {trigger.name}"
    moved = [mover for effect in trigger.effects if (mover := plays.movers[effect.mover]).name != trigger.name]
    if moved and trigger.action != "open":
        first, more = moved[0], f" and {len(moved) - 1} more" if len(moved) > 1 else ""
        words += f", which moves the {first.name} at {axes.place(first.at)}{more}"
    return Step(trigger.action, trigger.name, axes.shown(trigger.at), words)


def _named(plays: Plays, trigger: Trigger) -> str:
    return f"the {trigger.name} at {place(plays.grid.level.shown(trigger.at))}"


def obstacle_of(space: PlayableSpace) -> str:
    """Sentences on what stands between the start and an end that cannot be reached."""
    if space.end is None or space.is_finished:
        return ""
    if space.level.workings.has_logic:
        plays = space.plays
        if not plays.outcome.is_certain:
            return ""
        state = plays.outcome.dead_end or plays.first
        if reasons := why_shut(plays, state):
            if state.earlier is None:
                return reasons
            done = step_for(plays, state.fired[0]).words
            return f"Every order of play shuts the way first. One is to {done}. Then: {reasons}"
    assert space.level.end is not None
    nearest = space.position(space.end)
    apart, at = readable(math.dist(space.level.end, nearest)), space.level.axes.place(nearest)
    return str(space.gap or f"It is {apart} from the nearest place to stand, which is {at}.")


def why_shut(plays: Plays, state: State) -> str:
    """The doors and keys that keep a player from the end, or nothing if opening them all would not do."""
    return " ".join(_Locks(plays, state).reasons())


class _Locks:
    def __init__(self, plays: Plays, state: State) -> None:
        self._plays, self._state = plays, state
        self._hoped, self._forced = plays.spread(state, HOPEFUL), plays.spread(state, FORCING)
        self._blamed: set[int] = set()

    def reasons(self) -> Iterator[str]:
        wanted = self._forced.exit
        for _ in range(_REASONS_GIVEN):
            if wanted == NOWHERE:
                return
            words, wanted = self._why_not(wanted)
            yield words

    def _first_shut(self, trigger: int) -> tuple[int, int, int]:
        """On the way to a trigger: a mover and the stops that it cannot get to, or else a teleporter that is off."""
        plays = self._plays
        for edge in plays.path_to(self._forced, int(self._forced.met[trigger])):
            terms = plays.terms[plays.graph.terms[edge]]
            for mover, bits in terms.stops:
                if not bits & self._hoped.world.stops[mover]:
                    return mover, bits, NOWHERE
            if not plays.is_open(self._hoped.world, plays.graph.terms[edge]):
                return NOWHERE, 0, terms.gate
        return NOWHERE, 0, NOWHERE

    def _why_not(self, trigger: int) -> tuple[str, int]:
        """A sentence, and the trigger that it leaves to explain."""
        plays, (mover, bits, gate) = self._plays, self._first_shut(trigger)
        if mover == NOWHERE:
            locked = trigger if gate == NOWHERE else gate
            words, wanted = self._lack_of(locked)
            return f"The {_named(plays, plays.triggers[locked])[4:]} {words}.", wanted
        self._blamed.add(mover)
        subject = f"The {plays.movers[mover].name} at {plays.grid.level.axes.place(plays.movers[mover].at)}"
        rules, world = plays.rules, self._state.world
        effects = np.flatnonzero(
            (rules.mover == mover) & (rules.passes[:, int(world.stops[mover]).bit_length() - 1] & bits != 0)
        )
        openers = [
            one
            for one in (np.searchsorted(rules.first_effect, effects, "right") - 1).tolist()
            if not (world.spent[one] and rules.once[one])
        ]
        if not openers:
            return f"{subject} is in the way, and nothing moves it{' back' if self._state.earlier else ''}.", NOWHERE
        nearest = min(openers, key=lambda one: (self._hoped.met[one] == NOWHERE, self._forced.met[one] == NOWHERE))
        if self._hoped.met[nearest] != NOWHERE:
            words, wanted = self._lack_of(nearest)
            return f"{subject} {words}.", wanted
        words, wanted = self._out_of_reach(nearest)
        is_its_own = plays.triggers[nearest].action == "open" and wanted == NOWHERE
        return f"{subject} {'opens only from its other side' if is_its_own else f'is moved by {words}'}.", wanted

    def _lack_of(self, trigger: int) -> tuple[str, int]:
        plays = self._plays
        lacking = np.flatnonzero(plays.rules.needs[trigger] > self._hoped.world.items)
        if not len(lacking):
            return "does not move far enough", NOWHERE
        name, gives = items_of(plays.triggers)[lacking[0]], plays.rules.gives[:, lacking[0]] > 0
        givers = np.flatnonzero(gives & ~self._state.world.spent & (self._hoped.fired == 0)).tolist()
        if not givers:
            return f"needs the {name}, and {'there is none left' if gives.any() else 'the level has none'}", NOWHERE
        words, wanted = self._out_of_reach(givers[0])
        return f"needs {words}", wanted

    def _out_of_reach(self, trigger: int) -> tuple[str, int]:
        named = _named(self._plays, self._plays.triggers[trigger])
        if self._first_shut(trigger)[0] in self._blamed:
            return f"{named}, which lies beyond it", NOWHERE
        return f"{named}, which is out of reach", trigger if self._forced.met[trigger] != NOWHERE else NOWHERE


def jump_needed(space: PlayableSpace) -> JumpNeeded | None:
    """A jump that would finish the level and has nothing to spare, where the body's own is not fixed by its game."""
    level, body = space.level, space.body
    if space.end is None or space.is_finished or level.knows_jump or level.is_blocks or level.doubt:
        return None
    if level.is_tiled:  # Its walls have no real height.
        return None
    trial, size = _JumpTrial(space), body.height
    while not trial.finishes(size / 2, size):
        size *= 2
        if size > _LONGEST_JUMP * body.height:
            return None
    size = _least(lambda tried: trial.finishes(tried / 2, tried), size)
    height = _least(lambda tried: trial.finishes(tried, size), size / 2)
    distance = _least(lambda tried: trial.finishes(height, tried), size)
    return JumpNeeded(height, distance)


def _least(is_enough: Callable[[float], bool], enough: float) -> float:
    """By halving, to a round number."""
    if is_enough(0):
        return 0.0
    unit = 10.0 ** math.floor(math.log10(enough * _PRECISION) + 0.7)
    low, high = 0, math.ceil(enough / unit - 1e-9)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle * unit) else (middle, high)
    return min(round(high * unit, 9), enough)


class _JumpTrial:
    """After a jump has finished the level, smaller ones are tried only from where that one led somewhere."""

    def __init__(self, space: PlayableSpace) -> None:
        self._space = space
        self._sources: Array | None = None

    def finishes(self, height: float, distance: float) -> bool:
        space, grid = self._space, self._space.grid
        leaps = grid.leaps_of(space.body.changed(jump_height=height, jump_distance=distance), self._sources)
        end = None if space.level.workings.has_exits else space.end
        plays = Plays(grid, space.start, end, grid.moves_within(space.body.drop, leaps))
        is_finished = plays.outcome.last is not None
        if is_finished and self._sources is None:
            self._sources = np.unique(leaps.sources).astype(np.int64)
        return is_finished
