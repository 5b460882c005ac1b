"""Doom's monsters, health and ammunition by their thing types, with the values of the game without a patch."""

import numpy as np

from levelscope.formats.readers.doom.sectors import Sectors
from levelscope.model.combat import Combat, Combatant
from levelscope.model.objects import LevelObject

HIT_POINTS = {3004: 20, 9: 30, 65: 70, 84: 50, 3001: 60, 3002: 150, 58: 150, 3006: 100, 3005: 400, 69: 500}
HIT_POINTS |= {3003: 1000, 68: 500, 71: 400, 66: 300, 67: 600, 64: 700, 7: 3000, 16: 4000}
_HEALTH = {2014: 1, 2011: 10, 2012: 25, 2013: 100, 2023: 100, 83: 200}
_BULLET, _SHELL, _ROCKET, _CELL = 10, 70, 90 + 128, 22.5  # Mean damage. A rocket's is that of its hit and its blast.
_AMMUNITION: dict[int, float] = {
    2007: 10 * _BULLET,
    2048: 50 * _BULLET,
    2008: 4 * _SHELL,
    2049: 20 * _SHELL,
    2010: _ROCKET,
}
_AMMUNITION |= {
    2046: 5 * _ROCKET,
    2047: 20 * _CELL,
    17: 100 * _CELL,
    8: 10 * _BULLET + 4 * _SHELL + _ROCKET + 20 * _CELL,
}
_AMMUNITION |= {
    2001: 8 * _SHELL,
    82: 8 * _SHELL,
    2002: 20 * _BULLET,
    2003: 2 * _ROCKET,
    2004: 40 * _CELL,
    2006: 40 * _CELL,
}
_AMMUNITION |= {3004: 5 * _BULLET, 84: 5 * _BULLET, 9: 4 * _SHELL, 65: 10 * _BULLET}  # What monsters drop.
_FIRST_BULLETS = 50


def combat_of(sectors: Sectors) -> Combat:
    things = []
    for thing in sectors.things(*HIT_POINTS, *_HEALTH, *_AMMUNITION):
        foot, height = np.array(sectors.foot(thing)), 56 if thing.type in HIT_POINTS else 16
        body = LevelObject.named(f"thing {thing.number}", foot - (16, 0, 16), foot + np.array([16, height, 16]))
        things.append(Combatant(body, *(table.get(thing.type, 0) for table in (HIT_POINTS, _HEALTH, _AMMUNITION))))
    return Combat(tuple(things), _FIRST_BULLETS * _BULLET)
