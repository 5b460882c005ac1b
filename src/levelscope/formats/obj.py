"""Wavefront OBJ. Objects are its `o` statements, or its `g` statements if it has one `o`."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from levelscope.formats.building import build_level, require_triangle_count
from levelscope.formats.nodes import Node
from levelscope.formats.reading import ReadOptions
from levelscope.formats.references import referenced
from levelscope.formats.registry import Format, first_bytes
from levelscope.formats.text import read_text
from levelscope.model.level import Level
from levelscope.model.shapes import MAX_CORNERS, polygon_triangles
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_REFUSED = {"surf": "free-form surfaces", "call": "other files named with `call`"}


@dataclass
class _Group:
    faces: list[list[int]] = field(default_factory=list)
    materials: list[str] = field(default_factory=list)  # One for each face.


def read_triangles(path: Path) -> Array:
    """For a mesh in another format's level."""
    points, groups, _ = _parse(read_text(path))
    faces = [face for group in groups.values() for face in group.faces]
    require_triangle_count(sum(len(face) - 2 for face in faces))
    return _triangles(points, faces) if faces else np.empty((0, 3, 3))


def read(path: Path, options: ReadOptions) -> Level:
    points, groups, libraries = _parse(read_text(path))
    groups = {names: group for names, group in groups.items() if group.faces}
    if not groups:
        raise InputError("it holds no faces; export it again as a mesh")
    require_triangle_count(sum(len(face) - 2 for group in groups.values() for face in group.faces))
    by_object = len({name for name, _ in groups}) > 1
    merged: dict[str, _Group] = {}
    for (name, group_name), group in groups.items():
        whole = merged.setdefault(name if by_object else group_name or name, _Group())
        whole.faces += group.faces
        whole.materials += group.materials

    files, clear = [path], set[str]()
    for name in libraries:
        with suppress(InputError):  # A mesh often travels without its materials.
            library = referenced(path, name, "material library")
            clear |= _clear_materials(read_text(library))
            files.append(library)
    roots = [_node(name, points, group, clear) for name, group in merged.items()]
    sought = tuple(path.parent / name for name in libraries if Path(name).name == name)
    return replace(build_level(OBJ, roots, options.markup), files=tuple(files), sought=sought)


def _node(name: str, points: Array, group: _Group, clear: set[str]) -> Node:
    is_clear = np.repeat([material in clear for material in group.materials], [len(face) - 2 for face in group.faces])
    return Node(name, _triangles(points, group.faces), clear=is_clear)


def _clear_materials(library: str) -> set[str]:
    """Those that let light through. `d` is how opaque one is, and `Tr` the opposite, which counts without a `d`."""
    clear = set()
    for name, body in re.findall(r"(?ims)^\s*newmtl\s+([^\n]*?)\s*$(.*?)(?=^\s*newmtl|\Z)", library):
        stated = dict(re.findall(r"(?m)^\s*(d|tr)\s+(?:-halo\s+)?(\d*\.?\d+)", body.lower()))
        if float(stated["d"]) < 1 if "d" in stated else 0 < float(stated.get("tr", 0)) < 1:
            clear.add(" ".join(name.split()))
    return clear


def _parse(text: str) -> tuple[Array, dict[tuple[str, str], _Group], list[str]]:
    """The points, the faces by their object and group, and the names of the material libraries."""
    points: list[tuple[float, float, float]] = []
    name, material, group, libraries = "", "", _Group(), list[str]()
    groups = {("", ""): group}
    for number, line in enumerate(text.replace("\\\n", " ").split("\n"), 1):
        word, *rest = line.partition("#")[0].split() or [""]
        word = word.lower()
        try:
            if word == "v":
                x, y, z = (float(part.rstrip(",").replace(",", ".")) for part in rest[:3])
                points.append((x, y, z))
            elif word in ("f", "fo"):
                corners = [int(part.partition("/")[0]) for part in rest]
                if len(corners) < 3 or 0 in corners or max(map(abs, corners)) > 2**31:
                    raise ValueError(line)
                group.faces.append([corner - 1 if corner > 0 else corner + len(points) for corner in corners])
                group.materials.append(material)
        except ValueError as error:
            what = "a point of three numbers" if word == "v" else "a face of three or more points"
            raise InputError(f"line {number}: {line.strip()[:60]!r} is not {what}") from error
        if word in ("o", "g"):
            name = " ".join(rest) if word == "o" else name
            group = groups.setdefault((name, " ".join(rest) if word == "g" else ""), _Group())
        elif word == "usemtl":
            material = " ".join(rest)
        elif word == "mtllib":  # It names several files, or one with spaces in its name.
            libraries += rest if all(part.lower().endswith(".mtl") for part in rest) else [" ".join(rest)]
        elif word in _REFUSED:
            raise InputError(f"line {number}: {_REFUSED[word]} cannot be read; export it as one mesh of polygons")
    return np.array(points).reshape(-1, 3), groups, libraries


def _triangles(points: Array, faces: list[list[int]]) -> Array:
    """Each face gives two fewer than it has corners, in order."""
    least, most = min(map(min, faces)), max(map(max, faces))
    if least < 0 or most >= len(points):
        raise InputError(f"a face names a point beyond the {len(points):,} that it has; the file may be cut short")
    fans = [[face[0], face[corner], face[corner + 1]] for face in faces for corner in range(1, len(face) - 1)]
    triangles, counts = points[np.array(fans)], np.array([len(face) - 2 for face in faces])
    # A fan fills a face unless some of it faces the other way, as on an L-shaped floor.
    starts = np.cumsum(counts) - counts
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facings = np.add.reduceat(normals, starts)
    agreements = np.minimum.reduceat((normals * np.repeat(facings, counts, axis=0)).sum(axis=1), starts)
    for number in np.flatnonzero(agreements < -1e-9 * (facings**2).sum(axis=1)):
        outline = points[faces[number]]
        if len(outline) > MAX_CORNERS:
            raise InputError(f"a concave face has {len(outline):,} corners, past the limit of {MAX_CORNERS:,}")
        flat = np.delete(outline - outline[0], abs(facings[number]).argmax(), axis=1)
        triangles[starts[number] : starts[number] + counts[number]] = outline[polygon_triangles(flat)]
    return np.asarray(triangles)


def _is_obj(path: Path) -> bool:
    return bool(re.search(rb"^v +-?[\d.]+\S* +-?[\d.]+\S* +-?[\d.]", first_bytes(path), re.MULTILINE))


OBJ = Format("obj", (".obj",), read, _is_obj, units="any")
FORMATS = [OBJ]
