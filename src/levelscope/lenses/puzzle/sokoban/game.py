"""Sokoban as a Game."""

from dataclasses import dataclass

from levelscope.formats.puzzles import xsb
from levelscope.lenses.puzzle.engine.compiled import CompiledGame, Keys
from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.game import Brush, Drawing, Move, Piece
from levelscope.lenses.puzzle.sokoban import rules
from levelscope.model.puzzles import DIRECTIONS, Cell, Flaw, Grid
from levelscope.runtime.arrays import Array

_ON_GOAL = {"$": "*", "@": "+", " ": "."}
_OFF_GOAL = {on: off for off, on in _ON_GOAL.items()}


@dataclass(frozen=True)
class Sokoban(CompiledGame):
    name = "sokoban"
    suffix = ".xsb"
    brushes = (
        Brush("floor", " ", "#f3eee2", editable=True),
        Brush("wall", "#", "#6b7280", editable=True),
        Brush("goal", ".", "#9b4dca", "dot"),
        Brush("box", "$", "#c9975b", "block"),
        Brush("player", "@", "#3e7bfa", "player"),
    )

    def read(self, text: str, draft: bool = False) -> Grid:
        return xsb.read(text, draft)

    def write(self, level: Grid) -> str:
        return xsb.write(level)

    def flaw(self, level: Grid) -> Flaw | None:
        return xsb.flaw(level)

    def blank(self, width: int, height: int) -> Grid:
        rows = super().blank(width, height).rows
        return Grid(tuple(f"#{row[2:]}#"[:width] if 0 < y < height - 1 else "#" * width for y, row in enumerate(rows)))

    def _painted(self, level: Grid, cell: Cell, brush: Brush) -> Grid:
        """A box or the player can share a cell with a goal. There is one player, who moves."""
        if brush.name == "goal":
            return level.with_tile(cell, level[cell] if level[cell] in _OFF_GOAL else _ON_GOAL.get(level[cell], "."))
        for old in level.find("@+") if brush.name == "player" else ():
            level = level.with_tile(old, "." if level[old] == "+" else " ")
        keeps_goal = level[cell] in _OFF_GOAL and brush.shape != "fill"
        return level.with_tile(cell, _ON_GOAL[brush.glyph] if keeps_goal else brush.glyph)

    def moves(self, level: Grid) -> list[Move]:
        return [Move(direction) for direction in DIRECTIONS]

    def won(self, level: Grid, state: Keys) -> bool:
        return not state.merged[0] & rules.PLAYER or not level.count("$")

    def scene(self, level: Grid, state: Keys | None = None) -> Drawing:
        tiles = [
            ["wall" if tile == "#" else "goal" if tile in ".*+" else "floor" for tile in row] for row in level.rows
        ]
        players, boxes = level.find("@+"), level.find("$*")
        if state is not None:
            board = self._board(level)
            key = sum((word % 2**64) << 64 * index for index, word in enumerate(state.plain))
            bits = [bit for bit in range(rules.PLAYER_BITS, key.bit_length()) if key >> bit & 1]
            cells = [key & rules.PLAYER, *board["cell_of_bit"][bits].tolist()]
            player, *boxes = [(cell % (level.width + 2) - 1, cell // (level.width + 2) - 1) for cell in cells]
            players = [player]
        return Drawing(tiles, [*(Piece("box", (box,)) for box in boxes), *(Piece("player", (at,)) for at in players)])

    def load_board(self, level: Grid) -> Record:
        return rules.load_board(level)

    def _play(self, board: Record, key: Array, move: int, result: Array) -> bool:
        return rules.play(board, key, move, result)
