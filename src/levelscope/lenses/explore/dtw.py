"""How unlike two paths are, by dynamic time warping."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from levelscope.model.trace import Trace
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel

POINTS = 200


def dtw_matrix(traces: Sequence[Trace]) -> Array:
    """For each two traces, the summed distance between matched points. Each is first cut into 200 even steps."""
    paths, matrix = [_resampled(trace.positions) for trace in traces], np.zeros((len(traces), len(traces)))
    for one, other in combinations(range(len(paths)), 2):
        matrix[one, other] = matrix[other, one] = warped_distance(paths[one], paths[other], np.empty(POINTS))
    return matrix


def _resampled(positions: Array) -> Array:
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(positions, axis=0), axis=1)))
    return np.stack([np.interp(np.linspace(0, along[-1], POINTS), along, axis) for axis in positions.T], axis=1)


@hot_kernel
def warped_distance(one: Array, other: Array, sums: Array) -> float:
    """`sums` is room for a row of the table, as long as `other`."""
    for row in range(len(one)):
        diagonal, left = (math.inf if row else 0.0), math.inf
        for column in range(len(other)):
            squared, above = 0.0, sums[column] if row else math.inf
            for axis in range(3):
                squared += (one[row, axis] - other[column, axis]) ** 2
            sums[column] = left = math.sqrt(squared) + min(diagonal, above, left)
            diagonal = above
    return float(sums[len(other) - 1])
