"""Props, the simple objects that scenes are built from, and edits that put one into a level or move an object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from levelscope.model.mesh import Part, bounds_of, colour_for
from levelscope.model.objects import LevelObject, Point, point
from levelscope.model.shapes import SHAPES, placed_shape
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, unknown

MAX_COORDINATE = 1e9


@dataclass(frozen=True)
class Prop:
    """`at` is the middle of its base, as x, y, z or as x, z on the ground. `turn` is clockwise, in degrees."""

    name: str
    at: Sequence[float]
    size: Sequence[float] = (1, 1, 1)
    shape: str = "box"
    tags: Sequence[str] = ()
    turn: float = 0
    passable: bool = False
    see_through: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "tags", (self.tags,) if isinstance(self.tags, str) else tuple(self.tags))
        if self.shape not in SHAPES:
            raise unknown("shape", self.shape, SHAPES)
        if len(self.at) not in (2, 3) or len(self.size) != 3 or min(self.size) < 0:
            raise InputError(f"{self.name}: `at` is x, y, z or x, z, and `size` is three lengths")
        if not all(abs(value) < MAX_COORDINATE for value in (*self.at, *self.size, self.turn)):
            raise InputError(f"{self.name}: its numbers must lie within {MAX_COORDINATE:,.0f} of zero")

    def foot(self, ground: float = 0) -> Point:
        return point(self.at if len(self.at) == 3 else (self.at[0], ground, self.at[1]))

    def triangles(self, ground: float = 0) -> Array:
        return placed_shape(self.shape, self.foot(ground), self.size, self.turn)

    def built(self, owner: int) -> tuple[LevelObject, Part]:
        triangles = self.triangles()
        low, high = bounds_of(triangles)
        thing = LevelObject.named(self.name, low, high, self.tags)
        return thing, Part(
            thing.type, triangles, owner, not self.passable, not self.see_through, colour_for(thing.type)
        )


def shifted(thing: LevelObject, offset: Array) -> LevelObject:
    return replace(thing, low=point(np.add(thing.low, offset)), high=point(np.add(thing.high, offset)))
