"""Writes that leave either the old file or the whole new one."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeAlias

from levelscope.runtime.errors import InputError, naming

PathLike: TypeAlias = str | os.PathLike[str]

STATE_FOLDER = ".levelscope"  # Drafts, logs and caches, beside the user's levels.


_confinement = ContextVar[Path | None]("confinement", default=None)


@contextmanager
def confined_to(folder: Path) -> Iterator[None]:
    """While a level is opened inside this, the files that it leads to must lie under `folder`."""
    token = _confinement.set(folder.resolve())
    try:
        yield
    finally:
        _confinement.reset(token)


def permitted(path: Path) -> Path:
    if (folder := _confinement.get()) and not path.resolve().is_relative_to(folder):
        raise InputError(f"{path.name} is outside {folder}, and nothing outside it is read")
    return path


def name_of(path: Path) -> str:
    """A folder's name, or a file's without its ending, as text that can be drawn whatever the locale."""
    return os.fsencode(path.resolve().name if path.is_dir() else path.stem).decode(errors="replace")


def digest_of(path: Path) -> str:
    with naming(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: Path, content: bytes | str) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    with naming(f"cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                # A file name that the locale cannot decode holds letters that UTF-8 has no code for.
                file.write(content.encode(errors="replace") if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def require_outside_worlds(target: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a target inside a Minecraft world: any that has a level.dat, or the one that `inputs` are regions of."""
    regions = {path.resolve().parent for path in inputs if path.parent.name == "region"}
    for folder in (target.resolve(), *target.resolve().parents):
        if (folder / "level.dat").is_file() or folder in regions or folder / "region" in regions:
            raise InputError(f"{target} is inside the world {folder}, and nothing is ever written into a world")
