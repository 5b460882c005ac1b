"""Snakebird's files: our own text picture, Anhinga's strings, hog2's maps, and apocalyptech's level files.

One character means different things in each, so they are told apart by their first lines.
"""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise
from string import ascii_lowercase

from levelscope.lenses.puzzle.games.snakebird.level import BLOCK_LABELS, MAX_BLOCKS, MAX_SNAKES, SNAKE_NAMES, SnakeLevel
from levelscope.model.puzzles import DIRECTIONS, Cell, Place, fault, require_size
from levelscope.runtime.errors import InputError, naming

ARROWS = {"V": DIRECTIONS["down"], "^": DIRECTIONS["up"], "<": DIRECTIONS["left"], ">": DIRECTIONS["right"]}
_TILE_NAMES = {"#": "ground", "X": "a spike", "F": "fruit", "~": "water", "E": "the exit", "O": "a teleporter"}


class Sketch:
    """`corner` is where the level starts in the text. The last row is water."""

    def __init__(self, width: int, height: int, corner: Place) -> None:
        with naming(f"line {corner[0]}, column {corner[1]}"):
            require_size(width, height)
        self._corner = corner
        self._rows = [["." if y < height - 1 else "~"] * width for y in range(height)]
        self._places: dict[Cell, Place] = {}
        self._taken: set[Cell] = set()
        self._snakes: dict[str, list[Cell]] = {}
        self._blocks: dict[str, list[Cell]] = {}
        self._arrows: dict[Cell, Cell] = {}

    def tile(self, cell: Cell, tile: str, place: Place) -> None:
        known = self._tile_at(cell, place)
        if known not in (".", tile) or (cell in self._taken and tile not in "EO"):
            raise fault(place, f"{_TILE_NAMES[tile]} overlaps {_TILE_NAMES.get(known, 'a body')}")
        self._rows[cell[1]][cell[0]] = tile
        self._places[cell] = place

    def block(self, label: str, cell: Cell, place: Place) -> None:
        self._take(cell, place)
        self._blocks.setdefault(label, []).append(cell)

    def head(self, cell: Cell, place: Place, label: str | None = None) -> str:
        """Start a snake, in the next free colour unless one is given. Returns its label."""
        label = label or next((free for free in SNAKE_NAMES if free not in self._snakes), None)
        if label is None:
            raise fault(place, f"the level is past the limit of {MAX_SNAKES} snakes")
        if label in self._snakes:
            raise fault(place, f"the {SNAKE_NAMES[label]} snake has a second head")
        self._snakes[label] = []
        self.segment(label, cell, place)
        return label

    def segment(self, label: str, cell: Cell, place: Place) -> None:
        self._take(cell, place)
        self._snakes[label].append(cell)

    def arrow(self, cell: Cell, arrow: str, place: Place) -> None:
        """A segment that points at the next one towards the head."""
        self._take(cell, place)
        self._arrows[cell] = (cell[0] + ARROWS[arrow][0], cell[1] + ARROWS[arrow][1])

    def finish(self, draft: bool) -> SnakeLevel:
        """A `draft` may lack what it needs to be played."""
        self._follow_arrows()
        snakes = {label: tuple(cells) for label, cells in self._snakes.items()}
        blocks = {label: tuple(sorted(cells)) for label, cells in self._blocks.items()}
        level = SnakeLevel(tuple(map("".join, self._rows)), snakes, blocks)
        if not draft and (flaw := level.flaw()):
            raise fault(self._places[flaw.cell] if flaw.cell else self._corner, flaw.reason)
        return level

    def _follow_arrows(self) -> None:
        behind: dict[Cell, Cell] = {}
        for cell, ahead in self._arrows.items():
            if behind.setdefault(ahead, cell) != cell:
                raise fault(self._places[cell], "a broken snake: two segments point at one cell")
        for cells in self._snakes.values():
            while cells[-1] in behind:
                cells.append(behind.pop(cells[-1]))
        if behind:
            loose = behind[min(behind, key=lambda ahead: ahead in self._arrows)]
            raise fault(self._places[loose], "a broken snake: this segment leads to no head")

    def _take(self, cell: Cell, place: Place) -> None:
        known = self._tile_at(cell, place)
        if cell in self._taken or known not in ".EO":
            raise fault(place, f"a body overlaps {'another body' if cell in self._taken else _TILE_NAMES[known]}")
        self._taken.add(cell)
        self._places[cell] = place

    def _tile_at(self, cell: Cell, place: Place) -> str:
        x, y = cell
        if not (0 <= y < len(self._rows) and 0 <= x < len(self._rows[0])):
            raise fault(place, f"cell {x},{y} is outside the level")
        return self._rows[y][x]


VERSION = 1
_PICTURE_HEADER = re.compile(r"^[ \t]*snakebird[ \t]+format[ \t]+(\d{1,9})[ \t]*$", re.IGNORECASE | re.MULTILINE)

# A body may start over the exit or a teleporter. The picture shows the body, and a line names what is under it.
_HIDDEN = {"E": "exit", "O": "teleporter"}
_HIDDEN_LINE = re.compile(r"\s*(exit|teleporter)\s*:\s*(\d{1,4})\s*[,; ]\s*(\d{1,4})\s*", re.IGNORECASE)


@lru_cache(maxsize=2)  # Each level of a collection would split it again.
def split(text: str) -> list[tuple[int, str]]:
    """Each heading of a picture starts a level. Gives the number of lines before each, and its text."""
    starts = [0, *(header.start() for header in list(_PICTURE_HEADER.finditer(text))[1:]), len(text)]
    parts = [text[start:end] for start, end in pairwise(starts)]
    return list(zip(accumulate((part.count("\n") for part in parts), initial=0), parts, strict=False))


def comments(text: str, number: int) -> list[str]:
    """A level's comments, and its title as one. Those just over a heading are for the level that it starts."""
    parts = [part.splitlines() for _, part in split(text)]
    for before, after in pairwise(parts[max(number - 2, 0) : number + 1]):
        while before and before[-1].strip()[:1] in ("", ";"):
            after.insert(0, before.pop())
    kept = (line for line in parts[number - 1] if line.lower().startswith((";", "level:")))
    return [line if line.startswith(";") else f"; {line}" for line in kept]


def _read_picture(text: str, draft: bool = False) -> SnakeLevel:
    header = _PICTURE_HEADER.search(text)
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
            _draw(sketch, (x, y), character.upper(), (number, x + 1))
    for number, found in hidden.items():
        sketch.tile((int(found[2]), int(found[3])), "E" if found[1].lower() == "exit" else "O", (number, 1))
    return sketch.finish(draft)


def _draw(sketch: Sketch, cell: tuple[int, int], character: str, place: tuple[int, int]) -> None:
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


def write_picture(level: SnakeLevel) -> str:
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


ANHINGA_START = re.compile(r"^[ \t]*(?:[^\s#]*#)?(\d{1,4})b(\d{1,4})(?=[EGKFPBS])", re.MULTILINE)
MAX_CELLS = 26 * 26

_ANHINGA_TILES = {"E": "E", "G": "#", "K": "X", "F": "F", "P": "O"}
_STEPS = {name[0].upper(): step for name, step in DIRECTIONS.items()}
_TOKEN = re.compile(r"([a-z]\s*[a-z])|\S")


def _read_anhinga(text: str, draft: bool = False) -> SnakeLevel:
    """White space is skipped, as mail and editors wrap long strings."""
    start = ANHINGA_START.search(text)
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
                sketch.tile(cell, _ANHINGA_TILES[section], place)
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


def write_anhinga(level: SnakeLevel) -> str:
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
    parts += [
        key + letters(level.find(tile)) for key, tile in _ANHINGA_TILES.items() if key != "P" or level.count(tile)
    ]
    parts += ["B" + letters(cells) for _, cells in sorted(level.blocks.items())]
    for cells in level.snakes.values():
        steps = (letter_of[x - last_x, y - last_y] for (last_x, last_y), (x, y) in pairwise(cells))
        parts.append("S" + letters(cells[:1]) + "".join(steps))
    return "".join(parts)


_HOG2_HEADER = re.compile(r"^[ \t]*snake[ \t]*(\d{1,4})[ \t]*x[ \t]*(\d{1,4})[ \t]*$", re.IGNORECASE | re.MULTILINE)

_HOG2_TILES = {"G": "#", "S": "X", "F": "F", "E": "E", "O": "O"}
_HEADS = "<>^v"
_SEARCH_ORDER = ((1, 0), (-1, 0), (0, 1), (0, -1))


def _read_hog2(text: str, draft: bool = False) -> SnakeLevel:
    header = _HOG2_HEADER.search(text)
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
        if mark in _HOG2_TILES:
            sketch.tile(cell, _HOG2_TILES[mark], places[cell])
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


_APOCALYPTECH_HEADER = re.compile(r"^[ \t]*level[ \t]*:.*$", re.IGNORECASE | re.MULTILINE)

_DECORATION = re.compile(r"\s*decoration\s+\d+\s*:\s*(\d{1,4})\s*", re.IGNORECASE)
_AS_OURS = {"W": "#", "%": "X", "T": "O"} | {same: same for same in " ~FERGBY<>^V0123456789"}
_SIDE_MARGIN = 4


def _read_apocalyptech(text: str, draft: bool = False) -> SnakeLevel:
    """The picture gets the sky that its own loader adds: 4 columns on each side, and a row above and below."""
    header = _APOCALYPTECH_HEADER.search(text)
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
        _draw(sketch, (x + _SIDE_MARGIN, y + 1), mark, (rows[y][0], x + 1))
    return sketch.finish(draft)


MAX_CHARACTERS = 65_536
_READERS = {
    _PICTURE_HEADER: _read_picture,
    _HOG2_HEADER: _read_hog2,
    ANHINGA_START: _read_anhinga,
    _APOCALYPTECH_HEADER: _read_apocalyptech,
}


def is_snakebird(text: str) -> bool:
    sign = next((sign for sign in _READERS if sign.search(text)), None)
    # Other games title their levels "Level: 1" too, but apocalyptech's files draw no walls with a #.
    return sign is not None and not (sign is _APOCALYPTECH_HEADER and re.search(r"^\s*\d*#.*#", text, re.MULTILINE))


def read(text: str, draft: bool = False) -> SnakeLevel:
    if len(text.lstrip("\n")) > MAX_CHARACTERS:
        raise InputError(f"it is past the limit of {MAX_CHARACTERS:,} characters for a Snakebird level")
    for sign, reader in _READERS.items():
        if sign.search(text):
            return reader(text, draft)
    raise InputError(
        "not a Snakebird level: expected a line 'snakebird format 1', 'snake20x16' or 'Level: name', "
        "or an Anhinga string"
    )
