"""A snake's move: stepping, eating and pushing. Each move is made on the board and then taken back."""

from levelscope.lenses.puzzle.engine.expanding import MAPPING
from levelscope.lenses.puzzle.engine.keys import HOPELESS, Record
from levelscope.lenses.puzzle.games.snakebird import board as boards
from levelscope.lenses.puzzle.games.snakebird.bounds import moves_needed
from levelscope.lenses.puzzle.games.snakebird.settling import (
    body_at,
    settle,
    shift_body,
    shift_undrawn,
    support_under,
    touched_by_all,
)
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel, unsigned

_REFUSED, _LOST, _MADE = range(3)


@scalar_kernel
def add_snakebird_children(board: Record, key: Array, is_start: bool, rows: Array, count: int) -> int:
    """Leaves the board in the state of `key`.

    If the board names the `moves` to try, they are played: each gives its plain key, and then its merged one.
    """
    is_played = board.moves != boards.ALL_MOVES
    boards.unpack(board, key)
    alive, fruit, moves = board.alive, board.fruit, board.moves & _open_moves(board)
    _find_firm_footing(board, is_start)
    while moves:
        move = trailing_zeros(moves)
        moves &= moves - 1
        result = _move(board, move >> 2, board.steps[move & 3])
        if result == _REFUSED:
            continue
        needed = moves_needed(board) if result == _MADE else HOPELESS
        if needed < HOPELESS or (result == _MADE and (is_played or board.purpose == MAPPING)):
            for merges in range(0 if is_played else 1, 2):
                row = rows[unsigned(count)]
                boards.pack(board, key, move, merges == 1, row)
                row[-1] = needed
                count += 1
        _take_back(board, move >> 2, alive, fruit)
    return count


@inline_kernel
def _open_moves(board: Record) -> int:
    """The moves that neither terrain nor the snake's own body refuses."""
    moves = 0
    for snake in range(board.snakes):
        if board.alive >> snake & 1:
            for direction in range(4):
                met = boards.look(board, board.shift[unsigned(snake)] + board.steps[direction])
                moves |= (
                    met & (boards.GROUND | boards.SPIKE | boards.WATER | 1 << snake) == 0
                ) << 4 * snake + direction
    return moves


@inline_kernel
def _find_firm_footing(board: Record, is_start: bool) -> None:
    """Note the bodies that stand on terrain, and for each snake some that are held without its help."""
    terrain = boards.GROUND if board.forbidden & boards.NO_STANDING_ON_FRUIT else boards.GROUND | boards.FRUIT
    held = 0 if is_start else terrain  # Nothing has fallen yet at the start.
    for body in range(board.bodies if board.bodies > 1 else 0):
        if board.alive >> body & 1:
            under = board.rests_on[unsigned(body)] = support_under(board, body)
            held |= (under & held & terrain != 0) << body
    board.standing, before = held & boards.BODIES, 0
    for snake in range(board.snakes):
        board.firm[snake] = held & ~(1 << snake)
    while held != before:
        before, bodies = held, board.alive & ~held
        while bodies:
            body = trailing_zeros(bodies)
            bodies &= bodies - 1
            board.firm[unsigned(body)] = held
            held |= (board.rests_on[unsigned(body)] & held != 0) << body


@inline_kernel
def _move(board: Record, snake: int, step: int) -> int:
    slot, own = unsigned(snake), 1 << snake
    target = board.shift[slot] + step
    met = board.grid[unsigned(target)]
    on_first, on_second = body_at(board, board.teleporters[0]), body_at(board, board.teleporters[1])
    tail = boards.cell_of(board, snake, board.size[slot] - 1)
    if met & boards.FRUIT:
        _eat(board, snake, target)
    else:
        board.grid[unsigned(tail)] ^= own  # The tail leaves first, so a pushed body can take its cell.
        if met & boards.BODIES and not _push(board, met & boards.BODIES, step, own):
            board.grid[unsigned(tail)] ^= own
            return _REFUSED
    board.grid[unsigned(target)] ^= own
    board.first[slot], board.cells[slot, 0] = 0, step
    # Most moves are a plain step that leaves everything standing.
    firm = 0 if met & boards.FRUIT else board.firm[slot]
    doubts = met & (boards.BODIES | boards.EXIT | boards.TELEPORTER) | body_at(board, tail - board.stride) & ~(
        firm | own
    )
    if not doubts and boards.touched(board, snake, board.stride) & firm:
        return _MADE
    return _MADE if settle(board, on_first, on_second, firm & boards.BODIES) else _LOST


@inline_kernel
def _eat(board: Record, snake: int, cell: int) -> None:
    board.grid[cell] ^= boards.FRUIT
    board.size[snake] += 1
    fruit = 0
    while board.fruit_cells[fruit] != cell:
        fruit += 1
    board.fruit ^= 1 << fruit


@inline_kernel
def _push(board: Record, pushed: int, step: int, pusher: int) -> bool:
    if board.forbidden & boards.NO_PUSHING:
        return False
    added = pushed
    while added:
        met = touched_by_all(board, added, step)
        if met & (boards.SOLID | pusher):
            return False
        added = met & boards.BODIES & ~pushed
        pushed |= added
    while pushed:
        shift_body(board, trailing_zeros(pushed), step)
        pushed &= pushed - 1
    return True


@inline_kernel
def _take_back(board: Record, snake: int, alive: int, fruit: int) -> None:
    shift_undrawn(board, board.landed, -board.landed_by)
    moved, board.landed = board.moved, 0
    while moved:
        body = trailing_zeros(moved)
        moved &= moved - 1
        if board.alive >> body & 1:
            boards.toggle(board, body)
        board.shift[unsigned(body)] = board.shift_before[unsigned(body)]
        boards.toggle(board, body)
    slot, own = unsigned(snake), 1 << snake
    head = unsigned(boards.cell_of(board, snake, 0))
    board.grid[head] ^= own
    if board.fruit != fruit:
        board.grid[head] ^= boards.FRUIT
        board.size[slot] -= 1
    else:
        board.grid[unsigned(boards.cell_of(board, snake, board.size[slot]))] ^= own
    board.first[slot], board.alive, board.fruit, board.moved = 1, alive, fruit, 0
