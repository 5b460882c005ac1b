"""Design gradients for any measure."""

from collections.abc import Sequence
from dataclasses import replace

from levelscope.api.opening import AnyLevel, files_of, open_any
from levelscope.api.reports import open_report
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.model.dungeon import Dungeon
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.files import PathLike
from levelscope.runtime.pool import Jobs
from levelscope.workflows.catalogue import How, require_measure
from levelscope.workflows.placing import Placing, try_everywhere
from levelscope.workflows.trials import dungeon_trial, world_trial


def place(
    level: AnyLevel,
    what: str | None = None,
    *,
    move: str | None = None,
    size: Sequence[float] | None = None,
    measure: str | None = None,
    goal: str | None = None,
    lower: bool = False,
    grid: int = 20,
    seeds: int = 3,
    agent: str = "utility",
    seed: int = 0,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> Placing:
    """Try one thing in about `grid` x `grid` places, and find where it raises a measure most.

    In a level, `what` is a tag such as "landmark", of this `size`; or `move` names an object. In a dungeon it is
    "ghost", "coin" or "heart". The measure is coverage or, with a `goal` pattern, nearness to it; `lower` seeks its
    least. Each place gets `seeds` tries.
    """
    require_range("grid", grid, 1, 200)
    subject, how = open_any(level), How(goal, seed, agent, sample=0.005)
    if isinstance(subject, Puzzle):
        raise InputError("for a puzzle, use `gradient`")
    if what and move:
        raise InputError("give either a thing to place or an object to move, not both")
    report = open_report(out, files_of(subject))
    if isinstance(subject, Dungeon):
        if move or not (goal or measure):
            raise InputError("a dungeon takes a ghost, coin or heart to place, and a goal pattern or a measure")
        trial = dungeon_trial(subject, (what or "ghost").lower(), require_measure(measure or "gain"), how, grid)
    else:
        measure = require_measure(measure or ("progress" if goal else "coverage"))
        trial = world_trial(subject, what or "landmark", move, size, measure, how, grid)
    result = try_everywhere(trial, seeds, lower, jobs)
    if report is None:
        return result

    from levelscope.report.placing import write_placing

    settings = {"what": result.what, "measure": result.measure, "goal": goal, "grid": grid, "seeds": seeds}
    return replace(
        result, report=write_placing(report, result, settings | {"size": size, "agent": agent, "seed": seed})
    )
