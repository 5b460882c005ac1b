"""Numbers, places, lists and tables, as messages and reports show them."""

import math
import numbers
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence


def readable(value: object) -> str:
    """A number with about three figures and thousands separators, a dash for a missing one, or else plain text."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, numbers.Integral) or (isinstance(value, float) and abs(value) >= 999):
        return f"{value:,.0f}"
    return f"{value:.3g}" if isinstance(value, float) else str(value)


class EditorPoint(tuple[float, float, float]):
    """An x, y, z, as JSON gives it. On a 2D level it also has the two numbers that the level's editor shows."""

    in_editor: tuple[float, ...] | None = None


def place(position: Iterable[float]) -> str:
    """A position as it would be typed into an option."""
    if isinstance(position, EditorPoint) and position.in_editor:
        position = [round(part, 1) for part in position.in_editor]
    return ",".join(f"{round(float(part), 3) + 0.0:.12g}" for part in position)


def counted(number: int, noun: str) -> str:
    """Such as `1 door` or `1,200 doors`."""
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def tallied(names: Iterable[str], most: int = 8) -> str:
    """As `listed`, with each name once: `Coin x 12, Key`."""
    return listed([f"{name} x {count:,}" if count > 1 else name for name, count in Counter(names).items()], most)


def gathered_notes(notes_by_level: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """Each note once, after the levels that have it."""
    levels: dict[str, list[str]] = {}
    for name, notes in notes_by_level:
        for note in notes:
            levels.setdefault(note, []).append(name)
    return [f"{listed(list(dict.fromkeys(names)), 3)}: " + note for note, names in levels.items()]


def table_lines(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A table for a terminal. Columns of text are set left, and all others right."""
    rows = list(rows)
    lines = [*([header] if header else []), *([readable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = ["<" if all(isinstance(row[column], str) for row in rows) else ">" for column in range(len(widths))]
    for line in lines:
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True)).rstrip()


def one_line(text: str) -> str:
    """A name from a file, which must not break the line that it stands in."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)
