"""The search loop."""

from levelscope.lenses.puzzle.engine.expanding import MAX_BOUND, expand
from levelscope.lenses.puzzle.engine.keys import HOPELESS, Record, copy_at
from levelscope.lenses.puzzle.engine.store import LAYERS, PAGE, admit, clear, file_rows, make_room
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import row_address, set_word
from levelscope.runtime.compiling.kernels import scalar_kernel

SOLVED, EXHAUSTED, UNDECIDED, AT_LIMIT, OUT_OF_ROOM, PAUSED, WORTH_SHARING = range(7)
NOT_BEGUN = -1  # As a store's layer, this makes `run` begin a new search.
ROWS_AT_ONCE = PAGE


@scalar_kernel
def run(store: Record, board: Record, batch: Array, rows: Array, budget: int, worth_sharing: int) -> int:
    """Search on for about `budget` states, or until `worth_sharing` rows wait in the layer. Returns why it stopped."""
    children = 0
    if store.layer == NOT_BEGUN:
        clear(store, min(board.start_bound, MAX_BOUND))
        copy_at(row_address(board.start, 0), row_address(rows, 0), store.key_bytes)
        set_word(row_address(rows, 1) - 16, 0)
        set_word(row_address(rows, 1) - 8, store.layer)
        children = 1 if board.start_bound < HOPELESS else 0
    while True:
        file_rows(store, rows, children)
        waiting, children = store.waiting[store.layer & (LAYERS - 1)], 0
        if store.admitted > store.max_states:
            return AT_LIMIT
        if store.goal >= 0 and not (store.all_paths and waiting):
            return SOLVED
        if waiting >= worth_sharing:
            return WORTH_SHARING
        if budget <= 0:
            return PAUSED
        if waiting:
            most = min(budget, ROWS_AT_ONCE)
            if not make_room(store, most, most * board.move_count):
                return OUT_OF_ROOM
            states = admit(store, batch, most)
            children = expand(board, batch, states, rows)
            budget -= states
        elif board.undecided:  # Only now, as no such move could give a shorter solution than one in this layer.
            return UNDECIDED
        elif not store.pages_held:
            return EXHAUSTED
        else:
            store.layer += 1
            set_word(store.layer_starts + 8 * store.layer, store.admitted)
