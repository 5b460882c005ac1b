"""Commands of the Feel lens."""

from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import levelscope
from levelscope.cli.options import AsJson, Generations, JobCount, Out, Population, Seed, numbers
from levelscope.cli.terminal import complain, print_ending, print_json, print_table, say
from levelscope.runtime.errors import InputError

if TYPE_CHECKING:
    from levelscope.lenses.dungeon.scoring import Playtest
    from levelscope.search.evolve import Generation

commands = typer.Typer()
_WORDS_SHOWN = 120

Goal = Annotated[
    list[str] | None, typer.Option(metavar="PATTERN", help="May be repeated. 'runner: PATTERN' is for that persona.")
]
Trained = Annotated[Path | None, typer.Option(metavar="DIR", help="Use the personas and models that train wrote.")]
Model = Annotated[str, typer.Option(metavar="NAME", help="default, or forest for the paper's.")]
_Seconds = Annotated[float | None, typer.Option(metavar="S", help="A limit on the personas' mean play time.")]
_Rooms = Annotated[int | None, typer.Option(metavar="N", help="A limit on rooms, not counting corridors.")]


@commands.command()
def match(
    pattern: Annotated[str, typer.Argument(help="ExpREx, or words such as 'arousal rises for 3s'.")],
    trace_file: Annotated[
        Path | None, typer.Argument(help="A recording, a table of signals, or a text of words.")
    ] = None,
    sentence: Annotated[str | None, typer.Option(metavar="TEXT", help="Words such as 'R1AiPs R1AsPs'.")] = None,
    steady: Annotated[float, typer.Option(metavar="SHARE", help="A signal's least change, of its range.")] = 0.02,
    predict: Annotated[bool, typer.Option("--predict", help="Predict the feelings that were not rated.")] = False,
    trained: Trained = None,
    model: Model = "default",
    as_json: AsJson = False,
) -> None:
    """Match an experience pattern against one play."""
    result = levelscope.match(
        pattern, trace_file, sentence=sentence, steady=steady, predict=predict, trained=trained, model=model
    )
    if as_json:
        return print_json(result.to_json())
    say(result.match.explanation if result.matched else f"no match: {result.match.explanation}")
    say(f"pattern:  {result.pattern.regex}")
    words = result.words
    for start, end in result.match.spans:
        words[start] = "[" + words[start]
        words[end - 1] += "]"
    say(f"sentence: {' '.join(words[:_WORDS_SHOWN])}{' ...' * (len(words) > _WORDS_SHOWN)}")
    print_ending(result.notes)


@commands.command()
def generate(
    to: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Save it here. [default: print it]")] = None,
    gene: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Fix a gene. May be repeated.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Make a dungeon with the corridor walker."""
    pairs = [text.partition("=") for text in gene or ()]
    genes = {name.strip(): numbers(f"--gene {name}=", value, "N")[0] for name, _, value in pairs}
    result = levelscope.generate(to, genes=genes, seed=seed)
    if as_json:
        return print_json(result.to_json())
    say(f"Saved {to}" if to else result.dungeon.text.rstrip())


@commands.command()
def playtest(
    dungeon: Annotated[str, typer.Argument(help="A dungeon's map, or example:NAME.")],
    goal: Goal = None,
    goals: Annotated[Path | None, typer.Option(metavar="FILE", help="Take the goals from a TOML file.")] = None,
    trained: Trained = None,
    model: Model = "default",
    seed: Seed = 0,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Have five personas play a dungeon, and predict what they feel."""
    result = levelscope.playtest(dungeon, _goals(goal, goals), trained=trained, model=model, seed=seed, out=out)
    if as_json:
        return print_json(result.to_json())
    kinds = result.rooms.kinds()
    say(f"{result.dungeon.name}: {kinds.count('room')} rooms, {kinds.count('corridor')} corridors\n")
    _print_plays(result)
    print_ending(result.notes, result.report)


@commands.command()
def evolve(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For levels, report and checkpoint. Run again to resume.")],
    goals: Annotated[Path | None, typer.Argument(metavar="[GOALS.toml]", help="Goals and limits.")] = None,
    goal: Goal = None,
    population: Population = 100,
    generations: Generations = 30,
    levels: Annotated[int, typer.Option(metavar="N", help="How many different levels to keep.")] = 5,
    min_seconds: _Seconds = None,
    max_seconds: _Seconds = None,
    min_rooms: _Rooms = None,
    max_rooms: _Rooms = None,
    min_wins: Annotated[int | None, typer.Option(metavar="N", help="Personas who must reach the goal.")] = None,
    random_search: Annotated[bool, typer.Option("--random-search", help="Don't breed: a baseline.")] = False,
    trained: Trained = None,
    model: Model = "default",
    seed: Seed = 0,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Evolve dungeons that give an experience."""

    def tell(generation: "Generation") -> None:
        miss, fitness, gain = generation.best.score
        limits = ", outside the limits" * (miss < 0)
        complain(
            f"Generation {generation.number} of {generations}: fitness {fitness:g}, {gain:+.0%} over chance{limits}"
        )

    result = levelscope.evolve(
        _goals(goal, goals),
        out=out,
        population=population,
        generations=generations,
        levels=levels,
        min_seconds=min_seconds,
        max_seconds=max_seconds,
        min_rooms=min_rooms,
        max_rooms=max_rooms,
        min_wins=min_wins,
        random_search=random_search,
        trained=trained,
        model=model,
        seed=seed,
        on_generation=tell,
        jobs=jobs,
    )
    if as_json:
        return print_json(result.to_json())
    rows = [
        (str(level.path), test.fitness, level.fresh_fitness, *_percent(test.expected_share, test.chance), test.seconds)
        for level, test in ((level, level.playtest) for level in result.levels)
    ]
    print_table(("level", "fitness", "on other seeds", "expected", "chance", "seconds"), rows)
    say(f"\nThe best, {result.level}:\n")
    _print_plays(result.best)
    print_ending(result.notes, result.report)


@commands.command()
def train(
    plays: Annotated[list[Path], typer.Argument(help="Folders of plays and ratings.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the personas, the models and report.html.")],
    personas: Annotated[int, typer.Option(metavar="N", help="How many to fit; 0 trains the models alone.")] = 5,
    population: Population = 60,
    generations: Generations = 25,
    folds: Annotated[int, typer.Option(metavar="N", help="The most groups of players to leave out in turn.")] = 40,
    seed: Seed = 0,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Build personas and emotion models from people's plays and ratings."""
    result = levelscope.train(
        plays,
        out=out,
        personas=personas,
        population=population,
        generations=generations,
        folds=folds,
        seed=seed,
        jobs=jobs,
    )
    if as_json:
        return print_json(result.to_json())
    if result.personas:
        say(f"Personas, with their players: {', '.join(f'{one.name} {one.players}' for one in result.personas)}\n")
        header = ("level", "plays", "people win", "personas", "people's seconds", "personas'")
        print_table(header, [astuple(row)[:6] for row in result.likeness])
    if result.accuracy:
        say("\nOn players left out:\n")
        columns = ("feeling", "model", "classes", "balanced accuracy", "standard error", "accuracy", "majority")
        print_table(columns, [astuple(row)[:7] for row in result.accuracy])
    print_ending(result.notes, result.report)


def _goals(patterns: list[str] | None, file: Path | None) -> list[str] | Path:
    if patterns and file:
        raise InputError("give either --goal or a file of goals, not both")
    return file or patterns or []


def _percent(*shares: float) -> list[str]:
    return [f"{share:4.0%}" for share in shares]


def _print_plays(result: "Playtest") -> None:
    rows = [
        (one.persona.name, one.play.outcome, one.play.seconds, *map(one.play.total, ("hp", "coins", "kills")))
        for one in result.plays
    ]
    print_table(("persona", "outcome", "seconds", "hp", "coins", "kills"), rows)
    if not result.goals:
        return
    say()
    goals = [
        (
            f"{matched} of {personas}",
            *_percent(expected, chance),
            f"{goal.persona}: " * bool(goal.persona) + goal.pattern.text,
        )
        for goal, matched, personas, expected, chance in result.goal_scores
    ]
    print_table(("matched", "expected", "chance", "goal"), goals)
    say(f"\nFitness {result.fitness} of {result.max_fitness}")
