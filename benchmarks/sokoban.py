"""How many Sokoban levels get some solution, or a proved shortest one, in so many CPU seconds each on one core.

Give files or folders of levels. Every solution is replayed by the tests' plain twin.
--festival is the program of that solver.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

import levelscope
from benchmarks.timing import print_header, print_machine, print_row, timed
from levelscope.features.pack import entries_of_pack
from tests.puzzle import twin


def ours(puzzle, seconds, shortest):
    """The solution, with time limits counted in CPU seconds, and the seconds that it took."""
    with mock.patch.object(time, "monotonic", time.process_time):
        run = timed(lambda: levelscope.solve(puzzle, any=not shortest, time_limit=seconds, jobs=1))
    if moves := run.result.winning_moves:
        rules = twin.Sokoban(puzzle.level)
        state = rules.start
        for move in moves:
            state = rules.step(state, ("player", move.action))
        assert rules.won(state), puzzle.name
    return run.result, run.cpu


def festival_solves(program, puzzle, seconds):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "level.sok").write_text(puzzle.text(), encoding="utf-8")
        command = [program.resolve(), "level.sok", "-cores", "1", "-out_dir", ".", "-out_file", "out.sok"]
        subprocess.run(["prlimit", f"--cpu={seconds}", "--core=0", *command], cwd=folder, capture_output=True)
        out = Path(folder, "out.sok")
        return out.exists() and "Solution" in out.read_text(encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="+")
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--shortest", action="store_true")
    parser.add_argument("--festival", type=Path)
    options = parser.parse_args()
    puzzles = [entry.puzzle for source in options.levels for entry in entries_of_pack(source, None)]
    print_machine()
    levelscope.solve("example:warehouse#2", max_states=10)  # Compiles all the searches.
    print_header("Level", "Answer", "CPU s", "Festival")
    times, peers = [], 0
    for puzzle in puzzles:
        solution, cpu = ours(puzzle, options.seconds, options.shortest)
        times += [cpu] if solution.status == "solved" else []
        peers += (is_solved := bool(options.festival) and festival_solves(options.festival, puzzle, options.seconds))
        print_row(puzzle.name, solution.summary(), f"{cpu:.2f}", "solved" if is_solved else "")
    print_row("All", f"{len(times)} of {len(puzzles)}", f"median {statistics.median(times or [0]):.2f}", peers or "")


if __name__ == "__main__":
    main()
