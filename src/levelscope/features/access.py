"""What can be reached from the start: the end, the doors, the floors and the objects."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from levelscope.features.measures import Contrast, Measured, MeasureGroup, Measurer, Value
from levelscope.features.subject import WALKABLE, LevelOptions, Source, Subject, open_subject
from levelscope.lenses.explore.access import PIT, REACHABLE, UNREACHABLE, Access, Place, find_access
from levelscope.model.field import Field
from levelscope.report.figures import png, styled
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.maps import (
    add_key,
    add_legend,
    draw_ends,
    draw_label,
    draw_raster,
    draw_storey,
    field_raster,
    map_panels,
)
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import naming
from levelscope.runtime.options import Command, Line, Out
from levelscope.runtime.wording import listed, place, readable
from levelscope.space.storeys import Storey, storeys_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_PLACES_SHOWN, _LABELS_DRAWN = 8, 12
_AREAS = {UNREACHABLE: ("Unreachable floor", "#e03131"), PIT: ("Pit", "#f08c00")}
_SECTIONS = {
    "doors": ("Doors that cannot be reached", "s", "#1b6fc2"),
    "floors": ("Floors that cannot be reached", "", ""),
    "objects": ("Objects that cannot be reached", "X", "#7b2cbf"),
    "pits": ("Pits that cannot be left", "v", "#b35c00"),
}


@public
def access(level: Source, *, out: Out = None, **options: Unpack[LevelOptions]) -> Access:
    """Find whether the end can be reached, what else cannot, and the pits that cannot be left.

    Args:
        level: A level file or world folder, `example:NAME`, or a Level, Scene or array.
        out: A folder for the data, the pictures and report.html.
        **options: How the level is read and played. See `LevelOptions`.

    Returns:
        An Access, with `end_is_reachable`, the `reachable_area` in square units, and lists of places.

    Raises:
        InputError: The level cannot be read, or has no ground for the body to walk on.
    """
    subject = open_subject(level, options, kinds=WALKABLE)
    report = open_report(out, subject.files)
    with naming(subject.level.path or subject.name):
        result = find_access(subject.space)
    return replace(result, report=_write_report(report, result)) if report else result


def why_unfinishable(subject: Subject) -> str | None:
    level = subject.level
    if not (level.end or level.block_tags) or subject.space.end_is_reachable is not False:
        return None
    return "the end cannot be reached"


# The measures


def _find(subject: Subject) -> Access:
    return find_access(subject.space)


def _measure(measurer: Measurer) -> Measured:
    found = measurer.subject.once(_find)
    values: dict[str, Value] = {
        "end_reachable": found.end_is_reachable,
        "every_door_reachable": not found.doors,
        "unreachable_doors": len(found.doors),
        "unreachable_floors": len(found.floors),
        "unreachable_objects": len(found.objects),
        "pits": len(found.pits),
        "reachable_area": found.reachable_area,
    }
    return Measured(values, found.notes, "the level has no end", found)


def _compare(old: Measured, new: Measured) -> Contrast:
    before, after = old.detail, new.detail
    contrast = Contrast(noise={"reachable_area": 0.001 * before.reachable_area})
    if after.end_is_reachable is False and before.end_is_reachable is not False:
        contrast.broken.append(f"the end can no longer be reached. {after.space.gap}")
    elif before.end_is_reachable is False and after.end_is_reachable:
        contrast.mended.append("the end can now be reached.")
    if lost := _out_of_reach(after, before):
        contrast.broken.append(f"newly out of reach: {listed(lost)}.")
    if pits := [place(pit.at) for pit in after.pits if not _is_there_too(pit, PIT, before)]:
        contrast.broken.append(f"a player can now fall in and not get out at {'; '.join(pits[:_PLACES_SHOWN])}.")
    if won := _out_of_reach(before, after):
        contrast.mended.append(f"no longer out of reach: {listed(won)}.")
    return contrast


def _out_of_reach(found: Access, other: Access) -> list[str]:
    """Words for what cannot be reached in one version, unless it cannot in the other either."""
    there_too = {one.name for one in (*other.doors, *other.objects)}
    named = [f"{one.name} at {place(one.at)}" for one in (*found.doors, *found.objects) if one.name not in there_too]
    floors = [one for one in found.floors if not _is_there_too(one, UNREACHABLE, other)]
    return named + [f"the floor {one.name} at {place(one.at)} (area {readable(one.area)})" for one in floors]


def _is_there_too(patch: Place, state: int, other: Access) -> bool:
    """Whether another version has a patch in this state at the same place, and not a much smaller one."""
    surface, node = other.grid.surface, other.grid.nearest(patch.at)
    is_near = math.dist(surface.positions(node), patch.at) <= other.grid.body.height
    is_as_large = other.grid.areas[surface.patch[node]] >= 0.5 * (patch.area or 0)
    return bool(is_near and is_as_large and other.states[surface.patch[node]] == state)


MEASURES = [
    MeasureGroup(
        "access",
        "level",
        {
            "end_reachable": "Whether the end can be reached from the start.",
            "every_door_reachable": "Whether a player can stand at every door.",
            "unreachable_doors": "How many doors a player cannot stand at.",
            "unreachable_floors": "How many floors a player cannot get to.",
            "unreachable_objects": "How many objects a player cannot touch.",
            "pits": "How many places a player can fall into and not leave.",
            "reachable_area": "The area of the ground that a player can get to, without the pits.",
        },
        _measure,
        _compare,
        why_unfinishable=lambda measurer: why_unfinishable(measurer.subject),
    )
]


# The text and the report


def _verdict(result: Access) -> list[str]:
    if result.space.level.doubt:
        return ["Whether anything is out of reach is unknown: the level has no walls that could be found."]
    if result.end_is_reachable is None:
        return []
    return ["The end can be reached." if result.end_is_reachable else f"The end cannot be reached. {result.space.gap}"]


def _text(result: Access) -> Iterator[Line]:
    level = result.space.level
    yield f"{level.name}: {readable(result.reachable_area)} square units can be reached from {place(result.start)}"
    yield from _verdict(result)
    if level.doubt:
        return
    titles = {
        f"Doors out of reach: {len(result.doors):,} of {result.door_count:,}": result.doors,
        f"Floors out of reach: {len(result.floors):,}": result.floors,
        f"Objects out of reach: {len(result.objects):,} of {len(level.objects):,}": result.objects,
        f"Pits that cannot be left: {len(result.pits):,}": result.pits,
    }
    for title, places in titles.items():
        yield f"\n{title}"
        for found in places[:_PLACES_SHOWN]:
            yield f"  {found.name} at {place(found.at)}" + (f", area {readable(found.area)}" if found.area else "")
        if len(places) > _PLACES_SHOWN:
            yield f"  and {len(places) - _PLACES_SHOWN:,} more, in --json and --out"


def _write_report(report: Report, result: Access) -> Path:
    level, places = result.grid.level, result.places()
    report.json("result.json", result.to_json())
    rows = [(kind[:-1], found.name, *found.at, found.area) for kind, some in places.items() for found in some]
    report.csv("access.csv", rows, ["kind", "name", *"xyz", "area"])
    facts = {
        "Doors out of reach": f"{len(result.doors):,} of {result.door_count:,}",
        "Floors out of reach": len(result.floors),
        "Objects out of reach": f"{len(result.objects):,} of {len(level.objects):,}",
        "Pits": len(result.pits),
        "Reachable area": result.reachable_area,
    }
    report.facts(dict.fromkeys(facts, "unknown") if level.doubt else facts)
    report.text(
        f"This is what a player can get to on foot from {place(result.start)}. A door counts as reached from its"
        " threshold, and an object from within arm's length. A pit is ground that a player can fall into and not leave."
    )
    report.notes([*_verdict(result), *result.notes])
    report.picture(
        "access.png", _map_picture(result), "North is up, and S is the start. Labels are rows of the tables."
    )
    for kind, (title, _, _) in _SECTIONS.items():
        report.heading(title)
        if places[kind]:
            table = [(f"{kind[0].upper()}{n}", p.name, place(p.at), p.area) for n, p in enumerate(places[kind], 1)]
            columns = ["Label", "What", "At", "Area"][: 4 if places[kind][0].area else 3]
            report.table([row[: len(columns)] for row in table], columns)
        else:
            report.text("Unknown." if level.doubt else "None.")
    if result.roofs:
        report.text(
            f"The open tops of objects are not counted as floors. access.csv lists those {len(result.roofs):,}."
        )
    settings = {"start": list(result.start), "body": level.body.to_json(), "cell_size": result.grid.frame.cell}
    return report.finish("access", f"What can be reached in {level.name}", level.read_with | settings)


def _map_picture(result: Access) -> bytes:
    space = result.space
    storeys = storeys_of(space, np.isin(result.states, (REACHABLE, UNREACHABLE, PIT)))
    with styled():
        figure, panels = map_panels(storeys[0].plan, len(storeys))
        for axes, storey in zip(panels, storeys, strict=True):
            draw_storey(axes, storey, faded=True)
            _draw_areas(axes, storey, result)
            _draw_places(axes, storey, result)
            draw_ends(axes, storey, result.start, None if space.end is None else space.position(space.end))
        add_legend(panels)
        return png(figure)


def _draw_areas(axes: "Axes", storey: Storey, result: Access) -> None:
    from matplotlib.colors import to_rgba

    states = result.field(storey.plan.pixel)
    for state, (name, colour) in _AREAS.items():
        places = Field(name, states.positions[states.values == state], states.values[states.values == state])
        held = ~np.isnan(field_raster(storey.part_of(places), storey))
        if held.any():
            draw_raster(axes, storey.plan, held[..., None] * np.array(to_rgba(colour, 0.6)))
            add_key(axes, name, colour, 0.6)


def _draw_places(axes: "Axes", storey: Storey, result: Access) -> None:
    for kind, (_, marker, colour) in _SECTIONS.items():
        here = {number: one.at for number, one in enumerate(result.places()[kind], 1) if storey.holds(one.at[1])}
        if here and marker:
            x, _, z = np.transpose(list(here.values()))
            label = f"Unreachable {kind[:-1]}" if kind != "pits" else "Way into a pit"
            axes.scatter(x, z, 45, colour, marker=marker, edgecolors="white", linewidths=0.6, label=label, zorder=4)
        for number, at in list(here.items())[:_LABELS_DRAWN]:
            draw_label(axes, f"{kind[0].upper()}{number}", at)


COMMANDS = [Command(access, _text, html=preview(_write_report))]
