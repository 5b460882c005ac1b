from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import levelscope
from levelscope import Scene, Trace
from levelscope.features.compare import welch
from levelscope.features.experiment import best_threshold
from levelscope.lenses.explore.dtw import dtw_matrix, warped_distance

# The ratings of six items by four judges in Shrout and Fleiss (1979), whose ICC(2,1) is 0.29 and ICC(2,4) 0.62.
RATINGS = [(9, 2, 5, 8), (6, 1, 3, 2), (8, 4, 6, 8), (7, 1, 2, 6), (10, 5, 6, 9), (6, 2, 4, 7)]


def test_a_pair_shares_its_objects_and_one_bunches_them():
    made = levelscope.generate_pairs(2, seed=3)
    for laid_out, bunched in zip(made.laid_out, made.bunched, strict=True):
        assert [(p.name, p.size, p.tags) for p in laid_out.props] == [(p.name, p.size, p.tags) for p in bunched.props]
        assert len(bunched.props) == 300 and len({tag for prop in laid_out.props for tag in prop.tags}) == 5
        assert (
            np.ptp([p.at for p in laid_out.props], axis=0).min()
            > 300
            > 70
            > np.ptp([p.at for p in bunched.props], axis=0).min()
        )
    assert made.laid_out[0] == levelscope.generate_pairs(1, seed=3).laid_out[0] != made.laid_out[1]


def test_generating_never_replaces_an_edited_scene(cli, tmp_path):
    first = cli("generate-pairs", "--objects", 20, "--out", tmp_path, "--json").json
    assert cli("generate-pairs", "--objects", 20, "--out", tmp_path, "--json").json == first
    assert len(levelscope.load(first["files"][1]).objects) == 20
    assert cli("generate-pairs", "--objects", 21, "--out", tmp_path).refused("exists already")


def test_welch_against_scipy():
    one, other = np.array([1.0, 2, 3, np.nan]), np.array([2.0, 5, 6, 9, 3])
    expected = stats.ttest_ind(one[:3], other, equal_var=False)
    assert welch(one, other) == pytest.approx((2, 5, expected.statistic, expected.pvalue, -3 / np.sqrt(32 / 6)))
    assert welch(np.ones(3), np.ones(3))[2:] == (0, 1, 0) and welch(np.ones(3), np.zeros(3))[3] == 0
    assert np.isnan(welch(np.ones(1), np.ones(3))[2:]).all()


def test_dtw():
    along_x = np.eye(3)[0]
    assert warped_distance(np.outer([0, 1, 2, 3], along_x), np.outer([0, 0, 2, 5], along_x), np.empty(4)) == 3
    line = Trace("a", np.array([0.0, 1]), np.array([(0.0, 0, 0), (10, 0, 0)]))
    dawdling = Trace("b", np.array([0.0, 50, 51]), np.array([(0.0, 0, 2), (1, 0, 2), (10, 0, 2)]))
    assert dtw_matrix([line, dawdling]) == pytest.approx(np.array([[0, 400], [400, 0]]))


def test_the_threshold():
    assert best_threshold(np.array([1.0, 2, 6, 8]), np.array([True, True, False, False])) == (4, False, 1)


def test_compare_finds_a_difference_that_was_built_in(cli, tmp_path):
    for group, offset in (("wide", 30), ("narrow", 4)):
        for number in range(4):
            scene = Scene(80 + 10 * (number == 3), 80, start=(40, 78), end=(40, 2))
            for side, z in ((-1, 40), (1, 20)):
                scene.add("Tower", (40 + side * (offset + number), z), (3, 20, 3), tags="Landmark")
            scene.save(tmp_path / group / f"{number}.scene")
    found = cli(
        "compare", tmp_path / "wide", tmp_path / "narrow", "--radius", 2, "--out", tmp_path / "out", "--json"
    ).json
    tests = {(test["agent"], test["metric"]): test for test in found["tests"]}
    coverage = tests["utility", "coverage"]
    assert len(tests) == 15 and coverage["significant"] and coverage["cohens_d"] > 3
    assert (
        coverage["p_bonferroni"] == pytest.approx(15 * coverage["p"]) and not tests["naive", "coverage"]["significant"]
    )
    assert [row["group"] for row in found["ranking"]] == ["wide"] * 4 + ["narrow"] * 4
    assert found["distance_scale"] == 90 / 350 and len(found["dtw"]) == 8 * 3
    assert {"differences-1.png", "dtw-2.png", "tests.csv"} <= {path.name for path in (tmp_path / "out").iterdir()}


def test_two_single_levels_are_compared_by_their_runs(cli, tmp_path):
    found = cli("compare", "example:valley", "example:valley", "--agent", "random", "--runs", 3, "--json").json
    assert found["tests"][0]["p"] > 0 and "each run is a sample" in found["notes"][1]
    assert cli("compare", tmp_path).refused("holds no levels")


def test_one_run_each_gives_no_verdict_on_a_difference(cli):
    lines = cli("compare", "example:keep", "example:valley", "--agent", "naive").out.splitlines()
    assert lines[0] == "2 levels in 2 groups"
    assert lines[2].split() == ["Agent", "Metric", "keep", "valley"]


def test_a_small_experiment(cli, tmp_path):
    found = cli("experiment", "--pairs", 3, "--held-out", 1, "--out", tmp_path, "--json").json
    assert (len(found["tests"]), len(found["ranking"])) == (15, 4)
    assert sorted(row["level"] for row in found["held_out"]) == ["bunched-03", "laid-out-03"]
    assert "no person has rated them" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_icc_of_a_published_table(cli, tmp_path):
    rows = "".join(f"{item};{';'.join(map(str, row))}\r\n" for item, row in enumerate(RATINGS))
    (tmp_path / "wide.csv").write_text(f"Our survey\r\n\r\nItem;A;B;C;D\r\n{rows}", newline="")
    found = cli("agreement", tmp_path / "wide.csv", "--json").json
    assert (found["raters"], round(found["icc"], 2), round(found["icc_mean"], 2)) == (4, 0.29, 0.62)
    assert found["icc_p"] == pytest.approx(stats.f.sf(11.027, 5, 15), rel=0.01)


def test_agreement_and_pabak_by_hand(cli, tmp_path):
    answers = {"one": ("Left", "left", "LEFT"), "two": ("left", "right", "left"), "three": ("right", "equal", "left")}
    rows = "".join(f"p{rater},{item},{answer}\n" for item, some in answers.items() for rater, answer in enumerate(some))
    (tmp_path / "long.csv").write_text(f"Participant,Pair,Choice\n{rows}")
    found = levelscope.agreement(tmp_path / "long.csv", intended="left")
    assert (found.raw_agreement, found.pabak, found.chose_intended) == pytest.approx((4 / 9, 1 / 6, 6 / 9))
    (tmp_path / "long.csv").write_text(f"Participant,Pair,Choice\n{rows}p0,one,right\n")
    assert cli("agreement", tmp_path / "long.csv").refused("line 11", "answered one already")


def test_a_survey_whose_columns_are_numbered(tmp_path):
    rows = "".join(f"{item},{','.join(map(str, ratings))}\n" for item, ratings in enumerate(RATINGS, 1))
    (tmp_path / "wide.csv").write_text(f"Item,1,2,3,4\n{rows}")
    found = levelscope.agreement(tmp_path / "wide.csv")
    assert (found.raters, found.items, round(found.icc, 2)) == (4, 6, 0.29)


def test_no_level_is_lost_to_another_of_its_name():
    levels = [replace(Scene(20, 20).level(), name=name) for name in ("yard", "yard", "yard 1")]
    assert list(levelscope.compare({"all": levels}, agent="naive").runs["level"]) == ["yard 2", "yard 3", "yard 1"]


def test_grades_with_a_sign_are_different_answers(tmp_path):
    (tmp_path / "grades.csv").write_text("rater,item,answer\np1,one,A+\np2,one,A-\np1,two,B\np2,two,b\n")
    assert levelscope.agreement(tmp_path / "grades.csv").raw_agreement == 0.5


def test_a_surveys_odd_column_is_named_and_its_empty_rows_are_no_raters(tmp_path):
    (tmp_path / "a.csv").write_text("cave,rater,town,keep\n,(number),,\n4,1,2,5\n1,2,5,2\n")
    assert levelscope.agreement(tmp_path / "a.csv").raters == 2
    (tmp_path / "a.csv").write_text("rater,hours played,cave,town\n1,230,4,2\n2,25,1,5\n3,90,3,3\n")
    with pytest.raises(levelscope.InputError, match="hours_played"):
        levelscope.agreement(tmp_path / "a.csv")
