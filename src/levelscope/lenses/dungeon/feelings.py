"""What plays are predicted to feel like: their sentences, and the share of players expected to match a pattern."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from levelscope.exprex.counting import count_matches
from levelscope.exprex.pattern import Pattern
from levelscope.exprex.words import Amounts, Sentence, amount_letters, event_letters
from levelscope.lenses.dungeon.inputs import dungeon_columns, model_inputs
from levelscope.lenses.dungeon.models import PlayerModels
from levelscope.lenses.dungeon.play import FEATURES, Plays, rows_by_second
from levelscope.lenses.dungeon.rng import seed_of
from levelscope.lenses.dungeon.rooms import Rooms
from levelscope.runtime.arrays import Array

LOW_HEALTH = 40

# The game's own signals, and the feature of each. An event is true if the second ends with such a thing in view.
_TRENDS = {"health": "hp", "ghosts_in_view": "n_enemy", "coins": "coins", "kills": "kills"}
_IN_VIEW = {"ghost": "n_enemy", "coin": "n_coin", "heart": "n_health", "goal": "n_goal"}
GAME_LETTERS = dict.fromkeys(_TRENDS, "ids") | dict.fromkeys([*_IN_VIEW, "low_health"], "tf")
GAME_LETTERS |= {"coins": "is", "kills": "is"}
GAME_ALIASES = {"hp": "health", "ghosts": "ghosts_in_view", "enemy": "ghost", "end": "goal", "exit": "goal"}


@dataclass(frozen=True, eq=False)
class Forecast:
    """Plays that lie end to end. Each array but `starts` and `features` has a row for each second."""

    starts: Array  # The number of each play's first second, and then how many seconds there are in all.
    rooms: Array  # Where the player is at the middle of the second.
    log_odds: Mapping[str, Array]
    features: Array
    rows: Array  # The row of `features` at the start of the second. The next one is at its end.

    @classmethod
    def of(cls, plays: Plays, rooms: Sequence[Rooms], player_models: PlayerModels) -> "Forecast":
        """The plays are of each of the dungeons with these `rooms` in turn, and as many of each."""
        kind, starts = player_models.kind, plays.starts
        inputs = model_inputs(dungeon_columns(plays.features, kind, starts), kind, starts)
        log_odds = {feeling: model.classifier.log_odds(inputs) for feeling, model in player_models.models.items()}
        middles, bounds = plays.middles(), pairwise(starts[:: len(plays.ticks) // len(rooms)].tolist())
        numbers = np.concatenate([own.at(middles[first:end]) for own, (first, end) in zip(rooms, bounds, strict=True)])
        return cls(starts, numbers, log_odds, plays.features, rows_by_second(starts))

    def lasting(self, plays: Array, seconds: int) -> "Forecast":
        """Of these plays alone, each with its seconds dropped or repeated evenly until it is so long."""
        spread = np.linspace(0, np.diff(self.starts)[plays] - 1, seconds, axis=1).round().astype(int)
        kept = (self.starts[plays, None] + spread).ravel()
        log_odds = {feeling: odds[kept] for feeling, odds in self.log_odds.items()}
        return Forecast(np.arange(len(plays) + 1) * seconds, self.rooms[kept], log_odds, self.features, self.rows[kept])

    def game_signals(self, patterns: Sequence[Pattern]) -> Sentence:
        """The rooms, and those of the game's signals that the patterns name."""
        letters, amounts = {}, {}
        for signal in dict.fromkeys(signal for pattern in patterns for signal in pattern.sources):
            if signal in _TRENDS:
                before, after = self._feature(_TRENDS[signal])
                amounts[signal] = Amounts(after - before)
                letters[signal] = amount_letters(amounts[signal])
            elif signal in _IN_VIEW:
                letters[signal] = event_letters(self._feature(_IN_VIEW[signal])[1] > 0)
            elif signal == "low_health":
                letters[signal] = event_letters(self._feature("hp")[1] <= LOW_HEALTH)
        return Sentence(self.rooms, letters, amounts=amounts)

    def predicted(self, patterns: Sequence[Pattern], player_models: PlayerModels) -> Sentence:
        letters = {feeling: player_models.models[feeling].letters(odds) for feeling, odds in self.log_odds.items()}
        return self._with_feelings(patterns, letters)

    def expected_shares(
        self, patterns: Sequence[Pattern], player_models: PlayerModels, raters: int, seeds: Sequence[int]
    ) -> Array:
        """[play, pattern] the share of simulated raters who match. Each play has a seed."""
        letters = {
            feeling: player_models.models[feeling].raters.draw(
                odds, self.starts, raters, [seed_of(feeling, seed) for seed in seeds]
            )
            for feeling, odds in self.log_odds.items()
            if patterns
        }
        return count_matches(patterns, self._with_feelings(patterns, letters), self.starts, raters) / raters

    def _feature(self, name: str) -> Array:
        """Its values at the start of each second, and at the end."""
        return np.asarray(self.features[[self.rows, self.rows + 1], FEATURES.index(name)])

    def _with_feelings(self, patterns: Sequence[Pattern], letters: Mapping[str, Array]) -> Sentence:
        told = self.game_signals(patterns)
        return replace(told, letters={**letters, **told.letters})
