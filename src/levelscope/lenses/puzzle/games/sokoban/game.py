"""Sokoban as a Game."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from levelscope.lenses.puzzle.engine.compiled import CompiledGame, Keys
from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.game import Brush, Drawing, Move, Piece
from levelscope.lenses.puzzle.games.sokoban import rules, xsb
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import MOST_BOXES, load_warehouse
from levelscope.lenses.puzzle.outcome import Limits, Outcome
from levelscope.lenses.puzzle.playing import Things
from levelscope.model.puzzles import DIRECTIONS, Cell, Flaw, Grid
from levelscope.runtime.arrays import Array

_FEW_STATES = 250_000


@dataclass(frozen=True)
class Sokoban(CompiledGame):
    name = "sokoban"
    suffix = ".xsb"
    brushes = (
        Brush("floor", " ", "#f3eee2", editable=True),
        Brush("wall", "#", "#6b7280", editable=True),
        Brush("goal", ".", "#9b4dca", "dot", layer=1, relocates=True),
        Brush("box", "$", "#c9975b", "block", layer=2, relocates=True),
        Brush("player", "@", "#3e7bfa", "player", layer=2, relocates=True),
    )
    endings = (".sok", ".slc")
    shared_endings = (".txt", ".xml")

    @property
    def legend(self) -> dict[str, tuple[str, ...]]:
        return {"*": ("goal", "box"), "+": ("goal", "player")}

    def recognises(self, text: str) -> bool:
        rows = (row for rows in xsb.split(text) for _, row in rows if "#" in row)
        return any(set(row) & set("@$*+") or re.fullmatch(r"[-_ #.bB]*[pP][-_ #.bB]*", row) for row in rows)

    def entries(self, text: str) -> list[str]:
        return xsb.titles(text)

    def entry_texts(self, text: str) -> list[str]:
        return ["\n".join(row for _, row in rows) for rows in xsb.split(text)]

    def read_entry(self, text: str, number: int, draft: bool = False) -> Grid:
        return xsb.read(text, draft, number)

    def read(self, text: str, draft: bool = False) -> Grid:
        return xsb.read(text, draft)

    def write(self, level: Grid) -> str:
        return xsb.write(level)

    def with_remarks(self, written: str, text: str, number: int) -> str:
        over, under = xsb.remarks(text, number)
        return "".join(f"{line}\n" for line in (*over, *written.splitlines(), *under))

    def write_all(self, levels: Sequence[Grid]) -> list[str]:
        return ["\n".join(f"; {number}\n\n{xsb.write(level)}" for number, level in enumerate(levels, 1))]

    def flaw(self, level: Grid) -> Flaw | None:
        return xsb.flaw(level)

    def blank(self, width: int, height: int) -> Grid:
        rows = super().blank(width, height).rows
        return Grid(tuple(f"#{row[2:]}#"[:width] if 0 < y < height - 1 else "#" * width for y, row in enumerate(rows)))

    def _painted(self, level: Grid, cell: Cell, brush: Brush) -> Grid:
        """There is one player, who moves."""
        for old in level.find("@+") if brush.name == "player" else ():
            level = level.with_tile(old, "." if level[old] == "+" else " ")
        return super()._painted(level, cell, brush)

    def moves(self, level: Grid) -> list[Move]:
        return [Move(direction) for direction in DIRECTIONS]

    def won(self, level: Grid, state: Keys) -> bool:
        return not state.merged[0] & rules.PLAYER or not level.count("$")

    def scene(self, level: Grid, state: Keys | None = None) -> Drawing:
        boxes = level.find("$*") if state is None else self._boxes(level, state)
        pieces = [Piece("box", (box,)) for box in boxes]
        pieces += [Piece("player", (at,)) for at in (self.heads(level, state).values() if state else level.find("@+"))]
        return Drawing(self.layers(level, without={"box", "player"}), pieces)

    def heads(self, level: Grid, state: Keys | None = None) -> dict[str, Cell]:
        return {"player": _place(level, state.plain[0] & rules.PLAYER)} if state else super().heads(level)

    def things(self, level: Grid, state: Keys) -> Things:
        return frozenset(self._boxes(level, state))

    def _boxes(self, level: Grid, state: Keys) -> list[Cell]:
        key = sum((word % 2**64) << 64 * index for index, word in enumerate(state.plain))
        bits = [bit for bit in range(rules.PLAYER_BITS, key.bit_length()) if key >> bit & 1]
        return [_place(level, cell) for cell in self._board(level)["cell_of_bit"][bits].tolist()]

    def lurd(self, level: Grid, moves: Sequence[Move]) -> str:
        (x, y), boxes, letters = level.find("@+")[0], set(level.find("$*")), []
        for move in moves:
            across, down = DIRECTIONS[move.action]
            x, y = x + across, y + down
            letters.append(move.action[0].upper() if (x, y) in boxes else move.action[0])
            if (x, y) in boxes:
                boxes ^= {(x, y), (x + across, y + down)}
        return "".join(letters)

    def search(self, level: Grid, limits: Limits, all_paths: bool = False, threads: int = 1) -> Outcome:
        """Single steps settle a small level before a search over pushes would be set up."""
        if level.count("$") + level.count("*") > MOST_BOXES:
            return super().search(level, limits, all_paths, threads)
        limits = limits.started()
        by_steps = super().search(level, replace(limits, states=min(limits.states, _FEW_STATES)), all_paths)
        if by_steps.stopped_by != "states" or limits.states <= _FEW_STATES:
            return by_steps
        from levelscope.lenses.puzzle.games.sokoban.pushing.proving import ShortestSearch

        if (warehouse := load_warehouse(level)) is None:
            return Outcome("unsolvable", 0, by_steps.states)
        outcome = ShortestSearch(warehouse, self.load_board(level), limits, all_paths).solve()
        return outcome._replace(moves=max(outcome.moves, by_steps.moves)) if outcome.status == "limit" else outcome

    def quick_solution(self, level: Grid, limits: Limits, deadline: float) -> tuple[list[Move] | None, int]:
        from levelscope.lenses.puzzle.games.sokoban.pushing.driving import find_pushes

        if (warehouse := load_warehouse(level)) is None or not 0 < len(warehouse.boxes) <= MOST_BOXES:
            return None, 0
        directions, states = find_pushes(warehouse, limits, deadline)
        moves = self.moves(level)
        return None if directions is None else [moves[direction] for direction in directions], states

    def load_board(self, level: Grid) -> Record:
        return rules.load_board(level)

    def _play(self, board: Record, key: Array, move: int, result: Array) -> bool:
        return rules.play(board, key, move, result)


def _place(level: Grid, cell: int) -> Cell:
    """A board has a wall around the level."""
    y, x = divmod(cell, level.width + 2)
    return x - 1, y - 1


GAMES = [Sokoban()]
