"""Lays a level out on a board."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from levelscope.lenses.puzzle.engine.expanding import searchable
from levelscope.lenses.puzzle.engine.keys import Record, new_record
from levelscope.lenses.puzzle.games.snakebird import board as bits
from levelscope.lenses.puzzle.games.snakebird.bounds import survey
from levelscope.lenses.puzzle.games.snakebird.level import SnakeLevel
from levelscope.lenses.puzzle.games.snakebird.moves import add_snakebird_children
from levelscope.model.puzzles import Cell
from levelscope.runtime.arrays import Array

MECHANICS = {
    "pushing": bits.NO_PUSHING,
    "teleporters": bits.NO_TELEPORTING,
    "standing-on-fruit": bits.NO_STANDING_ON_FRUIT,
}
_BOARD = searchable(bits.FIELDS, bits.MAX_WORDS, add_snakebird_children)
TERRAIN = np.zeros(128, np.int32)  # By the tile's character.
TERRAIN[list(b"#XF~EO")] = bits.GROUND, bits.SPIKE, bits.FRUIT, bits.WATER, bits.EXIT, bits.TELEPORTER


def bodies_in_order(level: SnakeLevel) -> list[tuple[str, tuple[Cell, ...]]]:
    """Each body's label and cells, as the board numbers them. Blocks of one shape come together."""
    snakes = sorted(level.snakes.items(), key=lambda snake: snake[1][0][::-1])
    return snakes + sorted(level.blocks.items(), key=lambda block: _shape(block[1]))


def _shape(cells: tuple[Cell, ...]) -> list[Cell]:
    left, top = cells[0]
    return [(x - left, y - top) for x, y in cells]


def level_part(board: Record, name: str, level: SnakeLevel) -> Array:
    """A [y, x] view of one of the board's arrays of cells."""
    cells: Array = board[name][: board["area"]].reshape(-1, board["stride"])
    return cells[1 : level.height + 1, : level.width]


def load_board(level: SnakeLevel, forbidden: Collection[str] = (), spare_fruit: int = 0) -> Record:
    """The level's terrain, and its start as a key. Keys leave room for `spare_fruit`, which an edit may add."""
    board = new_record(_BOARD)
    stride = board["stride"] = level.width + 1
    area = board["area"] = stride * (level.height + 2)
    board["steps"], board["moves"], board["start_bound"] = (stride, -stride, -1, 1), bits.ALL_MOVES, 1
    board["forbidden"] = sum(MECHANICS[name] for name in set(forbidden))
    grid = board["grid"][:area]
    grid[:] = board["edited_terrain"] = bits.GROUND
    level_part(board, "grid", level)[:] = TERRAIN[level.codes()]
    board["exit"] = (grid == bits.EXIT).argmax()
    board["teleporters"] = np.flatnonzero(grid == bits.TELEPORTER).tolist() or 0

    bodies, snakes = (
        [[(y + 1) * stride + x for x, y in cells] for _, cells in bodies_in_order(level)],
        len(level.snakes),
    )
    board["snakes"], board["bodies"], board["move_count"], board["first"] = snakes, len(bodies), 4 * snakes, 1
    shapes = [_shape(cells) for _, cells in bodies_in_order(level)]
    for block, cells in enumerate(bodies[snakes:], snakes):
        board["cells"][block, 1 : len(cells) + 1] = [cell - cells[0] for cell in cells]
        board["size"][block], board["first_alike"][block] = len(cells), shapes.index(shapes[block], snakes)
    sizes = [len(cells) for cells in bodies[:snakes]]
    board["shortest"], board["longest"] = min(sizes, default=0), max(sizes, default=0)
    _pack_start(board, bodies, survey(board) + spare_fruit)
    return board


def _pack_start(board: Record, bodies: Sequence[Sequence[int]], fruit: int) -> None:
    """Also choose how wide each part of a key is."""
    shortest, steps = int(board["shortest"]), board["steps"].tolist()
    cell_bits = int(board["area"] - 2 * board["stride"]).bit_length()
    size_bits = (int(board["longest"]) + fruit - shortest).bit_length()
    board["fruit_bits"], board["cell_bits"], board["size_bits"] = fruit, cell_bits, size_bits
    parts = []
    for body, cells in enumerate(bodies):
        parts.append((cells[0], cell_bits))
        if body < board["snakes"]:
            parts.append((len(cells) - shortest, size_bits))
            parts += [(steps.index(before - cell), 2) for before, cell in pairwise(cells)]
    key, position = 0, fruit
    for value, width in parts:
        key, position = key | value << position, position + width
    key_bits = position + 2 * fruit  # Each fruit adds a link.
    words = board["words"] = -(-key_bits // 64)
    board["spare_bytes"] = (64 * words - key_bits) // 8
    board["start"][:words] = np.frombuffer(key.to_bytes(8 * words, "little"), "<i8")
