"""Props, the simple objects that scenes are built from, and edits that put one into a level or move an object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from levelscope.model.mesh import Part, bounds_of, colour_for
from levelscope.model.objects import DOOR, LevelObject, Point, point
from levelscope.model.shapes import SHAPES, placed_shape
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, unknown

MAX_COORDINATE = 1e9


@dataclass(frozen=True)
class Prop:
    """A simple object for a Scene, or to add to a level. Lengths are in the level's units.

    Attributes:
        name: Its name. Without a number at the end, it is also its type.
        at: The middle of its base, as x, y, z or as x, z on the ground.
        size: Its width, height and depth.
        shape: A box, cylinder, cone, sphere, or ramp that rises to the north.
        tags: One tag or several, such as "landmark".
        turn: Degrees clockwise, seen from above.
        passable: Whether a body walks through it.
        see_through: Whether sight passes through it.

    Raises:
        InputError: The shape is unknown, or a number is missing or out of range.

    Example:
        >>> levelscope.Prop("Tower", at=(14, 6), size=(8, 40, 8), tags="landmark").shape
        'box'
    """

    name: str
    at: Sequence[float]
    size: Sequence[float] = (1, 1, 1)
    shape: str = "box"
    tags: Sequence[str] = ()
    turn: float = 0
    passable: bool = False
    see_through: bool = False

    def __post_init__(self) -> None:
        try:
            for name in ("at", "size"):
                object.__setattr__(self, name, tuple(map(float, getattr(self, name))))
            object.__setattr__(self, "tags", (self.tags,) if isinstance(self.tags, str) else tuple(self.tags))
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name}: `at` and `size` must be lists of numbers, and `tags` text") from error
        if self.shape not in SHAPES:
            raise unknown("shape", self.shape, SHAPES)
        if len(self.at) not in (2, 3) or len(self.size) != 3 or min(self.size) < 0:
            raise InputError(f"{self.name}: `at` is x, y, z or x, z, and `size` is three lengths")
        if not all(abs(value) < MAX_COORDINATE for value in (*self.at, *self.size, self.turn)):
            raise InputError(f"{self.name}: its numbers must lie within {MAX_COORDINATE:,.0f} of zero")

    def foot(self, ground: float = 0) -> Point:
        """The middle of its base, on ground of this height if `at` has none."""
        return point(self.at if len(self.at) == 3 else (self.at[0], ground, self.at[1]))

    def triangles(self, ground: float = 0) -> Array:
        """Its [n, corner, xyz] triangles."""
        return placed_shape(self.shape, self.foot(ground), self.size, self.turn)

    def built(self, owner: int) -> tuple[LevelObject, Part]:
        """The object and its triangles, for a level in which it has the index `owner`."""
        triangles = self.triangles()
        low, high = bounds_of(triangles)
        thing = LevelObject.named(self.name, low, high, self.tags)
        is_solid = not self.passable and DOOR not in thing.tags
        return thing, Part(thing.type, triangles, owner, is_solid, not self.see_through, colour_for(thing.type))


def shifted(thing: LevelObject, offset: Array) -> LevelObject:
    return replace(thing, low=point(np.add(thing.low, offset)), high=point(np.add(thing.high, offset)))
