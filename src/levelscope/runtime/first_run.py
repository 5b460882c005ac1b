"""On a command's first run, compiles all the kernels that it will need side by side, in several processes.

Numba compiles a kernel only when it is called, as only then are the types of its arguments known. `first_runs.pickle`
has those types beforehand. `tools/record_first_runs.py` writes it.
"""

import gc
import pickle
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from levelscope.runtime.pool import end_with_parent, worker_count

RECORD = Path(__file__).with_name("first_runs.pickle")
_MOST_HELPERS = 3
_SECONDS_TO_START = 1.2  # A helper's. Less work than this is not worth sharing.

_command: str | None = None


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
    runs: dict[str, list[list[Compilation]]] = pickle.loads(RECORD.read_bytes())
    return runs


def expect_command(name: str | None) -> None:
    """Say which command this process runs. Until then, no other process is started."""
    global _command
    _command = name


def compile_ahead(first: Callable[..., Any]) -> bool:
    """Whether anything was compiled. `first` is the first kernel to be missed, which tells the kind of level."""
    command, helpers = _command, min(worker_count(None) - 1, _MOST_HELPERS)
    if command is None or not helpers:
        return False
    runs = [run for run in recorded_runs().get(command, []) if any(one.is_of(first) for one in run)]
    if not runs:
        return False
    expect_command(None)
    missing = sorted((one for one in min(runs, key=len) if not one.is_cached()), reverse=True)
    if sum(one.seconds for one in missing[1:]) < _SECONDS_TO_START:
        return False
    with suppress(OSError):  # Where no process can be started, each kernel is compiled when it is called.
        _share_out(missing, first, helpers)
    return True


def _share_out(longest_first: list[Compilation], first: Callable[..., Any], helpers: int) -> None:
    """This process needs no time to start, so it takes the longest. It is in the middle of `first`, and leaves that."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    own = [one for one in longest_first if not one.is_of(first)]
    with ProcessPoolExecutor(helpers, get_context("spawn"), _start_helper) as pool:
        futures = {one: pool.submit(one.run) for one in longest_first if one is not own[0]}
        for one in own:
            if one is own[0] or futures[one].cancel():
                one.run()


def _start_helper() -> None:
    gc.disable()
    end_with_parent()
