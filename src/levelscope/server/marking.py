"""The world view's changes to a level's side file: tags, the start and the end, and new or moved objects."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TypeAlias

import pydantic

from levelscope.features.info import save_marks
from levelscope.features.subject import entries_of, level_name
from levelscope.formats.settings.side_file_edits import write_move, write_object
from levelscope.model.objects import LANDMARK, Point
from levelscope.model.props import Prop
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import write_atomically
from levelscope.server.calls import Tab, remote
from levelscope.server.workspace import ChangedOnDiskError
from levelscope.server.world_session import name_now, session_in, settings_versions, subject_in


class Change(pydantic.BaseModel):
    """A file's new version, and what `restore` needs to undo the change."""

    version: str | None
    before: str | None  # Its bytes in hexadecimal, or None if there was no file.


Saved: TypeAlias = dict[str, Change]  # By the name of each file that was changed.


def saved(tab: Tab, name: str, write: Callable[[], object]) -> Saved:
    """Call `write`, which changes the settings of the level `name`. If it fails, their files are put back."""
    if not (versions := settings_versions(tab, name)):
        raise InputError("a shipped example cannot be changed; use “Copy to my folder” first")
    before = {file: _content(tab, file) for file in versions}
    try:
        write()
    except InputError:
        for file, content in before.items():
            _put(tab, file, content)
        raise
    changed = (file for file in versions if _content(tab, file) != before[file])
    return {file: Change(version=tab.workspace.version(file), before=before[file]) for file in changed}


def _content(tab: Tab, file: str) -> str | None:
    path = tab.workspace.writable(file)
    with naming(file):
        return path.read_bytes().hex() if path.exists() else None


def _put(tab: Tab, file: str, content: str | None) -> None:
    if content is None:
        tab.workspace.writable(file).unlink(missing_ok=True)
    elif content != _content(tab, file):
        write_atomically(tab.workspace.writable(file), bytes.fromhex(content))


@remote(in_order=True)
def restore(tab: Tab, name: str, changes: Saved) -> Saved:
    """Undo a change, if the files are still as it left them."""
    versions = settings_versions(tab, name)
    for file, change in changes.items():
        if file not in versions or versions[file] != change.version:
            raise ChangedOnDiskError(f"{file} has changed on disk since, so that cannot be undone here")

    def write() -> None:
        for file, change in changes.items():
            _put(tab, file, change.before)

    return saved(tab, name, write)


def open_file(tab: Tab) -> tuple[Path, str]:
    """The open level's file, and the side file's section for it if the file holds several levels."""
    session = session_in(tab)
    if session.lacks_side_file:
        raise InputError("the level is shown without its side file; mend that file first")
    path, name = tab.workspace.readable(session.name), name_now(tab, session.name, session.level.entry)
    return path, level_name(path, tab.workspace.part_of(name)) if len(entries_of(path)) > 1 else ""


@remote(in_order=True)
def mark(
    tab: Tab, tags: dict[str, list[str]] | None = None, start: Point | None = None, end: Point | None = None
) -> Saved:
    """`start` and `end` are as `world.ground` gives them."""
    session, (path, section) = session_in(tab), open_file(tab)
    first, last = (at and session.level.axes.shown(at) for at in (start, end))
    shown = subject_in(tab).level if tags else None
    return saved(tab, session.name, lambda: save_marks(path, shown, tags or {}, first, last, section))


@remote(in_order=True)
def put(tab: Tab, at: Point, move: str | None, size: Point | None, tags: dict[str, list[str]]) -> Saved:
    """Move an object, or else add a landmark of this `size`.

    What the trial assumed is saved with it, or the level would not be the one that was tried: the `tags`, and the start
    if that had to be chosen.
    """
    (path, section), space = open_file(tab), subject_in(tab).space
    level = space.level
    start = None if subject_in(tab).level.start else level.axes.shown(space.position(space.start))
    taken = {thing.name for thing in level.objects}
    name = next(name for number in count(1) if (name := f"New {LANDMARK} {number}") not in taken)

    def write() -> None:
        save_marks(path, level, tags, start, None, section)
        if move is None:
            write_object(path, section, Prop(name, at, size or (1, 1, 1), tags=[LANDMARK]))
        else:
            write_move(path, section, move, at)
        subject_in(tab)

    return saved(tab, session_in(tab).name, write)
