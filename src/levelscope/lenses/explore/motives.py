"""The curious agent's motives, profiles and kinds of entity. The figures are those of PathOS."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from levelscope.model.objects import LevelObject, squashed
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import unknown

# The weights of curiosity, achievement, completion, aggression, adrenaline, caution and efficiency.
_WEIGHTS = {
    "point of interest": (0.9, 0, 0.1, 0, 0, 0, 0),
    "final goal": (0.1, 0.2, 0.2, 0, 0, 0, 0.5),
    "mandatory goal": (0.1, 0.2, 0.2, 0, 0, 0, 0.5),
    "boss": (0.1, 0.1, 0.2, 1, 0.6, -1, 0),
    "enemy": (0.1, 0, 0.2, 1, 0.7, -1, 0),
    "hazard": (0.1, 0, 0.1, 0.3, 1, -0.5, 0),
    "optional goal": (0, 0.5, 0.5, 0, 0, 0, 0),
    "collectible": (0, 0.5, 0.5, 0, 0, 0, 0),
    "preservation": (0, 0, 0, 0.1, 0.1, 0.8, 0),
}
ENTITY_KINDS = tuple(_WEIGHTS)
FINAL, MANDATORY, BOSS, HAZARDS = 1, 2, 3, (3, 4, 5)
_BY_TAG = {squashed(kind): number for number, kind in enumerate(ENTITY_KINDS) if number != FINAL}
_BY_TAG |= {"environmentalhazard": 5, "selfpreservation": 8, "health": 8}

# The range of each motive, and of experience.
PROFILES = {
    "explorer": ((0.75, 1), (0, 0.25), (0.25, 0.75), (0, 0.1), (0, 0.1), (0, 0.25), (0, 0.1), (0, 1)),
    "completionist": ((0.5, 1), (0.75, 1), (0.9, 1), (0.25, 0.5), (0.25, 0.5), (0, 0.5), (0, 0.5), (0.5, 1)),
    "aggressor": ((0, 0.25), (0, 0.5), (0, 0.1), (0.8, 1), (0.6, 1), (0, 0.2), (0.25, 0.75), (0.5, 1)),
    "novice": ((0.5, 1), (0.1, 0.6), (0, 0.25), (0, 0.25), (0, 0.5), (0.5, 1), (0, 0.25), (0, 0.25)),
    "random": ((0, 1),) * 8,
}


class Motives(NamedTuple):
    curiosity: float
    achievement: float
    completion: float
    aggression: float
    adrenaline: float
    caution: float
    efficiency: float
    experience: float

    def appeal(self) -> Array:
        """For each kind of entity."""
        return np.asarray(np.array(list(_WEIGHTS.values())) @ self[:7])


def draw_motives(profile: str, random: np.random.Generator) -> Motives:
    if squashed(profile) not in PROFILES:
        raise unknown("profile", profile, PROFILES)
    return Motives(*random.uniform(*np.transpose(PROFILES[squashed(profile)])).tolist())


def entity_kinds(objects: Sequence[LevelObject]) -> Array:
    """By tag or type. Anything else is a point of interest."""
    names = ([*sorted(thing.tags), squashed(thing.type)] for thing in objects)
    return np.array([next((_BY_TAG[name] for name in some if name in _BY_TAG), 0) for some in names], np.int64)
