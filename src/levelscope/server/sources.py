"""The files that an answer was made from, to tell when it no longer holds."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from levelscope.formats.settings.markup import PROJECT_FILE, SIDE_FILE_ENDING
from levelscope.runtime.progress import task

SKIPPED_FOLDERS = ("node_modules", "__pycache__", "site-packages", "Library")
_NOT_LISTED = (*SKIPPED_FOLDERS, "Temp", "Logs", "obj")  # An engine writes there all the time.
_SECONDS_BETWEEN_LOOKS, _RESTS_FOR_A_LOOK = 0.4, 10


def stamp_of(path: Path) -> int | None:
    """It changes when a file does, and when a folder gains or loses one. None if there is no such file."""
    if path.is_dir():
        return hash(frozenset(names_under(path)))
    with suppress(OSError):
        found = path.stat()
        return hash((found.st_mtime_ns, found.st_size, found.st_ino))
    return None


def names_under(top: Path) -> Iterable[tuple[str, str]]:
    """Each file's folder and name. Without the settings, which each level that they concern asks for by name."""
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_LISTED]
        shown = (name for name in names if name[0] != "." and name != PROJECT_FILE)
        yield from ((folder, name) for name in shown if not name.endswith(SIDE_FILE_ENDING))


class Sources:
    """Files that were read or looked for, and folders that were searched, each as it was then."""

    def __init__(self, *paths: Path | None) -> None:
        self.stamps = {path: stamp_of(path) for path in paths if path}

    def note(self, path: Path) -> None:
        if path not in self.stamps and not path.is_dir():
            self.stamps[path] = stamp_of(path)

    def are_unchanged(self, stamp: Callable[[Path], int | None] = stamp_of) -> bool:
        return all(stamp(path) == then for path, then in self.stamps.items())


def rest(seconds_looked: float = 0) -> None:
    """Between two looks at the disk, and for longer where a look is slow. A call that is cancelled ends here."""
    time.sleep(max(_SECONDS_BETWEEN_LOOKS, _RESTS_FOR_A_LOOK * seconds_looked))
    with task("") as check_for_cancel:
        check_for_cancel(0)


def wait_for_change(stamps: dict[Path, int | None]) -> None:
    """Until some of the files differ from their stamps, and have settled."""
    seen, seconds = stamps, 0.0
    while True:
        rest(seconds)
        began = time.thread_time()
        before, seen = seen, {path: stamp_of(path) for path in stamps}
        seconds = time.thread_time() - began
        if seen == before != stamps:
            return
