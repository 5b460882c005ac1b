"""Isovist metrics against judges' scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from levelscope.api.isovists import isovist
from levelscope.api.levels import LevelLike, as_level
from levelscope.api.reports import open_report
from levelscope.formats.entries import entry_key, read_groups, read_scores
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import PathLike
from levelscope.runtime.pool import Jobs
from levelscope.runtime.progress import task
from levelscope.workflows.correlate import LEAST_GENERATORS, Correlations, correlations


def correlate(
    worlds: PathLike | Mapping[str, Sequence[LevelLike]],
    scores: PathLike | pd.DataFrame,
    *,
    sample: float = 0.1,
    area: Sequence[float] | None = None,
    radius: float = 256,
    steps: int = 10,
    seed: int = 0,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> Correlations:
    """Correlate each generator's mean metrics, over the viewpoints of all its levels, with its scores.

    `worlds` maps generators to levels: a dict, a folder with an entry for each generator, or a table with the columns
    generator and level. `scores` has a row for each generator and a column for each criterion.
    """
    groups: Mapping[str, Sequence[LevelLike]] = worlds if isinstance(worlds, Mapping) else read_groups(Path(worlds))
    judged = scores if isinstance(scores, pd.DataFrame) else read_scores(Path(scores))
    rows = _rows_of(list(groups), judged)
    notes = [f"No level for the scores of {name}." for name in judged.index if name not in rows]
    tables = [Path(table) for table in (worlds, scores) if isinstance(table, str | Path) and Path(table).is_file()]
    report = open_report(out, tables)

    means = {}
    with task("Measuring generators", sum(map(len, groups.values()))) as advance:
        for generator, levels in groups.items():
            viewpoints = []
            for level in map(as_level, levels):
                result = isovist(level, sample=sample, area=area, radius=radius, steps=steps, seed=seed, jobs=jobs)
                viewpoints.append(result.table[list(METRICS)])
                notes += [f"{generator}, {level.name}: {note}" for note in level.notes()]
                if report:
                    report.add_inputs(level.files)
                advance(1)
            means[generator] = pd.concat(viewpoints).mean()
    found = correlations(pd.DataFrame(means).T, judged.loc[rows].set_axis(list(groups)).astype(float), notes)
    if report is None:
        return found

    from levelscope.report.correlations import write_correlations

    settings = {"sample": sample, "area": area, "radius": radius, "steps": steps, "seed": seed}
    return replace(found, report=write_correlations(report, found, settings))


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
