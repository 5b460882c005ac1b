"""A Python file that the user has named. It travels as its text, so that workers need no shared disk."""

import sys
import time
import traceback
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from levelscope.runtime.errors import InputError, naming


@dataclass(frozen=True)
class Script:
    path: Path
    source: bytes
    revision: int = 0  # Rises when a module that it imported from beside it has changed.

    @classmethod
    def at(cls, path: Path) -> "Script":
        with naming(path):
            path = path.expanduser().resolve()
            return cls(path, path.read_bytes(), _revision_of(path.parent))

    def names(self) -> dict[str, Any]:
        """What the file defines. It runs once in each process."""
        return _run(self)


_revisions: dict[Path, int] = {}  # By folder: the time from which the modules in it are known to be current.


def _revision_of(folder: Path) -> int:
    """If a module imported from the folder has changed since, Python is made to forget them all."""
    since = _revisions.setdefault(folder, time.time_ns())
    files = {
        name: vars(module).get("__file__")
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
    }
    own = {
        name: Path(file)
        for name, file in files.items()
        if isinstance(file, str)
        and file.startswith(str(folder / name.partition(".")[0]))
        and not name.startswith("levelscope")
    }
    if any(not file.exists() or _changed_at(file) > since for file in own.values()):
        for name in own:
            del sys.modules[name]
        _revisions[folder] = time.time_ns()
    return _revisions[folder]


def _changed_at(file: Path) -> int:
    """A copy may keep its source's time, and a time in the future would count as a change for ever."""
    status = file.stat()
    return max(status.st_ctime_ns, status.st_mtime_ns if status.st_mtime_ns < time.time_ns() else 0)


@lru_cache(maxsize=8)
def _run(script: Script) -> dict[str, Any]:
    _revision_of(script.path.parent)  # A worker has modules of its own to forget.
    module = ModuleType(f"levelscope_script_{script.path.stem}")
    module.__file__ = str(script.path)
    sys.modules[module.__name__] = module  # Dataclasses and pickle look a class's module up by name.
    if str(script.path.parent) not in sys.path:
        sys.path.append(str(script.path.parent))  # So that it can import the files beside it.
    try:
        exec(compile(script.source, script.path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{script.path}: running it raised {described(error)}") from error
    return vars(module)


def described(error: Exception) -> str:
    """An error from the user's own code, with its line."""
    line = "" if isinstance(error, SyntaxError) else f" (line {traceback.extract_tb(error.__traceback__)[-1].lineno})"
    return f"{type(error).__name__}: {error}{line}"
