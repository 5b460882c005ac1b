"""Solutions that really differ: in what is done to the board, and not in its order or the walking between."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from levelscope.lenses.puzzle.game import Move, Puzzle, State
from levelscope.lenses.puzzle.playing import Things

Change: TypeAlias = tuple[Things, Things]  # What one move took off the board, and what it put there.
Changes: TypeAlias = frozenset[tuple[Change, int]]  # Each with how often it was made.


class Way(NamedTuple):
    """One solution, which stands for all that make the same changes."""

    moves: tuple[Move, ...]
    changes: Changes
    without: str | None = None  # For one that is longer than the shortest, the mechanic that it does without.


def changes_along(puzzle: Puzzle, states: Iterable[State]) -> list[Change | None]:
    """For each move, its change, or None if it is only walking."""
    boards = (puzzle.game.things(puzzle.level, state) for state in states)
    return [change_between(before, after) for before, after in pairwise(boards)]


def change_between(before: Things, after: Things) -> Change | None:
    return None if before == after else (before - after, after - before)


def gathered(changes: Iterable[Change | None]) -> Changes:
    return frozenset(Counter(filter(None, changes)).items())


def with_change(changes: Changes, change: Change | None) -> Changes:
    return changes if change is None else gathered([*Counter(dict(changes)).elements(), change])


def most_different(ways: Sequence[Way], count: int) -> list[Way]:
    """The first, and then each time the one that is least like any that is chosen."""
    chosen, rest = list(ways[:1]), {way.changes: way for way in reversed(ways[1:]) if way.changes != ways[0].changes}
    distances: dict[Hashable, int] = {}
    while rest and len(chosen) < count:
        for changes in rest:
            distance = len(changes ^ chosen[-1].changes)
            distances[changes] = min(distance, distances.get(changes, distance))
        chosen.append(rest.pop(max(reversed(rest), key=distances.__getitem__)))
    return chosen
