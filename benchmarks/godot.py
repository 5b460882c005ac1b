"""Public Godot games, against what `games/godot-ldtk-tiled.tsv` in the shared material says of them.

Give the folder that holds them, each under its repository's name.
"""

import csv
import json
import statistics
import sys
from pathlib import Path

import levelscope
from benchmarks.timing import DATA, print_header, print_machine, print_row, run_levelscope


def main(folder: Path) -> None:
    with (DATA.parent / "games/godot-ldtk-tiled.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if not row["cause"].startswith("NOT SCORED")]
    print_machine()
    print_header("Level", "Finished", "Ends at", "Highest jump", "The table's", "Faults", "CPU seconds to review")
    seconds = []
    for row in (row for row in rows if row["scene"].endswith(".tscn")):
        path = folder / row["repo"].partition("/")[2] / row["scene"]
        found = levelscope.access(path)
        reviewed = run_levelscope("review", path, "--json")
        faults = sum(finding["severity"] == "fault" for finding in json.loads(reviewed.output)["findings"])
        name, end = f"{row['repo'].partition('/')[2]}: {path.stem}", found.route[-1].name if found.route else "-"
        jump = f"{found.space.body.highest_jump:.3g}"
        print_row(name, found.end_is_reachable, end, jump, row["jump_height"], faults, f"{reviewed.cpu:.1f}")
        seconds.append(reviewed.cpu)
    print(f"\nThe median is {statistics.median(seconds):.1f} CPU s.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
