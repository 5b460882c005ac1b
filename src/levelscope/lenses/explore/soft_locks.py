"""Soft locks: states that a player can get into, and from which the end can no longer be reached."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from levelscope.lenses.explore.finishing import Step, named, step_along, step_for
from levelscope.lenses.explore.obstacles import Reason, why_shut
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import Point
from levelscope.model.understanding import Doubt, describe_doubts
from levelscope.model.workings import Effect
from levelscope.runtime.arrays import Array
from levelscope.runtime.wording import place
from levelscope.space.columns import THIN
from levelscope.space.graph import OPTIMISTIC, distance_between
from levelscope.space.playable import PlayableSpace
from levelscope.space.plays import Plays
from levelscope.space.sight import can_see
from levelscope.space.states import Loss
from levelscope.space.surface import NOWHERE

_LARGEST_CELL = 4  # body heights across, of ground that may lie within one mover or along a rim
_NO_WAY_OUT = "There is no way out."


class SoftLock(NamedTuple):
    """`action`, `name` and `at` are the step that there is no going back from. `area` is the ground left to walk on."""

    action: str
    name: str
    at: Point
    area: float
    is_pit: bool  # No door or key is to blame: the ground has no way out.
    words: str
    paths: tuple[str, ...] = ()  # Where the editor lists the things that are to blame.
    why_unknown: str | None = None  # What might still lead to the end, if anything.


def find_soft_locks(space: PlayableSpace) -> list[SoftLock]:
    """All of them, for a level that can be finished. The sure ones are first, and then the largest.

    It raises TooManyStatesError past the search's limit.
    """
    plays, found = space.plays, list[SoftLock]()
    for loss, area, reason in _traps(plays):
        step = step_for(plays, loss.fired[0]) if loss.fired else _way_in(plays, loss.edge)
        words = f"The end is lost if players {step.words}. {reason.words or _NO_WAY_OUT}"
        doubts = space.suppositions.could_finish(plays, loss.world, int(plays.graph.target[loss.edge]))
        doubts = doubts or list(_races(plays, loss))
        if not (doubts or reason.words):
            doubts = space.near_miss_from(int(plays.moves.targets[plays.moves_like(loss.edge)[0]]))
        paths = (*(plays.triggers[one].path for one in loss.fired if plays.triggers[one].path), *reason.paths)
        found.append(
            SoftLock(
                step.action, step.name, step.at, area, not reason.words, words, paths, describe_doubts(doubts) or None
            )
        )
    return sorted(found, key=lambda lock: (bool(lock.why_unknown), lock.is_pit, -lock.area))


def _traps(plays: Plays) -> Iterator[tuple[Loss, float, Reason]]:
    """The losses that a player lives through. Those that lead to the same ground for the same reason are one."""
    grid, tried, told_of = plays.grid, set[object](), dict[object, Array]()
    for loss in plays.states.losses():
        patch = int(plays.graph.target[loss.edge])
        if (key := (plays.states.place_of[patch], loss.fired, *(part.tobytes() for part in loss.world))) in tried:
            continue
        tried.add(key)
        can_stand = plays.open_patches(loss.world)
        left = (
            plays.spread(loss.world if can_stand[patch] else loss.at_once, patch, OPTIMISTIC).came != NOWHERE
        ) & can_stand
        if not _is_lived_in(plays, loss, left):
            continue
        reason = why_shut(plays, loss.world, patch, is_later=True)
        if not reason.words and grid.is_by_death[left].any():
            continue
        earlier = told_of.get(kind := (loss.fired, reason.words), np.zeros_like(left))
        told_of[kind] = earlier | left
        if not (earlier & left & (grid.areas > 0)).any():
            yield loss, float(grid.areas[left].sum()), reason


def _is_lived_in(plays: Plays, loss: Loss, patches: Array) -> bool:
    """Whether a player is stuck on some ground. To be burnt, drowned or crushed there is to die, which is no lock."""
    grid, area = plays.grid, plays.grid.areas[patches].sum()
    if area <= 2 * grid.node_area or grid.harmful_areas[patches].sum() >= area / 2 or not grid.has_air[patches].any():
        return False
    if area > (_LARGEST_CELL * grid.body.height) ** 2:
        return True
    nodes = np.flatnonzero(grid.nodes_in(patches))
    feet = grid.surface.positions(nodes)
    for mover, now, then in zip(plays.movers, loss.at_once.stops, loss.world.stops, strict=True):
        if now != then and (rest := mover.stops[int(then).bit_length() - 1]):  # A hollow one sweeps through the player.
            low, high = bounds_of(mover.triangles) + rest
            if ((feet >= low) & (feet < high)).all():
                return False
    # A box that only hangs on to a rim has a drop under it.
    is_on_a_mover = grid.surface.flags[nodes] & THIN != 0
    under = np.array([0, grid.body.height / 50, 0])
    return (
        not grid.body.is_box
        or is_on_a_mover.any()
        or any(not can_see(grid.walls, one + under, one - under) for one in feet)
    )


def _races(plays: Plays, loss: Loss) -> Iterator[Doubt]:
    """A loss may need a player to catch something that moves only once, and is set off from afar."""
    graph = plays.graph
    for terms in (graph.terms[loss.edge], graph.patch_terms[graph.source[loss.edge]]):
        for mover in (mover for mover, bits in plays.terms[terms].stops if not bits & loss.world.stops[mover]):
            effects = [(trigger, one) for trigger in plays.triggers for one in trigger.effects if one.mover == mover]
            causes = (
                trigger
                for trigger, one in effects
                if any(loss.world.stops[mover] >> stop & 1 for stop in _targets(one))
            )
            is_near = (distance_between(trigger, plays.movers[mover]) <= plays.grid.body.height for trigger in causes)
            if all(one.afterward == "stays" for _, one in effects) and not any(is_near):
                yield Doubt(f"whether a player can get to the {named(plays, plays.movers[mover])} while it still moves")
                return


def _targets(effect: Effect) -> set[int]:
    return {there for here, there in enumerate(effect.to) if there != here}


def _way_in(plays: Plays, edge: int) -> Step:
    """Of all the places to step off a ledge, the one in its middle says best where it is."""
    moves, grid = plays.moves_like(edge), plays.grid
    places = grid.surface.positions(plays.moves.sources[moves])
    middle = int(np.linalg.norm(places - np.median(places, axis=0), axis=1).argmin())
    at = grid.level.shown(places[middle])
    return step_along(plays, int(moves[middle])) or Step("pass", "door", at, f"go through at {place(at)}")
