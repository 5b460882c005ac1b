"""Levelscope's own text picture of a Snakebird level (`.snake`). It holds any level, finished or not."""

import re
from itertools import pairwise

from levelscope.formats.puzzles.sketch import ARROWS, Sketch, fault
from levelscope.model.puzzles import BLOCK_LABELS, SNAKE_NAMES, SnakeLevel

VERSION = 1
HEADER = re.compile(r"^[ \t]*snakebird[ \t]+format[ \t]+(\d{1,9})[ \t]*$", re.IGNORECASE | re.MULTILINE)

# A body may start over the exit or a teleporter. The picture shows the body, and a line names what is under it.
_HIDDEN = {"E": "exit", "O": "teleporter"}
_HIDDEN_LINE = re.compile(r"\s*(exit|teleporter)\s*:\s*(\d{1,4})\s*[,; ]\s*(\d{1,4})\s*", re.IGNORECASE)


def read(text: str, draft: bool = False) -> SnakeLevel:
    header = HEADER.search(text)
    if not header:
        raise fault((1, 1), f"expected the line 'snakebird format {VERSION}'")
    first = text.count("\n", 0, header.start()) + 1
    if int(header[1]) > VERSION:
        raise fault((first, 1), f"format {header[1]} needs a newer Levelscope; this one reads format {VERSION}")
    lines = [(number, line.partition(";")[0].rstrip()) for number, line in enumerate(text.split("\n"), 1)][first:]
    hidden = {number: found for number, line in lines if (found := _HIDDEN_LINE.fullmatch(line))}
    rows = [(number, line) for number, line in lines if line and number not in hidden]
    if not rows:
        raise fault((first, 1), "there is no picture after this line")
    width, corner = max(len(line) for _, line in rows), rows[0][0]
    if set(rows[-1][1].strip()) == {"~"}:  # The water under the level is there, drawn or not.
        rows.pop()
    sketch = Sketch(width, len(rows) + 1, (corner, 1))
    for y, (number, line) in enumerate(rows):
        for x, character in enumerate(line):
            draw(sketch, (x, y), character.upper(), (number, x + 1))
    for number, found in hidden.items():
        sketch.tile((int(found[2]), int(found[3])), "E" if found[1].lower() == "exit" else "O", (number, 1))
    return sketch.finish(draft)


def draw(sketch: Sketch, cell: tuple[int, int], character: str, place: tuple[int, int]) -> None:
    if character in ARROWS:
        sketch.arrow(cell, character, place)
    elif character in SNAKE_NAMES:
        sketch.head(cell, place, character)
    elif character in set(BLOCK_LABELS):
        sketch.block(character, cell, place)
    elif character in set("#XFEO~"):
        sketch.tile(cell, character, place)
    elif character not in (".", " "):
        raise fault(place, f"{character!r} is not a tile")


def write(level: SnakeLevel) -> str:
    shown = {cell: label for label, cells in level.bodies().items() for cell in cells}
    arrow_of = {step: arrow.lower() for arrow, step in ARROWS.items()}
    for cells in level.snakes.values():
        shown |= {(x, y): arrow_of[ahead_x - x, ahead_y - y] for (ahead_x, ahead_y), (x, y) in pairwise(cells)}
    lines = [f"snakebird format {VERSION}"]
    lines += [f"{name}: {x},{y}" for tile, name in _HIDDEN.items() for x, y in level.find(tile) if (x, y) in shown]
    lines += [
        "".join(shown.get((x, y), tile.replace("X", "x")) for x, tile in enumerate(row))
        for y, row in enumerate(level.rows)
    ]
    return "\n".join(lines) + "\n"
