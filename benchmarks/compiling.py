"""What each use of Numba's private parts gains: the same calls from Python, with that one part taken out.

python dev.py bench compiling
"""

import json
import os
import subprocess
import sys
import tempfile
import time

from benchmarks.timing import DATA, print_header, print_machine, print_row


def without_our_pipeline(internals):
    internals._Compiler = internals._ScalarCompiler = internals._InnerCompiler = internals.compiler.Compiler


def without_remembered_types(internals):
    internals._remembering = lambda typing_context: typing_context
    internals._IDLE_PASSES = set()


def without_widening(internals):
    internals._widened = lambda kind: kind


def without_scalar_loops(internals):
    internals._ScalarCompiler = internals._Compiler


def without_quick_loading(internals):
    internals._HotCache = internals._Cache


def with_reference_counts(internals):
    without_quick_loading(internals)  # It cannot load a kernel that counts references.
    del internals._HOT["_nrt"]


def with_calls_by_name(_internals):
    """The engine would then be compiled again for each other game too, which this run leaves out."""
    from levelscope.lenses.puzzle.engine import expanding, search
    from levelscope.lenses.puzzle.games.puzzlescript import turns
    from levelscope.runtime.compiling.kernels import inline_kernel

    add_children, play = turns.add_puzzlescript_children, turns.play
    search.header_of = lambda board: board
    expanding.call_at = inline_kernel(lambda _address, arguments: add_children(*arguments))
    turns.call_at = inline_kernel(lambda _address, arguments: play(*arguments))


CHANGES = {
    "Nothing": lambda _internals: None,
    "Optimising once": without_our_pipeline,
    "Remembering types": without_remembered_types,
    "Widening arguments": without_widening,
    "Scalar loops": without_scalar_loops,
    "Quick loading": without_quick_loading,
    "No reference counts": with_reference_counts,
    "Calls by address": with_calls_by_name,
}


def seconds_of(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(change):
    from levelscope.runtime.compiling import internals

    CHANGES[change](internals)
    import levelscope

    def small_calls():
        levelscope.solve("example:lanterns#1")
        levelscope.isovist("example:village", sample=0.001)

    def search():
        for _ in range(10):
            levelscope.solve(f"{DATA}/puzzlescript/games/lunar_lockout.txt#4", jobs=1)

    calls = search, lambda: levelscope.isovist("example:village", sample=0.05)
    return seconds_of(small_calls), *(min(seconds_of(call) for _ in range(3)) for call in calls)


def main():
    print_machine()
    print_header("Without", "First run", "Second run", "Ten searches", "Isovists on all cores")
    for change in CHANGES:
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-m", "benchmarks.compiling", change]
            environment = os.environ | {"LEVELSCOPE_CACHE": cache}
            first, second = (json.loads(subprocess.check_output(command, env=environment)) for _ in range(2))
        print_row(change, *(f"{seconds:.2f} s" for seconds in (first[0], *second)))


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1]))) if sys.argv[1:] else main()
