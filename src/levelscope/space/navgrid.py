"""A level made ready for a body to walk in and look around."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.body import Body
from levelscope.model.chunks import CHUNK
from levelscope.model.level import Level
from levelscope.model.objects import Link
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.kernels import hot_kernel
from levelscope.runtime.progress import task
from levelscope.runtime.wording import place, readable
from levelscope.space.columns import BACK, CAVE, HOLD, SWIM, Columns, block_columns, joined, mesh_columns
from levelscope.space.jumps import Jumps, crossings, gather_jumps, patches_from
from levelscope.space.overhead import main_area
from levelscope.space.raster import Frame
from levelscope.space.routes import LENGTH, Router, X, Z, centre, new_router, route_between
from levelscope.space.sight import Occluders, occluders_of
from levelscope.space.surface import NOWHERE, Surface, find_surface
from levelscope.space.voxels import focus_of

MAX_COLUMNS = 9_000_000
MAX_BLOCK_COLUMNS = 2048**2
_AMPLE_COLUMNS = 600_000
_STRIP = 32
SURVIVABLE_FALL = 22  # blocks


class Walk(NamedTuple):
    points: Array  # [n, 3] along the ground
    length: float


@dataclass(frozen=True, eq=False)
class NavGrid:
    level: Level
    body: Body
    strips: list[tuple[Columns, Columns]]  # The solid and opaque spans of each few rows, kept so that edits are cheap.
    surface: Surface
    falls: Array  # [n, from or to] nodes, however deep
    notes: tuple[str, ...] = ()

    @property
    def frame(self) -> Frame:
        return self.surface.frame

    @cached_property
    def occluders(self) -> Occluders:
        return occluders_of(joined([opaque for _, opaque in self.strips]), self.frame)

    @cached_property
    def walls(self) -> Occluders:
        """What a hand cannot pass."""
        return occluders_of(joined([solid for solid, _ in self.strips]), self.frame)

    @cached_property
    def jumps(self) -> Jumps:
        return self.jumps_within(min(self.body.drop, SURVIVABLE_FALL) if self.level.is_blocks else self.body.drop)

    def jumps_within(self, drop: float) -> Jumps:
        pairs, efforts = [], []
        for link in self.level.links:
            ends = [self._link_end(link, end) for end in (link.start, link.end)]
            effort = math.dist(link.start, link.end) if link.seconds is None else link.seconds * self.body.speed
            pairs += [ends, ends[::-1]][: 1 + link.both_ways]
            efforts += [max(effort, 0.01 * self.body.speed)] * (1 + link.both_ways)
        links = np.array(pairs, np.int32).reshape(-1, 2)
        return gather_jumps(self.surface, self.falls, max(drop, self.body.step), links, np.array(efforts))

    def _link_end(self, link: Link, end: Sequence[float]) -> int:
        node = self.nearest(end)
        if (gap := math.dist(end, self.surface.positions(node))) > 2 * self.body.height:
            raise InputError(f"the {link.kind} at {place(end)} is {readable(gap)} from the nearest place to stand")
        return node

    @cached_property
    def areas(self) -> Array:
        """Each patch's area, seen from above."""
        return np.bincount(self.surface.patch + 1, minlength=1)[1:] * self.frame.cell**2

    @cached_property
    def is_floor(self) -> Array:
        """Which nodes are ground that is meant for walking, and not water, a ladder, a cave or the back of a face."""
        return np.asarray((self.surface.flags & (BACK | CAVE | HOLD | SWIM) == 0) & (self.surface.patch != NOWHERE))

    @cached_property
    def main_patch(self) -> int:
        floors = np.bincount(self.surface.patch[self.is_floor], minlength=len(self.areas)) * self.frame.cell**2
        # A ground plane that faces down must still win over the tops of what stands on it.
        return int(np.argmax(floors + self.areas * (0.01 if self.level.is_blocks else 0.2)))

    def nearest(self, position: ArrayLike, patches: Array | None = None) -> int:
        """The nearest node, among all patches or those of a mask."""
        x, y, z = np.asarray(position, float)
        if self.level.is_blocks and x % 1 == z % 1 == 0:  # A block's own numbers mean its middle.
            x, z = x + 0.5, z + 0.5
        return _nearest(self.surface, np.ones(len(self.areas), np.bool_) if patches is None else patches, x, y, z)

    def reached_from(self, node: int) -> Array:
        """A mask of patches."""
        return patches_from(self.jumps.onward, self.surface.patch[node])

    def leading_to(self, node: int) -> Array:
        return patches_from(crossings(self.surface, self.jumps.targets, self.jumps.sources), self.surface.patch[node])

    def nodes_in(self, patches: Array) -> Array:
        """A mask of nodes from a mask of patches."""
        return np.asarray(np.append(patches, False)[self.surface.patch])

    def router(self) -> Router:
        """Each thread needs its own."""
        return new_router(self.surface, self.jumps, max(0.45 * self.body.height, 0.9 * self.frame.cell))

    def path(self, start: ArrayLike, end: ArrayLike) -> Walk | None:
        """A smoothed path between the places to stand nearest these two, or None."""
        one, other = self.nearest(start), self.nearest(end)
        allowed = self.reached_from(one)
        route = route_between(self.router(), allowed, one, other) if allowed[self.surface.patch[other]] else None
        return None if route is None else Walk(route[:, X : Z + 1], float(route[:, LENGTH].sum()))


@hot_kernel
def _nearest(surface: Surface, patches: Array, x: float, y: float, z: float) -> int:
    best, least = NOWHERE, math.inf
    for node in range(len(surface.y)):
        at_x, at_z = centre(surface, node)
        squared = (at_x - x) ** 2 + (surface.y[node] - y) ** 2 + (at_z - z) ** 2
        if squared < least and surface.patch[node] != NOWHERE and patches[surface.patch[node]]:
            best, least = node, squared
    return best


def build_navgrid(level: Level, cell: float | None = None, *, like: NavGrid | None = None) -> NavGrid:
    """Find where the level's body can walk. With `like`, a level that it was edited from, only the changes are cut."""
    if like:
        frame, notes = like.frame, like.notes
    else:
        frame, notes = (_block_frame(level), ()) if level.is_blocks else _mesh_frame(level, cell)
    rows = [frame.rows(start, start + _STRIP) for start in range(0, frame.width, _STRIP)]
    stale = _changed(level, like.level, rows) if like else [True] * len(rows)
    strips = list(like.strips) if like else []
    if like and not any(stale):
        return replace(like, level=level)
    masks = [np.array([getattr(part, use) for part in level.mesh.parts]) for use in ("solid", "opaque") if level.mesh]
    with task("Finding the ground", len(rows)) as advance:
        for number, row in enumerate(rows):
            if stale[number]:
                strips[number : number + 1] = [_strip(level, row, masks)]
            advance(1)
    surface, falls = find_surface(joined([solid for solid, _ in strips]), frame, level.body)
    return NavGrid(level, level.body, strips, surface, falls, notes)


def side_of(level: Level) -> float:
    """The longest side of the part of a level that counts."""
    if level.mesh is None:
        return max(_block_frame(level)[3:])
    if not level.mesh.parts:
        return 0
    x0, z0, x1, z1 = focus_of(level)
    return max(x1 - x0, z1 - z0, float(np.ptp(level.mesh.bounds[:, 1])))


def _strip(level: Level, frame: Frame, masks: list[Array]) -> tuple[Columns, Columns]:
    if level.mesh is None:
        return block_columns(level, frame)
    solid = mesh_columns(level.mesh, masks[0], frame, level.body)
    return solid, solid if (masks[0] == masks[1]).all() else mesh_columns(level.mesh, masks[1], frame, level.body)


def _changed(level: Level, old: Level, rows: list[Frame]) -> list[bool]:
    if level.body != old.body:
        return [True] * len(rows)
    if level.mesh and old.mesh:
        spans = [part.triangles[..., 0] for part in set(level.mesh.parts) ^ set(old.mesh.parts)]
    else:
        keys = () if level.chunks is old.chunks else {*level.chunks.keys(), *old.chunks.keys()}
        edited = [key for key in keys if level.chunks.get(key) is not old.chunks.get(key)]
        spans = [x * CHUNK + np.arange(CHUNK) for x, _ in edited]
    return [any(x.max() >= row.x and x.min() <= row.corners[2] for x in spans) for row in rows]


def _mesh_frame(level: Level, cell: float | None) -> tuple[Frame, tuple[str, ...]]:
    """Cells are the body's radius, or up to four times finer where the level is small."""
    if level.mesh is None or not level.mesh.parts:
        raise InputError("it has no ground: it holds nothing solid")
    x0, z0, x1, z1 = focus_of(level)
    radius, notes = max(level.body.radius, level.body.height / 20), []
    area = max(x1 - x0, radius) * max(z1 - z0, radius)
    if cell is None:
        cell = radius / min(max(math.floor(radius / math.sqrt(area / _AMPLE_COLUMNS)), 1), 4)
        if area / cell**2 > MAX_COLUMNS and area / (2 * radius) ** 2 <= MAX_COLUMNS:
            cell = 2 * radius
            notes.append(
                "The level is wide, so cells are twice the body's radius and narrow gaps may close; see --area."
            )
    require_range("the cell size", cell, level.body.height / 1000, level.body.height * 10)
    west, north = math.floor(x0 / cell + 1e-6), math.floor(z0 / cell + 1e-6)
    width, depth = max(math.ceil(x1 / cell - 1e-6) - west, 1), max(math.ceil(z1 / cell - 1e-6) - north, 1)
    if width * depth > MAX_COLUMNS * 1.01:
        raise InputError(
            f"it is {readable(x1 - x0)} by {readable(z1 - z0)} units, which is past the limit of {MAX_COLUMNS:,} cells"
            f" of {cell:g}. If it is in centimetres, use --scale 0.01; if it is that large, pick a part with --area"
        )
    if not level.focus and (x1 - x0) * (z1 - z0) < 0.99 * np.ptp(level.mesh.bounds[:, ::2], axis=0).prod():
        notes.append(
            f"The ground is far wider than what stands on it, so only --area {place((x0, z0, x1, z1))} counts."
        )
    return Frame(west * float(cell), north * float(cell), float(cell), width, depth), tuple(notes)


def _block_frame(level: Level) -> Frame:
    corners = np.insert(np.array(level.chunk_keys(), np.int64).reshape(-1, 2) * CHUNK, 1, 0, axis=1)
    if not len(corners):
        raise InputError("it has no ground: it holds no blocks")
    whole = main_area(np.concatenate([corners, corners + CHUNK - 1]))
    x0, z0, x1, z1 = level.to_area(level.focus) if level.focus else whole
    if level.frame:
        (west, _, north), (east, _, south) = level.frame
        x0, z0, x1, z1 = max(x0, west), max(z0, north), min(x1, east), min(z1, south)
    width, depth = max(x1 - x0 + 1, 1), max(z1 - z0 + 1, 1)
    if width * depth > MAX_BLOCK_COLUMNS:
        raise InputError(
            f"it is {width:,} by {depth:,} blocks, past the limit of {MAX_BLOCK_COLUMNS:,} columns;"
            f" pick a part of {x0},{z0},{x1},{z1} with --area"
        )
    return Frame(float(x0), float(z0), 1.0, width, depth)
