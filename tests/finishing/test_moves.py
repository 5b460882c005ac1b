"""Jumps, lifts, ladders, water and teleporters, and the keys and switches that names or a side file state."""

import json

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import levelscope
from levelscope import InputError
from tests.explore.test_walking import side_view
from tests.finishing.corridors import ldtk_project, saved


def platforms(gap, rise=0):
    scene = levelscope.Scene(start=(2, 0, 2), end=(6 + gap, rise, 2))
    scene.add("Near", (2, -1, 2), (4, 1, 4))
    scene.add("Far", (6 + gap, rise - 1, 2), (4, 1, 4))
    return scene


def halves(*things):
    """A yard that a wall cuts in two, but for a doorway at 10, 5."""
    scene = levelscope.Scene(20, 10, start=(2, 5), end=(18, 5))
    scene.add("Wall", (10, 2), (1, 40, 4))
    scene.add("Wall", (10, 8), (1, 40, 4))
    for name, at, *size in things:
        scene.add(name, at, size[0] if size else (1, 40, 2) if at[0] == 10 else (0.5, 0.5, 0.5))
    return scene


def with_side_file(folder, scene, text):
    (folder / "a.levelscope.toml").write_text(text)
    return scene.save(folder / "a.scene")


def actions(found):
    return [step.action for step in found.route]


@settings(max_examples=8)
@given(st.integers(2, 16), st.integers(-4, 4))
def test_the_jump_that_is_needed_does_it_and_a_smaller_one_does_not(gap, rise):
    scene = platforms(gap / 2, rise / 2)
    found = levelscope.access(scene)
    height, distance = found.jump_needed
    assert found.end_is_reachable is False and height >= rise / 2 - 0.75
    assert levelscope.access(scene, jump_height=height, jump_distance=distance).end_is_reachable
    assert not levelscope.access(scene, jump_height=0.8 * height, jump_distance=0.8 * distance).end_is_reachable


def test_a_level_gap_needs_its_own_width(cli, tmp_path):
    path = platforms(3.9).save(tmp_path / "a.scene")
    assert cli("access", path, "--json").json["jump_needed"] == {"height": 0, "distance": pytest.approx(3.9, abs=0.2)}
    assert "across. If yours does, give --jump-height 0 --jump-distance" in cli("access", path).out
    advised = cli("access", path, "--jump-height", 0.5, "--jump-distance", 1).out
    assert "give --jump-height 0.5 --jump-distance 3." in advised
    assert cli("access", path, "--jump-distance", 4, "--json").json["route"][0]["action"] == "jump"


@pytest.mark.parametrize(
    ("size", "bottom", "passes"), [((0.2, 9, 9), -1, False), ((0.2, 1.5, 9), -1, True), ((0.2, 9, 9), 1.5, False)]
)
def test_a_jump_does_not_pass_through_a_wall_or_a_lintel(size, bottom, passes):
    scene = platforms(3)
    scene.add("Screen", (5.5, bottom, 2), size, shape="box")
    assert levelscope.access(scene, jump_height=1, jump_distance=4).end_is_reachable is passes


def test_a_jump_does_not_pass_between_bars():
    scene = platforms(3)
    for z in np.arange(-6, 10, 0.6):
        scene.add("Bar", (5.5, -9, z), (0.2, 20, 0.2))
    assert levelscope.access(scene, jump_height=1, jump_distance=4).end_is_reachable is False


def test_a_floating_platform_is_jumped_onto_from_open_ground():
    scene = levelscope.Scene(20, 20, start=(2, 2), end=(10, 2.8, 10))
    scene.add("Platform", (10, 2.5, 10), (3, 0.3, 3))
    assert levelscope.access(scene).jump_needed.height == pytest.approx(2.8, abs=0.05)


def test_a_link_that_no_body_could_jump_is_left_out(tmp_path):
    link = '[[links]]\nkind = "{}"\nfrom = [3, 0, 2]\nto = [61, 20, 2]\n'
    found = levelscope.access(with_side_file(tmp_path, platforms(56, 20), link.format("jump")))
    assert found.end_is_reachable is False and "58 across and 20 up, which is beyond the body" in found.notes[-1]
    assert levelscope.access(with_side_file(tmp_path, platforms(56, 20), link.format("lift"))).route[0].action == "ride"


@pytest.mark.parametrize(
    ("rows", "passes"),
    [
        (["#....#"], True),
        (["#.....#"], False),
        (["....#", "#...."], True),
        ([".....#", "#....."], False),
        (["#LLL#", "#####"], True),
        (["#####", ".....", ".....", "#...#"], False),  # A ceiling cuts the jump short.
        (["..#..", "..#..", "..#..", "#~#~#", "#~~~#", "#~~~#", "#####"], True),
        (["..#..", "..#..", "..#..", "#~#~#", "#~#~#", "#~~~#", "#####"], False),
    ],
)
def test_minecraft_players_jump_gaps_and_dive(rows, passes):
    left, right = ("".join(row[x] for row in rows).lstrip("#" * (rows[0] == "#####")) for x in (0, -1))
    start, end = (0, len(left.lstrip(".")), 0), (len(rows[0]) - 1, len(right.lstrip(".")), 0)
    assert levelscope.access(side_view(*rows), start=start, end=end).end_is_reachable is passes


def cliff(*things):
    scene = levelscope.Scene(20, 10, start=(2, 5), end=(17, 6, 5))
    scene.add("Cliff", (16, 5), (8, 6, 10))
    for name, at, size in things:
        scene.add(name, at, size)
    return scene


def test_a_ladder_is_climbed():
    found = levelscope.access(cliff(("Ladder", (11.9, 5), (0.2, 6, 1))))
    assert actions(found) == ["climb", "finish"] and "ladder: Ladder" in found.notes[0].replace("Ladder:", "ladder:")
    assert levelscope.access(cliff(("Ladder", (11.9, 5), (0.2, 3, 1)))).end_is_reachable is False


def test_a_lift_whose_travel_is_not_stated_leaves_the_verdict_unknown(cli, tmp_path):
    scene = cliff(("Lift", (10.5, 5), (3, 0.2, 3)), ("Lever", (17, 6, 2), (0.3, 1, 0.3)))
    answer = cli("access", scene.save(tmp_path / "a.scene"), "--json").json
    assert answer["end_is_reachable"] is None and "the Lift at 10.5,0,5" in answer["why_unknown"]
    mover = '[[movers]]\nname = "Lift"\nby = [0, 6, 0]\n'
    assert actions(levelscope.access(with_side_file(tmp_path, scene, mover))) == ["ride", "finish"]
    found = levelscope.access(with_side_file(tmp_path, scene, f'{mover}switch = "Lever"'))
    assert found.end_is_reachable is False and "is moved by the Lever" in found.obstacle


def test_a_moving_platform_carries_a_player_over_a_gap(tmp_path):
    scene = platforms(20)
    scene.add("Raft", (5.5, -0.3, 2), (3, 0.3, 3))
    found = levelscope.access(with_side_file(tmp_path, scene, '[[movers]]\nname = "Raft"\nby = [17, 0, 0]'))
    assert found.end_is_reachable and "ride" in actions(found)
    assert not levelscope.access(with_side_file(tmp_path, scene, '[[movers]]\nname = "Raft"\nby = [12, 0, 0]')).route


@pytest.mark.parametrize(("name", "passes"), [("Water", True), ("Lava", False)])
def test_water_is_swum_and_lava_is_not(name, passes):
    scene = platforms(10)
    scene.add("Bed", (9, -6, 2), (18, 1, 4))
    scene.add(name, (9, -5, 2), (10, 5, 4))
    found = levelscope.access(scene)
    assert found.end_is_reachable is passes and ("swim" in actions(found)) is passes


def test_a_pair_of_teleporters_is_used_and_a_lone_one_is_unknown():
    pads = [("Teleporter", (5, 5), (2, 0.1, 2)), ("Teleporter", (14, 6, 5), (2, 0.1, 2))]
    assert actions(levelscope.access(cliff(*pads))) == ["teleport", "finish"]
    assert "whose far end is not stated" in levelscope.access(cliff(pads[0])).space.why_unknown


@pytest.mark.parametrize(
    ("door", "thing", "passes"),
    [
        ("Door", "Crate", True),
        ("Red Door", "Crate", True),
        ("Locked Door", "Crate", False),
        ("Locked Door", "Key Light", False),
        ("Locked Door", "Keyboard", False),
        ("Locked Door", "Old Key", True),
        ("Locked Door", "Lever", True),
        ("LockedDoor_2", "Key_2", True),
        ("Locked Red Door", "Blue Keycard", False),
        ("cellar_gate", "CellarKey", True),
        ("Gate", "Crate", False),
    ],
)
def test_locks_are_guessed_from_names(door, thing, passes):
    assert levelscope.access(halves((door, (10, 5)), (thing, (3, 2)))).end_is_reachable is passes


def test_a_key_is_taken_from_a_table_but_not_from_high_up_or_through_a_wall():
    door = ("Locked Door", (10, 5))
    assert levelscope.access(halves(door, ("Table", (5, 2), (2, 1, 2)), ("Key", (5, 1, 2)))).end_is_reachable
    assert not levelscope.access(halves(door, ("Key", (5, 4, 2)))).end_is_reachable
    assert not levelscope.access(halves(door, ("Key", (10.8, 2)))).end_is_reachable


def test_the_side_file_overrules_names(tmp_path):
    scene = halves(("Locked Door", (10, 5)), ("Gem", (3, 2)))
    assert actions(levelscope.access(with_side_file(tmp_path, scene, '[[locks]]\ndoor = "Locked*"'))) == ["finish"]
    found = levelscope.access(with_side_file(tmp_path, scene, '[[locks]]\ndoor = "Locked*"\nkey = "gem"'))
    assert [step.name for step in found.route] == ["Gem", "Locked Door", "end"]
    with pytest.raises(InputError, match="in the side file, unknown object 'Jem'"):
        levelscope.access(with_side_file(tmp_path, scene, '[[locks]]\ndoor = "Locked*"\nkey = "Jem"'))


def test_a_key_that_is_used_up_on_the_wrong_door_is_a_soft_lock(tmp_path):
    scene = halves(("Exit Gate", (10, 5)), ("Key", (3, 2)), ("Closet Gate", (3, 9), (2, 3, 1)))
    lock = '[[locks]]\ndoor = "*Gate"\nkey = "Key"\n'
    assert levelscope.access(with_side_file(tmp_path, scene, lock)).soft_locks == []
    (found,) = levelscope.access(with_side_file(tmp_path, scene, f"{lock}uses_up = true")).soft_locks
    assert (found.action, found.name) == ("open", "Closet Gate") and "there is none left" in found.words


def test_one_key_does_not_open_two_doors_in_a_row_that_each_use_it_up(tmp_path):
    scene = halves(("First Gate", (10, 5)), ("Second Gate", (14, 5), (1, 40, 10)), ("Key", (3, 2)))
    found = levelscope.access(with_side_file(tmp_path, scene, '[[locks]]\ndoor = "*Gate"\nkey = "Key"\nuses_up = true'))
    assert found.end_is_reachable is False and "The Second Gate" in found.obstacle


def test_a_door_that_shuts_for_good(tmp_path):
    lock = '[[locks]]\ndoor = "Portcullis"\nswitch = "Trap"\nshuts = true'
    aside = levelscope.access(with_side_file(tmp_path, halves(("Portcullis", (10, 5)), ("Trap", (3, 2))), lock))
    assert aside.end_is_reachable and [(one.action, one.name) for one in aside.soft_locks] == [("cross", "Trap")]
    across = halves(("Portcullis", (10, 5)), ("Trap", (5, 5), (1, 0.1, 10)))
    assert levelscope.access(with_side_file(tmp_path, across, lock)).end_is_reachable is False


def test_points_are_judged_where_they_are(cli, tmp_path):
    scene = halves(("Locked Door", (10, 5)), ("Pillar", (5, 8), (2, 5, 2)))
    rows = {"9.4,0,2": True, "10.6,0,2": False, "3,9,2": True, "5,5,8": False, "5,1,8": False, "3,-4,2": False}
    table = saved(tmp_path, "points.csv", "x,y,z\n" + "\n".join(rows))
    points = cli("access", scene.save(tmp_path / "a.scene"), "--points", table, "--json").json["points"]
    assert [one["reachable"] for one in points] == list(rows.values()) and points[1]["at"] == [10.6, 0, 2]


def test_the_shipped_keep_has_a_key_a_lift_a_jump_and_a_soft_lock():
    found = levelscope.access("example:keep")
    assert {"ride", "jump", "take", "open"} <= set(actions(found))
    assert ["Gold Key" in lock.words for lock in found.soft_locks] == [True]


# Maps


def sketch(folder, *rows, **options):
    """An LDtk level: # is a wall, H a ladder, - a one-way platform, ^ spikes, S the player and E the exit."""
    grid = np.array([[" #H-^".find(letter) % 5 * (letter in "#H-^") for letter in row] for row in rows])
    places = {letter: (x * 20, y * 20) for y, row in enumerate(rows) for x, letter in enumerate(row)}
    things = [("Player", *places["S"], 20, 20), ("Exit", *places["E"], 20, 20)]
    path = saved(folder, "a.ldtk", ldtk_project(grid, things, 20, ("walls", "ladder", "one_way", "spikes")))
    return levelscope.access(path, **options)


@pytest.mark.parametrize(
    ("rows", "jump", "passes"),
    [
        (["   E", " H##", " H  ", "SH  ", "####"], 0, True),
        (["   E", "  ##", "    ", "SH  ", "####"], 0, False),
        (["#E#", "#-#", "#S#", "###"], 2.2, True),
        (["#E#", "###", "#S#", "###"], 2.2, False),
        (["#S#", "#-#", "#E#", "###"], 2.2, False),
        (["S^^ E", "#####"], 0, False),
        (["S^^ E", "#####"], 2.2, True),
        ([" E   ", "###  ", "     ", " S   ", "###  "], 3.2, True),  # Out and back, round the ledge above.
    ],
)
def test_a_map_from_the_side(tmp_path, rows, jump, passes):
    assert sketch(tmp_path, *rows, jump_height=jump, jump_distance=2 * jump).end_is_reachable is passes


def test_the_view_is_asked_for_where_the_signs_conflict(cli, tmp_path):
    layers = [("Floor", [1] * 12), ("Ladders", [1] + [0] * 11), ("Walls", [0] * 8 + [1] * 4)]
    layers = [{"type": "tilelayer", "name": name, "width": 4, "height": 3, "data": data} for name, data in layers]
    things = [{"name": "Start", "x": 24, "y": 24}, {"name": "End", "x": 56, "y": 8}]
    content = {"layers": [*layers, {"type": "objectgroup", "objects": things}], "orientation": "orthogonal"}
    path = saved(tmp_path, "a.tmj", json.dumps(content | {"width": 4, "height": 3, "tilewidth": 16, "tileheight": 16}))
    answer = cli("access", path, "--json").json
    assert answer["end_is_reachable"] is None and "--view side" in answer["why_unknown"] and answer["reachable_area"]
    assert cli("access", path, "--view", "above", "--json").json["end_is_reachable"] is True


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("key_behind_door.scene", "lies beyond it"),
        ("bad_link.scene", "beyond the body"),
        ("side_view.tmx", "it needs 6 up"),
    ],
)
def test_the_shared_cases(cli, data, name, words):
    ran = cli("access", data.parent / "cases/scenes" / name)
    assert (
        "is unknown" if name == "side_view.tmx" else "The end cannot be reached"
    ) in ran.out and words in ran.out + ran.err


@pytest.mark.parametrize(("roof", "passes"), [("#" * 45, True), ("#" * 70, None), ("#" * 35 + "." + "#" * 35, True)])
def test_a_dive_that_outlasts_a_breath_is_unknown(roof, passes):
    water = "#~" + "~" * len(roof) + "~#"
    level = side_view(*[f"..{roof}.."] * 3, f"#~{roof.replace('.', '~')}~#", water, water, "#" * len(water))
    found = levelscope.access(level, start=(0, 4, 0), end=(len(water) - 1, 4, 0))
    assert found.end_is_reachable is passes and ("breath" in found.space.why_unknown) is (passes is None)
