"""A Python file that the user has named. It travels as its text, so that workers need no shared disk."""

import sys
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

    @classmethod
    def at(cls, path: Path) -> "Script":
        with naming(path):
            return cls(path.resolve(), path.read_bytes())

    def names(self) -> dict[str, Any]:
        """What the file defines. It runs once in each process."""
        return _run(self)


@lru_cache(maxsize=8)
def _run(script: Script) -> dict[str, Any]:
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
