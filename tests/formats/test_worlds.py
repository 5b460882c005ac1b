import shutil
import tracemalloc
import zlib

import numpy as np
import pytest
from pynbt import TAG_Byte, TAG_Compound, TAG_Int, TAG_List, TAG_String

import levelscope
from tests.formats.builders import (
    NAMES,
    byte_array,
    chunk,
    compound,
    entries,
    longs,
    nbt_bytes,
    region,
    sample_cells,
    world,
    yzx,
)

SAMPLE = {"minecraft:stone": 256, "minecraft:glass": 1}


@pytest.mark.parametrize("compression", [1, 2, 3, 4])
@pytest.mark.parametrize("pad", [True, False])
def test_compressions_and_an_unpadded_last_chunk(tmp_path, compression, pad):
    assert levelscope.info(world(tmp_path, [chunk()], compression=compression, pad=pad)).blocks == SAMPLE


@pytest.mark.parametrize(
    "palette",
    [
        TAG_List(TAG_String, NAMES),
        TAG_List(TAG_Compound, [compound({"": TAG_String(name)}) for name in NAMES]),
        TAG_List(
            TAG_Compound, [compound(id=TAG_String(name), properties=compound(a=TAG_String("b"))) for name in NAMES]
        ),
    ],
)
def test_newest_palette_entries(tmp_path, palette):
    assert levelscope.info(world(tmp_path, [chunk(palette=palette)])).blocks == SAMPLE


def test_a_palette_entry_that_is_not_understood_is_never_air(tmp_path, cli):
    palette = TAG_List(TAG_Compound, [compound(block=TAG_String(name)) for name in NAMES])
    assert cli("info", world(tmp_path, [chunk(palette=palette)])).refused("chunk 0, 0", "names no block")


@pytest.mark.parametrize(("version", "spanning"), [(1976, True), (2586, False)])
def test_both_packings_of_the_older_layout(tmp_path, version, spanning):
    names = NAMES + [f"mod:block_{index}" for index in range(20)]
    cells = np.random.default_rng(0).integers(len(names), size=(16, 16, 16))
    section = compound(Y=TAG_Byte(0), Palette=entries(names), BlockStates=longs(yzx(cells), 5, spanning))
    body = compound(
        xPos=TAG_Int(0), zPos=TAG_Int(0), Status=TAG_String("full"), Sections=TAG_List(TAG_Compound, [section])
    )
    level = levelscope.load(world(tmp_path, [compound(DataVersion=TAG_Int(version), Level=body)]))
    assert all(level.kind_at(*at).name == names[index] for at, index in np.ndenumerate(cells))


def test_a_chunk_with_no_data_version_has_numeric_ids(tmp_path):
    ids = np.array([0, 1, 20], np.int8)[yzx(sample_cells())]
    section = compound(Y=TAG_Byte(0), Blocks=byte_array(ids), Data=byte_array(np.zeros(2048, np.int8)))
    body = compound(xPos=TAG_Int(0), zPos=TAG_Int(0), Sections=TAG_List(TAG_Compound, [section]))
    assert levelscope.info(world(tmp_path, [compound(Level=body)])).blocks == SAMPLE


def test_an_oversized_chunk_in_its_own_file(tmp_path, cli):
    world(tmp_path, [chunk(-3, 2)], compression=130)
    assert cli("info", tmp_path).refused("c.-3.2.mcc")
    (tmp_path / "region/c.-3.2.mcc").write_bytes(zlib.compress(nbt_bytes(chunk(-3, 2))))
    assert levelscope.info(tmp_path).bounds == [[-48, 0, 32], [-33, 1, 47]]


def test_empty_regions_copies_and_unfinished_chunks(tmp_path):
    world(tmp_path, [chunk(), chunk(1, 0, status="minecraft:features")])
    (tmp_path / "region/r.5.5.mca").touch()
    (tmp_path / "region/r.0.0 - Copy.mca").write_bytes(region([chunk(7, 7)]))
    found = levelscope.info(tmp_path)
    assert (found.blocks, found.unfinished_chunks) == (SAMPLE, 1)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    "folders",
    [
        {"overworld": "region", "nether": "DIM-1/region", "minecraft:the_end": "DIM1/region"},
        {"overworld": "dimensions/minecraft/overworld/region", "mod:moon": "dimensions/mod/moon/region"},
    ],
)
def test_dimensions(tmp_path, cli, folders, zipped):
    source = tmp_path / "saves" / "My Wörld"
    for y, inside in enumerate(folders.values()):
        world(source, [chunk(y=y)], inside)
    world(source, [chunk(y=9)], "entities")
    if zipped:
        source = shutil.make_archive(tmp_path / "world", "zip", tmp_path / "saves")
    for y, dimension in enumerate(folders):
        assert cli("info", source, "--dimension", dimension, "--json").json["bounds"][0] == [0, 16 * y, 0]
    assert cli("info", source, "--dimension", "mars").refused("mars", "overworld")


def test_a_renamed_region_keeps_its_place(tmp_path):
    (tmp_path / "mine.mca").write_bytes(region([chunk(-33, 70)]))
    assert levelscope.info(tmp_path / "mine.mca").bounds[0] == [-33 * 16, 0, 70 * 16]


@pytest.mark.parametrize("compression", [2, 4])
def test_a_damaged_chunk_is_named(tmp_path, cli, compression):
    path = world(tmp_path, [chunk(), chunk(1, 2)], compression=compression) / "region/r.0.0.mca"
    content = bytearray(path.read_bytes())
    content[3 * 4096 + 60] ^= 0x55
    path.write_bytes(content)
    assert cli("isovist", tmp_path).refused("r.0.0.mca", "chunk 1, 2", "--skip-damaged")
    found = cli("info", tmp_path, "--skip-damaged", "--json").json
    assert found["blocks"] == SAMPLE
    assert "chunk 1, 2" in found["notes"][0]


def test_a_stray_region_costs_only_its_chunks(tmp_path):
    source = world(tmp_path / "world", [chunk(), chunk(1, 0), chunk(1_000_000, -1_000_000)])
    levelscope.isovist(source, radius=32, out=tmp_path / "warm")
    tracemalloc.start()
    result = levelscope.isovist(source, sample=1, radius=32, out=tmp_path / "out")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.viewpoints == 3 * 256
    assert peak < 300e6
    assert "256 viewpoints lie far from the rest" in result.report.read_text(encoding="utf-8")


def test_nothing_is_written_into_a_world(tmp_path, cli):
    world(tmp_path, [chunk()])
    before = sorted(tmp_path.rglob("*"))
    assert cli("isovist", tmp_path, "--out", tmp_path / "report").refused("inside the world")
    assert cli("snapshot", tmp_path, tmp_path / "copy.schem").refused("inside the world")
    assert sorted(tmp_path.rglob("*")) == before
