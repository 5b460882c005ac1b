"""Side files, scene files, heightmaps and logs."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from PIL import Image

import levelscope
from levelscope import InputError, Scene
from levelscope.examples import example_path
from levelscope.space.navgrid import build_navgrid
from tests.finishing.corridors import corridor, doom, saved
from tests.formats.builders import chunk, world
from tests.scenes.builders import CUBE, SHEET, box, gltf, ground, obj, tile_layer, tmx

# A side file of format version 1. It must keep opening.
VERSION_1 = """format_version = 1
start = [-15, 0, 0]  # by the gate
ignore = ["Debug*"]
passable = ["tall grass"]
See-Through = "WALL"

[body]
height = 1.5

[tags]
"tower*" = "LANDMARK"
"=Rock.001" = ["Framer", "Boulder"]

[[links]]
from = [-5, 0, 0]
to = [5, 0, 0]
kind = "Teleport"

[[regions]]
name = "West"
from = [0, 5, 20]
to = [-20, 0, -20]
"""
LOG = "HEADER,SAMPLE,2\nPOSITION,0,1,0,1,0,90,0,100\nINTERACTION,0.4,Hut,3,0,1\nPOSITION,0.5,3.5,0,1,0,90,0,80\n"


@pytest.fixture
def town(tmp_path):
    things = [
        box("Wall", (0, 0, 0), (1, 4, 40)),
        box("Tower_01", (10, 0, 9), (3, 9, 3)),
        box("DebugCube", (9, 0, 0), (1, 1, 1)),
    ]
    things += [
        box("TallGrass", (-10, 0, 0), (1, 4, 40)),
        box("Rock", (9, 0, -9), (1, 1, 1)),
        box("Rock.001", (9, 0, -5), (1, 1, 1)),
    ]
    return gltf(tmp_path / "town.glb", [ground(), *things])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_version_1_side_file(town, encoding):
    town.with_suffix(".levelscope.toml").write_text(VERSION_1, encoding, newline="\r\n")
    level = levelscope.load(town)
    objects = {thing.name: (thing.type, thing.tags) for thing in level.objects}
    assert "DebugCube" not in objects and objects["Tower_01"] == ("Tower", {"landmark"})
    assert (objects["Rock"], objects["Rock.001"]) == (("Rock", set()), ("Boulder", {"framer", "boulder"}))
    assert (level.body.height, level.regions[0].low) == (1.5, (-20, 0, -20))
    assert level.notes() == ["Guessed from names and sizes, which a side file can correct. Ground: Ground."]
    run = levelscope.explore(level, agent="naive", end=(15, 0, 0)).runs[0]
    assert run.path_length == pytest.approx(20, abs=0.3)  # Through the grass, and the teleport has no length.
    assert run.seen_at[1] == 2  # The tower shows through the wall, once past the grass.
    assert build_navgrid(level).path((15, 0, 0), (-15, 0, 0)) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("passible = []", ["passible", "unknown key"]),
        ("format_version = 2", ["version is 2"]),
        ("[body]\nheight = -1", ["height"]),
        ("[[links]]\nfrom = [0, 90, 0]\nto = [5, 0, 0]", ["0,90,0", "nearest place to stand"]),
        ('[terrain]\nheightmap = "gone.raw"\nsize = [9, 9, 9]', ["gone.raw", "missing"]),
    ],
)
def test_faults_are_named(town, cli, text, words):
    town.with_suffix(".levelscope.toml").write_text(text)
    assert cli("explore", town).refused(*words)


def test_a_pattern_that_matches_nothing_is_noted(town, cli):
    town.with_suffix(".levelscope.toml").write_text('[tags]\nTwoer = "Landmark"')
    assert "nothing matches 'Twoer'" in cli("info", town).err


def test_updating_keeps_what_the_user_wrote(town):
    side = town.with_suffix(".levelscope.toml")
    side.write_text(VERSION_1)
    levelscope.update_side_file(town, tags={"Tower_01": [], "Rock": ["Path"]}, start=(-14, 0, 1), end=(15, 0, 2))
    assert set(VERSION_1.splitlines()) - set(side.read_text().splitlines()) == {"start = [-15, 0, 0]  # by the gate"}
    assert "# by the gate" in side.read_text()
    level = levelscope.load(town)
    tags = {thing.name: thing.tags for thing in level.objects}
    assert (level.start, level.end, tags["Tower_01"], tags["Rock"]) == ((-14, 0, 1), (15, 0, 2), set(), {"path"})
    side.write_text("start = [")
    with pytest.raises(InputError, match="not valid TOML"):
        levelscope.update_side_file(town, start=(0, 0, 0))
    assert side.read_text() == "start = ["


@pytest.mark.parametrize("name", ["hills.png", "hills.raw"])
def test_a_heightmap_supplies_missing_terrain(tmp_path, cli, name):
    path = gltf(
        tmp_path / "a.glb", [box(f"Hut{n}", (20 * n + 10, 2 * n + 1, 20 * n + 10), (6, 4, 6)) for n in range(3)]
    )
    assert cli("explore", path).refused("3 objects were found, but no ground", "heightmap")
    rising_east = np.tile(np.linspace(0, 65535, 33), (33, 1)).astype("<u2")
    Image.fromarray(rising_east).save(tmp_path / name) if name.endswith("png") else rising_east.tofile(tmp_path / name)
    path.with_suffix(".levelscope.toml").write_text(f'[terrain]\nheightmap = "{name}"\nsize = [64, 6.4, 64]')
    result = levelscope.explore(path, start=(2, 0, 60), end=(60, 6, 2))
    x, y, _ = result.runs[0].trace.positions.T
    assert result.runs[0].reached_end and abs(y - x / 10).max() < 0.05


def test_a_scene_survives_saving(tmp_path):
    scene = Scene(40, 30, start=(2, 2), end=(38, 0, 28))
    scene.add('The "Old" Tower\\', (10, 10), (4, 12.5, 4), shape="cylinder", tags="Landmark")
    scene.add("Mist", (20, 1, 20), turn=30, passable=True, see_through=True)
    built, read = scene.level(), levelscope.load(scene.save(tmp_path / "a.scene"))
    assert (read.objects, read.start, read.end) == (built.objects, (2, 0, 2), (38, 0, 28))
    assert [(part.solid, part.opaque) for part in read.mesh.parts] == [(True, True), (False, False), (True, True)]


@pytest.mark.parametrize("text", [LOG, LOG.replace(",", ";").replace(".", ",").replace("\n", ";;\r\n\r\n").lower()])
def test_a_pathos_plus_log(tmp_path, text):
    (tmp_path / "agent-0.csv").write_text(text)
    trace = levelscope.read_pathos(tmp_path / "agent-0.csv", mirror_x=True)
    assert trace.positions.tolist() == [[-1, 0, 1], [-3.5, 0, 1]]
    signals = {name: values.tolist() for name, values in trace.signals.items()}
    assert signals == {"interactions": [0, 1], "heading": [270, 270], "health": [100, 80]}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    nodes = [ground(12), box("Hut", (2, 0, 2), (2, 2, 2), extras={"tag": "Landmark"})]
    things = '<objectgroup name="Walls"><object x="3" y="4"><polygon points="0,0 9,0 9,9"/></object></objectgroup>'
    paths = [gltf(folder / name, nodes) for name in ("a.glb", "a.gltf")]
    paths += [
        obj(folder / "a.obj", NavGrid=SHEET * 12, Hut=CUBE),
        tmx(folder / "a.tmx", 3, 2, tile_layer("a", ["112", "141"]), things),
    ]
    texts = {
        "a.scene": example_path("example:valley").read_text()[:480].rpartition("\n")[0] + "]",
        "a.csv": LOG,
        "a.toml": VERSION_1,
    }
    return {path: path.read_bytes() for path in paths} | {folder / name: text.encode() for name, text in texts.items()}


@pytest.mark.parametrize("name", ["a.glb", "a.gltf", "a.obj", "a.tmx", "a.scene", "a.csv", "a.toml"])
@settings(max_examples=60)
@given(
    at=st.floats(0, 1),
    length=st.sampled_from([0, 1, 4, 10**6]),
    junk=st.sampled_from([b"", b"9", b"-", b"\xff\x7f", b"e9", b"[]", b"nan"]),
)
def test_damaged_files_are_read_or_refused(samples, name, at, length, junk):
    sample = next(path for path in samples if path.name == name)
    content, path = samples[sample], sample.with_stem("damaged")
    start = int(at * len(content))
    path.write_bytes(content[:start] + junk + content[start + length :])
    try:
        if name == "a.csv":
            assert np.isfinite(levelscope.read_pathos(path).positions).all()
        else:
            level = (
                levelscope.load(sample.with_name("a.glb"), side_file=path)
                if name == "a.toml"
                else levelscope.load(path)
            )
            assert np.isfinite(build_navgrid(replace(level, walk_cell=2)).surface.y).all()
    except InputError as error:
        assert len(str(error)) > 20


def test_added_and_moved_objects_are_written_as_the_editor_shows_places(tmp_path):
    path = saved(tmp_path, "a.wad", doom(corridor("start", "blue key", "end")))
    tower = '[[objects]]\nname = "Tower"\nat = [60, 120, 0]\nsize = [8, 90, 4]\ntags = "landmark"\n'
    path.with_suffix(".levelscope.toml").write_text(f"{tower}[moved]\nGone = [0, 0, 0]\n")
    level = levelscope.load(path)
    assert level.axes.bounds([level.objects[-1].low, level.objects[-1].high]) == [[56, 118, 0], [64, 122, 90]]
    assert "In the side file, there is no 'Gone' to move." in level.notes()


def test_a_levels_own_table_holds_however_the_level_is_named(tmp_path):
    path = saved(tmp_path, "a.wad", doom(corridor("start", "end")))
    path.with_suffix(".levelscope.toml").write_text("start = [30, 30, 0]\n[levels.E9M9]\nstart = [1, 1, 1]\n")
    levelscope.update_side_file(f"{path}#1", start=(60, 60, 0))
    for level in (levelscope.load(f"{path}{entry}") for entry in ("", "#1", "#map01")):
        assert level.axes.shown(level.start) == (60, 60, 0)
        assert "In the side file, no level is named 'E9M9'." in level.notes()


def test_an_added_object_stands_in_a_world_that_is_read_on_demand(tmp_path):
    world(tmp_path / "town", [chunk()])
    (tmp_path / "town.levelscope.toml").write_text('[[objects]]\nname = "Mast"\nat = [8, 40, 8]\nsize = [2, 5, 2]\n')
    level = levelscope.load(tmp_path / "town")
    assert [level.kind_at(8, y, 8).name for y in (44, 45)] == ["levelscope:mast", "minecraft:air"]
    assert level.window().cells[:, :16].any()
