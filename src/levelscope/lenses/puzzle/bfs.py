"""Breadth-first search and the state graph in plain Python, for games that designers plug in."""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from levelscope.lenses.puzzle.clock import clock
from levelscope.lenses.puzzle.game import Game, State
from levelscope.lenses.puzzle.graph import StateGraph
from levelscope.lenses.puzzle.outcome import Limits, Outcome
from levelscope.runtime.arrays import Array
from levelscope.runtime.progress import task

_STATES_PER_REPORT = 500
_TABLE_BYTES_PER_STATE = 200


def breadth_first(game: Game, level: Any, limits: Limits, all_paths: bool) -> Outcome:
    start, moves = game.start(level), game.moves(level)
    fitting = limits.megabytes * 2**20 // (_TABLE_BYTES_PER_STATE + _size_of(start))
    seen, depth, deadline = {start}, 0, limits.deadline()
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
                if clock.now() > deadline:
                    return Outcome("limit", depth, len(seen), "time")
                if not count % _STATES_PER_REPORT:
                    advance(_STATES_PER_REPORT)
            advance(len(layers[-1]) % _STATES_PER_REPORT)
            layers.append(following)
    return Outcome("unsolvable", 0, len(seen))


class PlainGraph(StateGraph):
    def __init__(self, game: Game, level: Any, estimate: Callable[[State], int]) -> None:
        self._game, self._level, self._estimate = game, level, estimate
        self._moves, self._states, self._numbers = game.moves(level), list[State](), dict[Hashable, int]()
        self._estimates: list[int] = []
        self._part_counts = Counter[Hashable]()
        self._number(game.start(level))
        self.bytes_per_state = _TABLE_BYTES_PER_STATE + _size_of(self._states[0])

    def __len__(self) -> int:
        return len(self._states)

    def estimates(self, numbers: Array) -> Array:
        return np.array([self._estimates[number] for number in numbers.tolist()], np.int64)

    def identities(self, numbers: Sequence[int]) -> list[Hashable]:
        return [self._states[number] for number in numbers]

    def familiarities(self, numbers: Array) -> Array:
        least = []
        for number in numbers.tolist():
            parts = [(self._estimates[number], part) for part in _parts_of(self._states[number])]
            least.append(min((self._part_counts[part] for part in parts), default=0))
            self._part_counts.update(parts)
        return np.array(least, int)

    def _edges(self, numbers: Array) -> Iterator[Array]:
        for number in numbers.tolist():
            moves = self._moves if self._estimates[number] else ()
            children = [self._game.step(self._level, self._states[number], move) for move in moves]
            edges = [(number, self._number(child)) for child in children if child is not None]
            yield np.array(edges, np.int32).reshape(-1, 2)

    def _number(self, state: State) -> int:
        if state not in self._numbers:
            self._numbers[state] = len(self._states)
            self._states.append(state)
            self._estimates.append(0 if self._game.won(self._level, state) else 1 + self._estimate(state))
        return self._numbers[state]


def _ancestors(goals: list[State], layers: list[dict[State, list[State]]]) -> dict[Hashable, int]:
    depths: dict[Hashable, int] = {}
    states = set(goals)
    for depth in reversed(range(len(layers))):
        depths |= dict.fromkeys(states, depth)
        states = {parent for state in states for parent in layers[depth][state]}
    return depths


def _parts_of(state: Hashable) -> list[Hashable]:
    """The members of a set, or the items of a tuple with their places. A set in a tuple gives its members too."""
    if isinstance(state, tuple):
        members = (item if isinstance(item, frozenset) else [item] for item in state)
        return [(place, part) for place, parts in enumerate(members) for part in parts]
    return list(state) if isinstance(state, frozenset) else [state]


def _size_of(state: object) -> int:
    return sys.getsizeof(state) + (sum(map(_size_of, state)) if isinstance(state, tuple | frozenset) else 0)
