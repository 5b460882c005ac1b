"""The roads of a settlement, found from what is laid on the ground, and the gaps in them."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import combinations
from typing import NamedTuple

import numpy as np

from levelscope.lenses.explore.rooms import PLANTS, WILD, Ground, named, split_by
from levelscope.model.objects import Point, block_pattern, point
from levelscope.runtime.arrays import Array, components
from levelscope.space.columns import CAVE

WIDEST_GAP = 24  # Roads that end farther apart are taken to be separate roads.
_DOORSTEP = 2  # How many steps from the ground before a door a road may lie, and still lead to it.
_STREET = 12  # Paving that passes no door as near as this is not the settlement's.

# Nature lays these too, or generators mark plots with them. They are road only in strips that lead to buildings.
_LOOSE = (
    r"gravel|(coarse_|rooted_)?dirt|podzol|stone|andesite|granite|diorite|tuff|deepslate|(red_)?sand|calcite"
    r"|.*_(concrete|wool)"
)
_NOT_PAVING = r"farmland|floor|.*(fence|fence_gate|_wall|pane|bars|lantern|bed|chest)|hay_block|pumpkin|melon|composter"
_SOIL = r".*dirt|grass_block|.*sand|gravel"
_WIDEST_STRIP, _SHORTEST_ROAD, _APRON, _FARTHEST = 6, 7, 2, 96
_HIGHEST_DOOR, _LEAST_PART = 5, 0.2


class RoadGap(NamedTuple):
    """`ends` are the places at which the two roads stop, and `length` the blocks of road that are missing."""

    at: Point
    ends: tuple[Point, Point]
    length: int
    blocked_by: str | None  # The block that stands most in the way, if any.


class Roads(NamedTuple):
    nodes: Array
    gaps: list[RoadGap]


def find_roads(ground: Ground, is_reached: Array, outdoors: Array, bounds: Array, doorsteps: Sequence[Array]) -> Roads:
    """`bounds` is [building, low or high, xyz], and `doorsteps` has the [n, 3] cells before each one's ways in."""
    cells = ground.grid.surface.cells
    nodes = outdoors[ground.is_firm[outdoors] & (ground.grid.surface.flags[outdoors] & CAVE == 0)]
    paved, strips = _laid(ground, nodes[_plan_of(ground, bounds, _FARTHEST)[*cells[nodes].T]])
    laid = np.concatenate([paved, *strips])
    is_clear = ~_plan_of(ground, bounds, _APRON)[*cells[laid].T]
    is_in_the_open = ground.mask_of(laid[is_clear & _is_on_land(ground, laid, is_reached[laid])])

    def roads_among(nodes: Array) -> list[Array]:
        """The paving round a house is none, and nor is the top of a wall."""
        pieces = (piece for piece in _pieces(ground, nodes) if is_in_the_open[piece].sum() >= _SHORTEST_ROAD)
        return [piece for piece in pieces if np.ptp(cells[piece], axis=0).max() >= _SHORTEST_ROAD - 1]

    def served_by(piece: Array, steps: int = _DOORSTEP) -> int:
        low, high = ground.feet[piece].min(axis=0) - steps, ground.feet[piece].max(axis=0) + steps
        near = np.flatnonzero(((bounds[:, 1] + 1 >= low) & (bounds[:, 0] - 1 <= high))[:, ::2].all(axis=1))
        return sum(is_beside(doorsteps[number], ground.feet[piece], steps) for number in near.tolist())

    def is_road_material(strip: Array) -> bool:
        """It makes up a good part of the roads to a good part of the buildings."""
        is_of_it = ground.mask_of(strip)
        served = sum(count for piece, count in mixed if is_of_it[piece].mean() >= _LEAST_PART)
        return served >= max(min(2, len(bounds)), _LEAST_PART * len(bounds))

    mixed = [(piece, served_by(piece)) for piece in roads_among(laid)]
    pieces = roads_among(np.concatenate([paved, *filter(is_road_material, strips)]))
    return _joined(ground, pieces, [served_by(piece, _STREET) > 0 for piece in pieces])


def is_beside(doorsteps: Array, road: Array, steps: int = _DOORSTEP) -> bool:
    """Heights count for little, as a door that is too high is a fault of its own."""
    if not len(doorsteps):
        return False
    reach = np.array([steps, _HIGHEST_DOOR, steps])
    is_near = ((road >= doorsteps.min(axis=0) - reach) & (road <= doorsteps.max(axis=0) + reach)).all(axis=1)
    apart = abs(road[is_near, None] - doorsteps)
    return bool(((apart[..., ::2].sum(axis=2) <= steps) & (apart[..., 1] <= _HIGHEST_DOOR)).any())


def _plan_of(ground: Ground, bounds: Array, margin: int) -> Array:
    """An [x, z] mask of the columns within a margin of some building."""
    frame = ground.grid.frame
    plan, corner = np.zeros((frame.width, frame.depth), np.bool_), np.array(frame[:2], np.int64)
    for low, high in bounds[:, :, ::2] - corner:
        plan[tuple(map(slice, (low - margin).clip(0), high + margin + 1))] = True
    return plan


def _laid(ground: Ground, nodes: Array) -> tuple[Array, list[Array]]:
    """The nodes on paving and, for each block that may be paving, those on strips of it."""
    from scipy.ndimage import grey_opening

    kinds, under = ground.kinds, ground.blocks(nodes, -0.01)
    is_covering = named(kinds, r"snow|.*carpet")[under]
    if patterns := ground.grid.level.road_blocks:
        is_named = np.array([any(_fits(kind.name, pattern) for pattern in patterns) for kind in kinds])
        return nodes[is_named[under] | (is_covering & is_named[ground.blocks(nodes, -0.99)])], []
    under[is_covering] = ground.blocks(nodes[is_covering], -0.99)
    is_loose = named(kinds, f"{_LOOSE}|{WILD}") & ~named(kinds, ".*_log")
    is_paving = ~(named(kinds, f"{_LOOSE}|{WILD}|{PLANTS}|{_NOT_PAVING}") | [kind.natural for kind in kinds])
    is_paving[0] = False
    names, frame, strips = ground.grid.level.palette.name_numbers(), ground.grid.frame, []
    for some in split_by(names[under[is_loose[under]]], nodes[is_loose[under]]):
        plan, cells = np.zeros((frame.width, frame.depth), np.bool_), ground.grid.surface.cells[some].T
        plan[*cells] = True
        wide = grey_opening(plan, (_WIDEST_STRIP + 1,) * 2)
        if wide.sum() < 0.25 * plan.sum():  # Or else it is the land itself, as sand is in a desert.
            strips.append(some[~wide[*cells]])
    return nodes[is_paving[under]], strips


def _is_on_land(ground: Ground, nodes: Array, is_reached: Array) -> Array:
    """Whether the land, or the level's bottom, lies just under each node. Stone out of reach may be a wall."""
    kinds, frame = ground.kinds, ground.grid.level.frame
    is_land = (named(kinds, f"{WILD}|floor") & ~named(kinds, ".*_log")) | [kind.natural for kind in kinds]
    under = np.array([ground.blocks(nodes, -depth) for depth in (1.5, 2.5)])
    is_on_land = named(kinds, _SOIL)[under].any(axis=0) | (is_land[under].any(axis=0) & is_reached)
    return np.asarray(is_on_land | (ground.feet[nodes, 1] <= (frame[0][1] + 2 if frame else -np.inf)))


def _fits(name: str, pattern: str) -> bool:
    return fnmatchcase((name if ":" in pattern else name.rpartition(":")[2]).lower(), block_pattern(pattern))


def _pieces(ground: Ground, nodes: Array) -> list[Array]:
    """What can be walked with never two steps running off the road. So a worn road is whole."""
    ones, others = ground.steps_from(nodes)
    touched, numbers = np.unique(np.concatenate([nodes, ones, others]), return_inverse=True)
    labels = components(len(touched), *numbers[len(nodes) :].reshape(2, -1))
    return split_by(labels[numbers[: len(nodes)]], nodes)


def _joined(ground: Ground, pieces: list[Array], is_serving: list[bool]) -> Roads:
    """The pieces that pass a building, or would but for gaps, and the shortest gaps that would join them."""
    from scipy.spatial import KDTree

    cells, gaps = [ground.feet[piece] for piece in pieces], []
    boxes = [(some.min(axis=0), some.max(axis=0)) for some in cells]
    for one, other in combinations(range(len(pieces)), 2):
        if np.maximum(boxes[one][0] - boxes[other][1], boxes[other][0] - boxes[one][1]).max() > WIDEST_GAP + 1:
            continue
        found = KDTree(cells[one]).query(cells[other], p=1, distance_upper_bound=WIDEST_GAP + 1.5)
        steps, nearest = map(np.asarray, found)
        if np.isfinite(steps.min()):
            rows = np.flatnonzero(steps == steps.min())
            row = rows[abs(cells[one][nearest[rows]] - cells[other][rows]).max(axis=1).argmax()]  # The straightest.
            gaps.append((steps[row], one, other, int(pieces[one][nearest[row]]), int(pieces[other][row])))
    network, kept = np.arange(len(pieces)), []
    for _, one, other, *ends in sorted(gaps):
        if network[one] != network[other]:
            network[network == network[other]] = network[one]
            if not _may_meet_unseen(ground, pieces[one], pieces[other]):
                kept.append((one, _gap_between(ground, *ends)))
    is_used = np.bincount(network, is_serving, len(pieces))[network] > 0
    nodes = [piece for piece, used in zip(pieces, is_used, strict=True) if used]
    return Roads(np.concatenate([np.empty(0, np.int64), *nodes]), [gap for one, gap in kept if is_used[one]])


def _may_meet_unseen(ground: Ground, one: Array, other: Array) -> bool:
    """Whether two roads leave what was read near each other."""
    from scipy.spatial.distance import cdist

    exits = [ground.feet[piece[ground.is_at_edge(piece)]] for piece in (one, other)]
    return bool(cdist(exits[0], exits[1]).min(initial=np.inf) <= WIDEST_GAP)


def _gap_between(ground: Ground, one: int, other: int) -> RoadGap:
    ends = ground.grid.surface.positions(np.array([one, other]))
    ends[:, 1] = np.ceil(ends[:, 1])
    ends = np.array(sorted(ends.tolist()))
    length = max(int(np.ptp(ends[:, ::2], axis=0).max()) - 1, 0)
    feet = np.floor(np.linspace(ends[0], ends[1], length + 2)[1:-1]).astype(np.int64)
    kinds = [ground.kinds[number] for number in ground.grid.level.numbers_at(feet + np.array([0, 1, 0]))]
    in_the_way = Counter(kind.name.rpartition(":")[2] for kind in kinds if kind.standable).most_common(1)
    blocked_by = in_the_way[0][0] if in_the_way else None
    return RoadGap(point(ends.mean(axis=0)), (point(ends[0]), point(ends[1])), length, blocked_by)
