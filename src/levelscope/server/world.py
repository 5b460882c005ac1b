"""The world view's calls: a level's shape, and its isovists."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from levelscope.formats.markup import side_file_of
from levelscope.lenses.isovist.measure import measure_in_batches, view_from
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.model.axes import LevelAxes
from levelscope.model.kinds import PASSABLE, TRANSPARENT
from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.wording import place
from levelscope.server.calls import Tab, remote
from levelscope.server.faces import faces_of
from levelscope.server.files import changes
from levelscope.server.reading import Reading, stated
from levelscope.server.world_session import WorldSession, session_in, show, side_file_name
from levelscope.space.overhead import overhead
from levelscope.space.raycast import look_around

MAX_MEASURED = 150_000
MAX_TRIANGLES_DRAWN = 500_000
_FIRST_ROUND = 200
_SECONDS_BETWEEN_UPDATES = 0.5
_MAX_THUMBNAIL_BYTES = 2**20
_THUMBNAIL_PIXELS = 200
_HEIGHT_WEIGHT = np.array([1, 3, 1])  # A place takes its value from its own storey, if it can.


@remote()
def open(
    tab: Tab, name: str, centre: tuple[float, float] | None = None, reading: Reading | None = None
) -> dict[str, Any]:
    side_file = side_file_name(tab, name)
    options = reading.options(bool(side_file)) if reading else {}
    versions = {file: tab.workspace.version(file) for file in (name, side_file) if file}
    tab.state.clear()
    tab.state["opening"] = this_call = object()
    session = show(tab, name, options, centre)
    if tab.state.get("opening") is this_call:  # Or the tab has moved on to a level that opened sooner.
        tab.state["world"] = session
    level, cells, outdoors = session.level, session.window.cells, ~session.places.in_cave
    floors = session.floors(session.places.headspaces[outdoors if outdoors.any() else slice(None)])
    return {
        "faces": faces_of(cells, level.palette.flags()),
        "mesh": triangles_of(session),
        "body_height": session.sight.body.height,
        "is_side_view": level.axes is LevelAxes.SIDE,
        "colours": level.palette.colours(),
        "size": cells.shape,
        "focus": np.median(floors, axis=0).tolist(),
        "corner": session.from_page((0, 0, 0)).tolist(),
        "cell_size": level.cell_size,
        "format": level.format,
        "is_blocks": level.is_blocks,
        "is_whole": session.is_whole,
        "notes": session.setup.notes,
        "metrics": {key: metric._asdict() for key, metric in METRICS.items()},
        "versions": versions,
        "side_file": side_file,
        "reading": stated(level),
    }


def triangles_of(session: WorldSession) -> dict[str, Array] | None:
    """A mesh's own triangles that touch the window, each with red, green, blue and alpha. None if they are too many."""
    mesh = session.level.mesh
    if mesh is None:
        return None
    low, high = session.to_page(mesh.triangle_bounds)
    is_drawn = np.array([not part.is_clip for part in mesh.parts])[mesh.part_of]
    chosen = np.flatnonzero(is_drawn & ((high >= 0) & (low <= session.window.cells.shape)).all(axis=1))
    if len(chosen) > MAX_TRIANGLES_DRAWN:
        return None
    colours = np.array([(*part.colour, 255 if part.opaque else 150) for part in mesh.parts], np.uint8)
    positions = session.to_page(mesh.triangles[chosen]).astype(np.float32)
    return {"positions": positions, "colours": colours[mesh.part_of[chosen]]}


@remote()
def spot(tab: Tab, position: Point) -> list[float]:
    """Of a position as the level's editor shows it."""
    session = session_in(tab)
    found = session.spot_of(position)
    if not (0 <= found[0] <= session.window.cells.shape[0] and 0 <= found[2] <= session.window.cells.shape[2]):
        raise InputError(f"{place(position)} is outside what is shown")
    return found


@remote()
def roof_over(tab: Tab, spot: Point) -> int | None:
    """The height at which to slice the level so that a spot shows from above. None where it is under the sky."""
    session = session_in(tab)
    cells, height = session.window.cells, session.sight.body.height
    x, y, z = np.clip(np.floor(spot), 0, np.subtract(cells.shape, 1)).astype(int).tolist()
    return y + height if _drawn(session)[cells[x, y + height :, z]].any() else None


def _drawn(session: WorldSession) -> Array:
    return np.asarray(session.level.palette.flags() & (TRANSPARENT | PASSABLE) != TRANSPARENT | PASSABLE)


@remote()
def watch_parts(tab: Tab) -> Iterator[dict[str, str | None]]:
    """Tells of changes to the other files that a mesh or a map was read from, such as a .bin or a tileset."""
    session = session_in(tab)
    level, path = session.level, tab.workspace.readable(session.name)
    parts = [part for part in level.files if level.mesh and part not in (path, side_file_of(path))]

    def look() -> str:
        with naming(session.name):
            return str([part.stat().st_mtime_ns for part in parts if part.exists()])

    return changes(look)


@remote()
def warm(tab: Tab) -> None:
    """Does what a first click would otherwise wait for."""
    session = session_in(tab)
    view_from(session.level, session.scene, session.places.headspaces[0], session.sight)
    pointed_at(session, (0, 0, 0), (0, 1, 0), 1)
    nearest_place(session, np.zeros(3))


@remote()
def thumbnail(tab: Tab, name: str) -> dict[str, Any] | None:
    """A small level from above, as rows of red, green, blue and alpha."""
    path = tab.workspace.readable(name)
    if path.is_dir() or path.stat().st_size > _MAX_THUMBNAIL_BYTES:
        return None
    session = show(tab, name, {}, None)
    plan = overhead(session.level, session.area)
    stride = -(-max(plan.heights.shape) // _THUMBNAIL_PIXELS)
    pixels = np.dstack([plan.lit_colours(), ~np.isnan(plan.heights)])[::stride, ::stride].swapaxes(0, 1)
    return {"pixels": (255 * pixels).astype(np.uint8), "width": pixels.shape[1]}


def pointed_at(session: WorldSession, start: Point, direction: Point, slice_at: int) -> tuple[int, Array] | None:
    """The kind of the first drawn cell under the slice along a ray, and the place on its face."""
    origin, way = np.clip(start, -1e5, 1e5).astype(float), np.array(direction, float)
    if not (length := np.linalg.norm(way)) > 0:
        return None
    way /= length
    if origin[1] > slice_at and way[1] < 0:
        origin += way * min((origin[1] - slice_at) / -way[1], 1e5) - 1e-3 * way
    elif origin[1] > slice_at:
        return None
    cells = session.window.cells
    reach = float(np.linalg.norm(origin) + np.linalg.norm(cells.shape))
    kinds, distances, _ = look_around(cells, _drawn(session), origin, way[None], reach)
    return (int(kinds[0]), origin + way * (distances[0] - 1e-3)) if kinds[0] else None


def nearest_place(session: WorldSession, spot: Array) -> int:
    """The index of the headspace whose floor is nearest to a place in the page's cells."""
    return int(session.tree.query(spot)[1])


@remote()
def hover(tab: Tab, start: Point, direction: Point, slice: int) -> dict[str, Any] | None:
    session = session_in(tab)
    if not (hit := pointed_at(session, start, direction, slice)):
        return None
    kind, spot = hit
    tile = nearest_place(session, spot)
    floor = session.floors(session.places.headspaces[tile]) + np.array([0.5, 0, 0.5])
    inside = session.from_page(spot + 2e-3 * np.array(direction))
    return {
        "kind": session.level.palette.kinds[kind].name.removeprefix("minecraft:"),
        "at": session.level.axes.place(np.floor(inside) if session.level.is_blocks else inside.round(1)),
        "spot": spot.tolist(),
        "floor": floor.tolist(),
        "tile": tile if np.linalg.norm(floor - spot) < 1.5 else None,
    }


@remote()
def view(
    tab: Tab, slice: int, start: Point | None = None, direction: Point | None = None, cell: Point | None = None
) -> dict[str, Any] | None:
    """The isovist of the place that a ray points at, or of an eye's `cell`."""
    session = session_in(tab)
    hit = pointed_at(session, start, direction, slice) if start and direction else None
    if cell is None and hit is None:
        return None
    spot = hit[1] if hit else np.add(cell or 0, (0.5, 1 - session.sight.body.height, 0.5))
    eye = session.places.headspaces[nearest_place(session, spot)]
    level, found = session.level, view_from(session.level, session.scene, eye, session.sight)
    heads = level.to_cells(found.headspaces)
    return {
        "cell": session.page_cells(eye).tolist(),
        "at": level.axes.place(found.eye),
        "metrics": found.metrics,
        "walls": session.page_cells(level.to_cells(found.real_perimeter)),
        "floors": session.floors(heads[session.area.holds(heads)]),
        "reached": session.floors(level.to_cells(found.reachable)),
    }


@remote()
def heatmap(tab: Tab) -> Iterator[dict[str, Any]]:
    """All floors first. Then rounds that each measure four times as many places, spread over the whole level."""
    session = session_in(tab)
    heads = session.places.headspaces
    yield {"floors": session.floors(heads)}
    order = np.random.default_rng(0).permutation(len(heads))[:MAX_MEASURED]
    done = 0
    while done < len(order):
        chosen, done = order[done : max(4 * done, _FIRST_ROUND)], max(4 * done, _FIRST_ROUND)
        batches, last_update = [], time.monotonic()
        with closing(measure_in_batches(session.level, heads[chosen], session.sight)) as measured:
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
