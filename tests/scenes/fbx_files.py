"""Small FBX files in each of the format's forms."""

import struct
import zlib
from itertools import count
from typing import NamedTuple

import numpy as np

from levelscope.model.shapes import boxes

FORMS = ["7400", "7500", "6100", "6100 big-endian", "7400 ascii", "6100 ascii"]


class Model(NamedTuple):
    name: str
    faces: object = ()  # Lists of corners.
    properties: object = ()  # Pairs of a name and its numbers.
    children: tuple = ()


def box(low, high):
    return boxes(np.array([low]), np.array([high])).tolist()


def fbx(*models, form="7400", centimetres=100.0, settings=()):
    is_old, objects, links, ids = form.startswith("6"), [], [], count(1)

    def properties(pairs):
        labels = ("", "") if is_old else ("", "", "")
        rows = [("Property" if is_old else "P", [name, *labels, *values], []) for name, values in pairs]
        return ("Properties60" if is_old else "Properties70", [], rows)

    def array(name, numbers):
        if is_old:
            return name, numbers.tolist(), []
        return (name, [], [("a", numbers.tolist(), [])]) if "ascii" in form else (name, [numbers], [])

    def add(model, parent):
        name = f"Model::{model.name}" if "ascii" in form else f"{model.name}\0\1Model"
        key, corners = name if is_old else next(ids), np.arange(sum(map(len, model.faces)))
        corners[np.cumsum([len(face) for face in model.faces], dtype=int) - 1] ^= -1
        points = np.array([point for face in model.faces for point in face], float).ravel()
        mesh = [array("Vertices", points), array("PolygonVertexIndex", corners)] if model.faces else []
        own = [properties(model.properties), *(mesh if is_old else [])]
        objects.append(("Model", [name, "Mesh"] if is_old else [key, name, "Mesh"], own))
        links.append(("Connect" if is_old else "C", ["OO", key, parent], []))
        if mesh and not is_old:
            objects.append(("Geometry", [geometry := next(ids), "", "Mesh"], mesh))
            links.append(("C", ["OO", geometry, key], []))
        for child in model.children:
            add(child, key)

    for model in models:
        add(model, "Model::Scene" if is_old else 0)
    stated = ("GlobalSettings", [], [properties([("UnitScaleFactor", [float(centimetres)]), *settings])])
    records = [("FBXHeaderExtension", [], []), ("Objects", [], objects), ("Connections", [], links)]
    (objects if is_old else records).append(stated)
    if "ascii" in form:
        return ("; FBX\n" + "".join(map(_as_text, records))).encode()
    order, version = ">" if "big" in form else "<", int(form[:4])
    content = b"Kaydara FBX Binary  \0\x1a" + bytes([order == ">"]) + struct.pack(order + "I", version)
    header = struct.Struct(order + ("QQQB" if version >= 7500 else "IIIB"))
    return content + _as_bytes(records, len(content), header, order)


def _as_text(record):
    name, values, children = record
    texts = (f'"{value}"' if isinstance(value, str) else str(value) for value in values)
    return f"{name}: {', '.join(texts)}" + (" {\n" + "".join(map(_as_text, children)) + "}\n" if children else "\n")


def _as_bytes(records, at, header, order):
    content = b""
    for name, values, children in records:
        own = name.encode() + b"".join(_value(value, order) for value in values)
        start = at + len(content) + header.size + len(own)
        under = _as_bytes(children, start, header, order) if children else b""
        content += header.pack(start + len(under), len(values), len(own) - len(name), len(name)) + own + under
    return content + bytes(header.size)


def _value(value, order):
    if isinstance(value, str):
        return b"S" + struct.pack(order + "I", len(value.encode())) + value.encode()
    if isinstance(value, np.ndarray):
        code = "d" if value.dtype == float else "i"
        packed = zlib.compress(value.astype(order + code).tobytes())
        return code.encode() + struct.pack(order + "III", len(value), 1, len(packed)) + packed
    return (
        b"D" + struct.pack(order + "d", value) if isinstance(value, float) else b"L" + struct.pack(order + "q", value)
    )
