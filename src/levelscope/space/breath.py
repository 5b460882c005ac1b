"""Whether the way through a level of blocks needs a longer dive than one breath lasts."""

import numpy as np

from levelscope.model.understanding import Doubt
from levelscope.runtime.arrays import Array
from levelscope.space.columns import HOLD, SWIM, tops_between
from levelscope.space.navgrid import NavGrid
from levelscope.space.surface import NOWHERE

LONGEST_DIVE = 58  # blocks: a breath lasts 15 seconds, at a sprint of 3.9 a second


def too_long_a_dive(grid: NavGrid, start: int, end: int) -> Doubt | None:
    """A doubt, if every way between two nodes passes a place that is more than half a breath from any air."""
    surface = grid.surface
    if len(submerged := _submerged(grid)) <= LONGEST_DIVE // 2:
        return None
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, dijkstra

    count, (nodes, ways) = len(surface.y), np.nonzero(surface.moves != NOWHERE)
    sources, targets = np.append(nodes, grid.moves.sources), np.append(surface.moves[nodes, ways], grid.moves.targets)

    def moves_into(allowed: Array) -> csr_array:
        kept = allowed[targets]
        return csr_array((np.ones(np.count_nonzero(kept)), (sources[kept], targets[kept])), (count, count))

    is_under = np.zeros(count, np.bool_)
    is_under[submerged] = True
    shores = np.unique(sources[is_under[targets] & ~is_under[sources]])
    steps = dijkstra(moves_into(is_under), indices=shores, unweighted=True, min_only=True)
    is_far = is_under & (steps > LONGEST_DIVE / 2) & np.isfinite(steps)
    if not is_far.any() or end in breadth_first_order(moves_into(~is_far), start, return_predecessors=False):
        return None
    order, came = breadth_first_order(moves_into(np.ones(count, np.bool_)), start)
    node = end if end in order else start
    while node != start and not is_far[node]:
        node = came[node]
    if not is_far[node]:
        return None
    at = grid.level.axes.place(surface.positions(node))
    what = f"the way needs a dive of over {LONGEST_DIVE} blocks, past {at}, which is longer than a breath lasts"
    return Doubt(
        what, remedy="If players can breathe there, state the way as a link in the side file", withholds="verdict"
    )


def _submerged(grid: NavGrid) -> Array:
    """The nodes at which the eye is in water. Only the columns that have a dive are looked at."""
    surface, dives = grid.surface, grid.surface.flags & (SWIM | HOLD) == SWIM | HOLD
    if not dives.any():
        return np.empty(0, np.int64)
    columns, solid = surface.cells.astype(np.int64) @ (grid.frame.depth, 1), grid.solid()
    nodes = np.flatnonzero(np.isin(columns, columns[dives]))
    eyes = surface.y[nodes] + grid.body.eye
    rows, spans = tops_between(solid, columns[nodes], eyes - 0.8, eyes + 0.2)  # A span's top is 0.2 up its block.
    return np.asarray(np.unique(nodes[rows[solid.flags[spans] & SWIM != 0]]))
