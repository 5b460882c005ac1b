"""Levels whose layout is known by construction, from a plan of letters."""

from dataclasses import replace

import numpy as np

import levelscope
from levelscope import Prop, Scene
from levelscope.formats.readers.dungeon import parse_dungeon


def carved(width, depth, *rooms, **letters):
    """A dungeon of solid wall, with floor in each x, z, width, depth, and a letter at each of some x, z."""
    tiles = np.full((depth, width), "x")
    for x, z, wide, deep in rooms:
        tiles[z : z + deep, x : x + wide] = "."
    for letter, (x, z) in letters.items():
        tiles[z, x] = letter
    return parse_dungeon("\n".join(map("".join, tiles)))


def walls_of(dungeon):
    return dungeon.tiles == ord("x")


def as_blocks(dungeon):
    """[x, y, z], with a floor, walls three high and no roof."""
    cells = np.ones((dungeon.tiles.shape[1], 4, dungeon.tiles.shape[0]), np.uint8)
    cells[:, 1:] = walls_of(dungeon).T[:, None]
    return cells


def as_props(dungeon, y=0):
    depth, width = dungeon.tiles.shape
    floor = Prop("Floor", (width / 2, y - 1, depth / 2), (width, 1, depth), tags="ground")
    return [
        floor,
        *(Prop("Wall", (x + 0.5, y, z + 0.5), (1, 3, 1)) for z, x in np.argwhere(walls_of(dungeon)).tolist()),
    ]


def as_scene(dungeon, *props, **ends):
    return Scene(props=[*as_props(dungeon), *props], **ends)


# Two halls with a gap of 2 between them, and a blind passage 12 long off the first.
HALLS = (1, 1, 14, 12), (15, 6, 1, 2), (16, 1, 12, 12)
BLIND = (4, 13, 2, 12)
RING = (1, 1, 20, 3), (1, 13, 20, 3), (1, 1, 3, 15), (18, 1, 3, 15)


def linked(scene, link):
    return replace(levelscope.load(scene), links=(link,))
