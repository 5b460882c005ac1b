"""Holding levels to rules, as a game's CI does."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from levelscope.formats.checks import FILE_NAME
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import STATE_FOLDER, PathLike
from levelscope.runtime.pool import Jobs
from levelscope.workflows.checking import Case, Checked, Memory, cases_in, run_checks


def check(config: PathLike = ".", *, fresh: bool = False, out: PathLike | None = None, jobs: Jobs = None) -> Checked:
    """Check the levels of a levelscope.toml, or of the one in a folder, and write junit.xml and summary.md.

    They go to `out`, or else to .levelscope/check beside the file. With `fresh`, unchanged levels are measured too.
    """
    from levelscope.report.checks import write_checks

    path = Path(config, FILE_NAME) if Path(config).is_dir() else Path(config)
    cases, state = cases_in(path), path.parent / STATE_FOLDER
    memory = Memory(state / f"cache/{path.stem}.json", path.parent, fresh)
    result = run_checks(cases, memory, partial(_opened, path.parent, isinstance(jobs, Executor)), jobs)
    return replace(result, report=write_checks(Path(out) if out else state / "check", path, result))


def _opened(root: Path, travels: bool, case: Case) -> tuple[Any, list[Path]]:
    # The lenses are slow to load, and a run with nothing to measure needs none of them.
    from levelscope.api.opening import files_of, open_any
    from levelscope.formats.levels import level_path
    from levelscope.formats.markup import side_file_of
    from levelscope.lenses.puzzle.game import Puzzle
    from levelscope.lenses.puzzle.opening import open_puzzle
    from levelscope.model.level import Level

    game, own = case.game, list[Path]()
    if game and ".py" in game:
        game, own = str(root / game), [root / f"{game.partition('.py')[0]}.py"]
    subject = open_puzzle(case.path, game, case.number) if case.number else open_any(case.path, game)
    if isinstance(subject, Puzzle) and subject.notes:  # Only its first level was read.
        raise InputError(f"{case.name}: it holds several levels; end its name in .xsb, and each is checked")
    files = [*files_of(subject), *own]
    if isinstance(subject, Level):
        path = level_path(case.path)
        files += [side_file_of(path), *{file.parent for file in subject.files if path.is_dir()}]
        files += [extra for file in subject.files if file.suffix == ".mca" for extra in file.parent.glob("*.mcc")]
        subject = subject.in_memory() if travels else subject
    return subject, files
