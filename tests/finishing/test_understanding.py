"""The order of trust, names, doubts, and what a finding says of them."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import levelscope
from levelscope import InputError, Scene
from levelscope.examples import example_path
from levelscope.features.subject import open_subject
from levelscope.model.props import Prop
from levelscope.space.edits import with_blocks, with_prop
from tests.finishing.corridors import corridor, godot, ldtk_project, saved, tiled
from tests.finishing.test_moves import halves, sketch, with_side_file

SAMPLES = {
    "example:keep": {},
    "example:valley": {},
    "example:crypt": {},
    "doom/freedoom1-maps.wad#E1M1": {},
    "quake/lq_e0m1.map": {},
    "godot/kenney-platformer": {"jump_height": 1.96, "jump_distance": 4},
    "godot/demos/2d-platformer": {"jump_height": 250, "jump_distance": 400, "end": (300, 74)},
    "ldtk/Typical_TopDown_example.ldtk": {"end": (920, 88)},
}


def walled_in(level, at, half, thickness):
    """With a closed room around a place. It is `half` body heights from the middle to each wall."""
    side, thick = (2 * half + 2 * thickness) * level.body.height, thickness * level.body.height
    for axis, sign in np.ndindex(3, 2):
        size, foot = np.full(3, side), np.array(at) - (0, side / 2, 0)
        size[axis] = thick
        foot[axis] += sign * (side - thick) - (0 if axis == 1 else (side - thick) / 2)
        level = (with_blocks if level.is_blocks else with_prop)(level, Prop("Slab", foot, size))
    return level


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=2)
@given(half=st.floats(1.6, 2.2), thickness=st.floats(0.1, 0.6))
def test_a_sample_whose_end_or_key_is_walled_in_never_gets_a_yes(data, name, half, thickness):
    source = name if name.startswith("example:") else f"{data}/{name}"
    whole = open_subject(source, SAMPLES[name])
    found, level = levelscope.access(whole), whole.level
    assert found.end_is_reachable
    exits = [trigger.at for trigger in level.workings.triggers if trigger.ends] or [level.end]
    keys = [level.axes.taken(step.at) for step in found.route if step.action == "take"]
    for places in (exits, *([key] for key in keys[:1])):
        sealed = level
        for at in places:
            sealed = walled_in(sealed, at, half, thickness)
        assert levelscope.access(sealed).end_is_reachable is not True


def test_an_exit_is_not_touched_past_the_corner_of_two_walls(tmp_path):
    rows = ("    ## ", "S   #E#", "#######"), ("S  ##", "###E#", "#####")
    assert [sketch(tmp_path, *one, view="side").end_is_reachable for one in rows] == [False, False]


def test_an_entry_for_a_movers_own_name_keeps_the_others_off(tmp_path):
    scene = Scene(30, 10, start=(1, 5))
    for number, name in enumerate(("platform", "platform2", "platform3")):
        scene.add(name, (5 + 8 * number, 5), (3, 0.3, 3))
    entries = '[[movers]]\nname = "platform"\nby = [0, 2, 0]\n[[movers]]\nname = "platform2"\nby = [0, 5, 0]\n'
    movers = levelscope.load(with_side_file(tmp_path, scene, entries)).workings.movers
    assert {mover.name: mover.stops[-1][1] for mover in movers} == {"platform": 2, "platform2": 5}
    movers = levelscope.load(with_side_file(tmp_path, scene, entries.replace('"platform"', '"plat*"'))).workings.movers
    assert {mover.name: mover.stops[-1][1] for mover in movers} == {"platform": 2, "platform2": 5, "platform3": 2}


@pytest.mark.parametrize(("line", "passes"), [('solid = ["Gold Gate"]', False), ('passable = ["Gold Gate"]', True)])
def test_what_the_side_file_states_is_not_overruled_by_a_name(tmp_path, line, passes):
    found = levelscope.access("example:keep", side_file=saved(tmp_path, "side.toml", line))
    assert found.end_is_reachable is passes and "take" not in [step.action for step in found.route]


def test_an_exact_name_wins_over_a_pattern(tmp_path):
    path = with_side_file(tmp_path, halves(("Slab", (10, 5))), 'solid = ["*"]\npassable = ["slab"]')
    assert levelscope.access(path).end_is_reachable is True


def test_a_lamp_by_a_door_is_no_door():
    scene = Scene(20, 10, start=(1, 5), end=(19, 5))
    scene.add("Door Light", (10, 6, 5), (0.3, 0.3, 0.3))
    assert levelscope.access(scene).door_count == 0 and levelscope.review(scene).faults == []


@pytest.mark.parametrize(("key_at", "passes"), [((3, 2), True), ((15, 2), False)])
def test_a_locked_exit_needs_its_key(tmp_path, key_at, passes):
    scene = halves(("Slab", (10, 5)), ("Key", key_at))
    scene.end = None
    scene.add("Hatch", (5, 8), (1, 2, 1), tags="End")
    found = levelscope.access(with_side_file(tmp_path, scene, '[[locks]]\ndoor = "Hatch"\nkey = "Key"'))
    assert found.end_is_reachable is passes and (passes or "needs the Key" in found.obstacle)


def test_ldtk_entities_can_be_made_solid_and_whole_numbers_may_have_a_point(tmp_path):
    things = [("Player", 20, 20, 20, 20), ("Crate", 60, 0, 20, 60), ("Exit", 100, 20, 20, 20)]
    project = ldtk_project(np.array([[0] * 6 + [1]] * 3), things, 20)
    text = project if isinstance(project, str) else json.dumps(project)
    path = saved(tmp_path, "a.ldtk", json.dumps(json.loads(text, parse_int=float)))
    assert levelscope.access(path, view="above").end_is_reachable is True
    saved(tmp_path, "a.levelscope.toml", 'solid = ["Crate"]')
    assert levelscope.access(path, view="above").end_is_reachable is False


def test_a_side_file_that_links_out_of_the_project_is_not_read(tmp_path):
    (project := tmp_path / "game").mkdir()
    (project / ".git").mkdir()
    level = shutil.copy(example_path("example:keep"), project)
    (project / "keep.levelscope.toml").symlink_to(saved(tmp_path, "secret.toml", 'password = "x"'))
    with pytest.raises(InputError, match="outside the level's project") as refusal:
        levelscope.load(level)
    assert "password" not in str(refusal.value)


def test_sight_from_the_side_does_not_pass_through_the_ground(tmp_path):
    sketch(tmp_path, "            E", "     ########", "     ########", "     ########", "S    ########", "#" * 13)
    assert levelscope.viewshed(tmp_path / "a.ldtk", "end", view="side").visible_share == 0


def test_each_fact_has_its_source(cli, tmp_path):
    side_file = saved(tmp_path, "side.toml", 'see_through = ["Well"]')
    facts = cli("info", "example:keep", "--side-file", side_file, "--json").json["facts"]
    sources = {(fact["subject"], fact["says"]): fact["source"] for fact in facts}
    assert (sources["Well", "see_through"], sources["Gold Key", "key"]) == ("side file", "guess")
    assert sources["Tower", "landmark"] == "file"
    (fault,) = levelscope.review("example:keep", out=tmp_path / "out").faults
    assert "Gold Gate" in fault.paths and "guessed" in fault.why
    assert "guessed from its name" in (tmp_path / "out/report.html").read_text()


def test_a_pattern_that_matches_nothing_is_a_finding(tmp_path):
    findings = levelscope.review("example:valley", side_file=saved(tmp_path, "s.toml", 'solid = ["Wal"]')).findings
    assert [one.severity for one in findings if "'Wal'" in one.message] == ["warning"]


def test_places_on_a_map_are_typed_and_shown_as_in_its_editor(cli, tmp_path):
    path = saved(tmp_path, "a.tmj", tiled(corridor("start", "", "end")))
    level = levelscope.load(path, view="side")
    x, y = np.multiply(level.start[:2], level.axes.pixels) * (1, -1)
    assert levelscope.load(path, view="side", start=(x, y)).start == pytest.approx(level.start)
    assert f"Start: {x:g},{y:g}\n" in cli("info", path, "--view", "side").out
    assert cli("access", "example:keep", "--start", "3,12").refused("X,Y,Z")


def test_a_doubt_counts_only_where_it_could_matter(tmp_path):
    """A script may take its own solid away, but no other."""
    head = (
        '[gd_scene format=3]\n[ext_resource path="res://base.tscn" id="1"]\n[ext_resource path="res://a.gd" id="2"]\n'
    )
    head += '[node name="Level" instance=ExtResource("1")]\n[node name="Slab" parent="."]\nscript = ExtResource("2")\n'
    for stretches, verdict in ((("start", "gate", "end"), None), (("gate", "start", "red door", "end"), False)):
        text = godot(corridor(*stretches)).replace("Vault Gate", "Slab").replace("Red Door", "Rock")
        saved(tmp_path, "base.tscn", text)
        found = levelscope.access(saved(tmp_path, "a.tscn", head))
        assert found.end_is_reachable is verdict and ("a.gd" in found.space.why_unknown) is (verdict is None)


def test_check_does_not_pass_a_level_whose_soft_locks_are_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr("levelscope.space.states.MAX_STEPS", 0)
    level = shutil.copy(example_path("example:keep"), tmp_path)
    rules = saved(tmp_path, "levelscope.toml", '[[check]]\nlevels = "keep.scene"\nsoft_locks = 0\n')
    assert levelscope.check(rules).count("passed") == 0
    assert [one.severity for one in levelscope.review(level).findings] == ["unknown"]
