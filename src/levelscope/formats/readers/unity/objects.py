"""The objects in a Unity file, and the references between them. In a text file, every scalar stays a string."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError

MAX_DEPTH = 100
_MAX_ITEMS = 1_000_000  # In an array that an override lengthens.


class Reference(NamedTuple):
    """With no guid, it means an object of the file that holds it."""

    file_id: int = 0
    guid: str = ""
    scope: "dict[int, UnityObject] | None" = None  # For an override, the objects of the file that makes it.


class Stored(NamedTuple):
    """An object as its file has it. `fields` parses it, once."""

    kind: str  # Its class, such as `BoxCollider`.
    file_id: int
    fields: Callable[[], dict[str, Any]]
    owner: int = 0  # For a component, the id of its GameObject.
    is_stripped: bool = False  # It only stands for an object of a prefab's instance.


@dataclass(eq=False)
class UnityObject:
    """One copy of a stored object, with what the instances around it override."""

    stored: Stored
    scope: dict[int, "UnityObject"] = field(default_factory=dict, repr=False)  # By their ids in its file.
    overrides: list[tuple[str, Any]] = field(default_factory=list, repr=False)
    is_removed: bool = False

    @property
    def kind(self) -> str:
        return self.stored.kind

    @cached_property
    def fields(self) -> dict[str, Any]:
        fields = self.stored.fields()
        for path, value in self.overrides:
            if (steps := path.replace("Array.data[", "[").replace("Array.size", "#").split("."))[MAX_DEPTH:]:
                raise InputError(f"an override is nested past the limit of {MAX_DEPTH}")
            fields = _overridden(fields, steps, value)
        return fields

    def get(self, name: str, default: Any = None) -> Any:
        return self.fields.get(name, default)

    def number(self, name: str, default: float = 0) -> float:
        return float(self.fields.get(name, default))

    def vector(self, name: str, *default: float) -> Array:
        return vector_of(self.fields.get(name, {}), *default)

    def target(self, reference: Any) -> "UnityObject | None":
        """The object in the scene that a value of its fields refers to."""
        if not isinstance(reference, Reference) or reference.guid:
            return None
        found = (self.scope if reference.scope is None else reference.scope).get(reference.file_id)
        return None if found is None or found.is_removed else found


def vector_of(value: dict[str, Any], *default: float) -> Array:
    """As many of x, y, z and w as there are defaults."""
    return np.array([float(value.get(axis, usual)) for axis, usual in zip("xyzw", default, strict=False)])


def points_of(values: list[dict[str, Any]], axes: str = "xy") -> Array:
    return np.array([[value[axis] for axis in axes] for value in values], float).reshape(-1, len(axes))


def bytes_of(value: str | bytes) -> bytes:
    return bytes.fromhex(value) if isinstance(value, str) else value


def references_in(value: Any) -> Iterator[Reference]:
    if isinstance(value, Reference):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from references_in(part)


def _overridden(value: Any, steps: list[str], new: Any) -> Any:
    """A copy that shares all that is unchanged. A step is a field's name, `[N]` for an item or `#` for a length."""
    if not steps:
        return new
    step, rest = steps[0], steps[1:]
    if step == "#" or step.startswith("["):
        items = list(value) if isinstance(value, list) else []
        if step == "#":
            if int(new) > _MAX_ITEMS:
                raise InputError(f"an override makes an array longer than the limit of {_MAX_ITEMS:,}")
            return items[: int(new)] + (items[-1:] or [{}]) * (int(new) - len(items))
        if (index := int(step[1:].partition("]")[0])) < len(items):
            items[index] = _overridden(items[index], rest, new)
        return items
    fields = value if isinstance(value, dict) else {}
    return fields | {step: _overridden(fields.get(step), rest, new)}
