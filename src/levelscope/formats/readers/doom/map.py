"""A Doom map as a Level, for one player on skill 4."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.readers.doom import wad
from levelscope.formats.readers.doom.combat import combat_of
from levelscope.formats.readers.doom.doubts import Doubts
from levelscope.formats.readers.doom.movers import Order, Plane, Planes
from levelscope.formats.readers.doom.resources import boss_actions
from levelscope.formats.readers.doom.sectors import Sectors
from levelscope.formats.readers.doom.specials import (
    ANY_KEY,
    CARDS_AND_SKULLS,
    CEILING,
    DOOR,
    FLOOR,
    Special,
    special_of,
)
from levelscope.formats.readers.doom.wad import DoomMap, Thing
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import Format, first_bytes
from levelscope.model.axes import Z_UP
from levelscope.model.body import Body, Physics
from levelscope.model.level import Level
from levelscope.model.mesh import Mesh, Part, colour_for
from levelscope.model.objects import LevelObject, Point, point
from levelscope.model.shapes import placed_shape
from levelscope.model.understanding import Dangling, Understanding
from levelscope.model.workings import Trigger, Volume, Workings
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.wording import listed

# At a run of 16.7 units a tic it goes 116 units while it sinks by one step, and it is 32 wide.
DOOM_PLAYER = Body(
    height=56, radius=16, step=24, speed=583, jump_distance=148, physics=Physics(is_box=True, jump="fixed")
)
_USE_RANGE, _SHOT_RANGE = 68, 2048  # A use reaches 64, and a place to stand may be half a cell off.
_TELEPORT_ENDS = (14, 9043, 9044)
_KEYS = dict(zip((13, 5, 6, 38, 40, 39), CARDS_AND_SKULLS, strict=True))
_PRIZES = {2001: "shotgun", 82: "super shotgun", 2002: "chaingun", 2003: "rocket launcher", 2004: "plasma gun"}
_PRIZES |= {2005: "chainsaw", 2006: "BFG", 8: "backpack", 2013: "soul sphere", 83: "megasphere", 2018: "green armour"}
_PRIZES |= {2019: "blue armour", 2022: "invulnerability", 2023: "berserk", 2024: "invisibility", 2025: "radiation suit"}
_PRIZES |= {2026: "computer map", 2045: "light goggles"}
_OBSTACLES = {*range(25, 34), *range(35, 38), *range(41, 58), 70, *range(73, 79), 85, 86, 2028}
_BIG_TREE = 54
_HARMFUL, _HEXEN_HARMFUL = {4, 5, 7, 11, 16}, {68, 69, 71, 75, 80, 82, 83, 84, 85, 115, 116}
_SECRET, _OPENS_LATE = 9, 14
_ENDS_THE_MAP = 11
_CLOSET_SECTORS = 12


def read(path: Path, options: ReadOptions) -> Level:
    names = wad.map_names(path)
    if not names:
        raise InputError("it holds no map")
    if options.markup.scale not in (None, 1) or options.markup.up == "y":
        raise InputError("a Doom map has its own units and axes, so leave out scale and up")
    doom_map = wad.read_map(path, (options.entry or 1) - 1)
    with naming(doom_map.name):
        level = _Builder(doom_map).level()
    if len(names) > 1 and options.entry is None:
        level.remarks += (f"This is the first of its maps: {listed(names)}. Pick another as {path.name}#{names[1]}.",)
    return replace(level, entry=doom_map.name if len(names) > 1 else "")


class _Builder:
    def __init__(self, doom_map: DoomMap) -> None:
        self._shapes = Sectors(doom_map)
        if (undone := self._shapes.with_self_references_undone()) is not doom_map:
            doom_map, self._shapes = undone, Sectors(undone)
        self._map, self._planes = doom_map, Planes(doom_map, DOOM_PLAYER.height)
        self._things, self._foot = self._shapes.things, self._shapes.foot
        specials = ((one.line, special_of(one, has_arguments=doom_map.has_arguments)) for one in doom_map.actions)
        self._specials = [
            (line, special) for line, special in specials if special and doom_map.sectors_of[line, 0] != wad.NO_SECTOR
        ]
        used_up = {line for line, special in self._specials if special.activation != wad.WALK and not special.repeats}
        self._use_catchers = np.array(
            sorted({one.line for one in doom_map.actions if not one.passes_use} - used_up), np.int64
        )
        bosses = boss_actions(doom_map)
        self._bosses = [(name, special, things) for kind, name, special in bosses if (things := self._things(kind))]
        lowest_bits, self._first_kind = (0xFF, 64) if doom_map.has_arguments else (0x1F, 0)
        self._sector_kinds = doom_map.sector_specials & lowest_bits
        late = np.flatnonzero(self._sector_kinds == self._first_kind + _OPENS_LATE).tolist()
        self._timed = [Order(sector, DOOR.motions[0], False) for sector in late]
        self._names: dict[Plane, str] = {order.plane: "door" for order in self._timed}
        lines = [self._timed]
        for line, special in [*self._specials, *((None, special) for _, special, _ in self._bosses)]:
            lines.append(self._planes.orders(special, line) if special.activation != wad.MONSTER else [])
            for order in lines[-1]:
                if special.keys or order.plane not in self._names:
                    self._names[order.plane] = _name_of(order, special)
        self._planes.settle(lines)
        self._extents = np.array([self._planes.extent(sector) for sector in range(len(doom_map.heights))])

    def level(self) -> Level:
        movers = tuple(self._planes.movers(self._shapes, self._names))
        triggers = (*self._line_triggers(), *self._key_triggers(), *self._boss_triggers(), *self._sector_triggers())
        parts = [*self._shapes.surfaces(self._extents, DOOM_PLAYER.height), *self._obstacles(), *self._movers_at_rest()]
        starts = self._things(wad.START) or self._things(wad.DEATHMATCH_START)[:1]
        exits = sorted((one for one in triggers if one.ends), key=lambda one: one.name != "exit")
        is_harmful = np.isin(self._sector_kinds, list(_HEXEN_HARMFUL if self._map.has_arguments else _HARMFUL))
        is_harmful |= self._map.sector_specials & (0x300 if self._map.has_arguments else 0x60) != 0
        is_harmful[[sector for (sector, _), name in self._names.items() if name == "crusher"]] = True
        harm = [
            self._shapes.floor(sector, self._extents[sector, FLOOR]) for sector in np.flatnonzero(is_harmful).tolist()
        ]
        volumes = tuple(Volume("harm", triangles) for triangles in harm if len(triangles))
        doubts = Doubts(self._map, self._shapes, self._planes).all(self._specials, triggers)
        return replace(
            Level.of_mesh("doom", Mesh(tuple(parts)), DOOM_PLAYER, Z_UP),
            objects=tuple(self._objects()),
            combat=combat_of(self._shapes),
            start=self._foot(starts[-1]) if starts else None,
            end=exits[0].at if exits else None,
            workings=Workings(movers, triggers, volumes),
            understanding=Understanding(doubts=doubts, dangling=tuple(self._dangling())),
            details={"lines": len(self._map.ends), "sectors": len(self._map.heights), "things": len(self._map.things)},
        )

    def _dangling(self) -> Iterator[Dangling]:
        """One for each tag."""
        lost: dict[int, Dangling] = {}
        for line, special in self._specials:
            if not special.tag or special.kind in ("exit", "script") or special.activation == wad.MONSTER:
                continue
            at = self._shapes.middle(line)
            lead = f"Linedef {line} at {Z_UP.place(at)} has the tag {special.tag}"
            if special.kind.endswith("teleport") and self._far_end(special, line) is None:
                lost.setdefault(special.tag, Dangling(f"{lead}, which no teleporter's destination has.", at))
            elif special.kind != "line teleport" and not self._planes.sectors_of(special):
                lost.setdefault(special.tag, Dangling(f"{lead}, which no sector has.", at))
        return iter(lost.values())

    def _objects(self) -> Iterator[LevelObject]:
        counts = Counter[str]()
        for thing in self._things(*_KEYS, *_PRIZES):
            kind, foot = _KEYS.get(thing.type) or _PRIZES[thing.type], np.array(self._foot(thing))
            counts[kind] += 1
            name = kind if counts[kind] == 1 else f"{kind} ({counts[kind]})"
            sector = self._shapes.at(thing.x, thing.y)
            low = foot - (10, foot[1] - self._extents[sector, FLOOR], 10)
            use = "secret" if self._is_secret(sector) else "pickup"
            yield replace(
                LevelObject.named(name, low, foot + np.array([10, 24, 10])), path=f"thing {thing.number}", use=use
            )

    def _is_secret(self, sector: int) -> bool:
        if self._map.has_arguments:
            return bool(self._map.sector_specials[sector] & 0x400)
        return bool(self._sector_kinds[sector] == _SECRET or self._map.sector_specials[sector] & 0x80)

    def _obstacles(self) -> Iterator[Part]:
        """Pillars, trees and lamps are as high as their rooms, as in the first engine. Barrels can be shot away."""
        for thing in self._things(*_OBSTACLES):
            (floor, ceiling), side = (
                self._extents[self._shapes.at(thing.x, thing.y)],
                64 if thing.type == _BIG_TREE else 32,
            )
            box = placed_shape("box", (thing.x, floor, -thing.y), (side, ceiling - floor, side))
            yield Part("obstacle", box, opaque=False, standable=False, is_clip=True, filled=True)

    def _movers_at_rest(self) -> Iterator[Part]:
        for sector, plane in self._planes.stops:
            low, high = sorted((self._extents[sector, plane], self._map.heights[sector, plane]))
            if low < high and len(triangles := self._shapes.prism(sector, low, high)):
                name = self._names[sector, plane]
                yield Part(name, triangles, solid=False, colour=colour_for(name), filled=True)

    def _line_triggers(self) -> Iterator[Trigger]:
        for line, special in self._specials:
            orders = self._planes.orders(special, line)
            effects, sends_to = self._planes.effects(orders), self._far_end(special, line)
            if special.activation == wad.MONSTER or not (effects or sends_to or special.kind == "exit"):
                continue
            action, name = {wad.WALK: ("cross", "line"), wad.USE: ("press", "switch"), wad.SHOOT: ("shoot", "wall")}[
                special.activation
            ]
            if special.kind == "exit":
                action, name = "finish", "secret exit" if self._is_secret_exit(line) else "exit"
            elif sends_to:
                action, name = "teleport", "teleporter"
            elif special.activation == wad.USE and self._map.sectors_of[line, 1] in {order.sector for order in orders}:
                plane = next(order.plane for order in orders if order.sector == self._map.sectors_of[line, 1])
                if plane[1] == CEILING or self._names[plane] == "lift":
                    action, name = "open" if plane[1] == CEILING else "call", self._names[plane]
            yield Trigger(
                action,
                name,
                self._shapes.middle(line),
                **self._way_to_set_off(line, special),
                needs=special.keys,
                effects=effects,
                once=not special.repeats,
                sends_to=sends_to,
                is_forced=bool(sends_to and special.repeats and special.activation == wad.WALK and not special.keys),
                ends=special.kind == "exit",
                path=f"linedef {line}",
            )

    def _is_secret_exit(self, line: int) -> bool:
        secret = (244,) if self._map.has_arguments else (51, 124, 198)
        return any(action.line == line and action.number in secret for action in self._map.actions)

    def _way_to_set_off(self, line: int, special: Special) -> dict[str, Any]:
        (start, end), sides = self._map.ends[line] * (1, -1), self._map.sectors_of[line]
        facing = float(start[1] - end[1]), float(end[0] - start[0])
        if special.activation == wad.WALK:
            extents = self._extents[sides[sides != wad.NO_SECTOR]]
            zone = self._shapes.walls(np.array([line]), extents.min(), extents.max())
            return {
                "zone": zone,
                "is_tripwire": True,
                "facing": facing if special.kind.endswith("teleport") else (0, 0),
            }
        is_shot = special.activation == wad.SHOOT
        count = 1 if is_shot else math.ceil(math.dist(start, end) / 24) or 1
        x, z = (start + np.outer((np.arange(count) + 0.5) / count, end - start)).T
        floor, ceiling = self._extents[sides[0]]
        aims = np.stack([x, 0 * x + floor + 1, 0 * x + max(ceiling - 1, floor + 1), z], axis=1)
        if is_shot:
            return {"aims": aims, "reach": _SHOT_RANGE}
        facing = (0, 0) if special.works_from_behind else facing
        return {"aims": aims, "reach": _USE_RANGE, "facing": facing, "screens": self._screens(line)}

    def _screens(self, line: int) -> Array:
        """The lines nearby that have a special, since the first that a use meets takes it."""
        own, others = self._map.ends[line], self._map.ends[self._use_catchers[self._use_catchers != line]]
        is_near = (others.max(axis=1) >= own.min(axis=0) - _USE_RANGE) & (
            others.min(axis=1) <= own.max(axis=0) + _USE_RANGE
        )
        others, (along_x, along_y) = others[is_near.all(axis=1)], (own[1] - own[0]) / (math.dist(*own) or 1)
        apart = abs((others - own[0]) @ (along_y, -along_x)).max(axis=1)
        # A player can squeeze past one that is just over their radius away, though no place to stand may lie there.
        return np.asarray(others[(apart < DOOM_PLAYER.radius) | (apart > 2 * DOOM_PLAYER.radius)] * (1, -1))

    def _far_end(self, special: Special, line: int) -> Point | None:
        """It is as high as its floor can be, so that a player arrives on that floor wherever it is."""
        if special.kind == "line teleport":
            twins = [one for one in np.flatnonzero(self._map.line_ids == special.tag) if one != line]
            spots = [Thing(0, *self._map.ends[twin].mean(axis=0)) for twin in twins]
        elif special.kind == "teleport" and (special.tag or special.thing_id):
            spots = [one for one in self._things(*_TELEPORT_ENDS) if special.thing_id in (0, one.id)]
            if special.tag:
                sectors = self._planes.sectors_of(special)
                spots = [one for sector in sectors for one in spots if self._shapes.at(one.x, one.y) == sector]
        else:
            return None
        if not spots:
            return None
        x, floor, z = self._foot(spots[0])
        return x, self._planes.stops.get((self._shapes.at(x, -z), FLOOR), [floor])[-1], z

    def _key_triggers(self) -> Iterator[Trigger]:
        for thing in self._things(*_KEYS):
            name, foot = _KEYS[thing.type], self._foot(thing)
            yield Trigger(
                "take",
                f"{name.split()[0]} key",
                foot,
                zone=placed_shape("box", foot, (40, 8, 40)),
                carried_by=self._planes.numbers.get((self._shapes.at(thing.x, thing.y), FLOOR)),
                gives=(name, f"{name.split()[0]} key", ANY_KEY),
                path=f"thing {thing.number}",
            )

    def _boss_triggers(self) -> Iterator[Trigger]:
        for name, special, things in self._bosses:
            for thing in things:
                places = np.array([self._foot(thing), *self._teleports_of(thing)])
                aims = places[:, [0, 1, 1, 2]] + (0, 8, 100, 0)
                yield Trigger("kill", name, self._foot(thing), aims=aims, reach=_SHOT_RANGE, gives=(f"dead {name}",))
            effects, ends = self._planes.effects(self._planes.orders(special)), special.kind == "exit"
            needs = (f"dead {name}",) * len(things)
            yield Trigger(
                "finish" if ends else "kill",
                f"last {name}",
                self._foot(things[0]),
                needs=needs,
                effects=effects,
                ends=ends,
            )

    def _teleports_of(self, monster: Thing) -> Iterator[Point]:
        """Where a monster that waits in a closet may come out."""
        room = self._planes.joined_to(self._shapes.at(monster.x, monster.y))
        for line, special in self._specials:
            is_its_own = special.activation in (wad.WALK, wad.MONSTER) and self._map.sectors_of[line, 0] in room
            if is_its_own and len(room) <= _CLOSET_SECTORS and (far_end := self._far_end(special, line)):
                yield far_end

    def _sector_triggers(self) -> Iterator[Trigger]:
        if effects := self._planes.effects(self._timed):
            yield Trigger("wait", "door that opens after five minutes", (0, 0, 0), effects=effects)
        for sector in np.flatnonzero(self._sector_kinds == self._first_kind + _ENDS_THE_MAP).tolist():
            if len(floor := self._shapes.floor(sector, self._map.heights[sector, FLOOR])):
                middles = floor.mean(axis=1)  # It ends the map only once it has hurt enough, so it bars no way.
                yield Trigger(
                    "finish",
                    "exit",
                    point(middles[0]),
                    aims=middles[:, [0, 1, 1, 2]] + (0, 1, 8, 0),
                    reach=32,
                    ends=True,
                )


def _name_of(order: Order, special: Special) -> str:
    if special.kind == "stairs":
        return "stairs"
    if order.motion.plane == FLOOR:
        return "floor" if order.motion.afterward == "stays" else "lift"
    if order.motion.afterward == "keeps moving":
        return "crusher"
    return f"{special.keys[0].split()[0]} door" if len(special.keys) == 1 and special.keys != (ANY_KEY,) else "door"


def _is_wad(path: Path) -> bool:
    return first_bytes(path, 4) in (b"IWAD", b"PWAD")


DOOM = Format("doom", (".wad",), read, _is_wad, entries=wad.map_names, up=None, body=DOOM_PLAYER, is_an_editors=True)
FORMATS = [DOOM]
