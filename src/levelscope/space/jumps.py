"""The one-way steps between nodes (falls, ladders and links), and which patches they lead to."""

from typing import NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel
from levelscope.space.columns import HOLD, SWIM
from levelscope.space.surface import Surface

_CLIMBING_EFFORT = 1.8
_HARMLESS_FALL = 3 / 1.8  # in body heights: three blocks in Minecraft


class Crossings(NamedTuple):
    """For each patch, the patches that one jump leads to."""

    first: Array
    targets: Array


class Jumps(NamedTuple):
    """Sorted by source. Effort is the length of level ground that takes as long to walk."""

    sources: Array
    targets: Array
    efforts: Array
    costs: Array  # The effort, and more for what a player would rather not do.
    is_link: Array
    links: Array  # The numbers of those that are links.
    has_jumps: Array  # [node]
    onward: Crossings


def gather_jumps(
    surface: Surface, falls: Array, drop: float, height: float, links: Array, link_efforts: Array
) -> Jumps:
    """`falls` and `links` are [n, from or to] nodes. Falls deeper than `drop` are left out, unless into water."""
    depths = surface.y[falls[:, 0]] - surface.y[falls[:, 1]]
    flags = surface.flags[falls]
    climbing = ((flags[:, 0] | flags[:, 1]) & HOLD != 0) & (abs(depths) <= 1.5)
    kept = (depths <= drop + 1e-3) | (flags[:, 1] & SWIM != 0) | climbing
    falls, depths, climbing = falls[kept], depths[kept], climbing[kept]
    lengths = np.linalg.norm(surface.positions(falls[:, 0]) - surface.positions(falls[:, 1]), axis=1)
    efforts = np.concatenate([lengths * np.where(climbing, _CLIMBING_EFFORT, 1), link_efforts])
    harm = np.concatenate([8 * np.maximum(depths - _HARMLESS_FALL * height, 0), np.zeros(len(links))])
    pairs = np.concatenate([falls, links]).astype(np.int32)
    order = np.argsort(pairs[:, 0], kind="stable")
    has_jumps = np.zeros(len(surface.y), np.bool_)
    has_jumps[pairs[:, 0]] = True
    is_link = order >= len(falls)
    sources, targets, costs = pairs[order, 0], pairs[order, 1], (efforts + harm)[order]
    onward = crossings(surface, sources, targets)
    return Jumps(sources, targets, efforts[order], costs, is_link, np.flatnonzero(is_link), has_jumps, onward)


def crossings(surface: Surface, sources: Array, targets: Array) -> Crossings:
    patches = int(surface.patch.max(initial=-1)) + 1
    pairs = np.unique(surface.patch[sources].astype(np.int64) * patches + surface.patch[targets])
    return Crossings(np.searchsorted(pairs, np.arange(patches + 1) * patches), pairs % max(patches, 1))


def patches_from(ways: Crossings, patch: int) -> Array:
    """A mask of the patches that can be reached."""
    reached = np.empty(len(ways.first) - 1, np.bool_)
    spread(ways, int(patch), reached, np.empty(len(reached), np.int64))
    return reached


@hot_kernel
def spread(ways: Crossings, patch: int, reached: Array, waiting: Array) -> None:
    for other in range(len(reached)):
        reached[other] = other == patch
    waiting[0], count = patch, 1
    while count:
        count -= 1
        here = waiting[count]
        for way in range(ways.first[here], ways.first[here + 1]):
            if not reached[ways.targets[way]]:
                reached[ways.targets[way]], waiting[count] = True, ways.targets[way]
                count += 1
