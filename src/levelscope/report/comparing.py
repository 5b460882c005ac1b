"""The reports on groups of levels, and on the paper's experiment."""

from collections.abc import Sequence
from itertools import combinations, islice
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from levelscope.lenses.explore.result import Exploration
from levelscope.lenses.explore.runs import METRICS
from levelscope.report.exploring import AGENT_COLOURS, distance_picture, draw_runs
from levelscope.report.figures import INK, new_figure, png, styled
from levelscope.report.folder import Report
from levelscope.report.plans import add_legend, draw_plan, plan_of
from levelscope.workflows.compare import Comparison
from levelscope.workflows.compare_experiment import CAVEAT, Experiment

_MOST_DRAWN = 6
_MOST_LEVELS_DRAWN = 40


def write_comparison(report: Report, result: Comparison) -> Path:
    report.json("result.json", result.to_json())
    report.facts({"Groups": len(result.groups), "Levels": len(result.ranking)} | _test_facts(result))
    report.notes(result.notes)
    _add_comparison(report, result)
    if result.level_notes:
        report.heading("Notes on the levels")
        rows = [(level, " ".join(notes)) for level, notes in result.level_notes.items()]
        report.table(pd.DataFrame(rows, columns=["Level", "Notes"]))
    return report.finish("compare", f"Comparing {', '.join(result.groups[:_MOST_DRAWN])}", result.settings)


def write_experiment(report: Report, result: Experiment, examples: Sequence[Exploration]) -> Path:
    report.json("result.json", result.to_json())
    right = round(result.held_out_accuracy * len(result.held_out))
    facts = {"Levels tested": len(result.comparison.ranking)} | _test_facts(result.comparison)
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
    _add_comparison(report, result.comparison)
    return report.finish("experiment", "The exploratory agents experiment", result.comparison.settings)


def _test_facts(result: Comparison) -> dict[str, int]:
    return {"Tests": len(result.tests), "Significant after correction": int(result.tests["significant"].sum())}


def _titled(table: pd.DataFrame) -> pd.DataFrame:
    names = {"p_bonferroni": "p, corrected", "cohens_d": "Cohen's d", "t": "t", "p": "p"}
    return table.rename(columns=lambda name: names.get(name, name.replace("_", " ").capitalize()))


def _add_comparison(report: Report, result: Comparison) -> None:
    for name in ("runs", "tests", "ranking", "dtw"):
        report.csv(f"{name}.csv", getattr(result, name))
    if len(result.tests):
        report.heading("Do the groups differ?")
        report.text(
            f"Welch's t-tests, with each {'level' if result.by_level else 'run'} as one sample. The corrected p is"
            " Bonferroni's, for all the tests. Cohen's d is the difference in standard deviations; 0.8 is large."
        )
        report.table(_titled(result.tests))
    for number, pair in enumerate(islice(combinations(result.groups, 2), _MOST_DRAWN), 1):
        caption = f"{pair[0]} minus {pair[1]}. Groups of one size are paired in the order of their names."
        report.picture(f"differences-{number}.png", _differences_picture(result, *pair), caption)
    report.heading("Ranking")
    report.table(_titled(result.ranking))
    if len(result.dtw):
        report.heading("How unlike the paths are")
        pairs = result.dtw["first_agent"] + " and " + result.dtw["second_agent"]
        for number, group in enumerate(result.groups[:_MOST_DRAWN], 1):
            rows = result.dtw.assign(pair=pairs)[result.dtw["group"] == group]
            means = rows.pivot_table("dtw", "level", "pair", sort=False).head(_MOST_LEVELS_DRAWN)
            picture = distance_picture(means.to_numpy(), list(means.index), list(means.columns), group)
            report.picture(
                f"dtw-{number}.png", picture, f"The mean DTW distance between runs in each level of {group}."
            )


def _differences_picture(result: Comparison, first: str, second: str) -> bytes:
    with styled():
        figure = new_figure(10.3, 1.7 * len(result.agents) + 0.5)
        panels = figure.subplots(len(result.agents), len(METRICS), sharex="col", sharey=True, squeeze=False)
        for column, metric in zip(panels.T, METRICS, strict=True):
            samples = [result.differences(first, second, agent, metric) for agent in result.agents]
            widest = 1.05 * abs(np.concatenate(samples)).max(initial=0) or 1
            for axes, agent, values in zip(column, result.agents, samples, strict=True):
                axes.hist(values, np.linspace(-widest, widest, 21), color=AGENT_COLOURS[agent], alpha=0.85)
                axes.axvline(0, color=INK, linewidth=0.8)
                axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
                axes.set_ylabel(agent if metric == METRICS[0] else "")
            column[0].set_title(metric.replace("_", " ").capitalize())
        return png(figure)


def _pair_picture(examples: Sequence[Exploration]) -> bytes:
    with styled():
        figure = new_figure(10.3, 4.5)
        panels = figure.subplots(1, len(examples), sharey=True)
        for axes, result in zip(panels, examples, strict=True):
            ground = result.stage.ground
            draw_plan(axes, ground, plan_of(ground, result.stage.reached), result.start, result.end)
            for run in reversed(result.runs):
                draw_runs(axes, [run], numbered=False)
            axes.set_title(f"{result.level.name}: {result.runs[0].coverage:.0%} covered")
        add_legend(panels[-1])
        return png(figure)
