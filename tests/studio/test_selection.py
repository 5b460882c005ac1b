"""Selecting, moving, copying and resizing."""

import pytest
from playwright.sync_api import expect

import levelscope
from levelscope.formats.readers.dungeon import parse_dungeon
from levelscope.server.stamps import stamp_dungeon, stamp_puzzle
from tests.levels import FLAT
from tests.puzzle.sources import PUSH, game
from tests.studio.conftest import SHORT_HALL


def test_a_box_is_moved_copied_and_kept_in_the_url(tab):
    tab.open("moved.snake", FLAT).sees("#verdict", "Solvable in 4")
    tab.press("s")
    tab.stroke((2, 3), (2, 2))
    tab.stroke((2, 3), (5, 3), (4, 3))
    tab.sees("#verdict", "Solvable in 2")
    tab.press("Control+z")
    tab.sees("#verdict", "Solvable in 4")
    tab.stroke((1, 3), (2, 4))
    tab.page.reload()
    tab.sees("#verdict", "Solvable in 4")
    tab.page.keyboard.down("Control")
    tab.stroke((1, 3), (7, 0))
    tab.page.keyboard.up("Control")
    tab.sees("#play", "green")
    assert tab.saved("moved.snake").splitlines()[2:4] == [".......>G.", ".......##."]


def test_cells_are_cut_and_pasted_between_levels_of_one_kind(tab):
    tab.open("from.txt", SHORT_HALL.replace("x.p.", "xmpf")).sees("#dungeon-status", "room")
    tab.press("s")
    tab.stroke((1, 2), (3, 2))
    tab.press("Control+x")
    tab.sees("#review", "It has no start; paint one on the floor")
    tab.open("into.txt", SHORT_HALL).sees("#dungeon-status", "room")
    tab.hover(2, 1)
    tab.press("Control+v")
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    assert tab.saved("into.txt").splitlines()[1:3] == ["x.mpf....x", "x.....0..x"]
    tab.open("other.snake", FLAT).sees("#verdict", "Solvable")
    tab.press("Control+v")
    tab.sees("#toasts", "Those cells are from a dungeon level")


def test_dragging_an_edge_or_a_corner_resizes(tab):
    tab.open("edges.txt", SHORT_HALL).sees("#dungeon-status", "room")
    tab.stroke((-0.6, -0.6), (-2.6, 0.4))
    tab.sees("aside", "12 × 5")  # noqa: RUF001
    assert tab.saved("edges.txt").splitlines() == [f"__{row}" for row in SHORT_HALL.splitlines()[1:]]
    tab.open("edges.snake", FLAT).sees("#verdict", "Solvable in 4")
    tab.stroke((9.6, 2), (4.6, 2))
    tab.sees("#review", "The level has no exit")
    tab.press("Control+z")
    tab.sees("#verdict", "Solvable in 4")


def stamped(text, box, to, source=None):
    puzzle = levelscope.load_puzzle(text)
    return puzzle.game.sketch(
        stamp_puzzle(puzzle, box, to, source and levelscope.load_puzzle(source)).level
    ).splitlines()


@pytest.mark.parametrize("name", ["airmail", "three-friends", "dumbbell", "warehouse#2", "lanterns#3"])
def test_a_level_moved_away_and_back_is_the_same(name):
    puzzle = levelscope.load_puzzle(f"example:{name}")
    width, height = puzzle.level.width, puzzle.level.height
    level = wide = puzzle.game.resize(puzzle.level, width + 3, height)
    for left, to in ((0, 3), (3, 0)):
        moved, losses = stamp_puzzle(type(puzzle)(puzzle.game, level), (left, 0, width, height), (to, 0))
        assert moved != level and not losses
        level = moved
    assert level == wide


def test_each_games_own_rules_of_editing_hold():
    assert stamped(FLAT, (0, 4, 10, 9), (0, 0))[1:] == [
        ".########.",
        *[".........."] * 2,
        ".>R...E...",
        *[".........."] * (len(FLAT.splitlines()) - 7),
        "~~~~~~~~~~",
    ]
    room = "#######\n#+$*  #\n#######\n"
    assert stamped(room, (1, 1, 2, 1), (4, 1), room)[1] == "#.$*+$#"
    assert stamped(game(PUSH, "PC.T\n...."), (0, 0, 2, 1), (3, 1)) == ["...T", "...P"]
    assert stamp_dungeon(hall := parse_dungeon(SHORT_HALL), (50, 50, 2, 2), (0, 0)).text == hall.text


PORTALS = "snakebird format 1\n......E.\n>>R.O.O.\n########\n"


@pytest.mark.parametrize(
    ("box", "to", "copies", "losses"),
    [
        ((2, 1, 1, 1), (0, 0), False, ["There was no room for 2 cells of the red snake."]),
        ((2, 1, 1, 1), None, False, ["This also cleared 2 cells of the red snake."]),
        ((3, 0, 1, 1), (1, 1), False, ["This took away 2 cells of the red snake."]),
        ((4, 1, 1, 1), (6, 1), False, ["This took away the teleporter at 6,1."]),
        ((4, 1, 1, 1), (3, 0), True, ["This took away the teleporter at 4,1."]),
        (
            (4, 1, 3, 1),
            (6, 0),
            False,
            ["There was no room for the teleporter at 6,1.", "This took away the exit at 6,0."],
        ),
        ((0, 1, 3, 1), (0, 0), True, []),
    ],
)
def test_whatever_a_stamp_drops_is_named(box, to, copies, losses):
    puzzle = levelscope.load_puzzle(PORTALS)
    assert stamp_puzzle(puzzle, box, to, puzzle if copies else None).losses == losses


def test_a_copied_pair_of_teleporters_stays_a_pair():
    assert stamped(PORTALS, (4, 1, 3, 1), (0, 0), PORTALS)[1:3] == ["O.O...E.", ">>R....."]


def test_a_snake_that_is_cut_by_a_move_or_a_resizing_is_told_of(tab):
    tab.open("cut.snake", PORTALS).sees("#verdict", "olvable")
    tab.press("s")
    tab.stroke((2, 1))
    tab.stroke((2, 1), (1, 1))
    tab.sees("#toasts", "There was no room for 1 cell of the red snake. Ctrl+Z takes it back.")
    tab.push("Shrink left")
    tab.sees("#toasts", "This cut off 1 cell of the red snake.")


def test_a_moved_room_leaves_the_outside_behind():
    room = parse_dungeon("xxx__\nxmx__\nxxx__\n")
    assert stamp_dungeon(room, (0, 0, 3, 3), (2, 0)).text == "__xxx\n__xmx\n__xxx\n"
    assert stamp_dungeon(room, (1, 1, 1, 1), None).text == room.text.replace("m", ".")
