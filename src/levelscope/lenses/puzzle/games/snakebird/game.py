"""Snakebird as a Game."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from levelscope.lenses.puzzle.engine.compiled import CompiledGame, Keys
from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.game import Brush, Drawing, Layer, Move, Piece
from levelscope.lenses.puzzle.games.snakebird import edits, formats, loading
from levelscope.lenses.puzzle.games.snakebird.level import BLOCK_LABELS, SNAKE_NAMES, SnakeLevel, paint, resize
from levelscope.lenses.puzzle.games.snakebird.moves import add_snakebird_children
from levelscope.lenses.puzzle.mechanic_names import find_mechanic
from levelscope.lenses.puzzle.outcome import Limits, Outcome
from levelscope.model.puzzles import DIRECTIONS, Cell, Flaw
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import require_range

_SNAKE_COLOURS = ("#e5484d", "#2fa866", "#3e7bfa", "#f2b90d")
_BLOCK_COLOURS = ("#c9975b", "#8fa3b8", "#b58ac4", "#6fb3ad", "#d98c7a", "#a3ad62", "#8d8fd1")
_BRUSHES = (
    Brush("sky", ".", "#e3f1fb", editable=True),
    Brush("ground", "#", "#7a6652", editable=True),
    Brush("spike", "X", "#566072", "spike", editable=True),
    Brush("fruit", "F", "#f07f24", "disc", editable=True),
    Brush("exit", "E", "#9b4dca", "star"),
    Brush("teleporter", "O", "#0fa3b1", "ring"),
    Brush("water", "~", "#6cb2e4"),
    *(Brush(SNAKE_NAMES[label], label, _SNAKE_COLOURS[index], "snake") for index, label in enumerate(SNAKE_NAMES)),
    *(
        Brush(f"block {label}", label, _BLOCK_COLOURS[index % len(_BLOCK_COLOURS)], "block")
        for index, label in enumerate(BLOCK_LABELS)
    ),
)
_NAMES = {brush.glyph: brush.name for brush in _BRUSHES}


@dataclass(frozen=True)
class Snakebird(CompiledGame):
    forbidden: frozenset[str] = frozenset()

    name = "snakebird"
    share_name = "Anhinga string"
    suffix = ".snake"
    brushes = _BRUSHES
    shared_endings = (".map", ".txt")

    def recognises(self, text: str) -> bool:
        return formats.is_snakebird(text)

    def is_share_string(self, text: str) -> bool:
        """An Anhinga string or link. With a dot after its size, it is a file's name."""
        found = formats.ANHINGA_START.match(text)
        return bool(found and "." not in text[found.end() :])

    def share_string(self, level: SnakeLevel) -> str:
        return formats.write_anhinga(level)

    def entries(self, text: str) -> list[str]:
        return [""] * len(formats.split(text))

    def entry_texts(self, text: str) -> list[str]:
        return [part for _, part in formats.split(text)]

    def read_entry(self, text: str, number: int, draft: bool = False) -> SnakeLevel:
        parts = formats.split(text)
        require_range("level", number, 1, len(parts))
        lines_before, part = parts[number - 1]
        return formats.read("\n" * lines_before + part, draft)

    def write_all(self, levels: Sequence[SnakeLevel]) -> list[str]:
        return ["\n".join(map(self.write, levels))]

    def read(self, text: str, draft: bool = False) -> SnakeLevel:
        return formats.read(text, draft)

    def write(self, level: SnakeLevel) -> str:
        return formats.write_picture(level)

    def with_remarks(self, written: str, text: str, number: int) -> str:
        heading, *rest = written.splitlines()
        return "".join(f"{line}\n" for line in (heading, *formats.comments(text, number), *rest))

    def flaw(self, level: SnakeLevel) -> Flaw | None:
        return level.flaw()

    def blank(self, width: int, height: int) -> SnakeLevel:
        return self.resize(SnakeLevel((".", "~")), width, height)

    def resize(self, level: SnakeLevel, width: int, height: int, left: int = 0, top: int = 0) -> SnakeLevel:
        return resize(level, width, height, left, top)

    def _painted(self, level: SnakeLevel, cell: Cell, brush: Brush) -> SnakeLevel:
        return paint(level, cell, brush.glyph)

    def moves(self, level: SnakeLevel) -> list[Move]:
        snakes = [SNAKE_NAMES[label] for label, _ in loading.bodies_in_order(level)[: len(level.snakes)]]
        return [Move(direction, snake if len(snakes) > 1 else None) for snake in snakes for direction in DIRECTIONS]

    def won(self, level: SnakeLevel, state: Keys) -> bool:
        return not any(state.merged)

    def scene(self, level: SnakeLevel, state: Keys | None = None) -> Drawing:
        tiles: Layer = [[_NAMES[tile] for tile in row] for row in level.rows]
        if state is None:
            return Drawing([tiles], [Piece(_NAMES[label], cells) for label, cells in level.bodies().items()])
        bodies, eaten = self._read_board(level, state)
        for x, y in eaten:
            tiles[y][x] = "sky"
        return Drawing([tiles], [Piece(_NAMES[label], cells) for label, cells in bodies.items()])

    def _read_board(self, level: SnakeLevel, state: Keys) -> tuple[dict[str, tuple[Cell, ...]], list[Cell]]:
        board = self._board(level)
        _try_moves(board, np.array((*state.plain, 0), np.int64), 0, np.empty((0, 0), np.int64))
        stride, bodies = int(board["stride"]), {}
        for body, (label, _) in enumerate(loading.bodies_in_order(level)):
            if board["alive"] >> body & 1:
                cells = board["shift"][body] + board["cells"][body, 1 : board["size"][body] + 1]
                bodies[label] = tuple((cell % stride, cell // stride - 1) for cell in cells.tolist())
        fruit = board["fruit_cells"][: board["fruit_count"]].tolist()
        eaten = [cell for index, cell in enumerate(fruit) if not board["fruit"] >> index & 1]
        return bodies, [(cell % stride, cell // stride - 1) for cell in eaten]

    def mechanics(self, level: SnakeLevel) -> list[str]:
        present = (len(level.bodies()) > 1, level.count("O"), level.count("F"))
        return [name for name, has in zip(loading.MECHANICS, present, strict=True) if has]

    def without(self, mechanics: Sequence[str]) -> "Snakebird":
        return Snakebird(self.forbidden | {find_mechanic(name, loading.MECHANICS) for name in mechanics})

    def load_board(self, level: SnakeLevel) -> Record:
        return loading.load_board(level, self.forbidden)

    def _play(self, board: Record, key: Array, move: int, result: Array) -> bool:
        return _try_moves(board, key, 1 << move, result) > 0

    def plan_edits(self, level: SnakeLevel, brushes: Sequence[Brush], limits: Limits) -> tuple[Outcome, Array]:
        codes = level.codes().copy()
        for cells in level.bodies().values():
            for x, y in cells:
                codes[y, x] = 0
        scores = self._legal_edits(codes, brushes)
        return edits.settle_edits(self.load_board(level), level, brushes, scores, limits), scores

    def edit_lengths(self, level: SnakeLevel, brushes: Sequence[Brush], batch: Array, limits: Limits) -> Array:
        return edits.edit_lengths(loading.load_board(level, self.forbidden, spare_fruit=1), brushes, batch, limits)


def _try_moves(board: Record, key: Array, moves: int, rows: Array) -> int:
    """Lay the state out on the board, and put the results of these moves in `rows`. Returns how many rows that took."""
    board["moves"] = moves
    return add_snakebird_children(board, key, 1, rows, 0)  # type: ignore[arg-type]


GAMES = [Snakebird()]
