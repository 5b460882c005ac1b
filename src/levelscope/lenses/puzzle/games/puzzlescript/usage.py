"""Finds the rules that never fire, in any state of any of a game's levels."""

from collections.abc import Callable, Sequence

import numpy as np

from levelscope.lenses.puzzle.engine.graph import CompiledGraph
from levelscope.lenses.puzzle.games.puzzlescript.board import Board
from levelscope.lenses.puzzle.graph import OutOfTimeError
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.runtime.progress import Advance, task

_FIRST_LOOK = 2_000  # States of each level. Most rules are seen by then, and need no longer search.
_MAX_STATES = 1_000_000  # Of all levels together.


def unfired_lines(
    lines: set[int], boards: Sequence[Callable[[], Board]], limits: Limits, only_proofs: bool
) -> dict[int, bool | None]:
    """Those of the rules' lines that were never seen to fire: True if none ever can, and None if that is not known."""
    unseen, given_up, limits = set(lines), set[int](), limits.started()
    doubts = dict.fromkeys(range(len(boards)), lines)  # For each level, the rules that may yet fire in it.
    with task("States searched for unused rules") as advance:
        for is_first_look in (True, False):
            open_levels = [level for level, doubtful in doubts.items() if doubtful & unseen]
            for level in open_levels:
                if (sought := doubts[level] & unseen - given_up) and limits.seconds_left():
                    board = boards[level]()
                    share = min(limits.states, _FIRST_LOOK if is_first_look else _MAX_STATES // len(open_levels))
                    is_whole = _visit(board, sought, share, limits, advance)
                    unseen -= board.fired_lines()
                    doubts[level] = set() if is_whole else board.live_lines
                    if only_proofs and not is_first_look:
                        given_up |= doubts[level]
    in_doubt = set().union(*doubts.values())
    return {line: None if line in in_doubt else True for line in sorted(unseen)}


def _visit(board: Board, sought: set[int], most: int, limits: Limits, advance: Advance) -> bool:
    """Play on until the `sought` lines have all fired. Returns whether every state was visited."""
    if not board.fits_a_search:
        return False
    graph, done = CompiledGraph(board.for_search(), is_guided=False), 0
    graph.deadline, most = limits.deadline(), min(most, graph.states_within(limits.megabytes))
    while True:
        if done == len(graph) or done >= most or sought & board.live_lines <= board.fired_lines():
            return done == len(graph) and not board.record["rolled"] and not board.record["undecided"]
        layer = np.arange(done, min(len(graph), most))
        try:
            graph.expand(layer, advance)
        except OutOfTimeError:
            return False
        done += len(layer)
