"""Runs agents through a level, and measures their walks or anyone's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from levelscope.lenses.explore.baselines import run_naive, run_random
from levelscope.lenses.explore.curious import run_curious
from levelscope.lenses.explore.motives import draw_motives
from levelscope.lenses.explore.novelty import Watched, footsteps, visits, watch
from levelscope.lenses.explore.rules import AGENTS
from levelscope.lenses.explore.scanning import NO_GOAL
from levelscope.lenses.explore.setup import ExploreSetup
from levelscope.lenses.explore.trail import Trail, headings_of, trace_of
from levelscope.lenses.explore.utility import run_utility
from levelscope.model.axes import LevelAxes
from levelscope.model.field import Field
from levelscope.model.objects import SPECIAL_TAGS, LevelObject
from levelscope.model.trace import Trace
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import require_range, unknown
from levelscope.runtime.results import Brief

METRICS = ("coverage", "inspection", "novelty_mean", "novelty_std", "novelty_max")
MAX_RUNS = 10_000
_RUNNERS = dict(zip(AGENTS, (run_utility, run_naive, run_random, run_curious), strict=True))


class Goal(NamedTuple):
    seconds: float  # when it was chosen
    object: str
    module: str
    score: float
    outcome: str  # visited, left (for a better goal, or at the time limit), or no path
    at: tuple[float, float, float]


class Moment(NamedTuple):
    """An agent at one time, for playing a run back."""

    position: Array
    heading: float  # degrees clockwise from north, which is -z
    goal: int | None  # among the level's objects
    module: str | None
    score: float
    words: str


@dataclass(frozen=True, eq=False)
class Run(Brief):
    """One walk and its measures. `seen_at` and `visited_at` are seconds by object, and infinite for never."""

    agent: str
    number: int
    trace: Trace
    coverage: float
    inspection: float | None
    novelty: Array  # one value a second
    path_length: float
    reached_end: bool
    seen_at: Array
    visited_at: Array
    time_spent: Field  # seconds in each coverage cell that it entered
    objects: tuple[LevelObject, ...]
    goals: tuple[Goal, ...] = ()
    reasons: tuple[str, ...] = ()

    @property
    def game_seconds(self) -> float:
        return self.trace.seconds

    @property
    def novelty_mean(self) -> float:
        return float(self.novelty.mean())

    @property
    def novelty_std(self) -> float:
        return float(self.novelty.std())

    @property
    def novelty_max(self) -> float:
        return float(self.novelty.max())

    def measures(self) -> dict[str, Any]:
        names = (*METRICS, "path_length", "game_seconds", "reached_end")
        return {"agent": self.agent, "run": self.number} | {name: getattr(self, name) for name in names}

    def to_json(self) -> dict[str, Any]:
        return self.measures() | {"goals": [goal._asdict() for goal in self.goals]}

    def moment(self, seconds: float) -> Moment:
        trace, signals = self.trace, self.trace.signals
        row = min(max(int(np.searchsorted(trace.times, seconds)), 1), len(trace.times) - 1)
        position = trace.positions_at(np.array([seconds]))[0]
        heading = float((signals["heading"] if "heading" in signals else headings_of(trace.positions))[row])
        if "goal" not in signals:
            return Moment(position, heading, None, None, 0, "Walking")
        goal, module, score = int(signals["goal"][row]), int(signals["module"][row]), float(signals["score"][row])
        reason = None if module == NO_GOAL else self.reasons[module]
        if goal != NO_GOAL:
            words = f"Going to {self.objects[goal].name}: {str(reason).replace('_', ' ')}, score {score:.2f}"
        elif reason == "unknown ground":
            words = "Heading for unknown ground"
        else:
            words = "Drifting toward the end" if self.agent == "random" else "Going to the end"
        return Moment(position, heading, None if goal == NO_GOAL else goal, reason, score, words)


def planned_runs(agents: str | Sequence[str], runs: int, seed: int, profile: str) -> list[tuple[str, int, int]]:
    """Checks the request, and gives each run's agent, number and seed."""
    require_range("runs", runs, 1, MAX_RUNS)
    require_range("seed", seed, 0)
    draw_motives(profile, np.random.default_rng(0))
    listed = agents if isinstance(agents, str) else ",".join(agents)
    names = list(dict.fromkeys(filter(None, listed.lower().replace(" ", "").split(","))))
    names = list(AGENTS) if "all" in names else names
    require_range("the number of agents", len(names), 1)
    for name in names:
        if name not in AGENTS:
            raise unknown("agent", name, AGENTS)
    return [(name, number, seed) for name in names for number in range(1, runs + 1)]


def run_agent(setup: ExploreSetup, plan: tuple[str, int, int], watching: bool = True) -> Run:
    """`plan` is the agent, the run's number and the seed, which together fix the result.

    The first run of seed 0 is the paper's, from the very start. Every other run is varied, or the agents that draw on
    no chance would walk the same way each time.
    """
    agent, number, seed = plan
    if (seed, number) != (0, 1):
        setup = setup.varied(np.random.default_rng([seed, number]))
    trail = _RUNNERS[agent](setup, np.random.default_rng([seed, AGENTS.index(agent), number]))
    run = measure_walk(setup, trace_of(f"{agent} {number}", trail.rows, setup.level.body.speed), watching)
    seen_at = run.seen_at if trail.seen_at is None else np.minimum(run.seen_at, trail.seen_at)
    reached_end = bool(trail.reached_end and setup.end_is_true)
    changes = {
        "goals": _goals(run, trail, setup.level.axes),
        "reasons": trail.reasons,
        "seen_at": seen_at,
        "reached_end": reached_end,
    }
    return replace(run, agent=agent, number=number, **changes)  # type: ignore[arg-type]


def measure_walk(setup: ExploreSetup, trace: Trace, watching: bool = True) -> Run:
    """The measures of any walk, such as a player's. Without `watching`, which is most of the work, novelty is NaN."""
    perception, size, frame = setup.perception, setup.rules.coverage_cell, setup.grid.frame
    unseen = np.full(len(setup.level.objects), np.inf)
    watched = watch(perception, trace) if watching else Watched(trace.times[:1], np.array([np.nan]), unseen)
    steps = footsteps(trace, max(min(size, setup.rules.visit_distance) / 4, frame.cell))
    visited_at, reachable = visits(perception, steps), perception.reachable_cells
    x, z = np.floor((steps[:, [0, 2]] - perception.coverage_corner) / size).astype(np.int64).T
    inside = (x >= 0) & (x < len(reachable)) & (z >= 0) & (z < reachable.shape[1])
    cells, cell_of = np.unique((x * reachable.shape[1] + z)[inside], return_inverse=True)
    seconds, heights = (
        np.bincount(cell_of, column[inside]) for column in (np.diff(steps[:, 3], prepend=steps[0, 3]), steps[:, 1])
    )
    middles = (np.stack(np.unravel_index(cells, reachable.shape), axis=1) + 0.5) * size + perception.coverage_corner
    to_end = np.linalg.norm(trace.positions[-1] - setup.grid.surface.positions(setup.end))
    return Run(
        agent=trace.name,
        number=1,
        trace=trace,
        coverage=float(reachable.ravel()[cells].sum() / reachable.sum()),
        inspection=_inspection(setup, visited_at),
        novelty=watched.novelty,
        path_length=float(trace.signals["walked"][-1]) if "walked" in trace.signals else trace.length,
        reached_end=bool(to_end <= setup.rules.visit_distance and setup.end_is_true),
        seen_at=np.minimum(watched.seen_at, visited_at),
        visited_at=visited_at,
        time_spent=Field("seconds", np.insert(middles, 1, heights / np.bincount(cell_of), axis=1), seconds),
        objects=setup.level.objects,
    )


def _inspection(setup: ExploreSetup, visited_at: Array) -> float | None:
    """Each tagged object counts for itself, and the rest count once for each type. The backdrop does not count."""
    objects, in_play = setup.level.objects, ~setup.space.backdrop
    if not in_play.any():
        return None
    special = np.array([not thing.tags.isdisjoint(SPECIAL_TAGS) for thing in objects])
    items = np.where(special, -1 - np.arange(len(objects)), setup.perception.senses.objects.types)
    return len(np.unique(items[in_play & np.isfinite(visited_at)])) / len(np.unique(items[in_play]))


def _goals(run: Run, trail: Trail, axes: LevelAxes) -> tuple[Goal, ...]:
    signals, times = run.trace.signals, run.trace.times
    starts = np.flatnonzero(np.diff(signals["goal"], prepend=NO_GOAL))
    chosen = [(thing, at, module, score, "no path") for thing, at, module, score in trail.dropped]
    for start, stop in zip(starts, [*starts[1:], len(times)], strict=False):
        if (thing := signals["goal"][start]) != NO_GOAL:
            outcome = "visited" if run.visited_at[thing] <= times[stop - 1] + 1e-6 else "left"
            chosen.append((thing, times[start - 1], signals["module"][start], signals["score"][start], outcome))
    return tuple(
        Goal(
            float(at),
            run.objects[thing].name,
            trail.reasons[module],
            float(score),
            outcome,
            axes.shown(run.objects[thing].foot),
        )
        for thing, at, module, score, outcome in sorted(chosen, key=lambda goal: round(goal[1], 6))
    )
