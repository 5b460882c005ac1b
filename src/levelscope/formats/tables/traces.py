"""Plays over time, as Traces: tables of signals, tables of positions, and the logs of PathOS and PathOS+."""

import csv
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from levelscope.formats.tables.table import Table, TableSource, files_among, read_table
from levelscope.formats.text import plain_name, read_text
from levelscope.model.props import MAX_COORDINATE
from levelscope.model.trace import Trace
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming, unknown
from levelscope.runtime.files import PathLike, name_of

_TIMES = ("time", "seconds", "second", "time_s", "t")
TABLE_ENDINGS = (".csv", ".tsv")
_PLAYER, _GROUPS = "player", ("group", "build")
_TRUE, _FALSE = {"true", "yes"}, {"false", "no", ""}


def read_signals(source: TableSource) -> Trace:
    """Columns x, y and z are the position, `room` has numbers or names, and one of true and false is an event."""
    return _trace_of(read_table(source))


class Player(NamedTuple):
    trace: Trace
    group: str


def read_plays(sources: Sequence[TableSource | Trace], by: str | None) -> tuple[list[Player], bool]:
    """The plays in some tables and folders of tables, and whether they are of named players.

    Their groups come from the column `by`, or else from the folders, or from the tables that hold many players.
    """
    players, is_crowd = list[Player](), len(sources) > 1
    if not sources:
        raise InputError("there is no play to match")
    paths = [str(path) for path in files_among(*sources)]
    is_name_enough = len({name_of(Path(path)) for path in paths}) == len(paths)
    for number, source in enumerate(sources, 1):
        path = next(iter(files_among(source)), None)
        if isinstance(source, Trace):
            own, are_named = [Player(source, "")], False
        elif path and path.is_dir():
            if not (inside := _tables_in(path)):
                raise InputError(f"{path}: it holds no .csv or .tsv table")
            own, are_named = read_plays(inside, by)[0], True
        else:
            own, are_named = _players_in(source, by)
        label = f"table {number}" if path is None else name_of(path) if is_name_enough else str(path)
        is_a_group = are_named and len(sources) > 1 and (len(own) > 1 or bool(path and path.is_dir()))
        players += [one._replace(group=one.group or label) if is_a_group else one for one in own]
        is_crowd |= are_named
    return players, is_crowd


def _tables_in(folder: Path) -> list[Path]:
    """With the folders in it that hold tables."""

    def holds_plays(path: Path) -> bool:
        tables = path.glob("*.*") if path.is_dir() else [path]
        return not path.name.startswith(".") and any(one.suffix.lower() in TABLE_ENDINGS for one in tables)

    with naming(folder):
        return sorted(filter(holds_plays, folder.iterdir()), key=lambda path: path.name.casefold())


def _players_in(source: TableSource, by: str | None) -> tuple[list[Player], bool]:
    """A table's plays, in its order, and whether it names its players."""
    table = read_table(source)
    if by is not None and plain_name(by) not in table.header:
        raise InputError(f"{table.path}: {unknown('column', by, table.header)}")
    column = plain_name(by) if by else next((name for name in _GROUPS if name in table.header), None)
    if _PLAYER not in table.header:
        return [Player(_trace_of(table), next(filter(None, table.texts(column)), "") if column else "")], False
    names, rows = table.texts(_PLAYER), dict[tuple[str, str], list[int]]()
    if "" in names:
        raise InputError(f"{table.path}, line {table.lines[names.index('')]}: the row names no player")
    times, positions, signals = _columns_of(table, (_PLAYER, column))
    groups = table.texts(column) if column else [""] * len(names)
    keys = list(zip(_in_one_spelling(groups), _in_one_spelling(names), strict=True))
    if len(set(zip(keys, times.tolist(), strict=True))) < len(keys):  # Then "ab" and "aB" are two players.
        keys = list(zip(groups, names, strict=True))
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    # Where a table writes "no", a player whose cells are all blank lacks the event. Otherwise blank means no.
    events = {key: np.array(table.texts(key)) != "" for key, values in signals.items() if values.dtype == np.bool_}
    is_stated, players = {key: stated for key, stated in events.items() if (stated & ~signals[key]).any()}, []
    for (group, name), own in rows.items():
        _require_rising(table, times, own)
        kept = {
            key: values[own] for key, values in signals.items() if key not in is_stated or is_stated[key][own].any()
        }
        players.append(Player(Trace(name, times[own], positions[own], kept), group))
    return players, True


def _in_one_spelling(names: list[str]) -> list[str]:
    """Names that differ only in letter case or a closing stop, each as it is first written."""
    first: dict[str, str] = {}
    spelt = {
        name: first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        for name in dict.fromkeys(names)
    }
    return [spelt[name] for name in names]


def _trace_of(table: Table) -> Trace:
    times, positions, signals = _columns_of(table)
    _require_rising(table, times, range(len(times)))
    return Trace(name_of(table.path), times, positions, signals)


def _require_rising(table: Table, times: Array, rows: Sequence[int]) -> None:
    if len(back := np.flatnonzero(np.diff(times[rows]) <= 0)):
        advice = "" if _PLAYER in table.header else "; a table of several plays needs a column named player"
        raise InputError(f"{table.path}, line {table.lines[rows[back[0] + 1]]}: time must rise from row to row{advice}")


def _columns_of(table: Table, left_out: Sequence[str | None] = ()) -> tuple[Array, Array, dict[str, Array]]:
    """The times, the positions and the signals."""
    path = table.path
    time = next((name for name in _TIMES if name in table.header), None)
    if time is None or not table.rows:
        raise InputError(f"{path}: it needs a column named time, in seconds, and rows of values")
    times = table.numbers(time)
    positions = np.column_stack([table.numbers(axis) if axis in table.header else 0 * times for axis in "xyz"])
    columns = {name: _signal(table, name) for name in table.header if name and name not in (time, *"xyz", *left_out)}
    return times, positions, {name: values for name, values in columns.items() if values is not None}


def _signal(table: Table, name: str) -> Array | None:
    texts = list(map(plain_name, table.texts(name)))
    if name == "room" and not all(text.isdecimal() for text in texts if text):
        return np.array(texts)
    if name == "room" or table.has_numbers(name):
        return table.numbers(name, gaps=True)
    return np.isin(texts, list(_TRUE)) if any(texts) and set(texts) <= _TRUE | _FALSE else None


@public
def read_pathos(log: PathLike, *, mirror_x: bool = False) -> Trace:
    """Read a log of PathOS or PathOS+.

    Args:
        log: An `agent-N.csv` file.
        mirror_x: Mirror its x, as Unity's glTF exporters do, to lay it over an exported level.

    Returns:
        A Trace. Its signals are `interactions`, which counts those since the moment before, and from PathOS+ also
        `heading` in degrees and `health`.

    Raises:
        InputError: The file is no PathOS log, or is damaged. The message gives the line.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("agent-1.csv").write_text("POSITION,0,1,0,1\\nPOSITION,2,3,0,1")
        >>> levelscope.read_pathos("agent-1.csv").positions.shape
        (2, 3)
    """
    path = Path(log)
    lines = read_text(path).split("\n")
    with naming(path):
        moments, interactions = _rows(lines)
    width = min(map(len, moments))
    table = np.array([row[:width] for row in moments])
    table = table[np.unique(table[:, 0], return_index=True)[1]]
    times, side = table[:, 0], -1 if mirror_x else 1
    counts = np.bincount(np.searchsorted(times, interactions).clip(max=len(times) - 1), minlength=len(times))
    signals = {"interactions": counts}
    # Old logs hold three parts of a quaternion in place of degrees, which leave the heading open.
    if width >= 7 and abs(table[:, 4:7]).max() > 1:
        signals["heading"] = side * (180 - table[:, 5]) % 360
    if width >= 8:
        signals["health"] = table[:, 7]
    return Trace(name_of(path), times, table[:, 1:4] * (side, 1, 1), signals)


def _rows(lines: list[str]) -> tuple[list[list[float]], list[float]]:
    first = next((line.strip('" ').upper() for line in lines if line.strip('" ').upper().startswith("POSITION")), None)
    if first is None:
        raise InputError("it has no POSITION rows, so it is not a PathOS log")
    separator = next((mark for mark in ";\t" if mark in first), ",")
    moments, interactions = [], []
    for number, line in enumerate(lines, 1):
        try:
            row = next(csv.reader([line.rstrip(f"{separator} ")], delimiter=separator))
            kind, *cells = [cell.strip() for cell in row] or [""]
            if kind.upper() == "POSITION":
                moments.append([float(cell.replace(",", ".")) for cell in cells])
                if not 4 <= len(cells) <= 8 or not (np.abs(moments[-1]) < 1e9).all():
                    raise ValueError(line)
            elif kind.upper() == "INTERACTION":
                interactions.append(float(cells[0].replace(",", ".")))
            elif kind.upper() != "HEADER" and len(cells) >= 4 and (moments or kind):
                raise ValueError(line)
        except (ValueError, IndexError, csv.Error) as error:
            cause = "it may be cut short, or have decimal commas between commas"
            raise InputError(f"line {number}: {line[:60]!r} is not a row of a PathOS log; {cause}") from error
    if not moments:
        raise InputError("it has no POSITION rows, so it is not a PathOS log")
    return moments, interactions


def read_walk(source: TableSource) -> Trace:
    for path in files_among(source):
        if re.search(r'^\W*POSITION"?\s*[,;\t]\W*\d', read_text(path), re.MULTILINE | re.IGNORECASE):
            return read_pathos(path)
    path = read_table(source, required=("x", "y", "z")).path
    walk = read_signals(source)
    if len(walk.times) < 2:
        raise InputError(f"{path}: a walk needs at least two rows")
    if abs(walk.positions).max() > MAX_COORDINATE:
        raise InputError(f"{path}: a position is past the limit of {MAX_COORDINATE:,.0f}")
    return walk
