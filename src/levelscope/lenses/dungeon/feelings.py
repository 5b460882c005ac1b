"""What a play is predicted to feel like: its sentence, and the share of players expected to match a pattern."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from levelscope.exprex.pattern import Pattern, count_matches
from levelscope.exprex.words import Sentence, spell_many
from levelscope.lenses.dungeon.agent import Arena
from levelscope.lenses.dungeon.generator import generate, genome_of
from levelscope.lenses.dungeon.inputs import dungeon_columns, model_inputs
from levelscope.lenses.dungeon.models import PlayerModels
from levelscope.lenses.dungeon.play import Play
from levelscope.lenses.dungeon.rng import seed_of
from levelscope.lenses.dungeon.rooms import Rooms, find_rooms
from levelscope.model.recording import second_ends
from levelscope.runtime.arrays import Array

_UNTARGETED_LEVELS, _NEAREST_PLAYS, _RATERS_EACH = 100, 60, 24


@dataclass(frozen=True, eq=False)
class Forecast:
    """Each array has a row for each second."""

    rooms: Array
    log_odds: dict[str, Array]

    @classmethod
    def of(cls, play: Play, rooms: Rooms, player_models: PlayerModels) -> "Forecast":
        inputs = model_inputs(dungeon_columns(play.features, player_models.kind), player_models.kind)
        log_odds = {feeling: model.classifier.log_odds(inputs) for feeling, model in player_models.models.items()}
        return cls(rooms_by_second(play, rooms), log_odds)

    def sentence(self, player_models: PlayerModels) -> Sentence:
        return Sentence(
            self.rooms, {name: player_models.models[name].letters(odds) for name, odds in self.log_odds.items()}
        )

    def ratings(self, player_models: PlayerModels, raters: int, seed: int) -> dict[str, Array]:
        """[rater, second] letters, as people might rate this play."""
        return {
            feeling: player_models.models[feeling].raters.draw(odds, raters, seed_of(feeling, seed))
            for feeling, odds in self.log_odds.items()
        }

    def expected_shares(
        self, patterns: Sequence[Pattern], player_models: PlayerModels, raters: int, seed: int
    ) -> Array:
        return np.divide(
            count_matches(patterns, spell_many(self.rooms, self.ratings(player_models, raters, seed))), raters
        )

    def lasting(self, seconds: int) -> "Forecast":
        """With seconds dropped or repeated evenly."""
        kept = np.linspace(0, len(self.rooms) - 1, seconds).round().astype(int)
        return Forecast(self.rooms[kept], {feeling: odds[kept] for feeling, odds in self.log_odds.items()})


def rooms_by_second(play: Play, rooms: Rooms) -> Array:
    """Where the player is at the middle of each second."""
    ends = second_ends(play.ticks)
    return rooms.at(play.centres[(ends[:-1] + ends[1:]) // 2])


@lru_cache(4096)
def chance_shares(patterns: tuple[Pattern, ...], player_models: PlayerModels, seconds: int) -> Array:
    """The expected shares on untargeted levels: in their plays nearest in length, each brought to just this length."""
    nearest = sorted(enumerate(_untargeted(player_models)), key=lambda pair: abs(len(pair[1].rooms) - seconds))
    shares: Array = np.mean(
        [
            forecast.lasting(seconds).expected_shares(patterns, player_models, _RATERS_EACH, number)
            for number, forecast in nearest[:_NEAREST_PLAYS]
        ],
        axis=0,
    )
    return shares


@lru_cache(4)
def _untargeted(player_models: PlayerModels) -> list[Forecast]:
    forecasts = []
    for number in range(_UNTARGETED_LEVELS):
        dungeon = generate(genome_of(-1 - number))  # Seeds that no user's level has.
        arena, rooms = Arena(dungeon), find_rooms(dungeon)
        forecasts += [
            Forecast.of(arena.play(persona, number), rooms, player_models) for persona in player_models.personas
        ]
    return forecasts
