"""The paper's agent: it scans as it walks, goes to its best goal, and makes for the end when none is left."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.lenses.explore import scanning
from levelscope.lenses.explore.custom import add_custom_scores
from levelscope.lenses.explore.scanning import AgentState, Senses
from levelscope.lenses.explore.setup import ExploreSetup
from levelscope.lenses.explore.trail import COLUMNS, GOAL, HEADING, MODULE, SCORE, Trail, headings_of, trail_rows
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.jumps import spread
from levelscope.space.object_index import Eye, note_visits
from levelscope.space.raster import truth, whole
from levelscope.space.routes import EFFORT, LENGTH, NODE, Router, X, Y, Z, find_route
from levelscope.space.sight import place_beside
from levelscope.space.surface import NOWHERE

TIME_LIMIT = 36_000
_SCANS_A_CALL = 512
_TRAIL_ROWS = 16_384
# The agent's whole numbers: its goal, its place in the route and the route's end, the rows of trail, and its patch.
_TARGET, _AT, _LAST, _ROWS, _PATCH, _STATUS = range(6)
_WALKING, _FINISHED, _TIMED_OUT = range(3)
_UNDECIDED = -2
_NOW, _AHEAD_X, _AHEAD_Z = range(3)


class _Walker(NamedTuple):
    router: Router
    end: int  # of this stage
    leads_to_end: Array  # by patch
    allowed: Array  # the patches that it can get to from here, and then leave for the end
    waiting: Array
    view_length: float
    least_cosine: float
    step_size: float
    visit_distance: float
    speed: float
    time_limit: float
    state: Array
    clock: Array
    trail: Array


def run_utility(setup: ExploreSetup, random: np.random.Generator) -> Trail:
    rules, perception, route = setup.rules, setup.perception, setup.shortest
    agent = scanning.new_agent_state(len(setup.level.objects), rules.goal_cap, len(rules.module_names), random)
    heading = math.radians(headings_of(route[:, X : Z + 1])[0])
    router, (stage, *later), patches = setup.grid.router(), setup.space.stages, len(setup.grid.areas)
    router.route[0] = route[0]
    walker = _Walker(
        router._replace(jumps=stage.jumps),
        stage.goal,
        stage.leads_on,
        np.empty(patches, np.bool_),
        np.empty(patches, np.int64),
        view_length=rules.view_length,
        least_cosine=rules.least_cosine,
        step_size=setup.step_size,
        visit_distance=rules.visit_distance,
        speed=float(setup.level.body.speed),
        time_limit=float(rules.time_limit or TIME_LIMIT),
        state=np.array([_UNDECIDED, 0, 0, 0, NOWHERE, _WALKING]),
        clock=np.array([0, math.sin(heading), -math.cos(heading)]),
        trail=np.empty((_TRAIL_ROWS, COLUMNS)),
    )
    senses, parts = perception.senses, [trail_rows(route[:1])]
    note_visits(
        senses.objects, senses.occluders, route[0], senses.eye_height, rules.visit_distance, 0.0, agent.visited_at
    )
    while walker.state[_STATUS] == _WALKING:
        if rules.modules:
            eye, now = _eye(senses, walker), float(walker.clock[_NOW])
            if count := scanning.look(senses, agent, eye, now, True):
                add_custom_scores(rules, setup.level.objects, senses.objects.boxes, agent, eye, now, count)
            _act(senses, agent, walker, eye, count)
        else:
            _play(senses, agent, walker, False)
        parts.append(walker.trail[: walker.state[_ROWS]].copy())
        walker.state[_ROWS] = 0
        if walker.state[_STATUS] == _FINISHED and later:
            stage = later.pop(0)
            walker = walker._replace(
                router=router._replace(jumps=stage.jumps), end=stage.goal, leads_to_end=stage.leads_on
            )
            walker.state[[_TARGET, _PATCH, _STATUS]] = _UNDECIDED, NOWHERE, _WALKING
            agent.dropped_at[:] = np.inf  # What had no path may have one now.
    lost = np.flatnonzero(np.isfinite(agent.dropped_at)).tolist()
    dropped = tuple(
        (thing, float(agent.dropped_at[thing]), int(agent.modules[thing]), agent.scores[thing]) for thing in lost
    )
    return Trail(np.concatenate(parts), walker.state[_STATUS] == _FINISHED, rules.module_names, agent.seen_at, dropped)


@hot_kernel
def _eye(senses: Senses, walker: _Walker) -> Eye:
    here, clock = walker.router.route[walker.state[_AT]], walker.clock
    y = here[Y] + senses.eye_height
    return here[X], y, here[Z], clock[_AHEAD_X], clock[_AHEAD_Z], walker.view_length, walker.least_cosine


@hot_kernel
def _play(senses: Senses, agent: AgentState, walker: _Walker, thorough: bool) -> None:
    for _ in range(_SCANS_A_CALL):
        eye = _eye(senses, walker)
        _act(senses, agent, walker, eye, scanning.look(senses, agent, eye, walker.clock[_NOW], thorough))
        if walker.state[_STATUS] != _WALKING or 2 * walker.state[_ROWS] > len(walker.trail):
            return


@hot_kernel
def _act(senses: Senses, agent: AgentState, walker: _Walker, eye: Eye, count: int) -> None:
    scanning.keep_best(senses, agent, eye, walker.clock[_NOW], count)
    while True:
        slot, target = scanning.extreme_goal(senses, agent, eye, truth(True)), walker.state[_TARGET]
        best = agent.goals[slot]
        is_open = target >= 0 and agent.visited_at[target] == agent.dropped_at[target] == math.inf
        # Only a higher score turns it from its goal: ties would have it swing between two.
        if (
            best == target
            or (is_open and agent.scores[target] >= agent.scores[best] - 1e-9)
            or _aim(senses, walker, best)
        ):
            break
        if best == scanning.NO_GOAL:
            walker.state[_STATUS] = _TIMED_OUT
            return
        agent.dropped_at[best], agent.goals[slot] = walker.clock[_NOW], scanning.NO_GOAL
    _walk(senses, agent, walker)


@hot_kernel
def _aim(senses: Senses, walker: _Walker, thing: int) -> bool:
    """Find the route to an object, or for NO_GOAL to the end."""
    router, state, index = walker.router, walker.state, senses.objects
    for column in range(router.route.shape[1]):
        router.route[0, column] = router.route[state[_AT], column]
    state[_TARGET], state[_AT], state[_LAST] = _UNDECIDED, 0, 0
    patch = whole(router.surface.patch[int(router.route[0, NODE])])
    if patch != state[_PATCH]:
        state[_PATCH] = patch
        spread(router.jumps.onward, patch, walker.allowed, walker.waiting)
        for other in range(len(walker.allowed)):
            walker.allowed[other] &= walker.leads_to_end[other]
    node = walker.end
    if thing != scanning.NO_GOAL:
        boxes, x, z = (
            index.pieces[index.first[thing] : index.first[thing + 1]],
            router.route[0, X],
            router.route[0, Z],
        )
        reach = walker.visit_distance
        node = place_beside(router.surface, senses.occluders, walker.allowed, boxes, reach, senses.eye_height, x, z)
    count = 0 if node == NOWHERE else find_route(router, walker.allowed, node)
    if count:
        state[_TARGET], state[_LAST] = thing, count - 1
    return count > 0


@hot_kernel
def _walk(senses: Senses, agent: AgentState, walker: _Walker) -> None:
    """Follow the route until it is time to scan again."""
    route, state, clock, target, walked = walker.router.route, walker.state, walker.clock, walker.state[_TARGET], 0.0
    while state[_AT] < state[_LAST] and state[_ROWS] < len(walker.trail):
        before, here, row = route[state[_AT]], route[state[_AT] + 1], walker.trail[state[_ROWS]]
        if walked and walked + here[LENGTH] / 2 > walker.step_size:
            return
        for column in range(GOAL):
            row[column] = here[column]
        row[GOAL], row[HEADING] = target, math.nan
        row[MODULE], row[SCORE] = (
            (agent.modules[target], agent.scores[target]) if target >= 0 else (scanning.NO_GOAL, 0.0)
        )
        state[_AT], state[_ROWS], walked = state[_AT] + 1, state[_ROWS] + 1, walked + (here[LENGTH] or math.inf)
        clock[_NOW] += here[EFFORT] / walker.speed
        stride = math.hypot(here[X] - before[X], here[Z] - before[Z])
        if stride > 1e-9:
            clock[_AHEAD_X], clock[_AHEAD_Z] = (here[X] - before[X]) / stride, (here[Z] - before[Z]) / stride
        reach = walker.visit_distance
        note_visits(senses.objects, senses.occluders, here, senses.eye_height, reach, clock[_NOW], agent.visited_at)
        if clock[_NOW] >= walker.time_limit:
            state[_STATUS] = _TIMED_OUT
            return
        if target >= 0 and agent.visited_at[target] < math.inf:
            return
    if state[_AT] == state[_LAST]:
        if target >= 0:
            agent.visited_at[target] = min(agent.visited_at[target], clock[_NOW])
        else:
            state[_STATUS] = _FINISHED
