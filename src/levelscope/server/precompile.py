"""On the studio's first run, has a helper process compile its kernels while the user looks around."""

import hashlib
import os
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numba

import levelscope
from levelscope.runtime.compiling.ahead import Compilation, cache_folder, helpers, runs_of
from levelscope.runtime.progress import task
from levelscope.server.calls import Tab, remote

_SECONDS_BETWEEN_LOOKS = 0.4

_waiting: deque[Compilation] = deque()
_feeders: list[threading.Thread] = []


def _stamp() -> Path:
    """A file that says that this copy of Levelscope has been compiled."""
    package = Path(levelscope.__file__).parent
    sources = sorted((str(path), path.stat().st_mtime_ns) for path in package.rglob("*.py"))
    digest = hashlib.sha256(repr((sources, sys.version, numba.__version__)).encode()).hexdigest()
    return cache_folder() / f"compiled-{digest[:16]}"


@contextmanager
def in_background() -> Iterator[None]:
    stamp = _stamp()
    with suppress(OSError):
        stamp.parent.mkdir(parents=True, exist_ok=True)
    is_needed = os.access(stamp.parent, os.W_OK) and not stamp.exists() and not numba.config.DISABLE_JIT
    if is_needed:
        _waiting.extend(runs_of("studio")[0])
    with helpers(1 if is_needed else 0, _waiting) as feeders:
        _feeders[:] = feeders
        try:
            yield
        finally:
            if is_needed and not _waiting:
                stamp.touch()


def _kernels_left() -> Iterator[int]:
    with task("") as check_for_cancel:
        for feeder in _feeders:
            while feeder.is_alive():
                yield len(_waiting) + 1
                feeder.join(_SECONDS_BETWEEN_LOOKS)
                check_for_cancel(0)


def wait() -> None:
    for _ in _kernels_left():
        pass


@remote()
def watch(tab: Tab) -> Iterator[int | None]:
    """How many kernels are still to be compiled, again and again, and at the end None."""
    yield from _kernels_left()
    yield None
