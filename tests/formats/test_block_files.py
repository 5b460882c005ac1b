"""What every block format must do, and the traps of single ones."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import levelscope
from levelscope import InputError
from levelscope.formats.readers.minecraft.blocks import kind_from_text
from levelscope.formats.readers.minecraft.packing import from_varints, to_varints
from tests.formats import builders
from tests.formats.builders import WRITERS, sample_cells

SAMPLES = {name: write(sample_cells()) for name, write in WRITERS.items()}


def saved(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_cells(tmp_path, name):
    level = levelscope.load(saved(tmp_path, name, SAMPLES[name]))
    assert np.array_equal(level.window().cells != 0, sample_cells()[:, :2] != 0)
    assert level.kind_at(3, 1, 2).name in ("minecraft:glass", "colour:2", "2")


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("damage", [lambda whole: whole[:-20], lambda whole: whole[:9], lambda _: b"hello\n" * 2000])
def test_a_cut_or_wrong_file_is_refused_by_name(tmp_path, cli, name, damage):
    assert cli("info", saved(tmp_path, name, damage(SAMPLES[name]))).refused(name)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=40)
@given(place=st.floats(0, 1, exclude_max=True), byte=st.integers(0, 255))
def test_a_changed_byte_is_read_or_refused(tmp_path, name, place, byte):
    """The byte is changed under the gzip layer, whose checksum would catch everything."""
    content = bytearray(gzip.decompress(SAMPLES[name]) if SAMPLES[name][:2] == b"\x1f\x8b" else SAMPLES[name])
    content[int(place**4 * len(content))] = byte
    try:
        assert levelscope.info(saved(tmp_path, name, content)).non_air >= 0
    except InputError as error:
        assert name in str(error)


def test_a_missing_or_unknown_file_is_refused(tmp_path, cli):
    assert cli("info", tmp_path / "gone.schem").refused("gone.schem", "no such file")
    assert cli("info", saved(tmp_path, "a.docx", b"x")).refused("a.docx", ".litematic")
    assert cli("info", tmp_path).refused("no region files")


def test_a_palette_of_over_128_entries(tmp_path):
    names = ["minecraft:air", *(f"mod:block_{index}" for index in range(1, 300))]
    level = levelscope.load(saved(tmp_path, "big.schem", builders.schem(np.arange(300).reshape(300, 1, 1), names)))
    assert [level.kind_at(x, 0, 0).name for x in range(300)] == names


@given(st.lists(st.sampled_from([0, 1, 127, 128, 300, 16383, 16384, 65535]), min_size=1))
def test_varints_round_trip(values):
    assert from_varints(to_varints(np.array(values))).tolist() == values


def test_litematic_regions_with_negative_sizes(tmp_path):
    ramp = np.array([1, 0, 2]).reshape(3, 1, 1)
    content = builders.litematic((ramp, (0, 0, 0), (1, 1, 1)), (ramp, (-4, 2, 5), (-1, -1, -1)))
    level = levelscope.load(saved(tmp_path, "two.litematic", content))
    blocks = {(6, 0, 0): "stone", (8, 0, 0): "glass", (0, 2, 5): "stone", (2, 2, 5): "glass"}
    assert {at: level.kind_at(*at).name.removeprefix("minecraft:") for at in blocks} == blocks


@pytest.mark.parametrize(
    ("blocks", "properties"),
    [
        ("stone oak_leaves tinted_glass cobblestone_wall snow[layers=8] piston", (False, False, True)),
        ("glass red_stained_glass_pane oak_fence iron_bars oak_trapdoor", (True, False, True)),
        ("air cave_air oak_door red_carpet poppy torch snow oak_trapdoor[open=true] poplar_door", (True, True, False)),
        ("water kelp seagrass ladder[waterlogged=true]", (True, False, False)),
        ("lava", (False, False, False)),
    ],
)
def test_vanilla_properties(blocks, properties):
    for kind in map(kind_from_text, blocks.split()):
        assert (kind.transparent, kind.passable, kind.standable, kind.known) == (*properties, True), kind


def test_unknown_blocks_are_solid_and_listed_until_overridden(tmp_path, cli):
    path = saved(
        tmp_path, "mod.schem", builders.schem(sample_cells(), ["minecraft:air", "minecraft:stone", "mod:veil"])
    )
    assert cli("info", path, "--json").json["unknown_blocks"] == ["mod:veil"]
    assert not levelscope.load(path).kind_at(3, 1, 2).transparent
    blocks = saved(tmp_path, "blocks.toml", b'\xef\xbb\xbf["mod:*"]\r\nTransparent = true\r\npassable = true\r\n')
    veil = levelscope.load(path, blocks=blocks).kind_at(3, 1, 2)
    assert (veil.transparent, veil.passable, veil.standable, veil.known) == (True, True, False, True)
    blocks.write_text("[stone]\ntransparant = true\n")
    assert cli("info", path, "--blocks", blocks).refused("blocks.toml", "transparant", "unknown key")


def test_a_floor_goes_under_the_lowest_block():
    pillar = np.ones((1, 5, 1), int)
    assert levelscope.isovist(pillar, sample=1, radius=4).viewpoints == 1
    assert levelscope.isovist(levelscope.load(pillar, floor=True), sample=1, radius=4).viewpoints == 33 * 33


def test_arrays_of_any_whole_numbers():
    assert levelscope.info(np.array([[[-5, 0, 10**9, -5]]])).blocks == {"-5": 2, "1000000000": 1}
    with pytest.raises(InputError, match="whole numbers"):
        levelscope.load(np.full((2, 2, 2), 0.5))
    with pytest.raises(InputError, match="3D"):
        levelscope.load(np.ones((2, 2)))


ONE = np.ones((1, 1, 1), int)
PAST_LIMITS = {
    "endless.nbt": (b"\x0a\0\0\x09\0\1a\0\x7f\xff\xff\xff\0", "damaged"),
    "deep.nbt": (b"\x0a\0\0" * 100_000, "damaged"),
    "long.npy": (builders.npy(np.zeros((70_000, 1, 1))), "65,536 long"),
    "high.litematic": (builders.litematic((ONE, (0, 0, 0), (1, 1, 1)), (ONE, (16, 10**9, 0), (1, 1, 1))), "in height"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_a_file_past_a_limit_is_refused(tmp_path, cli, name):
    content, cause = PAST_LIMITS[name]
    assert cli("info", saved(tmp_path, name, content)).refused(name, cause)


def test_a_list_of_millions_of_empty_tags_is_refused_unread(tmp_path, cli):
    content = b"\x0a\0\0\x09\0\x01a\x0a" + (2**24).to_bytes(4, "big") + bytes(2**24 + 1)
    assert cli("info", saved(tmp_path, "a.nbt", gzip.compress(content))).refused("past the limit of 8,388,608")
