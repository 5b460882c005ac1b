"""The `agent-N.csv` logs of PathOS and PathOS+, as Traces."""

import csv
from pathlib import Path

import numpy as np

from levelscope.formats.text import read_text
from levelscope.model.trace import Trace
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike, name_of


def read_pathos(log: PathLike, *, mirror_x: bool = False) -> Trace:
    """A PathOS log as a Trace. Unity's glTF exporters mirror x, so use `mirror_x` to lay it over an exported level.

    Its signals are `interactions` (how many since the moment before) and, from PathOS+, `heading` and `health`.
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
