"""A quick search for any solution, for when the search for the shortest has stopped at a limit."""

from collections import defaultdict, deque
from contextlib import suppress

import numpy as np

from levelscope.lenses.puzzle.graph import OutOfTimeError, StateGraph
from levelscope.runtime.arrays import Array
from levelscope.runtime.progress import Advance, task

_RARITY_WEIGHT = 8  # A state that is twice as familiar is taken as if it were this many moves further off.
_GREED = 4
_MOST_AROUND = 1_000_000


class _Queue:
    """States by priority, and otherwise oldest first."""

    def __init__(self) -> None:
        self._waiting = defaultdict[int, deque[Array]](deque)

    def add(self, numbers: Array, priorities: Array) -> None:
        order = np.argsort(priorities, kind="stable")
        values, firsts = np.unique(priorities[order], return_index=True)
        for priority, alike in zip(values.tolist(), np.split(numbers[order], firsts[1:]), strict=False):
            self._waiting[priority].append(alike)

    def take(self, count: int, is_taken: Array) -> Array:
        parts = [np.empty(0, np.int32)]
        while count and self._waiting:
            best = self._waiting[priority := min(self._waiting)]
            some = best.popleft()
            some = some[~is_taken[some]]
            if len(some) > count:
                best.appendleft(some[count:])
            if not best:
                del self._waiting[priority]
            parts.append(some[:count])
            count -= len(parts[-1])
        taken = np.concatenate(parts)
        is_taken[taken] = True
        return taken


def find_any_solution(graph: StateGraph, max_states: int) -> list[int] | None:
    """The states on some solution."""
    with task("States searched for any solution") as advance, suppress(OutOfTimeError):
        return _first_path(graph, max_states, advance)
    return None


def shortened(graph: StateGraph, path: list[int], max_states: int, lower_bound: int) -> list[int]:
    """The best solution that is found among the states around this one."""
    with task("States searched for a shorter solution") as advance, suppress(OutOfTimeError):
        around = 10_000
        while len(path) - 1 > lower_bound and around <= min(_MOST_AROUND, (max_states - len(graph)) // 4):
            before, path = len(path), _shortest_near(graph, path, around, advance)
            around *= 1 if len(path) < before else 4
    return path


def _first_path(graph: StateGraph, max_states: int, advance: Advance) -> list[int] | None:
    """Two orders take turns. One favours states that seem near and are unlike those seen, and one is weighted A*."""
    parents, depths = np.zeros((2, 0), np.int32)
    is_taken, curious, greedy = np.zeros(0, bool), _Queue(), _Queue()
    batch = np.zeros(1, np.int32)
    while len(batch) and len(graph) < max_states:
        known, edges = len(graph), graph.expand(batch, advance)
        if len(parents) < len(graph):
            parents, depths, is_taken = (np.pad(one, (0, len(graph))) for one in (parents, depths, is_taken))
        new, firsts = np.unique(edges[:, 1], return_index=True)
        new, firsts = new[new >= known], firsts[new >= known]
        parents[new], estimates = edges[firsts, 0], graph.estimates(new)
        depths[new] = depths[parents[new]] + 1
        if not estimates.all():
            path = [int(new[estimates.argmin()])]
            while path[-1]:
                path.append(int(parents[path[-1]]))
            return path[::-1]
        curious.add(new, estimates + _RARITY_WEIGHT * np.log2(1 + graph.familiarities(new)).astype(int))
        greedy.add(new, _GREED * estimates + depths[new])
        share = min(max(len(graph) // 600, 4), 4096)
        batch = np.concatenate([curious.take(2 * share, is_taken), greedy.take(share, is_taken)])
    return None


def _shortest_near(graph: StateGraph, path: list[int], around: int, advance: Advance) -> list[int]:
    edges = graph.surroundings(np.array(path), around, advance)
    moves = graph.moves_to_win(edges)
    onward = edges[moves[edges[:, 1]] == moves[edges[:, 0]] - 1]
    following = np.zeros(len(graph), np.int32)
    following[onward[:, 0]] = onward[:, 1]
    shorter = [0]
    while moves[shorter[-1]]:
        shorter.append(int(following[shorter[-1]]))
    return shorter
