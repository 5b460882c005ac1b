"""The level files of apocalyptech's Snakebird solver (`.txt`)."""

import re

from levelscope.formats.puzzles.picture import draw
from levelscope.formats.puzzles.sketch import Sketch, fault
from levelscope.model.puzzles import SnakeLevel

HEADER = re.compile(r"^[ \t]*level[ \t]*:.*$", re.IGNORECASE | re.MULTILINE)

_DECORATION = re.compile(r"\s*decoration\s+\d+\s*:\s*(\d{1,4})\s*", re.IGNORECASE)
_AS_OURS = {"W": "#", "%": "X", "T": "O"} | {same: same for same in " ~FERGBY<>^V0123456789"}
_SIDE_MARGIN = 4


def read(text: str, draft: bool = False) -> SnakeLevel:
    """The picture gets the sky that its own loader adds: 4 columns on each side, and a row above and below."""
    header = HEADER.search(text)
    if not header:
        raise fault((1, 1), "expected a line such as 'Level: 1'")
    first = text.count("\n", 0, header.start()) + 1
    rows = [(number, line.rstrip()) for number, line in enumerate(text.split("\n"), 1)][first:]
    rows = rows[: next((index for index, (_, line) in enumerate(rows) if _DECORATION.fullmatch(line)), None)]
    marks = {}
    for y, (number, line) in enumerate(rows):
        for x, character in enumerate(line):
            if character.upper() not in _AS_OURS:
                raise fault((number, x + 1), f"{character!r} is not a tile")
            marks[x, y] = _AS_OURS[character.upper()]
    if not marks:
        raise fault((first, 1), "there is no picture after this line")
    framed = [cell for cell, mark in marks.items() if mark in " #X~EO"] or list(marks)
    width = max(max(x for x, _ in framed) + 1 + 2 * _SIDE_MARGIN, max(x for x, _ in marks) + 1 + _SIDE_MARGIN)
    height = max(max(y for _, y in framed) + 4, max(y for _, y in marks) + 3)
    sketch = Sketch(width, height, (first + 1, 1))
    for (x, y), mark in marks.items():
        draw(sketch, (x + _SIDE_MARGIN, y + 1), mark, (rows[y][0], x + 1))
    return sketch.finish(draft)
