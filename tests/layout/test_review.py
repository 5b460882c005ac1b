import json
from dataclasses import replace

import pytest

import levelscope
from levelscope import Prop
from levelscope.features.findings import puzzle_findings
from levelscope.features.review_sections import examine_puzzle
from levelscope.lenses.puzzle.outcome import Limits
from tests.finishing import corridors
from tests.layout.plans import BLIND, HALLS, RING, as_blocks, as_scene, carved
from tests.levels import FLAT
from tests.puzzle.sources import game

ENDS = {"start": (2, 0, 2), "end": (26, 0, 11)}
VAULT = (20, 15, 6, 6)


def told(level, **options):
    return [(one.severity, one.kind) for one in levelscope.review(level, **options).findings]


def test_a_sound_level_has_facts_and_no_finding(cli, tmp_path):
    (path := tmp_path / "a.scene").write_text(as_scene(carved(29, 26, *HALLS, BLIND), **ENDS).text())
    answer = cli("review", path, "--json", "--out", tmp_path / "out").json
    assert answer["findings"] == [] and "No fault was found" in (tmp_path / "out/report.html").read_text()
    assert {"end", "sight", "chokepoint", "dead end", "sightline"} <= {fact["kind"] for fact in answer["facts"]}


def test_a_loop_is_a_fact():
    result = levelscope.review(as_scene(carved(22, 17, *RING), start=(2, 0, 2)))
    assert not result.findings and "loop" in [fact.kind for fact in result.facts]


def test_an_end_out_of_reach_is_one_fault_at_the_gap():
    (fault,) = levelscope.review(as_scene(carved(29, 14, HALLS[0], HALLS[2]), **ENDS)).findings
    assert (
        fault.severity == "fault" and fault.message.startswith("The end at") and fault.at[0] == pytest.approx(15, abs=1)
    )


def test_a_sealed_vault_gives_its_door_first_then_its_coin_and_its_floor():
    things = Prop("Vault door", (23, 0, 20.5), (1, 2, 0.2)), Prop("Coin", (22, 0, 17), (0.4, 0.4, 0.4))
    door, coin, floor = levelscope.review(as_scene(carved(29, 26, *HALLS, VAULT), *things, **ENDS)).findings
    assert (door.severity, door.message, door.at) == (
        "fault",
        "The Vault door at 23,0,20.5 cannot be reached.",
        (23, 0, 20.5),
    )
    assert [(one.severity, one.kind) for one in (coin, floor)] == [("warning", "object"), ("warning", "floor")]


def test_a_dungeons_narrow_passage_is_blamed_and_no_jump_is_offered():
    (fault,) = levelscope.review(carved(29, 14, *HALLS[::2], (15, 6, 1, 1), p=(2, 2), **{"0": (25, 10)})).findings
    assert "too tight" in fault.message and "jump" not in fault.message


def test_in_blocks_a_walled_yard_is_a_room_and_the_walls_tops_are_scenery():
    level = as_blocks(carved(29, 26, *HALLS, VAULT))
    assert told(level, start=(2, 1, 2), end=(25, 1, 10)) == [("warning", "floor")]


def test_many_of_a_kind_are_gathered():
    cells = [(1 + 5 * number, 15, 4, 6) for number in range(5)]
    coins = [Prop("Coin", (x + 2, 0, 18), (0.4, 0.4, 0.4)) for x, *_ in cells]
    findings = levelscope.review(as_scene(carved(29, 26, *HALLS, *cells), *coins, **ENDS)).findings
    assert len(findings) == 4 and "Coin x 5" in findings[0].message and findings[3].message.startswith("3 more floors")


def test_a_landmark_that_the_route_never_sees_is_a_warning():
    idol = Prop("Idol", (10, 0, 24), (0.5, 1, 0.5), tags="landmark")
    assert told(as_scene(carved(29, 26, *HALLS, BLIND, (4, 23, 8, 2)), idol, **ENDS)) == [("warning", "landmark")]


def test_soft_locks_and_pits_are_faults():
    assert told("example:keep") == [("fault", "soft lock")]
    assert told("example:valley") == [("fault", "pit"), ("fault", "door")]


def test_a_map_with_no_walls_is_unknown_and_not_sound(data):
    assert told(next((data / "tiled").rglob("island.tmx"))) == [("unknown", "ground")]


def test_a_platformer_with_no_known_jump_gets_one_warning(data):
    assert told(data / "ldtk/Typical_2D_platformer_example.ldtk") == [("warning", "jump")]


def test_a_key_behind_its_own_door_is_told_in_the_maps_own_axes(tmp_path):
    (path := tmp_path / "a.wad").write_bytes(
        corridors.doom(corridors.corridor("start", "blue door", "blue key", "end"))
    )
    (fault,) = levelscope.review(path, out=tmp_path / "out").findings
    assert "blue key" in fault.message and fault.at[2] == 0


def test_a_dungeon_that_kills_most_personas_gets_a_warning():
    assert told("example:cellar") == [("warning", "play")]


def test_puzzles(tmp_path):
    assert told(FLAT) == [] and told("#####\n#$@.#\n#####\n") == [("fault", "solution")]
    assert told("example:three-friends", time_limit=0.001) == [("unknown", "solution")]
    kinds = [fact.kind for fact in levelscope.review("example:orchard", out=tmp_path).facts]
    assert kinds == ["solution", "mechanic", "idle tiles"]


def test_many_ways_around_rules_are_gathered_and_an_undecided_one_is_told():
    cleared = ("Crate Target", "Crate", "Ball", "Wall")
    rules = "\n".join(f"[ > Player | {name} ] -> [ > Player | ]" for name in cleared)
    text = game(rules, "PDCBWG\n......", win="all Player on Glow")
    findings = levelscope.review(text).findings
    assert [finding.message.endswith(("U", "R")) for finding in findings] == [True, True, False]
    assert "any one of player-removes-ball (line" in findings[-1].message

    found, _ = examine_puzzle(levelscope.load_puzzle(text), Limits())
    stopped = {name: replace(one, status="limit", length=None, moves=None) for name, one in found.without.items()}
    *_, last = puzzle_findings(replace(found, without=stopped), None)
    assert last.message.endswith("is unknown, as the search reached its limit.")


@pytest.mark.parametrize("is_folder", [False, True])
def test_a_pack_names_its_unsolvable_and_repeated_levels(is_folder, tmp_path):
    good, bad = "######\n#@ $.#\n#    #\n######\n", "#####\n#$@.#\n#####\n"
    for name, text in {"a": good, "b": bad, "c": good}.items() if is_folder else [("a", f"{good}\n{bad}\n{good}")]:
        (tmp_path / f"{name}.xsb").write_text(text)
    source = tmp_path if is_folder else tmp_path / "a.xsb"
    assert told(source, out=tmp_path / "out") == [("fault", "solution"), ("warning", "duplicate")]


def test_an_objects_name_stays_text_in_the_page(tmp_path):
    door = Prop("<b>door</b>", (23, 0, 20.5), (1, 2, 0.2), tags="door")
    page = levelscope.review(as_scene(carved(29, 26, *HALLS, VAULT), door, **ENDS), out=tmp_path).report.read_text()
    assert "&lt;b&gt;door" in page and "<b>door" not in page


def test_review_leads_the_help_whose_commands_are_grouped_by_question(cli):
    text = cli("--help").out
    assert text.split("Start here")[1].split()[0] == "review" and "How hard is the puzzle?" in text


def test_a_projects_heading_counts_levels_with_no_end_apart(cli, tmp_path):
    for name in "ab":
        corridors.saved(tmp_path, f"{name}.wad", corridors.doom(corridors.corridor("start", "")))
    assert "2 of 2 levels have no end\n" in cli("review", tmp_path).out
    corridors.saved(tmp_path, "c.wad", corridors.doom(corridors.corridor("start", "end")))
    assert "1 of 3 levels can be finished, 2 have no end\n" in cli("review", tmp_path).out


def test_a_folder_of_too_many_files_is_refused_as_that(tmp_path, monkeypatch):
    monkeypatch.setattr("levelscope.features.projects._MOST_FILES", 1)
    for name in "ab":
        (tmp_path / name).touch()
    with pytest.raises(levelscope.InputError, match="more than 1 files"):
        levelscope.review(tmp_path)


def test_a_yes_says_that_the_view_from_above_was_guessed(tmp_path):
    things = [{"name": "Start", "x": 24, "y": 24}, {"name": "End", "x": 56, "y": 8}]
    walls = {"type": "tilelayer", "name": "Walls", "width": 4, "height": 3, "data": [0] * 8 + [1] * 4}
    content = {"layers": [walls, {"type": "objectgroup", "objects": things}], "orientation": "orthogonal"}
    (path := tmp_path / "a.tmj").write_text(
        json.dumps(content | {"width": 4, "height": 3, "tilewidth": 16, "tileheight": 16})
    )
    assert "if it is seen from above, as was guessed" in levelscope.review(path).facts[0].message
    assert levelscope.review(path, view="above").facts[0].message == "It can be finished."
