"""See: the 13 isovist metrics, from everywhere or from given points."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np

from levelscope.features.measures import ChangeMap, Contrast, Measured, MeasureGroup, Measurer
from levelscope.features.subject import WALKABLE, BodyOptions, Source, Subject, open_subject
from levelscope.formats.settings.markup import ordered_area
from levelscope.formats.tables.table import TableSource, files_among, read_points
from levelscope.formats.text import plain_name
from levelscope.lenses.isovist.measure import View, measure, view_from, window_around
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.lenses.isovist.viewpoints import DEFAULT_STEPS, IsovistSetup, set_up_sight
from levelscope.model.axes import LevelAxes
from levelscope.model.field import Field
from levelscope.model.level import Area, Level
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.maps import heatmaps
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, unknown
from levelscope.runtime.options import AREA, POINT, Command, Length, Line, Option, Out, Workers
from levelscope.runtime.pool import Jobs
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted, place, table_lines
from levelscope.space.framing import is_too_wide
from levelscope.space.headspaces import Survey, nearest_headspaces
from levelscope.space.overhead import main_area
from levelscope.space.storeys import Storey, block_storeys, storeys_of

if TYPE_CHECKING:
    import pandas as pd

_VIEWS_DRAWN, _POINTS_SHOWN = 8, 5
_MAP_MARGIN = 8
_LEAST_CHANGE = 0.01  # The share by which a mean must change to matter.


@dataclass(frozen=True, eq=False)
class Isovists(Brief):
    """The isovists of a level.

    Attributes:
        columns: The arrays x, y, z, `in_cave` and the 13 metrics, with an entry for each viewpoint.
        asked: The [n, 3] points as they were given, or None for a sample.
    """

    setup: IsovistSetup
    columns: dict[str, Array]
    settings: dict[str, Any]
    asked: Array | None = None
    report: Path | None = None

    @property
    def level(self) -> Level:
        """The level, in the cells that were measured."""
        return self.setup.level

    @property
    def notes(self) -> list[str]:
        return self.setup.notes

    @property
    def viewpoints(self) -> int:
        return len(self.columns["x"])

    @cached_property
    def table(self) -> "pd.DataFrame":
        """The columns, with a row for each viewpoint."""
        import pandas as pd

        return pd.DataFrame(self.columns)

    @cached_property
    def positions(self) -> Array:
        return np.stack([self.columns[axis] for axis in "xyz"], axis=1)

    @property
    def eyes(self) -> Array:
        """The positions, with y up whatever the level's own axes."""
        return self.level.axes.inward(self.positions)

    @property
    def mean(self) -> dict[str, float | None]:
        return {key: self.field(key).mean() for key in METRICS}

    @property
    def moved(self) -> Array:
        """The indices of the given points that were not places to stand."""
        if self.asked is None:
            return np.empty(0, np.int64)
        return np.flatnonzero(
            (self.level.to_cells(self.level.axes.inward(self.asked)) != self.level.to_cells(self.eyes)).any(axis=1)
        )

    def field(self, metric: str, *, caves: bool = True) -> Field:
        if metric not in METRICS:
            raise unknown("metric", metric, METRICS)
        rows = slice(None) if caves else ~self.columns["in_cave"]
        return Field(metric, self.eyes[rows], self.columns[metric][rows].astype(float))

    def to_json(self) -> dict[str, Any]:
        answer: dict[str, Any] = {"viewpoints": self.viewpoints, "mean": self.mean}
        if self.asked is not None:
            values = self.table[list(METRICS)].astype(object)
            rows = values.where(values.notna(), None).to_dict("records")
            answer["points"] = [{"at": at, **row} for at, row in zip(self.positions.tolist(), rows, strict=True)]
            for index in self.moved:
                answer["points"][index]["moved_from"] = self.asked[index].tolist()
        return answer | {
            "cell_size": self.level.cell_size,
            "unknown_blocks": self.level.palette.unknown_names(),
            "notes": self.notes,
            "report": self.report and str(self.report),
        }


@public
def isovist(
    level: Source,
    *,
    at: Annotated[Any, Option(metavar=POINT, many=True)] = None,
    points: Annotated[TableSource | None, Option(metavar="FILE")] = None,
    sample: Annotated[float | None, Option(metavar="SHARE")] = None,
    area: Annotated[Sequence[float] | None, Option(metavar=AREA)] = None,
    radius: Length = None,
    steps: int = DEFAULT_STEPS,
    cell: Length = None,
    seed: int = 0,
    caves: bool = False,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[BodyOptions],
) -> Isovists:
    """Measure the 13 isovist metrics.

    Without `at` or `points`, the viewpoints are a sample of the places to stand. On a mesh or a map those are the
    places that a player can get to from the start. In a level of blocks they are all of them, as in the paper.

    Args:
        level: A level file or world folder, `example:NAME`, or a Level, Scene or array.
        at: The x, y, z of an eye, or of several. One that is not a standing player's moves to the nearest that is.
        points: A table of eyes, with the columns x, y and z.
        sample: The share of the places at each height to measure; 1 takes all. By default it is 0.1, but at most
            20,000 places of a level of blocks, or 2,000 of a mesh or a map.
        area: Take viewpoints only here. The rest of the level is still seen.
        radius: How far the eye sees. By default it is 256 for a body 2 high, and at most 512 cells.
        steps: The length of the walk that gives reachability, in blocks or in halves of the body's height.
        cell: The size of the cells that a mesh is cut into. By default it is chosen, and reported.
        seed: The same seed gives the same result.
        caves: Keep the viewpoints in caves in the heatmaps.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.
        **options: How the level is read and played. See `BodyOptions`.

    Returns:
        Isovists, with the `mean` of each metric and a `table` of all viewpoints. Lengths and areas are in the level's
        units.

    Raises:
        InputError: The level cannot be read or has no place to stand, or a setting is out of range.

    Example:
        >>> found = levelscope.isovist("example:village", at=[(92, 69, 104), (141, 106, 45)], radius=64)
        >>> len(found.table)
        2
    """
    subject = open_subject(level, options, kinds=WALKABLE)
    asked = _asked_points(at, points, subject.level.axes)
    if asked is not None and area is not None:
        raise InputError("give either points or an area, not both")
    report = open_report(out, [*subject.files, *files_among(points)])
    if area is not None and subject.level.mesh and is_too_wide(subject.level):
        subject = open_subject(subject.level, {"area": area})
    setup = sight_of(subject, radius, steps, cell)
    level, sight = setup.level, setup.sight
    settings = level.read_with | {"radius": sight.radius * level.cell_size, "steps": steps, "height": level.body.height}
    settings |= {"climb": level.body.step, "drop": level.body.drop if math.isfinite(level.body.drop) else "any"}
    if asked is None:
        within = None if area is None else level.to_area(level.axes.area(ordered_area(area)))
        eyes, share = setup.sample(sample, seed, within)
        settings |= {"sample": share, "seed": seed, "area": None if area is None else list(area)}
    else:
        eyes = nearest_headspaces(level, level.to_cells(level.axes.inward(asked)), sight.body.height)
    result = Isovists(setup, _columns(setup, eyes, jobs), settings, asked)
    return replace(result, report=_write_report(report, result, caves)) if report else result


@public
def view(
    level: Source,
    at: Any,
    *,
    radius: float | None = None,
    steps: int = DEFAULT_STEPS,
    cell: float | None = None,
    **options: Unpack[BodyOptions],
) -> View:
    """Find all that one eye sees, to build a metric of your own.

    Args:
        level: A level file or world folder, `example:NAME`, or a Level, Scene or array.
        at: The x, y, z of the eye.
        radius: As in `isovist`.
        steps: As in `isovist`.
        cell: As in `isovist`.
        **options: How the level is read and played. See `BodyOptions`.

    Returns:
        A View, with the paper's sets H, P, Pr and R as [n, 3] arrays of x, y, z, and the 13 metrics.

    Raises:
        InputError: As `isovist` does, or if `at` is not one point.

    Example:
        >>> seen = levelscope.view("example:village", at=(92, 69, 104), radius=64)
        >>> seen.perimeter.shape[1], len(seen.metrics)
        (3, 13)
    """
    subject = open_subject(level, options, kinds=WALKABLE)
    asked = _positions(at, subject.level.axes)
    if len(asked) != 1:
        raise InputError(f"at must be one x, y, z, not {len(asked)} points")
    setup = sight_of(subject, radius, steps, cell)
    eyes = nearest_headspaces(
        setup.level, setup.level.to_cells(setup.level.axes.inward(asked)), setup.sight.body.height
    )
    return _view(setup, eyes.headspaces[0]).shown_in(setup.level.axes)


def sight_of(
    subject: Subject, radius: float | None = None, steps: int = DEFAULT_STEPS, cell: float | None = None
) -> IsovistSetup:
    """The subject, made ready for isovists."""
    size, floor = subject.sight_grid or (cell, None)
    return set_up_sight(subject.level, None if subject.level.is_blocks else subject.space, radius, steps, size, floor)


def _columns(setup: IsovistSetup, eyes: Survey, jobs: Jobs) -> dict[str, Array]:
    places = dict(zip("xyz", setup.level.axes.outward(setup.level.to_positions(eyes.headspaces)).T, strict=True))
    return places | {"in_cave": eyes.in_cave} | measure(setup.level, eyes.headspaces, setup.sight, jobs)


def _view(setup: IsovistSetup, eye: Array) -> View:
    return view_from(setup.level, window_around(setup.level, eye[None], setup.sight), eye, setup.sight)


def _asked_points(at: Any, points: TableSource | None, axes: LevelAxes) -> Array | None:
    given = [] if at is None else [_positions(at, axes)]
    if points is not None:
        given.append(read_points(points))
    return np.concatenate(given) if given else None


def _positions(at: Any, axes: LevelAxes) -> Array:
    """A DataFrame, a Series or a dict that has names goes by those, and not by their order."""
    names = {plain_name(key): key for key in getattr(at, "keys", tuple)() if isinstance(key, str)}
    if names and (missing := [axis for axis in "xyz" if axis not in names]):
        raise InputError(f"at has no column named {missing[0]}; it has {', '.join(names)}")
    if names:
        at = np.transpose([at[names[axis]] for axis in "xyz"])
    try:
        positions = np.atleast_2d(np.asarray(at, float))
    except (TypeError, ValueError) as error:
        raise InputError(f"at must be numbers, as x, y, z or a list of them ({error})") from error
    if positions.shape[1:] == (2,):
        positions = axes.inward(positions)
    if positions.shape[1:] != (3,) or not len(positions):
        raise InputError(f"at must be x, y, z or a list of them, but its shape is {np.shape(at)}")
    return positions


def _on_the_ground(result: Isovists, positions: Array) -> Array:
    return result.setup.feet(result.level.to_cells(positions))


# The measures


def _measure(measurer: Measurer) -> Measured:
    settings = measurer.settings
    setup = measurer.subject.once(sight_of, settings.radius)
    eyes, share = setup.sample(settings.sample, settings.seed)
    result = Isovists(setup, _columns(setup, eyes, measurer.jobs), {"sample": share})
    return Measured(result.mean, result.notes, detail=result)


def _compare(old: Measured, new: Measured) -> Contrast:
    """Both were sampled in nearly the same columns, so only the viewpoints that differ add to the noise."""
    results: tuple[Isovists, Isovists] = (old.detail, new.detail)
    before, after = (np.stack([one.columns[key] for key in METRICS], axis=1, dtype=float) for one in results)
    places, numbers = np.unique(np.concatenate([one.eyes for one in results]), axis=0, return_inverse=True)
    old_places, new_places = np.split(numbers.ravel(), [len(before)])
    pulls = np.zeros((len(places), len(METRICS)))  # How far each place moves the difference of the means.
    pulls[new_places] += _pulls_on_the_mean(after)
    pulls[old_places] -= _pulls_on_the_mean(before)
    errors = np.sqrt((pulls**2).sum(axis=0) * (1 - results[0].settings["sample"]))

    shared, old_rows, new_rows = np.intersect1d(old_places, new_places, return_indices=True)
    in_cave = results[1].columns["in_cave"]
    shown = (~in_cave | in_cave.all())[new_rows]
    places, differences = places[shared[shown]], (after[new_rows] - before[old_rows])[shown]
    feet, contrast = _on_the_ground(results[1], places), Contrast()
    for (key, metric), error, changes in zip(METRICS.items(), errors.tolist(), differences.T, strict=True):
        contrast.noise[key] = max(2 * error, _LEAST_CHANGE * abs(old.values[key] or 0))
        if (sizes := np.nan_to_num(abs(changes))).any():
            axes = results[1].level.axes
            x, y, z = axes.shown(places[sizes.argmax()])
            contrast.where[key] = x, y if axes.is_side or axes.up == "z" else z
        changed = Field(key, feet, changes)
        contrast.maps.append(ChangeMap(metric.title, changed, results[1].level.cell_size, is_sampled=True))
    return contrast


def _pulls_on_the_mean(values: Array) -> Array:
    """For [viewpoint, metric] values, with NaN where there is none."""
    counts = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    return np.asarray(np.nan_to_num((values - np.nansum(values, axis=0) / counts) / counts))


MEASURES = [MeasureGroup("isovists", "level", {key: one.meaning for key, one in METRICS.items()}, _measure, _compare)]


# The text and the report


def _text(result: Isovists) -> Iterator[Line]:
    answer = result.to_json()
    eyes = answer.get("points", [])
    yield f"{result.level.name}: {counted(result.viewpoints, 'viewpoint')}"
    moved = [eye for eye in eyes if "moved_from" in eye]
    for eye in moved[:_POINTS_SHOWN]:
        yield f"{place(eye['moved_from'])} is not a standing player's eye, so it moved to {place(eye['at'])}"
    if len(moved) > _POINTS_SHOWN:
        yield f"{len(moved) - _POINTS_SHOWN:,} more points moved; --json lists them"
    columns = {place(eye["at"]): eye for eye in eyes} if 0 < len(eyes) <= _POINTS_SHOWN else {"mean": answer["mean"]}
    yield ""
    yield from table_lines(("", *columns), [(key, *(values[key] for values in columns.values())) for key in METRICS])


def _write_report(report: Report, result: Isovists, caves: bool) -> Path:
    """The first few given points are drawn one by one, and get no heatmaps if that is all of them."""
    from levelscope.report.view import view_picture

    table, mean, setup = result.table, result.mean, result.setup
    report.csv("viewpoints.csv", table)
    report.json("result.json", result.to_json())
    report.facts(
        {
            "Viewpoints": result.viewpoints,
            "Ground in view": mean["area"],
            "Kinds in view": mean["diversity"],
            "Mean line of sight": mean["mean_radial"],
        }
    )
    report.text(
        "An isovist is all that can be seen from one spot. A viewpoint is the eye of a player who stands there and"
        " looks in every direction. The figures are means over all viewpoints, in the level's own units."
    )
    report.notes(result.notes)
    report.heading("The 13 metrics")
    rows = [
        (about.title, mean[key], table[key].min(), table[key].max(), about.meaning) for key, about in METRICS.items()
    ]
    report.table(rows, ["Metric", "Mean", "Least", "Most", "What it tells you"])
    storeys = storeys_of(setup.space) if setup.space else None
    if result.asked is None or result.viewpoints > _VIEWS_DRAWN:
        _add_heatmaps(report, result, storeys, caves)
    drawn = [table["area"].to_numpy().argmax()] if result.asked is None else slice(_VIEWS_DRAWN)
    for number, eye in enumerate(result.level.to_cells(result.eyes[drawn]), 1):
        seen = _view(setup, eye)
        report.heading(f"The view from {result.level.axes.place(seen.eye)}")
        if result.asked is None:
            report.text("This is the viewpoint with the most ground in view.")
        caption = (
            "All that is solid and in view, coloured by kind and shaded by distance; and the same view on the map."
        )
        report.picture(f"view-{number}.png", view_picture(setup, seen, storeys), caption)
        report.table([{METRICS[key].title: value for key, value in seen.metrics.items()}])
    return report.finish("isovist", f"What players see in {result.level.name}", result.settings)


def _add_heatmaps(report: Report, result: Isovists, storeys: list[Storey] | None, caves: bool) -> None:
    level, in_cave, sampled = result.level, result.columns["in_cave"], result.asked is None
    shown = ~in_cave | (caves or not sampled or in_cave.all())
    words = "North is up. Each column of a storey shows the mean of its viewpoints."
    if sampled:
        words += " A column with none takes the nearest value."
    if not shown.all():
        words += f" The {in_cave.sum():,} viewpoints in caves are left out."
    report.heading("Heatmaps")
    report.text(words)
    if storeys is None:
        cells = level.to_cells(result.eyes)
        area = main_area(cells)
        if strays := np.count_nonzero(~area.holds(cells)):
            report.notes([f"{strays:,} viewpoints lie far from the rest. They are in the table, but not on the maps."])
        storeys = sight_storeys(result.setup, area if sampled else area.grown(_MAP_MARGIN))
    feet = _on_the_ground(result, result.eyes[shown])
    fields = (
        (about.title, Field(key, feet, result.columns[key][shown].astype(float))) for key, about in METRICS.items()
    )
    pictures = heatmaps(fields, storeys, fill=sampled, square=level.cell_size)
    with task("Drawing heatmaps", len(METRICS)) as advance:
        for (key, about), picture in zip(METRICS.items(), pictures, strict=True):
            report.picture(f"{key}.png", picture, f"{about.title}. {about.meaning}")
            advance(1)


def sight_storeys(setup: IsovistSetup, area: Area | None = None) -> list[Storey]:
    """The maps that a level's viewpoints are drawn over."""
    if setup.space:
        return storeys_of(setup.space)
    places = setup.places(area)
    feet = setup.feet(places.headspaces[~places.in_cave])
    return block_storeys(setup.level, feet, area or main_area(places.headspaces))


COMMANDS = [Command(isovist, _text, html=preview(lambda report, result: _write_report(report, result, caves=False)))]
