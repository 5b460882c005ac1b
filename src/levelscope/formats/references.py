"""Files that a level file names. A level cannot make us fetch an address, or read outside its project."""

import os
import re
from pathlib import Path

from levelscope.runtime.errors import InputError
from levelscope.runtime.files import is_permitted, permitted

_PROJECT_SIGNS = (".git", "*.tiled-project", "project.godot", "levelscope.toml", "ProjectSettings")
_FOLDERS_UP = 2


def referenced(source: Path, reference: str, what: str) -> Path:
    """The file that `source` means by a relative `reference`."""
    relative = reference.replace("\\", "/")
    if re.match(r"\w+:|/", relative) or "\0" in relative:
        raise InputError(
            f"its {what} {reference!r} is not a relative path; put the file beside the level and name it so"
        )
    folder = source.resolve().parent
    path = permitted((folder / relative).resolve())
    if not path.is_relative_to(folder) and not path.is_relative_to(project_of(folder)):
        raise InputError(f"its {what} {reference!r} lies outside the level's project; move it nearer")
    if not path.is_file():
        raise InputError(f"its {what} {reference!r} is missing; put it at {path}, or export with it embedded")
    return path if path == Path(os.path.normpath(folder / relative)) else folder / relative  # A link stays a link.


def project_folders(source: Path) -> list[Path]:
    """The folders from a level's own up to its project's, as far as they may be read."""
    folder = source.resolve().parent
    project = project_of(folder)
    return [one for one in (folder, *folder.parents) if one.is_relative_to(project) and is_permitted(one)]


def marked_project_of(folder: Path) -> Path | None:
    """The nearest folder above that looks like a project's."""
    above = [folder, *folder.parents[:-1]]
    return next((parent for parent in above if any(any(parent.glob(sign)) for sign in _PROJECT_SIGNS)), None)


def project_of(folder: Path) -> Path:
    """The marked project, or else two folders up, but never the disk's root."""
    above = [folder, *folder.parents[:-1]]
    return marked_project_of(folder) or above[min(_FOLDERS_UP, len(above) - 1)]
