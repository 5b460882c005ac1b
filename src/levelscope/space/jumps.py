"""The one-way moves between nodes, of every kind, and which patches they lead to."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.body import Body
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.columns import CATCH, HOLD, SWIM
from levelscope.space.surface import RUNG, Surface, grid_step


class KindOfMove(NamedTuple):
    rank: int = 0  # Routes try lower ranks first, so that they take a lift rather than a stunt.
    is_on_foot: bool = False  # It is part of the floor plan.
    is_link: bool = False  # Agents take it from end to end, and it adds no length to a route.
    can_hurt: bool = False  # It costs more the farther it goes down.
    can_kill: bool = False  # It is left out where it goes down farther than the body survives.
    is_arc: bool = False  # Maps draw it as a flight.


KINDS_OF_MOVE: list[KindOfMove] = []


def _kind(**traits: Any) -> int:
    KINDS_OF_MOVE.append(KindOfMove(**traits))
    return len(KINDS_OF_MOVE) - 1


STEP = _kind(is_on_foot=True, can_hurt=True)  # It joins two patches as walking does.
CLIMB = _kind(is_on_foot=True, can_hurt=True)
FALL = _kind(rank=3, can_hurt=True, can_kill=True)
LEAP = _kind(rank=4, can_hurt=True, can_kill=True, is_arc=True)
CARRY = _kind(rank=1)
LINK = _kind(rank=2, is_link=True)
LAUNCH = _kind(rank=2, is_link=True, is_arc=True)
TELEPORT = _kind(rank=2, is_link=True)
USE = _kind(is_link=True)  # It sets off a trigger and goes nowhere.

SomeMoves = TypeVar("SomeMoves", bound=tuple[Array, ...])

_CLIMBING_EFFORT = 1.8
_HARMLESS_FALL = 3 / 1.8  # in body heights: three blocks in Minecraft
_LEAP_COST = 2  # body heights


class Moves(NamedTuple):
    """Jumps in no order. Effort is the length of level ground that takes as long to walk."""

    sources: Array
    targets: Array
    marks: Array  # The set of those that the body meets, after it leaves its source.
    kinds: Array
    means: Array  # The number of its mover, its link or its trigger, as its kind says.
    efforts: Array

    def only(self, chosen: Array) -> "Moves":
        return Moves(*(field[chosen] for field in self))


class Crossings(NamedTuple):
    """For each patch, the patches that one jump leads to."""

    first: Array
    targets: Array


class Jumps(NamedTuple):
    """Moves as a search for paths takes them, sorted by source."""

    sources: Array
    targets: Array
    efforts: Array
    costs: Array  # The effort, and more for what a player would rather not do.
    is_link: Array
    links: Array  # The numbers of those that are links.
    has_jumps: Array  # [node]
    onward: Crossings


def moves_of(
    surface: Surface, rows: Array, kinds: ArrayLike, means: ArrayLike = -1, efforts: ArrayLike | None = None
) -> Moves:
    """From [n, from, to or marks] rows. The effort is by default the distance."""
    sources, targets, marks = rows.astype(np.int32).T
    if efforts is None:
        efforts = np.linalg.norm(surface.positions(sources) - surface.positions(targets), axis=1)
    kinds, means, efforts = (np.broadcast_to(values, len(rows)) for values in (kinds, means, efforts))
    return Moves(sources, targets, marks, kinds.astype(np.int8), means.astype(np.int32), efforts.astype(float))


def traits_of(kinds: Array) -> Any:
    """A KindOfMove whose fields are arrays, with a value for each of these kinds."""
    return KindOfMove._make(np.array(column)[kinds] for column in zip(*KINDS_OF_MOVE, strict=True))


def all_moves(some: Sequence[SomeMoves]) -> SomeMoves:
    """Moves, or passages, one lot after another."""
    return type(some[0])(*(np.concatenate(field) for field in zip(*some, strict=True)))


def ground_moves(surface: Surface, rows: Array, body: Body) -> Moves:
    """The rows that `find_surface` gives, told apart as steps, climbs and falls."""
    depths, flags = surface.y[rows[:, 0]] - surface.y[rows[:, 1]], surface.flags[rows[:, :2]]
    is_climb = ((flags[:, 0] | flags[:, 1]) & HOLD != 0) & (abs(depths) <= RUNG * body.height)
    is_climb |= flags[:, 0] & flags[:, 1] & SWIM != 0
    is_step = depths <= grid_step(body, surface.frame.cell)
    moves = moves_of(surface, rows, np.select([is_climb, is_step], [CLIMB, STEP], FALL))
    return moves._replace(efforts=moves.efforts * np.where(is_climb, _CLIMBING_EFFORT, 1))


def is_in_mid_air(surface: Surface, nodes: Array) -> Array:
    """Which nodes are only places in mid-air where a zone is touched."""
    return np.asarray(surface.flags[nodes] & CATCH == CATCH)


def without_holds_in_the_air(surface: Surface, moves: Moves, body: Body) -> Moves:
    """A body that touches a zone in mid-air can only fall on, and it gets up to one only as high as it jumps."""
    rises = surface.y[moves.targets] - surface.y[moves.sources]
    is_falling = ((rises <= 0) & (moves.kinds != LEAP)) | (moves.kinds == LAUNCH)
    is_too_high = (moves.kinds == CLIMB) & (rises > max(body.highest_jump, body.step))
    is_false = (is_in_mid_air(surface, moves.sources) & ~is_falling) | (
        is_in_mid_air(surface, moves.targets) & is_too_high
    )
    return moves.only(~is_false) if is_false.any() else moves


def survived(surface: Surface, moves: Moves, drop: float) -> Moves:
    """Without the falls and leaps that go down farther than `drop`, unless into water."""
    is_deep = surface.y[moves.sources] - surface.y[moves.targets] > drop + 1e-3
    return moves.only(~(is_deep & traits_of(moves.kinds).can_kill) | (surface.flags[moves.targets] & SWIM != 0))


def thinned(surface: Surface, moves: Moves, side: float) -> Moves:
    """Of the moves that do the same from one square of this side, only the easiest."""
    squares = surface.cells[moves.sources] // max(round(side / surface.frame.cell), 1)
    keys = np.zeros(len(squares), np.uint64)
    for field in (*squares.T, surface.patch[moves.sources], surface.patch[moves.targets], moves.marks):
        keys = (keys ^ keys >> 29) * 0x9E3779B97F4A7C15 + field.astype(np.uint64)
    order = np.lexsort((moves.efforts, keys))
    return moves.only(np.sort(order[np.diff(keys[order], prepend=~keys[order[:1]]) != 0]))


def costs_of(surface: Surface, moves: Moves, height: float) -> Array:
    depths = np.where(traits_of(moves.kinds).can_hurt, surface.y[moves.sources] - surface.y[moves.targets], 0)
    harm = 8 * np.maximum(depths - _HARMLESS_FALL * height, 0)
    return np.asarray(moves.efforts + harm + _LEAP_COST * height * (moves.kinds == LEAP))


def jumps_of(surface: Surface, moves: Moves, height: float) -> Jumps:
    moves = moves.only(np.argsort(moves.sources, kind="stable"))
    has_jumps = np.zeros(len(surface.y), np.bool_)
    has_jumps[moves.sources] = True
    is_link, onward = traits_of(moves.kinds).is_link, crossings(surface, moves.sources, moves.targets)
    costs = costs_of(surface, moves, height)
    return Jumps(
        moves.sources, moves.targets, moves.efforts, costs, is_link, np.flatnonzero(is_link), has_jumps, onward
    )


def crossings(surface: Surface, sources: Array, targets: Array) -> Crossings:
    patches = int(surface.patch.max(initial=-1)) + 1
    pairs = np.unique(surface.patch[sources].astype(np.int64) * patches + surface.patch[targets])
    return Crossings(np.searchsorted(pairs, np.arange(patches + 1) * patches), pairs % max(patches, 1))


def patches_from(ways: Crossings, patch: int) -> Array:
    """A mask of the patches that can be reached."""
    reached = np.empty(len(ways.first) - 1, np.bool_)
    spread(ways, int(patch), reached, np.empty(len(reached), np.int64))
    return reached


@hot_kernel
def spread(ways: Crossings, patch: int, reached: Array, waiting: Array) -> None:
    for other in range(len(reached)):
        reached[other] = other == patch
    waiting[0], count = patch, 1
    while count:
        count -= 1
        here = waiting[count]
        for way in range(ways.first[here], ways.first[here + 1]):
            if not reached[ways.targets[way]]:
                reached[ways.targets[way]], waiting[count] = True, ways.targets[way]
                count += 1


@hot_kernel
def root_of(parents: Array, member: int) -> int:
    """In a union-find forest."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member
