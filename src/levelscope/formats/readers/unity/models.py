"""An FBX or OBJ file as Unity imports it: as a prefab, whose objects have the ids by which scenes know them."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from levelscope.formats.readers.fbx.scene import Model, Models, read_models
from levelscope.formats.readers.obj import read_groups
from levelscope.formats.readers.unity.objects import Reference, Stored
from levelscope.formats.readers.unity.project import Project, UnreadableError
from levelscope.formats.registry import require_content
from levelscope.runtime.arrays import Array

ENDINGS = (".fbx", ".obj")
TRIANGLES = "triangles"  # The one field of a model's mesh.
_ROOT, _MIRROR = "//RootNode", np.array([-1.0, 1.0, 1.0])
_CLASSES = {1: "GameObject", 4: "Transform", 23: "MeshRenderer", 33: "MeshFilter", 43: "Mesh", 64: "MeshCollider"}
_CLASSES |= {137: "MeshRenderer"}  # A skinned mesh is read in its pose of rest.


def model_objects(path: Path, project: Project) -> dict[int, Stored]:
    """An object is listed under each id that some version of Unity would give it."""
    if path.suffix.lower() not in ENDINGS:
        raise UnreadableError(f"{path.name}, which is of a kind that is not read (export it as FBX)")
    return _Import(path, project.load(path, _read), project.importer(path)).objects


def _read(path: Path) -> Models:
    if path.suffix.lower() == ".fbx":
        return read_models(path)
    require_content(path)
    groups = [_bare(name.replace(" ", "_") or "default", triangles) for name, triangles in read_groups(path).items()]
    return Models([_bare("", None, groups)], 1)


def _bare(name: str, triangles: Array | None, children: list[Model] | None = None) -> Model:
    return Model(name, np.zeros(3), np.eye(3), np.ones(3), triangles, children=children or [])


def _hashed(kind: str, name: str) -> int:
    return int.from_bytes(xxhash.xxh64_digest(f"Type:{kind}->{name}".encode()), signed=True)


class _Import:
    def __init__(self, path: Path, models: Models, importer: dict[str, Any]) -> None:
        self._settings, self._seen = importer.get("meshes", {}), Counter[tuple[str, str]]()
        self._scale = float(self._settings.get("globalScale", 1))
        self._scale *= models.metres if int(self._settings.get("useFileScale", 1)) else 1
        self._listed = defaultdict[tuple[str | None, str], list[int]](list)
        for file_id, name in (importer.get("fileIDToRecycleName") or {}).items():
            self._listed[_CLASSES.get(int(file_id) // 100_000), name].append(int(file_id))
        for entry in importer.get("internalIDToNameTable") or []:
            for number, file_id in entry["first"].items():
                self._listed[_CLASSES.get(int(number)), entry["second"]].append(int(file_id))
        self.objects: dict[int, Stored] = {}
        is_lone = len(models.roots) == 1 and not int(self._settings.get("preserveHierarchy", 0))
        self._add_node(models.roots[0] if is_lone else _bare("", None, models.roots), path.stem, f"{_ROOT}/root", 0)

    def _add(self, kind: str, name: str, path: str, fields: dict[str, Any], owner: int = 0) -> int:
        """The id comes from the table in the `.meta`, a hash of the node's path, or a hash of its name."""
        copy = self._seen[kind, name]
        self._seen[kind, name] += 1
        ids = [_hashed(kind, f"{name}{copy}"), *self._listed[kind, f"{name} {copy}"][: min(copy, 1)]]
        ids += self._listed[kind, name][copy : copy + 1]
        if path:
            path = path if kind == "GameObject" else f"{path}/{kind}"
            ids.append(_hashed(kind, f"{path}{self._seen['', path]}"))
            self._seen["", path] += 1
        self.objects |= dict.fromkeys(ids, Stored(kind, ids[0], lambda: fields, owner))
        return ids[0]

    def _add_node(self, model: Model, shown_name: str, path: str, father: int) -> None:
        from scipy.spatial.transform import Rotation

        name = model.name if father else _ROOT
        owner = self._add("GameObject", name, path, {"m_Name": shown_name})
        place = {
            "m_LocalPosition": model.translation * _MIRROR * self._scale,
            "m_LocalRotation": Rotation.from_matrix(model.rotation).as_quat() * (1, -1, -1, 1),
            "m_LocalScale": model.scale,
        }
        fields = {key: dict(zip("xyzw", values.tolist(), strict=False)) for key, values in place.items()}
        transform = self._add("Transform", name, path, fields | {"m_Father": Reference(father)}, owner)
        if model.triangles is not None:
            triangles = (model.triangles * _MIRROR * self._scale)[:, ::-1]
            mesh = {"m_Mesh": Reference(self._add("Mesh", model.name, "", {TRIANGLES: triangles}))}
            is_shown = model.is_visible or not int(self._settings.get("importVisibility", 0))
            self._add("MeshFilter", name, path, mesh, owner)
            self._add("MeshRenderer", name, path, {"m_Enabled": int(is_shown)}, owner)
            if int(self._settings.get("addColliders", 0)):
                self._add("MeshCollider", name, path, mesh, owner)
        for child in model.children:
            self._add_node(child, child.name, f"{path}/{child.name}", transform)
