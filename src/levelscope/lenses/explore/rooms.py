"""The rooms of a level of blocks, which are floors with a roof and walls, and the buildings that they make up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from levelscope.model.kinds import Kind
from levelscope.runtime.arrays import Array, components
from levelscope.runtime.caching import cached_property
from levelscope.space.columns import CAVE, HOLD, SWIM
from levelscope.space.navgrid import NavGrid
from levelscope.space.surface import NOWHERE, WAY_X, WAY_Z

WAYS = np.array([WAY_X, WAY_Z]).T
DOORS = r".*(?<!trap)door"
PLANTS = r".*(leaves|mushroom_block|_stem|wart_block|roots|azalea)|shroomlight|bamboo|cactus|cocoa|bee_nest|chorus_.*"
# Blocks that nature also lays, beyond those that are marked as natural.
WILD = (
    r"(red_)?sandstone|(?!.*glazed).*terracotta|.*ice|snow(_block)?|(smooth_)?basalt|blackstone|moss_block|clay|mud"
    r"|magma_block|obsidian|bedrock|.*coral.*|.*_log|.*amethyst.*|pointed_dripstone|sculk.*|glowstone|bone_block"
)
_FURNITURE = (
    r".*(bed|chest|barrel|_table|furnace|smoker|anvil|lectern|loom|bookshelf|carpet|torch|lantern|ladder|campfire)"
)
_WIDEST_ROOM = 64
_DUG_REACH = 16  # How far from a door that opens to the sky a room may lie under natural ground.
_KNEE, _HEAD = 0.6, 1.7
_COLUMN = 2.0**14  # More than any height, so that a column and a height sort as one number.


def named(kinds: Sequence[Kind], pattern: str) -> Array:
    """A mask of the kinds whose names, without the namespace, fit a regular expression."""
    return np.array([bool(re.fullmatch(pattern, kind.name.rpartition(":")[2])) for kind in kinds])


def split_by(labels: Array, values: Array) -> list[Array]:
    """The values that have each label, in the labels' order."""
    order = np.argsort(labels, kind="stable")
    return np.split(values[order], np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


class _Spans(NamedTuple):
    """Stretches of height, each end as its column times _COLUMN plus its height. They are sorted, and end in a stop."""

    low: Array
    high: Array

    @classmethod
    def of(cls, column: Array, low: Array, high: Array) -> "_Spans":
        return cls(*(np.concatenate([[-np.inf], column * _COLUMN + end, [np.inf]]) for end in (low, high)))

    def meet(self, column: Array, feet: Array) -> tuple[Array, Array]:
        """Whether a standing body meets one, and how high over its feet the next begins. That is infinite for none."""
        base = column * _COLUMN + feet
        over = np.searchsorted(self.low, base + _HEAD)
        clear = self.low[over] - base
        return self.high[over - 1] > base + _KNEE, np.where(clear < _COLUMN / 2, clear, np.inf)


@dataclass(frozen=True, eq=False)
class Ground:
    """The places to stand in a level of blocks, with the blocks around them. Arrays have a row for each node."""

    grid: NavGrid

    @property
    def kinds(self) -> list[Kind]:
        return self.grid.level.palette.kinds

    @cached_property
    def feet(self) -> Array:
        """The x, y, z of the cell that holds the feet. On a slab or a path, that is the slab or the path."""
        return np.floor(self.grid.surface.positions(np.arange(len(self.grid.surface.y)))).astype(np.int64)

    @cached_property
    def is_firm(self) -> Array:
        return np.asarray(self.grid.surface.flags & (HOLD | SWIM) == 0)

    @cached_property
    def solids(self) -> _Spans:
        first, low, high, flags = self.grid.solid()
        is_solid = flags & HOLD == 0
        return _Spans.of(np.repeat(np.arange(len(first) - 1), np.diff(first))[is_solid], low[is_solid], high[is_solid])

    @cached_property
    def headroom(self) -> Array:
        return self.solids.meet(self.columns_of(self.grid.surface.cells), self.grid.surface.y)[1]

    def columns_of(self, cells: Array) -> Array:
        """The numbers of the grid's [n, 2] columns, or NOWHERE for those outside it."""
        frame, (x, z) = self.grid.frame, cells.astype(np.int64).T
        return np.where((x >= 0) & (x < frame.width) & (z >= 0) & (z < frame.depth), x * frame.depth + z, NOWHERE)

    def blocks(self, nodes: Array, rise: Array | float) -> Array:
        """The palette numbers of the blocks at some height over the nodes."""
        cells = self.feet[nodes]
        cells[:, 1] = np.floor(self.grid.surface.y[nodes] + rise)
        return self.grid.level.numbers_at(cells)

    def steps_from(self, nodes: Array) -> tuple[Array, Array]:
        """The two ends of each move from these nodes."""
        ones, others = np.repeat(nodes, len(WAYS)), self.grid.surface.moves[nodes].ravel()
        return ones[others != NOWHERE], others[others != NOWHERE]

    def mask_of(self, nodes: Array) -> Array:
        """It has a last row, which is false, for NOWHERE."""
        mask = np.zeros(len(self.feet) + 1, np.bool_)
        mask[nodes] = True
        return mask

    def is_at_edge(self, nodes: Array) -> Array:
        """Whether a column beside each node has no ground at all, as past the edge of what was read."""
        first = self.grid.surface.first
        columns = self.columns_of((self.grid.surface.cells[nodes, None] + WAYS).reshape(-1, 2))
        return np.asarray(((columns == NOWHERE) | (first[columns] == first[columns + 1])).reshape(-1, 4).any(axis=1))

    def nodes_at(self, x: int, z: int) -> Array:
        (column,) = self.columns_of(np.array([[x - self.grid.frame.x, z - self.grid.frame.z]]))
        return np.arange(*self.grid.surface.first[column : column + 2]) if column != NOWHERE else np.empty(0, np.int64)


def find_buildings(ground: Ground, doors: Array) -> list[list[Array]]:
    """The rooms of each building, each as its nodes. `doors` has the x, y, z of the lower half of each door."""
    covered = np.flatnonzero(ground.is_firm & np.isfinite(ground.headroom))
    is_buried = ground.grid.surface.flags[covered] & CAVE != 0
    ceilings = ground.blocks(covered, ground.headroom[covered] + 0.01)
    is_wild = named(ground.kinds, WILD) | [kind.natural for kind in ground.kinds]
    entrances = _in_daylight(ground, doors)
    is_dug = _is_near(ground.feet[covered], entrances, _DUG_REACH)
    is_roofed = ~named(ground.kinds, PLANTS)[ceilings] & (~is_buried | is_dug | ~is_wild[ceilings])
    is_built = ground.mask_of(covered[~is_wild[ceilings] & ~is_buried])

    is_doorway = ground.mask_of(covered[named(ground.kinds, f"{DOORS}|.*fence_gate")[ground.blocks(covered, _KNEE)]])
    rooms = _rooms(ground, _enclosed(ground, covered[is_roofed], is_doorway))
    return [
        building
        for building in _gathered(ground, rooms)
        if any(_is_near(ground.feet[room], entrances, 2).any() or _is_made(ground, room, is_built) for room in building)
    ]


def _is_near(cells: Array, others: Array, reach: int) -> Array:
    from scipy.spatial import KDTree

    if not len(others):
        return np.zeros(len(cells), np.bool_)
    return np.asarray(np.isfinite(KDTree(others).query(cells, p=np.inf, distance_upper_bound=reach + 0.5)[0]))


def _in_daylight(ground: Ground, doors: Array) -> Array:
    """The doors that have open sky within three blocks. Those of a stronghold have none."""
    corner, around = np.array(ground.grid.frame[:2], np.int64), np.concatenate([WAYS, 2 * WAYS, 3 * WAYS])
    columns = ground.columns_of((doors[:, None, ::2] - corner + around).reshape(-1, 2))
    is_open = np.isinf(ground.solids.meet(columns, doors[:, 1].repeat(len(around)))[1])
    is_open &= ~ground.solids.meet(columns, doors[:, 1].repeat(len(around)) + 1)[0] & (columns != NOWHERE)
    return np.asarray(doors[is_open.reshape(-1, len(around)).any(axis=1)])


def _enclosed(ground: Ground, nodes: Array, is_doorway: Array) -> Array:
    """Those that are roofed all the way to a wall on three of the four sides, and in six of the eight directions.

    Ground under eaves or an arch is not.
    """
    surface, doorways = ground.grid.surface, np.flatnonzero(is_doorway)
    doors = _Spans.of(ground.columns_of(surface.cells[doorways]), surface.y[doorways], surface.y[doorways] + 2)
    open_sides, is_enclosed = np.zeros(len(nodes), np.int64), np.ones(len(nodes), np.bool_)
    for way, most in (*((side, 1) for side in WAYS), *((slant, 2) for slant in WAYS + np.roll(WAYS, 1, axis=0))):
        looking = np.flatnonzero(is_enclosed)
        for distance in range(1, _WIDEST_ROOM):
            columns, feet = ground.columns_of(surface.cells[nodes[looking]] + distance * way), surface.y[nodes[looking]]
            is_wall, headroom = ground.solids.meet(columns, feet)
            is_wall |= doors.meet(columns, feet)[0]
            open_sides[looking[~is_wall & np.isinf(headroom)]] += 1
            if not len(looking := looking[~is_wall & np.isfinite(headroom)]):
                break
        is_enclosed &= open_sides <= most
    sides = ground.mask_of(nodes[is_enclosed])[surface.moves[nodes]]
    is_between = (sides[:, :2] & sides[:, 2:]).any(axis=1)  # As on the line from one open doorway to another.
    return np.asarray(nodes[(is_enclosed | is_between) & ~is_doorway[nodes]])


def _rooms(ground: Ground, nodes: Array) -> list[Array]:
    """A room has a square of two blocks by two. A beam, a shelf or a niche has none."""
    moves, is_inside = ground.grid.surface.moves, ground.mask_of(nodes)
    ones, others = ground.steps_from(nodes)
    is_kept = is_inside[others]
    labels = components(len(nodes), *np.searchsorted(nodes, [ones[is_kept], others[is_kept]]))
    east, south = moves[nodes, 0], moves[nodes, 1]
    is_square = is_inside[east] & is_inside[south] & is_inside[moves[east, 1]]
    is_room = np.bincount(labels, is_square)[labels] > 0
    return split_by(labels[is_room], nodes[is_room])


def _gathered(ground: Ground, rooms: list[Array]) -> list[list[Array]]:
    """Rooms are of one building if one lies over the other or within its bounds, or a doorway joins them."""
    if not rooms:
        return []
    nodes, labels = np.concatenate(rooms), np.repeat(np.arange(len(rooms)), list(map(len, rooms)))
    columns = ground.columns_of(ground.grid.surface.cells[nodes])
    order = np.lexsort((ground.feet[nodes, 1], columns))
    is_stacked = np.diff(columns[order]) == 0
    pairs = [(labels[order[:-1]][is_stacked], labels[order[1:]][is_stacked])]

    room_of = np.full(len(ground.feet) + 1, NOWHERE)
    room_of[nodes] = labels
    beside = room_of[ground.grid.surface.moves[ground.steps_from(nodes)[1]]]
    for way in (0, 1):
        is_inner = (beside[:, way] != NOWHERE) & (beside[:, way + 2] != NOWHERE)
        pairs.append((beside[is_inner, way], beside[is_inner, way + 2]))
    lows, highs = (np.array([end(ground.feet[room], axis=0) for room in rooms]) for end in (np.min, np.max))
    for number in range(len(rooms)):
        around = np.flatnonzero(((lows <= lows[number]) & (highs >= highs[number])).all(axis=1))
        pairs.append((around, np.full(len(around), number)))
    buildings = components(len(rooms), *map(np.concatenate, zip(*pairs, strict=True)))
    return [[rooms[number] for number in some] for some in split_by(buildings, np.arange(len(rooms)))]


def _is_made(ground: Ground, room: Array, is_built: Array) -> bool:
    """Whether a room with no door is more than a hollow in the land."""
    is_above_ground = not (ground.grid.surface.flags[room] & CAVE).all()
    return bool(is_built[room].mean() > 0.5 or (is_above_ground and is_furnished(ground, room)))


def is_furnished(ground: Ground, room: Array) -> bool:
    near = np.concatenate([ground.blocks(room, rise) for rise in (-0.01, 0.5, 1.5, 2.5)])
    return bool(named([ground.kinds[number] for number in np.unique(near)], _FURNITURE).any())
