"""Simple solids as [n, 3, 3] triangles. Each stands on 0, 0, 0 and is one unit wide, high and deep."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

MAX_CORNERS = 2000  # Of an outline that is filled.
_SIDES = 12
_LINE_WIDTH = 1.5
_SQUARE = np.array([(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)])
_ANGLES = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
CIRCLE = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)], axis=1) / 2


def quads(a: Array, b: Array, c: Array, d: Array) -> Array:
    """Two triangles for each four corners."""
    return np.concatenate([np.stack([a, b, c], axis=-2), np.stack([a, c, d], axis=-2)]).reshape(-1, 3, 3)


def stacked(outline: Array, rings: list[tuple[float, float]]) -> Array:
    """A closed solid through copies of an x, z outline, each with its width and height. It may be concave."""
    loops = [np.insert(outline * width, 1, height, axis=1) for width, height in rings]
    sides = [
        quads(below, np.roll(below, -1, axis=0), np.roll(above, -1, axis=0), above) for below, above in pairwise(loops)
    ]
    cap = polygon_triangles(outline)
    return np.concatenate([*sides, loops[0][cap[:, ::-1]], loops[-1][cap]])


def polygon_triangles(outline: Array) -> Array:
    """[n, 3] corner numbers that fill a flat outline and keep its winding, by cutting off ears."""

    def turn(a: Array, b: Array, c: Array) -> Array:
        return np.asarray((b - a)[..., 0] * (c - a)[..., 1] - (b - a)[..., 1] * (c - a)[..., 0])

    way = np.sign(turn(outline[0], outline, np.roll(outline, -1, axis=0)).sum())
    left, ears, tried = list(range(len(outline))), [], 0
    while len(left) > 2:
        (a, b, c), others = outline[left[:3]], outline[left[3:]]
        within = (way * turn(a, b, others) > 0) & (way * turn(b, c, others) > 0) & (way * turn(c, a, others) >= 0)
        if (way * turn(a, b, c) >= 0 and not within.any()) or tried > len(left):
            ears.append(left[:3])
            del left[1]
            tried = 0
        else:
            left, tried = [*left[1:], left[0]], tried + 1
    return np.array(ears, np.int64).reshape(-1, 3)


def face_triangles(points: Array, sizes: Array) -> Array:
    """[n, 3] numbers of the points that fill some faces. The faces' corners come one face after another."""
    if not len(sizes):
        return np.empty((0, 3), np.int64)
    counts = sizes - 2
    starts = np.cumsum(counts) - counts
    firsts = starts + 2 * np.arange(len(sizes))
    seconds = np.arange(counts.sum()) + np.repeat(firsts - starts + 1, counts)
    corners = np.stack([np.repeat(firsts, counts), seconds, seconds + 1], axis=1)
    triangles = points[corners]
    # A fan fills a face unless some of it faces the other way, as on an L-shaped floor.
    normals = normals_of(triangles)
    facings = np.add.reduceat(normals, starts)
    agreements = np.minimum.reduceat((normals * np.repeat(facings, counts, axis=0)).sum(axis=1), starts)
    for number in np.flatnonzero(agreements < -1e-9 * (facings**2).sum(axis=1)):
        outline = points[firsts[number] : firsts[number] + sizes[number]]
        if len(outline) > MAX_CORNERS:
            raise InputError(f"a concave face has {len(outline):,} corners, past the limit of {MAX_CORNERS:,}")
        flat = np.delete(outline - outline[0], abs(facings[number]).argmax(), axis=1)
        corners[starts[number] : starts[number] + counts[number]] = firsts[number] + polygon_triangles(flat)
    return corners


def _ramp() -> Array:
    """It rises toward the north, which is -z."""
    wedge = stacked(_SQUARE, [(1, 0), (1, 1)])
    wedge[..., 1] *= 0.5 - wedge[..., 2]
    return wedge


SHAPES: dict[str, Array] = {
    "box": stacked(_SQUARE, [(1, 0), (1, 1)]),
    "cylinder": stacked(CIRCLE, [(1, 0), (1, 1)]),
    "cone": stacked(CIRCLE, [(1, 0), (0, 1)]),
    "sphere": stacked(CIRCLE, [(round(np.sin(a), 9), (1 - np.cos(a)) / 2) for a in np.linspace(0, np.pi, 7)]),
    "ramp": _ramp(),
}


def placed_shape(shape: str, at: ArrayLike, size: ArrayLike, turn: float = 0) -> Array:
    """`at` is the middle of its base. `turn` is in degrees, clockwise seen from above."""
    sine, cosine = np.sin(np.radians(turn)), np.cos(np.radians(turn))
    rotation = np.array([[cosine, 0, sine], [0, 1, 0], [-sine, 0, cosine]])
    return np.asarray(SHAPES[shape] * np.asarray(size, float) @ rotation + np.asarray(at, float))


def boxes(low: Array, high: Array) -> Array:
    """The triangles of many boxes, from their [n, 3] corners."""
    shares = SHAPES["box"] + (0.5, 0, 0.5)
    return np.where(shares > 0.5, high[:, None, None], low[:, None, None]).reshape(-1, 3, 3).astype(float)


def terrain(heights: Array, corner: ArrayLike, width: float, depth: float) -> Array:
    """A sheet through an [x, z] array of heights."""
    x, z = np.meshgrid(np.linspace(0, width, len(heights)), np.linspace(0, depth, heights.shape[1]), indexing="ij")
    points = np.stack([x, heights, z], axis=2) + np.asarray(corner, float)
    return quads(points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1])


def normals_of(triangles: Array) -> Array:
    """Each is as long as its triangle's area."""
    first, second, third = triangles.swapaxes(0, 1)
    return np.cross(second - first, third - first) / 2


def convex_hull(triangles: Array) -> Array:
    """The least convex solid around some triangles. If they lie in one plane, they stay as they are."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        hull = ConvexHull(triangles.reshape(-1, 3))
    except (QhullError, ValueError):
        return triangles
    faces = hull.points[hull.simplices]
    normals = normals_of(faces)
    faces_inward = (normals * hull.equations[:, :3]).sum(axis=1) < 0
    return np.where(faces_inward[:, None, None], faces[:, ::-1], faces)


def transform_matrix(translation: ArrayLike, quaternion: ArrayLike, scale: ArrayLike) -> Array:
    """The 4 x 4 matrix that scales, then turns by an x, y, z, w, and then moves."""
    x, y, z, w = np.asarray(quaternion, float) / np.linalg.norm(np.asarray(quaternion, float))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * np.asarray(scale, float)
    matrix[:3, 3] = translation
    return matrix


def placed(triangles: Array, world: Array) -> Array:
    """Moved by a 4 x 4 matrix."""
    moved: Array = (triangles.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3]).reshape(-1, 3, 3)
    return moved[:, ::-1] if np.linalg.det(world[:3, :3]) < 0 else moved  # A mirror turns faces inside out.


def prisms(outlines: list[Array], height: float) -> Array:
    """The triangles of solids that stand on these outlines."""
    return np.concatenate([np.empty((0, 3, 3)), *(stacked(_outward(one), [(1, 0), (1, height)]) for one in outlines)])


def strip(start: Array, end: Array) -> Array:
    """A thin outline, in pixels, for a line."""
    aside = (end - start)[::-1] * (1, -1) / np.linalg.norm(end - start) * _LINE_WIDTH / 2
    return np.array([start + aside, end + aside, end - aside, start - aside])


def _outward(outline: Array) -> Array:
    x, z = outline.T
    return outline if (x * np.roll(z, -1) - z * np.roll(x, -1)).sum() < 0 else outline[::-1]
