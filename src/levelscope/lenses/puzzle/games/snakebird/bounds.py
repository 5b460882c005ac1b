"""A lower bound on the moves still needed, from an easier game in which only heads matter.

There a head goes sideways or up for one move, falls for nothing, and teleports for nothing from anywhere that its body
could touch a teleporter. Each real move is a path of cost 1 or less in that game, so the bound is consistent. A push
moves several heads at once, so the bounds of different snakes cannot be added.
"""

from levelscope.lenses.puzzle.engine.keys import HOPELESS, Record
from levelscope.lenses.puzzle.games.snakebird import board as boards
from levelscope.runtime.compiling.instructions import count_ones, trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel, unsigned

_BLOCKED = boards.GROUND | boards.SPIKE | boards.WATER
_EXIT = boards.TOURED_FRUIT  # Its row of distances.
_FAR = 2000  # Distances stop growing here, so that a sum of them is never taken for hopeless.


@inline_kernel
def moves_needed(board: Record) -> int:
    snakes = boards.snakes_in_play(board)
    if not snakes or not board.exit:  # With no exit, the search just visits every state.
        return 1 if snakes else 0
    needed = max(count_ones(board.fruit), 1)
    while snakes:
        needed = max(needed, board.distances[_EXIT, unsigned(boards.cell_of(board, trailing_zeros(snakes), 0))])
        snakes &= snakes - 1
    toured = board.fruit & ((1 << boards.TOURED_FRUIT) - 1)
    if not toured:
        return needed
    if board.snakes == 1:
        return max(needed, _tour(board, boards.cell_of(board, 0, 0), toured))
    while toured:  # Some snake has to fetch each fruit, and none leaves before that.
        fruit, nearest = unsigned(trailing_zeros(toured)), HOPELESS
        toured &= toured - 1
        for snake in range(board.snakes):
            nearest = min(nearest, board.distances[fruit, unsigned(boards.cell_of(board, snake, 0))])
        needed = max(needed, nearest + board.tours[0, fruit])
    return needed


@inline_kernel
def _tour(board: Record, head: int, uneaten: int) -> int:
    """The best way from `head`, through all of some fruit, to the exit."""
    best, choices = HOPELESS, uneaten
    while choices:
        fruit = trailing_zeros(choices)
        choices &= choices - 1
        there = board.distances[unsigned(fruit), unsigned(head)]
        rest = board.tours[unsigned(uneaten ^ 1 << fruit), unsigned(fruit)]
        if max(there, rest) < HOPELESS:
            best = min(best, min(there + rest, _FAR))
    return best


@scalar_kernel
def survey(board: Record) -> int:
    """Given the terrain of the start, number the fruit and measure the distances. Returns the number of fruit."""
    count = 0
    for cell in range(board.area):
        if board.grid[unsigned(cell)] & boards.FRUIT:
            board.fruit_cells[count] = cell
            count += 1
    board.fruit_count, board.all_fruit, board.fruit = count, (1 << count) - 1, (1 << count) - 1
    toured = min(count, boards.TOURED_FRUIT)
    for goal in range(toured + 1):
        _measure(board, goal if goal < toured else _EXIT)
    for uneaten in range(1 << toured if board.snakes == 1 else 1):
        for fruit in range(toured):
            cell = board.fruit_cells[fruit]
            board.tours[uneaten, fruit] = _tour(board, cell, uneaten) if uneaten else board.distances[_EXIT, cell]
    return count


@inline_kernel
def _measure(board: Record, goal: int) -> None:
    """Spread backwards from the exit or a fruit. Fruit takes a real move to eat, from whichever side."""
    for cell in range(board.area):
        board.distances[unsigned(goal), unsigned(cell)] = HOPELESS
    done, end, distance = 0, 0, 0 if goal == _EXIT else 1
    for side in range(4):
        end = _reach(
            board, goal, board.fruit_cells[goal] + board.steps[side] if distance else board.exit, distance, end
        )
    while done < end:
        first = done
        while done < end:
            cell = board.queue[unsigned(done)]
            end = _reach(board, goal, cell - board.stride, distance, end)
            for side in range(2 if board.teleporters[0] else 0):
                end = _reach(board, goal, _teleported_from(board, cell, side), distance, end)
            done += 1
        distance += distance < _FAR
        for index in range(first, done):
            for side in range(1, 4):
                end = _reach(board, goal, board.queue[unsigned(index)] - board.steps[side], distance, end)


@inline_kernel
def _reach(board: Record, goal: int, cell: int, distance: int, end: int) -> int:
    if board.distances[unsigned(goal), unsigned(cell)] < HOPELESS or board.grid[unsigned(cell)] & _BLOCKED:
        return end
    board.distances[unsigned(goal), unsigned(cell)], board.queue[unsigned(end)] = distance, cell
    return end + 1


@inline_kernel
def _teleported_from(board: Record, cell: int, side: int) -> int:
    """Where a head was if its snake has just come out of this teleporter, or 0 if there is no such cell."""
    stride, arrival, entrance = board.stride, board.teleporters[side], board.teleporters[1 - side]
    across, down = cell % stride - arrival % stride, cell // stride - arrival // stride
    is_inside = 0 <= entrance % stride + across < stride and 0 <= entrance + cell - arrival < board.area
    return entrance + cell - arrival if is_inside and abs(across) + abs(down) < board.longest + board.fruit_count else 0
