"""A scene's GameObjects and components as scripts see them. Each is made when it is first needed."""

import math
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from levelscope.formats.readers.unity.hierarchy import GameObject, Hierarchy
from levelscope.formats.readers.unity.objects import Reference, UnityObject
from levelscope.formats.readers.unity.project import Project, UnreadableError
from levelscope.formats.scripts.csharp import read_csharp
from levelscope.formats.scripts.evaluator import type_key
from levelscope.formats.scripts.game import Game, Unread
from levelscope.formats.scripts.library import converted
from levelscope.formats.scripts.machine import Script
from levelscope.formats.scripts.syntax import Class, UnreadScriptError
from levelscope.formats.scripts.values import UNKNOWN, Basis, Bound, Instance, Signal, Transform, Vector, key_of
from levelscope.formats.text import read_text

_DEEPEST = 8  # Of assets that refer to assets.
_OLD_NAMES = {"lineardrag": "drag", "lineardamping": "drag"}


class Entity(Instance):
    """A GameObject. Its place, turn and scale are relative to its parent in the scene."""

    def __init__(self, source: GameObject, parent: "Entity | None") -> None:
        super().__init__("GameObject", name=source.name, tag=source.tag or "Untagged", layer=source.layer)
        self.source, self.parent, self.parts = source, parent, list[Part]()
        vector = source.transform.vector
        self.place = Vector(vector("m_LocalPosition", 0, 0, 0).tolist())
        self.scale = Vector(vector("m_LocalScale", 1, 1, 1).tolist())
        *axis, cosine = vector("m_LocalRotation", 0, 0, 0, 1).tolist()
        self.turn = Basis().rotated(Vector(axis).normalized(), 2 * math.atan2(math.hypot(*axis), cosine))
        self.is_on = bool(source.own.number("m_IsActive", 1))

    @property
    def world(self) -> Transform:
        local = Transform(Basis(*(axis * size for axis, size in zip(self.turn, self.scale, strict=True))), self.place)
        return self.parent.world * local if self.parent else local

    @property
    def world_turn(self) -> Basis:
        return self.parent.world_turn * self.turn if self.parent else self.turn

    @property
    def position(self) -> Vector:
        return self.parent.world * self.place if self.parent else self.place

    @property
    def is_active(self) -> bool:
        return self.is_on and not self.is_freed and (self.parent is None or self.parent.is_active)

    def put(self, position: Vector) -> None:
        above = self.parent and self.parent.world
        self.place = above.basis.inverse() * (position - above.origin) if above else position

    def first(self, *endings: str) -> "Part | None":
        return next((part for part in self.parts if part.kind.endswith(endings) and not part.is_freed), None)


class Part(Instance):
    """A component. A script's is of the kind MonoBehaviour."""

    def __init__(self, owner: Entity, stored: UnityObject) -> None:
        super().__init__(stored.kind.replace("RectTransform", "Transform"), enabled=True)
        self.owner, self.stored, self.stage = owner, stored, "asleep"
        if stored.kind.endswith(("Collider", "2D", "body", "Controller", "MonoBehaviour")):
            for name, value in stored.fields.items():
                if name.startswith("m_") and (plain := plain_value(value)) is not UNKNOWN:
                    self.properties[_OLD_NAMES.get(key_of(name[2:]), key_of(name[2:]))] = plain


def plain_value(value: Any) -> Any:
    """A stored number, vector or layer mask."""
    with suppress(TypeError, ValueError):
        if not isinstance(value, dict):
            return int(value) if re.fullmatch(r"-?\d{1,18}", str(value)) else float(value)
        if "m_Bits" in value:
            return int(value["m_Bits"])
        if list(value) in (["x", "y"], ["x", "y", "z"]):
            return Vector(map(float, value.values()))
    return UNKNOWN


class Sources:
    """A project's classes. As Unity asks of its scripts, each is looked for in the file of its name."""

    def __init__(self, project: Project, unread: Unread) -> None:
        self.project, self._unread = project, unread
        self.paths, self._classes = {path.stem.replace(" ", ""): path for path in project.scripts()}, dict[str, Class]()
        self.extensions = [name for name in self.paths if "Extension" in name]

    def classes_in(self, path: Path) -> dict[str, Class]:
        try:
            found = read_csharp(self.project.load(path, read_text), path.name)
        except (UnreadScriptError, UnreadableError) as error:
            self._unread.why[path.name] = str(error)
            return {}
        self._classes = found | self._classes
        return found

    def named(self, name: str) -> Class | None:
        if name not in self._classes and name in self.paths:
            self.classes_in(self.paths.pop(name))
        return self._classes.get(name)

    def of(self, behaviour: UnityObject) -> Class | None:
        path = self.project.path_of((behaviour.get("m_Script") or Reference()).guid)
        found = self.classes_in(path) if path and path.suffix == ".cs" else {}
        named = found.get(path.stem) if path else None
        return named or next((one for one in found.values() if one.base not in ("", "enum")), None)


class World(Game):
    def __init__(self, hierarchy: Hierarchy, project: Project) -> None:
        super().__init__()
        self.hierarchy, self.project, self.sources = hierarchy, project, Sources(project, self.unread)
        self.entities: dict[GameObject, Entity] = {}
        self.scripted: list[Part] = []
        self._assets: dict[str, Any] = {}

    def class_named(self, name: str, near: Class | None = None) -> Class | None:
        return self.sources.named(name)

    def is_kind(self, kind: str, ancestor: str) -> bool:
        is_collider = kind.endswith(ancestor) and ancestor in ("Collider", "Collider2D", "Renderer")
        return kind == ancestor or is_collider or (kind, ancestor) == ("CharacterController", "Collider")

    def entity(self, source: GameObject) -> Entity:
        if source not in self.entities:
            made = self.entities[source] = Entity(source, self.entity(source.parent) if source.parent else None)
            made.parts = [Part(made, one) for one in source.components]
        return self.entities[source]

    def load(self, scripted: list[GameObject]) -> None:
        """Scripts get their defaults, and then their serialized fields."""
        for part in (part for one in scripted for part in self.entity(one).parts if part.kind == "MonoBehaviour"):
            self.fuel.refill()
            if source := self.sources.of(part.stored):
                self.scripted.append(part)
                self.attach(part, self.script_of(source))
        for part in self.scripted:
            self.fuel.refill()
            self._fill(part, part.stored.fields, part.stored, 0)

    @abstractmethod
    def input_action(self, name: str) -> Instance: ...

    def _fill(self, holder: Instance, fields: dict[str, Any], stored: UnityObject, depth: int) -> Instance:
        for written, value in fields.items():
            name = written.removeprefix("<").removesuffix(">k__BackingField")
            if name in holder.fields:
                kind = holder.script.variables[name][0].type
                is_action = kind.startswith("InputAction") and "Asset" not in kind
                holder.fields[name] = self.input_action(name) if is_action else self._value(value, kind, stored, depth)
            elif name in holder.script.signals:
                for call in self.persistent_calls(value, stored):
                    self.connect(Signal(holder, key_of(name)), call)
        return holder

    def persistent_calls(self, event: Any, stored: UnityObject) -> Iterator[Bound]:
        """What a UnityEvent was told in the editor to call."""
        for call in event.get("m_PersistentCalls", {}).get("m_Calls") or [] if isinstance(event, dict) else []:
            kind = {"3": "Int", "4": "Float", "5": "String", "6": "Bool"}.get(str(call.get("m_Mode")))
            given = call.get("m_Arguments", {}).get(f"m_{kind}Argument", "")
            more = (self._value(given, kind.lower(), stored, 0),) if kind else ()
            yield Bound(self._value(call.get("m_Target"), "", stored, 0), str(call.get("m_MethodName")), more)

    def _value(self, value: Any, kind: str, stored: UnityObject, depth: int) -> Any:
        self.fuel.burn(1)
        if isinstance(value, Reference):
            return self._asset(value, depth) if value.guid else self._in_scene(stored.target(value))
        if isinstance(value, list):
            item = kind.removesuffix("[]").removeprefix("List<").removesuffix(">")
            return [self._value(one, item, stored, depth) for one in value]
        if (key := type_key(kind)) == "string":
            return str(value)
        if isinstance(value, dict) and depth < _DEEPEST and (script := self._script_named(kind)):
            return self._fill(self.attach(Instance(script.kind), script), value, stored, depth + 1)
        if (plain := plain_value(value)) is UNKNOWN:
            return None if value == "" else UNKNOWN
        return bool(plain) if key == "bool" else UNKNOWN if key == "array" else converted(plain, key)

    def _script_named(self, kind: str) -> Script | None:
        source = self.class_named(kind.rpartition(".")[2])
        return self.script_of(source) if source else None

    def _in_scene(self, stored: UnityObject | None) -> Instance | None:
        if (holder := self.hierarchy.holder_of(stored)) is None:
            return None
        entity = self.entity(holder)
        return next((part for part in entity.parts if part.stored is stored), entity)

    def _asset(self, reference: Reference, depth: int) -> Any:
        """Only a ScriptableObject is modelled."""
        path = self.project.path_of(reference.guid)
        if path and path.suffix == ".inputactions":
            return Instance("InputActionAsset")
        if reference.guid not in self._assets and path and path.suffix == ".asset" and depth < _DEEPEST:
            self._assets[reference.guid] = UNKNOWN
            with suppress(UnreadableError, KeyError):
                stored = UnityObject(self.hierarchy.stored_in(path)[reference.file_id])
                if stored.kind == "MonoBehaviour" and (source := self.sources.of(stored)):
                    made = self.attach(Instance("ScriptableObject"), self.script_of(source))
                    self._assets[reference.guid] = self._fill(made, stored.fields, stored, depth + 1)
        return self._assets.get(reference.guid, UNKNOWN)
