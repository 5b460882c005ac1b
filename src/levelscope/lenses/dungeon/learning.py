"""Fits emotion models with scikit-learn, and keeps only their numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from levelscope.lenses.dungeon.emotions import LEAF, STEADY, Classifier, Raters, Trees, cues_of
from levelscope.lenses.dungeon.inputs import FOREST
from levelscope.runtime.arrays import Array
from levelscope.runtime.pool import Jobs, map_batches

_STRENGTHS = (0.001, 0.002, 0.01, 0.1)  # The linear model's C, chosen among the training players.
_INNER_FOLDS = 3
_FOREST_SHARE = 0.5
_LEANING_SCALE = 2.0  # How far a play's own leaning may go, in log odds.


@dataclass(frozen=True, eq=False)
class Rated:
    """One play, with one feeling's rating."""

    player: str
    level: str
    inputs: Array  # [second, input]
    classes: Array  # [second] FALLS, STEADY or RISES

    @property
    def is_flat(self) -> bool:
        return bool((self.classes == STEADY).all())


def moving(plays: Sequence[Rated]) -> list[Rated]:
    """As in the paper, a play whose rating never moved teaches nothing about when it moves."""
    return [play for play in plays if not play.is_flat]


def folds_by_player(plays: Sequence[Rated], folds: int, seed: int) -> Iterator[tuple[list[int], list[int]]]:
    """The plays to train on and to test on. No player is in both, and those who moved the rating are spread evenly."""
    movers = {play.player for play in moving(plays)}
    shuffled = np.random.default_rng(seed).permutation(sorted({play.player for play in plays})).tolist()
    fold_of = {player: at % folds for at, player in enumerate(sorted(shuffled, key=lambda name: name not in movers))}
    for fold in sorted(set(fold_of.values())):
        held_out = [fold_of[play.player] == fold for play in plays]
        yield np.flatnonzero(np.logical_not(held_out)).tolist(), np.flatnonzero(held_out).tolist()


def stacked(plays: Sequence[Rated]) -> tuple[Array, Array]:
    return np.concatenate([play.inputs for play in plays]), np.concatenate([play.classes for play in plays])


def fit_classifier(plays: Sequence[Rated], kind: str, seed: int) -> Classifier:
    plays = moving(plays)
    inputs, classes = stacked(plays)
    if kind == FOREST:
        no_weights = np.zeros((inputs.shape[1], 3), np.float32), np.zeros(3)
        return Classifier(*no_weights, np.array(1.0), np.full(3, 1 / 3), trees_of(paper_forest(inputs, classes, seed)))
    weights, intercepts = _linear(inputs, classes, _best_strength(plays, seed))
    forest = ExtraTreesClassifier(50, min_samples_leaf=15, max_features=0.2, random_state=seed).fit(inputs, classes)
    prior = (np.bincount(classes, minlength=3) + 1) / (len(classes) + 3)
    linear = ((1 - _FOREST_SHARE) * weights).astype(np.float32), (1 - _FOREST_SHARE) * intercepts
    pooled = Classifier(*linear, np.array(_FOREST_SHARE), prior, trees_of(forest))
    # Pooling on the log scale starves the rare classes, so each is brought back to its share.
    shares = softmax(pooled.log_odds(inputs), axis=1).mean(axis=0)
    return pooled._replace(intercepts=pooled.intercepts + np.log(prior / shares))


def paper_forest(inputs: Array, classes: Array, seed: int) -> Any:
    """A random forest, with the larger classes undersampled."""
    chance, groups = np.random.default_rng(seed), [np.flatnonzero(classes == kind) for kind in np.unique(classes)]
    kept = np.concatenate([chance.choice(group, min(map(len, groups)), replace=False) for group in groups])
    return RandomForestClassifier(100, min_samples_leaf=5, random_state=seed).fit(inputs[kept], classes[kept])


def held_out_log_odds(
    plays: Sequence[Rated], kind: str, folds: int, seed: int, jobs: Jobs
) -> list[tuple[Array, Array]]:
    """For each play, the log odds and the prior of a classifier that never saw its player."""
    found: dict[int, tuple[Array, Array]] = {}
    for answers in map_batches(_fold_log_odds, (plays, kind, seed), folds_by_player(plays, folds, seed), jobs):
        found |= answers
    return [found[number] for number in range(len(plays))]


def _fold_log_odds(
    shared: tuple[Sequence[Rated], str, int], fold: tuple[list[int], list[int]]
) -> dict[int, tuple[Array, Array]]:
    (plays, kind, seed), (training, testing) = shared, fold
    classifier = fit_classifier([plays[number] for number in training], kind, seed)
    return {number: (classifier.log_odds(plays[number].inputs), classifier.prior) for number in testing}


def fit_raters(plays: Sequence[Rated], log_odds: Sequence[Array]) -> Raters:
    """`log_odds` must be held-out ones, or the raters would trust the classifier too much."""
    classes = np.concatenate([play.classes for play in plays])
    before = np.concatenate([np.append(STEADY, play.classes[:-1]) for play in plays])
    whose = np.repeat(np.arange(len(plays)), [len(play.classes) for play in plays])
    cues = np.concatenate([cues_of(odds) for odds in log_odds])
    own = sparse.coo_array((np.full(len(whose), _LEANING_SCALE), (np.arange(len(whose)), whose)))
    inputs = sparse.hstack([sparse.coo_array(np.hstack([cues, np.eye(3)[before]])), own], format="csr")
    weights, intercepts = _coefficients(inputs, classes, 0.5)
    leanings = np.random.default_rng(0).permutation(weights[7:] * _LEANING_SCALE)  # No trace of who was who.
    return Raters(weights[:4].copy(), weights[4:7] + intercepts, leanings.round(3))


def _coefficients(inputs: Any, classes: Array, strength: float) -> tuple[Array, Array]:
    """Of a logistic regression. A blank row of each class lets it fit a fold that lacks one."""
    blank = np.zeros((3, inputs.shape[1]), inputs.dtype)
    stack: Any = sparse.vstack if sparse.issparse(inputs) else np.vstack
    rows = stack([inputs, blank])
    model = LogisticRegression(C=strength, max_iter=2000).fit(rows, np.append(classes, range(3)))
    return np.ascontiguousarray(model.coef_.T, float), model.intercept_.astype(float)


def _linear(inputs: Array, classes: Array, strength: float) -> tuple[Array, Array]:
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0)
    spread[spread < 1e-6] = np.inf
    weights, intercepts = _coefficients((inputs - mean) / spread, classes, strength)
    return weights / spread[:, None], intercepts - (mean / spread) @ weights


def _best_strength(plays: Sequence[Rated], seed: int) -> float:
    losses = dict.fromkeys(_STRENGTHS, 0.0)
    for training, testing in folds_by_player(plays, _INNER_FOLDS, seed):
        inputs, classes = stacked([plays[number] for number in testing])
        for strength in _STRENGTHS if training else ():
            weights, intercepts = _linear(*stacked([plays[number] for number in training]), strength)
            scores = inputs @ weights + intercepts
            losses[strength] += (np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(classes)), classes]).sum()
    return min(_STRENGTHS, key=losses.__getitem__)


def trees_of(forest: Any) -> Trees:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    is_leaf = np.concatenate([tree.children_left < 0 for tree in trees])
    votes = np.zeros((len(is_leaf), 3), np.float32)
    # Rounded, and blank where unused, so that the file is small.
    votes[:, forest.classes_] = np.concatenate([tree.value[:, 0] for tree in trees]).round(2) * is_leaf[:, None]
    second_child = np.concatenate([tree.children_right + root for tree, root in zip(trees, roots, strict=True)])
    return Trees(
        roots.astype(np.int32),
        np.where(is_leaf, LEAF, np.concatenate([tree.feature for tree in trees])).astype(np.int32),
        np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
        np.where(is_leaf, 0, second_child).astype(np.int32),
        votes,
    )
