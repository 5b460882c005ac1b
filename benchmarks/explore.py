"""The speed of the agents, and their paths against Detour's. Give `quick` to leave the experiment out."""

import json
import sys
import time

import numpy as np

import levelscope
from benchmarks.timing import DATA, print_header, print_machine, print_row, run_levelscope, timed
from levelscope.lenses.explore.rules import AGENTS, MODULES
from levelscope.lenses.explore.scanning import keep_best, look, new_agent_state
from levelscope.space.edits import with_prop
from levelscope.space.navgrid import build_navgrid

PATHOS_GAME_SECONDS = 64  # Its own cap: 8 agents at 8x.
SEED = 2718  # No test or tuning uses these levels.


def agents() -> None:
    made = levelscope.generate_pairs(3, seed=SEED)
    levels = [scene.level() for scene in (*made.laid_out, *made.bunched)]
    prepared = timed(lambda: [levelscope.prepare(level) for level in levels])
    print_header("Agent", "Game seconds", "Per CPU second", "Times PathOS", "With preparing the level")
    for agent in AGENTS:
        spent = timed(
            lambda agent=agent: [levelscope.explore(s, agent=agent, jobs=1).runs[0] for s in prepared.result], 2
        )
        seconds = sum(run.game_seconds for run in spent.result)
        rate, in_all = seconds / spent.cpu, seconds / (spent.cpu + prepared.cpu)
        print_row(agent, f"{seconds:,.0f}", f"{rate:,.0f}", f"{rate / PATHOS_GAME_SECONDS:,.0f}x", f"{in_all:,.0f}")
    setup, spots = prepared.result[0], np.random.default_rng(SEED).uniform(20, 330, (10, 2))
    towers = [levelscope.Prop("Tower", spot, (10, 40, 10), tags="Landmark") for spot in spots]
    edits = timed(
        lambda: [levelscope.explore(setup.edited(with_prop(setup.level, t)), agent="naive", jobs=1) for t in towers]
    )
    print(
        f"\nPreparing a level: {prepared.cpu / len(levels) * 1e3:.0f} ms. Adding one object: {edits.cpu * 100:.0f} ms."
    )


def scans() -> None:
    print_header(
        "Objects", "In the cone, mean", "Microseconds a scan", "For each in the cone", "Whole run, per CPU second"
    )
    for count in (100, 300, 1000, 3000):
        setup = levelscope.prepare(levelscope.generate_pairs(objects=count, seed=SEED).laid_out[0].level())
        senses, random = setup.perception.senses, np.random.default_rng(SEED)
        spots = setup.grid.surface.positions(
            random.choice(np.flatnonzero(setup.grid.nodes_in(setup.space.reached)), 500)
        )
        in_cone, seconds = 0, []
        for (x, y, z), angle in zip(spots, random.uniform(0, 2 * np.pi, len(spots)), strict=True):
            eye = (x, y + 1.8, z, np.sin(angle), np.cos(angle), 230.0, 0.5)
            agent = new_agent_state(count, 10, len(MODULES), random)  # A new agent's scan costs most.
            start = time.perf_counter()
            found = look(senses, agent, eye, 0.0, False)
            keep_best(senses, agent, eye, 0.0, found)
            seconds.append(time.perf_counter() - start)
            in_cone += found
        seconds = np.mean(seconds[1:]) * len(spots)  # The first scan may compile.
        run = timed(lambda setup=setup: levelscope.explore(setup, jobs=1).runs[0])
        each = f"{seconds / len(spots) * 1e6:.0f}", f"{seconds / in_cone * 1e6:.2f}"
        print_row(count, round(in_cone / len(spots)), *each, f"{run.result.game_seconds / run.cpu:,.0f}")


def commands() -> None:
    scenes = DATA / "scenes"
    print_header("Command", "Seconds", "CPU seconds", "Peak MB")
    for arguments in (
        ("info", scenes / "godot-demos/town_model.gltf"),
        ("explore", "example:valley"),
        ("explore", scenes / "recast/dungeon.obj"),
        ("explore", scenes / "godot-demos/town_model.gltf"),
        ("explore", DATA / "minecraft/voxelum/1.19.3"),
        ("access", DATA / "minecraft/voxelum/1.19.3"),
        *([] if "quick" in sys.argv else [("experiment",)]),
    ):
        done = min(
            (run_levelscope(*arguments) for _ in range(1 + (arguments[0] != "experiment"))), key=lambda run: run.wall
        )
        shown = " ".join(getattr(argument, "name", argument) for argument in arguments)
        print_row(f"`{shown}`", f"{done.wall:.2f}", f"{done.cpu:.2f}", f"{done.peak_mb:.0f}")
    spent = timed(lambda: levelscope.prepare(scenes / "recast/dungeon.obj"))
    print(f"\nReading and preparing dungeon.obj from Python: {spent.cpu:.2f} CPU seconds.")


def detour() -> None:
    print_header("Mesh", "Queries", "Agree", "Worst length", "Worst along the ground")
    for name, mesh in json.loads((DATA / "scenes/recast/expected_paths.json").read_bytes())["meshes"].items():
        grid, agreed, errors = build_navgrid(levelscope.load(DATA / f"scenes/recast/{name}.obj", drop=0.75)), 0, []
        for query in mesh["paths"]:
            if (walk := grid.path(query["from"], query["to"])) and query["reachable"]:
                lengths = walk.length, np.linalg.norm(np.diff(walk.points, axis=0), axis=1).sum()
                errors.append(abs(np.divide(lengths, query["length"]) - 1))
                agreed += errors[-1][0] <= 0.1
            else:
                agreed += bool(walk) == query["reachable"]
        print_row(name, len(mesh["paths"]), agreed, *(f"{error:.1%}" for error in np.max(errors, axis=0)))


if __name__ == "__main__":
    print_machine()
    levelscope.explore("example:valley", agent=AGENTS, rules=levelscope.Rules(modules={"none": lambda _scan: 0}))
    levelscope.explore("example:valley")
    agents()
    scans()
    if DATA.is_dir():
        commands()
        detour()
