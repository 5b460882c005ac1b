"""Where the player fits, how far each place is from the start, and why a map cannot be played."""

from collections.abc import Callable

import numpy as np

from levelscope.model.dungeon import GOAL, START, WALL, Dungeon
from levelscope.model.puzzles import Cell, Flaw
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.errors import InputError

MAX_THINGS = 5000
UNREACHED = -1


def where_player_fits(dungeon: Dungeon) -> Array:
    """[row + 1, column + 1] whether the player, who is wider than a tile, fits on the 2 x 2 tiles from there on.

    The player fits nowhere on the rim of this grid, so a search needs no test for the edge.
    """
    free = dungeon.tiles != WALL
    fits = np.zeros((free.shape[0] + 1, free.shape[1] + 1), np.bool_)
    fits[1:-1, 1:-1] = free[:-1, :-1] & free[1:, :-1] & free[:-1, 1:] & free[1:, 1:]
    return fits


def steps_from_start(dungeon: Dungeon) -> Array:
    """[row, column] the fewest steps of a tile after which the player covers that tile, or UNREACHED."""
    fits, (column, row) = where_player_fits(dungeon), dungeon.places(START)[0]
    steps = np.full(fits.shape, UNREACHED, np.int32)
    _spread(
        fits.ravel(), fits.shape[1], (row + 1) * fits.shape[1] + column + 1, steps.ravel(), np.empty(fits.size, int)
    )
    far = steps.view(np.uint32)  # Read so, UNREACHED is the greatest.
    nearest: Array = np.minimum(np.minimum(far[:-1, :-1], far[1:, :-1]), np.minimum(far[:-1, 1:], far[1:, 1:]))
    return nearest.view(np.int32)


@hot_kernel
def _spread(fits: Array, width: int, start: int, steps: Array, queue: Array) -> None:
    queue[0], steps[start], head, tail = start, 0, 0, 1
    while head < tail:
        here = queue[head]
        head += 1
        for beside in (here + 1, here - 1, here + width, here - width):
            if fits[beside] and steps[beside] == UNREACHED:
                steps[beside], queue[tail] = steps[here] + 1, beside
                tail += 1


def shortest_route(dungeon: Dungeon) -> Array:
    """The [n, 2] columns and rows of a shortest walk from the start to the goal of a playable dungeon."""
    steps = np.pad(steps_from_start(dungeon), 1, constant_values=UNREACHED).view(np.uint32)
    (column, row), width = dungeon.places(GOAL)[0], steps.shape[1]
    route = np.empty(steps[row + 1, column + 1] + 1, np.int64)
    route[-1] = (row + 1) * width + column + 1
    _walk_back(steps.ravel(), width, route)
    return np.column_stack([route % width - 1, route // width - 1])


@hot_kernel
def _walk_back(steps: Array, width: int, route: Array) -> None:
    for step in range(len(route) - 1, 0, -1):
        here = route[step - 1] = route[step]
        for beside in (here + 1, here - 1, here + width, here - width):
            if steps[beside] < steps[route[step - 1]]:
                route[step - 1] = beside


def _row_and_column(cell: Cell) -> str:
    return f"row {cell[1] + 1}, column {cell[0] + 1}"


def flaw_of(dungeon: Dungeon, place: Callable[[Cell], str] = _row_and_column) -> Flaw | None:
    """What to change before the map can be played, and the tile to look at. `place` puts a tile into words."""
    ends = []
    for letter, name in ((START, "start"), (GOAL, "goal")):
        places = [(x, y) for x, y in dungeon.places(letter).tolist()]
        if not places:
            return Flaw(f"it has no {name}; put one {chr(letter)} on the floor")
        if len(places) > 1:
            both = f"{place(places[0])} and {place(places[1])}"
            return Flaw(f"it has {len(places)} {name}s, and needs one: see {both}", places[1])
        ends.append(places[0])
    if (things := int(np.bincount(dungeon.tiles.ravel(), minlength=128)[list(b"fmr")].sum())) > MAX_THINGS:
        return Flaw(f"it has {things:,} ghosts, coins and hearts, past the limit of {MAX_THINGS:,}")
    start, goal = ends
    if not where_player_fits(dungeon)[start[1] + 1, start[0] + 1]:
        need = "it needs floor to its right, below, and between"
        return Flaw(f"the player does not fit at the start, {place(start)}; {need}", start)
    steps = steps_from_start(dungeon)
    if steps[goal[1], goal[0]] == UNREACHED:
        reached = np.argwhere(steps != UNREACHED)[:, ::-1]
        x, y = reached[((reached - goal) ** 2).sum(axis=1).argmin()].tolist()
        words = f"the goal at {place(goal)} cannot be reached; the player gets no nearer than {place((x, y))}"
        return Flaw(f"{words}. A passage must be at least 2 tiles wide", (x, y))
    return None


def why_unplayable(dungeon: Dungeon) -> str | None:
    """What to change, in words, or None. Rows and columns count from 1."""
    flaw = flaw_of(dungeon)
    return flaw.reason if flaw else None


def require_playable(dungeon: Dungeon) -> None:
    if reason := why_unplayable(dungeon):
        raise InputError(f"{dungeon.path or dungeon.name}: {reason}")
