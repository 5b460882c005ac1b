"""What is particular to Doom, Quake, Godot and LDtk, on files made here and on shipped games."""

import re
import shutil
import struct

import numpy as np
import pandas as pd
import pytest

import levelscope
from levelscope import InputError
from tests.finishing.corridors import (
    DOOM_SPECIALS,
    Stretch,
    brush,
    corridor,
    doom,
    entity,
    godot,
    quake,
    saved,
    tile_map_data,
    wad,
)

WAD = "doom/freedoom1-maps.wad"
MAPS = [f"E{episode}M{number}" for episode in range(1, 5) for number in range(1, 10)]


def actions(found):
    return [step.action for step in found.route]


# Doom


@pytest.mark.parametrize("name", MAPS)
def test_each_freedoom_map_can_be_finished_and_where_players_stood_is_in_reach(data, name):
    found = levelscope.access(f"{data / WAD}#{name}", points=data / f"doom/stood/{name}.csv")
    assert found.end_is_reachable and found.route[-1].action == "finish" and len(found.soft_locks) <= 2
    assert np.mean([point.reachable for point in found.points]) >= (0.96 if name == "E1M8" else 0.99)


@pytest.mark.parametrize("name", ["E1M1", "E1M5", "E2M3", "E3M4", "E4M1"])
def test_without_its_keys_a_freedoom_map_cannot_be_finished(data, tmp_path, name):
    content = bytearray((data / WAD).read_bytes())
    count, start = struct.unpack_from("<II", content, 4)
    for place, size, lump in struct.iter_unpack("<II8s", bytes(content[start : start + 16 * count])):
        if lump.startswith(b"THINGS"):
            kinds = np.frombuffer(content, "<u2", size // 2, place)[3::5]
            kinds[np.isin(kinds, (5, 6, 13, 38, 39, 40))] = 2014
    found = levelscope.access(f"{saved(tmp_path, 'a.wad', content)}#{name}")
    assert found.end_is_reachable is False and "key, and the level has none" in found.obstacle


def test_a_map_with_nodes_is_the_same_map(data):
    with_nodes, without = levelscope.access(data / "doom/e1m1-with-nodes.wad"), levelscope.access(data / WAD)
    assert with_nodes.route == without.route and "first of its maps" in without.notes[0]


def test_positions_go_in_and_come_out_with_z_up(data, tmp_path):
    level = f"{data / WAD}#E1M4"
    demo = pd.read_csv(data / "doom/demos/E1M4.csv")
    assert levelscope.info(level).start == demo.loc[0, list("xyz")].tolist() == [896, -1760, -8]
    assert all(point.reachable for point in levelscope.access(level, points=demo).points)
    (eye,) = levelscope.isovist(level, at=(896, -1760, 42), radius=512).positions
    assert eye == pytest.approx([896, -1760, 42], abs=32)
    explored = levelscope.explore(level, agent="naive", end=(896, -1600, -8), replay=demo, out=tmp_path)
    assert explored.end == pytest.approx([896, -1600, -8], abs=8) and not any(
        "off the level" in one for one in explored.notes
    )
    assert pd.read_csv(tmp_path / "paths.csv").loc[0, list("xyz")].tolist() == pytest.approx(explored.start)


@pytest.mark.parametrize(("special", "passes"), [(0x3C00 | 0x20 | 2, True), (42, False), (138, False), (300, None)])
def test_booms_generalised_lines_are_read_and_an_unknown_one_is_unknown(tmp_path, special, passes):
    content = doom(corridor("switch", "start", "gate", "end"), specials=DOOM_SPECIALS | {"switch": (special, 7)})
    assert levelscope.access(saved(tmp_path, "a.wad", content)).end_is_reachable is passes


def test_a_row_of_pillars_bars_the_way_and_barrels_do_not(tmp_path):
    for kind, passes in ((30, False), (2035, True)):
        content = doom(corridor("start", "", "end"), more_things=[(250, y, kind) for y in (24, 80, 136)])
        assert levelscope.access(saved(tmp_path, "a.wad", content)).end_is_reachable is passes


def test_a_damaged_wad_names_the_place(cli, tmp_path):
    content = bytearray(doom(corridor("start", "end")))
    content[12 + 10 : 12 + 12] = b"\x63\0"
    assert cli("info", saved(tmp_path, "a.wad", content)).refused("MAP01", "line 0 names vertex 99")
    assert cli("info", saved(tmp_path, "b.wad", b"WAD2" + bytes(8))).refused("Quake textures")


# Quake


@pytest.mark.parametrize("number", range(1, 9))
def test_each_quake_map_can_be_finished(data, number):
    found = levelscope.access(data / f"quake/lq_e0m{number}.map")
    assert found.end_is_reachable and len(found.soft_locks) <= 1


@pytest.mark.parametrize("number", [4, 6])
def test_without_its_keys_a_quake_map_cannot_be_finished(data, tmp_path, number):
    text = re.sub(r"item_key\d", "item_health", (data / f"quake/lq_e0m{number}.map").read_text("latin-1"))
    assert levelscope.access(saved(tmp_path, "a.map", text)).end_is_reachable is False


def test_a_deathmatch_map_has_no_end(data):
    found = levelscope.access(data / "quake/lqdm11.map")
    assert found.end_is_reachable is None and not found.space.why_unknown and not found.objects


HIGH_END = corridor("start", "", Stretch("end", 3))
DESTINATION = entity("info_teleport_destination", origin="400 80 168", targetname="top")
CORNERS = entity("path_corner", origin="272 0 0", targetname="a", target="b") + entity(
    "path_corner", origin="272 0 152", targetname="b", target="a"
)


@pytest.mark.parametrize(
    ("more", "action"),
    [
        (entity("func_plat", brush(240, 336, 152, 168), height=160), "ride"),
        (entity("func_train", brush(0, 64, 0, 16), target="a") + CORNERS, "ride"),
        (entity("trigger_teleport", brush(200, 216, 0, 64), target="top") + DESTINATION, "teleport"),
        (entity("func_group", brush(200, 336, 0, 160, texture="*water0")), "swim"),
        (entity("func_group", brush(200, 336, 0, 160, texture="*lava1")), None),
        (entity("func_plat", brush(240, 336, 152, 168), height=160, spawnflags=1024), None),
    ],
)
def test_quakes_ways_up(tmp_path, more, action):
    water_steps = [brush(168 + 8 * step, 200, 0, 32 * step + 32) for step in range(4)] * ("*" in more)
    found = levelscope.access(saved(tmp_path, "a.map", quake(HIGH_END, more, more_brushes=water_steps)))
    assert action in actions(found) if action else found.end_is_reachable is False


@pytest.mark.parametrize(
    ("wall", "passes"),
    [
        (entity("func_detail", brush(200, 216, 0, 280, texture="clip")), False),
        (entity("func_illusionary", brush(200, 216, 0, 280)), True),
        (entity("func_group", brush(200, 216, 0, 280, texture="hint")), True),
        (
            entity("func_group", brush(200, 216, 0, 280), _tb_type="_tb_layer", _tb_id=1, _tb_layer_omit_from_export=1),
            True,
        ),
        (
            entity("func_wall", brush(200, 216, 0, 280), targetname="w")
            + entity("monster_dog", origin="40 40 24", killtarget="w"),
            True,
        ),
        (
            entity("func_wall", brush(200, 216, 0, 280), targetname="w")
            + entity("monster_dog", origin="300 40 24", killtarget="w"),
            False,
        ),
        (entity("func_breakable", brush(200, 216, 0, 280)), None),
    ],
)
def test_quakes_walls(tmp_path, wall, passes):
    assert (
        levelscope.access(saved(tmp_path, "a.map", quake(corridor("start", "", "end"), wall))).end_is_reachable
        is passes
    )


def test_a_damaged_map_names_the_line(cli, tmp_path):
    text = quake(corridor("start", "end")).replace("( 0 0 -560 )", "( 0 0 )", 1)
    assert cli("info", saved(tmp_path, "a.map", text)).refused("line 9", "three points")


# Godot


def test_kenneys_flag_is_reached_with_its_players_jump_and_not_without(data):
    project = data / "godot/kenney-platformer"
    without = levelscope.access(project)
    assert without.end_is_reachable is None and "jump" in without.space.why_unknown
    assert without.jump_needed.height <= 1.96
    assert (without.space.body.height, without.space.body.radius) == (1, 0.3)
    assert levelscope.access(project / "scenes/main.tscn", jump_height=1.96, jump_distance=4).route[-1].name == "flag"


@pytest.mark.parametrize(
    ("project", "jump", "goal"),
    [
        ("2d-kinematic_character", (70, 130), (97, -80, 0)),
        ("2d-platformer", (250, 400), (300, -74, 0)),
        ("3d-kinematic_character", (2.2, 5), (0, 13, 3)),
        ("3d-platformer", (3.5, 7), (46, -4, 0)),
    ],
)
def test_godots_demos_are_played_through_with_a_jump(data, project, jump, goal):
    path = data / "godot/demos" / project
    assert not levelscope.access(path, end=goal).end_is_reachable
    assert levelscope.access(path, end=goal, jump_height=jump[0], jump_distance=jump[1]).end_is_reachable


def test_csg_is_cut(tmp_path):
    text = """[gd_scene format=3]
[node name="Root" type="CSGBox3D"]
use_collision = true
size = Vector3(12, 6, 6)
[node name="Room" type="CSGBox3D" parent="."]
operation = 2
size = Vector3(10, 4, 4)
[node name="Start" type="Marker3D" parent="."]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, -1, 0)
"""
    found = levelscope.access(saved(tmp_path, "a.tscn", text))
    assert found.start[1] == -2 and found.reachable_area == pytest.approx(9 * 3, rel=0.03)


def test_inherited_scenes_layers_and_scripts(tmp_path):
    saved(tmp_path, "base.tscn", godot(corridor("start", "gate", "end")).replace("Vault Gate", "Slab"))
    head = '[gd_scene format=3]\n[ext_resource path="res://base.tscn" id="1"]\n'
    head += '[ext_resource path="res://slab.gd" id="2"]\n'
    head += '[node name="Level" instance=ExtResource("1")]\n[node name="Slab" parent="."]\n'
    changes = {
        "": False,
        "collision_layer = 2": True,
        'script = ExtResource("2")': None,
        'metadata/tags = "door"': True,
    }
    for change, passes in changes.items():
        assert levelscope.access(saved(tmp_path, "a.tscn", head + change)).end_is_reachable is passes, change


@pytest.mark.parametrize(("flags", "passes"), [(0, True), (1 << 13, False)])
def test_a_flipped_tile_blocks_where_it_is_drawn(tmp_path, flags, passes):
    floor = [(x, 2, 0) for x in range(6)]
    text = f"""[gd_scene format=4]
[sub_resource type="TileSetAtlasSource" id="a"]
0:0/0/physics_layer_0/polygon_0/points = PackedVector2Array(-8, -8, 8, -8, 8, -4, -8, -4)
[sub_resource type="TileSet" id="b"]
sources/0 = SubResource("a")
[node name="Level" type="TileMapLayer"]
tile_set = SubResource("b")
tile_map_data = PackedByteArray("{tile_map_data([*floor, (3, 2, 0), (3, 1, flags)][: 8 if flags else 7])}")
"""
    found = levelscope.access(
        saved(tmp_path, "a.tscn", text), view="side", start=(8, -32, 0), end=(88, -32, 0), climb=2, jump_height=1
    )
    assert found.end_is_reachable is passes


def test_nothing_outside_a_project_is_read(cli, tmp_path):
    saved(tmp_path, "secret.tscn", godot(corridor("start", "end")))
    (project := tmp_path / "game").mkdir()
    saved(project, "project.godot", "")
    (project / "link.tscn").symlink_to(tmp_path / "secret.tscn")
    for name in ("res://../secret.tscn", "res://link.tscn", tmp_path / "secret.tscn"):
        text = f'[gd_scene format=3]\n[ext_resource path="{name}" id="1"]\n[node name="A" instance=ExtResource("1")]\n'
        assert cli("info", saved(project, "a.tscn", text)).refused("outside the project")


def test_a_scene_that_holds_itself_is_refused_and_a_missing_one_leaves_the_verdict_open(tmp_path):
    text = godot(corridor("start", "end")).replace("\n", '\n[ext_resource path="res://{}" id="x"]\n', 1)
    text += '[node name="More" parent="." instance=ExtResource("x")]\n'
    with pytest.raises(InputError, match="instanced in itself"):
        levelscope.load(saved(tmp_path, "a.tscn", text.format("a.tscn")))
    assert (
        levelscope.access(saved(tmp_path, "a.tscn", text.format("b.tscn"))).space.why_unknown
        == "res://b.tscn is missing"
    )


@pytest.mark.parametrize("name", ["stage/grid_map.scn", "stage/collision/ramp.res"])
def test_a_cut_or_corrupted_binary_file_gets_a_message(data, tmp_path, name):
    from levelscope.formats.readers.godot.project import Project
    from levelscope.formats.readers.godot.resources import External

    whole, random, refused = (data / "godot/demos/3d-platformer" / name).read_bytes(), np.random.default_rng(0), 0
    for place in random.integers(4, len(whole), 60):
        for content in (whole[:place], whole[:place] + b"\xff" + whole[place + 1 :]):
            try:
                Project(saved(tmp_path, "a.res", content)).resource(External("res://a.res"))
            except InputError as error:
                refused += "a.res" in str(error)
    assert refused >= 55


# LDtk


def test_the_top_down_samples_doors_open_in_turn(data, tmp_path):
    path = shutil.copy(data / "ldtk/Typical_TopDown_example.ldtk", tmp_path / "a.ldtk")
    found = levelscope.access(path, end=(57.5, 0, 5.5))
    assert [step.name for step in found.route if step.action == "take"] == ["KeyA", "KeyB"]
    text = re.sub(r'("type", "__type": "LocalEnum.Item", "__value": )"KeyB"', r'\1"Wood"', path.read_text())
    assert levelscope.access(saved(tmp_path, "b.ldtk", text), end=(57.5, 0, 5.5)).end_is_reachable is False


@pytest.mark.parametrize(
    ("name", "view", "levels"),
    [
        ("Entities", "side", 1),
        ("Typical_2D_platformer_example", "side", 4),
        ("Typical_TopDown_example", "above", 3),
        ("SeparateLevelFiles", "above", 3),
    ],
)
def test_each_ldtk_sample_is_seen_the_right_way(data, name, view, levels):
    level = levelscope.load(data / f"ldtk/{name}.ldtk")
    assert (level.axes.view, len(level.details["levels"])) == (view, levels)
    assert level.understanding.withholding("verdict") is None
    assert levelscope.load(f"{data}/ldtk/{name}.ldtk#{levels}").details["levels"] == level.details["levels"][-1:]


@pytest.mark.parametrize(("texture", "rises"), [(b"STEP1", {16}), (b"STARTAN3", {128}), (b"MYOWN", set())])
def test_a_floor_rises_by_its_lower_texture(tmp_path, texture, rises):
    lines = [(0, 1, 1, 158, 1, 0, -1), (1, 2, 1, 0, 0, 0, -1), (2, 3, 4, 0, 0, 1, 2), (3, 0, 1, 0, 0, 0, -1)]
    lines += [(2, 4, 1, 0, 0, 3, -1), (4, 5, 1, 0, 0, 3, -1), (5, 3, 1, 0, 0, 3, -1)]
    corners = (0, 0, 0, 128, 128, 128, 128, 0, 256, 128, 256, 0)
    lumps = {
        "THINGS": struct.pack("<5h", 64, 64, 0, 1, 7),
        "LINEDEFS": b"".join(struct.pack("<7h", *line) for line in lines),
        "SIDEDEFS": b"".join(struct.pack("<4x8s8s8sh", b"-", texture, b"-", sector) for sector in (0, 0, 1, 1)),
        "VERTEXES": struct.pack("<12h", *corners),
        "SECTORS": b"".join(struct.pack("<2h8s8s3h", 0, 300, b"F", b"F", 160, 0, tag) for tag in (0, 1)),
    }
    level = levelscope.load(saved(tmp_path, "a.wad", wad(("MAP01", b""), *lumps.items())))
    assert {mover.stops[-1][1] for mover in level.workings.movers} == rises
    assert any("MYOWN" in doubt.what for doubt in level.understanding.doubts) is (not rises)


def test_a_wind_throws_a_player_over_a_gap_that_no_jump_clears(tmp_path):
    stretches = corridor("start", "", Stretch(floor=-5, length=7), "", "", "end")
    assert levelscope.access(saved(tmp_path, "a.map", quake(stretches))).end_is_reachable is False
    wind = entity("trigger_push", brush(200, 260, 0, 60, texture="trigger"), angles="-20 0 0", speed=120)
    assert "wind" in [step.name for step in levelscope.access(saved(tmp_path, "b.map", quake(stretches, wind))).route]


@pytest.mark.parametrize(("things", "passes"), [([], False), ([(420, 80, 3001)], None)])
def test_a_monster_may_open_a_door_from_its_own_side(tmp_path, things, passes):
    content = bytearray(doom(corridor("start", "blue door", "", "end"), more_things=things))
    content[content.rindex(struct.pack("<2H", 4, 26)) + 2] = 1  # A plain door from behind, and locked from the front.
    assert levelscope.access(saved(tmp_path, "a.wad", bytes(content))).end_is_reachable is passes


@pytest.mark.parametrize("node", ['type="Terrain3D"]', 'type="Node3D"]\nscript = ExtResource("terrain")'])
def test_a_plugins_terrain_leaves_the_verdict_unknown(tmp_path, node):
    script = '[ext_resource type="Script" path="res://addons/zylann.hterrain/hterrain.gd" id="terrain"]'
    text = godot(corridor("start", "gate", "end")).replace("Vault Gate", "Slab").replace("\n", f"\n{script}\n", 1)
    found = levelscope.access(saved(tmp_path, "a.tscn", f'{text}\n[node name="Hills" parent="." {node}\n'))
    assert found.end_is_reachable is None and "the terrain Hills" in found.space.why_unknown
