"""Evolution for a user's own generator: a function from parameters to a level, with any measure as the goal."""

import hashlib
import inspect
import io
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np

from levelscope.examples import example_path
from levelscope.features.measures import Measurer, MeasureSettings, is_measure, require_measure
from levelscope.features.puzzles import refuse_puzzle
from levelscope.features.subject import LevelOptions, Scale, Subject, open_subject, share_scale
from levelscope.formats.readers.scene import Scene
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.model.dungeon import Dungeon
from levelscope.model.level import Level
from levelscope.report.figures import ACCENT, new_figure, png, styled
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.maps import draw_ends, draw_storey, map_panels
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import AskedError, InputError, naming
from levelscope.runtime.files import PathLike
from levelscope.runtime.options import PYTHON_ONLY, Command, Length, Line, Option, Out, Workers
from levelscope.runtime.results import Brief
from levelscope.runtime.scripts import Script, described
from levelscope.runtime.wording import readable, table_lines
from levelscope.search.evolve import Breeding, Gene, evolve, random_genome
from levelscope.search.generations import CHECKPOINT, Generation, Genome, Member
from levelscope.space.storeys import storeys_of

FRESH_SEEDS = 10
_SAMPLE = 0.01
_LEVELS_FOR_SCALE = 4


@dataclass(frozen=True)
class ScriptedGenerator:
    """The `generate` function of a file."""

    script: Script

    def __call__(self, **genes: float) -> Any:
        return self.script.names()["generate"](**genes)


@dataclass(frozen=True)
class Objective:
    """`goal` is a measure's name, a function of what the generator gives, or None for the pattern of the settings."""

    generate: Callable[..., Any]
    goal: str | Callable[[Any], float | None] | None
    settings: MeasureSettings
    options: LevelOptions
    lower: bool = False
    scale: Scale | None = None

    def made(self, genome: Genome) -> Any:
        try:
            return self.generate(**genome)
        except Exception as error:
            raise AskedError(f"the generator raised {described(error)} for {genome}") from error

    def subject_of(self, made: Any) -> Subject:
        if not isinstance(made, Scene | Level | Dungeon | Puzzle | np.ndarray):
            raise AskedError(
                f"a generator must give a Scene, Level, Dungeon, Puzzle or array, not {type(made).__name__}"
            )
        return replace(open_subject(made, self.options), scale=self.scale)

    def name_for(self, made: Any) -> str:
        if self.goal is None:
            return "gain" if self.subject_of(made).offers("dungeon") else "progress"
        return self.goal if isinstance(self.goal, str) else getattr(self.goal, "__name__", "score")

    def measurer_of(self, made: Any) -> Measurer:
        return Measurer(self.subject_of(made), self.settings, [] if callable(self.goal) else [self.name_for(made)])

    def value(self, made: Any, measurer: Measurer | None = None) -> float:
        """Raises an error that says why, for a level that has no value or cannot be finished."""
        if callable(self.goal):
            value, reason = self.goal(made), "the goal gives it none"
            measurer = self.measurer_of(made) if isinstance(made, Scene | Level | Dungeon | Puzzle) else None
        else:
            measurer = measurer or self.measurer_of(made)
            value, reason = measurer.value(measurer.names[0]), measurer.measured(measurer.names[0]).why_no_value
        if measurer and (flaw := measurer.why_unfinishable()):
            raise InputError(f"it cannot be finished: {flaw}")
        if value is None or math.isnan(value):
            raise InputError("it has no value, as " + reason)
        return float(value)


@dataclass(frozen=True, eq=False)
class Bred(Brief):
    """The best level of an evolution. `fresh_score` is its mean over seeds that the search never met."""

    made: Any  # What the generator gave.
    genome: Genome
    goal: str
    score: float
    fresh_score: float | None
    history: list[float | None]  # The best score up to each generation.
    notes: list[str]
    level: Path | None = None
    report: Path | None = None

    def to_json(self) -> dict[str, Any]:
        scores = {"goal": self.goal, "score": self.score, "fresh_score": self.fresh_score, "history": self.history}
        paths = {"level": self.level and str(self.level), "report": self.report and str(self.report)}
        return scores | {"genome": self.genome, "notes": self.notes} | paths


@public
def breed(
    generator: Callable[..., Any] | PathLike,
    goal: Annotated[str | Callable[[Any], float], Option("--goal", metavar="MEASURE|PATTERN")] = "coverage",
    *,
    genes: Annotated[Mapping[str, tuple[float, float]] | None, PYTHON_ONLY] = None,
    lower: bool = False,
    population: int = 30,
    generations: int = 10,
    runs: int = 3,
    agent: str = "utility",
    sample: Annotated[float, Option(metavar="SHARE")] = _SAMPLE,
    radius: Length = None,
    seed: int = 0,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[LevelOptions],
) -> Bred:
    """Evolve the parameters of your own generator. A level that cannot be finished loses to every one that can.

    Args:
        generator: A Python file with `GENES` and `generate`, or `example:park`. From Python, also a function. It takes
            the genes as keywords, and gives a Scene, Level, Dungeon, Puzzle or array.
        goal: What to evolve for: a measure's name or a pattern. From Python, also a function of the level.
        genes: Each parameter's least and greatest value. Whole numbers give whole numbers.
        lower: Seek the goal's lowest value.
        population: How many levels each generation has.
        generations: How many generations to breed.
        runs: How many times the agent walks each level.
        agent: Who walks: utility, naive, random or curious.
        sample: For an isovist metric, the share of the places at each height to measure.
        radius: How far isovists reach. By default it is 256 for a body 2 high.
        seed: The same seed gives the same result.
        out: A folder for the best level, the report and a checkpoint. The same call goes on from that checkpoint.
        jobs: A number of threads, or any executor.
        **options: How the levels are played. See `LevelOptions`.

    Returns:
        A Bred, with the best `genome`, what the generator `made` of it, and its `score`.

    Raises:
        InputError: The generator fails, no level could be measured, or the checkpoint has other settings.

    Example:
        >>> bred = levelscope.breed("example:park", "coverage", population=4, generations=1, runs=1, jobs=1)
        >>> sorted(bred.genome)
        ['shrines', 'spread', 'squash', 'towers', 'turn']
    """
    files = []
    if not callable(generator):
        refuse_puzzle(generator, "breed takes a generator in Python")
        script = Script.at(example_path(generator))
        if not callable(script.names().get("generate")):
            raise InputError(f"{generator}: it has no function named generate")
        generator, genes, files = ScriptedGenerator(script), genes or script.names().get("GENES"), [script.path]
    is_pattern = isinstance(goal, str) and not goal.isidentifier() and not is_measure(goal)
    aimed = None if is_pattern else require_measure(goal) if isinstance(goal, str) else goal
    settings = MeasureSettings(str(goal) if is_pattern else None, seed, agent, runs, sample=sample, radius=radius)
    breeding, ranges, report = Breeding(population, generations, seed=seed), genes_of(genes), open_report(out, files)
    objective = _with_one_scale(Objective(generator, aimed, settings, options, lower), ranges)
    recorded = {"goal": _told(goal), "generator": _told(generator), "lower": lower, "runs": runs, "agent": agent}
    chosen = {**options, "radius": radius, "sample": None if sample == _SAMPLE else sample}
    recorded |= {name: str(value) for name, value in chosen.items() if value is not None}
    checkpoint = report.folder / CHECKPOINT if report else None
    # Nothing can tell whether a global, an import or a file that the user's code reads has changed.
    generation = evolve(
        ranges,
        score_genome,
        objective,
        breeding,
        checkpoint=checkpoint,
        identity=recorded,
        trusts_scores=False,
        jobs=jobs,
    )
    result = _best_of(objective, generation)
    if report is None:
        return result
    recorded |= {"population": population, "generations": generations, "seed": seed}
    return _write_report(report, result, objective, recorded)


def _told(code: Any) -> str:
    """Changes when the code does, so that a checkpoint of other code is refused."""
    if isinstance(code, str):
        return code
    if isinstance(code, partial):
        return f"{_told(code.func)} {hashlib.sha256(repr((code.args, code.keywords)).encode()).hexdigest()[:12]}"
    source = code.script.source if isinstance(code, ScriptedGenerator) else b""
    with suppress(OSError, TypeError):
        source = source or inspect.getsource(code).encode()
    return f"{getattr(code, '__name__', 'generate')} {hashlib.sha256(source).hexdigest()[:12]}"


def genes_of(ranges: Any) -> list[Gene]:
    with naming("the genes"):
        try:
            genes = [Gene(name, *span) for name, span in ranges.items()] if isinstance(ranges, Mapping) else []
        except TypeError:
            genes = []
        if not genes:
            raise InputError('they must map names to ranges, as in {"towers": (1, 8), "spread": (0.0, 1.0)}')
    return genes


def _with_one_scale(objective: Objective, genes: Sequence[Gene]) -> Objective:
    """All levels get the cells and distances of the largest of a few, or a level could win by its size alone."""
    if callable(objective.goal):
        return objective
    chance = random.Random(objective.settings.seed)
    with suppress(InputError):  # A fault that matters comes up again in the search.
        subjects = [
            objective.subject_of(objective.made(random_genome(genes, chance))) for _ in range(_LEVELS_FOR_SCALE)
        ]
        if all(subject.offers("level") for subject in subjects):
            return replace(objective, scale=share_scale(subjects))
    return objective


def score_genome(objective: Objective, genome: Genome) -> tuple[float, float]:
    """A level that has no value, or cannot be finished, loses to every other."""
    try:
        value = objective.value(objective.made(genome))
    except AskedError:
        raise
    except InputError:
        return 0, 0
    return 1, -value if objective.lower else value


def _best_of(objective: Objective, generation: Generation[Member]) -> Bred:
    genome, sign, seed = generation.best.genome, -1 if objective.lower else 1, objective.settings.seed
    made = objective.made(genome)
    with naming(f"no level could be measured; for {genome}"):
        if callable(objective.goal):
            fresh, notes = [objective.value(made)], []
        else:
            first = objective.measurer_of(made)
            measurers = [first.reseeded(seed + 1 + more) for more in range(FRESH_SEEDS)]
            fresh, notes = [objective.value(made, one) for one in measurers], measurers[0].notes
    history = [sign * past.best[1] if past.best[0] else None for past in generation.history]
    score = sign * generation.best.score[1]
    return Bred(made, genome, objective.name_for(made), score, float(np.mean(fresh)), history, notes)


def _text(result: Bred) -> Iterator[Line]:
    first, best, fresh = map(readable, (result.history[0], result.score, result.fresh_score))
    yield f"{result.goal}: {first} in the first generation, {best} in the last, {fresh} with fresh seeds\n"
    yield from table_lines(None, result.genome.items())
    if result.level:
        yield f"\nLevel: {result.level}"


def _write_report(report: Report, result: Bred, objective: Objective, settings: Mapping[str, Any]) -> Bred:
    saved = _saved(result.made)
    result = replace(result, level=report.latest_level(f"best{saved[0]}", saved[1]) if saved else None)
    report.json("result.json", result.to_json())
    report.facts(
        {
            f"Best {result.goal}": result.score,
            "With fresh seeds": result.fresh_score,
            "First generation": result.history[0],
        }
    )
    report.notes(result.notes)
    report.table(np.array([list(result.genome.values())], object), list(result.genome))
    with styled():
        figure = new_figure(8, 2.6)
        axes = figure.subplots()
        axes.step(range(1, len(result.history) + 1), np.array(result.history, float), where="post", color=ACCENT)
        axes.set(xlabel="Generation", ylabel=f"Best {result.goal}")
        report.picture("progress.png", png(figure), "The best score so far.")
    if saved or isinstance(result.made, Level):
        with suppress(InputError):  # A goal of the user's own may be for something that has no ground to map.
            report.picture("level.png", _picture(objective.subject_of(result.made)), "The best level.")
    return replace(result, report=report.finish("breed", f"A level bred for {result.goal}", settings))


def _saved(made: Any) -> tuple[str, bytes] | None:
    """The ending and content of a file for what a generator gave. A bare Level is made again from its genome."""
    if isinstance(made, np.ndarray):
        np.save(buffer := io.BytesIO(), made)
        return ".npy", buffer.getvalue()
    if isinstance(made, Dungeon):
        return ".txt", made.text.encode()
    if isinstance(made, Scene | Puzzle):
        return ".scene" if isinstance(made, Scene) else made.game.suffix, made.text().encode()
    return None


def _show_best(report: Report, result: Bred) -> None:
    with suppress(InputError):  # What a generator gives for a goal of one's own need not be a level.
        report.picture("level.png", _picture(open_subject(result.made)), "The best level.")


def _picture(subject: Subject) -> bytes:
    if subject.puzzle:
        from levelscope.report.puzzle_pictures import level_png

        return level_png(subject.puzzle, subject.name, {})
    storeys = storeys_of(subject.space)
    with styled():
        figure, panels = map_panels(storeys[0].plan, len(storeys))
        for axes, storey in zip(panels, storeys, strict=True):
            draw_storey(axes, storey)
            draw_ends(axes, storey, subject.level.start, subject.level.end)
        return png(figure)


COMMANDS = [Command(breed, _text, html=preview(_show_best), runs_python=lambda _given: True)]
