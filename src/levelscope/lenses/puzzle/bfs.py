"""Breadth-first search in plain Python, for games that designers plug in."""

import sys
from collections.abc import Hashable
from typing import Any

from levelscope.lenses.puzzle.game import Game, State
from levelscope.lenses.puzzle.outcome import Limits, Outcome
from levelscope.runtime.progress import task

_STATES_PER_REPORT = 500
_TABLE_BYTES_PER_STATE = 200


def breadth_first(game: Game, level: Any, limits: Limits, all_paths: bool) -> Outcome:
    start, moves = game.start(level), game.moves(level)
    fitting = limits.megabytes * 2**20 // (_TABLE_BYTES_PER_STATE + _size_of(start))
    seen, depth = {start}, 0
    layers: list[dict[State, list[State]]] = [{start: []}]  # The states at each depth, each with its parents.
    with task("States searched") as advance:
        while layers[-1]:
            if goals := [state for state in layers[-1] if game.won(level, state)]:
                return Outcome("solved", depth, len(seen), on_path=_ancestors(goals, layers) if all_paths else None)
            following: dict[State, list[State]] = {}
            depth += 1
            for count, state in enumerate(layers[-1], 1):
                for child in (game.step(level, state, move) for move in moves):
                    if child in following:
                        following[child].append(state)
                    elif child is not None and child not in seen:
                        seen.add(child)
                        following[child] = [state]
                if len(seen) > min(limits.states, fitting):
                    stopped_by = "states" if limits.states <= fitting else "memory"
                    return Outcome("limit", depth, min(limits.states, fitting), stopped_by)  # type: ignore[arg-type]
                if not count % _STATES_PER_REPORT:
                    advance(_STATES_PER_REPORT)
            advance(len(layers[-1]) % _STATES_PER_REPORT)
            layers.append(following)
    return Outcome("unsolvable", 0, len(seen))


def _ancestors(goals: list[State], layers: list[dict[State, list[State]]]) -> dict[Hashable, int]:
    depths: dict[Hashable, int] = {}
    states = set(goals)
    for depth in reversed(range(len(layers))):
        depths |= dict.fromkeys(states, depth)
        states = {parent for state in states for parent in layers[depth][state]}
    return depths


def _size_of(state: object) -> int:
    return sys.getsizeof(state) + (sum(map(_size_of, state)) if isinstance(state, tuple | frozenset) else 0)
