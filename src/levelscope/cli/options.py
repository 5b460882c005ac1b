"""Arguments and options that several commands share."""

import math
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import levelscope
from levelscope.cli.signatures import Command, in_place_of, parameters_of
from levelscope.runtime.errors import InputError
from levelscope.runtime.pool import Jobs, worker_count

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Write data, pictures and report.html here.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same result.")]
JobCount = Annotated[int | None, typer.Option("--jobs", metavar="N", help="Threads to use. [default: one a core]")]
Population = Annotated[int, typer.Option(metavar="N", help="Members of each generation.")]
Generations = Annotated[int, typer.Option(metavar="N", help="Generations to breed.")]
POINT, AREA = "X,Y,Z", "X0,Z0,X1,Z1"


@contextmanager
def processes(jobs: Jobs) -> Iterator[Jobs]:
    """Workers for a user's own code, which is plain Python that only processes run side by side."""
    if not isinstance(jobs, int | None) or worker_count(jobs) == 1:
        yield jobs
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(worker_count(jobs), get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL))
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def numbers(option: str, text: str, form: str) -> list[float]:
    """The numbers of an option that is written like `form`, such as X,Y,Z."""
    try:
        values = [float(part) for part in re.split(r"[,;/\s]+", text.strip("()[] "))]
    except ValueError:
        values = []
    if len(values) != form.count(",") + 1 or not all(map(math.isfinite, values)):
        raise InputError(f"{option} takes {form}, not {text!r}")
    return values


def _level_options(
    dimension: Annotated[str, typer.Option(metavar="NAME", help="overworld, nether, end or mod:name.")] = "overworld",
    blocks: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own block properties, as TOML.")] = None,
    floor: Annotated[bool, typer.Option("--floor", help="Put ground under a schematic.")] = False,
    skip_damaged: Annotated[bool, typer.Option("--skip-damaged", help="List damaged chunks and go on.")] = False,
    scale: Annotated[float | None, typer.Option(metavar="N", help="Multiply a mesh's lengths: 0.01 for cm.")] = None,
    up: Annotated[str | None, typer.Option(metavar="y|z", help="A mesh's up axis. [default: y]")] = None,
    side_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Tags and more. [default: NAME.levelscope.toml beside it]")
    ] = None,
) -> None:
    """Only its signature is used. Each parameter is one of `levelscope.load`."""


_LevelArgument = Annotated[
    str, typer.Argument(metavar="LEVEL", help="A level file, a world's folder, example:NAME, or http://localhost:9000.")
]


def reads_level(command: Command) -> Command:
    """Turn a command's `level` parameter into the LEVEL argument and the options for reading it."""
    reading, (level, *others) = parameters_of(_level_options), parameters_of(command)

    def run(level: str, **options: Any) -> None:
        command(levelscope.load(level, **{option.name: options.pop(option.name) for option in reading}), **options)

    return in_place_of(command, run, [level.replace(annotation=_LevelArgument), *others, *reading])
