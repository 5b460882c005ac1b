"""Commands of the Explore lens, on many levels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import levelscope
from levelscope.cli.agent_options import Agents, Partial, Runs, agent_names, takes_body, takes_rules
from levelscope.cli.options import AsJson, JobCount, Out, Seed
from levelscope.cli.terminal import print_ending, print_json, print_table, say

if TYPE_CHECKING:
    from levelscope.workflows.compare import Comparison

commands = typer.Typer()
_RANKS_SHOWN = 10


def _print_tests(result: "Comparison") -> None:
    for pair, tests in result.tests.groupby(["first", "second"], sort=False):
        columns = ["agent", "metric", "first_mean", "second_mean", "cohens_d", "p", "p_bonferroni", "significant"]
        say()
        header = ("Agent", "Metric", *map(str, pair), "Cohen's d", "p", "corrected", "Differs")
        print_table(header, tests[columns].astype(object).to_numpy().tolist())


@commands.command()
@takes_rules
@takes_body
def compare(
    groups: Annotated[list[str], typer.Argument(metavar="GROUP...", help="Each is a folder of levels, or one level.")],
    body: dict[str, float | None],
    rules: "levelscope.Rules",
    agent: Agents = None,
    runs: Runs = 1,
    partial: Partial = False,
    seed: Seed = 0,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Rank levels by how they invite exploring, and test whether groups of them differ."""
    agents = agent_names(agent, ["utility", "naive", "random"])
    result = levelscope.compare(
        groups, agent=agents, runs=runs, body=body, partial=partial, rules=rules, seed=seed, out=out, jobs=jobs
    )
    if as_json:
        return print_json(result.to_json())
    say(f"{len(result.ranking):,} levels in {len(result.groups)} groups, {len(result.tests)} tests")
    _print_tests(result)
    say()
    ranking = result.ranking[["rank", "group", "level", "coverage", "inspection"]].head(_RANKS_SHOWN)
    print_table([name.capitalize() for name in ranking.columns], ranking.astype(object).to_numpy().tolist())
    print_ending(result.notes, result.report)


@commands.command()
def generate_pairs(
    out: Annotated[Path, typer.Option(metavar="DIR", help="It gets the folders laid-out and bunched.")],
    pairs: Annotated[int, typer.Option(metavar="N", help="How many pairs.")] = 1,
    objects: Annotated[int, typer.Option(metavar="N", help="Objects in each level.")] = 300,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Make pairs of levels: one laid out to invite exploring, and one with the same objects bunched to one side."""
    result = levelscope.generate_pairs(pairs, objects=objects, seed=seed, out=out)
    if as_json:
        return print_json(result.to_json())
    say(f"Saved {len(result.files):,} scenes in {out / 'laid-out'} and {out / 'bunched'}")


@commands.command()
def experiment(
    pairs: Annotated[int, typer.Option(metavar="N", help="Pairs of levels to generate.")] = 25,
    held_out: Annotated[int, typer.Option(metavar="N", help="Pairs to keep out of the tests.")] = 5,
    seed: Seed = 0,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Repeat the exploratory agents paper's experiment on generated levels."""
    result = levelscope.experiment(pairs=pairs, held_out=held_out, seed=seed, out=out, jobs=jobs)
    answer = result.to_json()
    if as_json:
        return print_json(answer)
    say(f"{len(result.comparison.ranking):,} levels, {len(result.comparison.tests)} tests")
    _print_tests(result.comparison)
    right = round(result.held_out_accuracy * len(result.held_out))
    told = f"{right} of the {len(result.held_out)} held-out levels"
    say(f"\nA coverage threshold of {result.threshold:.3f} tells {told} apart")
    print_ending(answer["notes"], result.report)


@commands.command()
def agreement(
    survey: Annotated[Path, typer.Argument(metavar="SURVEY.csv", help="A table with the columns rater, item, answer.")],
    intended: Annotated[str | None, typer.Option(metavar="ANSWER", help="The answer that you hoped for.")] = None,
    categories: Annotated[int | None, typer.Option(metavar="N", help="The number of answers on offer.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say how far the people in your own survey agree: raw agreement, PABAK and ICC."""
    result = levelscope.agreement(survey, intended=intended, categories=categories)
    if as_json:
        return print_json(result.to_json())
    say(f"{result.raters:,} raters, {result.items:,} items, {result.categories} answers\n")
    rows = {"Raw agreement": result.raw_agreement, "PABAK": result.pabak, "ICC, one rater": result.icc}
    rows |= {
        "ICC, their mean": result.icc_mean,
        "p of the ICC": result.icc_p,
        "Chose as intended": result.chose_intended,
    }
    print_table(None, [row for row in rows.items() if row[1] is not None])
    print_ending(result.notes)
