"""What follows a step: leaving by the exit, teleporting and falling."""

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.snakebird import board as boards
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, unsigned


@inline_kernel
def settle(board: Record, on_first: int, on_second: int, firm: int) -> bool:
    """Returns False if the level is lost.

    `on_first` and `on_second` were on the teleporters before the step. `firm` bodies are held, unless one moves.
    """
    first, second = board.teleporters[0], board.teleporters[1]
    jumps = 0
    while True:
        leaving = board.grid[unsigned(board.exit)] & boards.snakes_in_play(board)
        if leaving and not board.fruit and boards.cell_of(board, trailing_zeros(leaving), 0) == board.exit:
            boards.toggle(board, trailing_zeros(leaving))
            board.alive ^= leaving
            board.moved |= leaving
            if not boards.snakes_in_play(board):
                return True
        if first:
            new_on_first, new_on_second = body_at(board, first) & ~on_first, body_at(board, second) & ~on_second
            ends = (first, second) if new_on_first else (second, first)
            one_entered = (new_on_first != 0) != (new_on_second != 0)
            jumped = one_entered and _teleport(board, trailing_zeros(new_on_first | new_on_second), ends[0], ends[1])
            on_first, on_second = body_at(board, first), body_at(board, second)
            if jumped:
                jumps += 1
                if board.forbidden & boards.NO_TELEPORTING or _is_looping(board, jumps):
                    return False
                continue
        falling = _unsupported(board, firm & board.standing & ~board.moved if firm & board.moved else firm)
        if falling < 0:
            return False
        if not falling:
            return True
        rows, met = _fall(board, falling)
        stops = boards.GROUND | boards.FRUIT | boards.BODIES | (boards.SPIKE if falling >> board.snakes else 0)
        if rows > 1 and met & stops:
            rows, met = rows - 1, 0
            if not board.forbidden and _have_all_landed(board, falling):  # Nothing more can happen.
                board.landed, board.landed_by = falling, rows * board.stride
                shift_undrawn(board, falling, board.landed_by)
                return True
        if met & (boards.SPIKE | boards.WATER) and not falling >> board.snakes:
            return False
        if not _drop(board, falling, rows * board.stride, met):
            return False
        if rows > 1:
            on_first, on_second = on_first & ~falling, on_second & ~falling


@inline_kernel
def _fall(board: Record, falling: int) -> tuple[int, int]:
    """How many rows down these bodies first meet something, and what. What each meets joins its `rests_on`."""
    rows, met, bodies = 1, 0, falling
    while bodies:  # The first row has just been searched for support.
        met |= board.rests_on[unsigned(trailing_zeros(bodies))] & ~falling
        bodies &= bodies - 1
    while not met:
        rows, bodies = rows + 1, falling
        while bodies:
            body = trailing_zeros(bodies)
            bodies &= bodies - 1
            under = boards.touched(board, body, rows * board.stride) & ~falling
            board.rests_on[unsigned(body)] |= under
            met |= under
    return rows, met


@inline_kernel
def _have_all_landed(board: Record, falling: int) -> bool:
    """Whether these bodies are held at the end of their fall. They still rest on one another as before it."""
    if not falling & falling - 1:
        return True
    bodies = falling
    while bodies:
        body = trailing_zeros(bodies)
        bodies &= bodies - 1
        board.rests_on[unsigned(body)] = _as_support(board, body, board.rests_on[unsigned(body)])
    return not _not_held_by(board, boards.GROUND | boards.FRUIT | board.alive & ~falling)


@inline_kernel
def shift_undrawn(board: Record, bodies: int, offset: int) -> None:
    """Move bodies, but leave them on the grid where they were."""
    while bodies:
        board.shift[unsigned(trailing_zeros(bodies))] += offset
        bodies &= bodies - 1


@inline_kernel
def body_at(board: Record, cell: int) -> int:
    return board.grid[unsigned(cell)] & boards.BODIES  # type: ignore[no-any-return]


@inline_kernel
def support_under(board: Record, body: int) -> int:
    return _as_support(board, body, boards.touched(board, body, board.stride))


@inline_kernel
def _as_support(board: Record, body: int, under: int) -> int:
    """To a block, a spike is ground."""
    return under | boards.GROUND if body >= board.snakes and under & boards.SPIKE else under


@inline_kernel
def _unsupported(board: Record, grounded: int) -> int:
    """The bodies that nothing holds, or -1 if a snake needs fruit to hold it and that is forbidden."""
    bodies, held = board.alive & ~grounded, grounded | boards.GROUND
    while bodies:
        body = trailing_zeros(bodies)
        bodies &= bodies - 1
        under = board.rests_on[unsigned(body)] = support_under(board, body)
        held |= (under & held != 0) << body
    falling = _not_held_by(board, held | boards.FRUIT)
    if board.forbidden & boards.NO_STANDING_ON_FRUIT and (_not_held_by(board, held) ^ falling) & boards.snakes_in_play(
        board
    ):
        return -1
    return falling


@inline_kernel
def _not_held_by(board: Record, held: int) -> int:
    before = 0
    while held != before and board.alive & ~held:
        before, bodies = held, board.alive & ~held
        while bodies:
            body = trailing_zeros(bodies)
            bodies &= bodies - 1
            held |= (board.rests_on[unsigned(body)] & held != 0) << body
    return board.alive & ~held  # type: ignore[no-any-return]


@inline_kernel
def _drop(board: Record, falling: int, offset: int, met: int) -> bool:
    """Move bodies down together, into cells that hold `met`. Returns False if a snake dies."""
    toggle_all(board, falling)
    board.alive ^= falling
    board.moved |= falling
    while falling:
        body = trailing_zeros(falling)
        falling &= falling - 1
        board.shift[unsigned(body)] += offset
        if not (met & (boards.SPIKE | boards.WATER) and boards.touched(board, body, 0) & (boards.SPIKE | boards.WATER)):
            boards.toggle(board, body)
            board.alive |= 1 << body
        elif body < board.snakes:
            return False
    return True


@inline_kernel
def toggle_all(board: Record, bodies: int) -> None:
    while bodies:
        boards.toggle(board, trailing_zeros(bodies))
        bodies &= bodies - 1


@inline_kernel
def touched_by_all(board: Record, bodies: int, offset: int) -> int:
    met = 0
    while bodies:
        met |= boards.touched(board, trailing_zeros(bodies), offset)
        bodies &= bodies - 1
    return met


@inline_kernel
def shift_body(board: Record, body: int, offset: int) -> None:
    boards.toggle(board, body)
    board.shift[unsigned(body)] += offset
    boards.toggle(board, body)
    board.moved |= 1 << body


@inline_kernel
def _teleport(board: Record, body: int, source: int, target: int) -> bool:
    stride = board.stride
    across = target % stride - source % stride
    for index in range(board.size[body]):
        cell = boards.cell_of(board, body, index)
        arrival = cell + target - source
        if not (0 <= cell % stride + across < stride and 0 <= arrival < board.area):
            return False
        if boards.look(board, arrival) & (boards.SOLID | boards.BODIES) & ~(1 << body):
            return False
    shift_body(board, body, target - source)
    return True


@inline_kernel
def _is_looping(board: Record, jumps: int) -> bool:
    """Whether every body is where it was after an earlier jump. Laps of doubling length catch a loop of any size."""
    same = jumps > 1
    for body in range(board.bodies):
        place = board.shift[body] if board.alive >> body & 1 else -board.area
        same &= board.lap[body] == place
        if not jumps & (jumps - 1):
            board.lap[body] = place
    return same
