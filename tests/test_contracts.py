"""What every registered format, measure and game must do. A new format or game needs a sample here.

They run too on the format and the measure that docs/architecture.md adds, and on a third compiled game.
"""

import io
import json
import sys
import zipfile
from base64 import b64encode

import numpy as np
import pytest
from PIL import Image

import levelscope
from levelscope.examples import example_path
from levelscope.features.measures import MEASURES, Measurer, MeasureSettings
from levelscope.features.subject import known_formats, open_subject
from levelscope.formats.registry import FORMATS
from levelscope.lenses.puzzle.bfs import breadth_first
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.lenses.puzzle.registry import GAMES
from levelscope.report.puzzle_pictures import level_png
from tests.explore.towns import Town
from tests.finishing import corridors
from tests.formats import builders
from tests.levels import FLAT, HALL
from tests.puzzle.sources import game
from tests.scenes import unity_files
from tests.scenes.fbx_files import Model, fbx
from tests.shared import ROOT, blocks_of


def zipped_world():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("region/r.0.0.mca", builders.region([builders.chunk()]))
    return buffer.getvalue()


def yard():
    scene = levelscope.Scene(30, 20, start=(2, 2), end=(28, 18))
    scene.add("Tower", (20, 5), (2, 9, 2), tags="landmark")
    return scene


CORNERS = np.array([(0, 0, 0), (0, 0, 9), (9, 0, 9), (0, 0, 0), (9, 0, 9), (9, 0, 0)], "<f4")
GLTF = {
    "asset": {"version": "2.0"},
    "nodes": [{"name": "Ground", "mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 72}],
    "buffers": [
        {"byteLength": 72, "uri": f"data:application/octet-stream;base64,{b64encode(CORNERS.tobytes()).decode()}"}
    ],
}
TILED = {
    "height": 3,
    "width": 3,
    "layers": [{"type": "tilelayer", "name": "Ground", "width": 3, "height": 3, "data": [1] * 9}],
}
TILED |= {"orientation": "orthogonal", "tileheight": 16, "tilewidth": 16}
CELLS = builders.sample_cells()
CORRIDOR = corridors.corridor("blue key", "start", "blue door", "end")
SAMPLES = {
    "scene": ("a.scene", yard().text()),
    "dungeon": ("a.txt", HALL),
    "gltf": ("a.gltf", json.dumps(GLTF)),
    "obj": ("a.obj", "v 0 0 0\nv 0 0 9\nv 9 0 9\nv 9 0 0\nf 1 2 3 4\n"),
    "fbx": ("a.fbx", fbx(Model("Ground", CORNERS.reshape(2, 3, 3).tolist()))),
    "unity": ("a.unity", unity_files.yard().text),
    "tiled": ("a.tmj", json.dumps(TILED)),
    "npy": ("a.npy", builders.npy(CELLS)),
    "vox": ("a.vox", builders.vox(CELLS)),
    "schem": ("a.schem", builders.schem(CELLS)),
    "litematic": ("a.litematic", builders.WRITERS["a.litematic"](CELLS)),
    "nbt": ("a.nbt", builders.structure(CELLS)),
    "mcstructure": ("a.mcstructure", builders.mcstructure(CELLS)),
    "anvil": ("a.zip", zipped_world()),
    "doom": ("a.wad", corridors.doom(CORRIDOR)),
    "quake": ("a.map", corridors.quake(CORRIDOR)),
    "godot": ("a.tscn", corridors.godot(CORRIDOR)),
    "ldtk": ("a.ldtk", corridors.ldtk(CORRIDOR)),
    "snakebird": ("a.snake", FLAT),
    "sokoban": ("a.xsb", "######\n#@ $.#\n#    #\n######\n"),
    "puzzlescript": ("a.txt", game("[ > Player | Crate ] -> [ > Player | > Crate ]", "PC.T\n.W..")),
    "crates": ("a.crates", "crates\nFloor 0 -1 0 12 1 12\nCrate 2 0 2 1 1 1\n"),
    "maze": ("a.maze", "maze\nW.H..\n..H.G\n.....\n"),
}
FORMAT_NAMES = [*(one.name for one in known_formats()), "crates", "maze"]
GAME_NAMES = [*GAMES.names(), "maze"]
GROUP_NAMES = [*MEASURES.names(), "heights"]


@pytest.fixture(scope="module", autouse=True)
def _additions(tmp_path_factory):
    """Each is one module, and its registration."""
    folder = tmp_path_factory.mktemp("additions")
    for _, file, text in blocks_of(ROOT / "docs/architecture.md"):
        (folder / file).write_text(text, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        for registry, module in ((FORMATS, "crates"), (MEASURES, "heights"), (GAMES, "tests.puzzle.maze")):
            patch.setattr(registry, "modules", [*registry.modules, module])
        yield
    for module in ("crates", "heights"):
        sys.modules.pop(module, None)


def saved(folder, format_name, file_name=None, share=1.0):
    name, content = SAMPLES[format_name]
    content = content.encode() if isinstance(content, str) else content
    (path := folder / (file_name or name)).write_bytes(content[: round(share * len(content))])
    return path


def described(subject):
    return subject.puzzle.text() if subject.puzzle else levelscope.info(subject.level).bounds


@pytest.mark.parametrize("name", FORMAT_NAMES)
class TestEveryFormat:
    def test_it_alone_recognises_its_sample(self, name, tmp_path):
        path = saved(tmp_path, name)
        assert [one.name for one in known_formats() if one.holds(path)] == [name]

    @pytest.mark.parametrize("other_name", ["no-ending", "b.map", "b.obj", "b.schem"])
    def test_it_is_told_by_its_content_under_any_name(self, name, other_name, tmp_path):
        expected = open_subject(saved(tmp_path, name))
        renamed = open_subject(saved(tmp_path, name, other_name))
        assert (renamed.kind, described(renamed)) == (expected.kind, described(expected))

    def test_an_entry_is_picked_after_a_hash(self, name, tmp_path):
        path = saved(tmp_path, name)
        assert described(open_subject(f"{path}#1")) == described(open_subject(path))
        with pytest.raises(levelscope.InputError, match="no level 7"):
            open_subject(f"{path}#7")

    def test_scale_and_the_side_file_count_or_are_refused(self, name, tmp_path):
        path, (format,) = saved(tmp_path, name), (one for one in known_formats() if one.name == name)
        if format.kind == "puzzle":
            with pytest.raises(levelscope.InputError, match="it is a puzzle"):
                levelscope.load(path, scale=2)
            return
        assert levelscope.load(path).body == format.body or name in ("godot", "ldtk")  # Those size it by the level.
        path.with_suffix(".levelscope.toml").write_text("[body]\nspeed = 9\n")
        assert levelscope.load(path).body.speed == 9
        if format.units == "blocks":
            with pytest.raises(levelscope.InputError, match="made of blocks"):
                levelscope.load(path, scale=2)
        elif name in ("doom", "quake"):
            with pytest.raises(levelscope.InputError, match="its own units"):
                levelscope.load(path, scale=2)
        else:
            plain, doubled = (np.array(levelscope.info(path, scale=scale).bounds)[:, ::2] for scale in (1, 2))
            assert doubled == pytest.approx(2 * plain)

    def test_it_works_in_the_commands_for_any_level(self, name, tmp_path, cli):
        path = saved(tmp_path, name)
        radius = 8 * getattr(open_subject(path).world, "unit", 1)
        assert cli("diff", path, path, "--radius", radius, "--runs", 1, "--json").json["changed"] == []
        reviewed = cli("review", path, "--json").json
        assert reviewed["facts"] or reviewed["findings"]

    @pytest.mark.parametrize("share", [0, 0.3, 0.6, 0.9])
    def test_a_cut_file_is_read_or_refused_by_name(self, name, share, tmp_path):
        path = saved(tmp_path, name, share=share)
        try:
            assert described(open_subject(path))
        except levelscope.InputError as error:
            assert path.name in str(error)


@pytest.mark.parametrize("name", GROUP_NAMES)
def test_every_measure_has_one_value_whichever_workflow_asks(name, tmp_path):
    group = MEASURES.get(name)
    if group.needs == "blocks":
        path = Town().house(4).saved(tmp_path)
    else:
        path = saved(tmp_path, {"level": "scene", "dungeon": "dungeon", "puzzle": "sokoban"}[group.needs])
    pattern = ("the tower is in view" if group.needs == "level" else "arousal rises") if group.needs_pattern else None
    measurer = Measurer(open_subject(path), MeasureSettings(pattern, runs=2, radius=8), list(group.measures))
    values = {measure: measurer.value(measure) for measure in group.measures}
    assert None not in values.values() and all(meaning.endswith(".") for meaning in group.measures.values())

    rule = f'[[check]]\nlevels = "{path.name}"\nruns = 2\nradius = 8\n' + (
        f'pattern = "{pattern}"\n' if pattern else ""
    )
    (tmp_path / "levelscope.toml").write_text(rule + "".join(f"{measure} = {{ min = -1 }}\n" for measure in values))
    for checked in (levelscope.check(tmp_path), levelscope.check(tmp_path)):  # The second is from the cache.
        assert {verdict.measure: verdict.value for verdict in checked.verdicts} == values
        assert checked.notes == [f"{path.name}: {note}" for note in measurer.notes]

    difference = levelscope.diff(path, path, goal=pattern, runs=2, radius=8)
    assert {change.measure: change.new for change in difference.changes if change.measure in values} == values
    assert set(measurer.notes) <= set(difference.notes)
    assert (difference.changed, difference.broken, difference.mended) == ([], [], [])


def test_the_docs_list_every_measure():
    page = (ROOT / "docs/workbench.md").read_text(encoding="utf-8") + (ROOT / "docs/see.md").read_text(encoding="utf-8")
    assert [name for group in MEASURES for name in group.measures if f"`{name}`" not in page] == ["height_range"]


@pytest.mark.parametrize("name", GAME_NAMES)
class TestEveryGame:
    @pytest.fixture
    def puzzle(self, name, tmp_path):
        return levelscope.load_puzzle(saved(tmp_path, name))

    def test_what_it_writes_is_read_back(self, name, puzzle):
        assert puzzle.game.name == name and levelscope.load_puzzle(puzzle.text()).level == puzzle.level

    def test_its_own_kernel_finds_the_length_that_playing_each_move_does(self, name, puzzle):
        solution = levelscope.solve(puzzle)
        assert solution.length == breadth_first(puzzle.game, puzzle.level, Limits(), False).moves > 0
        assert levelscope.solve(puzzle, moves=solution.notation).check.wins

    def test_its_gradient_is_each_edit_solved_alone(self, name, puzzle):
        gradient = levelscope.gradient(puzzle)
        edits = gradient.edits(np.argwhere(gradient.scores >= -1))
        assert edits and all(edit.score == (gradient.solution(*edit[:3]).length or "unsolvable") for edit in edits)

    def test_every_brush_shows_where_it_is_painted(self, name, puzzle):
        game = puzzle.game
        for brush in game.brushes:
            level = game.paint(game.blank(6, 6), (2, 2), brush.name)
            assert game.brush_at(level, (2, 2)) == brush.name
            assert game.read(game.write(level), draft=True) == level

    def test_it_is_drawn(self, name, puzzle):
        scene = json.loads(json.dumps(puzzle.game.scene(puzzle.level).to_json()))
        assert {np.shape(layer) for layer in scene["layers"]} == {(puzzle.level.height, puzzle.level.width)}
        assert Image.open(io.BytesIO(level_png(puzzle, name, {}))).width >= 44 * puzzle.level.width


def test_a_collections_levels_are_picked_by_name_or_number(tmp_path, cli):
    path = tmp_path / "set.sok"
    path.write_text("; Short\n#####\n#@$.#\n#####\n\n######\n#@ $.#\n######\nTitle: Long Way\nAuthor: A\n")
    assert [cli("solve", f"{path}#{entry}", "--json").json["length"] for entry in ("short", "long-way", 2)] == [1, 2, 2]
    assert cli("solve", f"{path}#Longway").refused("did you mean 'Long Way'")
    assert cli("diff", f"{path}#1", f"{path}#2", "--json").json["measures"]["moves"]["change"] == 1
    (tmp_path / "levelscope.toml").write_text('[[check]]\nlevels = "set.sok#Long Way"\nmoves = 2\n')
    assert levelscope.check(tmp_path).summary() == "1 passed, 0 failed"


def test_a_map_that_is_no_puzzle_is_not_taken_for_one(tmp_path, cli):
    (path := tmp_path / "e1m1.map").write_text("type octile\nheight 1\nwidth 2\nmap\n.T\n")
    assert cli("info", path).refused("line 1", "Quake map") and cli("solve", path).refused("not a Snakebird")
    assert cli("solve", saved(tmp_path, "quake")).refused("it is a world")
    assert cli("info", example_path("example:orchard")).refused("it is a puzzle")
