"""Mechanics: which of its game's mechanics a puzzle needs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from levelscope.features.puzzles import GameName, Megabytes, PuzzleLike, Seconds, playable
from levelscope.lenses.puzzle import design
from levelscope.lenses.puzzle.outcome import MAX_MEGABYTES, MAX_STATES, Limits
from levelscope.lenses.puzzle.solving import Solution, solve_puzzle
from levelscope.report.puzzle_report import PuzzleReport, puzzle_report, show_solution
from levelscope.runtime.arguments import public
from levelscope.runtime.options import Command, Line, Out, Workers
from levelscope.runtime.pool import worker_count

_UNUSED_HEADINGS = {
    True: "No level of the game can use these",
    None: "No level was seen to use these, though not every state of every level was searched",
}


@public
def mechanics(
    puzzle: PuzzleLike,
    *,
    game: GameName = None,
    level: int | None = None,
    max_states: int = MAX_STATES,
    max_memory: Megabytes = MAX_MEGABYTES,
    time_limit: Seconds = None,
    out: Out = None,
    jobs: Workers = None,
) -> design.Mechanics:
    """Solve a level with each of its mechanics forbidden in turn, to see which it needs.

    Args:
        puzzle: A puzzle file or `FILE#ENTRY`, `example:NAME`, or an Anhinga string or link. From Python, also a Puzzle.
        game: Your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        level: Which level of a collection, from 1.
        max_states: Give up on a search after this many states.
        max_memory: Give up on a search that needs more than this many MB.
        time_limit: Stop after this many seconds in all. What is not decided by then is unknown.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads.

    Returns:
        Mechanics, whose `needed` says for each mechanic True, False, or None where a limit left it open. For
        PuzzleScript, `unused` has those that no level of the game was seen to use.

    Raises:
        InputError: The puzzle cannot be read or played, or a setting is out of range.

    Example:
        >>> levelscope.mechanics("example:wormhole").needed
        {'teleporters': True, 'standing-on-fruit': False}
    """
    puzzle, limits = playable(puzzle, game, level), Limits(max_states, max_memory, time_limit)
    report = puzzle_report(out, puzzle, limits)
    limits = limits.started()
    result = design.try_mechanics(solve_puzzle(puzzle, limits, worker_count(jobs)), limits, worker_count(jobs))
    return replace(result, report=_write_mechanics(report, result)) if report else result


def _mechanics_text(result: design.Mechanics) -> Iterator[Line]:
    yield f"{result.solution.puzzle.name}: {result.solution.summary()}"
    for name, without in result.without.items():
        answer = f"without it, {without.summary()}" + (f": {without.written()}" if without.winning_moves else "")
        answer = "needed" if result.needed[name] else answer
        if not (rule := result.text_of(name)):
            yield f"  {name}: {answer}"
        elif name not in result.unused:
            yield f"  {result.label(name)}: {rule}"
            yield "    " + ("the solution does not use it" if _is_same(without, result.solution) else answer)
    if not result.without:
        yield "  it has no mechanic that can be forbidden"
    for is_proved, heading in _UNUSED_HEADINGS.items():
        if names := [name for name, sure in result.unused.items() if sure is is_proved]:
            yield f"\n{heading}:"
            yield from (f"  {result.label(name)}: {result.text_of(name)}" for name in names)


def _is_same(one: Solution, other: Solution) -> bool:
    return one.winning_moves is not None and one.winning_moves == other.winning_moves


def _write_mechanics(report: PuzzleReport, result: design.Mechanics) -> Path:
    def label(name: str) -> str:
        return f"{result.label(name)}: {result.text_of(name)}".removesuffix(": ")

    rows = [(label(name), result.needed[name], one.summary()) for name, one in result.without.items()]
    report.table(rows, ["mechanic", "needed", "without it"])
    if result.unused:
        report.table(
            [(label(name), bool(sure)) for name, sure in result.unused.items()], ["not used in any level", "proved"]
        )
    show_solution(report, result.solution, "solution")
    for name, solution in result.without.items():
        if solution.is_solvable and not _is_same(solution, result.solution):
            report.heading(f"Without {label(name)}")
            show_solution(report, solution, f"without-{name.replace(' ', '-')}")
    return report.close("mechanics", "Mechanics of", result.to_json())


COMMANDS = [Command(mechanics, _mechanics_text, on_cluster=False)]
