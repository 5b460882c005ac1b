"""The workbench: a landmark gradient, a second check, and a cluster against threads.

python dev.py bench workbench [place] [check] [cluster]
"""

import sys
import tempfile
from pathlib import Path

import levelscope
from benchmarks.dask_processes import local_cluster
from benchmarks.timing import DATA, print_header, print_machine, print_row, run_levelscope, timed
from levelscope.lenses.explore.generator import generate_pair


def place(folder):
    scene = generate_pair(seed=7)[0].save(folder / "large.scene")
    run_levelscope("place", scene, "--grid", 2)
    run = run_levelscope("place", scene, "landmark", "--grid", 20, "--out", folder / "out")
    print_row("A 20 x 20 landmark gradient, 350 x 350 scene of 300 objects, 3 seeds", f"{run.wall:.0f} s")


def check(folder):
    puzzle = levelscope.load_puzzle("example:orchard").text()
    for number in range(40):
        levelscope.generate(folder / f"{number}.txt", seed=number)
        (folder / f"{number}.snake").write_text(puzzle)
    for number in range(20):
        generate_pair(seed=number)[0].save(folder / f"{number}.scene")
    rules = {"*.txt": "wins = { min = 0 }", "*.snake": "solvable = true", "[0-9]*.scene": "coverage = { min = 0.01 }"}
    (folder / "levelscope.toml").write_text("".join(f'[[check]]\nlevels = "{a}"\n{b}\n' for a, b in rules.items()))
    for which in ("first", "second"):
        run = run_levelscope("check", folder)
        print_row(f"The {which} check of 40 dungeons, 40 puzzles and 20 scenes", f"{run.wall:.1f} s")


def cluster(folder):
    level = levelscope.load(DATA / "minecraft/huge-builds")
    with local_cluster(folder) as dask, levelscope.cluster(dask.address) as executor:
        for jobs in (2, executor):
            levelscope.isovist(level, sample=0.0005, jobs=jobs)
        local, spread = (
            timed(lambda jobs=jobs: levelscope.isovist(level, sample=0.5, jobs=jobs)) for jobs in (2, executor)
        )
    assert spread.result.table.equals(local.result.table)
    job = f"{local.result.viewpoints:,} isovists of the flat world: two threads, then two one-thread Dask workers"
    print_row(job, f"{local.wall:.0f} s, {spread.wall:.0f} s: {spread.wall / local.wall:.2f}x")


def main():
    print_machine()
    print_header("Job", "Wall")
    for measure in (place, check, cluster):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder:
                measure(Path(folder))


if __name__ == "__main__":
    main()
