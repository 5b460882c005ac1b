"""Times the puzzle solver and gradients against two C++ solvers, and checks the levels too slow for the tests.

Build the peers outside this repository, with optimisation on.

--jsnell is a folder with a program for each level, named as in levels.tsv: github.com/jsnell/snakebird fixes its level
when it is compiled. --hog2 is a program over github.com/nathansttt/hog2's SnakeBird and BFS, run as `solve STRING` or
`gradient STRING`, which tries sky, ground, spike and fruit in every cell. Each program ends by printing `length N`, or
for a gradient `sum N` (of the lengths that exist) and `seconds S`.

The sides of a comparison take turns, and each runs the same number of times. A time is the median of its runs, with
their range in brackets. The peers have one thread. Levelscope is timed on all cores and on one.

--microban is the folder levels/microban1 of github.com/martin-t/sokoban-solver.
"""

import argparse
import csv
import json
import re
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.stats import spearmanr

import levelscope
from benchmarks.timing import DATA, Timed, print_header, print_machine, print_row, run_levelscope, run_program, timed
from levelscope.lenses.puzzle.difficulty import RISK_WEIGHT, risk
from levelscope.lenses.puzzle.game import Move
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.runtime.pool import worker_count
from tests.puzzle import twin

SLOW_SECONDS = 1
LONG_SECONDS = 20  # A comparison that has taken this long is not repeated again.
ALL_CORES = f"{worker_count(None)} cores against 1"
PAST_THE_LIMITS = ("primer-69", "primer-star4", "sb-star1", "sb-star6")
SLOW_MICROBAN = (93, 139, 144, 145, 146, 153)


def read_levels(names):
    with (DATA / "snakebird" / "levels.tsv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if not names or row["level"] in names]


def printed(finished, name):
    found = re.findall(rf"^{name} (\S+)$", finished.output, re.MULTILINE)
    return float(found[-1]) if found else None


def in_turns(sides, rounds):
    """Call each side once in each round. Returns each side's results."""
    results, began = [], time.perf_counter()
    while len(results) < rounds and time.perf_counter() - began < LONG_SECONDS:
        results.append([side() for side in sides])
    return list(zip(*results, strict=True))


def median(runs, field):
    return statistics.median(getattr(run, field) for run in runs)


def spread(runs, field, form=".2f", unit=1):
    values = [unit * getattr(run, field) for run in runs]
    brackets = f" ({min(values):{form}} to {max(values):{form}})" if len(values) > 1 else ""
    return f"{statistics.median(values):{form}}{brackets}"


def print_means(names, ratios):
    print_header(f"{len(ratios)} levels", "geometric mean", "range")
    for name, column in zip(names, zip(*ratios, strict=True), strict=False):
        print_row(name, f"{statistics.geometric_mean(column):.1f}x", f"{min(column):.1f}x to {max(column):.1f}x")


def solve(options):
    """Whole programs, on the box that jsnell's was built for. The Python call is also timed alone, warm."""
    names = (f"command, {ALL_CORES}", "command, 1 core", "command, CPU", f"call, {ALL_CORES}")
    print_header("level", "jsnell s", "MB", "hog2 s", "command s", "MB", "on 1 core s", "call s", *names)
    warming = read_levels(["sb-23"])[0]["encoded"]  # Large enough to need the kernels that share a search out.
    run_levelscope("solve", warming)
    levelscope.solve(warming)
    ratios = []
    for row in read_levels(options.levels):
        program, encoded = options.jsnell / row["level"], row["jsnell_encoded"] or row["encoded"]
        if not program.exists():
            continue
        ours = partial(run_levelscope, "solve", encoded, "--json")
        call = partial(timed, partial(levelscope.solve, encoded))
        sides = partial(run_program, program), ours, partial(ours, "--jobs", 1), call
        jsnell, command, alone, calls = in_turns(sides, options.runs)
        lengths = json.loads(command[0].output)["length"], calls[0].result.length, printed(jsnell[0], "length")
        assert len(set(lengths)) == 1, row["level"]
        theirs = median(jsnell, "wall")
        gains = theirs / median(command, "wall"), theirs / median(alone, "wall")
        gains += median(jsnell, "cpu") / median(command, "cpu"), theirs / median(calls, "wall")
        ratios += [gains] * (theirs > SLOW_SECONDS)
        print_row(
            row["level"] + " (not counted)" * (theirs <= SLOW_SECONDS),
            *(spread(jsnell, "wall"), f"{median(jsnell, 'peak_mb'):.0f}", hog2_seconds(options, encoded, theirs)),
            *(spread(command, "wall"), f"{median(command, 'peak_mb'):.0f}"),
            *(spread(alone, "wall"), spread(calls, "wall", ".3f"), *(f"{gain:.1f}x" for gain in gains)),
        )
    print_means(names, ratios)


def hog2_seconds(options, encoded, jsnell_seconds):
    """One run, which only checks that jsnell's is the peer to beat."""
    if not options.hog2:
        return ""
    patience = min(jsnell_seconds, options.patience)
    run = run_program("timeout", patience, options.hog2, "solve", encoded)
    return f"> {patience:.2f}" if run.status else f"{run.wall:.2f}"


def gradient_levels():
    files = sorted((DATA / "snakebird" / "gradients").glob("*.json"))
    levels = {path.stem: json.loads(path.read_text(encoding="utf-8"))["encoded"] for path in files}
    return levels | {"sb-21": read_levels(["sb-21"])[0]["encoded"]}


def all_tools(encoded, jobs):
    return levelscope.gradient(encoded, jobs=jobs).tools


def hog2_gradient(program, encoded):
    run = run_program(program, "gradient", encoded)
    return Timed(printed(run, "seconds"), run.cpu, printed(run, "sum"))


def gradient(options):
    """All four tools, warm. hog2 times itself, so its start-up is left out too."""
    names = (ALL_CORES, "1 core")
    print_header("level", "hog2 ms", "ms", "on 1 core ms", *names, "same lengths")
    levelscope.gradient("example:first-bite")
    ratios = []
    for name, encoded in gradient_levels().items():
        ours = (partial(timed, partial(all_tools, encoded, jobs)) for jobs in (None, 1))
        hog2, *sides = in_turns((partial(hog2_gradient, options.hog2, encoded), *ours), options.runs)
        cells = (cell for rows in sides[0][0].result.values() for row in rows for cell in row)
        is_same = sum(cell for cell in cells if isinstance(cell, int)) == hog2[0].result
        ratios.append([median(hog2, "wall") / median(runs, "wall") for runs in sides])
        times = (spread(runs, "wall", ",.1f", 1000) for runs in (hog2, *sides))
        print_row(name, *times, *(f"{gain:.1f}x" for gain in ratios[-1]), is_same)
    print_means(names, ratios)


def editor(options):
    """What an editor waits for after each edit."""
    print_header("level", "solve ms", "slowest one-tile gradient ms")
    levelscope.gradient("example:first-bite", measure="density")
    for name in ("primer-04", "primer-20", "primer-27"):
        puzzle = levelscope.load_puzzle(gradient_levels()[name])
        calls = [partial(levelscope.gradient, puzzle, place) for place in ("sky", "ground", "spike", "fruit")]
        sides = [partial(timed, call) for call in (partial(levelscope.solve, puzzle), *calls)]
        solving, *gradients = in_turns(sides, options.runs)
        slowest = max(gradients, key=partial(median, field="wall"))
        print_row(name, *(spread(runs, "wall", ".1f", 1000) for runs in (solving, slowest)))


def answers(rows):
    print_header("level", "known", "answer", "states", "s")
    for row in rows:
        puzzle = levelscope.load_puzzle(DATA / "snakebird" / row["file"])
        run = timed(partial(levelscope.solve, puzzle))
        solution = run.result
        assert solution.status != "solved" or twin.wins(twin.Snakebird(puzzle.level), solution.moves), row["level"]
        if run.wall > SLOW_SECONDS or str(solution.length) != row["optimal"]:
            print_row(row["level"], row["optimal"], solution.summary(), f"{solution.states:,}", f"{run.wall:.1f}")
        if solution.length and row["jsnell_encoded"] and row["optimal"] not in ("", str(solution.length)):
            # jsnell's length is for its own, tighter box, and more sky can allow a shorter way.
            solution = levelscope.solve(row["jsnell_encoded"])
            print_row(
                f"{row['level']}, in jsnell's box", row["optimal"], solution.summary(), f"{solution.states:,}", ""
            )
        yield str(solution.length) == row["optimal"]


def lengths(options):
    """Every level that a peer solved, from its file. Each solution is replayed through the tests' plain rules."""
    rows = [row for row in read_levels(options.levels) if row["status"] not in ("unknown", "published_only")]
    right = sum(answers(rows))
    print(f"\n{right} of {len(rows)} lengths match")
    assert right == len(rows)


def hard(options):
    """The levels that no peer finished, by the command with its default limits."""
    print_header("level", "published", "answer", "states", "s", "MB")
    for row in read_levels(options.levels):
        if row["status"] in ("unknown", "published_only"):
            path = DATA / "snakebird" / row["file"]
            run = run_levelscope("solve", path, "--json")
            answer = json.loads(run.output)
            if moves := answer["moves"] or answer.get("found_moves"):
                played = [Move(*reversed(move.split())) for move in moves]
                assert twin.wins(twin.Snakebird(levelscope.load_puzzle(path).level), played), row["level"]
            length = answer["length"] or f"{answer['lower_bound']} to {answer.get('upper_bound', 'unknown')}"
            cost = f"{answer['states']:,}", f"{run.wall:.1f}", f"{run.peak_mb:.0f}"
            print_row(row["level"], row["optimal"], length, *cost)


def within_cpu_seconds(puzzle, seconds, **settings):
    """A solve on one thread, whose time limit goes by CPU time, so that it needs no quiet machine."""
    with mock.patch("time.monotonic", time.process_time):
        return timed(partial(levelscope.solve, puzzle, time_limit=seconds, jobs=1, **settings))


def bounds(options):
    """Levels past the limits: the first time limit that gives each some solution."""
    hard_rows = [row for row in read_levels(options.levels) if row["level"] in PAST_THE_LIMITS]
    levels = {row["level"]: DATA / "snakebird" / row["file"] for row in hard_rows}
    for number in SLOW_MICROBAN if options.microban else ():
        if not options.levels or str(number) in options.levels:
            levels[f"Microban {number}"] = options.microban / f"{number}.txt"
    for name in ("leg-up", "warehouse"):
        levelscope.solve(f"example:{name}", max_states=10)
    print_header("level", "time limit s", "answer", "CPU s")
    for name, path in levels.items():
        for seconds in options.seconds:
            run = within_cpu_seconds(path, seconds)
            if run.result.is_solvable:
                break
        print_row(name, f"{seconds:g}", run.result.summary(), f"{run.cpu:.1f}")


def difficulty(_options):
    """Spearman's correlation with the share of people's plays that failed."""
    with (DATA / "difficulty" / "people.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    failed = np.array([1 - int(row["solved"]) / int(row["played"]) for row in rows])
    collections = np.array([row["collection"] for row in rows])
    solutions = [levelscope.solve(DATA / "difficulty" / "levels.xsb", level=int(row["level"])) for row in rows]
    lengths, risks = np.array([(solution.length, risk(solution, Limits())) for solution in solutions]).T
    held_out = np.empty(len(rows))
    for collection in set(collections):
        others = collections != collection
        candidates = [lengths + weight * risks for weight in (0, 1, 2, 3, 5, 10, 20, 50)]
        best = max(candidates, key=lambda scores: spearmanr(scores[others], failed[others]).statistic)
        # As ranks among the other collections, so that folds with different weights can be pooled.
        held_out[~others] = np.searchsorted(np.sort(best[others]), best[~others]) / others.sum()
    measures = {
        "`difficulty`": lengths + np.round(RISK_WEIGHT * risks),
        "`difficulty`, cross-validated by collection": held_out,
        "Density": [solution.density for solution in solutions],
        "Length": lengths,
        "States searched": [solution.states for solution in solutions],
    }
    print_header("Measure", "All levels", "Microban's alone")
    for name, values in measures.items():
        parts = (slice(None), collections == "Microban")
        print_row(name, *(f"{spearmanr(np.array(values)[part], failed[part]).statistic:.2f}" for part in parts))


def collection(_options):
    """`pack` and `check` on ever more copies of small Sokoban levels."""
    texts = [levelscope.export(DATA / "sokoban" / "696.xsb", level=number).text for number in range(1, 51)]
    levelscope.pack(texts[0])
    print_header("levels", "pack, ms a level", "check, ms a level")
    for count in (250, 2000):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "levels.xsb")).write_text("\n".join(texts * (count // len(texts))))
            Path(folder, "levelscope.toml").write_text('[[check]]\nlevels = "levels.xsb"\nsolvable = true\n')
            calls = (partial(levelscope.pack, path, jobs=1), partial(levelscope.check, folder, jobs=1))
            print_row(count, *(f"{1000 * timed(call).cpu / count:.1f}" for call in calls))


def main():
    parts = {one.__name__: one for one in (solve, gradient, editor, lengths, hard, bounds, difficulty, collection)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--jsnell", type=Path)
    parser.add_argument("--hog2", type=Path)
    parser.add_argument("--microban", type=Path)
    parser.add_argument("--seconds", nargs="+", type=float, default=(1, 3, 10, 40), help="the time limits of `bounds`")
    parser.add_argument("--levels", nargs="+", help="only these")
    parser.add_argument("--patience", type=float, default=1e9, help="stop hog2 after this long, or jsnell's time")
    parser.add_argument("--runs", type=int, default=3, help="of each side of a comparison")
    options = parser.parse_args()
    for part, peer in {"solve": "jsnell", "gradient": "hog2"}.items():
        if part in options.parts and not getattr(options, peer):
            parser.error(f"{part} needs --{peer}")
    print_machine()
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
