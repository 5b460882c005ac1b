"""Rank correlations between generators' mean metrics and their judges' scores."""

from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from levelscope.runtime.arrays import Array

LEAST_GENERATORS = 3
_EXACT_UP_TO = 8  # With so few, the usual t approximation calls a perfect order certain.


@dataclass(frozen=True, eq=False)
class Correlations:
    """`means` and `scores` have a row for each generator. The other tables are metrics by criteria."""

    means: pd.DataFrame
    scores: pd.DataFrame
    spearman: pd.DataFrame
    p: pd.DataFrame
    p_holm: pd.DataFrame
    notes: list[str]
    report: Path | None = None

    @property
    def tests(self) -> int:
        return int(self.p.notna().to_numpy().sum())

    def to_json(self) -> dict[str, Any]:
        tables = {"means": self.means, "spearman": self.spearman, "p": self.p, "p_holm": self.p_holm}
        return {
            "generators": len(self.means),
            "tests": self.tests,
            **{
                name: table.astype(object).where(table.notna(), None).to_dict("index") for name, table in tables.items()
            },
            "notes": self.notes,
            "report": self.report and str(self.report),
        }


def correlations(means: pd.DataFrame, scores: pd.DataFrame, notes: list[str]) -> Correlations:
    """The two tables have the same generators in the same order."""
    pairs = np.array([[_spearman(metric, score) for score in scores.to_numpy().T] for metric in means.to_numpy().T])
    rho, p = pairs[..., 0], pairs[..., 1]
    spearman, raw, corrected = (pd.DataFrame(table, means.columns, scores.columns) for table in (rho, p, holm(p)))
    return Correlations(means, scores, spearman, raw, corrected, notes)


def _spearman(first: Array, second: Array) -> tuple[float, float]:
    known = ~(np.isnan(first) | np.isnan(second))
    first, second = stats.rankdata(first[known]), stats.rankdata(second[known])
    if len(first) < LEAST_GENERATORS or not np.ptp(first) or not np.ptp(second):
        return np.nan, np.nan
    rho, p = stats.spearmanr(first, second)
    if len(first) <= _EXACT_UP_TO:
        centred = second - second.mean()
        p = np.mean(abs(np.array(list(permutations(first))) @ centred) >= abs(first @ centred) - 1e-9)
    return float(rho), float(p)


def holm(p: Array) -> Array:
    """Holm's correction of p-values for their number. NaN is a test that was not made."""
    order = np.argsort(p, axis=None)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(p.size, np.nan)
    corrected[order] = np.maximum.accumulate(p.ravel()[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected.reshape(p.shape)
