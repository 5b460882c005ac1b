"""Scores Snakebird edits. Most need no search, and the rest run back to back in one kernel."""

import sys
from collections.abc import Sequence

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.engine.search import STATES_PER_CALL, Search
from levelscope.lenses.puzzle.engine.stepping import AT_LIMIT, EXHAUSTED, NOT_BEGUN, SOLVED, run
from levelscope.lenses.puzzle.game import Brush
from levelscope.lenses.puzzle.games.snakebird.board import BODIES, FRUIT
from levelscope.lenses.puzzle.games.snakebird.bounds import survey
from levelscope.lenses.puzzle.games.snakebird.level import SnakeLevel
from levelscope.lenses.puzzle.games.snakebird.loading import TERRAIN, level_part
from levelscope.lenses.puzzle.outcome import LIMIT, PENDING, UNSOLVABLE, Limits, Outcome
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import address_of, call_at
from levelscope.runtime.compiling.kernels import scalar_kernel
from levelscope.runtime.progress import task

_NEVER = sys.maxsize
_CELL, _TERRAIN, _SCORE = range(3)


def settle_edits(board: Record, level: SnakeLevel, brushes: Sequence[Brush], scores: Array, limits: Limits) -> Outcome:
    """Solve the level, and fill in each pending score that follows from which cells the search read."""
    search, seen, codes = Search(board, limits), level_part(board, "seen", level), level.codes()
    outcome = search.solve()
    # With an unread cell changed, the same search runs the same way. It is still a proof if its bounds still hold, and
    # they do unless the edit takes fruit away or opens a new way through.
    unread = (seen == 0) & (codes != ord("F"))
    for brush, known in zip(brushes, scores, strict=True):
        if brush.glyph == "F":
            known[(known == PENDING) & _out_of_reach(search, seen)] = UNSOLVABLE
        else:
            harmless = unread & _is_dead_end(level) if brush.glyph == "." else unread
            known[(known == PENDING) & harmless] = outcome.score
    return outcome


def _out_of_reach(search: Search, seen: Array) -> Array:
    """New fruit must be eaten. Until it is, the exit is shut, so one search with no exit finds all it could meet."""
    search.board["exit"] = 0
    return (seen == 0) if search.solve().status == "unsolvable" else np.zeros(seen.shape, bool)


def _is_dead_end(level: SnakeLevel) -> Array:
    passable = np.zeros((level.height + 2, level.width + 2), np.int8)
    passable[1:-1, 1:-1] = TERRAIN[level.codes()] & (TERRAIN[ord("#")] | TERRAIN[ord("X")] | TERRAIN[ord("~")]) == 0
    open_sides = passable[:-2, 1:-1] + passable[2:, 1:-1] + passable[1:-1, :-2] + passable[1:-1, 2:]
    return (open_sides <= 1) & (level.count("O") == 0)


def edit_lengths(board: Record, brushes: Sequence[Brush], edits: Array, limits: Limits) -> Array:
    search, done, table = Search(board, limits), 0, np.empty((len(edits), 3), np.int64)
    table[:, _CELL] = (edits[:, 1] + 1) * board["stride"] + edits[:, 2]
    table[:, _TERRAIN] = TERRAIN[[ord(brush.glyph) for brush in brushes]][edits[:, 0]]
    searching = search.store, search.header, search.batch, search.rows
    addresses = address_of(survey, board), address_of(run, *searching, 0, 0)
    with task("Edits tried", len(edits)) as advance:
        while done < len(edits):
            count, status = _try_edits(board, table[done:], *addresses, *searching)
            if status > AT_LIMIT:
                table[done + count, _SCORE] = search.finish(status).score
                count += 1
            done += count
            advance(count)
    return table[:, _SCORE]


@scalar_kernel
def _try_edits(
    board: Record, edits: Array, survey_at: int, run_at: int, store: Record, header: Record, batch: Array, rows: Array
) -> tuple[int, int]:
    """Score edits until one search needs more time or room than this call has. Returns how many, and that status."""
    budget = STATES_PER_CALL
    for index in range(len(edits)):
        for fruit in range(board.fruit_count):
            board.grid[board.fruit_cells[fruit]] |= FRUIT
        cell = edits[index, _CELL]
        board.grid[board.edited_cell] = board.grid[board.edited_cell] & BODIES | board.edited_terrain
        board.edited_cell, board.edited_terrain = cell, board.grid[cell] & ~BODIES
        board.grid[cell] = board.grid[cell] & BODIES | edits[index, _TERRAIN]
        call_at(survey_at, (board,))
        store.layer = NOT_BEGUN
        status = call_at(run_at, (store, header, batch, rows, budget, _NEVER))
        if status > AT_LIMIT:
            return index, status
        edits[index, _SCORE] = store.layer if status == SOLVED else UNSOLVABLE if status == EXHAUSTED else LIMIT
        budget -= store.admitted
    return len(edits), SOLVED
