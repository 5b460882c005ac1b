"""Times PuzzleScript solving against a breadth-first search over the reference engine, and checks its answers.

Set the peer up outside this repository. --reference is a program over github.com/increpare/PuzzleScript's engine. It
reads lines of a game's path, a tab, and a level's number. For each it prints one line: the shortest length, the states
expanded, and the CPU seconds of the search alone, without compiling the game. When a line comes again, it searches
again without compiling, so that Node is as warm as our repeated call.
"""

import argparse
import csv
import shlex
import statistics
import subprocess
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import levelscope
from benchmarks.puzzle import in_turns, median, print_means, spread, within_cpu_seconds
from benchmarks.timing import DATA, Timed, print_header, print_machine, print_row, run_levelscope, timed

FOLDER = DATA / "puzzlescript"
WORTH_TIMING = 2000  # States that the reference engine expands.


def read_rows(name, options):
    with (FOLDER / name).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    rows = [row for row in rows if not options.games or Path(row["game"]).stem in options.games]
    share, shares = options.share
    return rows[share - 1 :: shares]


def solving(row, **settings):
    return partial(levelscope.solve, FOLDER / "games" / row["game"], level=int(row["level"]), **settings)


def ask(peer, row):
    print(FOLDER / "games" / row["game"], row["level"], sep="\t", file=peer.stdin, flush=True)
    length, _, seconds = map(float, peer.stdout.readline().split())
    return Timed(seconds, seconds, length)


def speed(options):
    """CPU time, with one thread on each side. First runs are set against first runs, and later ones against later ones.

    Ours is the whole call from the file's path, so a first one may also have to read the game's rules.
    """
    rows = [row for row in read_rows("optimal.tsv", options) if int(row["states_expanded"]) >= WORTH_TIMING]
    levelscope.solve("example:lanterns", level=1)
    names = ("first run", "later runs")
    print_header("game", "level", "moves", "reference, first ms", "first ms", "reference ms", "ms", *names)
    ratios = []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(shlex.split(options.reference), **pipes) as peer:
        for row in rows:
            sides = partial(ask, peer, row), partial(timed, solving(row, jobs=1))
            first, later = in_turns(sides, 1), in_turns(sides, options.runs)
            assert first[0][0].result == first[1][0].result.length == int(row["moves"]), row
            ratios.append([median(theirs, "cpu") / median(ours, "cpu") for theirs, ours in (first, later)])
            times = (spread(runs, "cpu", ",.1f", 1000) for runs in (*first, *later))
            print_row(row["game"], row["level"], row["moves"], *times, *(f"{ratio:.0f}x" for ratio in ratios[-1]))
    print_means(names, ratios)


def unsolved(options):
    """The levels that the reference engine did not finish in 2 s."""
    levelscope.solve("example:lanterns", level=3, max_states=10)
    print_header("game", "level", "answer", "states", "CPU s")
    answers = Counter()
    for row in read_rows("unsolved.tsv", options):
        if row["status"] == "timeout":
            run = within_cpu_seconds(FOLDER / "games" / row["game"], options.seconds, level=int(row["level"]))
            solution = run.result
            assert (solution.length or solution.upper_bound or 10**9) >= int(row["lower_bound"]), row
            answers["some solution" if solution.upper_bound else solution.status] += 1
            print_row(row["game"], row["level"], solution.summary(), f"{solution.states:,}", f"{run.cpu:.1f}")
    print(f"\n{dict(answers)}")


def edit(options):
    """A rule is changed, and each game's smallest level is solved again: by a warm call, and by the command."""
    smallest = {}
    for row in sorted(read_rows("optimal.tsv", options), key=lambda row: -int(row["states_expanded"])):
        smallest[row["game"]] = row
    levelscope.solve("example:lanterns", level=1)
    calls, commands = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name, row in smallest.items():
            text = (FOLDER / "games" / name).read_text(encoding="utf-8")
            (path := Path(folder, name)).write_text(text.replace("->", " ->", 1), encoding="utf-8")
            calls.append(timed(partial(levelscope.solve, path, level=int(row["level"]))).wall)
            commands.append(run_levelscope("solve", path, "--level", row["level"]).wall)
    print_header(f"{len(calls)} games", "median s", "range")
    for name, times in (("call", calls), ("command", commands)):
        print_row(name, f"{statistics.median(times):.3f}", f"{min(times):.3f} to {max(times):.3f}")


def main():
    parts = {part.__name__: part for part in (speed, unsolved, edit)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--reference", metavar="COMMAND")
    parser.add_argument("--games", nargs="+", help="only these")
    parser.add_argument("--share", nargs=2, type=int, default=(1, 1), metavar=("I", "N"), help="every Nth level")
    parser.add_argument("--seconds", type=float, default=10, help="the time limit of `unsolved`")
    parser.add_argument("--runs", type=int, default=3, help="of each side, after its first")
    options = parser.parse_args()
    if "speed" in options.parts and not options.reference:
        parser.error("speed needs --reference")
    print_machine()
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
