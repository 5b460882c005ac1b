"""Solve: a puzzle's shortest solution, and the mechanics that it needs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from levelscope.features.measures import ChangeMap, Contrast, Measured, MeasureGroup, Measurer
from levelscope.features.subject import Subject, open_subject
from levelscope.lenses.puzzle import design
from levelscope.lenses.puzzle.game import Move, Puzzle
from levelscope.lenses.puzzle.notation import read_moves, write_moves
from levelscope.lenses.puzzle.outcome import MAX_MEGABYTES, MAX_STATES, Limits
from levelscope.lenses.puzzle.solving import MovesCheck, Solution, replay, solve_puzzle
from levelscope.model.field import Field
from levelscope.report.folder import Report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import PathLike, write_atomically
from levelscope.runtime.options import Command, Line, Option, Out, Workers
from levelscope.runtime.pool import worker_count
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import table_lines

PuzzleLike: TypeAlias = Puzzle | PathLike
Names: TypeAlias = str | Sequence[str]
GameName: TypeAlias = Annotated[Any, Option(metavar="FILE.py")]
Forbidden: TypeAlias = Annotated[Names, Option(metavar="MECHANIC", many=True)]
Megabytes: TypeAlias = Annotated[int, Option(metavar="MB")]
Seconds: TypeAlias = Annotated[float | None, Option(metavar="SECONDS")]

_UNUSED_HEADINGS = {
    True: "No level of the game can use these",
    None: "No level was seen to use these, though not every state of every level was searched",
}


@public
def load_puzzle(source: PuzzleLike, *, game: Any = None, level: int | None = None, draft: bool = False) -> Puzzle:
    """Open a puzzle.

    Args:
        source: A file or `FILE#ENTRY`, `example:NAME`, an Anhinga string or link, or a level's own text.
        game: A built-in game's name, your own class, or FILE.py[:Class]. Built-in games are told from the text.
        level: Which level of a collection, from 1.
        draft: Accept a level that cannot be played yet.

    Returns:
        The Puzzle, with its `game` and its `level`.

    Raises:
        InputError: The text is no level of the game. The message gives the line and the column.
    """
    puzzle = open_subject(source, kinds=("puzzle",), game=game, entry=level, draft=draft).puzzle
    assert puzzle is not None
    if source is puzzle and not draft and (flaw := puzzle.game.flaw(puzzle.level)):
        raise InputError(f"{puzzle.name}: {flaw}")
    return puzzle


@public
def solve(
    puzzle: PuzzleLike,
    *,
    game: GameName = None,
    level: int | None = None,
    forbid: Forbidden = (),
    moves: Annotated[Names | None, Option(metavar="TEXT")] = None,
    count: bool = False,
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
        forbid: A mechanic that no move may use, as `mechanics` names them. In PuzzleScript, a rule's line.
        moves: Your own moves, to check against the shortest: RRUL, or 'red RR blue U'.
        count: Count the shortest solutions.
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
    """
    puzzle, limits = playable(puzzle, game, level, forbid), Limits(max_states, max_memory, time_limit)
    own = None if moves is None else read_moves(" ".join(map(str, as_list(moves))), puzzle.game.moves(puzzle.level))
    if gif and Path(gif).suffix.lower() != ".gif":
        raise InputError(f"gif must name a .gif file, not {gif}")
    report = puzzle_report(out, puzzle, limits, forbid=as_list(forbid), moves=moves, count=count)
    solution = solve_puzzle(puzzle, limits, worker_count(jobs), count, own)
    if gif and solution.is_solvable:
        from levelscope.report.puzzle_pictures import solution_gif

        write_atomically(Path(gif), solution_gif(solution))
    elif gif:
        notes = (*solution.notes, "with no solution, there is no GIF")
        solution = replace(solution, puzzle=replace(puzzle, notes=notes))
    return replace(solution, report=_write_solution(report, solution)) if report else solution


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
        time_limit: Give up on a search after this many seconds.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads.

    Returns:
        Mechanics, whose `needed` says for each mechanic True, False, or None where a limit left it open. For
        PuzzleScript, `unused` has the rules that no level of the game was seen to use.

    Raises:
        InputError: The puzzle cannot be read or played, or a setting is out of range.
    """
    puzzle, limits = playable(puzzle, game, level), Limits(max_states, max_memory, time_limit)
    report = puzzle_report(out, puzzle, limits)
    result = design.try_mechanics(puzzle, limits, worker_count(jobs))
    return replace(result, report=_write_mechanics(report, result)) if report else result


@dataclass(frozen=True)
class Export(Brief):
    """The answer of `export`."""

    text: str

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text}


@public
def export(
    puzzle: PuzzleLike,
    *,
    as_anhinga: Annotated[bool, Option("--anhinga")] = False,
    game: GameName = None,
    level: int | None = None,
) -> Export:
    """Write a puzzle as its game's own text, which can be saved and edited.

    Args:
        puzzle: A puzzle file or `FILE#ENTRY`, `example:NAME`, or an Anhinga string or link. From Python, also a Puzzle.
        as_anhinga: Write it as an Anhinga string instead.
        game: Your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        level: Which level of a collection, from 1.

    Returns:
        An Export, with the `text`.

    Raises:
        InputError: The puzzle cannot be read, or does not fit in an Anhinga string.
    """
    puzzle = load_puzzle(puzzle, game=game, level=level, draft=True)
    return Export(puzzle.game.share_string(puzzle.level) + "\n" if as_anhinga else puzzle.text())


def playable(puzzle: PuzzleLike, game: Any = None, level: int | None = None, forbid: Names = ()) -> Puzzle:
    puzzle = load_puzzle(puzzle, game=game, level=level)
    return replace(puzzle, game=puzzle.game.without(as_list(forbid))) if forbid else puzzle


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def has_own_game(given: Mapping[str, Any]) -> bool:
    return ".py" in given.get("game", "")


# The measures


def solution_of(measurer: Measurer) -> Solution:
    return measurer.subject.once(_solution, measurer.settings.max_states)


def _solution(subject: Subject, max_states: int) -> Solution:
    assert subject.puzzle is not None
    return solve_puzzle(playable(subject.puzzle), Limits(max_states), count=True)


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


# The text and the reports


def _solution_text(result: Solution) -> Iterator[Line]:
    yield f"{result.puzzle.name}: {result.summary()}"
    facts: dict[str, object] = {"moves": result.lurd or result.notation or None, "pushes": result.pushes}
    facts |= {"a solution": result.found_moves and _written(result, result.found_moves)}
    facts |= {"density": result.density, "shortest solutions": result.count}
    facts |= {"states searched": f"{result.states:,}", "your moves": result.check and _verdict(result.check)}
    yield from table_lines(None, [(f"  {name}", str(value)) for name, value in facts.items() if value is not None])


def _written(solution: Solution, moves: Sequence[Move]) -> str:
    game, level = solution.puzzle.game, solution.puzzle.level
    return game.lurd(level, moves) or write_moves(moves, game.moves(level))


def _verdict(check: MovesCheck) -> str:
    if check.failed_at:
        return f"move {check.failed_at} cannot be made, or loses the level"
    if not check.wins:
        return f"the level is not won after these {check.length}"
    if check.shorter_by:
        return f"win in {check.length}, but there is a way {check.shorter_by} shorter; move {check.strays_at} leaves it"
    return f"win in {check.length}" + (", and there is no shorter way" if check.shorter_by == 0 else "")


def _mechanics_text(result: design.Mechanics) -> Iterator[Line]:
    yield f"{result.solution.puzzle.name}: {result.solution.summary()}"
    for name, without in result.without.items():
        answer = f"without it, {without.summary()}" + (f": {without.notation}" if without.moves else "")
        answer = "needed" if result.needed[name] else answer
        if not (rule := result.text_of(name)):
            yield f"  {name}: {answer}"
        elif name not in result.unused:
            yield f"  {name}: {rule}"
            yield "    " + ("the solution does not use it" if _is_same(without, result.solution) else answer)
    if not result.without:
        yield "  it has no mechanic that can be forbidden"
    for is_proved, heading in _UNUSED_HEADINGS.items():
        if names := [name for name, sure in result.unused.items() if sure is is_proved]:
            yield f"\n{heading}:"
            yield from (f"  {name}: {result.text_of(name)}" for name in names)


def _is_same(one: Solution, other: Solution) -> bool:
    return one.winning_moves is not None and one.winning_moves == other.winning_moves


class PuzzleReport(Report):
    """The output folder of a puzzle command. Its pictures' library is loaded only when one is drawn."""

    def __init__(self, folder: PathLike, puzzle: Puzzle, settings: dict[str, Any]) -> None:
        super().__init__(folder, [puzzle.path] if puzzle.path else [])
        self._puzzle, self._settings = puzzle, {"game": puzzle.game.name} | settings

    def close(self, command: str, title: str, answer: dict[str, Any]) -> Path:
        self.notes(answer["notes"])
        self.json(f"{command}.json", {"puzzle": self._puzzle.text()} | answer)
        return self.finish(command, f"{title} {self._puzzle.name}", self._settings)


def show_solution(report: Report, solution: Solution, name: str) -> None:
    from levelscope.report.puzzle_pictures import level_png, solution_gif

    if solution.winning_moves is not None:
        report.picture(f"{name}.gif", solution_gif(solution), _written(solution, solution.winning_moves))
    else:
        report.picture("level.png", level_png(solution.puzzle, solution.status, {}), solution.summary())


def puzzle_report(out: PathLike | None, puzzle: Puzzle, limits: Limits, **settings: Any) -> PuzzleReport | None:
    settings |= {"max_states": limits.states, "max_memory": limits.megabytes, "time_limit": limits.seconds}
    return None if out is None else PuzzleReport(out, puzzle, settings)


def _write_solution(report: PuzzleReport, result: Solution) -> Path:
    facts = {"status": result.status, "length": result.length, "pushes": result.pushes, "density": result.density}
    facts |= {"at least": result.lower_bound, "at most": result.upper_bound}
    facts |= {"shortest solutions": result.count, "states searched": result.states}
    report.facts({name: value for name, value in facts.items() if value is not None})
    show_solution(report, result, "solution")
    return report.close("solve", "Solution of", result.to_json())


def _write_mechanics(report: PuzzleReport, result: design.Mechanics) -> Path:
    def label(name: str) -> str:
        return f"{name}: {result.text_of(name)}".removesuffix(": ")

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


COMMANDS = [
    Command(
        solve,
        _solution_text,
        html=preview(lambda report, result: show_solution(report, result, "solution")),
        on_cluster=False,
    ),
    Command(mechanics, _mechanics_text, on_cluster=False),
    Command(export, lambda result: [result.text.rstrip("\n")]),
]
