"""What the benchmarks share."""

import compileall
import os
import platform
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parents[2] / "shared" / "data"


class Timed(NamedTuple):
    wall: float
    cpu: float
    result: object


class Finished(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    output: str
    status: int


def timed(call, repeats=1) -> Timed:
    """The quickest of some runs."""
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        result = call()
        runs.append(Timed(time.perf_counter() - wall, time.process_time() - cpu, result))
    return min(runs, key=lambda run: run.wall)


# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURER = """import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stderr=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))"""


def run_program(*command) -> Finished:
    """Time a whole program, with its peak memory. Linux only."""
    done = subprocess.run([sys.executable, "-c", _MEASURER, *map(str, command)], capture_output=True, text=True)
    return Finished(*map(float, done.stderr.split()), done.stdout, done.returncode)


def run_levelscope(*arguments) -> Finished:
    finished = run_program(sys.executable, "-m", "levelscope", *arguments)
    if finished.status:
        raise RuntimeError(f"levelscope {' '.join(map(str, arguments))} exited with {finished.status}")
    return finished


def print_machine() -> None:
    """Each benchmark begins with this, so it also writes the bytecode that an installed package would have."""
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")


def print_row(*cells) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names) -> None:
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
