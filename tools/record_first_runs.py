"""Records which kernels each command compiles, with their types and times, in `runtime/first_runs.pickle.gz`.

Run it after a kernel is added or renamed, or its arguments change. It takes a few minutes.
With `--check` it takes seconds, and only names the kernels for which the record is out of date.
"""

import gzip
import os
import pickle
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO

import levelscope
from levelscope.runtime.first_run import RECORD, Compilation, recorded_runs

WORLDS = ("example:valley", "example:keep", "example:village")  # A plain mesh, one with doors and jumps, and blocks.
DUNGEON = "example:cellar"
PUZZLES = ("example:crate", "example:warehouse#1", "example:lanterns#1")
GOAL = "arousal rises for 3s"

# For each command, its arguments for each kind of level.
RUNS = {
    "review": [(level,) for level in (*WORLDS, DUNGEON, *PUZZLES)],
    **{command: [(level,) for level in WORLDS] for command in ("access", "layout", "isovist", "pacing", "explore")},
    "viewshed": [(WORLDS[1], "end")],
    "diff": [(level, level) for level in (*WORLDS, DUNGEON)],
    "solve": [(level,) for level in PUZZLES],
    "gradient": [(PUZZLES[0], "ground")],
    "playtest": [(DUNGEON, GOAL)],
}
# Commands that compile what another does.
ALIKE = {"compare": "explore", "correlate": "isovist", "evolve": "playtest", "pack": "solve", "tune": "gradient"}


def watched(command, arguments):
    """The kernels that a call asks for, and the seconds that each takes to load or to compile."""
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.dispatcher import Dispatcher

    from levelscope.runtime.compiling import HotKernel

    asked = []

    def timed_compile(kernel, signature):
        with global_compiler_lock:
            start, is_new = time.thread_time(), signature not in kernel.overloads
            result = Dispatcher.compile(kernel, signature)
        if is_new:
            seconds = round(time.thread_time() - start, 1)
            asked.append(Compilation(seconds, kernel.__module__, kernel.__name__, pickle.dumps(tuple(signature))))
        return result

    HotKernel.compile = timed_compile
    with redirect_stdout(StringIO()):
        getattr(levelscope, command)(*arguments)
    return asked


def record():
    """Each run has a process of its own, which loads what an earlier run has compiled, and so timed."""
    runs, timed = {}, {}
    with tempfile.TemporaryDirectory() as cache:
        for command, all_arguments in RUNS.items():
            for arguments in all_arguments:
                call = [sys.executable, __file__, command, *arguments]
                output = subprocess.check_output(call, env=os.environ | {"LEVELSCOPE_CACHE": cache})
                run = [timed.setdefault(key_of(one), one) for one in pickle.loads(output)]
                runs.setdefault(command, []).append(run)
    runs |= {command: runs[other] for command, other in ALIKE.items()}
    RECORD.write_bytes(gzip.compress(pickle.dumps(runs), mtime=0))


def key_of(compilation):
    return compilation.module, compilation.name, pickle.loads(compilation.signature)


def out_of_date():
    used = {key_of(one) for command in RUNS for arguments in RUNS[command] for one in watched(command, arguments)}
    recorded = {key_of(one) for runs in recorded_runs().values() for run in runs for one in run}
    return sorted(f"{module}.{name}" for module, name, _ in used ^ recorded)


if __name__ == "__main__":
    if sys.argv[1:] == ["--check"]:
        sys.exit("\n".join(out_of_date()) or None)
    elif sys.argv[1:]:
        sys.stdout.buffer.write(pickle.dumps(watched(sys.argv[1], sys.argv[2:])))
    else:
        record()
