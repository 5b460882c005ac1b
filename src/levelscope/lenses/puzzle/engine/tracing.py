"""After a search, marks each state that lies on a shortest solution, one depth at a time back from the goal.

The notes of the marked states tell which numbers their parents may have. The few states of the depth before that have
such a number are expanded again, and each that has a marked child is marked. A marked state's note is just its depth.
"""

import numpy as np

from levelscope.lenses.puzzle.engine.expanding import expand
from levelscope.lenses.puzzle.engine.keys import Record, copy_at, hash_at
from levelscope.lenses.puzzle.engine.store import find_slot, number_in, state_at
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling import instructions
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

UNMARKED = 1 << 24  # The least note that names a parent.

TRAIL = np.dtype(
    [
        ("is_begun", "i8"),
        ("depth", "i8"),  # Of the states that are being marked,
        ("last_layer", "i8"),  # which lie in this layer or an earlier one.
        ("next", "i8"),  # The number of the next state to consider.
        ("end", "i8"),
        ("highest", "i8"),  # The highest number that is marked at this depth.
        # A bit for each remainder by 512 that the number of a state to mark may have, at this depth and the one before.
        ("wanted", "i8", 8),
        ("wanted_before", "i8", 8),
    ]
)


@scalar_kernel
def trace(store: Record, trail: Record, board: Record, batch: Array, rows: Array, budget: int) -> bool:
    """Go on until about `budget` states have been expanded. Returns whether all are marked. No search can follow."""
    if not trail.is_begun:
        trail.is_begun, trail.depth, trail.last_layer = 1, store.layer, store.layer
        instructions.set_word(store.layer_starts + 8 * (store.layer + 1), store.admitted)
        _mark(store, trail, store.goal)
    while budget > 0:
        number = _next_candidate(store, trail)
        if number < trail.end:
            budget -= 1
            copy_at(state_at(store, number), instructions.row_address(batch, 0), store.key_bytes)
            instructions.set_word(instructions.row_address(batch, 1) - 8, trail.depth << 32 | number)
            if _has_marked_row(store, trail, rows, expand(board, batch, 1, rows)):
                _mark(store, trail, number)
        elif trail.depth:
            _step_back(store, trail)
        else:
            return True
    return False


@inline_kernel
def _next_candidate(store: Record, trail: Record) -> int:
    """In these layers, no other depth has the same low byte."""
    number: int = trail.next
    while number < trail.end:
        wanted = trail.wanted[number >> 6 & 7] >> (number & 63)
        if not wanted & 1:
            number = number + instructions.trailing_zeros(wanted) if wanted else (number | 63) + 1
        elif (instructions.half_word_at(state_at(store, number) + store.key_bytes) ^ trail.depth) & 255:
            number += 1
        else:
            break
    trail.next = number + 1
    return number


@inline_kernel
def _has_marked_row(store: Record, trail: Record, rows: Array, count: int) -> bool:
    for index in range(count):
        if instructions.word_at(instructions.row_address(rows, index + 1) - 8) <= trail.last_layer:
            mixed = hash_at(instructions.row_address(rows, index), store.key_bytes)
            number = number_in(store, find_slot(store, instructions.row_address(rows, index), mixed, mixed >> 32))
            if number >= 0 and instructions.half_word_at(state_at(store, number) + store.key_bytes) == trail.depth + 1:
                return True
    return False


@inline_kernel
def _mark(store: Record, trail: Record, number: int) -> None:
    note, last_two_digits = instructions.half_word_at(state_at(store, number) + store.key_bytes), 0
    for digit in range(8):
        last_two_digits |= (note >> 8 & 255) * (note >> 16 + digit & 1) << 8 * digit
    for digit in range(8):
        trail.wanted_before[digit] |= last_two_digits * (note >> 24 + digit & 1)
    instructions.set_half_word(state_at(store, number) + store.key_bytes, trail.depth)
    trail.highest = number


@inline_kernel
def _step_back(store: Record, trail: Record) -> None:
    """A parent's layer is no later than its child's, and no earlier than its own depth."""
    while instructions.word_at(store.layer_starts + 8 * trail.last_layer) > trail.highest:
        trail.last_layer -= 1
    trail.depth -= 1
    trail.next = instructions.word_at(store.layer_starts + 8 * trail.depth)
    trail.end = instructions.word_at(store.layer_starts + 8 * (trail.last_layer + 1))
    for digit in range(8):
        trail.wanted[digit], trail.wanted_before[digit] = trail.wanted_before[digit], 0
