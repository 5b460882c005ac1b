"""The search loop, compiled once for each game that uses it.

A game's board is a record with `words` (of a key), `move_count`, `start` (a key) and `start_bound`.
`searchable` adds two fields. A game sets `undecided` above 0 when it cannot tell where a move leads. And `purpose` says
what its children are wanted for, though a game may give the same for each. Only a win may ever have a bound of 0.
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

SOLVED, EXHAUSTED, UNDECIDED, AT_LIMIT, OUT_OF_ROOM, PAUSED, WORTH_SHARING = range(7)
SHORTEST = 0  # The purpose that needs consistent bounds.
GUIDING = 1  # Any guess will do for a bound.
MAPPING = 2  # Children that are known to be dead are wanted too.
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
    added = [(name, "i8") for name in ("undecided", "purpose", mark)]
    return np.dtype([*((name, fields[name]) for name in fields.names or ()), *added], align=True)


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
    words, count, most = unsigned(board.words), 0, _MAX_BOUND if board.purpose == SHORTEST else HOPELESS
    for parent in range(first, last):
        state, before = states[unsigned(parent)], count
        count = _add_children(board, state, parent == 0, rows, count)
        origin = child_origin(state[words], parent)
        for child in range(before, count):
            row = rows[unsigned(child)]
            row[words], row[-1] = origin, depth_of(origin) + min(row[-1], most)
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
            last = min(tally.admitted, tally.expanded + STATES_AT_ONCE, pause_at)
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
        elif board.undecided:  # Only now, as no such move could give a shorter solution than one in this layer.
            return UNDECIDED
        elif not tally.pages_held:
            return EXHAUSTED
        else:
            tally.layer += 1
    return PAUSED
