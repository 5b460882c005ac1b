"""Plays over time, as Traces: tables of signals, tables of positions, and the logs of PathOS and PathOS+."""

import csv
import re
from pathlib import Path

import numpy as np

from levelscope.formats.tables.table import Table, TableSource, files_among, read_table
from levelscope.formats.text import plain_name, read_text
from levelscope.model.props import MAX_COORDINATE
from levelscope.model.trace import Trace
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike, name_of

_TIMES = ("time", "seconds", "second", "time_s", "t")
_TRUE, _FALSE = {"true", "yes"}, {"false", "no", ""}


def read_signals(source: TableSource) -> Trace:
    """Columns x, y and z are the position, `room` has numbers or names, and one of true and false is an event."""
    table = read_table(source)
    path = table.path
    time = next((name for name in _TIMES if name in table.header), None)
    if time is None or not table.rows:
        raise InputError(f"{path}: it needs a column named time, in seconds, and rows of values")
    times = table.numbers(time)
    if len(back := np.flatnonzero(np.diff(times) <= 0)):
        raise InputError(f"{path}, line {table.lines[back[0] + 1]}: time must rise from row to row")
    positions = np.column_stack([table.numbers(axis) if axis in table.header else 0 * times for axis in "xyz"])
    columns = {name: _signal(table, name) for name in table.header if name and name not in (time, *"xyz")}
    return Trace(
        name_of(path), times, positions, {name: values for name, values in columns.items() if values is not None}
    )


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
