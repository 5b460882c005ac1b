"""Commands that join the lenses."""

from pathlib import Path
from typing import Annotated

import typer

import levelscope
from levelscope.cli.options import AsJson, Generations, JobCount, Out, Population, Seed, numbers, processes, reads_level
from levelscope.cli.terminal import print_ending, print_json, print_table, say
from levelscope.runtime import wording

commands = typer.Typer()
CHECK_FAILED = 1

AnyLevel = Annotated[str, typer.Argument(help="A level, a dungeon or a puzzle.")]
Goal = Annotated[str | None, typer.Option(metavar="PATTERN", help="An ExpREx pattern.")]
Agent = Annotated[str, typer.Option(metavar="NAME", help="utility, naive, random or curious.")]
Radius = Annotated[float | None, typer.Option(metavar="LENGTH", help="How far isovists reach. [default: 256]")]
Runs = Annotated[int, typer.Option(metavar="N", help="Walks of each level.")]
Lower = Annotated[bool, typer.Option("--lower", help="Seek the lowest value, not the highest.")]


@commands.command()
@reads_level
def pacing(
    level: "levelscope.Level",
    goal: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="A pattern. May be repeated.")] = None,
    walk: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A PathOS log, or a table of time, x, y, z.")
    ] = None,
    agent: Agent = "utility",
    smooth: Annotated[int, typer.Option(metavar="SECONDS", help="Average the measured signals over so long.")] = 3,
    steady: Annotated[float, typer.Option(metavar="SHARE", help="The largest change that is steady.")] = 0.005,
    radius: Radius = None,
    seed: Seed = 0,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Match experience patterns on what a walk through a level sees."""
    result = levelscope.pacing(
        level,
        goal or (),
        walk=walk,
        agent=agent,
        smooth=smooth,
        steady=steady,
        radius=radius,
        seed=seed,
        out=out,
        jobs=jobs,
    )
    if as_json:
        return print_json(result.to_json())
    say(f"{result.trace.name} in {level.name}: {result.trace.seconds:.0f} s")
    for pattern, match in result.matches:
        say(f"{'yes' if match.matched else 'no '}  {pattern.text}: {match.explanation}")
    if not result.matches:
        say(f"Signals: {', '.join(result.trace.signals)}")
    print_ending(result.notes, result.report)


@commands.command()
def place(
    level: AnyLevel,
    what: Annotated[str | None, typer.Argument(help="landmark or another tag; or ghost, coin or heart.")] = None,
    move: Annotated[str | None, typer.Option(metavar="OBJECT", help="Move this object, and add nothing.")] = None,
    size: Annotated[str | None, typer.Option(metavar="W,H,D", help="The new object's size. [default: chosen]")] = None,
    measure: Annotated[str | None, typer.Option(metavar="NAME", help="[default: coverage, or the goal]")] = None,
    goal: Goal = None,
    lower: Lower = False,
    grid: Annotated[int, typer.Option(metavar="N", help="Try about N x N places.")] = 20,
    seeds: Annotated[int, typer.Option(metavar="N", help="Tries of each place.")] = 3,
    agent: Agent = "utility",
    seed: Seed = 0,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Try a thing everywhere, and say where it would help a measure most."""
    result = levelscope.place(
        level,
        what,
        move=move,
        size=numbers("--size", size, "W,H,D") if size else None,
        measure=measure,
        goal=goal,
        lower=lower,
        grid=grid,
        seeds=seeds,
        agent=agent,
        seed=seed,
        out=out,
        jobs=jobs,
    )
    if as_json:
        return print_json(result.to_json())
    base = wording.readable(result.baseline.mean())
    say(f"Tried {result.what} at {len(result.sites)} sites. As it is, {result.measure} is {base}.\n")
    rows = [(wording.place(best.at), best.effect, best.margin, best.is_clear) for best in result.best]
    print_table(("Best at", "Effect", "Margin", "Beyond noise"), rows)
    print_ending(result.notes, result.report)


@commands.command()
def breed(
    generator: Annotated[str, typer.Argument(help="A Python file with GENES and generate, or example:park.")],
    goal: Annotated[str, typer.Option(metavar="MEASURE|PATTERN", help="What to evolve for.")] = "coverage",
    lower: Lower = False,
    population: Population = 30,
    generations: Generations = 10,
    runs: Runs = 3,
    agent: Agent = "utility",
    seed: Seed = 0,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Evolve your own generator's parameters for any measure or pattern."""
    with processes(jobs) as workers:
        result = levelscope.breed(
            generator,
            goal,
            lower=lower,
            population=population,
            generations=generations,
            runs=runs,
            agent=agent,
            seed=seed,
            out=out,
            jobs=workers,
        )
    if as_json:
        return print_json(result.to_json())
    first, best, fresh = map(wording.readable, (result.history[0], result.score, result.fresh_score))
    say(f"{result.goal}: {first} in the first generation, {best} in the last, {fresh} with fresh seeds\n")
    print_table(None, result.genome.items())
    if result.level:
        say(f"\nLevel: {result.level}")
    print_ending((), result.report)


@commands.command()
def diff(
    old: AnyLevel,
    new: AnyLevel,
    goal: Goal = None,
    game: Annotated[str | None, typer.Option(metavar="FILE.py", help="Your own puzzle game.")] = None,
    sample: Annotated[float, typer.Option(metavar="SHARE", help="The share of columns for isovists.")] = 0.1,
    radius: Radius = None,
    runs: Runs = 5,
    seed: Seed = 0,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Say which measures changed between two versions of a level, and where."""
    result = levelscope.diff(
        old, new, goal=goal, game=game, sample=sample, radius=radius, runs=runs, seed=seed, out=out, jobs=jobs
    )
    if as_json:
        return print_json(result.to_json())
    say(f"{result.changed_cells:,} cells and {len(result.changed)} of {len(result.changes)} measures changed")
    if result.changed:
        say()
        rows = [(one.measure, one.old, one.new, one.change, wording.place(one.where or ())) for one in result.changed]
        print_table(("", "Old", "New", "Change", "Most at x,z"), rows)
    print_ending(result.notes, result.report)


@commands.command()
def check(
    config: Annotated[Path, typer.Argument(help="A levelscope.toml, or its folder.")] = Path(),
    fresh: Annotated[bool, typer.Option("--fresh", help="Measure unchanged levels again too.")] = False,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Hold levels to the rules in a levelscope.toml. Exits with 1 if any fails."""
    result = levelscope.check(config, fresh=fresh, out=out, jobs=jobs)
    if as_json:
        print_json(result.to_json())
    else:
        for line in dict.fromkeys(
            f"{one.status.upper()} {one.level}: {one.message}" for one in result.verdicts if one.status != "passed"
        ):
            say(line)
        say(f"{result.summary()} ({result.computed} measured, {result.reused} unchanged)")
        print_ending((), result.report)
    if not result.passed:
        raise typer.Exit(CHECK_FAILED)
