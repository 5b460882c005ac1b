"""The world view's changes to a level's side file: tags, the start and the end, and new or moved objects."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TypedDict

from levelscope.features.info import save_marks
from levelscope.features.subject import entries_of, level_name
from levelscope.formats.settings.side_file_edits import write_move, write_object
from levelscope.model.objects import LANDMARK, Point
from levelscope.model.props import Prop
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import write_atomically
from levelscope.server.calls import Tab, remote
from levelscope.server.workspace import ChangedOnDiskError
from levelscope.server.world_session import name_now, session_in, side_file_name, subject_in


class Saved(TypedDict):
    """The side file's new version, and what `restore` needs to undo the change."""

    version: str | None
    before: str | None  # Its bytes in hexadecimal, or None if there was no file.


def saved(tab: Tab, name: str, write: Callable[[], object]) -> Saved:
    """Call `write`, which changes the side file of the level `name`. If it fails, the file is put back."""
    if (side_file := side_file_name(tab, name)) is None:
        raise InputError("a shipped example cannot be changed; use “Copy to my folder” first")
    path = tab.workspace.writable(side_file)
    with naming(side_file):
        before = path.read_bytes() if path.exists() else None
    try:
        write()
    except InputError:
        _put(path, before)
        raise
    return {"version": tab.workspace.version(side_file), "before": None if before is None else before.hex()}


def _put(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        write_atomically(path, content)


@remote(in_order=True)
def restore(tab: Tab, name: str, version: str | None, before: str | None) -> Saved:
    """Undo a change, if the side file is still as the change left it."""
    side_file = side_file_name(tab, name) or name
    if tab.workspace.version(side_file) != version:
        raise ChangedOnDiskError(f"{side_file} has changed on disk since, so that cannot be undone here")
    content = None if before is None else bytes.fromhex(before)
    return saved(tab, name, lambda: _put(tab.workspace.writable(side_file), content))


def _open_file(tab: Tab) -> tuple[Path, str]:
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
    """`start` and `end` are in the page's cells."""
    session, (path, section) = session_in(tab), _open_file(tab)
    first, last = (at and session.level.axes.shown(session.from_page(at)) for at in (start, end))
    shown = subject_in(tab).level if tags else None
    return saved(tab, session.name, lambda: save_marks(path, shown, tags or {}, first, last, section))


@remote(in_order=True)
def put(tab: Tab, at: Point, move: str | None, size: Point | None, tags: dict[str, list[str]]) -> Saved:
    """Move an object, or else add a landmark of this `size`.

    What the trial assumed is saved with it, or the level would not be the one that was tried: the `tags`, and the start
    if that had to be chosen.
    """
    (path, section), space = _open_file(tab), subject_in(tab).space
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
