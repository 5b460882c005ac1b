"""Compiles kernels before they are called, in other processes, as Numba compiles only one thing at a time.

Numba learns a kernel's types only when it is called. `signatures.jsonl` has them beforehand, with the runs that use
each kernel. A run is one command on one kind of level. `tools/record_signatures.py` writes that file.
"""

import gc
import json
import os
import subprocess
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread
from typing import Any, NamedTuple

import platformdirs

from levelscope.runtime.pool import worker_count
from levelscope.runtime.progress import notify

SIGNATURES = Path(__file__).with_name("signatures.jsonl")
_MOST_HELPERS = 3
_SECONDS_TO_START = 1.2  # A helper's. Less work than this is not worth sharing.

_command: str | None = None
_tried: list["Compilation"] = []
_expected: set[str] = set()


class Compilation(NamedTuple):
    name: str  # module:function
    seconds: float
    runs: list[str]  # Each is a command and its level.
    types: list[Any]

    @property
    def signature(self) -> tuple[Any, ...]:
        return tuple(map(_numba_type, self.types))

    def run(self) -> None:
        resolve_name(self.name).compile(self.signature)


def _numba_type(written: Any) -> Any:
    import numba
    import numpy as np

    match written:
        case {"array": [element, dimensions, layout, is_readonly]}:
            dtype = _numba_type(element)
            return numba.types.Array(dtype, dimensions, layout, is_readonly, aligned=getattr(dtype, "aligned", True))
        case {"tuple": [name, *members]}:
            return numba.types.BaseTuple.from_types(list(map(_numba_type, members)), name and resolve_name(name))
    return numba.from_dtype(np.dtype(written))


def cache_folder() -> Path:
    return Path(os.environ.get("LEVELSCOPE_CACHE") or platformdirs.user_cache_dir("levelscope"), "kernels")


def runs_of(command: str) -> list[list[Compilation]]:
    """What a command compiles, for each kind of level."""
    runs = defaultdict(list)
    for line in SIGNATURES.read_text().splitlines():
        compilation = Compilation(**json.loads(line))
        for run in compilation.runs:
            runs[run].append(compilation)
    return [compilations for run, compilations in runs.items() if run.split()[0] == command]


def expect_command(name: str | None) -> None:
    """Say which command this process runs. Until then, no other process is started."""
    global _command
    _command = name


def expect_kernel(kernel: Callable[..., Any]) -> None:
    """Say that a kernel will be called later. If it is slow to compile, it is then begun first and not left to last."""
    _expected.add(_name_of(kernel))


def _name_of(kernel: Callable[..., Any]) -> str:
    return f"{kernel.__module__}:{kernel.__name__}"


def compile_ahead(missed: Callable[..., Any], is_stored: Callable[[Any, Any], bool]) -> None:
    """Compile the rest of the command's shortest run that has this kernel. It tells what kind of level is in hand."""
    command, count = _command, min(worker_count(None) - 1, _MOST_HELPERS)
    if command in (None, "studio") or not count:  # The studio has had a helper since it started.
        return
    expect_command(None)  # What follows misses kernels too.
    try:
        begun = _name_of(missed)
        runs = [run for run in runs_of(str(command)) if any(one.name == begun for one in run)]
        runs = [run for run in runs if _expected <= {one.name for one in run}] or runs
        untried = [one for one in min(runs, key=len, default=[]) if one not in _tried]
        _tried.extend(untried)
        missing = [one for one in untried if not is_stored(resolve_name(one.name), one.signature)]
        missing.sort(key=lambda one: -one.seconds)
        if sum(one.seconds for one in missing[1:]) > _SECONDS_TO_START:
            waiting = deque(one for one in missing if one.name != begun)
            with helpers(count, waiting) as feeders:
                for one in _taken_from(waiting):  # This process has no start to wait for, so it takes the longest.
                    one.run()
                for feeder in feeders:
                    feeder.join()
    except (OSError, AttributeError, ImportError, KeyError) as error:  # No helper starts, or the record is out of date.
        notify(f"Compiling in one process, which takes longer: {error}")
    finally:
        expect_command(command)


@contextmanager
def helpers(count: int, waiting: deque[Compilation]) -> Iterator[list[Thread]]:
    """Processes that take compilations from `waiting`. Each thread that this gives ends when its process has done."""
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    # Not a process pool, which would queue work ahead for a busy helper, and print tracebacks at Ctrl-C.
    processes = [subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) for _ in range(count)]
    feeders = [Thread(target=_feed, args=(process, waiting), daemon=True) for process in processes]
    try:
        for feeder in feeders:
            feeder.start()
        yield feeders
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def _taken_from(waiting: deque[Compilation]) -> Iterator[Compilation]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _feed(helper: "subprocess.Popen[bytes]", waiting: deque[Compilation]) -> None:
    """A helper writes a byte whenever it is free, and ends when its input does."""
    assert helper.stdin is not None
    assert helper.stdout is not None
    work = _taken_from(waiting)
    with suppress(OSError, ValueError):  # It was stopped.
        while helper.stdout.read(1) and (one := next(work, None)):
            helper.stdin.write(json.dumps(one).encode() + b"\n")
            helper.stdin.flush()
        helper.terminate()


def _help() -> None:
    gc.disable()
    import numba

    numba.core.registry.cpu_target.target_context.refresh()  # Its slow start comes before it is given any work.
    with suppress(BrokenPipeError, KeyboardInterrupt):  # The command has ended.
        while os.write(sys.stdout.fileno(), b".") and (line := sys.stdin.readline()):
            Compilation(*json.loads(line)).run()


if __name__ == "__main__":
    _help()
