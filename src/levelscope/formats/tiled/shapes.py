"""The shapes of a Tiled map's objects, raised into solids."""

from itertools import pairwise

import numpy as np

from levelscope.formats.tiled.files import Entry
from levelscope.model.shapes import stacked
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

WALL_HEIGHT = 3.0
MAX_CORNERS = 2000
_LINE_WIDTH = 0.1
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)


def object_triangles(entry: Entry, offset: Array, tile: Array, solid: bool) -> tuple[Array | None, Array]:
    """An object's triangles, unless it is a point, and its position, in tiles."""
    x, y, width, height, turn = (float(entry.get(key, 0)) for key in ("x", "y", "width", "height", "rotation"))
    line = np.array([(float(p["x"]), float(p["y"])) for p in entry.get("polygon") or entry.get("polyline") or []])
    if len(line) > MAX_CORNERS:
        raise InputError(f"a polygon has {len(line):,} corners, past the limit of {MAX_CORNERS:,}")
    if "gid" in entry:  # A tile stands on its lower left corner.
        outlines = [np.array([(0, 0), (1, 0), (1, -1), (0, -1)]) * (width or tile[0], height or tile[1])]
    elif "polygon" in entry and len(line) > 2:
        outlines = [line]
    elif len(line):
        outlines = [_strip(start, end, _LINE_WIDTH * tile[0]) for start, end in pairwise(line) if (start != end).any()]
    elif entry.get("ellipse"):
        outlines = [(np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1) + 1) / 2 * (width, height)]
    else:
        outlines = [np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (width, height)] if width and height else []
    sine, cosine, at = np.sin(np.radians(turn)), np.cos(np.radians(turn)), offset + np.array([x, y])
    rise = height / tile[1] if "gid" in entry else 1.0
    rings = [(1.0, 0.0), (1.0, max(rise, WALL_HEIGHT) if solid else rise or 1.0)]
    solids = [stacked(_outward((o @ [[cosine, sine], [-sine, cosine]] + at) / tile), rings) for o in outlines]
    return np.concatenate(solids) if solids else None, np.insert(at / tile, 1, 0)


def _strip(start: Array, end: Array, width: float) -> Array:
    aside = (end - start)[::-1] * (1, -1) / np.linalg.norm(end - start) * width / 2
    return np.array([start + aside, end + aside, end - aside, start - aside])


def _outward(outline: Array) -> Array:
    x, z = outline.T
    return outline if (x * np.roll(z, -1) - z * np.roll(x, -1)).sum() < 0 else outline[::-1]
