"""A level as columns of spans: the stretches of height that block a body, or that block sight."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from levelscope.model.body import Body
from levelscope.model.kinds import Kind
from levelscope.model.level import Area, Level
from levelscope.model.mesh import Mesh
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel
from levelscope.space.raster import Cuts, Frame, cut

# What a span's top is like. A HOLD is a rung of a ladder, which has no thickness. BACK is a face's back, or leaves.
WALKABLE, BACK, SWIM, HOLD, CAVE, STAIRS = 1, 2, 4, 8, 16, 32
STAIRS_BACK_SHIFT = 6  # Two bits for the high side.
_HATCH, _NATURAL = 256, 512
_SWIMMERS_FEET = 0.2  # Over the bottom of the top block of water: a bank one block high can be climbed, and no more.


class Columns(NamedTuple):
    first: Array  # [columns + 1] where the spans of column x * depth + z begin
    low: Array
    high: Array
    flags: Array


def joined(strips: Sequence[Columns]) -> Columns:
    """Strips of rows, as one grid."""
    offsets = np.cumsum([0, *(len(strip.low) for strip in strips)])
    firsts = [strip.first[:-1] + offset for strip, offset in zip(strips, offsets, strict=False)]
    first = np.concatenate([*firsts, offsets[-1:]], dtype=np.int32, casting="same_kind")
    return Columns(first, *(np.concatenate([strip[field] for strip in strips]) for field in (1, 2, 3)))


def _empty(frame: Frame, room: int) -> Columns:
    first = np.zeros(frame.width * frame.depth + 1, np.int32)
    return Columns(first, np.empty(room, np.float32), np.empty(room, np.float32), np.empty(room, np.int16))


def _trimmed(columns: Columns) -> Columns:
    return Columns(columns.first, *(spans[: columns.first[-1]].copy() for spans in columns[1:]))


def mesh_columns(mesh: Mesh, parts: Array, frame: Frame, body: Body) -> Columns:
    """The spans of the parts that the mask `parts` picks."""
    cuts = cut(mesh, parts, frame)
    columns = _empty(frame, len(cuts.low))
    _merge(cuts, mesh.footing, math.cos(math.radians(body.slope)) ** 2 - 1e-6, float(body.step), columns)
    return _trimmed(columns)


@hot_kernel
def _merge(cuts: Cuts, normals: Array, flatness: float, step: float, columns: Columns) -> None:
    """A span is walkable if a gentle face lies within a step of its top. Either side of a face will do."""
    count = 0
    for column in range(len(cuts.first) - 1):
        depth, front, back = 0, -math.inf, -math.inf
        for piece in range(cuts.first[column], cuts.first[column + 1]):
            high, face = cuts.high[piece], cuts.triangle[piece]
            if count > columns.first[column] and (depth > 0 or cuts.low[piece] <= columns.high[count - 1] + 1e-4):
                columns.high[count - 1] = max(columns.high[count - 1], high)
            else:
                columns.low[count], columns.high[count] = cuts.low[piece], high
                count += 1
            depth += cuts.crossing[piece]
            x, y, z = normals[face, 0], normals[face, 1], normals[face, 2]
            if y * y > flatness * (x * x + y * y + z * z):
                front, back = (max(front, high), back) if y > 0 else (front, max(back, high))
            within = columns.high[count - 1] - step - 1e-4
            columns.flags[count - 1] = WALKABLE if front >= within else WALKABLE | BACK if back >= within else 0
        columns.first[column + 1] = count


def block_columns(level: Level, frame: Frame) -> tuple[Columns, Columns]:
    """The solid spans and the opaque ones. The frame's columns are the level's own."""
    x, z = round(frame.x), round(frame.z)
    corner, cells = level.window(Area(x, z, x + frame.width - 1, z + frame.depth - 1))
    kinds, layers = list(level.palette.kinds), []
    for describe in (_as_obstacle, _as_screen):
        table, room = np.array([describe(kind) for kind in kinds], float), 4 * frame.width * frame.depth
        while True:
            columns = _empty(frame, room)
            if _stack(cells, (corner[0] - x, corner[1], corner[2] - z), frame.depth, table, columns):
                break
            room *= 3
        layers.append(_trimmed(columns))
    return layers[0], layers[1]


def _as_obstacle(kind: Kind) -> tuple[float, float, int]:
    """A kind's bottom, top and flags."""
    shape = kind.shape
    flags = _HATCH * shape.hatch | _NATURAL * kind.natural
    if shape.climbable and not kind.standable:
        return 0, 0, HOLD
    if kind.passable:
        return 0, 0, flags
    if not kind.standable:
        return (0, _SWIMMERS_FEET, WALKABLE | SWIM) if kind.transparent else (0, 1, 0)
    stairs = STAIRS | shape.back << STAIRS_BACK_SHIFT if shape.back >= 0 else 0
    return shape.bottom, shape.top, flags | WALKABLE | stairs | BACK * kind.name.endswith("leaves")


def _as_screen(kind: Kind) -> tuple[float, float, int]:
    return (0, 0, 0) if kind.transparent else (kind.shape.bottom, min(kind.shape.top, 1), 0)


@hot_kernel
def _stack(cells: Array, corner: tuple[int, int, int], depth: int, table: Array, columns: Columns) -> bool:
    """False if the spans find no room."""
    count = 0
    for column in range(len(columns.first) - 1):
        x, z = column // depth - corner[0], column % depth - corner[2]
        start, top, terrain, climbing = count, -math.inf, -math.inf, False
        for layer in range(cells.shape[1] if 0 <= x < cells.shape[0] and 0 <= z < cells.shape[2] else 0):
            kind, y = cells[x, layer, z], float(corner[1] + layer)
            if kind == 0:
                climbing = False
                continue
            if count + 2 > len(columns.low):
                return False
            low, high, flags = y + table[kind, 0], y + table[kind, 1], int(table[kind, 2])
            terrain = y if flags & _NATURAL else terrain
            climbing = flags == HOLD or (climbing and flags & _HATCH != 0)
            if climbing:
                for rung in (y, y + 1):
                    if rung > top:
                        columns.low[count], columns.high[count], columns.flags[count] = rung, rung, WALKABLE | HOLD
                        count, top = count + 1, rung
            elif high > max(low, top):
                below = columns.flags[count - 1] if count > start else HOLD
                if below & HOLD or not (low <= top or (below & SWIM and low < top + 1)):
                    columns.low[count] = low
                    count += 1
                columns.high[count - 1], columns.flags[count - 1], top = high, flags & 255, high
        for span in range(start, count):
            columns.flags[span] |= CAVE * (columns.high[span] < terrain)
        columns.first[column + 1] = count
    return True
