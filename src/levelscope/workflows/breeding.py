"""Evolution for a user's own generator: a function from parameters to a level, with any measure as the goal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.npy import from_array
from levelscope.formats.reading import ReadOptions
from levelscope.formats.scene import Scene
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.model.dungeon import Dungeon
from levelscope.model.level import Level
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.scripts import Script, described
from levelscope.search.evolve import Gene, Generation, Genome
from levelscope.workflows.catalogue import AskedError, How
from levelscope.workflows.measures import Measurer, Subject, kind_name

FRESH_SEEDS = 10


@dataclass(frozen=True)
class ScriptedGenerator:
    """The `generate` function of a file."""

    script: Script

    def __call__(self, **genes: float) -> Any:
        return self.script.names()["generate"](**genes)


@dataclass(frozen=True)
class Aim:
    """`goal` is a measure's name, a function of what the generator gives, or None for the pattern of `how`."""

    generate: Callable[..., Any]
    goal: str | Callable[[Any], float | None] | None
    how: How
    lower: bool = False

    def made(self, genome: Genome) -> Any:
        try:
            return self.generate(**genome)
        except Exception as error:
            raise AskedError(f"the generator raised {described(error)} for {genome}") from error

    def measure_for(self, subject: Subject) -> str:
        if isinstance(self.goal, str):
            return self.goal
        return "gain" if kind_name(subject) == "dungeon" else "progress"

    def values(self, genome: Genome, seeds: Sequence[int]) -> list[float | None]:
        made = self.made(genome)
        if callable(self.goal):
            value = self.goal(made)
            return [None if value is None or np.isnan(value := float(value)) else value]
        measurer = Measurer(as_subject(made), self.how)
        name = self.measure_for(measurer.subject)
        return [(measurer := measurer.reseeded(seed)).values([name])[name] for seed in seeds]


@dataclass(frozen=True, eq=False)
class Bred:
    """The best level of an evolution. `fresh_score` is its mean over seeds that the search never met."""

    made: Any  # What the generator gave.
    genome: Genome
    goal: str
    score: float
    fresh_score: float | None
    history: list[float | None]  # The best score up to each generation.
    level: Path | None = None
    report: Path | None = None

    def to_json(self) -> dict[str, Any]:
        scores = {"goal": self.goal, "score": self.score, "fresh_score": self.fresh_score, "history": self.history}
        paths = {"level": self.level and str(self.level), "report": self.report and str(self.report)}
        return scores | {"genome": self.genome} | paths


def as_subject(made: Any) -> Subject:
    if isinstance(made, Scene):
        return made.level()
    if isinstance(made, np.ndarray):
        return from_array(made, ReadOptions())
    if not isinstance(made, Level | Dungeon | Puzzle):
        raise AskedError(f"a generator must give a Scene, Level, Dungeon, Puzzle or array, not {type(made).__name__}")
    return made


def genes_of(ranges: Any) -> list[Gene]:
    with naming("the genes"):
        try:
            genes = [Gene(name, *span) for name, span in ranges.items()] if isinstance(ranges, Mapping) else []
        except TypeError:
            genes = []
        if not genes:
            raise InputError('they must map names to ranges, as in {"towers": (1, 8), "spread": (0.0, 1.0)}')
    return genes


def score_genome(aim: Aim, genome: Genome) -> tuple[float, float]:
    """A level that has no value, such as one with no ground or no solution, loses to every level that has one."""
    try:
        (value,) = aim.values(genome, [aim.how.seed])
    except AskedError:
        raise
    except InputError:
        value = None
    return (0, 0) if value is None else (1, -value if aim.lower else value)


def best_of(aim: Aim, generation: Generation) -> Bred:
    genome, sign = generation.best.genome, -1 if aim.lower else 1
    if not generation.best.score[0]:
        with naming(f"no level could be measured; for {genome}"):
            aim.values(genome, [aim.how.seed])
            raise InputError("the measure has no value")
    fresh = [
        value
        for value in aim.values(genome, range(aim.how.seed + 1, aim.how.seed + 1 + FRESH_SEEDS))
        if value is not None
    ]
    made = aim.made(genome)
    goal = getattr(aim.goal, "__name__", "score") if callable(aim.goal) else aim.measure_for(as_subject(made))
    history = [sign * past.best[1] if past.best[0] else None for past in generation.history]
    return Bred(made, genome, goal, sign * generation.best.score[1], float(np.mean(fresh)) if fresh else None, history)
