"""The emotion models' inputs. A game gives a row of columns for its start and for the end of each second."""

import numpy as np

from levelscope.lenses.dungeon.play import FEATURES, STUDY_FEATURES
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel

DEFAULT, FOREST = KINDS = ("default", "forest")
FAR = 425  # The authors' stand-in for the distance to what is not in view.

_VIEWS, _ENDING = 5, 2
_QUICK, _SLOW, _AHEAD = 0.4, 0.1, 0.5  # The newest second's share in each running mean.


def _columns(*names: str) -> list[int]:
    return [FEATURES.index(name) for name in names]


_DISTANCES = _columns("dist_enemy", "dist_health", "dist_coin", "dist_goal")
_COUNTS = _columns("n_enemy", "n_health", "n_coin", "since_enemy", "since_health", "since_coin", "kills", "coins")
_CROWDING = _columns("prox_enemy", "prox_health", "prox_coin", "n_awake")
_TOTALS = _columns("coins", "kills", "hearts", "damage_done", "damage_taken", "swings", "ticks_moved")
_HP, _GOAL = _columns("hp", "dist_goal")


def dungeon_columns(features: Array, kind: str) -> Array:
    """The forest takes the study's 20 features. The default takes them on gentler scales, with each second's events."""
    if kind == FOREST:
        return features[:, : len(STUDY_FEATURES)]
    events = features[:, _TOTALS]
    events[1:] -= features[:-1, _TOTALS]
    hp = features[:, _HP] / 100
    return np.column_stack(
        [
            1 - np.minimum(features[:, _DISTANCES], FAR) / FAR,
            np.log1p(features[:, _COUNTS]),
            np.sqrt(features[:, _CROWDING]),
            np.sqrt(events),
            hp,
            hp <= 0,
            features[:, _GOAL] < np.inf,
            np.log1p(np.arange(len(features))),
        ]
    )


def model_inputs(columns: Array, kind: str) -> Array:
    """[second, input] float32, from [seconds + 1, column]."""
    if kind == FOREST:  # The paper's: the values at a second's start, and their change over it.
        known = np.isfinite(columns)
        values = np.where(known, columns, FAR)
        return np.hstack([values[:-1], np.diff(values, axis=0) * (known[1:] & known[:-1])]).astype(np.float32)
    inputs = np.empty((len(columns) - 1, input_count(columns.shape[1], kind)), np.float32)
    _with_history(np.ascontiguousarray(columns, float), inputs)
    return inputs


def input_count(columns: int, kind: str) -> int:
    return 2 * columns if kind == FOREST else _VIEWS * columns + _ENDING


@hot_kernel
def _with_history(columns: Array, inputs: Array) -> None:
    """Each column now, and against the last second, the recent and the longer past, and what is about to come.

    People rated a replay of their own play, so they knew what was coming.
    """
    seconds, count = len(inputs), columns.shape[1]
    for column in range(count):
        quick = slow = columns[0, column]
        ahead = columns[seconds, column]
        for second in range(seconds):
            now, before = columns[second + 1, column], columns[second, column]
            quick += _QUICK * (before - quick)
            slow += _SLOW * (before - slow)
            for view, value in enumerate((now, now - before, now - quick, now - slow)):
                inputs[second, view * count + column] = value
        for second in range(seconds - 1, -1, -1):
            now = columns[second + 1, column]
            inputs[second, (_VIEWS - 1) * count + column] = ahead - now
            ahead += _AHEAD * (now - ahead)
    nearness = 1.0
    for second in range(seconds - 1, -1, -1):
        inputs[second, -2], inputs[second, -1] = second == seconds - 1, nearness
        nearness = nearness / 2 if nearness > 1e-6 else 0.0
