"""From a search to an answer: the first shortest solution, its density, their number, and a check of given moves."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.lenses.puzzle.any_solution import find_any_solution, shortened
from levelscope.lenses.puzzle.game import Drawing, Move, Puzzle, State
from levelscope.lenses.puzzle.graph import OutOfTimeError, StateGraph
from levelscope.lenses.puzzle.notation import write_moves
from levelscope.lenses.puzzle.outcome import EXACT_SHARE, Limits, Outcome, Status
from levelscope.lenses.puzzle.playing import Things
from levelscope.lenses.puzzle.ways import (
    Changes,
    Way,
    change_between,
    changes_along,
    gathered,
    most_different,
    with_change,
)
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted

MOST_WAYS, _MOST_WAY_STATES = 50, 300  # That are followed through one state, and at one depth.
_SMALL_LEVEL = 20_000  # States.
_LEAST_QUICK_STATES, _MOST_QUICK_STATES = 100_000, 20_000_000


@dataclass(frozen=True)
class MovesCheck:
    """What became of a designer's own moves. Moves are numbered from 1."""

    wins: bool
    length: int  # The moves played, up to the win or the failure.
    failed_at: int | None  # The move that could not be made, or that lost.
    shorter_by: int | None  # For winning moves, how many a shortest solution saves.
    strays_at: int | None  # The first move that is part of no shortest solution.


@dataclass(frozen=True)
class Solution(Brief):
    """The answer of `solve`. `length`, `moves` and `density` are None unless the status is "solved".

    Where only some solution was asked for, `moves` is that solution, and `length` and `density` are None.
    """

    puzzle: Puzzle
    status: Status
    states: int
    length: int | None = None
    moves: tuple[Move, ...] | None = None
    density: int | None = None
    lower_bound: int | None = None  # At a limit: no solution is shorter than this.
    stopped_by: str | None = None
    count: int | None = None
    check: MovesCheck | None = None
    report: Path | None = None
    found_moves: tuple[Move, ...] | None = None  # At a limit: a solution that may not be the shortest.
    ways: tuple[Way, ...] = ()  # If they were asked for, solutions that really differ. The first is `moves`.
    shortest_ways: int | None = None  # How many of the shortest really differ, or None if too many to count.
    own_way: int | None = None  # Which of the `ways` does the same as the designer's own moves, from 1.

    @property
    def notes(self) -> tuple[str, ...]:
        return self.puzzle.notes

    @property
    def upper_bound(self) -> int | None:
        """At a limit, the length of `found_moves`."""
        return None if self.found_moves is None else len(self.found_moves)

    @property
    def winning_moves(self) -> tuple[Move, ...] | None:
        """The best solution that is known, shortest or not."""
        return self.found_moves if self.moves is None else self.moves

    @property
    def is_solvable(self) -> bool | None:
        """None where a limit leaves it open."""
        return self.winning_moves is not None or (None if self.status == "limit" else False)

    @property
    def notation(self) -> str:
        """The moves as short text, such as `red RRU blue L`."""
        return write_moves(self.moves or (), self.puzzle.game.moves(self.puzzle.level))

    @property
    def lurd(self) -> str | None:
        """In Sokoban, a letter for each of `moves`, which is a capital for a push."""
        return None if self.moves is None else self.puzzle.game.lurd(self.puzzle.level, self.moves)

    def written(self, moves: Sequence[Move] | None = None) -> str:
        """Some moves, or else the winning ones, as the game's players write them."""
        game, level = self.puzzle.game, self.puzzle.level
        moves = self.winning_moves or () if moves is None else moves
        return game.lurd(level, moves) or write_moves(moves, game.moves(level))

    @property
    def pushes(self) -> int | None:
        return None if (lurd := self.lurd) is None else sum(map(str.isupper, lurd))

    def scenes(self) -> list[Drawing]:
        """What to draw at the start and after each of the winning moves."""
        states = replay(self.puzzle, self.winning_moves or ())
        return [self.puzzle.game.scene(self.puzzle.level, state) for state in states]

    def summary(self) -> str:
        if self.status == "solved" and self.length is None:
            return f"solvable, in at most {counted(self.upper_bound or 0, 'move')}"
        if self.status != "limit":
            return "unsolvable" if self.length is None else f"solved in {counted(self.length, 'move')}"
        reached = f"stopped at the limit on {self.stopped_by}"
        if self.upper_bound is None:
            return f"{reached}; a solution, if there is one, has at least {self.lower_bound} moves"
        if self.upper_bound == self.lower_bound:
            return f"solvable, in {counted(self.upper_bound, 'move')} and no fewer; {reached}"
        return f"solvable, in {self.lower_bound} to {self.upper_bound} moves; {reached}"

    def to_json(self) -> dict[str, Any]:
        moves = None if self.moves is None else list(map(str, self.moves))
        answer: dict[str, Any] = {"status": self.status, "length": self.length, "moves": moves}
        answer |= {"density": self.density, "states": self.states, "lower_bound": self.lower_bound}
        extras: dict[str, Any] = {"stopped_by": self.stopped_by, "count": self.count}
        extras |= {"check": self.check and asdict(self.check)}
        extras |= {"upper_bound": self.upper_bound, "lurd": self.lurd, "pushes": self.pushes}
        extras |= {"found_moves": self.found_moves and list(map(str, self.found_moves))}
        ways = [
            {"moves": list(map(str, way.moves)), "length": len(way.moves), "without": way.without} for way in self.ways
        ]
        extras |= {"ways": ways or None, "shortest_ways": self.shortest_ways, "own_way": self.own_way}
        notes = {"notes": list(self.puzzle.notes)}
        return answer | {key: value for key, value in extras.items() if value is not None} | notes


def solve_puzzle(
    puzzle: Puzzle,
    limits: Limits,
    threads: int = 1,
    count: bool = False,
    own_moves: Sequence[Move] | None = None,
    ways: int = 0,
) -> Solution:
    if not limits.seconds_left():
        return Solution(puzzle, "limit", 0, lower_bound=0, stopped_by="time")
    limits = limits.started()
    outcome = puzzle.game.search(puzzle.level, limits.share(EXACT_SHARE), all_paths=True, threads=threads)
    puzzle = replace(puzzle, game=outcome.game or puzzle.game, notes=(*dict.fromkeys(puzzle.notes + outcome.notes),))
    solution, on_path = Solution(puzzle, outcome.status, outcome.states), outcome.on_path or {}
    if outcome.status == "solved":
        solution = solved_from(puzzle, outcome, ways)
    elif outcome.status == "limit":
        found_moves, _ = _first_moves(puzzle, on_path) if on_path else _some_moves(puzzle, limits, outcome.moves)
        solution = replace(solution, lower_bound=outcome.moves, stopped_by=outcome.stopped_by, found_moves=found_moves)
        on_path = {}  # It may lack some shortest solutions, so no move can be said to stray.
    if count and outcome.status != "limit":
        solution = replace(solution, count=_count(puzzle, outcome.moves, on_path) if outcome.status == "solved" else 0)
    return solution if own_moves is None else replace(solution, check=_check(solution, own_moves, on_path))


def solved_from(puzzle: Puzzle, outcome: Outcome, ways: int = 0) -> Solution:
    """From a search that solved the level, and found all its shortest paths."""
    puzzle, on_path = replace(puzzle, game=outcome.game or puzzle.game), outcome.on_path or {}
    moves, states = _first_moves(puzzle, on_path)
    solution = Solution(puzzle, "solved", outcome.states, len(moves), moves, _density(puzzle, moves, states))
    if not ways:
        return solution
    found, is_all = _shortest_ways(puzzle, len(moves), on_path)
    chosen = most_different([way_of(puzzle, moves), *found], ways)
    return replace(solution, ways=tuple(chosen), shortest_ways=len(found) if is_all else None)


def way_of(puzzle: Puzzle, moves: Sequence[Move], without: str | None = None) -> Way:
    return Way(tuple(moves), gathered(changes_along(puzzle, replay(puzzle, moves))), without)


def _shortest_ways(puzzle: Puzzle, length: int, on_path: Mapping[Hashable, int]) -> tuple[list[Way], bool]:
    """One for each set of changes that a shortest solution makes, and whether those are all."""
    game, level, is_all = puzzle.game, puzzle.level, True
    start = game.start(level)
    layer: list[tuple[State, Things, dict[Changes, tuple[Move, ...]]]] = [
        (start, game.things(level, start), {frozenset(): ()})
    ]
    with task("Comparing solutions", length) as advance:
        for depth in range(length):
            following: dict[Hashable, tuple[State, Things, dict[Changes, tuple[Move, ...]]]] = {}
            for state, things, ways in layer:
                for move, child in _best_moves(puzzle, state, depth, on_path):
                    after = game.things(level, child)
                    known = following.setdefault(game.identity(child), (child, after, {}))[2]
                    for changes, moves in ways.items():
                        known.setdefault(with_change(changes, change_between(things, after)), (*moves, move))
            layer = [
                (state, things, dict(islice(ways.items(), MOST_WAYS))) for state, things, ways in following.values()
            ]
            is_all &= len(layer) <= _MOST_WAY_STATES and all(len(one[2]) <= MOST_WAYS for one in following.values())
            del layer[_MOST_WAY_STATES:]
            advance(1)
    found = {changes: Way(moves, changes) for *_, ways in layer for changes, moves in ways.items()}
    return list(found.values()), is_all


def solve_somehow(
    puzzle: Puzzle, limits: Limits, threads: int = 1, own_moves: Sequence[Move] | None = None
) -> Solution:
    """Look only for some solution. The exact search settles a small level first, and at last one that has none."""
    limits = limits.started()
    outcome = puzzle.game.search(puzzle.level, replace(limits, states=min(limits.states, _SMALL_LEVEL)), all_paths=True)
    moves, states = None, 0
    if outcome.status == "limit":
        moves, states = _some_moves(replace(puzzle, game=outcome.game or puzzle.game), limits, None)
        if moves is None:
            outcome = puzzle.game.search(puzzle.level, limits, True, threads)
    puzzle = replace(puzzle, game=outcome.game or puzzle.game, notes=(*dict.fromkeys(puzzle.notes + outcome.notes),))
    solution = Solution(puzzle, outcome.status, outcome.states + states, stopped_by=outcome.stopped_by)
    if outcome.status == "solved":
        moves = _first_moves(puzzle, outcome.on_path or {})[0]
    if moves is not None:
        solution = replace(solution, status="solved", moves=moves, found_moves=moves, stopped_by=None)
    solution = replace(solution, lower_bound=None if outcome.status == "unsolvable" else outcome.moves)
    return solution if own_moves is None else replace(solution, check=_check(solution, own_moves, {}))


def _some_moves(puzzle: Puzzle, limits: Limits, lower_bound: int | None) -> tuple[tuple[Move, ...] | None, int]:
    """Some solution, and the states that were searched. Given a `lower_bound`, it is shortened towards that."""
    game, level = puzzle.game, puzzle.level
    graph = game.graph(level, is_guided=True)
    graph.deadline = limits.deadline()
    most = min(max(limits.states, _LEAST_QUICK_STATES), _MOST_QUICK_STATES, graph.states_within(limits.megabytes))
    own_search = game.quick_solution(level, replace(limits, states=most), graph.deadline)
    moves, states = own_search or (None, 0)
    path = None if own_search else find_any_solution(graph, most)
    if lower_bound is not None:
        with suppress(OutOfTimeError):
            path = numbers_along(puzzle, moves, graph) if moves else path
        path = path and shortened(graph, path, most, lower_bound)
    if path and (moves is None or len(path) - 1 < len(moves)):
        moves = list(_first_moves(puzzle, {state: depth for depth, state in enumerate(graph.identities(path))})[0])
    return None if moves is None else tuple(moves), max(states, len(graph))


def numbers_along(puzzle: Puzzle, moves: Sequence[Move], graph: StateGraph) -> list[int]:
    """The graph's number for the start, and for the state after each move."""
    path = [0]
    for state in replay(puzzle, moves)[1:]:
        children = graph.expand(np.array(path[-1:]), lambda _states: None)[:, 1].tolist()
        path.append(children[graph.identities(children).index(puzzle.game.identity(state))])
    return path


def _first_moves(puzzle: Puzzle, on_path: Mapping[Hashable, int]) -> tuple[tuple[Move, ...], list[State]]:
    """The first solution through these states, and the states that it passes, the start included."""
    moves, states = [], [puzzle.game.start(puzzle.level)]
    for depth in range(max(on_path.values())):
        move, state = next(_best_moves(puzzle, states[-1], depth, on_path))
        moves.append(move)
        states.append(state)
    return tuple(moves), states


def replay(puzzle: Puzzle, moves: Sequence[Move]) -> list[State]:
    """The start and the state after each move, until the level is won or a move fails."""
    game, level = puzzle.game, puzzle.level
    states = [game.start(level)]
    for move in moves:
        if game.won(level, states[-1]) or (state := game.step(level, states[-1], move)) is None:
            break
        states.append(state)
    return states


def _best_moves(
    puzzle: Puzzle, state: State, depth: int, on_path: Mapping[Hashable, int]
) -> Iterator[tuple[Move, State]]:
    """The moves that keep to a shortest solution, in the game's order, and where each leads."""
    game, level = puzzle.game, puzzle.level
    for move in game.moves(level):
        child = game.step(level, state, move)
        if child is not None and on_path.get(game.identity(child)) == depth + 1:
            yield move, child


def _count(puzzle: Puzzle, length: int, on_path: Mapping[Hashable, int]) -> int:
    layer = [(puzzle.game.start(puzzle.level), 1)]
    with task("Counting solutions", length) as advance:
        for depth in range(length):
            following: dict[Hashable, tuple[State, int]] = {}
            for state, ways in layer:
                for _, child in _best_moves(puzzle, state, depth, on_path):
                    identity = puzzle.game.identity(child)
                    following[identity] = child, ways + following.get(identity, (child, 0))[1]
            layer = list(following.values())
            advance(1)
    return sum(ways for _, ways in layer)


def _density(puzzle: Puzzle, moves: Sequence[Move], states: Sequence[State]) -> int | None:
    """The most times that one head comes to rest on one cell. A piece that waits for another is not counted again."""
    visits = Counter[tuple[str, Any]]()
    before: dict[str, Any] = {}
    for move, state in zip([None, *moves], states, strict=True):
        heads = puzzle.game.heads(puzzle.level, state)
        steered = [move.piece] if move and move.piece else heads if len(heads) == 1 else []
        visits.update((name, at) for name, at in heads.items() if name in steered or before.get(name) != at)
        before = heads
    return max(visits.values(), default=None)


def _check(solution: Solution, moves: Sequence[Move], on_path: Mapping[Hashable, int]) -> MovesCheck:
    game, states = solution.puzzle.game, replay(solution.puzzle, moves)
    wins, played = game.won(solution.puzzle.level, states[-1]), len(states) - 1
    strays = (
        depth for depth in range(1, len(states)) if on_path and on_path.get(game.identity(states[depth])) != depth
    )
    return MovesCheck(
        wins,
        played,
        failed_at=played + 1 if not wins and played < len(moves) else None,
        shorter_by=played - solution.length if wins and solution.length is not None else None,
        strays_at=next(strays, None),
    )
