"""Kernels that read selectors: where the players are, whether the level is won, and how far off that seems."""

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.puzzlescript.layout import INSIDE, parts_of, planes_of, selectors_of
from levelscope.lenses.puzzle.games.puzzlescript.slots import restore
from levelscope.lenses.puzzle.games.puzzlescript.source import ALL, SOME
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import count_ones, trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

_PER_FAULT = 4  # In steps: what a cell that breaks a condition counts, however near its cure is.


@inline_kernel
def selected(board: Record, selector: Record, word: int, needs_all: bool) -> int:
    """One word of the cells that hold all of the selector's objects, or any."""
    planes, index = planes_of(board), selector.first_part
    cells: int = planes[INSIDE + word] if needs_all else 0
    while index < selector.end_part:
        part = planes[parts_of(board)[index].plane * board.pitch + word]
        cells = cells & part if needs_all else cells | part
        index += 1
    return cells


@scalar_kernel
def list_players(board: Record, key: Array, cells: Array) -> int:
    """Write the x and y of each player in this state, and return how many there are."""
    restore(board, key, 0)
    selector, count = selectors_of(board)[0], 0
    for word in range(board.span):
        players = selected(board, selector, word, selector.needs_all)
        while players:
            cells[count, 0], cells[count, 1] = divmod(64 * word + trailing_zeros(players), board.stride)
            players &= players - 1
            count += 1
    return count


@inline_kernel
def _deciding_cells(board: Record, condition: int, word: int) -> int:
    """The cells that break an `all` or a `no`, or that meet a `some`."""
    subject, place = selectors_of(board)[condition], selectors_of(board)[condition + 1]
    places = selected(board, place, word, place.needs_all)
    return selected(board, subject, word, subject.needs_all) & (~places if subject.quantifier == ALL else places)


@inline_kernel
def is_won(board: Record) -> bool:
    for condition in range(1, board.selector_count, 2):
        word = 0
        while word < board.span and not _deciding_cells(board, condition, word):
            word += 1
        if (word < board.span) != (selectors_of(board)[condition].quantifier == SOME):
            return False
    return bool(board.selector_count > 1)


@scalar_kernel
def distance_to_win(board: Record) -> int:
    """How many cells break the conditions, and how far each is from a free place. It is no bound."""
    total = 0
    for condition in range(1, board.selector_count, 2):
        subject, nearest = selectors_of(board)[condition], board.width + board.height
        for word in range(board.span):
            cells = _deciding_cells(board, condition, word)
            if subject.quantifier == SOME:
                nearest = 0 if cells else nearest
                cells = selected(board, subject, word, subject.needs_all)
            else:
                total += _PER_FAULT * count_ones(cells)
            while cells and nearest and subject.quantifier in (SOME, ALL):
                distance = _distance_to_free_place(board, condition, 64 * word + trailing_zeros(cells))
                total += distance if subject.quantifier == ALL else 0
                nearest = min(nearest, distance)
                cells &= cells - 1
        total += nearest if subject.quantifier == SOME else 0
    return total


@inline_kernel
def _distance_to_free_place(board: Record, condition: int, cell: int) -> int:
    subject, place = selectors_of(board)[condition], selectors_of(board)[condition + 1]
    (x, y), nearest = divmod(cell, board.stride), board.width + board.height
    for word in range(board.span):
        places = selected(board, place, word, place.needs_all) & ~selected(board, subject, word, subject.needs_all)
        while places:
            other_x, other_y = divmod(64 * word + trailing_zeros(places), board.stride)
            nearest = min(nearest, abs(other_x - x) + abs(other_y - y))
            places &= places - 1
    return int(nearest)
