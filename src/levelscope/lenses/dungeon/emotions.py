"""An emotion model: for each second, the odds that a feeling falls, is steady or rises; and raters drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from levelscope.exprex.words import FALL_STEADY_RISE
from levelscope.lenses.dungeon.rng import hash_uniform
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel, unsigned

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
        seconds, parts = np.empty((2, len(inputs)), np.uint32), np.empty((len(inputs) + 1, 3), np.int64)
        _vote(self.trees, inputs.T.copy(), seconds, parts, votes)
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

    def draw(self, log_odds: Array, starts: Array, count: int, seeds: Sequence[int]) -> Array:
        """[second, rater] letters, for plays that lie end to end and each have a seed."""
        odds = np.exp(np.einsum("si,ic->sc", cues_of(log_odds, starts[:-1]), self.cues).clip(-30, 30))
        letters = np.empty((len(log_odds), count), np.uint8)
        crowd = _Crowd(np.empty((3, count)), *np.empty((2, count), np.int64))
        _draw(odds, starts, np.array(seeds), np.exp(self.carry), np.exp(self.leanings), crowd, letters)
        return letters


class _Crowd(NamedTuple):
    leanings: Array  # [3, rater]
    lucks: Array  # [rater]
    kinds: Array  # [rater] the class of the last second


@dataclass(frozen=True, eq=False)
class EmotionModel:
    classifier: Classifier
    raters: Raters

    def letters(self, log_odds: Array) -> Array:
        letters: Array = FALL_STEADY_RISE[self.classifier.classes(log_odds)]
        return letters


def cues_of(log_odds: Array, firsts: Array | int = 0) -> Array:
    """The log odds of a fall and a rise, in each second and the one before. A play's first second has none before."""
    cues = np.empty((len(log_odds), 4))
    cues[:, :2], cues[1:, 2:] = log_odds[:, ::2], log_odds[:-1, ::2]
    cues[firsts, 2:] = cues[firsts, :2]
    return cues


@hot_kernel
def _vote(trees: Trees, columns: Array, seconds: Array, parts: Array, votes: Array) -> None:
    """All the seconds go down a tree together, as the processor cannot foresee the way of each one.

    `parts` is a stack of nodes, each with the range of `seconds[0]` that has come to it.
    """
    order = seconds[0]
    for root in trees.roots:
        for second in range(len(order)):
            order[second] = second
        parts[0, 0], parts[0, 1], parts[0, 2], top = root, 0, len(order), 1
        while top:
            top -= 1
            node, first, end = parts[top, 0], parts[top, 1], parts[top, 2]
            if trees.inputs[node] == LEAF:
                for second in order[first:end]:
                    for kind in range(3):
                        votes[second, kind] += trees.votes[node, kind]
                continue
            middle = first + _split(order[first:end], columns[trees.inputs[node]], trees.thresholds[node], seconds[1])
            for child, low, high in ((np.int64(trees.second_child[node]), middle, end), (node + 1, first, middle)):
                if low < high:
                    parts[top, 0], parts[top, 1], parts[top, 2] = child, low, high
                    top += 1


@inline_kernel
def _split(seconds: Array, values: Array, threshold: float, spare: Array) -> int:
    """Put first those whose value is at most the threshold, and count them. It has no branch to mispredict."""
    low = high = 0
    for second in seconds:
        seconds[unsigned(low)] = spare[unsigned(high)] = second
        is_low = values[second] <= threshold
        low, high = low + is_low, high + (not is_low)
    for index in range(high):
        seconds[unsigned(low + index)] = spare[index]
    return low


@hot_kernel
def _draw(
    odds: Array, starts: Array, seeds: Array, carry: Array, leanings: Array, crowd: _Crowd, letters: Array
) -> None:
    for play, seed in enumerate(seeds):
        for rater in range(len(crowd.kinds)):
            # Each round of raters takes every leaning once, from a new first one.
            shift = int(len(leanings) * hash_uniform(seed, -1 - rater // len(leanings)))
            for kind in range(3):
                crowd.leanings[kind, rater] = leanings[(rater + shift) % len(leanings), kind]
            crowd.lucks[rater], crowd.kinds[rater] = int(2**30 * hash_uniform(seed, rater)), STEADY
        for second in range(starts[play], starts[play + 1]):
            now = odds[second]
            for rater in range(len(crowd.kinds)):
                before = unsigned(crowd.kinds[rater])
                falls = now[FALLS] * carry[before, FALLS] * crowd.leanings[FALLS, rater]
                stays = now[STEADY] * carry[before, STEADY] * crowd.leanings[STEADY, rater]
                rises = now[RISES] * carry[before, RISES] * crowd.leanings[RISES, rater]
                drawn = hash_uniform(crowd.lucks[rater], second - starts[play]) * (falls + stays + rises)
                crowd.kinds[rater] = kind = int(drawn >= falls) + int(drawn >= falls + stays)
                letters[unsigned(second), rater] = FALL_STEADY_RISE[unsigned(kind)]
