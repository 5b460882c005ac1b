"""The board: one Snakebird state laid out for the rules to work on, and its packing into a key.

Cell (x, y) is `(y + 1) * stride + x`, with walls above and beside the level. Each cell of `grid` has a bit for each
body and each kind of terrain, so that one OR over a body's cells tells all that it touches. Cell 0 is wall, and stands
for "nowhere". Snakes are the first bodies, in reading order of their heads.

A key has a bit for each fruit that is eaten, and then each body's place, which is 0 once it is gone. After a snake's
place come its size and its links. A link is the direction from a segment to the one before it.
"""

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record, get_bits, put_bits
from levelscope.lenses.puzzle.games.snakebird.level import MAX_BLOCKS, MAX_BODY_CELLS, MAX_FRUIT, MAX_SNAKES
from levelscope.model.puzzles import MAX_SIDE
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, unsigned

MAX_BODIES = MAX_SNAKES + MAX_BLOCKS
BODIES = (1 << MAX_BODIES) - 1
GROUND, SPIKE, FRUIT, WATER, EXIT, TELEPORTER = (1 << bit for bit in range(MAX_BODIES, MAX_BODIES + 6))
SOLID = GROUND | SPIKE | FRUIT | WATER
NO_PUSHING, NO_TELEPORTING, NO_STANDING_ON_FRUIT = 1, 2, 4
ALL_MOVES = -1

TOURED_FRUIT = 10  # The bounds plan a tour of at most this many.
MAX_WORDS = 34
_CHUNK = 38  # The bits of links that fit in a word beside a place, a size and one more link.
_CELLS = (MAX_SIDE + 2) ** 2

FIELDS = np.dtype(
    [
        *[(name, "i8") for name in ("cell_bits", "size_bits", "fruit_bits", "shortest", "longest")],
        *[(name, "i8") for name in ("stride", "area", "snakes", "bodies", "exit", "forbidden", "fruit_count")],
        *[(name, "i8") for name in ("all_fruit", "fruit", "alive", "moved", "standing")],  # Sets of bits.
        *[(name, "i8") for name in ("landed", "landed_by")],  # Bodies that are still drawn where their last fall began.
        ("moves", "i8"),  # Those to try, with bit `4 * snake + direction` for each.
        *[(name, "i8") for name in ("edited_cell", "edited_terrain")],  # What the last edit replaced.
        ("teleporters", "i8", 2),
        ("steps", "i8", 4),  # From a cell to the next one down, up, left and right.
        ("links_at", "i8", MAX_SNAKES),  # Where each snake's links are in the key that was last unpacked.
        # A body is at `shift + cells[first : first + size]`. A snake's step adds a cell in front and moves `first`.
        *[(name, "i8", MAX_BODIES) for name in ("shift", "first", "size")],
        ("first_alike", "i8", MAX_BODIES),  # The first snake, or the first block of the same shape.
        *[(name, "i8", MAX_BODIES) for name in ("shift_before", "rests_on", "firm", "order", "lap")],
        ("fruit_cells", "i8", MAX_FRUIT + 1),
        ("cells", "i4", (MAX_BODIES, MAX_BODY_CELLS + 4)),
        ("grid", "i4", _CELLS),
        ("seen", "u1", _CELLS),  # The cells whose terrain the rules have read.
        ("queue", "i2", _CELLS),
        ("distances", "i2", (TOURED_FRUIT + 1, _CELLS)),  # To each fruit, and last to the exit.
        ("tours", "i2", (1 << TOURED_FRUIT, TOURED_FRUIT)),
    ]
)


@inline_kernel
def look(board: Record, cell: int) -> int:
    board.seen[unsigned(cell)] = 1
    return np.int64(board.grid[unsigned(cell)])  # type: ignore[return-value]


@inline_kernel
def cell_of(board: Record, body: int, index: int) -> int:
    """The body's cell at `index`; 0 is a snake's head."""
    slot = unsigned(body)
    return board.shift[slot] + board.cells[slot, unsigned(board.first[slot] + index)]  # type: ignore[no-any-return]


@inline_kernel
def touched(board: Record, body: int, offset: int) -> int:
    """All that is in the cells at this offset from the body's."""
    slot, met = unsigned(body), 0
    shift, first = board.shift[slot] + offset, board.first[slot]
    for index in range(first, first + board.size[slot]):
        met |= look(board, shift + board.cells[slot, unsigned(index)])
    return met


@inline_kernel
def toggle(board: Record, body: int) -> None:
    """Draw the body on the grid, or lift it off."""
    slot = unsigned(body)
    shift, first = board.shift[slot], board.first[slot]
    for index in range(first, first + board.size[slot]):
        board.grid[unsigned(shift + board.cells[slot, unsigned(index)])] ^= 1 << body


@inline_kernel
def snakes_in_play(board: Record) -> int:
    return board.alive & ((1 << board.snakes) - 1)  # type: ignore[no-any-return]


@inline_kernel
def pack(board: Record, parent: Array, move: int, merges: bool, key: Array) -> None:
    """Pack the state that this move from `parent` has led to.

    In a merged key, snakes, and blocks of one shape, go in order of place, and all won states are the key of zeros.
    """
    if merges and not snakes_in_play(board):
        _end_key(board, key, 0, 0)
        return
    for body in range(board.bodies):
        entry = cell_of(board, body, 0) << 8 | body if board.alive >> body & 1 else body
        slot, first = body, board.first_alike[unsigned(body)] if merges else body
        while slot > first and board.order[unsigned(slot - 1)] > entry:
            board.order[unsigned(slot)] = board.order[unsigned(slot - 1)]
            slot -= 1
        board.order[unsigned(slot)] = entry
    cell_bits, size_bits = board.cell_bits, board.size_bits
    word, position = board.all_fruit ^ board.fruit, board.fruit_bits
    for slot in range(board.snakes):
        body, value, width = board.order[unsigned(slot)] & 0xFF, board.order[unsigned(slot)] >> 8, cell_bits
        if value:
            # A snake's links are those that it had, after a new one if it is the snake that stepped.
            size, source = board.size[unsigned(body)], board.links_at[unsigned(body)]
            value, width, left = value | size - board.shortest << width, width + size_bits, 2 * size - 2
            if body == move >> 2 and left:
                value, width, left = value | (move & 3) << width, width + 2, left - 2
            while left > _CHUNK:
                value |= get_bits(parent, source, _CHUNK) << width
                word, position = put_bits(key, word, position, value, width + _CHUNK)
                value, width, source, left = 0, 0, source + _CHUNK, left - _CHUNK
            value, width = value | get_bits(parent, source, left) << width, width + left
        word, position = put_bits(key, word, position, value, width)
    for slot in range(board.snakes, board.bodies):
        word, position = put_bits(key, word, position, board.order[unsigned(slot)] >> 8, cell_bits)
    _end_key(board, key, word, position)


@inline_kernel
def _end_key(board: Record, key: Array, word: int, position: int) -> None:
    key[unsigned(position >> 6)] = word
    for index in range((position >> 6) + 1, board.words):
        key[unsigned(index)] = 0


@inline_kernel
def unpack(board: Record, key: Array) -> None:
    fruit, position = board.all_fruit & ~key[0], board.fruit_bits
    changed, board.fruit = fruit ^ board.fruit, fruit
    while changed:
        board.grid[board.fruit_cells[trailing_zeros(changed)]] ^= FRUIT
        changed &= changed - 1
    alive = 0
    for body in range(board.bodies):
        slot, place = unsigned(body), get_bits(key, position, board.cell_bits)
        position += board.cell_bits
        was_alive = board.alive >> body & 1
        alive |= (place != 0) << body
        if body >= board.snakes and was_alive and place == board.shift[slot]:
            continue
        if was_alive:
            toggle(board, body)
        if place:
            board.shift[slot] = board.shift_before[slot] = place
            if body < board.snakes:
                position = _unpack_snake(board, body, key, position)
            toggle(board, body)
    board.alive = alive


@inline_kernel
def _unpack_snake(board: Record, snake: int, key: Array, position: int) -> int:
    slot, size, offset = unsigned(snake), board.shortest + get_bits(key, position, board.size_bits), 0
    position = board.links_at[slot] = position + board.size_bits
    board.size[slot] = size
    for index in range(2, size + 1):
        offset -= board.steps[unsigned(get_bits(key, position, 2))]
        board.cells[slot, unsigned(index)] = offset
        position += 2
    return position  # type: ignore[no-any-return]
