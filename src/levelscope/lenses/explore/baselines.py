"""The paper's two baselines."""

import math
from collections.abc import Iterator

import numpy as np

from levelscope.lenses.explore.setup import ExploreSetup
from levelscope.lenses.explore.trail import Trail, trail_rows
from levelscope.runtime.arrays import Array
from levelscope.space.playable import Stage
from levelscope.space.routes import EFFORT, LENGTH, NODE, Router, X, Z, find_route, walk_straight, walk_to

RANDOM_TIME_LIMIT = 3600
_WIDEST_TURN = math.radians(135)
_STEPS_AHEAD = 3


def run_naive(setup: ExploreSetup, _random: np.random.Generator) -> Trail:
    """The shortest way from start to end."""
    return cut_short(setup, [setup.shortest], setup.rules.time_limit or math.inf, True)


def run_random(setup: ExploreSetup, random: np.random.Generator) -> Trail:
    """Each step turns up to 135 degrees from the way to the end, so that on average it gains ground."""
    router, limit = setup.grid.router(), setup.rules.time_limit or RANDOM_TIME_LIMIT
    parts, effort_left = [setup.shortest[:1]], limit * setup.level.body.speed
    for stage, guide in zip(setup.space.stages, setup.shortest_by_stage, strict=True):
        for rows in _drift(setup, router._replace(jumps=stage.jumps), stage, guide, parts[-1][-1], random):
            if effort_left <= 0:
                return cut_short(setup, parts, limit, False)
            parts += [rows] if len(rows) else []
            effort_left -= max(rows[:, EFFORT].sum(), 1e-3 * setup.step_size)
    return cut_short(setup, parts, limit, True)


def _drift(
    setup: ExploreSetup, router: Router, stage: Stage, guide: Array, here: Array, random: np.random.Generator
) -> Iterator[Array]:
    """The rows of each step through one stage, whose shortest route is the `guide`."""
    step, passed, along = setup.step_size, 0, np.cumsum(guide[:, EFFORT])
    while True:
        router.route[0] = here
        way, passed = _way_on(router, stage, guide, step, along, passed)
        within = int(np.searchsorted(np.cumsum(way[1:, EFFORT]), step)) + 2
        patches = setup.grid.surface.patch[way[:within, NODE].astype(int)]
        if within > len(way) or (patches != patches[0]).any() or not way[1:within, LENGTH].all():
            rows = way[1:within]  # No random step would land on the end, or take a ladder or a link.
            if within >= len(way) and way[-1, NODE] == stage.goal:
                yield rows
                return
        else:
            to_x, _, to_z = way[within - 1, X : Z + 1] - here[X : Z + 1]
            angle = math.atan2(to_z, to_x) + random.uniform(-_WIDEST_TURN, _WIDEST_TURN)
            count, _ = walk_straight(
                router, 1, here[X] + step * math.cos(angle), here[Z] + step * math.sin(angle), False
            )
            if count == 1:  # Facing a wall: one pace along the way frees it.
                router.route[1], count = way[1], 2
            rows = router.route[1:count].copy()
        yield rows
        here = rows[-1] if len(rows) else here


def _way_on(router: Router, stage: Stage, guide: Array, step: float, along: Array, passed: int) -> tuple[Array, int]:
    """A route toward the end, and the last point of the shortest way that the agent has come level with.

    It leads to a point a little farther along the shortest way, which spares a search of the whole level at each step.
    """
    ahead = _STEPS_AHEAD * step
    count = 0 if len(router.jumps.links) else walk_to(router, 1, stage.goal)
    if not count:
        stop = int(np.searchsorted(along, along[passed] + ahead)) + 1
        passed += int(np.linalg.norm(guide[passed:stop, X : Z + 1] - router.route[0, X : Z + 1], axis=1).argmin())
        point = min(int(np.searchsorted(along, along[passed] + ahead)), len(guide) - 1)
        count = find_route(router, stage.leads_on, int(guide[point, NODE]))
        if count and router.route[1:count, EFFORT].sum() <= step:
            passed = point
        count = count or find_route(router, stage.leads_on, stage.goal)
    return router.route[:count].copy(), passed


def cut_short(setup: ExploreSetup, parts: list[Array], limit: float, reached_end: bool) -> Trail:
    rows = np.concatenate(parts)
    in_time = int(np.searchsorted(np.cumsum(rows[:, EFFORT]), limit * setup.level.body.speed)) + 1
    return Trail(trail_rows(rows[:in_time]), reached_end and in_time >= len(rows))
