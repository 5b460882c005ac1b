"""A level as columns of spans: the stretches of height that block a body, or that block sight."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from levelscope.model.body import MINECRAFT_PLAYER, Body
from levelscope.model.kinds import Kind, Shape
from levelscope.model.level import Area, Level
from levelscope.model.mesh import Mesh
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.raster import Cuts, Frame, Reach, cut

# What a span's top is like. A HOLD is a rung of a ladder or a depth in water. BACK is a face's back, or leaves.
WALKABLE, BACK, SWIM, HOLD, CAVE = 1, 2, 4, 8, 16
HALF_STEP, PANEL = 1 << 5, 1 << 9  # Each has four bits, for the sides: east, south, west and north.
THIN = 1 << 13  # It has no thickness, so it is no ceiling and no wall.
RIDE = 1 << 14  # It is the top of a mover at one of its stops.
HARM = 1 << 15
CATCH = HOLD | BACK  # A place in mid-air where a body touches a zone. It only falls on from there.
AT_WALL = HOLD | CAVE  # A place beside a wall that a body gets up by jumping off it.
_HATCH, _NATURAL = 1 << 16, 1 << 17
_JUMP, _HEIGHT = MINECRAFT_PLAYER.step, MINECRAFT_PLAYER.height
_SWITCH = re.compile(
    r".*(button|lever|pressure_plate|redstone_wire|redstone_(wall_)?torch|repeater|comparator|observer)"
)
_ON_TOP = re.compile(r".*pressure_plate")  # It powers only the block that it lies on.
_SIDES = np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
_SWITCH_REACH = 2
_RUNG = WALKABLE | HOLD | THIN
_SWIMMERS_FEET = 0.2  # Over the bottom of the top block of water: a bank one block high can be climbed, and no more.
_DIVE = Kind("levelscope:dive", transparent=True)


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


def empty_columns(count: int, room: int) -> Columns:
    first = np.zeros(count + 1, np.int32)
    return Columns(first, np.empty(room, np.float32), np.empty(room, np.float32), np.empty(room, np.uint16))


def trimmed(columns: Columns) -> Columns:
    return Columns(columns.first, *(spans[: columns.first[-1]].copy() for spans in columns[1:]))


def mesh_columns(mesh: Mesh, parts: Array, frame: Frame, body: Body, reach: Reach = (0, 0)) -> Columns:
    """The spans of the parts that the mask `parts` picks. `reach` is that of `cut`."""
    return _merged(mesh, cut(mesh, parts, frame, reach), body)


class PartSpans(NamedTuple):
    """Spans that are kept apart by the part that they are of, sorted by column."""

    column: Array
    part: Array
    low: Array
    high: Array
    flags: Array


def part_spans(mesh: Mesh, frame: Frame, body: Body, reach: Reach = (0, 0)) -> PartSpans:
    cuts = cut(mesh, np.ones(len(mesh.parts), np.bool_), frame, reach)
    held = np.flatnonzero(cuts.first[1:] != cuts.first[:-1])
    keys = np.repeat(held, cuts.first[held + 1] - cuts.first[held]) * len(mesh.parts) + mesh.part_of[cuts.triangle]
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    first = np.append(starts, len(keys)).astype(np.int32)
    spans = _merged(mesh, Cuts(first, *(values[order] for values in cuts[1:])), body)
    column, part = np.divmod(np.repeat(keys[order[starts]], np.diff(spans.first)), len(mesh.parts))
    return PartSpans(column, part, spans.low, spans.high, spans.flags)


def _merged(mesh: Mesh, cuts: Cuts, body: Body) -> Columns:
    """It uses the cuts up."""
    columns = empty_columns(0, len(cuts.low))._replace(first=cuts.first)  # On a wide level that is most of the memory.
    _merge(cuts, mesh.may_be_stood_on, math.cos(math.radians(body.slope)) ** 2 - 1e-6, float(body.step), columns)
    return trimmed(columns)


def span_over(columns: Columns, column: Array, heights: Array) -> Array:
    """For each height in a column, the number of the first span there that begins above it."""
    found, stop = columns.first[column].astype(np.int64), columns.first[column + 1]
    rising = np.flatnonzero(found < stop)
    while len(rising := rising[columns.low[found[rising]] <= heights[rising]]):
        found[rising] += 1
        rising = rising[found[rising] < stop[rising]]
    return found


def tops_between(columns: Columns, column: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """The spans whose tops lie between two heights of a column: the row of the question, and the span."""
    counts = columns.first[column + 1] - columns.first[column]
    row = np.repeat(np.arange(len(column)), counts)
    span = np.arange(len(row)) - (np.cumsum(counts) - counts - columns.first[column])[row]
    is_between = (columns.high[span] >= low[row]) & (columns.high[span] <= high[row])
    return row[is_between], span[is_between]


def with_thin_spans(columns: Columns, column: Array, heights: Array, flags: Array) -> Columns:
    """With more places to stand, which have no thickness. Those in or on a solid span are left out."""
    order = np.lexsort((heights, column))
    column, heights, flags = column[order], heights[order].astype(np.float32), flags[order]
    places = span_over(columns, column, heights)
    is_free = places == columns.first[column]
    is_free[~is_free] = heights[~is_free] > columns.high[places[~is_free] - 1] + 1e-3
    column, heights, flags, places = column[is_free], heights[is_free], flags[is_free], places[is_free]
    first = columns.first.copy()
    first[1:] += np.cumsum(np.bincount(column, minlength=len(first) - 1), dtype=np.int32)
    added = zip(columns[1:], (heights, heights, flags | WALKABLE | THIN), strict=True)
    return Columns(first, *(np.insert(old, places, new) for old, new in added))


@hot_kernel
def _merge(cuts: Cuts, normals: Array, flatness: float, step: float, columns: Columns) -> None:
    """A span is walkable if a gentle face lies within a step of its top. Either side of a face will do."""
    count, stop = 0, 0
    for column in range(len(cuts.first) - 1):
        depth, front, back, start, stop = 0, -math.inf, -math.inf, stop, cuts.first[column + 1]
        for piece in range(start, stop):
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
    x1, z1, margin = x + frame.width - 1, z + frame.depth - 1, _SWITCH_REACH
    corner, cells = level.window(Area(x - margin, z - margin, x1 + margin, z1 + margin))
    kinds, layers = list(level.palette.kinds), []
    _open_switched_doors(cells, kinds)
    _mark_dives(cells, kinds)
    for describe in (_as_obstacle, _as_screen):
        table, room = np.array([describe(kind) for kind in kinds], float), 4 * frame.width * frame.depth
        while True:
            columns = empty_columns(frame.width * frame.depth, room)
            if _stack(cells, (corner[0] - x, corner[1], corner[2] - z), frame.depth, table, columns):
                break
            room *= 3
        layers.append(trimmed(columns))
    return layers[0], layers[1]


def _open_switched_doors(cells: Array, kinds: list[Kind]) -> None:
    """Take away the iron doors that a switch or some redstone can power."""
    is_shut = np.array([bool(kind.shape and kind.shape.needs_switch) for kind in kinds])
    if not is_shut.any():
        return
    is_switch = np.array([bool(_SWITCH.fullmatch(kind.name)) for kind in kinds])
    conducts = np.array([kind.standable and not kind.transparent and kind.shape in (None, Shape()) for kind in kinds])
    is_on_top = np.array([bool(_ON_TOP.fullmatch(kind.name)) for kind in kinds])

    def around(cell: Array) -> list[tuple[Array, int]]:
        beside = (one for one in cell + _SIDES if (one >= 0).all() and (one < cells.shape).all())
        return [(one, cells[tuple(one)]) for one in beside]

    def is_powered(half: Array) -> bool:
        """From a block beside it, or through a full block beside it."""
        return any(
            is_switch[kind]
            or (
                conducts[kind]
                and any(is_switch[far] and (at[1] > cell[1] or not is_on_top[far]) for at, far in around(cell))
            )
            for cell, kind in around(half)
        )

    opened = []
    for door in np.argwhere(is_shut[cells]):
        name = kinds[cells[tuple(door)]].name  # The two halves of a door open as one.
        halves = [door, *(at for at, kind in around(door) if at[1] != door[1] and kinds[kind].name == name)]
        below = kinds[cells[door[0], max(door[1] - 1, 0), door[2]]]  # Older formats open only the lower half.
        is_open_below = below.name == name and not (below.shape and below.shape.top)
        opened += halves if is_open_below or any(map(is_powered, halves)) else []
    for half in opened:
        cells[tuple(half)] = 0


def _mark_dives(cells: Array, kinds: list[Kind]) -> None:
    """Water is only its surface, but for that under a ceiling and beside it, which gets a place at each depth."""
    flags = np.array([_as_obstacle(kind)[2] for kind in kinds])
    if not (flags & SWIM).any():
        return
    is_water = (flags & SWIM != 0)[cells]
    is_roof = np.array([kind.standable and not kind.passable and not kind.transparent for kind in kinds])
    is_covered = (is_water[:, 1:-1] & is_water[:, :-2] & is_roof[cells[:, 2:]]).any(axis=1)
    if is_covered.any():
        around = np.pad(is_covered, 1)
        is_near = is_covered | around[2:, 1:-1] | around[:-2, 1:-1] | around[1:-1, 2:] | around[1:-1, :-2]
        cells[is_water & is_near[:, None]] = len(kinds)
        kinds.append(_DIVE)


def _as_obstacle(kind: Kind) -> tuple[float, float, int]:
    """A kind's bottom, top and flags."""
    if kind is _DIVE:
        return 0, _SWIMMERS_FEET, _RUNG | SWIM
    shape = kind.shape or Shape(top=float(kind.standable and not kind.passable))
    flags = _HATCH * shape.hatch | _NATURAL * kind.natural
    if shape.climbable:
        return 0, 0, HOLD
    if shape.top:
        return (
            shape.bottom,
            shape.top,
            flags | WALKABLE | HALF_STEP * shape.half_steps | BACK * kind.name.endswith("leaves"),
        )
    if kind.passable or kind.standable:
        return 0, 0, flags | PANEL * shape.panels
    return (0, _SWIMMERS_FEET, WALKABLE | SWIM) if kind.transparent else (0, 1, 0)


def _as_screen(kind: Kind) -> tuple[float, float, int]:
    shape = kind.shape if kind.shape and kind.shape.top else Shape()
    return (0, 0, 0) if kind.transparent else (shape.bottom, min(shape.top, 1), 0)


@hot_kernel
def _stack(cells: Array, corner: tuple[int, int, int], depth: int, table: Array, columns: Columns) -> bool:
    """False if the spans find no room."""
    count = 0
    for column in range(len(columns.first) - 1):
        x, z = column // depth - corner[0], column % depth - corner[2]
        start, top, terrain, climbing = count, -math.inf, -math.inf, False
        low_panels = 0  # On the last span's top. A body jumps over them, unless a ceiling is in the way.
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
            if flags == _RUNG | SWIM:
                columns.low[count], columns.high[count], columns.flags[count] = high, high, flags
                count, top = count + 1, high
            elif climbing:
                for rung in (y, y + 1):
                    if rung > top:
                        columns.low[count], columns.high[count], columns.flags[count] = rung, rung, _RUNG
                        count, top = count + 1, rung
            elif flags & 15 * PANEL and y < top + _HEIGHT:
                if y + 1 > top + _JUMP:
                    columns.flags[count - 1] |= flags & 15 * PANEL
                low_panels = flags & 15 * PANEL
            elif high > max(low, top) or (high > low and not flags & SWIM):  # A carpet on a fence lowers its top.
                if low < top + 1 + _HEIGHT:
                    columns.flags[count - 1] |= low_panels
                below, low_panels = columns.flags[count - 1] if count > start else HOLD, 0
                if below & HOLD or not (low <= top or (below & SWIM and low < top + 1)):
                    columns.low[count] = low
                    count += 1
                columns.high[count - 1], columns.flags[count - 1], top = high, flags & PANEL - 1, high
        for span in range(start, count):
            columns.flags[span] |= CAVE * (columns.high[span] < terrain)
        columns.first[column + 1] = count
    return True
