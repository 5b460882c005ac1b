"""What is in a Doom map and is not followed, each with the most that it could do."""

from collections.abc import Iterator, Sequence

import numpy as np

from levelscope.formats.readers.doom.combat import HIT_POINTS
from levelscope.formats.readers.doom.movers import Planes
from levelscope.formats.readers.doom.resources import boss_actions, has_unread_boss_actions
from levelscope.formats.readers.doom.sectors import Sectors
from levelscope.formats.readers.doom.specials import CONVEYORS, FLOOR_3D, SHAPING, SLOPES, Special
from levelscope.formats.readers.doom.wad import NO_SECTOR, START, DoomMap
from levelscope.model.axes import Z_UP
from levelscope.model.mesh import bounds_of
from levelscope.model.understanding import Doubt
from levelscope.model.workings import Trigger
from levelscope.runtime.arrays import Array

# Doom's own things, those of Boom and ZDoom that only mark a place, and an editor's camera.
_KNOWN_THINGS = {*range(90), 888, *range(2001, 2050), *range(3001, 3007), 5001, 5002, *range(9000, 10_000), 32000}
_KNOWN_THINGS |= set(range(14_000, 14_200))
_SLOPE_THINGS = {9500, 9501, 9502, 9503, 9510, 9511}
_MONSTERS_USE = {1, 4, 10, 88}  # Of Doom's own specials, but for teleporters.
_BY_A_LINK = "If it takes the player somewhere, state that as a link in the side file"
_REACH = np.array([(-68, 0, -68), (68, 0, 68)])


class Doubts:
    def __init__(self, doom_map: DoomMap, shapes: Sectors, planes: Planes) -> None:
        self._map, self._shapes, self._planes = doom_map, shapes, planes

    def all(self, specials: Sequence[tuple[int, Special]], triggers: Sequence[Trigger]) -> tuple[Doubt, ...]:
        others = *self._movers(), *self._dolls(triggers), *self._monsters(triggers)
        return (*self._scripts(specials), *self._shapes_not_read(), *others)

    def _wall(self, line: int) -> Array:
        sides = self._map.sectors_of[line]
        heights = [self._planes.extent(sector) for sector in sides[sides != NO_SECTOR].tolist()] or [(0, 0)]
        return self._shapes.walls(np.array([line]), np.min(heights), np.max(heights))

    def _of_line(self, what: str, line: int) -> str:
        return f"{what} of linedef {line} at {Z_UP.place(self._shapes.middle(line))}"

    def _scripts(self, specials: Sequence[tuple[int, Special]]) -> Iterator[Doubt]:
        for line, special in specials:
            if special.kind == "script":
                zone = bounds_of(self._wall(line)) + _REACH if special.needs_touch else None
                yield Doubt(
                    self._of_line(special.script, line), self._shapes.middle(line), _BY_A_LINK, zone, "anywhere"
                )
        if self._map.has_scripts:
            yield Doubt("its ACS scripts", remedy=_BY_A_LINK, carries="anywhere")
        is_unread = any(not boss.type or boss.special.script for boss in boss_actions(self._map))
        if is_unread or has_unread_boss_actions(self._map):
            yield Doubt("a boss action in its map information", carries="anywhere")
        for thing in self._map.things:
            if thing.has_action or thing.type not in _KNOWN_THINGS:
                at = self._shapes.foot(thing)
                zone = None if thing.has_action else at + _REACH + [[0], [1]] * np.array([0, 128, 0])
                yield Doubt(
                    f"thing {thing.number}, of type {thing.type}, at {Z_UP.place(at)}", at, "", zone, "anywhere"
                )

    def _shapes_not_read(self) -> Iterator[Doubt]:
        doom_map, shapes = self._map, self._shapes
        actions = doom_map.actions if doom_map.has_arguments else []
        for action in actions:
            at = shapes.middle(action.line)
            if action.number in SHAPING:
                what = f"{self._of_line(SHAPING[action.number], action.line)} has a shape that is not read"
                yield Doubt(what, at, withholds="verdict")
            elif action.number == FLOOR_3D:
                low, high = self._planes.extent(int(doom_map.sectors_of[action.line, 0]))
                for sector in self._planes.tagged[action.args[0]]:
                    if len(slab := shapes.prism(sector, low, high)):
                        what = f"the 3D floor in sector {sector}"
                        yield Doubt(what, at, _BY_A_LINK, bounds_of(slab), "air", blocks=slab)
        is_sloped = any(one.number in SLOPES for one in actions) or any(
            one.type in _SLOPE_THINGS for one in doom_map.things
        )
        if is_sloped or doom_map.has_slopes:
            yield Doubt("its slopes", carries="air")
        for line in np.flatnonzero(doom_map.is_walkable).tolist():
            wall, what = self._wall(line), self._of_line("the walkable middle texture", line)
            yield Doubt(what, shapes.middle(line), _BY_A_LINK, bounds_of(wall), "air", blocks=wall)
        for line in shapes.stray_lines():
            what = self._of_line("the self-referencing sector", line)
            yield Doubt(what, shapes.middle(line), _BY_A_LINK, bounds_of(self._wall(line)), "air")

    def _movers(self) -> Iterator[Doubt]:
        for sector, why in self._planes.unsure.items():
            low, high = self._planes.extent(sector)
            if len(room := self._shapes.prism(sector, low - 512, high + 512)):
                x, _, z = bounds_of(room).mean(axis=0).tolist()
                what = f"sector {sector} at {Z_UP.place((x, low, z))}, {why}"
                yield Doubt(what, (x, low, z), zone=bounds_of(room), clears=room)

    def _dolls(self, triggers: Sequence[Trigger]) -> Iterator[Doubt]:
        """Each start but the last makes a double of the player, which a conveyor or a blast can push over lines."""
        if len(starts := self._shapes.things(START)) < 2:
            return
        *dolls, player = starts
        played_in = self._planes.joined_to(self._shapes.at(player.x, player.y))
        numbers = {action.number for action in self._map.actions}
        has_conveyors = bool(numbers & ({223} if self._map.has_arguments else CONVEYORS))
        within_reach = tuple(
            trigger
            for trigger in triggers
            if trigger.zone is not None
            and (has_conveyors or self._shapes.at(trigger.at[0], -trigger.at[2]) not in played_in)
        )
        if within_reach:
            at = self._shapes.foot(dolls[0])
            yield Doubt(f"the voodoo doll, thing {dolls[0].number} at {Z_UP.place(at)}", at, sets_off=within_reach)

    def _monsters(self, triggers: Sequence[Trigger]) -> Iterator[Doubt]:
        """They open plain doors and set off some lifts, also from a side that the player cannot get to."""
        lines = {f"linedef {one.line}": one.line for one in self._map.actions if one.number in _MONSTERS_USE}
        if self._map.has_arguments or not lines:
            return
        roamed = set[int]()
        for thing in self._shapes.things(*HIT_POINTS):
            if (sector := self._shapes.at(thing.x, thing.y)) not in roamed:
                roamed |= self._planes.joined_to(sector)
        used = tuple(
            one for one in triggers if one.path in lines and self._map.sectors_of[lines[one.path], 0] in roamed
        )
        if used:
            yield Doubt("its monsters, which may open a door or set off a lift", sets_off=used)
