import json

import numpy as np
import pandas as pd
import pytest

import levelscope
from levelscope.lenses.isovist import viewpoints
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.lenses.isovist.viewpoints import sample_by_height
from tests.formats import builders


@pytest.fixture
def yard(tmp_path):
    """Ground at y 0, and a wall along x 10."""
    cells = np.zeros((20, 4, 20), np.uint8)
    cells[:, 0], cells[10] = 1, 2
    np.save(tmp_path / "yard.npy", cells)
    return tmp_path / "yard.npy"


def test_points_keep_their_order_and_move_to_a_place_to_stand(cli, yard, tmp_path):
    (tmp_path / "eyes.csv").write_text("Z;X;Y\n7;3;40\n")
    eyes = ["--at", "5,2,5", "--at", "4.7,1,5", "--at", "-6,2,5", "--points", tmp_path / "eyes.csv"]
    found = cli("isovist", yard, *eyes, "--radius", 8, "--json").json
    assert [point["at"] for point in found["points"]] == [[5, 2, 5], [4, 2, 5], [0, 2, 5], [10, 5, 7]]
    assert ["moved_from" in point for point in found["points"]] == [False, True, True, True]
    assert list(found["mean"]) == list(METRICS)
    assert "moved to 4,2,5" in cli("isovist", yard, *eyes, "--radius", 8).out


def test_an_area_picks_viewpoints_but_hides_nothing(yard):
    everywhere = levelscope.isovist(yard, sample=1, radius=16).table
    inside = levelscope.isovist(yard, sample=1, radius=16, area=(4, 6, 2, 3)).table
    assert inside.equals(everywhere.query("2 <= x <= 4 and 3 <= z <= 6").reset_index(drop=True))
    assert (len(everywhere), len(inside)) == (400, 12)


def test_the_sample_takes_its_share_of_each_height():
    heights = np.repeat([3, 9, 4], [1000, 205, 30])
    places = np.stack([np.arange(len(heights)), heights, 0 * heights], axis=1)
    chosen = sample_by_height(places, 0.1, seed=1)
    assert len(set(chosen)) == len(chosen)
    assert np.allclose(np.bincount(heights[chosen])[[3, 9, 4]], [100, 20.5, 3], atol=1)
    assert np.array_equal(chosen, sample_by_height(places, 0.1, seed=1))
    assert not np.array_equal(chosen, sample_by_height(places, 0.1, seed=2))


def test_the_sample_is_spread_more_evenly_than_a_random_one():
    x, z = np.mgrid[:200, :200].reshape(2, -1)
    places, slope = np.stack([x, 0 * x, z], axis=1), x + 2 * z
    means = [slope[sample_by_height(places, 0.02, seed)].mean() for seed in range(20)]
    error_at_random = slope.std() / np.sqrt(0.02 * len(slope))
    assert np.sqrt(np.mean((np.array(means) - slope.mean()) ** 2)) < error_at_random / 3


def test_the_usual_sample_is_a_tenth_up_to_a_limit(yard, monkeypatch):
    assert levelscope.isovist(yard, radius=4).viewpoints == 40
    monkeypatch.setattr(viewpoints, "MOST_IN_BLOCKS", 25)
    assert levelscope.isovist(yard, radius=4).viewpoints == 25
    assert levelscope.isovist(yard, radius=4, sample=0.1).viewpoints == 40
    assert levelscope.isovist("example:valley", radius=4).viewpoints == viewpoints.MOST_ON_MESH


def test_caves_are_under_terrain_and_not_under_roofs(tmp_path):
    cells = np.zeros((2, 5, 1), int)
    cells[:, 0], cells[:, 4, 0] = 1, [1, 2]
    (tmp_path / "a.schem").write_bytes(builders.schem(cells, ["air", "stone", "oak_planks"]))
    result = levelscope.isovist(tmp_path / "a.schem", sample=1, radius=4)
    assert result.table.query("in_cave")[["x", "y", "z"]].to_numpy().tolist() == [[0, 2, 0]]
    assert len(result.field("area", caves=False).values) == 3


def test_the_report_on_the_shipped_example(cli, tmp_path):
    found = cli("isovist", "example:village", "--sample", 0.01, "--out", tmp_path, "--json").json
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == page.count("src=") == 14
    assert all((tmp_path / f"{key}.png").exists() and about.title in page for key, about in METRICS.items())
    table = pd.read_csv(tmp_path / "viewpoints.csv")
    assert table[list(METRICS)].mean().to_dict() == pytest.approx(found["mean"])
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["settings"]["seed"], [len(digest) for digest in record["inputs"].values()]) == (0, [64])


def test_names_stay_text_in_the_page(yard, tmp_path):
    level = levelscope.load(yard)
    level.name = "<script>alert(1)</script>"
    page = levelscope.isovist(level, at=(5, 2, 5), radius=8, out=tmp_path / "out").report.read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page


def test_an_input_is_never_overwritten(cli, yard, tmp_path):
    (tmp_path / "viewpoints.csv").write_text("x,y,z\n5,2,5\n")
    assert cli("isovist", yard, "--points", tmp_path / "viewpoints.csv", "--out", tmp_path).refused("is an input")
    assert (tmp_path / "viewpoints.csv").read_text() == "x,y,z\n5,2,5\n"


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--at 1,2", "X,Y,Z"),
        ("--at 1e30,2,3", "billion"),
        ("--radius 9999", "radius"),
        ("--sample 0", "sample"),
        ("--steps -1", "steps"),
        ("--height 0", "height"),
        ("--jobs 0", "jobs"),
        ("--area 90,90,99,99", "area"),
    ],
)
def test_bad_options(cli, yard, options, word):
    assert cli("isovist", yard, *options.split()).refused(word)


def test_a_stray_object_does_not_blur_a_scene(cli, tmp_path):
    scene = levelscope.Scene(20, 20)
    scene.add("Hut", (5, 5))
    alone = cli("isovist", scene.save(tmp_path / "a.scene"), "--json").json
    scene.add("Stray", (100_000, 0))
    found = cli("isovist", scene.save(tmp_path / "b.scene"), "--json").json
    assert found["mean"] == alone["mean"] and "taken as backdrop: Stray" in " ".join(found["notes"])
