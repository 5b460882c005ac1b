"""A note has a kind, a place and settings. Each front words a setting its own way: a keyword, a flag or a control."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

# Some settings by their keywords, each with the value to give it, or None where that is up to the user.
Settings: TypeAlias = dict[str, float | str | bool | None]
Front: TypeAlias = Callable[[Settings], str]

_ONLY_IN_SIDE_FILES = {"solid": 'the side file, as solid = ["NAME"]'}


class Note(str):
    """A piece of text that keeps its settings apart from its words. As a string, it has Python's keywords.

    Join it to other text with `+`, `Note(...)` or `joined`, since an f-string would keep only the string.
    """

    parts: tuple[str | Settings, ...]
    kind: str = ""  # What it is about, where `about` has said so.
    at: tuple[float, ...] | None = None  # Its place, as the level's editor shows it.

    def __new__(cls, *pieces: str | Settings) -> "Note":
        parts = tuple(part for piece in pieces for part in (piece.parts if isinstance(piece, Note) else [piece]))
        note = super().__new__(cls, _text(parts, as_keywords))
        note.parts = parts
        if first := next((piece for piece in pieces if isinstance(piece, Note) and piece.kind), None):
            note.kind, note.at = first.kind, first.at
        return note

    def __reduce__(self) -> tuple[Any, ...]:
        return Note, self.parts, vars(self)

    def __str__(self) -> str:
        return self

    def __add__(self, other: str) -> "Note":
        return Note(self, other)

    def __radd__(self, other: str) -> "Note":
        return Note(other, self)

    @property
    def settings(self) -> Settings:
        return {name: value for part in self.parts if isinstance(part, dict) for name, value in part.items()}


def to_record(text: str) -> dict[str, Any]:
    """All that a note holds, for JSON. `from_record` gives it back."""
    return vars(Note(text))


def from_record(record: dict[str, Any]) -> str:
    return about(record.get("kind", ""), *record["parts"], at=tuple(at) if (at := record.get("at")) else None)


def about(kind: str, *pieces: str, at: tuple[float, ...] | None = None) -> str:
    """A Note of some kind, such as "start" or "limit". Results hold their notes as text."""
    note = Note(*pieces)
    note.kind, note.at = kind, at
    return note


def setting(**settings: float | str | bool | None) -> Note:
    return Note(settings)


def see(name: str) -> Note:
    """A sentence that points to a setting."""
    return Note("See ", {name: None}, ".")


def joined(separator: str, pieces: Iterable[str]) -> Note:
    """Without the empty pieces."""
    return Note(*[part for piece in pieces if piece for part in (separator, piece)][1:])


def without(text: str, unwanted: str) -> Note:
    """With some words taken out wherever they stand."""
    return Note(*(part.replace(unwanted, "") if isinstance(part, str) else part for part in Note(text).parts))


def _text(parts: Iterable[str | Settings], front: Front) -> str:
    return "".join(part if isinstance(part, str) else front(part) for part in parts)


def worded(content: Any, front: Front) -> Any:
    """Some text, or lists and dicts of anything, with each Note as plain text for a front."""
    if isinstance(content, Note):
        return _text(content.parts, front)
    if isinstance(content, dict):
        return {key: worded(value, front) for key, value in content.items()}
    if isinstance(content, list | tuple) and content and not isinstance(content[0], int | float):
        return [worded(item, front) for item in content]
    return content


def shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def as_keywords(settings: Settings) -> str:
    def keyword(name: str, value: float | str | bool | None) -> str:
        return f"{name}=" + ("" if value is None else repr(value) if isinstance(value, str | bool) else shown(value))

    return _each(settings, keyword, ", ")


def as_flags(settings: Settings) -> str:
    def flag(name: str, value: float | str | bool | None) -> str:
        return f"--{name.replace('_', '-')}" + ("" if value is None or value is True else f" {shown(value)}")

    return _each(settings, flag, " ")


def _each(settings: Settings, word: Callable[[str, Any], str], separator: str) -> str:
    words = (_ONLY_IN_SIDE_FILES.get(name) or word(name, value) for name, value in settings.items())
    return (" and " if None in settings.values() else separator).join(words)
