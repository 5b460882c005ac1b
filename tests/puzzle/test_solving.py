import json
import math
import random
import threading
from contextlib import contextmanager
from typing import ClassVar

import pytest
from PIL import Image

import levelscope
from levelscope.examples import examples
from levelscope.model.puzzles import DIRECTIONS
from levelscope.runtime.progress import Listener, listening
from tests.puzzle import sources, twin
from tests.puzzle.levels import drawn

SHIPPED = [name for name, path in examples().items() if path.suffix == ".snake"]
# Millions of states, and no way to the exit.
VAST = "E" + "." * 13 + "\n" + "..............\n" * 16 + ">>R.>>G.>>B.00\n##############"


@pytest.mark.parametrize("name", SHIPPED)
def test_every_example_is_solvable(name):
    puzzle = levelscope.load_puzzle(f"example:{name}")
    assert twin.wins(twin.Snakebird(puzzle.level), levelscope.solve(puzzle).moves)


def test_the_examples_need_every_mechanic():
    needed = [levelscope.mechanics(f"example:{name}").needed for name in SHIPPED]
    assert len(SHIPPED) >= 12
    assert {name for one in needed for name in one if one[name]} == {"pushing", "teleporters", "standing-on-fruit"}


def test_a_solution_without_a_mechanic_is_a_real_solution(cli):
    answer = cli("mechanics", "example:leg-up", "--json").json
    pushing = answer["mechanics"]["pushing"]
    assert (answer["length"], pushing["needed"], pushing["length"]) == (23, False, 27)
    assert levelscope.solve("example:leg-up", moves=pushing["moves"]).check.shorter_by == 4
    assert cli("solve", "example:crate", "--forbid", "Pushing", "--json").json["status"] == "unsolvable"
    assert cli("solve", "example:crate", "--forbid", "pusing").refused("did you mean 'pushing'")


def test_stacked_teleporters_are_a_loss_and_not_a_hang():
    puzzle = drawn(".O..\nR..E\n#.##\n.O..")
    assert levelscope.solve(puzzle, moves="R").check.failed_at == 1
    assert levelscope.solve(puzzle).status == "unsolvable"
    assert levelscope.gradient(puzzle, "ground").cells[2][1] == 3


def test_a_block_can_be_pushed_into_the_cell_that_the_tail_leaves():
    assert levelscope.solve(drawn("0>R0E.\n######"), moves="RR").check.wins


def test_twenty_blocks_and_a_snake_longer_than_a_word():
    assert levelscope.solve(drawn("0123456789ACDHIJKLMN\n" + ">" * 19 + "R.E\n" + "#" * 22)).length == 2
    assert levelscope.solve(drawn(">" * 50 + "R" + "F" * 12 + "E\n" + "#" * 64)).length == 13


def test_limits_are_never_taken_for_answers(cli):
    answer = cli("solve", "example:leg-up", "--max-states", 100, "--count", "--json").json
    assert (answer["status"], answer["length"], answer["moves"], answer["states"]) == ("limit", None, None, 100)
    assert 12 <= answer["lower_bound"] <= 23
    assert "count" not in answer
    assert levelscope.solve(drawn(VAST), max_memory=16).stopped_by == "memory"
    assert cli("solve", "example:leg-up", "--max-states", 0).refused("max_states")


@pytest.mark.parametrize("limit", [{"max_memory": 16}, {"max_states": 300_000}, {"time_limit": 0.2}])
def test_a_limit_stops_all_the_threads_of_a_search(limit):
    before = threading.active_count()
    assert levelscope.solve(drawn(VAST), jobs=4, **limit).status == "limit"
    assert threading.active_count() <= before


class Impatient(Listener):
    @contextmanager
    def task(self, label, total):
        yield self.give_up

    def give_up(self, amount):
        raise TimeoutError


@pytest.mark.parametrize("call", [levelscope.solve, levelscope.gradient])
def test_a_listener_can_cancel(call):
    with listening(Impatient()), pytest.raises(TimeoutError):
        call(drawn(VAST))


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ("RRR", (True, 3, None, 0, None)),
        ("right, Up, 2r", (True, 4, None, 1, 2)),
        ("R L", (False, 1, 2, None, None)),
        ("R", (False, 1, None, None, None)),
    ],
)
def test_the_designers_own_moves(moves, expected):
    puzzle = drawn("......\n>R..E.\n######")
    assert tuple(levelscope.solve(puzzle, moves=moves).to_json()["check"].values()) == expected


def test_printed_moves_can_be_typed_back(cli):
    solution = levelscope.solve("example:three-friends")
    assert "no shorter way" in cli("solve", "example:three-friends", "--moves", solution.notation).out
    assert cli("solve", "example:three-friends", "--moves", "RR").refused("after one of blue, green, red")


def test_the_report_and_its_animation(cli, tmp_path):
    ran = cli("solve", "example:airmail", "--out", tmp_path, "--gif", tmp_path / "mine.gif")
    assert "solved in 14 moves" in ran.out
    assert json.loads((tmp_path / "solve.json").read_text())["length"] == 14
    assert Image.open(tmp_path / "mine.gif").n_frames == Image.open(tmp_path / "solution.gif").n_frames == 15


@pytest.mark.parametrize("name", ["three-friends", "warehouse#2", "lanterns#3"])
def test_at_a_limit_any_solution_gives_an_upper_bound(name, cli):
    length, answer = levelscope.solve(f"example:{name}").length, levelscope.solve(f"example:{name}", max_states=50)
    assert (answer.status, answer.length, answer.density) == ("limit", None, None)
    assert answer.lower_bound < length <= answer.upper_bound == len(answer.to_json()["found_moves"])
    assert levelscope.solve(f"example:{name}", moves=list(map(str, answer.found_moves))).check.wins
    words = f"solvable, in {answer.lower_bound} to {answer.upper_bound} moves"
    assert words in cli("solve", f"example:{name}", "--max-states", 50).out


class Plain:
    """It has no end, and the finish line is far off."""

    tiles: ClassVar = {".": "grass"}

    def start(self, level):
        return 0, 0

    def step(self, level, state, move):
        return state[0] + DIRECTIONS[move][0], state[1] + DIRECTIONS[move][1]

    def won(self, level, state):
        return state[0] == 300


class Endless(Plain):
    def won(self, level, state):
        return False


class Signposted(Plain):
    def estimate(self, level, state):
        return abs(300 - state[0])


@pytest.mark.parametrize("game", [Plain, Signposted])
def test_a_game_in_python_gets_some_solution_far_past_its_limit(game):
    assert levelscope.solve(".\n", game=game, max_states=10).upper_bound >= 300


def test_a_time_limit_stops_every_kind_of_game(cli):
    hall = "\n".join(["P" + "." * 15, *[".C." * 5 + "."] * 6, "W" * 16, "T" * 16])
    for puzzle, game in ((drawn(VAST), None), (sources.game(sources.PUSH, hall), None), (".\n", Endless)):
        solution = levelscope.solve(puzzle, game=game, time_limit=0.05)
        assert (solution.status, solution.stopped_by, solution.upper_bound) == ("limit", "time", None)
    assert cli("solve", "example:leg-up", "--time-limit", 0).refused("time_limit")


def test_sokoban_has_pushes_and_lurd(cli):
    answer = cli("solve", "example:warehouse", "--json").json
    assert (answer["lurd"], answer["pushes"], answer["length"]) == ("uuLulDrrRurD", 4, 12)
    assert levelscope.solve("example:warehouse", moves=answer["lurd"]).check.wins
    assert "lurd" not in cli("solve", "example:crate", "--json").json
    assert cli("gradient", "example:crate", "--measure", "pushes").refused("does not count pushes")


def test_a_gradient_moves_the_nearest_box_or_goal():
    level = "########\n#@ $ . #\n#   $. #\n########\n"
    moved = {
        ("box", 2, 1): "########\n#@$  . #\n#   $. #\n########\n",
        ("box", 5, 2): "########\n#@ $ . #\n#    * #\n########\n",
        ("goal", 6, 1): "########\n#@ $  .#\n#   $. #\n########\n",
        ("goal", 4, 2): "########\n#@ $ . #\n#   *  #\n########\n",
    }
    lengths, pushes = (levelscope.gradient(level, ["box", "goal"], measure=name) for name in ("length", "pushes"))
    for (place, x, y), text in moved.items():
        alone = levelscope.solve(text)
        assert lengths.edited(place, x, y).text() == text
        assert (lengths.tools[place][y][x], pushes.tools[place][y][x]) == (alone.length, alone.pushes)
    assert lengths.tools["box"][1][1:4:2] == ["illegal", "same"]
    assert list(levelscope.gradient(level).tools) == ["floor", "wall"]


def test_every_shortest_way_across_a_room_is_counted():
    """Hundreds of states lie on them, so their parents' numbers share the bits of a note."""
    room = ["#" * 42, "#@" + " " * 39 + "#", *["#" + " " * 40 + "#"] * 29, "#" * 40 + "$#", "#" * 40 + ".#", "#" * 42]
    solution = levelscope.solve("\n".join(room), count=True)
    assert (solution.length, solution.count) == (39 + 29 + 1, math.comb(39 + 29, 29))


def test_a_solution_longer_than_the_depth_that_a_note_holds():
    lanes = ["#" + " " * 60 + "#", "#" * 60 + " #", "#" + " " * 60 + "#", "# " + "#" * 60] * 3
    level = "\n".join(["#" * 62, "#@" + lanes[0][2:], *lanes[1:-1], "#$" + "#" * 60, "#." + "#" * 60, "#" * 62])
    solution = levelscope.solve(level, count=True)
    assert (solution.length, solution.count) == (6 * 59 + 5 * 2 + 1, 1)


def test_long_snakes_keep_their_shapes():
    puzzle = drawn("." * 50 + "\n" + "." * 48 + "F.\n" + ">" * 23 + "G" + ">" * 22 + "R.FE\n" + "#" * 50)
    rules = twin.Snakebird(puzzle.level)
    ours, theirs, chance = puzzle.game.start(puzzle.level), rules.start, random.Random(0)
    for _ in range(400):
        move, their_move = chance.choice(list(zip(puzzle.game.moves(puzzle.level), rules.moves, strict=True)))
        if their_next := rules.step(theirs, their_move):
            ours, theirs = puzzle.game.step(puzzle.level, ours, move), their_next
            shapes = {cells for _, cells in puzzle.game.scene(puzzle.level, ours).pieces}
            assert shapes == {cells for _, cells in theirs[0]}
    assert theirs != rules.start
