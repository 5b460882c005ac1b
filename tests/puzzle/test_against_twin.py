"""The solver and the gradients give what a plain search over plain rules gives, on seeded random levels."""

import random
from collections import Counter

import pytest

import levelscope
from tests.puzzle import twin
from tests.puzzle.levels import random_snakebird, random_sokoban

MECHANICS = ["pushing", "teleporters", "standing-on-fruit"]
RULES = {"snakebird": twin.Snakebird, "sokoban": twin.Sokoban}


def agreed_status(puzzle, rules, **options):
    expected = twin.solve(rules, max_states=1500)
    if expected is None:
        return "too big"
    moves, count = expected
    found = levelscope.solve(puzzle, count=True, **options).to_json()
    assert found["status"] == ("unsolvable" if moves is None else "solved"), puzzle.text()
    assert found["count"] == count, puzzle.text()
    if moves is not None:
        assert found["moves"] == [rules.name(move) for move in moves], puzzle.text()
        assert found["density"] == twin.density(rules, moves), puzzle.text()
    return found["status"]


def test_snakebird_solutions_counts_and_densities(seeds=range(400)):
    statuses = Counter()
    for seed in seeds:
        puzzle = random_snakebird(seed)
        forbid = [MECHANICS[seed % 3]] if seed % 4 == 0 else []
        statuses[agreed_status(puzzle, twin.Snakebird(puzzle.level, forbid), forbid=forbid)] += 1
    assert min(statuses["solved"], statuses["unsolvable"]) > 60


def test_sokoban_solutions_counts_and_densities():
    puzzles = [random_sokoban(seed) for seed in range(300)]
    statuses = Counter(agreed_status(puzzle, twin.Sokoban(puzzle.level)) for puzzle in puzzles)
    assert min(statuses["solved"], statuses["unsolvable"]) > 10


def test_random_play_matches_move_for_move(seeds=range(300)):
    for seed in seeds:
        puzzle, chance = random_snakebird(seed, largest=9), random.Random(seed)
        game, level, rules = puzzle.game, puzzle.level, twin.Snakebird(puzzle.level)
        ours, theirs = game.start(level), rules.start
        for _ in range(60):
            move, their_move = chance.choice(list(zip(game.moves(level), rules.moves, strict=True)))
            our_next, their_next = game.step(level, ours, move), rules.step(theirs, their_move)
            assert (our_next is None) == (their_next is None), puzzle.text()
            if our_next is not None:
                ours, theirs = our_next, their_next
                scene = game.scene(level, ours)
                assert sorted((game.brush(name).glyph, cells) for name, cells in scene.pieces) == list(theirs[0])
                assert {cell for cell in level.find("F") if scene.tiles[cell[1]][cell[0]] == "fruit"} == theirs[1]
                assert game.won(level, ours) == rules.won(theirs)


def compared_cells(puzzle, measure):
    rules = RULES[puzzle.game.name]
    if twin.solve(rules(puzzle.level), max_states=60) is None:
        return 0
    gradient, compared = levelscope.gradient(puzzle, measure=measure, max_states=20_000), 0
    for place, rows in gradient.tools.items():
        for y, row in enumerate(rows):
            for x, score in enumerate(row):
                present = puzzle.game.brush(puzzle.game.brush_at(puzzle.level, (x, y)))
                if not present.editable or present.name == place:
                    assert score == ("same" if present.editable else "illegal")
                    continue
                edited = rules(puzzle.level.with_tile((x, y), puzzle.game.brush(place).glyph))
                if expected := twin.solve(edited, max_states=150):
                    moves, compared = expected[0], compared + 1
                    measured = moves is not None and (
                        len(moves) if measure == "length" else twin.density(edited, moves)
                    )
                    assert score == ("unsolvable" if moves is None else measured), (puzzle.text(), place, x, y)
    return compared


@pytest.mark.parametrize(
    ("make", "measure", "seeds"),
    [(random_snakebird, "length", 70), (random_snakebird, "density", 12), (random_sokoban, "length", 30)],
)
def test_gradients(make, measure, seeds):
    assert sum(compared_cells(make(seed), measure) for seed in range(seeds)) > 100
