"""Commands of the Solve lens."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import levelscope
from levelscope.cli.options import AsJson, JobCount, Out, processes
from levelscope.cli.terminal import print_ending, print_json, print_table, say
from levelscope.lenses.puzzle.outcome import MAX_MEGABYTES, MAX_STATES, MAX_STATES_PER_EDIT
from levelscope.runtime.pool import Jobs
from levelscope.runtime.wording import place as written

if TYPE_CHECKING:
    from levelscope.lenses.puzzle.solving import MovesCheck

commands = typer.Typer()

PuzzleName = Annotated[
    str, typer.Argument(metavar="PUZZLE", help="A puzzle file, example:NAME, or an Anhinga string or link.")
]
GameName = Annotated[str | None, typer.Option(metavar="FILE.py", help="Your own game; FILE.py:Class picks a class.")]
LevelNumber = Annotated[int | None, typer.Option(metavar="N", help="Which level of a Sokoban collection. [default: 1]")]
MaxStates = Annotated[int, typer.Option(metavar="N", help="Give up on a search after this many states.")]
MaxMemory = Annotated[int, typer.Option(metavar="MB", help="Give up on a search that needs more memory.")]
Forbid = Annotated[
    list[str] | None,
    typer.Option(metavar="MECHANIC", help="pushing, teleporters or standing-on-fruit. May be repeated."),
]
Place = Annotated[
    list[str] | None,
    typer.Option(metavar="TILE", help="sky, ground, spike or fruit; in Sokoban, floor or wall. [default: all]"),
]
Measure = Annotated[str, typer.Option(metavar="NAME", help="length or density.")]

_COLOURS = {"longer": "bright_green", "shorter": "red", "unsolvable": "bright_black", "limit": "yellow"}


@commands.command()
def solve(
    puzzle: PuzzleName,
    moves: Annotated[str | None, typer.Option(metavar="TEXT", help="Check your own: RRUL, or 'red RR blue U'.")] = None,
    count: Annotated[bool, typer.Option("--count", help="Count the shortest solutions.")] = False,
    forbid: Forbid = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an animation of the solution.")] = None,
    level: LevelNumber = None,
    game: GameName = None,
    max_states: MaxStates = MAX_STATES,
    max_memory: MaxMemory = MAX_MEGABYTES,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Find a puzzle's shortest solution, or prove that it has none."""
    options: dict[str, Any] = {"max_states": max_states, "max_memory": max_memory, "out": out, "jobs": jobs}
    result = levelscope.solve(
        puzzle, game=game, level=level, forbid=forbid or (), moves=moves, count=count, gif=gif, **options
    )
    if as_json:
        return print_json(result.to_json())
    say(f"{result.puzzle.name}: {result.summary()}")
    facts: dict[str, object] = {"moves": result.notation or None, "density": result.density}
    facts |= {"shortest solutions": result.count}
    facts |= {"states searched": f"{result.states:,}", "your moves": result.check and _verdict(result.check)}
    print_table(None, [(f"  {name}", str(value)) for name, value in facts.items() if value is not None])
    print_ending(result.puzzle.notes, result.report)


def _verdict(check: "MovesCheck") -> str:
    if check.failed_at:
        return f"move {check.failed_at} cannot be made, or loses the level"
    if not check.wins:
        return f"the level is not won after these {check.length}"
    if check.shorter_by:
        return f"win in {check.length}, but there is a way {check.shorter_by} shorter; move {check.strays_at} leaves it"
    return f"win in {check.length}" + (", and there is no shorter way" if check.shorter_by == 0 else "")


@commands.command()
def gradient(
    puzzle: PuzzleName,
    place: Place = None,
    measure: Measure = "length",
    forbid: Forbid = None,
    level: LevelNumber = None,
    game: GameName = None,
    max_states: MaxStates = MAX_STATES_PER_EDIT,
    max_memory: MaxMemory = MAX_MEGABYTES,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Show what placing a tile in each cell does to a puzzle's solution."""
    options: dict[str, Any] = {"game": game, "level": level, "max_states": max_states, "max_memory": max_memory}
    with _workers(game, jobs) as workers:
        result = levelscope.gradient(
            puzzle, place or (), measure=measure, forbid=forbid or (), out=out, jobs=workers, **options
        )
    if as_json:
        return print_json(result.to_json())
    from levelscope.report.puzzle_marks import gradient_text, headline, legend

    say(f"{result.puzzle.name}: {headline(result)}")
    for brush, rows in zip(result.brushes, gradient_text(result), strict=True):
        say(f"\nPlacing {brush.name}")
        for row in rows:
            typer.echo("".join(typer.style(text, fg=_COLOURS.get(kind)) for text, kind in row))
    say("\n" + "   ".join(f"{mark.text} {meaning}" for mark, meaning in legend(result)))
    print_ending(result.puzzle.notes, result.report)


@commands.command()
def mechanics(
    puzzle: PuzzleName,
    max_states: MaxStates = MAX_STATES,
    max_memory: MaxMemory = MAX_MEGABYTES,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Find out whether a Snakebird level can be solved without each of its mechanics."""
    result = levelscope.mechanics(puzzle, max_states=max_states, max_memory=max_memory, out=out, jobs=jobs)
    if as_json:
        return print_json(result.to_json())
    say(f"{result.solution.puzzle.name}: {result.solution.summary()}")
    for name, without in result.without.items():
        answer = f"without it, {without.summary()}" + (f": {without.notation}" if without.moves else "")
        say(f"  {name}: {'needed' if result.needed[name] else answer}")
    if not result.without:
        say("  it has no mechanic that can be forbidden")
    print_ending(result.solution.puzzle.notes, result.report)


@commands.command()
def tune(
    puzzle: PuzzleName,
    edits: Annotated[int, typer.Option(metavar="K", help="How many edits to make, one after another.")] = 1,
    easier: Annotated[bool, typer.Option("--easier/--harder", help="Which way. [default: harder]")] = False,
    place: Place = None,
    measure: Measure = "length",
    level: LevelNumber = None,
    game: GameName = None,
    max_states: MaxStates = MAX_STATES_PER_EDIT,
    max_memory: MaxMemory = MAX_MEGABYTES,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Make a puzzle harder or easier with the best single edits."""
    options: dict[str, Any] = {"game": game, "level": level, "max_states": max_states, "max_memory": max_memory}
    with _workers(game, jobs) as workers:
        result = levelscope.tune(
            puzzle, edits, easier=easier, place=place or (), measure=measure, out=out, jobs=workers, **options
        )
    if as_json:
        return print_json(result.to_json())
    before, after = ("unknown" if score is None else score for score in (result.before, result.after))
    say(f"{result.puzzle.name}: {measure} from {before} to {after}")
    for edit in result.edits:
        say(f"  {edit.place} at {edit.x},{edit.y}: {edit.score}")
    say("\n" + result.puzzle.text().rstrip("\n"))
    print_ending(result.notes, result.report)


@commands.command()
def trim(
    puzzle: PuzzleName,
    level: LevelNumber = None,
    game: GameName = None,
    max_states: MaxStates = MAX_STATES_PER_EDIT,
    max_memory: MaxMemory = MAX_MEGABYTES,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """List the tiles that can go without changing a puzzle's solution length."""
    with _workers(game, jobs) as workers:
        result = levelscope.trim(
            puzzle, game=game, level=level, max_states=max_states, max_memory=max_memory, out=out, jobs=workers
        )
    if as_json:
        return print_json(result.to_json())
    say(f"{result.puzzle.name}: {len(result.tiles)} tiles can each go, and the length stays {result.length}")
    if result.tiles:
        say("  " + " ".join(map(written, result.tiles)))
        say(f"\n{len(result.together)} of them can go together, which leaves:\n" + result.puzzle.text().rstrip("\n"))
    print_ending(result.notes, result.report)


@commands.command()
def export(
    puzzle: PuzzleName,
    anhinga: Annotated[bool, typer.Option("--anhinga", help="As an Anhinga string.")] = False,
    level: LevelNumber = None,
    as_json: AsJson = False,
) -> None:
    """Print a puzzle as a text picture that can be saved and edited."""
    result = levelscope.export(puzzle, as_anhinga=anhinga, level=level)
    if as_json:
        return print_json(result.to_json())
    say(result.text.rstrip("\n"))


def _workers(game: str | None, jobs: Jobs) -> AbstractContextManager[Jobs]:
    return processes(jobs) if ".py" in (game or "") else nullcontext(jobs)
