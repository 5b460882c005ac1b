"""Experience patterns over any walk through any level."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from levelscope.api.levels import LevelLike, as_level
from levelscope.api.reports import open_report
from levelscope.formats.traces import read_walk
from levelscope.lenses.explore.rules import Rules
from levelscope.lenses.explore.setup import checked_ground, perception_of
from levelscope.model.trace import Trace
from levelscope.runtime.files import PathLike
from levelscope.runtime.pool import Jobs
from levelscope.workflows.catalogue import How
from levelscope.workflows.measures import Measurer
from levelscope.workflows.pacing import SMOOTH, STEADY, Pacing, Telling, pace, walk_of


def pacing(
    level: LevelLike,
    patterns: str | Sequence[str] = (),
    *,
    walk: Trace | PathLike | None = None,
    agent: str = "utility",
    smooth: int = SMOOTH,
    steady: float = STEADY,
    radius: float | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> Pacing:
    """Give a walk the isovist metrics, novelty, objects in view and regions as signals, and match patterns on them.

    `walk` is a Trace, a PathOS log or a table of time, x, y, z; without one, `agent` walks the level. Measured signals
    are averaged over `smooth` seconds, and are steady while they change by at most `steady` of their range a second.
    """
    level = as_level(level)
    telling = Telling([patterns] if isinstance(patterns, str) else list(patterns), smooth, steady, radius, True)
    log = [] if walk is None or isinstance(walk, Trace) else [Path(walk)]
    report = open_report(out, [*level.files, *log])
    if walk is None:
        measurer = Measurer(level, How(seed=seed, agent=agent))
        scenery, trace, notes = measurer.stage.scenery, walk_of(measurer.runs[0]), measurer.stage.notes
    else:
        trace = walk if isinstance(walk, Trace) else read_walk(Path(walk))
        scenery, notes = perception_of(checked_ground(level), Rules()), level.notes()
    result = pace(scenery, trace, telling, jobs)
    result = replace(result, notes=[*notes, *result.notes])
    if report is None:
        return result

    from levelscope.report.pacing import write_pacing

    walker = {"walk": trace.name} if walk is not None else {"agent": agent, "seed": seed}
    settings = walker | {"patterns": telling.patterns, "smooth": smooth, "steady": steady, "radius": radius}
    return replace(result, report=write_pacing(report, result, settings))
