"""A side file or a project's settings as single statements, each of which can be added, moved or taken out."""

import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from levelscope.formats.settings.markup import TRAITS
from levelscope.formats.settings.side_file import model_of
from levelscope.formats.settings.side_file_edits import as_written, editing
from levelscope.formats.settings.toml import read_toml
from levelscope.formats.text import plain_name, read_text
from levelscope.formats.understand.vocabulary import VOLUMES

PATTERN_LISTS = (*TRAITS, *VOLUMES, "roads")
_ENTRY_LISTS = ("links", "locks", "movers", "ends", "springs", "regions", "objects")
_TABLES = ("body", "tags", "moved")
_SINGLE = ("view", "start", "end", "area")  # The scale and the up axis are none, as places move with them.


class Statement(NamedTuple):
    """`value` is all that the key has, or one item of its list, or a table with one of its table's keys."""

    key: str
    value: Any


def statements_in(path: Path, section: str = "") -> list[Statement]:
    """With a `section`, those in the table for the level of that name."""
    if not path.exists():
        return []
    read_toml(path, model_of(path))
    table = tomllib.loads(read_text(path))
    if section:
        levels = table.get(as_written(table, "levels"), {})
        table = levels.get(as_written(levels, section), {})
    return [statement for written, value in table.items() for statement, _ in _parts(plain_name(written), value)]


def _parts(key: str, value: Any) -> Iterator[tuple[Statement, str | int | None]]:
    """Each statement under a key, with its place in the key's table or list."""
    if key in _SINGLE or (key in PATTERN_LISTS and isinstance(value, str)):
        yield Statement(key, value), None
    elif key in _TABLES:
        yield from (
            (Statement(key, {plain_name(name) if key == "body" else name: one}), name) for name, one in value.items()
        )
    elif key in PATTERN_LISTS:
        yield from ((Statement(key, one), index) for index, one in enumerate(value))
    elif key in _ENTRY_LISTS:
        entries = ({plain_name(name): part for name, part in one.items()} for one in value)
        yield from ((Statement(key, one), index) for index, one in enumerate(entries))


def restate(path: Path, section: str, removed: Iterable[Statement], added: Iterable[Statement]) -> None:
    """All else in the file stays as it is written."""
    with editing(path, section) as table:
        for statement in removed:
            _remove(table, statement)
        for statement in added:
            _add(table, statement)


def _remove(table: Any, statement: Statement) -> None:
    written = as_written(table, statement.key)
    parts = list(_parts(statement.key, table.unwrap()[written])) if written in table else []
    places = [place for one, place in parts if one == statement]
    if places and len(parts) == 1:
        del table[written]
    elif places:
        del table[written][places[0]]


def _add(table: Any, statement: Statement) -> None:
    key, value = statement
    written = as_written(table, key)
    if key in _SINGLE:
        table[written] = value
    elif key in _TABLES:
        table.setdefault(written, {})
        table[written].update(value)
    else:
        if isinstance(table.get(written), str):
            table[written] = [table[written]]
        table.setdefault(written, tomlkit.aot() if key in _ENTRY_LISTS else [])
        table[written].append(value)
