"""The state graph of a compiled game."""

import time
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from levelscope.lenses.puzzle.engine.expanding import GUIDING, MAPPING, expand, header_of, new_rows
from levelscope.lenses.puzzle.engine.keys import Record, copy_words, hash_at, same_key
from levelscope.lenses.puzzle.engine.search import Pace
from levelscope.lenses.puzzle.graph import StateGraph
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.instructions import row_address
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel, unsigned


class CompiledGraph(StateGraph):
    """A state's row is its key and then its estimate."""

    def __init__(self, board: Record, is_guided: bool) -> None:
        self._board, self._pace, words = header_of(board), Pace(), int(board["words"])
        board["purpose"] = GUIDING if is_guided else MAPPING
        self.bytes_per_state = 16 * words + 64  # With room to grow, and what a search keeps beside it.
        self._states, self._table, self._count = np.empty((0, words + 1), np.int64), np.empty(0, np.int32), 0
        self._numbered(np.array([[*board["start"][:words], 0, 1 + board["start_bound"]]]))

    def __len__(self) -> int:
        return self._count

    def estimates(self, numbers: Array) -> Array:
        estimates: Array = self._states[numbers, -1]
        return estimates

    def identities(self, numbers: Sequence[int]) -> list[Hashable]:
        return [tuple(key) for key in self._states[numbers, :-1].tolist()]

    def familiarities(self, numbers: Array) -> Array:
        """A state's parts are the bytes of its key."""
        familiarities = np.empty(len(numbers), np.int32)
        _count_bytes(self._byte_counts, self._states[numbers], familiarities)
        return familiarities

    @cached_property
    def _byte_counts(self) -> Array:
        return np.zeros(1 << 22, np.int32)

    def _edges(self, numbers: Array) -> Iterator[Array]:
        while len(numbers):
            some, numbers = np.split(numbers, [self._pace.states])
            parents, rows = self._states[some], new_rows(self._board, len(some))
            parents[:, -1], began = some, time.perf_counter()
            rows = rows[: expand(self._board, parents, len(some), rows)]
            self._pace.learn(len(some), began)
            yield np.stack([rows[:, -2] & 0xFFFFFFFF, self._numbered(rows)], axis=1, dtype=np.int32)

    def _numbered(self, rows: Array) -> Array:
        if self._count + len(rows) > len(self._states):
            room = 1 << (self._count + len(rows) + 4095).bit_length()
            known, self._states = self._states[: self._count], np.empty((room, self._states.shape[1]), np.int64)
            self._table = np.zeros(2 * room, np.int32)
            number_rows(self._table, self._states, 0, known, 0, np.empty(len(known), np.int32))
        numbers = np.empty(len(rows), np.int32)
        self._count = number_rows(self._table, self._states, self._count, rows, 1, numbers)
        return numbers


@inline_kernel
def _slot_of(table: Array, states: Array, rows: Array, index: int) -> int:
    """The one that holds this row's key, or else the empty one where it belongs."""
    words, mask, row = states.shape[1] - 1, len(table) - 1, rows[unsigned(index)]
    slot = hash_at(row_address(rows, index), 8 * words) >> 32 & mask
    while table[unsigned(slot)] and not same_key(states[unsigned(table[unsigned(slot)] - 1)], row, words):
        slot = (slot + 1) & mask
    return slot


@scalar_kernel
def number_of(table: Array, states: Array, rows: Array, index: int) -> int:
    """-1 if the row's key is not there."""
    return int(table[_slot_of(table, states, rows, index)]) - 1


@scalar_kernel
def number_rows(table: Array, states: Array, count: int, rows: Array, depth: int, numbers: Array) -> int:
    """Look up or add each row. A new state's last word is its row's less `depth`. Returns the new count of states."""
    words = states.shape[1] - 1
    for index in range(len(rows)):
        row, slot = rows[unsigned(index)], _slot_of(table, states, rows, index)
        if not table[unsigned(slot)]:
            copy_words(row, states[unsigned(count)], words)
            states[unsigned(count), words] = row[-1] - depth
            count += 1
            table[unsigned(slot)] = count
        numbers[unsigned(index)] = table[unsigned(slot)] - 1
    return count


@scalar_kernel
def _count_bytes(counts: Array, states: Array, least: Array) -> None:
    """Add one to the count of each byte of each key, by its place and the estimate. Note each state's least count."""
    words = states.shape[1] - 1
    for index in range(len(states)):
        state, least[index] = states[index], 2**30
        for byte in range(8 * words):
            value = state[unsigned(byte >> 3)] >> 8 * (byte & 7) & 255
            slot = unsigned(((state[words] * 8 * words + byte) << 8 | value) & (len(counts) - 1))
            least[index] = min(least[index], counts[slot])
            counts[slot] += 1
