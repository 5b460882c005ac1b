"""The search loop, compiled once for each game that uses it.

A game's board is a record with `words` (of a key), `move_count`, `start` (a key) and `start_bound`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload

from levelscope.lenses.puzzle.engine.keys import HOPELESS, Record, copy_words
from levelscope.lenses.puzzle.engine.store import (
    LAYERS,
    PAGE,
    Store,
    admit,
    child_origin,
    clear,
    depth_of,
    file_rows,
    has_room_to_file,
)
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel, stamp_of, unsigned

SOLVED, EXHAUSTED, AT_LIMIT, OUT_OF_ROOM, PAUSED, WORTH_SHARING = range(6)
STATES_AT_ONCE = 2 * PAGE
_MAX_BOUND = LAYERS - 2


_KERNELS: dict[str, Callable[..., int]] = {}


def searchable(fields: np.dtype[Any], add_children: Callable[[Record, Array, bool, Array, int], int]) -> np.dtype[Any]:
    """Register a game's kernel, and give the type of the boards that the search hands to it.

    The type gets one more field, named after the kernel and its source. Numba caches by type, so no two games share
    compiled code, and a changed kernel is compiled again.
    """
    mark = f"searched_by_{stamp_of(add_children)}"
    _KERNELS[mark] = add_children
    return np.dtype([*((name, fields[name]) for name in fields.names or ()), (mark, "i8")], align=True)


def _add_children(board: Record, key: Array, is_start: bool, rows: Array, count: int) -> int:
    """Write each child's key into the next row, and its bound into that row's last word. Returns the new count."""
    raise NotImplementedError("only kernels call this")


@overload(_add_children, strict=False, jit_options={"_nrt": False, "forceinline": True})  # type: ignore[untyped-decorator]
def _for_game(board: Any, key: Any, is_start: Any, rows: Any, count: Any) -> Any:
    # Chosen by type, as a kernel that is passed as an argument cannot be cached.
    (chosen,) = (kernel for mark, kernel in _KERNELS.items() if mark in board.fields)
    return lambda board, key, is_start, rows, count: chosen(board, key, is_start, rows, count)


@hot_kernel
def expand(board: Record, states: Array, first: int, last: int, rows: Array) -> int:
    """Fill `rows` with the children of these states: key, origin and layer. Returns how many."""
    words, count = unsigned(board.words), 0
    for parent in range(first, last):
        state, before = states[unsigned(parent)], count
        count = _add_children(board, state, parent == 0, rows, count)
        origin = child_origin(state[words], parent)
        for child in range(before, count):
            row = rows[unsigned(child)]
            row[words], row[-1] = origin, depth_of(origin) + min(row[-1], _MAX_BOUND)
    return count


@hot_kernel
def begin(board: Record, store: Store, rows: Array) -> None:
    layer = min(board.start_bound, _MAX_BOUND)
    clear(store, layer)
    copy_words(board.start, rows[0], board.words)
    rows[0, -2], rows[0, -1] = 0, layer
    file_rows(store, rows, 1 if board.start_bound < HOPELESS else 0)


@hot_kernel
def run(board: Record, store: Store, rows: Array, budget: int, worth_sharing: int) -> int:
    """Search on for about `budget` states, or until `worth_sharing` rows wait in the layer. Returns why it stopped."""
    tally = store.tally
    pause_at = tally.expanded + budget
    while tally.expanded < pause_at:
        waiting = tally.waiting[tally.layer & (LAYERS - 1)]
        if tally.admitted > tally.max_states:
            return AT_LIMIT
        if tally.goal >= 0 and not tally.all_paths:
            return SOLVED
        if tally.expanded < tally.admitted:
            last = min(tally.admitted, tally.expanded + STATES_AT_ONCE)
            if not has_room_to_file(store, (last - tally.expanded) * board.move_count):
                return OUT_OF_ROOM
            file_rows(store, rows, expand(board, store.states, tally.expanded, last, rows))
            tally.expanded = last
        elif waiting >= worth_sharing:
            return WORTH_SHARING
        elif waiting:
            if not admit(store, STATES_AT_ONCE // 4):
                return OUT_OF_ROOM
        elif tally.goal >= 0:
            return SOLVED
        elif not tally.pages_held:
            return EXHAUSTED
        else:
            tally.layer += 1
    return PAUSED
