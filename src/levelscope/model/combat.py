"""What a shooter's level holds to fight and to fight with."""

from typing import NamedTuple

from levelscope.model.objects import LevelObject


class Combatant(NamedTuple):
    """An enemy or a supply, where it is as the level begins. `ammunition` is the damage that it can deal on average."""

    thing: LevelObject
    hit_points: float = 0
    health: float = 0
    ammunition: float = 0


class Combat(NamedTuple):
    things: tuple[Combatant, ...]
    first_ammunition: float = 0  # What a new game gives the player.
    has_values: bool = True  # Without them, each enemy and each supply counts as 1.
    unknown: tuple[str, ...] = ()  # The kinds of enemy that are left out, as their hit points are not known.
