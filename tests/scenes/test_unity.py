import io

import numpy as np
import pytest
import xxhash
from PIL import Image

import levelscope
from levelscope.formats.readers.unity.solids import PROBUILDER
from tests.scenes import fbx_files
from tests.scenes.fbx_files import Model, fbx
from tests.scenes.unity_files import File, Project, binary, box, drawn, guid_of, ref, xyz, yard

QUARTER_TURN = (0, 0.5**0.5, 0, 0.5**0.5)
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
JUMPS = "public float jumpForce, moveSpeed; void Update() { body.velocity = new Vector2(moveSpeed, jumpForce); }"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "game")


def opened(project, scene, **options):
    return levelscope.load(project.asset("Level.unity", scene), **options)


def solids(level):
    """The bounds of each, in Unity's axes."""
    corners = level.mesh.part_bounds.swapaxes(0, 1)[[part.solid for part in level.mesh.parts]]
    shown = np.round([level.axes.bounds(one) for one in corners], 4)
    return sorted((shown[..., :2] if level.axes.is_flat else shown).tolist())


def doubts(level):
    return [doubt.what for doubt in level.understanding.doubts]


def one_thing(project, *components, **place):
    (scene := File()).thing("Thing", *components, **place)
    return opened(project, scene)


# Positions and shapes


def test_positions_are_unitys_own_and_north_is_its_z(project):
    scene = yard()
    scene.thing("Hero", ("CharacterController", {"m_Height": 1.5, "m_Radius": 0.25}), at=(2, 0.75, 8))
    level = opened(project, scene, end=(9, 0, 1))
    assert levelscope.info(level).bounds == [[0, -1, 0], [10, 0, 10]]
    assert level.place(level.start) == "2,0,8" and level.start[2] == -8 and level.end[2] == -1
    assert (level.body.height, level.body.radius, level.body.step) == (1.5, 0.25, 0.3)
    assert level.mesh.normals[level.mesh.triangles[..., 1].min(axis=1) == 0, 1].min() > 0


@pytest.mark.parametrize(
    ("collider", "expected"),
    [
        (box(2, 1, 1, m_Center=xyz(1, 0, 0)), [[8.5, -1, -2], [11.5, 1, 0]]),
        (("SphereCollider", {"m_Radius": 1}), [[7, -3, -3], [13, 3, 3]]),
        (("CapsuleCollider", {"m_Radius": 0.5, "m_Height": 4, "m_Direction": 2}), [[4, -1, -1], [16, 1, 1]]),
        (("MeshCollider", {"m_Mesh": drawn(10209)[0][1]["m_Mesh"]}), [[-5, 0, -5], [25, 0, 5]]),
    ],
)
def test_a_collider_takes_its_centre_and_then_the_whole_transform(project, collider, expected):
    assert solids(one_thing(project, collider, at=(10, 0, 0), turn=QUARTER_TURN, scale=(1, 2, 3))) == [expected]


def test_only_live_colliders_on_the_players_layers_block(project):
    rows = np.full(32, 2**32 - 1, "<u4")
    rows[0] -= 1 << 9
    project.settings("DynamicsManager", m_LayerCollisionMatrix=rows.tobytes().hex())
    scene = yard()
    scene.thing("Hero", ("CharacterController", {"m_Height": 2}))
    scene.thing("Child", box(1, 1, 1), parent=scene.thing("Off", m_IsActive=0))
    for components in ([box(1, 1, 1, m_Enabled=0)], [box(1, 1, 1, trigger=1)], drawn(10202)):
        scene.thing("Thing", *components)
    scene.thing("Camera Bounds", box(1, 1, 1), m_Layer=9)
    assert solids(opened(project, scene)) == [[[0, -1, 0], [10, 0, 10]]]


def test_a_mesh_asset_is_strided_by_its_channels(project):
    vertices = np.array([(0, 0, 0, 9, 9, 9), (0, 0, 2, 9, 9, 9), (3, 1, 0, 9, 9, 9)], "<f4")
    channels = [{"stream": 0, "offset": offset, "format": 0, "dimension": 3} for offset in (0, 12)]
    data = {"m_VertexCount": 3, "m_Channels": channels, "m_DataSize": 72, "_typelessdata": vertices.tobytes().hex()}
    parts = [{"firstByte": 0, "indexCount": 3, "topology": 0}]
    (mesh := File()).add("Mesh", {"m_SubMeshes": parts, "m_IndexBuffer": "000001000200", "m_VertexData": data})
    project.asset("Ramp.asset", mesh)
    level = one_thing(project, ("MeshCollider", {"m_Mesh": ref(1, guid_of("Ramp.asset"))}))
    assert solids(level) == [[[0, 0, 0], [3, 1, 2]]]


def test_probuilder_needs_no_mesh_and_is_no_doubt(project):
    shape = {"m_Positions": [xyz(0, 0, 0), xyz(0, 0, 2), xyz(3, 0, 0)], "m_Script": ref(11500000, PROBUILDER)}
    shape["m_Faces"] = [{"m_Indexes": "000000000100000002000000"}]
    level = one_thing(project, ("MonoBehaviour", shape), ("MeshCollider", {"m_Mesh": ref(0)}))
    assert solids(level) == [[[0, 0, 0], [3, 0, 2]]] and not doubts(level)


def test_a_terrain_has_rows_along_z_and_holes_and_trees(project):
    (pine := File()).thing("Pine", *drawn(10202), box(1, 4, 1, m_Center=xyz(0, 2, 0)))
    project.asset("Pine.prefab", pine)
    heights = {"m_Heights": np.array([0, 0, 32766, 0, 0, 0, 0, 0, 0], np.int16), "m_Scale": xyz(5.0, 8.0, 10.0)}
    heights["m_Holes"] = np.array([255, 255, 0, 255], np.uint8)
    tree = {"position": xyz(0.5, 0.0, 0.25), "widthScale": 2.0, "heightScale": 0.5, "rotation": 0.0, "index": 0}
    plants = {"m_TreeInstances": [tree], "m_TreePrototypes": [{"prefab": {"m_FileID": 1, "m_PathID": 1}}]}
    data = binary("TerrainData", {"m_DetailDatabase": plants, "m_Heightmap": heights}, guid_of("Pine.prefab"))
    project.asset("Land.asset", data)
    level = one_thing(project, ("TerrainCollider", {"m_TerrainData": ref(1, guid_of("Land.asset"))}), at=(100, 0, 0))
    assert solids(level) == [[[100, 0, 0], [110, 8, 20]], [[104, 0, 4], [106, 2, 6]]]
    corners = level.axes.outward(level.mesh.parts[0].triangles).reshape(-1, 3).tolist()
    assert [110, 8, 0] in corners and [100, 0, 20] not in corners and [one.name for one in level.objects] == ["Pine"]


# Prefabs and models


@pytest.mark.parametrize("is_old", [False, True])
def test_overrides_reach_through_variants_and_stay_with_their_instance(project, is_old):
    crate, variant, scene = File(), File(), File()
    root = crate.thing("Crate", box(1, 1, 1), box(9, 9, 9))
    lid = crate.thing("Lid", box(7, 7, 7), parent=root)
    gone = {"m_RemovedComponents": [ref(root + 3)], "m_RemovedGameObjects": [ref(lid)]}
    nested = variant.instance("Crate.prefab", (root + 2, "m_Size.y", 4), **gone)
    project.asset("Crate.prefab", crate)
    project.asset("Tall.prefab", variant)
    shelf = scene.thing("Shelf", at=(0, 0, 10))
    moved = (nested ^ (root + 1), "m_LocalPosition.x", 5), (12345, "m_Name", "Stale")
    first = scene.instance("Tall.prefab", *moved, parent=shelf, is_old=is_old)
    scene.instance("Tall.prefab", is_old=is_old)
    scene.thing("Added", box(2, 2, 2), parent=scene.stub("Transform", first, nested ^ (root + 1)) - 1)
    expected = [[[-0.5, -2, -0.5], [0.5, 2, 0.5]], [[4, -1, 9], [6, 1, 11]], [[4.5, -2, 9.5], [5.5, 2, 10.5]]]
    assert solids(opened(project, scene)) == expected


def hashed(text):
    return int.from_bytes(xxhash.xxh64_digest(text.encode()), signed=True)


@pytest.mark.parametrize(
    ("file_id", "table"),
    [
        (400002, {"fileIDToRecycleName": {400002: "Rock"}}),
        (77, {"internalIDToNameTable": [{"first": {4: 77}, "second": "Rock"}]}),
        (hashed("Type:Transform->//RootNode/root/Rock/Transform0"), {}),
        (hashed("Type:Transform->Rock0"), {}),
    ],
)
def test_a_model_is_mirrored_and_scaled_and_its_nodes_are_found_by_any_id(project, file_id, table):
    rock = Model("Rock", fbx_files.box((100, 0, 0), (200, 100, 300)), [("RotationPivot", (0, 100, 0))])
    project.asset("Rocks.fbx", fbx(Model("Top", children=(rock,)), centimetres=1), meshes={"globalScale": 2}, **table)
    (scene := File()).instance("Rocks.fbx", (file_id, "m_LocalPosition.y", 10), (919132149155446097, "m_Name", "Cliff"))
    level = opened(project, scene)
    assert solids(level) == [[[-4, 8, 0], [-2, 10, 6]]] and "Cliff" in str(level.understanding.facts)


def test_a_collider_names_a_mesh_in_an_obj(project):
    project.asset("Ramp.obj", "g long ramp\nv 0 0 0\nv 0 0 2\nv 3 1 0\nf 1 2 3\n")
    mesh = ref(hashed("Type:Mesh->long_ramp0"), guid_of("Ramp.obj"))
    assert solids(one_thing(project, ("MeshCollider", {"m_Mesh": mesh}))) == [[[-3, 0, 0], [0, 1, 2]]]


@pytest.mark.parametrize(
    ("content", "why"), [(None, "not in the project"), (POINTER, "git lfs pull"), ("Objects: {", "export it again")]
)
def test_a_model_that_cannot_be_read_is_a_doubt_where_it_stands(project, content, why):
    if content:
        project.asset("Bridge.fbx", content)
    (scene := yard()).instance("Bridge.fbx", (4, "m_LocalPosition.x", 3), (4, "m_LocalPosition.z", 7))
    (doubt,) = doubts(opened(project, scene))
    assert why in doubt and doubt.endswith("at 3,0,7")


def test_only_what_a_scene_refers_to_is_read_and_only_within_the_project(project, tmp_path):
    project.asset("Unused.prefab", yard())
    (tmp_path / "Outside.prefab").write_text(yard().text)
    link = project.asset("Link.prefab", "")
    link.unlink()
    link.symlink_to(tmp_path / "Outside.prefab")
    (scene := yard()).instance("Link.prefab")
    level = opened(project, scene)
    assert [file.name for file in level.files] == ["Level.unity"] and "outside the project" in doubts(level)[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (POINTER, "git lfs pull"),
        (binary("GameObject", {"m_Layer": 0}), "Force Text"),
        (yard().text + "<<<<<<< HEAD\n", "merge conflict"),
        (yard().text + "  deep: " + "[" * 50_000, "nest"),
        (yard().text + "  m_Center: {x: \n", "not valid YAML"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_scene_that_cannot_be_read_says_why(project, content, message):
    with pytest.raises(levelscope.InputError, match=message):
        opened(project, content)


def test_a_prefab_in_itself_is_refused(project):
    (loop := File()).instance("Loop.prefab")
    with pytest.raises(levelscope.InputError, match="nested in itself"):
        levelscope.load(project.asset("Loop.prefab", loop))


def test_a_folder_opens_on_a_level_of_its_build(project):
    for name in ("Main Menu", "Cave", "Attic", "Scratch"):
        project.asset(f"{name}.unity", yard())
    listed = [{"enabled": 1, "path": f"Assets/{name}.unity"} for name in ("Main Menu", "Cave", "Attic")]
    project.settings("EditorBuildSettings", m_Scenes=listed)
    assert [levelscope.load(f"{project.root}{part}").entry for part in ("", "#2", "#main menu")] == [
        "Cave",
        "Attic",
        "Main Menu",
    ]


# Two dimensions


def tilemap(project, collider_type, *more, flip=1):
    tile = {"m_TileSpriteIndex": 0, "m_TileMatrixIndex": 0, "m_AllTileFlags": collider_type << 30}
    matrix = {"e00": flip, "e01": 0, "e03": 0, "e10": 0, "e11": 1, "e13": 0}
    fields = {"m_Tiles": [{"first": xyz(3, 1), "second": tile}], "m_TileMatrixArray": [{"m_Data": matrix}]}
    fields["m_TileSpriteArray"] = [{"m_Data": ref(21300000, guid_of("Tile.png"))}]
    scene, collider = File(), ("TilemapCollider2D", {"m_UsedByComposite": len(more)})
    grid = scene.thing("Grid", ("Grid", {"m_CellSize": xyz(2, 2)}), at=(10, 0, 5))
    scene.thing("Tiles", ("Tilemap", fields), collider, *more, parent=grid)
    return opened(project, scene)


def test_tiles_fill_their_cells_or_their_sprites_opaque_pixels(project):
    assert solids(tilemap(project, 2)) == solids(tilemap(project, 1)) == [[[16, 2], [18, 4]]]
    image = Image.new("RGBA", (8, 8))
    image.paste("red", (0, 6, 4, 8))
    image.save(picture := io.BytesIO(), "PNG")
    project.asset("Tile.png", picture.getvalue(), spriteMode=1, spritePixelsToUnits=4)
    assert solids(tilemap(project, 1)) == [[[16, 2], [17, 2.5]]]
    assert solids(tilemap(project, 1, flip=-1)) == [[[17, 2], [18, 2.5]]]


def test_a_composite_has_holes_and_falls_back_on_its_tiles(project):
    paths = [[xyz(x * side, y * side) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))] for side in (4, 3)]
    mesh = tilemap(project, 2, ("CompositeCollider2D", {"m_CompositePaths": {"m_Paths": paths}})).mesh
    assert mesh.normals[:, 2].clip(0).sum() == pytest.approx(8**2 - 6**2) and mesh.filled.all()
    assert solids(tilemap(project, 2, ("CompositeCollider2D", {}))) == [[[16, 2], [18, 4]]]


def test_auto_tiling_stretches_a_collider(project):
    tiled = box(1, 1, m_AutoTiling=1, m_SpriteTilingProperty={"oldSize": xyz(1, 1)})
    level = one_thing(project, tiled, ("SpriteRenderer", {"m_DrawMode": 2, "m_Size": xyz(20, 2)}))
    assert solids(level) == [[[-10, -1], [10, 1]]]


@pytest.mark.parametrize(("gravity", "view"), [(1, "side"), (0, "above")])
def test_a_flat_scene_writes_places_with_y_up(project, gravity, view):
    (scene := File()).thing("Block", box(30, 1), at=(0, -9, 0))
    scene.thing("Player", ("Rigidbody2D", {"m_GravityScale": gravity}), at=(3, 4, -2))
    level = opened(project, scene, end=(5, 6))
    assert (level.axes.view, level.place(level.start), level.place(level.end)) == (view, "3,4", "5,6")
    assert level.axes.outward(level.start).tolist() == [3, 4, 0]


# Playing


def course(project, gap=3, source=JUMPS, mass=1, **fields):
    """Two floors, with the player on the first and the goal on the second."""
    scene, moves = File(), project.script("Walker", source, **({"jumpForce": 5, "moveSpeed": 5} | fields))
    scene.thing("Fox", ("Rigidbody2D", {"m_Mass": mass}), box(0.5, 1), moves, at=(-5, 0.5, 0), m_TagString="Player")
    for x in (-5, 5 + gap):
        scene.thing("Ledge", box(10, 1), at=(x, -0.5, 0))
    scene.thing("Level Exit", box(1, 1, trigger=1), at=(gap + 5, 0.5, 0))
    scene.thing("Checkpoint Flag", box(1, 1, trigger=1), at=(-3, 0.5, 0))
    return scene


def verdict(project, scene, **options):
    return levelscope.access(opened(project, scene, **options)).to_json()["end_is_reachable"]


@pytest.mark.parametrize(
    ("source", "fields", "height"),
    [
        (JUMPS, {}, 1.22),
        (JUMPS, {"extraJumps": 1}, 2.45),
        ("void Jump() { body.AddForce(Vector2.up * jumpForce, ForceMode2D.Impulse); }", {"mass": 2}, 0.29),
        ("void Jump() { body.AddForce(new Vector2(0, jumpForce)); }", {"jumpForce": 250}, 1.22),
        ("void Jump() { rise = Mathf.Sqrt(jumpForce * -2 * gravity); }", {}, 5),
        ("float jumpSpeed = 7f; void Jump() { var up = Vector2.up * jumpSpeed; body.velocity = up; }", {}, 2.43),
        ("// body.velocity = jumpForce;\nvoid Jump() { Fly(jumpForce); }", {}, 0),
    ],
)
def test_the_jump_is_guessed_from_how_a_field_is_used(project, source, fields, height):
    body = opened(project, course(project, source=source, **fields)).body
    assert body.jump_height == pytest.approx(height, abs=0.01) and (body.physics.jump == "unknown") == (not height)


def test_a_guessed_jump_gives_a_yes_and_never_a_no(project):
    assert verdict(project, course(project, gap=3)) is True
    assert verdict(project, course(project, gap=9)) is None
    assert verdict(project, course(project, gap=9), jump_height=1, jump_distance=4) is False


def sealed(project, *components, name="Wall"):
    """The goal is in a room, whose west wall has the components."""
    scene = course(project)
    scene.thing("Roof", box(5, 1), at=(8, 3.5, 0))
    scene.thing("Wall", box(1, 3), at=(10, 1.5, 0))
    return scene, scene.thing(name, box(1, 3), *components, at=(6, 1.5, 0))


def test_a_sealed_end_is_a_no_unless_a_script_may_open_the_way(project):
    assert verdict(project, sealed(project)[0]) is False
    assert verdict(project, sealed(project, project.script("Crumbles"))[0]) is None
    assert verdict(project, sealed(project, ("Rigidbody2D", {}))[0]) is None
    for source, is_linked in (("", True), ('void Go() { Destroy(GameObject.Find("Plug")); }', False)):
        scene, wall = sealed(project, name="Plug")
        scene.thing("Manager", project.script("Manager", source, thing=ref(wall * is_linked)))
        assert verdict(project, scene) is None
    scene, _ = sealed(project)
    scene.thing("Pipe", box(1, 1, trigger=1), project.script("Pipe", "other.transform.position = far;"), at=(-8, 1, 0))
    assert verdict(project, scene) is None


def test_a_door_opens_only_if_something_can_work_it(project):
    assert verdict(project, sealed(project, name="Door")[0]) is False
    assert verdict(project, sealed(project, project.script("Opens"), name="Door")[0]) is None
    scene, door = sealed(project, name="Door")
    scene.thing("Lever", box(1, 1, trigger=1), project.script("Pulls", thing=ref(door)), at=(-9, 0.5, 0))
    assert verdict(project, scene) is True
    locked = project.script("Opens", "void Try() {\nif (bag.hasKey) Open(); }")
    assert verdict(project, sealed(project, locked, name="Door")[0]) is None
    scene, _ = sealed(project, locked, name="Door")
    scene.thing("Key", box(1, 1, trigger=1), at=(-9, 0.5, 0))
    assert "Key" in [step["name"] for step in levelscope.access(opened(project, scene)).to_json()["route"]]


def test_a_platform_runs_through_its_waypoints(project):
    scene = course(project, gap=20)
    points = [ref(scene.thing(name, at=(x, -0.5, 0))) for name, x in (("Start", 2), ("End", 18))]
    scene.thing("Raft", box(3, 1), project.script("Follower", "Vector3.MoveTowards", wayPoints=points), at=(2, -0.5, 0))
    route = levelscope.access(opened(project, scene)).to_json()["route"]
    assert {"Raft", "Level Exit"} <= {step["name"] for step in route}


def test_one_way_platforms_and_layers_give_volumes(project):
    project.settings("TagManager", layers=["Default", "Climbing"])
    scene = course(project, source="void Climb() {}")
    edge = "EdgeCollider2D", {"m_Points": [xyz(-1, 0), xyz(1, 0)], "m_UsedByEffector": 1}
    scene.thing("Plank", edge, ("PlatformEffector2D", {}), at=(-5, 2, 0))
    scene.thing("Vine", box(1, 4, trigger=1), at=(-8, 2, 0), m_Layer=1)
    scene.thing("Water", box(3, 4, trigger=1), at=(1.5, 0, 0))  # No script swims.
    assert [volume.kind for volume in opened(project, scene).workings.volumes] == ["one_way", "ladder"]


def test_a_level_that_is_built_as_it_runs_is_unknown(project):
    scene = File()
    scene.thing("Player", ("Rigidbody2D", {}), box(1, 1), project.script("Builder", "map.SetTile(at, tile);"))
    scene.thing("Goal", box(1, 1, trigger=1), at=(1, 0, 0))
    assert verdict(project, scene) is None


def test_a_pathos_log_lies_over_its_scene(project, tmp_path):
    (log := tmp_path / "agent-1.csv").write_text("POSITION,0,2,0,2,0,30,0\nPOSITION,2,4,0,6,0,30,0")
    walk = levelscope.read_pathos(log).taken_from(opened(project, yard()).axes)
    assert walk.positions[1].tolist() == [4, 0, -6] and walk.signals["heading"].tolist() == [30, 30]


def test_pathos_markup_gives_tags_and_the_start_and_the_end(project):
    (manager := File()).thing("Manager", project.script("PathOSManager", levelEntities=[]))
    project.asset("PathOS.prefab", manager)
    scene, overrides = yard(), [(3, "levelEntities.Array.size", 2)]
    scene.thing("Bot", ("NavMeshAgent", {"m_Radius": 0.2}), project.script("PathOSAgent"), at=(1, -5, 2))
    for number, (name, kind) in enumerate((("Tomb", 120), ("Wolf", 200))):
        thing = scene.thing(name, *drawn(10202), at=(8, 0.5, 3 + 4 * number))
        entry = f"levelEntities.Array.data[{number}]"
        overrides += [(3, f"{entry}.objectRef", ref(thing)), (3, f"{entry}.entityType", kind)]
    scene.instance("PathOS.prefab", *overrides)
    level = opened(project, scene)
    assert (level.place(level.start), level.place(level.end), level.body.radius) == ("1,0,2", "8,0,3", 0.2)
    assert {one.name: one.tags for one in level.objects} == {"Wolf": {"enemy"}}
