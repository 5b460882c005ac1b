"""One scan of the utility agent: what is in view, what each module makes of it, and which goals are kept."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.lenses.explore.modules import framing_score, offset_to, shadow_volume
from levelscope.lenses.explore.rules import ANTICIPATION, FRAMING, LANDMARKS, MODULES
from levelscope.lenses.explore.things import Eye, Things, find_in_cone, is_seen
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel
from levelscope.space.lines import Screens, gap_to_box
from levelscope.space.surface import truth

_MODULE_COUNT = len(MODULES)
NO_GOAL = -1


class Senses(NamedTuple):
    things: Things
    screens: Screens
    standing: Array  # from `standing_scores`
    weights: Array
    eye_height: float
    least_shadow: float
    full_shadow: float


class Mind(NamedTuple):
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


def new_mind(count: int, goal_cap: int, modules: int, random: np.random.Generator) -> Mind:
    times = np.full((3, count), np.inf)
    whole = np.zeros((3, count), np.int64)
    known = (times[0], times[1], times[2], np.zeros(count), whole[0], random.random(count))
    scan = (whole[1], np.zeros(count), np.zeros((count, modules)), whole[2])
    return Mind(*known, np.full(goal_cap, NO_GOAL), np.zeros(1), *scan)


@hot_kernel
def look(senses: Senses, mind: Mind, eye: Eye, now: float, thorough: bool) -> int:
    """Score the objects in the cone, and give their number. Hidden ones are left out only if it is `thorough`.

    Otherwise lines of sight wait for `keep_best`, which needs few of them.
    """
    things, standing, found, bearings, framers = senses.things, senses.standing, mind.found, mind.bearings, mind.framers
    x, y, z, count, framer_count = eye[0], eye[1], eye[2], 0, 0
    for place in range(find_in_cone(things, eye, found, bearings)):
        thing = found[place]
        if thorough or standing[thing, FRAMING] or standing[thing, LANDMARKS] > mind.largest_landmark[0]:
            if not is_seen(things, senses.screens, eye, thing):
                continue
            mind.seen_at[thing] = min(mind.seen_at[thing], now)
            mind.largest_landmark[0] = max(mind.largest_landmark[0], standing[thing, LANDMARKS])
        elif mind.visited_at[thing] <= now:
            continue
        to_x, to_z = offset_to(things.boxes[thing], x, z)
        found[count], bearings[count] = thing, math.atan2(to_z * eye[3] - to_x * eye[4], to_x * eye[3] + to_z * eye[4])
        if standing[thing, FRAMING]:
            slot = framer_count
            while slot and bearings[framers[slot - 1]] > bearings[count]:
                framers[slot] = framers[slot - 1]
                slot -= 1
            framers[slot], framer_count = count, framer_count + 1
        count += 1
    for place in range(count):
        thing, scores = found[place], mind.table[place]
        box = things.boxes[thing]
        for module in range(_MODULE_COUNT):
            scores[module] = standing[thing, module]
        scores[LANDMARKS] /= max(mind.largest_landmark[0], 1e-300)
        if scores[ANTICIPATION]:
            shadow = shadow_volume(box, x, y - senses.eye_height, y, z, eye[5]) - senses.least_shadow
            scores[ANTICIPATION] = min(max(shadow / (senses.full_shadow - senses.least_shadow), 0.0), 1.0)
        right, past, scores[FRAMING] = 0, 0 if standing[thing, FRAMING] else framer_count, 0.0
        while right < past:
            middle = (right + past) >> 1
            right, past = (middle + 1, past) if bearings[framers[middle]] < bearings[place] else (right, middle)
        if 0 < right < framer_count:
            one, other = things.boxes[found[framers[right - 1]]], things.boxes[found[framers[right]]]
            scores[FRAMING] = framing_score(box, one, other, x, z)
        for module in range(_MODULE_COUNT):
            scores[module] *= senses.weights[module]
    return count


@hot_kernel
def _rank(senses: Senses, mind: Mind, eye: Eye, thing: int, score: float) -> tuple[float, float, float]:
    """Higher is better: the score, then nearness, then the lot."""
    if thing == NO_GOAL:
        return 0.0, 0.0, 2.0
    gap = gap_to_box(eye[0], eye[1] - senses.eye_height, eye[2], senses.eye_height, senses.things.boxes[thing])
    return math.floor(score * 1e9 + 0.5) / 1e9, -math.floor(gap * 1e6 + 0.5) / 1e6, mind.lots[thing]


@hot_kernel
def extreme_goal(senses: Senses, mind: Mind, eye: Eye, best: bool) -> int:
    """The slot of the best goal, or of the worst. An empty slot is worse than any goal."""
    chosen, mark = 0, (0.0, 0.0, 0.0)
    for slot in range(len(mind.goals)):
        rank = _rank(senses, mind, eye, mind.goals[slot], mind.scores[mind.goals[slot]] if len(mind.scores) else 0.0)
        if slot == 0 or (rank > mark) == best:
            chosen, mark = slot, rank
    return chosen


@hot_kernel
def keep_best(senses: Senses, mind: Mind, eye: Eye, now: float, count: int) -> None:
    """Merge the scan into the goals. A goal keeps the best score that it has had, so the agent cannot dither."""
    goals, scores = mind.goals, mind.scores
    for slot in range(len(goals)):
        if goals[slot] != NO_GOAL and mind.visited_at[goals[slot]] <= now:
            goals[slot] = NO_GOAL
    worst = extreme_goal(senses, mind, eye, truth(False))
    for place in range(count):
        thing, best = mind.found[place], 0
        for module in range(mind.table.shape[1]):
            best = module if mind.table[place, module] > mind.table[place, best] else best
        score, rival = mind.table[place, best], goals[worst]
        if score <= scores[thing] or min(mind.visited_at[thing], mind.dropped_at[thing]) <= now:
            continue
        is_goal = scores[thing] > 0
        if not is_goal and _rank(senses, mind, eye, thing, score) < _rank(senses, mind, eye, rival, scores[rival]):
            continue
        if is_seen(senses.things, senses.screens, eye, thing):
            mind.seen_at[thing], scores[thing], mind.modules[thing] = min(mind.seen_at[thing], now), score, best
            if not is_goal:
                goals[worst] = thing
                if rival != NO_GOAL:
                    scores[rival] = 0
            worst = extreme_goal(senses, mind, eye, truth(False))
