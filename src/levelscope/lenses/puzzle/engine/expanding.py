"""How the engine asks a game for the children of its states.

A game's board is a record that begins with the fields of `HEADER`. The engine knows only those, and calls the game's
kernel by its address, so the engine is compiled once for all games.

A batch has a row for each state: its key, and then its depth and its number as the high and low halves of a word. A
child's row has its key, its origin (its depth, and its parent's number), and its layer (its depth plus its bound).
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from levelscope.lenses.puzzle.engine.keys import HOPELESS, Record
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import address_of, call_at, row_address, set_word, word_at
from levelscope.runtime.compiling.kernels import scalar_kernel

SHORTEST = 0  # The purpose that needs consistent bounds.
GUIDING = 1  # Any guess will do for a bound.
MAPPING = 2  # Children that are known to be dead are wanted too.
MAX_BOUND = 254  # In a search for the shortest solution, larger bounds are cut to this.

_NUMBERS = (
    "words",  # In a key.
    "spare_bytes",  # At the end of a key's last word, which are always zero and so need not be stored.
    "move_count",
    "start_bound",
    "undecided",  # A game sets this above 0 when it cannot tell where a move leads.
    "purpose",  # What the children are wanted for, though a game may give the same for each.
    "kernel_address",
)
HEADER = np.dtype([*((name, "i8") for name in _NUMBERS), ("start", "i8", (1,))], align=True)


def searchable(
    fields: np.dtype[Any], max_words: int, add_children: Callable[[Record, Array, bool, Array, int], int]
) -> np.dtype[Any]:
    """The type of a game's boards, which has the header, with a key as its `start`, and then the game's own fields.

    `add_children(board, key, is_start, rows, count)` writes each child's key into the next of the rows, and into that
    row's last word a lower bound on the moves that the child still needs. It returns the new count of rows. Only a win
    has a bound of 0, and all wins have one key.
    """
    header = [*((name, "i8") for name in _NUMBERS), ("start", "i8", (max_words + 1,))]
    own = [(name, fields[name]) for name in fields.names or ()]
    return np.dtype([*header, *own], align=True, metadata={"add_children": add_children})


def header_of(board: Record) -> Record:
    """The board as the engine's kernels take it, in the same memory."""
    examples = board, board["start"], 0, new_rows(board, 1), 0
    board["kernel_address"] = address_of(board.dtype.metadata["add_children"], *examples)
    return np.frombuffer(board.base.view(np.uint8), HEADER, 1)[0]


def new_batch(board: Record, states: int) -> Array:
    return np.empty((states, board["words"] + 1), np.int64)


def new_rows(board: Record, states: int) -> Array:
    """Room for the children of this many states."""
    return np.empty((states * board["move_count"], board["words"] + 2), np.int64)


@scalar_kernel
def expand(board: Record, batch: Array, states: int, rows: Array) -> int:
    """Fill `rows` with the children of the first states of the batch. Returns how many."""
    count, key_bytes, most = 0, 8 * board.words, MAX_BOUND if board.purpose == SHORTEST else HOPELESS
    for parent in range(states):
        origin, child = word_at(row_address(batch, parent) + key_bytes) + (1 << 32), count
        is_start = 0 if origin & 0xFFFFFFFF else 1
        count = call_at(board.kernel_address, (board, batch[parent], is_start, rows, count))
        while child < count:
            after_key = row_address(rows, child) + key_bytes
            bound = word_at(after_key + 8)
            set_word(after_key, origin)
            set_word(after_key + 8, (origin >> 32) + min(bound, most))
            child += 1
    return count
