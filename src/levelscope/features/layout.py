"""Layout: a level's visibility graph, and its chokepoints, dead ends, loops and sightlines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np

from levelscope.features.measures import ChangeMap, Contrast, Measured, MeasureGroup, Measurer, Value
from levelscope.features.subject import WALKABLE, BodyOptions, Source, Subject, open_subject
from levelscope.lenses.layout.chokepoints import Chokepoint, find_chokepoints
from levelscope.lenses.layout.eyes import Ground, ground_of, tiled_ground
from levelscope.lenses.layout.visibility import (
    MAX_CELLS,
    MAX_FLAT_CELLS,
    MEANINGS,
    USUAL_CELLS,
    Sightline,
    Spot,
    Visibility,
    eyes_for,
    measure_visibility,
)
from levelscope.lenses.layout.walkways import MAX_NODES, DeadEnd, Loop, find_dead_ends, find_loops, walkways_of
from levelscope.model.field import Field
from levelscope.model.level import Level
from levelscope.report.figures import png, styled
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.maps import add_legend, draw_labels, draw_markers, draw_storey, heatmaps, map_panels
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, naming, require_range, unknown
from levelscope.runtime.notes import about, setting
from levelscope.runtime.options import AREA, Command, Length, Line, Option, Out, Workers
from levelscope.runtime.pool import worker_count
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import place, readable, table_lines
from levelscope.space.storeys import Storey, storeys_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_FLAT_CELLS_IN_A_SURVEY = 12_000  # For a review or a measure, which is one of many.
_PLACES_SHOWN, _PLACES_DRAWN = 5, 12
_KINDS = {
    "chokepoints": ("Chokepoints", "D", "#c2255c"),
    "dead_ends": ("Dead ends", "s", "#b35c00"),
    "loops": ("Loops", "o", "#12875f"),
    "hubs": ("Hubs", "P", "#7b2cbf"),
    "hidden_corners": ("Hidden corners", "v", "#495057"),
    "sightlines": ("Longest sightlines", ".", "#1b6fc2"),
}
Feature = Chokepoint | DeadEnd | Loop | Sightline | Spot


@dataclass(frozen=True)
class Ways:
    """What the walking graph shows."""

    chokepoints: list[Chokepoint] = field(default_factory=list)
    dead_ends: list[DeadEnd] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    why_unknown: str = ""


@dataclass(frozen=True, eq=False)
class Layout(Brief):
    """The answer of `layout`. Each of its places has an `at`. Those of the walking graph are found when first used."""

    subject: Subject
    visibility: Visibility
    own_notes: list[str]
    report: Path | None = None

    @property
    def level(self) -> Level:
        return self.subject.level

    @property
    def cell_size(self) -> float:
        return self.visibility.eyes.cell

    @property
    def mean(self) -> dict[str, float | None]:
        return {name: self.field(name).mean() for name in MEANINGS}

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each cell, with its place on the ground and its measures."""
        import pandas as pd

        places = self.level.axes.outward(self.visibility.eyes.feet.round(6))
        return pd.DataFrame(dict(zip("xyz", places.T, strict=True)) | self.visibility.columns)

    def field(self, measure: str) -> Field:
        if measure not in MEANINGS:
            raise unknown("measure", measure, MEANINGS)
        return self.visibility.eyes.field(measure, self.visibility.columns[measure])

    @property
    def ways(self) -> Ways:
        return self.subject.once(ways_of)

    @property
    def chokepoints(self) -> list[Chokepoint]:
        return self.ways.chokepoints

    @property
    def dead_ends(self) -> list[DeadEnd]:
        return self.ways.dead_ends

    @property
    def loops(self) -> list[Loop]:
        return self.ways.loops

    @property
    def sightlines(self) -> list[Sightline]:
        return self.visibility.sightlines

    @property
    def hubs(self) -> list[Spot]:
        return self.visibility.hubs

    @property
    def hidden_corners(self) -> list[Spot]:
        return self.visibility.hidden_corners

    def places(self) -> dict[str, Sequence[Feature] | None]:
        """None for those that are unknown."""
        unknown = ("chokepoints", "dead_ends", "loops") if self.ways.why_unknown else ()
        return {kind: None if kind in unknown else getattr(self, kind) for kind in _KINDS}

    @property
    def notes(self) -> list[str]:
        if why := self.ways.why_unknown:
            return [
                *self.level.notes(),
                *self.own_notes,
                about("no_value", "Chokepoints, dead ends and loops are unknown, as " + why + "."),
            ]
        return [*self.subject.space.notes, *self.own_notes]

    def to_json(self) -> dict[str, Any]:
        lists = {
            kind: None if some is None else [one._asdict() for one in some] for kind, some in self.places().items()
        }
        sizes = {"cells": len(self.visibility.eyes), "cell_size": self.cell_size}
        return sizes | {"mean": self.mean, **lists, "notes": self.notes, "report": self.report and str(self.report)}


@public
def layout(
    level: Source,
    *,
    cell: Length = None,
    area: Annotated[Sequence[float] | None, Option(metavar=AREA)] = None,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[BodyOptions],
) -> Layout:
    """Measure what sees what in the playable space, and find its chokepoints, dead ends, loops and sightlines.

    Args:
        level: A level file or world folder, `example:NAME`, or a Level, Scene or array.
        cell: How far apart the eyes are. By default it is a tile, a block or half the body's height, or a multiple.
        area: The only part of the level that counts.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads.
        **options: How the level is read and played. See `BodyOptions`.

    Returns:
        A Layout, with the `mean` of each measure, a `table` of the cells, and lists of places.

    Raises:
        InputError: The level cannot be read, or has no ground or no walls.

    Example:
        >>> len(levelscope.layout("example:cellar").dead_ends)
        1
    """
    subject = open_subject(level, {**options, "area": area}, kinds=WALKABLE)
    report = open_report(out, subject.files)
    with naming(subject.level.path or subject.name):
        result = _layout(subject, cell, MAX_FLAT_CELLS, worker_count(jobs))
        return replace(result, report=_write_report(report, result)) if report else result


def survey_layout(subject: Subject, threads: int = 1) -> Layout:
    """Two versions of a level get the same cells."""
    earlier = subject.earlier_version
    cell = earlier.once(survey_layout, threads).cell_size if earlier else None
    return _layout(subject, cell, _FLAT_CELLS_IN_A_SURVEY, threads)


def ground_for_eyes(subject: Subject) -> Ground:
    if subject.level.why_groundless:
        raise InputError("what can be seen in it is unknown, as " + subject.level.why_groundless)
    if not subject.level.axes.floor_tile:
        return ground_of(subject.space)
    return tiled_ground(subject.level, subject.prepared.grid if subject.prepared else None)


def _layout(subject: Subject, cell: float | None, most_flat: int, threads: int) -> Layout:
    level, ground = subject.level, subject.once(ground_for_eyes)
    wanted = cell if cell is not None else level.axes.tile or level.unit
    require_range("the cell size", wanted, level.body.height / 1000, level.body.height * 1000)
    eyes, notes = eyes_for(ground, wanted, most_flat, USUAL_CELLS if cell is None else MAX_CELLS), []
    if eyes.stride > ground.stride_for(wanted):
        hint = "" if cell else " In `layout`, " + setting(cell=None) + " takes finer ones."
        notes.append(
            about(
                "cell", f"Cells of {readable(wanted)} would be too many, so they grew to {readable(eyes.cell)}." + hint
            )
        )
    elif cell and not np.isclose(cell, eyes.cell):
        notes.append(
            about(
                "cell",
                f"The cells are {readable(eyes.cell)} wide, which is a whole number of those that are walked on.",
            )
        )
    return Layout(subject, measure_visibility(eyes, threads), notes)


def ways_of(subject: Subject) -> Ways:
    try:
        space = subject.space
    except InputError as error:
        if not subject.level.axes.floor_tile:
            raise
        return Ways(why_unknown="the body cannot walk it (" + str(error) + ")")
    if np.count_nonzero(space.grid.nodes_in(space.reached)) > MAX_NODES:
        return Ways(
            why_unknown=f"it has more than {MAX_NODES:,} places to stand; pick a part with " + setting(area=None)
        )
    ways = walkways_of(space)
    return Ways(find_chokepoints(ways), find_dead_ends(ways), find_loops(ways))


# The measures


def _measure_sight(measurer: Measurer) -> Measured:
    found = measurer.subject.once(survey_layout, worker_count(measurer.jobs))
    values: dict[str, Value] = {"hubs": len(found.hubs), "hidden_corners": len(found.hidden_corners)}
    values["longest_sightline"] = found.sightlines[0].length if found.sightlines else 0.0
    return Measured(found.mean | values, why_no_value="too few of its cells see each other", detail=found)


def _compare_sight(old: Measured, new: Measured) -> Contrast:
    change = new.detail.field("connectivity").less(old.detail.field("connectivity"))
    noise = {name: 0.02 * abs(old.values[name] or 0) for name in (*MEANINGS, "longest_sightline")}
    return Contrast(noise=noise, maps=[ChangeMap("Connectivity", change, new.detail.cell_size)])


def _measure_ways(measurer: Measurer) -> Measured:
    ways = measurer.subject.once(ways_of)
    if ways.why_unknown:
        return Measured({}, why_no_value=ways.why_unknown)
    values: dict[str, Value] = {kind: len(getattr(ways, kind)) for kind in ("chokepoints", "dead_ends", "loops")}
    values["deepest_dead_end"] = ways.dead_ends[0].depth if ways.dead_ends else 0.0
    return Measured(values)


MEASURES = [
    MeasureGroup(
        "visibility graphs",
        "level",
        {name: f"{meaning} The measure is its mean." for name, meaning in MEANINGS.items()}
        | {
            "hubs": "How many separate places are among the best integrated.",
            "hidden_corners": "How many separate places are seen from very few others.",
            "longest_sightline": "The longest clear line between two players' eyes.",
        },
        _measure_sight,
        _compare_sight,
    ),
    MeasureGroup(
        "walking graphs",
        "level",
        {
            "chokepoints": "How many narrow ways there are between open spaces.",
            "dead_ends": "How many branches a player must walk back out of.",
            "deepest_dead_end": "The depth of the deepest dead end, or 0.",
            "loops": "How many times two ways part and meet again.",
        },
        _measure_ways,
    ),
]


# The text and the report


def words_for(one: Feature) -> str:
    match one:
        case Chokepoint(width, at, beyond):
            only = f", and the only way to {max(beyond, 0.01):.0%} of the level" if beyond else ""
            return f"{readable(width)} wide at {place(at)}{only}"
        case DeadEnd(depth, at, mouth):
            return f"{readable(depth)} deep, from {place(mouth)} to {place(at)}"
        case Loop(length, at):
            return f"about {readable(length)} round, closing at {place(at)}"
        case Sightline(length, at, to):
            return f"{readable(length)} long, from {place(at)} to {place(to)}"
    return f"at {place(one.at)}, which sees {readable(100 * one.sees)}% of the level"


def _text(result: Layout) -> Iterator[Line]:
    yield f"{result.level.name}: {len(result.visibility.eyes):,} cells of {readable(result.cell_size)}"
    for kind, some in result.places().items():
        count = "unknown" if some is None else f"{len(some):,}"
        yield f"\n{_KINDS[kind][0]}" + ("" if kind == "sightlines" else f": {count}")
        yield from (f"  {words_for(one)}" for one in (some or [])[:_PLACES_SHOWN])
    yield ""
    yield from table_lines(("measure", "mean"), list(result.mean.items()))


def _write_report(report: Report, result: Layout) -> Path:
    report.json("result.json", result.to_json())
    report.csv("cells.csv", result.table)
    counts = {_KINDS[kind][0]: "unknown" if some is None else len(some) for kind, some in result.places().items()}
    report.facts(counts | {"Longest sightlines": result.sightlines[0].length if result.sightlines else None})
    report.notes(result.notes)
    if not result.ways.why_unknown:
        show_layout(report, result, list(MEANINGS))
    settings = {"cell_size": result.cell_size, "body": result.level.body.to_json()}
    return report.finish("layout", f"The layout of {result.level.name}", result.level.read_with | settings)


def show_layout(report: Report, result: Layout, measures: Sequence[str]) -> None:
    space = result.subject.space
    is_all = bool(result.level.axes.floor_tile) and result.level.start is None
    storeys, rows = storeys_of(space, np.ones_like(space.reached) if is_all else None), []
    with styled():
        figure, panels = map_panels(storeys[0].plan, len(storeys))
        for axes, storey in zip(panels, storeys, strict=True):
            draw_storey(axes, storey, faded=True)
            _draw_places(axes, storey, result)
        add_legend(panels)
        report.picture("layout.png", png(figure), "The labels are rows of the table.")
    for kind, some in result.places().items():
        rows += [(label, _KINDS[kind][0], words_for(one)) for label, one in _labelled(kind, some)]
    report.table(rows, ["Label", "Kind", "Where"])
    fields = [(name, result.field(name)) for name in measures]
    for name, picture in zip(measures, heatmaps(fields, storeys, square=result.cell_size, fill=True), strict=True):
        report.picture(f"{name}.png", picture, f"{MEANINGS[name]} The mean is {readable(result.mean[name])}.")


def _labelled(kind: str, some: Sequence[Feature] | None) -> list[tuple[str, Feature]]:
    letters = "".join(word[0] for word in kind.upper().split("_"))
    most = _PLACES_DRAWN if kind in ("chokepoints", "dead_ends") else _PLACES_SHOWN
    return [(f"{letters}{number}", one) for number, one in enumerate((some or [])[:most], 1)]


def _draw_places(axes: "Axes", storey: Storey, result: Layout) -> None:
    taken = result.level.axes.taken
    for kind, some in result.places().items():
        labels = [(label, taken(one.at)) for label, one in _labelled(kind, some)]
        draw_markers(axes, storey, [at for _, at in labels], *_KINDS[kind])
        draw_labels(axes, storey, labels, 7)
    for line in result.sightlines:
        if storey.holds(taken(line.at)[1]):
            axes.plot(*storey.on_map([taken(line.at), taken(line.to)]).T, color=_KINDS["sightlines"][2], linewidth=0.8)


COMMANDS = [Command(layout, _text, on_cluster=False, html=preview(_write_report))]
