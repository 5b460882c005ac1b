"""Writes that leave either the old file or the whole new one."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TypeAlias

from levelscope.runtime.errors import InputError, naming

PathLike: TypeAlias = str | os.PathLike[str]

STATE_FOLDER = ".levelscope"  # Drafts, logs and caches, beside the user's levels.


_confinement = ContextVar[Path | None]("confinement", default=None)
_on_ask = ContextVar[Callable[[Path], None] | None]("on_ask", default=None)


@contextmanager
def confined_to(folder: Path, on_ask: Callable[[Path], None] | None = None) -> Iterator[None]:
    """While a level is opened inside this, the files that it leads to must lie under `folder`.

    `on_ask` hears of each that is read or looked for there.
    """
    confined, asking = _confinement.set(folder.resolve()), _on_ask.set(on_ask)
    try:
        yield
    finally:
        _confinement.reset(confined)
        _on_ask.reset(asking)


def is_permitted(path: Path) -> bool:
    is_inside = (folder := _confinement.get()) is None or path.resolve().is_relative_to(folder)
    if is_inside and (on_ask := _on_ask.get()):
        on_ask(path)
    return is_inside


def permitted(path: Path) -> Path:
    if not is_permitted(path):
        raise InputError(f"{path.name} is outside {_confinement.get()}, and nothing outside it is read")
    return path


def name_of(path: Path) -> str:
    """A folder's name, or a file's without its ending, as text that can be drawn whatever the locale."""
    return os.fsencode(path.resolve().name if path.is_dir() else path.stem).decode(errors="replace")


def digest_of(path: Path) -> str:
    with naming(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def package_digest() -> str:
    """Changes with any of Levelscope's own code and data, whatever its version says."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(path for path in package.rglob("*") if path.suffix in (".py", ".json", ".npz")):
        digest.update(path.relative_to(package).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def encoded(content: bytes | str) -> bytes:
    # A file name that the locale cannot decode holds letters that UTF-8 has no code for.
    return content.encode(errors="replace") if isinstance(content, str) else content


def write_atomically(path: Path, content: bytes | str) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    with naming(f"cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                file.write(encoded(content))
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
