"""A Unity project's files, which refer to one another by the guids in their `.meta` files, and its settings."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from levelscope.formats.readers.unity.binary import MAX_BYTES, binary_objects, is_binary
from levelscope.formats.readers.unity.objects import Stored, UnityObject
from levelscope.formats.readers.unity.text import parsed, text_objects
from levelscope.formats.registry import first_bytes, require_content
from levelscope.formats.text import read_text
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, damage_named, naming
from levelscope.runtime.files import is_permitted

Content = TypeVar("Content")

ASSETS, SETTINGS = "Assets", "ProjectSettings"
_GUID = re.compile(rb"^guid: *([0-9a-f]{32})", re.MULTILINE)


class UnreadableError(InputError):
    """An asset that the level can open without. Its text is a noun phrase, such as `Rock.fbx, which is missing`."""


@contextmanager
def reading_unity() -> Iterator[None]:
    with damage_named("valid", "save it again in Unity"), np.errstate(all="ignore"):
        yield


def stored_objects(path: Path) -> dict[int, Stored]:
    require_content(path)
    if not is_binary(first_bytes(path, 20)):
        return {one.file_id: one for one in text_objects(read_text(path), path.name)}
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is past the limit of {MAX_BYTES >> 20} MB")
    return {one.file_id: one for one in binary_objects(path.read_bytes())}


def is_project(folder: Path) -> bool:
    return (folder / ASSETS).is_dir() and (folder / SETTINGS).is_dir()


class Project:
    """It is the folder that holds `Assets`, or else the file's own. Nothing outside it is read."""

    def __init__(self, path: Path) -> None:
        folder = path.resolve() if path.is_dir() else path.resolve().parent
        above = [one for one in (folder, *folder.parents) if is_permitted(one)]
        marked = [*filter(is_project, above), *(one for one in reversed(above) if one.name == ASSETS), folder]
        self.root = marked[0]
        self.files: list[Path] = []
        self._loaded: dict[tuple[Path, Callable[[Path], Any]], Any] = {}

    def _assets(self, ending: str) -> Iterator[Path]:
        """As in Unity, hidden folders and those that end in ~ hold none."""
        for top in (self.root / ASSETS, self.root / "Packages") if is_project(self.root) else (self.root,):
            for folder, folders, names in os.walk(top) if self._holds(top) else ():
                folders[:] = sorted(name for name in folders if not (name.startswith(".") or name.endswith("~")))
                paths = (Path(folder, name) for name in sorted(names) if name.endswith(ending))
                yield from (path for path in paths if not path.is_symlink() or self._holds(path))

    def _holds(self, path: Path) -> bool:
        return path.exists() and path.resolve().is_relative_to(self.root)

    @cached_property
    def _by_guid(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for meta in self._assets(".meta"):
            with meta.open("rb") as file:
                if guid := _GUID.search(file.read(256)):
                    found.setdefault(guid[1].decode(), meta)
        return found

    def path_of(self, guid: str) -> Path | None:
        """Where an asset belongs. The file may be missing."""
        return self._by_guid[guid].with_suffix("") if guid in self._by_guid else None

    def load(self, path: Path, read: Callable[[Path], Content]) -> Content:
        """Each file is read once. One that cannot be raises UnreadableError."""
        if (path, read) not in self._loaded:
            self._loaded[path, read] = self._attempt(path, read)
        content: Content | UnreadableError = self._loaded[path, read]
        if isinstance(content, UnreadableError):
            raise content
        return content

    def _attempt(self, path: Path, read: Callable[[Path], Content]) -> Content | UnreadableError:
        if not (path.is_file() and self._holds(path)):
            return UnreadableError(
                f"{path.name}, which {'lies outside the project' if path.exists() else 'is missing'}"
            )
        self.files.append(path)
        try:
            with reading_unity():
                return read(path)
        except InputError as error:
            return UnreadableError(f"{path.name}, which cannot be read ({str(error).removeprefix(f'{path}: ')})")

    def asset(self, guid: str, what: str) -> Path:
        if (path := self.path_of(guid)) is None:
            raise UnreadableError(f"a {what} that is not in the project")
        return path

    def importer(self, asset: Path) -> dict[str, Any]:
        """An asset's import settings."""
        return self.load(Path(f"{asset}.meta"), _import_settings)

    def settings(self, name: str) -> UnityObject:
        """Such as `TagManager`. Without that file, it has no fields, so Unity's defaults hold."""
        if not self._holds(path := self.root / SETTINGS / f"{name}.asset"):
            return UnityObject(Stored(name, 0, dict))
        with naming(path), reading_unity():
            return UnityObject(next(iter(self.load(path, stored_objects).values())))

    def tick_seconds(self) -> float:
        """Of the physics. Unity 6 may store it as a fraction."""
        stated = self.settings("TimeManager").get("Fixed Timestep", 0.02)
        if isinstance(stated, dict):
            stated = (
                float(stated["m_Count"])
                * float(stated["m_Rate"]["m_Denominator"])
                / float(stated["m_Rate"]["m_Numerator"])
            )
        return min(max(float(stated), 0.002), 0.1)

    def scripts(self) -> list[Path]:
        return [meta.with_suffix("") for meta in self._by_guid.values() if meta.name.endswith(".cs.meta")]

    def scenes(self) -> list[Path]:
        """Those of the build, in its order, or all of them if it lists none."""
        listed = [one for one in self.settings("EditorBuildSettings").get("m_Scenes") or [] if int(one["enabled"])]
        built = [path for one in listed if self._holds(path := self.root / one["path"]) and path.is_file()]
        return list(dict.fromkeys(built or self._assets(".unity")))


def _import_settings(meta: Path) -> dict[str, Any]:
    return next((one for name, one in parsed(read_text(meta), meta.name).items() if name.endswith("Importer")), {})
