"""Walking by the game's collision boxes, and tags on buildings."""

import numpy as np
import pytest

import levelscope
from levelscope.formats.readers.minecraft.blocks import bedrock_kind, kind_from_text, legacy_kind
from levelscope.model.kinds import Shape
from levelscope.space.builds import with_builds
from tests.formats import builders

OPEN_TRAPDOOR = "oak_trapdoor[facing=west,half=bottom,open=true]"
ALONG_THE_WAY = "oak_trapdoor[facing=north,half=bottom,open=true]"


@pytest.mark.parametrize(
    ("block", "shape"),
    [
        ("lantern[hanging=true]", Shape(1 / 16, 10 / 16)),
        ("snow[layers=4]", Shape(0, 6 / 16)),
        ("oak_slab", Shape(0, 0.5)),
        ("mymod:marble_slab[type=top]", Shape(0.5, 1)),
        ("oak_stairs[facing=east,shape=inner_left]", Shape(half_steps=0b0110)),
        (OPEN_TRAPDOOR, Shape(0, 0, panels=0b0001, hatch=True)),
    ],
)
def test_shapes(block, shape):
    assert kind_from_text(block).shape == shape


def test_every_format_gives_one_block_the_same_shape():
    upright = {"direction": 1, "open_bit": 1, "upside_down_bit": 0}
    assert bedrock_kind("minecraft:trapdoor", upright).shape == kind_from_text(OPEN_TRAPDOOR).shape
    assert legacy_kind(96, 6).shape == kind_from_text(OPEN_TRAPDOOR).shape
    assert bedrock_kind("minecraft:lantern", {"hanging": 1}).shape == kind_from_text("lantern[hanging=true]").shape
    assert legacy_kind(8, 8).shape.climbable and not legacy_kind(8, 0).shape.climbable
    assert legacy_kind(139, 0).shape.top == 1.5


@pytest.mark.parametrize(
    ("column", "beside", "is_open"),
    [
        ([OPEN_TRAPDOOR, "air", "air"], "air", True),
        ([OPEN_TRAPDOOR, "air", "stone"], "air", False),
        (["air", OPEN_TRAPDOOR, "air"], "air", False),
        ([ALONG_THE_WAY, ALONG_THE_WAY, "stone"], "air", True),
        (["oak_fence", "air", "air"], "air", False),
        (["oak_fence", "white_carpet", "air"], "air", True),
        (["white_carpet", "air", "stone"], "air", True),
        (["oak_door", "oak_door[half=upper]", "stone"], "air", True),
        (["iron_door", "iron_door[half=upper]", "stone"], "air", False),
        (["iron_door", "iron_door[half=upper]", "stone"], "stone_pressure_plate", True),
        (["iron_door[open=true]", "iron_door[half=upper]", "stone"], "air", True),
    ],
)
def test_a_way_one_block_wide(tmp_path, column, beside, is_open):
    names = list(dict.fromkeys(["air", "stone", beside, *column]))
    cells = np.zeros((7, 4, 1), np.uint8)
    cells[:, 0], cells[3, 1:, 0], cells[2, 1] = 1, list(map(names.index, column)), names.index(beside)
    (tmp_path / "a.schem").write_bytes(builders.schem(cells, names))
    for start, end in ((0, 6), (6, 0)):
        assert levelscope.access(tmp_path / "a.schem", start=(start, 1, 0), end=(end, 1, 0)).end_is_reachable is is_open


def village(path, *houses):
    cells = np.zeros((60, 6, 10), np.uint8)
    cells[:, 0] = 1
    for x in houses:
        cells[x : x + 4, 1:5, 2:6] = 2
    path.write_bytes(builders.schem(cells, ["air", "stone", "oak_planks"]))
    return path


def landmarks(path, **options):
    return [thing.low[0] for thing in with_builds(levelscope.load(path, **options)).objects if "landmark" in thing.tags]


def test_a_tag_stays_on_its_building(tmp_path):
    path = village(tmp_path / "a.schem", 4, 24, 44)
    levelscope.update_side_file(path, tags={"Building 2": ["Landmark"]})
    assert landmarks(path) == landmarks(path, area=(20, 0, 59, 9)) == [24]
    assert landmarks(village(path, 24, 44)) == [24]
    assert landmarks(village(path, 4, 44)) == [] and "nothing matches" in " ".join(levelscope.access(path).notes)


def test_a_tag_by_number_still_opens_and_is_pinned_at_the_next_save(tmp_path):
    path = village(tmp_path / "a.schem", 4, 24, 44)
    (tmp_path / "a.levelscope.toml").write_text('format_version = 1\n[tags]\n"=Building 2" = ["Landmark"]\n')
    assert landmarks(path) == landmarks(path, area=(20, 0, 59, 9)) == [24]
    levelscope.update_side_file(path, tags={"Building 3": ["Landmark"]})
    assert landmarks(village(path, 24, 44)) == [24, 44]


@pytest.mark.parametrize(
    ("block", "at", "is_open"),
    [
        ("stone_button", (2, 2, 0), True),  # On the wall beside the door.
        ("lever", (2, 3, 1), True),  # On the lintel.
        ("stone_button", (2, 3, 0), False),
        ("stone_pressure_plate", (1, 1, 1), False),
        ("stone_pressure_plate", (2, 1, 0), False),
        ("redstone_torch", (5, 1, 2), False),
    ],
)
def test_an_iron_door_opens_only_to_what_can_power_it(tmp_path, block, at, is_open):
    cells = np.zeros((7, 5, 3), np.uint8)
    cells[:, 0], cells[3], cells[3, 1:3, 1], cells[at] = 1, 1, (2, 3), 4
    (tmp_path / "a.schem").write_bytes(
        builders.schem(cells, ["air", "stone", "iron_door", "iron_door[half=upper]", block])
    )
    assert levelscope.access(tmp_path / "a.schem", start=(0, 1, 1), end=(6, 1, 1)).end_is_reachable is is_open
