"""Arrays of any length that follow a record in memory, so that a kernel still takes all of them as one pointer."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.runtime.arrays import Array


def appendix_fields(names: Iterable[str]) -> list[tuple[str, str]]:
    """The fields that say how far from the record's start each array is."""
    return [(f"{name}_at", "i8") for name in names]


def with_appendix(layout: np.dtype[Any], arrays: Mapping[str, Array | int]) -> Record:
    """A new record, with a copy of each array after it, in order. A number stands for that many zero bytes."""
    places, size = [], layout.itemsize
    for array in arrays.values():
        places.append(size)
        size += ((array if isinstance(array, int) else array.nbytes) + 7) & ~7
    memory = np.zeros(size // layout.itemsize + 1, layout)
    record, content = memory[0], memory.view(np.uint8)
    for (name, array), place in zip(arrays.items(), places, strict=True):
        record[f"{name}_at"] = place
        if not isinstance(array, int):
            content[place : place + array.nbytes] = array.ravel().view(np.uint8)
    return record


def appended(record: Record, name: str, element: Any, count: int) -> Array:
    """For Python, a view of one of the arrays."""
    return np.frombuffer(record.base.view(np.uint8), element, count, int(record[f"{name}_at"]))
