"""The outlines of 2D colliders and of Tilemaps, in the world's x and y."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.readers.pictures import MAX_PICTURE_BYTES
from levelscope.formats.readers.unity.hierarchy import GameObject
from levelscope.formats.readers.unity.objects import Reference, UnityObject, points_of, vector_of
from levelscope.formats.readers.unity.project import Project, UnreadableError
from levelscope.model import shapes
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_ANGLES = np.linspace(0, np.pi, 9)
_DOME = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).round(9)
_PIXELS = 100  # In a unit, by default. An edge is as thin as a line of that many.
_SPRITE, _CELL = 1, 2  # A tile's collider.
_OPAQUE = 128
_CUSTOM_PIVOT = 9
_PIVOTS = ((0.5, 0.5), (0, 1), (0.5, 1), (1, 1), (0, 0.5), (1, 0.5), (0, 0), (0.5, 0), (1, 0))


def is_merged(collider: UnityObject) -> bool:
    """Whether a CompositeCollider2D takes its place."""
    return bool(collider.number("m_UsedByComposite") or collider.number("m_CompositeOperation"))


class Outlines:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._sprites: dict[tuple[int, str], list[Array] | None] = {}

    def solid(self, one: GameObject, collider: UnityObject) -> Array:
        """Triangles of a prism one unit high, on a map whose z is minus Unity's y. It may raise UnreadableError."""
        from manifold3d import CrossSection

        outlines, has_holes = self._outlines(one, collider)
        on_map = [outline for outline in outlines if len(outline) > 2]
        if not all((abs(outline) < 1e9).all() for outline in on_map):
            raise InputError(f"a collider of {one.path} has a point that is not a number, or lies past a billion units")
        section = (
            CrossSection.even_odd(on_map) if has_holes else CrossSection.non_zero(list(map(_anticlockwise, on_map)))
        )
        mesh = section.simplify(1e-4).extrude(1).to_mesh64()
        points: Array = np.asarray(mesh.vert_properties)[:, [0, 2, 1]] * (1, 1, -1)
        return np.asarray(points[np.asarray(mesh.tri_verts)])

    def _outlines(self, one: GameObject, collider: UnityObject) -> tuple[list[Array], bool]:
        """And whether one within another is a hole."""
        matrix, offset = one.world[:2, :2], collider.vector("m_Offset", 0, 0)
        scale = np.linalg.norm(matrix, axis=0).clip(1e-12)

        stretch = _tiling(one, collider)

        def placed(outlines: Any) -> list[Array]:
            return [(outline + offset) * stretch @ matrix.T + one.world[:2, 3] for outline in outlines]

        match collider.kind:
            case "BoxCollider2D":
                size = abs(collider.vector("m_Size", 1, 1)) + 2 * collider.number("m_EdgeRadius") / scale
                return placed([_SQUARE * size]), False
            case "CircleCollider2D":
                return placed([_stadium(np.full(2, 2 * collider.number("m_Radius", 0.5) * scale.max())) / scale]), False
            case "CapsuleCollider2D":
                order = slice(None, None, -1 if collider.number("m_Direction") else 1)
                return placed([_stadium((collider.vector("m_Size", 1, 1) * scale)[order])[:, order] / scale]), False
            case "PolygonCollider2D":
                return placed(map(points_of, collider.get("m_Points", {}).get("m_Paths") or [])), True
            case "EdgeCollider2D":
                (line,) = placed([points_of(collider.get("m_Points") or [])])
                ends = [(start, end) for start, end in pairwise(line) if (start != end).any()]
                return [shapes.strip(start * _PIXELS, end * _PIXELS) / _PIXELS for start, end in ends], False
            case "TilemapCollider2D":
                return placed(self._tiles(one)), False
            case "CompositeCollider2D":
                if paths := collider.get("m_CompositePaths", {}).get("m_Paths"):
                    matrix = matrix / scale  # They are stored with the object's scale in them.
                    return placed(map(points_of, paths)), True
                members = [(under, part) for under in one.walk() if under.is_active for part in under.enabled("2D")]
                members = [(under, part) for under, part in members if part is not collider and is_merged(part)]
                return [outline for member in members for outline in self._outlines(*member)[0]], False
        raise UnreadableError(f"a {collider.kind}, which is not read")

    def _tiles(self, one: GameObject) -> Iterator[Array]:
        tilemap = next((part for part in one.components if part.kind == "Tilemap"), None)
        grid = next(filter(None, (above.first("Grid") for above in one.lineage())), None)
        if tilemap is None or grid is None:
            return
        if grid.number("m_CellLayout") or grid.number("m_CellSwizzle"):
            raise UnreadableError("tiles that are not square, and have no CompositeCollider2D")
        size, anchor = grid.vector("m_CellSize", 1, 1), tilemap.vector("m_TileAnchor", 0.5, 0.5)
        cells = defaultdict[tuple[int, int, int], list[dict[str, Any]]](list)
        for entry in tilemap.get("m_Tiles") or []:
            tile = entry["second"]
            kind = int(tile["m_ColliderType"]) if "m_ColliderType" in tile else int(tile["m_AllTileFlags"]) >> 30
            cells[kind, int(tile["m_TileSpriteIndex"]), int(tile["m_TileMatrixIndex"])].append(entry["first"])
        sprites, matrices = tilemap.get("m_TileSpriteArray") or [], tilemap.get("m_TileMatrixArray")
        for (kind, sprite, matrix), places in cells.items():
            corners = points_of(places) * (size + grid.vector("m_CellGap", 0, 0))
            is_drawn = kind == _SPRITE and 0 <= sprite < len(sprites) and sprites[sprite]["m_Data"].file_id
            outlines = self._sprite(sprites[sprite]["m_Data"]) if is_drawn else []
            if kind == _CELL or outlines is None:
                yield from corners[:, None] + (_SQUARE + 0.5) * size
            for outline in outlines or []:
                turn = np.array([[matrices[matrix]["m_Data"][f"e{r}{c}"] for c in "013"] for r in "01"], float)
                yield from corners[:, None] + anchor * size + outline @ turn[:, :2].T + turn[:, 2]

    def _sprite(self, reference: Reference) -> list[Array] | None:
        """Its outlines about its pivot, or None if they are not known."""
        if (key := reference[:2]) not in self._sprites:
            self._sprites[key] = None
            with suppress(UnreadableError):
                self._sprites[key] = self._physics_shape(self._project.asset(reference.guid, "texture"), key[0])
        return self._sprites[key]

    def _physics_shape(self, texture: Path, file_id: int) -> list[Array] | None:
        """With none stored, Unity traces the sprite's opaque pixels. Their convex hull stands for that."""
        importer = self._project.importer(texture)
        if (sprite := _sprite_in(importer, file_id)) is None:
            return None
        if "rect" in sprite:
            x, y, width, height = (round(float(sprite["rect"][key])) for key in ("x", "y", "width", "height"))
        else:
            x, y, (height, width) = 0, 0, self._project.load(texture, _opaque_pixels).shape
        outlines = [points_of(path) + np.array([width, height]) / 2 for path in sprite.get("physicsShape") or []]
        outlines = outlines or _hull(self._project.load(texture, _opaque_pixels)[y : y + height, x : x + width])
        alignment = int(sprite.get("alignment", 0))
        pivot = vector_of(sprite["pivot"], 0.5, 0.5) if alignment == _CUSTOM_PIVOT else np.array(_PIVOTS[alignment])
        return [
            (one - pivot * (width, height)) / float(importer.get("spritePixelsToUnits", _PIXELS)) for one in outlines
        ]


def _tiling(one: GameObject, collider: UnityObject) -> Array:
    """With Auto Tiling, a collider grows with its tiled or sliced sprite."""
    renderer = next((part for part in one.components if part.kind == "SpriteRenderer"), None)
    own_size = vector_of(collider.get("m_SpriteTilingProperty", {}).get("oldSize", {}), 0, 0)
    if renderer and collider.number("m_AutoTiling") and renderer.number("m_DrawMode") and own_size.all():
        return np.asarray(renderer.vector("m_Size", 1, 1) / own_size)
    return np.ones(2)


def _sprite_in(importer: dict[str, Any], file_id: int) -> dict[str, Any] | None:
    sheet = importer.get("spriteSheet", {})
    if importer.get("spriteMode") == "1":
        return dict(sheet, alignment=importer.get("alignment", 0), pivot=importer.get("spritePivot", {}))
    name = (importer.get("fileIDToRecycleName") or {}).get(str(file_id))
    sprites = sheet.get("sprites") or []
    return next((one for one in sprites if one.get("internalID") == str(file_id) or one["name"] == name), None)


def _opaque_pixels(texture: Path) -> Array:
    """[row, column], from the bottom."""
    from PIL import Image

    if texture.stat().st_size <= MAX_PICTURE_BYTES:
        with suppress(OSError, Image.DecompressionBombError), Image.open(io.BytesIO(texture.read_bytes())) as image:
            return np.asarray(image.convert("RGBA").getchannel("A"))[::-1] >= _OPAQUE
    raise InputError("it is not a picture, or is too large")


def _hull(pixels: Array) -> list[Array]:
    from manifold3d import CrossSection

    rows = np.flatnonzero(pixels.any(axis=1))
    if not len(rows):
        return []
    sides = (pixels[rows].argmax(axis=1), pixels.shape[1] - pixels[rows, ::-1].argmax(axis=1))
    corners = np.concatenate([np.stack([side, rows + up], axis=1) for side in sides for up in (0, 1)])
    return list(CrossSection.hull_points(corners.astype(float)).to_polygons())


def _stadium(size: Array) -> Array:
    """An upright capsule, which is at least as high as it is wide."""
    top = _DOME * size[0] / 2 + (0, max(size[1] - size[0], 0) / 2)
    return np.concatenate([top, -top])


def _anticlockwise(outline: Array) -> Array:
    x, y = outline.T
    return outline if x @ np.roll(y, -1) > y @ np.roll(x, -1) else outline[::-1].copy()
