"""Design gradients: what each single edit does to a puzzle, and the edits that tune or trim it."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from levelscope.features import puzzles
from levelscope.features.puzzles import GameName, Locks, MechanicNames, Megabytes, Names, PuzzleLike, Seconds
from levelscope.lenses.puzzle import design, gradients
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.locks import locked_cells
from levelscope.lenses.puzzle.outcome import MAX_MEGABYTES, MAX_STATES_PER_EDIT, Limits
from levelscope.report.folder import Report, preview
from levelscope.report.puzzle_marks import Mark, edit_words, gradient_text, headline, legend
from levelscope.report.puzzle_report import PuzzleReport, puzzle_report
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import require_range
from levelscope.runtime.options import Command, Line, Option, Out, Workers
from levelscope.runtime.pool import Jobs
from levelscope.runtime.wording import place as written

Tiles: TypeAlias = Annotated[Names, Option("--place", metavar="TILE", many=True)]

_COLOURS = {"longer": "bright_green", "shorter": "red", "unsolvable": "bright_black", "limit": "yellow"}


@public
def gradient(
    puzzle: PuzzleLike,
    place: Tiles = (),
    *,
    game: GameName = None,
    level: int | None = None,
    measure: str = "length",
    forbid: MechanicNames = (),
    lock: Locks = (),
    max_states: int = MAX_STATES_PER_EDIT,
    max_memory: Megabytes = MAX_MEGABYTES,
    time_limit: Seconds = None,
    out: Out = None,
    jobs: Workers = None,
) -> gradients.Gradient:
    """Score the level after placing a tile in each cell in turn.

    Args:
        puzzle: A puzzle file or `FILE#ENTRY`, `example:NAME`, or an Anhinga string or link. From Python, also a Puzzle.
        place: The tile to place, such as ground or wall. By default each of the game's edits is tried.
        game: Your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        level: Which level of a collection, from 1.
        measure: What to score: length, density, difficulty, or in Sokoban pushes.
        forbid: A mechanic that no move may use, as `mechanics` names them.
        lock: Cells that no edit may change: X,Y, a box as X,Y..X,Y, or every tile of a name.
        max_states: Give up on an edit's search after this many states.
        max_memory: Give up on an edit's search that needs more than this many MB.
        time_limit: Give up on an edit's search after this many seconds.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.

    Returns:
        A Gradient. Each of its `cells[y][x]` is the new score, or "unsolvable", "limit", "same" or "illegal".

    Raises:
        InputError: The puzzle cannot be read or played, or a setting is out of range.

    Example:
        >>> cells = levelscope.gradient("example:thorn-bridge", "ground").cells
        >>> cells[0][0]
        15
    """
    puzzle, limits = puzzles.playable(puzzle, game, level, forbid), Limits(max_states, max_memory, time_limit)
    report = puzzle_report(
        out,
        puzzle,
        limits,
        place=puzzles.as_list(place),
        measure=measure,
        forbid=puzzles.as_list(forbid),
        lock=puzzles.as_locks(lock),
    )
    locked = locked_cells(puzzle, puzzles.as_locks(lock))
    result = gradients.whole_gradient(puzzle, puzzles.as_list(place), measure, limits, jobs, locked)
    return replace(result, report=_write_gradient(report, result)) if report else result


@public
def stream_gradient(
    puzzle: PuzzleLike,
    place: Names = (),
    *,
    game: Any = None,
    level: int | None = None,
    measure: str = "length",
    max_states: int = MAX_STATES_PER_EDIT,
    max_memory: int = MAX_MEGABYTES,
    time_limit: float | None = None,
    jobs: Jobs = None,
) -> Generator[list[gradients.Edit], None, None]:
    """Give `gradient`'s cells as they are ready, outward from the player's row. Close it to cancel the rest.

    Args:
        puzzle: The puzzle, as `gradient` takes it.
        place: The tile to place. By default each of the game's edits is tried.
        game: Your own game, as FILE.py or a class.
        level: Which level of a collection, from 1.
        measure: What to score: length, density, difficulty, or in Sokoban pushes.
        max_states: Give up on an edit's search after this many states.
        max_memory: Give up on an edit's search that needs more than this many MB.
        time_limit: Give up on an edit's search after this many seconds.
        jobs: A number of threads, or any executor.

    Yields:
        Lists of edits, each with its `place`, `x`, `y` and `score`.

    Raises:
        InputError: The puzzle cannot be read or played, or a setting is out of range.

    Example:
        >>> stream = levelscope.stream_gradient("example:thorn-bridge", "fruit")
        >>> first_edits = next(stream)
        >>> stream.close()
    """
    puzzle, limits = puzzles.playable(puzzle, game, level), Limits(max_states, max_memory, time_limit)
    result = gradients.begin_gradient(puzzle, puzzles.as_list(place), measure, limits, locked_cells(puzzle, ()))
    with closing(gradients.fill_gradient(result, jobs)) as ready:
        yield from map(result.edits, ready)


@public
def tune(
    puzzle: PuzzleLike,
    edits: Annotated[int, Option("--edits")] = 1,
    *,
    easier: Annotated[bool, Option("--easier/--harder")] = False,
    place: Tiles = (),
    game: GameName = None,
    level: int | None = None,
    measure: str = "length",
    needs: MechanicNames = (),
    forbid: MechanicNames = (),
    lock: Locks = (),
    open_border: bool = False,
    max_states: int = MAX_STATES_PER_EDIT,
    max_memory: Megabytes = MAX_MEGABYTES,
    time_limit: Seconds = None,
    out: Out = None,
    jobs: Workers = None,
) -> design.Tuning:
    """Make the single edit that raises the measure most, several times over.

    Args:
        puzzle: A puzzle file or `FILE#ENTRY`, `example:NAME`, or an Anhinga string or link. From Python, also a Puzzle.
        edits: How many edits to make, one after another.
        easier: Lower the measure instead.
        place: The tile to place, such as ground or wall. By default each of the game's edits is tried.
        game: Your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        level: Which level of a collection, from 1.
        measure: What to score: length, density, difficulty, or in Sokoban pushes.
        needs: A mechanic that the level must need after each edit, as `mechanics` names them.
        forbid: A mechanic that no move may use.
        lock: Cells that no edit may change: X,Y, a box as X,Y..X,Y, or every tile of a name.
        open_border: Let edits change the outer wall, and what lies outside it.
        max_states: Give up on an edit's search after this many states.
        max_memory: Give up on an edit's search that needs more than this many MB.
        time_limit: Give up on an edit's search after this many seconds.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.

    Returns:
        A Tuning, with the `edits`, the scores `before` and `after`, and the edited `puzzle`.

    Raises:
        InputError: The puzzle cannot be read or played, or a setting is out of range.

    Example:
        >>> tuned = levelscope.tune("example:orchard", edits=2, place="ground")
        >>> tuned.after > tuned.before
        True
    """
    require_range("edits", edits, 1, 1000)
    puzzle, limits = puzzles.playable(puzzle, game, level, forbid), Limits(max_states, max_memory, time_limit)
    places, needed, locks = puzzles.as_list(place), puzzles.as_list(needs), puzzles.as_locks(lock)
    puzzle.game.without(needed)  # Refuses a name that the game does not know, before any search.
    settings = {"needs": needed, "forbid": puzzles.as_list(forbid), "lock": locks, "open_border": open_border}
    report = puzzle_report(out, puzzle, limits, edits=edits, easier=easier, place=places, measure=measure, **settings)
    locked = locked_cells(puzzle, locks, not open_border)
    result = design.tune_puzzle(puzzle, edits, not easier, places, measure, limits, jobs, locked, needed)
    return replace(result, report=_write_tuning(report, result)) if report else result


@public
def trim(
    puzzle: PuzzleLike,
    *,
    game: GameName = None,
    level: int | None = None,
    lock: Locks = (),
    open_border: bool = False,
    max_states: int = MAX_STATES_PER_EDIT,
    max_memory: Megabytes = MAX_MEGABYTES,
    time_limit: Seconds = None,
    out: Out = None,
    jobs: Workers = None,
) -> design.Trimming:
    """Find the tiles that can go without changing the solution's length.

    Args:
        puzzle: A puzzle file or `FILE#ENTRY`, `example:NAME`, or an Anhinga string or link. From Python, also a Puzzle.
        game: Your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        level: Which level of a collection, from 1.
        lock: Cells that no edit may change: X,Y, a box as X,Y..X,Y, or every tile of a name.
        open_border: Let edits change the outer wall, and what lies outside it.
        max_states: Give up on an edit's search after this many states.
        max_memory: Give up on an edit's search that needs more than this many MB.
        time_limit: Give up on an edit's search after this many seconds.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.

    Returns:
        A Trimming, with the `tiles` that can each go, and the `puzzle` without those that can go `together`.

    Raises:
        InputError: The puzzle cannot be read or played, or has no solution length to keep.

    Example:
        >>> trimmed = levelscope.trim("example:crate").puzzle
        >>> levelscope.solve(trimmed).length == levelscope.solve("example:crate").length
        True
    """
    puzzle, limits = puzzles.playable(puzzle, game, level), Limits(max_states, max_memory, time_limit)
    report = puzzle_report(out, puzzle, limits, lock=puzzles.as_locks(lock), open_border=open_border)
    result = design.trim_puzzle(puzzle, limits, jobs, locked_cells(puzzle, puzzles.as_locks(lock), not open_border))
    return replace(result, report=_write_trimming(report, result)) if report else result


def _gradient_text(result: gradients.Gradient) -> Iterator[Line]:
    yield f"{result.puzzle.name}: {headline(result)}"
    for brush, rows in zip(result.brushes, gradient_text(result), strict=True):
        yield f"\n{edit_words(brush)}"
        yield from ([(text, _COLOURS.get(kind)) for text, kind in row] for row in rows)
    yield "\n" + "   ".join(f"{mark.text} {meaning}" for mark, meaning in legend(result))


def _sketch(puzzle: Puzzle) -> str:
    return puzzle.game.sketch(puzzle.level).rstrip("\n")


def _tuning_text(result: design.Tuning) -> Iterator[Line]:
    before, after = ("unknown" if score is None else score for score in (result.before, result.after))
    yield f"{result.puzzle.name}: {result.measure} from {before} to {after}"
    yield from (f"  {edit.place} at {edit.x},{edit.y}: {edit.score}" for edit in result.edits)
    yield "\n" + _sketch(result.puzzle)


def _trimming_text(result: design.Trimming) -> Iterator[Line]:
    yield f"{result.puzzle.name}: {len(result.tiles)} tiles can each go, and the length stays {result.length}"
    if result.tiles:
        yield "  " + " ".join(map(written, result.tiles))
        yield f"\n{len(result.together)} of them can go together, which leaves:\n" + _sketch(result.puzzle)


def _write_gradient(report: PuzzleReport, result: gradients.Gradient) -> Path:
    from levelscope.report.puzzle_pictures import gradient_pngs

    report.facts({"status": result.outcome.status, result.measure: result.base})
    for brush, picture in zip(result.brushes, gradient_pngs(result), strict=True):
        caption = f"{edit_words(brush)}: the change in {result.measure} for each cell."
        report.picture(f"gradient-{_file_name(brush.name)}.png", picture, caption)
    grids = result.tools.items()
    cells = [(name, x, y, score) for name, grid in grids for y, row in enumerate(grid) for x, score in enumerate(row)]
    report.csv("gradient.csv", cells, ["place", "x", "y", result.measure])
    return report.close("gradient", "Design gradients of", result.to_json())


def _write_tuning(report: PuzzleReport, result: design.Tuning) -> Path:
    from levelscope.report.puzzle_pictures import level_png

    report.facts({f"{result.measure} before": result.before, f"{result.measure} after": result.after})
    report.table(result.edits, list(gradients.Edit._fields))
    marks = {(edit.x, edit.y): Mark(str(number), "plain") for number, edit in enumerate(result.edits, 1)}
    report.picture("edits.png", level_png(result.original, "Before", marks), "The edits, in order.")
    _show_level(report, result.puzzle, "tuned")
    return report.close("tune", "Edits to", result.to_json())


def _write_trimming(report: PuzzleReport, result: design.Trimming) -> Path:
    from levelscope.report.puzzle_pictures import level_png

    facts = {"length": result.length, "can each go": len(result.tiles), "can go together": len(result.together)}
    report.facts(facts)
    alone, together = Mark("1", "plain"), Mark("all", "longer")
    marks = dict.fromkeys(result.tiles, alone) | dict.fromkeys(result.together, together)
    picture = level_png(result.original, "Before", marks, [(together, "can go together"), (alone, "can go alone")])
    report.picture("tiles.png", picture, "The tiles that the solution's length does not depend on.")
    _show_level(report, result.puzzle, "trimmed")
    return report.close("trim", "Idle tiles of", result.to_json())


def _show_gradient(report: Report, result: gradients.Gradient) -> None:
    from levelscope.report.puzzle_pictures import gradient_pngs

    report.picture("gradient.png", next(iter(gradient_pngs(result))), f"{edit_words(result.brushes[0])}.")


def _show_result(report: Report, result: design.Tuning | design.Trimming) -> None:
    from levelscope.report.puzzle_pictures import level_png

    report.picture("level.png", level_png(result.puzzle, "After", {}), "The level after the edits.")


def _show_level(report: PuzzleReport, puzzle: Puzzle, name: str) -> None:
    from levelscope.report.puzzle_pictures import level_png

    report.picture(f"{name}.png", level_png(puzzle, "After", {}), f"The {name} level.")
    content = puzzle.game.write_entry(puzzle.level, puzzle.entry).encode()
    report.file(report.free_name(f"{name}.{_file_name(puzzle.game.suffix)}", content), content)


def _file_name(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")


COMMANDS = [
    Command(gradient, _gradient_text, html=preview(_show_gradient), runs_python=puzzles.has_own_game),
    Command(tune, _tuning_text, html=preview(_show_result), runs_python=puzzles.has_own_game),
    Command(trim, _trimming_text, html=preview(_show_result), runs_python=puzzles.has_own_game),
]
