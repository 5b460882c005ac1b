"""The verdicts of `access` on shipped Doom and Quake maps, the whole command's cost, and the time of `review`.

Further folders of Quake maps may be named, such as one with the sources of id's own.
"""

import json
import statistics
import sys
from pathlib import Path

from benchmarks.timing import DATA, print_header, print_machine, print_row, run_levelscope
from levelscope.formats.readers.doom.wad import map_names

WAD = DATA / "doom/freedoom1-maps.wad"


def measure(title: str, maps: dict[str, list[object]]) -> None:
    run_levelscope("review", next(iter(maps.values()))[0], "--json")  # So that nothing is compiled below.
    print_header(title, "Finished", "Steps", "Soft locks", "Stood, in reach", "CPU seconds", "Peak MB", "Review")
    runs, answers, reviews = [], [], []
    for name, arguments in maps.items():
        runs.append(run := run_levelscope("access", *arguments, "--json"))
        answers.append(answer := json.loads(run.output))
        reviews.append(run_levelscope("review", arguments[0], "--json").cpu)
        points = [point["reachable"] for point in answer.get("points", [])]
        counts = len(answer["route"]), len(answer["soft_locks"]), f"{sum(points)} of {len(points)}" if points else "-"
        costs = f"{run.cpu:.2f}", f"{run.peak_mb:.0f}", f"{reviews[-1]:.2f}"
        print_row(name, answer["end_is_reachable"], *counts, *costs)
    stood = [point["reachable"] for answer in answers for point in answer.get("points", [])]
    seconds = [run.cpu for run in runs]
    print(
        f"\n{sum(answer['end_is_reachable'] is True for answer in answers)} of {len(answers)} finished,"
        f" {sum(answer['end_is_reachable'] is False for answer in answers)} not;"
        f" {sum(len(answer['soft_locks']) for answer in answers)} soft locks;"
        f" {sum(stood):,} of {len(stood):,} places in reach; {statistics.median(seconds):.2f} CPU s at the median and"
        f" {max(seconds):.2f} at the most; {max(run.peak_mb for run in runs):.0f} MB at the most."
        f" A review takes {statistics.median(reviews):.2f} CPU s at the median and {max(reviews):.2f} at the most."
    )


if __name__ == "__main__":
    print_machine()
    measure(
        "Freedoom", {name: [f"{WAD}#{name}", "--points", DATA / f"doom/stood/{name}.csv"] for name in map_names(WAD)}
    )
    measure("LibreQuake", {path.stem: [path] for path in sorted(DATA.glob("quake/lq_e*.map"))})
    for folder in map(Path, sys.argv[1:]):
        measure(folder.name, {path.stem: [path] for path in sorted(folder.glob("e[1-4]m*.map"))})
