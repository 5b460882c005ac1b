"""Wavefront OBJ. Objects are its `o` statements, or its `g` statements if it has one `o`. Materials are not read."""

import re
from pathlib import Path

import numpy as np

from levelscope.formats.building import build_level, require_triangle_count
from levelscope.formats.nodes import Node
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import Format, first_bytes
from levelscope.formats.text import read_text
from levelscope.model.level import Level
from levelscope.model.shapes import polygon_triangles
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_MOST_CORNERS_TO_CLIP = 256


def read(path: Path, options: ReadOptions) -> Level:
    points, groups = _parse(read_text(path))
    if not any(groups.values()):
        raise InputError("it holds no faces; export it again as a mesh")
    by_object = len({name for (name, _), faces in groups.items() if faces}) > 1
    merged: dict[str, list[list[int]]] = {}
    for (name, group), faces in groups.items():
        merged.setdefault(name if by_object else group or name, []).extend(faces)
    require_triangle_count(sum(len(face) - 2 for faces in merged.values() for face in faces))
    roots = [Node(name, _triangles(points, faces)) for name, faces in merged.items() if faces]
    return build_level(OBJ, roots, options.markup)


def _parse(text: str) -> tuple[Array, dict[tuple[str, str], list[list[int]]]]:
    """The points, and the faces by their object and group."""
    points: list[tuple[float, float, float]] = []
    faces: list[list[int]] = []
    name, groups = "", {("", ""): faces}
    for number, line in enumerate(text.replace("\\\n", " ").split("\n"), 1):
        word, *rest = line.partition("#")[0].split() or [""]
        word = word.lower()
        try:
            if word == "v":
                x, y, z = (float(part.rstrip(",").replace(",", ".")) for part in rest[:3])
                points.append((x, y, z))
            elif word == "f":
                corners = [int(part.partition("/")[0]) for part in rest]
                if len(corners) < 3 or 0 in corners or max(map(abs, corners)) > 2**31:
                    raise ValueError(line)
                faces.append([corner - 1 if corner > 0 else corner + len(points) for corner in corners])
        except ValueError as error:
            what = "a point of three numbers" if word == "v" else "a face of three or more points"
            raise InputError(f"line {number}: {line.strip()[:60]!r} is not {what}") from error
        if word in ("o", "g"):
            name = " ".join(rest) if word == "o" else name
            faces = groups.setdefault((name, " ".join(rest) if word == "g" else ""), [])
    return np.array(points).reshape(-1, 3), groups


def _triangles(points: Array, faces: list[list[int]]) -> Array:
    least, most = min(map(min, faces)), max(map(max, faces))
    if least < 0 or most >= len(points):
        raise InputError(f"a face names a point beyond the {len(points):,} that it has; the file may be cut short")
    corners: list[list[int]] = []
    for face in faces:
        if 4 < len(face) <= _MOST_CORNERS_TO_CLIP:  # It may be concave, as an L-shaped floor is.
            outline = points[face] - points[face[0]]
            facing = abs(np.cross(outline, np.roll(outline, -1, axis=0)).sum(axis=0)).argmax()
            corners += np.take(face, polygon_triangles(np.delete(outline, facing, axis=1))).tolist()
        else:
            corners += [[face[0], face[corner], face[corner + 1]] for corner in range(1, len(face) - 1)]
    return np.asarray(points[np.array(corners)])


def _is_obj(path: Path) -> bool:
    return bool(re.search(rb"^v +-?[\d.]+\S* +-?[\d.]+\S* +-?[\d.]", first_bytes(path), re.MULTILINE))


OBJ = Format("obj", (".obj",), read, _is_obj, units="any")
FORMATS = [OBJ]
