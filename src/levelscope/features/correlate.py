"""Rank correlations between generators' mean isovist metrics and their judges' scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np
import pandas as pd
from scipy import stats

from levelscope.features.isovist import isovist
from levelscope.features.subject import BodyOptions, Source, is_level
from levelscope.formats.tables.table import TableSource, files_among, read_table
from levelscope.formats.text import plain_name
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.report.figures import INK, new_figure, png, styled
from levelscope.report.folder import Report, open_report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike, name_of
from levelscope.runtime.notes import about
from levelscope.runtime.options import AREA, Command, Length, Line, Option, Out, Workers
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import table_lines

LEAST_GENERATORS = 3
SIGNIFICANT = 0.05
_EXACT_UP_TO = 8  # With so few, the usual t approximation calls a perfect order certain.
_NAME_COLUMNS = ("generator", "entry", "name")


@dataclass(frozen=True, eq=False)
class Correlations(Brief):
    """`means` and `scores` have a row for each generator. The other tables are metrics by criteria."""

    means: pd.DataFrame
    scores: pd.DataFrame
    spearman: pd.DataFrame
    p: pd.DataFrame
    p_holm: pd.DataFrame
    notes: list[str]
    report: Path | None = None

    @property
    def tests(self) -> int:
        return int(self.p.notna().to_numpy().sum())

    def to_json(self) -> dict[str, Any]:
        tables = {"means": self.means, "spearman": self.spearman, "p": self.p, "p_holm": self.p_holm}
        return {
            "generators": len(self.means),
            "tests": self.tests,
            **{
                name: table.astype(object).where(table.notna(), None).to_dict("index") for name, table in tables.items()
            },
            "notes": self.notes,
            "report": self.report and str(self.report),
        }


@public
def correlate(
    worlds: TableSource | Mapping[str, Source | Sequence[Source]],
    scores: PathLike | pd.DataFrame,
    *,
    sample: Annotated[float | None, Option(metavar="SHARE")] = None,
    area: Annotated[Sequence[float] | None, Option(metavar=AREA)] = None,
    radius: Length = None,
    steps: int = 10,
    seed: int = 0,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[BodyOptions],
) -> Correlations:
    """Correlate each generator's mean isovist metrics, over the viewpoints of all its levels, with its scores.

    Args:
        worlds: Each generator's levels: a folder with an entry for each generator, a table with the columns generator
            and level, or a mapping.
        scores: A table with a row for each generator and a column for each criterion.
        sample: The share of the places at each height to measure, as in `isovist`; 1 takes all.
        area: Take viewpoints only here. The rest of each level is still seen.
        radius: How far the eye sees. By default it is 256 for a body 2 high.
        steps: The length of the walk that gives reachability, in blocks.
        seed: The same seed gives the same result.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.
        **options: How the levels are read and played. See `BodyOptions`.

    Returns:
        Correlations, with Spearman's correlation and its p-values for each metric and criterion.

    Raises:
        InputError: A level cannot be measured, a generator has no scores, or there are fewer than three generators.

    Example:
        >>> import pandas
        >>> halls = {f"{side} wide": levelscope.Scene(side, side) for side in (10, 20, 40)}
        >>> scores = pandas.DataFrame({"generator": list(halls), "grandeur": [1, 2, 3]})
        >>> found = levelscope.correlate(halls, scores, radius=32)
    """
    given: Mapping[str, Any] = worlds if isinstance(worlds, Mapping) else read_groups(worlds)
    groups = {name: some if isinstance(some, list | tuple) else [some] for name, some in given.items()}
    judged = read_scores(scores)
    rows = _rows_of(list(groups), judged)
    notes = [about("reading", f"No level for the scores of {name}.") for name in judged.index if name not in rows]
    tables = [path for path in files_among(worlds, scores) if path.is_file()]
    report = open_report(out, tables)
    settings: dict[str, Any] = {"sample": sample, "area": area, "radius": radius, "steps": steps, "seed": seed}
    means = {}
    with task("Measuring generators", sum(map(len, groups.values()))) as advance:
        for generator, levels in groups.items():
            sums, counts = 0, 0
            for level in levels:
                result = isovist(level, jobs=jobs, **settings, **options)
                # A large level gives a smaller share of its places, so each of its viewpoints stands for more.
                table, share = result.table[list(METRICS)], result.settings["sample"]
                sums, counts = sums + table.sum() / share, counts + table.count() / share
                notes += [f"{generator}, {result.level.name}: " + note for note in result.notes]
                if report:
                    report.add_inputs(result.level.files)
                advance(1)
            means[generator] = sums / counts
    found = correlations(pd.DataFrame(means).T, judged.loc[rows].set_axis(list(groups)).astype(float), notes)
    return replace(found, report=_write_report(report, found, settings)) if report else found


def _rows_of(generators: list[str], scores: pd.DataFrame) -> list[str]:
    """The row of scores for each generator."""
    rows = []
    for generator in generators:
        matching = [name for name in scores.index if entry_key(str(name)) == entry_key(str(generator))]
        if len(matching) != 1 or matching[0] in rows:
            names = ", ".join(map(str, matching or scores.index))
            raise InputError(f"the generator {generator!r} needs one row of scores of its own; the table has: {names}")
        rows += matching
    if len(rows) < LEAST_GENERATORS:
        raise InputError(f"a correlation needs at least {LEAST_GENERATORS} generators, and there are {len(rows)}")
    return rows


def entry_key(name: str) -> str:
    """What a folder's name and a row's name must share: `Team A` is `team_a`, and `07` is `7`."""
    return "_".join(part.lstrip("0") or "0" for part in plain_name(name.removesuffix(".0")).split("_"))


def read_groups(source: TableSource) -> dict[str, list[Path]]:
    """From a table with the columns generator and level, or a folder with a level or a folder of levels for each."""
    groups, (path,) = defaultdict(list), files_among(source) or [Path("the table")]
    if path.is_dir():
        with naming(path):
            for entry in sorted(path.iterdir()):
                if is_level(entry):
                    groups[name_of(entry)].append(entry)
                elif levels := [level for level in sorted(entry.glob("*")) if is_level(level)]:
                    groups[name_of(entry)] += levels
    else:
        table = read_table(source, required=("generator", "level"))
        for generator, level in zip(table.texts("generator"), table.texts("level"), strict=True):
            groups[generator].append(path.parent / level.replace("\\", "/"))
    if not groups:
        raise InputError(f"{path}: found no levels in it")
    return dict(groups)


def read_scores(source: TableSource) -> pd.DataFrame:
    """A row for each generator, by name, and a column for each criterion. One generator's rows are averaged."""
    if isinstance(source, pd.DataFrame) and not any(plain_name(str(name)) in _NAME_COLUMNS for name in source):
        return source  # Its index has the names.
    table = read_table(source)
    name_column = next((name for name in _NAME_COLUMNS if name in table.header), table.header[0])
    criteria = [name for name in table.header if name not in (name_column, "", "judge") and table.has_numbers(name)]
    if not criteria:
        raise InputError(f"{table.path}: it has no column of scores beside {name_column!r}")
    scores = pd.DataFrame({name: table.numbers(name, gaps=True) for name in criteria}, index=table.texts(name_column))
    return scores.dropna(how="all").groupby(level=0, sort=False).mean()


def correlations(means: pd.DataFrame, scores: pd.DataFrame, notes: list[str]) -> Correlations:
    """The two tables have the same generators in the same order."""
    pairs = np.array([[_spearman(metric, score) for score in scores.to_numpy().T] for metric in means.to_numpy().T])
    rho, p = pairs[..., 0], pairs[..., 1]
    spearman, raw, corrected = (pd.DataFrame(table, means.columns, scores.columns) for table in (rho, p, holm(p)))
    return Correlations(means, scores, spearman, raw, corrected, notes)


def _spearman(first: Array, second: Array) -> tuple[float, float]:
    known = ~(np.isnan(first) | np.isnan(second))
    first, second = stats.rankdata(first[known]), stats.rankdata(second[known])
    if len(first) < LEAST_GENERATORS or not np.ptp(first) or not np.ptp(second):
        return np.nan, np.nan
    rho, p = stats.spearmanr(first, second)
    if len(first) <= _EXACT_UP_TO:
        centred = second - second.mean()
        p = np.mean(abs(np.array(list(permutations(first))) @ centred) >= abs(first @ centred) - 1e-9)
    return float(rho), float(p)


def holm(p: Array) -> Array:
    """Holm's correction of p-values for their number. NaN is a test that was not made."""
    order = np.argsort(p, axis=None)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(p.size, np.nan)
    corrected[order] = np.maximum.accumulate(p.ravel()[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected.reshape(p.shape)


def _text(result: Correlations) -> Iterator[Line]:
    yield f"{len(result.means)} generators, {result.tests} tests"
    for title, table in (("Spearman", result.spearman), ("p", result.p), ("p, corrected (Holm)", result.p_holm)):
        yield ""
        yield from table_lines((title, *table.columns), table.itertuples())


def _write_report(report: Report, result: Correlations, settings: Mapping[str, Any]) -> Path:
    holding = int((result.p_holm < SIGNIFICANT).to_numpy().sum())
    report.facts({"Generators": len(result.means), "Tests": result.tests, "Significant after correction": holding})
    report.text(
        "Spearman's correlation is 1 where a metric ranks the generators just as the judges did, and -1 where it ranks"
        f" them the other way round. Of {result.tests} tests, about {result.tests * SIGNIFICANT:.0f} would pass"
        f" p < {SIGNIFICANT} by chance, so trust the p-values with Holm's correction."
    )
    report.notes(result.notes)
    caption = f"Spearman's correlation. * marks p < {SIGNIFICANT}, and ** the same after correction."
    report.picture("spearman.png", _matrix(result), caption)
    tables = [
        ("spearman", "Spearman's correlation", result.spearman, "metric"),
        ("p", "p-values", result.p, "metric"),
        ("p_holm", "p-values with Holm's correction", result.p_holm, "metric"),
        ("means", "Each generator's means", result.means, "generator"),
    ]
    for name, title, table, row_name in tables:
        labelled = table.rename_axis(row_name).reset_index(allow_duplicates=True)
        report.csv(f"{name}.csv", labelled)
        report.heading(title)
        report.table(labelled)
    return report.finish("correlate", "Isovist metrics against the judges", settings)


def _matrix(result: Correlations) -> bytes:
    rho = result.spearman.to_numpy()
    stars = (result.p < SIGNIFICANT).to_numpy(int) + (result.p_holm < SIGNIFICANT).to_numpy(int)
    with styled():
        figure = new_figure(min(3 + 1.2 * rho.shape[1], 20), 5.5)
        axes = figure.subplots()
        figure.colorbar(axes.imshow(rho, "RdBu_r", vmin=-1, vmax=1, aspect="auto"))
        axes.set_xticks(range(rho.shape[1]), list(result.spearman.columns))
        axes.set_yticks(range(len(rho)), [METRICS[key].title for key in result.spearman.index])
        for (row, column), value in np.ndenumerate(rho):
            label = "-" if np.isnan(value) else f"{value:.2f}{'*' * stars[row, column]}"
            axes.text(column, row, label, ha="center", va="center", color="white" if abs(value) > 0.6 else INK)
        return png(figure)


COMMANDS = [Command(correlate, _text, html=preview(lambda report, result: _write_report(report, result, {})))]
