"""What each part of the language does, and that the search's reduced board plays as the whole one does."""

import random

import numpy as np
import pytest

import levelscope
from levelscope.lenses.puzzle.bfs import breadth_first
from levelscope.lenses.puzzle.notation import read_moves
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.lenses.puzzle.solving import replay
from tests.puzzle.sources import PUSH, game, line_of

LETTERS = {"Target": "T", "Wall": "W", "Player": "P", "Crate": "C", "Ball": "B", "Spark": "S", "Glow": "G"}
FALL = "down [ Ball | no Wall no Ball ] -> [ | Ball ] again"


def after(text, moves):
    """The top object of each cell."""
    puzzle = levelscope.load_puzzle(text)
    state = replay(puzzle, read_moves(moves, puzzle.game.moves(puzzle.level)))[-1]
    tiles = puzzle.game.scene(puzzle.level, state).tiles
    return "/".join("".join(LETTERS.get(name, ".") for name in row) for row in tiles)


@pytest.mark.parametrize(
    ("rules", "level", "moves", "expected"),
    [
        (PUSH, "PC.W", "RR", ".PCW"),
        (PUSH, "PCC.", "R", "PCC."),
        (
            "[ > Player | Thing ] -> [ > Player | > Thing ]\n[ > Thing | Thing ] -> [ > Thing | > Thing ]",
            "PCB.",
            "R",
            ".PCB",
        ),
        ("[ < Player | Crate ] -> [ < Player | < Crate ]", "CP.", "R", ".CP"),
        ("[ action Player | ... | Thing ] -> [ Thing | ... | Player ]", "P.W.B", "X", "B.W.P"),
        (
            "right [ action Player | ... | Wall | ... | Ball ] -> [ Player | ... | | ... | Crate ]",
            "P.W.B",
            "X",
            "P...C",
        ),
        ("[ moving Player ] [ Ball ] -> [ moving Player ] [ moving Ball ]", "P.\nB.", "R", ".P/.B"),
        ("[ Ball | perpendicular Player ] -> [ perpendicular Ball | perpendicular Player ]", "PB\n..", "D", "../PB"),
        ("late [ Player | Crate ] -> [ Player | Ball ]", "P.C", "R", ".PB"),
        ("[ > Player | Glow ] -> cancel", "PG", "R", "PG"),
        ("late [ Player Glow ] -> restart", "P.G", "RR", "P.G"),
        ("late [ Player Spark ] -> [ Player ] checkpoint\nlate [ Player Glow ] -> restart", "PS.G", "RRR", ".P.G"),
        (FALL, "PB\n..\n..", "X", "P./../.B"),
        ("[ Crate ] -> [ Ball ]\nright [ Ball | Wall ] -> [ Ball | Crate ]", "PCWW", "X", "PBCW"),
        ("[ Crate ] -> [ Ball ]\n+ right [ Ball | Wall ] -> [ Ball | Crate ]", "PCWW", "X", "PBBB"),
        ("startloop\n[ Crate ] -> [ Ball ]\nright [ Ball | Wall ] -> [ Ball | Crate ]\nendloop", "PCWW", "X", "PBBB"),
        (
            f"rigid {PUSH}\n+ rigid [ moving Crate | Crate ] -> [ moving Crate | moving Crate ]",
            "PC.\n.CW",
            "R",
            "PC./.CW",
        ),
        (f"{PUSH}\n+ [ moving Crate | Crate ] -> [ moving Crate | moving Crate ]", "PC.\n.CW", "R", ".PC/.CW"),
        ("[ action Player ] [ Thing ] -> [ action Player ] [ no Thing ]", "PCB", "X", "P.."),
        ("[ Crate ] [ Thing ] -> [ Crate Glow ] [ Thing ]\n[ Crate Glow ] -> [ Glow ]", "PCB", "X", "PGB"),
    ],
)
def test_a_rule_does_what_the_manual_says(rules, level, moves, expected):
    assert after(game(rules, level, win="no Player"), moves) == expected


def test_the_prelude_changes_play():
    rules = "[ Crate ] -> [ Ball ]"
    assert after(game(rules, "PC", "no Player", "run_rules_on_level_start"), "") == "PB"
    assert after(game(rules, "PC", "no Player", "require_player_movement"), "R") == "PC"
    puzzle = levelscope.load_puzzle(game(rules, "PC", prelude="noaction"))
    assert [move.action for move in puzzle.game.moves(puzzle.level)] == ["down", "up", "left", "right"]


@pytest.mark.parametrize(
    ("win", "rules", "length"),
    [
        ("all Target on Crate", PUSH, 2),
        ("some D", PUSH, 2),
        ("no Crate on Background", "late [ Player | Crate ] -> [ Player | ]", 1),
        ("some Player on Target\nno Crate on Target", PUSH, 3),
        ("", "late [ Player Target ] -> win", 5),
        ("", PUSH, None),
    ],
)
def test_win_conditions(win, rules, length):
    assert levelscope.solve(game(rules, "PC.T.\n.....", win)).length == length


def test_again_costs_no_move_and_x_is_the_action_key():
    text = game(f"[ action Player ] [ Crate ] -> [ Player ] [ Ball ]\n{FALL}", "PC\nW.\nWT", "all Target on Ball")
    assert levelscope.solve(text).notation == "X"
    assert levelscope.solve(text, moves="x").check.wins


def test_a_change_that_is_only_seen_still_lets_again_run():
    rules = "[ action Player ] -> again\n[ action Player ] -> [ action Player Glow ]\n"
    rules += "[ stationary Player ] [ Ball ] -> [ Player ] [ Crate ]"
    solution = levelscope.solve(game(rules, "PB", "no Ball"), count=True)
    assert (solution.notation, solution.count) == ("X", 1)


def test_randomness_that_is_only_seen_is_no_obstacle():
    rules = f"[ Wall no Decor ] -> [ Wall random Decor ]\nrandom [ Spark ] -> [ randomdir Glow ]\n{PUSH}"
    solution = levelscope.solve(game(rules, "WWWW\nPC.T", prelude="run_rules_on_level_start"))
    assert solution.length == 2
    assert {"Spark", "Glow"} & {name for layer in solution.scenes()[0].layers for row in layer for name in row}


@pytest.mark.parametrize(
    "rule", ["[ stationary Ball ] -> [ randomdir Ball ]", "random [ Ball ] -> [ ]", "[ Ball ] -> [ random Thing ]"]
)
def test_randomness_that_affects_play_is_refused_by_its_line_but_can_be_played(rule, cli, tmp_path):
    (path := tmp_path / "dice.txt").write_text(text := game(f"{PUSH}\n{rule}", "PC..T\n.B.B.\n\nPCT"))
    for command in ("solve", "gradient", "mechanics"):
        assert cli(command, path).refused(f"line {line_of(text, rule)}", "randomness")
    assert after(text, "R") == after(text, "R") != after(game(PUSH, "PC..T\n.B.B."), "R")
    assert cli("solve", f"{path}#2", "--json").json["length"] == 1
    with_one_ball = "\n.WW.\n..B." if rule.startswith("random") else "\n...."
    assert levelscope.gradient(game(f"{PUSH}\n{rule}", "PC.T" + with_one_ball), "Ball").cells[1][0] == "limit"


def test_real_time_is_refused_by_name():
    with pytest.raises(levelscope.InputError, match="line 1: a game in real time"):
        levelscope.solve(game(PUSH, "PCT", prelude="realtime_interval 0.2"))


@pytest.mark.parametrize(
    "rules",
    ["[ Ball ] -> [ Wall ]\n+ [ Wall ] -> [ Ball ]", "startloop\n[ Ball ] -> [ Wall ]\n[ Wall ] -> [ Ball ]\nendloop"],
)
def test_an_endless_rule_is_cut_off_and_named(rules):
    solution = levelscope.solve(text := game(f"{PUSH}\n{rules}", "PCTB", "all Target on Crate\nsome Ball"))
    assert solution.length == 1
    assert any(note.startswith(f"line {line_of(text, rules)}: this can loop for ever") for note in solution.notes)


def test_an_endless_again_is_a_loss():
    blink = "[ Player Spark ] -> [ Player Target ]\n[ Player Glow ] -> [ Player Spark ] again\n"
    blink += "[ Player Target ] -> [ Player Glow ] again"
    solution = levelscope.solve(game(blink, "PG..B\n.WWW.\n.....", "some Player on Ball"))
    assert solution.status == "unsolvable" and "`again` can go on for ever" in solution.notes[0]
    with pytest.raises(levelscope.InputError, match="for ever from the level's start"):
        text = game(f"[ Player no Decor ] -> [ Player Glow ]\n{blink}", "P.", "no Player", "run_rules_on_level_start")
        levelscope.solve(text)


def test_rules_that_take_too_long_are_refused():
    rule = "[ Wall ] [ Wall ] [ Wall ] [ Wall ] [ Wall ] -> [ Wall Target ] [ Wall ] [ Wall ] [ Wall ] [ Wall Glow ]"
    with pytest.raises(levelscope.InputError, match="may never settle"):
        levelscope.solve(game(rule, "P" + "W" * 200))


def random_rule(chance):
    def cell(is_right, late):
        solid = chance.choice(["", "", "Player", "Crate", "Ball", "no Thing", "no Wall"])
        moves = ["", "", ">", "<", "stationary"] if solid.istitle() and not late else [""]
        flat = chance.choice(["", "", "", "Glow", "Spark", "no Decor", "Target" * (not is_right)])
        return f"{chance.choice(moves)} {solid} {flat}"

    late = chance.choice(["", "", "late"])
    shapes = [chance.choice(["{}", "{} | {}", "{} | {}", "{} | ... | {}"]) for _ in range(chance.choice([1, 1, 2]))]
    left, right = (
        " ".join(f"[ {shape.format(cell(is_right, late), cell(is_right, late))} ]" for shape in shapes)
        for is_right in (False, True)
    )
    return f"{late} {left} -> {right} {chance.choice(['', '', '', '', '', 'again', 'cancel'])}"


@pytest.mark.parametrize("seed", range(60))
def test_the_search_agrees_with_playing_the_whole_game(seed):
    chance = random.Random(seed)
    rules = "\n".join([PUSH, *(random_rule(chance) for _ in range(2))])
    cells = chance.sample("PCTBGW...", 9)
    puzzle = levelscope.load_puzzle(game(rules, "\n".join("".join(cells[y::3]) for y in range(3)), "some D"))
    whole = type(puzzle.game)(puzzle.game.text, searches_whole=True)
    found, expected = levelscope.solve(puzzle), breadth_first(whole, puzzle.level, Limits(3000), False)
    if expected.status == "limit":
        assert (found.length or np.inf) >= expected.moves
    else:
        assert (found.status, found.length or 0) == expected[:2]
