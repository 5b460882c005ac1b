"""How near `propose` comes to five targets from 8 to 24 moves, in 20 PuzzleScript games, Sokoban and Snakebird."""

import argparse
import csv
import tempfile
import time
from pathlib import Path

import levelscope
from benchmarks.timing import DATA, print_header, print_machine, print_row

TARGETS = [8, 12, 16, 20, 24]


def games():
    """The first 20 by name that have a level of 15 to 40 moves, and then the built-in ones."""
    with (DATA / "puzzlescript" / "optimal.tsv").open(encoding="utf-8") as file:
        names = sorted({row["game"] for row in csv.DictReader(file, delimiter="\t") if 15 <= int(row["moves"]) <= 40})
    yield from (DATA / "puzzlescript" / "games" / name for name in names[:20])
    yield from (DATA / "sokoban" / "696.xsb", DATA / "snakebird" / "apocalyptech")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, help="keep the levels and the reports here")
    parser.add_argument("--games", nargs="+", help="only these")
    options = parser.parse_args()
    print_machine()
    print_header("Game", "Lengths", "All within 2", "Seconds", "CPU seconds")
    with tempfile.TemporaryDirectory() as scratch:
        for path in (path for path in games() if not options.games or path.stem in options.games):
            began, cpu, out = time.perf_counter(), time.process_time(), (options.out or Path(scratch)) / path.stem
            made = levelscope.propose(
                path, levels=5, moves="8..24", time_limit=options.seconds, out=out, jobs=options.jobs
            )
            seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
            lengths = [levelscope.solve(made.file, level=number + 1).length for number in range(len(made.levels))]
            is_met = len(lengths) == 5 and all(
                abs(one - target) <= 2 for one, target in zip(lengths, TARGETS, strict=True)
            )
            print_row(path.stem, " ".join(map(str, lengths)), "yes" if is_met else "no", f"{seconds:.0f}", f"{cpu:.0f}")


if __name__ == "__main__":
    main()
