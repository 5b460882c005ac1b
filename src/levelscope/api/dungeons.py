"""Feel: making, playtesting and evolving dungeons."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from levelscope.api.reports import open_report
from levelscope.examples import example_path
from levelscope.formats.dungeon import read_dungeon
from levelscope.formats.goals import GoalsFile, Limits, read_goals
from levelscope.formats.settings import validated
from levelscope.lenses.dungeon import generator
from levelscope.lenses.dungeon.breeder import Evolution, Objective, finalists, score_genome
from levelscope.lenses.dungeon.models import load_models
from levelscope.lenses.dungeon.scoring import RATERS, Playtest, Scorer, cautions
from levelscope.model.dungeon import Dungeon
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.files import PathLike, write_atomically
from levelscope.runtime.pool import Jobs
from levelscope.search import evolve as search

# A pattern, several, patterns by persona, or a TOML file. "runner: PATTERN" is for that persona alone.
Goals: TypeAlias = PathLike | Sequence[str] | Mapping[str, str | Sequence[str]]

_FOR_PERSONA = re.compile(r"\s*(\w[\w -]*):(.*)", re.DOTALL)


@dataclass(frozen=True)
class Generated:
    dungeon: Dungeon
    genome: search.Genome

    def to_json(self) -> dict[str, Any]:
        return {"map": self.dungeon.text.splitlines(), "genome": self.genome}


def generate(to: PathLike | None = None, *, genes: Mapping[str, float] | None = None, seed: int = 0) -> Generated:
    """Make a dungeon, and save it as the new file `to`. Genes that are not given are drawn by the seed."""
    genome = generator.genome_of(seed, genes)
    dungeon = generator.generate(genome, Path(to).stem if to else "dungeon")
    if to and Path(to).exists():
        raise InputError(f"{to} exists already; choose another name")
    if to:
        write_atomically(Path(to), dungeon.text)
    return Generated(dungeon, genome)


def load_dungeon(source: PathLike) -> Dungeon:
    """Open a dungeon's map, or `example:NAME`."""
    return read_dungeon(example_path(source))


def scorer_for(goals: Goals = (), *, trained: PathLike | None = None, model: str = "default") -> Scorer:
    """For scoring many maps: `scorer_for(goals).playtest(dungeon, seed)` takes a few milliseconds."""
    return Scorer.of(load_models(trained, model), _stated(goals)[0].pairs)


def playtest(
    dungeon: Dungeon | PathLike,
    goals: Goals = (),
    *,
    trained: PathLike | None = None,
    model: str = "default",
    seed: int = 0,
    out: PathLike | None = None,
) -> Playtest:
    """Have the personas play a dungeon, predict what they feel, and match that against the goals.

    `trained` is a folder that `train` wrote. `model` is `default`, or `forest` for the paper's.
    """
    dungeon, (stated, files) = dungeon if isinstance(dungeon, Dungeon) else load_dungeon(dungeon), _stated(goals)
    scorer = Scorer.of(load_models(trained, model), stated.pairs)
    result = scorer.playtest(dungeon, seed, RATERS)
    result = replace(result, notes=cautions(result))
    report = open_report(out, [*filter(None, [dungeon.path]), *files, *(scorer.player_models.files if trained else ())])
    if report is None:
        return result

    from levelscope.report.playtests import write_playtest

    return replace(result, report=write_playtest(report, result, _settings(scorer, seed)))


def evolve(
    goals: Goals,
    *,
    out: PathLike | None = None,
    population: int = 100,
    generations: int = 30,
    levels: int = 5,
    min_seconds: float | None = None,
    max_seconds: float | None = None,
    min_rooms: int | None = None,
    max_rooms: int | None = None,
    min_wins: int | None = None,
    random_search: bool = False,
    trained: PathLike | None = None,
    model: str = "default",
    seed: int = 0,
    on_generation: Callable[[search.Generation], bool | None] | None = None,
    jobs: Jobs = None,
) -> Evolution:
    """Evolve dungeons whose plays match the goals, and give up to `levels` different ones.

    Each generation is saved in `out`, and the same call goes on from there. `on_generation` returns True to stop.
    Limits that are given here take the place of a goals file's.
    """
    require_range("levels", levels, 1, 50)
    breeding = search.Breeding(population, generations, seed=seed, breed=not random_search)
    stated, files = _stated(goals)
    given = dict(zip(Limits.model_fields, (min_seconds, max_seconds, min_rooms, max_rooms, min_wins), strict=True))
    limits = validated(
        stated.limits.stated | {name: value for name, value in given.items() if value is not None}, Limits
    )
    scorer = Scorer.of(load_models(trained, model), stated.pairs)
    if not scorer.goals:
        raise InputError("there is no goal to evolve for; give one, such as 'arousal rises for 5s'")
    require_range("min_wins", limits.min_wins or 0, 0, len(scorer.player_models.personas))
    objective, settings = Objective(scorer, limits, seed), _settings(scorer, seed) | limits.stated
    report = open_report(out, [*files, *(scorer.player_models.files if trained else ())])
    generation = search.evolve(
        generator.GENES,
        score_genome,
        objective,
        breeding,
        checkpoint=report.folder / search.CHECKPOINT if report else None,
        identity=settings | {"personas and models": scorer.player_models.digest},
        on_generation=on_generation,
        jobs=jobs,
    )
    found = finalists(objective, generation, levels)
    notes = [] if found[0].within_limits else ["No level kept to the limits; this is the nearest."]
    result = Evolution(found, generation, notes + cautions(found[0].playtest))
    if report is None:
        return result

    from levelscope.report.evolutions import write_evolution

    sizes = {"population": population, "generations": generation.number, "random_search": random_search}
    return write_evolution(report, result, settings | sizes)


def _stated(goals: Goals) -> tuple[GoalsFile, list[Path]]:
    if isinstance(goals, os.PathLike) or (isinstance(goals, str) and goals.lower().endswith(".toml")):
        return read_goals(Path(goals)), [Path(goals)]
    if isinstance(goals, Mapping):
        return validated({"personas": dict(goals)}, GoalsFile), []
    shared, own = [], dict[str, list[str]]()
    for text in [goals] if isinstance(goals, str) else goals:
        if addressed := _FOR_PERSONA.fullmatch(text):
            own.setdefault(addressed[1], []).append(addressed[2])
        else:
            shared.append(text)
    return GoalsFile(goals=shared, personas=own), []


def _settings(scorer: Scorer, seed: int) -> dict[str, Any]:
    goals = [f"{goal.persona or 'all'}: {goal.pattern.regex}" for goal in scorer.goals]
    return {"goals": goals or None, "model": scorer.player_models.kind, "seed": seed}
