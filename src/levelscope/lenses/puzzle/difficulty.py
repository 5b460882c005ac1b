"""How hard a solved level is likely to be for people, from its states and moves alone."""

import numpy as np

from levelscope.lenses.puzzle.graph import OutOfTimeError
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.lenses.puzzle.solving import Solution, numbers_along
from levelscope.runtime.arrays import Array
from levelscope.runtime.progress import task

RISK_WEIGHT = 5  # In moves, for each bit of risk.
WANDER = 8  # Moves made at random.
_STATES_AROUND, _STATES_PER_MOVE = 10_000, 100


def difficulty(solution: Solution, limits: Limits) -> int | None:
    """The length, plus the weighted risk. None if the level is not solved, or the time runs out."""
    bits = risk(solution, limits)
    return None if bits is None or solution.length is None else solution.length + round(RISK_WEIGHT * bits)


def risk(solution: Solution, limits: Limits) -> float | None:
    """Over the solution's states, the sum of -log2 of the chance that wandering from there leaves a way to win.

    Only a way through the states nearest to the solution counts. Nobody wanders into a loss that is plain at once.
    """
    if solution.moves is None:
        return None
    graph = solution.puzzle.game.graph(solution.puzzle.level, is_guided=False)
    graph.deadline = limits.deadline()
    try:
        with task("States searched for dead ends") as advance:
            path = numbers_along(solution.puzzle, solution.moves, graph)
            edges = graph.surroundings(np.array(path), _STATES_AROUND + _STATES_PER_MOVE * len(path), advance)
    except OutOfTimeError:
        return None
    moves = graph.moves_to_win(edges)
    is_choice = (edges[:, 0] != edges[:, 1]) & ~_plainly_lost(edges, moves)[edges[:, 1]]
    parents, children = edges[is_choice].T
    choices, chances = np.bincount(parents, minlength=len(graph)).clip(1), (moves >= 0).astype(float)
    for _ in range(WANDER):
        chances = np.where(moves == 0, 1, np.bincount(parents, chances[children], len(graph)) / choices)
    return float(-np.log2(chances[path]).sum())


def _plainly_lost(edges: Array, moves_to_win: Array) -> Array:
    """The states in which play has come to a stop, or must within a move, as when the player is gone or frozen."""
    is_dead = np.zeros(len(moves_to_win), bool)
    is_dead[edges[:, 0]] = True
    is_dead &= moves_to_win < 0
    parents, children = edges[edges[:, 0] != edges[:, 1]].T
    is_lost = np.zeros_like(is_dead)
    for _ in range(2):
        is_lost = is_dead & (np.bincount(parents[~is_lost[children]], minlength=len(is_dead)) == 0)
    return is_lost
