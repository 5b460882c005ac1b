"""Drives the compiled search: gives it memory, shares wide layers among threads, and reports progress."""

import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba.core import event

from levelscope.lenses.puzzle.clock import clock
from levelscope.lenses.puzzle.engine import stepping
from levelscope.lenses.puzzle.engine.expanding import expand, header_of, new_batch, new_rows
from levelscope.lenses.puzzle.engine.keys import Record, copy_record, new_record
from levelscope.lenses.puzzle.engine.store import LAYERS, NOTE_BYTES, PAGE, PARTS, STORE, admit, file_rows, make_room
from levelscope.lenses.puzzle.engine.tracing import TRAIL, UNMARKED, trace
from levelscope.lenses.puzzle.outcome import Limits, Outcome, Status
from levelscope.runtime.arrays import Array
from levelscope.runtime.progress import Advance, task

STATES_PER_CALL = 30_000  # At most. Between calls, a search can be cancelled.
_SECONDS_PER_CALL = 0.02
_WORTH_SHARING = 4096  # Rows that wait in a layer.
_LEAST_PER_SHARE, _MOST_PER_SHARE = 512, 16384
_FIRST_SLOTS = 1 << 15
_GROWTH = 8  # Memory that is not yet written takes no room, so parts grow in large steps and are seldom copied.


class _CompilingListener(event.Listener):  # type: ignore[misc]
    def on_start(self, _event: object) -> None:
        clock.stop()

    def on_end(self, _event: object) -> None:
        clock.go_on()


event.register("numba:compiler_lock", _CompilingListener())


class _LimitError(Exception):
    """Its argument is what ran out."""


class Pace:
    """How many states to give a kernel at once, so that it comes back soon however slow a game's moves are."""

    def __init__(self) -> None:
        self.states = 16

    def learn(self, states: int, began: float) -> None:
        """A call that began at this `time.perf_counter` has just done so many states."""
        if states:
            fitting = states * _SECONDS_PER_CALL / max(time.perf_counter() - began, 1e-9)
            self.states = max(1, min(round(fitting), 16 * self.states, STATES_PER_CALL))


class _Turns:
    """What the threads that share a layer know of one another."""

    def __init__(self) -> None:
        self.lock = threading.Condition()  # For the store, and for these fields.
        self.shares_out = 0  # Admitted, but with their children not yet filed.
        self.is_over = False

    @contextmanager
    def taking_part(self) -> Iterator[None]:
        """When one thread stops, for whatever reason, so do the others."""
        try:
            yield
        finally:
            with self.lock:
                self.is_over = True
                self.lock.notify_all()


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
        self.boards = [board]  # With those of the other threads.
        self.reported, self.pace, self.deadline = 0, Pace(), 0.0

    def solve(self) -> Outcome:
        self.store["layer"] = stepping.NOT_BEGUN
        return self.finish(self._run())

    def finish(self, status: int) -> Outcome:
        """Carry on from where a kernel stopped with this status. The time limit starts now."""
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
                    is_done = trace(self.store, trail, self.header, self.batch, self.rows, self.pace.states)
                    advance(self.pace.states)
        key_bytes, row_bytes = int(self.store["key_bytes"]), int(self.store["row_bytes"])
        rows = self.parts["states"][: self.store["admitted"] * row_bytes].reshape(-1, row_bytes)
        notes = rows[:, key_bytes:].view(np.uint32)[:, 0]
        marked = np.flatnonzero(notes < UNMARKED)
        keys = np.zeros((len(marked), self.board["words"]), np.int64)
        keys.view(np.uint8)[:, :key_bytes] = rows[marked, :key_bytes]
        return dict(zip(map(tuple, keys.tolist()), notes[marked].tolist(), strict=True))

    def _run(self) -> int:
        worth_sharing = _WORTH_SHARING if self.threads > 1 else sys.maxsize
        before = 0 if self.store["layer"] == stepping.NOT_BEGUN else int(self.store["admitted"])
        began = time.perf_counter()
        status = stepping.run(self.store, self.header, self.batch, self.rows, self.pace.states, worth_sharing)
        self.pace.learn(int(self.store["admitted"]) - before, began)
        return status

    def _run_long(self, status: int) -> int:
        with task("States searched") as advance, ThreadPoolExecutor(self.threads, "levelscope") as pool:
            while status > stepping.AT_LIMIT:
                if self.store["layer"] > self.limits.moves:
                    return stepping.EXHAUSTED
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
        if clock.now() > self.deadline:
            raise _LimitError("time")

    def _share_layer(self, pool: Executor, advance: Advance) -> None:
        """Threads take turns at the store, and expand side by side. A layer's result is the same in any order."""
        self.boards += [copy_record(self.board) for _ in range(self.threads - len(self.boards))]
        turns = _Turns()
        helpers = [pool.submit(self._take_shares, board, turns, lambda: None) for board in self.boards[1:]]
        try:
            self._take_shares(self.board, turns, lambda: self._report(advance))
        finally:
            for helper in helpers:
                helper.result()
        self.board["undecided"] = max(board["undecided"] for board in self.boards)

    def _take_shares(self, board: Record, turns: _Turns, report: Callable[[], None]) -> None:
        store, header, children = self.store, header_of(board), None
        batch, rows = new_batch(board, _MOST_PER_SHARE), new_rows(board, _MOST_PER_SHARE)
        waiting, ring = store["waiting"], store["layer"] % LAYERS
        with turns.taking_part():
            while True:
                with turns.lock:
                    if children is not None:
                        self._make_room(0, children)
                        file_rows(store, rows, children)
                        turns.shares_out -= 1
                        turns.lock.notify_all()
                    turns.lock.wait_for(lambda: waiting[ring] or not turns.shares_out or turns.is_over)
                    if turns.is_over or not waiting[ring] or store["admitted"] > self.limits.states:
                        return
                    share = max(int(waiting[ring]) // (2 * self.threads), _LEAST_PER_SHARE)
                    share = min(share, _MOST_PER_SHARE, self.pace.states)
                    self._make_room(share, 0)
                    states = admit(store, batch, share)
                    turns.shares_out += 1
                began = time.perf_counter()
                children = expand(header, batch, states, rows)
                self.pace.learn(states, began)
                report()

    def _make_room(self, to_admit: int, to_file: int) -> None:
        while not make_room(self.store, to_admit, to_file):
            self._grow()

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
