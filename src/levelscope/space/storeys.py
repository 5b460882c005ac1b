"""A level's floors seen from above, with a map for each storey, so that no roof or upper floor hides a room."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.field import Field
from levelscope.model.level import Area, Level
from levelscope.model.mesh import Colour, Mesh, Part, colour_for
from levelscope.model.objects import LevelObject
from levelscope.runtime.arrays import Array
from levelscope.runtime.wording import readable
from levelscope.space.columns import HOLD, RIDE, part_spans
from levelscope.space.overhead import MAX_PIXELS, Overhead, overhead
from levelscope.space.playable import PlayableSpace
from levelscope.space.voxels import play_bounds

MAX_STOREYS = 12

_GROUND, _HIGHER = (223, 232, 210), (250, 243, 220)
_SOLID, _FLOOR_BELOW = (169, 174, 187), (219, 222, 229)
_AIR, _MOVER = (246, 248, 252), (181, 131, 90)
_VOLUMES = {"water": (150, 198, 235), "ladder": (222, 190, 120), "one_way": (140, 176, 150), "harm": (224, 120, 110)}
_MEANINGS: dict[Colour, str] = {_SOLID: "Solid", _MOVER: "Door or lift", _FLOOR_BELOW: "A storey below"}
_MEANINGS |= {_GROUND: "Ground to stand on", _HIGHER: "Higher ground"}
_MEANINGS |= dict(zip(_VOLUMES.values(), ("Water", "Ladder", "One-way platform", "Harm"), strict=True))
_TINTS = ((230, 120, 0), (150, 60, 200), (0, 160, 190), (220, 60, 150), (200, 170, 0), (120, 70, 40))
_LARGEST_DRAWN = 6  # body heights. From the side, a larger object is most often a zone that nobody sees.
_OTHERS = "Other objects"
_WIDEST_BRIDGE = 4  # body heights
_STACKED_SHARE = 0.25  # A level of blocks has storeys if this many of its columns have a floor over a floor.


@dataclass(frozen=True, eq=False)
class Storey:
    """The floors from the height `low` up to `high`."""

    name: str  # Empty for the only storey.
    low: float
    high: float
    plan: Overhead
    floor: Array  # An [x, z] mask of the plan.
    outlined: tuple[LevelObject, ...] = ()  # The objects to draw, which the plan of a mesh has no colours for.
    key: tuple[tuple[str, Colour], ...] = ()  # What the plan's colours mean.
    tints: tuple[tuple[str, Colour], ...] = ()  # For some types of object, a colour in place of the usual.

    def holds(self, heights: Array | float) -> Array:
        return np.asarray((heights >= self.low) & (heights < self.high))

    def tint_of(self, kind: str) -> Colour:
        return dict(self.tints).get(kind) or colour_for(kind)

    def on_map(self, positions: ArrayLike) -> Array:
        return self.plan.axes.on_map(positions)

    def part_of(self, field: Field) -> Field:
        """The values whose positions, which are on the ground, lie in this storey."""
        held = self.holds(field.positions[:, 1])
        return Field(field.name, field.positions[held], field.values[held])

    def titled(self, title: str) -> str:
        return f"{title}, {self.name}" if self.name else title


def storeys_of(space: PlayableSpace, patches: Array | None = None) -> list[Storey]:
    """The floors that a player can get to, or those of a mask of patches."""
    grid, frame, level = space.grid, space.grid.frame, space.level
    stride = -(-max(frame.width, frame.depth) // MAX_PIXELS)
    shown = grid.nodes_in(space.reached if patches is None else patches)
    if level.is_blocks:
        (x0, z0), (x1, z1) = (
            np.add(frame[:2], pick(grid.surface.cells, axis=0)).astype(int).tolist() for pick in (np.min, np.max)
        )
        feet = grid.surface.positions(np.flatnonzero(shown & grid.is_floor))
        return block_storeys(level, feet, Area(x0, z0, x1, z1), cut_away=True)
    nodes = np.flatnonzero(shown)
    if level.axes.is_side:
        return [_from_the_side(space, nodes)]
    if level.workings.movers:  # A lift at each of its stops would make a storey of each.
        nodes = nodes[grid.surface.flags[nodes] & (HOLD | RIDE) == 0]
    nodes = nodes[(grid.surface.cells[nodes] % stride == 0).all(axis=1)] if stride > 1 else nodes
    first, _, high, _ = grid.walls.columns
    tops = np.where(np.diff(first) > 0, high[first[1:] - 1], np.nan).reshape(frame.width, frame.depth)[
        ::stride, ::stride
    ]
    solid = Overhead(frame[:2], stride * frame.cell, np.full((*tops.shape, 3), _SOLID, np.uint8), tops, axes=level.axes)
    pixels, heights = grid.surface.cells[nodes] // stride, grid.surface.y[nodes].astype(float)
    (_, lowest, _), (_, highest, _) = space.bounds
    shares = ((heights - lowest) / max(highest - lowest, level.body.height)).clip(0, 1)
    colours = _GROUND + shares[:, None] * np.subtract(_HIGHER, _GROUND)
    body_pixels = level.body.height / solid.pixel
    parts = ~_overpasses(pixels, heights, tops.shape, level.body.height, body_pixels)[*pixels.T]
    cuts = _cuts(pixels[parts], heights[parts], level.body.height, 4 * body_pixels**2)
    small = _small(level, max(tops.shape) * solid.pixel)
    storeys = _painted(solid, pixels, heights, colours, cuts)
    shading = [_HIGHER] if highest - lowest > level.body.step else []
    key = _key_to(*shading, _SOLID, *[_FLOOR_BELOW] * len(cuts))
    return [
        replace(one, outlined=tuple(thing for thing in small if one.holds(thing.low[1])), key=key) for one in storeys
    ]


def _key_to(*colours: Colour) -> tuple[tuple[str, Colour], ...]:
    return tuple((_MEANINGS[colour], colour) for colour in dict.fromkeys((_GROUND, *colours)))


def framed(storeys: list[Storey], places: ArrayLike, margin: float) -> list[Storey]:
    """The storeys, cut down to some places. Only the commonest types of object keep colours of their own."""
    plan, on_map = storeys[0].plan, storeys[0].on_map(places)
    corners = (np.array([on_map.min(axis=0) - margin, on_map.max(axis=0) + margin]) - plan.corner) / plan.pixel
    first = corners[0].astype(int).clip(0, np.subtract(plan.heights.shape, 1))
    part = tuple(map(slice, first, np.maximum(np.ceil(corners[1]).astype(int), first + 1)))
    x, z = (plan.corner + first * plan.pixel).tolist()
    common = dict(Counter(thing.type for one in storeys for thing in one.outlined).most_common(len(_TINTS)))
    tints = (*zip(common, _TINTS, strict=False), (_OTHERS, (90, 90, 90)))

    def cut(storey: Storey) -> Storey:
        whole, things = (
            storey.plan,
            (one if one.type in common else replace(one, type=_OTHERS) for one in storey.outlined),
        )
        kinds = None if whole.kinds is None else whole.kinds[part]
        plan = replace(whole, corner=(x, z), colours=whole.colours[part], heights=whole.heights[part], kinds=kinds)
        return replace(storey, plan=plan, floor=storey.floor[part], outlined=tuple(things), tints=tints)

    return list(map(cut, storeys))


def _small(level: Level, side: float) -> tuple[LevelObject, ...]:
    """The objects that would not cover much of a map."""
    return tuple(thing for thing in level.objects if abs(level.axes.on_map(thing.size)).max() < side / 8)


def _from_the_side(space: PlayableSpace, nodes: Array) -> Storey:
    """Its floor is the band that a body fills as it stands on these nodes."""
    grid, level, frame = space.grid, space.level, space.grid.frame
    (_, bottom, _), (_, top, _) = play_bounds(level) + np.outer((-1, 2), (0, level.body.height, 0))
    stride = math.ceil(max(frame.width, (top - bottom) / frame.cell) / (2 * MAX_PIXELS))
    pixel = stride * frame.cell
    shape = -(-frame.width // stride), math.ceil((top - bottom) / pixel)

    def covered(columns: Array, low: Array, high: Array) -> Array:
        edges = np.zeros((shape[0], shape[1] + 1), np.int32)
        first, last = (np.clip((top - heights) / pixel, 0, shape[1]) for heights in (high, low))
        first = np.minimum(np.rint(first), shape[1] - 1).astype(np.int64)
        np.add.at(edges, (columns // stride, first), 1)
        np.add.at(edges, (columns // stride, np.maximum(np.rint(last).astype(np.int64), first + 1)), -1)
        return np.asarray(edges.cumsum(axis=1)[:, :-1] > 0)

    colours = np.full((*shape, 3), _AIR, np.uint8)
    feet = grid.surface.y[nodes]
    floor = covered(grid.surface.cells[nodes, 0], feet, feet + level.body.height)
    colours[floor] = _GROUND
    painted = [
        (_VOLUMES[volume.kind], volume.triangles) for volume in level.workings.volumes if volume.kind in _VOLUMES
    ]
    painted += [
        (_MOVER, mover.triangles + stop) for mover in level.workings.movers if (stop := mover.stops[mover.rest])
    ]
    assert level.mesh is not None
    painted += [
        (_SOLID if part.standable else _VOLUMES["harm"], part.triangles) for part in level.mesh.parts if part.solid
    ]
    spans = part_spans(Mesh(tuple(Part("", one, filled=True) for _, one in painted)), frame, level.body)
    for colour in dict.fromkeys(colour for colour, _ in painted):
        chosen = np.array([one == colour for one, _ in painted])[spans.part]
        colours[covered(spans.column[chosen], spans.low[chosen], spans.high[chosen])] = colour
    plan = Overhead((frame.x, -top), pixel, colours, np.zeros(shape), axes=level.axes)
    small = _small(level, min(max(shape) * pixel, 8 * _LARGEST_DRAWN * level.body.height))
    return Storey("", -np.inf, np.inf, plan, floor, small, _key_to(*(colour for colour, _ in painted)))


def block_storeys(level: Level, feet: Array, area: Area, *, cut_away: bool = False) -> list[Storey]:
    """For a level of blocks with these [n, 3] places to stand. Open country is one map, as it is seen from the sky.

    With `cut_away`, that map too shows the floors in place of their roofs.
    """
    plan = overhead(level, area)
    assert plan.kinds is not None
    supports = np.floor(feet - (0, 0.01, 0)).astype(np.int64)
    stride = round(plan.pixel)
    supports = supports[area.holds(supports) & ((supports[:, ::2] - area[:2]) % stride == 0).all(axis=1)]
    kinds = level.numbers_at(supports)
    is_leaves = np.array([kind.name.endswith("leaves") for kind in level.palette.kinds])
    supports, kinds = supports[~is_leaves[kinds]], kinds[~is_leaves[kinds]]
    pixels, heights = (supports[:, ::2] - area[:2]) // stride, supports[:, 1] + 1.0
    least = max(_STACKED_SHARE * len(np.unique(pixels @ (MAX_PIXELS, 1))), 1)
    cuts = _cuts(pixels, heights, level.body.height, least / 4) if len(_stacked(pixels, heights)) >= least else []
    if cuts:
        return _painted(plan, pixels, heights, level.palette.colours()[kinds], cuts)
    if cut_away:
        roofed = ~is_leaves[plan.kinds[*pixels.T]]
        plan = _painted(plan, pixels[roofed], heights[roofed], level.palette.colours()[kinds[roofed]], [])[0].plan
    return [Storey("", -np.inf, np.inf, plan, ~np.isnan(plan.heights))]


def _stacked(pixels: Array, heights: Array) -> Array:
    """The [n, lower or upper] heights of each floor that has another straight over it."""
    order = np.lexsort((heights, *pixels.T))
    is_under_next = ~np.diff(pixels[order], axis=0).any(axis=1)
    return np.stack([heights[order[:-1]], heights[order[1:]]], axis=1)[is_under_next]


def _overpasses(pixels: Array, heights: Array, shape: tuple[int, ...], body_height: float, body_pixels: float) -> Array:
    """An [x, z] mask of the bridges and ramps, which hide no room: they are narrow, and the ground runs on below."""
    floors = np.bincount(pixels @ (shape[1], 1), minlength=shape[0] * shape[1]).reshape(shape)
    if floors.max() < 2:
        return np.zeros(shape, np.bool_)
    from scipy import ndimage

    lowest = np.full(shape, np.nan)
    np.fmin.at(lowest, tuple(pixels.T), heights)
    lowest, (labels, count) = np.pad(lowest, 1, constant_values=np.nan), ndimage.label(np.pad(floors > 1, 1))
    rim, open_rim = np.zeros((2, count + 1))
    for shift, axis in product((-1, 1), (0, 1)):
        is_rim = (labels > 0) & (np.roll(labels, shift, axis) == 0)
        is_open = abs(np.roll(lowest, shift, axis) - lowest)[is_rim] < body_height / 2
        rim += np.bincount(labels[is_rim], minlength=count + 1)
        open_rim += np.bincount(labels[is_rim], is_open, count + 1)
    is_narrow = 2 * np.bincount(labels.ravel()) <= _WIDEST_BRIDGE * body_pixels * rim
    return np.asarray((is_narrow & (open_rim > rim / 2))[labels[1:-1, 1:-1]])


def _cuts(pixels: Array, heights: Array, body_height: float, least_pixels: float) -> list[float]:
    """The heights that part storeys. Each in turn parts the most floors that still lie over one another."""
    pairs, cuts = _stacked(pixels, heights), list[float]()
    while len(pairs) and len(cuts) < MAX_STOREYS - 1:
        lower, upper = np.sort(pairs, axis=0).T
        choices = np.unique(upper) - body_height / 4
        parted = np.searchsorted(lower, choices) - np.searchsorted(upper, choices)
        if parted.max() < least_pixels:
            break
        # Of the cuts that do nearly as well, the highest leaves a flight of stairs on the storey below.
        cuts.append(float(choices[parted >= 0.8 * parted.max()][-1]))
        pairs = pairs[(pairs[:, 0] >= cuts[-1]) | (pairs[:, 1] < cuts[-1])]
    return sorted(cuts)


def _painted(backdrop: Overhead, pixels: Array, heights: Array, colours: Array, cuts: list[float]) -> list[Storey]:
    storeys, up = list[Storey](), backdrop.axes.up
    upward = np.argsort(heights, kind="stable")  # Where floors share a pixel, the highest shows.
    for low, high in pairwise([-np.inf, *cuts, np.inf]):
        plan = replace(backdrop, colours=backdrop.colours.copy(), heights=backdrop.heights.copy())
        below, here = np.flatnonzero(heights < low), upward[(heights[upward] >= low) & (heights[upward] < high)]
        plan.colours[*pixels[below].T], plan.heights[*pixels[below].T] = _FLOOR_BELOW, low
        plan.colours[*pixels[here].T], plan.heights[*pixels[here].T] = colours[here], heights[here]
        floor = np.zeros(plan.heights.shape, np.bool_)
        floor[*pixels[here].T] = True
        name = f"storey {len(storeys) + 1} ({up} = {readable(float(np.median(heights[here])))})" if cuts else ""
        storeys.append(Storey(name, low, high, plan, floor))
    return storeys
