"""Viewshed: from where an object, a point or the end can be seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np

from levelscope.features.access import access_of
from levelscope.features.layout import ground_for_eyes
from levelscope.features.measures import ChangeMap, Contrast, Measured, MeasureGroup, Measurer
from levelscope.features.subject import WALKABLE, LevelOptions, Source, Subject, open_subject
from levelscope.lenses.layout.eyes import Eyes, at_most
from levelscope.lenses.layout.viewshed import Stretch, Target, is_seen_from, stretches_in_view, target_at, target_named
from levelscope.model.field import Field
from levelscope.model.objects import END, point
from levelscope.report import maps
from levelscope.report.figures import png, styled
from levelscope.report.folder import Report, open_report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import naming
from levelscope.runtime.options import Command, Line, Option, Out
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import place, readable
from levelscope.space.routes import LENGTH
from levelscope.space.storeys import storeys_of

MAX_EYES = 40_000
_STRETCHES_SHOWN = 6
_IN_VIEW = "#f5b700"


@dataclass(frozen=True, eq=False)
class Viewshed(Brief):
    """The answer of `viewshed`.

    Attributes:
        walk: The route from the start to the end, or None where there is none.
        stretches: The parts of that route from which the target is in view.
    """

    subject: Subject
    target: Target
    eyes: Eyes
    seen: Array
    walk: Array | None
    stretches: list[Stretch]
    report: Path | None = None

    @property
    def visible_share(self) -> float:
        """Of the playable space, from 0 to 1."""
        return float(self.seen.mean())

    @property
    def route_length(self) -> float | None:
        return None if self.walk is None else float(self.walk[:, LENGTH].sum())

    @property
    def route_share(self) -> float | None:
        in_view = sum(stretch.lost_after - stretch.shows_after for stretch in self.stretches)
        return min(in_view / self.route_length, 1) if self.route_length else None

    @property
    def notes(self) -> list[str]:
        return self.subject.space.notes

    def field(self) -> Field:
        """1 at each place that sees the target, and 0 at the others."""
        return self.eyes.field("visible", self.seen)

    def to_json(self) -> dict[str, Any]:
        answer = {"target": self.target.name, "visible_share": self.visible_share, "route_share": self.route_share}
        answer |= {"route_length": self.route_length, "cell_size": self.eyes.cell}
        stretches = [stretch._asdict() for stretch in self.stretches]
        return {**answer, "stretches": stretches, "notes": self.notes, "report": self.report and str(self.report)}


@public
def viewshed(
    level: Source,
    target: Annotated[str | Sequence[float], Option(metavar="TARGET")],
    *,
    out: Out = None,
    **options: Unpack[LevelOptions],
) -> Viewshed:
    """Find from where a target can be seen, and where along the route it shows and is lost.

    Args:
        level: A level file or world folder, `example:NAME`, or a Level, Scene or array.
        target: An object's name, type or tag, a point as X,Y,Z, `end` or `start`.
        out: A folder for the data, the pictures and report.html.
        **options: How the level is read and played. See `LevelOptions`.

    Returns:
        A Viewshed, with the `visible_share` of the playable space, and the route's `stretches` that see the target.

    Raises:
        InputError: The level cannot be read, or has no such target.

    Example:
        >>> 0 < levelscope.viewshed("example:keep", "Tower").visible_share <= 1
        True
    """
    subject = open_subject(level, options, kinds=WALKABLE)
    report = open_report(out, subject.files)
    with naming(subject.level.path or subject.name):
        try:
            at = point(target.strip("()[] ").split(",") if isinstance(target, str) else target)
        except ValueError:
            at = None
        aim = target_at(subject.space, at) if at else target_named(subject.space, str(target))
        result = viewshed_of(subject, aim)
    return replace(result, report=_write_report(report, result)) if report else result


def viewshed_of(subject: Subject, target: Target) -> Viewshed:
    eyes, play, grid = subject.once(_eyes_of), subject.once(access_of).play, subject.space.grid
    stretches = stretches_in_view(grid, play.walk, target) if play else []
    return Viewshed(subject, target, eyes, is_seen_from(grid, eyes.feet, target), play and play.walk, stretches)


def _eyes_of(subject: Subject) -> Eyes:
    ground = subject.once(ground_for_eyes)
    return at_most(ground, ground.stride_for(subject.level.axes.tile or subject.level.unit), MAX_EYES)


def _measure(measurer: Measurer) -> Measured:
    if measurer.subject.space.end is None:
        return Measured({}, why_no_value="the level has no end")
    found = viewshed_of(measurer.subject, target_named(measurer.subject.space, END))
    return Measured({"visible_share": found.visible_share}, detail=found)


def _compare(old: Measured, new: Measured) -> Contrast:
    if not (old.detail and new.detail):
        return Contrast()
    change = ChangeMap("Sight of the end", new.detail.field().less(old.detail.field()), new.detail.eyes.cell)
    return Contrast(noise={"visible_share": 0.002}, maps=[change])


MEASURES = [
    MeasureGroup(
        "viewsheds",
        "level",
        {"visible_share": "The share of the playable space from which the end can be seen."},
        _measure,
        _compare,
    )
]


# The text and the report


def summary_of(result: Viewshed) -> str:
    name = result.target.name[0].upper() + result.target.name[1:]
    if not result.seen.any() and not result.stretches:
        return f"{name} cannot be seen from anywhere that a player can go."
    words = f"{name} can be seen from {readable(round(100 * result.visible_share, 1))}% of the level"
    if not result.route_length:
        return f"{words}."
    if not result.stretches:
        return f"{words}, and from nowhere on the route."
    first = result.stretches[0]
    when = f"{first.shows_after / result.route_length:.0%} of the way along the route, at {place(first.shows_at)}"
    return f"{words}. It first shows {when}." if first.shows_after else f"{words}, and from the start."


def _stretch_lines(result: Viewshed) -> Iterator[str]:
    for shows_after, shows_at, lost_after, lost_at in result.stretches:
        is_last = result.route_length and np.isclose(lost_after, result.route_length)
        lost = "stays in view to the end" if is_last else f"is lost after {readable(lost_after)}, at {place(lost_at)}"
        shows = f"after {readable(shows_after)}, at {place(shows_at)}" if shows_after else "from the start"
        yield f"It shows {shows}, and {lost}."


def _text(result: Viewshed) -> Iterator[Line]:
    yield summary_of(result)
    if result.route_length and result.stretches:
        yield f"\nThe route is {readable(result.route_length)} long, and {result.route_share:.0%} of it has the view."
        lines = list(_stretch_lines(result))
        yield from (f"  {line}" for line in lines[:_STRETCHES_SHOWN])
        if len(lines) > _STRETCHES_SHOWN:
            yield f"  and {len(lines) - _STRETCHES_SHOWN:,} more, in --json and --out"


def _write_report(report: Report, result: Viewshed) -> Path:
    level = result.subject.level
    report.json("result.json", result.to_json())
    places = level.axes.outward(result.eyes.feet.round(6))
    report.csv("cells.csv", dict(zip("xyz", places.T, strict=True)) | {"visible": result.seen.astype(int)})
    show_viewshed(report, result)
    if result.stretches:
        report.table(list(enumerate(_stretch_lines(result), 1)), ["Label", "Along the route"])
    report.notes(result.notes)
    settings = {"target": result.target.name, "cell_size": result.eyes.cell, "body": level.body.to_json()}
    return report.finish("viewshed", f"Sight of {result.target.name} in {level.name}", level.read_with | settings)


def show_viewshed(report: Report, result: Viewshed) -> None:
    from matplotlib.colors import to_rgba

    storeys, taken = storeys_of(result.subject.space), result.subject.level.axes.taken
    labels = [(str(number), taken(one.shows_at)) for number, one in enumerate(result.stretches[:_STRETCHES_SHOWN], 1)]
    with styled():
        figure, panels = maps.map_panels(storeys[0].plan, len(storeys))
        for axes, storey in zip(panels, storeys, strict=True):
            maps.draw_storey(axes, storey, faded=True)
            raster = maps.field_raster(storey.part_of(result.field()), storey, square=result.eyes.cell)
            maps.draw_raster(axes, storey.plan, (raster > 0)[..., None] * np.array(to_rgba(_IN_VIEW, 0.65)))
            maps.add_key(axes, "Sees the target", _IN_VIEW, 0.65)
            maps.draw_markers(axes, storey, result.target.feet, "The target", "X", "#7b2cbf")
            maps.draw_labels(axes, storey, labels)
            if result.walk is not None:
                maps.draw_route(axes, storey, result.walk)
        maps.add_legend(panels)
        report.picture("viewshed.png", png(figure), summary_of(result))


COMMANDS = [Command(viewshed, _text, html=preview(_write_report))]
