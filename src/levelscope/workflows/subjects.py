"""The three kinds of thing that can be measured, and which of them a file holds."""

from pathlib import Path
from typing import Literal, TypeAlias

from levelscope.formats.dungeon import is_dungeon
from levelscope.formats.levels import is_level
from levelscope.lenses.puzzle.opening import SUFFIXES, open_puzzle
from levelscope.runtime.errors import InputError

KindOfLevel: TypeAlias = Literal["world", "puzzle", "dungeon"]

_TEXT_SUFFIXES = (".txt", ".csv")
_MAX_SNIFFED_BYTES = 2**20


def kind_of(path: Path, game_suffix: str | None = None) -> KindOfLevel | None:
    """By its name or, for plain text, by what is in it. `game_suffix` is that of a designer's own game."""
    suffix = path.suffix.lower()
    if path.is_dir():
        return "world" if is_level(path) else None
    if suffix in SUFFIXES:
        return "puzzle"
    if suffix in _TEXT_SUFFIXES and is_dungeon(path):
        return "dungeon"
    if suffix == game_suffix or (suffix == ".txt" and _is_puzzle(path)):
        return "puzzle"
    return "world" if suffix not in _TEXT_SUFFIXES and is_level(path) else None


def _is_puzzle(path: Path) -> bool:
    try:
        return path.stat().st_size <= _MAX_SNIFFED_BYTES and bool(open_puzzle(path, draft=True))
    except (InputError, OSError):
        return False
