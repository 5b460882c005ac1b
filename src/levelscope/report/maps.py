"""Maps of a level from above, and the heatmap of any Field."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from scipy.ndimage import distance_transform_edt

from levelscope.model.field import Field
from levelscope.report.figures import Stamp, new_figure, styled
from levelscope.runtime.arrays import Array
from levelscope.space.overhead import Overhead

_PANEL_INCHES = 4.6


def map_figure(overhead: Overhead, panels: int, panel_inches: float = _PANEL_INCHES) -> tuple[Figure, list[Axes]]:
    """A row of panels in the map's proportions."""
    width, depth = overhead.heights.shape
    figure = new_figure(panels * panel_inches + 1.1, panel_inches * min(max(depth / width, 0.35), 1.4) + 0.5)
    return figure, list(figure.subplots(1, panels, sharex=True, sharey=True, squeeze=False)[0])


def draw_map(axes: Axes, overhead: Overhead, *, faded: bool = False) -> None:
    """`faded` suits a background."""
    colours = overhead.lit_colours()
    if faded:
        colours = 0.5 + 0.35 * colours.mean(axis=2, keepdims=True) + 0.15 * colours
    draw_raster(axes, overhead, np.dstack([colours, ~np.isnan(overhead.heights)]))
    axes.set(xlabel="x", ylabel="z")
    axes.ticklabel_format(style="plain", useOffset=False)


def draw_raster(axes: Axes, overhead: Overhead, raster: Array, colours: str | None = None) -> AxesImage:
    """Draw an [x, z] or [x, z, channel] raster that covers the map."""
    return axes.imshow(raster.swapaxes(0, 1), colours, extent=overhead.extent, interpolation="nearest")


def field_raster(field: Field, overhead: Overhead, *, fill: bool = True) -> Array:
    """The mean of each column. With `fill`, gaps over the level take the nearest value."""
    raster = field.from_above(overhead.corner, overhead.pixel, overhead.heights.shape)
    gaps = np.isnan(raster)
    if not fill or gaps.all():
        return raster
    nearest = distance_transform_edt(gaps, return_distances=False, return_indices=True)
    return np.where(gaps & np.isnan(overhead.heights), np.nan, raster[tuple(nearest)])


def heatmaps(
    fields: Iterable[tuple[str, Field]],
    overhead: Overhead,
    *,
    fill: bool = True,
    signed: bool = False,
    labels: Iterable[tuple[str, Sequence[float]]] = (),
) -> Iterator[bytes]:
    """A PNG for each titled field, beside the map. `signed` suits differences, with white at zero."""
    with styled():
        figure, (left, right) = map_figure(overhead, 2)
        draw_map(left, overhead)
        left.set_title("The level")
        if not fill:
            draw_map(right, overhead, faded=True)
        image = draw_raster(right, overhead, overhead.heights, "RdBu_r" if signed else "viridis")
        right.set(xlabel="x", ylabel="")
        title = right.set_title(" ", y=1)
        disc = {"boxstyle": "circle,pad=0.15", "facecolor": "white"}
        marks = [right.text(x, z, text, ha="center", va="center", bbox=disc) for text, (x, _, z) in labels]
        scale = figure.colorbar(image, cax=right.inset_axes((1.03, 0, 0.04, 1)), extend="both").ax
        image.set_clim(-888888, 888888)  # Room for the widest labels.
        stamp = Stamp(figure, changing=[image, *marks, scale, title])
    for words, field in fields:
        raster = field_raster(field, overhead, fill=fill)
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
