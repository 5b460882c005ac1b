"""Files that are dropped on the page: where they go, and what they would replace."""

from collections import Counter
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from levelscope.runtime.errors import InputError
from levelscope.runtime.files import digest_of, write_atomically
from levelscope.server.calls import Tab, remote
from levelscope.server.files import candidates, require_level_file
from levelscope.server.workspace import Workspace

MAX_UPLOAD_BYTES = 256 * 2**20


class Dropped(NamedTuple):
    name: str
    digest: str


@remote()
def require_size(tab: Tab | None, name: str, size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise InputError(f"{name} is past the limit of {MAX_UPLOAD_BYTES >> 20} MB for a dropped file; copy it in")


def _own_name(name: str) -> str:
    own = PureWindowsPath(name).name
    if not own or own.startswith("."):
        raise InputError(f"{own!r} is not a level's name")
    return own


def _home(workspace: Workspace, names: list[str], beside: str | None) -> Path:
    """The folder that has files of these names: the open level's, or else the one with the most. Or else the top."""
    holding = Counter(path.parent for path in candidates(workspace.root) if path.name in names and path.is_file())
    if beside and (folder := (workspace.root / beside).parent) in holding:
        return folder
    return max(holding, key=holding.__getitem__, default=workspace.root)


@remote()
def plan(tab: Tab, files: list[Dropped], beside: str | None) -> dict[str, Any]:
    """The `folder` for them, the files there that they differ from, and a place `apart` where they replace nothing.

    Files that are dropped together name one another, so they go apart into a new folder, under their own names.
    """
    workspace, names = tab.workspace, [_own_name(file.name) for file in files]
    folder = _home(workspace, names, beside)
    paths = [workspace.writable(workspace.name_of(folder / name)) for name in names]
    differing = [
        path for path, file in zip(paths, files, strict=True) if path.exists() and digest_of(path) != file.digest
    ]
    apart = folder
    if differing and len(files) > 1:
        stem = min((path.stem for path in paths), key=len)
        apart = workspace.unused(workspace.name_of(folder / stem))
    return {
        "folder": workspace.name_of(folder),
        "differing": [workspace.name_of(path) for path in differing],
        "apart": workspace.name_of(apart),
    }


def store(tab: Tab, folder: str, name: str, content: bytes, replace: bool) -> str:
    """A file that is there already is left as it is. Another of its name is replaced only if the user chose that."""
    workspace = tab.workspace
    path = workspace.writable(f"{folder}/{_own_name(name)}")
    name = workspace.name_of(path)
    require_level_file(tab, name, content, replaces=replace)
    if not (path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content):
        if replace:
            workspace.keep_copy(name)
        else:
            path = workspace.unused(name)
        write_atomically(path, content)
    return workspace.name_of(path)
