"""The paper's experiment, on generated levels: tests on most pairs, and a threshold scored on the rest."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from levelscope.runtime.arrays import Array
from levelscope.workflows.compare import Comparison, records

GROUPS = ("laid out", "bunched")
AGENTS = ("utility", "naive", "random")
CAVEAT = "These levels are generated, and no person has rated them."


@dataclass(frozen=True, eq=False)
class Experiment:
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

    def to_json(self) -> dict[str, Any]:
        names = ("threshold", "laid_out_is_above", "fitted_accuracy", "held_out_accuracy")
        ending = {"held_out": records(self.held_out), "notes": [CAVEAT], "report": self.report and str(self.report)}
        return self.comparison.to_json() | {name: getattr(self, name) for name in names} | ending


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
