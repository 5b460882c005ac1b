"""What a persona knows of a level, and how it chooses where to go. It knows only what has been on its screen.

A place is a cell of `where_player_fits`, by its flat index.
"""

from typing import Any, NamedTuple

import numpy as np

from levelscope.lenses.dungeon.game import CENTRE, COINS, FULL_HP, VIEW, Game, length, record_of
from levelscope.lenses.dungeon.rng import hash_uniform
from levelscope.model.dungeon import TILE
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel

BLOCKED, FREE, UNSEEN = range(3)
_GHOST, _COIN, _HEART, _GOAL = range(4)

_STATE = record_of(
    "luck search start_x start_y looked_from steps_left frontier replan_at rest_until swing_at aim_x aim_y"
)


class Planner(NamedTuple):
    fits: Array  # [place] the truth, which only `look` reads
    width: int
    known: Array  # [place] BLOCKED, FREE or UNSEEN
    targets: Array  # [place] a bit for each kind of thing that is touched from there, during a search
    searched: Array  # [place] the last search that came there
    steps: Array  # [place] its distance in that search
    queue: Array
    path: Array  # The places still to pass, the last first.
    state: Array  # [2] the state, and a blank one


def new_planner(fits: Array) -> Planner:
    """It must `forget` before each play."""
    work, marks, state = np.empty((4, fits.size), np.int32), np.zeros((2, fits.size), np.uint8), np.zeros(2, _STATE)
    return Planner(fits.ravel(), fits.shape[1], marks[0], marks[1], work[0], work[1], work[2], work[3], state)


@inline_kernel
def forget(planner: Planner, seed: int) -> None:
    planner.state[0] = planner.state[1]
    planner.state[0].luck, planner.state[0].looked_from = seed, -1
    planner.searched[:] = 0
    for row in range(planner.width, len(planner.known) - planner.width, planner.width):
        planner.known[row + 1 : row + planner.width - 1] = UNSEEN


@inline_kernel
def place_of(planner: Planner, x: int, y: int) -> int:
    """The place whose first tile holds this pixel."""
    return (y // TILE + 1) * planner.width + x // TILE + 1


@inline_kernel
def look(planner: Planner, player: Any) -> None:
    """Learn the places whose four tiles are on the screen."""
    state, here = planner.state[0], place_of(planner, player.x, player.y)
    if here == state.looked_from:
        return
    column, row = player.x // TILE + 1, player.y // TILE + 1
    behind, ahead = CENTRE // TILE, (VIEW - CENTRE) // TILE - 1
    first, last = max(column - behind, 0), min(column + ahead, planner.width - 1)
    for y in range(max(row - behind, 0), min(row + ahead + 1, len(planner.known) // planner.width)):
        # After one step, only the rim of the screen is new.
        whole_row = state.looked_from < 0 or y in (row - behind, row + ahead)
        for x in range(first, last + 1, 1 if whole_row else max(last - first, 1)):
            planner.known[y * planner.width + x] = planner.fits[y * planner.width + x]
    state.looked_from = here


@inline_kernel
def is_frontier(planner: Planner, place: int) -> bool:
    known, width = planner.known, planner.width
    return bool((known[place + 1] | known[place - 1] | known[place + width] | known[place - width]) & UNSEEN)


@hot_kernel
def plan(game: Game, planner: Planner, traits: Any) -> None:
    """Make a path to the best target or, if none is near enough, to the edge of the known, or else to the goal.

    As in the authors' agent, a target scores its reach over its distance, and exploring scores 1.
    """
    player, state = game.player[0], planner.state[0]
    heart_reach = traits.heart_reach + traits.hurt_reach * (FULL_HP - player.hp) / FULL_HP
    reaches = (traits.ghost_reach, traits.coin_reach, heart_reach, traits.goal_reach)
    wanted, here = _mark_targets(game, planner, True), place_of(planner, player.x, player.y)
    state.search += 1
    planner.queue[0], planner.searched[here], planner.steps[here] = here, state.search, 0
    head, tail, target, best_score, goal, frontier, least_cost = 0, 1, -1, 1.0, -1, -1, np.inf
    farthest = _farthest(reaches, wanted)
    from_start = _from_start(planner, here)
    while head < tail:
        place = planner.queue[head]
        steps = planner.steps[place]
        head += 1
        no_better_frontier = steps * (1 - abs(traits.outward)) - traits.outward * from_start > least_cost
        if steps * best_score > farthest and (target >= 0 or no_better_frontier):
            break
        found = planner.targets[place] & wanted
        if found:
            for kind in range(len(reaches)):
                if found >> kind & 1 and reaches[kind] > best_score * max(steps, 1):
                    target, best_score = place, reaches[kind] / max(steps, 1)
            goal = place if found >> _GOAL & 1 else goal
            wanted &= ~found
            farthest = _farthest(reaches, wanted)
        if is_frontier(planner, place):
            whim = traits.whim * hash_uniform(
                state.luck, -1 - (place // planner.width // 8 * planner.width + place % planner.width // 8)
            )
            cost = steps + whim - traits.outward * _from_start(planner, place)
            if cost < least_cost:
                frontier, least_cost = place, cost
        for beside in (place + 1, place - 1, place + planner.width, place - planner.width):
            if planner.known[beside] == FREE and planner.searched[beside] != state.search:
                planner.searched[beside], planner.steps[beside], planner.queue[tail] = state.search, steps + 1, beside
                tail += 1
    _mark_targets(game, planner, False)
    state.frontier = frontier if target < 0 else -1
    _trace_back(planner, target if target >= 0 else frontier if frontier >= 0 else goal if goal >= 0 else here)


@inline_kernel
def _farthest(reaches: tuple[float, ...], kinds: int) -> float:
    farthest = 0.0
    for kind in range(len(reaches)):
        if kinds >> kind & 1:
            farthest = max(farthest, reaches[kind])
    return farthest


@inline_kernel
def _from_start(planner: Planner, place: int) -> float:
    state = planner.state[0]
    return length(place % planner.width - 1 - state.start_x // TILE, place // planner.width - 1 - state.start_y // TILE)


@hot_kernel
def _mark_targets(game: Game, planner: Planner, on: bool) -> int:
    """Mark or clear all that has been seen and is still there, and give its kinds. Ghosts move only while in view."""
    player, kinds = game.player[0], 0
    for ghost in game.ghosts:
        if ghost.seen and ghost.hp > 0:
            kinds |= _mark(planner, ghost.x - CENTRE + player.x, ghost.y - CENTRE + player.y, 1 << _GHOST, on)
    for item in game.items:
        if item.seen and item.present:
            kinds |= _mark(planner, item.x, item.y, 1 << (_COIN if item.kind == COINS else _HEART), on)
    if player.goal_distance < np.inf:
        kinds |= _mark(planner, player.goal_x, player.goal_y, 1 << _GOAL, on)
    return kinds


@inline_kernel
def _mark(planner: Planner, x: int, y: int, bit: int, on: bool) -> int:
    last = place_of(planner, x, y)
    if x < 0 or y < 0 or x // TILE + 1 >= planner.width or last >= len(planner.targets):
        return 0
    for place in (last, last - 1, last - planner.width, last - planner.width - 1):
        planner.targets[place] = planner.targets[place] | bit if on else 0
    return bit


@inline_kernel
def _trace_back(planner: Planner, place: int) -> None:
    """Write the path to `place`. It keeps straight on where it can, as people do."""
    state, way, count = planner.state[0], 1, 1
    planner.path[0] = place
    while planner.steps[place] > 1:
        for step in (way, 1, -1, planner.width, -planner.width):
            if planner.searched[place + step] == state.search and planner.steps[place + step] < planner.steps[place]:
                way = step
                break
        place += way
        planner.path[count] = place
        count += 1
    state.steps_left = count
