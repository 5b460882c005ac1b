"""Feel: making dungeons, and evolving them for an experience."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from levelscope.features.playtest import (
    GOAL_OPTION,
    Goals,
    Trained,
    add_headline,
    add_plays,
    percent,
    plays_text,
    scorer_settings,
    stated_goals,
)
from levelscope.formats.goals import Limits
from levelscope.formats.settings import validated
from levelscope.lenses.dungeon import generator
from levelscope.lenses.dungeon.breeder import Evolution, Objective, finalists, score_genome
from levelscope.lenses.dungeon.models import load_models
from levelscope.lenses.dungeon.scoring import Scorer, cautions
from levelscope.model.dungeon import Dungeon
from levelscope.report.figures import ACCENT, QUIET, new_figure, png, styled
from levelscope.report.folder import Report, open_report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.files import PathLike, write_atomically
from levelscope.runtime.options import PYTHON_ONLY, Command, Line, Option, Workers
from levelscope.runtime.progress import notify
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import table_lines
from levelscope.search import evolve as search


@dataclass(frozen=True)
class Generated(Brief):
    """A dungeon, the genes that it was made from, and its file if it was saved."""

    dungeon: Dungeon
    genome: search.Genome
    path: Path | None = None

    def to_json(self) -> dict[str, Any]:
        return {"map": self.dungeon.text.splitlines(), "genome": self.genome}


@public
def generate(
    to: Annotated[PathLike | None, Option(metavar="FILE")] = None,
    *,
    genes: Annotated[Mapping[str, float] | None, Option("--gene", metavar="NAME=VALUE")] = None,
    seed: int = 0,
) -> Generated:
    """Make a dungeon with the paper's corridor walker.

    Args:
        to: A new file to save it as.
        genes: Values for the generator's genes. The others are drawn by the seed.
        seed: The same seed gives the same result.

    Returns:
        A Generated, with the `dungeon` and its whole `genome`.

    Raises:
        InputError: A gene is unknown or out of range, or the file exists already.
    """
    require_range("seed", seed, 0)
    genome = generator.genome_of(seed, genes)
    dungeon = generator.generate(genome, Path(to).stem if to else "dungeon")
    if to and Path(to).exists():
        raise InputError(f"{to} exists already; choose another name")
    if to:
        write_atomically(Path(to), dungeon.text)
    return Generated(dungeon, genome, Path(to) if to else None)


@public
def evolve(
    goals: Annotated[Goals, Option(metavar="GOALS.toml", help="A file of goals and limits."), GOAL_OPTION],
    *,
    out: Annotated[PathLike | None, Option(metavar="DIR", required=True)] = None,
    population: int = 100,
    generations: int = 30,
    levels: int = 5,
    min_seconds: float | None = None,
    max_seconds: float | None = None,
    min_rooms: int | None = None,
    max_rooms: int | None = None,
    min_wins: int | None = None,
    random_search: bool = False,
    trained: Trained = None,
    model: str = "default",
    seed: int = 0,
    on_generation: Annotated[Callable[[search.Generation], bool | None] | None, PYTHON_ONLY] = None,
    jobs: Workers = None,
) -> Evolution:
    """Evolve dungeons whose plays match the goals. Limits that are given here take the place of a goals file's.

    Args:
        goals: Patterns to match. `runner: PATTERN` is for that persona alone. It may also be a TOML file of goals, or a
            mapping from personas to patterns.
        out: A folder for the levels, the report and a checkpoint. The same call goes on from that checkpoint.
        population: How many dungeons each generation has.
        generations: How many generations to breed.
        levels: How many different levels to keep.
        min_seconds: The least mean play time of the personas.
        max_seconds: The most mean play time of the personas.
        min_rooms: The fewest rooms, not counting corridors.
        max_rooms: The most rooms, not counting corridors.
        min_wins: How many personas must reach the goal.
        random_search: Draw every dungeon afresh, as a baseline.
        trained: A folder that `train` wrote, whose personas and models to use in place of the shipped ones.
        model: Which emotion model: default, or forest for the paper's.
        seed: The same seed gives the same result.
        on_generation: Is called with each generation, and returns True to stop.
        jobs: A number of threads, or any executor.

    Returns:
        An Evolution, with its `levels` from the best, and the playtest of the `best`.

    Raises:
        InputError: There is no goal, a pattern or a limit is faulty, or the checkpoint has other settings.
    """
    require_range("levels", levels, 1, 50)
    breeding = search.Breeding(population, generations, seed=seed, breed=not random_search)
    stated, files = stated_goals(goals)
    given = dict(zip(Limits.model_fields, (min_seconds, max_seconds, min_rooms, max_rooms, min_wins), strict=True))
    limits = validated(
        stated.limits.stated | {name: value for name, value in given.items() if value is not None}, Limits
    )
    scorer = Scorer.of(load_models(trained, model), stated.pairs)
    if not scorer.goals:
        raise InputError("there is no goal to evolve for; give one, such as 'arousal rises for 5s'")
    require_range("min_wins", limits.min_wins or 0, 0, len(scorer.player_models.personas))
    objective, settings = Objective(scorer, limits, seed), scorer_settings(scorer, seed) | limits.stated
    report = open_report(out, [*files, *(scorer.player_models.files if trained else ())])

    def tell(generation: search.Generation) -> bool | None:
        miss, fitness, gain = generation.best.score
        words = f"Generation {generation.number} of {generations}: fitness {fitness:g}, {gain:+.0%} over chance"
        notify(f"{words}, outside the limits" if miss < 0 else words)
        return on_generation(generation) if on_generation else None

    generation = search.evolve(
        generator.GENES,
        score_genome,
        objective,
        breeding,
        checkpoint=report.folder / search.CHECKPOINT if report else None,
        identity=settings | {"personas and models": scorer.player_models.digest},
        on_generation=tell,
        jobs=jobs,
    )
    found = finalists(objective, generation, levels)
    notes = [] if found[0].within_limits else ["No level kept to the limits; this is the nearest."]
    result = Evolution(found, generation, notes + cautions(found[0].playtest))
    if report is None:
        return result

    sizes = {"population": population, "generations": generation.number, "random_search": random_search}
    return _write_report(report, result, settings | sizes)


def _text(result: Evolution) -> Iterator[Line]:
    rows = [
        (str(level.path), test.fitness, level.fresh_fitness, *percent(test.expected_share, test.chance), test.seconds)
        for level, test in ((level, level.playtest) for level in result.levels)
    ]
    yield from table_lines(("level", "fitness", "on other seeds", "expected", "chance", "seconds"), rows)
    yield f"\nThe best, {result.level}:\n"
    yield from plays_text(result.best)


def _write_report(report: Report, result: Evolution, settings: Mapping[str, Any]) -> Evolution:
    """Gives the result with the paths of its levels and its report."""
    from levelscope.report.dungeon_maps import gallery

    names = [
        report.free_name(f"level-{rank}.txt", level.playtest.dungeon.text.encode())
        for rank, level in enumerate(result.levels, 1)
    ]
    levels = [replace(level, path=report.folder / name) for level, name in zip(result.levels, names, strict=True)]
    result = replace(result, levels=levels)
    for level, name in zip(levels, names, strict=True):
        report.file(name, level.playtest.dungeon.text)
    report.json("result.json", result.to_json())
    report.csv("history.csv", result.history)
    add_headline(report, result.best)
    report.notes(result.notes)
    report.heading("The levels")
    titles = [f"{name}: fitness {level.playtest.fitness}" for level, name in zip(levels, names, strict=True)]
    pictures = gallery([level.playtest.dungeon for level in levels], titles)
    report.picture("levels.png", pictures, "The best levels whose floor plans differ.")
    rows = [
        (
            name,
            test.fitness,
            level.fresh_fitness,
            f"{test.expected_share:.0%}",
            f"{test.chance:.0%}",
            test.wins,
            test.seconds,
        )
        for level, name, test in zip(levels, names, (level.playtest for level in levels), strict=True)
    ]
    header = ["Level", "Fitness", "On other seeds", "Expected share", "Chance", "Wins", "Mean seconds"]
    report.table(rows, header)
    report.text(
        "The search picks levels that suit its own seed's plays, so fitness on other seeds is the fairer figure."
    )
    report.picture("progress.png", _progress_picture(result), "The search. All below this is of the best level.")
    add_plays(report, result.best)
    return replace(result, report=report.finish("evolve", "Dungeons evolved for an experience", settings))


def _progress_picture(result: Evolution) -> bytes:
    history = {key: [past[key] for past in result.history] for key in result.history[0]}
    with styled():
        figure = new_figure(10, 2.8)
        titles = {"fitness": f"Fitness, of {result.best.max_fitness}", "gain": "Expected share less chance"}
        for axes, (measure, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
            axes.plot(history["generation"], history[f"best_{measure}"], ".-", color=ACCENT, label="best level")
            axes.plot(history["generation"], history[f"mean_{measure}"], ".-", color=QUIET, label="mean")
            axes.set(title=title, xlabel="generation")
            axes.locator_params(axis="x", integer=True)
            axes.legend(frameon=False)
        return png(figure)


COMMANDS = [
    Command(generate, lambda result: [f"Saved {result.path}" if result.path else result.dungeon.text.rstrip()]),
    Command(
        evolve,
        _text,
        html=preview(lambda report, result: report.picture("progress.png", _progress_picture(result), "The search.")),
    ),
]
