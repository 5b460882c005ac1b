import numpy as np
import pandas as pd
import pytest

import levelscope
from levelscope.features.correlate import correlations, holm, read_scores


def plain_of(side):
    return np.ones((side, 1, side), np.uint8)


@pytest.fixture
def entries(tmp_path):
    """Five generators with two maps each, which grow with the generator's number."""
    for number in range(1, 6):
        (tmp_path / f"entries/{number:02}").mkdir(parents=True)
        for name, side in (("a", 2 + number), ("b", 3 + number)):
            np.save(tmp_path / f"entries/{number:02}/{name}.npy", plain_of(side))
    (tmp_path / "scores.csv").write_text("Results\nEntry;Size;=Small\n5;9,5;1\n4;8;2\n3;7;3\n2;6;4\n1;5;5\n9;1;1\n")
    return tmp_path / "entries", tmp_path / "scores.csv"


def test_a_known_order_is_found(cli, entries, tmp_path):
    found = cli("correlate", *entries, "--sample", 1, "--radius", 16, "--out", tmp_path / "out", "--json").json
    assert found["spearman"]["area"] == pytest.approx({"size": 1, "small": -1})
    assert found["p"]["area"]["size"] == pytest.approx(2 / 120)
    assert found["p_holm"]["area"]["size"] == pytest.approx(min(1, found["tests"] * 2 / 120))
    assert found["spearman"]["vista"]["size"] is None
    assert found["means"]["01"]["area"] == pytest.approx((9 * 9 + 16 * 16) / (9 + 16))
    assert found["notes"] == ["No level for the scores of 9."]
    assert pd.read_csv(tmp_path / "out/spearman.csv").shape == (13, 3)


def test_a_generator_without_scores_is_an_error(cli, entries):
    np.save(entries[0] / "stranger.npy", plain_of(3))
    assert cli("correlate", *entries).refused("stranger")


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    worlds = {name: [plain_of(side)] for side, name in enumerate(["=cmd()", "b", "c"], 3)}
    levelscope.correlate(worlds, pd.DataFrame({"fun": [1, 2, 3]}, list(worlds)), radius=8, out=tmp_path)
    assert "\n'=cmd()," in (tmp_path / "means.csv").read_text()


def test_holm_by_hand():
    np.testing.assert_allclose(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_p_values_follow_the_papers_table(data):
    """Its 20 entries give p = 0.002 for a correlation of 0.66."""
    scores = read_scores(data / "minecraft/gdmc2021_scores.csv")
    random = np.random.default_rng(0)
    found = correlations(pd.DataFrame(scores[["aesthetic"]].to_numpy() + random.normal(size=(20, 200))), scores, [])
    nearest = (found.spearman["aesthetic"] - 0.66).abs().idxmin()
    assert scores.shape == (20, 5)
    assert found.p["aesthetic"][nearest] == pytest.approx(0.002, abs=0.0006)
