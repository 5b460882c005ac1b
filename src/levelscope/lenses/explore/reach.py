"""Whether a player can touch a thing: with an arm, in mid-jump, or by setting it off."""

import numpy as np

from levelscope.model.objects import LevelObject
from levelscope.runtime.arrays import Array
from levelscope.space.jumps import is_in_mid_air
from levelscope.space.leaps import arcs_of
from levelscope.space.navgrid import NavGrid
from levelscope.space.object_index import ObjectIndex
from levelscope.space.playable import PlayableSpace
from levelscope.space.sight import Occluders, can_see, place_beside
from levelscope.space.surface import NOWHERE
from levelscope.space.triggers import nodes_within


def within_reach(grid: NavGrid, occluders: Occluders, patches: Array, index: ObjectIndex, reach: float) -> Array:
    """Which objects a body on these patches can come within `reach` of, with nothing between."""
    pieces = np.split(index.pieces, index.first[1:-1])[: len(index.boxes)]
    return np.array([_can_near(grid, occluders, patches, boxes, reach, grid.body.eye) for boxes in pieces], np.bool_)


def _can_near(grid: NavGrid, occluders: Occluders, patches: Array, boxes: Array, reach: float, eye: float) -> bool:
    return place_beside(grid.surface, occluders, patches, boxes, reach, eye, boxes[0, 0], boxes[0, 2]) != NOWHERE


def is_at_threshold(grid: NavGrid, reached: Array, door: LevelObject) -> bool:
    """A door is reached by standing at its foot, and not by touching it from the street below."""
    body = grid.body
    sill = np.array([[*door.low, door.high[0], door.low[1] + min(door.size[1], body.step), door.high[2]]])
    reach = 0.1 if grid.level.axes.counts_blocks else body.radius + 1.5 * grid.frame.cell
    return _can_near(grid, grid.walls, reached, sill, float(reach), 0.25 * body.height)


def objects_in_reach(space: PlayableSpace, index: ObjectIndex) -> Array:
    """A mask of the level's objects that some play touches."""
    grid, things = space.grid, space.level.objects
    is_open = grid.is_open_ground  # A solid then fills columns that are wider than an arm is long.
    reach = max(0.75 * space.body.height, is_open * grid.frame.cell) + grid.frame.cell / 2
    is_touched = within_reach(grid, grid.walls, space.reached, index, reach)
    used = _places_set_off(space)
    for number in np.flatnonzero(~is_touched).tolist():
        is_used = np.isclose(used, things[number].foot, atol=1e-3).all(axis=1).any()
        is_touched[number] = is_used or _is_touched_in_the_air(space, things[number])
    return is_touched


def _places_set_off(space: PlayableSpace) -> Array:
    """Of the triggers that a player gets to. Those are in reach, though they be set into a wall."""
    if not space.level.workings.triggers:
        return np.empty((0, 3))
    plays, graph = space.plays, space.plays.graph
    terms = np.unique(graph.terms[space.reached[graph.source] & space.reached[graph.target]])
    return np.reshape([plays.triggers[one].at for number in terms for one in plays.terms[number].triggers], (-1, 3))


def _is_touched_in_the_air(space: PlayableSpace, thing: LevelObject) -> bool:
    """By a body that jumps up to it, or that falls through it."""
    grid, body, (low, high) = space.grid, space.body, np.array([thing.low, thing.high])
    if not (
        space.level.axes.has_heights
        and (arc := max(arcs_of(body, grid.frame.cell), key=lambda arc: arc.apex, default=None))
    ):
        return False
    aside = 2 * arc.distance + 2 * body.radius
    nodes = nodes_within(
        grid.surface, low - (aside, body.height + arc.apex, aside), high + np.array([aside, np.inf, aside])
    )
    nodes = nodes[space.reached[grid.surface.patch[nodes]] & ~is_in_mid_air(grid.surface, nodes)]
    feet = grid.surface.positions(nodes)
    nearest = np.clip(feet + np.array([0, body.eye, 0]), low, high)
    runs = np.maximum(np.linalg.norm((nearest - feet)[:, ::2], axis=1) - body.radius - grid.frame.cell, 0)
    rises = low[1] - body.height - feet[:, 1]
    able = np.flatnonzero(arc.highest(runs) >= rises)
    able = able[np.argsort(runs[able], kind="stable")]
    for row in able[np.sort(np.unique(feet[able] // body.radius, axis=0, return_index=True)[1])]:
        eye = feet[row] + (0, body.eye, 0)
        top = eye + np.array([0, max(rises[row], 0), 0])
        over = np.array([nearest[row, 0], max(top[1], nearest[row, 1]), nearest[row, 2]])
        lines = (eye, top), (top, over), (over, nearest[row] + (0, 1e-3 * body.height, 0))
        if all(can_see(grid.walls, *line) for line in lines):
            return True
    return False
