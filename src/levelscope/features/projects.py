"""The levels of a whole project: a game's folder, or one file that holds several."""

import os
from collections.abc import Iterator
from pathlib import Path

from levelscope.features.pack import in_natural_order
from levelscope.features.subject import WALKABLE, known_formats
from levelscope.formats.registry import format_by_name
from levelscope.runtime.errors import InputError

_MOST_FILES = 100_000  # that are looked at
_NOT_ENTERED = ("node_modules", "target", "build", "__pycache__")


class TooManyFilesError(InputError):
    """A folder is too large to look through for levels."""


def levels_of(path: Path) -> list[tuple[Path, str]]:
    """Each level's file, and its entry in a file of several. There are none for a path that is one level."""
    found = format_by_name(path, known_formats(WALKABLE))
    if path.is_dir() and (found is None or found.levels_in or not found.entries):
        files = sorted(_level_files(path), key=lambda file: in_natural_order(file.as_posix()))
        return [level for file in files for level in levels_of(file) or [(file, "")]]
    names = found.entries(path) if found and found.entries else []
    are_distinct = len(set(names)) == len(names) and all(name and not name.isdecimal() for name in names)
    return [(path, name if are_distinct else str(number)) for number, name in enumerate(names, 1)] if names[1:] else []


def main_level_of(path: Path, levels: list[tuple[Path, str]]) -> int | None:
    """The index of the level that a project's own path opens as, if it is one of its `levels`."""
    found = format_by_name(path, known_formats(WALKABLE))
    if found is None or found.joins_entries:
        return None
    if found.main_file is None:
        return 0
    main = found.main_file(path).resolve()
    return next((index for index, (file, _) in enumerate(levels) if file.resolve() == main), None)


def _level_files(top: Path) -> Iterator[Path]:
    """An engine's project lists its own. Anywhere else, the files of level editors count, and plain models do not."""
    seen, formats = 0, list(known_formats(WALKABLE))
    editors = [one for one in formats if one.is_an_editors]
    for name, folders, files in os.walk(top):
        if (seen := seen + len(files)) > _MOST_FILES:
            raise TooManyFilesError(f"{top}: it has more than {_MOST_FILES:,} files; name a project's own folder")
        if found := format_by_name(Path(name), formats):
            folders.clear()
            yield from found.levels_in(Path(name)) if found.levels_in else [Path(name)] if found.entries else ()
            continue
        folders[:] = [one for one in folders if not one.startswith(".") and one not in _NOT_ENTERED]
        paths = (Path(name, file) for file in files if not file.startswith("."))
        yield from (path for path in paths if format_by_name(path, editors))


def game_holding(path: Path) -> Path | None:
    """The folder of the engine's project that a file is in."""
    engines = [one for one in known_formats(WALKABLE) if one.levels_in and format_by_name(path, [one])]
    return next((folder for folder in path.parents if format_by_name(folder, engines)), None)
