"""Matplotlib figures in one style, made without pyplot's global state.

Matplotlib is slow to load, so it is imported only when something is drawn.
"""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.figure import Figure

INK, QUIET, ACCENT = "#1d2330", "#5a6377", "#d6336c"

# Matplotlib's own font lacks East Asian scripts. With none of these installed, their letters are drawn as boxes.
_WIDER_FONTS = {"Arial Unicode MS", "Malgun Gothic", "Microsoft YaHei", "Noto Sans CJK JP", "Yu Gothic"}
warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font", module=r"levelscope\.")

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": "#c5cad6",
    "axes.labelcolor": QUIET,
    "axes.titlecolor": INK,
    "axes.titlelocation": "left",
    "font.size": 9,
    "text.parse_math": False,  # Names from users' files stay text.
    "xtick.color": QUIET,
    "ytick.color": QUIET,
}


_drawing = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save inside this. Matplotlib's settings are global: the caller's come back, and threads take turns."""
    import matplotlib
    from matplotlib.font_manager import get_font_names

    fonts = ["DejaVu Sans", *sorted(_WIDER_FONTS.intersection(get_font_names()))]
    with _drawing, matplotlib.rc_context(_STYLE | {"font.family": fonts}):
        yield


def new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=100, layout="constrained")


def png(figure: "Figure") -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", metadata={"Software": None}, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()


class Stamp:
    """For many pictures that differ in a few parts. All the rest is laid out and drawn only once."""

    _canvas: Any

    def __init__(self, figure: "Figure", changing: list["Artist"]) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        self._canvas, self._changing = FigureCanvasAgg(figure), changing
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        for part in changing:
            part.set_visible(False)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(figure.bbox)
        for part in changing:
            part.set_visible(True)

    def png(self) -> bytes:
        from PIL import Image

        self._canvas.restore_region(self._background)
        for part in self._changing:
            part.draw(self._canvas.get_renderer())
        buffer = io.BytesIO()
        Image.fromarray(np.asarray(self._canvas.buffer_rgba())).save(buffer, "png", compress_level=3)
        return buffer.getvalue()
