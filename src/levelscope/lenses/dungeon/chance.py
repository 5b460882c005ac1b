"""How often a pattern is matched by chance, in plays of levels that were not made for it."""

from functools import lru_cache

import numpy as np

from levelscope.exprex.pattern import Pattern
from levelscope.lenses.dungeon.agent import Arena
from levelscope.lenses.dungeon.feelings import Forecast
from levelscope.lenses.dungeon.generator import generate, genome_of
from levelscope.lenses.dungeon.models import PlayerModels
from levelscope.lenses.dungeon.play import Plays
from levelscope.lenses.dungeon.rooms import find_rooms
from levelscope.runtime.arrays import Array

UNTARGETED_LEVELS = 100
_NEAREST_PLAYS, _RATERS_EACH = 60, 24
_RATERS_FOR_RARITY = 128


@lru_cache(4096)
def chance_shares(patterns: tuple[Pattern, ...], player_models: PlayerModels, seconds: int) -> Array:
    """The expected shares on untargeted levels: in their plays nearest in length, each brought to just this length."""
    if not patterns:
        return np.empty(0)
    plays = _untargeted(player_models)
    nearest = np.argsort(abs(np.diff(plays.starts) - seconds), kind="stable")[:_NEAREST_PLAYS]
    shares = plays.lasting(nearest, seconds).expected_shares(patterns, player_models, _RATERS_EACH, nearest.tolist())
    return np.asarray(shares.mean(axis=0))


@lru_cache(32)
def untargeted_matches(patterns: tuple[Pattern, ...], player_models: PlayerModels) -> tuple[list[int], int]:
    """How many raters of the untargeted plays match each pattern, and how many raters there are."""
    plays = _untargeted(player_models)
    seeds = range(len(plays.starts) - 1)
    shares = plays.expected_shares(patterns, player_models, _RATERS_FOR_RARITY, seeds)
    return (shares.sum(axis=0) * _RATERS_FOR_RARITY).round().astype(int).tolist(), len(seeds) * _RATERS_FOR_RARITY


@lru_cache(4)
def _untargeted(player_models: PlayerModels) -> Forecast:
    dungeons = [generate(genome_of(-1 - number)) for number in range(UNTARGETED_LEVELS)]  # No user's seeds give these.
    plays = [Arena(dungeon).play_all(player_models.personas, number) for number, dungeon in enumerate(dungeons)]
    return Forecast.of(Plays.joined(plays), list(map(find_rooms, dungeons)), player_models)
