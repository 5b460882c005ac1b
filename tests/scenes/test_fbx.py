import random
from contextlib import suppress

import numpy as np
import pytest

import levelscope
from levelscope.formats.readers.fbx.scene import read_nodes
from tests.scenes.fbx_files import FORMS, Model, box, fbx

CRATE = box((0, 0, 0), (2, 1, 1))


def bounds(tmp_path, *models, **options):
    (path := tmp_path / "a.fbx").write_bytes(fbx(*models, **options))
    return np.round(levelscope.info(path).bounds, 6).tolist()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tree_in_metres(tmp_path, form):
    crate = Model("Crate", CRATE, [("Lcl Translation", (10, 0, 0)), ("Lcl Scaling", (1, 3, 1))])
    stack = Model("Stack", (), [("Lcl Rotation", (0, 90, 0))], (crate,))
    assert bounds(tmp_path, stack, form=form, centimetres=10) == [[0, 0, -1.2], [0.1, 0.3, -1]]
    assert [node.name for node in read_nodes(tmp_path / "a.fbx")[0].walk()] == ["Stack", "Crate"]


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"RotationPivot": (2, 0, 0), "Lcl Rotation": (0, 0, 90)}, [[1, -2, 0], [2, 0, 1]]),
        ({"ScalingPivot": (2, 0, 0), "Lcl Scaling": (2, 1, 1)}, [[-2, 0, 0], [2, 1, 1]]),
        ({"PreRotation": (0, 0, 90), "Lcl Rotation": (90, 0, 0)}, [[0, 0, 0], [1, 2, 1]]),
        ({"PostRotation": (0, 0, 90)}, [[0, -2, 0], [1, 0, 1]]),
        ({"Lcl Rotation": (90, 0, 90), "RotationOrder": (5,)}, [[-1, -1, 0], [0, 0, 2]]),
        ({"GeometricTranslation": (1, 0, 0), "Lcl Scaling": (2, 1, 1)}, [[2, 0, 0], [6, 1, 1]]),
    ],
)
def test_pivots_and_turns(tmp_path, properties, expected):
    assert bounds(tmp_path, Model("Crate", CRATE, properties.items())) == expected


def test_a_file_with_z_up_is_turned(tmp_path):
    settings = [("UpAxis", [2]), ("FrontAxis", [1]), ("FrontAxisSign", [-1])]
    assert bounds(tmp_path, Model("Tower", box((0, 0, 0), (1, 2, 9))), settings=settings) == [[0, 0, -2], [1, 9, 0]]


def test_a_concave_face_keeps_its_notch(tmp_path):
    outline = [(x, 0, z) for x, z in [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]]
    (path := tmp_path / "a.fbx").write_bytes(fbx(Model("Floor", [outline])))
    assert abs(levelscope.load(path).mesh.normals[:, 1]).sum() == pytest.approx(3)


@pytest.mark.parametrize("form", FORMS)
def test_damage_raises_only_input_errors(tmp_path, form):
    whole, chance, refused = fbx(Model("Crate", CRATE, [("Lcl Rotation", (1, 2, 3))]), form=form), random.Random(1), 150
    for _ in range(150):
        content = bytearray(whole)
        for _ in range(3):
            content[chance.randrange(len(content))] = chance.randrange(256)
        (path := tmp_path / "a.fbx").write_bytes(content)
        with suppress(levelscope.InputError):
            read_nodes(path)
            refused -= 1
    assert refused > 20


def test_a_git_lfs_pointer_names_the_remedy(tmp_path):
    (path := tmp_path / "a.fbx").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    with pytest.raises(levelscope.InputError, match="git lfs pull"):
        levelscope.load(path)


def test_a_godot_scene_instances_it_with_its_suffixes(tmp_path):
    floor = Model("Floor-col", box((0, -100, 0), (900, 0, 500)), [("Lcl Translation", (100, 0, 0))])
    (tmp_path / "floor.fbx").write_bytes(fbx(floor, centimetres=1))
    (tmp_path / "a.tscn").write_text(
        '[gd_scene format=3]\n[ext_resource type="PackedScene" path="res://floor.fbx" id="1"]\n'
        '[node name="Level" type="Node3D"]\n[node name="Floor" parent="." instance=ExtResource("1")]\n'
    )
    level = levelscope.load(tmp_path / "a.tscn")
    assert level.mesh.bounds.round(6).tolist() == [[1, -1, 0], [10, 0, 5]] and level.details["colliders"] == 1
    assert not level.understanding.doubts
