"""How well a model predicts people whom it never saw, and match shares on a level that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from levelscope.exprex.counting import count_matches
from levelscope.exprex.pattern import Pattern
from levelscope.exprex.words import FALL_STEADY_RISE, NO_ROOM, Sentence
from levelscope.lenses.dungeon import learning
from levelscope.lenses.dungeon.emotions import RISES
from levelscope.lenses.dungeon.inputs import DEFAULT, FOREST
from levelscope.lenses.dungeon.learning import Rated
from levelscope.runtime.arrays import Array

_CHECKED = (
    "rises for 1s",
    "rises for 3s",
    "rises for 5s",
    "falls for 1s",
    "falls for 3s",
    "is steady for 10s",
    "rises for 2s, later falls for 2s",
)
_RESAMPLES, _RATERS, _INNER_FOLDS = 300, 100, 3


@dataclass(frozen=True)
class Accuracy:
    """Shares of seconds. Two classes are "rose" and "did not"; `majority` is the accuracy of the commonest alone."""

    feeling: str
    model: str
    classes: int
    balanced_accuracy: float
    standard_error: float  # Of the balanced accuracy, by resampling players.
    accuracy: float
    majority: float
    players: int
    seconds: int


@dataclass(frozen=True)
class ShareCheck:
    """The share of one level's raters who matched a pattern, and three forecasts made without that level's ratings."""

    pattern: str
    level: str
    real: float
    from_their_plays: float
    from_personas: float | None
    other_levels: float  # The real share on the other levels, as a baseline.


class Weighted(NamedTuple):
    inputs: Array
    weight: float


def accuracies(
    feeling: str, kind: str, plays: Sequence[Rated], held_out: Sequence[tuple[Array, Array]], folds: int, seed: int
) -> list[Accuracy]:
    """For two classes and for three, on the plays whose rating moved."""
    used = [number for number, play in enumerate(plays) if not play.is_flat]
    three, rose = {}, {}
    for number in used:
        log_odds, prior = held_out[number]
        three[number] = (log_odds - np.log(prior)).argmax(axis=1)
        rose[number] = log_odds[:, RISES] - np.logaddexp.reduce(log_odds, axis=1) > np.log(prior[RISES])
    if kind == FOREST:  # The paper's own forest has two classes.
        for training, testing in learning.folds_by_player(plays, folds, seed):
            inputs, classes = learning.stacked(learning.moving([plays[number] for number in training]))
            forest = learning.paper_forest(inputs, classes == RISES, seed)
            rose |= {number: forest.predict(plays[number].inputs) for number in testing if number in three}
    truth = np.concatenate([plays[number].classes for number in used])
    _, players = np.unique(
        [plays[number].player for number in used for _ in plays[number].classes], return_inverse=True
    )
    return [
        _accuracy(feeling, kind, players, real.astype(int), np.concatenate([said[number] for number in used]), count)
        for real, said, count in ((truth == RISES, rose, 2), (truth, three, 3))
    ]


def _accuracy(feeling: str, kind: str, players: Array, truth: Array, said: Array, classes: int) -> Accuracy:
    seconds, right = np.zeros((2, players.max() + 1, classes))
    np.add.at(seconds, (players, truth), 1)
    np.add.at(right, (players, truth), said == truth)

    def balanced(chosen: Array) -> float:
        totals = seconds[chosen].sum(axis=0)
        return float((right[chosen].sum(axis=0)[totals > 0] / totals[totals > 0]).mean())

    resamples = np.random.default_rng(0).integers(len(seconds), size=(_RESAMPLES, len(seconds)))
    error = float(np.std([balanced(chosen) for chosen in resamples]))
    plain, majority = float(right.sum() / len(truth)), float(seconds.sum(axis=0).max() / len(truth))
    overall = balanced(np.arange(len(seconds)))
    return Accuracy(feeling, kind, classes, overall, error, plain, majority, len(seconds), len(truth))


def check_shares(
    shared: tuple[str, Sequence[Rated], Mapping[str, list[Weighted]], int], level: str
) -> list[ShareCheck]:
    """Train on the other levels, and forecast this one's. The mapping has the personas' plays of each level."""
    feeling, plays, persona_plays, seed = shared
    training, testing = ([play for play in plays if (play.level == level) == held] for held in (False, True))
    if len({play.player for play in learning.moving(training)}) < _INNER_FOLDS:
        return []
    classifier = learning.fit_classifier(training, DEFAULT, seed)
    raters = learning.fit_raters(
        training, [odds for odds, _ in learning.held_out_log_odds(training, DEFAULT, _INNER_FOLDS, seed, 1)]
    )
    patterns = [Pattern.of(f"{feeling} {change}") for change in _CHECKED]

    def shares(letters: Array) -> Array:
        """Of [second, rater] letters."""
        (seconds, count), told = letters.shape, Sentence(np.full(len(letters), NO_ROOM), {feeling: letters})
        return np.asarray(count_matches(patterns, told, np.array([0, seconds]), count)[0] / count)

    def real(rated: list[Rated]) -> list[float]:
        return list(np.mean([shares(FALL_STEADY_RISE[play.classes][:, None]) for play in rated], axis=0).tolist())

    def expected(played: list[Weighted]) -> list[float]:
        drawn = [
            shares(raters.draw(classifier.log_odds(play.inputs), np.array([0, len(play.inputs)]), _RATERS, [seed]))
            for seed, play in enumerate(played)
        ]
        return list(np.average(drawn, axis=0, weights=[play.weight for play in played]).tolist())

    theirs = expected([Weighted(play.inputs, 1) for play in testing])
    personas = expected(persona_plays[level]) if level in persona_plays else [None] * len(patterns)
    rows = zip(patterns, real(testing), theirs, personas, real(training), strict=True)
    return [ShareCheck(row[0].text, level, *row[1:]) for row in rows]
