"""On a first run, compiles the kernels into their cache while the user looks around.

It is done in another process, as Numba compiles one thing at a time and would hold up the user's own calls.
"""

import hashlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numba

import levelscope
from levelscope.runtime.kernels import cache_folder
from levelscope.runtime.progress import task
from levelscope.server.calls import Tab, remote

_SECONDS_BETWEEN_LOOKS = 0.4

_step: str | None = None  # What is being compiled for.
_ended = threading.Event()
_ended.set()


def _stamp() -> Path:
    """A file that says that this copy of Levelscope has been compiled."""
    package = Path(levelscope.__file__).parent
    sources = sorted((str(path), path.stat().st_mtime_ns) for path in package.rglob("*.py"))
    digest = hashlib.sha256(repr((sources, sys.version, numba.__version__)).encode()).hexdigest()
    return cache_folder() / f"compiled-{digest[:16]}"


def _is_needed(stamp: Path) -> bool:
    with suppress(OSError):
        stamp.parent.mkdir(parents=True, exist_ok=True)
    return os.access(stamp.parent, os.W_OK) and not stamp.exists()


@contextmanager
def in_background() -> Iterator[None]:
    if not _is_needed(stamp := _stamp()):
        yield
        return
    command = [sys.executable, "-P", "-m", "levelscope.server.rehearsal"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        _ended.clear()
        threading.Thread(target=_follow, args=(process, stamp), daemon=True).start()
        try:
            yield
        finally:
            process.kill()
            _ended.wait()


def _follow(process: "subprocess.Popen[str]", stamp: Path) -> None:
    global _step
    for line in process.stdout or ():
        _step = line.strip()
    if process.wait() == 0:
        with suppress(OSError):
            stamp.touch()
    _ended.set()


def _steps() -> Iterator[str | None]:
    with task("") as check_for_cancel:
        while not _ended.is_set():
            yield _step
            _ended.wait(_SECONDS_BETWEEN_LOOKS)
            check_for_cancel(0)


def wait() -> None:
    for _ in _steps():
        pass


@remote()
def watch(tab: Tab) -> Iterator[str | None]:
    """What is being compiled for, again and again, and at the end None."""
    yield from filter(None, _steps())
    yield None
