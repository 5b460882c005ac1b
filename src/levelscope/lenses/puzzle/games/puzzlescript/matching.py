"""Kernels that find where a rule matches, in the order in which PuzzleScript does."""

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.puzzlescript import layout
from levelscope.lenses.puzzle.games.puzzlescript.rules import DOWN, LEFT, RIGHT, UP
from levelscope.lenses.puzzle.games.puzzlescript.slots import is_in
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

RUNS = 3  # The most that a bracket has, and so the numbers in a match.


@inline_kernel
def step_of(board: Record, direction: int) -> int:
    """From a cell's number to its neighbour's."""
    size = 1 if direction & (UP | DOWN) else board.stride
    return size if direction & (DOWN | RIGHT) else -size


@inline_kernel
def empty_gate(board: Record, rule: Record) -> int:
    """A plane that the rule needs and that has no cell in it, or else INSIDE."""
    gate = rule.first_gate
    while gate < rule.end_gate:
        if not layout.counts_of(board)[layout.gates_of(board)[gate]]:
            return int(layout.gates_of(board)[gate])
        gate += 1
    return layout.INSIDE


@inline_kernel
def find_matches(board: Record, rule: Record) -> bool:
    """List each bracket's matches, and set it to its first. Returns whether all have some."""
    count, step = 0, step_of(board, rule.direction)
    for number in range(rule.first_bracket, rule.end_bracket):
        bracket = layout.brackets_of(board)[number]
        first = count
        count = _scan(board, layout.runs_of(board)[bracket.first_run], step, first)
        if count - first > 1 and rule.direction & (LEFT | RIGHT):
            _sort_by_rows(board, first, count)
        if count > first and bracket.end_run - bracket.first_run > 1:
            first, count = count, _span_gaps(board, bracket, step, first, count)
        if count == first:
            return False
        bracket.first_match, bracket.end_match, bracket.match = first, count, first
    return True


@inline_kernel
def _hits(board: Record, run: Record, step: int, word: int) -> int:
    """One word of the cells at which the run can be anchored."""
    planes, terms, pitch = layout.planes_of(board), layout.terms_of(board), board.pitch
    hits: int = planes[terms[run.first_term].plane * pitch + word]
    index = run.first_term + 1
    while hits and index < run.end_term:
        term = terms[index]
        shift = term.offset * step
        place, bit = term.plane * pitch + word + (shift >> 6), shift & 63
        shifted = np.int64(np.uint64(planes[place]) >> np.uint64(bit)) | planes[place + 1] << 1 << (63 - bit)
        hits &= shifted ^ term.negation
        index += 1
    return hits


@inline_kernel
def _scan(board: Record, run: Record, step: int, count: int) -> int:
    board.work_left -= board.span
    for word in range(board.span):
        hits = _hits(board, run, step, word)
        while hits:
            layout.matches_of(board)[RUNS * count] = 64 * word + trailing_zeros(hits)
            hits &= hits - 1
            count += 1
    return count


@scalar_kernel
def _sort_by_rows(board: Record, first: int, end: int) -> None:
    matches, sorting, stride, width = (
        layout.matches_of(board),
        layout.sorting_of(board),
        np.uint32(board.stride),
        board.width,
    )
    for index in range(first, end):
        x, y = divmod(np.uint32(matches[RUNS * index]), stride)
        rank = np.int64(y) * width + np.int64(x)
        sorting[rank >> 6] |= 1 << (rank & 63)
    for word in range(board.span):
        while sorting[word]:
            y, x = divmod(np.uint32(64 * word + trailing_zeros(sorting[word])), np.uint32(width))
            sorting[word] &= sorting[word] - 1
            matches[RUNS * first] = x * stride + y
            first += 1


@inline_kernel
def holds(board: Record, run: Record, step: int, anchor: int) -> bool:
    index = run.first_term
    while index < run.end_term:
        term = layout.terms_of(board)[index]
        if is_in(board, term.plane, anchor + term.offset * step) == (term.negation != 0):
            return False
        index += 1
    return True


@inline_kernel
def _next_anchor(board: Record, run: Record, hits: int, step: int, start: int) -> int:
    """Where the run first matches, if its first cell is `start` or one further along. -1 if nowhere."""
    anchors, reach, cells = layout.anchors_of(board), run.anchor * step, board.cells
    while 0 <= start + reach < cells and is_in(board, layout.INSIDE, start):
        if anchors[hits + ((start + reach) >> 6)] >> ((start + reach) & 63) & 1:
            return int(start + reach)
        start += step
    return -1


@scalar_kernel
def _span_gaps(board: Record, bracket: Record, step: int, first: int, end: int) -> int:
    """After the matches of a bracket's first run, list those of the whole bracket. Returns where they end."""
    matches, runs, count, span = layout.matches_of(board), layout.runs_of(board), end, board.span
    for later in range(bracket.end_run - bracket.first_run - 1):
        found = 0
        for word in range(span):
            hits = layout.anchors_of(board)[later * span + word] = _hits(
                board, runs[bracket.first_run + 1 + later], step, word
            )
            found |= hits
        if not found:
            return end
    head, middle, tail = runs[bracket.first_run], runs[bracket.first_run + 1], runs[bracket.end_run - 1]
    has_tail = bracket.end_run - bracket.first_run == RUNS
    board.work_left -= (end - first) * span
    for index in range(first, end):
        one = matches[RUNS * index]
        two = _next_anchor(board, middle, 0, step, one + (head.length - head.anchor) * step)
        while two >= 0:
            after = two + (middle.length - middle.anchor) * step
            three = _next_anchor(board, tail, span, step, after) if has_tail else 0
            while three >= 0:
                if count >= board.max_matches:
                    board.work_left = -1
                    return end
                matches[RUNS * count], matches[RUNS * count + 1], matches[RUNS * count + 2] = one, two, three
                count += 1
                three = _next_anchor(board, tail, span, step, three + (1 - tail.anchor) * step) if has_tail else -1
            two = _next_anchor(board, middle, 0, step, two + (1 - middle.anchor) * step)
    board.work_left -= count - end
    return count
