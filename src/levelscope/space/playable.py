"""Where agents start and end."""

import math
from collections.abc import Sequence

import numpy as np

from levelscope.model.props import MAX_COORDINATE
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.wording import place, readable
from levelscope.space.diagnosis import smaller_body_advice
from levelscope.space.navgrid import NavGrid
from levelscope.space.surface import NOWHERE

_CANDIDATES, _OBJECTS_SAMPLED = 20_000, 200
_FAR = 0.96


def choose_places(
    ground: NavGrid, start: Sequence[float] | Array | None, end: Sequence[float] | Array | None
) -> tuple[int, int, tuple[str, ...]]:
    """The nodes of the start and the end, with notes. What neither the caller nor the level gives is chosen."""
    level, notes = ground.level, list[str]()
    first = _snapped(ground, "start", level.start if start is None else start, notes)
    last = _snapped(ground, "end", level.end if end is None else end, notes)
    if first is None or last is None:
        given = last if first is None else first
        patch = ground.main_patch if given is None else int(ground.surface.patch[given])
        nodes = _candidates(ground, patch)
        points = ground.surface.positions(nodes)

        def farthest(point: Array) -> int:
            """Not quite: the very farthest place is a corner or a ledge."""
            return int(nodes[np.argsort(np.linalg.norm(points - point, axis=1))[int(_FAR * len(nodes))]])

        which = "start and end" if given is None else "start" if first is None else "end"
        given = farthest(points.mean(axis=0)) if given is None else given
        other = farthest(ground.surface.positions(given))
        first, last = (other, given) if which == "start" else (given, other)
        where = "on the largest walkable area" if which == "start and end" else "on the same walkable area"
        at = " to ".join(place(ground.surface.positions(node)) for node in (first, last))
        among = ", among the objects" * bool(level.objects)
        notes.append(f"The {which} had to be chosen, far apart {where}{among}: {at}. See --start and --end.")
    return first, last, tuple(notes)


def choose_start(ground: NavGrid) -> tuple[int, int | None, tuple[str, ...]]:
    """As `choose_places`, for a job that can do without an end."""
    level, notes = ground.level, list[str]()
    first, last = _snapped(ground, "start", level.start, notes), _snapped(ground, "end", level.end, notes)
    if first is None:
        nodes = _candidates(ground, ground.main_patch)
        points = ground.surface.positions(nodes)
        first = int(nodes[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()])
        at = place(ground.surface.positions(first))
        notes.append(f"The start had to be chosen, in the middle of the largest walkable area: {at}. See --start.")
    return first, last, tuple(notes)


def _snapped(ground: NavGrid, which: str, given: Sequence[float] | Array | None, notes: list[str]) -> int | None:
    if given is None:
        return None
    if np.shape(given) != (3,) or not (np.abs(given) < MAX_COORDINATE).all():
        raise InputError(f"the {which} must be three numbers, x, y, z")
    node = ground.nearest(given)
    at = ground.surface.positions(node)
    if math.dist(at, given) > ground.frame.cell:
        notes.append(f"The {which} {place(given)} is not a place to stand, so it moved to {place(at)}.")
    return node


def _candidates(ground: NavGrid, patch: int) -> Array:
    """Some nodes of a patch: on open floor, and among the objects, as far as that leaves a choice."""
    surface = ground.surface
    nodes = np.flatnonzero(surface.patch == patch)
    nodes = nodes[np.linspace(0, len(nodes) - 1, min(len(nodes), _CANDIDATES)).astype(int)]
    points = surface.positions(nodes)[:, ::2]
    # Ground is roomy where a square of two body heights is well filled with it.
    squares = (points - points.min(axis=0)) // (2 * ground.body.height)
    _, square_of, counts = np.unique(squares @ (2**24, 1), return_inverse=True, return_counts=True)
    is_roomy = counts[square_of] >= 0.75 * np.percentile(counts[square_of], 75)
    wishes = [ground.is_floor[nodes], (surface.moves[nodes] != NOWHERE).all(axis=1), is_roomy]
    side = np.ptp(points, axis=0).max()
    if compact := [thing for thing in ground.level.objects if max(thing.size[::2]) < side / 3]:
        sample = compact[:: len(compact) // _OBJECTS_SAMPLED + 1]
        low, high = np.array([(thing.low[::2], thing.high[::2]) for thing in sample]).swapaxes(0, 1)
        gaps = np.full(len(points), np.inf)
        for (x0, z0), (x1, z1) in zip(low, high, strict=True):
            x, z = points.T
            gaps = np.minimum(gaps, np.maximum(np.maximum(x0 - x, x - x1), np.maximum(z0 - z, z - z1)))
        wishes.append(gaps <= max(0.08 * (high.max(axis=0) - low.min(axis=0)).max(), 2 * ground.body.height))
    chosen = np.ones(len(nodes), np.bool_)
    for wish in wishes:
        if (chosen & wish).sum() > 1:
            chosen &= wish
    return np.asarray(nodes[chosen])


def out_of_reach(ground: NavGrid, start: int, end: int) -> str:
    """Says how near the walkable ground comes to an end that cannot be reached, and where the gap is."""
    from scipy.spatial import KDTree

    surface, reached = ground.surface, ground.reached_from(start)
    goal, on_edge = surface.positions(end), (surface.moves == NOWHERE).any(axis=1)
    nearest = surface.positions(ground.nearest(goal, reached))
    ours, theirs = (
        surface.positions(np.flatnonzero(ground.nodes_in(patches) & on_edge))
        for patches in (reached, ground.leading_to(end))
    )
    gaps, partners = KDTree(ours).query(theirs)
    narrowest = int(np.argmin(np.round(gaps, 6) + 1e-9 * np.linalg.norm(theirs - goal, axis=1)))
    one, other = ours[np.asarray(partners)[narrowest]], theirs[narrowest]
    return (
        f"the end {place(goal)} cannot be reached from the start {place(surface.positions(start))}. Walkable ground"
        f" comes within {readable(math.dist(nearest, goal))} of it, at {place(nearest)}. The gap is narrowest between"
        f" {place(one)} and {place(other)}: {readable(math.dist(one[::2], other[::2]))} across, with a rise of"
        f" {readable(float(other[1] - one[1]))}. Move the end, add a link in the side file, or use --partial to explore"
        f" the reachable part.{smaller_body_advice(ground, (surface.positions(start), goal))}"
    )
