"""Other people's meshes, maps and logs."""

import json
import math
import sys

import numpy as np
import pytest

import levelscope
from levelscope.space.navgrid import build_navgrid
from tests.shared import DATA, expected_files

SCENES = json.loads((DATA / "scenes/expected.json").read_bytes()) if DATA.is_dir() else {"absent": {}}
MAPS = {
    f"{f}/{name}": facts for f in ("rs-tiled", "tiled-examples") for name, facts in expected_files(f"tiled/{f}").items()
}


@pytest.mark.parametrize("name", SCENES)
def test_triangles_and_bounds(data, cli, name):
    found = cli("info", data / "scenes" / name, "--json").json
    assert found["triangles"] == SCENES[name]["triangles"]
    np.testing.assert_allclose(found["bounds"], SCENES[name]["bounds"], atol=1e-3)


@pytest.mark.parametrize("name", MAPS)
def test_tile_counts(data, cli, name):
    expected, ran = MAPS[name], cli("info", data / "tiled" / name, "--json")
    if expected["orientation"] != "orthogonal":
        assert ran.refused(expected["orientation"], "only orthogonal")
        return
    keys = ("name", "nonempty", "flipped", "gid_sum")
    counts = [[[layer[key] for key in keys] for layer in facts["tile_layers"]] for facts in (ran.json, expected)]
    assert counts[0] == counts[1]
    assert (ran.json["size"], ran.json["map_objects"]) == (expected["size"], expected["objects"])


def test_paths_agree_with_detour(data):
    agreed = []
    for name, mesh in json.loads((data / "scenes/recast/expected_paths.json").read_bytes())["meshes"].items():
        ground = build_navgrid(levelscope.load(data / f"scenes/recast/{name}.obj", drop=0.75))
        for query in mesh["paths"]:
            walk = ground.path(query["from"], query["to"])
            both = walk and query["reachable"]
            agreed.append(abs(walk.length / query["length"] - 1) <= 0.1 if both else bool(walk) == query["reachable"])
    assert len(agreed) == 45 and np.mean(agreed) >= 0.9


@pytest.mark.parametrize(("name", "up"), [("extras", None), ("zup", "z")])
def test_blender_exports(data, name, up):
    level = levelscope.load(data / f"scenes/exporters/blender_{name}.glb", up=up)
    assert (level.start, level.end) == ((-45, 0, 45), (45, 0, -45))
    assert sorted(thing.type for thing in level.objects) == ["MirroredDeck", "Tower", *["Tree"] * 4]
    tower = next(thing for thing in level.objects if thing.name == "Tower")
    assert math.dist(tower.foot, (10, 0, -30)) < 1e-4
    assert name != "extras" or tower.tags == {"landmark"}


def test_the_town_is_not_lost_on_its_plane(data):
    setup = levelscope.prepare(data / "scenes/godot-demos/town_model.gltf")
    types = [thing.type for thing in setup.level.objects]
    assert (types.count("House"), types.count("Ramp"), len(types)) == (10, 5, 17)
    assert setup.grid.frame.cell == 0.5 and setup.grid.frame.width < 600


@pytest.mark.parametrize(
    "arguments",
    [
        ["scenes/godot-demos/town_model.gltf"],
        ["scenes/recast/nav_test.obj"],
        ["scenes/recast/dungeon.obj"],
        ["minecraft/voxelum/1.19.3"],
        ["scenes/navcat/tower-big.glb", "--height", 1, "--radius", 0.15, "--climb", 0.5],
    ],
    ids=lambda arguments: arguments[0],
)
def test_all_agents_finish(data, cli, arguments):
    runs = cli("explore", data / arguments[0], *arguments[1:], "--agent", "all", "--json").json["runs"]
    assert [(run["agent"], run["reached_end"]) for run in runs] == [
        (agent, True) for agent in ("utility", "naive", "random", "curious")
    ]
    assert all(0 < run["coverage"] <= 1 and run["path_length"] >= 0.95 * runs[1]["path_length"] for run in runs)


def test_the_tower_suggests_a_smaller_body_and_skips_its_navmesh(data, cli):
    tower = data / "scenes/navcat/tower-big.glb"
    assert "--height 1 --body-radius 0.15 --climb 0.5" in cli("explore", tower).err
    assert cli("info", tower, "--json").json["skipped"] == ["navmesh"]


def test_the_wrong_up_axis_is_named(data, cli):
    assert cli("explore", data / "scenes/exporters/blender_zup.glb").refused("--up z")
    assert cli("explore", data / "scenes/exporters/blender_default.glb", "--up", "z").refused("--up y")


def test_pathos_logs(data):
    traces = {path.stem: levelscope.read_pathos(path) for path in (data / "pathos-logs").glob("*.csv")}
    assert len(traces) == 10
    for name, trace in traces.items():
        assert trace.signals["interactions"].sum() == (data / f"pathos-logs/{name}.csv").read_text().count(
            "INTERACTION"
        )
    for number in "123":
        assert traces[f"explorer-{number}"].seconds == pytest.approx(118, abs=2.5)
        assert 344 < traces[f"explorer-{number}"].length < 353


@pytest.mark.parametrize(("extra", "module"), [("draco", "DracoPy"), ("meshopt", "meshopt")])
def test_a_compressed_mesh_names_the_extra_that_it_needs(data, cli, monkeypatch, extra, module):
    monkeypatch.setitem(sys.modules, module, None)
    assert cli("info", data / f"scenes/exporters/bridges_{extra}.glb").refused(module, f'".[{extra}]"')
