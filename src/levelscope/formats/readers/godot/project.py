"""A Godot project's files, and the tree of a scene with all that it instances and inherits."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.nodes import Node
from levelscope.formats.readers.fbx.scene import read_nodes as read_fbx_nodes
from levelscope.formats.readers.gltf.scene import MAX_NODES, read_nodes
from levelscope.formats.readers.godot.binary import COMPRESSED, MAX_BYTES, PLAIN, read_binary_resource
from levelscope.formats.readers.godot.resources import MAX_DEPTH, Connection, External, Lost, Resource
from levelscope.formats.readers.godot.text import read_settings, read_text_resource
from levelscope.formats.readers.obj import read_triangles
from levelscope.formats.readers.pictures import Pictures
from levelscope.formats.registry import first_bytes
from levelscope.formats.text import read_text
from levelscope.model.appearance import placed_surfaces
from levelscope.model.shapes import convex_hull, placed
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, damage_named, naming
from levelscope.runtime.files import is_permitted
from levelscope.runtime.notes import without

SETTINGS = "project.godot"
TRIANGLES = "triangles"  # The type of a mesh or a shape that is in a model's file, and the name of its geometry.
SURFACES = "surfaces"  # The name of such a mesh's materials.
CREATURES = ("CharacterBody", "RigidBody", "VehicleBody")
BODIES = (*CREATURES, "StaticBody", "AnimatableBody")
INHERIT, PAUSABLE, WHEN_PAUSED, ALWAYS, DISABLED = range(5)  # process modes
_MODELS = (".glb", ".gltf", ".obj", ".fbx")
_LISTED = (".tscn", ".scn", ".tres", ".uid", ".gd", ".cs")
_GDSCRIPT_CLASS = re.compile(rb"\bclass_name[ \t]+(\w+)")
_CSHARP_CLASS = re.compile(rb"^[\w \t]{0,60}\b(?:class|enum|struct|record)[ \t]+([A-Z]\w*)", re.MULTILINE)
_SUFFIX = re.compile(r"[-_$](convcolonly|colonly|convcol|col|noimp|navmesh|occonly)(?=$|[._]\d+$)", re.IGNORECASE)


@dataclass(eq=False)
class SceneNode:
    name: str
    type: str
    properties: dict[str, Any] = field(default_factory=dict)
    groups: list[str] = field(default_factory=list)
    children: list["SceneNode"] = field(default_factory=list)
    parent: "SceneNode | None" = None
    scene: str = ""  # The file that it is an instance of.
    connections: list[tuple[Connection, "SceneNode"]] = field(default_factory=list)  # Each with its target.
    unique_id: int = 0
    unread: str = ""  # For one that stands for a file that could not be read: which, and why.

    def get(self, name: str, default: Any = None) -> Any:
        return self.properties.get(name, default)

    @property
    def is_visible(self) -> bool:
        return bool(self.get("visible", True)) and (self.parent is None or self.parent.is_visible)

    @property
    def moves_itself(self) -> bool:
        """Whether it is a body that a script drives. A rigid body that is frozen is a platform."""
        return self.type.startswith(CREATURES) and bool(self.get("script")) and not self.get("freeze")

    @property
    def path(self) -> str:
        """From the root, which is left out."""
        return self.name if self.parent is None or self.parent.parent is None else f"{self.parent.path}/{self.name}"

    def add(self, child: "SceneNode") -> None:
        child.parent = self
        self.children.append(child)

    def find(self, path: str) -> "SceneNode | None":
        node: SceneNode | None = self
        for name in path.partition(":")[0].split("/"):
            if node and name not in (".", ""):
                node = (
                    node.parent
                    if name == ".."
                    else next((one for one in reversed(node.children) if one.name == name), None)
                )
        return node

    def walk(self) -> Iterator["SceneNode"]:
        yield self
        for child in self.children:
            yield from child.walk()


@contextmanager
def reading_godot() -> Iterator[None]:
    with damage_named("valid", "save it again in Godot"), np.errstate(all="ignore"):
        yield


def _uid_of(path: Path) -> str:
    found = re.search(rb'^\W*gd_[^]]*uid="(uid://\w+)"', first_bytes(path, 300))
    return found[1].decode() if found else ""


class Project:
    """It is the nearest folder above with a project.godot, or else the scene's own. Nothing outside it is read."""

    def __init__(self, path: Path, appearance: bool = False) -> None:
        self.appearance, self.pictures = appearance, Pictures()
        folder = path.resolve() if path.is_dir() else path.resolve().parent
        marked = (one for one in (folder, *folder.parents) if is_permitted(one) and (one / SETTINGS).is_file())
        self.root = next(marked, folder)
        self.files: list[Path] = []
        self.unread: dict[str, str] = {}  # Why, by the name of each scene or model that was left out.
        self._loaded: dict[Path, Any] = {}
        self._count = 0
        self.settings = self._settings_in(self.root / SETTINGS)

    def _settings_in(self, path: Path) -> dict[str, Any]:
        if not (path.is_file() and path.resolve().is_relative_to(self.root)):
            return {}
        self.files.append(path)
        with naming(path), reading_godot():
            return read_settings(read_text(path))

    @contextmanager
    def trying(self) -> Iterator[None]:
        """While scripts run. What they load and cannot read is no part of the level."""
        unread, count = self.unread.copy(), self._count
        try:
            yield
        finally:
            self.unread, self._count = unread, count

    def main_scene(self) -> Path:
        name = self.settings.get("application/run/main_scene")
        if not isinstance(name, str):
            raise InputError("the project has no main scene; name one of its .tscn files")
        return self.path_of(External(name, name), self.root)

    def path_of(self, external: External, folder: Path | None = None) -> Path:
        """As in Godot, its uid counts before its path, since files move."""
        base = self.root if external.path.startswith("res://") or folder is None else folder
        path = (base / external.path.removeprefix("res://").replace("\0", "")).resolve()
        if not path.is_relative_to(self.root):
            raise InputError(f"it names {external.path}, which lies outside the project")
        if external.uid.startswith("uid://") and not (path.is_file() and _uid_of(path) in ("", external.uid)):
            return self._by_uid.get(external.uid, path)
        return path

    def name_of(self, path: Path) -> str:
        return f"res://{path.relative_to(self.root).as_posix()}"

    @cached_property
    def _listing(self) -> list[Path]:
        """Its files, without those that Godot itself ignores."""
        files = []
        for folder, folders, names in os.walk(self.root):
            folders[:] = [] if ".gdignore" in names else [name for name in folders if not name.startswith(".")]
            files += [] if ".gdignore" in names else [Path(folder, name) for name in names if name.endswith(_LISTED)]
        return sorted(one for one in files if not one.is_symlink() or one.resolve().is_relative_to(self.root))

    def listed(self, *endings: str) -> list[Path]:
        return [one for one in self._listing if one.name.endswith(endings) and one.is_file()]

    @cached_property
    def _by_uid(self) -> dict[str, Path]:
        beside = {first_bytes(one, 40).decode("latin-1").strip(): one.with_suffix("") for one in self.listed(".uid")}
        return beside | {_uid_of(one): one for one in reversed(self.listed(".tscn", ".tres"))}

    @cached_property
    def classes(self) -> dict[str, Path]:
        """The script of each class that has a name."""
        found: dict[str, Path] = {}
        for path in self.listed(".gd", ".cs"):
            declares = _GDSCRIPT_CLASS if path.suffix == ".gd" else _CSHARP_CLASS
            found |= {name.decode(): path for name in declares.findall(first_bytes(path, 2**18))}
        return found

    def source_of(self, script: Any) -> str | None:
        """A script's text, if it is there."""
        if not isinstance(script, External):
            return str(script.get("script/source", "")) if isinstance(script, Resource) else None
        if (path := self.path_of(script)) not in self._loaded and path.is_file():
            self._loaded[path] = read_text(path)
            self.files.append(path)
        text = self._loaded.get(path)
        return text if isinstance(text, str) else None

    def resource(self, value: Any) -> Resource | None:
        """What a property names. A file that is missing is an error."""
        if isinstance(value, Lost):
            raise InputError(value.error)
        if not isinstance(value, External):
            return value if isinstance(value, Resource) else None
        resource: Resource = self._load(self.path_of(value))
        return resource

    def mesh(self, value: Any) -> Resource | None:
        """A mesh that is missing is left out, since bodies meet only shapes."""
        if isinstance(value, Lost):
            return None
        if isinstance(value, External) and not self.path_of(value).is_file():
            self.unread[value.path] = "is missing"
            return None
        return self.resource(value)

    def _load(self, path: Path) -> Any:
        if path not in self._loaded:
            with naming(path), reading_godot():
                self._loaded[path] = self._read(path)
            self.files.append(path)
        return self._loaded[path]

    def _read(self, path: Path) -> Resource | list[Node]:
        if path.suffix.lower() in (".glb", ".gltf"):
            nodes, files = read_nodes(path, self.pictures if self.appearance else None)
            if outside := [file for file in files if not file.resolve().is_relative_to(self.root)]:
                raise InputError(f"it names {outside[0]}, which lies outside the project")
            self.files += files[1:]
            return nodes
        if path.suffix.lower() == ".fbx":
            return read_fbx_nodes(path)
        if path.suffix.lower() == ".obj" and first_bytes(path, 4) != b"[gd_":
            scale = self._settings_in(Path(f"{path}.import")).get("params/scale_mesh", 1)
            return Resource(TRIANGLES, {TRIANGLES: read_triangles(path) * scale})
        if first_bytes(path, 4) not in (PLAIN, COMPRESSED):
            return read_text_resource(read_text(path))
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is past the limit of {MAX_BYTES >> 20} MB")
        return read_binary_resource(path.read_bytes())

    def tree(self, path: Path, within: tuple[Path, ...] = ()) -> SceneNode:
        """`within` has the scenes that this one is instanced in."""
        if path in within or len(within) > MAX_DEPTH:
            raise InputError(f"{path.name} is instanced in itself, or past the limit of {MAX_DEPTH} scenes deep")
        scene = self._load(path)
        if isinstance(scene, list):
            return self._model(path, scene)
        if scene.type == TRIANGLES:
            return self._counted(SceneNode(path.stem, "MeshInstance3D", {"mesh": scene}))
        if not scene.entries or scene.entries[0].parent is not None:
            raise InputError(f"{path.name} is not a scene, or has no root node")
        root, by_path = None, dict[str, SceneNode]()
        for entry in scene.entries:
            parent = root and (root.find(entry.parent or ".") or by_path.get(entry.parent or ""))
            if root and parent is None and entry.parent_ids:
                parent = next((one for one in root.walk() if one.unique_id == entry.parent_ids[-1]), None)
            if entry.instance:
                node = self.instance(entry.instance, (*within, path))
            elif entry.type or parent is None:
                node = self._counted(SceneNode(entry.name, entry.type))
            elif existing := parent.find(entry.name):
                node, parent = existing, None
            else:
                continue  # Godot too drops the changes to a node that is gone.
            node.name, node.properties, node.groups = (
                entry.name,
                node.properties | entry.properties,
                node.groups + entry.groups,
            )
            node.unique_id, by_path[f"{entry.parent}/{entry.name}"] = entry.unique_id or node.unique_id, node
            if parent:
                parent.add(node)
            root = root or node
        assert root is not None
        for connection in scene.signals:
            if (source := root.find(connection.source)) and (target := root.find(connection.target)):
                source.connections.append((connection, target))
        return root

    def scenes_in(self, path: Path) -> list[tuple[Path, bool]]:
        """Those that a scene instances itself, each with whether it inherits from that."""
        entries = [one for one in self._load(path).entries if isinstance(one.instance, External)]
        return [(self.path_of(one.instance, path.parent), one.parent is None) for one in entries]

    def instance(self, scene: External | Lost, within: tuple[Path, ...] = ()) -> SceneNode:
        if isinstance(scene, Lost):
            raise InputError(scene.error)
        path = self.path_of(scene, within[-1].parent if within else None)
        if path.suffix.lower() == ".blend" and (copy := self._imported_copy(path)):
            path = copy
        if why := self.unread.get(scene.path) or self._why_unread(path):
            self.unread[scene.path] = why
            return SceneNode(path.stem, "Unread", scene=scene.path, unread=f"{scene.path}, which {why.split(';')[0]}")
        node = self.tree(path, within)
        node.scene = scene.path
        return node

    def _why_unread(self, path: Path) -> str:
        """A model is most often a prop, so one that is damaged leaves a doubt where it stands, and refuses no level."""
        if path.suffix.lower() not in (".tscn", ".scn", ".res", *_MODELS):
            return "is of a kind that is not read; export it as glTF"
        if not path.is_file():
            return "is missing"
        try:
            if path.suffix.lower() in _MODELS:
                self._load(path)
        except InputError as error:
            return "cannot be read: " + without(str(error), f"{path}: ")
        return ""

    def _imported_copy(self, model: Path) -> Path | None:
        """What Godot made of a file that only Blender can read. It is there if the project has been opened."""
        name = self._settings_in(Path(f"{model}.import")).get("remap/path")
        if not isinstance(name, str):
            return None
        scene = self.path_of(External(name))
        exported = scene.with_name(f"{model.stem}-{scene.stem.rpartition('-')[2]}.gltf")
        return next((one for one in (scene, exported) if one.is_file()), None)

    def _counted(self, node: SceneNode) -> SceneNode:
        self._count += 1
        if self._count > MAX_NODES:
            raise InputError(f"it has more than {MAX_NODES:,} nodes, which is the limit")
        return node

    def _model(self, path: Path, nodes: list[Node]) -> SceneNode:
        """As Godot imports it, with the bodies that names such as `Wall-col` and its import settings ask for."""
        if (key := Path(f"{path}.import")) not in self._loaded:
            self._loaded[key] = self._settings_in(key)
        settings, root = self._loaded[key], self._counted(SceneNode(path.stem, "Node3D"))
        for node in nodes:
            self._add_imported(
                root, node, np.diag([1 / settings.get("params/nodes/root_scale", 1)] * 3 + [1]), settings, ""
            )
        return root

    def _add_imported(self, parent: SceneNode, node: Node, above: Array, settings: dict[str, Any], folder: str) -> None:
        suffix = _SUFFIX.search(node.name) if settings.get("params/nodes/use_name_suffixes", True) else None
        use, name = (
            suffix[1].lower() if suffix else "",
            re.sub(r'[.:@/"%]', "_", _SUFFIX.sub("", node.name) if suffix else node.name),
        )
        if use in ("noimp", "navmesh", "occonly"):
            return
        world = above if node.matrix is None or not np.linalg.det(node.matrix) else node.matrix
        made = self._counted(SceneNode(name, "Node3D", node.properties | {"matrix": np.linalg.solve(above, world)}))
        parent.add(made)

        def resource(triangles: Array) -> Resource:
            return Resource(TRIANGLES, {TRIANGLES: placed(triangles, np.linalg.inv(world))})

        asked = settings.get("params/_subresources", {}).get("nodes", {}).get(f"PATH:{folder}{name}", {})
        solid = node.triangles if use or asked.get("generate/physics") else node.collider
        if node.triangles is not None and not use.endswith("only"):
            made.type, made.properties["mesh"] = "MeshInstance3D", resource(node.triangles)
            if node.surfaces:
                made.properties["mesh"].properties[SURFACES] = placed_surfaces(node.surfaces, np.linalg.inv(world))
        if solid is not None:
            made.add(SceneNode("StaticBody3D", "StaticBody3D", {"collision_layer": asked.get("physics/layer", 1)}))
            shape = resource(convex_hull(solid) if use.startswith("conv") else solid)
            made.children[0].add(SceneNode("CollisionShape3D", "CollisionShape3D", {"shape": shape}))
        for child in node.children:
            self._add_imported(made, child, world, settings, f"{folder}{name}/")
