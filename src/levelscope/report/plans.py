"""The ground of a level from above, with its objects, as the backdrop of paths and findings."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from levelscope.model.level import Area
from levelscope.model.mesh import colour_for
from levelscope.model.objects import FRAMER, LANDMARK, MEDITATIVE_SPACE, NARRATIVE_STAGE, PATH, Point
from levelscope.report.figures import INK, new_figure
from levelscope.report.maps import draw_map
from levelscope.runtime.arrays import Array
from levelscope.space.navgrid import NavGrid
from levelscope.space.overhead import MAX_PIXELS, Overhead, overhead

HALO = [withStroke(linewidth=2.5, foreground="white")]
_LOW_GROUND, _HIGH_GROUND, _OUT_OF_BOUNDS = to_rgb("#dfe8d2"), to_rgb("#faf3dc"), to_rgb("#a9aebb")
_MARKS: dict[str, tuple[Any, str]] = {
    LANDMARK: ("^", "#7b2cbf"),
    NARRATIVE_STAGE: ("s", "#b5651d"),
    MEDITATIVE_SPACE: ("o", "#0b8f9c"),
    FRAMER: ("d", "#495057"),
    PATH: (".", "#8d6e3f"),
}


def top_nodes(ground: NavGrid, chosen: Array, stride: int) -> Array:
    """An [x, z] raster of the highest of the chosen nodes in each square of `stride` columns, or -1."""
    nodes = np.flatnonzero(chosen)
    raster = np.full((-(-ground.frame.width // stride), -(-ground.frame.depth // stride)), -1)
    raster[tuple((ground.surface.cells[nodes] // stride).T)] = nodes
    return raster


def stride_of(ground: NavGrid) -> int:
    return -(-max(ground.frame.width, ground.frame.depth) // MAX_PIXELS)


def plan_of(ground: NavGrid, reached: Array) -> Overhead:
    """A mesh shows its reachable floors, with the roofs off. A block level shows its blocks."""
    frame, stride = ground.frame, stride_of(ground)
    if ground.level.is_blocks:
        x0, z0 = ground.surface.cells.min(axis=0) + np.array(frame[:2], int)
        x1, z1 = ground.surface.cells.max(axis=0) + np.array(frame[:2], int)
        return overhead(ground.level, Area(int(x0), int(z0), int(x1), int(z1)))
    first, _, high, _ = ground.walls.columns
    tops = np.where(np.diff(first) > 0, high[first[1:] - 1], np.nan).reshape(frame.width, frame.depth)[
        ::stride, ::stride
    ]
    nodes = top_nodes(ground, ground.nodes_in(reached), stride)
    floors = ground.surface.y[nodes]
    shares = ((floors - floors[nodes >= 0].min()) / max(np.ptp(floors[nodes >= 0]), ground.body.height))[..., None]
    colours = np.where(
        (nodes >= 0)[..., None], _LOW_GROUND + shares * np.subtract(_HIGH_GROUND, _LOW_GROUND), _OUT_OF_BOUNDS
    )
    return Overhead(
        frame[:2], stride * frame.cell, (255 * colours).astype(np.uint8), np.where(nodes >= 0, floors, tops)
    )


def plan_figure(plan: Overhead) -> Figure:
    """A figure for one plan, with room for a legend beside it."""
    width, depth = plan.heights.shape
    figure = new_figure(10.3, 7.6 * min(max(depth / width, 0.35), 1.1) + 0.8)
    figure.set_layout_engine("compressed")
    return figure


def draw_plan(
    axes: Axes, ground: NavGrid, plan: Overhead, start: Point, end: Point | None, *, tags: bool = True
) -> None:
    draw_map(axes, plan, faded=ground.level.is_blocks)
    objects = ground.level.objects
    side = max(plan.heights.shape) * plan.pixel
    small = [] if ground.level.is_blocks else [thing for thing in objects if max(thing.size[::2]) < side / 8]
    outlines = [
        [(t.low[0], t.low[2]), (t.high[0], t.low[2]), (t.high[0], t.high[2]), (t.low[0], t.high[2])] for t in small
    ]
    colours = [np.divide(colour_for(thing.type), 255) for thing in small]
    axes.add_collection(PolyCollection(outlines, facecolors=colours, edgecolors=colours, alpha=0.5, linewidths=0.6))
    for tag, (marker, colour) in _MARKS.items() if tags else ():
        if feet := [thing.foot[::2] for thing in objects if tag in thing.tags]:
            label = tag.replace("_", " ").capitalize()
            (x, z), size = np.transpose(feet), 60 if tag == LANDMARK else 22
            axes.scatter(x, z, size, colour, marker=marker, label=label, edgecolors="white", linewidths=0.5, zorder=4)
    for letter, at in (("S", start), ("E", end)):
        if at is not None:
            badge = {"boxstyle": "circle,pad=0.25", "facecolor": INK, "edgecolor": "white"}
            axes.text(
                at[0], at[2], letter, color="white", weight="bold", ha="center", va="center", bbox=badge, zorder=6
            )
    west, east, south, north = plan.extent
    axes.set(xlim=(west, east), ylim=(south, north))


def add_legend(axes: Axes, extra: list[object] | None = None) -> None:
    handles = [*(extra or []), *axes.get_legend_handles_labels()[0]]
    if handles:
        axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
