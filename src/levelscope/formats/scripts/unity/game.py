"""A Unity scene as the trials see it: the members of its objects, its player, and the things that can be touched."""

from collections.abc import Hashable, Iterator
from typing import Any

from levelscope.formats.readers.unity.hierarchy import GameObject
from levelscope.formats.scripts.game import UP, Thing
from levelscope.formats.scripts.library import vector_of
from levelscope.formats.scripts.unity import members
from levelscope.formats.scripts.unity.running import RunningScene
from levelscope.formats.scripts.unity.world import Entity, Part
from levelscope.formats.scripts.values import Builtin, Instance, Vector
from levelscope.model.objects import type_of


class _Layout:
    """What never changes, and so stays out of snapshots."""

    def __init__(self) -> None:
        self.things: list[Thing] = []
        self.middles: dict[Thing, Vector] = {}  # From the place of its object.
        self.actors: dict[GameObject, GameObject | None] = {}


class UnityGame(RunningScene):
    _layout: _Layout

    def load(self, scripted: list[GameObject]) -> None:
        self._layout = _Layout()
        super().load(scripted)

    # What the machine asks for

    def named(self, frame: Any, name: str) -> Any:
        """The standard assets' manager of input is taken for the input itself."""
        return self.global_named(name) if name == "CrossPlatformInputManager" else super().named(frame, name)

    def property_of(self, holder: Instance, key: str) -> Any:
        return members.property_of(self, holder, key)

    def set_property(self, holder: Instance, key: str, value: Any) -> None:
        members.set_property(self, holder, key, value)

    def method_of(self, holder: Any, key: str) -> Builtin | None:
        return members.method_of(holder, key)

    def constant_of(self, kind: str, key: str) -> Any:
        return members.constant_of(self, kind, key)

    def member(self, holder: Any, name: str) -> Any:
        """A layer mask is its number."""
        return holder if type(holder) is int and name == "value" else super().member(holder, name)

    def item(self, holder: Any, key: Any) -> Any:
        if isinstance(holder, Instance) and holder.kind == "InputActionAsset" and isinstance(key, str):
            return self.input_action(key)
        return super().item(holder, key)

    def construct(self, frame: Any, name: str, arguments: list[Any]) -> Any:
        if name.startswith("Wait"):
            return self.after(arguments[0] if arguments else 0)
        return super().construct(frame, name, arguments)

    def operate(self, sign: str, one: Any, other: Any) -> Any:
        """A Vector2 and a Vector3 mix."""
        if isinstance(one, Vector) and isinstance(other, Vector) and len(one) != len(other):
            one, other = vector_of(3, one), vector_of(3, other)
        return super().operate(sign, one, other)

    def call_method(self, holder: Any, name: str, arguments: list[Any]) -> Any:
        for source in map(self.class_named, self.sources.extensions if isinstance(holder, Instance) else ()):
            if source and name in source.functions and not (holder.script and name in holder.script.functions):
                return super().call_method(self.script_of(source), name, [holder, *arguments])
        return super().call_method(holder, name, arguments)

    # What the trials ask for

    @property
    def least_length(self) -> float:
        return self.half_sizes[UP] / 25

    def add_thing(self, source: GameObject, middle: Vector, *, is_solid: bool, is_creature: bool) -> None:
        entity = self.entity(source)
        values = [
            (part.script, *(value for value in part.fields.values() if self._tells_apart(value, source)))
            for part in entity.parts
            if part.script
        ]
        likeness = type_of(source.name), source.tag, source.layer, is_solid, *values
        self._layout.things.append(thing := Thing(entity, source.name, is_solid, is_creature, likeness))
        self._layout.middles[thing] = middle - self.place_of(entity)

    def _tells_apart(self, value: Any, source: GameObject) -> bool:
        if isinstance(value, Entity | Part):
            return source not in members.owner_of(value).source.lineage()
        return isinstance(value, bool | int | str)

    def things(self) -> list[Thing]:
        return self._layout.things

    def middle_of(self, thing: Thing) -> Vector:
        return self.place_of(thing.holder) + self._layout.middles[thing]

    def pose_of(self, thing: Any) -> tuple[Vector, Hashable] | None:
        entity = thing.holder
        colliders = [one for one in entity.parts if "Collider" in one.kind and not one.is_freed]
        is_there = any(
            one.properties["enabled"] and not (thing.is_solid and one.properties.get("istrigger")) for one in colliders
        )
        if not (entity.is_active and is_there):
            return None
        return self.place_of(entity), tuple(round(part, 3) for axis in entity.world_turn for part in axis)

    def touch(self, thing: Any, *, is_leaving: bool = False) -> None:
        if self.pose_of(thing) is not None:
            self.touching[thing.holder] = thing.is_solid
            self.meet(thing.holder, "Exit" if is_leaving else "Enter")
        if is_leaving:
            self.touching.pop(thing.holder, None)

    def actor_of(self, holder: Any) -> Entity | None:
        """The outermost object above it that has a collider of its own."""
        if not isinstance(holder, Entity | Part):
            return None
        source, actors = members.owner_of(holder).source, self._layout.actors
        if source not in actors:
            bodies = [one for one in source.lineage() if one.first("Collider", "Collider2D", "CharacterController")]
            actors[source] = (
                self.player.source if self.player.source in source.lineage() else next(reversed(bodies), None)
            )
        return self.entity(actor) if (actor := actors[source]) else None

    def managers(self) -> Iterator[Instance]:
        return (part for part in self.scripted if self.actor_of(part) in (None, self.player))

    def is_global(self, holder: Instance) -> bool:
        return False
