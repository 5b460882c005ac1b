"""Small Unity projects, written as the editor writes them."""

import hashlib
import json
import struct

import numpy as np

CLASSES = {"GameObject": 1, "PrefabInstance": 1001, "Prefab": 1001}  # The reader goes by the names of the rest.
BUILT_IN = "0000000000000000e000000000000000"


def xyz(*values):
    return dict(zip("xyzw", values, strict=False))


def ref(file_id, guid=None):
    return {"fileID": file_id} | ({"guid": guid, "type": 3} if guid else {})


def guid_of(name):
    return hashlib.md5(name.encode()).hexdigest()


def _flow(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return json.dumps(value)


class File:
    """A scene or a prefab. An object's transform has the next id after its own, and its components follow."""

    def __init__(self):
        self.text, self._last = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n", 0

    def add(self, kind, fields, mark=""):
        self._last += 1
        self.text += f"--- !u!{CLASSES.get(kind, 999)} &{self._last}{mark}\n{kind}:\n"
        self.text += "".join(f"  {key}: {_flow(value)}\n" for key, value in fields.items())
        return self._last

    def thing(self, name, *components, at=(0, 0, 0), turn=(0, 0, 0, 1), scale=(1, 1, 1), parent=-1, **own):
        made = self.add("GameObject", {"m_Name": name} | own)
        place = {"m_LocalPosition": xyz(*at), "m_LocalRotation": xyz(*turn), "m_LocalScale": xyz(*scale)}
        for kind, fields in (("Transform", place | {"m_Father": ref(parent + 1)}), *components):
            self.add(kind, {"m_GameObject": ref(made)} | fields)
        return made

    def instance(self, name, *overrides, parent=-1, is_old=False, **more):
        """An override is a target's id, a path, and a value or a reference."""
        rows = [
            {"target": ref(target, guid_of(name)), "propertyPath": path}
            | (
                {"value": "", "objectReference": new}
                if isinstance(new, dict)
                else {"value": new, "objectReference": ref(0)}
            )
            for target, path, new in overrides
        ]
        changes = {"m_TransformParent": ref(parent + 1), "m_Modifications": rows} | more
        kind, source = ("Prefab", "m_ParentPrefab") if is_old else ("PrefabInstance", "m_SourcePrefab")
        self._last += 1000 + len(self.text)  # The ids within an instance are mixed with its own, and must not collide.
        return self.add(kind, {"m_Modification": changes, source: ref(100100000, guid_of(name))})

    def stub(self, kind, instance, source):
        fields = {"m_CorrespondingSourceObject": ref(source, "a" * 32), "m_PrefabInstance": ref(instance)}
        return self.add(kind, fields, " stripped")


class Project:
    def __init__(self, root):
        self.root = root
        for folder in ("Assets", "ProjectSettings"):
            (root / folder).mkdir(parents=True)

    def asset(self, name, content, **importer):
        content = content.text if isinstance(content, File) else content
        (path := self.root / "Assets" / name).write_bytes(content.encode() if isinstance(content, str) else content)
        meta = f"fileFormatVersion: 2\nguid: {guid_of(name)}\nImporter: {_flow(importer)}\n"
        path.with_name(f"{name}.meta").write_text(meta)
        return path

    def settings(self, name, **fields):
        (file := File()).add(name, fields)
        (self.root / "ProjectSettings" / f"{name}.asset").write_text(file.text)

    def script(self, name, body="", **fields):
        self.asset(f"{name}.cs", f"public class {name} : MonoBehaviour {{\n{body}\n}}\n")
        return "MonoBehaviour", {"m_Script": ref(11500000, guid_of(f"{name}.cs"))} | fields


def box(*size, trigger=0, **more):
    return "BoxCollider" + "2D" * (len(size) == 2), {"m_Size": xyz(*size), "m_IsTrigger": trigger} | more


def drawn(file_id, guid=BUILT_IN):
    return ("MeshFilter", {"m_Mesh": ref(file_id, guid)}), ("MeshRenderer", {})


def yard():
    scene = File()
    scene.thing("Floor", *drawn(10202), box(1, 1, 1), at=(5, -0.5, 5), scale=(10, 1, 10))
    return scene


def binary(kind, fields, guid="0" * 32):
    """A file of Unity 2020 with one object, whose id is 1. Its fields are floats, ints, arrays, lists and dicts."""
    rows, names = [], bytearray()

    def row(depth, type_name, name, is_array=False):
        offsets = len(names), len(names) + len(type_name) + 1
        names.extend(f"{type_name}\0{name}\0".encode())
        rows.append(struct.pack("<HBBII8xI8x", 1, depth, is_array, *offsets, 0x4000 * is_array))

    def describe(name, value, depth, type_name="Part"):
        if isinstance(value, dict):
            row(depth, "PPtr<Object>" if "m_PathID" in value else type_name, name)
            for key, part in value.items():
                describe(key, part, depth + 1)
        elif isinstance(value, list | np.ndarray):
            row(depth, "vector", name)
            row(depth + 1, "Array", "Array", True)
            describe("size", 0, depth + 2)
            describe("data", value[0], depth + 2)
        else:
            row(depth, {float: "float", int: "int", np.int16: "SInt16", np.uint8: "UInt8"}[type(value)], name)

    def packed(value):
        if isinstance(value, dict):
            return b"".join(map(packed, value.values()))
        if isinstance(value, list | np.ndarray):
            items = value.tobytes() if isinstance(value, np.ndarray) else b"".join(map(packed, value))
            return struct.pack("<i", len(value)) + items + bytes(-len(items) % 4)
        return struct.pack("<f" if isinstance(value, float) else "<i", value)

    describe("Base", fields, 0, kind)
    head = b"2020.3.1f1\0" + struct.pack("<iBiiBh16xii", -2, 1, 1, 156, 0, -1, len(rows), len(names))
    head += b"".join(rows) + names + struct.pack("<ii", 0, 1)
    head += bytes(-len(head) % 4) + struct.pack("<qqIiii", 1, 0, len(packed(fields)), 0, 0, 1)
    head += b"\0" + bytes.fromhex(guid[::-1])[::-1] + bytes(5)
    head += bytes(-len(head) % 16)
    return struct.pack(">8xI8xIqq8x", 22, len(head), 0, 48 + len(head)) + head + packed(fields)
