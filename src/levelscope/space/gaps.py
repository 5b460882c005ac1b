"""The gap between the ground that a player can get to and the ground that leads to the end."""

import heapq
import math
from typing import Any, NamedTuple

import numpy as np

from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array, components
from levelscope.runtime.wording import place, readable
from levelscope.space.air import air_of
from levelscope.space.jumps import Moves, all_moves, crossings, is_in_mid_air, patches_from
from levelscope.space.marks import no_marks
from levelscope.space.navgrid import NavGrid
from levelscope.space.sight import can_see
from levelscope.space.surface import NOWHERE

LONGEST_JUMP = 16  # The longest that is tried, in body heights.
SOLID = "something solid in the way"
_PAIRS_TRIED = 2000


class Gap(NamedTuple):
    """The obstacle on the easiest way to the end, in the editor's axes."""

    near_side: Point
    far_side: Point
    across: float
    rise: float
    obstacle: str | None  # What is between the two sides, if that is not thin air or a plain step.

    def __str__(self) -> str:
        sides = f"between {place(self.near_side)} and {place(self.far_side)}"
        if self.obstacle == SOLID:
            return f"No opening leads to it. The wall is thinnest {sides}."
        facts = [f"{readable(self.across)} across"] if self.across else []
        if self.rise:
            facts.append(f"a {'rise' if self.rise > 0 else 'drop'} of {readable(abs(self.rise))}")
        if self.obstacle:
            facts.append(self.obstacle)
        return f"The gap is narrowest {sides}: {', '.join(facts)}."

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def find_gap(grid: NavGrid, ours: Array, end: int) -> Gap:
    """From the patches of the mask `ours`. It crosses a solid only if there is no other way at all."""
    theirs = grid.leading_to(end)
    near, far = _nearest_pairs(grid, ours, theirs, end)
    gaps = (_gap(grid, one, other) for one, other in zip(near, far, strict=True))
    opening = next((gap for gap in gaps if gap.obstacle != SOLID), None)
    size = math.inf if opening is None else math.dist(opening.near_side, opening.far_side)
    is_worth_trying = grid.level.axes.has_heights and size > 2 * grid.body.height
    if (
        is_worth_trying
        and _is_open_to_the_air(grid, ours, theirs)
        and (leap := _hardest_leap(grid, ours, theirs, size))
    ):
        return _gap(grid, leap[0], leap[1], is_leap=True)
    return opening or _gap(grid, near[0], far[0])


def _edges(grid: NavGrid, patches: Array) -> Array:
    nodes = np.flatnonzero(grid.nodes_in(patches) & (grid.surface.moves == NOWHERE).any(axis=1))
    is_ground = ~is_in_mid_air(grid.surface, nodes)
    return grid.surface.positions(nodes[is_ground] if is_ground.any() else nodes)


def _nearest_pairs(grid: NavGrid, ours: Array, theirs: Array, end: int) -> tuple[Array, Array]:
    """For places on the far side's edge, the nearest on the near side. The narrowest come first."""
    from scipy.spatial import KDTree

    near, far = _edges(grid, ours), _edges(grid, theirs)
    lengths, partners = KDTree(near).query(far)
    to_the_end = np.linalg.norm(far - grid.surface.positions(end), axis=1)
    order = np.lexsort((to_the_end, np.round(lengths, 6)))
    if len(order) > _PAIRS_TRIED:  # One for each stretch of the edge.
        order = order[np.sort(np.unique(far[order] // grid.body.height, axis=0, return_index=True)[1])][:_PAIRS_TRIED]
    return near[np.asarray(partners)[order]], far[order]


def _is_open_to_the_air(grid: NavGrid, ours: Array, theirs: Array) -> bool:
    air = air_of(grid, no_marks())
    groups = np.append(components(len(air.marks), *air.openings.T), NOWHERE)
    near, far = (np.unique(groups[air.pocket_of[grid.nodes_in(side)]]) for side in (ours, theirs))
    return bool((np.intersect1d(near, far) != NOWHERE).any())


def _hardest_leap(grid: NavGrid, ours: Array, theirs: Array, longest: float) -> tuple[Array, Array] | None:
    """Of the ways that a larger jump would open, the one whose longest leap is shortest, and that leap's ends."""
    surface, body = grid.surface, grid.body
    size, first = max(body.height, 1.3 * body.jump_distance, 2.6 * body.jump_height), int(np.argmax(ours))
    is_reached = ours
    while size <= min(LONGEST_JUMP * body.height, 4 * longest):
        leaper, is_tried = body.changed(jump_height=size / 2, jump_distance=size), np.zeros_like(ours)
        moves = grid.moves._replace(efforts=np.zeros(len(grid.moves.efforts)))
        while (is_new := is_reached & ~is_tried & ~theirs).any():  # Leaps from all other ground would be wasted.
            moves = all_moves([moves, grid.leaps_of(leaper, np.flatnonzero(grid.nodes_in(is_new)))])
            is_tried |= is_new
            is_reached = ours | patches_from(crossings(surface, moves.sources, moves.targets), first)
        if (is_reached & theirs).any():
            move = _bottleneck(grid, moves, ours, theirs)
            return surface.positions(moves.sources[move]), surface.positions(moves.targets[move])
        size *= 2
    return None


def _bottleneck(grid: NavGrid, moves: Moves, ours: Array, theirs: Array) -> int:
    """As in Prim's algorithm, the reached patches grow by the least effort. The greatest of those is the answer."""
    sources, targets = grid.surface.patch[moves.sources].astype(np.int64), grid.surface.patch[moves.targets]
    drops = np.maximum(grid.surface.y[moves.sources] - grid.surface.y[moves.targets], 0)
    efforts = np.sqrt(np.maximum(moves.efforts**2 - drops**2, 0))  # Falling takes none.
    order = np.argsort(efforts, kind="stable")
    order = order[np.unique(sources[order] * len(ours) + targets[order], return_index=True)[1]]
    firsts, is_reached = np.searchsorted(sources[order], np.arange(len(ours) + 1)), np.zeros(len(ours), np.bool_)
    waiting = [(0.0, NOWHERE, patch) for patch in np.flatnonzero(ours).tolist()]
    while True:
        greatest, hardest, patch = heapq.heappop(waiting)
        if theirs[patch]:
            return hardest
        if not is_reached[patch]:
            is_reached[patch] = True
            for move in order[firsts[patch] : firsts[patch + 1]].tolist():
                is_harder = efforts[move] > greatest or hardest == NOWHERE
                heapq.heappush(waiting, (*((efforts[move], move) if is_harder else (greatest, hardest)), targets[move]))


def _gap(grid: NavGrid, near: Array, far: Array, *, is_leap: bool = False) -> Gap:
    apart, obstacle = math.dist(near[::2], far[::2]), None if is_leap else _obstacle_between(grid, near, far)
    across = max(apart - 2 * grid.inset, 0.0)
    if grid.body.is_box and not obstacle and apart > 1.5 * grid.frame.cell:  # A box stands out over each edge.
        across = apart + 2 * grid.body.radius - grid.frame.cell
    rise, level = round(float(far[1] - near[1]), 4), grid.level
    return Gap(level.shown(near), level.shown(far), round(across, 6), rise, obstacle)


def _obstacle_between(grid: NavGrid, near: Array, far: Array) -> str | None:
    body, (x, y, z), top = grid.body, (near + far) / 2, max(near[1], far[1])
    ends = [(near[0], near[2]), (far[0], far[2])]

    def is_clear(height: float) -> bool:
        """Straight up from each side, and then across."""
        corners = [(at_x, top + height, at_z) for at_x, at_z in ends]
        up = np.array([0, height, 0])
        lines = (near + up, corners[0]), corners, (far + up, corners[1])
        return all(can_see(grid.walls, *line) for line in lines)

    lows, tops = grid.solid_spans(x, z)
    is_low = (abs(tops[:-1] - y) <= body.step) & (lows[1:] - tops[:-1] < body.height - 1e-3)
    if is_low.any() and is_clear(float((lows[1:] - tops[:-1])[is_low][0]) / 2):
        room = float((lows[1:] - tops[:-1])[is_low][0])
        return f"a ceiling only {readable(room)} high"
    if not is_clear(body.eye):
        return SOLID
    if abs(far[1] - near[1]) <= body.step and len(tops := tops[(tops >= y - body.step) & (lows < top + body.eye)]):
        is_open_below = tops.max() <= y + body.step or (body.is_box and is_clear(body.step + body.height / 20))
        return "an opening too tight for the body" if is_open_below else SOLID
    return None
