"""Lays a level out on a board."""

from collections.abc import Collection

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record, new_record
from levelscope.lenses.puzzle.engine.stepping import searchable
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
_BOARD = searchable(bits.BOARD, add_snakebird_children)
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


def load_board(level: SnakeLevel, forbidden: Collection[str] = ()) -> Record:
    """The level at its start. Keys leave room for one more fruit, so that edits can reuse the board."""
    board = new_record(_BOARD)
    stride = board["stride"] = level.width + 2 & ~1
    area = board["area"] = stride * (level.height + 2)
    board["forbidden"] = sum(MECHANICS[name] for name in set(forbidden))
    grid = board["grid"][:area]
    grid[:] = board["edited_terrain"] = bits.GROUND
    level_part(board, "grid", level)[:] = TERRAIN[level.codes()]
    board["exit"] = (grid == bits.EXIT).argmax()
    board["teleporters"] = np.flatnonzero(grid == bits.TELEPORTER).tolist() or 0

    bodies, snakes, shapes = bodies_in_order(level), len(level.snakes), []
    board["snakes"], board["bodies"], board["move_count"] = snakes, len(bodies), 4 * snakes
    board["alive"], board["first"] = (1 << len(bodies)) - 1, 1
    for body, (_, cells) in enumerate(bodies):
        places = np.array([(y + 1) * stride + x for x, y in cells])
        grid[places] |= 1 << body
        board["cells"][body, 1 : len(cells) + 1] = places - places[0]
        board["shift"][body] = board["shift_before"][body] = places[0]
        board["size"][body] = len(cells)
        if body >= snakes:
            shapes.append(_shape(cells))
            board["shape"][body] = 1 + shapes.index(shapes[-1])

    fruit, sizes = level.count("F") + 1, [len(cells) for cells in level.snakes.values()]
    cell_bits, size_bits = (area - 2 * stride).bit_length(), (max(sizes, default=0) + fruit).bit_length()
    board["fruit_bits"], board["cell_bits"], board["size_bits"] = fruit, cell_bits, size_bits
    key_bits = 3 * fruit + cell_bits * len(bodies) + size_bits * snakes + 2 * (sum(sizes) - snakes)
    board["words"] = -(-key_bits // 64)
    survey(board)
    return board
