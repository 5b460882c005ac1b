"""Sokoban by pushes, held to the plain twin."""

import random

import levelscope
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.model.puzzles import Grid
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


def test_pushes_find_a_solution_just_where_there_is_one():
    """A deadlock that is not one would lose a solution here."""
    solved = 0
    for chance in map(random.Random, range(400)):
        boxes, on_goals = chance.randint(1, 3), chance.randint(0, 2)
        tiles = list(("@" + "$." * boxes + "*" * on_goals + "#" * chance.randint(0, 4)).ljust(30))
        chance.shuffle(tiles)
        level = Grid(("#" * 8, *("#" + "".join(tiles[row : row + 6]) + "#" for row in range(0, 30, 6)), "#" * 8))
        moves, _ = SOKOBAN.quick_solution(level, Limits(), float("inf"))
        assert (moves is not None) == (SOKOBAN.search(level, Limits()).status == "solved"), level
        assert moves is None or wins(level, map(str, moves))
        solved += moves is not None
    assert solved > 20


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
