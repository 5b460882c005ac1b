"""The options that set the body and the agents' rules, which several commands share."""

from typing import Annotated, Any

import typer

import levelscope
from levelscope.cli.signatures import takes
from levelscope.runtime.errors import InputError

Agents = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="utility, naive, random, curious or all. May be repeated.")
]
Runs = Annotated[int, typer.Option(metavar="N", help="Runs of each agent.")]
Partial = Annotated[bool, typer.Option("--partial", help="If the end is out of reach, explore the part that is not.")]


def _length(text: str) -> Any:
    return typer.Option(metavar="LENGTH", help=text, show_default=False)


def _body_options(
    height: Annotated[float | None, _length("The body's height. [default: 2]")] = None,
    radius: Annotated[float | None, _length("The body's radius. [default: 0.5]")] = None,
    climb: Annotated[float | None, _length("The highest step up or down. [default: 0.75]")] = None,
    drop: Annotated[float | None, _length("The deepest drop. [default: one step]")] = None,
    slope: Annotated[float | None, typer.Option(metavar="DEGREES", help="The steepest slope. [default: 45]")] = None,
    speed: Annotated[float | None, _length("Walked in a second. [default: 3.5]")] = None,
) -> dict[str, float | None]:
    return {"height": height, "radius": radius, "step": climb, "drop": drop, "slope": slope, "speed": speed}


def _rule_options(
    field_of_view: Annotated[float, typer.Option("--field-of-view", "--fov", metavar="DEGREES", help="Across.")] = 120,
    view_length: Annotated[float, _length("How far agents see. [default: 230, scaled]")] = 0,
    step_size: Annotated[float, _length("Walked between scans. [default: 7, scaled]")] = 0,
    goal_cap: Annotated[int, typer.Option(metavar="N", help="The most goals kept.")] = 10,
    visit_distance: Annotated[float, _length("How near a visit is. [default: 10, scaled]")] = 0,
    coverage_cell: Annotated[float, _length("The side of a coverage cell. [default: 10, scaled]")] = 0,
    distance_scale: Annotated[
        float, typer.Option(metavar="N", show_default=False, help="Scales the paper's distances. [default: by size]")
    ] = 0,
    weight: Annotated[
        list[str] | None, typer.Option(metavar="MODULE=N", help="Weigh a module. May be repeated.")
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="MODULE", help="Switch one off. May be repeated.")
    ] = None,
    occlusion: Annotated[bool, typer.Option(help="Whether geometry blocks sight.")] = True,
    profile: Annotated[
        str, typer.Option(metavar="NAME", help="Curious: explorer, completionist, aggressor, novice or random.")
    ] = "explorer",
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", show_default=False, help="Stop a run here.")] = 0,
) -> "levelscope.Rules":
    lengths: dict[str, Any] = {"view_length": view_length, "step_size": step_size, "visit_distance": visit_distance}
    lengths |= {"coverage_cell": coverage_cell, "distance_scale": distance_scale, "time_limit": time_limit}
    weights = dict(map(_weight, weight or [])) | dict.fromkeys(without or [], 0.0)
    others: dict[str, Any] = {"goal_cap": goal_cap, "occlusion": occlusion, "profile": profile, "weights": weights}
    return levelscope.Rules(field_of_view, **lengths | others)


def _weight(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    try:
        return name, float(number)
    except ValueError:
        raise InputError(f"--weight takes MODULE=N, such as landmarks=2, not {text!r}") from None


takes_body = takes("body", _body_options)
takes_rules = takes("rules", _rule_options)


def agent_names(given: list[str] | None, default: list[str]) -> list[str]:
    names = [name for text in given or default for name in text.split(",")]
    return ["utility", "naive", "random", "curious"] if "all" in map(str.lower, names) else names
