"""Changes to a level's side file. Each keeps all else that is in it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from levelscope.formats.settings.markup import EXACTLY, Markup, side_file_of
from levelscope.formats.settings.side_file import FORMAT_VERSION, SideFile, model_of
from levelscope.formats.settings.toml import read_toml, validated
from levelscope.formats.text import plain_name, read_text
from levelscope.model.axes import Z_UP
from levelscope.model.props import Prop
from levelscope.runtime.files import require_outside_worlds, write_atomically

_PLACE_KEYS = ("start", "end", "area", "from", "to", "by", "at")


@contextmanager
def editing(path: Path, section: str = "") -> Iterator[Any]:
    """A side file or a project's settings as a TOML document, which is written back with its comments and its spelling.

    With a `section`, it is only the table for the level of that name.
    """
    require_outside_worlds(path)
    if path.exists():
        read_toml(path, model_of(path))
    document = tomlkit.parse(read_text(path) if path.exists() else f"format_version = {FORMAT_VERSION}\n")
    table: Any = document
    if section:
        levels = document.setdefault(as_written(document, "levels"), tomlkit.table(is_super_table=True))
        levels.setdefault(name := as_written(levels, section), tomlkit.table())
        table = levels[name]
    yield table
    validated(document.unwrap(), model_of(path))
    write_atomically(path, document.as_string())


def as_written(table: Mapping[str, Any], key: str) -> str:
    return next((written for written in table if plain_name(written) == plain_name(key)), key)


def write_marks(
    level: Path,
    tags: Mapping[str, Sequence[str]],
    start: Sequence[float] | None,
    end: Sequence[float] | None,
    renamed: Mapping[str, str],
    section: str = "",
) -> Path:
    """Change a level's side file, and keep all else in it. Objects that it tags by exact name may be `renamed`."""
    with editing(side_file_of(level), section) as document:
        for key, position in (("start", start), ("end", end)):
            if position is not None:
                document[as_written(document, key)] = _rounded(position)
        table = document.setdefault(as_written(document, "tags"), {}) if tags or renamed else {}
        for name in (name for name in renamed if EXACTLY + name in table):
            table.setdefault(EXACTLY + renamed[name], table.pop(EXACTLY + name))
        for name, given in tags.items():
            table.pop(EXACTLY + name, None)  # Later entries win.
            table[EXACTLY + name] = [given] if isinstance(given, str) else list(given)
    return side_file_of(level)


def write_object(level: Path, section: str, prop: Prop) -> None:
    """Add an upright box to a level's side file."""
    with editing(side_file_of(level), section) as document:
        entry = {"name": prop.name, "at": _rounded(prop.at), "size": _rounded(prop.size), "tags": list(prop.tags)}
        document.setdefault(key := as_written(document, "objects"), tomlkit.aot())
        document[key].append(entry)


def write_move(level: Path, section: str, name: str, to: Sequence[float]) -> None:
    """Say in a level's side file where the middle of an object's base goes."""
    with editing(side_file_of(level), section) as document:
        document.setdefault(as_written(document, "moved"), {})[name] = _rounded(to)


def _rounded(numbers: Sequence[float]) -> list[float]:
    return [round(float(part), 3) for part in numbers]


def write_settings(level: Path, settings: Mapping[str, Any]) -> None:
    """Set keys of a level's side file. A setting of None is taken out."""
    with editing(side_file_of(level)) as document:
        for key, value in settings.items():
            if value is None:
                document.pop(as_written(document, key), None)
            else:
                document[as_written(document, key)] = value


def write_scale_and_up(level: Path, scale: float | None, up: str | None) -> None:
    """Change either in a level's side file. Its places move with the level, unless they stand on its own terrain.

    `up` is only for a format whose usual up axis is y.
    """
    Markup(scale=scale, up=up)
    with editing(side_file_of(level)) as document:
        old = validated(document.unwrap(), SideFile)
        factor = 1 if scale is None else scale / abs(old.scale or 1)
        turn = None if up in (None, old.up or "y") else Z_UP.inward if up == "z" else Z_UP.outward

        def moved(value: Any) -> Any:
            if isinstance(value[0], list):
                return [moved(part) for part in value]
            if len(value) == 2:  # An editor's own pixels.
                return value
            turned = turn(list(value)) if turn and len(value) == 3 else value
            return [round(float(part) * factor, 6) for part in turned]

        for key, value in (("scale", scale), ("up", up)):
            if value is not None:
                document[as_written(document, key)] = value
        if old.terrain or (factor == 1 and turn is None):
            return
        for table, key in list(_places_in(document)):
            table[key] = moved(table[key])


def _places_in(document: Any) -> Iterator[tuple[Any, str]]:
    """The table and the key of each place, or list of places, in a side file."""
    lists = (document.get(as_written(document, key), []) for key in ("links", "regions", "movers", "objects"))
    for table in [document, *(table for tables in lists for table in tables)]:
        yield from ((table, key) for key in table if plain_name(key) in _PLACE_KEYS)
    moved = document.get(as_written(document, "moved"), {})
    yield from ((moved, name) for name in moved)
    for own in document.get(as_written(document, "levels"), {}).values():
        yield from _places_in(own)
