import json

import numpy as np
import pytest

import levelscope
from levelscope.model.shapes import placed_shape
from levelscope.space.navgrid import build_navgrid
from tests.scenes.builders import CUBE, SHEET, box, gltf, ground, obj


def by_name(path, **options):
    return {thing.name: thing for thing in levelscope.load(path, **options).objects}


def test_nested_transforms(tmp_path):
    quarter_turn = [0, 0.5**0.5, 0, 0.5**0.5]
    parent = {"name": "Group", "translation": [10, 0, 0], "rotation": quarter_turn, "scale": [2, 2, 2]}
    tower = by_name(gltf(tmp_path / "a.glb", [ground(), parent | {"children": [box("Tower", (3, 0, 0), (1, 4, 2))]}]))
    np.testing.assert_allclose([tower["Tower"].low, tower["Tower"].high], [(8, 0, -7), (12, 8, -5)], atol=1e-9)


def test_a_mirrored_floor_stays_walkable_and_solid(tmp_path):
    level = levelscope.load(gltf(tmp_path / "a.gltf", [box("Deck", (0, -5, 0), (-20, 5, 20))]))
    found = build_navgrid(level)
    assert found.is_floor.any() and set(found.surface.y) == {0}
    assert level.mesh.filled.all()


@pytest.mark.parametrize(
    "marks",
    [
        {"extras": {"Tag": "narrative-stage"}},
        {"extras": {"tags": ["NarrativeStage"]}},
        {"extras": {"NARRATIVE STAGE": True}},
        {"name": "old_narrative_stage.003"},
    ],
)
def test_tags_in_any_spelling(tmp_path, marks):
    (thing,) = by_name(gltf(tmp_path / "a.glb", [ground(), box("Camp", (0, 0, 0), (2, 2, 2)) | marks])).values()
    assert thing.tags == {"narrative_stage"}


def test_objects_are_whole_and_folders_are_not_objects(tmp_path):
    house = [box("Walls", (0, 0, 0), (4, 3, 4)), box("Roof", (0, 3, 0), (5, 1, 5)), box("Door", (0, 0, 2), (1, 2, 0.2))]
    trees = [box("Tree.001", (9, 0, 9), (1, 3, 1)), box("Tree (2)", (10, 0, 9), (1, 3, 1))]
    others = [box("Floor Lamp", (-9, 0, 0), (0.3, 2, 0.3)), box("fence_end", (-9, 0, 5), (1, 1, 1))]
    others += [box("NavMesh", (0, 0, 0), (30, 1, 30)), {"name": "Player Start", "translation": [5, 0, -5]}]
    roots = [ground(), {"name": "House", "children": house}, {"name": "Trees", "children": trees}, *others]
    level = levelscope.load(gltf(tmp_path / "a.glb", roots))
    assert [thing.type for thing in level.objects] == ["House", "Tree", "Tree", "Floor Lamp", "fence_end"]
    assert (level.objects[0].size, level.start, level.end, len(level.doors)) == ((5, 4, 5), (5, 0, -5), None, 1)


OMI_BODY = {"extensions": {"OMI_physics_body": {"motion": {"type": "static"}}}}
KHR_COLLIDER = {"extensions": {"KHR_physics_rigid_bodies": {"collider": {"geometry": {"shape": 0}}}}}
OMI_COLLIDER = {"extensions": {"OMI_physics_body": {"collider": {"shape": 0}}}}
CURTAIN = box("Curtain", (0, 0, 0), (1, 4, 30))


@pytest.mark.parametrize(
    "nodes",
    [
        [{"name": "Curtain", **OMI_BODY, "children": [CURTAIN, {"translation": [0, 2, 0], **OMI_COLLIDER}]}],
        [{"name": "Curtain", "translation": [0, 2, 0], **KHR_COLLIDER, "children": [CURTAIN]}],
        [CURTAIN, box("Curtain-colonly", (0, 0, 0), (1, 4, 4))],
        [CURTAIN, box("UCX_Curtain_01", (0, 0, 0), (1, 4, 4))],
    ],
)
def test_a_collider_stands_in_for_its_mesh(tmp_path, nodes):
    shape = {"type": "box", "box": {"size": [1, 4, 4]}}
    shapes = {name: {"shapes": [shape]} for name in ("OMI_physics_shape", "KHR_implicit_shapes")}
    level = levelscope.load(gltf(tmp_path / "a.gltf", [ground(64), *nodes], extensions=shapes))
    assert [thing.name for thing in level.objects] == ["Curtain"]
    assert 10.5 < build_navgrid(level).path((-5, 0, 0), (5, 0, 0)).length < 13


def test_an_invisible_wall_blocks_and_leaves_the_ground_solid(tmp_path):
    wall = box("Collider", (0, 0, 0), (1 / 40, 4, 1))
    level = levelscope.load(gltf(tmp_path / "a.glb", [ground() | {"children": [wall]}]))
    found = build_navgrid(level)
    assert not level.objects and found.path((-5, 0, 0), (5, 0, 0)) is None
    assert found.path((-5, 0, -9), (-5, 0, 9)).length == pytest.approx(18, abs=0.3)


@pytest.mark.parametrize(("mode", "corners"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])], ids=["strip", "fan"])
def test_strips_and_fans_of_a_sparse_accessor(tmp_path, mode, corners):
    """The first corner is not stored, and so lies at 0."""
    square = np.array([[0, 0, 0], [0, 0, 9], [7, 0, 9], [7, 0, 0]], "<f4")
    data = np.array([1, 2, 3, 0], "u1").tobytes() + square[corners[1:]].tobytes()
    (tmp_path / "a.bin").write_bytes(data)
    sparse = {"indices": {"bufferView": 0, "componentType": 5121}, "values": {"bufferView": 0, "byteOffset": 4}}
    path = gltf(
        tmp_path / "a.gltf",
        [{"mesh": 0}],
        meshes=[{"primitives": [{"attributes": {"POSITION": 0}, "mode": mode}]}],
        accessors=[{"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse | {"count": 3}}],
        bufferViews=[{"buffer": 0, "byteLength": len(data)}],
    )
    path.write_text(json.dumps(json.loads(path.read_text()) | {"buffers": [{"uri": "a.bin"}]}))
    first, second, third = levelscope.load(path).mesh.triangles.swapaxes(0, 1)
    assert np.cross(second - first, third - first).tolist() == [[0, 63, 0]] * 2
    assert (first + second + third).sum(axis=0).tolist() == [21, 0, 27]


def test_instances_are_objects(tmp_path):
    copies = {"extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}}}
    found = levelscope.info(
        gltf(tmp_path / "a.glb", [ground(), {"name": "Rock", "mesh": 0, "scale": [2] * 3, **copies}])
    )
    assert (found.triangles, found.types) == (2 + 6 * 12, {"Rock": 6})


def test_a_missing_or_foreign_bin_is_named(tmp_path, cli):
    path = gltf(tmp_path / "a.gltf", [ground()], external=True)
    assert levelscope.load(path).files == (path, path.with_suffix(".bin"))
    path.with_suffix(".bin").unlink()
    assert cli("info", path).refused("a.bin", "missing", "embedded")
    deep = tmp_path / "a/b/c/d.gltf"
    deep.parent.mkdir(parents=True)
    (tmp_path / "a/b/.git").mkdir()
    (tmp_path / "other.bin").write_bytes(bytes(600))
    for uri, cause in (("../../../other.bin", "outside"), (str(tmp_path / "other.bin"), "not a relative path")):
        deep.write_text(path.read_text().replace('"a.bin"', json.dumps(uri)))
        assert cli("info", deep).refused(cause)


def test_a_loop_of_nodes_is_refused(tmp_path, cli):
    path = gltf(tmp_path / "a.gltf", [ground()])
    path.write_text(path.read_text().replace('"children": []', '"children": [0]'))
    assert cli("info", path).refused("loop")


def test_obj_as_people_write_it(tmp_path):
    corners = [(0, 0), (0, 10), (10, 10), (10, 6), (4, 6), (4, 0)]
    points = "".join(f"v {x},0 0,0 {z},0\r\n" for x, z in corners)
    (tmp_path / "l.OBJ").write_text(
        f"\ufeff# an L\r\nmtllib gone.mtl\r\n{points}f 4/1/1 5//2 \\\r\n6 1 2 3\r\n", "utf-8", newline=""
    )
    mesh = levelscope.load(tmp_path / "l.OBJ").mesh
    assert mesh.normals[:, 1].sum() == abs(mesh.normals[:, 1]).sum() == 64


def test_centimetres(tmp_path, cli):
    path = obj(tmp_path / "cm.obj", NavGrid=SHEET * 10_000, Hut=CUBE * 400, Shed=CUBE * 300 + (4000, 0, 4000))
    assert cli("explore", path).refused("--scale 0.01")
    assert by_name(path, scale=0.01)["Hut"].size == (4, 4, 4)
    assert cli("explore", path, "--scale", 0.01, "--json").json["runs"][0]["reached_end"]


def test_z_up(tmp_path, cli):
    turn = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    path = obj(tmp_path / "z.obj", NavGrid=SHEET * 50 @ turn, Hut=placed_shape("box", (5, 0, 9), (4, 3, 4)) @ turn)
    assert cli("explore", path).refused("up axis", "--up z")
    assert by_name(path, up="z")["Hut"].foot == (5, 0, 9)


def test_a_small_town_on_a_huge_plane(tmp_path):
    huts = [box(f"Hut.{n}", (n * 20, 0, n % 2 * 30), (6, 4, 6)) for n in range(4)]
    stage = levelscope.prepare(gltf(tmp_path / "a.glb", [ground(100_000), *huts]))
    assert stage.grid.frame.cell <= 0.5 and max(map(abs, stage.grid.frame.corners)) < 100
    assert levelscope.explore(stage).runs[0].coverage > 0.04


def test_isovists_are_in_the_levels_units(tmp_path, cli):
    outer, inner = placed_shape("box", (0, -1, 0), (22, 8, 22)), placed_shape("box", (0, 0, 0), (20, 6, 20))
    path = obj(tmp_path / "room.obj", Room=np.concatenate([outer, inner[:, ::-1]]))
    for options, cell in (([], 0.5), (["--cell", 0.25, "--radius", 30], 0.25)):
        found = cli("isovist", path, "--at", "0,1.8,0", *options, "--json").json
        assert found["cell_size"] == cell
        assert found["points"][0]["vista"] == pytest.approx(np.linalg.norm([10, 4.2, 10]), abs=2 * cell)
