"""Evolution for your own generator."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from levelscope.api.reports import open_report
from levelscope.examples import example_path
from levelscope.formats.text import plain_name
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import PathLike
from levelscope.runtime.pool import Jobs
from levelscope.runtime.scripts import Script
from levelscope.search.evolve import CHECKPOINT, Breeding, evolve
from levelscope.workflows.breeding import Aim, Bred, ScriptedGenerator, best_of, genes_of, score_genome
from levelscope.workflows.catalogue import MEASURES, How, require_measure


def breed(
    generator: Callable[..., Any] | PathLike,
    goal: str | Callable[[Any], float] = "coverage",
    *,
    genes: Mapping[str, tuple[float, float]] | None = None,
    lower: bool = False,
    population: int = 30,
    generations: int = 10,
    runs: int = 3,
    agent: str = "utility",
    seed: int = 0,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> Bred:
    """Evolve a generator's parameters for a goal: a measure's name, a pattern, or your own function of the level.

    `generator` takes the `genes` as keywords, and gives a Scene, Level, Dungeon, Puzzle or array. It may be a Python
    file with `GENES` and `generate`. Each generation is saved in `out`, and the same call goes on from there.
    """
    files = []
    if not callable(generator):
        script = Script.at(example_path(generator))
        if not callable(script.names().get("generate")):
            raise InputError(f"{generator}: it has no function named generate")
        generator, genes, files = ScriptedGenerator(script), genes or script.names().get("GENES"), [script.path]
    is_pattern = isinstance(goal, str) and not goal.isidentifier() and plain_name(goal) not in MEASURES
    aimed = None if is_pattern else require_measure(goal) if isinstance(goal, str) else goal
    how = How(str(goal) if is_pattern else None, seed, agent, runs, sample=0.01, vary=True)
    aim, report = Aim(generator, aimed, how, lower), open_report(out, files)
    settings = {"goal": _told(goal), "generator": _told(generator), "lower": lower, "runs": runs, "agent": agent}
    generation = evolve(
        genes_of(genes),
        score_genome,
        aim,
        Breeding(population, generations, seed=seed),
        checkpoint=report.folder / CHECKPOINT if report else None,
        identity=settings,
        jobs=jobs,
    )
    result = best_of(aim, generation)
    if report is None:
        return result

    from levelscope.report.breeding import write_bred

    return write_bred(report, result, settings | {"population": population, "generations": generations, "seed": seed})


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
