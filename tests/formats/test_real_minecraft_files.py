from collections import Counter

import numpy as np
import pytest

import levelscope
from levelscope.formats.readers import vox
from tests.shared import expected_files

FILES = expected_files("minecraft")


def stored_name(kind):
    """Files from before 1.13 are listed by number."""
    number = dict(kind.state).get("legacy_id")
    return f"id:{number}" if number else kind.name


@pytest.mark.parametrize("name", FILES)
def test_counts_and_probes(data, name):
    expected, path = FILES[name], data / "minecraft" / name
    level = levelscope.load(path)
    found = levelscope.info(level)
    assert found.format == expected["format"]
    if found.format == "vox":
        return check_vox(path, expected, found)
    assert found.non_air == expected["non_air"]
    assert set(found.unknown_blocks) <= {"id:253", "quark:oak_chest"}
    counts = Counter()
    for _, chunk in level.placed_chunks():
        for number, count in enumerate(np.bincount(chunk.cells.ravel())):
            counts[stored_name(level.palette.kinds[number])] += count * (number > 0)
    assert +counts == expected["histogram"]
    for x, y, z, block in expected["probes"]:
        assert stored_name(level.kind_at(x, y, z)) == ("minecraft:air" if block in ("id:0", "<unset>") else block)
    for (x, y, z, _), block in zip(expected["probes"], expected.get("probe_modern_names", []), strict=False):
        assert level.kind_at(x, y, z).name == block
    if found.format == "anvil":
        assert found.bounds == expected["non_air_bounds"]
        assert found.unfinished_chunks == expected["chunks"] - expected["chunks_finished"]
    else:
        assert found.size == expected["size"]


def check_vox(path, expected, found):
    models = vox.parse(path.read_bytes()).models
    for model, wanted in zip(models, expected["models"], strict=True):
        colours = {tuple(voxel[:3]): f"colour:{voxel[3]}" for voxel in model.voxels.tolist()}
        assert model.size.tolist() == wanted["size"]
        assert Counter(colours.values()) == wanted["histogram"]
        assert all(colours.get((x, y, z), "colour:0") == colour for x, y, z, colour in wanted["probes"])
    # The listed total counts each model once; the level holds every placed copy.
    assert sum(len(model.voxels) for model in models) == expected["non_air"] <= found.non_air
    assert found.non_air == expected["non_air"] or f"placed {expected['instances']} times" in found.notes[0]


@pytest.mark.parametrize(("folder", "prefix"), [("good-phantom", "good-phantom/"), ("go-mc", "go-mc/")])
def test_world_folders_hold_all_their_regions(data, folder, prefix):
    total = sum(entry["non_air"] for name, entry in FILES.items() if name.startswith(prefix))
    assert levelscope.info(data / "minecraft" / folder).non_air == total
