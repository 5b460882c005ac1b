"""How a puzzle game reads and writes its levels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from levelscope.model.puzzles import Grid
from levelscope.runtime.errors import InputError


class Texts(ABC):
    """The part of a Game that knows its files."""

    name: str
    suffix: str  # Of the files that `write` fills.
    endings: tuple[str, ...] = ()  # Other endings that only this game's files have.
    shared_endings: tuple[str, ...] = ()  # Endings that need `recognises`.
    is_language = False  # Whether each of its files holds a game of its own, as well as that game's levels.
    share_name = ""  # What it calls a level that is written as one line, if it has such a form.

    def recognises(self, text: str) -> bool:
        """Whether a text of unknown origin holds a level of this game."""
        return False

    def entry_notes(self, number: int) -> tuple[str, ...]:
        """What a designer should know of how this level of the defining text was read."""
        return ()

    def entries(self, text: str) -> list[str]:
        """The name of each level in a text, or an empty one where it has none."""
        return [""]

    def entry_texts(self, text: str) -> list[str]:
        """The rows of each level in a text, as they are written there."""
        return [text]

    def read_entry(self, text: str, number: int, draft: bool = False) -> Grid:
        """The level with this place in `entries`, from 1."""
        return self.read(text, draft)

    def is_share_string(self, text: str) -> bool:
        """Whether one line, given where a file's name could be, is a whole level."""
        return False

    def share_string(self, level: Any) -> str:
        raise InputError(f"{self.name} has no way to write a level as one string")

    @abstractmethod
    def read(self, text: str, draft: bool = False) -> Grid:
        """A `draft` may have a flaw."""

    @abstractmethod
    def write(self, level: Any) -> str: ...

    def with_remarks(self, written: str, text: str, number: int) -> str:
        """A level that has been `written` alone, with the title, author and comments of a level of another text."""
        return written

    def write_all(self, levels: Sequence[Any]) -> list[str]:
        """The text of one playable file, or of one for each level where a file can hold no more."""
        return [self.write(level) for level in levels]

    def sketch(self, level: Any) -> str:
        """What to show of a level in a terminal."""
        return self.write(level)

    def write_entry(self, level: Any, number: int) -> str:
        """The defining text, with the level in this place. Where there is no such text, the level alone."""
        return self.write(level)
