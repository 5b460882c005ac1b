"""Materials and tiles, which are read only for the studio."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from levelscope.features.subject import open_subject
from levelscope.formats.readers.minecraft.blocks import kind_from_text
from levelscope.formats.readers.minecraft.models import model_of
from tests.finishing.corridors import corridor, godot
from tests.scenes.builders import QUARTERS, box, gltf, textured_gltf, tile_layer, tmx


def drawn(path, **options):
    return open_subject(path, options, appearance=True).level


def surfaces_of(level):
    return [surface for part in level.mesh.parts for surface in part.surfaces or ()]


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_texture_stays_on_its_corners_through_mirrors_and_scale(tmp_path, mirror):
    path = textured_gltf(tmp_path / "floor.gltf", scale=[20 * mirror, 1, 20])
    (surface,) = surfaces_of(drawn(path, scale=2))
    assert surface.triangles[..., ::2] / 40 * (mirror, 1) + 0.5 == pytest.approx(surface.uvs)
    assert np.array_equal(Image.open(io.BytesIO(surface.material.picture.content)), QUARTERS)
    assert not surfaces_of(open_subject(path).level)


def test_a_damaged_material_leaves_the_level_plain(tmp_path):
    path = textured_gltf(tmp_path / "floor.gltf", scale=[20, 1, 20])
    path.write_text(json.dumps(json.loads(path.read_text()) | {"textures": []}))
    assert [surface.material for surface in surfaces_of(drawn(path))] == [None]


def test_colliders_are_not_drawn_over_their_meshes(tmp_path):
    level = drawn(gltf(tmp_path / "a.glb", [box("Hut", (0, 0, 0), (9, 3, 9)), box("UCX_Hut", (0, 0, 0), (9, 4, 9))]))
    assert [surface.triangles[..., 1].max() for surface in surfaces_of(level)] == [3]
    assert all(part.surfaces is not None for part in level.mesh.parts)


def test_an_obj_has_its_materials_and_the_uvs_of_a_concave_face(tmp_path):
    outline = [(4, 0), (4, 2), (2, 2), (2, 4), (0, 4), (0, 0)]
    lines = ["mtllib a.mtl", "usemtl Tiles", *(f"v {x} 0 {z}\nvt {x / 4} {1 - z / 4}" for x, z in outline)]
    lines += ["f " + " ".join(f"{at}/{at}" for at in range(-6, 0)), "usemtl Glass", "f 1 2 3"]
    (tmp_path / "a.obj").write_text("\n".join(lines))
    library = "newmtl Tiles\nmap_Kd -s 1 1 1 C:\\art\\my tiles.png\nnewmtl Glass\nKd 0 0.5 1\nd 0.25"
    (tmp_path / "a.mtl").write_text(library)
    Image.fromarray(QUARTERS).save(tmp_path / "my tiles.png")
    tiles, glass = surfaces_of(drawn(tmp_path / "a.obj"))
    assert tiles.uvs == pytest.approx(tiles.triangles[..., ::2] / 4)
    assert tiles.material.picture.content == (tmp_path / "my tiles.png").read_bytes()
    assert glass.material.colour == (0, 0.5, 1, 0.25)


def test_tiles_are_cut_from_their_sheet_and_flipped_and_hidden_layers_are_left_out(tmp_path):
    hidden = tile_layer("Walls", ["22"]).replace("<layer", '<layer visible="0"')
    path = tmx(tmp_path / "a.tmx", 2, 1, tile_layer("Floor", [["1", str(4 + 2**31)]]), hidden)
    sheet = 'margin="1" spacing="2" tileheight="16"><image source="t.png" width="36" height="36"/>'
    (tmp_path / "t.tsx").write_text((tmp_path / "t.tsx").read_text().replace('tileheight="16">', sheet))
    (layer,) = drawn(path, scale=2).sprites
    assert [list(layer.cutouts[at].region) for at in layer.cutout_of] == [[1, 1, 16, 16], [19, 19, 16, 16]]
    assert layer.corners.tolist() == [[[0, 0], [2, 0], [0, 2]], [[4, 0], [2, 0], [4, 2]]]


def test_a_godot_mesh_takes_the_material_that_overrides_its_own(tmp_path):
    resources = (
        '[sub_resource type="StandardMaterial3D" id="red"]\nalbedo_color = Color(1, 0, 0, 1)\n'
        '[sub_resource type="BoxMesh" id="box"]\n[node name="Level"'
    )
    crate = '[node name="Crate" type="MeshInstance3D" parent="."]\nmesh = SubResource("box")\n'
    scene = godot(corridor("start", "end")).replace('[node name="Level"', resources)
    (tmp_path / "a.tscn").write_text(f'{scene}{crate}material_override = SubResource("red")\n')
    assert [surface.material.colour for surface in surfaces_of(drawn(tmp_path / "a.tscn"))] == [(1, 0, 0, 1)]


@pytest.mark.parametrize(
    ("block", "boxes"),
    [
        ("stone", None),
        ("water", None),
        ("sea_lantern", None),
        ("oak_slab[type=double]", None),
        ("oak_slab[type=top]", [(0, 8, 0, 16, 16, 16)]),
        ("oak_stairs[facing=south]", [(0, 0, 0, 16, 8, 16), (0, 8, 8, 16, 16, 16)]),
        ("oak_stairs[facing=north,half=top,shape=outer_left]", [(0, 8, 0, 16, 16, 16), (0, 0, 0, 8, 8, 8)]),
        ("oak_door[facing=east,hinge=right,open=true]", [(0, 0, 13, 16, 16, 16)]),
        ("snow[layers=3]", [(0, 0, 0, 16, 6, 16)]),
    ],
)
def test_blocks_have_the_games_shapes(block, boxes):
    model = model_of(kind_from_text(block))
    assert (model and [one[:6] for one in model]) == boxes
