"""Sokoban's rules and lower bound. A key holds the player's cell, and then a bit for each floor cell with a box."""

from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np

from levelscope.lenses.puzzle.engine.expanding import MAPPING, searchable
from levelscope.lenses.puzzle.engine.keys import HOPELESS, Record, copy_words, new_record
from levelscope.model.puzzles import MAX_SIDE, Cell, Grid
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel, unsigned

PLAYER_BITS = 13
PLAYER = (1 << PLAYER_BITS) - 1
_CELLS = (MAX_SIDE + 2) ** 2
_WALL = 0

_FIELDS = np.dtype(
    [
        ("stride", "i8"),
        ("bit_of_cell", "i2", _CELLS),  # Its place in a key, or _WALL.
        ("cell_of_bit", "i2", _CELLS),
        ("pushes", "i2", _CELLS),  # The fewest that bring a box from this cell to a goal, were it the only box.
    ]
)


def load_board(level: Grid) -> Record:
    board = new_record(BOARD)
    tiles = np.pad(level.codes(), 1, constant_values=ord("#")).ravel()
    floor = np.flatnonzero(tiles != ord("#"))
    player, boxes, goals = (np.flatnonzero(np.isin(tiles, list(kinds))) for kinds in (b"@+", b"$*", b".*+"))
    words = board["words"] = -(-(PLAYER_BITS + len(floor)) // 64)
    board["spare_bytes"] = (64 * words - PLAYER_BITS - len(floor)) // 8
    board["move_count"], board["stride"] = 4, level.width + 2
    board["bit_of_cell"][floor] = PLAYER_BITS + np.arange(len(floor))
    board["cell_of_bit"][PLAYER_BITS : PLAYER_BITS + len(floor)] = floor
    key = int(player[0]) | sum(1 << bit for bit in board["bit_of_cell"][boxes].tolist())
    board["start"][:words] = as_words(key, words)
    board["pushes"] = HOPELESS
    pushes, queue, is_floor = dict.fromkeys(goals.tolist(), 0), goals.tolist(), set(floor.tolist())
    for cell in queue:
        for step in (1, -1, level.width + 2, -level.width - 2):
            if cell + step not in pushes and cell + step in is_floor and cell + 2 * step in is_floor:
                pushes[cell + step] = pushes[cell] + 1
                queue.append(cell + step)
    board["pushes"][queue] = list(pushes.values())
    needed = board["pushes"][boxes].tolist()
    board["start_bound"] = HOPELESS if HOPELESS in needed else min(sum(needed), HOPELESS - 1)
    return board


def as_words(key: int, words: int) -> Array:
    return np.frombuffer(bytearray(key.to_bytes(8 * words, "little")), "<i8")


def identities(board: Record, places: Sequence[Cell]) -> Callable[[Iterable[int], int], Hashable]:
    """A function to a state's key, from the places that have gained or lost a box and that of the player, by number.

    The player is at place 0 once the level is won.
    """
    cells = [0, *((y + 1) * int(board["stride"]) + x + 1 for x, y in places[1:])]
    bits, words = board["bit_of_cell"][cells].tolist(), int(board["words"])
    start = int.from_bytes(board["start"][:words].tobytes(), "little") & ~PLAYER

    def identity(changed: Iterable[int], player: int) -> Hashable:
        return tuple(as_words(start ^ sum(1 << bits[place] for place in changed) | cells[player], words).tolist())

    return identity


@scalar_kernel
def add_sokoban_children(board: Record, key: Array, is_start: bool, rows: Array, count: int) -> int:
    before = _pushes_needed(board, key)
    for direction in range(4 if before else 0):
        row, step = rows[unsigned(count)], _step(board, direction)
        if not _move(board, key, step, row):
            continue
        needed, player = before, row[0] & PLAYER
        if _has_box(board, key, player):
            is_dead = board.pushes[player + step] == HOPELESS or _is_frozen(board, row, player + step)
            if is_dead and board.purpose != MAPPING:
                continue
            needed += board.pushes[player + step] - board.pushes[player]
        if not needed:
            row[0] &= ~PLAYER
        row[-1] = needed
        count += 1
    return count


@scalar_kernel
def play(board: Record, key: Array, move: int, result: Array) -> bool:
    """Make a move, if it can be made. The second row of `result` is the key that the search knows the state by."""
    if not _move(board, key, _step(board, move), result[0]):
        return False
    copy_words(result[0], result[1], board.words)
    if not _pushes_needed(board, result[0]):
        result[1, 0] &= ~PLAYER
    return True


@inline_kernel
def _step(board: Record, direction: int) -> int:
    return (board.stride, -board.stride, -1, 1)[direction]


@inline_kernel
def _move(board: Record, key: Array, step: int, child: Array) -> bool:
    target = (key[0] & PLAYER) + step
    if board.bit_of_cell[unsigned(target)] == _WALL:
        return False
    copy_words(key, child, board.words)
    if _has_box(board, key, target):
        if _is_filled(board, key, target + step):
            return False
        for cell in (target, target + step):
            bit = board.bit_of_cell[cell]
            child[bit >> 6] ^= 1 << (bit & 63)
    child[0] += step
    return True


@inline_kernel
def _has_box(board: Record, key: Array, cell: int) -> bool:
    bit = board.bit_of_cell[unsigned(cell)]
    return bool(bit != _WALL and key[unsigned(bit >> 6)] >> (bit & 63) & 1)


@inline_kernel
def _is_filled(board: Record, key: Array, cell: int) -> bool:
    return bool(board.bit_of_cell[unsigned(cell)] == _WALL or _has_box(board, key, cell))


@inline_kernel
def _is_frozen(board: Record, key: Array, box: int) -> bool:
    """Whether the box completes a square of walls and boxes, none of which can move again, with one off its goal."""
    for across in (-1, 1):
        for down in (-board.stride, board.stride):
            full, misplaced = True, False
            for cell in (box, box + across, box + down, box + across + down):
                full &= _is_filled(board, key, cell)
                misplaced |= _has_box(board, key, cell) and board.pushes[cell] > 0
            if full and misplaced:
                return True
    return False


@inline_kernel
def _pushes_needed(board: Record, key: Array) -> int:
    needed = 0
    for word in range(board.words):
        boxes = key[word] if word else key[0] & ~PLAYER
        while boxes:
            needed += board.pushes[board.cell_of_bit[64 * word + trailing_zeros(boxes)]]
            boxes &= boxes - 1
    return needed


BOARD = searchable(_FIELDS, _CELLS // 64 + 2, add_sokoban_children)
