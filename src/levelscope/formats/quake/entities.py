"""What Quake's entities do: doors, lifts, trains, buttons, triggers, keys and teleporters, as a level's workings."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from levelscope.formats.quake.brushes import Entity
from levelscope.model.axes import LevelAxes
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import Point, point
from levelscope.model.shapes import boxes
from levelscope.model.workings import Afterward, Effect, Mover, Trigger, Volume, Workings, along, sent_to
from levelscope.runtime.arrays import Array

KEYS = {"item_key1": "silver key", "item_key2": "gold key"}
FIXED = {"worldspawn", "func_group", "func_wall", "func_episodegate", "func_bossgate"}
FEET = np.array([0, -24.0, 0])  # from an origin
_SHOT_RANGE, _STOP_SPACING = 2048, 48
_GRAVITY, _DEADLY = 800, 50
_HERE: Point = (0.0, 0.0, 0.0)
_RELAYS = {"trigger_relay", "trigger_once", "trigger_multiple", "trigger_secret", "func_button"}
_KNOWN = {*FIXED, "func_train", "trigger_monsterjump", "trigger_setskill", "trigger_onlyregistered", "trigger_push"}


@dataclass
class _Result:
    """All that follows from firing a name."""

    effects: list[Effect] = field(default_factory=list)
    gives: list[str] = field(default_factory=list)


def origin_of(entity: Entity) -> Array:
    return LevelAxes.Z_UP.inward(entity.numbers("origin", (0, 0, 0)))


def is_solid(entity: Entity) -> bool:
    return (
        bool(entity.brushes)
        and not entity.kind.startswith("trigger")
        and not entity.kind.endswith(("illusionary", "ladder"))
    )


def _solid(entity: Entity) -> Array:
    return np.concatenate([brush.triangles for brush in entity.brushes])


def _box(bounds: Array, aside: float = 0, above: float = 0) -> Array:
    margin = np.array([aside, above, aside])
    return boxes((bounds[0] - margin)[None], (bounds[1] + margin)[None])


def _foot(bounds: Array) -> Point:
    return point(np.round([bounds[:, 0].mean(), bounds[0, 1], bounds[:, 2].mean()], 3))


def _direction(entity: Entity) -> Array:
    pitch, yaw, _ = entity.numbers("angles", (0, entity.number("angle"), 0))
    if pitch == 0 and yaw in (-1, -2):
        return np.array([0, 1.0 if yaw == -1 else -1.0, 0])
    pitch, yaw = math.radians(pitch), math.radians(yaw)
    return np.array([math.cos(pitch) * math.cos(yaw), -math.sin(pitch), -math.cos(pitch) * math.sin(yaw)]).round(9)


class Wires:
    """`dropped` gives where an item at a place comes to rest."""

    def __init__(self, entities: list[Entity], dropped: Callable[[Array], Array]) -> None:
        self._entities, self._dropped = entities, dropped
        self._bounds = {one: bounds_of(_solid(one)) for one in entities if one.brushes}
        self._named = defaultdict[str, list[Entity]](list)
        for entity in entities:
            if name := entity.keys.get("targetname"):
                self._named[name].append(entity)
        self._doors = self._linked_doors()
        doomed = {victim for one in entities for victim in self._named.get(one.keys.get("killtarget", ""), [])}
        self.movers = {one: mover for one in entities if is_solid(one) and (mover := self._mover(one, one in doomed))}
        self._numbers = {entity: number for number, entity in enumerate(self.movers)}
        self._unknowns: list[str] = []

    def workings(self) -> Workings:
        triggers = tuple(trigger for entity in self._entities for trigger in self._triggers(entity))
        return Workings(tuple(self.movers.values()), triggers, tuple(self._volumes()), tuple(self._unknowns))

    def deadly_zones(self) -> Iterator[Array]:
        for entity, bounds in self._bounds.items():
            if entity.kind == "trigger_hurt" and entity.number("dmg") >= _DEADLY and "targetname" not in entity.keys:
                yield _box(bounds)

    def _volumes(self) -> Iterator[Volume]:
        for entity, bounds in self._bounds.items():
            if entity.kind == "trigger_hurt":
                yield Volume("harm", _box(bounds, above=24))
            elif entity.kind.endswith("ladder"):
                yield Volume("ladder", _box(bounds))
            elif entity.kind == "trigger_push":
                _, rise, _ = _direction(entity) * 10 * entity.number("speed", 1000)
                if rise > 0:  # Its wind lifts a body as a ladder would, and throws it higher.
                    yield Volume("ladder", _box(bounds + np.outer((0, min(rise, 2000) ** 2 / 2 / _GRAVITY), (0, 1, 0))))
                self._doubt("the wind", entity)

    def _doubt(self, what: str, entity: Entity) -> None:
        self._unknowns.append(f"{what} at {LevelAxes.Z_UP.place(self._place_of(entity))}")

    def _place_of(self, entity: Entity) -> Point:
        return _foot(self._bounds[entity]) if entity.brushes else point(origin_of(entity) + FEET)

    # Movers

    def _linked_doors(self) -> dict[Entity, list[Entity]]:
        """Doors that touch open as one. Each has the list of them all."""
        doors = [entity for entity in self._bounds if entity.kind == "func_door"]
        teams = {door: [door] for door in doors}
        linking = [door for door in doors if not door.has_flag(4)]
        low, high = np.reshape([self._bounds[door] for door in linking], (-1, 2, 3)).swapaxes(0, 1)
        for number, door in enumerate(linking):
            for other in np.flatnonzero(((low <= high[number]) & (high >= low[number])).all(axis=1)):
                team = list(dict.fromkeys(teams[door] + teams[linking[other]]))
                teams |= dict.fromkeys(team, team)
        return teams

    def _mover(self, entity: Entity, is_doomed: bool) -> Mover | None:
        kind, bounds, way = entity.kind, self._bounds[entity], _direction(entity)
        size, name, rest = bounds[1] - bounds[0], "door", 0
        stops: tuple[Point | None, ...]
        if kind == "func_door":
            stops = (_HERE, point(way * (abs(way) @ size - entity.number("lip", 8))))
            stops = stops[::-1] if entity.has_flag(1) else stops
            name = f"{key.split()[0]} door" if (key := self._key_of(entity)) else name
        elif kind == "func_door_secret":
            aside = (
                np.array([0, -1.0, 0])
                if entity.has_flag(4)
                else np.cross(way, (0, 1, 0)) * (-1 if entity.has_flag(2) else 1)
            )
            first = aside * entity.number("t_width", abs(aside @ size))
            stops, name = (
                (_HERE, point(first), point(first + way * entity.number("t_length", abs(way @ size)))),
                "secret door",
            )
        elif kind == "func_button":
            stops, name = (_HERE, point(way * (abs(way) @ size - entity.number("lip", 4)))), "button"
        elif kind == "func_plat":
            stops = along(np.array([(0, -entity.number("height", size[1] - 8), 0), _HERE]), _STOP_SPACING)
            name, rest = "lift", len(stops) - 1 if "targetname" in entity.keys else 0
        elif kind == "func_train" and len(corners := self._track(entity)):
            least = LevelAxes.Z_UP.inward(LevelAxes.Z_UP.bounds(bounds)[0])
            stops, name = along(corners - least, _STOP_SPACING), "train"
        elif is_doomed or (kind not in FIXED and not kind.startswith("func_detail") and kind.startswith("func_")):
            stops, name = (_HERE,), "wall"
        else:
            return None
        stops += (None,) if is_doomed or name == "wall" else ()
        is_running = name == "train" and "targetname" not in entity.keys and not is_doomed
        return Mover(name, _foot(bounds + np.array(stops[rest])), _solid(entity), stops, rest, is_running)

    def _track(self, train: Entity) -> Array:
        """The corners that a train goes through, until it stops for good or comes round again."""
        corners, entity = list[Entity](), train
        while following := self._named.get(entity.keys.get("target", "")):
            entity = following[0]
            corners.append(entity)
            if entity in corners[:-1] or (entity.number("wait") < 0 and len(corners) > 1):
                break
        return np.reshape([origin_of(corner) for corner in corners], (-1, 3))

    def _key_of(self, door: Entity) -> str:
        team = self._doors[door]
        return (
            "gold key"
            if any(one.has_flag(8) for one in team)
            else "silver key"
            if any(one.has_flag(16) for one in team)
            else ""
        )

    def _effect(self, entity: Entity, stop: int, afterward: Afterward) -> Effect:
        return Effect(self._numbers[entity], sent_to(stop, self.movers[entity]), afterward)

    # What firing a name does

    def _fired_by(
        self, entity: Entity, repeats: bool, result: _Result | None = None, seen: set[Entity] | None = None
    ) -> _Result:
        result, seen = result or _Result(), seen or {entity}
        for victim in self._named.get(entity.keys.get("killtarget", ""), []):
            if victim in self.movers:
                result.effects.append(self._effect(victim, len(self.movers[victim].stops) - 1, "stays"))
        for target in self._named.get(entity.keys.get("target", ""), []):
            self._use(target, repeats, result, seen)
        return result

    def _use(self, entity: Entity, repeats: bool, result: _Result, seen: set[Entity]) -> None:
        kind, mover = entity.kind, self.movers.get(entity)
        if kind in ("trigger_counter", "trigger_teleport"):
            result.gives += [self._item_of(entity)] * (self._count_of(entity) if repeats else 1)
        if entity in seen:
            return
        seen.add(entity)
        if kind == "func_door" and mover:
            for door in self._doors[entity]:
                seen.add(door)
                stays = door.number("wait") < 0 or bool(self._key_of(door))
                effect = self._effect(door, 1, "stays" if stays else "returns")
                if door.has_flag(32):  # It toggles. What can be set off again and again leaves it as the player wants.
                    effect = effect._replace(
                        to=(1, 0, *effect.to[2:]),
                        afterward="returns" if repeats and not self._key_of(door) else "stays",
                    )
                result.effects.append(effect)
                self._fired_by(door, repeats and not stays, result, seen)
        elif kind == "func_door_secret" and mover:
            result.effects.append(
                self._effect(entity, 2, "stays" if entity.has_flag(1) or entity.number("wait") < 0 else "returns")
            )
            self._fired_by(entity, repeats, result, seen)
        elif kind == "func_plat" and mover:
            result.effects.append(self._effect(entity, 0, "stays"))
        elif kind == "func_train" and mover:
            track = self._track(entity)
            is_loop = len(np.unique(track, axis=0)) < len(track)
            result.effects.append(
                self._effect(entity, len(list(filter(None, mover.stops))) - 1, "keeps moving" if is_loop else "stays")
            )
        elif kind in _RELAYS:
            if mover:
                result.effects.append(self._effect(entity, 1, "stays" if entity.number("wait") < 0 else "returns"))
            self._fired_by(entity, repeats, result, seen)

    def _item_of(self, entity: Entity) -> str:
        what = "counter" if entity.kind == "trigger_counter" else "signal to the teleporter"
        return f"{what} {entity.keys['targetname']} (line {entity.line})"

    def _count_of(self, entity: Entity) -> int:
        return min(int(entity.number("count", 2)), 1000) if entity.kind == "trigger_counter" else 1

    # Triggers

    def _triggers(self, entity: Entity) -> Iterator[Trigger]:
        kind, keys = entity.kind, entity.keys
        if kind == "trigger_counter" and "targetname" in keys:
            needs = (self._item_of(entity),) * self._count_of(entity)
            yield from self._doing(
                Trigger("count", "counter", self._place_of(entity), needs=needs), self._fired_by(entity, False)
            )
        elif kind.startswith(("item_", "weapon_")):
            foot = self._dropped(origin_of(entity))
            carrier, offset = self._mover_under(foot)
            zone = _box(foot - offset + np.outer((0, 56), (0, 1, 0)), 31)
            trigger = Trigger("take", name_of(entity), point(foot), zone, carried_by=carrier)
            result = self._fired_by(entity, False)
            result.gives += [KEYS[kind]] if kind in KEYS else []
            yield from self._doing(trigger, result)
        elif kind in ("monster_boss", "monster_oldone"):
            self._doubt("the boss", entity)
        elif kind.startswith(("monster_", "misc_explobox")):
            yield from self._doing(self._fight(entity), self._fired_by(entity, False))
        elif entity.brushes:
            yield from self._brush_triggers(entity, self._bounds[entity])

    def _mover_under(self, foot: Array) -> tuple[int | None, Point]:
        """The number of the mover that an item rests on, and that mover's first offset."""
        for entity, mover in self.movers.items():
            offset = mover.stops[mover.rest] or _HERE
            low, high = self._bounds[entity] + offset
            if abs(high[1] - foot[1]) < 1 and (abs(np.clip(foot, low, high) - foot) < 16).all():
                return self._numbers[entity], offset
        return None, _HERE

    def _doing(self, trigger: Trigger, result: _Result) -> Iterator[Trigger]:
        if result.effects or result.gives:
            yield replace(trigger, effects=tuple(dict.fromkeys(result.effects)), gives=tuple(result.gives))

    def _shot(self, action: str, name: str, bounds: Array) -> Trigger:
        """It is aimed at just outside the middle of each face, since a solid one would hide its own middle."""
        middle, half = bounds.mean(axis=0), (bounds[1] - bounds[0]) / 2 + 1
        aims = np.concatenate([middle + np.diag(half), middle - np.diag(half)])[:, [0, 1, 1, 2]]
        return Trigger(action, name, _foot(bounds), aims=aims[1:2] if action == "kill" else aims, reach=_SHOT_RANGE)

    def _fight(self, monster: Entity) -> Trigger:
        """A monster that waits in a teleporter is fought at the far end, once that has been set off."""
        origin, size, name = origin_of(monster), np.array([(-16, -24, -16), (16, 40, 16)]), name_of(monster)
        for entity, (low, high) in self._bounds.items():
            is_in_it = (origin + 2 * size[1] >= low).all() and (origin + 2 * size[0] <= high).all()
            if entity.kind == "trigger_teleport" and is_in_it and (far_end := self._far_end(entity)) is not None:
                needs = (self._item_of(entity),) if "targetname" in entity.keys else ()
                return replace(self._shot("kill", name, far_end - FEET + size), needs=needs)
        return self._shot("kill", name, origin + size)

    def _far_end(self, teleporter: Entity) -> Array | None:
        ends = self._named.get(teleporter.keys.get("target", ""), [])
        return origin_of(ends[0]) + FEET + (0, 27 * (ends[0].kind == "info_teleport_destination"), 0) if ends else None

    def _brush_triggers(self, entity: Entity, bounds: Array) -> Iterator[Trigger]:
        kind, at, is_named = entity.kind, _foot(bounds), "targetname" in entity.keys
        if kind == "func_door":
            yield from self._door_triggers(entity)
        elif kind == "func_door_secret":
            if not is_named or entity.has_flag(16):
                yield from self._doing(self._shot("shoot", "secret door", bounds), self._used(entity))
        elif kind == "func_plat":
            mover, inset = self.movers[entity], np.minimum(25, (bounds[1] - bounds[0]) / 2 - 0.5) * (1, 0, 1)
            top = len(list(filter(None, mover.stops))) - 1
            zone = bounds + np.array([inset, -inset])
            zone[:, 1] = bounds[1, 1] + 8 + np.array([mover.stops[0][1] - 7 if mover.stops[0] else 0, 0])
            yield Trigger("step on", "lift", mover.at, _box(zone), effects=(self._effect(entity, top, "returns"),))
        elif kind == "trigger_changelevel":
            yield Trigger("finish", "exit", at, _box(bounds), ends=True)
        elif kind == "trigger_teleport":
            if (far_end := self._far_end(entity)) is not None:
                needs = (self._item_of(entity),) if is_named else ()
                yield Trigger(
                    "teleport",
                    "teleporter",
                    at,
                    _box(bounds),
                    needs=needs,
                    sends_to=point(far_end),
                    is_forced=not is_named,
                )
        elif kind in _RELAYS:
            is_button, name = kind == "func_button", "button" if kind == "func_button" else "trigger"
            repeats = kind in ("func_button", "trigger_multiple") and entity.number("wait") >= 0
            if entity.number("health"):
                trigger = self._shot("shoot", name, bounds)
            elif is_button or not entity.has_flag(1):
                trigger = Trigger("press" if is_button else "cross", name, at, _box(bounds, is_button, is_button))
            else:
                return
            yield from self._doing(replace(trigger, once=not repeats), self._used(entity, repeats))
        elif (
            kind not in _KNOWN
            and not kind.startswith("func_detail")
            and (entity in self.movers or "target" in entity.keys)
        ):
            self._doubt(f"the {kind}", entity)

    def _used(self, entity: Entity, repeats: bool = True) -> _Result:
        self._use(entity, repeats, result := _Result(), set())
        return result

    def _door_triggers(self, door: Entity) -> Iterator[Trigger]:
        team, key = self._doors[door], self._key_of(door)
        if door is not team[0]:
            return
        bounds = bounds_of(np.array([self._bounds[one] for one in team]))
        opened = Trigger("open", self.movers[door].name, _foot(bounds), _box(bounds, 60, 8))
        if key:
            yield from self._doing(
                replace(opened, zone=_box(bounds, 1, 1), needs=(key,), uses_up=True, once=True), self._used(door)
            )
        elif any(one.number("health") for one in team):
            yield from self._doing(self._shot("shoot", "door", bounds), self._used(door))
        elif not any("targetname" in one.keys for one in team):
            yield from self._doing(opened, self._used(door))


def name_of(entity: Entity) -> str:
    return KEYS.get(entity.kind) or entity.kind.partition("_")[2].removeprefix("artifact_").replace("_", " ")
