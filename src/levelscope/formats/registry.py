"""The registry of file formats, and how a file's format is told from its ending and its content."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from levelscope.formats.reading import ReadOptions
from levelscope.formats.settings.markup import WHOLE_WORLD
from levelscope.formats.text import plain_name
from levelscope.model.body import MINECRAFT_PLAYER, Body
from levelscope.runtime.errors import InputError, unknown
from levelscope.runtime.files import permitted
from levelscope.runtime.registry import Registry

KindOfLevel: TypeAlias = Literal["world", "dungeon", "puzzle"]

FOLDER = "/"  # Stands for the ending of a format that is a folder.


@dataclass(frozen=True)
class Format:
    """A kind of file that holds levels.

    Attributes:
        name: One word, in lower case.
        endings: The endings that say a file has this format.
        read: Gives a Level, a Dungeon or a Puzzle, as `kind` says. It raises InputError for a damaged file.
        recognises: A test of the content. It may raise InputError in place of saying no.
        shared_endings: Endings that other formats use too, where only the content tells.
        entries: For a format that can hold several levels, gives their names in order.
        units: What one unit of length is. With "any", the file does not say, so its scale may be wrong.
        up: The axis that points up, or None where it is fixed, as on a map.
        body: The usual player, in those units.
        has_players: Whether its files hold the player and the exit, under names such as Player and Flag.
        joins_entries: Whether a file without an entry is read as all its levels together, and not as the first.
        is_an_editors: Whether a level editor saves it, so that each such file in a project's folder is a level.
        levels_in: For an engine, gives the files in a project's folder that are levels, and not menus or parts.
        main_file: For an engine, gives the file that a project's folder opens as.
    """

    name: str
    endings: tuple[str, ...]
    read: Callable[[Path, ReadOptions], Any]
    recognises: Callable[[Path], bool]
    kind: KindOfLevel = "world"
    shared_endings: tuple[str, ...] = ()
    entries: Callable[[Path], list[str]] | None = None
    units: Literal["blocks", "tiles", "body", "any"] = "body"
    up: Literal["y", "z"] | None = "y"
    body: Body = field(default_factory=Body)
    has_players: bool = False
    joins_entries: bool = False
    is_an_editors: bool = False
    levels_in: Callable[[Path], list[Path]] | None = None
    main_file: Callable[[Path], Path] | None = None

    def holds(self, path: Path) -> bool:
        try:
            return self.recognises(path)
        except (InputError, OSError):
            return False

    def level_name(self, path: Path, entry: str | int | None) -> str:
        """What the side file calls one of the levels in a file."""
        names, number = self.entries(path) if self.entries else [], self.entry_number(path, entry)
        if number is None and self.joins_entries and len(names) > 1:
            return WHOLE_WORLD
        return names[(number or 1) - 1] if names else ""

    def entry_number(self, path: Path, entry: str | int | None) -> int | None:
        """The place, from 1, of the entry with this number or name. None if no entry was asked for."""
        if entry is None:
            return None
        names = self.entries(path) if self.entries else [""]
        if isinstance(entry, str) and not entry.isdecimal() and self.entries:
            matching = [number for number, name in enumerate(names, 1) if plain_name(name) == plain_name(entry)]
            if len(matching) > 1:
                raise InputError(f"levels {matching[0]} and {matching[1]} are both named {entry!r}; give a number")
            if not matching:
                raise unknown("level", entry, [name for name in names if name][:50] or [f"1 to {len(names)}"])
            return matching[0]
        if str(entry).isdecimal() and 1 <= int(entry) <= max(len(names), 1):
            return int(entry)
        if len(names) > 1:
            raise InputError(f"level must be from 1 to {len(names)}, not {entry}")
        raise InputError(f"it holds one level, so there is no level {entry}")


# Each of these modules lists its formats in FORMATS. Puzzle games bring their own.
FORMATS = Registry[Format](
    "FORMATS",
    [
        "levelscope.formats.readers.scene",
        "levelscope.formats.readers.dungeon",
        "levelscope.formats.readers.gltf.scene",
        "levelscope.formats.readers.obj",
        "levelscope.formats.readers.fbx.scene",
        "levelscope.formats.readers.tiled.map",
        "levelscope.formats.readers.npy",
        "levelscope.formats.readers.vox",
        "levelscope.formats.readers.minecraft.schematics",
        "levelscope.formats.readers.minecraft.world",
        "levelscope.formats.readers.doom.map",
        "levelscope.formats.readers.quake.map",
        "levelscope.formats.readers.ldtk.project",
        "levelscope.formats.readers.godot.scene",
        "levelscope.formats.readers.unity.scene",
    ],
)


def first_bytes(path: Path, count: int = 2**16) -> bytes:
    """The start of a file, for tests of its content."""
    with permitted(path).open("rb") as file:
        return file.read(count)


def require_content(path: Path) -> None:
    """Refuse the note that Git LFS leaves in place of a file that it has not fetched."""
    if first_bytes(path, 23) == b"version https://git-lfs":
        raise InputError("it is only a Git LFS pointer; run `git lfs pull` in its repository to get the file")


def ending_of(path: Path) -> str:
    return FOLDER if path.is_dir() else path.suffix.lower()


def format_by_name(path: Path, formats: Iterable[Format]) -> Format | None:
    """The format that a file's ending says it has. Where formats share the ending, the content decides."""
    ending = ending_of(path)
    for candidate in formats:
        if ending in candidate.endings or (ending in candidate.shared_endings and candidate.holds(path)):
            return candidate
    return None


def formats_by_content(path: Path, formats: Iterable[Format]) -> Iterator[Format]:
    """The formats that a file seems to have, whatever its name."""
    return (candidate for candidate in formats if candidate.holds(path))


def block_format(
    name: str,
    endings: tuple[str, ...],
    read: Callable[[Path, ReadOptions], Any],
    recognises: Callable[[Path], bool],
    shared_endings: tuple[str, ...] = (),
) -> Format:
    """A format of blocks, which a Minecraft player walks in."""
    return Format(name, endings, read, recognises, "world", shared_endings, None, "blocks", None, MINECRAFT_PLAYER)
