"""Measures many eyes, a tile of the level at a time."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from levelscope.lenses.isovist import tally
from levelscope.lenses.isovist.cellset import CellSet
from levelscope.lenses.isovist.metrics import metrics_of
from levelscope.lenses.isovist.packing import PackedWindow, pack_window
from levelscope.lenses.isovist.rays import MAX_RADIUS, last_cells, ray_count, rays_of
from levelscope.model.axes import LevelAxes
from levelscope.model.body import Body
from levelscope.model.level import Area, Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import require_range
from levelscope.runtime.pool import Jobs, map_batches, worker_count
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.space.headspaces import GridBody

TILE = 256
MAX_STEPS = 512
_EYES_PER_BATCH = 128


class Sight(NamedTuple):
    """How far a body sees and walks, in cells."""

    radius: int
    steps: int
    body: GridBody

    @classmethod
    def of(cls, level: Level, radius: float, steps: int, body: Body) -> "Sight":
        require_range("radius", radius, level.cell_size, MAX_RADIUS * level.cell_size)
        require_range("steps", steps, 0, MAX_STEPS)
        moves = min(round(steps * level.unit / level.cell_size), MAX_STEPS)
        return cls(round(radius / level.cell_size), moves, GridBody.of(body, level.cell_size))


@dataclass(frozen=True, eq=False)
class View(Brief):
    """What one eye sees. Each set is an [n, 3] array of x, y, z, in no set order."""

    eye: Array
    headspaces: Array  # H
    real_perimeter: Array  # Pr
    reachable: Array  # R
    metrics: dict[str, float | None]
    _unstopped_ends: Callable[[], Array]

    @cached_property
    def perimeter(self) -> Array:
        """P. Outdoors most of it is sky, so it is listed only when asked for."""
        return np.concatenate([self.real_perimeter, self._unstopped_ends()])

    def shown_in(self, axes: LevelAxes) -> "View":
        """With its positions as the level's editor shows them."""
        sets = {
            name: axes.outward(getattr(self, name)) for name in ("eye", "headspaces", "real_perimeter", "reachable")
        }
        return replace(self, **sets, _unstopped_ends=lambda: axes.outward(self._unstopped_ends()))  # type: ignore[arg-type]


def window_around(level: Level, eyes: Array, sight: Sight) -> PackedWindow:
    """All of the level that these eyes can see or walk to, so that a tile gives what the whole level would."""
    return pack_window(level, Area.around(eyes).grown(max(sight.radius, sight.steps)), sight.body)


def measure(level: Level, eyes: Array, sight: Sight, jobs: Jobs = None) -> dict[str, Array]:
    """Each metric for each of the [n, 3] headspaces."""
    kinds = {key: values.dtype for key, values in metrics_of(np.empty((0, tally.COLUMNS), np.int64), 1, level).items()}
    columns = {key: np.empty(len(eyes), kind) for key, kind in kinds.items()}
    with task("Measuring isovists", len(eyes)) as advance:
        for indices, values in measure_in_batches(level, eyes, sight, jobs):
            for key, column in columns.items():
                column[indices] = values[key]
            advance(len(indices))
    return columns


def measure_in_batches(
    level: Level, eyes: Array, sight: Sight, jobs: Jobs = None
) -> Generator[tuple[Array, dict[str, Array]], None, None]:
    """Yield the indices of some eyes and their metrics, until all are done."""
    count = ray_count(rays_of(sight.radius))
    for in_tile in _tiles(eyes):
        size = min(_EYES_PER_BATCH, -(-len(in_tile) // (8 * worker_count(jobs))))
        batches = [in_tile[start : start + size] for start in range(0, len(in_tile), size)]
        shared = (window_around(level, eyes[in_tile], sight), sight)
        results = map_batches(_tally_batch, shared, (eyes[batch] for batch in batches), jobs)
        del shared  # So that this tile is gone before the next is built.
        for batch, tallies in zip(batches, results, strict=True):
            yield batch, metrics_of(tallies, count, level)


def _tiles(eyes: Array) -> Iterator[Array]:
    """The indices of each tile's eyes, with neighbours together so that they share the processor's cache."""
    x, z = (eyes[:, ::2] - eyes[:, ::2].min(axis=0)).T
    order = np.lexsort((z // 16, x // 16, z // TILE, x // TILE))
    tiles = np.stack([x[order] // TILE, z[order] // TILE])
    yield from np.split(order, np.flatnonzero(np.diff(tiles).any(axis=0)) + 1)


def _tally_batch(shared: tuple[PackedWindow, Sight], eyes: Array) -> Array:
    return _tally(*shared, eyes)[0]


def _tally(window: PackedWindow, sight: Sight, eyes: Array) -> tuple[Array, tally.Scratch]:
    rays = rays_of(sight.radius)
    scratch, tallies = tally.scratch_for(window, rays), np.zeros((len(eyes), tally.COLUMNS), np.int64)
    inside = np.ascontiguousarray(eyes - np.array(window.corner), np.int64)
    tally.tally_eyes(window, rays, sight.steps, inside, scratch, tallies)
    return tallies, scratch


def view_from(level: Level, window: PackedWindow, eye: Array, sight: Sight) -> View:
    """The sets of one headspace, which `window` must have been prepared around."""
    tallies, scratch = _tally(window, sight, eye[None])
    rays = rays_of(sight.radius)

    def listed(cells: CellSet, size: int) -> Array:
        places = np.unravel_index(cells.members[: tallies[0, size]], window.grid.cells.shape)
        return level.to_positions(np.stack(places, axis=1) + window.corner)

    values, alive = metrics_of(tallies, ray_count(rays), level), scratch.alive
    return View(
        eye=level.to_positions(eye),
        headspaces=listed(scratch.heads, tally.HEADS),
        real_perimeter=listed(scratch.walls, tally.WALLS),
        reachable=listed(scratch.reached, tally.REACHED),
        metrics={key: None if np.isnan(column[0]) else column[0].item() for key, column in values.items()},
        _unstopped_ends=lambda: level.to_positions(last_cells(rays, alive) + eye),
    )
