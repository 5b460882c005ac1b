"""A level's named objects, their tags, and the links between far places."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from levelscope.runtime.wording import one_line

Point: TypeAlias = tuple[float, float, float]

LANDMARK, NARRATIVE_STAGE, MEDITATIVE_SPACE = "landmark", "narrative_stage", "meditative_space"
FRAMER, PATH, START, END, DOOR = "framer", "path", "start", "end", "door"
SPECIAL_TAGS = (LANDMARK, NARRATIVE_STAGE, MEDITATIVE_SPACE, FRAMER, PATH)

_COPY_NUMBER = re.compile(r"(?:[\s._-]{0,3}(?:\(\d{1,9}\)|\d{1,9}|\(Clone\))){1,4}$")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\W\d_]+")


def point(values: Iterable[Any]) -> Point:
    x, y, z = map(float, values)
    return x, y, z


def squashed(text: str) -> str:
    """A name without letter case and separators, for comparing: `Narrative Stage` is `narrativestage`."""
    return re.sub(r"[\W_]+", "", text.casefold())


def block_pattern(pattern: str) -> str:
    """A pattern as it is matched against the names of blocks: `Oak Door` is `oak_door`."""
    return re.sub(r"[\s-]+", "_", pattern.strip().lower())


def words_of(name: str) -> list[str]:
    return [word.casefold() for word in _WORD_BREAK.split(name) if word]


def type_of(name: str) -> str:
    """`Tree.001` and `Tree (2)` are both of type `Tree`."""
    return _COPY_NUMBER.sub("", name.strip()) or name.strip()


_KNOWN_TAGS = {squashed(tag): tag for tag in (*SPECIAL_TAGS, START, END, DOOR)}


def plain_tag(text: str) -> str:
    """One spelling for a tag, however it was typed."""
    return _KNOWN_TAGS.get(squashed(text)) or squashed(text)


def is_role(tag: str) -> bool:
    """Whether a tag says what an object is for. Any other tag names its type."""
    return squashed(tag) in _KNOWN_TAGS


@dataclass(frozen=True)
class LevelObject:
    """A whole thing, such as a house. `low` and `high` are the corners of its bounds, and tags are plain tags."""

    name: str
    type: str
    tags: frozenset[str]
    low: Point
    high: Point
    path: str = field(default="", compare=False)  # Where its editor lists it.
    # What it is for in play: "pickup", "secret", "scenery", "working" for a part of the workings, or nothing.
    use: str = field(default="", compare=False)

    @classmethod
    def named(cls, name: str, low: Iterable[float], high: Iterable[float], tags: Iterable[str] = ()) -> "LevelObject":
        """An object whose type is its name without a number, unless one of the tags names a type."""
        name = one_line(name)
        return cls(name, type_of(name), frozenset(), point(low), point(high)).tagged(tags)

    def tagged(self, tags: Iterable[str]) -> "LevelObject":
        tags = [one_line(tag.strip()) for tag in tags if squashed(tag)]
        kind = next((tag for tag in tags if not is_role(tag)), self.type)
        return replace(self, type=kind, tags=self.tags | set(map(plain_tag, tags)))

    def retagged(self, tags: Iterable[str]) -> "LevelObject":
        """With these tags in place of its own."""
        return replace(self, tags=frozenset()).tagged(tags)

    @property
    def size(self) -> Point:
        return point(high - low for low, high in zip(self.low, self.high, strict=True))

    @property
    def foot(self) -> Point:
        """The middle of its base."""
        return (self.low[0] + self.high[0]) / 2, self.low[1], (self.low[2] + self.high[2]) / 2

    def to_json(self) -> dict[str, Any]:
        bounds = [list(self.low), list(self.high)]
        return {"name": self.name, "type": self.type, "tags": sorted(self.tags), "bounds": bounds}


@dataclass(frozen=True)
class Link:
    """A jump, lift or teleport. With no `seconds`, it takes as long as walking its length would."""

    start: Point
    end: Point
    both_ways: bool = False
    seconds: float | None = None
    kind: str = "link"


def with_path(name: str, path: str) -> str:
    """A thing's name, and where its editor lists it if that says more."""
    if not path or path == name:
        return name
    return path if path.endswith(f"/{name}") else f"{name} ({path})"
