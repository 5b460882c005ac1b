"""Every feature, through Python, the command line and the studio, at three sizes, with peak memory. Linux only.

python dev.py bench everything [FEATURE ...]

Python is a second call in one process. The command line is a whole process. The studio is a second call over the
page's WebSocket, without the drawing. The studio remembers a world's answers, so for those it is the first call.
"""

import json
import re
import shlex
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from websockets.sync.client import connect

from benchmarks.browser import Studio
from benchmarks.inputs import ENGINE_LEVELS, SIZES, engine_level, write_inputs
from benchmarks.timing import DATA, print_header, print_machine, print_row, run_levelscope, run_program

GOAL = "arousal rises for 3s, later pleasure rises for 3s"
VIEW = "the view narrows for 3s, then opens"
LONG = 1.5  # Seconds past which one call is timed, as a second would add nothing but waiting.


class Feature(NamedTuple):
    """`{n}` is the feature's own number for each size."""

    python: str
    command: str
    studio: tuple = ()  # Calls as a method and its parameters. The last is timed.
    numbers: tuple = (0, 0, 0)


def puzzle(name, **more):
    return {"game": "snakebird", "text": Path(f"{name}.snake"), **more}


def review(*levels):
    """Of one level, or of another for each size."""
    studio = (("world.open", {"name": "{n}"}), ("answers.review", {}))
    return Feature("review('{n}')", "review '{n}'", studio, levels * (3 // len(levels)))


WORLD, TOWN, CAVES = (("world.open", {"name": name}) for name in ("world.npy", "town.scene", "caves.tmj"))
MAZE = {"text": Path("maze.txt"), "goal": GOAL}
FEATURES = {
    "review-blocks": review("world.npy"),
    "review-scene": review("town.scene"),
    "review-obj": review("terrain.obj"),
    "review-tiled": review("caves.tmj"),
    **{f"review-{engine}": review(*(engine_level(engine, size) for size in range(3))) for engine in ENGINE_LEVELS},
    "review-puzzle": Feature("review('edited.snake')", "review edited.snake"),
    "review-dungeon": Feature(
        "review('maze.txt')", "review maze.txt", (("dungeon.review", {"text": Path("maze.txt")}),)
    ),
    "layout": Feature(
        "layout('caves.tmj')", "layout caves.tmj", (CAVES, ("answers.layout", {"measure": "connectivity"}))
    ),
    "viewshed": Feature(
        "viewshed('caves.tmj', 'end')", "viewshed caves.tmj end", (CAVES, ("answers.viewshed", {"target": "end"}))
    ),
    "isovist-mesh": Feature("isovist('terrain.obj')", "isovist terrain.obj"),
    "pack": Feature("pack('pack.xsb')", "pack pack.xsb"),
    "puzzlescript": Feature(
        "solve('{n}')",
        "solve '{n}'",
        numbers=tuple(
            DATA / "puzzlescript/games" / name
            for name in ("slidings.txt#5", "coincounter.txt#8", "lunar_lockout.txt#4")
        ),
    ),
    "info": Feature("info('world.npy')", "info world.npy", (WORLD,)),
    "isovist": Feature("isovist('world.npy')", "isovist world.npy"),
    "view": Feature(
        "view('world.npy', (20, 40, 20))",
        "isovist world.npy --at 20,40,20",
        (WORLD, ("world.view", {"slice": 99, "cell": (20, 40, 20)})),
    ),
    "correlate": Feature("correlate('entries', 'scores.csv')", "correlate entries scores.csv"),
    "solve": Feature("solve('hard.snake')", "solve hard.snake", (("puzzle.solution", puzzle("hard")),)),
    "gradient": Feature(
        "gradient('edited.snake', 'ground')",
        "gradient edited.snake --place ground",
        (("puzzle.gradient", puzzle("edited", brush="ground", measure="length")),),
    ),
    "mechanics": Feature("mechanics('hard.snake')", "mechanics hard.snake"),
    "tune": Feature("tune('edited.snake', place='ground')", "tune edited.snake --place ground"),
    "trim": Feature("trim('edited.snake')", "trim edited.snake"),
    "explore": Feature(
        "explore('town.scene')", "explore town.scene", (TOWN, ("walks.run", {"agent": "utility", "seed": 0}))
    ),
    "access": Feature("access('town.scene')", "access town.scene", (TOWN, ("walks.unreachable", {}))),
    "compare": Feature(
        "compare(['pairs/laid-out', 'pairs/bunched'], agent='utility')",
        "compare pairs/laid-out pairs/bunched --agent utility",
    ),
    "match": Feature(f"match({GOAL!r}, 'words.txt')", f"match '{GOAL}' words.txt"),
    "playtest": Feature(
        f"playtest('maze.txt', {GOAL!r})",
        f"playtest maze.txt --goal '{GOAL}'",
        (("dungeon.personas", MAZE | {"seed": 0}),),
    ),
    "evolve": Feature(
        f"evolve({GOAL!r}, population={{n}}, generations=3)",
        f"evolve --goal '{GOAL}' --population {{n}} --generations 3 --out {{out}}",
        (("evolutions.start", {"folder": "{out}", "goal": GOAL, "population": "{n}", "generations": 3, "seed": 0}),),
        (10, 50, 500),
    ),
    "pacing": Feature(
        f"pacing('town.scene', {VIEW!r}, agent='naive')", f"pacing town.scene --goal '{VIEW}' --agent naive"
    ),
    "place": Feature(
        "place('example:cellar', 'ghost', goal='arousal rises', grid={n})",
        "place example:cellar ghost --goal 'arousal rises' --grid {n}",
        numbers=(2, 6, 19),
    ),
    "breed": Feature(
        "breed('example:park', population={n}, generations=2)",
        "breed example:park --population {n} --generations 2",
        numbers=(3, 10, 100),
    ),
    "diff": Feature("diff('world.npy', 'built.npy', sample=0.02)", "diff world.npy built.npy --sample 0.02"),
    "snapshot": Feature(
        "snapshot('{n}', '{out}.schem', overwrite=True)",
        "snapshot '{n}' {out}.schem",
        numbers=tuple(
            DATA / "minecraft" / name for name in ("voxelum/1.16.4", "prismarine-anvil/1.21.1", "voxelum/1.19.3")
        ),
    ),
    "agreement": Feature("agreement('survey.csv')", "agreement survey.csv"),
    "train": Feature(
        f"train('{DATA}/plays', population={{n}}, generations=2, folds=3)",
        f"train '{DATA}/plays' --population {{n}} --generations 2 --folds 3 --out {{out}}",
        numbers=(3, 10, 100),
    ),
    "check": Feature("check(fresh=True)", "check --fresh"),
}

_PYTHON = f"""import sys, time, levelscope
for _ in range(2):
    start = time.perf_counter()
    eval("levelscope." + sys.argv[1])
    if (seconds := time.perf_counter() - start) > 2 * {LONG}:
        break
print(seconds)"""


def told(seconds, megabytes):
    return f"{seconds:.3g} s, {megabytes:.0f} MB"


def through_python(feature, fill):
    run = run_program(sys.executable, "-c", _PYTHON, fill(feature.python))
    return told(float(run.output), run.peak_mb)


def through_command(feature, fill):
    run = run_levelscope(*shlex.split(fill(feature.command)))
    return told(run.wall, run.peak_mb)


def through_studio(feature, fill):
    def call(method, params):
        given = {key: one.read_text() if isinstance(one, Path) else one for key, one in params.items()}
        start = time.perf_counter()
        socket.send(
            json.dumps(
                {
                    "id": 0,
                    "method": method,
                    "params": {key: fill(one) if isinstance(one, str) else one for key, one in given.items()},
                }
            )
        )
        while not re.match(r'\{"id":0,"(result|error)"', answer := socket.recv()):
            pass
        assert answer.startswith('{"id":0,"result"'), answer
        return time.perf_counter() - start

    if not feature.studio:
        return ""
    with (
        Studio(Path.cwd()) as studio,
        connect(studio.socket_address, proxy=None, max_size=None) as socket,
    ):
        seconds = [call(*step) for step in feature.studio][-1]
        if seconds < 2 * LONG and not feature.studio[-1][0].startswith("answers."):
            seconds = call(*feature.studio[-1])
        return told(
            seconds, int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{studio.pid}/status").read_text())[1]) / 1024
        )


def main():
    print_machine()
    names = sys.argv[1:] or list(FEATURES)
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, size) for size in SIZES]
        for size, folder in enumerate(folders):
            folder.mkdir()
            write_inputs(folder, size)
        print_header("Feature", "Size", "Python", "Command line", "Studio")
        for name in names:
            for size, folder in enumerate(folders):

                def fill(text, number=FEATURES[name].numbers[size]):
                    return text.replace("{n}", str(number)).replace("{out}", f"out-{time.monotonic_ns()}")

                with chdir(folder):
                    times = [way(FEATURES[name], fill) for way in (through_python, through_command, through_studio)]
                print_row(name * (not size), SIZES[size], *times)
    print_row("--help", "", "", f"{min(run_levelscope('--help').wall for _ in range(3)):.2f} s", "")


if __name__ == "__main__":
    main()
