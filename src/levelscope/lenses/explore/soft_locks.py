"""Soft locks: states that a player can get into, and from which the end can no longer be reached."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from levelscope.lenses.explore.finishing import Step, step_along, step_for, why_shut
from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.wording import place
from levelscope.space.columns import HARM
from levelscope.space.graph import EXACT, SAFE, UNJUDGED, Spread, judge_patches, new_spread
from levelscope.space.plays import Plays, State, Visited
from levelscope.space.surface import NOWHERE

MAX_STATES = 200  # beyond those of the route
_MOST_EXPLAINED = 100


class SoftLock(NamedTuple):
    """`action`, `name` and `at` are the step that there is no going back from. `area` is the ground left to walk on."""

    action: str
    name: str
    at: Point
    area: float
    is_pit: bool  # No door or key is to blame: the ground has no way out.
    words: str


def find_soft_locks(plays: Plays) -> list[SoftLock]:
    """For a level that can be finished. Each is certain, as no hope is left from it. The largest are first."""
    grid, found = plays.grid, list[SoftLock]()
    is_harmful = grid.surface.flags & HARM != 0
    harmful = np.bincount(grid.surface.patch[is_harmful] + 1, minlength=len(grid.areas) + 1)[1:] * grid.node_area
    seen_patches, seen_triggers = np.zeros(len(grid.areas), np.bool_), set[tuple[int, ...]]()
    for state, exact, verdicts in _judged_states(plays):
        reached = exact.order[: exact.counts[0]]
        stuck = reached[verdicts[reached] >= 0]
        _, firsts, trap_of = np.unique(verdicts[stuck], return_index=True, return_inverse=True)
        areas, harm = (np.bincount(trap_of, by_patch[stuck]) for by_patch in (grid.areas, harmful))
        is_known = np.bincount(trap_of, seen_patches[stuck]) > 0
        for trap in np.flatnonzero((areas > 2 * grid.node_area) & (harm < areas / 2)):  # To die is not to be stuck.
            mouth = int(stuck[firsts[trap]])
            step = _way_in(plays, exact, verdicts, mouth)
            if step is None and state.fired and state.fired not in seen_triggers:
                seen_triggers.add(state.fired)
                step = step_for(plays, state.fired[0])
            elif step is None or is_known[trap]:
                continue
            else:
                seen_patches[stuck[trap_of == trap]] = True
            there = State(state.world, mouth, state.world.stops, state.earlier)
            why = why_shut(plays, there) if plays.movers and len(found) < _MOST_EXPLAINED else ""
            words = f"The end is lost if players {step.words}. {why or 'There is no way out.'}"
            found.append(SoftLock(step.action, step.name, step.at, float(areas[trap]), not why, words))
    return sorted(found, key=lambda lock: (lock.is_pit, -lock.area))


def _way_in(plays: Plays, exact: Spread, verdicts: Array, patch: int) -> Step | None:
    """The last move from safe ground toward a stuck patch. None if the state itself had lost the end."""
    edges, grid = list[int](), plays.grid
    for edge in reversed(plays.path_to(exact, int(exact.came[patch]))):
        edges.insert(0, edge)
        if verdicts[plays.graph.source[edge]] == SAFE:
            at = grid.level.shown(grid.surface.positions(plays.moves.sources[_middle_move(plays, edge)]))
            through = Step("pass", "door", at, f"go through at {place(at)}")
            return next(filter(None, (step_along(plays, _middle_move(plays, one)) for one in edges)), through)
    return None


def _middle_move(plays: Plays, edge: int) -> int:
    """Of all the places to step off a ledge, the one in its middle says best where it is."""
    moves = plays.moves_like(edge)
    places = plays.grid.surface.positions(plays.moves.sources[moves])
    return int(moves[np.linalg.norm(places - np.median(places, axis=0), axis=1).argmin()])


def _judged_states(plays: Plays) -> Iterator[tuple[State, Spread, Array]]:
    """The states of the route, then those that first set off each trigger, and then the rest, the earliest first."""
    assert plays.outcome.last is not None
    route, order, visited, tried = plays.outcome.last.history(), count(), Visited(), set[tuple[int, ...]]()
    waiting = [(-1, depth, next(order), state, NOWHERE) for depth, state in enumerate(route)]
    room, stack = new_spread(plays.graph, plays.first.world), np.empty(len(plays.graph.patch_terms), np.int64)
    budget = len(route) + MAX_STATES
    while waiting and budget:
        _, depth, _, earlier, edge = heapq.heappop(waiting)
        state = earlier if edge == NOWHERE else plays.after(earlier, edge)
        state = replace(state, stops=state.world.stops)  # A race against a mover is not counted.
        if state in visited:
            continue
        exact, verdicts, budget = plays.spread(state, EXACT), np.full(len(stack), UNJUDGED), budget - 1
        visited.add(state, exact)
        reached, world = exact.order[: exact.counts[0]], plays.with_scripts(state).world
        judge_patches(plays.graph, plays.rules, world, reached, verdicts, stack, room)
        yield state, exact, verdicts
        for edge in exact.changes[: exact.counts[1]].tolist():
            if verdicts[plays.graph.source[edge]] < 0:
                triggers = plays.terms[plays.graph.terms[edge]].triggers
                heapq.heappush(waiting, (triggers in tried, depth + 1, next(order), state, edge))
                tried.add(triggers)
