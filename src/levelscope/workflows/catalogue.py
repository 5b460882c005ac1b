"""The names of the measures, and their settings. It imports no lens, so that a misspelt name is refused at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from levelscope.formats.text import plain_name
from levelscope.runtime.errors import InputError, require_range, unknown

Value: TypeAlias = float | bool | None  # None where it has no value, or a search stopped at its limit.

# One piece of work gives all the measures of a group.
GROUPS = {
    "walks": ("coverage", "inspection", "novelty_mean", "novelty_std", "novelty_max", "path_length"),
    "access": (
        *("every_door_reachable", "end_reachable"),
        *("unreachable_doors", "unreachable_floors", "unreachable_objects", "pits", "reachable_area"),
    ),
    "sight": (
        *("area", "perimeter", "real_perimeter", "diversity", "mean_radial", "var_radial", "vista", "drift"),
        *("roundness", "openness", "reachability", "occlusivity", "clutter"),
    ),
    "pacing": ("matches", "progress"),
    "plays": ("wins", "game_seconds", "rooms"),
    "feelings": ("matches", "expected_share", "gain"),
    "solution": ("solvable", "moves", "density", "solutions"),
}
GROUPS_OF_KIND = {
    "world": ("walks", "access", "sight", "pacing"),
    "dungeon": ("plays", "feelings", "walks", "access", "sight"),
    "puzzle": ("solution",),
}
NEED_A_PATTERN = ("pacing", "feelings")
MEASURES = tuple(dict.fromkeys(name for names in GROUPS.values() for name in names))


class AskedError(InputError):
    """The question is at fault, and not the level: it names a measure or a signal that this level cannot have."""


@dataclass(frozen=True)
class How:
    pattern: str | None = None
    seed: int = 0
    agent: str = "utility"
    runs: int = 1
    sample: float = 0.1
    radius: float | None = None
    max_states: int = 50_000_000
    raters: int = 2000
    vary: bool = False  # Whether the seed also changes an agent's start and stride a little.
    watching: bool = True  # Off where novelty is not wanted, which halves the work of a walk.

    def __post_init__(self) -> None:
        require_range("seed", self.seed, 0)
        require_range("runs", self.runs, 1, 10_000)


def require_measure(name: str) -> str:
    if plain_name(name) not in MEASURES:
        raise unknown("measure", name, MEASURES)
    return plain_name(name)


def groups_for(kind: str, names: Iterable[str], how: How) -> list[str]:
    groups = []
    for name in map(require_measure, names):
        group = next((group for group in GROUPS_OF_KIND[kind] if name in GROUPS[group]), None)
        if group is None:
            known = ", ".join(one for group in GROUPS_OF_KIND[kind] for one in GROUPS[group])
            raise AskedError(f"a {kind} has no measure {name!r}; it has {known}")
        if group in NEED_A_PATTERN and not how.pattern:
            raise AskedError(f"the measure {name!r} needs a pattern")
        groups.append(group)
    return list(dict.fromkeys(groups))
