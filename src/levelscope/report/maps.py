"""Draws a level's storeys from above: plain, with its marked places, or under the heatmap of any Field."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.field import Field
from levelscope.model.objects import FRAMER, LANDMARK, MEDITATIVE_SPACE, NARRATIVE_STAGE, PATH, LevelObject, Point
from levelscope.report.figures import INK, Stamp, new_figure, styled
from levelscope.runtime.arrays import Array
from levelscope.space.overhead import Overhead
from levelscope.space.routes import LENGTH, X, Z
from levelscope.space.storeys import Storey

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage

_BEST_SHAPE, _MOST_ROWS = 2.0, 5  # of a picture, as its width over its height
_ROUTE, _JUMP = "#12875f", "#1b6fc2"
_MARKS: dict[str, tuple[Any, str]] = {
    LANDMARK: ("^", "#7b2cbf"),
    NARRATIVE_STAGE: ("s", "#b5651d"),
    MEDITATIVE_SPACE: ("o", "#0b8f9c"),
    FRAMER: ("d", "#495057"),
    PATH: (".", "#8d6e3f"),
}


def map_panels(plan: Overhead, count: int, across: int = 2) -> tuple["Figure", list["Axes"]]:
    """Panels in the map's proportions, in rows, with room for a legend or a scale beside them."""
    (width, depth), across = plan.heights.shape, min(count, across)
    down, side = -(-count // across), 7.6 if across == 1 else 4.3
    figure = new_figure(10.3, down * (side * min(max(depth / width, 0.35), 1.2) + 0.7))
    figure.set_layout_engine("compressed")
    return figure, [figure.add_subplot(down, across, number + 1) for number in range(count)]


def drawn_maps(storeys: Sequence[Storey], draw: Callable[["Axes", Storey], None]) -> "Figure":
    """Each storey with what `draw` adds to it, and a legend. One long, low map is cut into rows."""
    width, depth = storeys[0].plan.heights.shape
    rows = min(max(round(math.sqrt(width / depth / _BEST_SHAPE)), 1), _MOST_ROWS) if len(storeys) == 1 else 1
    if rows == 1:
        figure, panels = map_panels(storeys[0].plan, len(storeys))
    else:
        figure = new_figure(10.3, rows * (7.6 * rows * depth / width + 0.55))
        figure.set_layout_engine("compressed")
        panels = [figure.add_subplot(rows, 1, row + 1) for row in range(rows)]
    for axes, storey in zip(panels, list(storeys) * rows, strict=True):
        draw_storey(axes, storey)
        draw(axes, storey)
    stretches = pairwise(np.linspace(*panels[0].get_xlim(), rows + 1)) if rows > 1 else ()
    for axes, (west, east) in zip(panels, stretches, strict=False):
        axes.set_xlim(west, east)
        for badge in (text for text in axes.texts if text.get_bbox_patch()):
            badge.set_visible(west <= badge.get_position()[0] <= east)
    if rows == 1:
        add_legend(panels)
    else:
        figure.legend(handles=_legend_entries(panels), loc="outside right upper", frameon=False)
    return figure


def draw_storey(axes: "Axes", storey: Storey, *, faded: bool = False) -> None:
    """`faded` suits a background. It mutes the colours of blocks; a mesh's plan is pale already."""
    from matplotlib.collections import PolyCollection

    plan = storey.plan
    colours = plan.lit_colours()
    if faded and plan.kinds is not None:
        colours = 0.5 + 0.35 * colours.mean(axis=2, keepdims=True) + 0.15 * colours
    draw_raster(axes, plan, np.dstack([colours, ~np.isnan(plan.heights)]))
    corners = [storey.on_map([thing.low, thing.high]).ravel() for thing in storey.outlined]
    outlines = [[(x0, z0), (x1, z0), (x1, z1), (x0, z1)] for x0, z0, x1, z1 in corners]
    tints = [np.divide(storey.tint_of(thing.type), 255) for thing in storey.outlined]
    axes.add_collection(PolyCollection(outlines, facecolors=tints, edgecolors=tints, alpha=0.5, linewidths=0.6))
    west, east, south, north = plan.extent
    (across, rightward), (down, downward) = plan.axes.map_labels()
    axes.set(xlabel=across, ylabel=down, xlim=(west, east), ylim=(south, north), title=storey.name.capitalize())
    axes.set_autoscale_on(False)
    for axis, unit in ((axes.xaxis, rightward), (axes.yaxis, downward)):
        axis.set_major_formatter(_in_the_editor(unit))


def _in_the_editor(unit: float) -> Callable[[float, float], str]:
    return lambda value, _place: f"{value * unit + 0.0:.10g}"


def draw_raster(axes: "Axes", plan: Overhead, raster: Array, colours: str | None = None) -> "AxesImage":
    """Draw an [x, z] or [x, z, channel] raster that covers the map."""
    return axes.imshow(raster.swapaxes(0, 1), colours, extent=plan.extent, interpolation="nearest")


def draw_badges(axes: "Axes", storey: Storey, badges: Iterable[tuple[str, Point | None, str]]) -> None:
    """Each is a letter or a number, its place and its colour."""
    for text, at, colour in badges:
        if at is not None and storey.holds(at[1]):
            disc, (x, z) = {"boxstyle": "circle,pad=0.25", "facecolor": colour, "edgecolor": "white"}, storey.on_map(at)
            axes.text(x, z, text, color="white", weight="bold", ha="center", va="center", bbox=disc, zorder=6)


def draw_ends(axes: "Axes", storey: Storey, start: Point | None, end: Point | None) -> None:
    draw_badges(axes, storey, [("S", start, INK), ("E", end, INK)])


def draw_tags(axes: "Axes", storey: Storey, objects: Sequence[LevelObject]) -> None:
    for tag, (marker, colour) in _MARKS.items():
        if feet := [storey.on_map(thing.foot) for thing in objects if tag in thing.tags and storey.holds(thing.low[1])]:
            label = tag.replace("_", " ").capitalize()
            (x, z), size = np.transpose(feet), 60 if tag == LANDMARK else 22
            axes.scatter(x, z, size, colour, marker=marker, label=label, edgecolors="white", linewidths=0.5, zorder=4)


def draw_labels(axes: "Axes", storey: Storey, labels: Iterable[tuple[str, Point]], size: int = 8) -> None:
    """Those whose places are in this storey."""
    from matplotlib.patheffects import withStroke

    halo = [withStroke(linewidth=2.5, foreground="white")]
    for text, at in labels:
        if storey.holds(at[1]):
            x, z = storey.on_map(at)
            axes.annotate(
                text, (x, z), (4, 4), textcoords="offset points", size=size, path_effects=halo, clip_on=True, zorder=5
            )


def draw_markers(axes: "Axes", storey: Storey, places: ArrayLike, label: str, marker: str, colour: str) -> None:
    places = np.reshape(places, (-1, 3))
    if len(here := places[storey.holds(places[:, 1])]):
        x, z = storey.on_map(here).T
        axes.scatter(x, z, 45, colour, marker=marker, edgecolors="white", linewidths=0.6, label=label, zorder=4)


def draw_path(axes: "Axes", storey: Storey, positions: Array, linked: Array, colour: str, **style: Any) -> None:
    """The part of a walk that is in this storey. The stretches that end at the rows `linked` are dotted."""
    _draw_line(axes, storey, positions, linked, color=colour, **style)
    (x, z), is_here = storey.on_map(positions).T, storey.holds(positions[:, 1])
    for row in linked[is_here[linked - 1]]:
        axes.plot(x[row - 1 : row + 1], z[row - 1 : row + 1], ":", color=colour, linewidth=1, alpha=style.get("alpha"))


def _draw_line(axes: "Axes", storey: Storey, positions: Array, breaks: Array, **style: Any) -> None:
    x, z = storey.on_map(positions).T
    here = np.where(storey.holds(positions[:, 1]), x, np.nan)
    axes.plot(np.insert(here, breaks, np.nan), np.insert(z, breaks, np.nan), linewidth=1.1, **style)


def draw_route(axes: "Axes", storey: Storey, rows: Array, flights: Sequence[int] | Array = ()) -> None:
    """The way from the start to the end. It comes to each of the rows `flights` through the air."""
    positions, linked = rows[:, X : Z + 1], np.setdiff1d(np.flatnonzero(rows[1:, LENGTH] == 0) + 1, flights).astype(int)
    _draw_line(axes, storey, positions, np.union1d(linked, flights).astype(int), color=_ROUTE, label="The route")
    for row in (
        row for row in linked if storey.holds(positions[row - 1, 1]) and (positions[row - 1] != positions[row]).any()
    ):
        axes.plot(
            *storey.on_map(positions[row - 1 : row + 1]).T, ":", color=_ROUTE, linewidth=1, label="A teleport or link"
        )
    shares = np.linspace(0, 1, 17)[:, None]
    for row in (row for row in flights if storey.holds(positions[row - 1, 1])):
        start, end = storey.on_map(positions[row - 1 : row + 1])
        across, down = end - start
        bulge = (0, -abs(across) / 4 - abs(down) / 3) if storey.plan.axes.is_side else (down / 4, -across / 4)
        arc = start + shares * (end - start) + 4 * shares * (1 - shares) * np.array(bulge)
        axes.plot(*arc.T, color=_JUMP, linewidth=1.1, label="A jump")


def add_colour_keys(axes: "Axes", storey: Storey) -> None:
    """Entries of the legend for the plan's own colours, and for its objects."""
    from matplotlib.colors import to_hex

    for label, (red, green, blue) in storey.key:
        add_key(axes, label, to_hex((red / 255, green / 255, blue / 255)))
    for kind in dict.fromkeys(thing.type for thing in storey.outlined):
        red, green, blue = storey.tint_of(kind)
        add_key(axes, kind.lstrip("_").replace("$", r"\$")[:24], to_hex((red / 255, green / 255, blue / 255)), 0.5)


def add_key(axes: "Axes", label: str, colour: str, alpha: float = 1) -> None:
    """An entry of the legend for an area of one colour."""
    axes.fill([], [], color=colour, alpha=alpha, label=label)


def add_legend(panels: Sequence["Axes"], across: int = 2) -> None:
    """One legend for all the panels, beside their first row."""
    if handles := _legend_entries(panels):
        panels[:across][-1].legend(handles=handles, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)


def _legend_entries(panels: Sequence["Axes"]) -> list[Any]:
    handles: dict[str, Any] = {}
    for axes in panels:
        handles |= zip(*axes.get_legend_handles_labels()[::-1], strict=True)
    return list(handles.values())


def heatmaps(
    fields: Iterable[tuple[str, Field]],
    storeys: Sequence[Storey],
    *,
    fill: bool = False,
    signed: bool = False,
    square: float = 0,
    summed: bool = False,
    labels: Sequence[tuple[str, Point]] = (),
) -> Iterator[bytes]:
    """A PNG for each titled field, whose positions are on the ground. Each storey's heatmap is beside its map.

    With `fill`, floor that has no value takes the nearest. `signed` suits differences, with white at zero. Each value
    covers a `square` of that side, and those of one column are averaged unless they are `summed`.
    """
    with styled():
        figure, panels = map_panels(storeys[0].plan, 2 * len(storeys))
        images, titles, marks = [], [], []
        for storey, left, right in zip(storeys, panels[::2], panels[1::2], strict=True):
            draw_storey(left, storey)
            left.set_title(storey.titled("The level"))
            draw_storey(right, storey, faded=True)
            right.set(ylabel="", yticklabels=[])
            images.append(draw_raster(right, storey.plan, storey.plan.heights, "RdBu_r" if signed else "viridis"))
            images[-1].set_clim(-888888, 888888)  # Room for the widest labels.
            titles.append(right.set_title(" ", y=1))
            disc = {"boxstyle": "circle,pad=0.15", "facecolor": "white"}
            here = [(text, storey.on_map(at)) for text, at in labels if storey.holds(at[1])]
            marks += [right.text(x, z, text, ha="center", va="center", bbox=disc) for text, (x, z) in here]
        scale = figure.colorbar(images[0], cax=panels[1].inset_axes((1.03, 0, 0.04, 1)), extend="both").ax
        stamp = Stamp(figure, changing=[*images, *marks, scale, *titles])
    for words, field in fields:
        rasters = [field_raster(one.part_of(field), one, fill=fill, square=square, summed=summed) for one in storeys]
        limits = _colour_range(np.concatenate([raster[~np.isnan(raster)] for raster in rasters]), signed)
        with styled():
            for storey, raster, image, title in zip(storeys, rasters, images, titles, strict=True):
                image.set_data(raster.T)
                image.set_clim(*limits)
                title.set_text(storey.titled(words))
            picture = stamp.png()
        yield picture


def field_raster(field: Field, storey: Storey, *, fill: bool = False, square: float = 0, summed: bool = False) -> Array:
    """A field over a storey's plan, with the options of `heatmaps`."""
    plan = storey.plan
    if plan.axes.is_side:  # Each value is drawn just over its ground.
        field = Field(
            field.name,
            np.insert(storey.on_map(field.positions) - (0, square / 2 + plan.pixel), 1, 0, axis=1),
            field.values,
        )
    raster = _over_squares(field.by_column() if summed else field, square, plan.pixel).from_above(
        plan.corner, plan.pixel, plan.heights.shape
    )
    gaps = np.isnan(raster)
    if not fill or gaps.all():
        return raster
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(gaps, return_distances=False, return_indices=True)
    return np.where(storey.floor, raster[tuple(nearest)], np.nan)


def _over_squares(field: Field, side: float, pixel: float) -> Field:
    """Each value over the whole square that it stands for."""
    count = max(int(np.ceil(side / pixel)), 1)
    if count == 1:
        return field
    steps = (np.arange(count) + 0.5) * side / count - side / 2
    offsets = np.stack(np.meshgrid(steps, [0], steps), axis=-1).reshape(-1, 3)
    return Field(field.name, (field.positions[:, None] + offsets).reshape(-1, 3), np.repeat(field.values, len(offsets)))


def _colour_range(values: Array, signed: bool) -> tuple[float, float]:
    """All but the outer hundredths, so that a few extremes don't wash out the rest."""
    if not len(values):
        return 0, 1
    low, high = np.percentile(values, [1, 99])
    if low == high:
        low, high = values.min(), values.max()
    if signed:
        low, high = -max(-low, high), max(-low, high)
    return (low, high) if low < high else (low - 1, high + 1)
