"""The world view's calls: a level's shape, and its isovists."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any, Literal

import numpy as np
from scipy.spatial import KDTree

from levelscope.lenses.isovist.measure import measure_in_batches, view_from
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.model.kinds import PASSABLE, TRANSPARENT
from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.wording import place
from levelscope.server.calls import Tab, remote
from levelscope.server.faces import faces_of
from levelscope.server.shown import Shown, show, shown_in, side_file_name
from levelscope.space.overhead import overhead
from levelscope.space.sight import look_around

MAX_MEASURED = 150_000
_FIRST_ROUND = 200
_SECONDS_BETWEEN_UPDATES = 0.5
_MAX_THUMBNAIL_BYTES = 2**20
_THUMBNAIL_PIXELS = 200
_HEIGHT_WEIGHT = np.array([1, 3, 1])  # A place takes its value from its own storey, if it can.


@remote()
def open(
    tab: Tab,
    name: str,
    centre: tuple[float, float] | None = None,
    dimension: str = "overworld",
    floor: bool = False,
    up: Literal["y", "z"] | None = None,
    scale: float | None = None,
) -> dict[str, Any]:
    side_file = side_file_name(tab, name)
    versions = {file: tab.workspace.version(file) for file in (name, side_file) if file}
    tab.state.clear()
    tab.state["opening"] = this_call = object()
    shown = show(tab, name, {"dimension": dimension, "floor": floor, "up": up, "scale": scale}, centre)
    if tab.state.get("opening") is this_call:  # Or the tab has moved on to a level that opened sooner.
        tab.state["world"] = shown
    level, cells, outdoors = shown.level, shown.window.cells, ~shown.places.in_cave
    floors = shown.floors(shown.places.headspaces[outdoors if outdoors.any() else slice(None)])
    return {
        "faces": faces_of(cells, level.palette.flags()),
        "colours": level.palette.colours(),
        "size": cells.shape,
        "focus": np.median(floors, axis=0).tolist(),
        "corner": shown.from_page((0, 0, 0)).tolist(),
        "cell_size": level.cell_size,
        "format": level.format,
        "is_blocks": level.is_blocks,
        "is_whole": shown.is_whole,
        "notes": level.notes(),
        "metrics": {key: metric._asdict() for key, metric in METRICS.items()},
        "versions": versions,
        "side_file": side_file,
    }


@remote()
def warm(tab: Tab) -> None:
    """Does what a first click would otherwise wait for."""
    shown = shown_in(tab)
    view_from(shown.level, shown.scene, shown.places.headspaces[0], shown.sight)
    pointed_at(shown, (0, 0, 0), (0, 1, 0), 1)
    nearest_place(shown, np.zeros(3))


@remote()
def thumbnail(tab: Tab, name: str) -> dict[str, Any] | None:
    """A small level from above, as rows of red, green, blue and alpha."""
    path = tab.workspace.readable(name)
    if path.is_dir() or path.stat().st_size > _MAX_THUMBNAIL_BYTES:
        return None
    shown = show(tab, name, {}, None)
    plan = overhead(shown.level, shown.area)
    stride = -(-max(plan.heights.shape) // _THUMBNAIL_PIXELS)
    pixels = np.dstack([plan.lit_colours(), ~np.isnan(plan.heights)])[::stride, ::stride].swapaxes(0, 1)
    return {"pixels": (255 * pixels).astype(np.uint8), "width": pixels.shape[1]}


def pointed_at(shown: Shown, start: Point, direction: Point, slice_at: int) -> tuple[int, Array] | None:
    """The kind of the first drawn cell under the slice along a ray, and the place on its face."""
    drawn = shown.level.palette.flags() & (TRANSPARENT | PASSABLE) != TRANSPARENT | PASSABLE
    origin, way = np.clip(start, -1e5, 1e5).astype(float), np.array(direction, float)
    if not (length := np.linalg.norm(way)) > 0:
        return None
    way /= length
    if origin[1] > slice_at and way[1] < 0:
        origin += way * min((origin[1] - slice_at) / -way[1], 1e5) - 1e-3 * way
    elif origin[1] > slice_at:
        return None
    cells = shown.window.cells
    reach = float(np.linalg.norm(origin) + np.linalg.norm(cells.shape))
    kinds, distances, _ = look_around(cells, drawn, origin, way[None], reach)
    return (int(kinds[0]), origin + way * (distances[0] - 1e-3)) if kinds[0] else None


def nearest_place(shown: Shown, spot: Array) -> int:
    """The index of the headspace whose floor is nearest to a place in the page's cells."""
    return int(shown.tree.query(spot)[1])


@remote()
def hover(tab: Tab, start: Point, direction: Point, slice: int) -> dict[str, Any] | None:
    shown = shown_in(tab)
    if not (hit := pointed_at(shown, start, direction, slice)):
        return None
    kind, spot = hit
    tile = nearest_place(shown, spot)
    floor = shown.floors(shown.places.headspaces[tile]) + np.array([0.5, 0, 0.5])
    inside = shown.from_page(spot + 2e-3 * np.array(direction))
    return {
        "kind": shown.level.palette.kinds[kind].name.removeprefix("minecraft:"),
        "at": place(np.floor(inside) if shown.level.is_blocks else inside.round(1)),
        "spot": spot.tolist(),
        "floor": floor.tolist(),
        "tile": tile if np.linalg.norm(floor - spot) < 1.5 else None,
    }


@remote()
def view(
    tab: Tab, slice: int, start: Point | None = None, direction: Point | None = None, cell: Point | None = None
) -> dict[str, Any] | None:
    """The isovist of the place that a ray points at, or of an eye's `cell`."""
    shown = shown_in(tab)
    hit = pointed_at(shown, start, direction, slice) if start and direction else None
    if cell is None and hit is None:
        return None
    spot = hit[1] if hit else np.add(cell or 0, (0.5, 1 - shown.sight.body.height, 0.5))
    eye = shown.places.headspaces[nearest_place(shown, spot)]
    level, found = shown.level, view_from(shown.level, shown.scene, eye, shown.sight)
    heads = level.to_cells(found.headspaces)
    return {
        "cell": shown.page_cells(eye).tolist(),
        "at": place(found.eye),
        "metrics": found.metrics,
        "walls": shown.page_cells(level.to_cells(found.real_perimeter)),
        "floors": shown.floors(heads[shown.area.holds(heads)]),
        "reached": shown.floors(level.to_cells(found.reachable)),
    }


@remote()
def heatmap(tab: Tab) -> Iterator[dict[str, Any]]:
    """All floors first. Then rounds that each measure four times as many places, spread over the whole level."""
    shown = shown_in(tab)
    heads = shown.places.headspaces
    yield {"floors": shown.floors(heads)}
    order = np.random.default_rng(0).permutation(len(heads))[:MAX_MEASURED]
    done = 0
    while done < len(order):
        chosen, done = order[done : max(4 * done, _FIRST_ROUND)], max(4 * done, _FIRST_ROUND)
        batches, last_update = [], time.monotonic()
        with closing(measure_in_batches(shown.level, heads[chosen], shown.sight)) as measured:
            for indices, values in measured:
                batches.append((chosen[indices], values))
                if time.monotonic() - last_update > _SECONDS_BETWEEN_UPDATES:
                    yield _update(batches)
                    batches, last_update = [], time.monotonic()
        nearest = KDTree(heads[order[:done]] * _HEIGHT_WEIGHT).query(heads * _HEIGHT_WEIGHT)[1]
        yield _update(batches) | {"nearest": order[nearest].astype(np.int32)}


def _update(batches: list[tuple[Array, dict[str, Array]]]) -> dict[str, Any]:
    if not batches:
        return {}
    values = {key: np.concatenate([batch[key] for _, batch in batches]).astype(np.float32) for key in METRICS}
    return {"indices": np.concatenate([indices for indices, _ in batches]).astype(np.int32), "values": values}
