"""See: isovists."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from levelscope.api.levels import LevelLike, as_level
from levelscope.api.reports import open_report
from levelscope.formats.table import read_table
from levelscope.lenses.isovist.fitting import DEFAULT_STEPS, fitted_for_sight, focus_area
from levelscope.lenses.isovist.measure import Sight, View, measure, view_from, window_around
from levelscope.lenses.isovist.result import Isovists
from levelscope.lenses.isovist.sampling import sample_by_height
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import PathLike
from levelscope.runtime.pool import Jobs
from levelscope.space.headspaces import Survey, nearest_headspaces, survey


def isovist(
    level: LevelLike,
    *,
    at: ArrayLike | None = None,
    points: PathLike | None = None,
    sample: float = 0.1,
    area: Sequence[float] | None = None,
    radius: float | None = None,
    steps: int = DEFAULT_STEPS,
    height: float | None = None,
    climb: float | None = None,
    drop: float | None = None,
    cell: float | None = None,
    seed: int = 0,
    caves: bool = False,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> Isovists:
    """Measure the 13 isovist metrics.

    The eyes are the x, y, z of `at` (one or many) and the rows of the table `points`. With neither, they are a seeded
    `sample` of the headspaces at each height (1 takes all), within `area` (x0, z0, x1, z1) if given. `height`, `climb`
    and `drop` change the level's own body. `out` is a folder for the report; `caves` keeps caves in its heatmaps.
    A mesh is cut into cells of size `cell`, chosen if not given. `radius` is 256, or 512 cells if that is less.
    """
    level, radius, body = fitted_for_sight(as_level(level), radius, height, climb, drop, cell)
    sight = Sight.of(level, radius, steps, body)
    report = open_report(out, [*level.files, *([Path(points)] if points else [])])
    settings = level.read_with | {"radius": radius, "steps": steps, "height": body.height, "climb": body.step}
    settings["drop"] = body.drop if np.isfinite(body.drop) else "any"

    asked = _asked_points(at, points)
    if asked is None:
        everywhere = survey(level, sight.body.height, level.to_area(area) if area is not None else focus_area(level))
        chosen = sample_by_height(everywhere.headspaces[:, 1], sample, seed)
        eyes = Survey(everywhere.headspaces[chosen], everywhere.in_cave[chosen])
        settings |= {"sample": sample, "seed": seed, "area": area and list(area)}
    elif area is not None:
        raise InputError("give either points or an area, not both")
    else:
        eyes = nearest_headspaces(level, level.to_cells(asked), sight.body.height)

    places = dict(zip("xyz", level.to_positions(eyes.headspaces).T, strict=True))
    table = pd.DataFrame(places | {"in_cave": eyes.in_cave} | measure(level, eyes.headspaces, sight, jobs))
    result = Isovists(level, table, settings, asked)
    if report is None:
        return result

    from levelscope.report.isovists import MAX_VIEWS_DRAWN, write_isovists

    drawn = eyes.headspaces[[table["area"].to_numpy().argmax()] if asked is None else slice(MAX_VIEWS_DRAWN)]
    views = [view_from(level, window_around(level, eye[None], sight), eye, sight) for eye in drawn]
    return replace(result, report=write_isovists(report, result, views, caves))


def view(
    level: LevelLike,
    at: ArrayLike,
    *,
    radius: float | None = None,
    steps: int = DEFAULT_STEPS,
    height: float | None = None,
    climb: float | None = None,
    drop: float | None = None,
    cell: float | None = None,
) -> View:
    """One viewpoint's sets H, P, Pr and R as arrays of x, y, z, with its metrics."""
    level, radius, body = fitted_for_sight(as_level(level), radius, height, climb, drop, cell)
    sight = Sight.of(level, radius, steps, body)
    asked = _positions(at)
    if len(asked) != 1:
        raise InputError(f"at must be one x, y, z, not {len(asked)} points")
    eyes = nearest_headspaces(level, level.to_cells(asked), sight.body.height).headspaces
    return view_from(level, window_around(level, eyes, sight), eyes[0], sight)


def _asked_points(at: ArrayLike | None, points: PathLike | None) -> Array | None:
    given = [] if at is None else [_positions(at)]
    if points is not None:
        table = read_table(Path(points), required=("x", "y", "z"))
        if not table.rows:
            raise InputError(f"{points}: it has a header but no points")
        given.append(np.stack([table.numbers(axis) for axis in "xyz"], axis=1))
    return np.concatenate(given) if given else None


def _positions(at: ArrayLike) -> Array:
    try:
        positions = np.atleast_2d(np.asarray(at, float))
    except (TypeError, ValueError) as error:
        raise InputError(f"at must be numbers, as x, y, z or a list of them ({error})") from error
    if positions.shape[1:] != (3,) or not len(positions):
        raise InputError(f"at must be x, y, z or a list of them, but its shape is {np.shape(at)}")
    return positions
