"""Visibility graphs beside depthmapX, the size that fits in memory, and the time of a whole review.

python dev.py bench layout graphs [PATH_TO_depthmapXcli] | large | review
"""

import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

import levelscope
from benchmarks.timing import DATA, print_header, print_machine, print_row, run_levelscope, run_program, timed
from levelscope.features.layout import ground_for_eyes
from levelscope.features.subject import open_subject
from levelscope.formats.readers.doom.wad import map_names
from levelscope.lenses.layout.eyes import eyes_over
from levelscope.lenses.layout.sight_graph import sight_rows

MOST_CELLS_FOR_THEIR_LOCAL = 3000  # Past this it takes many minutes, so it is left out, in their favour.


def graph_alone(plan: Path) -> None:
    sight_rows(eyes_over(ground_for_eyes(open_subject(plan)), 1), 1)


def depthmap(program: str, plan: Path, folder: Path, with_local: bool) -> tuple[float, float]:
    """CPU seconds for the graph, and for the graph and its measures. Walls are drawn a hair outside their squares."""
    from scipy import ndimage

    is_floor = np.array([[tile != "x" for tile in row] for row in plan.read_text().split()])
    lines = ["x1,y1,x2,y2"]
    for y, x in np.argwhere(~is_floor & ndimage.binary_dilation(is_floor, np.ones((3, 3)))):
        corners = [(x + 0.5001 * a, y + 0.5001 * b) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        lines += [
            ",".join(map(str, (*one, *other))) for one, other in zip(corners, np.roll(corners, 1, 0), strict=True)
        ]
    (folder / "walls.csv").write_text("\n".join(lines))
    parts, count = ndimage.label(is_floor)
    seeds = [word for part in range(count) for word in ("-pp", "{1},{0}".format(*np.argwhere(parts == part + 1)[0]))]

    def step(source: str, target: str, *arguments: str) -> float:
        done = run_program(program, "-f", folder / source, "-o", folder / target, *arguments)
        if done.status:
            raise RuntimeError(done.output)
        return done.cpu

    step("walls.csv", "walls.graph", "-m", "IMPORT", "-it", "drawing")
    step("walls.graph", "filled.graph", "-m", "VISPREP", "-pg", "1", *seeds)
    graph = step("filled.graph", "made.graph", "-m", "VISPREP", "-pm")
    measures = ["-vg", "-vr", "n", *["-vl"] * with_local]
    return graph, graph + step("made.graph", "done.graph", "-m", "VGA", "-vm", "visibility", *measures)


def graphs(program: str | None = None) -> None:
    print_header("Plan", "Cells", "Our graph", "Our whole call", "Their graph", "Their whole", "Graph", "Whole")
    for plan in (DATA / f"plans/{name}.txt" for name in ("caves", "town")):
        cells = len(levelscope.layout(plan).table)
        ours = timed(lambda plan=plan: graph_alone(plan)).cpu, timed(lambda plan=plan: levelscope.layout(plan).mean).cpu
        with tempfile.TemporaryDirectory() as folder:
            theirs = depthmap(program, plan, Path(folder), cells <= MOST_CELLS_FOR_THEIR_LOCAL) if program else ()
        ratios = [f"{their / our:.1f}x" for their, our in zip(theirs, ours, strict=False)]
        print_row(plan.stem, cells, *(f"{seconds:.3f}" for seconds in (*ours, *theirs)), *ratios)


def large() -> None:
    """The town, four times across and three times down, with its outer walls opened."""
    rows = [row[1:-1] * 4 for row in (DATA / "plans/town.txt").read_text().split()[1:-1]] * 3
    with tempfile.TemporaryDirectory() as folder:
        (plan := Path(folder, "towns.txt")).write_text("\n".join(rows))
        run = run_levelscope("layout", plan)
    print(f"{run.output.splitlines()[0]}: {run.wall:.1f} s, {run.cpu:.1f} CPU s, {run.peak_mb:.0f} MB")


def review() -> None:
    wad = DATA / "doom/freedoom1-maps.wad"
    print_header("Level", "Seconds", "Peak MB", "Answer")
    with tempfile.TemporaryDirectory() as folder:
        runs = []
        for level in ["example:village", *(f"{wad}#{name}" for name in map_names(wad)[::3])]:
            if len(runs) < 2:
                run_levelscope("review", level)  # So that nothing is compiled below.
            runs.append(run := run_levelscope("review", level, "--out", folder))
            name, answer = run.output.splitlines()[0].split(": ")
            print_row(name, f"{run.wall:.1f}", f"{run.peak_mb:.0f}", answer)
    print(f"\nEvery third Doom map: {statistics.median(run.wall for run in runs[1:]):.1f} s at the median.")


if __name__ == "__main__":
    print_machine()
    for part in sys.argv[1:2] or ["graphs", "large", "review"]:
        {"graphs": graphs, "large": large, "review": review}[part](*sys.argv[2:])
