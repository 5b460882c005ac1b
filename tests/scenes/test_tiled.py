import base64
import json
from dataclasses import replace

import numpy as np
import pytest
import zstandard

import levelscope
from levelscope.formats.readers.extrude import FLOOR, NOTHING, WALL, extrude
from levelscope.model.mesh import Mesh
from levelscope.space.framing import shared_cell, walk_cell_of, with_walk_cell
from levelscope.space.navgrid import build_navgrid
from levelscope.space.voxels import with_cells
from tests.scenes.builders import tile_layer, tmx

FLOOR_LAYER = tile_layer("Ground", ["11111"] * 5)


def detour(path):
    """How much longer than the straight way it is to cross the top row."""
    return build_navgrid(levelscope.load(path)).path((0.5, 0, 0.5), (4.5, 0, 0.5)).length - 4


def fence(name, tile):
    return tile_layer(name, [f"00{tile}00"] * 4 + ["00000"])


@pytest.mark.parametrize(
    "layer",
    [
        fence("Things", 2),
        fence("Things", 3),
        fence("outer_WALLS", 1),
        f'<group name="Collisions">{fence("a", 1)}</group>',
        '<objectgroup name="Collision"><object x="32" y="0" width="16" height="64"/></objectgroup>',
        '<objectgroup name="Collision"><object x="48" y="0" width="64" height="16" rotation="90"/></objectgroup>',
        '<objectgroup name="walls"><object x="32" y="0"><polygon points="0,0 16,0 16,64 0,64"/></object></objectgroup>',
    ],
)
def test_what_is_solid(tmp_path, layer):
    path = tmx(tmp_path / "a.tmx", 5, 5, FLOOR_LAYER, layer)
    assert 5 < detour(path) < 6.5
    assert not levelscope.load(path).objects


def test_the_side_file_overrules_layer_names(tmp_path):
    path = tmx(tmp_path / "a.tmx", 5, 5, FLOOR_LAYER, fence("Water", 1))
    assert detour(path) == pytest.approx(0, abs=0.1)
    (tmp_path / "a.levelscope.toml").write_text('solid = ["water"]')
    assert detour(path) > 5 and not levelscope.load(path).notes()


def test_classes_are_tags_and_types(tmp_path):
    objects = """<objectgroup name="Things">
      <object name="Shrine" class="meditative space" x="16" y="16" width="32" height="16"/>
      <object type="Start" x="8" y="72"><point/></object>
      <object name="Hall" class="Room" x="0" y="0" width="80" height="32"/>
    </objectgroup>"""
    trees = tile_layer("Decor", ["00000"] * 3 + ["00044", "00000"])
    level = levelscope.load(tmx(tmp_path / "a.tmx", 5, 5, FLOOR_LAYER, trees, objects))
    assert [(thing.type, thing.low, thing.size[::2]) for thing in level.objects] == [
        ("Tree", (3, 0, 3), (2, 1)),
        ("Shrine", (1, 0, 1), (2, 1)),
    ]
    assert (level.objects[1].tags, level.start, level.regions[0].name) == ({"meditative_space"}, (0.5, 0, 4.5), "Hall")


def test_an_infinite_json_map_with_zstd(tmp_path, cli):
    packed = base64.b64encode(zstandard.compress(np.full(16, 1 | 1 << 31, "<u4").tobytes())).decode()
    chunks = [{"x": x, "y": -4, "width": 4, "height": 4, "data": packed} for x in (-4, 0, 4)]
    layer = {"type": "tilelayer", "name": "Floor", "encoding": "base64", "compression": "zstd", "chunks": chunks}
    head = {"orientation": "orthogonal", "infinite": True, "width": 1, "height": 1, "tilewidth": 8, "tileheight": 8}
    (tmp_path / "a.tmj").write_text(json.dumps(head | {"layers": [layer]}))
    found = cli("info", tmp_path / "a.tmj", "--json").json
    assert (found["floor_tiles"], found["tile_layers"][0]["flipped"]) == (48, 48)
    assert found["bounds"] == [[-4, -1, -4], [8, 0, 0]]
    assert cli("isovist", tmp_path / "a.tmj", "--sample", 1, "--radius", 16, "--json").json["viewpoints"] == 48


def test_refusals(tmp_path, cli):
    assert cli("info", tmx(tmp_path / "huge.tmx", 100_000, 100_000)).refused("past the limit")
    path = tmx(tmp_path / "a.tmx", 5, 5, FLOOR_LAYER)
    (tmp_path / "t.tsx").unlink()
    assert cli("explore", path).refused("tileset 't.tsx' is missing")


def test_extruded_tiles_fill_whole_cells():
    level = with_cells(extrude([[WALL, FLOOR, NOTHING]], 2))
    assert [[level.kind_at(x, y, 0).name for x in range(3)] for y in (-1, 2)] == [
        ["floor", "floor", "minecraft:air"],
        ["wall", "minecraft:air", "minecraft:air"],
    ]
    assert set(build_navgrid(level).surface.y) == {0}


def test_a_layer_named_spawn_is_no_place_and_walls_around_objects_are_solid(tmp_path):
    things = '<object class="Slime" x="20" y="20" width="8" height="8"/>' * 3
    rows = tile_layer("Ground", ["22222", "21112", "22222"])
    path = tmx(tmp_path / "a.tmx", 5, 3, rows, f'<objectgroup name="Spawn">{things}</objectgroup>')
    assert levelscope.load(path).start is None
    assert abs(build_navgrid(levelscope.load(path)).surface.positions(slice(None))[:, 2] - 1.5).max() < 0.5


def test_a_large_map_of_whole_tiles_is_walked_tile_by_tile():
    tiles = np.full((520, 520), FLOOR)
    tiles[:, 100], tiles[7, 100] = WALL, FLOOR
    whole = extrude(tiles)
    found = levelscope.access(whole, start=(3, 0, 3), end=(300, 0, 300))
    assert (found.to_json()["cell_size"], found.end_is_reachable) == (1, True)
    assert found.reachable_area == 520 * 519 + 1
    assert walk_cell_of(replace(whole, body=whole.body.changed(radius=0.6))) == 0.6
    wall = replace(whole.mesh.parts[-1], triangles=whole.mesh.parts[-1].triangles + 0.3)
    shifted = replace(whole, mesh=Mesh((whole.mesh.parts[0], wall)))
    assert shared_cell([whole, shifted]) == walk_cell_of(shifted) == 0.25
    assert with_walk_cell(whole, 0.25).walk_cell == 0.25
