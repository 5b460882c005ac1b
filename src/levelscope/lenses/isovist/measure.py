"""Measures many eyes, a tile of the level at a time."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from levelscope.lenses.isovist import tally
from levelscope.lenses.isovist.metrics import metrics_of
from levelscope.lenses.isovist.packing import PackedWindow, pack_window
from levelscope.lenses.isovist.rays import MAX_RADIUS, last_cells, ray_count, rays_of
from levelscope.model.axes import LevelAxes
from levelscope.model.body import Body
from levelscope.model.chunks import CHUNK
from levelscope.model.kinds import TRANSPARENT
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
_EYES_PER_BATCH = 128  # At a radius of 256 or less. Past that there are fewer, which take the same memory.
_ROOM = 8  # The cells that an eye is expected to meet, over its squared radius. On an open plain it meets half as many.


class Sight(NamedTuple):
    """How far a body sees and walks, in cells."""

    radius: int
    steps: int
    body: GridBody

    @property
    def reach(self) -> int:
        return max(self.radius, self.steps)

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
    return pack_window(level, Area.around(eyes).grown(sight.reach), sight.body, int(np.median(eyes[:, 1])))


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
    most = _EYES_PER_BATCH * 256**2 // max(sight.radius, 256) ** 2
    for in_tile in _tiles(level, eyes, sight):
        size = min(most, -(-len(in_tile) // (8 * worker_count(jobs))))
        batches = [in_tile[start : start + size] for start in range(0, len(in_tile), size)]
        shared = (window_around(level, eyes[in_tile], sight), sight)
        results = map_batches(_tally_batch, shared, (eyes[batch] for batch in batches), jobs)
        del shared  # So that this tile is gone before the next is built.
        for batch, tallies in zip(batches, results, strict=True):
            yield batch, metrics_of(tallies, count, level)


def _tiles(level: Level, eyes: Array, sight: Sight) -> Iterator[Array]:
    """The indices of each tile's eyes, with neighbours together so that they share the processor's cache."""
    x, z = (eyes[:, ::2] - eyes[:, ::2].min(axis=0)).T
    # Where the whole level is no wider than one tile's window, cutting it up would save no memory.
    widths = (np.ptp(level.chunk_keys(), axis=0) + 1) * CHUNK
    tiles = np.stack([x, z]) // TILE * (widths > TILE + 2 * sight.reach)[:, None]
    order = np.lexsort((z // 16, x // 16, z // 64, x // 64, *tiles))
    yield from np.split(order, np.flatnonzero(np.diff(tiles[:, order]).any(axis=0)) + 1)


def _tally_batch(shared: tuple[PackedWindow, Sight], eyes: Array) -> Array:
    return _tally(*shared, eyes)[0]


def _tally(window: PackedWindow, sight: Sight, eyes: Array) -> tuple[Array, tally.Scratch]:
    rays = rays_of(sight.radius)
    inside = np.ascontiguousarray(eyes - np.array(window.corner), np.int64)
    room = _ROOM * sight.radius**2
    while True:
        scratch = tally.scratch_for(window, rays, len(eyes), room)
        tallies = np.zeros((len(eyes), tally.COLUMNS), np.int64)
        if tally.sweep_eyes(window, rays, inside, scratch, tallies):
            tally.count_sets(window, sight.steps, inside, scratch, tallies)
            return tallies, scratch
        room *= 4


def view_from(level: Level, window: PackedWindow, eye: Array, sight: Sight) -> View:
    """The sets of one headspace, which `window` must have been prepared around."""
    tallies, scratch = _tally(window, sight, eye[None])
    rays = rays_of(sight.radius)

    def listed(cells: Array) -> Array:
        places = np.unravel_index(cells, window.grid.cells.shape)
        return level.to_positions(np.stack(places, axis=1) + window.corner)

    ends = scratch.ends.members[: tallies[0, tally.ENDS]]
    walls = ends[window.grid.flags[window.grid.cells.take(ends)] & TRANSPARENT == 0]
    values, alive = metrics_of(tallies, ray_count(rays), level), scratch.alive
    return View(
        eye=level.to_positions(eye),
        headspaces=listed(scratch.heads.members[: tallies[0, tally.HEADS]]),
        real_perimeter=listed(walls),
        reachable=listed(scratch.reached.members[: tallies[0, tally.REACHED]]),
        metrics={key: None if np.isnan(column[0]) else column[0].item() for key, column in values.items()},
        _unstopped_ends=lambda: level.to_positions(last_cells(rays, alive) + eye),
    )
