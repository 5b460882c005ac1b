"""Calls take what people have at hand, and their results show well."""

import inspect

import numpy as np
import pandas as pd
import pytest

import levelscope
from levelscope import InputError, Scene

AT = {"z": [3, 8], "y": [1.75, 1.75], "X": [15, 2]}


def yard(height=6):
    scene = Scene(20, 12, start=(2, 2), end=(18, 10))
    scene.add("Tower", (10, 6), (2, height, 2), tags="landmark")
    return scene


def test_points_go_by_the_names_of_their_columns():
    expected, frame = levelscope.isovist(yard(), at=[(15, 1.75, 3), (2, 1.75, 8)], radius=8).table, pd.DataFrame(AT)
    for given in ({"at": frame}, {"at": AT}, {"points": frame}):
        assert levelscope.isovist(yard(), **given, radius=8).table.equals(expected)
    assert levelscope.view(yard(), frame.iloc[0], radius=8).metrics["area"] == expected["area"][0]
    with pytest.raises(InputError, match="no column named y"):
        levelscope.isovist(yard(), at=frame.rename(columns={"y": "height"}))


def test_a_data_frame_is_a_table():
    walk = pd.DataFrame({"time": [0, 4], "x": [2, 18], "y": 0, "z": [2, 2]})
    assert levelscope.pacing(yard(), "the tower is in view", walk=walk, radius=8)
    assert levelscope.explore(yard(), replay=walk).runs[-1].path_length == pytest.approx(16)
    survey = pd.DataFrame({"cave": [1, 1, 2], "rater": [1, 2, 3], "town": [3, 3, 3]})
    assert levelscope.agreement(survey) == levelscope.agreement(survey.set_index("rater"))
    scores = pd.DataFrame({"generator": list("abc"), "fun": [1, 2, 3]})
    assert levelscope.correlate({"a": yard(2), "b": yard(5), "c": yard(9)}, scores, radius=8).spearman.shape == (13, 1)


def test_a_match_is_as_true_as_its_verdict():
    signals = pd.DataFrame({"time": [0, 1, 2], "arousal": [0, 1, 2]})
    rises, falls = (levelscope.match(f"arousal {verb} for 2s", signals) for verb in ("rises", "falls"))
    assert rises and rises.match and not falls and not falls.match


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    yard().save("~/a.scene")
    assert levelscope.access("~/a.scene", out="~/out").report == tmp_path / "out/report.html"


def test_numpy_and_pandas_values(tmp_path):
    plain = levelscope.explore(yard(), runs=2, seed=1, start=(3, 0, 3), agent=["naive"])
    given = {"runs": np.int64(2), "seed": np.uint8(1), "start": pd.Series([3, 0, 3]), "agent": np.array(["naive"])}
    assert levelscope.explore(yard(), **given).to_json() == plain.to_json()
    assert levelscope.generate(seed=np.int64(3)).dungeon.text == levelscope.generate(seed=3).dungeon.text


CALLS = [name for name in levelscope.__all__ if inspect.isfunction(getattr(levelscope, name))]


@pytest.mark.parametrize("name", CALLS)
def test_an_argument_of_the_wrong_kind_is_named(name):
    first, *others = inspect.signature(call := getattr(levelscope, name)).parameters.values()
    needed = {one.name: object() for one in others if one.default is one.empty and one.kind != one.VAR_KEYWORD}
    with pytest.raises(InputError, match=f"^{first.name} must be .*, not an? object"):
        call(**{first.name: object()}, **needed)


RESULTS = {
    "isovist": lambda: levelscope.isovist(yard(), radius=8),
    "explore": lambda: levelscope.explore(yard()),
    "access": lambda: levelscope.access(yard()),
    "pacing": lambda: levelscope.pacing(yard(), "area rises", radius=8),
    "place": lambda: levelscope.place(yard(), "landmark", grid=2),
    "diff": lambda: levelscope.diff(yard(), yard(9), radius=8),
    "playtest": lambda: levelscope.playtest("example:cellar", "arousal rises"),
    "solve": lambda: levelscope.solve("example:orchard"),
    "gradient": lambda: levelscope.gradient("example:orchard"),
    "tune": lambda: levelscope.tune("example:orchard"),
    "compare": lambda: levelscope.compare([yard(), yard(9)], runs=3),
    "correlate": lambda: levelscope.correlate(
        {"a": yard(2), "b": yard(5), "c": yard(9)}, pd.DataFrame({"fun": [1, 2, 3]}, list("abc")), radius=8
    ),
    "evolve": lambda: levelscope.evolve("arousal rises", population=4, generations=1),
    "breed": lambda: levelscope.breed(yard, genes={"height": (2, 9)}, population=3, generations=1),
    "trim": lambda: levelscope.trim("example:orchard"),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_is_short_at_a_prompt_and_whole_in_a_notebook(name):
    result = RESULTS[name]()
    shown = result._repr_html_()
    assert len(repr(result)) < 250 and "<img" in shown and ("<table" in shown or "<pre>" in shown)


def test_levels_have_short_reprs_and_their_names_stay_text():
    levels = levelscope.load("example:village"), levelscope.load_dungeon("example:cellar"), yard()
    assert all(len(repr(level)) < 250 for level in levels)
    shown = levelscope.info(Scene(9, 9, name="<b>"))._repr_html_()
    assert "&lt;b&gt;" in shown and "<b>" not in shown


@pytest.mark.parametrize(
    "make", [lambda: levelscope.Rules(view_length="far"), lambda: levelscope.Body("tall"), lambda: yard().add("Hut", 5)]
)
def test_a_class_names_a_wrong_argument_too(make):
    with pytest.raises(InputError, match="must be"):
        make()
