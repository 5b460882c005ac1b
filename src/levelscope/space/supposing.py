"""What a level's doubts could do at most. A fault is certain only if it stands even then."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.level import Level
from levelscope.model.mesh import bounds_of
from levelscope.model.understanding import Doubt
from levelscope.model.workings import MAX_STOPS, Trigger, is_coarse
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.notes import setting
from levelscope.space.air import Air, air_of
from levelscope.space.fittings import solid_spans
from levelscope.space.graph import OPTIMISTIC, Passages, Spread, World, items_of
from levelscope.space.jumps import STEP, TELEPORT, USE, all_moves
from levelscope.space.marks import marks_of
from levelscope.space.navgrid import NavGrid
from levelscope.space.plays import Plays, Supposed
from levelscope.space.states import TooManyStatesError
from levelscope.space.surface import NOWHERE
from levelscope.space.triggers import nodes_within

UNKNOWN_JUMP = Doubt(
    "the player's jump, which is not known",
    remedy="Give " + setting(jump_height=None, jump_distance=None),
    carries="air",
)
_STUNTS = Doubt(
    "the player's wall jumps or dashes, which a skilled player may chain in more ways than were tried",
    remedy="State such a way under [[links]] in the side file",
    carries="air",
)
_FLIGHT = "flight"
_NO_AIMS = np.empty((0, 4))


def doubts_of(level: Level) -> list[Doubt]:
    """Those that may open a way."""
    doubts = [doubt for doubt in level.understanding.doubts if not doubt.withholds]
    for mover in level.workings.movers:
        if mover.standable and len(mover.stops) > MAX_STOPS // 2 and is_coarse(mover.stops, level.body.height):
            offsets = np.array([stop for stop in mover.stops if stop is not None])
            what = f"the {mover.name} at {level.place(mover.at)}, whose path is too long to follow closely"
            doubts.append(
                Doubt(what, mover.at, zone=bounds_of(mover.triangles) + bounds_of(offsets[None]), carries="air")
            )
    if (level.body.wall_jump or level.body.dash) and level.axes.has_heights:
        doubts.append(_STUNTS)
    is_unknown = level.body.physics.jump == "unknown" and level.axes.has_heights
    return [UNKNOWN_JUMP, *doubts] if is_unknown else doubts


def _passages(sources: ArrayLike, targets: ArrayLike, marks: ArrayLike, kinds: ArrayLike, means: ArrayLike) -> Passages:
    fields = np.broadcast_arrays(*(np.asarray(one, np.int64) for one in (sources, targets, marks, kinds, means, 0)))
    return Passages(*fields)


class Suppositions:
    """The plays of a level in which each doubt does the most that it could. `end` is as for Plays."""

    def __init__(self, grid: NavGrid, start: int, end: int | None, doubts: Sequence[Doubt]) -> None:
        self._grid, self._start, self._end, self.doubts = grid, start, end, doubts
        self._first = len(grid.level.workings.triggers)  # The doubts' own triggers come next, in their order.

    @cached_property
    def _air(self) -> Air | None:
        if not any(one.carries == "air" or one.clears is not None for one in self.doubts):
            return None
        grid = self._grid
        solids = {number: one.clears for number, one in enumerate(self.doubts) if one.clears is not None}
        spans = solid_spans(solids, grid.level, grid.frame, grid.body.overhang)
        columns, sets = grid.frame.width * grid.frame.depth, grid.fittings.marks.sets
        return air_of(grid, marks_of(columns, spans.column, spans.low, spans.high, spans.part, sets))

    def _triggers(self) -> Iterator[Trigger]:
        """One for each doubt, then a gate for what each clears, one for flight, and what they set off."""
        origin = (0.0, 0.0, 0.0)
        for number, doubt in enumerate(self.doubts):
            flies = doubt.carries == "air" or doubt.clears is not None
            yield Trigger(
                "suppose",
                doubt.what,
                doubt.at or origin,
                aims=None if doubt.zone is None else _NO_AIMS,
                gives=(f"doubt {number}", _FLIGHT) if flies else (f"doubt {number}",),
                once=True,
                ends=doubt.carries == "anywhere",
            )
        for item in (*(f"doubt {number}" for number in range(len(self.doubts))), _FLIGHT):
            yield Trigger("suppose", item, origin, aims=_NO_AIMS, needs=(item,))
        for number, doubt in enumerate(self.doubts):
            for one in doubt.sets_off:
                effects = tuple(effect._replace(afterward="returns") for effect in one.effects)  # So it closes nothing.
                needs, ends = (*one.needs, f"doubt {number}"), one.ends and self._end is None
                yield replace(one, zone=None, aims=None, needs=needs, uses_up=False, effects=effects, ends=ends)

    def _passages(self) -> Iterator[Passages]:
        surface, body, air = self._grid.surface, self._grid.body, self._air
        yield _passages([], [], 0, STEP, 0)
        aside = max(body.half_sizes) + (1 + body.air_jumps) * body.jump_distance + surface.frame.cell
        margins = np.array([(-aside, -body.height - body.highest_jump, -aside), (aside, body.height, aside)])
        count = len(self._grid.areas)
        for number, doubt in enumerate(self.doubts):
            if doubt.zone is not None:
                patches = np.unique(surface.patch[nodes_within(surface, *(doubt.zone + margins))])
                patches = np.append(patches, count + air.around(self._grid, doubt.zone)) if air else patches
                yield _passages(patches, patches, 0, USE, self._first + number)
        if air is None:
            return
        gates = self._first + len(self.doubts)
        # Leaving out the nodes that are like the one before spares a long sort.
        is_new = np.append(True, (np.diff(surface.patch) != 0) | (np.diff(air.pocket_of) != 0))
        nodes = np.flatnonzero(is_new & (surface.patch >= 0) & (air.pocket_of >= 0))
        keys = surface.patch[nodes].astype(np.int64) * len(air.marks) + air.pocket_of[nodes]
        nodes = nodes[np.unique(keys, return_index=True)[1]]
        ground, pockets = surface.patch[nodes], air.pocket_of[nodes]
        yield _passages(ground, count + pockets, air.marks[pockets], TELEPORT, gates + len(self.doubts))
        yield _passages(count + pockets, ground, surface.marks[nodes], STEP, 0)
        sources, targets = air.openings.T
        kinds = np.where(air.clearing[targets] == NOWHERE, STEP, TELEPORT)
        yield _passages(count + sources, count + targets, air.marks[targets], kinds, gates + air.clearing[targets])

    @cached_property
    def plays(self) -> Plays:
        pockets = len(self._air.marks) if self._air else 0
        supposed = Supposed(tuple(self._triggers()), all_moves(list(self._passages())), pockets)
        return Plays(self._grid, self._start, self._end, supposed=supposed)

    def _taken_over(self, sure: Plays, world: World) -> World:
        """A world of the plays without doubts, as one of these."""
        own, items = self.plays.first.copy(), items_of(self.plays.triggers)
        own.stops[:], own.spent[: self._first] = world.stops, world.spent[: self._first]
        own.items[[items.index(item) for item in items_of(sure.triggers)]] = world.items
        return own

    def _fewest(self, world: World, patch: int, is_enough: Callable[[Spread], bool]) -> list[Doubt] | None:
        """Some doubts that are enough for an optimistic spread, none of which can be left out. None if all are not."""

        def spread_with(numbers: Sequence[int]) -> Spread:
            trial = world.copy()
            trial.spent[self._first : self._first + len(self.doubts)] = True
            trial.spent[[self._first + number for number in numbers]] = False
            return self.plays.spread(trial, patch, OPTIMISTIC)

        if not is_enough(found := spread_with(range(len(self.doubts)))):
            return None
        needed = [number for number in range(len(self.doubts)) if found.fired[self._first + number]]
        needed.sort(key=lambda number: (self.doubts[number].carries == "anywhere", number))  # The boldest go first.
        size = max(len(needed) // 2, 1)
        while size:
            for start in reversed(range(0, len(needed), size)):
                if is_enough(spread_with(fewer := needed[:start] + needed[start + size :])):
                    needed = fewer
            size //= 2
        return [self.doubts[number] for number in needed]

    def could_finish(self, sure: Plays, world: World, patch: int) -> list[Doubt]:
        """The fewest doubts that might let a player finish from a state that cannot without them. None is sure."""
        if not self.doubts:
            return []
        world = self._taken_over(sure, world)
        needed = self._fewest(world, patch, lambda found: found.exit != NOWHERE)
        if needed != []:
            return needed or []
        try:  # Hope takes no account of keys that are used up and doors that shut.
            states = self.plays.states
            if not states.wins(states.logic.after(states.logic.state_of(world), self.plays.rules.automatic)[0], patch):
                return []
        except TooManyStatesError:
            pass
        return self._met(self.plays.spread(world, patch, OPTIMISTIC))

    def could_reach(self, patches: Array, box: Array | None = None) -> list[Doubt]:
        """The fewest doubts that might let a player onto one of some patches, or touch a [low or high, xyz] box."""
        if not self.doubts:
            return []
        if box is not None and self._air:
            patches = np.append(patches, len(self._grid.areas) + self._air.around(self._grid, box))
        boundless = [self._first + n for n, doubt in enumerate(self.doubts) if doubt.carries == "anywhere"]

        def is_enough(found: Spread) -> bool:
            return bool(found.fired[boundless].any() or (found.came[patches] != NOWHERE).any())

        if not is_enough(self.plays.hoped):
            return []
        needed = self._fewest(self.plays.first, self.plays.start_patch, is_enough)
        if needed != [] or not self.plays.reached[patches].any():
            return needed or []
        return self._met(self.plays.hoped)

    def could_leave(self, patch: int) -> list[Doubt]:
        """The fewest doubts that might let a player get from a patch back to the start, or to an exit."""
        if not self.doubts:
            return []
        world, home = self.plays.hoped.world.copy(), self.plays.start_patch
        world.items[:] = [
            0 if item == _FLIGHT or item.startswith("doubt ") else held
            for item, held in zip(items_of(self.plays.triggers), world.items, strict=True)
        ]
        return self._fewest(world, patch, lambda found: found.exit != NOWHERE or found.came[home] != NOWHERE) or []

    def _met(self, hoped: Spread) -> list[Doubt]:
        """The doubts that a spread came upon. If some may be solids, the way was only shut to keep clear of those."""
        met = [doubt for doubt, when in zip(self.doubts, hoped.fired[self._first :], strict=False) if when]
        return [doubt for doubt in met if doubt.blocks is not None] or met
