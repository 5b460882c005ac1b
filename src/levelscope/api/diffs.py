"""Comparing two versions of a level."""

from typing import Any

from levelscope.api.opening import AnyLevel, files_of, open_any
from levelscope.api.reports import open_report
from levelscope.runtime.errors import require_range
from levelscope.runtime.files import PathLike
from levelscope.runtime.pool import Jobs
from levelscope.workflows.catalogue import How
from levelscope.workflows.diffing import Difference, difference


def diff(
    old: AnyLevel,
    new: AnyLevel,
    *,
    goal: str | None = None,
    game: Any = None,
    sample: float = 0.1,
    radius: float | None = None,
    runs: int = 5,
    seed: int = 0,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> Difference:
    """Say which measures changed between two worlds, dungeons or puzzles, and where.

    Isovists are taken in the same `sample` of columns in both. Agents walk each `runs` times, from the same starts.
    `goal` is a pattern to compare too, and `game` your own puzzle game.
    """
    require_range("sample", sample, 1e-6, 1)
    before, after = open_any(old, game), open_any(new, game)
    report = open_report(out, [*files_of(before), *files_of(after)])
    result = difference(before, after, How(goal, seed, runs=runs, sample=sample, radius=radius, vary=True), jobs)
    if report:
        from levelscope.report.diffs import write_difference

        settings = {"goal": goal, "sample": sample, "radius": radius, "runs": runs, "seed": seed}
        result.report = write_difference(report, result, settings)
    return result
