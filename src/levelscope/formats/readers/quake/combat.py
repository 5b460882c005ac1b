"""Quake's monsters, health and ammunition by their class names, with the values of the game without a mod."""

from collections.abc import Sequence

import numpy as np

from levelscope.formats.readers.quake.brushes import Entity
from levelscope.formats.readers.quake.entities import origin_of
from levelscope.model.combat import Combat, Combatant
from levelscope.model.objects import LevelObject

_HIT_POINTS = {"army": 30, "dog": 25, "fish": 25, "enforcer": 80, "knight": 75, "hell_knight": 250, "zombie": 60}
_HIT_POINTS |= {"wizard": 80, "ogre": 200, "ogre_marksman": 200, "tarbaby": 80, "demon1": 300, "shalrath": 400}
_HIT_POINTS |= {"shambler": 600, "boss": 0, "oldone": 0}  # No weapon kills the last two.
_SHELL, _NAIL, _ROCKET, _CELL = 24, 9, 110, 30  # Mean damage.
_BOXES = {"item_shells": 20 * _SHELL, "item_spikes": 25 * _NAIL, "item_rockets": 5 * _ROCKET, "item_cells": 6 * _CELL}
_CARRIED = {"weapon_supershotgun": 5 * _SHELL, "weapon_nailgun": 30 * _NAIL, "weapon_supernailgun": 30 * _NAIL}
_CARRIED |= {
    "weapon_grenadelauncher": 5 * _ROCKET,
    "weapon_rocketlauncher": 5 * _ROCKET,
    "weapon_lightning": 15 * _CELL,
}
_CARRIED |= {"monster_army": 5 * _SHELL, "monster_enforcer": 5 * _CELL, "monster_ogre": 2 * _ROCKET}
_BIG_BOX = _ROTTEN = _CRUCIFIED = 1
_MEGAHEALTH, _FIRST_SHELLS = 2, 25


def combat_of(entities: Sequence[Entity]) -> Combat:
    things, unknown = [], set()
    for entity in entities:
        kind, is_monster = entity.kind, entity.kind.startswith("monster_")
        hit_points = _HIT_POINTS.get(kind.removeprefix("monster_")) if is_monster else 0
        if hit_points is None:
            unknown.add(kind)
        elif not (kind == "monster_zombie" and entity.has_flag(_CRUCIFIED)):
            ammunition = _BOXES.get(kind, 0) * (2 if entity.has_flag(_BIG_BOX) else 1) + _CARRIED.get(kind, 0)
            if any(values := (hit_points, _health_of(entity), ammunition)):
                low, high = origin_of(entity) + np.array([(-16, -24 if is_monster else 0, -16), (16, 32, 16)])
                things.append(Combatant(LevelObject.named(entity.path, low, high), *values))
    return Combat(tuple(things), _FIRST_SHELLS * _SHELL, unknown=tuple(sorted(unknown)))


def _health_of(entity: Entity) -> int:
    if entity.kind != "item_health":
        return 0
    return 15 if entity.has_flag(_ROTTEN) else 100 if entity.has_flag(_MEGAHEALTH) else 25
