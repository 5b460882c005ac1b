"""Sokoban collections (`.xsb`, `.sok`): levels, with any titles and comments between them."""

import re
from functools import lru_cache
from itertools import groupby

from levelscope.model.puzzles import Flaw, Grid, fault, require_size
from levelscope.runtime.errors import InputError, naming

_ROW = re.compile(r"[-_ #@+$*.]+")
_RUN_LENGTH_ROWS = re.compile(r"(?=.*#)(?=.*[\d|])(?:\d{0,2}[-_ #@+$*.|])+")
_WALLED = re.compile(r"\s*#.*#")
_KEY = re.compile(r"(title|author|date|comment[\w-]*):", re.IGNORECASE)
_FLOORS = str.maketrans("-_", "  ")

Rows = list[tuple[int, str]]  # Each with its line's number.


@lru_cache(maxsize=2)  # Each level of a collection would split it again.
def split(text: str) -> list[Rows]:
    """The levels of a collection."""
    lines = [row for number, line in enumerate(text.split("\n"), 1) for row in _rows_of(number, line.rstrip())]
    runs = [list(run) for is_level, run in groupby(lines, lambda row: _is_row(row[1])) if is_level]
    return [run for run in runs if len(run) > 1 or "@" in run[0][1] or "+" in run[0][1]]


@lru_cache(maxsize=2)
def titles(text: str) -> list[str]:
    """Each level's name: that of a `Title:` line under it, or else the line of text over it."""
    lines, levels, names = text.split("\n"), split(text), []
    ends = [0, *(rows[-1][0] for rows in levels)]
    starts = [*(rows[0][0] - 1 for rows in levels), len(lines)]
    for number in range(len(levels)):
        over = [line.strip("; \t") for line in lines[ends[number] : starts[number]] if not _KEY.match(line)]
        under = lines[ends[number + 1] : starts[number + 1]]
        stated = [line.partition(":")[2].strip() for line in under if line.lower().startswith("title:")]
        names.append(next(filter(None, [*stated, *reversed(over)]), ""))
    return names


def _is_row(line: str) -> bool:
    """A row with a slip in it still counts, so that the slip is reported and the level is not cut in two."""
    return bool(_ROW.fullmatch(line) or (len(line) < 200 and _WALLED.fullmatch(line)))


def _rows_of(number: int, line: str) -> Rows:
    if len(line) > 10_000 or not _RUN_LENGTH_ROWS.fullmatch(line) or line.count("#") < 2 - line[0].isdigit():
        return [(number, line)]
    expanded = re.sub(r"(\d+)(.)", lambda run: run[2] * int(run[1]), line)
    return [(number, row) for row in expanded.split("|")]


def read(text: str, draft: bool = False, number: int = 1) -> Grid:
    """The level with this number in the file, counting from 1. Floor is a space."""
    levels = split(text)
    if not levels:
        raise InputError("there is no Sokoban level in it")
    if not 1 <= number <= len(levels):
        raise InputError(f"level must be from 1 to {len(levels)}, not {number}")
    rows = levels[number - 1]
    width = max(len(line) for _, line in rows)
    with naming(f"line {rows[0][0]}, column 1"):
        require_size(width, len(rows))
    for line_number, line in rows:
        if slip := re.search(r"[^-_ #@+$*.]", line):
            raise fault((line_number, slip.start() + 1), f"{slip[0]!r} is not a tile")
    level = Grid(tuple(line.translate(_FLOORS).ljust(width) for _, line in rows))
    if not draft and (found := flaw(level)):
        x, y = found.cell or (0, 0)
        raise fault((rows[y][0], x + 1), found.reason)
    return level


def flaw(level: Grid) -> Flaw | None:
    players, boxes, goals = level.find("@+"), level.find("$*"), level.find(".*+")
    if not players:
        return Flaw("the level has no player")
    if len(players) > 1:
        return Flaw("the level has a second player", players[1])
    if not boxes:
        return Flaw("the level has no box")
    if len(boxes) != len(goals):
        return Flaw(f"the numbers of boxes ({len(boxes)}) and goals ({len(goals)}) differ")
    return None


def write(level: Grid) -> str:
    """Floor is a dash where spaces would lose a row or column."""
    framed = all(row.strip() for row in level.rows) and any(row[-1] != " " for row in level.rows)
    return "".join((row.rstrip() if framed else row.replace(" ", "-")) + "\n" for row in level.rows)
