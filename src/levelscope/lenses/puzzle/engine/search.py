"""Drives the compiled search: gives it memory, shares wide layers among threads, and reports progress."""

import sys
import time
from collections.abc import Hashable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from queue import SimpleQueue
from typing import Any

import numpy as np

from levelscope.lenses.puzzle.engine import stepping
from levelscope.lenses.puzzle.engine.expanding import expand, header_of, new_batch, new_rows
from levelscope.lenses.puzzle.engine.keys import Record, copy_record, new_record
from levelscope.lenses.puzzle.engine.store import LAYERS, NOTE_BYTES, PAGE, PARTS, STORE, admit, file_rows, make_room
from levelscope.lenses.puzzle.engine.tracing import TRAIL, UNMARKED, trace
from levelscope.lenses.puzzle.outcome import Limits, Outcome, Status
from levelscope.runtime.arrays import Array
from levelscope.runtime.pool import map_batches
from levelscope.runtime.progress import Advance, task

STATES_PER_CALL = 30_000  # At most. Between calls, a search can be cancelled.
_SECONDS_PER_CALL = 0.02
_ROWS_PER_SHARE = 16384
_WORTH_SHARING = 4096
_FIRST_SLOTS = 1 << 15
_GROWTH = 8  # Memory that is not yet written takes no room, so parts grow in large steps and are seldom copied.


class _LimitError(Exception):
    """Its argument is what ran out."""


class Pace:
    """How many states to give a kernel at once, so that it comes back soon however slow a game's moves are."""

    def __init__(self) -> None:
        self.states = 16

    @contextmanager
    def timing(self) -> Iterator[int]:
        began = time.perf_counter()
        yield self.states
        growth = min(_SECONDS_PER_CALL / max(time.perf_counter() - began, 1e-9), 16)
        self.states = max(1, min(round(self.states * growth), STATES_PER_CALL))


class Search:
    """Finds the least length, and with `all_paths` also every state that lies on a shortest solution."""

    def __init__(self, board: Record, limits: Limits, all_paths: bool = False, threads: int = 1) -> None:
        self.board, self.limits, self.threads = board, limits, threads
        self.header, self.store = header_of(board), new_record(STORE)
        key_bytes = 8 * int(board["words"]) - int(board["spare_bytes"])
        row_bytes = key_bytes + NOTE_BYTES
        page_bytes = 8 + PAGE * row_bytes + 8  # Writing the last row spills a little.
        self.store["key_bytes"], self.store["row_bytes"], self.store["page_bytes"] = key_bytes, row_bytes, page_bytes
        self.store["max_states"], self.store["all_paths"] = limits.states, all_paths
        self.store["max_bytes"] = min(limits.megabytes, 2**30) << 20
        self.parts: dict[str, Array] = {}
        sizes = _FIRST_SLOTS * row_bytes, _FIRST_SLOTS * 4, 2 * LAYERS * page_bytes, 4 * LAYERS * 8
        for name, size in zip(PARTS, sizes, strict=True):
            self._provide(name, np.empty(size, np.uint8))
        self.batch, self.rows = new_batch(board, stepping.ROWS_AT_ONCE), new_rows(board, stepping.ROWS_AT_ONCE)
        self.boards = [board]  # With those of the threads.
        self.idle_headers: SimpleQueue[Record] = SimpleQueue()
        self.reported, self.pace, self.deadline = 0, Pace(), 0.0

    def solve(self) -> Outcome:
        self.store["layer"] = stepping.NOT_BEGUN
        return self.finish(self._run())

    def finish(self, status: int) -> Outcome:
        """Carry on from where a kernel stopped with this status. The time limit starts now, after any compiling."""
        self.reported, self.deadline = 0, self.limits.deadline()
        try:
            status = self._run_long(status) if status > stepping.AT_LIMIT else status
        except (_LimitError, MemoryError) as error:
            return self._outcome("limit", error.args[0] if isinstance(error, _LimitError) else "memory")
        if status == stepping.AT_LIMIT:
            return self._outcome("limit", "states")._replace(states=self.limits.states)
        if status == stepping.EXHAUSTED:
            return Outcome("unsolvable", 0, int(self.store["admitted"]))
        return self._outcome("limit", "rules") if status == stepping.UNDECIDED else self._outcome("solved")

    def _outcome(self, status: Status, stopped_by: Any = None) -> Outcome:
        on_path = self._shortest_paths() if self.store["all_paths"] and self.store["goal"] >= 0 else None
        return Outcome(status, int(self.store["layer"]), int(self.store["admitted"]), stopped_by, on_path)

    def _shortest_paths(self) -> dict[Hashable, int]:
        del self.parts["pages"]
        trail = new_record(TRAIL)
        if not trace(self.store, trail, self.header, self.batch, self.rows, self.pace.states):
            with task("States traced back from the goal") as advance:
                is_done = False
                while not is_done:
                    with self.pace.timing() as states:
                        is_done = trace(self.store, trail, self.header, self.batch, self.rows, states)
                    advance(states)
        key_bytes, row_bytes = int(self.store["key_bytes"]), int(self.store["row_bytes"])
        rows = self.parts["states"][: self.store["admitted"] * row_bytes].reshape(-1, row_bytes)
        notes = rows[:, key_bytes:].view(np.uint32)[:, 0]
        marked = np.flatnonzero(notes < UNMARKED)
        keys = np.zeros((len(marked), self.board["words"]), np.int64)
        keys.view(np.uint8)[:, :key_bytes] = rows[marked, :key_bytes]
        return dict(zip(map(tuple, keys.tolist()), notes[marked].tolist(), strict=True))

    def _run(self) -> int:
        worth_sharing = _WORTH_SHARING if self.threads > 1 else sys.maxsize
        with self.pace.timing() as states:
            return stepping.run(self.store, self.header, self.batch, self.rows, states, worth_sharing)

    def _run_long(self, status: int) -> int:
        with task("States searched") as advance, ThreadPoolExecutor(self.threads, "levelscope") as pool:
            while status > stepping.AT_LIMIT:
                if status == stepping.OUT_OF_ROOM:
                    self._grow()
                elif status == stepping.WORTH_SHARING:
                    self._share_layer(pool, advance)
                self._report(advance)
                status = self._run()
        return status

    def _report(self, advance: Advance) -> None:
        admitted = int(self.store["admitted"])
        advance(admitted - self.reported)
        self.reported = admitted
        if time.monotonic() > self.deadline:
            raise _LimitError("time")

    def _share_layer(self, pool: Executor, advance: Advance) -> None:
        """Threads expand states while this one admits and files them. A layer's result is the same in any order."""
        while len(self.boards) <= self.threads:
            self.boards.append(copy_record(self.board))
            self.idle_headers.put(header_of(self.boards[-1]))
        with closing(map_batches(_expand_share, self.idle_headers, self._shares(), pool)) as expanded:
            for rows in expanded:
                while not make_room(self.store, 0, len(rows)):
                    self._grow()
                file_rows(self.store, rows, len(rows))
                self._report(advance)
        self.board["undecided"] = max(board["undecided"] for board in self.boards)

    def _shares(self) -> Iterator[Array]:
        waiting, ring = self.store["waiting"], self.store["layer"] % LAYERS
        share = max(int(waiting[ring]) // (4 * self.threads), _WORTH_SHARING // 4)
        share = min(share, _ROWS_PER_SHARE, self.pace.states)
        while waiting[ring] and self.store["admitted"] <= self.limits.states:
            while not make_room(self.store, share, 0):
                self._grow()
            batch = new_batch(self.board, share)
            yield batch[: admit(self.store, batch, share)]

    def _grow(self) -> None:
        """Enlarge whichever parts are too small. Each size is the limit over a power of `_GROWTH`."""
        limit = int(self.store["max_bytes"])
        if self.store["used_bytes"] > limit:
            raise _LimitError("memory")
        for name, need in zip(PARTS, self.store["needs"].tolist(), strict=True):
            if need > len(self.parts[name]):
                size = limit if need <= limit else 2 * need
                while size // _GROWTH >= need:
                    size //= _GROWTH
                larger = np.empty(size, np.uint8)
                larger[: len(self.parts[name])] = self.parts[name]
                self._provide(name, larger)

    def _provide(self, name: str, memory: Array) -> None:
        self.parts[name], self.store[name] = memory, memory.ctypes.data
        self.store["sizes"][PARTS.index(name)] = len(memory)


def _expand_share(idle_headers: SimpleQueue[Record], batch: Array) -> Array:
    header = idle_headers.get()
    try:
        rows = new_rows(header, len(batch))
        return rows[: expand(header, batch, len(batch), rows)]
    finally:
        idle_headers.put(header)
