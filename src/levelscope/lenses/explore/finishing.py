"""How a level is finished, in a designer's words: the route, and what jump would do where there is none."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from levelscope.model.level import Level
from levelscope.model.objects import Point, with_path
from levelscope.model.understanding import Source
from levelscope.model.workings import Mover, Trigger
from levelscope.runtime.arrays import Array
from levelscope.runtime.notes import setting
from levelscope.runtime.wording import place, readable
from levelscope.space.columns import AT_WALL, RIDE, SWIM
from levelscope.space.gaps import LONGEST_JUMP, SOLID
from levelscope.space.jumps import CARRY, CLIMB, FALL, KINDS_OF_MOVE, LAUNCH, LEAP, LINK, STEP, TELEPORT, USE, jumps_of
from levelscope.space.playable import PlayableSpace
from levelscope.space.plays import Leg, Plays
from levelscope.space.routes import NODE, Router, joined_routes, route_between
from levelscope.space.surface import NOWHERE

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

    def advice(self, level: Level) -> str:
        """The options keep whatever jump the body has already."""
        body = level.body
        if _is_learned(level):
            own = f"{readable(body.jump_height)} up and {readable(body.jump_distance)} across"
            return f"A larger jump gets there: it {self}, and the game's is {own}."
        height, distance = max(self.height, body.jump_height), max(self.distance, body.jump_distance)
        options = setting(jump_height=height, jump_distance=distance)
        return f"A body that jumps gets there: it {self}. If yours does, give " + options + "."


class Play(NamedTuple):
    steps: list[Step]  # Plain walking is left out, and so are triggers that the play does not need.
    walk: Array  # The rows of a route.
    kinds: Array  # The kind of move that leads to each row.
    step_rows: list[int]  # The row at which each step begins.

    @property
    def flights(self) -> Array:
        """The numbers of the rows at which a jump lands."""
        return np.flatnonzero([KINDS_OF_MOVE[kind].is_arc for kind in self.kinds])


def _is_learned(level: Level) -> bool:
    return any(one.source is Source.TRIAL and one.subject.endswith("jump height") for one in level.understanding.facts)


def finishing_play(space: PlayableSpace) -> Play:
    """For a level that can be finished."""
    plays, node, walks, kinds = space.plays, space.start, list[Array](), [STEP]
    steps, step_rows = list[Step](), list[int]()

    def add(step: Step | None, row: int) -> None:
        if step is None or (steps and step == steps[-1]):
            return
        if not (steps and step[:2] == steps[-1][:2] and step.action in ("swim", "climb", "ride")):
            steps.append(step)
            step_rows.append(row)

    needed, router = _needed_triggers(plays), space.grid.router()
    for leg in plays.legs:
        walk, made = _walk_along(plays, leg, router, node)
        for move in made:
            add(None if move is None else step_along(plays, move), len(kinds) - 1)
            kinds.append(STEP if move is None else plays.moves.kinds[move])
        for trigger in (one for one in leg.triggers if one in needed):
            add(step_for(plays, trigger), len(kinds) - 1)
        node, walks = leg.goal, [*walks, walk]
    return Play(steps, joined_routes(walks), np.array(kinds), step_rows)


def _walk_along(plays: Plays, leg: Leg, router: Router, node: int) -> tuple[Array, list[int | None]]:
    """The shortest walk that makes no other kinds of move than the leg does, and the move, if any, from each row."""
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
    return walk, [between.get(pair) for pair in pairwise(nodes.tolist())]


def _needed_triggers(plays: Plays) -> set[int]:
    """From the exit backward: those that give what a later one needs, or move what a later move needs moved."""
    needed, items, movers = set[int](), set[str](), set[int]()
    for leg in reversed(plays.legs):
        for number in reversed(leg.triggers):
            trigger = plays.triggers[number]
            effects = [one for one in trigger.effects if one.mover in movers]
            if trigger.ends or items.intersection(trigger.gives) or effects:
                needed.add(number)
                movers |= {mover for effect in effects for mover, _ in effect.when}
                items.update(trigger.needs)
        for terms in (plays.terms[plays.graph.terms[edge]] for edge in leg.edges):
            movers |= {mover for mover, bits in terms.stops if not bits & plays.first.stops[mover]}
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
    if kind in (TELEPORT, LAUNCH):
        action, name = "teleport" if kind == TELEPORT else "ride", plays.triggers[means].name
        words = f"take the {name} at {at} to {to}"
    elif kind == CARRY:
        action, name, words = "ride", plays.movers[means].name, f"ride the {plays.movers[means].name} from {at}"
    elif kind == LINK:
        name = grid.level.links[means].kind
        action, words = {"lift": "ride"}.get(name, name), f"take the {name} from {at} to {to}"
    elif grid.surface.flags[target] & SWIM:
        action, name, words = "swim", "water", f"swim from {to}"
    elif (grid.surface.flags[[source, target]] & AT_WALL == AT_WALL).any() and kind != FALL:
        action, name, words = "climb", "wall", f"jump from wall to wall, from {at}"
    elif kind == CLIMB:
        action, name, words = "climb", "ladder", f"climb from {at}"
    elif kind == LEAP and grid.body.jumps:
        action, name = "jump", "ledge" if rise > grid.body.step else "gap"
        words = f"{'jump' if grid.body.jump_height else 'run over the gap'} from {at} to {to}"
    elif kind in (FALL, LEAP):
        action, name, words = "drop", "ledge", f"drop by {readable(-rise)} from {at}"
    else:
        assert kind in (STEP, USE), f"a move of kind {kind} has no words"
        return None
    return Step(action, name, shown(here), words)


def step_for(plays: Plays, number: int) -> Step:
    trigger, axes = plays.triggers[number], plays.grid.level.axes
    words = f"{'reach' if trigger.ends else trigger.action} the {named(plays, trigger)}"
    if trigger.ends and trigger.is_automatic:
        words = f"the level ends with the {trigger.name}"
    movers = (plays.movers[mover] for mover in dict.fromkeys(effect.mover for effect in trigger.effects))
    moved = [mover for mover in movers if mover.name != trigger.name]
    if moved and trigger.action != "open":
        first, more = moved[0], f" and {len(moved) - 1} more" if len(moved) > 1 else ""
        words += f", which moves the {named(plays, first)}{more}"
    return Step(trigger.action, trigger.name, axes.shown(trigger.at), words)


def named(plays: Plays, thing: Trigger | Mover) -> str:
    return f"{with_path(thing.name, thing.path)} at {plays.grid.level.place(thing.at)}"


def jump_needed(space: PlayableSpace) -> JumpNeeded | None:
    """A jump that would finish the level and has nothing to spare, where the body's own is not fixed by its game."""
    level, body = space.level, space.body
    if space.end is None or space.is_finished or body.physics.jump == "fixed" or level.why_groundless:
        return None
    if space.why_unknown and _is_learned(level):
        return None  # The game's own jump is known, and a doubt is the likelier cause.
    if not level.axes.has_heights or (space.gap and space.gap.obstacle == SOLID):
        return None
    trial, size = _JumpTrial(space), body.height
    while not trial.finishes(size / 2, size):
        size *= 2
        if size > LONGEST_JUMP * body.height:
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
        plays = Plays(grid, space.start, space.goal, grid.moves_within(space.body.drop, leaps))
        is_finished = bool(plays.legs)
        if is_finished and self._sources is None:
            self._sources = np.unique(leaps.sources).astype(np.int64)
        return is_finished
