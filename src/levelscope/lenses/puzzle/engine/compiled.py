"""What compiled games share: a board for each level, on which kernels both play and search."""

import threading
from abc import abstractmethod
from collections.abc import Hashable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from levelscope.lenses.puzzle.engine.graph import CompiledGraph
from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.engine.search import Search
from levelscope.lenses.puzzle.game import Game, Move
from levelscope.lenses.puzzle.graph import StateGraph
from levelscope.lenses.puzzle.outcome import Limits, Outcome
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError


class Keys(NamedTuple):
    """A state."""

    plain: tuple[int, ...]  # Tells each body apart.
    merged: tuple[int, ...]  # As the search knows it.


class CompiledGame(Game):
    @abstractmethod
    def load_board(self, level: Any) -> Record: ...

    @abstractmethod
    def _play(self, board: Record, key: Array, move: int, result: Array) -> bool: ...

    def start(self, level: Any) -> Keys:
        board = self._board(level)
        key = tuple(board["start"][: board["words"]].tolist())
        return Keys(key, key)

    def step(self, level: Any, state: Keys, move: Move) -> Keys | None:
        board, numbers = _table(self, level, threading.get_ident())
        result = np.empty((2, len(state.plain) + 1), np.int64)
        if move not in numbers or not self._play(board, np.array((*state.plain, 0), np.int64), numbers[move], result):
            return None
        return Keys(*map(tuple, result[:, :-1].tolist()))

    def identity(self, state: Keys) -> Hashable:
        return state.merged

    def search(self, level: Any, limits: Limits, all_paths: bool = False, threads: int = 1) -> Outcome:
        return Search(self.load_board(level), limits, all_paths, threads).solve()

    def graph(self, level: Any, is_guided: bool) -> StateGraph:
        return CompiledGraph(self.load_board(level), is_guided)

    def _board(self, level: Any) -> Record:
        return _table(self, level, threading.get_ident())[0]


@lru_cache(maxsize=32)
def _table(game: CompiledGame, level: Any, _thread: int) -> tuple[Record, dict[Move, int]]:
    """A board to play on, and the number of each move. Playing changes a board, so threads don't share one."""
    if flaw := game.flaw(level):
        raise InputError(str(flaw))
    return game.load_board(level), {move: number for number, move in enumerate(game.moves(level))}
