"""Sokoban by pushes, held to the plain twin."""

import random

import pytest

import levelscope
from levelscope.lenses.puzzle.engine.compiled import CompiledGame
from levelscope.lenses.puzzle.games.sokoban import game as sokoban
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.model.puzzles import DIRECTIONS, Grid
from tests.puzzle import twin

SOKOBAN = levelscope.load_puzzle("example:warehouse", level=1).game
STORE = """\
###############
#    #        #
# $$ # $ $ $  #
#       $     #####
## ### ## ##  ....#
#  $ $ $  $ $ ....#
#   $@        ....#
#     #    ########
############
"""


def wins(level, directions):
    rules = twin.Sokoban(level)
    state = rules.start
    for direction in directions:
        state = rules.step(state, ("player", direction))
    return rules.won(state)


def random_level(chance):
    """Now and then it is symmetric but for the player, or has a cell that is walled off."""
    is_mirrored = chance.random() < 0.4
    width, boxes = (3, chance.randint(1, 2)) if is_mirrored else (6, chance.randint(1, 3))
    tiles = list(
        ("$." * boxes + "*" * chance.randint(0, width // 3) + "#" * chance.randint(0, width - 2)).ljust(5 * width)
    )
    chance.shuffle(tiles)
    rows = ["".join(tiles[row : row + width]) for row in range(0, 5 * width, width)]
    level = Grid(("#" * 8, *("#" + row + row[::-1] * is_mirrored + "#" for row in rows), "#" * 8))
    return level.with_tile(chance.choice(level.find(" ")), "@")


def test_the_search_over_pushes_finds_the_shortest_solutions_that_single_steps_do(monkeypatch):
    monkeypatch.setattr(sokoban, "_FEW_STATES", 1)
    solved = 0
    for level in map(random_level, map(random.Random, range(1000))):
        ours, by_steps = SOKOBAN.search(level, Limits(), True), CompiledGame.search(SOKOBAN, level, Limits(), True)
        assert (ours.score, ours.on_path) == (by_steps.score, by_steps.on_path), level
        assert SOKOBAN.search(level, Limits()).score == by_steps.score
        if ours.status == "solved":
            solved += 1
            assert SOKOBAN.search(level, Limits(max(ours.states // 2, 1))).moves <= ours.moves
    assert solved > 50


@pytest.mark.parametrize(
    ("limits", "name"), [(Limits(300_000), "states"), (Limits(megabytes=16), "memory"), (Limits(seconds=0.2), "time")]
)
def test_the_search_over_pushes_keeps_its_limits(limits, name):
    stopped = SOKOBAN.search(levelscope.load_puzzle(STORE).level, limits)
    assert (stopped.status, stopped.stopped_by) == ("limit", name)


def test_pushes_find_a_solution_just_where_there_is_one():
    """A deadlock that is not one would lose a solution here."""
    solved = 0
    for level in map(random_level, map(random.Random, range(400))):
        moves, _ = SOKOBAN.quick_solution(level, Limits(), float("inf"))
        assert (moves is not None) == (SOKOBAN.search(level, Limits()).status == "solved"), level
        assert moves is None or wins(level, map(str, moves))
        solved += moves is not None
    assert solved > 20


def pulled_level(chance, boxes=7):
    """A crowded one that has a solution, since its boxes were pulled off their goals."""
    cells = [(x, y) for x in range(1, 9) for y in range(1, 8) if chance.random() > 0.2]
    (x, y), *goals = chance.sample(cells, boxes + 1)
    boxes = set(goals)
    for _ in range(1500):
        across, down = chance.choice(list(DIRECTIONS.values()))
        if (x + across, y + down) in cells and (x + across, y + down) not in boxes:
            if (x - across, y - down) in boxes and chance.random() < 0.7:
                boxes ^= {(x - across, y - down), (x, y)}
            x, y = x + across, y + down
    level = Grid(("#" * 10,) * 9)
    for cell in cells:
        level = level.with_tile(cell, ("@+" if cell == (x, y) else "$*" if cell in boxes else " .")[cell in goals])
    return level


def test_no_corral_or_pattern_loses_the_solution_of_a_crowded_level(seeds=range(200)):
    for level in map(pulled_level, map(random.Random, seeds)):
        moves, _ = SOKOBAN.quick_solution(level, Limits(), float("inf"))
        assert not level.count("$") or wins(level, map(str, moves)), level


def test_a_full_size_level_gets_some_solution_when_asked_and_at_a_limit(cli):
    level, answer = levelscope.load_puzzle(STORE).level, cli("solve", STORE, "--any", "--json").json
    assert (answer["status"], answer["length"]) == ("solved", None) and wins(level, answer["moves"])
    assert answer["lower_bound"] < answer["upper_bound"] == len(answer["moves"]) == len(answer["lurd"])
    stopped = levelscope.solve(STORE, max_states=1000)
    assert stopped.status == "limit" and wins(level, map(str, stopped.found_moves))


def test_any_solution_in_other_games_and_where_there_is_none(cli):
    found = levelscope.solve("example:leg-up", any=True)
    assert levelscope.solve("example:leg-up", moves=found.notation).check.wins
    assert levelscope.solve("#####\n#$@.#\n#####\n", any=True).status == "unsolvable"
    assert cli("solve", "example:leg-up", "--any", "--count").refused("--any")
