"""One scan of the utility agent: what is in view, what each module makes of it, and which goals are kept."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.lenses.explore.modules import framing_score, offset_to, shadow_volume
from levelscope.lenses.explore.rules import ANTICIPATION, FRAMING, LANDMARKS, MODULES
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.object_index import Eye, ObjectIndex, find_in_cone, is_seen
from levelscope.space.raster import truth
from levelscope.space.sight import Occluders, gap_to_box

_MODULE_COUNT = len(MODULES)
NO_GOAL = -1


class Senses(NamedTuple):
    objects: ObjectIndex
    occluders: Occluders
    standing: Array  # from `standing_scores`
    weights: Array
    eye_height: float
    least_shadow: float
    full_shadow: float


class AgentState(NamedTuple):
    """What one agent knows. Arrays are by object, and times are infinite until the thing happens."""

    seen_at: Array
    visited_at: Array
    dropped_at: Array  # when it turned out to have no path
    scores: Array  # the best so far, while it is a goal
    modules: Array
    lots: Array  # for the last ties
    goals: Array  # [goal cap] objects, or NO_GOAL
    largest_landmark: Array  # [1]
    # The last scan, by place in `found`.
    found: Array
    bearings: Array
    table: Array  # [place, module] weighted scores
    framers: Array  # places, from left to right


def new_agent_state(count: int, goal_cap: int, modules: int, random: np.random.Generator) -> AgentState:
    times = np.full((3, count), np.inf)
    whole = np.zeros((3, count), np.int64)
    known = (times[0], times[1], times[2], np.zeros(count), whole[0], random.random(count))
    scan = (whole[1], np.zeros(count), np.zeros((count, modules)), whole[2])
    return AgentState(*known, np.full(goal_cap, NO_GOAL), np.zeros(1), *scan)


@hot_kernel
def look(senses: Senses, agent: AgentState, eye: Eye, now: float, thorough: bool) -> int:
    """Score the objects in the cone, and give their number. Hidden ones are left out only if it is `thorough`.

    Otherwise lines of sight wait for `keep_best`, which needs few of them.
    """
    index, standing, found, bearings, framers = (
        senses.objects,
        senses.standing,
        agent.found,
        agent.bearings,
        agent.framers,
    )
    x, y, z, count, framer_count = eye[0], eye[1], eye[2], 0, 0
    for place in range(find_in_cone(index, eye, found, bearings)):
        thing = found[place]
        if thorough or standing[thing, FRAMING] or standing[thing, LANDMARKS] > agent.largest_landmark[0]:
            if not is_seen(index, senses.occluders, eye, thing):
                continue
            agent.seen_at[thing] = min(agent.seen_at[thing], now)
            agent.largest_landmark[0] = max(agent.largest_landmark[0], standing[thing, LANDMARKS])
        elif agent.visited_at[thing] <= now:
            continue
        to_x, to_z = offset_to(index.boxes[thing], x, z)
        found[count], bearings[count] = thing, math.atan2(to_z * eye[3] - to_x * eye[4], to_x * eye[3] + to_z * eye[4])
        if standing[thing, FRAMING]:
            slot = framer_count
            while slot and bearings[framers[slot - 1]] > bearings[count]:
                framers[slot] = framers[slot - 1]
                slot -= 1
            framers[slot], framer_count = count, framer_count + 1
        count += 1
    for place in range(count):
        thing, scores = found[place], agent.table[place]
        box = index.boxes[thing]
        for module in range(_MODULE_COUNT):
            scores[module] = standing[thing, module]
        scores[LANDMARKS] /= max(agent.largest_landmark[0], 1e-300)
        if scores[ANTICIPATION]:
            shadow = shadow_volume(box, x, y - senses.eye_height, y, z, eye[5]) - senses.least_shadow
            scores[ANTICIPATION] = min(max(shadow / (senses.full_shadow - senses.least_shadow), 0.0), 1.0)
        right, past, scores[FRAMING] = 0, 0 if standing[thing, FRAMING] else framer_count, 0.0
        while right < past:
            middle = (right + past) >> 1
            right, past = (middle + 1, past) if bearings[framers[middle]] < bearings[place] else (right, middle)
        if 0 < right < framer_count:
            one, other = index.boxes[found[framers[right - 1]]], index.boxes[found[framers[right]]]
            scores[FRAMING] = framing_score(box, one, other, x, z)
        for module in range(_MODULE_COUNT):
            scores[module] *= senses.weights[module]
    return count


@hot_kernel
def _rank(senses: Senses, agent: AgentState, eye: Eye, thing: int, score: float) -> tuple[float, float, float]:
    """Higher is better: the score, then nearness, then the lot."""
    if thing == NO_GOAL:
        return 0.0, 0.0, 2.0
    gap = gap_to_box(eye[0], eye[1] - senses.eye_height, eye[2], senses.eye_height, senses.objects.boxes[thing])
    return math.floor(score * 1e9 + 0.5) / 1e9, -math.floor(gap * 1e6 + 0.5) / 1e6, agent.lots[thing]


@hot_kernel
def extreme_goal(senses: Senses, agent: AgentState, eye: Eye, best: bool) -> int:
    """The slot of the best goal, or of the worst. An empty slot is worse than any goal."""
    chosen, mark = 0, (0.0, 0.0, 0.0)
    for slot in range(len(agent.goals)):
        rank = _rank(
            senses, agent, eye, agent.goals[slot], agent.scores[agent.goals[slot]] if len(agent.scores) else 0.0
        )
        if slot == 0 or (rank > mark) == best:
            chosen, mark = slot, rank
    return chosen


@hot_kernel
def keep_best(senses: Senses, agent: AgentState, eye: Eye, now: float, count: int) -> None:
    """Merge the scan into the goals. A goal keeps the best score that it has had, so the agent cannot dither."""
    goals, scores = agent.goals, agent.scores
    for slot in range(len(goals)):
        if goals[slot] != NO_GOAL and agent.visited_at[goals[slot]] <= now:
            goals[slot] = NO_GOAL
    worst = extreme_goal(senses, agent, eye, truth(False))
    for place in range(count):
        thing, best = agent.found[place], 0
        for module in range(agent.table.shape[1]):
            best = module if agent.table[place, module] > agent.table[place, best] else best
        score, rival = agent.table[place, best], goals[worst]
        if score <= scores[thing] or min(agent.visited_at[thing], agent.dropped_at[thing]) <= now:
            continue
        is_goal = scores[thing] > 0
        if not is_goal and _rank(senses, agent, eye, thing, score) < _rank(senses, agent, eye, rival, scores[rival]):
            continue
        if is_seen(senses.objects, senses.occluders, eye, thing):
            agent.seen_at[thing], scores[thing], agent.modules[thing] = min(agent.seen_at[thing], now), score, best
            if not is_goal:
                goals[worst] = thing
                if rival != NO_GOAL:
                    scores[rival] = 0
            worst = extreme_goal(senses, agent, eye, truth(False))
