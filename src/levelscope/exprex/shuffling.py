"""How often a play would match by chance: the share of matches when its seconds are put in a random order."""

from dataclasses import replace

import numpy as np

from levelscope.exprex.noise import deviation_of
from levelscope.exprex.pattern import Pattern
from levelscope.exprex.words import Amounts, Sentence, amount_letters
from levelscope.runtime.arrays import Array

_MOST_SHUFFLES, _FEWEST_SHUFFLES, _WORDS_IN_ALL, _SHUFFLES_IN_ALL = 200, 5, 1_000_000, 2000


def shuffles_for(seconds: int, plays: int = 1) -> int:
    """How many each play gets, if they have so many seconds together."""
    return max(min(_MOST_SHUFFLES, _WORDS_IN_ALL // seconds, _SHUFFLES_IN_ALL // plays), _FEWEST_SHUFFLES)


def chance_of(pattern: Pattern, sentence: Sentence, shuffles: int, seed: int = 0) -> float:
    random = np.random.default_rng(seed)
    letters = {name: told for name, told in sentence.letters.items() if name in pattern.sources}
    amounts = {name: one for name, one in sentence.amounts.items() if name in pattern.sources}
    seen = replace(sentence, letters=letters, amounts=amounts)
    return sum(pattern.matches(_shuffled(seen, random.permutation(len(seen)))) for _ in range(shuffles)) / shuffles


def _shuffled(sentence: Sentence, order: Array) -> Sentence:
    """What happened in one second stays together."""
    amounts = {name: _reordered(one, order) for name, one in sentence.amounts.items()}
    letters = {
        name: amount_letters(amounts[name]) if name in amounts else told[order]
        for name, told in sentence.letters.items()
    }
    return replace(sentence, rooms=sentence.rooms[order], letters=letters, amounts=amounts)


def _reordered(amounts: Amounts, order: Array) -> Amounts:
    """A noisy signal keeps its values, and not its changes, which in another order would add up to a drift."""
    moved = amounts.of_seconds(order)
    if amounts.noise is None:
        return moved
    values = np.append(0, np.cumsum(np.nan_to_num(amounts.changes))[order])
    changes = np.where(np.isnan(moved.changes), np.nan, np.diff(values))
    noise = amounts.noise._replace(deviation=deviation_of(values) or amounts.noise.deviation, spacing=1)
    return moved._replace(changes=changes, noise=noise)
