"""Feel: making dungeons, and evolving them for an experience."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from levelscope.features import playtest
from levelscope.features.playtest import Goals, Trained
from levelscope.features.puzzles import refuse_puzzle
from levelscope.formats.settings.goals import Limits
from levelscope.formats.settings.toml import validated
from levelscope.lenses.dungeon import generator
from levelscope.lenses.dungeon.breeder import BY_FITNESS, BY_GAIN, FRESH_SEEDS, RANKS, Breeder, Evolution
from levelscope.lenses.dungeon.models import load_models
from levelscope.lenses.dungeon.notes import RARE_SHARE, playtest_notes, rare_goals
from levelscope.lenses.dungeon.objective import Objective, winnable
from levelscope.lenses.dungeon.scoring import Figures, Scorer
from levelscope.lenses.dungeon.walkable import require_playable
from levelscope.model.dungeon import Dungeon
from levelscope.report.figures import ACCENT, QUIET, new_figure, png, styled
from levelscope.report.folder import Report, open_report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, require_range, unknown
from levelscope.runtime.files import PathLike, write_atomically
from levelscope.runtime.notes import about
from levelscope.runtime.options import PYTHON_ONLY, Command, Line, Option, Workers
from levelscope.runtime.progress import notify
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import listed, table_lines
from levelscope.search.evolve import Breeding
from levelscope.search.generations import CHECKPOINT, Generation, Genome, OnGeneration, stored_settings

_LEVEL_COLUMNS = ("level", "expected", "chance", "gain", "wins", "seconds", "damage", "fitness")


@dataclass(frozen=True)
class Generated(Brief):
    """A dungeon, the genes that it was made from, and its file if it was saved."""

    dungeon: Dungeon
    genome: Genome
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

    Example:
        >>> levelscope.generate(genes={"enemies": 6}, seed=7).genome["enemies"]
        6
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
    goals: Annotated[Goals, Option(metavar="GOALS.toml", help="A file of goals and limits."), playtest.GOAL_OPTION],
    *,
    out: Annotated[PathLike | None, Option(metavar="DIR", required=True)] = None,
    start_from: Annotated[Dungeon | PathLike | None, Option("--from", "--start-from", metavar="MAP")] = None,
    rank: Annotated[str | None, Option(metavar="gain|fitness")] = None,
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
    on_generation: Annotated[OnGeneration | None, PYTHON_ONLY] = None,
    jobs: Workers = None,
) -> Evolution:
    """Evolve dungeons in which players are expected to match the goals. Limits given here override a goals file's.

    Args:
        goals: Patterns to match. `runner: PATTERN` is for that persona alone. It may also be a TOML file of goals, or a
            mapping from personas to patterns.
        out: A folder for the levels, the report and a checkpoint. The same call goes on from that checkpoint.
        start_from: A map of your own. Its walls, start and goal stay, and its ghosts, coins and hearts change.
        rank: By gain over chance, the default; or by fitness, as the paper does. A checkpoint keeps its own.
        population: How many dungeons each generation has.
        generations: How many generations to breed.
        levels: How many different levels to keep.
        min_seconds: The least mean play time of the personas. For gain it is 20 by default.
        max_seconds: The most mean play time of the personas. For gain it is 120 by default.
        min_rooms: The fewest rooms, not counting corridors.
        max_rooms: The most rooms, not counting corridors.
        min_wins: How many personas must reach the goal. For gain it is most of them by default.
        random_search: Draw every dungeon afresh, as a baseline.
        trained: A folder that `train` wrote, whose personas and models to use in place of the shipped ones.
        model: Which emotion model: default, or forest for the paper's.
        seed: The same seed gives the same result.
        on_generation: Is called with each generation, and returns True to stop.
        jobs: A number of threads, or any executor.

    Returns:
        An Evolution, with its `levels` from the best, and the playtest of the `best`.

    Raises:
        InputError: There is no goal, a pattern, a limit or the map is faulty, or the checkpoint has other settings.

    Example:
        >>> found = levelscope.evolve("slow burn", population=12, generations=1)
        >>> levelscope.playtest(found.best.dungeon).wins > 0
        True
    """
    require_range("levels", levels, 1, 50)
    breeding = Breeding(population, generations, seed=seed, breed=not random_search)
    refuse_puzzle(goals, "evolve makes dungeons")
    stated, files = playtest.stated_goals(goals)
    given = dict(zip(Limits.model_fields, (min_seconds, max_seconds, min_rooms, max_rooms, min_wins), strict=True))
    limits = validated(
        stated.limits.stated | {name: value for name, value in given.items() if value is not None}, Limits
    )
    scorer = Scorer.of(load_models(trained, model), stated.pairs)
    if not scorer.goals:
        raise InputError("there is no goal to evolve for; give one, such as 'arousal rises for 5s'")
    personas = len(scorer.player_models.personas)
    own_map = None if start_from is None else playtest.load_dungeon(start_from)
    require_range("min_wins", limits.min_wins or 0, 0, personas)
    identity = {"personas and models": scorer.player_models.digest}
    if own_map:
        require_playable(own_map)
        identity["map"] = hashlib.sha256(own_map.text.encode()).hexdigest()
    rank = _rank(rank, Path(out, CHECKPOINT) if out else None, own_map)
    limits = winnable(limits, personas, own_map is not None) if rank == BY_GAIN else limits
    settings = playtest.scorer_settings(scorer, seed) | limits.stated
    maps = [own_map.path] if own_map and own_map.path else []
    report = open_report(out, [*files, *maps, *(scorer.player_models.files if trained else ())])
    for warning in rare_goals(scorer).values():
        notify(warning)

    def tell(generation: Generation[Any]) -> bool | None:
        miss, fitness, gain = generation.best.score
        words = f"Generation {generation.number} of {generations}: {playtest.points(gain)} points over chance"
        words += f", fitness {fitness:g}" if rank == BY_FITNESS else ""
        notify(f"{words}, outside the limits" if miss < 0 else words)
        return on_generation(generation) if on_generation else None

    breeder = Breeder(Objective(scorer, limits, seed, own_map), breeding, rank, jobs)
    result = breeder.evolve(levels, report.folder / CHECKPOINT if report else None, settings | identity, tell)
    result = replace(result, notes=[*_shortcomings(result, limits), *playtest_notes(result.best, scorer)])
    if report is None:
        return result
    sizes = {"population": population, "generations": result.generation.number, "random_search": random_search}
    return _write_report(report, result, settings | {"rank": rank} | sizes)


def _rank(given: str | None, checkpoint: Path | None, own_map: Dungeon | None) -> str:
    rank = given.strip().casefold() if given else BY_GAIN
    if rank not in RANKS:
        raise unknown("rank", rank, RANKS)
    if rank == BY_FITNESS and own_map:
        raise InputError("the paper's ranking by fitness breeds whole layouts, so it cannot start from a map")
    if not (given or own_map) and checkpoint and checkpoint.exists() and "rank" not in stored_settings(checkpoint):
        notify(f"{checkpoint} ranks by fitness, and goes on so. To rank by gain, choose another folder.")
        return BY_FITNESS
    return rank


def _shortcomings(result: Evolution, limits: Limits) -> list[str]:
    best, notes = result.levels[0], []
    if not best.within_limits:
        stated = ", ".join(f"{name} {value:g}" for name, value in limits.stated.items())
        notes.append(about("target", f"No level kept to the limits ({stated}); this is the nearest."))
    if best.fresh.gain <= 0:
        notes.append(about("chance", "The best level does no better than chance on fresh seeds."))
    for score in result.best.goal_scores:
        if score.expected_share < RARE_SHARE:
            notes.append(
                about(
                    "chance",
                    f"Even in the best level, under {RARE_SHARE:.0%} of players would match {str(score.goal)!r}.",
                )
            )
    return notes


# The text and the report


def _rows(result: Evolution, names: list[str]) -> list[tuple[object, ...]]:
    def row(name: str, fresh: Figures) -> tuple[object, ...]:
        shares = playtest.percent(fresh.expected_share), playtest.percent(fresh.chance), playtest.points(fresh.gain)
        return name, *shares, fresh.wins, round(fresh.seconds), round(fresh.damage), fresh.fitness

    rows = [row(name, level.fresh) for name, level in zip(names, result.levels, strict=True)]
    return rows + ([row("your map", result.before)] if result.before else [])


def _text(result: Evolution) -> Iterator[Line]:
    yield f"In {result.level or 'the best level'}, {playtest.headline(result.best)}\n"
    yield from playtest.plays_text(result.best)
    yield f"\nEach level, on average over {FRESH_SEEDS} fresh seeds:\n"
    names = [str(level.path or number) for number, level in enumerate(result.levels, 1)]
    yield from table_lines(_LEVEL_COLUMNS, _rows(result, names))


def _with_saved_levels(report: Report, result: Evolution) -> Evolution:
    levels, notes, earlier = [], list(result.notes), list[str]()
    for number, level in enumerate(result.levels, 1):
        name = f"level-{number}.txt"
        content, old = level.playtest.dungeon.text.encode(), report.folder / name
        before = old.read_bytes() if old.is_file() else content
        path = report.latest_level(name, content)
        if path.name == name and before != content:
            earlier.append(report.free_name(f"earlier-{name}", before))
        levels.append(replace(level, path=path))
        if path.name != name:
            notes.append(about("file", f"{name} is your own, so it is kept. The new one is {path.name}."))
    if earlier:
        notes.append(f"The levels that these replace are kept as {listed(earlier, len(earlier))}.")
    return replace(result, levels=levels, notes=notes)


def _write_report(report: Report, result: Evolution, settings: Mapping[str, Any]) -> Evolution:
    """Gives the result with the paths of its levels and its report."""
    from levelscope.report.dungeon_maps import gallery

    result = _with_saved_levels(report, result)
    names = [level.path.name for level in result.levels if level.path]
    report.json("result.json", result.to_json())
    report.csv("history.csv", result.history)
    playtest.add_headline(report, result.best)
    report.notes(result.notes)
    report.heading("The levels")
    titles = [
        f"{name}: {playtest.percent(one.fresh.expected_share)} against {playtest.percent(one.fresh.chance)} by chance"
        for name, one in zip(names, result.levels, strict=True)
    ]
    dungeons = [level.playtest.dungeon for level in result.levels]
    report.picture("levels.png", gallery(dungeons, titles), "The best level, and good ones that differ from it.")
    report.table(_rows(result, names), [name.title() for name in _LEVEL_COLUMNS])
    report.text(
        f"These are means over {FRESH_SEEDS} seeds that the search never met. The gain is the expected share less"
        " chance, in points. Damage is the health that a persona loses, and tells how hard a level is."
    )
    report.picture("progress.png", _search_picture(result), "The search. All below this is of the best level.")
    playtest.add_plays(report, result.best)
    return replace(result, report=report.finish("evolve", "Dungeons evolved for an experience", settings))


def _search_picture(result: Evolution) -> bytes:
    history = {key: np.array([past[key] for past in result.history]) for key in result.history[0]}
    scale, title = 100, "Gain over chance, in points"
    if result.rank == BY_FITNESS:
        scale, title = 1, f"Fitness, of {result.best.max_fitness}"
    with styled():
        figure = new_figure(10, 3)
        progress, spread = figure.subplots(1, 2)
        for part, colour in (("best", ACCENT), ("mean", QUIET)):
            progress.plot(
                history["generation"], scale * history[f"{part}_{result.rank}"], ".-", color=colour, label=part
            )
        progress.set(title=title, xlabel="generation")
        progress.locator_params(axis="x", integer=True)
        progress.legend(frameon=False)
        for number, fresh in enumerate((level.fresh for level in result.levels), 1):
            spread.plot(fresh.seconds, fresh.damage, "o", color=ACCENT, ms=15, clip_on=False)
            spread.text(fresh.seconds, fresh.damage, str(number), color="white", ha="center", va="center_baseline")
        spread.set(title="The levels' play time and difficulty", xlabel="seconds", ylabel="damage")
        spread.update_datalim([(0, 0), (1.1 * spread.dataLim.x1, 1.1 * max(spread.dataLim.y1, 50))])
        spread.margins(0)
        return png(figure)


COMMANDS = [
    Command(generate, lambda result: [f"Saved {result.path}" if result.path else result.dungeon.text.rstrip()]),
    Command(
        evolve,
        _text,
        html=preview(lambda report, result: report.picture("progress.png", _search_picture(result), "The search.")),
    ),
]
