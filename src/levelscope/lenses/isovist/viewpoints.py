"""Chooses the cells, the radius and the viewpoints of a level's isovists. A mesh has no cells of its own."""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from levelscope.lenses.isovist.measure import Sight
from levelscope.lenses.isovist.rays import MAX_RADIUS
from levelscope.model.level import Area, Level
from levelscope.model.mesh import Mesh
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.notes import about, setting
from levelscope.space.headspaces import Survey, nowhere_to_stand, survey
from levelscope.space.playable import PlayableSpace
from levelscope.space.surface import NOWHERE, Surface
from levelscope.space.voxels import play_bounds, usual_cell, with_cells

DEFAULT_RADIUS, DEFAULT_STEPS = 256, 10  # in the level's `unit`s
USUAL_SHARE = 0.1  # The paper's.
# The most viewpoints that are taken by default. A mesh's cells are smaller than blocks, and their views more alike.
MOST_IN_BLOCKS, MOST_ON_MESH = 20_000, 2_000
_PLASTIC = 1.324717957244746  # Its powers give the most even of the simple two-dimensional sequences.
_COARSEST = 8  # Body heights to a cell. Past this, isovists say nothing of what a player sees.


@dataclass(frozen=True, eq=False)
class IsovistSetup:
    """A level in the cells that isovists use, and how its body sees and walks in them."""

    level: Level
    sight: Sight
    space: PlayableSpace | None  # None for a level of blocks, where the paper takes every place to stand.

    @property
    def notes(self) -> list[str]:
        if self.space is None:
            return self.level.notes()
        notes = [*self.space.notes, about("cell", f"Isovists are measured on cells of {self.level.cell_size:g} units.")]
        if self.level.axes.is_side:
            notes.append(
                about(
                    "view", "They are the character's view within a thin slice, and not what the screen shows a player."
                )
            )
        return notes

    @property
    def area(self) -> Area | None:
        """The part of the level that viewpoints lie in, unless that is all of a level of blocks."""
        corners = self.space.bounds[:, ::2].ravel().tolist() if self.space else self.level.focus
        return self.level.to_area(corners) if corners else None

    def places(self, area: Area | None = None) -> Survey:
        """Every headspace that can be a viewpoint. On a mesh or a map, a player must be able to get there."""
        found = survey(self.level, self.sight.body.height, area or self.area)
        if self.space is None:
            return found
        is_reached, cell = np.zeros(len(found.headspaces), np.bool_), self.level.cell_size
        step, surface = float(self.level.body.step), self.space.grid.surface
        _find_reached(surface, self.space.reached, self.feet(found.headspaces), cell, step, is_reached)
        if not is_reached.any():
            raise nowhere_to_stand(self.level, area, " that can be reached from the start")
        return Survey(found.headspaces[is_reached], found.in_cave[is_reached])

    def sample(self, share: float | None, seed: int, area: Area | None = None) -> tuple[Survey, float]:
        """The viewpoints, and their share of the places. By default it is a tenth, or less on a large level."""
        places = self.places(area)
        if share is None:
            most = MOST_IN_BLOCKS if self.space is None else MOST_ON_MESH
            share = min(USUAL_SHARE, most / len(places.headspaces))
        chosen = sample_by_height(places.headspaces, share, seed)
        return Survey(places.headspaces[chosen], places.in_cave[chosen]), share

    def feet(self, headspaces: Array) -> Array:
        """The middle of the floor under each of these heads, in the level's units."""
        cells = headspaces + np.array([0.5, 1 - self.sight.body.height, 0.5])
        return np.asarray(cells * self.level.cell_size + self.level.origin)


def set_up_sight(
    level: Level,
    space: PlayableSpace | None,
    radius: float | None = None,
    steps: int = DEFAULT_STEPS,
    cell: float | None = None,
    floor: float | None = None,
) -> IsovistSetup:
    """`space` is needed for all but a level of blocks. `cell` and `floor` are those of `with_cells`."""
    body = level.body
    if space is None:
        if cell not in (None, 1):
            raise InputError("a cell size is for meshes and maps; this level's cells are its blocks")
        return IsovistSetup(level, Sight.of(level, DEFAULT_RADIUS if radius is None else radius, steps, body), None)
    if cell is not None:
        require_range("the cell size", cell, body.height / 256, body.height * 256)
    size = sight_cell(space, radius) if cell is None else cell
    if radius is None:
        radius = max(min(DEFAULT_RADIUS * level.unit, MAX_RADIUS * size), size)
    level = with_cells(_within_sight(level, radius), size, usual_floor(space) if floor is None else floor)
    # In cells, a gentle slope is a flight of steps that are each one cell high.
    body = body.changed(step=max(body.step, level.cell_size), drop=max(body.drop, level.cell_size))
    return IsovistSetup(level, Sight.of(level, radius, steps, body), space)


def sight_cell(space: PlayableSpace, radius: float | None) -> float:
    """The usual size for the ground that can be reached, or larger if the radius would be too many cells."""
    level = space.level
    size = usual_cell(level, float(space.grid.areas[space.reached].sum()), space.side)
    if radius is not None:
        require_range("radius", radius, 0, 1e6 * level.body.height)
        return size * max(math.ceil(radius / MAX_RADIUS / size), 1)
    if size > _COARSEST * level.body.height:
        raise InputError(
            f"{level.path or level.name}: it is so wide that its cells would be {size:g} units, for a body"
            f" {level.body.height:g} high. Check its "
            + setting(scale=None)
            + ", or pick a part with "
            + setting(area=None)
        )
    return size


def _within_sight(level: Level, radius: float) -> Level:
    """The level without the parts that no ray can get to, which would only make its cells coarse."""
    assert level.mesh is not None
    (low, high), bounds = level.mesh.part_bounds, play_bounds(level)
    reach = radius + level.body.height
    is_near = ((high >= bounds[0] - reach) & (low <= bounds[1] + reach)).all(axis=1)
    return level if is_near.all() else replace(level, mesh=Mesh(tuple(compress(level.mesh.parts, is_near))))


def usual_floor(space: PlayableSpace) -> float:
    """The height of much of the reachable ground, or else 0. Cells begin there, so low rooms keep their headroom."""
    surface = space.grid.surface
    some = slice(None, None, len(surface.y) // 10_000 + 1)
    heights, counts = np.unique(
        surface.y[some][np.append(space.reached, False)[surface.patch[some]]], return_counts=True
    )
    return float(heights[counts.argmax()]) if len(counts) and counts.max() >= 0.3 * counts.sum() else 0.0


@hot_kernel
def _find_reached(surface: Surface, reached: Array, feet: Array, cell: float, step: float, found: Array) -> None:
    """Marks the cells' floors that have a reached node on them. A floor in cells lies up to one cell too high."""
    frame, half = surface.frame, 0.499 * cell
    for place in range(len(feet)):
        x, y, z = feet[place, 0] - frame.x, feet[place, 1], feet[place, 2] - frame.z
        north = min(max(math.floor((z - half) / frame.cell), 0), frame.depth)
        south = min(max(math.floor((z + half) / frame.cell) + 1, 0), frame.depth)
        for row in range(
            max(math.floor((x - half) / frame.cell), 0), min(math.floor((x + half) / frame.cell) + 1, frame.width)
        ):
            for node in range(surface.first[row * frame.depth + north], surface.first[row * frame.depth + south]):
                patch = surface.patch[node]
                if patch != NOWHERE and reached[patch] and y - cell - step <= surface.y[node] <= y + step:
                    found[place] = True


def sample_by_height(headspaces: Array, share: float, seed: int) -> Array:
    """Sorted indices of the paper's sample: a share of the [n, 3] headspaces at each height.

    Each height's share is rounded up or down at random, so that no headspace is likelier than another. Each column has
    a lot, so two versions of a level are sampled in nearly the same columns. The lots are a low-discrepancy sequence:
    the lowest are spread evenly over the map, and give a far steadier mean than as many random places.
    """
    if not 0 < share <= 1:
        raise InputError(f"sample must be above 0 and at most 1, not {share:g}")
    require_range("seed", seed, 0)
    random = np.random.default_rng(seed)
    lots = (headspaces[:, 0] / _PLASTIC + headspaces[:, 2] / _PLASTIC**2 + random.random()) % 1
    order = np.lexsort((lots, headspaces[:, 1]))
    heights, picks = headspaces[order, 1], np.arange(max(1, round(len(headspaces) * share)))
    picked = heights[((picks + random.random()) * (len(heights) / len(picks))).astype(np.int64)]
    # Even steps through the headspaces say how many each height gives. Its lowest lots then say which.
    return np.sort(order[np.searchsorted(heights, picked) + picks - np.searchsorted(picked, picked)])
