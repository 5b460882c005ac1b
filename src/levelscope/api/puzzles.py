"""Solve: puzzles."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from levelscope.formats.puzzles import anhinga
from levelscope.lenses.puzzle import design, gradients
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.notation import read_moves
from levelscope.lenses.puzzle.opening import open_puzzle
from levelscope.lenses.puzzle.outcome import MAX_MEGABYTES, MAX_STATES, MAX_STATES_PER_EDIT, Limits
from levelscope.lenses.puzzle.solving import Solution, solve_puzzle
from levelscope.model.puzzles import SnakeLevel
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.files import PathLike, write_atomically
from levelscope.runtime.pool import Jobs, worker_count

if TYPE_CHECKING:
    from levelscope.report.puzzles import PuzzleReport

PuzzleLike: TypeAlias = Puzzle | PathLike
Names: TypeAlias = str | Sequence[str]


def load_puzzle(source: PathLike, *, game: Any = None, level: int | None = None, draft: bool = False) -> Puzzle:
    """Read a file, `example:NAME`, an Anhinga string or link, or a level's own text.

    `game` is "snakebird", "sokoban", your own class, or "FILE.py[:Class]"; the first two are told from the text.
    `level` picks from a Sokoban collection, counting from 1. A `draft` need not be playable yet.
    """
    return open_puzzle(source, game, level, draft)


def solve(
    puzzle: PuzzleLike,
    *,
    game: Any = None,
    level: int | None = None,
    forbid: Names = (),
    moves: Names | None = None,
    count: bool = False,
    max_states: int = MAX_STATES,
    max_memory: int = MAX_MEGABYTES,
    gif: PathLike | None = None,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> Solution:
    """Find a shortest solution, or prove that there is none, or stop at a limit with a lower bound.

    `forbid` names mechanics that no move may use. `moves` are your own, to check against the shortest. `count` counts
    the shortest solutions. `max_memory` is in MB. `gif` is a file for the animation, and `out` a folder for the report.
    """
    puzzle, limits = _playable(puzzle, game, level, forbid), Limits(max_states, max_memory)
    own = None if moves is None else read_moves(" ".join(map(str, _listed(moves))), puzzle.game.moves(puzzle.level))
    if gif and Path(gif).suffix.lower() != ".gif":
        raise InputError(f"gif must name a .gif file, not {gif}")
    report = _report(out, puzzle, limits, forbid=_listed(forbid), moves=moves, count=count)
    solution = solve_puzzle(puzzle, limits, worker_count(jobs), count, own)
    if gif and solution.status == "solved":
        from levelscope.report.puzzle_pictures import solution_gif

        write_atomically(Path(gif), solution_gif(solution))
    elif gif:
        solution = replace(solution, puzzle=replace(puzzle, notes=(*puzzle.notes, "with no solution, there is no GIF")))
    return replace(solution, report=report.solution(solution)) if report else solution


def gradient(
    puzzle: PuzzleLike,
    place: Names = (),
    *,
    game: Any = None,
    level: int | None = None,
    measure: str = "length",
    forbid: Names = (),
    max_states: int = MAX_STATES_PER_EDIT,
    max_memory: int = MAX_MEGABYTES,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> gradients.Gradient:
    """Score the level after placing a tile in each cell in turn.

    `place` is one or more of the game's edits, and all of them by default. `measure` is "length" or "density". The
    limits hold for each edit's search.
    """
    puzzle, limits = _playable(puzzle, game, level, forbid), Limits(max_states, max_memory)
    report = _report(out, puzzle, limits, place=_listed(place), measure=measure, forbid=_listed(forbid))
    result = gradients.whole_gradient(puzzle, _listed(place), measure, limits, jobs)
    return replace(result, report=report.gradient(result)) if report else result


def stream_gradient(
    puzzle: PuzzleLike,
    place: Names = (),
    *,
    game: Any = None,
    level: int | None = None,
    measure: str = "length",
    max_states: int = MAX_STATES_PER_EDIT,
    max_memory: int = MAX_MEGABYTES,
    jobs: Jobs = None,
) -> Generator[list[gradients.Edit], None, None]:
    """Yield `gradient`'s cells as they are ready, outward from the player's row. Close it to cancel the rest."""
    limits = Limits(max_states, max_memory)
    result = gradients.begin_gradient(_playable(puzzle, game, level), _listed(place), measure, limits)
    with closing(gradients.fill_gradient(result, jobs)) as ready:
        yield from map(result.edits, ready)


def mechanics(
    puzzle: PuzzleLike,
    *,
    max_states: int = MAX_STATES,
    max_memory: int = MAX_MEGABYTES,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> design.Mechanics:
    """Solve a Snakebird level with each of its mechanics forbidden, to see which it needs."""
    puzzle, limits = _playable(puzzle), Limits(max_states, max_memory)
    report = _report(out, puzzle, limits)
    result = design.try_mechanics(puzzle, limits, worker_count(jobs))
    return replace(result, report=report.mechanics(result)) if report else result


def tune(
    puzzle: PuzzleLike,
    edits: int = 1,
    *,
    easier: bool = False,
    place: Names = (),
    game: Any = None,
    level: int | None = None,
    measure: str = "length",
    max_states: int = MAX_STATES_PER_EDIT,
    max_memory: int = MAX_MEGABYTES,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> design.Tuning:
    """Make the single edit that raises the measure most, or with `easier` lowers it most, `edits` times over."""
    require_range("edits", edits, 1, 1000)
    puzzle, limits = _playable(puzzle, game, level), Limits(max_states, max_memory)
    report = _report(out, puzzle, limits, edits=edits, easier=easier, place=_listed(place), measure=measure)
    result = design.tune_puzzle(puzzle, edits, not easier, _listed(place), measure, limits, jobs)
    return replace(result, report=report.tuning(result)) if report else result


def trim(
    puzzle: PuzzleLike,
    *,
    game: Any = None,
    level: int | None = None,
    max_states: int = MAX_STATES_PER_EDIT,
    max_memory: int = MAX_MEGABYTES,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> design.Trimming:
    """Find the tiles that can go without changing the solution's length."""
    puzzle, limits = _playable(puzzle, game, level), Limits(max_states, max_memory)
    report = _report(out, puzzle, limits)
    result = design.trim_puzzle(puzzle, limits, jobs)
    return replace(result, report=report.trimming(result)) if report else result


@dataclass(frozen=True)
class Export:
    """The answer of `export`."""

    text: str

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text}


def export(puzzle: PuzzleLike, *, as_anhinga: bool = False, level: int | None = None) -> Export:
    """A puzzle as its game's text picture, or as an Anhinga string."""
    puzzle = puzzle if isinstance(puzzle, Puzzle) else open_puzzle(puzzle, None, level, draft=True)
    if not as_anhinga:
        return Export(puzzle.text())
    if not isinstance(puzzle.level, SnakeLevel):
        raise InputError(f"only a Snakebird level can be an Anhinga string, and this is {puzzle.game.name}")
    return Export(anhinga.write(puzzle.level) + "\n")


def _playable(puzzle: PuzzleLike, game: Any = None, level: int | None = None, forbid: Names = ()) -> Puzzle:
    if not isinstance(puzzle, Puzzle):
        puzzle = open_puzzle(puzzle, game, level)
    elif flaw := puzzle.game.flaw(puzzle.level):
        raise InputError(f"{puzzle.name}: {flaw}")
    return replace(puzzle, game=puzzle.game.without(_listed(forbid))) if forbid else puzzle


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _report(out: PathLike | None, puzzle: Puzzle, limits: Limits, **settings: Any) -> "PuzzleReport | None":
    if out is None:
        return None
    from levelscope.report.puzzles import PuzzleReport

    return PuzzleReport(out, puzzle, settings | {"max_states": limits.states, "max_memory": limits.megabytes})
