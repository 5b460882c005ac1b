"""Compares groups of levels by what agents do in them."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import combinations, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from levelscope.lenses.explore.dtw import dtw_matrix
from levelscope.lenses.explore.rules import PAPER_SIDE, Rules
from levelscope.lenses.explore.runs import METRICS, run_agent
from levelscope.lenses.explore.setup import checked_ground, perception_of, set_up
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import naming
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import task
from levelscope.space.navgrid import side_of

SIGNIFICANCE = 0.05
MOST_RUNS_WARPED = 10  # of each agent
_TEST_COLUMNS = ["agent", "metric", "first", "second", "first_mean", "second_mean", "t", "p", "cohens_d"]


class _Walked(NamedTuple):
    measures: list[dict[str, Any]]
    distances: list[dict[str, Any]]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Comparison:
    """`runs` has a row for each run, and `dtw` for each two runs in a level."""

    runs: pd.DataFrame
    dtw: pd.DataFrame
    settings: dict[str, Any]
    level_notes: dict[str, list[str]]
    report: Path | None = None

    @property
    def groups(self) -> list[str]:
        return list(self.runs["group"].unique())

    @property
    def agents(self) -> list[str]:
        return list(self.runs["agent"].unique())

    @cached_property
    def levels(self) -> pd.DataFrame:
        """The mean of each agent's runs in each level."""
        return self.runs.groupby(["group", "level", "agent"], sort=False)[list(METRICS)].mean().reset_index()

    @cached_property
    def by_level(self) -> bool:
        """Whether a level is one sample. If some group has only one, a run is."""
        return bool(self.runs.groupby("group")["level"].nunique().min() > 1)

    def samples(self, group: str, agent: str, metric: str) -> Array:
        table = self.levels if self.by_level else self.runs
        return table.loc[(table["group"] == group) & (table["agent"] == agent), metric].to_numpy(float)

    def differences(self, first: str, second: str, agent: str, metric: str) -> Array:
        """Groups of one size are paired in order. Otherwise each sample is set against each."""
        one, other = self.samples(first, agent, metric), self.samples(second, agent, metric)
        differences = one - other if len(one) == len(other) else np.subtract.outer(one, other).ravel()
        return np.asarray(differences[~np.isnan(differences)])

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A t-test for each agent, metric and two groups, with Bonferroni's correction for them all."""
        rows = [
            (agent, metric, *pair, *welch(*(self.samples(group, agent, metric) for group in pair)))
            for pair, agent, metric in product(combinations(self.groups, 2), self.agents, METRICS)
        ]
        tests = pd.DataFrame(rows, columns=_TEST_COLUMNS)
        corrected = (tests["p"].astype(float) * len(tests)).clip(upper=1)
        return tests.assign(p_bonferroni=corrected, significant=corrected < SIGNIFICANCE)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The levels by the coverage of the utility agent, or else of the first."""
        agent = "utility" if "utility" in self.agents else self.agents[0]
        ranked = self.levels[self.levels["agent"] == agent].sort_values("coverage", ascending=False, kind="stable")
        ranked.insert(0, "rank", ranked["coverage"].rank(method="min", ascending=False).astype(int))
        return ranked.reset_index(drop=True)

    @property
    def notes(self) -> list[str]:
        notes = [f"All levels share one scale for the paper's distances: {self.settings['distance_scale']:.3g}."]
        if len(self.groups) > 1 and not self.by_level:
            notes.append(
                "A group has one level, so each run is a sample: the tests speak of these levels only. See --runs."
            )
        if self.level_notes:
            notes.append(f"Levels with notes of their own, in the report and in --json: {len(self.level_notes)}.")
        return notes

    def to_json(self) -> dict[str, Any]:
        tables = {name: records(getattr(self, name)) for name in ("tests", "ranking", "runs", "dtw")}
        ending = {"level_notes": self.level_notes, "notes": self.notes, "report": self.report and str(self.report)}
        return tables | {"distance_scale": self.settings["distance_scale"]} | ending


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def welch(one: Array, other: Array) -> tuple[float, float, float, float, float]:
    """The two means, t, its two-sided p, and Cohen's d. With too few samples, or no spread, the last three are NaN."""
    one, other = one[~np.isnan(one)], other[~np.isnan(other)]
    first, second = (float(sample.mean()) if len(sample) else math.nan for sample in (one, other))
    counts = np.array([len(one), len(other)])
    if counts.min() < 2 or max(np.ptp(one), np.ptp(other)) < 1e-12:
        return first, second, math.nan, math.nan, math.nan
    variances = np.array([one.var(ddof=1), other.var(ddof=1)])
    errors = variances / counts
    t, freedom = (first - second) / math.sqrt(errors.sum()), errors.sum() ** 2 / (errors**2 / (counts - 1)).sum()
    pooled = math.sqrt(np.average(variances, weights=counts - 1))
    return first, second, t, float(2 * stdtr(freedom, -abs(t))), (first - second) / pooled


def compare_groups(
    groups: Mapping[str, Mapping[str, Level]],
    plans: Sequence[tuple[str, int, int]],
    rules: Rules,
    partial: bool,
    jobs: Jobs,
) -> Comparison:
    """`groups` holds each group's levels by name."""
    named = [(group, name, level) for group, levels in groups.items() for name, level in levels.items()]
    sides = []
    for _, name, level in named:
        with naming(level.path or name):
            sides.append(side_of(level))
    rules = replace(rules, distance_scale=rules.distance_scale or min(1.0, max(sides) / PAPER_SIDE))
    runs, distances, notes = [], [], dict[str, list[str]]()
    # Each level has chance of its own, so that the samples are independent.
    travels = isinstance(jobs, Executor)
    batches = (
        (level.in_memory() if travels else level, [(a, n, seed * 1_000_003 + at) for a, n, seed in plans])
        for at, (_, _, level) in enumerate(named)
    )
    with task("Exploring levels", len(named)) as advance:
        for (group, name, _), walked in zip(named, map_batches(_walk, (rules, partial), batches, jobs), strict=True):
            runs += [{"group": group, "level": name} | row for row in walked.measures]
            distances += [{"group": group, "level": name} | row for row in walked.distances]
            notes |= {f"{group}/{name}": walked.notes} if walked.notes else {}
            advance(1)
    table = pd.DataFrame(runs).astype({"inspection": float})
    columns = ["group", "level", "first_agent", "first_run", "second_agent", "second_run", "dtw"]
    settings = {"seed": plans[0][2]} | {
        key: value for key, value in rules.to_json().items() if value != 0 or key == "occlusion"
    }
    return Comparison(table, pd.DataFrame(distances, columns=columns), settings, notes)


def _walk(shared: tuple[Rules, bool], batch: tuple[Level, list[tuple[str, int, int]]]) -> _Walked:
    (rules, partial), (level, plans) = shared, batch
    stage = set_up(perception_of(checked_ground(level), rules), None, None, partial=partial)
    runs = [run_agent(stage, plan) for plan in plans]
    warped = [run for run in runs if run.number <= MOST_RUNS_WARPED]
    matrix = dtw_matrix([run.trace for run in warped])
    distances = [
        {
            "first_agent": a.agent,
            "first_run": a.number,
            "second_agent": b.agent,
            "second_run": b.number,
            "dtw": matrix[i, j],
        }
        for (i, a), (j, b) in combinations(enumerate(warped), 2)
    ]
    return _Walked([run.measures() for run in runs], distances, stage.notes)
