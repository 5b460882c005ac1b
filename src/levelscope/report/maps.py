"""Maps of a level from above, and the heatmap of any Field."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from scipy.ndimage import distance_transform_edt

from levelscope.lenses.isovist.fitting import focus_area
from levelscope.model.chunks import CHUNK
from levelscope.model.field import Field
from levelscope.model.level import Area, Level
from levelscope.report.figures import Stamp, new_figure, styled
from levelscope.runtime.arrays import Array
from levelscope.space.overhead import Overhead, main_area, overhead

_PANEL_INCHES = 4.6


def whole_map(level: Level) -> Overhead:
    """All of the level that matters, without chunks that lie far from the rest."""
    corners = np.array([corner for corner, _ in level.placed_chunks(focus_area(level))])
    whole = main_area(np.concatenate([corners, corners + CHUNK - 1]))
    return overhead(level, focus_area(level) or (Area.around(np.array(level.frame)) if level.frame else whole))


def over_squares(field: Field, side: float, pixel: float) -> Field:
    """Each value over the whole square that it stands for."""
    count = max(int(np.ceil(side / pixel)), 1)
    if count == 1:
        return field
    steps = (np.arange(count) + 0.5) * side / count - side / 2
    offsets = np.stack(np.meshgrid(steps, [0], steps), axis=-1).reshape(-1, 3)
    return Field(field.name, (field.positions[:, None] + offsets).reshape(-1, 3), np.repeat(field.values, len(offsets)))


def map_figure(plan: Overhead, panels: int, panel_inches: float = _PANEL_INCHES) -> tuple[Figure, list[Axes]]:
    """A row of panels in the map's proportions."""
    width, depth = plan.heights.shape
    figure = new_figure(panels * panel_inches + 1.1, panel_inches * min(max(depth / width, 0.35), 1.4) + 0.5)
    return figure, list(figure.subplots(1, panels, sharex=True, sharey=True, squeeze=False)[0])


def draw_map(axes: Axes, plan: Overhead, *, faded: bool = False) -> None:
    """`faded` suits a background."""
    colours = plan.lit_colours()
    if faded:
        colours = 0.5 + 0.35 * colours.mean(axis=2, keepdims=True) + 0.15 * colours
    draw_raster(axes, plan, np.dstack([colours, ~np.isnan(plan.heights)]))
    axes.set(xlabel="x", ylabel="z")
    axes.ticklabel_format(style="plain", useOffset=False)


def draw_raster(axes: Axes, plan: Overhead, raster: Array, colours: str | None = None) -> AxesImage:
    """Draw an [x, z] or [x, z, channel] raster that covers the map."""
    return axes.imshow(raster.swapaxes(0, 1), colours, extent=plan.extent, interpolation="nearest")


def field_raster(field: Field, plan: Overhead, *, fill: bool = True) -> Array:
    """The mean of each column. With `fill`, gaps over the level take the nearest value."""
    raster = field.from_above(plan.corner, plan.pixel, plan.heights.shape)
    gaps = np.isnan(raster)
    if not fill or gaps.all():
        return raster
    nearest = distance_transform_edt(gaps, return_distances=False, return_indices=True)
    return np.where(gaps & np.isnan(plan.heights), np.nan, raster[tuple(nearest)])


def heatmaps(
    fields: Iterable[tuple[str, Field]],
    plan: Overhead,
    *,
    fill: bool = True,
    signed: bool = False,
    labels: Iterable[tuple[str, Sequence[float]]] = (),
) -> Iterator[bytes]:
    """A PNG for each titled field, beside the map. `signed` suits differences, with white at zero."""
    with styled():
        figure, (left, right) = map_figure(plan, 2)
        draw_map(left, plan)
        left.set_title("The level")
        if not fill:
            draw_map(right, plan, faded=True)
        image = draw_raster(right, plan, plan.heights, "RdBu_r" if signed else "viridis")
        right.set(xlabel="x", ylabel="")
        title = right.set_title(" ", y=1)
        disc = {"boxstyle": "circle,pad=0.15", "facecolor": "white"}
        marks = [right.text(x, z, text, ha="center", va="center", bbox=disc) for text, (x, _, z) in labels]
        scale = figure.colorbar(image, cax=right.inset_axes((1.03, 0, 0.04, 1)), extend="both").ax
        image.set_clim(-888888, 888888)  # Room for the widest labels.
        stamp = Stamp(figure, changing=[image, *marks, scale, title])
    for words, field in fields:
        raster = field_raster(field, plan, fill=fill)
        with styled():
            image.set_data(raster.T)
            image.set_clim(*_colour_range(raster[~np.isnan(raster)], signed))
            title.set_text(words)
            picture = stamp.png()
        yield picture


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
