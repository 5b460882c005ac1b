"""Levels for the tests: drawn ones, and seeded random ones."""

import random
from textwrap import dedent

from levelscope import load_puzzle
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.registry import GAMES
from tests.puzzle.twin import STEPS


def drawn(picture, **options):
    return load_puzzle("snakebird format 1\n" + dedent(picture), **options)


def random_snakebird(seed, largest=7):
    """Small and crowded, so that bodies, teleporters and fruit all meet. Bodies may start in mid-air."""
    chance, game = random.Random(seed), GAMES.get("snakebird")
    width, height = chance.randint(4, largest), chance.randint(4, largest)
    level = game.blank(width, height + 1)
    cells = [(x, y) for x in range(width) for y in range(height)]
    for x, y in cells:
        ground = 0.75 if y == height - 1 else 0.1
        level = game.paint(level, (x, y), chance.choices(["ground", "spike", "sky"], [ground, 0.05, 1 - ground])[0])
    tiles = ["fruit"] * chance.choice([0, 0, 1, 1, 2, 3]) + ["teleporter"] * chance.choice([0, 2]) + ["exit"]
    for cell, tile in zip(chance.sample(cells, len(tiles)), tiles, strict=True):
        level = game.paint(level, cell, tile)
    for block in range(chance.choice([0, 0, 1, 1, 2, 3])):
        for cell in chance.sample(cells, chance.choice([1, 1, 2, 3])):
            level = game.paint(level, cell, f"block {block}")
    for snake in chance.sample(["red", "green", "blue", "yellow"], chance.choice([1, 1, 1, 2, 2, 3, 4])):
        x, y = chance.choice(cells)
        for _ in range(chance.randint(1, 5)):
            if (x, y) in cells and game.brush_at(level, (x, y)) != snake:
                level = game.paint(level, (x, y), snake)
            across, down = chance.choice(list(STEPS.values()))
            x, y = x + across, y + down
    return Puzzle(game, level)


def random_sokoban(seed):
    chance, game = random.Random(seed), GAMES.get("sokoban")
    level, boxes = game.resize(game.blank(7, 6), 6, 6), chance.randint(1, 3)  # Open on its right.
    inner = [(x, y) for x in range(1, 6) for y in range(1, 5)]
    for tile, count in (("wall", 2), ("goal", boxes)):
        for cell in chance.sample(inner, count):
            level = game.paint(level, cell, tile)
    middle = [(x, y) for x in range(2, 5) for y in range(2, 4)]
    for cell, tile in zip(chance.sample(middle, boxes + 1), ["box"] * boxes + ["player"], strict=True):
        level = game.paint(level, cell, tile)
    return Puzzle(game, level)
