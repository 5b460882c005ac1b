"""The report on metrics against judges' scores."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.lenses.isovist.metrics import METRICS
from levelscope.report.figures import INK, new_figure, png, styled
from levelscope.report.folder import Report
from levelscope.workflows.correlate import Correlations

SIGNIFICANT = 0.05


def write_correlations(report: Report, result: Correlations, settings: Mapping[str, Any]) -> Path:
    holding = int((result.p_holm < SIGNIFICANT).to_numpy().sum())
    report.facts({"Generators": len(result.means), "Tests": result.tests, "Significant after correction": holding})
    report.text(
        "Spearman's correlation is 1 where a metric ranks the generators just as the judges did, and -1 where it ranks"
        f" them the other way round. Of {result.tests} tests, about {result.tests * SIGNIFICANT:.0f} would pass"
        f" p < {SIGNIFICANT} by chance, so trust the p-values with Holm's correction."
    )
    report.notes(result.notes)
    caption = f"Spearman's correlation. * marks p < {SIGNIFICANT}, and ** the same after correction."
    report.picture("spearman.png", _matrix(result), caption)
    tables = [
        ("spearman", "Spearman's correlation", result.spearman, "metric"),
        ("p", "p-values", result.p, "metric"),
        ("p_holm", "p-values with Holm's correction", result.p_holm, "metric"),
        ("means", "Each generator's means", result.means, "generator"),
    ]
    for name, title, table, row_name in tables:
        labelled = table.rename_axis(row_name).reset_index(allow_duplicates=True)
        report.csv(f"{name}.csv", labelled)
        report.heading(title)
        report.table(labelled)
    return report.finish("correlate", "Isovist metrics against the judges", settings)


def _matrix(result: Correlations) -> bytes:
    rho = result.spearman.to_numpy()
    stars = (result.p < SIGNIFICANT).to_numpy(int) + (result.p_holm < SIGNIFICANT).to_numpy(int)
    with styled():
        figure = new_figure(min(3 + 1.2 * rho.shape[1], 20), 5.5)
        axes = figure.subplots()
        figure.colorbar(axes.imshow(rho, "RdBu_r", vmin=-1, vmax=1, aspect="auto"))
        axes.set_xticks(range(rho.shape[1]), list(result.spearman.columns))
        axes.set_yticks(range(len(rho)), [METRICS[key].title for key in result.spearman.index])
        for (row, column), value in np.ndenumerate(rho):
            label = "-" if np.isnan(value) else f"{value:.2f}{'*' * stars[row, column]}"
            axes.text(column, row, label, ha="center", va="center", color="white" if abs(value) > 0.6 else INK)
        return png(figure)
