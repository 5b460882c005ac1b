"""Finds the workings of a tree of nodes: which key opens which door, what each switch moves, and where one can swim.

The side file has the first word, then what the file states. What is left is guessed from names, and reported.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from levelscope.formats.nodes import Behaviour, Node
from levelscope.formats.settings.markup import is_exactly, matches
from levelscope.formats.understand import vocabulary as words
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.properties import destinations_of, flag_of, keys_held_by, keys_named_by, targets_of
from levelscope.formats.understand.vocabulary import (
    KEY,
    LIFT,
    SWITCH,
    TELEPORTER,
    VOLUMES,
    has_word,
    likeness,
    qualifiers_of,
    role_in,
)
from levelscope.model.axes import LevelAxes
from levelscope.model.body import Body
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import DOOR, END, START, Point, plain_tag, point, squashed, words_of
from levelscope.model.shapes import boxes
from levelscope.model.understanding import LONGEST_TRAVEL, Dangling, Doubt, Source
from levelscope.model.workings import Afterward, Effect, Mover, Trigger, Volume, Workings, along, sent_to
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, unknown

ANY_KEY = "key"
_HERE: Point = (0.0, 0.0, 0.0)
_AS_A_MOVER = "State how it moves under [[movers]] or [[locks]] in the side file"
_AS_A_LINK = "State where it leads under [[links]] in the side file"


class Wiring:
    """Call `workings` once."""

    def __init__(self, root: Node, ledger: Ledger, body: Body, axes: LevelAxes) -> None:
        self._root, self._ledger, self._markup, self._body, self._axes = root, ledger, ledger.markup, body, axes
        self._is_flat, self._has_gravity = axes.is_flat, axes.has_heights
        self._nodes = [node for node in root.walk() if node is not root and (node.name or node.is_whole)]
        self._named = defaultdict[str, list[Node]](list)
        for node in self._nodes:
            for name in {node.id, squashed(node.name)} - {""}:
                self._named[name].append(node)
        self._targeted = {target for node in self._nodes for target in self._referred(targets_of(node))}
        self._targeted |= {one for node in self._nodes if node.behaviour for one in node.behaviour.removes}
        self._roles: dict[Node, str] = {}
        self._find_roles(root)
        ends = [node for node in self._nodes if END in node.all_tags and (node.is_leaf or node.is_whole)]
        # Each has the items that it needs.
        self._ends = {node: list[str]() for node in [one for one in ends if END in map(plain_tag, one.tags)] or ends}
        self._movers: dict[Node, Mover] = {}
        self._moves = defaultdict[Node, list[Effect]](list)  # by switch
        self._signals = defaultdict[Node, list[str]](list)  # The items that each switch gives, which unlock exits.
        self._triggers: list[Trigger] = []

    def _find_roles(self, node: Node) -> None:
        """A folder such as `Doors` has no role of its own, but all that is in `Ladders` is a ladder."""
        for child in node.children:
            stated = [*(trait for trait in VOLUMES if trait in child.traits), *filter(None, map(role_in, child.tags))]
            role = stated[0] if stated else "" if _is_understood(child) else self._guessed_role(child)
            if child.stated & {"solid", "passable"} and role in (DOOR, *VOLUMES) and role not in child.stated:
                role = role if DOOR in map(plain_tag, self._markup.tags_of(child.name, child.kind)) else ""
            is_folder = not (child.is_whole or child.seems_whole or child.is_leaf) and role not in VOLUMES
            if role and not is_folder and (child.name or child.is_whole or stated):
                self._roles[child] = role
                if not stated and role not in (DOOR, LIFT):
                    self._ledger.guess(child, role)
            else:
                self._find_roles(child)

    def _guessed_role(self, node: Node) -> str:
        role = role_in(node.name) or role_in(node.kind)
        if role in node.ruled_out:
            return ""
        if role in VOLUMES:
            return "" if node.stated or not self._has_gravity else role
        return "" if node.traits & {"ground", "wall"} else role

    def _with_role(self, role: str) -> list[Node]:
        return [node for node, its_role in self._roles.items() if its_role == role]

    def _matching(self, pattern: str | None) -> list[Node]:
        """If some node has exactly this name, the pattern means no other."""
        found = [node for node in self._nodes if pattern and matches(pattern, node.name, node.kind)]
        if pattern and not found and pattern not in self._markup.by_project:
            raise InputError(
                f"in the side file, {unknown('object', pattern, [node.name for node in self._nodes][:50])}"
            )
        return [node for node in found if pattern and is_exactly(pattern, node.name)] or found

    def _picked(self, pattern: str, patterns: Iterable[str]) -> list[Node]:
        """The nodes that one of the side file's entries is about. An entry with a node's own name keeps others off."""
        others = set(patterns)
        return [
            node
            for node in self._matching(pattern)
            if is_exactly(pattern, node.name) or not any(is_exactly(other, node.name) for other in others)
        ]

    def _referred(self, references: list[str]) -> list[Node]:
        return [node for one in references for node in self._named.get(one) or self._named.get(squashed(one), [])]

    def _told(self, node: Node) -> str:
        return f"{node.editor_path or node.kind} at {self._axes.place(self._foot(node))}"

    def _dangle(self, node: Node, what: str, name: str) -> None:
        self._ledger.dangling.append(
            Dangling(
                f"The {self._told(node)} names {name!r} as its {what}, and nothing is called that.", self._foot(node)
            )
        )

    def workings(self) -> Workings:
        foes = (one.shape() for one in self._nodes if one.behaviour and one.behaviour.role == "harm")
        volumes = (*self._volumes(), *(Volume("deadly", shape) for shape in foes if shape is not None))
        self._find_lifts()
        keys, settled = self._find_stated_locks()
        self._find_behaviours(settled)
        self._find_switches(settled)
        self._find_keys_and_locks(keys, settled)
        self._find_teleporters()
        for switch in dict.fromkeys([*self._moves, *self._signals]):
            self._add_switch(switch, effects=tuple(self._moves[switch]), gives=tuple(self._signals[switch]))
        if self._body.is_box or any(self._ends.values()):
            self._triggers += [self._exit(node, tuple(needs)) for node, needs in self._ends.items()]
        self._ledger.doubts += self._unread(self._root)
        platforms = [one.triangles for one in volumes if one.kind == "one_way"]
        if platforms and self._ledger.may_drop_through:
            what, zone = "a drop through one-way platforms, which its scripts may allow", np.concatenate(platforms)
            self._ledger.doubts.append(Doubt(what, None, _AS_A_LINK, bounds_of(zone), "air"))
        return Workings(tuple(self._movers.values()), tuple(self._triggers), volumes)

    # Shapes

    def _solid_of(self, node: Node) -> Array:
        """For a point, it is a box the size of the body."""
        if (shape := node.shape()) is not None:
            return shape
        half = np.array([1, 0, 1]) * 2 * self._body.radius
        return boxes((node.position - half)[None], (node.position + half + (0, self._body.height, 0))[None])

    def _foot(self, node: Node) -> Point:
        low, high = bounds_of(self._solid_of(node))
        return point(np.round([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2], 6))

    def _touched(self, action: str, node: Node, name: str = "", **does: Any) -> Trigger:
        low, high = bounds_of(self._solid_of(node))
        trigger = Trigger(action, name or node.name or node.kind, self._foot(node), boxes(low[None], high[None]))
        return replace(trigger, path=node.editor_path, **does)

    def _exit(self, node: Node, needs: tuple[str, ...]) -> Trigger:
        return self._beside(self._touched("finish", node, ends=True, needs=needs), node)

    def _beside(self, trigger: Trigger, node: Node) -> Trigger:
        """What is solid is touched from beside it."""
        is_solid = any(
            one.collider is not None or "solid" in one.traits for one in node.walk() if "passable" not in one.traits
        )
        low, high = bounds_of(self._solid_of(node)) + np.outer((-1, 1), (1, 0, 1)) * self._body.radius
        return replace(trigger, zone=boxes(low[None], high[None])) if is_solid else trigger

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
            if role not in VOLUMES or (solid := node.shape()) is None:
                continue
            _open_up(node, "see_through")
            node.use = "scenery"
            if role == "deadly":
                yield Volume("deadly", solid)
                node.children.append(
                    Node("", _raised(solid, 1.5 * self._body.step), traits={"solid", "hidden", "wall"})
                )
            elif node.bars_from is not None:
                self._triggers.append(
                    Trigger(
                        "pass",
                        "one-way wall",
                        self._foot(node),
                        solid,
                        bars_from=point(node.bars_from),
                        path=node.editor_path,
                    )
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
            self._movers[node] = Mover(
                node.name or node.kind, self._foot(node), solid, stops, path=node.editor_path, **more
            )
            _open_up(node)
            node.use = "working"
        return self._movers[node]

    def _effect(self, node: Node, stop: int = -1, afterward: Afterward = "stays") -> Effect:
        mover = self._mover(node)
        return Effect(list(self._movers).index(node), sent_to(stop % len(mover.stops), mover), afterward)

    # Lifts

    def _find_lifts(self) -> None:
        for motion in self._markup.movers:
            for node in self._picked(motion.name, (one.name for one in self._markup.movers)):
                path = np.array([self._axes.taken(offset) for offset in motion.path])
                self._mover(node, self._stops(path), is_running=motion.switch is None)
                self._ledger.state(node, "mover", self._markup.source_of(motion.name))
                for switch in self._matching(motion.switch):
                    self._moves[switch].append(self._effect(node, -1, "stays" if motion.stays else "keeps moving"))
        for node in self._nodes:
            if node.path is not None and not any(one in self._movers for one in node.walk()):
                self._mover(node, self._stops(node.path), is_running=node not in self._targeted)
                self._ledger.state(node, "mover", Source.FILE, "its path")
        if not self._has_link("lift") and self._has_gravity:
            for node in self._with_role(LIFT):
                if not (_is_understood(node) or any(one in self._movers for one in node.walk())):
                    what = f"the {self._told(node)}, whose travel is not stated"
                    doubt = Doubt(
                        what, self._foot(node), _AS_A_MOVER, self._range_of(node), "air", path=node.editor_path
                    )
                    self._ledger.doubts.append(doubt)

    def _has_link(self, kind: str) -> bool:
        return any(getattr(link.what, "kind", "") == kind for link in self._markup.links)

    def _range_of(self, node: Node) -> Array:
        """The box within which something that moves may come to a player."""
        return np.asarray(bounds_of(self._solid_of(node)) + np.array([[-1], [1]]) * LONGEST_TRAVEL * self._body.height)

    def _stops(self, path: Array) -> tuple[Point, ...]:
        spacing = max(self._body.height / 2, self._body.jump_height / 2)
        return along(np.concatenate([np.zeros((1, 3)), path]), spacing)

    # Doors

    def _find_stated_locks(self) -> tuple[dict[Node, set[str]], set[Node]]:
        """Gives what each key that the side file names counts as, and the doors that it settles."""
        keys, settled = defaultdict[Node, set[str]](set), set[Node]()
        for lock in self._markup.locks:
            for key in self._matching(lock.key):
                keys[key].add(str(lock.key))
            for door in self._picked(lock.door, (one.door for one in self._markup.locks)):
                settled.add(door)
                opener = lock.key or lock.switch
                self._ledger.state(
                    door, f"locked ({opener})" if opener else "not locked", self._markup.source_of(lock.door)
                )
                if lock.key:
                    self._lock(door, lock.key, lock.uses_up)
                elif not lock.switch:
                    _open_up(door)
                for switch in self._matching(lock.switch):
                    self._connect(switch, door, shuts=lock.shuts)
        return keys, settled

    def _lock(self, door: Node, item: str, uses_up: bool) -> None:
        if door in self._ends:
            self._ends[door].append(item)
        else:
            self._triggers.append(
                self._touched("open", door, needs=(item,), uses_up=uses_up, effects=(self._effect(door),))
            )

    def _find_switches(self, settled: set[Node]) -> None:
        """Those that name their targets, and then those that share a word with a door."""
        for switch in self._nodes:
            if _is_understood(switch):
                continue
            role = self._roles.get(switch)
            for name in targets_of(switch) if role == SWITCH else ():
                if not self._referred([name]):
                    self._dangle(switch, "target", name)
            is_relay = (
                switch in self._targeted and role != SWITCH and not has_word(" ".join(switch.labels), words.MONSTERS)
            )
            for target in self._moved_by(switch, {switch}) if role != TELEPORTER and not is_relay else ():
                if target not in settled:
                    self._connect(switch, target, is_bridge=has_word(target.name, words.BRIDGES))
                    self._ledger.state(target, f"moved by {switch.editor_path}", Source.FILE, "a property or a signal")
        loose = [door for door in self._doors() if door not in settled and door not in self._movers]
        loose = [door for door in loose if not keys_named_by(door) and flag_of(door, "locked") is not False]
        idle = [
            one
            for one in self._with_role(SWITCH)
            if not (one in self._moves or one in self._signals or targets_of(one))
        ]
        for switch in idle:
            doors = _likeliest(_qualifiers(switch), {door: [_qualifiers(door)] for door in loose})
            if not doors and len(idle) == 1 and not self._with_role(KEY):
                doors = list(filter(_is_said_locked, loose))
            for door in doors:
                self._connect(switch, door)
                self._ledger.guess(door, "opened_by_a_switch", "their names", by=switch.name)

    def _moved_by(self, node: Node, seen: set[Node]) -> Iterator[Node]:
        for target in self._referred(targets_of(node)):
            if target not in seen:
                seen.add(target)
                is_door = self._roles.get(target) == DOOR and flag_of(target, "locked") is not False
                is_wall = has_word(target.name, words.REMOVABLE) or "solid" in target.traits
                is_left_as_stated = target.stated & {"solid", "passable"} and self._markup.traits_of(target.name)
                if target in self._movers or ((is_door or is_wall) and not is_left_as_stated):
                    yield target
                yield from self._moved_by(target, seen)

    def _connect(self, switch: Node, target: Node, *, shuts: bool = False, is_bridge: bool = False) -> None:
        """A bridge comes, a lift begins to run, an exit is unlocked, and anything else goes."""
        if target in self._ends and not shuts:
            self._signals[switch].append(signal := f"signal of the {switch.name}")
            self._ends[target].append(signal)
            return
        comes = shuts or (is_bridge and target.path is None)
        self._mover(target, rest=1 if comes else 0)
        afterward: Afterward = "stays" if target.path is None else "keeps moving"
        self._moves[switch].append(self._effect(target, 0 if comes else -1, afterward))

    def _is_monster(self, node: Node) -> bool:
        """A `Boss Key` is none."""
        return node not in self._roles and has_word(f"{node.name} {node.kind}", words.MONSTERS)

    def _add_switch(self, switch: Node, **does: Any) -> None:
        switch.use = "working"
        if self._is_monster(switch):
            self._triggers.append(self._killed(switch, **does))
            return
        _open_up(switch, unless_stated=True)
        is_pressed = self._roles.get(switch) == SWITCH and not has_word(f"{switch.name} {switch.kind}", words.PLATES)
        self._triggers.append(
            self._handled("press", switch, **does) if is_pressed else self._touched("cross", switch, **does)
        )

    def _killed(self, monster: Node, **does: Any) -> Trigger:
        (_, low, _), (_, high, _), (x, _, z) = *bounds_of(self._solid_of(monster)), self._foot(monster)
        aims = np.array([[x, (low + high) / 2, high, z]])
        return replace(self._touched("kill", monster, **does), zone=None, aims=aims, reach=30 * self._body.height)

    def _doors(self) -> list[Node]:
        """Without those that lead far off, and the exits that nothing says are locked."""
        doors = [
            node
            for node in self._with_role(DOOR)
            if node not in self._ends and not self._referred(destinations_of(node))
        ]
        return doors + [node for node in self._ends if keys_named_by(node) or _is_said_locked(node)]

    def _find_keys_and_locks(self, stated: dict[Node, set[str]], settled: set[Node]) -> None:
        held = {node: [_key_label(node), *keys_named_by(node)] for node in self._with_role(KEY)}
        held |= {node: labels for node in self._nodes if node not in self._roles and (labels := keys_held_by(node))}
        gives = defaultdict[Node, set[str]](set, stated)
        for door in self._doors():
            if door not in settled and (lock := self._stated_lock(door, held) or self._guessed_lock(door, held)):
                item, keys = lock
                self._lock(door, item, bool(flag_of(door, "usesup", "consumeskey", "consume")))
                for key in keys:
                    gives[key].add(item)
        for node in self._with_role(KEY):
            node.use = "pickup"
        for node, items in gives.items():
            if START in node.all_tags:
                self._triggers.append(Trigger("take", "first key", self._foot(node), gives=tuple(sorted(items))))
            elif self._is_monster(node):
                self._triggers.append(self._killed(node, gives=tuple(sorted(items))))
            else:
                _open_up(node, unless_stated=node not in stated)
                is_key = self._roles.get(node) == KEY or node in stated or not keys_held_by(node)
                name = _key_label(node) if is_key else f"key in the {node.name}"
                self._triggers.append(self._handled("take", node, name, gives=tuple(sorted(items))))

    def _stated_lock(self, door: Node, held: dict[Node, list[str]]) -> tuple[str, list[Node]] | None:
        """The item that a door asks for, and its keys. `red` means `Red Key`, and no `Dark Red Key`."""
        if not (named := next(iter(keys_named_by(door)), "")):
            return None
        exact = [key for key, labels in held.items() if squashed(named) in map(squashed, labels)]
        exact += [node for node in self._referred([named]) if node not in exact and node is not door]
        keys = exact or [key for key, labels in held.items() if qualifiers_of(named) in map(qualifiers_of, labels)]
        if not keys:
            self._dangle(door, "key", named)
        named = next((key.name for key in keys if key.id == named and key.name), named)
        self._ledger.state(door, f"locked ({named})", Source.FILE, "a property")
        return named if role_in(named) == KEY else f"key {named}", keys

    def _guessed_lock(self, door: Node, held: dict[Node, list[str]]) -> tuple[str, list[Node]] | None:
        if door in self._movers or self._ends.get(door) or flag_of(door, "locked") is False:
            return None
        own, is_locked = _qualifiers(door), _is_said_locked(door)
        theirs = {key: list(map(qualifiers_of, labels)) for key, labels in held.items()}
        plain = [key for key, some in theirs.items() if not some[0]]
        has_colours = any(one & words.COLOURS for some in theirs.values() for one in some)
        is_named = is_locked or not all(map(str.isdecimal, own))  # `Door2` may be only the second door.
        if is_named and (keys := _likeliest(own, theirs)):
            lock = _key_label(keys[0]), keys
        elif own & words.COLOURS and (has_colours or (is_locked and not plain)):
            lock = f"{min(own & words.COLOURS)} key", []
        elif is_locked:
            lock = ANY_KEY, plain or list(held)
        else:
            return None
        self._ledger.guess(door, "locked", "their names", by=lock[0])
        return lock

    # What is stated or was learned of a touch

    def _find_behaviours(self, settled: set[Node]) -> None:
        """It adds to `settled` the solids that they remove."""
        stated = settled.copy()

        def effects(behaviour: Behaviour) -> tuple[Effect, ...]:
            solids = [one for one in behaviour.removes if one not in stated and not one.stated & {"solid", "passable"}]
            settled.update(solids)
            return tuple(
                self._effect(one, -1, "stays" if one.path is None else "keeps moving")
                for one in solids
                if one not in self._ends
            )

        for counter in self._ledger.counters:
            name, is_end = f"last {counter.needs[-1]}", counter.role == "end"
            at = next((self._foot(one) for one in self._nodes if one.behaviour and one.behaviour.gives), _HERE)
            self._triggers.append(
                Trigger(
                    "finish" if is_end else "open", name, at, needs=counter.needs, effects=effects(counter), ends=is_end
                )
            )
        for node in self._nodes:
            if (one := node.behaviour) is None:
                continue
            if node in self._ends:
                settled.add(node)
                self._ends[node] += one.needs
            elif one.role == "spring":
                self._triggers.append(replace(self._beside(self._touched("cross", node), node), bounce=one.bounce))
            elif node.sends_to is not None:
                x, y, z = node.sends_to.tolist()
                self._triggers.append(
                    self._touched("teleport", node, needs=one.needs, sends_to=(x, y + self._body.step, z))
                )
            elif (removals := effects(one)) or one.gives:
                action = (
                    "take" if one.role == "pickup" else "open" if one.needs else "press" if one.is_pressed else "cross"
                )
                trigger = self._touched(
                    action, node, needs=one.needs, uses_up=one.uses_up, gives=one.gives, once=bool(one.gives)
                )
                if one.role == "pickup":
                    _open_up(node)
                self._triggers.append(replace(self._beside(trigger, node), effects=removals))

    # The rest

    def _find_teleporters(self) -> None:
        pads = self._with_role(TELEPORTER)
        ways = [
            (one, far) for one in (*pads, *self._with_role(DOOR)) for far in self._referred(destinations_of(one))[:1]
        ]
        for pad, far in ways:
            self._ledger.state(pad, f"leads to {far.editor_path}", Source.FILE, "a property")
        loose = [pad for pad in pads if all(pad not in way for way in ways)]
        pairs, to_pair = defaultdict[Any, list[Node]](list), [pad for pad in loose if not destinations_of(pad)]
        for pad in loose:
            names = () if len(to_pair) == 2 else _qualifiers(pad) - words.ARRIVALS - words.DEPARTURES
            pairs[frozenset(names) if pad in to_pair else pad].append(pad)
        for some in pairs.values():
            if len(some) == 2:
                ways += [(one, other) for one, other in (some, some[::-1]) if not _qualifiers(one) & words.ARRIVALS]
                continue
            for pad in () if self._has_link("teleport") else some:
                what, zone = f"the {self._told(pad)}, whose far end is not stated", bounds_of(self._solid_of(pad))
                self._ledger.doubts.append(
                    Doubt(what, self._foot(pad), _AS_A_LINK, zone, "anywhere", path=pad.editor_path)
                )
        for pad, far in ways:
            for node in (pad, far):
                node.use = "working"
                if np.ptp(bounds_of(self._solid_of(node))[:, 1]) > self._body.step:
                    _open_up(node, unless_stated=True)
            (x, y, z), trigger = self._foot(far), self._touched("teleport", pad)
            self._triggers.append(replace(trigger, sends_to=(x, y + self._body.step, z)))

    def _unread(self, node: Node) -> Iterator[Doubt]:
        """A doubt for each script, track or missing part, unless the way that its node moves is known."""
        if node in self._movers:
            return
        if node.unread:
            what, at = f"{node.unread} on the {self._told(node)}", self._foot(node)
            solids = np.concatenate([np.empty((0, 3, 3)), *_fixed_solids(node, self._has_gravity)])
            if node.is_missing:
                near = np.array(at) + np.array([[-1], [1]]) * self._body.height
                blocks = None if node.is_body else boxes(near[:1], near[1:])
                yield Doubt(
                    f"{node.unread}, at {self._axes.place(at)}", at, "", self._range_of(node), "air", blocks=blocks
                )
            elif len(solids) and not node.stated & {"solid", "ground"}:
                yield Doubt(
                    what, at, _AS_A_MOVER, self._range_of(node), node.carries, clears=solids, path=node.editor_path
                )
            elif node.carries and node not in self._ends and self._roles.get(node) not in (TELEPORTER, "deadly"):
                yield Doubt(what, at, _AS_A_LINK, bounds_of(self._solid_of(node)), node.carries, path=node.editor_path)
        for child in node.children:
            yield from self._unread(child)


def _is_understood(node: Node) -> bool:
    """A pickup that was seen to open nothing may still be a key, by its name."""
    return any(one.role != "pickup" or one.gives for one in node.behaviours)


def _fixed_solids(node: Node, has_gravity: bool) -> Iterator[Array]:
    """Without what a trial showed to be deadly. But seen from above, a player may be able to roll over that."""
    tried = (one for one in node.walk() if one.behaviour and one.behaviour.role == "deadly" and has_gravity)
    deadly = {part for one in tried for part in one.walk()}
    for one in (one for one in node.walk() if one not in deadly):
        if one.collider is not None and ("passable" not in one.traits or "solid" in one.traits):
            yield one.collider
        is_solid = one.traits & {"solid", "one_way"} or not one.traits & {"passable", "twinned", "hidden"}
        if one.triangles is not None and is_solid:
            yield one.triangles


def _likeliest(own: set[str], others: dict[Node, list[set[str]]]) -> list[Node]:
    """Of some nodes, each with the qualifiers of its names, those that agree best with some qualifiers."""
    scores = {node: max(likeness(own, one) for one in some) for node, some in others.items()}
    return [node for node, score in scores.items() if 0 < score == max(scores.values())]


def _qualifiers(node: Node) -> set[str]:
    return set().union(*map(qualifiers_of, node.labels))


def _key_label(node: Node) -> str:
    labels = [label for label in node.labels if role_in(label) == KEY]
    return max(labels or keys_held_by(node) or [node.name], key=lambda label: len(qualifiers_of(label)))


def _is_said_locked(door: Node) -> bool:
    return bool(flag_of(door, "locked", "requirekey", "requireskey", "needskey")) or any(
        "locked" in words_of(one) for one in door.labels
    )


def _open_up(node: Node, *more: str, unless_stated: bool = False) -> None:
    """It is still seen, but is no fixed solid."""
    for part in () if unless_stated and "solid" in node.stated else node.walk():
        part.traits = part.traits - {"solid"} | {"passable", *more}


def _raised(triangles: Array, height: float) -> Array:
    """A solid that is stretched upward to at least this height, or a sheet that is lifted by it."""
    low, high = bounds_of(triangles)[:, 1]
    if high - low >= height:
        return triangles
    raised = triangles.copy()
    raised[..., 1] = np.where(triangles[..., 1] >= high - 1e-9, low + height, triangles[..., 1])
    return raised
