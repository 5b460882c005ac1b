"""What Godot's text and binary files both hold. Vectors and transforms are flat arrays, in the order of the text."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

MAX_DEPTH = 100


class External(NamedTuple):
    """A resource in another file, which is read only if it is needed."""

    path: str
    uid: str = ""


class Lost(NamedTuple):
    """A reference to a resource that its file does not have. That is an error only where geometry needs it."""

    error: str


class Connection(NamedTuple):
    """A signal of one node that calls a method of another. `source` and `target` are paths from the scene's root."""

    source: str
    target: str
    signal: str
    method: str
    binds: list[Any]
    unbinds: int = 0


class NodePath(str):
    """The way from one node to another."""


@dataclass(eq=False)
class Entry:
    """A node as a scene's file has it. One with no type changes a node of an instanced scene."""

    name: str
    parent: str | None  # Its path from the root, or None for the root.
    type: str = ""
    instance: External | None = None
    groups: list[str] = field(default_factory=list)
    properties: dict[str, Any] = field(default_factory=dict)
    unique_id: int = 0
    parent_ids: tuple[int, ...] = ()  # The unique ids down to its parent, which hold if that is renamed.


@dataclass(eq=False)
class Resource:
    type: str
    properties: dict[str, Any] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)  # for a scene
    signals: list[Connection] = field(default_factory=list)

    def get(self, name: str, default: Any = None) -> Any:
        return self.properties.get(name, default)
