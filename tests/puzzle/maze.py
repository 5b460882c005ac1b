"""A third compiled game, which is all in this one module: a walk through a maze."""

from dataclasses import dataclass

import numpy as np

from levelscope.lenses.puzzle.engine.compiled import CompiledGame
from levelscope.lenses.puzzle.engine.expanding import searchable
from levelscope.lenses.puzzle.engine.keys import new_record
from levelscope.lenses.puzzle.game import Brush, Drawing, Move, Piece, Sprite
from levelscope.model.puzzles import DIRECTIONS, MAX_SIDE, Flaw, Grid
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.errors import InputError

HEADER = "maze\n"


@hot_kernel
def add_children(board, key, is_start, rows, count):
    for move in range(4):
        cell = key[0] + board.steps[move]
        if board.is_open[cell]:
            rows[count, 0], rows[count, -1] = cell, cell != board.goal  # A bound of 0 is a win.
            count += 1
    return count


@hot_kernel
def play(board, key, move, result):
    result[0, 0] = result[1, 0] = key[0] + board.steps[move]
    return board.is_open[result[0, 0]] != 0


FIELDS = np.dtype([("goal", "i8"), ("steps", "i8", 4), ("is_open", "u1", (MAX_SIDE + 2) ** 2 + 4)])
BOARD = searchable(FIELDS, 1, add_children)


@dataclass(frozen=True)
class Maze(CompiledGame):
    name = "maze"
    suffix = ".maze"
    brushes = (
        Brush("path", ".", "#eeeeee", editable=True),
        Brush("hedge", "H", "#2f7d32", editable=True),
        Brush("gate", "G", "#9b4dca", layer=1, sprite=Sprite(("#9b4dca",), ("000", "0.0", "0.0"))),
        Brush("walker", "W", "#3e7bfa", "player", layer=2),
    )

    def recognises(self, text):
        return text.startswith(HEADER)

    def read(self, text, draft=False):
        level = Grid(tuple(text.removeprefix(HEADER).split()) or (".",))
        if len(set(map(len, level.rows))) > 1 or set("".join(level.rows)) - set(".HGW"):
            raise InputError("it is no maze")
        if not draft and (flaw := self.flaw(level)):
            raise InputError(str(flaw))
        return level

    def write(self, level):
        return HEADER + "".join(f"{row}\n" for row in level.rows)

    def flaw(self, level):
        return None if level.count("W") == level.count("G") == 1 else Flaw("it needs one walker and one gate")

    def moves(self, level):
        return [Move(direction) for direction in DIRECTIONS]

    def won(self, level, state):
        return state.plain[0] == self._board(level)["goal"]

    def scene(self, level, state=None):
        cells = level.find("W")
        if state is not None:
            y, x = divmod(state.plain[0], level.width + 2)
            cells = [(x - 1, y - 1)]
        return Drawing(self.layers(level, without={"walker"}), [Piece("walker", (cell,)) for cell in cells])

    def load_board(self, level):
        board, tiles = new_record(BOARD), np.pad(level.codes(), 1, constant_values=ord("H")).ravel()
        board["words"], board["move_count"], board["start_bound"] = 1, 4, 1
        board["start"][0], board["goal"] = (tiles == ord("W")).argmax(), (tiles == ord("G")).argmax()
        board["steps"] = [x + y * (level.width + 2) for x, y in DIRECTIONS.values()]
        board["is_open"][: len(tiles)] = tiles != ord("H")
        return board

    def _play(self, board, key, move, result):
        return play(board, key, move, result)


GAMES = [Maze()]
