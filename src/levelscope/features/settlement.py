"""The buildings and roads of a level of blocks, as measures, findings, text and a report."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from levelscope.features.measures import Contrast, Measured, MeasureGroup, Measurer, Value
from levelscope.features.subject import Subject
from levelscope.lenses.explore.access import Access, Place
from levelscope.lenses.explore.roads import RoadGap
from levelscope.lenses.explore.settlement import Building, Settlement, survey_settlement
from levelscope.model.finding import FACT, FAULT, UNKNOWN, WARNING, Finding
from levelscope.model.level import Area
from levelscope.model.objects import Point
from levelscope.report.folder import Report
from levelscope.runtime.notes import joined
from levelscope.runtime.wording import counted, place, table_lines
from levelscope.space.playable import PlayableSpace

_MOST_LISTED, _MOST_ROWS, _MAP_MARGIN = 8, 40, 6
_COLUMNS = ["Building", "At", "Floor", "Can be entered", "Out of reach", "Dark", "On a road"]
_SAVED = ("floor", "can_be_entered", "why_not_entered", "unreachable_floor", "dark_floor", "is_on_road")
_NO_ROAD = "No road was found. If it has roads, name their blocks as `roads` in the side file."
_FAULT_COLOUR, _WARNING_COLOUR, _SOUND_COLOUR = "#d6293e", "#d97a00", "#2b8a3e"
_ROAD_COLOUR, _DARK_COLOUR = "#ffe066", "#3b2a70"


class Defect(NamedTuple):
    """One thing that is wrong. `amount` is what it adds to its measure, and `building` is None for a gap in a road."""

    measure: str
    amount: int
    words: str
    at: Point
    building: Building | None


class _Kind(NamedTuple):
    meaning: str
    severity: str
    finding: str
    others: str  # For those that are not listed, with a {} for their number.


_KINDS = {
    "unenterable_buildings": _Kind(
        "How many buildings a player cannot get into.", FAULT, "building", "{} buildings cannot be entered"
    ),
    "unreachable_indoor_floor": _Kind(
        "The blocks of floor that a player cannot get to, in the buildings that can be entered.",
        WARNING,
        "floor",
        "{} buildings have floor that cannot be reached",
    ),
    "dark_floor": _Kind(
        "The blocks of floor indoors on which monsters can spawn.",
        WARNING,
        "light",
        "Monsters can spawn in {} buildings",
    ),
    "buildings_off_road": _Kind(
        "How many buildings no road or path comes to.", WARNING, "road", "No path comes to {} buildings"
    ),
    "road_gaps": _Kind("How many gaps the roads have.", WARNING, "road gap", "The roads have {} gaps"),
}
DEFECTS = tuple(_KINDS)


def settlement_of(subject: Subject) -> Settlement | None:
    """None for a level that is not made of blocks."""
    return survey_settlement(subject.space) if subject.level.is_blocks else None


def defects_of(found: Settlement) -> list[Defect]:
    """The worst kind first."""
    defects = [defect for building in found.buildings for defect in _defects_in(building)]
    defects += [Defect("road_gaps", 1, _words_for(gap), gap.at, None) for gap in found.road_gaps]
    return sorted(defects, key=lambda defect: DEFECTS.index(defect.measure))


def _block(at: Point) -> str:
    return place(np.floor(at))


def _defects_in(one: Building) -> Iterator[Defect]:
    name = f"the building at {_block(one.at)}"
    if one.can_be_entered is False:
        yield Defect("unenterable_buildings", 1, f"{name} cannot be entered: {one.why_not_entered}", one.at, one)
    elif one.unreachable_floor and one.unreachable_at:
        floor = f"{counted(one.unreachable_floor, 'block')} of floor, as at {_block(one.unreachable_at)},"
        words = f"in {name}, {floor} cannot be reached: {one.why_unreachable}"
        yield Defect("unreachable_indoor_floor", one.unreachable_floor, words, one.unreachable_at, one)
    if one.dark_floor and one.dark_at:
        words = f"in {name}, monsters can spawn on {counted(one.dark_floor, 'block')} of floor with no light"
        yield Defect("dark_floor", one.dark_floor, f"{words}, as at {_block(one.dark_at)}", one.dark_at, one)
    if one.is_on_road is False:
        yield Defect("buildings_off_road", 1, f"no path joins {name} to the road", one.at, one)


def _words_for(gap: RoadGap) -> str:
    between, rise = " and ".join(map(_block, gap.ends)), round(abs(gap.ends[0][1] - gap.ends[1][1]))
    if rise > gap.length + 1:
        return f"the road is too steep to walk between {between}, where it climbs {counted(rise, 'block')}"
    if gap.blocked_by:
        return f"the road is blocked by {gap.blocked_by.replace('_', ' ')} between {between}"
    return f"the road has a gap of {counted(max(gap.length, 1), 'block')} between {between}"


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


# The measures


def values_of(found: Settlement) -> dict[str, Value]:
    """A sum is None where it would be 0 but for buildings of which the answer is unknown."""
    defects, buildings = defects_of(found), found.buildings
    is_in_doubt = {
        "unenterable_buildings": any(one.can_be_entered is None for one in buildings),
        "unreachable_indoor_floor": any(one.unreachable_floor is None for one in buildings),
        "dark_floor": any(one.dark_floor is None for one in buildings),
        "buildings_off_road": any(one.is_on_road is None for one in buildings),
        "road_gaps": bool(buildings) and not len(found.roads),
    }
    sums = {name: sum(one.amount for one in defects if one.measure == name) for name in DEFECTS}
    return {"buildings": len(buildings)} | {name: sums[name] or (None if is_in_doubt[name] else 0) for name in DEFECTS}


def _measure(measurer: Measurer) -> Measured:
    found = measurer.subject.once(settlement_of)
    assert found is not None
    values, defects = values_of(found), defects_of(found)
    places = {name: [one.words for one in defects if one.measure == name] for name in DEFECTS}
    unsure = [(one.at, one.why_unknown) for one in found.buildings if one.why_unknown]
    reasons = [f"the building at {_block(at)} is in doubt: " + why for at, why in unsure]
    reasons = reasons[:1] + (["no road was found"] if found.buildings and not len(found.roads) else [])
    return Measured(values, measurer.subject.space.notes, joined(", and ", reasons), found, places)


def _compare(old: Measured, new: Measured) -> Contrast:
    broken, mended = _only_in(new.detail, old.detail), _only_in(old.detail, new.detail)
    return Contrast([f"{words}." for words in broken], [f"it is no longer so that {words}." for words in mended])


def _only_in(found: Settlement, other: Settlement) -> list[str]:
    def is_same(one: Defect, theirs: Defect) -> bool:
        if one.building and theirs.building:
            return one.measure == theirs.measure and (one.building.holds(theirs.at) or theirs.building.holds(one.at))
        return one.measure == theirs.measure and bool(np.linalg.norm(np.subtract(one.at, theirs.at)) <= 4)

    others = defects_of(other)
    return [one.words for one in defects_of(found) if not any(is_same(one, theirs) for theirs in others)]


MEASURES = [
    MeasureGroup(
        "buildings",
        "blocks",
        {"buildings": "How many buildings a level of blocks has."}
        | {name: one.meaning for name, one in _KINDS.items()},
        _measure,
        _compare,
    )
]


# The findings, the text and the report


def outside_buildings(access: Access, found: Settlement) -> Access:
    """Without what is out of reach for a reason that a building's own findings give."""
    broken = [one for one in found.buildings if one.unreachable_floor != 0]

    def others(places: list[Place], buildings: list[Building]) -> list[Place]:
        return [one for one in places if not any(building.holds(one.at) for building in buildings)]

    floors = others(access.floors, found.buildings)
    return replace(access, doors=others(access.doors, broken), objects=others(access.objects, broken), floors=floors)


def settlement_findings(found: Settlement) -> Iterator[Finding]:
    if not found.buildings:
        return
    defects = defects_of(found)
    for measure, kind in _KINDS.items():
        some = [defect for defect in defects if defect.measure == measure]
        shown = some if kind.severity == FAULT or len(some) <= _MOST_LISTED else some[: _MOST_LISTED - 1]
        yield from (Finding(kind.severity, kind.finding, _sentence(one.words), one.at) for one in shown)
        if others := some[len(shown) :]:
            words = kind.others.format(f"{len(others):,} more") + ". `access` lists them."
            yield Finding(kind.severity, kind.finding, words, others[0].at)
    if unsure := [one for one in found.buildings if one.why_unknown]:
        more = f" and {len(unsure) - 1:,} more" if len(unsure) > 1 else ""
        words = f"Not all is known of the building at {_block(unsure[0].at)}{more}, as "
        yield Finding(UNKNOWN, "building", words + (unsure[0].why_unknown or "") + ".", unsure[0].at)
    yield Finding(FACT, "building", f"It has {counted(len(found.buildings), 'building')}.")
    if not len(found.roads):
        yield Finding(FACT, "road", _NO_ROAD)


def _rows(found: Settlement) -> list[tuple[object, ...]]:
    def known(value: object) -> object:
        return "unknown" if value is None else value

    return [
        (
            f"B{number}",
            _block(one.at),
            one.floor,
            *map(known, (one.can_be_entered, one.unreachable_floor, one.dark_floor)),
            one.is_on_road,
        )
        for number, one in enumerate(found.buildings, 1)
    ]


def building_lines(found: Settlement) -> Iterator[str]:
    """A table with a row for each building."""
    if found.buildings:
        yield f"\nBuildings: {len(found.buildings):,}. Floors are in blocks."
        yield from (f"  {line}" for line in table_lines(_COLUMNS, _rows(found)[:_MOST_ROWS]))
        if len(found.buildings) > _MOST_ROWS:
            yield f"  and {len(found.buildings) - _MOST_ROWS:,} more, in --json and --out"


def _labelled(found: Settlement) -> list[tuple[str, str]]:
    """The label of each defect's building or gap, and its words."""
    labels = {one.at: f"B{number}" for number, one in enumerate(found.buildings, 1)}
    gaps = {gap.at: f"G{number}" for number, gap in enumerate(found.road_gaps, 1)}
    rows = [
        (labels[one.building.at] if one.building else gaps[one.at], _sentence(one.words)) for one in defects_of(found)
    ]
    unsure = (one for one in found.buildings if one.why_unknown)
    return rows + [(labels[one.at], "Not all is known, as " + (one.why_unknown or "") + ".") for one in unsure]


def defect_lines(found: Settlement) -> Iterator[str]:
    rows = _labelled(found)
    yield from [""] if rows else []
    yield from (f"  {label:4}" + words for label, words in rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        yield f"  and {len(rows) - _MOST_ROWS:,} more, in --json and --out"
    if found.buildings and not len(found.roads):
        yield f"  {_NO_ROAD}"


def show_settlement(report: Report, found: Settlement, space: PlayableSpace) -> None:
    if not found.buildings:
        return
    report.heading("Buildings and roads")
    rows = [
        (*one.at, *one.bounds[0], *one.bounds[1], *(getattr(one, key) for key in _SAVED)) for one in found.buildings
    ]
    report.csv("buildings.csv", rows, [*"xyz", "x0", "y0", "z0", "x1", "y1", "z1", *_SAVED])
    caption = "Labels are rows of the tables." if len(found.roads) else f"Labels are rows of the tables. {_NO_ROAD}"
    report.picture("buildings.png", _map_picture(found, space), caption)
    report.table(_rows(found), _COLUMNS)
    if defects := _labelled(found):
        report.table(defects, ["Label", "What is wrong"])


def _map_picture(found: Settlement, space: PlayableSpace) -> bytes:
    from matplotlib.colors import to_rgba
    from matplotlib.patches import Rectangle

    from levelscope.model.field import Field
    from levelscope.report import maps
    from levelscope.report.figures import png, styled
    from levelscope.space.storeys import block_storeys

    corners = [corner for one in found.buildings for corner in one.bounds]
    area = Area.around(np.floor([*corners, *found.roads]).astype(int)).grown(_MAP_MARGIN)
    (storey,), defects = block_storeys(space.level, np.empty((0, 3)), area), defects_of(found)
    with styled():
        figure, (axes,) = maps.map_panels(storey.plan, 1)
        maps.draw_storey(axes, storey, faded=True)
        for name, places, colour in (("Road", found.roads, _ROAD_COLOUR), ("Dark floor", found.dark, _DARK_COLOUR)):
            if len(places):
                held = ~np.isnan(maps.field_raster(Field(name, places, np.ones(len(places))), storey))
                maps.draw_raster(axes, storey.plan, held[..., None] * np.array(to_rgba(colour, 0.8)))
                maps.add_key(axes, name, colour, 0.8)
        labels: list[tuple[str, Point]] = []
        for number, one in enumerate(found.buildings, 1):
            (x0, y, z0), (x1, _, z1) = one.bounds
            name, colour = _state_of(one, defects)
            box = Rectangle((x0, z0), x1 - x0 + 1, z1 - z0 + 1, fill=False, color=colour, linewidth=2, label=name)
            axes.add_patch(box)
            labels.append((f"B{number}", (x0, y, z0)))
        for number, gap in enumerate(found.road_gaps, 1):
            axes.plot(*storey.on_map(gap.ends).T, "o-", color=_FAULT_COLOUR, markersize=4, label="Gap in a road")
            labels.append((f"G{number}", gap.at))
        maps.draw_labels(axes, storey, labels)
        maps.add_legend([axes])
        return png(figure)


def _state_of(building: Building, defects: list[Defect]) -> tuple[str, str]:
    if building.can_be_entered is False:
        return "Cannot be entered", _FAULT_COLOUR
    if building.why_unknown or any(defect.building is building for defect in defects):
        return "Has a warning", _WARNING_COLOUR
    return "Sound", _SOUND_COLOUR
