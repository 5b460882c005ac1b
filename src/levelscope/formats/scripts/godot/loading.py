"""Makes a project's scripts, resources and scenes into objects that run. It reads only what the Project hands it."""

from abc import ABC
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.readers.godot.grids import TileMap
from levelscope.formats.readers.godot.project import Project, SceneNode
from levelscope.formats.readers.godot.resources import External, Lost, NodePath, Resource
from levelscope.formats.readers.godot.solids import local_matrix
from levelscope.formats.scripts.csharp import read_csharp
from levelscope.formats.scripts.evaluator import type_key
from levelscope.formats.scripts.game import Game
from levelscope.formats.scripts.gdscript import read_gdscript
from levelscope.formats.scripts.godot.tree import TreeNode, is_kind
from levelscope.formats.scripts.library import converted
from levelscope.formats.scripts.machine import Script
from levelscope.formats.scripts.syntax import Class, UnreadScriptError
from levelscope.formats.scripts.values import UNKNOWN, Basis, Bound, Instance, Signal, Transform, Vector, key_of
from levelscope.runtime.errors import InputError

_SCRIPTS = (".gd", ".cs")
_SCENES = (".tscn", ".scn", ".glb", ".gltf", ".blend", ".fbx")
_STEPS_FOR_A_NODE = 10


class Loader(Game, ABC):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self._read = _Read()
        self._resources: dict[Any, Any] = {}

    @property
    def courses(self) -> dict[Any, Any]:
        return self._read.courses

    # Files

    def path_of(self, name: str, near: str = "") -> Path:
        """It raises for a path that leads out of the project."""
        return self.project.path_of(External(name, name), Path(near).parent if near else self.project.root)

    def name_of(self, path: str) -> str:
        return self.project.name_of(self.path_of(path))

    def _classes_in(self, script: External | Resource) -> dict[str, Class]:
        """Those of a file by name, and under "" the one that a node gets."""
        if script not in self._read.classes:
            path = self.project.path_of(script) if isinstance(script, External) else Path("built-in script.gd")
            self._read.classes[script] = {}
            try:
                if (text := self.project.source_of(script)) is None:
                    raise UnreadScriptError("it is missing")
                if path.suffix == ".cs":
                    found = read_csharp(text, path.name)
                    self._read.classes[script] = found | ({"": found[path.stem]} if path.stem in found else {})
                else:
                    self._read.classes[script] = {"": read_gdscript(text, path.name)}
                self._read.folders |= dict.fromkeys(self._read.classes[script].values(), str(path))
            except (UnreadScriptError, InputError) as error:
                self.unread.why[path.name] = str(error)
        return self._read.classes[script]

    def class_named(self, name: str, near: Class | None = None) -> Class | None:
        if name.endswith(_SCRIPTS) or name.startswith("uid://"):
            path = self.safely(self.path_of, name, self._read.folders.get(near, "") if near else "")
        else:
            path = self.project.classes.get(name)
        found = self._classes_in(External(str(path))) if isinstance(path, Path) else {}
        return found.get(name) or found.get("")

    def _script(self, script: Any) -> Script | None:
        found = self.safely(self._classes_in, script) if isinstance(script, External | Resource) else None
        return self.script_of(found[""]) if isinstance(found, dict) and "" in found else None

    def file_resource(self, value: Any) -> Any:
        """The Resource that a property names, or None."""
        value = value.properties.get("as read") if isinstance(value, Instance) else value
        found = self.safely(self.project.resource, value)
        return found if isinstance(found, Resource) else None

    def load(self, name: str) -> Any:
        near = self._read.folders.get(self.frame.script.source, "") if self.frame else ""
        self.fuel.burn(100)
        return self.value_of(External(str(self.path_of(name, near))))

    def tiles_of(self, node: TreeNode) -> TileMap:
        if node.source not in self._read.tiles:
            self._read.tiles[node.source] = TileMap(node.source, self.project)  # type: ignore[arg-type]
        return self._read.tiles[node.source]

    # Values

    def value_of(self, given: Any, kind: str = "") -> Any:
        """What a file holds, as a script sees it. `kind` is the key of the type that it is declared with."""
        if isinstance(given, External | Resource):
            if given not in self._resources:
                self._resources[given] = UNKNOWN  # In case it names itself.
                self._resources[given] = self.safely(self._resource, given)
            return self._resources[given]
        if isinstance(given, np.ndarray):
            return _from_numbers(given.tolist(), kind)
        if type(given) in (list, dict):
            return self._container(given)
        return UNKNOWN if isinstance(given, bytes | Lost) else converted(given, kind) if kind else given

    def _container(self, given: Any) -> Any:
        self.fuel.burn(len(given))
        if isinstance(given, dict):
            return {key: self.value_of(item) for key, item in given.items()}
        return list(map(self.value_of, given))

    def _resource(self, given: External | Resource) -> Any:
        path = self.project.path_of(given) if isinstance(given, External) else None
        if (path and path.suffix in _SCRIPTS) or (isinstance(given, Resource) and given.type == "GDScript"):
            return self._script(given) or UNKNOWN
        if path and path.suffix.lower() in _SCENES:
            return Instance("PackedScene", resourcepath=self.name_of(str(path)))
        if (found := None if path and not path.suffix.endswith("res") else self.file_resource(given)) is None:
            return Instance("Resource")
        made = self._resources[given] = Instance(found.type, **{"as read": found})
        self._fill(made, found.properties)
        return made

    def _fill(self, holder: Instance, given: dict[str, Any], references: list[Any] | None = None) -> None:
        """Nodes that its variables name are found later, by the calls that this adds to `references`."""
        if script := self._script(given.get("script")):
            self.attach(holder, script)
        for name, value in given.items():
            if name in holder.fields and script:
                kind = type_key(script.variables[name][0].type)
                paths = value if isinstance(value, list) else [value]
                if (
                    references is not None
                    and kind not in ("nodepath", "")
                    and any(isinstance(one, NodePath) for one in paths)
                ):
                    references.append(partial(self._refer, holder, name, value))
                else:
                    self.set_item(holder, name, self.value_of(value, kind))
            elif name != "script":
                is_small = isinstance(value, np.ndarray) and len(value) <= 3
                holder.properties[key_of(name)] = self.value_of(value) if is_small else value

    def _refer(self, node: Any, name: str, paths: Any) -> None:
        found = (
            [node.find(one) if isinstance(one, str) else None for one in paths]
            if isinstance(paths, list)
            else node.find(paths)
        )
        self.set_item(node, name, found)

    # Nodes

    def new(self, kind: str) -> Instance:
        if not is_kind(kind, "Node"):
            return Instance(kind)
        self.fuel.burn(_STEPS_FOR_A_NODE)
        node = TreeNode(kind)
        node.is_spawned = True
        return node

    def instantiate(self, name: str) -> TreeNode:
        return self.spawn(self.project.instance(External(name)))

    def spawn(self, source: SceneNode) -> TreeNode:
        top = self.build(source)
        top.is_spawned = True
        return top

    def build(self, source: SceneNode) -> TreeNode:
        made, references = dict[SceneNode, TreeNode](), list[Any]()
        for one in source.walk():
            if self.frame:
                self.fuel.burn(_STEPS_FOR_A_NODE)
            else:
                self.fuel.refill()
            node = made[one] = TreeNode(one.type, one.name, one)
            node.groups = one.groups.copy()
            if one is not source and one.parent:
                node.parent = made[one.parent]
                node.parent.children.append(node)
            self._fill(node, one.properties, references)
            if node.is_spatial:
                x, y, z, origin = map(Vector, local_matrix(one)[:3].T.tolist())
                node.properties |= {"basis": Basis(x, y, z), "position": origin}
        for refer in references:
            refer()
        for one, node in made.items():
            for connection, target in one.connections:
                if target in made:
                    call = Bound(
                        made[target],
                        connection.method,
                        tuple(self.value_of(connection.binds)),
                        None,
                        connection.unbinds,
                    )
                    self.connect(Signal(node, key_of(connection.signal)), call)
        return made[source]


class _Read:
    """What has been read from files. A Snapshot leaves it alone, so nothing is read twice."""

    def __init__(self) -> None:
        self.classes: dict[External | Resource, dict[str, Class]] = {}
        self.folders: dict[Class, str] = {}  # The path of each one's file.
        self.tiles: dict[SceneNode | None, TileMap] = {}
        self.courses: dict[Any, Any] = {}


def _from_numbers(numbers: list[float], kind: str) -> Any:
    if kind.startswith("packedvector"):
        size = 2 if "2" in kind else 3
        return [Vector(numbers[at : at + size]) for at in range(0, len(numbers), size)]
    if kind.startswith(("packed", "array")):
        return numbers
    if len(numbers) == 12:
        return Transform(Basis(*(Vector(numbers[at:9:3]) for at in range(3))), Vector(numbers[9:]))
    return converted(Vector(numbers), kind) if len(numbers) in (2, 3) else UNKNOWN
