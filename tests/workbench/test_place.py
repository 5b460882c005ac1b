import numpy as np
import pytest

import levelscope
from levelscope.formats.readers.dungeon import parse_dungeon


@pytest.fixture
def field():
    """The way runs along the north edge, so the farther south a landmark is, the more ground it adds."""
    scene = levelscope.Scene(100, 100, start=(5, 10), end=(95, 10))
    scene.add("Spire", (50, 14), (3, 12, 3), tags="landmark")
    return scene


@pytest.mark.parametrize("edit", [{"what": "landmark"}, {"move": "spire"}])
def test_a_landmark_helps_most_far_from_the_way(field, edit):
    result = levelscope.place(field, grid=5, **edit)
    near_the_way = result.effects[result.sites[:, 2] < 20]
    assert len(result.sites) == 25
    assert result.best[0].is_clear
    assert result.best[0].at[2] > 40
    assert result.best[0].effect > near_the_way.max()


def test_chance_is_not_sold_as_an_effect(field):
    """The random agent heeds no landmark, so any gain that a tiny one shows is luck."""
    result = levelscope.place(field, size=(0.5, 0.5, 0.5), agent="random", grid=5)
    assert len(result.best) == 5
    assert not any(best.is_clear for best in result.best)


def test_workers_change_nothing(field):
    assert levelscope.place(field, grid=3, jobs=1).to_json() == levelscope.place(field, grid=3, jobs=3).to_json()


def test_a_landmark_in_a_world_of_blocks():
    level = levelscope.load(np.ones((64, 1, 64), np.uint8))
    level.start, level.end = (2, 1, 4), (61, 1, 4)
    assert levelscope.place(level, grid=3).best[0].at[2] > 20


def test_a_ghost_by_the_way_raises_arousal(cli, tmp_path):
    rows = ["x" * 70, *["x" + "." * 68 + "x"] * 4, "x" * 70]
    dungeon = parse_dungeon("\n".join(rows)).with_tile(2, 2, "p").with_tile(67, 2, "0")
    (tmp_path / "hall.txt").write_text(dungeon.text)
    options = ("--goal", "arousal rises for 3s", "--grid", 4, "--out", tmp_path / "out", "--json")
    best = cli("place", tmp_path / "hall.txt", "ghost", *options).json["best"][0]
    assert best["is_clear"]
    assert best["effect"] > 0.02
    assert (tmp_path / "out/effect.png").exists()


def test_bad_requests(cli, field, tmp_path):
    path = field.save(tmp_path / "field.scene")
    assert cli("place", path, "landmrak").refused("did you mean 'landmark'")
    assert cli("place", path, "--move", "spyre").refused("did you mean 'Spire'")
    assert cli("place", path, "--measure", "covrage").refused("did you mean 'coverage'")
    assert cli("place", "example:cellar", "ghost").refused("goal pattern")


def test_novelty_is_measured_when_it_is_asked_for(field):
    assert np.isfinite(levelscope.place(field, measure="novelty_mean", grid=2).effects).all()
