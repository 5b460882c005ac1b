import numpy as np
import pytest

import levelscope
from tests.formats import builders
from tests.levels import FLAT, HALL


def plain():
    cells = np.zeros((48, 6, 48), np.uint8)
    cells[:, 0] = 1
    return cells


def test_a_level_does_not_differ_from_itself():
    result = levelscope.diff(plain(), plain(), radius=16)
    assert (result.changed_cells, result.changed) == (0, [])


def test_a_new_hut_is_found_where_it_stands(tmp_path):
    built = plain()
    built[30:37, 1:5, 8:15] = 2
    built[31:36, 1:4, 9:14] = 0
    result = levelscope.diff(plain(), built, radius=8, sample=1, out=tmp_path)
    changes = {change.measure: change for change in result.changes}
    assert result.changed_cells == 7 * 4 * 7 - 5 * 3 * 5
    assert changes["diversity"].change > 0 > changes["area"].change
    assert 30 <= changes["area"].where[0] <= 36
    assert 8 <= changes["area"].where[1] <= 14
    assert changes["unreachable_floors"].change == 2  # Inside it, and on top.
    area = next(one.field for one in result.maps if one.title == "Area")
    assert not area.values[area.positions[:, 0] < 20].any()
    assert (tmp_path / "area.png").exists()


def test_a_snapshot_against_the_whole_world_after(cli, tmp_path):
    levelscope.snapshot(builders.world(tmp_path / "before", [builders.chunk(2, 3)]), tmp_path / "before.schem")
    cells = builders.sample_cells()
    cells[8, 1:4, 8] = 1
    builders.world(tmp_path / "after", [builders.chunk(2, 3, cells), builders.chunk(3, 3), builders.chunk(9, 9)])
    found = cli("diff", tmp_path / "before.schem", tmp_path / "after", "--radius", 16, "--json").json
    assert found["changed_cells"] == 3
    assert found["measures"]["reachable_area"]["change"] == -1


def test_scenes(tmp_path):
    scene = levelscope.Scene(60, 60, start=(3, 5), end=(57, 5))
    old = scene.save(tmp_path / "old.scene")
    scene.add("Tower", (40, 30), (4, 12, 4), tags="landmark")
    found = levelscope.diff(old, scene, radius=16, out=tmp_path / "out").to_json()
    assert found["measures"]["coverage"]["change"] > 0


def test_puzzles(tmp_path):
    result = levelscope.diff(*map(levelscope.load_puzzle, (FLAT, FLAT.replace("...E...", "....E.."))), out=tmp_path)
    assert (result.changed_cells, result.to_json()["measures"]["moves"]["change"]) == (2, 1)
    assert len(list(tmp_path.glob("*.png"))) == 2


def test_dungeons(cli, tmp_path):
    (tmp_path / "old.txt").write_text(HALL)
    (tmp_path / "new.txt").write_text(HALL.replace("m....0..", "0......."))
    found = cli("diff", tmp_path / "old.txt", tmp_path / "new.txt", "--out", tmp_path / "out", "--json").json
    assert found["changed_cells"] == 2
    assert found["measures"]["game_seconds"]["change"] == pytest.approx(-1, abs=0.6)
    assert cli("diff", tmp_path / "old.txt", "example:crate").refused("dungeon", "puzzle")
