"""Anhinga's level strings, alone or after the `#` of a share link."""

import re
from dataclasses import replace
from itertools import pairwise
from string import ascii_lowercase

from levelscope.formats.puzzles.sketch import Sketch, fault
from levelscope.model.puzzles import BLOCK_LABELS, DIRECTIONS, MAX_BLOCKS, Cell, SnakeLevel
from levelscope.runtime.errors import InputError

START = re.compile(r"^[ \t]*(?:[^\s#]*#)?(\d{1,4})b(\d{1,4})(?=[EGKFPBS])", re.MULTILINE)
MAX_CELLS = 26 * 26

_TILES = {"E": "E", "G": "#", "K": "X", "F": "F", "P": "O"}
_STEPS = {name[0].upper(): step for name, step in DIRECTIONS.items()}
_TOKEN = re.compile(r"([a-z]\s*[a-z])|\S")


def read(text: str, draft: bool = False) -> SnakeLevel:
    """White space is skipped, as mail and editors wrap long strings."""
    start = START.search(text)
    if not start:
        raise fault((1, 1), "an Anhinga string starts with its size, such as 12b22E")

    def place_of(index: int) -> tuple[int, int]:
        return text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)

    height = int(start[2])
    sketch = Sketch(int(start[1]), height, place_of(start.start(1)))
    section, blocks, snake, cell = "", 0, "", (0, 0)
    for token in _TOKEN.finditer(text, start.end()):
        place = place_of(token.start())
        if token[1]:
            cell = divmod(26 * ascii_lowercase.index(token[1][0]) + ascii_lowercase.index(token[1][-1]), height)
            if section == "B":
                sketch.block(BLOCK_LABELS[blocks - 1], cell, place)
            elif section == "S" and not snake:
                snake = sketch.head(cell, place)
            elif section == "S":
                raise fault(place, "a broken snake: only U, D, L and R can follow its head")
            elif section not in "GK" or cell[1] < height - 1:  # The bottom row is water, whatever is listed there.
                sketch.tile(cell, _TILES[section], place)
        elif snake and token[0] in _STEPS:
            cell = (cell[0] + _STEPS[token[0]][0], cell[1] + _STEPS[token[0]][1])
            sketch.segment(snake, cell, place)
        elif token[0] in "EGKFPBS":
            section, snake, blocks = token[0], "", blocks + (token[0] == "B")
            if blocks > MAX_BLOCKS:
                raise fault(place, f"the level is past the limit of {MAX_BLOCKS} blocks")
        else:
            raise fault(place, f"{token[0]!r} cannot stand here; is the string cut short?")
    if section == "S" and not snake:
        raise fault(place_of(len(text.rstrip())), "a broken snake: it has no head")
    return sketch.finish(draft)


def write(level: SnakeLevel) -> str:
    if level.width * level.height > MAX_CELLS:
        raise InputError(f"an Anhinga string holds {MAX_CELLS} cells, not {level.width} x {level.height}")
    inner = "".join(level.rows[:-1])
    if "~" in inner and level.blocks:
        raise InputError("an Anhinga string cannot hold water above the last row in a level with blocks")
    level = replace(
        level, rows=(*(row.replace("~", "X") for row in level.rows[:-1]), level.rows[-1])
    )  # Same to a snake.

    def letters(cells: list[Cell] | tuple[Cell, ...]) -> str:
        numbers = (x * level.height + y for x, y in sorted(cells))
        return "".join(ascii_lowercase[number // 26] + ascii_lowercase[number % 26] for number in numbers)

    letter_of = {step: letter for letter, step in _STEPS.items()}
    parts = [f"{level.width}b{level.height}"]
    parts += [key + letters(level.find(tile)) for key, tile in _TILES.items() if key != "P" or level.count(tile)]
    parts += ["B" + letters(cells) for _, cells in sorted(level.blocks.items())]
    for cells in level.snakes.values():
        steps = (letter_of[x - last_x, y - last_y] for (last_x, last_y), (x, y) in pairwise(cells))
        parts.append("S" + letters(cells[:1]) + "".join(steps))
    return "".join(parts)
