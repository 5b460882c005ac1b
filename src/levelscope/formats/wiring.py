"""Finds the workings of a tree of nodes: which key opens which door, what each switch moves, and where one can swim.

The side file has the first word, then what the file states. What is left is guessed from names, and reported.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from levelscope.formats.markup import VOLUMES, Markup, matches
from levelscope.formats.nodes import Node
from levelscope.formats.roles import (
    COLOURS,
    GATE,
    KEY,
    LIFT,
    SWITCH,
    TELEPORTER,
    destinations_of,
    flag_of,
    keys_held_by,
    keys_named_by,
    labels_of,
    qualifiers_of,
    role_in,
    targets_of,
)
from levelscope.model.body import Body
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import END, START, Point, point, squashed, words_of
from levelscope.model.shapes import boxes
from levelscope.model.workings import Afterward, Effect, Mover, Trigger, Volume, Workings, along, sent_to
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, unknown
from levelscope.runtime.wording import place

ANY_KEY = "key"
_HERE: Point = (0.0, 0.0, 0.0)
_MONSTER_WORDS = {"enemy", "mob", "monster", "boss"}
_RELAY_WORDS = {"relay", "repeater"}
_ARRIVAL_WORDS, _DEPARTURE_WORDS = (
    {"out", "exit", "destination", "dest", "to", "end"},
    {"in", "entry", "entrance", "from"},
)


class Wiring:
    """`guesses` gets the names of the nodes that each kind of guess was made for. Call `workings` once."""

    def __init__(
        self, root: Node, markup: Markup, body: Body, guesses: dict[str, list[str]], *, is_flat: bool, has_gravity: bool
    ) -> None:
        self._markup, self._body, self._guesses = markup, body, guesses
        self._is_flat, self._has_gravity = is_flat, has_gravity
        self._nodes = [node for node in root.walk() if node is not root and (node.name or node.is_whole)]
        self._named = defaultdict[str, list[Node]](list)
        for node in self._nodes:
            for name in {node.id, squashed(node.name)} - {""}:
                self._named[name].append(node)
        self._roles: dict[Node, str] = {}
        self._find_roles(root)
        self._movers: dict[Node, Mover] = {}
        self._moves = defaultdict[Node, list[Effect]](list)  # by switch
        self._triggers: list[Trigger] = []
        self._unknowns: list[str] = []

    def _find_roles(self, node: Node) -> None:
        """A folder such as `Doors` has no role of its own, but all that is in `Ladders` is a ladder."""
        for child in node.children:
            stated = [trait for trait in VOLUMES if trait in child.traits] + list(
                filter(None, map(role_in, child.tags))
            )
            if not stated and child.traits & {"ground", "wall"} and role_in(child.name) not in VOLUMES:
                stated = [""]
            role = next(iter(stated), role_in(child.name) or role_in(child.kind))
            is_folder = not (child.is_whole or child.seems_whole or child.is_leaf) and role not in VOLUMES
            if (
                role in VOLUMES
                and not stated
                and (self._markup.traits_of(child.name, child.kind) or not self._has_gravity)
            ):
                role = ""
            if role and not is_folder and (child.name or child.is_whole or stated):
                self._roles[child] = role
                if not stated and role not in (GATE, LIFT):
                    self._guesses[role].append(child.name or child.kind)
            else:
                self._find_roles(child)

    def _with_role(self, role: str) -> list[Node]:
        return [node for node, its_role in self._roles.items() if its_role == role]

    def _matching(self, pattern: str | None) -> list[Node]:
        found = [node for node in self._nodes if pattern and matches(pattern, node.name, node.kind)]
        if pattern and not found:
            raise InputError(
                f"in the side file, {unknown('object', pattern, [node.name for node in self._nodes][:50])}"
            )
        return found

    def _referred(self, references: list[str]) -> list[Node]:
        return [node for one in references for node in self._named.get(one) or self._named.get(squashed(one), [])]

    def workings(self, *, ends_by_touch: bool) -> Workings:
        volumes = tuple(self._volumes())
        self._find_lifts()
        keys, settled = self._find_stated_locks()
        self._find_switches(settled)
        self._find_keys_and_locks(keys, settled)
        self._find_teleporters()
        self._find_scripts()
        for switch, moves in self._moves.items():
            self._add_switch(switch, tuple(moves))
        ends = [
            node for node in self._nodes if ends_by_touch and END in node.all_tags and (node.is_leaf or node.is_whole)
        ]
        self._triggers += [self._touched("finish", node, ends=True) for node in ends]
        return Workings(tuple(self._movers.values()), tuple(self._triggers), volumes, tuple(self._unknowns))

    # Shapes

    def _solid_of(self, node: Node) -> Array:
        """Its colliders, or else what it draws, or for a point a box the size of the body."""
        for shapes in ([one.collider for one in node.walk()], [one.triangles for one in node.walk()]):
            if some := [triangles for triangles in shapes if triangles is not None]:
                return np.concatenate(some)
        half = np.array([1, 0, 1]) * 2 * self._body.radius
        return boxes((node.position - half)[None], (node.position + half + (0, self._body.height, 0))[None])

    def _foot(self, node: Node) -> Point:
        low, high = bounds_of(self._solid_of(node))
        return point(np.round([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2], 6))

    def _touched(self, action: str, node: Node, name: str = "", **does: Any) -> Trigger:
        low, high = bounds_of(self._solid_of(node))
        trigger = Trigger(action, name or node.name or node.kind, self._foot(node), boxes(low[None], high[None]))
        return replace(trigger, **does)

    def _handled(self, action: str, node: Node, name: str = "", **does: Any) -> Trigger:
        """In three dimensions a player also reaches for it, as for a key on a table."""
        trigger = self._touched(action, node, name, **does)
        if self._is_flat and action == "press":  # It is often drawn on a wall.
            low, high = (
                bounds_of(self._solid_of(node))
                + np.outer((-2, 2), (1, self._has_gravity, not self._has_gravity)) * self._body.radius
            )
            return replace(trigger, zone=boxes(low[None], high[None]))
        if self._is_flat:
            return trigger
        (_, low, _), (_, high, _), (x, _, z) = *bounds_of(self._solid_of(node)), trigger.at
        return replace(
            trigger,
            aims=np.array([[x, min(low + 0.01, high), high, z]]),
            reach=self._body.radius + 0.75 * self._body.height,
            any_height=False,
        )

    def _volumes(self) -> Iterator[Volume]:
        for node, role in self._roles.items():
            if role in VOLUMES and (node.bounds is not None or any(one.collider is not None for one in node.walk())):
                solid = self._solid_of(node)
                _open_up(node, "see_through")
                if role == "deadly":
                    node.children.append(
                        Node("", _raised(solid, 1.5 * self._body.step), traits={"solid", "hidden", "wall"})
                    )
                elif self._has_gravity:
                    yield Volume(role, solid)  # type: ignore[arg-type]

    def _mover(self, node: Node, stops: tuple[Point | None, ...] = (_HERE, None), **more: Any) -> Mover:
        """By default it can only be there or out of the way."""
        if node not in self._movers:
            solid = self._solid_of(node)
            if not self._has_gravity:
                solid = _raised(solid, 1.5 * self._body.height)
            more = {"standable": self._has_gravity} | more
            self._movers[node] = Mover(node.name or node.kind, self._foot(node), solid, stops, **more)
            _open_up(node)
        return self._movers[node]

    def _effect(self, node: Node, stop: int = -1, afterward: Afterward = "stays") -> Effect:
        mover = self._mover(node)
        return Effect(list(self._movers).index(node), sent_to(stop % len(mover.stops), mover), afterward)

    # Lifts

    def _find_lifts(self) -> None:
        for motion in self._markup.movers:
            for node in self._matching(motion.name):
                self._mover(node, self._stops(np.array(motion.path)), is_running=motion.switch is None)
                for switch in self._matching(motion.switch):
                    self._moves[switch].append(self._effect(node, -1, "stays" if motion.stays else "keeps moving"))
        switched = {target for node in self._nodes for target in self._referred(targets_of(node))}
        for node in self._nodes:
            if node.path is not None and node not in self._movers:
                self._mover(node, self._stops(node.path), is_running=node not in switched)
        if not any(link.kind == "lift" for link in self._markup.links) and self._has_gravity:
            for node in self._with_role(LIFT):
                if not any(one in self._movers for one in node.walk()):
                    self._unknowns.append(f"the {node.name} at {place(self._foot(node))}, whose travel is not stated")

    def _stops(self, path: Array) -> tuple[Point, ...]:
        return along(np.concatenate([np.zeros((1, 3)), path]), self._body.height / 2)

    # Doors

    def _find_stated_locks(self) -> tuple[dict[Node, set[str]], set[Node]]:
        """Gives what each key that the side file names counts as, and the doors that it settles."""
        keys, settled = defaultdict[Node, set[str]](set), set[Node]()
        for lock in self._markup.locks:
            for key in self._matching(lock.key):
                keys[key].add(str(lock.key))
            for door in self._matching(lock.door):
                settled.add(door)
                if lock.key:
                    self._lock(door, lock.key, lock.uses_up)
                for switch in self._matching(lock.switch):
                    self._mover(door, rest=int(lock.shuts))
                    self._moves[switch].append(self._effect(door, 0 if lock.shuts else -1))
        return keys, settled

    def _lock(self, door: Node, item: str, uses_up: bool) -> None:
        self._triggers.append(
            self._touched("open", door, needs=(item,), uses_up=uses_up, effects=(self._effect(door),))
        )

    def _find_switches(self, settled: set[Node]) -> None:
        """Those that name their targets, and then those that share a word with a door."""
        for switch in self._nodes:
            if self._roles.get(switch) != TELEPORTER and not _RELAY_WORDS.intersection(words_of(switch.name)):
                for target in self._moved_by(switch, {switch}):
                    if target not in settled:
                        self._connect(switch, target)
        loose = [door for door in self._doors() if door not in settled and door not in self._movers]
        idle = [switch for switch in self._with_role(SWITCH) if switch not in self._moves and not targets_of(switch)]
        for switch in idle:
            doors = [door for door in loose if _qualifiers(switch) & _qualifiers(door)]
            if not doors and len(idle) == 1 and not self._with_role(KEY):
                doors = [door for door in loose if _is_said_locked(door) and not keys_named_by(door)]
            for door in doors:
                self._connect(switch, door)
                self._guesses["opened_by_a_switch"].append(f"{door.name} ({switch.name})")

    def _moved_by(self, node: Node, seen: set[Node]) -> Iterator[Node]:
        for target in self._referred(targets_of(node)):
            if target not in seen:
                seen.add(target)
                is_wall = (
                    bool({"wall", "block", "bridge"}.intersection(words_of(target.name))) or "solid" in target.traits
                )
                if (
                    (self._roles.get(target) == GATE and flag_of(target, "locked") is not False)
                    or target in self._movers
                    or is_wall
                ):
                    yield target
                yield from self._moved_by(target, seen)

    def _connect(self, switch: Node, target: Node) -> None:
        """A bridge comes, a lift begins to run, and anything else goes."""
        is_bridge = "bridge" in words_of(target.name) and target.path is None
        self._mover(target, rest=int(is_bridge))
        self._moves[switch].append(
            self._effect(target, 0 if is_bridge else -1, "stays" if target.path is None else "keeps moving")
        )

    def _add_switch(self, switch: Node, effects: tuple[Effect, ...]) -> None:
        words = set(words_of(f"{switch.name} {switch.kind}"))
        if words & _MONSTER_WORDS:
            self._triggers.append(self._killed(switch, effects=effects))
            return
        _open_up(switch)
        is_pressed = self._roles.get(switch) == SWITCH and "plate" not in words
        self._triggers.append(
            self._handled("press", switch, effects=effects)
            if is_pressed
            else self._touched("cross", switch, effects=effects)
        )

    def _killed(self, monster: Node, **does: Any) -> Trigger:
        (_, low, _), (_, high, _), (x, _, z) = *bounds_of(self._solid_of(monster)), self._foot(monster)
        aims = np.array([[x, (low + high) / 2, high, z]])
        return replace(self._touched("kill", monster, **does), zone=None, aims=aims, reach=30 * self._body.height)

    def _doors(self) -> list[Node]:
        return [node for node in self._with_role(GATE) if END not in node.all_tags]

    def _find_keys_and_locks(self, stated: dict[Node, set[str]], settled: set[Node]) -> None:
        held = {node: [_key_label(node), *keys_named_by(node)] for node in self._with_role(KEY)}
        held |= {node: labels for node in self._nodes if node not in self._roles and (labels := keys_held_by(node))}
        gives = defaultdict[Node, set[str]](set, stated)
        for door in self._doors():
            if door not in settled and (lock := self._lock_of(door, held)):
                item, keys = lock
                self._lock(door, item, bool(flag_of(door, "usesup", "consumeskey", "consume")))
                for key in keys:
                    gives[key].add(item)
        for node, items in gives.items():
            words = set(words_of(f"{node.name} {node.kind}"))
            if START in node.all_tags:
                self._triggers.append(Trigger("take", "first key", self._foot(node), gives=tuple(sorted(items))))
            elif words & _MONSTER_WORDS:
                self._triggers.append(self._killed(node, gives=tuple(sorted(items))))
            else:
                _open_up(node)
                name = _key_label(node) if self._roles.get(node) == KEY or node in stated else f"key in the {node.name}"
                self._triggers.append(self._handled("take", node, name, gives=tuple(sorted(items))))

    def _lock_of(self, door: Node, held: dict[Node, list[str]]) -> tuple[str, list[Node]] | None:
        """The item that a door needs and the keys that count as it, or None if no key is needed."""

        def fitting(words: set[str]) -> list[Node]:
            return [key for key, labels in held.items() if any(words & qualifiers_of(label) for label in labels)]

        if named := keys_named_by(door):
            exact = [
                key
                for key, labels in held.items()
                if squashed(named[0]) in map(squashed, [*labels, key.name]) or key.id == named[0]
            ]
            return f"key {named[0]}" if role_in(named[0]) != KEY else named[0], exact or fitting(
                qualifiers_of(named[0])
            )
        if door in self._movers or flag_of(door, "locked") is False:
            return None
        words, is_locked = _qualifiers(door), _is_said_locked(door)
        words = words if is_locked else {word for word in words if not word.isdecimal()}
        plain = [key for key, labels in held.items() if not qualifiers_of(labels[0])]
        if keys := fitting(words):
            lock = _key_label(keys[0]), keys
        elif words & COLOURS and (fitting(COLOURS) or (is_locked and not plain)):
            lock = f"{min(words & COLOURS)} key", []
        elif is_locked:
            lock = ANY_KEY, plain or list(held)
        else:
            return None
        self._guesses["locked"].append(f"{door.name} ({lock[0]})")
        return lock

    # The rest

    def _find_teleporters(self) -> None:
        pads = self._with_role(TELEPORTER)
        ways = [(pad, far) for pad in pads for far in self._referred(destinations_of(pad))[:1]]
        loose, pairs = [pad for pad in pads if all(pad not in way for way in ways)], defaultdict(list)
        for pad in loose:
            pairs[frozenset(() if len(loose) == 2 else _qualifiers(pad) - _ARRIVAL_WORDS - _DEPARTURE_WORDS)].append(
                pad
            )
        for some in pairs.values():
            if len(some) == 2:
                ways += [(one, other) for one, other in (some, some[::-1]) if not _qualifiers(one) & _ARRIVAL_WORDS]
            elif not any(link.kind == "teleport" for link in self._markup.links):
                self._unknowns += [
                    f"the {pad.name} at {place(self._foot(pad))}, whose far end is not stated" for pad in some
                ]
        for pad, far in ways:
            for node in (pad, far):
                if np.ptp(bounds_of(self._solid_of(node))[:, 1]) > self._body.step:
                    _open_up(node)
            (x, y, z), trigger = self._foot(far), self._touched("teleport", pad)
            self._triggers.append(replace(trigger, sends_to=(x, y + self._body.step, z)))

    def _find_scripts(self) -> None:
        """A solid that has a script may be a door, so it is tried as one. That can make a verdict unknown."""
        for node in self._nodes:
            if node.script and node not in self._movers and not any(one in self._movers for one in node.walk()):
                name = f"the script {node.script} of {node.name}"
                self._triggers.append(
                    Trigger("run", name, self._foot(node), effects=(self._effect(node),), is_script=True)
                )


def _qualifiers(node: Node) -> set[str]:
    return set().union(*map(qualifiers_of, labels_of(node)))


def _key_label(node: Node) -> str:
    labels = [label for label in labels_of(node) if role_in(label) == KEY]
    return max(labels or keys_held_by(node) or [node.name], key=lambda label: len(qualifiers_of(label)))


def _is_said_locked(door: Node) -> bool:
    return bool(flag_of(door, "locked", "requirekey", "requireskey", "needskey")) or any(
        "locked" in words_of(one) for one in labels_of(door)
    )


def _open_up(node: Node, *more: str) -> None:
    """It is still seen, but is no fixed solid."""
    for part in node.walk():
        part.traits = part.traits - {"solid"} | {"passable", *more}


def _raised(triangles: Array, height: float) -> Array:
    """A solid that is stretched upward to at least this height, or a sheet that is lifted by it."""
    low, high = bounds_of(triangles)[:, 1]
    if high - low >= height:
        return triangles
    raised = triangles.copy()
    raised[..., 1] = np.where(triangles[..., 1] >= high - 1e-9, low + height, triangles[..., 1])
    return raised
