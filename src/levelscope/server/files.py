"""The gallery, and saving and watching for any document."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from levelscope.examples import PREFIX, example_path, examples
from levelscope.features.pack import in_natural_order
from levelscope.features.subject import entries_of, kind_of
from levelscope.formats.readers.dungeon import read_dungeon
from levelscope.formats.registry import FORMATS, KindOfLevel, first_bytes, format_by_name
from levelscope.formats.settings.markup import SIDE_FILE_ENDING
from levelscope.lenses.puzzle.registry import GAMES, as_game
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import encoded, write_atomically
from levelscope.server.calls import Tab, remote
from levelscope.server.sources import SKIPPED_FOLDERS, rest
from levelscope.server.workspace import NEW, REPLACED

MAX_LISTED, MAX_SEARCHED, MAX_DEPTH = 500, 20_000, 4
# The files that levels name: buffers, materials, pictures, heightmaps, tilesets, templates and Godot's resources.
_PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tga", ".gif", ".raw", ".r16")
_DATA_ENDINGS = (".bin", ".mtl", ".tsj", ".tx", ".tj", ".tiled-project", ".ldtkl", ".tres", ".res", ".import")
_PART_ENDINGS = (*_PICTURE_ENDINGS, *_DATA_ENDINGS, SIDE_FILE_ENDING)
_TILESET_ENDINGS = (".tsx", ".json", ".xml")  # Source code and settings have these too.


def _kind(tab: Tab, path: Path) -> KindOfLevel | None:
    return kind_of(path, tab.options.game)


def is_project(path: Path) -> bool:
    """Whether it is an engine's folder, or a file of several maps."""
    format = format_by_name(path, FORMATS)
    if format is None or format.kind != "world":
        return False
    if format.levels_in:
        return path.is_dir() or path.suffix == ".godot"
    with suppress(InputError):
        return len(entries_of(path)) > 1
    return False


def _listed_kind(tab: Tab, path: Path) -> KindOfLevel | Literal["project"] | None:
    found = _kind(tab, path)
    return "project" if found == "world" and is_project(path) else found


def _is_level_file(tab: Tab, path: Path) -> bool:
    """Whether it is a level, a file that levels name, or a dungeon that has no walls yet."""
    if _kind(tab, path) or path.name.lower().endswith(_PART_ENDINGS):
        return True
    if path.suffix.lower() in _TILESET_ENDINGS:
        return b"tilewidth" in first_bytes(path)
    with suppress(InputError):
        return path.suffix.lower() in (".txt", ".csv") and read_dungeon(path).tiles.size > 0
    return False


def require_level_file(tab: Tab, name: str, content: str | bytes, *, replaces: bool = True) -> None:
    """Refuse to write anything but a level's file, and to write over anything else."""
    path = tab.workspace.writable(name)
    if replaces and path.exists() and not (path.is_file() and _is_level_file(tab, path)):
        raise InputError(f"{name} is not a level, so the studio will not replace it; choose another name")
    with tempfile.TemporaryDirectory() as scratch, naming(name):
        trial = Path(scratch, path.name)
        trial.write_bytes(encoded(content))
        if not _is_level_file(tab, trial):
            raise InputError("it is not a level or a part of one, and the studio writes no other files")


def candidates(root: Path) -> Iterator[Path]:
    """The files and worlds under a folder, as far as the studio searches."""
    return islice(_walk(root), MAX_SEARCHED)


def _walk(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        here = Path(folder)
        shown = sorted(name for name in folders if name[0] != "." and name not in SKIPPED_FOLDERS)
        worlds = [name for name in shown if kind_of(here / name)]
        yield from (here / name for name in [*worlds, *sorted(name for name in names if name[0] != ".")])
        folders[:] = [name for name in shown if name not in worlds and len(here.relative_to(root).parts) < MAX_DEPTH]


def _own_levels(tab: Tab) -> Iterator[dict[str, Any]]:
    for path in candidates(tab.workspace.root):
        with suppress(InputError, OSError):  # A link that leads out, or a file that cannot be read, is not listed.
            if kind := _listed_kind(tab, tab.workspace.inside(path)):
                is_map = bool(format_by_name(path, (one for one in FORMATS if one.is_an_editors)))
                yield {"name": tab.workspace.name_of(path), "kind": kind, "is_map": is_map}


@remote()
def gallery(tab: Tab) -> dict[str, Any]:
    shipped = [{"name": PREFIX + name, "kind": _listed_kind(tab, path)} for name, path in examples().items()]
    own = list(islice(_own_levels(tab), MAX_LISTED + 1))
    return {
        "folder": str(tab.workspace.root),
        "own": sorted(own[:MAX_LISTED], key=lambda level: in_natural_order(level["name"])),
        "is_cut_short": len(own) > MAX_LISTED,
        "examples": [entry for entry in shipped if entry["kind"]],
        "games": [*GAMES.names(), *([as_game(tab.options.game).name] if tab.options.game else [])],
    }


@remote()
def kind(tab: Tab, name: str) -> KindOfLevel | Literal["pack", "project"]:
    if name.startswith(NEW):
        return "dungeon" if name == f"{NEW}dungeon" else "puzzle"
    path = tab.workspace.readable(name)
    with naming(name):
        path.stat()
        if found := (_kind if tab.workspace.part_of(name) else _listed_kind)(tab, path):
            is_pack = found == "puzzle" and not tab.workspace.part_of(name) and len(entries_of(path)) > 1
            return "pack" if is_pack else found
        raise InputError("it is not a level, a puzzle or a dungeon that Levelscope can read")


@remote()
def version(tab: Tab, name: str) -> str | None:
    return tab.workspace.version(name)


@remote()
def at_stake(tab: Tab, name: str) -> dict[str, Any]:
    """What a save over this file would replace, and a name that is free."""
    version, path, levels = tab.workspace.version(name), tab.workspace.readable(name), 1
    with suppress(InputError):
        levels = len(entries_of(path))
    free = tab.workspace.name_of(tab.workspace.unused(tab.workspace.file_of(name)))
    return {"version": version, "levels": levels, "free_name": free, "copies": REPLACED}


@remote()
def name_to_save(tab: Tab, typed: str, endings: list[str]) -> str:
    """The name that was typed, with the first of the `endings` unless it has one of them."""
    name = typed.replace("\\", "/")
    if name.endswith("/") or any(part.startswith(".") and part != ".." for part in Path(name).parts):
        raise InputError(f"{typed!r} would not be listed as a level; type a name such as bridge")
    name = name if name.lower().endswith(tuple(endings)) else name.rstrip(".") + endings[0]
    return tab.workspace.name_of(tab.workspace.writable(name))


def changes(look: Callable[[], str | None]) -> Iterator[dict[str, str | None]]:
    """The version that `look` gives now, and after each change once it has settled."""
    told = seen = look()
    yield {"version": told}
    while True:
        rest()
        try:
            before, seen = seen, look()
        except InputError:  # Another program has it locked, or is replacing it.
            continue
        if seen == before != told:
            yield {"version": (told := seen)}


@remote()
def watch(tab: Tab, name: str) -> Iterator[dict[str, str | None]]:
    return changes(lambda: tab.workspace.version(name))


@remote(in_order=True)
def save(tab: Tab, name: str, text: str, base: str | None) -> str | None:
    require_level_file(tab, name, text)
    return tab.workspace.save(name, text, base)


@remote(in_order=True)
def keep_copy(tab: Tab, name: str) -> None:
    tab.workspace.keep_copy(name)


@remote(in_order=True)
def copy_example(tab: Tab, name: str) -> str:
    """A level of a game is copied with the whole game."""
    example, slash, within = name.removeprefix(PREFIX).partition("/")
    source = example_path(PREFIX + example)
    target = tab.workspace.unused(source.name)
    if source.is_dir():
        for file in filter(Path.is_file, source.rglob("*")):
            write_atomically(target / file.relative_to(source), file.read_bytes())
    else:
        write_atomically(target, source.read_bytes())
    return tab.workspace.name_of(target) + slash + within


def opened(
    tab: Tab, name: str, text: str, version: str | None, endings: Sequence[str], is_faithful: bool
) -> dict[str, Any]:
    """What an editor starts from. Where `text` would not give back all that the file holds, it needs a new name."""
    save_as = None
    if name.startswith((NEW, PREFIX)) or not is_faithful:
        source, number = Path(name.removeprefix(NEW).removeprefix(PREFIX)), tab.workspace.part_of(name)
        stem = source.name.split(".")[0].partition("#")[0] + (f"-{number}" if number else "")
        save_as = tab.workspace.name_of(tab.workspace.unused(str(source.with_name(stem + endings[0]))))
    return {"text": text, "version": version, "save_as": save_as, "endings": endings}


def same_lines(first: str, second: str) -> bool:
    one, other = ([line.rstrip() for line in text.strip("\n").split("\n")] for text in (first, second))
    return one == other
