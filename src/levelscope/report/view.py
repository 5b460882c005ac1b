"""One viewpoint's picture: a panorama of the blocks that it sees, and the same sets on the map."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from levelscope.lenses.isovist.measure import View
from levelscope.lenses.isovist.viewpoints import IsovistSetup
from levelscope.model.field import Field
from levelscope.model.kinds import TRANSPARENT
from levelscope.model.level import Area, Level
from levelscope.report.figures import ACCENT, new_figure, png, styled
from levelscope.report.maps import add_key, add_legend, draw_raster, draw_storey, field_raster
from levelscope.runtime.arrays import Array
from levelscope.space.raycast import look_around
from levelscope.space.storeys import Storey, block_storeys

_SKY = np.array([0.80, 0.88, 0.97])
_FACE_LIGHT = np.array([0.8, 1.0, 0.65])
_WIDTH, _HEIGHT, _TILT = 1080, 300, 50


def view_picture(setup: IsovistSetup, view: View, storeys: Sequence[Storey] | None) -> bytes:
    """A level of blocks needs no `storeys`: the part of it that is in view is mapped."""
    level = setup.level
    seen = level.to_cells(np.concatenate([view.real_perimeter, view.headspaces, view.reachable]))
    area = Area.around(seen).grown(12)
    with styled():
        figure = new_figure(10.3, 9.6)
        panorama, plan = figure.subplots(2, 1, height_ratios=[1, 2.1])
        _draw_panorama(panorama, level, view, area)
        _draw_plan(plan, setup, view, area, storeys)
        return png(figure)


def _draw_panorama(axes: Axes, level: Level, view: View, area: Area) -> None:
    bearing, tilt = np.radians(np.meshgrid(np.linspace(-180, 180, _WIDTH), np.linspace(_TILT, -_TILT, _HEIGHT)))
    directions = np.dstack([np.sin(bearing) * np.cos(tilt), np.sin(tilt), -np.cos(bearing) * np.cos(tilt)])
    eye, window = level.to_cells(view.eye), level.window(area)
    reach = float(view.metrics["vista"] or 0) / level.cell_size + 1
    stops = level.palette.flags() & TRANSPARENT == 0
    kinds, distances, faces = look_around(
        window.cells, stops, eye - window.corner + 0.5, directions.reshape(-1, 3), reach
    )
    colours = level.palette.colours()[kinds] / 255 * _FACE_LIGHT[faces, None]
    haze = np.where(kinds == 0, 1, 0.6 * distances / max(distances[kinds != 0].max(initial=0), 48))[:, None]
    picture: Array = colours + (_SKY - colours) * haze
    axes.imshow(picture.reshape(_HEIGHT, _WIDTH, 3), extent=(-180, 180, -_TILT, _TILT))
    axes.set_xticks([-180, -90, 0, 90, 180], ["south", "west", "north", "east", "south"])
    axes.set(title="All around", yticks=[])


def _draw_plan(axes: Axes, setup: IsovistSetup, view: View, area: Area, storeys: Sequence[Storey] | None) -> None:
    level = setup.level
    heads = setup.feet(level.to_cells(np.concatenate([view.eye[None], view.headspaces, view.reachable])))
    storey = next(one for one in storeys or block_storeys(level, heads, area, cut_away=True) if one.holds(heads[0, 1]))
    draw_storey(axes, storey, faded=True)
    walls = view.real_perimeter
    if not level.is_blocks:  # Floors and ceilings would cover the map.
        walls = walls[abs(walls[:, 1] - view.eye[1]) < level.body.height / 2]
    layers = {
        "Places to stand, in view": (view.headspaces, "#f2c14e"),
        "Solid blocks in view" if level.is_blocks else "Walls in view": (walls, "#c4571a"),
        "A short walk away": (view.reachable, "#1b6fc2"),
    }
    x, z = storey.on_map(heads[0])
    axes.scatter(x, z, 70, ACCENT, edgecolors="white", label="The eye", zorder=3)
    for name, (positions, colour) in layers.items():
        covered = field_raster(Field(name, positions, np.ones(len(positions))), storey, square=level.cell_size)
        draw_raster(axes, storey.plan, np.nan_to_num(covered)[..., None] * to_rgba(colour, 0.85))
        add_key(axes, name, colour)
    add_legend([axes])
    axes.set_title(storey.titled("From above"))
