"""What an agent leaves behind: the rows of its routes, with what it was after at each."""

from typing import NamedTuple

import numpy as np

from levelscope.lenses.explore.scanning import NO_GOAL
from levelscope.model.trace import Trace
from levelscope.runtime.arrays import Array
from levelscope.space.routes import EFFORT, LENGTH, X, Z

# After a route's columns. HEADING is NaN where the agent looks the way that it walks.
GOAL, MODULE, SCORE, HEADING = range(6, 10)
COLUMNS = 10


class Trail(NamedTuple):
    rows: Array
    reached_end: bool
    reasons: tuple[str, ...] = ()  # what the numbers in MODULE stand for
    seen_at: Array | None = None  # by object, for an agent that scans
    dropped: tuple[tuple[int, float, int, float], ...] = ()  # goals with no path: object, time, module, score


def trail_rows(route: Array, goal: int = NO_GOAL, module: int = NO_GOAL, score: float = 0) -> Array:
    rows = np.empty((len(route), COLUMNS))
    rows[:, :GOAL], rows[:, GOAL:] = route[:, :GOAL], (goal, module, score, np.nan)
    return rows


def headings_of(positions: Array) -> Array:
    """For each point, the way that it was come to, in degrees clockwise from north, which is -z."""
    x, z = np.diff(positions[:, ::2], axis=0, prepend=positions[:1, ::2]).T
    moving = np.flatnonzero(np.hypot(x, z) > 1e-9)
    if not len(moving):
        return np.zeros(len(positions))
    latest = moving[(np.searchsorted(moving, np.arange(len(positions)), side="right") - 1).clip(0)]
    return np.asarray(np.degrees(np.arctan2(x[latest], -z[latest])) % 360)


def trace_of(name: str, rows: Array, speed: float) -> Trace:
    """A point's signals describe the stretch that ends there."""
    rows = rows[(rows[:, EFFORT] > 1e-9) | (np.arange(len(rows)) == 0)]
    positions = rows[:, X : Z + 1].copy()
    moved = np.diff(positions, axis=0, prepend=positions[:1]).any(axis=1)
    signals = {
        "heading": np.where(np.isnan(rows[:, HEADING]), headings_of(positions), rows[:, HEADING] % 360),
        "walked": np.cumsum(rows[:, LENGTH]),
        "linked": moved & (rows[:, LENGTH] == 0),
        "goal": rows[:, GOAL].astype(np.int64),
        "module": rows[:, MODULE].astype(np.int64),
        "score": rows[:, SCORE].copy(),
    }
    return Trace(name, np.cumsum(rows[:, EFFORT]) / speed, positions, signals)
