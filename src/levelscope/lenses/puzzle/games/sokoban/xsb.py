"""Sokoban collections (`.xsb`, `.sok`, `.slc`): levels, with any titles and comments between them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import dropwhile, groupby, pairwise
from xml.etree import ElementTree

from levelscope.model.puzzles import DIRECTIONS, Cell, Flaw, Grid, fault, require_size
from levelscope.runtime.errors import InputError, naming

_TILES = "-_ #@+$*.pPbB"
_ROW = re.compile(rf"[-_ #@+$*.]+|(?=.*#)[{_TILES}]+")
_RUN_LENGTH_ROWS = re.compile(rf"(?=.*#)(?=.*[\d|(])(?:\d{{0,2}}[{_TILES}|(]|\))+")
_COMMENT = re.compile(r"\s*(;|::)")
_MAX_LINE = 10_000
_WITH_A_SLIP = re.compile(rf"\s*#.*#|[-_ ]*#[{_TILES}]+[#@+$*.][^{_TILES}][{_TILES}]*")
_KEY = re.compile(r"(title|author|date|comment[\w-]*):", re.IGNORECASE)
_CREDIT = re.compile(r"[;:\s]*(author|copyright)\b", re.IGNORECASE)
_AS_USUAL = str.maketrans("-_pPbB", "  @+$*")

Rows = list[tuple[int, str]]  # Each with its line's number.


@lru_cache(maxsize=2)  # Each level of a collection would split it again.
def split(text: str) -> list[Rows]:
    """The levels of a collection. A line in the midst of one stays in it, to be reported, unless it is a comment."""
    if _is_slc(text):
        return [rows for _, rows in _slc_levels(text)]
    lines = [row for number, line in enumerate(text.split("\n"), 1) for row in _rows_of(number, line.rstrip())]
    levels, between = list[Rows](), Rows()
    for is_level, some in groupby(lines, lambda row: _is_row(row[1])):
        rows = list(some)
        if not is_level:
            between = [row for row in rows if row[1] and not _COMMENT.match(row[1])]
        elif _has(rows, "#@+"):  # Or else it is a rule under a title.
            if levels and _is_cut(levels[-1], rows):
                levels[-1] += between + rows
            else:
                levels.append(rows)
    with_pieces = [rows for rows in levels if _has(rows, "@+$*") and not _is_banner(rows)]
    return with_pieces or [rows for rows in levels if len(rows) > 1]


def _has(rows: Rows, tiles: str) -> bool:
    return any(set(tiles).intersection(line.translate(_AS_USUAL)) for _, line in rows)


def _is_banner(rows: Rows) -> bool:
    """Words in a frame of wall signs."""
    return not any(set(line) & set("@$") for _, line in rows) and any(
        re.search("[ac-oq-z]{2}", line) for _, line in rows
    )


def _is_cut(upper: Rows, lower: Rows) -> bool:
    """Whether two blocks of rows are parts of one level: they lie close, and neither is a level by itself."""
    players = [
        [(found.start(), y) for y, (_, line) in enumerate(rows) for found in re.finditer("[@+pP]", line)]
        for rows in (upper, lower)
    ]
    if lower[0][0] - upper[-1][0] > 3 or all(players) or _is_banner(upper) or _is_banner(lower):
        return False
    return all(
        _edges_reached([line for _, line in rows], at[0])
        for rows, at in zip((upper, lower), players, strict=True)
        if at
    )


def _is_slc(text: str) -> bool:
    return "<SokobanLevels" in text[:2000]


@lru_cache(maxsize=2)
def _slc_levels(text: str) -> list[tuple[str, Rows]]:
    """The title and the rows of each level in an XML collection."""
    if "<!ENTITY" in text:
        raise InputError("it declares XML entities, which a level collection has no use for")
    try:
        levels = list(ElementTree.fromstring(text.lstrip()).iterfind(".//{*}Level"))
    except ElementTree.ParseError as error:
        raise InputError(f"it is not whole XML ({error})") from error
    numbers = (number for number, line in enumerate(text.split("\n"), 1) for _ in re.findall("<L[ />]", line))
    found = [
        (level.get("Id", ""), [(next(numbers, 1), (row.text or "").rstrip()) for row in level.iterfind("{*}L")])
        for level in levels
    ]
    return [(title, rows or [(1, " ")]) for title, rows in found]


@lru_cache(maxsize=2)
def titles(text: str) -> list[str]:
    """Each level's name: that of a `Title:` line under it, or else the line of text over it."""
    if _is_slc(text):
        return [title for title, _ in _slc_levels(text)]
    lines, levels, names = text.split("\n"), split(text), []
    ends = [0, *(rows[-1][0] for rows in levels)]
    starts = [*(rows[0][0] - 1 for rows in levels), len(lines)]
    for number in range(len(levels)):
        over = [line.strip("; \t") for line in lines[ends[number] : starts[number]] if not _KEY.match(line)]
        under = lines[ends[number + 1] : starts[number + 1]]
        stated = [line.partition(":")[2].strip() for line in under if line.lower().startswith("title:")]
        names.append(next(filter(None, [*stated, *reversed(over)]), ""))
    return names


def remarks(text: str, number: int) -> tuple[list[str], list[str]]:
    """The lines of text over a level and under it. One that names no author gets the collection's."""
    if _is_slc(text):
        return [], _slc_remarks(text, number)
    lines, levels = text.split("\n"), split(text)
    if not 1 <= number <= len(levels):
        return [], []
    edges = [0, *(edge for rows in levels for edge in (rows[0][0] - 1, rows[-1][0])), len(lines)]
    before, inside, after = (lines[start:end] for start, end in pairwise(edges[2 * number - 2 : 2 * number + 2]))
    over = [*before[_keyed(before) if number > 1 else 0 :], *filter(_COMMENT.match, inside)]
    under = after[: _keyed(after)] if number < len(levels) else after
    if not any(map(_CREDIT.match, over + under)):
        under = [*filter(_CREDIT.match, lines[: edges[1]]), *under]
    over, under = ([line for line in some if not _is_row(line.rstrip())] for some in (over, under))
    return list(dropwhile(lambda line: not line.strip(), over)), "\n".join(under).rstrip().splitlines()


def _keyed(between: list[str]) -> int:
    """How many of the lines between two levels are the first's: all up to the last such as `Author:`."""
    return max((count for count, line in enumerate(between, 1) if _KEY.match(line)), default=0)


def _slc_remarks(text: str, number: int) -> list[str]:
    title, root = _slc_levels(text)[number - 1][0], ElementTree.fromstring(text.lstrip())
    owners = [root.findall(".//{*}Level")[number - 1], *root.iterfind("{*}LevelCollection")]
    author = next(filter(None, (one.get("Copyright") for one in owners)), "")
    return [f"{key}: {' '.join(value.split())}" for key, value in (("Title", title), ("Author", author)) if value]


def _is_row(line: str) -> bool:
    """A row with a slip in it still counts, so that the slip is reported and the level is not cut in two."""
    return bool(_ROW.fullmatch(line) or (len(line) < 200 and _WITH_A_SLIP.fullmatch(line)))


def _rows_of(number: int, line: str) -> Rows:
    """A count repeats the tile or the bracketed group after it, and a bar ends a row. A comment may follow a row."""
    if "#" in (row := line.partition(";")[0].rstrip()) and _ROW.fullmatch(row):
        return [(number, row)]
    if len(line) > _MAX_LINE or not _RUN_LENGTH_ROWS.fullmatch(line) or not re.search(r"#.*#|\d\(?#", line):
        return [(number, line)]
    expanded, groups = re.sub(r"(\d+)([^\d(])", lambda run: run[2] * int(run[1]), line), 1
    while groups and len(expanded) <= _MAX_LINE:
        expanded, groups = re.subn(r"(\d*)\(([^()]*)\)", lambda run: run[2] * int(run[1] or 1), expanded)
    return [(number, row) for row in expanded.removesuffix("|").split("|")]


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
        if slip := re.search(f"[^{_TILES}]", line):
            raise fault((line_number, slip.start() + 1), f"{slip[0]!r} is not a tile")
    level = Grid(tuple(line.translate(_AS_USUAL).ljust(width) for _, line in rows))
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
    if gap := _outside_reached(level.rows, players[0]):
        return Flaw("the walls are open here, so the player could walk round the outside; check each row's indent", gap)
    return None


def _outside_reached(rows: Sequence[str], player: Cell) -> Cell | None:
    """A cell outside the walls that the player can get to. A hole in a wall along the picture's edge leads nowhere."""
    drawn = [row.strip() for row in rows if row.strip()]
    framed = sum(len(row) > 1 and row[0] == row[-1] == "#" for row in drawn)
    if len(drawn) < 3 or framed < 0.75 * len(drawn) or "##" not in drawn[0] or "##" not in drawn[-1]:
        return None
    columns = ["".join(column) for column in zip(*rows, strict=True)]
    has_outside = sum(row[end] != "#" for row in (rows[0], rows[-1]) for end in (0, -1)) > 1

    def is_past_walls(line: str, place: int) -> bool:
        return "#" not in line[:place] or "#" not in line[place:]

    edges = _edges_reached(rows, player)
    return next(
        ((x, y) for x, y in edges if has_outside or (is_past_walls(rows[y], x) and is_past_walls(columns[x], y))), None
    )


def _edges_reached(rows: Sequence[str], player: Cell) -> list[Cell]:
    """The cells on the picture's edge that the player can get to. A box on a goal may stand in for a wall."""
    queue, seen, edges = [player], {player}, []
    for x, y in queue:
        if y in (0, len(rows) - 1) or x == 0 or x >= len(rows[y]) - 1:
            edges.append((x, y))
            continue
        for beside in ((x + across, y + down) for across, down in DIRECTIONS.values()):
            if beside not in seen and rows[beside[1]][beside[0] : beside[0] + 1] not in ("#", "*"):
                seen.add(beside)
                queue.append(beside)
    return edges


def write(level: Grid) -> str:
    """Floor is a dash where spaces would lose a row or column."""
    framed = all(row.strip() for row in level.rows) and any(row[-1] != " " for row in level.rows)
    return "".join((row.rstrip() if framed else row.replace(" ", "-")) + "\n" for row in level.rows)
