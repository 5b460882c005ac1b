"""Where Tiled's tiles and objects lie. An outline is [n, x or y] pixels, with y down."""

from bisect import bisect_right
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from levelscope.formats.readers.tiled.files import Entry, Files, properties_of
from levelscope.model.shapes import MAX_CORNERS, strip
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

TILE_BITS = 0x0FFFFFFF  # The rest of a tile's number says how it is flipped.
_FLIP_X, _FLIP_Y, _FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
_ANGLES = (np.arange(16) + 0.5) * np.pi / 8
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1) / np.cos(_ANGLES[0])


class Tile(NamedTuple):
    """One tile of a tileset. `entry` is empty if it has nothing to say about itself."""

    entry: Entry
    tileset: Entry
    id: int  # Its number in its tileset.

    @property
    def name(self) -> str:
        """What a side file calls it."""
        return f"tile {self.id} of {self.tileset.get('name') or 'its tileset'}"

    @property
    def shapes(self) -> list[Entry]:
        """Its collision shapes. A point is none."""
        group = self.entry.get("objectgroup")
        return [one for one in group.get("objects", []) if outlines_of(one)] if isinstance(group, dict) else []

    def size(self, grid: Array) -> Array:
        """In a collection of images, each tile has a size of its own."""
        entry, image = self.entry, self.entry.get("image")
        image = image if isinstance(image, dict) else {}
        sides = [
            entry.get(side) or entry.get(f"image{side}") or image.get(side) or self.tileset.get(f"tile{side}")
            for side in ("width", "height")
        ]
        return np.array([float(side or usual) for side, usual in zip(sides, grid, strict=True)])

    def in_cell(self, number: int, grid: Array, *, whole: bool) -> list[Array]:
        """Its collision shapes, or its `whole` picture. It stands on a cell's lower left, and may be larger."""
        size = self.size(grid)
        box = grid if self.tileset.get("tilerendersize") == "grid" else size[::-1] if number & _FLIP_DIAGONAL else size
        return self._in_box(number, grid, box, np.array([0, grid[1] - box[1]]), whole)

    def as_object(self, entry: Entry, grid: Array, *, whole: bool) -> list[Array]:
        """Its collision shapes, or its `whole` picture, where an object puts it."""
        given = np.array([float(entry.get(side, 0)) for side in ("width", "height")])
        box = np.where(given > 0, given, self.size(grid))
        alignment = str(self.tileset.get("objectalignment", "unspecified")).replace("unspecified", "bottomleft")
        across = 0 if "left" in alignment else 1 if "right" in alignment else 0.5
        down = 0 if "top" in alignment else 1 if "bottom" in alignment else 0.5
        return [_placed(one, entry) for one in self._in_box(int(entry["gid"]), grid, box, -box * (across, down), whole)]

    def _in_box(self, number: int, grid: Array, box: Array, corner: Array, whole: bool) -> list[Array]:
        size = self.size(grid)
        shares = [_SQUARE] if whole else [outline / size for shape in self.shapes for outline in outlines_of(shape)]
        if number & _FLIP_DIAGONAL:
            shares, size = [outline[:, ::-1] for outline in shares], size[::-1]
        is_flipped = np.array([number & _FLIP_X, number & _FLIP_Y]) != 0
        scale = box / size
        if self.tileset.get("fillmode") == "preserve-aspect-fit":
            scale = np.full(2, scale.min())
        offset = self.tileset.get("tileoffset")
        shift = np.array([float(offset.get(axis, 0)) for axis in "xy"]) if isinstance(offset, dict) else 0
        corner = corner + (box - size * scale) / 2 + shift * scale
        return [corner + np.where(is_flipped, 1 - outline, outline) * size * scale for outline in shares]


class Tilesets:
    """Finds tiles by their numbers in a map or a template."""

    def __init__(self, tilesets: list[tuple[int, Entry]]) -> None:
        self._tilesets = sorted(tilesets, key=lambda pair: pair[0])
        self._entries = {first + int(one["id"]): one for first, tileset in tilesets for one in tileset.get("tiles", [])}

    def __getitem__(self, number: int) -> Tile:
        place = bisect_right(self._tilesets, number & TILE_BITS, key=lambda pair: pair[0])
        first, tileset = self._tilesets[place - 1] if place else (0, {})
        return Tile(self._entries.get(number & TILE_BITS, {}), tileset, (number & TILE_BITS) - first)


def with_template(entry: Entry, tiles: Tilesets, files: Files, source: Path) -> tuple[Entry, Tilesets]:
    """An object with what its template says, and the tilesets that its tile is in."""
    if "template" not in entry:
        return entry, tiles
    template, tilesets = files.template(source, entry["template"])
    whole = template | entry | {"properties": properties_of(template) | properties_of(entry)}
    return whole, tiles if "gid" in entry else Tilesets(tilesets)


def outlines_of(entry: Entry) -> list[Array]:
    """Of an object that is no tile. A line gives a thin one for each of its stretches, and a point gives none."""
    size = np.array([float(entry.get(side, 0)) for side in ("width", "height")])
    line = np.array([(float(p["x"]), float(p["y"])) for p in entry.get("polygon") or entry.get("polyline") or []])
    if len(line) > MAX_CORNERS:
        raise InputError(f"a polygon has {len(line):,} corners, past the limit of {MAX_CORNERS:,}")
    if "polygon" in entry and len(line) > 2:
        outlines = [line]
    elif len(line):
        outlines = [strip(start, end) for start, end in pairwise(line) if (start != end).any()]
    elif not size.all():
        outlines = []
    elif entry.get("ellipse"):
        outlines = [(_CIRCLE + 1) / 2 * size]
    elif entry.get("capsule"):
        outlines = [(size + _CIRCLE * size.min() + np.sign(_CIRCLE) * (size - size.min())) / 2]
    else:
        outlines = [_SQUARE * size]
    return [_placed(outline, entry) for outline in outlines]


def fills_cell(outlines: list[Array], grid: Array) -> bool:
    """Whether they are one rectangle that is a cell, to within a pixel."""
    if len(outlines) != 1 or len(outlines[0]) != 4:
        return False
    return bool((abs(outlines[0][:, None] - _SQUARE * grid).max(axis=2).min(axis=0) < 1).all())


def _placed(outline: Array, entry: Entry) -> Array:
    x, y, turn = (float(entry.get(key, 0)) for key in ("x", "y", "rotation"))
    sine, cosine = np.sin(np.radians(turn)), np.cos(np.radians(turn))
    return np.asarray(outline @ [[cosine, sine], [-sine, cosine]] + (x, y))
