"""A dungeon as a Level. A tile is one unit, and its row runs along z."""

from pathlib import Path

import numpy as np

from levelscope.formats import extrude
from levelscope.formats.dungeon import parse_dungeon
from levelscope.formats.reading import ReadOptions
from levelscope.formats.text import read_text
from levelscope.model import objects
from levelscope.model.body import Body
from levelscope.model.dungeon import COIN, GHOST, GOAL, HEART, OUTSIDE, START, WALL, Dungeon
from levelscope.model.level import Level
from levelscope.runtime.errors import InputError

# It needs a gap of two tiles and walks five tiles a second, as the game's player does.
PLAYER = Body(height=2.0, radius=0.75, speed=5.0)
_THINGS = {START: objects.START, GOAL: objects.END, GHOST: "ghost", COIN: "coin", HEART: "heart"}


def read(path: Path, options: ReadOptions) -> Level:
    return dungeon_level(parse_dungeon(read_text(path), path.stem))


def dungeon_level(dungeon: Dungeon) -> Level:
    kinds = np.select([dungeon.tiles == WALL, dungeon.tiles == OUTSIDE], [extrude.WALL, extrude.NOTHING], extrude.FLOOR)
    if not (kinds == extrude.FLOOR).any():
        raise InputError("it has no floor")
    things = [
        objects.LevelObject.named(f"{name} {number}", (x, 0, z), (x + 1, 1, z + 1))
        for letter, name in _THINGS.items()
        for number, (x, z) in enumerate(dungeon.places(letter).tolist(), 1)
    ]
    return extrude.extrude(kinds, 1.0, things, format="dungeon", body=PLAYER)
