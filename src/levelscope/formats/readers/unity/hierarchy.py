"""The tree of a scene's GameObjects, with each prefab and model in it expanded and its overrides applied."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from levelscope.formats.readers.gltf.scene import MAX_NODES
from levelscope.formats.readers.unity.models import model_objects
from levelscope.formats.readers.unity.objects import MAX_DEPTH, Reference, Stored, UnityObject
from levelscope.formats.readers.unity.project import Project, UnreadableError, stored_objects
from levelscope.model.shapes import transform_matrix
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError

_TRANSFORMS = ("Transform", "RectTransform")
_MISSING = "missing"  # The field of a stand-in for a prefab, which says why that was not read.
_MAX_OBJECTS = 4 * MAX_NODES


@dataclass(eq=False)
class GameObject:
    """`own` has its name, tag and layer. Its components include its transform, and those that are switched off."""

    own: UnityObject
    transform: UnityObject
    components: list[UnityObject] = field(default_factory=list, repr=False)
    children: list["GameObject"] = field(default_factory=list, repr=False)
    parent: "GameObject | None" = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return str(self.own.get("m_Name", ""))

    @property
    def tag(self) -> str:
        return str(self.own.get("m_TagString", "")).replace("Untagged", "")

    @property
    def layer(self) -> int:
        return int(self.own.number("m_Layer"))

    @property
    def missing(self) -> str:
        """If it stands for a prefab or a model that could not be read, which that is."""
        return str(self.own.get(_MISSING, ""))

    @property
    def path(self) -> str:
        return f"{self.parent.path}/{self.name}" if self.parent else self.name

    @cached_property
    def is_active(self) -> bool:
        is_in_the_game = self.own.number("m_IsActive", 1) and self.tag != "EditorOnly"
        return bool(is_in_the_game) and (self.parent is None or self.parent.is_active)

    @cached_property
    def world(self) -> Array:
        """Its matrix, in Unity's axes."""
        vector = self.transform.vector
        turn = vector("m_LocalRotation", 0, 0, 0, 1)
        local = transform_matrix(
            vector("m_LocalPosition", 0, 0, 0), turn if turn.any() else (0, 0, 0, 1), vector("m_LocalScale", 1, 1, 1)
        )
        return self.parent.world @ local if self.parent else local

    def enabled(self, *endings: str) -> list[UnityObject]:
        """Its components that are on, and whose classes' names end so."""
        return [one for one in self.components if one.kind.endswith(endings) and one.number("m_Enabled", 1)]

    def first(self, *endings: str) -> UnityObject | None:
        return next(iter(self.enabled(*endings)), None)

    def walk(self) -> Iterator["GameObject"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def lineage(self) -> Iterator["GameObject"]:
        """Itself, and then those above it."""
        yield self
        if self.parent:
            yield from self.parent.lineage()


@dataclass
class _Copy:
    """A file's objects, by every id that the file may know them by."""

    scope: dict[int, UnityObject]
    roots: list[UnityObject]  # Transforms


class Hierarchy:
    """`objects` has every GameObject, active or not, with parents before their children."""

    def __init__(self, stored: dict[int, Stored], project: Project) -> None:
        self._project, self._count = project, 0
        self._models: dict[Path, dict[int, Stored]] = {}
        self._owners: dict[UnityObject, UnityObject] = {}
        self._fathers: dict[UnityObject, UnityObject] = {}
        self._holders: dict[UnityObject, GameObject] = {}
        self._copy(stored, ())
        self.roots = self._linked()
        self.objects = [one for root in self.roots for one in root.walk()]

    def holder_of(self, one: UnityObject | None) -> GameObject | None:
        """The GameObject that an object is, or is a component of."""
        return self._holders.get(self._owners.get(one, one)) if one else None

    def stored_in(self, path: Path) -> dict[int, Stored]:
        if path.suffix.lower() in (".prefab", ".asset", ".mesh"):
            return self._project.load(path, stored_objects)
        if path not in self._models:
            self._models[path] = model_objects(path, self._project)
        return self._models[path]

    def asset(self, holder: UnityObject, reference: Reference, what: str) -> UnityObject:
        """What a field refers to, in the scene or in another file. It raises UnreadableError."""
        if not reference.guid:
            if found := holder.target(reference):
                return found
            raise UnreadableError(f"a {what} that is no longer in its file")
        stored = self.stored_in(path := self._project.asset(reference.guid, what))
        if reference.file_id in stored:
            return UnityObject(stored[reference.file_id])
        raise UnreadableError(f"a {what} that is no longer in {path.name}")

    def _copy(self, stored: dict[int, Stored], within: tuple[Path, ...]) -> _Copy:
        self._count += len(stored)
        if self._count > _MAX_OBJECTS:
            raise InputError(f"it has more than {_MAX_OBJECTS:,} objects and components, which is the limit")
        scope: dict[int, UnityObject] = {}
        own = {one.file_id: UnityObject(one, scope) for one in stored.values() if not one.is_stripped}
        scope |= {file_id: own[one.file_id] for file_id, one in stored.items() if not one.is_stripped}
        instances = {key: self._instance(one, within) for key, one in own.items() if _source_of(one)}
        for key, copy in instances.items():
            scope |= {
                nested: one for source, one in copy.scope.items() if (nested := (key ^ source) % 2**63) not in stored
            }
        for stub in (one for one in stored.values() if one.is_stripped):
            if found := self._stood_for(stub, instances):
                scope[stub.file_id] = found
        roots = []
        for one in own.values():
            if one.stored.owner in scope:
                self._owners[one] = scope[one.stored.owner]
            if one.kind in _TRANSFORMS:
                roots += self._hang([one], one.stored.fields().get("m_Father"), scope)
        for key, copy in instances.items():
            roots += self._hang(copy.roots, own[key].get("m_Modification", {}).get("m_TransformParent"), scope)
        return _Copy(scope, roots)

    def _hang(self, transforms: list[UnityObject], father: Any, scope: dict[int, UnityObject]) -> list[UnityObject]:
        """Gives those that have no father."""
        if not (father and father.file_id and father.file_id in scope):
            return transforms
        self._fathers |= dict.fromkeys(transforms, scope[father.file_id])
        return []

    def _stood_for(self, stub: Stored, instances: dict[int, _Copy]) -> UnityObject | None:
        """If its source is not found, what was added to that goes to the root of the instance."""
        fields = stub.fields()
        instance = fields.get("m_PrefabInstance") or fields.get("m_PrefabInternal") or Reference()
        source = fields.get("m_CorrespondingSourceObject") or fields.get("m_PrefabParentObject") or Reference()
        if not ((copy := instances.get(instance.file_id)) and copy.roots):
            return None
        root = copy.roots[0]
        in_its_place = (
            root if stub.kind in _TRANSFORMS else self._owners.get(root) if stub.kind == "GameObject" else None
        )
        return copy.scope.get(source.file_id, in_its_place)

    def _instance(self, instance: UnityObject, within: tuple[Path, ...]) -> _Copy:
        changes = instance.get("m_Modification", {})
        overrides = changes.get("m_Modifications") or []
        try:
            path = self._project.asset(_source_of(instance), "prefab")
            if path in within or len(within) > MAX_DEPTH:
                raise InputError(f"{path.name} is nested in itself, or past the limit of {MAX_DEPTH} prefabs deep")
            copy = self._copy(self.stored_in(path), (*within, path))
        except UnreadableError as error:
            copy = self._copy(_stand_in(str(error), overrides), within)
        for change in overrides:
            if target := copy.scope.get(change["target"].file_id):
                reference = change["objectReference"]._replace(scope=instance.scope)
                target.overrides.append((change["propertyPath"], reference if reference.file_id else change["value"]))
        for gone in (*(changes.get("m_RemovedComponents") or []), *(changes.get("m_RemovedGameObjects") or [])):
            if gone.file_id in copy.scope:
                copy.scope[gone.file_id].is_removed = True
        return copy

    def _linked(self) -> list[GameObject]:
        for component, owner in self._owners.items():
            if component.kind in _TRANSFORMS:
                self._holders[owner] = GameObject(owner, component)
        for component in self._owners:
            if (holder := self.holder_of(component)) and not component.is_removed:
                holder.components.append(component)
        roots: list[GameObject] = []
        for one in self._holders.values():
            one.parent = self.holder_of(self._fathers.get(one.transform))
            if not one.own.is_removed:
                (one.parent.children if one.parent else roots).append(one)
        layer = roots
        for _ in range(MAX_DEPTH):
            layer = [child for one in layer for child in one.children]
        if layer:
            raise InputError(f"its objects are nested past the limit of {MAX_DEPTH}")
        return roots


def _source_of(one: UnityObject) -> str:
    """For an instance of a prefab, the prefab's guid."""
    if one.kind not in ("PrefabInstance", "Prefab"):
        return ""
    source: Reference = one.get("m_SourcePrefab") or one.get("m_ParentPrefab") or Reference()
    is_written_out = one.get("m_RootGameObject", Reference()).file_id  # So it was in old binary files.
    return "" if is_written_out else source.guid


def _stand_in(why: str, overrides: list[dict[str, Any]]) -> dict[int, Stored]:
    """An empty object for a prefab that cannot be read. An instance always overrides the whole place of its root."""

    def most_changed(fallback: int, *starts: str) -> int:
        counts = Counter(one["target"].file_id for one in overrides if one["propertyPath"].startswith(starts))
        return max(counts, key=counts.__getitem__, default=fallback)

    own, transform = (
        most_changed(1, "m_Name"),
        most_changed(2, "m_LocalPos", "m_LocalRot", "m_LocalEuler", "m_RootOrder"),
    )
    return {
        own: Stored("GameObject", own, lambda: {_MISSING: why}),
        transform: Stored("Transform", transform, dict, own),
    }
