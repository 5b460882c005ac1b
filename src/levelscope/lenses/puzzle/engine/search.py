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
from levelscope.lenses.puzzle.engine.keys import Record, copy_record, new_record
from levelscope.lenses.puzzle.engine.store import LAYERS, PAGE, TALLY, Store, admit, file_rows, find_shortest_paths
from levelscope.lenses.puzzle.outcome import Limits, Outcome, Status
from levelscope.runtime.arrays import Array
from levelscope.runtime.pool import map_batches
from levelscope.runtime.progress import Advance, task

STATES_PER_CALL = 30_000  # At most. Between calls, a search can be cancelled.
_SECONDS_PER_CALL = 0.02
_STATES_PER_SHARE = 4096
_WORTH_SHARING = 3 * _STATES_PER_SHARE
_FIRST_SLOTS = 1 << 15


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


def _new_store(words: int, max_states: int, all_paths: bool) -> Store:
    tally = new_record(TALLY)
    tally["max_states"], tally["all_paths"] = max_states, all_paths
    pages = 2 * LAYERS
    return Store(
        tally,
        states=np.empty((_FIRST_SLOTS * 3 // 4, words + 1), np.int64),
        slots=np.empty(_FIRST_SLOTS, np.int64),
        links=np.empty((_FIRST_SLOTS, 2), np.uint32),
        pages=np.empty((pages * PAGE, words + 1), np.int64),
        page_notes=np.empty((pages, 2), np.int64),
    )


def new_rows(board: Record, states: int = stepping.STATES_AT_ONCE) -> Array:
    """Room for the children of this many states."""
    return np.empty((states * board["move_count"], board["words"] + 2), np.int64)


class Search:
    """Finds the least length, and with `all_paths` also every state that lies on a shortest solution."""

    def __init__(self, board: Record, limits: Limits, all_paths: bool = False, threads: int = 1) -> None:
        self.board, self.limits, self.threads = board, limits, threads
        self.store = _new_store(board["words"], limits.states, all_paths)
        self.tally = self.store.tally
        self.rows = new_rows(board)
        self.boards = [board]  # With those of the threads.
        self.idle_boards: SimpleQueue[Record] = SimpleQueue()
        self.reported, self.pace, self.deadline = 0, Pace(), 0.0

    def solve(self) -> Outcome:
        stepping.begin(self.board, self.store, self.rows)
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
            return Outcome("unsolvable", 0, int(self.tally["admitted"]))
        return self._outcome("limit", "rules") if status == stepping.UNDECIDED else self._outcome("solved")

    def _outcome(self, status: Status, stopped_by: Any = None) -> Outcome:
        on_path: dict[Hashable, int] | None = None
        if self.tally["all_paths"] and self.tally["goal"] >= 0:
            rows = self.store.states[self.store.slots[: find_shortest_paths(self.store)]].tolist()
            on_path = {tuple(row[:-1]): row[-1] for row in rows}
        return Outcome(status, int(self.tally["layer"]), int(self.tally["admitted"]), stopped_by, on_path)

    def _run(self) -> int:
        worth_sharing = _WORTH_SHARING if self.threads > 1 else sys.maxsize
        with self.pace.timing() as states:
            return stepping.run(self.board, self.store, self.rows, states, worth_sharing)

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
        admitted = int(self.tally["admitted"])
        advance(admitted - self.reported)
        self.reported = admitted
        if time.monotonic() > self.deadline:
            raise _LimitError("time")

    def _share_layer(self, pool: Executor, advance: Advance) -> None:
        """Threads expand states while this one admits and files them. A layer's result is the same in any order."""
        while len(self.boards) <= self.threads:
            self.boards.append(copy_record(self.board))
            self.idle_boards.put(self.boards[-1])
        with closing(map_batches(_expand_share, self.idle_boards, self._shares(), pool)) as expanded:
            for rows in expanded:
                while not file_rows(self.store, rows, len(rows)):
                    self._grow()
                self._report(advance)
        self.board["undecided"] = max(board["undecided"] for board in self.boards)

    def _shares(self) -> Iterator[tuple[Array, int, int]]:
        while True:
            while not admit(self.store, min(self.pace.states, _STATES_PER_SHARE)):
                self._grow()
            first, last = int(self.tally["expanded"]), int(self.tally["admitted"])
            if first == last:
                return
            self.tally["expanded"] = last
            yield self.store.states, first, last

    def _grow(self) -> None:
        """Enlarge whichever part is full."""
        store, tally = self.store, self.tally
        if tally["admitted"] + PAGE > len(store.states):
            slots = self._larger(store.slots, 2, used=tally["slots"])
            self.store = store._replace(slots=slots)
            self.store = self.store._replace(states=self._larger(store.states, 2))
        elif tally["links"] + PAGE > len(store.links):
            self.store = store._replace(links=self._larger(store.links, 1.5))
        else:
            pages, notes = self._larger(store.pages, 2), self._larger(store.page_notes, 2)
            self.store = store._replace(pages=pages, page_notes=notes)

    def _larger(self, array: Array, factor: float, used: int | None = None) -> Array:
        held = sum(part.nbytes for part in self.store[1:])
        if held + array.nbytes * max(factor - 1, 1) > self.limits.megabytes * 2**20:
            raise _LimitError("memory")
        larger = np.empty((int(len(array) * factor), *array.shape[1:]), array.dtype)
        larger[: len(array[:used])] = array[:used]
        return larger


def _expand_share(idle_boards: SimpleQueue[Record], share: tuple[Array, int, int]) -> Array:
    states, first, last = share
    board = idle_boards.get()
    try:
        rows = new_rows(board, last - first)
        return rows[: stepping.expand(board, states, first, last, rows)]
    finally:
        idle_boards.put(board)
