"""A table of signals over time, as a Trace: a time column in seconds, and a column for each signal."""

from pathlib import Path

import numpy as np

from levelscope.formats.table import Table, read_table
from levelscope.formats.text import plain_name
from levelscope.model.trace import Trace
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import name_of

_TIMES = ("time", "seconds", "second", "time_s", "t")
_TRUE, _FALSE = {"true", "yes"}, {"false", "no", ""}


def read_signals(path: Path) -> Trace:
    """Columns x, y and z are the position, `room` has numbers or names, and one of true and false is an event."""
    table = read_table(path)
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
