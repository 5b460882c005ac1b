"""The exploratory agents paper's experiment, and the generated pairs of levels that it runs on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd

from levelscope.features.compare import Comparison, add_comparison, compare, facts_of_tests, records, tests_text
from levelscope.features.explore import Exploration, explore
from levelscope.formats.readers.scene import ENDING, Scene
from levelscope.lenses.explore.generator import generate_pair
from levelscope.lenses.explore.rules import Rules
from levelscope.report.figures import new_figure, png, styled
from levelscope.report.folder import Report, open_report
from levelscope.report.maps import add_legend
from levelscope.report.walks import draw_runs, draw_setting
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.files import PathLike, require_outside_worlds
from levelscope.runtime.notes import about
from levelscope.runtime.options import Command, Line, Option, Out, Workers
from levelscope.runtime.results import Brief
from levelscope.space.playable import VIEW_LENGTH
from levelscope.space.storeys import storeys_of

MAX_PAIRS = 1000
GROUPS = ("laid out", "bunched")
AGENTS = ("utility", "naive", "random")
CAVEAT = "These levels are generated, and no person has rated them."
_PAPERS_RULES = Rules(view_length=VIEW_LENGTH)  # Its agents see a landmark no farther off than anything else.


@dataclass(frozen=True, eq=False)
class Pairs(Brief):
    """Generated scenes, and the files that they were saved as. The scenes at one index are a pair."""

    laid_out: list[Scene]
    bunched: list[Scene]
    files: list[Path]

    def to_json(self) -> dict[str, Any]:
        return {"pairs": len(self.laid_out), "files": list(map(str, self.files))}


@dataclass(frozen=True, eq=False)
class Experiment(Brief):
    """`comparison` is of the levels that were not held out. `held_out` has the others, each with the guess for it."""

    comparison: Comparison
    threshold: float  # of the utility agent's coverage
    laid_out_is_above: bool
    fitted_accuracy: float
    held_out: pd.DataFrame
    report: Path | None = None

    @property
    def held_out_accuracy(self) -> float:
        return float((self.held_out["guess"] == self.held_out["group"]).mean())

    @property
    def notes(self) -> list[str]:
        return [about("statistics", CAVEAT)]

    def to_json(self) -> dict[str, Any]:
        names = ("threshold", "laid_out_is_above", "fitted_accuracy", "held_out_accuracy")
        ending = {"held_out": records(self.held_out), "notes": self.notes, "report": self.report and str(self.report)}
        return self.comparison.to_json() | {name: getattr(self, name) for name in names} | ending


@public
def generate_pairs(
    pairs: Annotated[int, Option("--pairs")] = 1,
    *,
    objects: int = 300,
    seed: int = 0,
    out: Annotated[PathLike | None, Option(metavar="DIR", required=True)] = None,
) -> Pairs:
    """Make pairs of 350 x 350 scenes: one laid out to invite exploring, and one with the same objects bunched aside.

    Args:
        pairs: How many pairs to make.
        objects: How many objects each level has.
        seed: The same seed gives the same result.
        out: A folder that gets the folders `laid-out` and `bunched`.

    Returns:
        The Pairs.

    Raises:
        InputError: A number is out of range, or a file is there already and differs.

    Example:
        >>> pairs = levelscope.generate_pairs(2, objects=60, out="pairs")
    """
    require_range("pairs", pairs, 1, MAX_PAIRS)
    made = [generate_pair(seed, number, objects) for number in range(1, pairs + 1)]
    files = {}
    if out is not None:
        require_outside_worlds(Path(out))
        files = {Path(out, s.name.rpartition("-")[0], s.name + ENDING): s for pair in made for s in pair}
    for path, scene in files.items():
        if path.is_file() and path.read_bytes() != scene.text().encode():
            raise InputError(f"{path} exists already and differs; choose another folder")
    return Pairs([pair[0] for pair in made], [pair[1] for pair in made], [s.save(path) for path, s in files.items()])


@public
def experiment(
    *, pairs: int = 25, held_out: int = 5, seed: int = 0, out: Out = None, jobs: Workers = None
) -> Experiment:
    """Repeat the exploratory agents paper's experiment on generated levels.

    Args:
        pairs: How many pairs of levels to generate.
        held_out: How many pairs to keep out of the tests, and to score a coverage threshold on.
        seed: The same seed gives the same result.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.

    Returns:
        An Experiment, with the `comparison` of the two groups and the `held_out_accuracy`.

    Raises:
        InputError: There would be too few pairs to test.

    Example:
        >>> found = levelscope.experiment(pairs=3, held_out=1)
        >>> 0 <= found.held_out_accuracy <= 1
        True
    """
    require_range("pairs", pairs, 3, MAX_PAIRS)
    require_range("the pairs held out", held_out, 1, pairs - 2)
    report, made = open_report(out), generate_pairs(pairs, seed=seed)
    groups = dict(zip(GROUPS, (made.laid_out, made.bunched), strict=True))
    settings: dict[str, Any] = {"agent": AGENTS, "rules": _PAPERS_RULES, "seed": seed, "jobs": jobs}
    result = hold_out(compare(groups, **settings), held_out)
    if report is None:
        return result
    examples = [explore(scenes[0], **settings) for scenes in groups.values()]
    return replace(result, report=_write_report(report, result, examples))


def hold_out(everything: Comparison, pairs: int) -> Experiment:
    """Holds out the last `pairs` levels of each group."""
    names = everything.levels.groupby("group")["level"].unique().map(lambda levels: list(levels[-pairs:])).sum()
    runs, dtw = (table[~table["level"].isin(names)] for table in (everything.runs, everything.dtw))
    ranking = everything.ranking
    fitted, held = (ranking[ranking["level"].isin(names) == is_held] for is_held in (False, True))
    threshold, is_above, accuracy = best_threshold(
        fitted["coverage"].to_numpy(), (fitted["group"] == GROUPS[0]).to_numpy()
    )
    guesses = np.where((held["coverage"] > threshold) == is_above, *GROUPS)
    held = held[["group", "level", "coverage"]].assign(guess=guesses).reset_index(drop=True)
    return Experiment(replace(everything, runs=runs, dtw=dtw), threshold, is_above, accuracy, held)


def best_threshold(values: Array, is_first: Array) -> tuple[float, bool, float]:
    """The cut that best tells two groups apart, whether the first lies above it, and the share that it gets right."""
    ordered = np.sort(values)
    cuts = (ordered[:-1] + ordered[1:]) / 2
    shares = ((values > cuts[:, None]) == is_first).mean(axis=1)
    best = np.flatnonzero(np.isclose(abs(shares - 0.5), abs(shares - 0.5).max()))
    middle = best[len(best) // 2]
    return float(cuts[middle]), bool(shares[middle] >= 0.5), float(max(shares[middle], 1 - shares[middle]))


def _pairs_text(result: Pairs) -> list[Line]:
    folders = dict.fromkeys(str(file.parent) for file in result.files)
    return [f"Saved {len(result.files):,} scenes in {' and '.join(folders)}"]


def _text(result: Experiment) -> Iterator[Line]:
    yield f"{len(result.comparison.ranking):,} levels, {len(result.comparison.tests)} tests"
    yield from tests_text(result.comparison)
    right = round(result.held_out_accuracy * len(result.held_out))
    told = f"{right} of the {len(result.held_out)} held-out levels"
    yield f"\nA coverage threshold of {result.threshold:.3f} tells {told} apart"


def _write_report(report: Report, result: Experiment, examples: Sequence[Exploration]) -> Path:
    report.json("result.json", result.to_json())
    right = round(result.held_out_accuracy * len(result.held_out))
    facts = {"Levels tested": len(result.comparison.ranking)} | facts_of_tests(result.comparison)
    report.facts(facts | {"Held-out levels told apart": f"{right} of {len(result.held_out)}"})
    report.notes([CAVEAT])
    report.picture(
        "pair.png", _pair_picture(examples), "The first pair, with each agent's path. The utility agent's is red."
    )
    report.heading("The held-out levels")
    report.text(
        f"A level is guessed to be laid out if the utility agent's coverage is"
        f" {'above' if result.laid_out_is_above else 'below'} {result.threshold:.3f}. That threshold was fitted on the"
        f" other levels, where it is right for {result.fitted_accuracy:.0%}."
    )
    report.table(result.held_out)
    report.csv("held-out.csv", result.held_out)
    add_comparison(report, result.comparison)
    return report.finish("experiment", "The exploratory agents experiment", result.comparison.settings)


def _pair_picture(examples: Sequence[Exploration]) -> bytes:
    with styled():
        figure = new_figure(10.3, 4.5)
        panels = figure.subplots(1, len(examples), sharey=True)
        for axes, result in zip(panels, examples, strict=True):
            ground = storeys_of(result.setup.space)[0]
            draw_setting(axes, ground, result.setup)
            for run in reversed(result.runs):
                draw_runs(axes, ground, [run], numbered=False)
            axes.set_title(f"{result.level.name}: {result.runs[0].coverage:.0%} covered")
        add_legend(panels)
        return png(figure)


COMMANDS = [Command(generate_pairs, _pairs_text), Command(experiment, _text)]
