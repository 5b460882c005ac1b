"""What a script can hold besides numbers, strings, lists and tables."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

MAX_ITEMS = 100_000  # in a string, a list or a table
_MOST_SAVED = 2_000_000


class BudgetError(Exception):
    """A script took too many steps, called too deep, or made something too large."""


class _Unknown:
    """A value that is not modelled, such as a colour. Whatever is done with it gives it back."""

    def __repr__(self) -> str:
        return "unknown"


UNKNOWN: Any = _Unknown()
ABSENT: Any = object()  # What a table gives for a name that it lacks. No script ever holds it.


@lru_cache(2**14)
def key_of(name: str) -> str:
    """One key for `is_on_floor` and `IsOnFloor`, as the engines' own names differ only so between languages."""
    return name[:1].lower() + name[1:].replace("_", "").lower()


class Vector(tuple[float, ...]):
    """Two or three numbers. It never changes, so setting a component makes a new one."""

    def like(self, parts: Iterable[float]) -> "Vector":
        return Vector(parts)

    def __add__(self, other: Any) -> "Vector":
        return self.like([a + b for a, b in zip(self, other, strict=True)])

    def __sub__(self, other: Any) -> "Vector":
        return self.like([a - b for a, b in zip(self, other, strict=True)])

    def __mul__(self, other: Any) -> "Vector":
        if isinstance(other, Vector):
            return self.like([a * b for a, b in zip(self, other, strict=True)])
        return self.like([a * float(other) for a in self])

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> "Vector":
        return self * (Vector(1 / part for part in other) if isinstance(other, Vector) else 1 / other)

    def __neg__(self) -> "Vector":
        return self * -1

    def __bool__(self) -> bool:
        return any(self)

    def dot(self, other: "Vector") -> float:
        return sum(a * b for a, b in zip(self, other, strict=True))

    def length(self) -> float:
        return math.hypot(*self)

    def normalized(self) -> "Vector":
        return Vector(self) / (self.length() or 1)

    def cross(self, other: "Vector") -> Any:
        if len(self) == 2:
            return self[0] * other[1] - self[1] * other[0]
        return Vector(self[i - 2] * other[i - 1] - self[i - 1] * other[i - 2] for i in range(3))

    def rotated(self, axis_or_angle: Any, angle: float = 0.0) -> "Vector":
        if len(self) == 2:
            return Vector(Vector((*self, 0.0)).rotated(Vector((0.0, 0.0, 1.0)), axis_or_angle)[:2])
        axis, cosine = axis_or_angle, math.cos(angle)
        turned: Vector = axis.cross(self) * math.sin(angle) + self * cosine + axis * (axis.dot(self) * (1 - cosine))
        return turned


class WholeVector(Vector):
    """One of integers, such as a tile's place."""

    def like(self, parts: Iterable[float]) -> Vector:
        parts = list(parts)
        return WholeVector(map(int, parts)) if all(part == int(part) for part in parts) else Vector(parts)


class Basis(NamedTuple):
    """Where the three axes point, and how long they are."""

    x: Vector = Vector((1.0, 0.0, 0.0))
    y: Vector = Vector((0.0, 1.0, 0.0))
    z: Vector = Vector((0.0, 0.0, 1.0))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Basis):
            return Basis(*(self * axis for axis in other))
        x, y, z = other
        return self.x * x + self.y * y + self.z * z

    def rotated(self, axis: Vector, angle: float) -> "Basis":
        return Basis(*(own.rotated(axis, angle) for own in self))

    def inverse(self) -> "Basis":
        rows = self.y.cross(self.z), self.z.cross(self.x), self.x.cross(self.y)
        return Basis(*(Vector(column) / self.x.dot(rows[0]) for column in zip(*rows, strict=True)))


class Transform(NamedTuple):
    basis: Basis = Basis()
    origin: Vector = Vector((0.0, 0.0, 0.0))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Transform):
            return Transform(self.basis * other.basis, self * other.origin)
        return self.basis * other + self.origin


class Mutable:
    """Whatever can change as a game runs, and so belongs in a Snapshot."""


class Instance(Mutable):
    """An object of the engine's, which may have a script.

    `fields` has its script's variables by their names, and `properties` the engine's by their keys.
    """

    def __init__(self, kind: str, **properties: Any) -> None:
        self.kind, self.properties = kind, properties
        self.script: Any = None
        self.fields: dict[str, Any] = {}
        self.listeners: dict[str, list[Listener]] = {}
        self.is_freed = False


class Signal(NamedTuple):
    holder: Instance
    key: str


class Bound(NamedTuple):
    """A method with its object, or a lambda with what it captured. `more` are arguments to add at the end."""

    holder: Any
    function: Any  # A method's name, or a Function.
    more: tuple[Any, ...] = ()
    captured: Any = None
    dropped: int = 0  # Arguments to leave off the end.


class Listener(NamedTuple):
    target: Any  # A Bound, or a call that waits.
    is_once: bool = False


class TypeName(NamedTuple):
    """A type that has no script, such as Vector2 or Node."""

    name: str


Builtin = Callable[..., Any]


class Snapshot:
    """All that can be reached from an object, to be put back as it was. Everything keeps its identity."""

    def __init__(self, root: Mutable) -> None:
        self._tables: list[tuple[dict[Any, Any], dict[Any, Any]]] = []
        self._lists: list[tuple[list[Any], list[Any]]] = []
        seen, waiting, size = set[int](), list[Any]([root]), 0
        while waiting:
            if id(one := waiting.pop()) in seen:
                continue
            seen.add(id(one))
            if isinstance(one, Mutable):
                one = vars(one)
            if isinstance(one, dict):
                self._tables.append((one, one.copy()))
                one = [*one, *one.values()]
            elif isinstance(one, list):
                self._lists.append((one, one.copy()))
            waiting += [part for part in one if isinstance(part, _HOLDERS)]
            if (size := size + len(one)) > _MOST_SAVED:
                raise BudgetError(f"its state has more than {_MOST_SAVED:,} values")

    def restore(self) -> None:
        for table, content in self._tables:
            table.clear()
            table.update(content)
        for items, saved in self._lists:
            items[:] = saved


_HOLDERS = Mutable, dict, list, Bound, Signal, Listener
