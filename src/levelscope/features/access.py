"""What can be reached from the start: the end, the doors, the floors and the objects."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import numpy as np

from levelscope.features.measures import Contrast, Measured, MeasureGroup, Measurer, Value
from levelscope.features.settlement import building_lines, defect_lines, settlement_of, show_settlement
from levelscope.features.subject import WALKABLE, LevelOptions, Source, Subject, open_subject
from levelscope.formats.tables.table import TableSource, files_among, read_points
from levelscope.lenses.explore.access import PIT, REACHABLE, UNREACHABLE, Access, Place, find_access, judge_points
from levelscope.lenses.explore.finishing import Step
from levelscope.model.field import Field
from levelscope.model.objects import with_path
from levelscope.report import maps
from levelscope.report.figures import png, styled
from levelscope.report.folder import Report, open_report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import naming
from levelscope.runtime.options import Command, Line, Option, Out
from levelscope.runtime.wording import listed, place, readable
from levelscope.space.storeys import Storey, storeys_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_PLACES_SHOWN, _LABELS_DRAWN = 8, 12
_ANSWERS = {True: "yes", False: "no", None: "unknown"}
_LOCK_COLOUR = "#c2255c"
_AREAS = {UNREACHABLE: ("Unreachable floor", "#e03131"), PIT: ("Pit", "#f08c00")}
_SECTIONS = {
    "doors": ("Doors that cannot be reached", "s", "#1b6fc2"),
    "floors": ("Floors that cannot be reached", "", ""),
    "objects": ("Objects that cannot be reached", "X", "#7b2cbf"),
    "pits": ("Pits that cannot be left", "v", "#b35c00"),
}


@public
def access(
    level: Source,
    *,
    points: Annotated[TableSource | None, Option(metavar="FILE")] = None,
    out: Out = None,
    **options: Unpack[LevelOptions],
) -> Access:
    """Find whether a level can be finished and how, where a player can get stuck, and what is out of reach.

    Args:
        level: A level file or world folder, `example:NAME`, or a Level, Scene or array.
        points: A table of places for a player's feet, with the columns x, y and z. Each is judged where it is.
        out: A folder for the data, the pictures and report.html.
        **options: How the level is read and played. See `LevelOptions`.

    Returns:
        An Access, with `end_is_reachable`, the `route`, the `soft_locks`, the `reachable_area` in square units, and
        lists of places. For a level of blocks it has the `buildings` and the `road_gaps` too.

    Raises:
        InputError: The level cannot be read, or has no ground for the body to walk on.

    Example:
        >>> found = levelscope.access("example:keep")
        >>> found.end_is_reachable
        True
    """
    subject, feet = open_subject(level, options, kinds=WALKABLE), None if points is None else read_points(points)
    report = open_report(out, [*subject.files, *files_among(points)])
    with naming(subject.level.path or subject.name):
        result = replace(subject.once(access_of), settlement=subject.once(settlement_of))
        result = result if feet is None else replace(result, points=judge_points(subject.space, feet))
    return replace(result, report=_write_report(report, result)) if report else result


def why_unfinishable(subject: Subject) -> str | None:
    level = subject.level
    if not (level.end or level.block_tags) or subject.space.end_is_reachable is not False:
        return None
    return "the end cannot be reached"


# The measures


def access_of(subject: Subject) -> Access:
    return find_access(subject.space)


def _measure(measurer: Measurer) -> Measured:
    found = measurer.subject.once(access_of)
    counted = {"unreachable_doors": found.doors, "unreachable_floors": found.floors}
    counted |= {"unreachable_objects": found.objects, "pits": found.pits}
    values: dict[str, Value] = {"end_reachable": found.end_is_reachable, "reachable_area": found.reachable_area}
    values |= {name: _count_of(places) for name, places in counted.items()}
    values["every_door_reachable"] = None if values["unreachable_doors"] is None else not values["unreachable_doors"]
    doubts = (
        "it hangs on " + one.why_unknown for name in measurer.names for one in counted.get(name, ()) if one.why_unknown
    )
    why = found.space.why_unknown or next(doubts, "")
    if "soft_locks" in measurer.names and (found.end_is_reachable or found.space.end is None):
        why = why or found.why_soft_locks_unknown
        values["soft_locks"] = len(found.soft_locks) or (None if found.why_soft_locks_unknown else 0)
    why = why or ("the level has no end" if found.space.end is None else "the end cannot be reached")
    places = {name: [f"{_name_of(one)} at {place(one.at)}" for one in some] for name, some in counted.items()}
    places["every_door_reachable"] = places["unreachable_doors"]
    return Measured(values, found.notes, why, found, places)


def _count_of(places: list[Place]) -> int | None:
    """The sure ones. None where there are only those that may or may not count."""
    return sum(not one.why_unknown for one in places) or (None if places else 0)


def _compare(old: Measured, new: Measured) -> Contrast:
    before, after = old.detail, new.detail
    contrast = Contrast(noise={"reachable_area": 0.001 * before.reachable_area})
    if after.end_is_reachable is False and before.end_is_reachable is not False:
        contrast.broken.append(f"the end can no longer be reached. {after.obstacle}")
    elif before.end_is_reachable is False and after.end_is_reachable:
        contrast.mended.append("the end can now be reached.")
    if lost := _out_of_reach(after, before):
        contrast.broken.append(f"newly out of reach: {listed(lost)}.")
    if pits := [place(pit.at) for pit in after.pits if not _is_there_too(pit, PIT, before)]:
        contrast.broken.append(f"a player can now fall in and not get out at {'; '.join(pits[:_PLACES_SHOWN])}.")
    if after.end_is_reachable is None and before.end_is_reachable and after.space.why_unknown:
        contrast.broken.append("whether the end can be reached is now unknown, as " + after.space.why_unknown + ".")
    contrast.broken += [f"there is a new soft lock. {words}" for words in _locks_only_in(after, before)]
    contrast.mended += [f"this soft lock is gone. {words}" for words in _locks_only_in(before, after)]
    if won := _out_of_reach(before, after):
        contrast.mended.append(f"no longer out of reach: {listed(won)}.")
    return contrast


def _locks_only_in(found: Access, other: Access) -> list[str]:
    """Pits are told of by themselves."""
    if not (found.end_is_reachable and other.end_is_reachable and found.grid.level.workings.has_logic):
        return []
    near = 2 * found.grid.body.height
    locks = (lock for lock in found.soft_locks if not lock.is_pit)
    return [lock.words for lock in locks if all(math.dist(lock.at, one.at) > near for one in other.soft_locks)][
        :_PLACES_SHOWN
    ]


def _out_of_reach(found: Access, other: Access) -> list[str]:
    """Words for what cannot be reached in one version, unless it cannot in the other either."""
    there_too = {one.name for one in (*other.doors, *other.objects)}
    named = [f"{one.name} at {place(one.at)}" for one in (*found.doors, *found.objects) if one.name not in there_too]
    floors = [one for one in found.floors if not _is_there_too(one, UNREACHABLE, other)]
    return named + [f"the floor {one.name} at {place(one.at)} (area {readable(one.area)})" for one in floors]


def _is_there_too(patch: Place, state: int, other: Access) -> bool:
    """Whether another version has a patch in this state at the same place, and not a much smaller one."""
    at = other.grid.level.axes.taken(patch.at)
    surface, node = other.grid.surface, other.grid.nearest(at)
    is_near = math.dist(surface.positions(node), at) <= other.grid.body.height
    is_as_large = other.grid.areas[surface.patch[node]] >= 0.5 * (patch.area or 0)
    return bool(is_near and is_as_large and other.states[surface.patch[node]] == state)


MEASURES = [
    MeasureGroup(
        "access",
        "level",
        {
            "end_reachable": "Whether the end can be reached from the start.",
            "soft_locks": "In how many ways a player can lose the end without dying.",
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
    space = result.space
    if space.level.why_groundless:
        return ["Whether anything is out of reach is unknown: the level has no walls that could be found."]
    if space.end is None or result.end_is_reachable:
        return ["The end can be reached."] if result.end_is_reachable else []
    if space.why_unknown:
        lines = ["Whether the end can be reached is unknown, as " + space.why_unknown + ".", result.obstacle]
    else:
        lines = [f"The end cannot be reached. {result.obstacle}"]
    if jump := result.jump_needed:
        lines.append(jump.advice(result.space.level))
    return list(filter(None, lines))


def _sentence(step: Step) -> str:
    return f"{step.words[0].upper()}{step.words[1:]}."


def _count_of_locks(result: Access) -> str:
    return "unknown" if result.why_soft_locks_unknown and not result.soft_locks else f"{len(result.soft_locks):,}"


def _name_of(found: Place) -> str:
    return with_path(found.name, found.path or "")


def _text(result: Access) -> Iterator[Line]:
    level = result.space.level
    extent = f"{readable(result.reachable_area)} square units"
    if level.axes.is_side:
        extent = f"{readable(result.reachable_area / level.body.height)} units of ground"
    yield f"{level.name}: {extent} can be reached from {place(result.start)}"
    yield from _verdict(result)
    if result.points is not None and not level.why_groundless:
        missed = [place(one.at) for one in result.points if one.reachable is False]
        yield f"Points in reach: {sum(bool(one.reachable) for one in result.points):,} of {len(result.points):,}"
        yield from [f"  Out of reach: {'; '.join(missed[:_PLACES_SHOWN])}"] if missed else []
    if level.why_groundless:
        return
    if len(result.route) > 1:
        yield "\nThe route"
        yield from (f"{number:4}. {_sentence(step)}" for number, step in enumerate(result.route, 1))
    if result.end_is_reachable:
        yield f"\nSoft locks: {_count_of_locks(result)}"
        yield from (f"  {lock.words}" for lock in result.soft_locks[:_PLACES_SHOWN])
        if len(result.soft_locks) > _PLACES_SHOWN:
            yield f"  and {len(result.soft_locks) - _PLACES_SHOWN:,} more, in --json and --out"
        if result.why_soft_locks_unknown:
            yield f"  There may be {'more' if result.soft_locks else 'some'}, as " + result.why_soft_locks_unknown + "."
    if result.settlement:
        yield from building_lines(result.settlement)
        yield from defect_lines(result.settlement)
    titles = {
        f"Doors out of reach: {len(result.doors):,} of {result.door_count:,}": result.doors,
        f"Floors out of reach: {len(result.floors):,}": result.floors,
        f"Objects out of reach: {len(result.objects):,} of {len(level.objects):,}": result.objects,
        f"Pits that cannot be left: {len(result.pits):,}": result.pits,
    }
    for title, places in titles.items():
        if title.endswith(" 0 of 0"):
            continue
        yield f"\n{title}"
        for found in places[:_PLACES_SHOWN]:
            area = f", area {readable(found.area)}" if found.area else ""
            yield f"  {_name_of(found)} at {place(found.at)}{area}{' (not certain)' if found.why_unknown else ''}"
        if len(places) > _PLACES_SHOWN:
            yield f"  and {len(places) - _PLACES_SHOWN:,} more, in --json and --out"


def _write_report(report: Report, result: Access) -> Path:
    level, places = result.grid.level, result.places()
    report.json("result.json", result.to_json())
    rows = [(kind[:-1], found.name, *found.at, found.area) for kind, some in places.items() for found in some]
    rows += [("soft lock", lock.words, *lock.at, lock.area) for lock in result.soft_locks if not lock.is_pit]
    report.csv("route.csv", [(step.action, step.name, *step.at) for step in result.route], ["action", "name", *"xyz"])
    report.csv("access.csv", rows, ["kind", "name", *"xyz", "area"])
    facts = {
        "Can be finished": "no end" if result.space.end is None else _ANSWERS[result.end_is_reachable],
        "Soft locks": _count_of_locks(result) if result.end_is_reachable or result.space.end is None else "-",
        "Doors out of reach": f"{len(result.doors):,} of {result.door_count:,}",
        "Floors out of reach": len(result.floors),
        "Objects out of reach": f"{len(result.objects):,} of {len(level.objects):,}",
        "Pits": len(result.pits),
        "Reachable area": result.reachable_area,
    }
    report.facts(dict.fromkeys(facts, "unknown") if level.why_groundless else facts)
    report.text(
        f"This is what a player can get to from {place(result.start)}. A door counts as reached from its"
        " threshold, and an object from within arm's length. A pit is ground that a player can fall into and not leave."
    )
    report.notes([*_verdict(result), *result.notes])
    report.picture("access.png", _map_picture(result), "S is the start and E the end. Labels are rows of the tables.")
    show_route(report, result)
    if result.settlement:
        show_settlement(report, result.settlement, result.space)
    if result.end_is_reachable and result.soft_locks:
        report.heading("Soft locks")
        locks = [(f"L{number}", lock.words, lock.area) for number, lock in enumerate(result.soft_locks, 1)]
        report.table(locks, ["Label", "How a player gets into it", "Ground left"])
    for kind, (title, _, _) in _SECTIONS.items():
        report.heading(title)
        if places[kind]:
            table = [(f"{kind[0].upper()}{n}", _name_of(p), place(p.at), p.area) for n, p in enumerate(places[kind], 1)]
            columns = ["Label", "What", "At", "Area"][: 4 if places[kind][0].area else 3]
            report.table([row[: len(columns)] for row in table], columns)
        else:
            report.text("Unknown." if level.why_groundless else "None.")
    if result.roofs:
        report.text(
            f"The open tops of objects are not counted as floors. access.csv lists those {len(result.roofs):,}."
        )
    settings = {"start": list(result.start), "body": level.body.to_json(), "cell_size": result.grid.frame.cell}
    return report.finish("access", f"What can be reached in {level.name}", level.read_with | settings)


def show_route(report: Report, result: Access) -> None:
    if len(result.route) > 1:
        report.heading("The route")
        report.table([(number, _sentence(step)) for number, step in enumerate(result.route, 1)], ["Step", "What to do"])


def _map_picture(result: Access) -> bytes:
    space = result.space
    storeys = storeys_of(space, np.isin(result.states, (REACHABLE, UNREACHABLE, PIT)))
    with styled():
        figure, panels = maps.map_panels(storeys[0].plan, len(storeys))
        for axes, storey in zip(panels, storeys, strict=True):
            maps.draw_storey(axes, storey, faded=True)
            _draw_areas(axes, storey, result)
            _draw_places(axes, storey, result)
            _draw_route(axes, storey, result)
            end = space.walk_end if space.is_finished else space.end
            maps.draw_ends(axes, storey, space.position(space.start), None if end is None else space.position(end))
        maps.add_legend(panels)
        return png(figure)


def _draw_areas(axes: "Axes", storey: Storey, result: Access) -> None:
    from matplotlib.colors import to_rgba

    band = result.grid.body.height / 3 if storey.plan.axes.is_side else 0
    states = result.field(max(storey.plan.pixel, band / 2))
    for state, (name, colour) in _AREAS.items():
        places = Field(name, states.positions[states.values == state], states.values[states.values == state])
        held = ~np.isnan(maps.field_raster(storey.part_of(places), storey, square=band))
        if held.any():
            maps.draw_raster(axes, storey.plan, held[..., None] * np.array(to_rgba(colour, 0.6)))
            maps.add_key(axes, name, colour, 0.6)


def _draw_places(axes: "Axes", storey: Storey, result: Access) -> None:
    for kind, (_, marker, colour) in _SECTIONS.items():
        label = f"Unreachable {kind[:-1]}" if kind != "pits" else "Way into a pit"
        places = storey.plan.axes.inward(np.reshape([one.at for one in result.places()[kind]], (-1, 3)))
        if marker:
            maps.draw_markers(axes, storey, places, label, marker, colour)
        maps.draw_labels(
            axes, storey, [(f"{kind[0].upper()}{n}", at) for n, at in enumerate(places[:_LABELS_DRAWN], 1)]
        )


def _draw_route(axes: "Axes", storey: Storey, result: Access) -> None:
    if not result.play:
        return
    maps.draw_route(axes, storey, result.play.walk, result.play.flights)
    taken = storey.plan.axes.taken
    maps.draw_labels(
        axes, storey, [(str(number), taken(step.at)) for number, step in enumerate(result.route[:-1], 1)], 7
    )
    locks = [(f"L{number}", taken(lock.at)) for number, lock in enumerate(result.soft_locks, 1)]
    maps.draw_markers(axes, storey, [at for _, at in locks], "Way into a soft lock", "P", _LOCK_COLOUR)
    maps.draw_labels(axes, storey, locks[:_LABELS_DRAWN])


COMMANDS = [Command(access, _text, html=preview(_write_report))]
