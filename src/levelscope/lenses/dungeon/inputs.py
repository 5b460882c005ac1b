"""The emotion models' inputs. A game gives a row of columns for its start and for the end of each second.

Several plays may lie end to end. Then `starts` has the number of each one's first second, and the length of all.
"""

import numpy as np

from levelscope.lenses.dungeon.play import FEATURES, STUDY_FEATURES, rows_by_second
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel

DEFAULT, FOREST = KINDS = ("default", "forest")
FAR = 425  # The authors' stand-in for the distance to what is not in view.

_VIEWS, _ENDING = 5, 2
_QUICK, _SLOW, _AHEAD = 0.4, 0.1, 0.5  # The newest second's share in each running mean.


def _columns(*names: str) -> tuple[int, ...]:
    return tuple(FEATURES.index(name) for name in names)


_DISTANCES = _columns("dist_enemy", "dist_health", "dist_coin", "dist_goal")
_COUNTS = _columns("n_enemy", "n_health", "n_coin", "since_enemy", "since_health", "since_coin", "kills", "coins")
_CROWDING = _columns("prox_enemy", "prox_health", "prox_coin", "n_awake")
_TOTALS = _columns("coins", "kills", "hearts", "damage_done", "damage_taken", "swings", "ticks_moved")
_HP, _GOAL = _columns("hp", "dist_goal")
_COLUMNS = len(_DISTANCES + _COUNTS + _CROWDING + _TOTALS) + 4


def dungeon_columns(features: Array, kind: str, starts: Array | None = None) -> Array:
    """The forest takes the study's 20 features. The default takes them on gentler scales, with each second's events."""
    if kind == FOREST:
        return features[:, : len(STUDY_FEATURES)]
    columns = np.empty((len(features), _COLUMNS))
    _rescale(features, _one_play(features) if starts is None else starts, columns)
    return columns


def model_inputs(columns: Array, kind: str, starts: Array | None = None) -> Array:
    """[second, input] float32, from [seconds + 1, column]."""
    starts = _one_play(columns) if starts is None else starts
    if kind == FOREST:  # The paper's: the values at a second's start, and their change over it.
        known, rows = np.isfinite(columns), rows_by_second(starts)
        values = np.where(known, columns, FAR)
        changes = (values[rows + 1] - values[rows]) * (known[rows + 1] & known[rows])
        return np.hstack([values[rows], changes]).astype(np.float32)
    inputs = np.empty((starts[-1], input_count(columns.shape[1], kind)), np.float32)
    _with_histories(np.ascontiguousarray(columns, float), starts, inputs)
    return inputs


def _one_play(rows: Array) -> Array:
    return np.array([0, len(rows) - 1])


def input_count(columns: int, kind: str) -> int:
    return 2 * columns if kind == FOREST else _VIEWS * columns + _ENDING


@hot_kernel
def _rescale(features: Array, starts: Array, columns: Array) -> None:
    for play in range(len(starts) - 1):
        first = starts[play] + play
        for row in range(first, starts[play + 1] + play + 1):
            now, scaled, column = features[row], columns[row], 0
            for feature in _DISTANCES:
                scaled[column], column = 1 - min(now[feature], FAR) / FAR, column + 1
            for feature in _COUNTS:
                scaled[column], column = np.log1p(now[feature]), column + 1
            for feature in _CROWDING:
                scaled[column], column = np.sqrt(now[feature]), column + 1
            for feature in _TOTALS:
                scaled[column], column = np.sqrt(now[feature] - features[max(row - 1, first), feature]), column + 1
            scaled[-4], scaled[-3] = now[_HP] / 100, now[_HP] <= 0
            scaled[-2], scaled[-1] = now[_GOAL] < np.inf, np.log1p(row - first)


@hot_kernel
def _with_histories(columns: Array, starts: Array, inputs: Array) -> None:
    for play in range(len(starts) - 1):
        _with_history(columns[starts[play] + play :], inputs[starts[play] : starts[play + 1]])


@inline_kernel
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
