"""A level's states as a numbered graph, which grows wherever its user chooses to look."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from levelscope.lenses.puzzle.clock import clock
from levelscope.runtime.arrays import Array
from levelscope.runtime.progress import Advance


class OutOfTimeError(Exception):
    pass


class StateGraph(ABC):
    """States are numbered as they are found, and the start is 0."""

    bytes_per_state: int
    deadline = math.inf  # By the `clock`. Past it, `expand` raises OutOfTimeError.

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def estimates(self, numbers: Array) -> Array:
        """For each state, a guess at the moves still needed, which is 0 only for a win."""

    @abstractmethod
    def identities(self, numbers: Sequence[int]) -> list[Hashable]:
        """As `Game.identity` gives them."""

    def states_within(self, megabytes: int) -> int:
        return megabytes * 2**20 // self.bytes_per_state

    def familiarities(self, numbers: Array) -> Array:
        """For each state, how often its rarest part was in the states asked about before that had the same estimate."""
        return np.zeros(len(numbers), int)

    @abstractmethod
    def _edges(self, numbers: Array) -> Iterator[Array]:
        """`expand`'s rows, a few at a time."""

    def expand(self, numbers: Array, advance: Advance) -> Array:
        """A row of parent and child for each move from these states, in order."""
        parts, known = [np.empty((0, 2), np.int32)], len(self)
        for part in self._edges(numbers):
            parts.append(part)
            advance(len(self) - known)
            known = len(self)
            if clock.now() > self.deadline:
                raise OutOfTimeError
        return np.concatenate(parts)

    def surroundings(self, numbers: Array, size: int, advance: Advance) -> Array:
        """The edges of these states, and then of those nearest to them, until `size` are expanded or none is left.

        Each state that was expanded has an edge to itself, which tells one with no moves from one that was not tried.
        """
        edges, is_seen, layer = [], np.zeros(len(self), bool), np.unique(numbers)
        size = max(size, len(layer))
        while len(layer) and size:
            is_seen[layer] = True
            edges.append(np.stack([layer[:size]] * 2, axis=1).astype(np.int32))
            edges.append(self.expand(layer[:size], advance))
            size -= len(layer[:size])
            if len(is_seen) < len(self):
                is_seen = np.concatenate([is_seen, np.zeros(len(self), bool)])
            children = edges[-1][:, 1]
            layer = np.unique(children[~is_seen[children]])
        return np.concatenate(edges)

    def moves_to_win(self, edges: Array) -> Array:
        """For each state, the fewest moves to a win along these edges, or -1 if they lead to none."""
        by_child = edges[np.argsort(edges[:, 1])]
        firsts = np.searchsorted(by_child[:, 1], np.arange(len(self) + 1))
        moves, layer = np.full(len(self), -1, np.int32), np.flatnonzero(self.estimates(np.arange(len(self))) == 0)
        for distance in range(len(self)):
            if not len(layer):
                break
            moves[layer] = distance
            counts = firsts[layer + 1] - firsts[layer]
            parents = by_child[np.arange(counts.sum()) + np.repeat(firsts[layer + 1] - counts.cumsum(), counts), 0]
            layer = np.unique(parents[moves[parents] < 0])
        return moves
