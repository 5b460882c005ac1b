"""The board: one Snakebird state laid out for the rules to work on, and its packing into a key.

Cell (x, y) is `(y + 1) * stride + x`, with walls above and beside the level. Each cell of `grid` has a bit for each
body and each kind of terrain, so that one OR over a body's cells tells all that it touches. Cell 0 is wall, and stands
for "nowhere". Snakes are the first bodies, in reading order of their heads.
"""

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record, get_bits, put_bits
from levelscope.lenses.puzzle.games.snakebird.level import MAX_BLOCKS, MAX_BODY_CELLS, MAX_FRUIT, MAX_SNAKES
from levelscope.model.puzzles import MAX_SIDE
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import inline_kernel, trailing_zeros, unsigned

MAX_BODIES = MAX_SNAKES + MAX_BLOCKS
BODIES = (1 << MAX_BODIES) - 1
GROUND, SPIKE, FRUIT, WATER, EXIT, TELEPORTER = (1 << bit for bit in range(MAX_BODIES, MAX_BODIES + 6))
SOLID = GROUND | SPIKE | FRUIT | WATER
NO_PUSHING, NO_TELEPORTING, NO_STANDING_ON_FRUIT = 1, 2, 4

TOURED_FRUIT = 10  # The bounds plan a tour of at most this many.
MAX_WORDS = 34
_CELLS = (MAX_SIDE + 2) ** 2

BOARD = np.dtype(
    [
        *[(name, "i8") for name in ("words", "move_count", "start_bound", "cell_bits", "size_bits", "fruit_bits")],
        *[(name, "i8") for name in ("stride", "area", "snakes", "bodies", "exit", "forbidden", "fruit_count")],
        *[(name, "i8") for name in ("fruit", "alive", "moved")],  # Sets of bits.
        *[(name, "i8") for name in ("edited_cell", "edited_terrain")],  # What the last edit replaced.
        ("teleporters", "i8", 2),
        # A body is at `shift + cells[first : first + size]`. A snake's step adds a cell in front and moves `first`.
        *[(name, "i8", MAX_BODIES) for name in ("shift", "first", "size", "shape")],
        *[(name, "i8", MAX_BODIES) for name in ("shift_before", "rests_on", "order", "lap")],
        ("fruit_cells", "i8", MAX_FRUIT + 1),
        ("start", "i8", MAX_WORDS),
        ("cells", "i4", (MAX_BODIES, MAX_BODY_CELLS + 4)),
        ("grid", "i4", _CELLS),
        ("seen", "u1", _CELLS),  # The cells whose terrain the rules have read.
        ("queue", "i2", _CELLS),
        ("to_exit", "i2", _CELLS),
        ("to_fruit", "i2", (TOURED_FRUIT, _CELLS)),
        ("tours", "i2", (1 << TOURED_FRUIT, TOURED_FRUIT)),
    ],
    align=True,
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
def pack(board: Record, key: Array, merge: bool) -> None:
    """With `merge`, snakes, and blocks of one shape, go in order of place, and all won states are the key of zeros."""
    key[0] = key[1] = 0
    for word in range(2, board.words):
        key[unsigned(word)] = 0
    if merge and not snakes_in_play(board):
        return
    order = board.order
    for body in range(board.bodies):
        place = cell_of(board, body, 0) if board.alive >> body & 1 else 0
        entry, slot = board.shape[unsigned(body)] << 24 | place << 8 | body, body
        while merge and slot and order[unsigned(slot - 1)] > entry:
            order[unsigned(slot)] = order[unsigned(slot - 1)]
            slot -= 1
        order[unsigned(slot)] = entry
    position = put_bits(key, 0, board.fruit, board.fruit_bits)
    for slot in range(board.bodies):
        body, place = order[unsigned(slot)] & 0xFF, order[unsigned(slot)] >> 8 & 0xFFFF
        if place and body < board.snakes:
            position = _pack_snake(board, body, place, key, position)
        else:
            position = put_bits(key, position, place, board.cell_bits)


@inline_kernel
def _pack_snake(board: Record, snake: int, head: int, key: Array, position: int) -> int:
    slot = unsigned(snake)
    first, size = board.first[slot], board.size[slot]
    value, width = head | size << board.cell_bits, board.cell_bits + board.size_bits
    for index in range(first + 1, first + size):
        if width > 60:
            position, value, width = put_bits(key, position, value, width), 0, 0
        step = np.int64(board.cells[slot, unsigned(index)]) - board.cells[slot, unsigned(index - 1)]
        value |= (step & 1 | step >> 62 & 2) << width  # The stride is even, so these are "sideways" and "negative".
        width += 2
    return put_bits(key, position, value, width)


@inline_kernel
def unpack(board: Record, key: Array) -> None:
    fruit, position = get_bits(key, 0, board.fruit_bits), board.fruit_bits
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
    slot, size = unsigned(snake), get_bits(key, position, board.size_bits)
    board.size[slot], position, offset = size, position + board.size_bits, 0
    for index in range(2, size + 1):
        link = get_bits(key, position, 2)
        offset += (1 if link & 1 else board.stride) * (1 - (link & 2))
        board.cells[slot, unsigned(index)] = offset
        position += 2
    return position  # type: ignore[no-any-return]
