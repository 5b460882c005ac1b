"""Solve: a puzzle's shortest solution, and the measures that come from it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from levelscope.features.measures import ChangeMap, Contrast, Measured, MeasureGroup, Measurer
from levelscope.features.puzzles import (
    GameName,
    MechanicNames,
    Megabytes,
    OwnMoves,
    PuzzleLike,
    Seconds,
    as_list,
    own_moves_in,
    playable,
)
from levelscope.features.subject import Subject
from levelscope.lenses.puzzle.design import solve_without, with_other_ways
from levelscope.lenses.puzzle.outcome import MAX_MEGABYTES, MAX_STATES, Limits
from levelscope.lenses.puzzle.solving import MOST_WAYS, MovesCheck, Solution, replay, solve_puzzle, solve_somehow
from levelscope.model.field import Field
from levelscope.report.folder import preview
from levelscope.report.puzzle_report import (
    PuzzleReport,
    puzzle_report,
    show_solution,
    show_ways,
    way_words,
    ways_summary,
)
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.files import PathLike, write_atomically
from levelscope.runtime.notes import about, setting
from levelscope.runtime.options import Command, Line, Option, Out, Workers
from levelscope.runtime.pool import worker_count
from levelscope.runtime.wording import table_lines


@public
def solve(
    puzzle: PuzzleLike,
    *,
    game: GameName = None,
    level: int | None = None,
    forbid: MechanicNames = (),
    moves: OwnMoves = None,
    count: bool = False,
    ways: int = 0,
    any: bool = False,
    max_states: int = MAX_STATES,
    max_memory: Megabytes = MAX_MEGABYTES,
    time_limit: Seconds = None,
    gif: Annotated[PathLike | None, Option(metavar="FILE")] = None,
    out: Out = None,
    jobs: Workers = None,
) -> Solution:
    """Find a shortest solution, or prove that there is none, or stop at a limit with bounds on its length.

    Args:
        puzzle: A puzzle file or `FILE#ENTRY`, `example:NAME`, or an Anhinga string or link. From Python, also a Puzzle.
        game: Your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        level: Which level of a collection, from 1.
        forbid: A mechanic that no move may use, as `mechanics` names them. In PuzzleScript, also a rule's line.
        moves: Your own moves, to check against the shortest: RRUL, or 'red RR blue U'.
        count: Count the shortest solutions.
        ways: Show up to this many solutions that differ in what is done to the board.
        any: Look only for some solution, which is far quicker, and not for the shortest.
        max_states: Give up on the search after this many states.
        max_memory: Give up on the search that needs more than this many MB.
        time_limit: Give up after this many seconds, of which the last quarter goes to finding any solution.
        gif: A file for an animation of the solution.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads.

    Returns:
        A Solution, whose `status` is "solved", "unsolvable" or "limit", and whose `length` is in moves.

    Raises:
        InputError: The puzzle cannot be read or played, or a setting is out of range.

    Example:
        >>> solution = levelscope.solve("example:thorn-bridge")
        >>> solution.status, solution.length
        ('solved', 15)
    """
    puzzle, limits = playable(puzzle, game, level, forbid), Limits(max_states, max_memory, time_limit)
    own = own_moves_in(puzzle, moves)
    require_range("ways", ways, 0, MOST_WAYS)
    if any and (count or ways):
        raise InputError(
            setting(any=True) + " does not look for the shortest solutions, so it cannot count or compare them"
        )
    if gif and Path(gif).suffix.lower() != ".gif":
        raise InputError(f"gif must name a .gif file, not {gif}")
    report = puzzle_report(out, puzzle, limits, forbid=as_list(forbid), moves=moves, count=count, ways=ways, any=any)
    limits, threads = limits.started(), worker_count(jobs)
    solution = (
        solve_somehow(puzzle, limits, threads, own) if any else solve_puzzle(puzzle, limits, threads, count, own, ways)
    )
    if ways:
        names = puzzle.game.mechanics(puzzle.level)
        bypasses = ((name, solve_without(solution, name, limits, threads)) for name in names)
        solution = with_other_ways(solution, bypasses, ways, own)
    if gif and solution.is_solvable:
        from levelscope.report.puzzle_pictures import solution_gif

        write_atomically(Path(gif), solution_gif(solution))
    elif gif:
        notes = (*solution.notes, about("file", "with no solution, there is no GIF"))
        solution = replace(solution, puzzle=replace(puzzle, notes=notes))
    return replace(solution, report=_write_solution(report, solution)) if report else solution


# The measures


def solution_of(measurer: Measurer) -> Solution:
    return measurer.subject.once(_solution, measurer.settings.max_states, measurer.settings.forbid)


def _solution(subject: Subject, max_states: int, forbid: tuple[str, ...]) -> Solution:
    assert subject.puzzle is not None
    return solve_puzzle(playable(subject.puzzle, forbid=forbid), Limits(max_states), count=True)


def _measure(measurer: Measurer) -> Measured:
    found = solution_of(measurer)
    if found.status == "limit":
        known = {"solvable": True} if found.is_solvable else {}
        return Measured(known, found.notes, "the search reached max_states", found)
    values = {"solvable": found.status == "solved", "moves": found.length, "density": found.density}
    reason = "its game does not keep track of that" if found.status == "solved" else "it is unsolvable"
    return Measured(values | {"solutions": found.count, "pushes": found.pushes}, found.notes, reason, found)


def _compare(old: Measured, new: Measured) -> Contrast:
    contrast = Contrast(
        maps=[ChangeMap("Visits in the shortest solution", _visits(new.detail).less(_visits(old.detail)), 1)]
    )
    solvable = old.detail.is_solvable, new.detail.is_solvable
    if solvable == (True, False):
        contrast.broken.append("the puzzle can no longer be solved.")
    elif solvable == (False, True):
        contrast.mended.append("the puzzle can now be solved.")
    return contrast


def _visits(solution: Solution) -> Field:
    puzzle = solution.puzzle
    states = replay(puzzle, solution.moves) if solution.moves else []
    visits = Counter(cell for state in states for cell in puzzle.game.heads(puzzle.level, state).values())
    return Field.on_tiles("visits", list(visits), list(visits.values()))


MEASURES = [
    MeasureGroup(
        "solutions",
        "puzzle",
        {
            "solvable": "Whether the puzzle has a solution.",
            "moves": "The length of a shortest solution.",
            "density": "The most times that one head comes to rest on one cell in the first shortest solution.",
            "solutions": "How many shortest solutions there are.",
            "pushes": "In Sokoban, how many moves of the first shortest solution push a box.",
        },
        _measure,
        _compare,
        why_unfinishable=lambda measurer: (
            "it is unsolvable" if _measure(measurer).detail.status == "unsolvable" else None
        ),
    )
]


# The text and the report


def _solution_text(result: Solution) -> Iterator[Line]:
    yield f"{result.puzzle.name}: {result.summary()}"
    facts: dict[str, object] = {"moves": result.lurd or result.notation or None, "pushes": result.pushes}
    facts |= {"a solution": result.written() if result.found_moves and not result.moves else None}
    facts |= {"density": result.density, "shortest solutions": result.count}
    facts |= {"states searched": f"{result.states:,}", "your moves": result.check and _verdict(result.check)}
    yield from table_lines(None, [(f"  {name}", str(value)) for name, value in facts.items() if value is not None])
    if result.ways:
        yield "\n" + ways_summary(result)
        for number, way in enumerate(result.ways, 1):
            yield f"  {number}. {way_words(result, way)}"


def _verdict(check: MovesCheck) -> str:
    if check.failed_at:
        return f"move {check.failed_at} cannot be made, or loses the level"
    if not check.wins:
        return f"the level is not won after these {check.length}"
    if check.shorter_by:
        return f"win in {check.length}, but there is a way {check.shorter_by} shorter; move {check.strays_at} leaves it"
    return f"win in {check.length}" + (", and there is no shorter way" if check.shorter_by == 0 else "")


def _write_solution(report: PuzzleReport, result: Solution) -> Path:
    facts = {"status": result.status, "length": result.length, "pushes": result.pushes, "density": result.density}
    facts |= {"at least": result.lower_bound, "at most": result.upper_bound}
    facts |= {"shortest solutions": result.count, "states searched": result.states}
    report.facts({name: value for name, value in facts.items() if value is not None})
    show_solution(report, result, "solution")
    show_ways(report, result)
    return report.close("solve", "Solution of", result.to_json())


COMMANDS = [
    Command(
        solve,
        _solution_text,
        html=preview(lambda report, result: show_solution(report, result, "solution")),
        on_cluster=False,
    )
]
