"""The entities of a .map file, and the triangles of their brushes, in Levelscope's own axes."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from levelscope.model.axes import Z_UP
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

MAX_BRUSHES, MAX_FACES = 200_000, 256
_FAR, _SLACK = 1e6, 1e-3
_AT_ONCE = 2_000_000
_POINT = r"\(\s*([^()]+)\)\s*"
_TOKEN = re.compile(
    rf'\s*(?:{_POINT * 3}("[^"\n]*"|\S+)[^\n}}]*|"([^"\n]*)"[ \t]*"((?:[^"\\]|\\"(?![ \t]*(?:\n|}}))|\\)*)"|([{{}}])|(?://|;)[^\n]*|(\S+))'
)


class Brush(NamedTuple):
    """A convex solid. A point is inside where `normals @ point <= distances`."""

    normals: Array
    distances: Array
    textures: list[str]
    triangles: Array

    def placed(self, matrix: Array, offset: Array) -> "Brush":
        normals = self.normals @ np.linalg.inv(matrix)
        distances, triangles = self.distances + normals @ offset, self.triangles @ matrix.T + offset
        return self._replace(normals=normals, distances=distances, triangles=triangles)


@dataclass(eq=False)
class Entity:
    keys: dict[str, str] = field(default_factory=dict)
    brushes: list[Brush] = field(default_factory=list)
    line: int = 0

    @property
    def kind(self) -> str:
        return self.keys.get("classname", "").lower()

    @property
    def path(self) -> str:
        """An editor can select an entity by its line."""
        return f"{self.kind} on line {self.line}"

    def numbers(self, key: str, default: tuple[float, ...]) -> Array:
        """As the engine reads them: what is not a number is 0."""
        found = [float(one) for one in re.findall(r"-?(?:\d{1,9}\.?\d*|\.\d+)(?:e-\d+)?", self.keys.get(key, ""))]
        return np.array([*found, *default[len(found) :]][: len(default)], float)

    def number(self, key: str, default: float = 0) -> float:
        return float(self.numbers(key, (0,))[0]) or default

    def has_flag(self, bit: int) -> bool:
        return bool(int(self.number("spawnflags")) & bit)


def read_entities(text: str) -> list[Entity]:
    """Faces may be in the standard or the Valve 220 layout, which differ only in how textures lie."""
    entities, owners, counts, points, textures, starts = list[Entity](), [], list[int](), [], [], []
    depth, line, counted_to = 0, 1, 0

    def line_of(position: int) -> int:
        nonlocal line, counted_to
        line, counted_to = line + text.count("\n", counted_to, position), position
        return line

    for token in _TOKEN.finditer(text):
        *corners, texture, key, value, brace, stray = token.groups()
        if texture and depth == 2:
            points.append(" ".join(corners).split())
            textures.append(texture.strip('"').lower().rpartition("/")[2])
            counts[-1] += 1
            if len(points[-1]) != 9:
                raise InputError(f"line {line_of(token.end())}: a face needs three points of three numbers")
        elif key is not None and depth == 1:
            entities[-1].keys[key.lower()] = value
        elif brace == "{" and depth < 2:
            depth += 1
            if depth == 1:
                entities.append(Entity(line=line_of(token.end())))
            else:
                owners.append(entities[-1])
                counts.append(0)
                starts.append(line_of(token.end()))
        elif brace == "}" and depth:
            depth -= 1
        elif stray and stray.lower().startswith(("patchdef", "brushdef")):
            raise InputError(
                f"line {line_of(token.end())}: {stray} belongs to Quake III and later, whose maps are not read"
            )
        elif texture or key is not None or brace or stray:
            raise InputError(
                f"line {line_of(token.end())}: {token[0].strip()[:30]!r} does not belong there in a Quake map"
            )
    if depth:
        raise InputError(f"it is cut short, inside the entity that begins on line {entities[-1].line}")
    if len(counts) > MAX_BRUSHES or max(counts, default=0) > MAX_FACES:
        raise InputError(f"it is past the limit of {MAX_BRUSHES:,} brushes, with {MAX_FACES} faces each")
    firsts = np.cumsum([0, *counts])
    normals, distances = _planes(points, firsts, starts)
    for owner, first, count, solid in zip(owners, firsts, counts, _solids(normals, distances, firsts), strict=False):
        if len(solid):
            faces = slice(first, first + count)
            owner.brushes.append(Brush(normals[faces], distances[faces], textures[faces], solid))
    return entities


def _planes(points: list[list[str]], firsts: Array, starts: list[int]) -> tuple[Array, Array]:
    def numbers(words: list[str]) -> list[float]:
        try:
            return list(map(float, words))
        except ValueError:
            return [np.nan] * 9

    corners = Z_UP.inward(np.array(list(map(numbers, points))).reshape(-1, 3, 3))
    if len(wrong := np.flatnonzero(~(abs(corners) < _FAR).all(axis=(1, 2)))):
        line = starts[np.searchsorted(firsts, wrong[0], side="right") - 1]
        raise InputError(f"the brush on line {line} has a point that is not a number, or lies past a million units")
    normals = np.cross(corners[:, 0] - corners[:, 1], corners[:, 2] - corners[:, 1])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    return normals, (normals * corners[:, 1]).sum(axis=1)


def _solids(normals: Array, distances: Array, firsts: Array) -> list[Array]:
    """The triangles of each brush. A brush that closes no space has none."""
    counts = np.diff(firsts)
    solids = [np.empty((0, 3, 3))] * len(counts)
    for count in np.unique(counts[counts >= 4]).tolist():
        alike = np.flatnonzero(counts == count)
        for some in np.array_split(alike, min(len(alike) * count**3 // _AT_ONCE + 1, len(alike))):
            faces = firsts[some, None] + np.arange(count)
            triangles, brush = _triangles(normals[faces], distances[faces])
            edges = np.searchsorted(brush, np.arange(len(some) + 1))
            for number, start, stop in zip(some, edges, edges[1:], strict=False):
                solids[number] = triangles[start:stop]
    return solids


def _triangles(normals: Array, distances: Array) -> tuple[Array, Array]:
    """Two faces meet in a line, which the other planes cut to an edge. A face is a fan over its edges."""
    own, other = normals[:, :, None], normals[:, None]
    ways = np.cross(own, other)
    squared = (ways**2).sum(axis=3, keepdims=True)
    is_line = squared[..., 0] > 1e-10
    squared[~is_line] = 1
    through = distances[:, :, None, None] * np.cross(other, ways) + distances[:, None, :, None] * np.cross(ways, own)
    through, ways = through / squared, ways / np.sqrt(squared)
    rates = np.einsum("bfgx,bkx->bfgk", ways, normals)
    room = distances[:, None, None] - np.einsum("bfgx,bkx->bfgk", through, normals)
    is_along = abs(rates) < 1e-7
    cuts = room / np.where(is_along, 1, rates)
    start = np.where(~is_along & (rates < 0), cuts, -_FAR).max(axis=3)
    stop = np.where(~is_along & (rates > 0), cuts, _FAR).min(axis=3)
    is_edge = is_line & (stop - start > _SLACK) & ~(is_along & (room < -_SLACK)).any(axis=3)
    # A face that is given twice counts once.
    is_twin = ~is_line & (abs(distances[:, :, None] - distances[:, None]) < _SLACK) & ((own * other).sum(axis=3) > 0)
    is_repeat = np.tril(is_twin, -1).any(axis=2)
    is_edge &= ~is_repeat[:, :, None] & ~is_repeat[:, None]
    is_edge &= ~(is_edge & ((start <= -_FAR) | (stop >= _FAR))).any(axis=(1, 2))[:, None, None]
    starts, stops = through + start[..., None] * ways, through + stop[..., None] * ways
    brush, face, edge = np.nonzero(is_edge)
    hubs = starts[brush, face, is_edge.argmax(axis=2)[brush, face]]
    triangles = np.stack([hubs, starts[brush, face, edge], stops[brush, face, edge]], axis=1).round(4)
    has_area = np.linalg.norm(np.cross(triangles[:, 1] - hubs, triangles[:, 2] - hubs), axis=1) > 0.1
    return triangles[has_area], brush[has_area]
