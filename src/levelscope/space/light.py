"""Minecraft's block light, worked out from the blocks: that of torches, lamps and lava, and not that of the sky."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from levelscope.model.kinds import Kind, Optics
from levelscope.model.level import Area, Level
from levelscope.runtime.arrays import Array

BRIGHTEST = 15
_TILE = 128
_EIGHTHS = list(product((0, 1), repeat=3))


def light_at(level: Level, cells: Array) -> Array:
    """The block light, from 0 to 15, in each of the [n, 3] cells."""
    light, tiles = np.zeros(len(cells), np.uint8), cells[:, ::2] // _TILE @ (2**32, 1)
    for tile in np.unique(tiles):
        some = np.flatnonzero(tiles == tile)
        corner, blocks = level.window(Area.around(cells[some]).grown(BRIGHTEST), border=BRIGHTEST, headroom=BRIGHTEST)
        inside = cells[some] - corner
        bottom = max(inside[:, 1].min() - BRIGHTEST, 0)
        lit = block_light(blocks[:, bottom : max(inside[:, 1].max() + BRIGHTEST, 0)], level.palette.kinds)
        inside[:, 1] -= bottom
        is_held = ((inside >= 0) & (inside < lit.shape)).all(axis=1)
        light[some[is_held]] = lit[*inside[is_held].T]
    return light


def block_light(blocks: Array, kinds: Sequence[Kind]) -> Array:
    """The light in an [x, y, z] array of palette numbers. It spreads one level at a time, from the brightest down."""
    optics = [*map(optics_of, kinds), Optics()]  # The last is an opaque rim, so that no step leaves the array.
    emission, opacity = (np.array([one[field] for one in optics], np.int8) for field in (0, 1))
    faces = np.array([[[_face(one, axis, side) for one in optics] for side in (0, 1)] for axis in range(3)], np.uint8)
    padded = np.pad(blocks, 1, constant_values=len(kinds))
    numbers, strides = padded.ravel(), (padded.shape[1] * padded.shape[2], padded.shape[2], 1)
    light = emission[numbers]
    sources = np.flatnonzero(light)
    waiting = [[sources[light[sources] == level]] for level in range(BRIGHTEST + 1)]
    for level in range(BRIGHTEST, 1, -1):
        front = np.concatenate(waiting[level])
        front = front[light[front] == level]
        here = numbers[front]
        for axis, side in product(range(3), (0, 1)):
            beside = front + strides[axis] * (2 * side - 1)
            there = numbers[beside]
            arriving = level - opacity[there]
            is_lit = (arriving > light[beside]) & (faces[axis, side, here] | faces[axis, 1 - side, there] != 15)
            beside, arriving = beside[is_lit], arriving[is_lit]
            light[beside] = arriving
            for dimmer in np.flatnonzero(np.bincount(arriving)):
                waiting[dimmer].append(beside[arriving == dimmer])
    return np.asarray(light.reshape(padded.shape)[1:-1, 1:-1, 1:-1].view(np.uint8))


def optics_of(kind: Kind) -> Optics:
    return kind.optics or Optics(opacity=1 if kind.transparent or kind.passable else BRIGHTEST)


def _face(optics: Optics, axis: int, side: int) -> int:
    """Four bits, for the quarters of a face that are shut."""
    if optics.has_base and (axis, side) == (1, 0):
        return 15
    touching = [bit for bit, eighth in enumerate(_EIGHTHS) if eighth[axis] == side]
    return sum(1 << quarter for quarter, bit in enumerate(touching) if optics.cover >> bit & 1)
