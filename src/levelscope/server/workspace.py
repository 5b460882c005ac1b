"""The folder that the studio was opened on. Every read and write of the user's files goes through it."""

import hashlib
import os
import re
import threading
from pathlib import Path, PurePosixPath

from levelscope.examples import PREFIX, example_path
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import STATE_FOLDER, require_outside_worlds, write_atomically

NEW = "new:"  # Starts the name of a document that has no file yet.
REPLACED = f"{STATE_FOLDER}/replaced"
MAX_DOCUMENT_BYTES = 4 * 2**20


class ChangedOnDiskError(InputError):
    """A save would replace something that the user has not seen."""


class Workspace:
    """Files are named by their POSIX path from the folder, or as `example:NAME`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._saving = threading.RLock()  # Windows cannot replace a file while `version` is reading it.

    def readable(self, name: str) -> Path:
        name = self.file_of(name)
        if not name.startswith(PREFIX):
            return self.inside(name)
        if not Path(os.path.normpath(example_path(name))).is_relative_to(example_path(name.partition("/")[0])):
            raise InputError(f"{name} is outside that example")
        return example_path(name)

    @staticmethod
    def part_of(name: str) -> int | None:
        """`NAME#3` is the third level in a file."""
        numbered = re.search(r"#(\d{1,6})$", name)
        return int(numbered[1]) if numbered else None

    @classmethod
    def file_of(cls, name: str) -> str:
        return name.rpartition("#")[0] if cls.part_of(name) else name

    @classmethod
    def with_part(cls, name: str, number: int) -> str:
        """The name of another level in the same file."""
        return name if number == (cls.part_of(name) or 1) else f"{cls.file_of(name)}#{number}"

    @classmethod
    def usual_name(cls, name: str) -> str:
        """One spelling for each level: `./a.xsb#1` is `a.xsb`."""
        number = cls.part_of(name) or 1
        return PurePosixPath(cls.file_of(name)).as_posix() + (f"#{number}" if number > 1 else "")

    def inside(self, name: str | Path) -> Path:
        """The real path of `name`, with links followed, if that is under the folder."""
        try:
            # A drive or a network share is refused before the system is asked about it.
            path = self.root / name
            if path.anchor == self.root.anchor and path.resolve().is_relative_to(self.root):
                return path.resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"{name!r} is not a usable file name") from error
        raise InputError(f"{name} is outside the folder that the studio was opened on")

    def writable(self, name: str) -> Path:
        if name.startswith(PREFIX):
            raise InputError("a shipped example cannot be changed; save it under a name of your own")
        path = self.inside(name)
        if any(part.startswith(".") for part in path.relative_to(self.root).parts):
            raise InputError(f"{name} is a hidden file, or is in a hidden folder, and the studio writes none of those")
        require_outside_worlds(path)
        return path

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def unused(self, name: str) -> Path:
        """`name`, with a number added if it is taken."""
        return self._numbered(self.writable(name))

    def _numbered(self, wanted: Path) -> Path:
        path, number = wanted, 1
        while path.exists():
            number += 1
            path = self.inside(wanted.with_stem(f"{wanted.stem}-{number}"))
        return path

    def version(self, name: str) -> str | None:
        """Changes whenever the file does. None if there is no such file."""
        if name.startswith(NEW):
            return None
        path = self.readable(name)
        with naming(name), self._saving:
            if not path.exists():
                return None
            if path.is_file() and path.stat().st_size <= MAX_DOCUMENT_BYTES:
                return hashlib.sha256(path.read_bytes()).hexdigest()
            parts = [path, *path.glob("region/*.mca"), *path.glob("dimensions/*/*/region/*.mca")]
            return str(max(part.stat().st_mtime_ns for part in parts))

    def save(self, name: str, text: str | bytes, base: str | None) -> str | None:
        """Write the file if it still has the version `base`, and give its new version."""
        path = self.writable(name)
        with self._saving:
            if self.version(name) not in (base, None):
                raise ChangedOnDiskError(f"{name} has changed on disk" if base else f"{name} exists already")
            write_atomically(path, text)
            return self.version(name)

    def state_file(self, name: str) -> Path:
        """One of the studio's own files. The `name` never comes from the page unchecked."""
        path = self.inside(f"{STATE_FOLDER}/{name}")
        require_outside_worlds(path)
        return path

    def keep_copy(self, name: str) -> None:
        """Put a copy of a file aside, before the user has it replaced."""
        if (path := self.inside(self.file_of(name))).is_file():
            with naming(name):
                write_atomically(self._numbered(self.state_file(f"replaced/{self.name_of(path)}")), path.read_bytes())
