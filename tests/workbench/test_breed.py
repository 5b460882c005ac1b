from functools import partial

import numpy as np
import pytest

import levelscope


def terrace(side, pits):
    cells = np.ones((side, 1, side), np.uint8)
    cells[:pits, 0, 0] = 0
    return cells


GENES = {"side": (4, 8), "pits": (0, 3)}


@pytest.mark.parametrize(("lower", "best"), [(False, {"side": 8, "pits": 0}), (True, {"side": 4, "pits": 3})])
def test_it_finds_the_known_best_for_a_measure(lower, best):
    result = levelscope.breed(terrace, "reachable_area", genes=GENES, lower=lower, population=20, generations=8)
    assert (result.genome, result.score) == (best, best["side"] ** 2 - best["pits"])


def test_a_function_as_the_goal_and_an_exact_resume(tmp_path):
    def nearness(cells):
        return -abs(int(cells.sum()) - 34)

    options = {"genes": GENES, "population": 8}
    levelscope.breed(terrace, nearness, generations=2, out=tmp_path, **options)
    resumed = levelscope.breed(terrace, nearness, generations=12, out=tmp_path, **options)
    assert resumed.history == levelscope.breed(terrace, nearness, generations=12, **options).history
    assert np.load(resumed.level).sum() == 34


def test_a_pattern_as_the_goal():
    def lane(x):
        scene = levelscope.Scene(60, 20, start=(30, 10), end=(57, 10))
        scene.add("Tower", (x, 4), (2, 9, 2))
        return scene

    result = levelscope.breed(lane, "the tower is in view at first", genes={"x": (2, 58)}, agent="naive", generations=2)
    assert result.score == 1
    assert result.genome["x"] > 30


def test_the_shipped_example_gains_coverage(cli, tmp_path):
    found = cli("breed", "example:park", "--population", 8, "--generations", 4, "--out", tmp_path, "--json").json
    assert found["history"] == sorted(found["history"])
    assert levelscope.explore(found["level"]).runs[0].coverage == pytest.approx(found["fresh_score"], rel=0.3)


def test_faults_of_the_generator_are_named(cli, tmp_path):
    (tmp_path / "bad.py").write_text('GENES = {"n": (0, 1)}\n\ndef generate(n):\n    return 1 / 0\n')
    assert cli("breed", tmp_path / "bad.py", "--jobs", 1).refused("ZeroDivisionError", "line 4")
    assert cli("breed", tmp_path / "bad.py", "--goal", "covrage", "--jobs", 1).refused("did you mean 'coverage'")


@pytest.mark.parametrize("nothing", [None, np.nan])
def test_a_level_that_the_goal_gives_no_value_loses(nothing):
    result = levelscope.breed(terrace, lambda cells: len(cells) if len(cells) < 6 else nothing, genes=GENES)
    assert (result.genome["side"], result.score) == (5, 5)


def test_a_checkpoint_of_other_fixed_arguments_is_refused(tmp_path):
    options = {"genes": {"side": (4, 8)}, "population": 8, "generations": 1, "out": tmp_path}
    levelscope.breed(partial(terrace, pits=0), len, **options)
    levelscope.breed(partial(terrace, pits=0), len, **options)
    with pytest.raises(levelscope.InputError, match="checkpoint"):
        levelscope.breed(partial(terrace, pits=3), len, **options)
