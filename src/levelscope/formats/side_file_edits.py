"""Changes to a level's side file. Each keeps all else that is in it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from levelscope.formats.markup import EXACTLY, Markup, side_file_of
from levelscope.formats.settings import read_toml, validated
from levelscope.formats.side_file import FORMAT_VERSION, SideFile
from levelscope.formats.text import plain_name, read_text
from levelscope.model.axes import LevelAxes
from levelscope.runtime.files import require_outside_worlds, write_atomically


@contextmanager
def _editing(level: Path) -> Iterator[Any]:
    """A level's side file as a TOML document, which is written back with its comments and its spelling."""
    path = side_file_of(level)
    require_outside_worlds(path)
    if path.exists():
        read_toml(path, SideFile)
    document = tomlkit.parse(read_text(path) if path.exists() else f"format_version = {FORMAT_VERSION}\n")
    yield document
    validated(document.unwrap(), SideFile)
    write_atomically(path, document.as_string())


def _as_written(table: Mapping[str, Any], key: str) -> str:
    return next((written for written in table if plain_name(written) == key), key)


def write_marks(
    level: Path,
    tags: Mapping[str, Sequence[str]],
    start: Sequence[float] | None,
    end: Sequence[float] | None,
    renamed: Mapping[str, str],
) -> Path:
    """Change a level's side file, and keep all else in it. Objects that it tags by exact name may be `renamed`."""
    with _editing(level) as document:
        for key, position in (("start", start), ("end", end)):
            if position is not None:
                document[_as_written(document, key)] = [round(float(part), 3) for part in position]
        table = document.setdefault(_as_written(document, "tags"), {}) if tags or renamed else {}
        for name in (name for name in renamed if EXACTLY + name in table):
            table.setdefault(EXACTLY + renamed[name], table.pop(EXACTLY + name))
        for name, given in tags.items():
            table.pop(EXACTLY + name, None)  # Later entries win.
            table[EXACTLY + name] = [given] if isinstance(given, str) else list(given)
    return side_file_of(level)


def write_settings(level: Path, settings: Mapping[str, Any], body: Mapping[str, float]) -> None:
    """Set keys of a level's side file, and of its `body` table. A setting of None is taken out."""
    with _editing(level) as document:
        for key, value in settings.items():
            if value is None:
                document.pop(_as_written(document, key), None)
            else:
                document[_as_written(document, key)] = value
        for key, value in body.items():
            table = document.setdefault(_as_written(document, "body"), {})
            table[_as_written(table, key)] = value


def write_scale_and_up(level: Path, scale: float | None, up: str | None) -> None:
    """Change either in a level's side file. Its places move with the level, unless they stand on its own terrain.

    `up` is only for a format whose usual up axis is y.
    """
    Markup(scale=scale, up=up)
    with _editing(level) as document:
        old = validated(document.unwrap(), SideFile)
        factor = 1 if scale is None else scale / (old.scale or 1)
        turn = None if up in (None, old.up or "y") else LevelAxes.Z_UP.inward if up == "z" else LevelAxes.Z_UP.outward

        def moved(value: Any) -> Any:
            if isinstance(value[0], list):
                return [moved(part) for part in value]
            turned = turn(list(value)) if turn and len(value) == 3 else value
            return [round(float(part) * factor, 6) for part in turned]

        for key, value in (("scale", scale), ("up", up)):
            if value is not None:
                document[_as_written(document, key)] = value
        if old.terrain or (factor == 1 and turn is None):
            return
        lists = (document.get(_as_written(document, key), []) for key in ("links", "regions", "movers"))
        for table in [document, *(table for tables in lists for table in tables)]:
            for key in [key for key in table if plain_name(key) in ("start", "end", "area", "from", "to", "by")]:
                table[key] = moved(table[key])
