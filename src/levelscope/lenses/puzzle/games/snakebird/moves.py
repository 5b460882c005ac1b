"""A snake's move: stepping, eating and pushing. Each move is made on the board and then taken back."""

from levelscope.lenses.puzzle.engine.keys import HOPELESS, Record
from levelscope.lenses.puzzle.engine.stepping import MAPPING
from levelscope.lenses.puzzle.games.snakebird.board import (
    BODIES,
    EXIT,
    FRUIT,
    GROUND,
    NO_PUSHING,
    NO_STANDING_ON_FRUIT,
    SOLID,
    SPIKE,
    TELEPORTER,
    WATER,
    cell_of,
    look,
    pack,
    snakes_in_play,
    toggle,
    touched,
    unpack,
)
from levelscope.lenses.puzzle.games.snakebird.bounds import moves_needed
from levelscope.lenses.puzzle.games.snakebird.settling import body_at, footing, settle, shift_body, touched_by_all
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel, inline_kernel, trailing_zeros, unsigned

_REFUSED, _LOST, _MADE = range(3)


@inline_kernel
def add_snakebird_children(board: Record, key: Array, is_start: bool, rows: Array, count: int) -> int:
    unpack(board, key)
    alive, fruit = board.alive, board.fruit
    firm = 0 if is_start else _firm_footing(board)  # Nothing has fallen yet at the start.
    for snake in range(board.snakes):
        for direction in range(4 * (alive >> snake & 1)):
            result = _move(board, snake, direction, firm)
            if result == _REFUSED:
                continue
            needed = moves_needed(board) if result == _MADE else HOPELESS
            if needed < HOPELESS or (result == _MADE and board.purpose == MAPPING):
                row = rows[unsigned(count)]
                pack(board, row, True)
                row[-1] = needed
                count += 1
            _take_back(board, snake, alive, fruit)
    return count


@hot_kernel
def play(board: Record, key: Array, move: int, result: Array) -> bool:
    """Make move `4 * snake + direction`, if it can be made. The two rows of `result` get the plain and merged keys."""
    unpack(board, key)
    alive, fruit, snake = board.alive, board.fruit, move >> 2
    outcome = _move(board, snake, move & 3, 0) if alive >> snake & 1 else _REFUSED
    for row in range(2 * (outcome == _MADE)):
        pack(board, result[row], row == 1)
    if outcome != _REFUSED:
        _take_back(board, snake, alive, fruit)
    return outcome == _MADE


@hot_kernel
def lay_out(board: Record, key: Array) -> int:
    """Put a state on the board, and return its snakes in play."""
    unpack(board, key)
    return snakes_in_play(board)


@inline_kernel
def _firm_footing(board: Record) -> int:
    """The terrain that holds a snake, and the bodies that stand directly on it."""
    terrain = firm = GROUND if board.forbidden & NO_STANDING_ON_FRUIT else GROUND | FRUIT
    for body in range(board.bodies if board.bodies > 1 else 0):
        if board.alive >> body & 1 and footing(board, body) & terrain:
            firm |= 1 << body
    return firm


@inline_kernel
def _move(board: Record, snake: int, direction: int, firm: int) -> int:
    """Directions are down, up, left, right."""
    step = board.stride * (1 - 2 * direction) if direction < 2 else 2 * direction - 5
    slot, own = unsigned(snake), 1 << snake
    target = board.shift[slot] + step
    met = look(board, target)
    if met & (GROUND | SPIKE | WATER | own):
        return _REFUSED
    on_first, on_second = body_at(board, board.teleporters[0]), body_at(board, board.teleporters[1])
    tail = cell_of(board, snake, board.size[slot] - 1)
    if met & FRUIT:
        _eat(board, snake, target)
    else:
        board.grid[unsigned(tail)] ^= own  # The tail leaves first, so a pushed body can take its cell.
        if met & BODIES and not _push(board, met & BODIES, step, own):
            board.grid[unsigned(tail)] ^= own
            return _REFUSED
    board.grid[unsigned(target)] ^= own
    board.first[slot], board.cells[slot, 0] = 0, step
    # Most moves are a plain step that leaves everything standing.
    plain = not (met & (FRUIT | BODIES | EXIT | TELEPORTER) or body_at(board, tail - board.stride) & ~(firm | own))
    if plain and touched(board, snake, board.stride) & firm & ~own:
        return _MADE
    grounded = 0 if met & FRUIT else firm & BODIES & ~own
    return _MADE if settle(board, on_first, on_second, grounded) else _LOST


@inline_kernel
def _eat(board: Record, snake: int, cell: int) -> None:
    board.grid[cell] ^= FRUIT
    board.size[snake] += 1
    fruit = 0
    while board.fruit_cells[fruit] != cell:
        fruit += 1
    board.fruit ^= 1 << fruit


@inline_kernel
def _push(board: Record, pushed: int, step: int, pusher: int) -> bool:
    if board.forbidden & NO_PUSHING:
        return False
    added = pushed
    while added:
        met = touched_by_all(board, added, step)
        if met & (SOLID | pusher):
            return False
        added = met & BODIES & ~pushed
        pushed |= added
    while pushed:
        shift_body(board, trailing_zeros(pushed), step)
        pushed &= pushed - 1
    return True


@inline_kernel
def _take_back(board: Record, snake: int, alive: int, fruit: int) -> None:
    moved = board.moved
    while moved:
        body = trailing_zeros(moved)
        moved &= moved - 1
        if board.alive >> body & 1:
            toggle(board, body)
        board.shift[unsigned(body)] = board.shift_before[unsigned(body)]
        toggle(board, body)
    slot, own = unsigned(snake), 1 << snake
    head = unsigned(cell_of(board, snake, 0))
    board.grid[head] ^= own
    if board.fruit != fruit:
        board.grid[head] ^= FRUIT
        board.size[slot] -= 1
    else:
        board.grid[unsigned(cell_of(board, snake, board.size[slot]))] ^= own
    board.first[slot], board.alive, board.fruit, board.moved = 1, alive, fruit, 0
