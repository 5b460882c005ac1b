"""Unity's life cycle, coroutines and two input systems, and the player's Rigidbody on the stage of the trials."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from levelscope.formats.readers.unity.hierarchy import GameObject, Hierarchy
from levelscope.formats.readers.unity.objects import Reference
from levelscope.formats.readers.unity.project import Project, UnreadableError
from levelscope.formats.scripts.game import UP, ZERO, Event
from levelscope.formats.scripts.library import vector_of
from levelscope.formats.scripts.unity.world import Entity, Part, World
from levelscope.formats.scripts.values import UNKNOWN, Bound, Instance, Signal, Vector, key_of
from levelscope.formats.text import read_text
from levelscope.formats.understand.vocabulary import JUMPS, STEERING, has_word
from levelscope.runtime.errors import InputError

WAYS = ("right", "left", "up", "down")
_KEYS = {"d": "right", "a": "left", "w": "up", "s": "down", "jump": "space", "buttonsouth": "space"}
_KEYS |= {f"{way}arrow": way for way in WAYS}
_KEY_CODES = {273: "up", 274: "down", 275: "right", 276: "left", 32: "space", 304: "leftshift"}
_ON_RELEASE = "behavior=1"
_FRICTION = {True: 0.4, False: 0.6}  # Unity's default, in a flat game and in another.
_CALLS_EVENTS = 2  # A PlayerInput's behaviour. Those before it send messages.


def action_of(key: Any) -> str:
    """One name for a key, however a script spells it, and for the button that it is by default."""
    name = _KEY_CODES.get(key) or chr(key % 128) if isinstance(key, int) else key_of(key.replace(" ", ""))
    return _KEYS.get(name, name)


def _bindings(path: Path) -> dict[str, tuple[str, bool]]:
    """For each action of an `.inputactions` file that has a key, that and whether it goes off on release."""
    found = {}
    try:
        maps = json.loads(read_text(path))["maps"]
    except ValueError as error:
        raise InputError("it is not valid JSON") from error
    for one in maps:
        late = {action["name"] for action in one["actions"] if _ON_RELEASE in action.get("interactions", "")}
        for binding in one["bindings"]:
            is_late = binding["action"] in late or _ON_RELEASE in binding.get("interactions", "")
            if binding["path"].startswith("<Keyboard>"):
                key = "" if binding.get("isPartOfComposite") else action_of(binding["path"].rpartition("/")[2])
                found[binding["action"]] = key, is_late
    return found


class RunningScene(World):
    player: Entity

    def __init__(self, hierarchy: Hierarchy, project: Project, player: GameObject, *, is_flat: bool) -> None:
        super().__init__(hierarchy, project)
        self.player, self.is_flat, self.tick_seconds = self.entity(player), is_flat, project.tick_seconds()
        settings = project.settings("Physics2DSettings" if is_flat else "DynamicsManager")
        self.gravity = Vector(settings.vector("m_Gravity", 0, -9.81, 0).tolist())
        self.delta, self.actions = self.tick_seconds, dict.fromkeys((*WAYS, "space"))
        self.velocity, self.force = ZERO, ZERO  # The player's.
        self.body = None if self.player.first("CharacterController") else self.player.first("Rigidbody", "Rigidbody2D")
        self.middle, self.half_sizes = ZERO, ZERO  # Of the player's colliders, from its place.
        self.scene_names: list[str] = []  # By their numbers in the build.
        self.layer_names: list[str] = project.settings("TagManager").get("layers") or []
        self.ground: Entity | None = None  # The solid whose tag and layer the stage has.
        self.touching: dict[Entity, bool] = {}  # Each with whether it is solid.
        self.timers: list[tuple[float, Instance]] = []
        self._input_actions: dict[str, Instance] = {}
        self._keys: dict[str, tuple[str, bool]] = {}
        self._was_on_floor = False

    def start(self) -> None:
        for part in (one for above in self.player.source.walk() for one in self.entity(above).parts):
            if part.kind == "MonoBehaviour" and "m_ActionEvents" in part.stored.fields:
                self._add_player_input(part)
        self.wake([self.player])
        self.awaken()

    def awaken(self) -> None:
        for part in self.scripted:
            if part.stage == "asleep" and part.owner.is_active:
                part.stage = "awake"
                self.fuel.refill()
                self.send(part, "Awake")
                if part.properties["enabled"]:
                    self.send(part, "OnEnable")

    def _live(self, parts: list[Part]) -> Iterator[Part]:
        return (one for one in parts if one.properties["enabled"] and not one.is_freed and one.owner.is_active)

    def run(self, seconds: float) -> None:
        self.delta = seconds
        for part in self._live([one for one in self.scripted if one.stage == "awake"]):
            part.stage = "started"
            self.send(part, "Start")
        busy = [part for part in self.scripted if (actor := self.actor_of(part)) is None or actor in self.busy]
        for name in ("FixedUpdate", "Update", "LateUpdate"):
            for part in self._live([one for one in busy if name in one.script.functions]):
                self.send(part, name)
            if name == "FixedUpdate":
                self._simulate(seconds)
        due = [timer for at, timer in self.timers if at <= self.seconds + seconds]
        self.timers = [(at, timer) for at, timer in self.timers if timer not in due]
        for timer in due:
            self.emit(timer, "timeout")

    def after(self, seconds: Any) -> Signal:
        self.fuel.burn(1 + len(self.timers) // 8)
        self.timers.append((self.seconds + (seconds if type(seconds) in (int, float) else 0), timer := Instance("")))
        return Signal(timer, "timeout")

    def tell(self, entity: Entity, name: str, *arguments: Any) -> None:
        for part in entity.parts if entity.is_active else ():
            if not part.is_freed:
                self.send(part, name, *arguments)

    # The player's physics

    def place_of(self, holder: Any) -> Vector:
        x, y, z = (holder.owner if isinstance(holder, Part) else holder).position
        return Vector((x, y, 0.0 if self.is_flat else z))

    def put_player(self, place: Vector) -> None:
        self.player.put(place)

    def player_velocity(self) -> Vector:
        return self.velocity

    def known(self, vector: Any) -> Vector | None:
        """For what is to move the player. If it is not modelled, the player's flight is lost."""
        if isinstance(vector, Vector) and all(abs(part) < 1e9 for part in vector):
            return vector_of(3, *vector[: 2 if self.is_flat else 3])
        self.note(Event("lost"))
        return None

    def set_velocity(self, velocity: Any) -> None:
        if (velocity := self.known(velocity)) is not None:
            self.rose_at = self.place if velocity[UP] > max(self.velocity[UP], 0) else self.rose_at
            self.velocity = velocity

    def shift(self, by: Vector) -> Vector:
        """Move the player as a script asks, as far as the stage lets it. Gives the velocity that this comes to."""
        self.rose_at = self.place if by[UP] > 0 and self.is_on_floor else self.rose_at
        return self.slide(by / self.delta, self.delta)

    def _simulate(self, seconds: float) -> None:
        values = self.body.properties if self.body else {}
        numbers = [values.get(name, usual) for name, usual in (("gravityscale", 1), ("mass", 1), ("drag", 0))]
        if any(type(one) not in (int, float) for one in numbers) or not numbers[1]:
            self.note(Event("lost"))
        elif self.body:
            is_loose = not (values.get("iskinematic") or values.get("bodytype"))
            pull = self.gravity * (numbers[0] if values.get("usegravity", 1) else 0)
            if is_loose:
                self.velocity = (self.velocity + (pull + self.force / numbers[1]) * seconds) / (
                    1 + max(numbers[2], 0) * seconds
                )
            self.velocity = self.slide(self.velocity, seconds)
            if is_loose and self.is_on_floor and (speed := self.velocity.length()):
                self.velocity *= max(1 - _FRICTION[self.is_flat] * pull.length() * seconds / speed, 0)
        self.force = ZERO
        if self.ground and (self.is_on_floor or self._was_on_floor):
            stage = "Exit" if not self.is_on_floor else "Stay" if self._was_on_floor else "Enter"
            self._notify(self.player, self.ground, f"OnCollision{stage}", 1)
        self._was_on_floor = self.is_on_floor
        for other in list(self.touching):
            self.meet(other, "Stay")

    def meet(self, other: Entity, stage: str) -> None:
        name = ("OnCollision" if self.touching[other] else "OnTrigger") + stage
        self._notify(other, self.player, name, -1)
        self._notify(self.player, other, name, 1)

    def _notify(self, entity: Entity, other: Entity, name: str, upward: int) -> None:
        """The player meets each solid from above."""
        collider = other.first("Collider", "Collider2D", "CharacterController") or UNKNOWN
        contact = Instance("", normal=vector_of(2 if self.is_flat else 3, 0, upward), point=self.player.position)
        met = Instance("Collision", gameobject=other, transform=other.first("Transform"), collider=collider)
        met.properties |= {"contacts": [contact], "contactcount": 1, "rigidbody": other.first("body", "body2D")}
        name += "2D" if self.is_flat else ""
        self.tell(entity, name, collider if name.startswith("OnTrigger") else met)

    # Input

    def is_just(self, action: str, *, is_pressed: bool) -> bool:
        self.is_held(action)
        return (self.pressed if is_pressed else self.released).get(action) == self.ticks

    def stick(self) -> Vector:
        right, left, up, down = (float(self.is_held(way)) for way in WAYS)
        return Vector((right - left, up - down))

    def input_action(self, name: str) -> Instance:
        """An action of the Input System. With no key, it is a stick."""
        name = name.rpartition("/")[2]
        if name not in self._input_actions:
            by_name = "" if has_word(name, STEERING) else "space" if has_word(name, JUMPS) else key_of(name)
            key, is_late = self._keys.get(name, (by_name, False))
            self.actions |= {key: None} if key else {}
            self._input_actions[name] = Instance("InputAction", key=key, islate=is_late)
        return self._input_actions[name]

    def _add_player_input(self, part: Part) -> None:
        stored = part.stored
        with suppress(UnreadableError):
            asset = self.project.asset((stored.get("m_Actions") or Reference()).guid, "file of actions")
            self._keys |= self.project.load(asset, _bindings)
        part.kind, part.properties["actions"] = "PlayerInput", Instance("InputActionAsset")
        if stored.number("m_NotificationBehavior") < _CALLS_EVENTS:
            for name in self._keys:
                action, send = self.input_action(name), Bound(part, "SendInput", (f"On{name.replace(' ', '')}",))
                for phase in ("performed",) if action.properties["key"] else ("performed", "canceled"):
                    self.connect(Signal(action, phase), send)
        for event in stored.get("m_ActionEvents") or [] if stored.number("m_NotificationBehavior") else []:
            action = self.input_action(str(event.get("m_ActionName")).partition("[")[0])
            for call in self.persistent_calls(event, stored):
                for phase in ("started", "performed", "canceled"):
                    self.connect(Signal(action, phase), call)

    def announce(self, action: str, *, is_pressed: bool) -> None:
        for one in list(self._input_actions.values()):
            key = one.properties["key"]
            if action == key or (not key and action in WAYS):
                is_on = (is_pressed != one.properties["islate"]) if key else bool(self.stick())
                for phase in ("started", "performed") if is_on else ("canceled",):
                    flags = {name: name == phase for name in ("started", "performed", "canceled")}
                    self.emit(one, phase, Instance("InputValue", key=key, phase=phase, action=one, **flags))

    def unpause(self) -> None:
        """The scale of time is not modelled."""
