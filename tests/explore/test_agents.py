import json
import os
import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest

import levelscope
from levelscope import InputError, Rules, Scene
from levelscope.lenses.explore.motives import PROFILES, Motives, draw_motives
from levelscope.lenses.explore.rules import AGENTS, MODULES
from levelscope.model.objects import Link
from levelscope.model.trace import Trace

FULL_SIZE = {"distance_scale": 1}


@pytest.fixture(scope="module")
def valley():
    return levelscope.prepare("example:valley")


def meadow(*props):
    scene = Scene(120, 120, start=(60, 115), end=(60, 5))
    for name, at, size, tag in props:
        scene.add(name, at, size, tags=tag)
    return scene.level()


def goals(level, **rules):
    run = levelscope.explore(level, cell=1, rules=Rules(**FULL_SIZE | rules)).runs[0]
    assert run.reached_end
    return [(goal.object, goal.module, round(goal.score, 3), goal.outcome) for goal in run.goals]


TOWERS = [("small", (80, 90), (4, 4, 4), "Landmark"), ("big", (20, 20), (4, 16, 4), "Landmark")]


def test_the_best_goal_comes_first_and_the_cap_forgets_the_rest():
    assert goals(meadow(*TOWERS)) == [("big", "landmarks", 1, "visited"), ("small", "landmarks", 0.25, "visited")]
    assert goals(meadow(*TOWERS), goal_cap=1, field_of_view=90) == [("big", "landmarks", 1, "visited")]
    assert goals(meadow(*TOWERS), weights={"landmarks": 0}) == []


def test_ties_go_to_the_nearest_and_then_to_the_seed():
    paving = [(name, at, (2, 0.1, 2), "Path") for name, at in (("far", (70, 30)), ("near", (50, 80)))]
    assert [goal[0] for goal in goals(meadow(*paving))] == ["near", "far"]
    twins = meadow(*((name, (60.5 + x, 60), (2, 0.1, 2), "Path") for name, x in (("left", -30), ("right", 30))))
    runs = levelscope.explore(twins, start=(60.5, 0, 115.5), cell=1, runs=12, rules=Rules(**FULL_SIZE)).runs
    assert {run.goals[0].object for run in runs} == {"left", "right"}


def test_a_goal_with_no_path_is_dropped_and_reported():
    level = meadow(("moon", (60, 60, 20), (9, 9, 9), "Landmark"), ("behind", (60, 119.5), (0.5, 0.5, 0.5), "Path"))
    assert goals(level) == [("moon", "landmarks", 1, "no path")]
    result = levelscope.explore(level, rules=Rules(visit_distance=2, **FULL_SIZE)).to_json()
    assert (result["never_reachable"], result["never_seen"]) == (["moon"], ["behind"])


def test_a_users_own_module():
    level, scans = meadow(*TOWERS, ("Chest", (95, 40), (1, 1, 1), ())), []

    def loot(scan):
        scans.append(scan)
        return scan.has_tag("chest") * 0.5

    assert [goal[:3] for goal in goals(level, modules={"loot": loot})][1] == ("Chest", "loot", 0.5)
    assert scans[0].distances.shape == (3,) and scans[0].bearings[scans[0].indices == 1] < 0
    with pytest.raises(InputError, match="'loot' must give a score from 0 to 1"):
        goals(level, modules={"loot": lambda scan: scan.distances})


def test_lazy_lines_of_sight_change_nothing(valley):
    """A user's module makes every scan test every object."""
    thorough = levelscope.prepare("example:valley", rules=Rules(modules={"none": lambda _scan: 0}))
    assert levelscope.explore(thorough).runs[0].to_json() == levelscope.explore(valley).runs[0].to_json()


@pytest.mark.parametrize("agent", AGENTS)
def test_every_walk_could_be_walked(valley, agent):
    for run in levelscope.explore(valley, agent=agent, runs=3).runs:
        points, (surface, frame) = run.trace.positions, (valley.grid.surface, valley.grid.frame)
        steps = np.diff(points, axis=0)
        assert run.reached_end and (np.diff(run.trace.times) > 0).all()
        assert (np.linalg.norm(steps, axis=1) / np.diff(run.trace.times)).max() < 3.5001
        along = np.linalg.norm(steps[:, ::2], axis=1)
        assert along.max() < 2 and (steps[:, 1] <= 0.751 + along * 5 / 16).all()  # a step, and the ramp's slope
        for x, y, z in points[:: len(points) // 150 + 1]:
            column = int((x - frame.x) / frame.cell) * frame.depth + int((z - frame.z) / frame.cell)
            assert y in surface.y[surface.first[column] : surface.first[column + 1]]


def test_the_seed_fixes_the_result_on_any_number_of_workers(valley):
    def measured(setup, **options):
        return [run.to_json() for run in levelscope.explore(setup, agent=["random", "curious"], runs=2, **options).runs]

    first = measured(valley, jobs=1)
    assert first == measured(pickle.loads(pickle.dumps(valley)), jobs=3) != measured(valley, seed=1)
    assert first[0]["path_length"] != first[1]["path_length"]


@pytest.mark.parametrize("agent", AGENTS)
def test_agents_cross_a_link_and_keep_out_of_dead_ends(agent):
    scene = Scene(60, 30, start=(3, 15), end=(57, 15))
    for x in (20, 40):
        scene.add("Wall", (x, 15), (1, 3, 30), tags="ground")
    scene.add("Lure", (30, 15), (2, 20, 2), tags="Landmark")
    links = Link((15, 0, 5), (45, 0, 5), seconds=0), Link((15, 0, 25), (30, 0, 25), seconds=0)
    run = levelscope.explore(replace(scene.level(), links=links), agent=agent).runs[0]
    assert run.reached_end and run.trace.signals["linked"].sum() == 1
    assert not (abs(run.trace.positions[:, 0] - 30) < 10).any()


def test_the_time_limit_stops_a_run():
    result = levelscope.explore("example:valley", agent=AGENTS, rules=Rules(time_limit=10))
    assert all(10 <= run.game_seconds < 14 and not run.reached_end for run in result.runs)
    assert "Time ran out" in result.notes[-1]


def test_motives_weigh_entities():
    assert Motives(1, 0, 0.5, 0, 0, 0, 0, 0).appeal()[0] == pytest.approx(0.95)
    assert Motives(0, 0, 0, 0.5, 1, 0.25, 0, 0).appeal()[4] == pytest.approx(0.95)
    assert all(0.8 <= draw_motives("Aggressor", np.random.default_rng(seed)).aggression <= 1 for seed in range(9))
    assert len(PROFILES) == 5


def test_aggressors_seek_the_enemies_that_novices_shun():
    level = meadow(*((f"Enemy {x}", (x, 85), (4, 4, 4), ()) for x in (35, 60, 85)))

    def chased(profile):
        result = levelscope.explore(level, agent="curious", runs=4, cell=1, rules=Rules(profile=profile, time_limit=90))
        return sum(goal.outcome == "visited" for run in result.runs for goal in run.goals)

    assert chased("aggressor") > 2 * chased("novice")


def test_a_run_can_be_played_back(valley):
    run = levelscope.explore(valley).runs[0]
    goal = run.goals[1]
    moment = run.moment(goal.seconds + 0.1)
    assert (valley.level.objects[moment.goal].name, moment.module) == (
        goal.object,
        goal.module,
    ) and goal.module in MODULES
    assert moment.words.startswith(f"Going to {goal.object}") and run.moment(1e9).words == "Going to the end"


def test_an_untagged_level_says_what_was_assumed(cli, tmp_path):
    scene = Scene(100, 100)
    scene.add("Keep", (50, 50), (12, 20, 12))
    for x in range(10, 90, 10):
        scene.add(f"Hut ({x})", (x, 80), (3, 3, 3))
    ran = cli("explore", scene.save(tmp_path / "a.scene"), "--json").json
    assert all(words in " ".join(ran["notes"]) for words in ("landmarks: Keep.", "had to be chosen", "scaled by 0.286"))
    assert np.linalg.norm(np.subtract(ran["start"], ran["end"])) > 60 and min(ran["start"][2], ran["end"][2]) > 35


def test_an_end_out_of_reach(cli, tmp_path):
    scene = Scene(40, 20, start=(3, 10), end=(35, 3, 10))
    scene.add("Cliff", (30, 10), (20, 3, 20), tags="ground")
    path = scene.save(tmp_path / "a.scene")
    assert cli("explore", path).refused("cannot be reached", "within 15.", "a rise of 3", "--partial")
    assert cli("explore", path, "--partial", "--json").json["runs"][0]["reached_end"] is False


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--agent", "utilty"], "did you mean 'utility'"),
        (["--without", "refuse"], "unknown module"),
        (["--weight", "paths"], "MODULE=N"),
        (["--profile", "lazy"], "unknown profile"),
        (["--start", "1,2"], "X,Y,Z"),
        (["--fov", "0"], "field of view"),
        (["--cell", "0.01"], "past the limit"),
        (["--area", "900,900,950,950"], "no ground"),
    ],
)
def test_bad_options(cli, options, words):
    assert cli("explore", "example:valley", *options).refused(words)


def test_the_report(cli, tmp_path):
    scene = Scene(60, 60, start=(3, 3), end=(57, 57))
    scene.add("=<script>$x$", (40, 15), (4, 12, 4), tags="Landmark")
    ran = cli(
        "explore", scene.save(tmp_path / "a.scene"), "--agent", "utility,naive", "--out", tmp_path / "out", "--json"
    )
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and page.count("data:image/png") == 4 and "landmarks" in page
    assert ",'=<script>" in (tmp_path / "out/goals.csv").read_text()
    assert json.loads((tmp_path / "out/result.json").read_bytes())["runs"] == ran.json["runs"]


def test_access_finds_the_examples_mistakes(cli, tmp_path):
    found = cli("access", "example:valley", "--out", tmp_path, "--json").json
    assert [[place["name"] for place in found[kind]] for kind in ("doors", "objects")] == [["Granary door"], []]
    careful = cli("access", "example:valley", "--drop", 0.75, "--json").json
    assert [place["name"] for place in careful["objects"]] == ["Chest"]  # It lies in the pit.
    ((x, y, z),) = [pit["at"] for pit in found["pits"]]
    assert 114 < x < 120 and y == 0 and 32 < z < 40 and found["end_is_reachable"]
    assert not found["floors"] and (tmp_path / "access.png").stat().st_size > 10_000


def test_access_tells_a_sealed_room_from_a_roof_and_a_solid():
    scene = Scene(40, 40, start=(2, 2))
    for at, size in (((15, 20), (1, 3, 11)), ((25, 20), (1, 3, 11)), ((20, 15), (11, 3, 1)), ((20, 25), (11, 3, 1))):
        scene.add("Wall", at, size)
    scene.add("Lid", (20, 3, 20), (11, 0.5, 11))
    scene.add("Block", (34, 34), (8, 6, 8))
    found = levelscope.access(scene.level())
    assert [(floor.name, round(floor.area, -1)) for floor in found.floors] == [("under cover", 70)]
    assert sorted(roof.name for roof in found.roofs) == ["on Block", "on Lid"]


@pytest.mark.parametrize(
    ("text", "options"),
    [("POSITION,0,-2,0,5\nPOSITION,9,-38,0,5\n", ["--mirror-logs"]), ("time,x,y,z\n0,2,0,5\n9,38,0,5\n", [])],
)
def test_a_replayed_walk_is_measured_as_an_agents_is(cli, tmp_path, text, options):
    scene = Scene(40, 10, start=(2, 5), end=(38, 5)).save(tmp_path / "a.scene")
    (tmp_path / "ann.csv").write_text(text)
    ran = cli("explore", scene, "--agent", "naive", "--replay", tmp_path / "ann.csv", *options, "--json")
    naive, ann = ran.json["runs"]
    assert (ann["agent"], ann["path_length"], ann["game_seconds"], ann["reached_end"]) == ("ann", 36, 9, True)
    assert ann["coverage"] == pytest.approx(naive["coverage"], abs=0.02)


def test_a_replayed_walk_off_the_level_gets_a_note():
    walk = Trace("ann", np.array([0.0, 9]), np.array([[-2.0, 0, 5], [-38, 0, 5]]))
    notes = levelscope.explore(Scene(40, 10).level(), agent="naive", replay=[walk]).notes
    assert [note.split()[4] for note in notes if "off the level" in note] == ["ann"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' file names are always Unicode")
def test_a_file_name_that_is_not_utf_8_reaches_the_report(tmp_path):
    path = Scene(20, 10).save(tmp_path / os.fsdecode(b"caf\xe9.scene"))
    report = levelscope.compare([path, path], agent="naive", runs=2, out=tmp_path).report
    assert "caf\N{REPLACEMENT CHARACTER}" in report.read_text("utf-8")
