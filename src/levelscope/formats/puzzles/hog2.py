"""hog2's Snakebird maps (`.map`)."""

import re
from string import ascii_lowercase

from levelscope.formats.puzzles.sketch import ARROWS, Sketch, fault
from levelscope.model.puzzles import Cell, SnakeLevel

HEADER = re.compile(r"^[ \t]*snake[ \t]*(\d{1,4})[ \t]*x[ \t]*(\d{1,4})[ \t]*$", re.IGNORECASE | re.MULTILINE)

_TILES = {"G": "#", "S": "X", "F": "F", "E": "E", "O": "O"}
_HEADS = "<>^v"
_SEARCH_ORDER = ((1, 0), (-1, 0), (0, 1), (0, -1))


def read(text: str, draft: bool = False) -> SnakeLevel:
    header = HEADER.search(text)
    if not header:
        raise fault((1, 1), "expected a header such as snake20x16")
    first = text.count("\n", 0, header.start()) + 1
    rows = [(number, line.rstrip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    rows = [row for row in rows if row[0] > first]
    width, height = int(header[1]), int(header[2])
    if any(line[width:].strip(".") for _, line in rows[:height]) and len(rows) <= width:
        width, height = height, width  # Some files give the height first.
    sketch = Sketch(width, height, (first + 1, 1))
    marks = {(x, y): mark for y, (_, line) in enumerate(rows[: height - 1]) for x, mark in enumerate(line)}
    places = {(x, y): (rows[y][0], x + 1) for x, y in marks}
    loose = {cell for cell, mark in marks.items() if mark in ascii_lowercase and mark not in _HEADS}
    for cell, mark in marks.items():
        if mark in _TILES:
            sketch.tile(cell, _TILES[mark], places[cell])
        elif mark in set("0123456789"):
            sketch.block(mark, cell, places[cell])
        elif mark in _HEADS:
            label = sketch.head(cell, places[cell])
            for segment in _segments(marks, cell):
                sketch.segment(label, segment, places.get(segment, places[cell]))
                loose.discard(segment)
        elif mark not in f". {ascii_lowercase}":
            raise fault(places[cell], f"{mark!r} is not a tile")
    if loose:
        raise fault(min(places[cell] for cell in loose), "a broken snake: this segment leads to no head")
    return sketch.finish(draft)


def _segments(marks: dict[Cell, str], head: Cell) -> list[Cell]:
    """The neck is behind the head, even if drawn as sky. Each later segment has the next letter of the alphabet."""
    facing = ARROWS[marks[head].upper()]
    cell: Cell | None = (head[0] - facing[0], head[1] - facing[1])
    segments = []
    while cell:
        segments.append(cell)
        if marks.get(cell, ".") not in ascii_lowercase:
            break
        sides = [(cell[0] + across, cell[1] + down) for across, down in _SEARCH_ORDER]
        following = chr(ord(marks[cell]) + 1)
        cell = next((side for side in sides if marks.get(side) == following), None)
    return segments
