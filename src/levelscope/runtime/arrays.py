"""The array type of annotations, and grouping by number. Docstrings state each array's axes and element type."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def components(count: int, ones: Array, others: Array, *, is_one_way: bool = False) -> Array:
    """A number for each of `count` things, shared by those that the pairs join. One-way pairs must lead back too."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(ones)), (ones, others)), shape=(count, count))
    return np.asarray(
        connected_components(links, directed=is_one_way, connection="strong" if is_one_way else "weak")[1]
    )
