"""The world view's calls: a level's shape, and its isovists."""

import gc
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pydantic
from scipy.spatial import KDTree

from levelscope.features.subject import project_file_of
from levelscope.lenses.isovist.measure import measure_in_batches, view_from
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.wording import place
from levelscope.server.calls import Tab, remote
from levelscope.server.files import is_project
from levelscope.server.framing import first_cut, outline_of, slice_over
from levelscope.server.picking import ground_under, pointed_at
from levelscope.server.projects import levels_in
from levelscope.server.reading import Reading, choices, is_map, stated
from levelscope.server.scenery import has_appearance, notes_on_appearance, scenery_of
from levelscope.server.sources import names_under, wait_for_change
from levelscope.server.world_session import (
    WorldSession,
    game_of,
    name_now,
    project_file_name,
    session_in,
    settings_versions,
    show,
    side_file_name,
    sources_of,
)
from levelscope.space.overhead import overhead

MAX_MEASURED = 150_000
_FIRST_ROUND = 200
_SECONDS_BETWEEN_UPDATES = 0.5
_MAX_THUMBNAIL_BYTES, _MAX_THUMBNAIL_GAME_BYTES = 2**20, 32 * 2**20
_THUMBNAIL_PIXELS = 200
_HEIGHT_WEIGHT = np.array([1, 3, 1])  # A place takes its value from its own storey, if it can.


@remote()
def open(
    tab: Tab,
    name: str,
    centre: tuple[float, float] | None = None,
    reading: Reading | None = None,
    without_side_file: bool = False,
    entry: str = "",
) -> dict[str, Any]:
    """If the level cannot be opened, the tab keeps the one that it has. `entry` is the map that the tab last showed."""
    tab.state["sources"] = sources = sources_of(tab, name)
    name = name_now(tab, name, entry)
    about = choices(tab, name)
    options = reading.options(bool(about["side_file"])) if reading else {}
    tab.state["opening"] = this_call = object()
    session = show(tab, name, options | ({"side_file": ""} if without_side_file else {}), centre, True, sources)
    session.options, session.lacks_side_file = options, without_side_file
    level, outdoors = session.level, ~session.places.in_cave
    floors = session.floors(session.places.headspaces[outdoors if outdoors.any() else slice(None)])
    scenery = scenery_of(session, is_plain=False)
    if tab.state.get("opening") is this_call:  # Or the tab has moved on to a level that opened sooner.
        tab.state["world"] = session
    return about | {
        "name": name,
        "entry": level.entry,
        "scenery": scenery,
        "has_appearance": has_appearance(level),
        "body_height": session.sight.body.height,
        "is_side_view": level.axes.is_side,
        "is_map": is_map(level),
        "has_tiles": bool(level.tile_layers),
        "up": level.axes.up,
        "colours": level.palette.colours(),
        "size": session.window.cells.shape,
        "outline": outline_of(session, floors).tolist(),
        **first_cut(session, floors),
        "corner": session.from_page((0, 0, 0)).tolist(),
        "cell_size": level.cell_size,
        "is_blocks": level.is_blocks,
        "is_whole": session.is_whole,
        "notes": [*session.setup.notes, *notes_on_appearance(session), *_unread_settings(tab, name)],
        "metrics": {key: metric._asdict() for key, metric in METRICS.items()},
        "reading": about["reading"] | stated(level),
    }


def _unread_settings(tab: Tab, name: str) -> Iterator[str]:
    settings = project_file_of(tab.workspace.readable(name))
    if side_file_name(tab, name) and not project_file_name(tab, name) and settings.is_file():
        yield f"Its project's settings are not read, as the studio was not started in {settings.parent}."


@remote()
def spot(tab: Tab, position: list[pydantic.FiniteFloat]) -> list[float]:
    """Of a position as the level's editor shows it."""
    session = session_in(tab)
    found = session.spot_of(position)
    if not (0 <= found[0] <= session.window.cells.shape[0] and 0 <= found[2] <= session.window.cells.shape[2]):
        raise InputError(f"{place(position)} is outside what is shown")
    return found


@remote()
def roof_over(tab: Tab, spot: Point, roofs_off: bool = False) -> int | None:
    """The height at which to slice the level so that a spot shows from above. None where nothing hides it."""
    return slice_over(session_in(tab), spot, roofs_off)


@remote()
def wait_for_sources(tab: Tab, name: str) -> None:
    """Until a file changes that the last opening read or missed, such as a script, a .bin or a texture.

    The level's own file and its settings are left to `files.watch`.
    """
    watched = {tab.workspace.readable(one) for one in (name, *settings_versions(tab, name))}
    wait_for_change({path: stamp for path, stamp in tab.state["sources"].stamps.items() if path not in watched})


@remote()
def warm(tab: Tab) -> None:
    """Does what a first click would otherwise wait for."""
    session = session_in(tab)
    view_from(session.level, session.scene, session.places.headspaces[0], session.sight)
    pointed_at(session, (0, 0, 0), (0, 1, 0), 1, roofs_off=False)
    nearest_place(session, np.zeros(3))
    if not gc.get_freeze_count():  # Or each full collection would stop every call, to go through all that Numba loaded.
        gc.freeze()


@remote()
def thumbnail(tab: Tab, name: str) -> dict[str, Any] | None:
    """A small level, or a project's first, from above or from its side, as rows of red, green, blue and alpha."""
    if is_project(tab.workspace.readable(name)):
        name = next(iter(levels_in(tab, name)), name)
    path = tab.workspace.readable(name)
    if path.is_dir() or path.stat().st_size > _MAX_THUMBNAIL_BYTES:
        return None
    game = game_of(tab, name)
    if game and sum(Path(*file).lstat().st_size for file in names_under(game)) > _MAX_THUMBNAIL_GAME_BYTES:
        return None
    session = show(tab, name, {}, None)
    if session.level.axes.is_side:
        kinds = session.window.cells.max(axis=2)[:, ::-1]
        picture = np.dstack([session.level.palette.colours()[kinds] / 255, kinds > 0])
    else:
        plan = overhead(session.level, session.area)
        picture = np.dstack([plan.lit_colours(), ~np.isnan(plan.heights)])
    stride = -(-max(picture.shape[:2]) // _THUMBNAIL_PIXELS)
    pixels = picture[::stride, ::stride].swapaxes(0, 1)
    return {"pixels": (255 * pixels).astype(np.uint8), "width": pixels.shape[1]}


def nearest_place(session: WorldSession, spot: Array) -> int:
    """The index of the headspace whose floor is nearest to a place in the page's cells."""
    return int(session.tree.query(spot)[1])


@remote()
def hover(tab: Tab, start: Point, direction: Point, slice: int, roofs_off: bool = False) -> dict[str, Any] | None:
    session = session_in(tab)
    if not (hit := pointed_at(session, start, direction, slice, roofs_off)):
        return None
    level, tile = session.level, nearest_place(session, hit.spot)
    floor = session.floors(session.places.headspaces[tile]) + np.array([0.5, 0, 0.5])
    inside = hit.spot + 2e-3 * np.array(direction)
    at = np.floor(session.from_page(inside)) if level.is_blocks else session.from_page(hit.spot).round(1) + 0.0
    is_near = np.linalg.norm((floor - hit.spot)[: 2 if level.axes.is_side else 3]) < 1.5
    return {
        "kind": hit.kind.removeprefix("minecraft:"),
        "object": hit.object,
        "block": (np.floor(inside) + 0.5).tolist() if hit.may_be_built else None,
        "at": level.axes.place(at),
        "spot": hit.spot.tolist(),
        "tile": tile if is_near else None,
    }


@remote()
def ground(tab: Tab, start: Point, direction: Point, slice: int, roofs_off: bool = False) -> list[float] | None:
    """The place to stand that a ray points at, whether or not a player can get there, in the level's own units."""
    session = session_in(tab)
    if not (hit := pointed_at(session, start, direction, slice, roofs_off)):
        return None
    if session.level.is_blocks:
        floor = session.floors(session.places.headspaces[nearest_place(session, hit.spot)])
        return list(map(float, session.from_page(floor + np.array([0.5, 0, 0.5]))))
    return list(map(float, session.from_page(ground_under(session, hit.spot, direction))))


@remote()
def view(
    tab: Tab,
    slice: int,
    start: Point | None = None,
    direction: Point | None = None,
    cell: Point | None = None,
    roofs_off: bool = False,
) -> dict[str, Any] | None:
    """The isovist of the place that a ray points at, or of an eye's `cell`."""
    session = session_in(tab)
    hit = pointed_at(session, start, direction, slice, roofs_off) if start and direction else None
    if cell is None and hit is None:
        return None
    spot = hit.spot if hit else np.add(cell or 0, (0.5, 1 - session.sight.body.height, 0.5))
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
