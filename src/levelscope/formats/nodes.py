"""The tree of named nodes that mesh, map and scene readers give."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from levelscope.formats.settings.markup import TRAITS
from levelscope.model.appearance import Surface
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import DOOR, is_role, plain_tag, squashed
from levelscope.model.understanding import Source
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property

_TAG_KEYS = {"tag", "tags", "type", "class", "levelscope"}


@dataclass(frozen=True)
class Behaviour:
    """What a thing does when it is touched, as a side file states or a trial showed. Lengths are in level units.

    Attributes:
        role: "end", "deadly", "harm", "pickup", "switch", "spring", "teleport", "creature", or nothing. A "way out"
            leads to a menu, so it is the end only of a level that has no other. A "way back" is never one.
        evidence: A few words, with a script's name and line.
        needs: The items that a player must hold. One that is named twice is needed twice.
        removes: The solids that it takes out of the way.
        bounce: How high it throws the player.
        is_pressed: A player must also press a key.
        may_throw: It moves the player, or brings a solid, in a way that was not measured.
        is_sure: None of this hangs on something that is not modelled.
    """

    role: str
    evidence: str = ""
    source: Source = Source.TRIAL
    needs: tuple[str, ...] = ()
    uses_up: bool = False
    gives: tuple[str, ...] = ()
    removes: tuple[Any, ...] = ()
    bounce: float = 0.0
    sends_to: Any = None
    is_pressed: bool = False
    may_throw: bool = False
    is_sure: bool = True


@dataclass(eq=False)
class Node:
    """Geometry is in the file's world space."""

    name: str
    triangles: Array | None = None  # what is drawn
    collider: Array | None = None
    clear: Array | None = None  # A mask of the triangles that can be seen through.
    position: Array = field(default_factory=lambda: np.zeros(3))
    children: list["Node"] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    traits: set[str] = field(default_factory=set)  # As in a side file, and `region`, `hidden`, `twinned`, `wall`.
    kind: str = ""  # Its type, where the file gives one apart from its name.
    is_body: bool = False  # A physics body.
    is_whole: bool = False  # The file says that it is one object.
    guessed_tags: set[str] = field(default_factory=set)
    # What its name must not be taken to say, as the file shows otherwise: roles, tags, `ignore` and `collider`.
    ruled_out: set[str] = field(default_factory=set)
    seems_whole: bool = False  # Guessed to be one object, whose children are its parts.
    stated: set[str] = field(default_factory=set)  # Those of its traits that the side file or a tag gives it.
    # As the designer gave them. A reference is a name or an id.
    properties: dict[str, Any] = field(default_factory=dict)
    editor_path: str = ""  # Where its editor lists it. By default that is the names of the nodes down to it.
    id: str = ""
    matrix: Array | None = None  # Its transform, for a model that a scene adds to.
    path: Array | None = None  # The [n, 3] offsets that it moves through.
    unread: str = ""  # What may move or remove its solids and is not followed, such as `the script gate.gd`.
    carries: Literal["", "air", "anywhere"] = ""  # Where that may also take a player who touches it.
    is_missing: bool = False  # It stands for a part of the level that could not be read.
    bars_from: Array | None = None  # For a one-way wall, the direction of its solid side.
    behaviour: Behaviour | None = None
    sends_to: Array | None = None  # Where its behaviour puts the player's feet.
    use: str = ""  # As for a LevelObject.
    surfaces: tuple[Surface, ...] = ()  # Its triangles with their materials, if those were asked for.

    @property
    def all_tags(self) -> set[str]:
        return set(map(plain_tag, self.tags)) | self.guessed_tags

    @property
    def is_leaf(self) -> bool:
        """Whether nothing is drawn under it."""
        return not any(child.bounds is not None for child in self.children)

    @property
    def behaviours(self) -> list[Behaviour]:
        """Its own, or that of the one area that it holds."""
        found = [one.behaviour for one in (self, *self.children) if one.behaviour and one.behaviour.role]
        return (
            found[:1] if self.behaviour or (len(found) == 1 and sum(one.is_body for one in self.children) == 1) else []
        )

    @property
    def labels(self) -> list[str]:
        """All that it is called, the most particular first."""
        return [label for label in (*reversed(self.tags), self.name, self.kind) if label]

    def members(self, tags: set[str]) -> tuple[list["Node"], list["Node"]]:
        """For an object with these tags, the nodes that are its parts, and those under it that stand apart."""
        members, others = [self], list[Node]()
        for member in members:
            for child in member.children:
                has_own_tags = child.all_tags - tags - {DOOR}
                is_apart = has_own_tags or (child.traits - self.traits) & {"ground", "region"}
                (others if is_apart else members).append(child)
        return members, others

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @cached_property
    def own_bounds(self) -> Array | None:
        return None if self.triangles is None else bounds_of(self.triangles)

    @cached_property
    def bounds(self) -> Array | None:
        """Of all that is drawn in it and under it."""
        known = [box for box in (self.own_bounds, *(child.bounds for child in self.children)) if box is not None]
        return None if not known else known[0] if len(known) == 1 else bounds_of(np.array(known))

    def shape(self) -> Array | None:
        """The colliders in it and under it, or else what it draws."""
        for shapes in ([one.collider for one in self.walk()], [one.triangles for one in self.walk()]):
            if some := [triangles for triangles in shapes if triangles is not None]:
                return np.concatenate(some)
        return None


def tags_in(properties: Any) -> list[str]:
    """From `{"tag": "Landmark"}`, `{"tags": ["a", "b"]}`, `{"tags": "a, b"}` or `{"landmark": true}`."""
    tags = []
    for key, value in properties.items() if isinstance(properties, dict) else ():
        if squashed(key) in _TAG_KEYS:
            texts = [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]
            tags += [tag for text in texts for tag in re.split("[,;]", text)] + tags_in(value)
        elif (is_role(key) or squashed(key) in map(squashed, TRAITS)) and str(value).lower() in ("true", "1", "1.0"):
            tags.append(key)
    return [tag.strip() for tag in tags if squashed(tag) not in ("", "untagged")]


def footprint(bounds: Array) -> float:
    return float((bounds[1, 0] - bounds[0, 0]) * (bounds[1, 2] - bounds[0, 2]))


def is_flat(bounds: Array) -> bool:
    width, height, depth = bounds[1] - bounds[0]
    return bool(height <= 0.4 * max(width, depth))
