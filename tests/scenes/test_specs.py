"""What glTF, OBJ and Tiled say about geometry, bodies and sight."""

import json
import tracemalloc

import numpy as np
import pytest

import levelscope
from tests.scenes.builders import box, gltf, ground, tile_layer, tmx

WALL = box("Screen", (0, 0, 0), (1, 6, 40))
ENDS = {"start": (-10, 0, 0), "end": (10, 0, 0)}


def crosses(path, **ends):
    return levelscope.access(path, **(ends or ENDS)).end_is_reachable


def sees_past(path):
    return bool((levelscope.view(path, (-10, 1.75, 0), radius=16).headspaces[:, 0] > 2).any())


def meshes(*primitives):
    """The cube with these changes to its primitive, and the sheet."""
    cube = [{"attributes": {"POSITION": 0}} | changes for changes in primitives]
    return [{"primitives": cube}, {"primitives": [{"attributes": {"POSITION": 1}}]}]


@pytest.mark.parametrize(
    ("material", "is_clear"),
    [
        ({"alphaMode": "BLEND"}, False),
        ({"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.1]}}, False),
        ({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}, True),
        ({"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}, False),
        ({"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.1]}}, True),
        ({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}}, True),
    ],
)
def test_a_material_changes_sight_and_not_walking(tmp_path, material, is_clear):
    path = gltf(tmp_path / "a.glb", [ground(), WALL], meshes=meshes({"material": 0}), materials=[material])
    assert (sees_past(path), crosses(path)) == (is_clear, False)


@pytest.mark.parametrize("has_collider", [False, True])
def test_a_hidden_node_hides_its_children_but_keeps_their_colliders(tmp_path, has_collider):
    wall = WALL | ({"extensions": {"OMI_physics_body": {"collider": {"mesh": 0}}}} if has_collider else {})
    folder = {"name": "Old", "extensions": {"KHR_node_visibility": {"visible": False}}, "children": [wall]}
    path = gltf(tmp_path / "a.glb", [ground(), folder])
    assert (sees_past(path), crosses(path), levelscope.load(path).objects) == (True, not has_collider, ())


@pytest.mark.parametrize(("kind", "is_open"), [("static", False), ("trigger", True)])
def test_a_shape_in_the_draft_of_omi_physics_takes_its_bodys_part(tmp_path, kind, is_open):
    shape = {"extensions": {"OMI_physics_shape": {"shape": 0}}}
    body = {"name": "Body", "extensions": {"OMI_physics_body": {"type": kind}}, "children": [shape]}
    shapes = {"OMI_physics_shape": {"shapes": [{"type": "box", "size": [1, 8, 40]}]}}
    assert crosses(gltf(tmp_path / "a.glb", [ground(), body], extensions=shapes)) is is_open


def with_collider(folder, shape):
    body = {"extensions": {"OMI_physics_body": {"collider": {"shape": 0}}}}
    return gltf(folder / "a.glb", [ground(), body], extensions={"OMI_physics_shape": {"shapes": [shape]}})


def test_a_collider_that_cannot_be_made_is_refused_by_name(tmp_path, cli):
    assert cli("info", with_collider(tmp_path, {"type": "torus"})).refused("'torus'")
    assert cli("info", with_collider(tmp_path, {"type": "convex", "convex": {"mesh": -1}})).refused("names no mesh")


@pytest.mark.parametrize(
    ("sizes", "height"), [({}, 2), ({"height": 2, "radiusTop": 1}, 3.5), ({"height": 3, "radius": 1}, 3)]
)
def test_the_height_of_a_capsule(tmp_path, sizes, height):
    level = levelscope.load(with_collider(tmp_path, {"type": "capsule", "capsule": sizes}))
    assert np.ptp(level.mesh.bounds[:, 1]) == height


def test_morph_weights_move_points(tmp_path):
    doubling = meshes({"targets": [{"POSITION": 0}]})
    doubling[0]["weights"] = [1]
    nodes = [ground(), box("Own", (9, 0, 0), (1, 1, 1)), box("Node's", (0, 0, 0), (1, 1, 1), weights=[0.5])]
    level = levelscope.load(gltf(tmp_path / "a.glb", nodes, meshes=doubling))
    assert [thing.size[1] for thing in level.objects] == [2, 1.5]


@pytest.mark.parametrize(
    "names", [("Rock_LOD1", "Rock_LOD2"), ("Rock", "Rock.lod1"), ("LOD0", "LOD1"), ("RockLOD0", "RockLOD1")]
)
def test_only_the_finest_level_of_detail_counts(tmp_path, names):
    path = gltf(tmp_path / "a.glb", [ground(), WALL | {"name": names[1]}, box(names[0], (0, 0, 9), (1, 1, 1))])
    assert crosses(path) and len(levelscope.load(path).objects) == 1


def test_too_many_copies_are_refused_before_they_are_made(tmp_path):
    path = gltf(tmp_path / "a.gltf", [box("Grass", (0, 0, 0), (1, 1, 1))])
    document = json.loads(path.read_text())
    document["accessors"] += [{"componentType": 5126, "type": "VEC3", "count": count} for count in (3000, 25_000)]
    document["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = 2
    document["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 3}}}
    path.write_text(json.dumps(document))
    tracemalloc.start()
    with pytest.raises(levelscope.InputError, match="20,000,000 triangles"):
        levelscope.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 2**20


ROOM = "o Ground\nv -20 0 -20\nv -20 0 20\nv 20 0 20\nv 20 0 -20\nf 1 2 3 4\n"
PANE = "o Pane\nusemtl Pale glass\nv 0 0 -20\nv 0 0 20\nv 0 6 20\nv 0 6 -20\nf 5 6 7 8\n"


@pytest.mark.parametrize(("look", "is_clear"), [("d 0.3", True), ("Tr 0.7", True), ("d 1\nTr 1", False), (None, False)])
def test_an_objs_materials(tmp_path, look, is_clear):
    (tmp_path / "a.obj").write_text(f"mtllib my room.mtl\n{ROOM}{PANE}")
    if look:
        (tmp_path / "my room.mtl").write_text(f"newmtl Stone\nd 1\n\nnewmtl Pale glass\nKd 1 1 1\n{look}\n")
    assert (sees_past(tmp_path / "a.obj"), crosses(tmp_path / "a.obj")) == (is_clear, False)


def test_a_free_form_surface_is_refused_by_name(tmp_path, cli):
    (tmp_path / "a.obj").write_text(f"{ROOM}surf 0 1 0 1 1 2 3 4\n")
    assert cli("info", tmp_path / "a.obj").refused("line 7", "free-form")


ACROSS = {"start": (0.5, 0, 0.5), "end": (4.5, 0, 0.5)}


def corridor(folder, name, number=1, tileset=None):
    """A row of floor, with one tile over its middle. A second row has a real wall."""
    layers = [
        ("Floor", ["11111", "00000"]),
        (name, [["0", "0", str(number), "0", "0"], "00000"]),
        ("Walls", ["00000", "11111"]),
    ]
    path = tmx(folder / "a.tmx", 5, 2, *(tile_layer(*layer) for layer in layers))
    if tileset:
        (folder / "t.tsx").write_text(tileset)
    return path


@pytest.mark.parametrize(
    ("name", "is_solid"),
    [
        *[(name, True) for name in ("Collision", "Not walkable", "NonWalkable", "Impassable", "North Wall")],
        *[(name, False) for name in ("No collision", "non-solid", "nocollide", "Wall Shadows", "Behind walls")],
    ],
)
def test_names_of_layers(tmp_path, name, is_solid):
    path = corridor(tmp_path, name)
    assert crosses(path, **ACROSS) is not is_solid
    assert (name in levelscope.load(path).details["guesses"]["solid"]) is is_solid


@pytest.mark.parametrize(("flips", "is_open"), [(0, True), (1 << 30, True), (1 << 29, False), (5 << 29, False)])
def test_a_tiles_own_shape_blocks_and_turns_with_it(tmp_path, flips, is_open):
    rail = '<tile id="1"><objectgroup><object x="0" y="0" width="16" height="3"/></objectgroup></tile>'
    path = corridor(tmp_path, "Props", 2 | flips, f'<tileset tilewidth="16" tileheight="16">{rail}</tileset>')
    assert crosses(path, **ACROSS) is is_open


def test_a_large_solid_tile_blocks_all_that_it_is_drawn_over(tmp_path):
    house = '<properties><property name="solid" value="true"/></properties><image width="32" height="48"/>'
    path = tmx(
        tmp_path / "a.tmx", 5, 3, tile_layer("Floor", ["11111"] * 3), tile_layer("Town", ["00000", "00000", "02000"])
    )
    (tmp_path / "t.tsx").write_text(f'<tileset tilewidth="16" tileheight="16"><tile id="1">{house}</tile></tileset>')
    assert crosses(path, **ACROSS) is False


@pytest.mark.parametrize(
    ("alignment", "low"), [("unspecified", (2, -1)), ("topleft", (2, 1)), ("center", (1, 0)), ("bottomright", (0, -1))]
)
def test_a_tile_object_is_aligned_as_its_tileset_says(tmp_path, alignment, low):
    things = '<objectgroup><object name="Cart" gid="1" x="32" y="16" width="32" height="32"/></objectgroup>'
    path = tmx(tmp_path / "a.tmx", 5, 5, things)
    (tmp_path / "t.tsx").write_text(f'<tileset tilewidth="16" tileheight="16" objectalignment="{alignment}"/>')
    np.testing.assert_allclose(levelscope.load(path).objects[0].low[::2], low)


def test_a_map_with_nothing_solid_gets_no_all_clear(tmp_path, cli):
    path = tmx(tmp_path / "a.tmx", 5, 3, tile_layer("Floor", ["11111"] * 3), tile_layer("Hedges", ["00100"] * 3))
    side_file, ends = tmp_path / "a.levelscope.toml", "start = [0.5, 0, 0.5]\nend = [4.5, 0, 0.5]\n"
    (tmp_path / "levelscope.toml").write_text('[[check]]\nlevels = "a.tmx"\nend_reachable = true\npits = 0\n')
    side_file.write_text(ends)
    ran = cli("access", path)
    assert "unknown" in ran.out and "out of reach: 0" not in ran.out and "'Hedges'" in ran.err
    assert levelscope.access(path).end_is_reachable is None and levelscope.check(tmp_path).count("passed") == 0
    for line, is_reachable in (('solid = ["Hedges"]', False), ('passable = ["*"]', True)):
        side_file.write_text(ends + line)
        assert levelscope.access(path).end_is_reachable is is_reachable
