"""An emotion model: for each second, the odds that a feeling falls, is steady or rises; and raters drawn from them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from levelscope.exprex.words import FALL_STEADY_RISE
from levelscope.lenses.dungeon.rng import hash_uniform
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel, unsigned

FALLS, STEADY, RISES = range(3)
LEAF = -1
_LEAST_VOTE = 0.003


class Trees(NamedTuple):
    """A forest's nodes. A node's first child is the next node."""

    roots: Array  # [tree] int32
    inputs: Array  # [node] int32, or LEAF
    thresholds: Array  # [node] float32
    second_child: Array  # [node] int32
    votes: Array  # [node, 3] float32


class Classifier(NamedTuple):
    """A linear model and a forest, pooled on the log scale."""

    weights: Array  # [input, 3]
    intercepts: Array  # [3]
    forest_share: Array  # []
    prior: Array  # [3] each class's share in training
    trees: Trees

    def log_odds(self, inputs: Array) -> Array:
        """[second, 3] against steady."""
        votes = np.zeros((len(inputs), 3), np.float32)
        _vote(self.trees, inputs, votes)
        forest = np.log(votes / len(self.trees.roots) + _LEAST_VOTE)
        # Not BLAS, whose threads would spin and whose sums may depend on them.
        scores: Array = (
            np.einsum("si,ci->sc", inputs, self.weights.T.copy()) + self.intercepts + self.forest_share * forest
        )
        return scores - scores[:, STEADY, None]

    def classes(self, log_odds: Array) -> Array:
        """The class that is likeliest for its rarity. The plain likeliest is nearly always steady."""
        best: Array = (log_odds - np.log(self.prior)).argmax(axis=1)
        return best


class Raters(NamedTuple):
    """Calibrates a classifier to how people rate: they keep a key held, and some press far more than others."""

    cues: Array  # [4, 3] weights of `cues_of`
    carry: Array  # [3, 3] from the class of the second before
    leanings: Array  # [rated play, 3] one for each play of the training data, with those that were never moved

    def draw(self, log_odds: Array, count: int, seed: int) -> Array:
        """[rater, second] letters."""
        odds = np.exp(np.clip(np.einsum("si,ic->sc", cues_of(log_odds), self.cues), -30, 30))
        letters = np.empty((count, len(log_odds)), np.uint8)
        _draw(odds, np.exp(self.carry), np.exp(self.leanings), seed, letters)
        return letters


@dataclass(frozen=True, eq=False)
class EmotionModel:
    classifier: Classifier
    raters: Raters

    def letters(self, log_odds: Array) -> Array:
        letters: Array = FALL_STEADY_RISE[self.classifier.classes(log_odds)]
        return letters


def cues_of(log_odds: Array) -> Array:
    """The log odds of a fall and a rise, in each second and the one before."""
    now = log_odds[:, ::2]
    return np.hstack([now, np.vstack([now[:1], now[:-1]])]).astype(float)


@hot_kernel
def _vote(trees: Trees, inputs: Array, votes: Array) -> None:
    for root in trees.roots:
        for second in range(len(inputs)):
            node, row = unsigned(root), inputs[second]
            while trees.inputs[node] != LEAF:
                goes_first = row[unsigned(trees.inputs[node])] <= trees.thresholds[node]
                node = node + unsigned(1) if goes_first else unsigned(trees.second_child[node])
            for kind in range(3):
                votes[second, kind] += trees.votes[node, kind]


@hot_kernel
def _draw(odds: Array, carry: Array, leanings: Array, seed: int, letters: Array) -> None:
    for rater in range(len(letters)):
        # Each round of raters takes every leaning once, from a new first one.
        leaning = leanings[
            (rater + int(len(leanings) * hash_uniform(seed, -1 - rater // len(leanings)))) % len(leanings)
        ]
        luck, kind = int(2**30 * hash_uniform(seed, rater)), STEADY
        for second in range(len(odds)):
            falls = odds[second, FALLS] * carry[kind, FALLS] * leaning[FALLS]
            stays = odds[second, STEADY] * carry[kind, STEADY] * leaning[STEADY]
            rises = odds[second, RISES] * carry[kind, RISES] * leaning[RISES]
            drawn = hash_uniform(luck, second) * (falls + stays + rises)
            kind = int(drawn >= falls) + int(drawn >= falls + stays)
            letters[rater, second] = FALL_STEADY_RISE[kind]
