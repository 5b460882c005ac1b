"""What any walk through a level sees and visits, and the paper's novelty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from levelscope.lenses.explore.rules import MAX_SECONDS
from levelscope.lenses.explore.setup import Perception
from levelscope.lenses.explore.trail import headings_of
from levelscope.model.trace import Trace
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.errors import require_range
from levelscope.space.object_index import OUT_OF_VIEW, ObjectIndex, centrality, find_in_cone, is_seen, note_visits
from levelscope.space.sight import Occluders

CEILING, PENALTY, RECOVERY = 0.1, 0.1, 0.03  # The paper's M, P and r.
_CENTRAL, _NEAR_CENTRAL = math.cos(math.radians(30)), math.cos(math.radians(45))
_MOMENTS_A_CALL = 2048
_MOST_POINTS = 5_000_000


@dataclass(frozen=True, eq=False)
class Watched:
    """One moment a second. The times by object are infinite for what never happened."""

    times: Array
    novelty: Array
    seen_at: Array


def eyes_along(perception: Perception, trace: Trace, times: Array) -> Array:
    """An Eye for each time. A trace with no `heading` signal looks the way that it moves."""
    headings = trace.signals["heading"] if "heading" in trace.signals else headings_of(trace.positions)
    angles = np.radians(headings[np.searchsorted(trace.times, times).clip(max=len(headings) - 1)])
    eyes = np.empty((len(times), 7))
    eyes[:, :3] = trace.positions_at(times) + np.array([0, perception.grid.body.eye, 0])
    eyes[:, 3], eyes[:, 4] = np.sin(angles), -np.cos(angles)
    eyes[:, 5:] = perception.rules.view_length, perception.rules.least_cosine
    return eyes


def require_watchable(trace: Trace) -> None:
    require_range(f"the seconds of the walk {trace.name}", trace.seconds, 0, 2 * MAX_SECONDS)


def watch(perception: Perception, trace: Trace) -> Watched:
    require_watchable(trace)
    times = trace.times[0] + np.arange(int(trace.seconds + 1e-9) + 1, dtype=float)
    eyes, senses = eyes_along(perception, trace, times), perception.senses
    watched = _watch_all(senses.objects, senses.occluders, eyes, times)
    if not perception.heeded.all():  # The backdrop is seen too, but adds no novelty.
        backdrop = _watch_all(perception.objects.only(~perception.heeded), senses.occluders, eyes, times)
        np.minimum(watched.seen_at, backdrop.seen_at, out=watched.seen_at)
    return watched


def _watch_all(index: ObjectIndex, occluders: Occluders, eyes: Array, times: Array) -> Watched:
    count, novelty = len(index.boxes), np.zeros(len(times))
    seen_at, type_seen_at = np.full((2, count), np.inf)
    memory = seen_at, type_seen_at, np.zeros(count), np.zeros(count, np.int64), np.zeros(count)
    for start in range(0, len(times), _MOMENTS_A_CALL):
        some = slice(start, start + _MOMENTS_A_CALL)
        _watch(index, occluders, eyes[some], times[some], memory, novelty[some])
    return Watched(times, novelty, seen_at)


@hot_kernel
def novelty_after(seconds: float) -> float:
    """A type's novelty, this long after it was first seen: full, then spent, then recovering to the ceiling."""
    return CEILING if seconds < 0.5 else min(CEILING - PENALTY + RECOVERY * (seconds - 1), CEILING)


@hot_kernel
def _watch(
    index: ObjectIndex,
    occluders: Occluders,
    eyes: Array,
    times: Array,
    memory: tuple[Array, Array, Array, Array, Array],
    novelty: Array,
) -> None:
    """A type counts once a second, by its most central object in view."""
    seen_at, type_seen_at, shares, found, cosines = memory
    for moment in range(len(eyes)):
        row, now = eyes[moment], times[moment]
        eye = row[0], row[1], row[2], row[3], row[4], row[5], row[6]
        count = find_in_cone(index, eye, found, cosines)
        for share, least, most in ((1.0, _CENTRAL, 2.0), (0.75, _NEAR_CENTRAL, _CENTRAL), (0.5, -2.0, _NEAR_CENTRAL)):
            for place in range(count):
                thing = found[place]
                kind = index.types[thing]
                is_wanted = least <= cosines[place] < most and (not shares[kind] or seen_at[thing] > now)
                if is_wanted and is_seen(index, occluders, eye, thing):
                    seen_at[thing], type_seen_at[kind] = min(seen_at[thing], now), min(type_seen_at[kind], now)
                    if not shares[kind]:
                        shares[kind] = share
                        novelty[moment] += share * novelty_after(now - type_seen_at[kind])
        for place in range(count):
            shares[index.types[found[place]]] = 0


def in_view(perception: Perception, trace: Trace, objects: Sequence[int], times: Array) -> Array:
    """Whether any of these objects is in view, at each of the times."""
    shown = np.zeros(len(times), np.bool_)
    eyes = eyes_along(perception, trace, times)
    _any_in_view(perception.objects, perception.senses.occluders, eyes, np.array(objects, np.int64), shown)
    return shown


def each_in_view(index: ObjectIndex, occluders: Occluders, eyes: Array) -> Array:
    """[object, eye] whether each object of an index is in view."""
    shown = np.zeros((len(index.boxes), len(eyes)), np.bool_)
    for number, row in enumerate(shown):
        _any_in_view(index, occluders, eyes, np.array([number], np.int64), row)
    return shown


@hot_kernel
def _any_in_view(index: ObjectIndex, occluders: Occluders, eyes: Array, objects: Array, shown: Array) -> None:
    for moment in range(len(eyes)):
        row = eyes[moment]
        eye = row[0], row[1], row[2], row[3], row[4], row[5], row[6]
        for thing in objects:
            if centrality(index.boxes[thing], eye, index.ranges[thing]) != OUT_OF_VIEW and is_seen(
                index, occluders, eye, thing
            ):
                shown[moment] = True
                break


def footsteps(trace: Trace, spacing: float) -> Array:
    """Rows of x, y, z and time: the trace's points, with more between those that are far apart, but not along links."""
    rows = np.column_stack([trace.positions, trace.times])
    gaps = np.linalg.norm(np.diff(trace.positions, axis=0), axis=1)
    counts = np.ceil(gaps / max(spacing, gaps.sum() / _MOST_POINTS)).astype(np.int64).clip(1)
    if "linked" in trace.signals:
        counts[trace.signals["linked"][1:]] = 1
    at = np.interp(np.arange(counts.sum() + 1), np.append(0, np.cumsum(counts)), np.arange(len(rows)))
    return np.stack([np.interp(at, np.arange(len(rows)), column) for column in rows.T], axis=1)


def visits(perception: Perception, steps: Array) -> Array:
    """When each object was first visited, from `footsteps`."""
    senses = perception.senses
    return first_passes(senses.objects, senses.occluders, steps, senses.eye_height, perception.rules.visit_distance)


def first_passes(index: ObjectIndex, occluders: Occluders, steps: Array, eye: float, reach: float) -> Array:
    """When the steps first come within reach of each object, with nothing between."""
    visited_at = np.full(len(index.boxes), np.inf)
    _visits(index, occluders, steps, eye, reach, visited_at)
    return visited_at


@hot_kernel
def _visits(
    index: ObjectIndex, occluders: Occluders, steps: Array, eye: float, reach: float, visited_at: Array
) -> None:
    for step in range(len(steps)):
        note_visits(index, occluders, steps[step], eye, reach, steps[step, 3], visited_at)
