"""What Quake's entities do: doors, lifts, trains, buttons, triggers, keys and teleporters, as a level's workings."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from levelscope.formats.readers.quake.brushes import Entity
from levelscope.model.axes import Z_UP
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import Point, point
from levelscope.model.shapes import boxes
from levelscope.model.understanding import Dangling, Doubt, Understanding
from levelscope.model.workings import Afterward, Effect, Launch, Mover, Trigger, Volume, Workings, along, sent_to
from levelscope.runtime.arrays import Array

KEYS = {"item_key1": "silver key", "item_key2": "gold key"}
FIXED = {"worldspawn", "func_group", "func_wall", "func_bossgate"}
FEET = np.array([0, -24.0, 0])  # from an origin
_SHOT_RANGE, _STOP_SPACING, _LONGEST_WALK = 2048, 48, 1024
_DEADLY = 50  # damage
_FASTEST, _STEERING, _STRONG_WIND = 2000, 100, 400  # units a second
_HERE: Point = (0.0, 0.0, 0.0)
_RELAYS = {"trigger_relay", "trigger_once", "trigger_multiple", "trigger_secret", "func_button"}
_KNOWN = {*FIXED, *_RELAYS, "func_train", "func_door", "func_door_secret", "func_plat", "event_lightning"}
_KNOWN |= {f"trigger_{one}" for one in ("monsterjump", "setskill", "onlyregistered", "push", "hurt", "teleport")}
_KNOWN |= {"trigger_counter", "trigger_changelevel", "path_corner", "air_bubbles", "viewthing", "testplayerstart"}
_KNOWN |= {f"misc_{one}" for one in ("explobox", "explobox2", "fireball", "noisemaker", "teleporttrain")}
_KNOWN_FAMILIES = ("light", "info_", "ambient_", "item_", "weapon_", "monster_", "trap_", "func_detail", "func_illus")
_KEYS_OF_MODS = ("target2", "target3", "target4", "killtarget2")
_AWAKE, _LIGHTNING = "waking of the boss", "lightning"


@dataclass
class _Result:
    """All that follows from firing a name."""

    effects: list[Effect] = field(default_factory=list)
    gives: list[str] = field(default_factory=list)
    seen: set[Entity] = field(default_factory=set)
    cut_short: list[Entity] = field(default_factory=list)  # Those whose target is lost after their killtarget.


def origin_of(entity: Entity) -> Array:
    return Z_UP.inward(entity.numbers("origin", (0, 0, 0)))


def is_solid(entity: Entity) -> bool:
    return (
        bool(entity.brushes)
        and not entity.kind.startswith("trigger")
        and not ("illusionary" in entity.kind or entity.kind.endswith("ladder"))
    )


def _is_known(entity: Entity) -> bool:
    return entity.kind in _KNOWN or entity.kind.startswith(_KNOWN_FAMILIES) or entity.kind.endswith("ladder")


def _is_woken(entity: Entity) -> bool:
    """Whether it is a monster that a trigger sets walking."""
    return entity.kind.startswith("monster_") and entity.kind != "monster_boss" and "targetname" in entity.keys


def _is_deadly(entity: Entity) -> bool:
    return entity.kind == "trigger_hurt" and entity.number("dmg") >= _DEADLY and bool(entity.brushes)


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

    def __init__(self, entities: list[Entity], dropped: Callable[[Array], Array], gravity: float) -> None:
        self._entities, self._dropped, self._gravity = entities, dropped, gravity
        self._bounds = {one: bounds_of(_solid(one)) for one in entities if one.brushes}
        self._named = defaultdict[str, list[Entity]](list)
        for entity in entities:
            if "targetname" in entity.keys:
                self._named[entity.keys["targetname"]].append(entity)
        self._doors = self._linked_doors()
        self._doomed = {victim for one in entities for victim in self._targets(one, "killtarget")}
        solids = (one for one in entities if is_solid(one) or _is_deadly(one))
        self.movers = {one: mover for one in solids if (mover := self._mover(one))}
        self._numbers = {entity: number for number, entity in enumerate(self.movers)}
        self._cut_short: dict[Entity, Trigger] = {}  # With a trigger that leads to each.
        triggers = tuple(replace(one, path=entity.path) for entity in entities for one in self._triggers(entity))
        self.workings = Workings(tuple(self.movers.values()), triggers, tuple(self._volumes()))

    def _targets(self, entity: Entity, key: str = "target") -> list[Entity]:
        """An empty name is a name too."""
        return self._named.get(entity.keys[key], []) if key in entity.keys else []

    def deadly_zones(self) -> Iterator[Array]:
        return (_box(self._bounds[one]) for one in self._bounds if _is_deadly(one) and one not in self.movers)

    def _volumes(self) -> Iterator[Volume]:
        for entity, bounds in self._bounds.items():
            if entity.kind == "trigger_hurt" and entity not in self.movers:
                yield Volume("harm", _box(bounds, above=24))
            elif entity.kind.endswith("ladder"):
                yield Volume("ladder", _box(bounds))

    def is_in_a_secret(self, place: Array) -> bool:
        secrets = (bounds for entity, bounds in self._bounds.items() if entity.kind == "trigger_secret")
        return any((abs(np.clip(place, *bounds) - place) <= 128).all() for bounds in secrets)

    # What is not understood

    def understanding(self, names: set[str]) -> Understanding:
        """`names` are the targetnames of all skills."""
        dangling = (
            Dangling(f"The {self._told(one)} has the {key} {name!r}, which nothing is named.", self._place_of(one))
            for one in self._entities
            for key in ("target", "killtarget")
            if (name := one.keys.get(key))
            and name not in names
            and name != _LIGHTNING
            and not one.kind.startswith("light")
        )
        return Understanding(doubts=tuple(self._doubts()), dangling=tuple(dangling))

    def _told(self, entity: Entity) -> str:
        return f"{entity.path} at {Z_UP.place(self._place_of(entity))}"

    def _doubts(self) -> Iterator[Doubt]:
        for entity in self._entities:
            what, at, zone = f"the {self._told(entity)}", self._place_of(entity), self._bounds.get(entity)
            if entity.kind == "trigger_push" and zone is not None:
                yield Doubt(f"how far a player can steer in {what}", at, zone=zone, carries="air")
            elif _is_deadly(entity) and any(entity in self._targets(one) for one in self._entities):
                yield Doubt(
                    f"{what}, which a mod may switch off", at, zone=zone, clears=_box(self._bounds[entity], 1, 1)
                )
            elif _is_woken(entity) and self._if_fired(entity):
                yield Doubt(f"where {what} walks once it is woken", at, sets_off=self._if_fired(entity))
            elif not _is_known(entity) and is_solid(entity):
                yield Doubt(
                    what, at, zone=zone, clears=_box(self._bounds[entity], 1, 1), sets_off=self._if_fired(entity)
                )
            elif not _is_known(entity) and zone is not None:
                yield Doubt(what, at, zone=zone, carries="anywhere")
            elif sets_off := self._if_fired(entity, *_KEYS_OF_MODS) if _is_known(entity) else self._if_fired(entity):
                yield Doubt(f"the targets of {what}", at, sets_off=sets_off)
        for entity, trigger in list(self._cut_short.items()):
            what = f"the target of the {self._told(entity)}, which the stock game never fires after a killtarget"
            zone = None if trigger.zone is None else bounds_of(trigger.zone)
            remedy = "Fire the two from a trigger_relay each"
            yield Doubt(what, self._place_of(entity), remedy, zone, sets_off=self._if_fired(entity, "target"))

    def _if_fired(self, entity: Entity, *keys: str) -> tuple[Trigger, ...]:
        result = _Result()
        for key in keys or ("target", "killtarget", *_KEYS_OF_MODS):
            for target in self._targets(entity, key):
                if key.startswith("kill"):
                    self._kill(target, result)
                else:
                    self._use(target, True, 0, result)
        return tuple(self._doing(Trigger("suppose", entity.kind, self._place_of(entity)), result))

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

    def _mover(self, entity: Entity) -> Mover | None:
        kind, bounds, way, is_doomed = entity.kind, self._bounds[entity], _direction(entity), entity in self._doomed
        size, name, rest = bounds[1] - bounds[0], "door", 0
        stops: tuple[Point | None, ...]
        if kind == "func_door":
            travel, can_be_ridden = way * (abs(way) @ size - entity.number("lip", 8)), min(size[::2]) >= 32
            ends = np.array([travel, _HERE] if entity.has_flag(1) else [_HERE, travel])
            spacing = max(
                2 * _STOP_SPACING, abs(way[::2]) @ size[::2]
            )  # From a stop, a rider can jump or drop the rest.
            is_long = np.linalg.norm(travel) > 1.5 * spacing
            stops = along(ends, spacing) if can_be_ridden and is_long else tuple(map(point, ends))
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
            least = Z_UP.inward(Z_UP.bounds(bounds)[0])
            stops, name = along(corners - least, _STOP_SPACING), "train"
        elif is_doomed:
            stops, name = (_HERE,), "deadly field" if _is_deadly(entity) else "wall"
        else:
            return None
        stops += (None,) if is_doomed else ()
        is_running = name == "train" and "targetname" not in entity.keys and not is_doomed
        at, standable = _foot(bounds + np.array(stops[rest])), not _is_deadly(entity)
        return Mover(name, at, _solid(entity), stops, rest, is_running, standable, entity.path)

    def _last_stop(self, entity: Entity) -> int:
        return sum(stop is not None for stop in self.movers[entity].stops) - 1

    def _track(self, train: Entity) -> Array:
        """The corners that a train goes through, until it stops for good or comes round again."""
        corners, entity = list[Entity](), train
        while following := self._targets(entity):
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
        """What has been removed stays so."""
        to = sent_to(stop, self.movers[entity])
        return Effect(self._numbers[entity], (*to[:-1], len(to) - 1) if entity in self._doomed else to, afterward)

    # What firing a name does

    def _fired_by(self, entity: Entity, repeats: bool, delay: float = 0, result: _Result | None = None) -> _Result:
        """The stock game returns once it has removed the killtargets."""
        result, delay = result or _Result(seen={entity}), delay + entity.number("delay")
        if not entity.keys.get("killtarget"):
            for target in self._targets(entity):
                self._use(target, repeats, delay, result)
            return result
        for victim in self._targets(entity, "killtarget"):
            self._kill(victim, result)
        result.cut_short += [entity] if self._targets(entity) else []
        return result

    def _kill(self, victim: Entity, result: _Result) -> None:
        if victim in self.movers and victim in self._doomed:
            result.effects.append(self._effect(victim, len(self.movers[victim].stops) - 1, "stays"))

    def _use(self, entity: Entity, repeats: bool, delay: float, result: _Result) -> None:
        kind, mover = entity.kind, self.movers.get(entity)
        if kind in ("trigger_counter", "trigger_teleport") or (kind.startswith("monster_") and "target" in entity.keys):
            result.gives += [self._item_of(entity)] * (self._count_of(entity) if repeats else 1)
        if entity in result.seen:
            return
        result.seen.add(entity)
        if kind == "func_door" and mover:
            for door in self._doors[entity]:
                result.seen.add(door)
                result.effects.append(effect := self._opening(door, repeats, delay))
                result.gives += [f"electrode ({door.path})"] if door.keys.get("target") == _LIGHTNING else []
                self._fired_by(door, repeats and effect.afterward != "stays", delay, result)
        elif kind == "func_door_secret" and mover:
            stays = entity.has_flag(1) or entity.number("wait") < 0
            result.effects.append(self._effect(entity, 2, "stays" if stays else "returns"))
            self._fired_by(entity, repeats, delay, result)
        elif kind == "func_plat" and mover:
            result.effects.append(self._effect(entity, 0, "stays"))
        elif kind == "func_train" and mover:
            track = self._track(entity)
            is_loop = len(np.unique(track, axis=0)) < len(track)
            result.effects.append(self._effect(entity, self._last_stop(entity), "keeps moving" if is_loop else "stays"))
        elif kind in ("monster_boss", "event_lightning"):
            result.gives.append(_AWAKE if kind == "monster_boss" else _LIGHTNING)
        elif kind in _RELAYS:
            if mover:
                result.effects.append(self._effect(entity, 1, "stays" if entity.number("wait") < 0 else "returns"))
                delay += 1  # It fires once it has gone in.
            self._fired_by(entity, repeats, delay, result)

    def _opening(self, door: Entity, repeats: bool, delay: float) -> Effect:
        last, key, stops = self._last_stop(door), self._key_of(door), self.movers[door].stops
        if door.has_flag(32):  # It toggles. What can be set off again and again leaves it as the player wants.
            to = (last, *[0] * last, *range(last + 1, len(stops)))
            return Effect(self._numbers[door], to, "returns" if repeats and not key else "stays")
        if door.number("wait") < 0 or key:
            return self._effect(door, last, "stays")
        travel = math.dist(stops[0] or _HERE, stops[last] or _HERE) / abs(door.number("speed", 100))
        seconds = math.inf if door.keys.get("target") else delay + 2 * travel + door.number("wait", 3)
        return self._effect(door, last, "returns")._replace(seconds=seconds)

    def _item_of(self, entity: Entity) -> str:
        what = (
            "counter"
            if entity.kind == "trigger_counter"
            else f"signal to the {name_of(entity).replace('teleport', 'teleporter')}"
        )
        return f"{what} {entity.keys['targetname']} (line {entity.line})"

    def _count_of(self, entity: Entity) -> int:
        return min(int(entity.number("count", 2)), len(self._entities) + 1) if entity.kind == "trigger_counter" else 1

    # Triggers

    def _triggers(self, entity: Entity) -> Iterator[Trigger]:
        kind, keys = entity.kind, entity.keys
        if kind == "trigger_counter" and "targetname" in keys:
            needs = (self._item_of(entity),) * self._count_of(entity)
            yield from self._doing(
                Trigger("count", "counter", self._place_of(entity), needs=needs, once=True),
                self._fired_by(entity, False),
            )
        elif kind.startswith(("item_", "weapon_")):
            foot = self._dropped(origin_of(entity))
            carrier, offset = self._mover_under(foot)
            zone = _box(foot - offset + np.outer((0, 56), (0, 1, 0)), 31)
            trigger = Trigger("take", name_of(entity), point(foot), zone, carried_by=carrier)
            result = self._fired_by(entity, False)
            result.gives += [KEYS[kind]] if kind in KEYS else []
            yield from self._doing(trigger, result)
        elif kind == "monster_boss":  # Only lightning between the two electrodes kills Chthon.
            electrodes = [f"electrode ({one.path})" for one in self._doors if one.keys.get("target") == _LIGHTNING]
            death = Trigger("kill", "boss", self._place_of(entity), needs=(_AWAKE, _LIGHTNING, *electrodes[:2]))
            yield from self._doing(death, self._fired_by(entity, False)) if len(electrodes) > 1 else ()
        elif kind.startswith(("monster_", "misc_explobox")) and kind != "monster_oldone":
            for fight in self._fights(entity):
                yield from self._doing(fight, self._fired_by(entity, False))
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
        self._cut_short = dict.fromkeys(result.cut_short, trigger) | self._cut_short
        if result.effects or result.gives:
            lasting_first = sorted(dict.fromkeys(result.effects), key=lambda effect: -effect.seconds)
            yield replace(trigger, effects=tuple(lasting_first), gives=tuple(result.gives))

    def _shot(self, action: str, name: str, bounds: Array) -> Trigger:
        """It is aimed at just outside the middle of each face, since a solid one would hide its own middle."""
        middle, half = bounds.mean(axis=0), (bounds[1] - bounds[0]) / 2 + 1
        aims = np.concatenate([middle + np.diag(half), middle - np.diag(half)])[:, [0, 1, 1, 2]]
        return Trigger(action, name, _foot(bounds), aims=aims[1:2] if action == "kill" else aims, reach=_SHOT_RANGE)

    def _fights(self, monster: Entity) -> list[Trigger]:
        """A monster that waits in a teleporter, or walks into one when it is woken, is fought at the far end."""
        origin, size, name = origin_of(monster), np.array([(-16, -24, -16), (16, 40, 16)]), name_of(monster)
        fight = self._shot("kill", name, origin + size)
        walk = origin + np.outer(np.arange(0, _LONGEST_WALK if _is_woken(monster) else 1, 16), _direction(monster))
        for entity in (one for one in self._bounds if one.kind == "trigger_teleport"):
            low, high = self._bounds[entity]
            is_in_it = ((walk + 2 * size[1] >= low) & (walk + 2 * size[0] <= high)).all(axis=1)
            if is_in_it.any() and (far_end := self._far_end(entity)) is not None:
                needs = (self._item_of(entity),) if "targetname" in entity.keys else ()
                there = replace(self._shot("kill", name, far_end - FEET + size), needs=needs)
                if is_in_it[0]:
                    return [there]
                return [fight, replace(there, needs=(*needs, self._item_of(monster)))] if not needs else [fight]
        return [fight]

    def _far_end(self, teleporter: Entity) -> Array | None:
        ends = self._targets(teleporter)
        rise = 27 if ends and ends[0].kind == "info_teleport_destination" else 0  # The game lifts these.
        return origin_of(ends[0]) + FEET + (0, rise, 0) if ends else None

    def _brush_triggers(self, entity: Entity, bounds: Array) -> Iterator[Trigger]:
        kind, at, is_named = entity.kind, _foot(bounds), "targetname" in entity.keys
        if kind == "func_door":
            yield from self._door_triggers(entity)
        elif kind == "func_door_secret":
            if not is_named or entity.has_flag(16):
                yield from self._doing(self._shot("shoot", "secret door", bounds), self._used(entity))
        elif kind == "func_plat":
            mover, inset = self.movers[entity], np.minimum(25, (bounds[1] - bounds[0]) / 2 - 0.5) * (1, 0, 1)
            top = self._last_stop(entity)
            zone = bounds + np.array([inset, -inset])
            zone[:, 1] = bounds[1, 1] + 8 + np.array([mover.stops[0][1] - 7 if mover.stops[0] else 0, 0])
            yield Trigger("step on", "lift", mover.at, _box(zone), effects=(self._effect(entity, top, "returns"),))
        elif kind == "trigger_changelevel":
            yield Trigger("finish", "exit", at, _box(bounds), ends=True)
        elif kind == "trigger_push" and entity.numbers("angles", (0, entity.number("angle"), 0)).any():
            velocity = np.clip(10 * entity.number("speed", 1000) * _direction(entity), -_FASTEST, _FASTEST)
            is_forced = (
                np.linalg.norm(velocity) >= _STRONG_WIND and not entity.has_flag(1) and entity not in self._doomed
            )
            launch = Launch(point(velocity), self._gravity, _STEERING)
            yield Trigger("ride", "wind", at, _box(bounds), is_forced=bool(is_forced), launch=launch)
        elif kind == "trigger_teleport":
            is_into_the_boss = any(one.kind == "misc_teleporttrain" for one in self._targets(entity))
            if is_into_the_boss and any(one.kind == "monster_oldone" for one in self._entities):
                yield Trigger("finish", "teleporter into the boss", at, _box(bounds), ends=True)
            elif (far_end := self._far_end(entity)) is not None:
                needs = (self._item_of(entity),) if is_named else ()
                yield Trigger(
                    "teleport",
                    "teleporter",
                    at,
                    _box(bounds),
                    needs=needs,
                    sends_to=point(far_end),
                    is_forced=not is_named and entity not in self._doomed,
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

    def _used(self, entity: Entity, repeats: bool = True) -> _Result:
        self._use(entity, repeats, 0, result := _Result())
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
