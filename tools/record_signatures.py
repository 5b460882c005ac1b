"""Records which kernels each command compiles, with their types and times, in `runtime/compiling/signatures.jsonl`.

Run it after a kernel is added or renamed, or its arguments change. It takes a few minutes.
With `--check` it takes seconds, and only names the kernels for which the record is out of date.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from numba.np.numpy_support import as_dtype

import levelscope
from levelscope.runtime.compiling.ahead import SIGNATURES, Compilation
from levelscope.runtime.compiling.internals import InnerKernel

WORLDS = ("example:valley", "example:keep", "example:village")  # A plain mesh, one with doors and jumps, and blocks.
DUNGEON = "example:cellar"
PUZZLES = ("example:crate", "example:warehouse#1", "example:lanterns#1")
GOAL = "arousal rises for 3s"

# For each command, its arguments for each kind of level.
RUNS = {
    "studio": [()],
    "review": [(level,) for level in (*WORLDS, DUNGEON, *PUZZLES)],
    **{command: [(level,) for level in WORLDS] for command in ("access", "layout", "isovist", "pacing", "explore")},
    "viewshed": [(WORLDS[1], "end")],
    "diff": [(level, level) for level in (*WORLDS, DUNGEON)],
    "solve": [(level,) for level in PUZZLES],
    "gradient": [(PUZZLES[0], "ground")],
    "playtest": [(DUNGEON, GOAL)],
}
# Commands that compile what another does.
ALIKE = {
    "explore": ["compare"],
    "isovist": ["correlate"],
    "playtest": ["evolve"],
    "solve": ["pack", "propose"],
    "gradient": ["tune"],
}


def use_the_studio():
    """Its kernels are compiled in this order, so what is quickest to compile is ready first."""
    from levelscope.server import world
    from levelscope.server.calls import Options, Tab
    from levelscope.server.workspace import Workspace

    def puzzle(name):
        levelscope.review(name)
        levelscope.solve(name, max_states=10)  # A search that stops at its limit has kernels of its own.

    puzzle(PUZZLES[0])
    puzzle(PUZZLES[1])
    levelscope.playtest(DUNGEON, GOAL)
    levelscope.review(DUNGEON)
    for name in WORLDS[1:]:
        tab = Tab(Workspace(Path.cwd()), Options())
        world.open(tab, name)
        world.warm(tab)
        levelscope.review(name)
    levelscope.isovist(WORLDS[2])
    levelscope.explore(WORLDS[1], runs=1)
    puzzle(PUZZLES[2])


def written(kind):
    """A Numba type as JSON, which `Compilation.signature` reads."""
    if isinstance(kind, types.Array):
        return {"array": [written(kind.dtype), kind.ndim, kind.layout, not kind.mutable]}
    if isinstance(kind, types.BaseTuple):
        named = getattr(kind, "instance_class", None)
        return {"tuple": [named and f"{named.__module__}:{named.__name__}", *map(written, kind)]}
    dtype = as_dtype(kind)
    if not dtype.names:
        return dtype.name
    formats = [f"{dtype[name].shape or ''}{dtype[name].base.name}" for name in dtype.names]
    return {"names": dtype.names, "formats": formats, "aligned": kind.aligned}


def watched(command, arguments):
    """The kernels that a call asks for, and the seconds that each takes to load or to compile."""
    asked, usual = [], Dispatcher.compile

    def timed_compile(kernel, signature):
        is_called_by_python = not global_compiler_lock.is_locked() and not isinstance(kernel, InnerKernel)
        with global_compiler_lock:
            start, is_new = time.thread_time(), signature not in kernel.overloads
            result = usual(kernel, signature)
        if is_new and is_called_by_python and kernel.__module__.startswith("levelscope."):
            name, seconds = f"{kernel.__module__}:{kernel.__name__}", round(time.thread_time() - start, 1)
            asked.append(Compilation(name, seconds, [], list(map(written, signature))))
            assert asked[-1].signature == tuple(signature), f"the types of {name} cannot be written"
        return result

    Dispatcher.compile = timed_compile
    with redirect_stdout(StringIO()):
        use_the_studio() if command == "studio" else getattr(levelscope, command)(*arguments)
    Dispatcher.compile = usual
    return asked


def key_of(compilation):
    return compilation.name, json.dumps(compilation.types)


def record():
    """Each run has a process of its own, which loads what an earlier run has compiled, and so timed."""
    timed = {}
    with tempfile.TemporaryDirectory() as cache:
        for command, all_arguments in RUNS.items():
            for arguments in all_arguments:
                call = [sys.executable, __file__, command, *arguments]
                output = subprocess.check_output(call, env=os.environ | {"LEVELSCOPE_CACHE": cache})
                level = "".join(arguments[:1]).removeprefix("example:")
                runs = [f"{name} {level}".strip() for name in (command, *ALIKE.get(command, ()))]
                for one in map(Compilation._make, json.loads(output)):
                    timed.setdefault(key_of(one), one).runs.extend(runs)
    SIGNATURES.write_text("".join(json.dumps(one._asdict()) + "\n" for one in timed.values()))


def out_of_date():
    used = {key_of(one) for command in RUNS for arguments in RUNS[command] for one in watched(command, arguments)}
    recorded = {key_of(Compilation(**json.loads(line))) for line in SIGNATURES.read_text().splitlines()}
    return sorted(name for name, _ in used ^ recorded)


if __name__ == "__main__":
    if sys.argv[1:] == ["--check"]:
        sys.exit("\n".join(out_of_date()) or None)
    elif sys.argv[1:]:
        print(json.dumps(watched(sys.argv[1], sys.argv[2:])))
    else:
        record()
