"""Wavefront OBJ. Objects are its `o` statements, or its `g` statements if it has one `o`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from levelscope.formats.building import build_level, require_triangle_count
from levelscope.formats.nodes import Node
from levelscope.formats.readers.pictures import Pictures, ignoring_damage
from levelscope.formats.reading import ReadOptions
from levelscope.formats.references import referenced
from levelscope.formats.registry import Format, first_bytes
from levelscope.formats.text import read_text
from levelscope.model.appearance import Material, Surface
from levelscope.model.level import Level
from levelscope.model.shapes import face_triangles
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_UV_NUMBER = re.compile(r"[^/]*/(-?\d{1,9})")
_REFUSED = {"surf": "free-form surfaces", "call": "other files named with `call`"}


@dataclass
class _Group:
    faces: list[list[int]] = field(default_factory=list)
    materials: list[str] = field(default_factory=list)  # One for each face.
    uv_faces: list[list[int]] = field(default_factory=list)  # The same, if they were asked for. The first UV is 1.


class _Parsed(NamedTuple):
    points: Array
    uvs: Array
    groups: dict[tuple[str, str], _Group]  # By the names of their object and their group.
    libraries: list[str]  # The names of the files of materials.


def read_triangles(path: Path) -> Array:
    """For a mesh in another format's level."""
    return np.concatenate([np.empty((0, 3, 3)), *read_groups(path).values()])


def read_groups(path: Path) -> dict[str, Array]:
    """The triangles of each group, by its name."""
    points, _, groups, _ = _parse(read_text(path))
    faces: dict[str, list[list[int]]] = {}
    for (_, name), group in groups.items():
        faces.setdefault(name, []).extend(group.faces)
    require_triangle_count(sum(len(face) - 2 for some in faces.values() for face in some))
    return {name: points[_joined(some)[_corners(points, some)]] for name, some in faces.items() if some}


def read(path: Path, options: ReadOptions) -> Level:
    mesh = _parse(read_text(path), with_uvs=options.appearance)
    groups = {names: group for names, group in mesh.groups.items() if group.faces}
    if not groups:
        raise InputError("it holds no faces; export it again as a mesh")
    require_triangle_count(sum(len(face) - 2 for group in groups.values() for face in group.faces))
    by_object = len({name for name, _ in groups}) > 1
    merged: dict[str, _Group] = {}
    for (name, group_name), group in groups.items():
        whole = merged.setdefault(name if by_object else group_name or name, _Group())
        whole.faces += group.faces
        whole.materials += group.materials
        whole.uv_faces += group.uv_faces

    files, clear = [path], set[str]()
    materials, pictures = dict[str, Material](), Pictures()
    for name in mesh.libraries:
        with suppress(InputError):  # A mesh often travels without its materials.
            library = referenced(path, name, "material library")
            for material, body in _entries(read_text(library)):
                if _opacity(body) < 1:
                    clear.add(material)
                if options.appearance:
                    materials[material] = _material(body, library, pictures)
            files.append(library)
    roots = [_node(name, mesh, group, clear, materials) for name, group in merged.items()]
    sought = tuple(path.parent / name for name in mesh.libraries if Path(name).name == name)
    return replace(build_level(OBJ, roots, options.markup), files=tuple(files), sought=sought)


def _node(name: str, mesh: _Parsed, group: _Group, clear: set[str], materials: dict[str, Material]) -> Node:
    sizes = [len(face) - 2 for face in group.faces]
    corners = _corners(mesh.points, group.faces)
    triangles = mesh.points[_joined(group.faces)[corners]]
    node = Node(name, triangles, clear=np.repeat([material in clear for material in group.materials], sizes))
    if materials:
        names, uvs = np.repeat(group.materials, sizes), None
        with ignoring_damage():
            uvs = mesh.uvs[_joined(group.uv_faces)[corners]]
        node.surfaces = tuple(
            Surface(triangles[names == one], materials.get(one), None if uvs is None else uvs[names == one])
            for one in dict.fromkeys(group.materials)
        )
    return node


def _entries(library: str) -> Iterator[tuple[str, str]]:
    """The name and the lines of each material."""
    for name, body in re.findall(r"(?ims)^\s*newmtl\s+([^\n]*?)\s*$(.*?)(?=^\s*newmtl|\Z)", library):
        yield " ".join(name.split()), body


def _opacity(body: str) -> float:
    """`d` is how opaque a material is, and `Tr` the opposite, which counts without a `d`."""
    stated = dict(re.findall(r"(?m)^\s*(d|tr)\s+(?:-halo\s+)?(\d*\.?\d+)", body.lower()))
    if "d" in stated:
        return float(stated["d"])
    return 1 - float(stated["tr"]) if float(stated.get("tr", 1)) < 1 else 1


def _material(body: str, library: Path, pictures: Pictures) -> Material:
    """A texture takes the place of the colour, as it does in Blender."""
    red, green, blue, picture = 0.8, 0.8, 0.8, None
    if texture := re.search(r"(?im)^\s*map_Kd\s+(?:-\w+\s+(?:(?:[-+.\d]+|on|off)\s+)+)*(.+?)\s*$", body):
        picture = pictures.named(library, texture[1].strip('"'))
    if picture and picture.content:
        red = green = blue = 1
    elif colour := re.search(r"(?im)^\s*Kd" + r"\s+(\d*[.,]?\d+)" * 3, body):
        red, green, blue = (float(part.replace(",", ".")) for part in colour.groups())
    opacity = _opacity(body)
    return Material((red, green, blue, opacity), picture, is_blended=opacity < 1, cutoff=0 if opacity < 1 else 0.5)


def _parse(text: str, *, with_uvs: bool = False) -> _Parsed:
    uvs = [(0.0, 0.0)]  # For the corners that have none.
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
        if with_uvs and word == "vt":
            uvs.append(_uv_in(rest))
        elif with_uvs and word in ("f", "fo"):
            group.uv_faces.append([_uv_number(corner, len(uvs)) for corner in rest])
        elif word in ("o", "g"):
            name = " ".join(rest) if word == "o" else name
            group = groups.setdefault((name, " ".join(rest) if word == "g" else ""), _Group())
        elif word == "usemtl":
            material = " ".join(rest)
        elif word == "mtllib":  # It names several files, or one with spaces in its name.
            libraries += rest if all(part.lower().endswith(".mtl") for part in rest) else [" ".join(rest)]
        elif word in _REFUSED:
            raise InputError(f"line {number}: {_REFUSED[word]} cannot be read; export it as one mesh of polygons")
    return _Parsed(np.array(points).reshape(-1, 3), np.array(uvs), groups, libraries)


def _uv_in(words: list[str]) -> tuple[float, float]:
    """OBJ counts from the bottom of a picture."""
    with ignoring_damage():
        return float(words[0].replace(",", ".")), 1 - float(words[1].replace(",", "."))
    return 0, 0


def _uv_number(corner: str, count: int) -> int:
    found = _UV_NUMBER.match(corner)
    number = int(found[1]) if found else 0
    return number + count if number < 0 else number


def _corners(points: Array, faces: list[list[int]]) -> Array:
    """[n, 3] places in the list of all the faces' corners. Each face gives two fewer triangles than it has corners."""
    least, most = min(map(min, faces)), max(map(max, faces))
    if least < 0 or most >= len(points):
        raise InputError(f"a face names a point beyond the {len(points):,} that it has; the file may be cut short")
    return face_triangles(points[_joined(faces)], np.array([len(face) for face in faces]))


def _joined(faces: list[list[int]]) -> Array:
    return np.fromiter(chain.from_iterable(faces), np.int64)


def _is_obj(path: Path) -> bool:
    return bool(re.search(rb"^v +-?[\d.]+\S* +-?[\d.]+\S* +-?[\d.]", first_bytes(path), re.MULTILINE))


OBJ = Format("obj", (".obj",), read, _is_obj, units="any")
FORMATS = [OBJ]
