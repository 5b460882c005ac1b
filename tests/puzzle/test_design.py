"""Mechanics by name, solutions that really differ, and edits that keep what is locked."""

import pytest

import levelscope
from levelscope.lenses.puzzle.packs import teaching_order
from tests.puzzle.sources import PUSH, game, line_of

PULL = "[ < Player | Crate ] -> [ < Player | < Crate ]"
COPIES = [
    f"{way} [ {way} Player | Crate ] -> [ {way} Player | {way} Crate ]" for way in ("left", "right", "up", "down")
]
ROOM = "#######\n#     #\n# @$  #\n#   . #\n#     #\n#######\n"
TWO_WAYS = "######\n#@   #\n# $  #\n#  . #\n#    #\n######\n"


def test_copies_for_each_direction_are_one_mechanic():
    text = game("\n".join([*COPIES, PULL]), "PCT.\n....")
    found = levelscope.mechanics(text).to_json()["mechanics"]
    assert list(found) == ["player-pushes-crate", "player-pulls-crate"]
    assert found["player-pushes-crate"]["lines"] == [line_of(text, rule) for rule in COPIES]
    for forbid in ("Player pushes crate", "pushes", [line_of(text, COPIES[1])], f"line {line_of(text, COPIES[1])}"):
        assert levelscope.solve(text, forbid=forbid).length == 5
    with pytest.raises(levelscope.InputError, match="could be any of"):
        levelscope.solve(text, forbid="crate")


@pytest.mark.parametrize(
    ("rules", "names"),
    [
        (f"(Shoving)\n{PUSH}\n\n{PULL} (drag it)", ["shoving", "drag-it"]),
        (f"(game logic)\n{PUSH}\n{PULL}", ["player-pushes-crate", "player-pulls-crate"]),
        (f"(mechanic: Moving crates)\n{PUSH}\n{PULL}", ["moving-crates"]),
    ],
)
def test_comments_name_mechanics_and_group_them(rules, names):
    assert list(levelscope.mechanics(game(rules, "PCT.\n....")).needed) == names


def test_check_pack_and_review_know_mechanics_by_name(tmp_path):
    (path := tmp_path / "game.txt").write_text(game(f"{PUSH}\n{PULL}", "PCT\n\nPCT.\n...."))
    (tmp_path / "levelscope.toml").write_text("[[check]]\nlevels = 'game.txt'\nneeds = 'pushes'")
    assert [verdict.status for verdict in levelscope.check(tmp_path).verdicts] == ["passed", "failed"]
    (tmp_path / "levelscope.toml").write_text("[[check]]\nlevels = 'game.txt#2'\nforbid = ['pushes']\nmoves = 5")
    assert levelscope.check(tmp_path).passed
    roles = [level.mechanics for level in levelscope.pack(path, out=tmp_path / "out").levels]
    assert roles == [{"player-pushes-crate": "needs"}, {"player-pushes-crate": "bypass"}]
    assert any("game 2 uses player-pushes-crate" in one.message for one in levelscope.review(path).findings)


def test_a_mechanic_is_met_alone_before_it_is_combined():
    assert teaching_order([frozenset(letters) for letters in ("a", "ab", "abc", "b", "bc")]) == [0, 3, 1, 4, 2]


def test_ways_differ_in_what_is_done_to_the_board(tmp_path):
    walks = levelscope.solve("#######\n#@    #\n#   $.#\n#######\n", count=True, ways=5)
    assert (walks.count, walks.shortest_ways, len(walks.ways)) == (3, 1, 1)
    both = levelscope.solve(TWO_WAYS, ways=5, moves="DRURD", out=tmp_path)
    assert (both.shortest_ways, both.own_way) == (2, 1) and (tmp_path / "way-2.gif").exists()
    assert levelscope.solve(TWO_WAYS, ways=5, moves="RLRDLDR").own_way == 2
    assert any("same as way 2" in fact.message for fact in levelscope.review(TWO_WAYS, moves="RDLDR").facts)


def test_edits_keep_the_border_and_the_locked_cells():
    assert levelscope.trim(ROOM).tiles == () and len(levelscope.trim(ROOM, open_border=True).tiles) > 10
    first = levelscope.tune(ROOM).edits[0]
    assert levelscope.tune(ROOM, lock=[(first.x, first.y)]).edits[:1] != (first,)
    assert levelscope.tune(ROOM, lock="1,1..5,4").edits == ()
    assert levelscope.gradient(ROOM, "wall", lock="1,1").cells[1][:3] == ["same", "illegal", 4]
    assert {cell for row in levelscope.gradient(ROOM, "box", lock="box").cells for cell in row} == {"illegal", "same"}
    with pytest.raises(levelscope.InputError, match="outside the level"):
        levelscope.trim(ROOM, lock="9,9")


def test_tune_keeps_a_mechanic_needed():
    tuned = levelscope.tune("example:crate", easier=True, needs="pushing", edits=2)
    assert levelscope.mechanics(tuned.puzzle).needed["pushing"]


def test_difficulty_does_not_count_a_player_who_is_gone():
    text = game("[ > Player | Ball ] -> [ | Ball ]", "BBBB\nP..G\nBBBB", win="some Player on Glow")
    assert levelscope.pack(text).levels[0].difficulty == 3


def test_a_mistake_in_a_goal_is_told_and_a_puzzle_is_sent_to_propose(cli, tmp_path):
    def goal(puzzle):
        return levelscope.solve(puzzle, forbid="pusing").length

    with pytest.raises(levelscope.InputError, match=r"^unknown mechanic"):
        levelscope.breed(lambda size: levelscope.load_puzzle("example:crate"), goal, genes={"size": (1, 2)}, jobs=1)
    (path := tmp_path / "game.txt").write_text(game(PUSH, "PCT"))
    assert cli("breed", path).refused("propose") and cli("evolve", path, "--out", tmp_path).refused("propose")
