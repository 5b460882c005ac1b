"""What a body meets in a column besides fixed solids: a mover at one of its stops, or a trigger's zone.

Each meeting is a mark. A set of marks is a number, so that a kernel can carry one along a jump, and 0 is the empty set.
"""

from typing import NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.errors import InputError
from levelscope.space.raster import whole

# A mark is its kind, plus KINDS times the number of a stop (counted over all movers) or of a trigger.
IN_THE_WAY, STOOD_ON, TOUCHED, AFLOAT = range(4)  # The last only makes water a patch of its own.
KINDS = 4
MAX_SETS = 2**21
CONTACT = 2e-3  # A body that is no farther into a solid than this only touches it.


class MarkSets(NamedTuple):
    """Each set is an earlier set and one more mark."""

    used: Array  # [1]
    earlier: Array
    last: Array
    table: Array  # A hash table of the sets.

    def members(self, number: int) -> list[int]:
        if self.used[0] == MAX_SETS:
            raise InputError(
                f"its movers and triggers overlap in more than {len(self.last):,} ways, which is the limit"
            )
        marks = []
        while number:
            marks.append(int(self.last[number]))
            number = self.earlier[number]
        return marks


class Marks(NamedTuple):
    first: Array  # [columns + 1] where each column's marks begin. It is empty if there are none at all.
    low: Array
    high: Array
    mark: Array
    sets: MarkSets


def new_mark_sets(room: int = MAX_SETS) -> MarkSets:
    return MarkSets(
        np.ones(1, np.int64), np.zeros(room, np.int32), np.zeros(room, np.int32), np.zeros(2 * room, np.int32)
    )


def marks_of(columns: int, column: Array, low: Array, high: Array, mark: Array, sets: MarkSets) -> Marks:
    order = np.lexsort((mark, column))
    first = np.zeros(columns + 1 if len(column) else 0, np.int32)
    if len(column):
        np.cumsum(np.bincount(column, minlength=columns), out=first[1:])
    return Marks(
        first, low[order].astype(np.float32), high[order].astype(np.float32), mark[order].astype(np.int32), sets
    )


def no_marks() -> Marks:
    none = np.zeros(0, np.int64)
    return marks_of(0, none, none, none, none, new_mark_sets(1))


@hot_kernel
def with_mark(sets: MarkSets, number: int, mark: int) -> int:
    """The set that has one more mark."""
    member = number
    while member:
        if sets.last[member] == mark:
            return number
        member = whole(sets.earlier[member])
    slot = (number * 2654435761 + mark * 40503) % len(sets.table)
    while sets.table[slot]:
        known = sets.table[slot]
        if sets.earlier[known] == number and sets.last[known] == mark:
            return whole(known)
        slot = (slot + 1) % len(sets.table)
    new = int(sets.used[0])
    if new == len(sets.last):
        return number
    sets.earlier[new], sets.last[new], sets.table[slot], sets.used[0] = number, mark, new, new + 1
    return new


@hot_kernel
def marks_between(marks: Marks, number: int, column: int, low: float, high: float) -> int:
    """The set with the marks that lie between two heights of a column."""
    if len(marks.first):
        for span in range(marks.first[column], marks.first[column + 1]):
            if marks.high[span] > low + CONTACT and marks.low[span] < high - CONTACT:
                number = with_mark(marks.sets, number, whole(marks.mark[span]))
    return number


@hot_kernel
def with_set(sets: MarkSets, number: int, other: int) -> int:
    """The union of two sets."""
    while other and number != other:
        number, other = with_mark(sets, number, whole(sets.last[other])), whole(sets.earlier[other])
    return number
