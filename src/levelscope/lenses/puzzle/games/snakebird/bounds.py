"""A lower bound on the moves still needed, from an easier game in which only heads matter.

There a head goes sideways or up for one move, falls for nothing, and teleports for nothing from anywhere that its body
could touch a teleporter. Each real move is a path of cost 1 or less in that game, so the bound is consistent. A push
moves several heads at once, so the bounds of different snakes cannot be added.
"""

from levelscope.lenses.puzzle.engine.keys import HOPELESS, Record
from levelscope.lenses.puzzle.games.snakebird.board import (
    FRUIT,
    GROUND,
    SPIKE,
    TOURED_FRUIT,
    WATER,
    cell_of,
    pack,
    snakes_in_play,
)
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import count_ones, hot_kernel, inline_kernel, trailing_zeros, unsigned

_BLOCKED = GROUND | SPIKE | WATER
_FAR = 2000  # Distances stop growing here, so that a sum of them is never taken for hopeless.


@inline_kernel
def moves_needed(board: Record) -> int:
    snakes = snakes_in_play(board)
    if not snakes or not board.exit:  # With no exit, the search just visits every state.
        return 1 if snakes else 0
    needed = max(count_ones(board.fruit), 1)
    while snakes:
        needed = max(needed, board.to_exit[unsigned(cell_of(board, trailing_zeros(snakes), 0))])
        snakes &= snakes - 1
    toured = board.fruit & ((1 << TOURED_FRUIT) - 1)
    if not toured:
        return needed
    if board.snakes == 1:
        return max(needed, _tour(board, cell_of(board, 0, 0), toured))
    while toured:  # Some snake has to fetch each fruit, and none leaves before that.
        fruit, nearest = unsigned(trailing_zeros(toured)), HOPELESS
        toured &= toured - 1
        for snake in range(board.snakes):
            nearest = min(nearest, board.to_fruit[fruit, unsigned(cell_of(board, snake, 0))])
        needed = max(needed, nearest + board.tours[0, fruit])
    return needed


@inline_kernel
def _tour(board: Record, head: int, uneaten: int) -> int:
    """The best way from `head`, through all of some fruit, to the exit."""
    best, choices = HOPELESS, uneaten
    while choices:
        fruit = trailing_zeros(choices)
        choices &= choices - 1
        there = board.to_fruit[unsigned(fruit), unsigned(head)]
        rest = board.tours[unsigned(uneaten ^ 1 << fruit), unsigned(fruit)]
        if max(there, rest) < HOPELESS:
            best = min(best, there + rest, _FAR)
    return best


@hot_kernel
def survey(board: Record) -> None:
    """Given the terrain and bodies of the start, number the fruit, pack the start, and measure the distances."""
    count = 0
    for cell in range(board.area):
        if board.grid[unsigned(cell)] & FRUIT:
            board.fruit_cells[count] = cell
            count += 1
    board.fruit_count, board.fruit = count, (1 << count) - 1
    pack(board, board.start, False)
    toured = min(count, TOURED_FRUIT)
    _measure(board, board.to_exit, board.exit, False)
    for fruit in range(toured):
        _measure(board, board.to_fruit[fruit], board.fruit_cells[fruit], True)
    for uneaten in range(1 << toured if board.snakes == 1 else 1):
        for fruit in range(toured):
            cell = board.fruit_cells[fruit]
            board.tours[uneaten, fruit] = _tour(board, cell, uneaten) if uneaten else board.to_exit[cell]
    board.start_bound = moves_needed(board)


@hot_kernel
def _measure(board: Record, distances: Array, target: int, eaten: bool) -> None:
    """Spread backwards from the target. Fruit takes a real move to eat, from whichever side."""
    for cell in range(board.area):
        distances[unsigned(cell)] = HOPELESS
    stride, done, end, distance = board.stride, 0, 0, 1 if eaten else 0
    for side in (1, -1, stride, -stride):
        end = _reach(board, distances, target + side if eaten else target, distance, end)
    while done < end:
        index = done
        while index < end:
            cell = board.queue[unsigned(index)]
            end = _reach(board, distances, cell - stride, distance, end)
            if board.teleporters[0]:
                end = _reach_by_teleporter(board, distances, cell, distance, end)
            index += 1
        distance, done, first = min(distance + 1, _FAR), end, done
        for index in range(first, done):
            cell = board.queue[unsigned(index)]
            end = _reach(board, distances, cell - 1, distance, end)
            end = _reach(board, distances, cell + 1, distance, end)
            end = _reach(board, distances, cell + stride, distance, end)


@inline_kernel
def _reach(board: Record, distances: Array, cell: int, distance: int, end: int) -> int:
    if distances[unsigned(cell)] < HOPELESS or board.grid[unsigned(cell)] & _BLOCKED:
        return end
    distances[unsigned(cell)], board.queue[unsigned(end)] = distance, cell
    return end + 1


@inline_kernel
def _reach_by_teleporter(board: Record, distances: Array, cell: int, distance: int, end: int) -> int:
    stride, longest = board.stride, 0
    for snake in range(board.snakes):
        longest = max(longest, board.size[snake] + board.fruit_count)
    for side in range(2):
        arrival = board.teleporters[side]
        source = cell - arrival + board.teleporters[1 - side]
        apart = abs(cell // stride - arrival // stride) + abs(cell % stride - arrival % stride)
        if apart < longest and 0 <= source < board.area:
            end = _reach(board, distances, source, distance, end)
    return end
