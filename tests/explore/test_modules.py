"""Each score is worked by hand. The agent stands at 100, 0, 340 and looks north, with its eye 1.8 high."""

import math

import numpy as np
import pytest

import levelscope
from levelscope import Prop, Rules, Scene, Trace
from levelscope.lenses.explore.novelty import in_view, watch
from levelscope.lenses.explore.rules import MODULES
from levelscope.lenses.explore.scanning import look, new_agent_state


def scenery_of(*props, **rules):
    return levelscope.prepare(Scene(350, 350, props=list(props)), cell=2, rules=Rules(**rules)).perception


def scores(module, *props, **rules):
    """By name, for what is in view."""
    perception, agent = (
        scenery_of(*props, **rules),
        new_agent_state(len(props), 10, len(MODULES), np.random.default_rng(0)),
    )
    eye = (100.0, 1.8, 340.0, 0.0, -1.0, perception.rules.view_length, perception.rules.least_cosine)
    count = look(perception.senses, agent, eye, 0.0, True)
    return {props[agent.found[place]].name: agent.table[place, MODULES.index(module)] for place in range(count)}


def test_landmarks_are_shares_of_the_largest_seen():
    big, small = (
        Prop("big", (60, 240), (10, 40, 10), tags="Landmark"),
        Prop("small", (140, 240), (10, 10, 10), tags="Landmark"),
    )
    behind = Prop("behind", (300, 340), (20, 90, 20), tags="Landmark")
    assert scores("landmarks", big, small, behind, Prop("rock", (100, 300))) == {"big": 1, "small": 0.25, "rock": 0}
    assert scores("landmarks", big, small, weights={"Landmark": 0.5}) == {"big": 0.5, "small": 0.125}


def test_narrative_stages_count_those_within_ten_units():
    stages = [Prop(str(x), (x, 300), tags="Narrative Stage") for x in (80, 88, 96, 130)]
    assert scores("narrative_stages", *stages, Prop("rock", (83, 305))) == {
        "80": 0.2,
        "88": 0.3,
        "96": 0.2,
        "130": 0.1,
        "rock": 0,
    }


def test_meditative_spaces_lose_a_tenth_for_each_object_within_fifty():
    rocks = [Prop("rock", (100 + x, 250)) for x in (10, 30, -45, 60)]
    assert scores("meditative_spaces", Prop("pond", (100, 250), tags="Meditative Space"), *rocks)["pond"] == 0.7


@pytest.mark.parametrize(("degrees", "score"), [(0, 1), (10, 0.67), (-20, 0.34), (31, 0)])
def test_framing_falls_with_the_angle(degrees, score):
    x, z = 10 * math.cos(math.radians(degrees)), 10 * math.sin(math.radians(degrees))
    posts = [Prop("post", (100 + side * x, 300 + side * z), (1, 6, 1), tags="Framer") for side in (-1, 1)]
    others = (
        Prop("framed", (100, 250), (2, 5, 2)),
        Prop("beside", (150, 250)),
        Prop("before", (101, 330), (0.2, 0.2, 0.2)),
    )
    assert scores("framing", *posts, *others) == pytest.approx({"framed": score, "beside": 0, "before": 0, "post": 0})


def test_paths_score_one():
    assert scores("paths", Prop("Path 1", (100, 300), (3, 0.05, 3)), Prop("rock", (110, 300))) == {
        "Path 1": 1,
        "rock": 0,
    }


def test_anticipation_is_the_volume_of_the_shadow():
    # The ray over the house rises (6.8 - 1.8) / 100 a unit.
    # Its shadow is a wedge about 10 / 100 radians wide, from 100 to 230.
    shadow = 2 * math.atan(0.05) * (1.8 * (230**2 - 100**2) / 2 + 0.05 * (230**3 - 100**3) / 3)
    props = [Prop("house", (100, 240), (10, 6.8, 10)), Prop("grass", (101, 338), (0.3, 0.3, 0.3))]
    props += [Prop("cliff", (50, 290), (20, 30, 20)), Prop("tower", (150, 290), (20, 30, 20), tags="Landmark")]
    expected = {"house": (shadow - 10_000) / 90_000, "grass": 0, "cliff": 1, "tower": 0}
    assert scores("anticipation", *props) == pytest.approx(expected)
    assert expected["house"] == pytest.approx(0.138, abs=0.001)


def test_refuges_gain_a_tenth_for_each_object_within_ten():
    ring = [Prop(f"tree {n}", (100 + 3 * n, 300), (1, 1, 1)) for n in range(4)]
    found = scores("refuges", *ring, Prop("alone", (60, 300)), Prop("post", (112.5, 300), tags="Framer"))
    assert found == {"tree 0": 0.3, "tree 1": 0.4, "tree 2": 0.4, "tree 3": 0.4, "alone": 0, "post": 0}


def test_sight_has_a_width_a_length_and_is_blocked():
    props = [Prop("far", (100, 100), (2, 60, 2)), Prop("aside", (160, 310)), Prop("edge", (150, 310))]
    props += [Prop("wall", (80, 310), (20, 5, 2)), Prop("hidden", (66, 290)), Prop("tall", (60, 280), (2, 30, 2))]
    assert set(scores("paths", *props)) == {"edge", "wall", "tall", "far"}  # A landmark shows from farther.
    assert set(scores("paths", *props, view_length=230)) == {"edge", "wall", "tall"}
    assert set(scores("paths", *props, view_length=230, occlusion=False)) == {"edge", "wall", "tall", "hidden"}
    assert set(scores("paths", *props, field_of_view=150, view_length=300)) == {"far", "aside", "edge", "wall", "tall"}


def turning(*headings):
    times = np.arange(len(headings), dtype=float)
    return Trace("turning", times, np.tile([100.0, 0, 340], (len(times), 1)), {"heading": np.array(headings, float)})


def test_the_papers_novelty_example():
    """Seen in the centre, then to the side, then not at all, then to the side again."""
    perception = scenery_of(Prop("Grass", (100, 300)), Prop("Grass 2", (100, 301)))
    assert watch(perception, turning(0, 40, 180, 40)).novelty == pytest.approx([0.1, 0, 0, 0.045])
    assert watch(perception, turning(0, 0, 0, 55, 0, 0, 0)).novelty == pytest.approx(
        [0.1, 0, 0.03, 0.03, 0.09, 0.1, 0.1]
    )
    assert in_view(perception, turning(0, 40, 180, 40), [0], np.arange(4.0)).tolist() == [True, True, False, True]


def test_coverage_and_inspection_of_a_known_walk():
    scene = Scene(350, 100, start=(5, 55), end=(345, 55))
    for name, z, tags in (
        ("Tree 1", 60, ()),
        ("Tree 2", 90, ()),
        ("Rock", 5, ()),
        ("Tent 1", 48, "Path"),
        ("Tent 2", 20, "Path"),
    ):
        scene.add(name, (100, z), tags=tags)
    walk = Trace("player", np.array([0.0, 50]), np.array([(5.0, 0, 55), (175, 0, 55)]))
    naive, player = levelscope.explore(scene.level(), agent="naive", replay=[walk]).runs
    assert (naive.coverage, naive.inspection, naive.path_length) == (0.1, 2 / 4, pytest.approx(340))
    assert naive.game_seconds == pytest.approx(340 / 3.5)
    assert (player.coverage, player.reached_end) == (18 / 350, False)
