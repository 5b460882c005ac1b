"""Tables as people and spreadsheets save them: any separator, a title above the header, empty rows, decimal commas."""

import csv
import io
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeGuard, cast, runtime_checkable

import numpy as np

from levelscope.formats.text import plain_name, read_text
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t| "
_LINES_TO_FIND_HEADER = 50
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_MAYBE_THOUSANDS_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]+,\d+")
_GROUPING = {
    sign: (
        re.compile(rf"[-+]?[1-9]\d{{0,2}}(([{sign}]\d{{3}})+[{point}]\d+|([{sign}]\d{{3}}){{2,}})"),
        re.compile(rf"[-+]?\d{{1,3}}([{sign}]\d{{3}})*([{point}]\d+)?"),
    )
    for sign, point in (",.", ".,")
}
_TOTALS = {"total", "totals", "grand_total"}
_SUMMARIES = _TOTALS | {"sum", "average", "mean"}  # These could name a generator or a survey's item, but no point.


@runtime_checkable
class DataFrameLike(Protocol):
    """Stands for a pandas DataFrame, as pandas is slow to load."""

    def to_csv(self) -> Any: ...

    def iterrows(self) -> Any: ...


TableSource: TypeAlias = PathLike | DataFrameLike


@dataclass(frozen=True)
class Table:
    path: Path  # For a DataFrame, only a name.
    separator: str
    header: list[str]  # plain names
    rows: list[list[str]]
    lines: list[int]  # Each row's line in the file.

    def texts(self, name: str) -> list[str]:
        if self.header.count(name) > 1:
            raise InputError(f"{self.path}: two columns are named {name!r}")
        column = self.header.index(name)
        return [row[column] if column < len(row) else "" for row in self.rows]

    def numbers(self, name: str, *, gaps: bool = False) -> Array:
        """A column as floats. With `gaps`, an empty cell is NaN."""
        written = self.texts(name)
        texts = _ungrouped(written)
        with_comma = [text for text in texts if "," in text]
        if with_comma and self.separator != ";" and all(_MAYBE_THOUSANDS.fullmatch(text) for text in with_comma):
            cause = "may have a decimal comma or a thousands separator; write it without the comma"
            raise self._fault(texts.index(with_comma[0]), name, cause)
        with_point = next(filter(_MAYBE_THOUSANDS_POINT.fullmatch, texts), None) if texts == written else None
        if with_point and self._has_decimal_commas:
            cause = "may have a thousands separator, as the table has decimal commas; write it without the point"
            raise self._fault(texts.index(with_point), name, cause)
        values = np.array([_number(text) for text in texts])
        for row in np.flatnonzero(~np.isfinite(values)):
            if not (gaps and is_gap(texts[row])):
                raise self._fault(int(row), name, "is not a number")
        return values

    def has_numbers(self, name: str) -> bool:
        return any(math.isfinite(_number(text)) for text in _ungrouped(self.texts(name)))

    @cached_property
    def _has_decimal_commas(self) -> bool:
        return any("," in cell and _DECIMAL_COMMA.fullmatch(cell) for row in self.rows for cell in row)

    def _fault(self, row: int, name: str, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}, column {name}: {self.texts(name)[row]!r} {cause}")


def is_frame(source: object) -> TypeGuard["pd.DataFrame"]:
    return isinstance(source, DataFrameLike)


def files_among(*sources: object) -> list[Path]:
    return [Path(source) for source in sources if isinstance(source, str | os.PathLike)]


def read_table(source: TableSource, required: Sequence[str] = (), *, unquoted: str = "") -> Table:
    """Read a table whose header has the `required` columns. With none, the header is the first full-width row.

    A closing row of totals is left out. The column named `unquoted` may have bare separators in its text.
    """
    if is_frame(source):
        has_labels = any(source.index.names) or source.index.inferred_type == "string"
        labels = [name or "name" for name in source.index.names]
        path, text = Path("the table"), source.to_csv(index=has_labels, index_label=labels if has_labels else False)
    else:
        path = Path(cast(PathLike, source))
        text = read_text(path)
    head = "\n".join(text.split("\n", _LINES_TO_FIND_HEADER)[:_LINES_TO_FIND_HEADER])
    found = [(*top, sep) for sep in _SEPARATORS if (top := _find_header(_rows(path, head, sep), required))]
    if not found:
        wanted = f"with the columns {', '.join(required)}" if required else "above rows of values"
        raise InputError(f"{path}: found no header row {wanted}")
    header_line, names, separator = max(found, key=lambda header: (header[2] != " ", len(header[1])))
    body = [(line, row) for line, row in _rows(path, text, separator) if line > header_line and row != names]
    header = list(map(plain_name, names))
    closing_words = _SUMMARIES if "x" in required else _TOTALS
    while body and plain_name(next(filter(None, body[-1][1]))) in closing_words:
        body.pop()
    for line, row in body:
        if len(row) > len(names) and unquoted and unquoted in header:
            cells = slice(header.index(unquoted), header.index(unquoted) + len(row) - len(names) + 1)
            row[cells] = [f"{separator} ".join(row[cells])]
        if len(row) > len(names):
            raise InputError(f"{path}, line {line}: {len(row)} values under a header of {len(names)} columns")
    return Table(path, separator, header, [row for _, row in body], [line for line, _ in body])


def _rows(path: Path, text: str, separator: str) -> list[tuple[int, list[str]]]:
    """Each row that holds something, with its line, and without empty cells at its end."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (len(cells) == 1 and cells[0].startswith("#")):
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error
    return rows


def _find_header(rows: list[tuple[int, list[str]]], required: Sequence[str]) -> tuple[int, list[str]] | None:
    widest = max((len(row) for _, row in rows), default=0)
    for line, row in rows:
        if required:
            if set(required) <= {plain_name(cell) for cell in row}:
                return line, row
        elif len(row) == widest > 1 and all(math.isnan(_number(cell)) for cell in row):
            return line, row
    return None


def _ungrouped(texts: list[str]) -> list[str]:
    """Without thousands separators, if one of the numbers, such as 1,200.5, shows which sign that is."""
    for sign, (telling, grouped) in _GROUPING.items():
        if any(sign in text and telling.fullmatch(text) for text in texts):
            return [text.replace(sign, "").replace(",", ".") if grouped.fullmatch(text) else text for text in texts]
    return texts


def is_gap(text: str) -> bool:
    """Whether a cell is empty, or says that it has no value."""
    return plain_name(text) in ("", "na", "n_a", "nan", "null")


def _number(text: str) -> float:
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def read_points(source: TableSource) -> Array:
    """The [n, 3] values of a table's columns x, y and z."""
    table = read_table(source, required=("x", "y", "z"))
    if not table.rows:
        raise InputError(f"{table.path}: it has a header but no points")
    return np.stack([table.numbers(axis) for axis in "xyz"], axis=1)
