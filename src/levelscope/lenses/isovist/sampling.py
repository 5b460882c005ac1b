"""The paper's sample: a share of the headspaces at each height."""

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range


def sample_by_height(heights: Array, share: float, seed: int) -> Array:
    """Sorted indices into `heights`.

    Every height gives its share, rounded up or down at random so that each headspace is as likely as any other.
    """
    if not 0 < share <= 1:
        raise InputError(f"sample must be above 0 and at most 1, not {share:g}")
    require_range("seed", seed, 0)
    random = np.random.default_rng(seed)
    shuffled = random.permutation(len(heights))
    by_height = shuffled[np.argsort(heights[shuffled], kind="stable")]
    picks = np.arange(max(1, round(len(heights) * share)))
    return np.sort(by_height[((picks + random.random()) * (len(heights) / len(picks))).astype(np.int64)])
