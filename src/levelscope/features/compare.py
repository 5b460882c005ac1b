"""Compares groups of levels by what agents do in them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from itertools import combinations, count, islice, product
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias, Unpack

import numpy as np
import pandas as pd
from scipy.special import stdtr

from levelscope.examples import example_path
from levelscope.features.explore import Agents
from levelscope.features.settlement import DEFECTS, defects_of, settlement_of, values_of
from levelscope.features.subject import WALKABLE, LevelOptions, Source, Subject, is_level, open_subject, share_scale
from levelscope.lenses.explore.dtw import dtw_matrix
from levelscope.lenses.explore.rules import PAPER_SIDE, Rules
from levelscope.lenses.explore.runs import METRICS, planned_runs, run_agent
from levelscope.lenses.explore.setup import perception_of, set_up
from levelscope.model.level import Level
from levelscope.report.figures import INK, new_figure, png, styled
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.walks import AGENT_COLOURS, distance_picture
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, naming, require_range
from levelscope.runtime.files import name_of
from levelscope.runtime.notes import about, joined, see
from levelscope.runtime.options import Command, Line, Option, Out, Workers
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted, table_lines

Group: TypeAlias = Source | Sequence[Source]

SIGNIFICANCE = 0.05
MOST_RUNS_WARPED = 10  # of each agent
_SEEDS_APART = 1_000_003
_RANKS_SHOWN, _MOST_DRAWN, _MOST_LEVELS_DRAWN = 10, 6, 40
_SETTLEMENT_COLUMNS = ["Level", "Buildings", "Shut", "Floor out of reach", "Dark floor", "Off the road", "Road gaps"]
_TEST_COLUMNS = ["agent", "metric", "first", "second", "first_mean", "second_mean", "t", "p", "cohens_d"]


class _Walked(NamedTuple):
    measures: list[dict[str, Any]]
    distances: list[dict[str, Any]]
    notes: list[str]
    settlement: dict[str, Any] | None


@dataclass(frozen=True, eq=False)
class Comparison(Brief):
    """`runs` has a row for each run, and `dtw` for each two runs in a level.

    `settlements` has a row for each level with buildings: its measures, and the `defects` in words, worst first.
    """

    runs: pd.DataFrame
    dtw: pd.DataFrame
    settings: dict[str, Any]
    level_notes: dict[str, list[str]]
    report: Path | None = None
    settlements: list[dict[str, Any]] = field(default_factory=list)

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
        significant = (corrected < SIGNIFICANCE).astype("boolean").mask(corrected.isna())  # Unknown with no test.
        return tests.assign(p_bonferroni=corrected, significant=significant)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """By how little is broken in a settlement, and then by the coverage of the utility agent, or else the first."""
        agent = "utility" if "utility" in self.agents else self.agents[0]
        ranked = self.levels[self.levels["agent"] == agent]
        broken = {
            (one["group"], one["level"]): (one["unenterable_buildings"] or 0, len(one["defects"]))
            for one in self.settlements
        }
        rows = ranked[["group", "level", "coverage"]].itertuples(index=False)
        keys = [(*broken.get((group, level), (0, 0)), -coverage) for group, level, coverage in rows]
        ranked.insert(0, "rank", pd.Series(keys, ranked.index).rank(method="min").astype(int))
        return ranked.sort_values("rank", kind="stable").reset_index(drop=True)

    @property
    def test_count(self) -> int:
        """Those that had enough samples to give a result."""
        return int(self.tests["p"].notna().sum())

    @property
    def notes(self) -> list[str]:
        notes = [
            about(
                "scale", f"All levels share one scale for the paper's distances: {self.settings['distance_scale']:.3g}."
            )
        ]
        if len(self.groups) > 1 and not self.test_count:
            notes.append(
                about(
                    "statistics",
                    "A test needs two samples in each group: give more levels, or more runs. " + see("runs"),
                )
            )
        elif len(self.groups) > 1 and not self.by_level:
            notes.append(
                about(
                    "statistics",
                    "A group has one level, so each run is a sample: the tests speak of these levels only. "
                    + see("runs"),
                )
            )
        if self.level_notes:
            notes.append(
                about(
                    "levels", f"Levels with notes of their own, in the report and in the JSON: {len(self.level_notes)}."
                )
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        tables = {name: records(getattr(self, name)) for name in ("tests", "ranking", "runs", "dtw")}
        ending = {"level_notes": self.level_notes, "notes": self.notes, "report": self.report and str(self.report)}
        return {"settlements": self.settlements} | tables | {"distance_scale": self.settings["distance_scale"]} | ending


@public
def compare(
    groups: Annotated[Mapping[str, Group] | Sequence[Group], Option(metavar="GROUP", many=True)],
    *,
    agent: Agents = ("utility", "naive", "random"),
    runs: int = 1,
    partial: bool = False,
    rules: Rules | None = None,
    seed: int = 0,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[LevelOptions],
) -> Comparison:
    """Explore groups of levels, rank the levels, and test whether the groups differ.

    Args:
        groups: Each is a folder of levels or one level. From Python it may be a list, and a mapping names the groups.
        agent: Which agents walk: utility, naive, random, curious or all. By default the first three do.
        runs: How many times each agent walks each level.
        partial: If a level's end is out of reach, explore the part that is not.
        rules: How agents see and choose. All the levels get the same distances.
        seed: The same seed gives the same result.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.
        **options: How the levels are read and played. See `LevelOptions`.

    Returns:
        A Comparison, with tables of the `runs`, the `tests` and the `ranking`.

    Raises:
        InputError: A group is empty, or one of its levels cannot be explored.

    Example:
        >>> found = levelscope.compare(["example:valley", "example:keep"], agent="naive", partial=True)
        >>> len(found.runs)
        2
    """
    rules = rules or Rules()
    plans = planned_runs(agent, runs, seed, rules.profile)
    given = [groups] if isinstance(groups, str | Path | Level) else groups
    members = list(given.values() if isinstance(given, Mapping) else given)
    require_range("the number of groups", len(members), 1)
    names = list(given) if isinstance(given, Mapping) else _unique([_group_name(group) for group in members])
    opened = {name: _levels_in(group, options) for name, group in zip(names, members, strict=True)}
    report = open_report(out, [file for levels in opened.values() for one in levels.values() for file in one.files])
    result = _walk_all(opened, plans, rules, partial, jobs)
    return replace(result, report=_write_report(report, result)) if report else result


def _group_name(group: Group) -> str:
    if isinstance(group, Level):
        return group.name
    return name_of(example_path(group)) if isinstance(group, str | Path) else "group"


def _unique(names: list[str]) -> list[str]:
    """Names that are shared get numbers, skipping any that another has already."""
    uses, taken, unique = Counter(names), set(names), list[str]()
    for name in names:
        numbered = (f"{name} {number}" for number in count(1))
        unique.append(name if uses[name] == 1 else next(new for new in numbered if new not in taken))
        taken.add(unique[-1])
    return unique


def _levels_in(group: Any, options: LevelOptions) -> dict[str, Subject]:
    sources: list[Any] = list(group) if isinstance(group, list | tuple) else [group]
    if isinstance(group, str | Path) and Path(group).is_dir() and not is_level(Path(group)):
        with naming(group):
            sources = sorted(filter(is_level, Path(group).iterdir()), key=lambda path: path.name.casefold())
    if not sources:
        raise InputError(f"{group}: it holds no levels")
    subjects = [open_subject(source, options, kinds=WALKABLE) for source in sources]
    return dict(zip(_unique([subject.name for subject in subjects]), subjects, strict=True))


def _walk_all(
    groups: Mapping[str, Mapping[str, Subject]],
    plans: Sequence[tuple[str, int, int]],
    rules: Rules,
    partial: bool,
    jobs: Jobs,
) -> Comparison:
    named = [(group, name) for group, levels in groups.items() for name in levels]
    subjects = [groups[group][name] for group, name in named]
    scale = min(share_scale(subjects, jobs).side / PAPER_SIDE, max(subject.level.unit for subject in subjects))
    rules = replace(rules, distance_scale=rules.distance_scale or scale)

    def batches() -> Iterator[tuple[Subject, list[tuple[str, int, int]]]]:
        """Each level of a group has a seed of its own, so that the samples are independent."""
        for levels in groups.values():
            for at, subject in enumerate(levels.values()):
                seeded = [(agent, number, seed + at * _SEEDS_APART) for agent, number, seed in plans]
                yield subject.in_memory() if isinstance(jobs, Executor) else subject, seeded

    runs, distances, settlements, notes = [], [], [], dict[str, list[str]]()
    with task("Exploring levels", len(named)) as advance:
        for (group, name), walked in zip(named, map_batches(_walk, (rules, partial), batches(), jobs), strict=True):
            runs += [{"group": group, "level": name} | row for row in walked.measures]
            distances += [{"group": group, "level": name} | row for row in walked.distances]
            notes |= {f"{group}/{name}": walked.notes} if walked.notes else {}
            settlements += [{"group": group, "level": name} | walked.settlement] if walked.settlement else []
            advance(1)
    table = pd.DataFrame(runs).astype({"inspection": float})
    columns = ["group", "level", "first_agent", "first_run", "second_agent", "second_run", "dtw"]
    settings = {"seed": plans[0][2]} | {
        key: value for key, value in rules.to_json().items() if value != 0 or key == "occlusion"
    }
    return Comparison(table, pd.DataFrame(distances, columns=columns), settings, notes, settlements=settlements)


def _walk(shared: tuple[Rules, bool], batch: tuple[Subject, list[tuple[str, int, int]]]) -> _Walked:
    (rules, partial), (subject, plans) = shared, batch
    setup = set_up(perception_of(subject.space, rules), partial=partial)
    found, settlement = settlement_of(subject), None
    if found and found.buildings:
        settlement = values_of(found) | {"defects": [defect.words for defect in defects_of(found)]}
    subject.prepared = None  # Many levels would fill the memory.
    runs = [run_agent(setup, plan) for plan in plans]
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
    return _Walked([run.measures() for run in runs], distances, setup.notes, settlement)


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def welch(one: Array, other: Array) -> tuple[float, float, float, float, float]:
    """The two means, t, its two-sided p, and Cohen's d. What too few samples or no spread leave open is NaN."""
    one, other = one[~np.isnan(one)], other[~np.isnan(other)]
    first, second = (float(sample.mean()) if len(sample) else math.nan for sample in (one, other))
    counts = np.array([len(one), len(other)])
    if counts.min() < 2:
        return first, second, math.nan, math.nan, math.nan
    if max(np.ptp(one), np.ptp(other)) < 1e-12:  # Every sample of a group is the same, so any difference is certain.
        return (first, second, 0, 1, 0) if abs(first - second) < 1e-12 else (first, second, math.nan, 0, math.nan)
    variances = np.array([one.var(ddof=1), other.var(ddof=1)])
    errors = variances / counts
    t, freedom = (first - second) / math.sqrt(errors.sum()), errors.sum() ** 2 / (errors**2 / (counts - 1)).sum()
    pooled = math.sqrt(np.average(variances, weights=counts - 1))
    return first, second, t, float(2 * stdtr(freedom, -abs(t))), (first - second) / pooled


def tests_text(result: Comparison) -> Iterator[Line]:
    for pair, tests in result.tests.groupby(["first", "second"], sort=False):
        columns = ["agent", "metric", "first_mean", "second_mean", "cohens_d", "p", "p_bonferroni", "significant"]
        header = ("Agent", "Metric", *map(str, pair), "Cohen's d", "p", "corrected", "Differs")
        shown = tests[columns].astype(object)
        shown.loc[tests["p"].isna(), "significant"] = None
        width = len(header) if result.test_count else 4  # With no tests, only the means are shown.
        yield ""
        yield from table_lines(header[:width], shown.to_numpy()[:, :width].tolist())


def _settlement_rows(result: Comparison) -> list[list[Any]]:
    """The most broken first."""
    order = sorted(result.settlements, key=lambda one: (-(one["unenterable_buildings"] or 0), -len(one["defects"])))
    return [[_title_of(one), one["buildings"], *(one[name] for name in DEFECTS), one["defects"]] for one in order]


def _title_of(level: dict[str, Any]) -> str:
    return str(level["level"] if level["group"] == level["level"] else f"{level['group']}/{level['level']}")


def _settlements_text(result: Comparison) -> Iterator[Line]:
    rows = _settlement_rows(result)
    if rows:
        yield f"Something is broken in {sum(bool(row[-1]) for row in rows):,} of {counted(len(rows), 'settlement')}."
        yield from table_lines(_SETTLEMENT_COLUMNS, [row[:-1] for row in rows[:_RANKS_SHOWN]])
        for name, *_, defects in rows[:_MOST_DRAWN]:
            yield from [f"\nIn {name}:"] if defects else []
            yield from (f"  {words[0].upper()}{words[1:]}." for words in defects[:_RANKS_SHOWN])
            if len(defects) > _RANKS_SHOWN:
                yield f"  and {len(defects) - _RANKS_SHOWN:,} more, in --json and --out"
        yield ""


def _text(result: Comparison) -> Iterator[Line]:
    yield from _settlements_text(result)
    tests = f", {counted(result.test_count, 'test')}" if result.test_count else ""
    yield f"{counted(len(result.ranking), 'level')} in {counted(len(result.groups), 'group')}{tests}"
    yield from tests_text(result)
    yield ""
    ranking = result.ranking[["rank", "group", "level", "coverage", "inspection"]].head(_RANKS_SHOWN)
    yield from table_lines([name.capitalize() for name in ranking.columns], ranking.astype(object).to_numpy().tolist())


def _write_report(report: Report, result: Comparison) -> Path:
    report.json("result.json", result.to_json())
    report.facts({"Groups": len(result.groups), "Levels": len(result.ranking)} | facts_of_tests(result))
    if rows := _settlement_rows(result):
        report.heading("What is broken")
        report.table([row[:-1] for row in rows], _SETTLEMENT_COLUMNS)
        if defects := [(row[0], words) for row in rows for words in row[-1]]:
            report.table(defects, ["Level", "What is wrong"])
    report.notes(result.notes)
    add_comparison(report, result)
    if result.level_notes:
        report.heading("Notes on the levels")
        noted = [(level, joined(" ", notes)) for level, notes in result.level_notes.items()]
        report.table(pd.DataFrame(noted, columns=["Level", "Notes"]))
    return report.finish("compare", f"Comparing {', '.join(result.groups[:_MOST_DRAWN])}", result.settings)


def facts_of_tests(result: Comparison) -> dict[str, int]:
    facts = {"Tests": result.test_count, "Significant after correction": int(result.tests["significant"].sum())}
    return facts if result.test_count else {}


def _titled(table: pd.DataFrame) -> pd.DataFrame:
    names = {"p_bonferroni": "p, corrected", "cohens_d": "Cohen's d", "t": "t", "p": "p"}
    return table.rename(columns=lambda name: names.get(name, name.replace("_", " ").capitalize()))


def add_comparison(report: Report, result: Comparison) -> None:
    for name in ("runs", "tests", "ranking", "dtw"):
        report.csv(f"{name}.csv", getattr(result, name))
    if result.test_count:
        report.heading("Do the groups differ?")
        report.text(
            f"Welch's t-tests, with each {'level' if result.by_level else 'run'} as one sample. The corrected p is"
            " Bonferroni's, for all the tests. Cohen's d is the difference in standard deviations; 0.8 is large."
        )
        report.table(_titled(result.tests))
    for number, pair in enumerate(islice(combinations(result.groups, 2), _MOST_DRAWN if result.test_count else 0), 1):
        caption = f"{pair[0]} minus {pair[1]}. Groups of one size are paired in the order of their names."
        report.picture(f"differences-{number}.png", _differences_picture(result, *pair), caption)
    report.heading("Ranking")
    report.table(_titled(result.ranking))
    if len(result.dtw):
        report.heading("How unlike the paths are")
        pairs = result.dtw["first_agent"] + " and " + result.dtw["second_agent"]
        for number, group in enumerate(result.groups[:_MOST_DRAWN], 1):
            rows = result.dtw.assign(pair=pairs)[result.dtw["group"] == group]
            means = rows.pivot_table("dtw", "level", "pair", sort=False).head(_MOST_LEVELS_DRAWN)
            picture = distance_picture(means.to_numpy(), list(means.index), list(means.columns), group)
            report.picture(
                f"dtw-{number}.png", picture, f"The mean DTW distance between runs in each level of {group}."
            )


def _differences_picture(result: Comparison, first: str, second: str) -> bytes:
    with styled():
        figure = new_figure(10.3, 1.7 * len(result.agents) + 0.5)
        panels = figure.subplots(len(result.agents), len(METRICS), sharex="col", sharey=True, squeeze=False)
        for column, metric in zip(panels.T, METRICS, strict=True):
            samples = [result.differences(first, second, agent, metric) for agent in result.agents]
            widest = 1.05 * abs(np.concatenate(samples)).max(initial=0) or 1
            for axes, agent, values in zip(column, result.agents, samples, strict=True):
                axes.hist(values, np.linspace(-widest, widest, 21), color=AGENT_COLOURS[agent], alpha=0.85)
                axes.axvline(0, color=INK, linewidth=0.8)
                axes.locator_params(axis="y", nbins=4, integer=True)
                axes.set_ylabel(agent if metric == METRICS[0] else "")
            column[0].set_title(metric.replace("_", " ").capitalize())
        return png(figure)


COMMANDS = [Command(compare, _text, html=preview(_write_report))]
