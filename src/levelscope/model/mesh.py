"""The triangles of a level that is not made of blocks. Seen from outside, a triangle's corners run anticlockwise."""

import colorsys
import zlib
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.appearance import Surface
from levelscope.model.shapes import normals_of
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property

NO_OBJECT = -1
MAX_TRIANGLES = 20_000_000
Colour: TypeAlias = tuple[int, int, int]
GROUND_COLOUR: Colour = (176, 196, 152)


@dataclass(frozen=True, eq=False)
class Part:
    """Triangles that behave alike. There is at least one."""

    kind: str  # Its object's type, or its own.
    triangles: Array  # [n, corner, xyz] float64
    owner: int = NO_OBJECT  # Its place among the level's objects.
    solid: bool = True
    opaque: bool = True
    colour: Colour = GROUND_COLOUR
    standable: bool = True  # The top of a tile map's wall is no floor.
    is_clip: bool = False  # It blocks bodies, but not hands or shots.
    filled: bool | None = None  # Whether it is solid inside, where its format says.
    surfaces: tuple[Surface, ...] | None = None  # What the studio draws in place of its triangles.


@dataclass(frozen=True, eq=False)
class Mesh:
    parts: tuple[Part, ...]

    @cached_property
    def triangles(self) -> Array:
        return np.concatenate([np.empty((0, 3, 3)), *(part.triangles for part in self.parts)])

    @cached_property
    def part_of(self) -> Array:
        """Each triangle's part."""
        return np.repeat(np.arange(len(self.parts), dtype=np.int32), [len(part.triangles) for part in self.parts])

    @cached_property
    def normals(self) -> Array:
        return normals_of(self.triangles)

    @cached_property
    def may_be_stood_on(self) -> Array:
        """The normals, but zero for the parts that cannot be stood on."""
        standable = np.array([part.standable for part in self.parts])
        return self.normals if standable.all() else self.normals * standable[self.part_of, None]

    @cached_property
    def triangle_bounds(self) -> Array:
        """[low or high, triangle, xyz]"""
        first, second, third = self.triangles.swapaxes(0, 1)
        return np.stack([np.minimum(np.minimum(first, second), third), np.maximum(np.maximum(first, second), third)])

    @cached_property
    def part_bounds(self) -> Array:
        """[low or high, part, xyz]"""
        low, high = self.triangle_bounds
        return np.stack([np.minimum.reduceat(low, self._starts), np.maximum.reduceat(high, self._starts)])

    @cached_property
    def bounds(self) -> Array:
        return np.stack([self.part_bounds[0].min(axis=0), self.part_bounds[1].max(axis=0)])

    @cached_property
    def filled(self) -> Array:
        """Which parts are solid inside: the watertight ones that face outward, but for a shell around the level."""
        if all(part.filled is not None for part in self.parts):
            return np.array([part.filled for part in self.parts], np.bool_)
        corners = self.triangles[:, 0] - self.part_bounds[0, self.part_of]
        volumes = np.add.reduceat((corners * self.normals).sum(axis=1), self._starts)
        filled: Array = self._watertight() & (volumes > 0)
        low, high = self.part_bounds
        largest = volumes.argmax()
        inside = ((low >= low[largest]) & (high < high[largest])).all(axis=1).sum()
        size = high[largest] - low[largest]
        others_near = ((high >= low[largest] - size.max()) & (low <= high[largest] + size.max())).all(axis=1).sum() - 1
        holds_most_others = inside > 0 and inside >= others_near / 2
        # A tile map's walls, which cannot be stood on, stand around its objects and yet are no shell.
        if holds_most_others and self.parts[largest].standable:
            filled[largest] = False
        for number, part in enumerate(self.parts):
            if part.filled is not None:
                filled[number] = part.filled
        return filled

    def _watertight(self) -> Array:
        """Each edge adds a hash that its reverse takes away again, so a part with no open edge sums to zero."""
        primes = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
        corners = (np.rint(self.triangles * 1e4).astype(np.int64).view(np.uint64) * primes).sum(axis=2)
        mixed = (corners ^ corners >> np.uint64(29)) * primes[0]
        edges = corners * np.roll(mixed, 1, axis=1) - mixed * np.roll(corners, 1, axis=1)
        return np.asarray(np.add.reduceat(edges.sum(axis=1), self._starts) == 0)

    @cached_property
    def _starts(self) -> Array:
        return np.searchsorted(self.part_of, np.arange(len(self.parts)))


def bounds_of(triangles: Array) -> Array:
    """[low or high, xyz]"""
    return np.stack([triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))])


def colour_for(kind: str) -> Colour:
    """A steady colour for a type of object."""
    hue = zlib.crc32(kind.casefold().encode(errors="replace")) % 360 / 360
    red, green, blue = (int(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.42, 0.72))
    return red, green, blue


def within_margin(boxes: Array, bounds: Array, body_height: float) -> Array:
    """Which of the [n, low or high, xyz] boxes are beside these bounds, not far over them, or anywhere under them."""
    aside = max(16 * body_height, np.ptp(bounds[:, ::2], axis=0).max() / 2)
    low, high = bounds[0] - (aside, np.inf, aside), bounds[1] + (aside, 8 * body_height, aside)
    return np.asarray(((boxes[:, 1] >= low) & (boxes[:, 0] <= high)).all(axis=1))


def near_the_play(boxes: Array, body_height: float, start: ArrayLike | None = None, marks: ArrayLike = ()) -> Array:
    """Which of the [n, low or high, xyz] boxes make up a level, as against props that lie far outside it.

    The level grows from the box nearest the start, or else from the widest box, and always takes in the `marks`.
    """
    marks = np.reshape(marks, (-1, 3))
    if start is None:
        first = (boxes[:, 1] - boxes[:, 0])[:, ::2].prod(axis=1).argmax()
    else:
        first = np.linalg.norm(np.clip(start, boxes[:, 0], boxes[:, 1]) - start, axis=1).argmin()
    chosen = np.arange(len(boxes)) == first
    while True:
        corners = np.concatenate([boxes[chosen].reshape(-1, 3), marks])
        wider = within_margin(boxes, bounds_of(corners[None]), body_height)
        if wider.sum() == chosen.sum():
            return np.asarray(chosen)
        chosen = wider
