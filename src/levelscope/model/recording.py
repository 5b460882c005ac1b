"""A Recording: the keys of one play of a dungeon, and what its player said that they felt."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from levelscope.model.dungeon import Dungeon
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import unknown
from levelscope.runtime.results import Brief

TICKS_A_SECOND = 20
MAX_TICKS = 3600 * TICKS_A_SECOND
FEELINGS = ("arousal", "pleasure")

# Up, down, left and right pressed, the same released, and the sword.
KEYS = ("U+", "D+", "L+", "R+", "U-", "D-", "L-", "R-", "hit")
_KEY_NUMBERS = {key.lower(): number for number, key in enumerate(KEYS)}


@dataclass(frozen=True, eq=False)
class Recording(Brief):
    """The game has no randomness, so the keys give the whole play again."""

    dungeon: Dungeon
    ticks: int
    events: Array  # [n, 2] int64, in order: the ticks that had passed, and the key's number in KEYS
    ratings: dict[str, Array] = field(default_factory=dict)  # For a feeling, [ticks + 1] values. Only changes count.
    player: str = "player"
    faces_right: bool = False  # Live play starts facing right, and all other play facing up.


def key_number(key: str) -> int:
    if key.lower() not in _KEY_NUMBERS:
        raise unknown("key event", key, KEYS)
    return _KEY_NUMBERS[key.lower()]


def event_array(events: Iterable[tuple[int, int]]) -> Array:
    return np.array(sorted(events, key=lambda event: event[0]), np.int64).reshape(-1, 2)


def second_ends(ticks: int) -> Array:
    """The tick at which a play starts, and that at which each of its seconds ends. The last may be a short one."""
    return np.append(np.arange(0, ticks, TICKS_A_SECOND), ticks)
