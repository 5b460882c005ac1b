"""On a command's first run, compiles all the kernels that it will need side by side, in several processes.

Numba compiles a kernel only when it is called, as only then are the types of its arguments known. The record beside
this file has those types beforehand. `tools/record_first_runs.py` writes it.
"""

import gc
import gzip
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

from levelscope.runtime.pool import worker_count
from levelscope.runtime.progress import notify

RECORD = Path(__file__).with_name("first_runs.pickle.gz")
_MOST_HELPERS = 3
_SECONDS_TO_START = 1.2  # A helper's. Less work than this is not worth sharing.

_command: str | None = None
_tried: set["Compilation"] = set()


class Compilation(NamedTuple):
    seconds: float
    module: str
    name: str
    signature: bytes  # Pickled by itself, so that reading the record imports nothing.

    @property
    def kernel(self) -> Any:
        return getattr(import_module(self.module), self.name)

    def is_of(self, function: Callable[..., Any]) -> bool:
        return (self.module, self.name) == (function.__module__, function.__name__)

    def is_cached(self) -> bool:
        return self.kernel._cache.load_overload(pickle.loads(self.signature), self.kernel.targetctx) is not None

    def run(self) -> None:
        self.kernel.compile(pickle.loads(self.signature))


def recorded_runs() -> dict[str, list[list[Compilation]]]:
    """For each command, what it compiles for each kind of level."""
    runs: dict[str, list[list[Compilation]]] = pickle.loads(gzip.decompress(RECORD.read_bytes()))
    return runs


def expect_command(name: str | None) -> None:
    """Say which command this process runs. Until then, no other process is started."""
    global _command
    _command = name


def compile_ahead(missed: Callable[..., Any]) -> None:
    """Compile the rest of the command's shortest run that has this kernel. It tells what kind of level is in hand."""
    command, helpers = _command, min(worker_count(None) - 1, _MOST_HELPERS)
    if command is None or not helpers:
        return
    expect_command(None)  # What follows misses kernels too.
    try:
        runs = [run for run in recorded_runs().get(command, []) if any(one.is_of(missed) for one in run)]
        untried = [one for one in min(runs, key=len, default=[]) if one not in _tried]
        _tried.update(untried)
        missing = sorted((one for one in untried if not one.is_cached()), reverse=True)
        if sum(one.seconds for one in missing[1:]) > _SECONDS_TO_START:
            _share_out(missing, missed, helpers)
    except (OSError, AttributeError, ImportError) as error:  # No helper starts, or this Numba lacks a recorded type.
        notify(f"Compiling in one process, which takes longer: {error}")
    finally:
        expect_command(command)


def _share_out(longest_first: list[Compilation], missed: Callable[..., Any], helpers: int) -> None:
    """This process has no start to wait for, so it takes the longest. It leaves out `missed`, which it has begun."""
    waiting = deque(one for one in longest_first if not one.is_of(missed))
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    # Not a process pool, which would queue work ahead for a busy helper, and print tracebacks at Ctrl-C.
    processes = [subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) for _ in range(helpers)]
    feeders = [Thread(target=_feed, args=(process, waiting), daemon=True) for process in processes]
    try:
        for feeder in feeders:
            feeder.start()
        for one in _taken_from(waiting):
            one.run()
        for feeder in feeders:
            feeder.join()
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def _taken_from(waiting: deque[Compilation]) -> Iterator[Compilation]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _feed(helper: "subprocess.Popen[bytes]", waiting: deque[Compilation]) -> None:
    """A helper writes a byte whenever it is free."""
    assert helper.stdin is not None
    assert helper.stdout is not None
    work = _taken_from(waiting)
    with suppress(OSError, ValueError):  # It was stopped.
        while helper.stdout.read(1) and (one := next(work, None)):
            pickle.dump(one, helper.stdin)
            helper.stdin.flush()


def _help() -> None:
    """It ends with an error when its pipe closes, so it never outlives the command by more than one kernel."""
    import numba

    gc.disable()
    numba.core.registry.cpu_target.target_context.refresh()
    while True:
        os.write(sys.stdout.fileno(), b".")
        pickle.load(sys.stdin.buffer).run()


if __name__ == "__main__":
    _help()
