"""The cells of a GridMap, and the tiles of a TileMapLayer or a TileMap, in their node's own space."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from levelscope.formats.building import require_triangle_count
from levelscope.formats.readers.godot.appearance import mesh_surfaces, picture_of
from levelscope.formats.readers.godot.project import Project, SceneNode
from levelscope.formats.readers.godot.resources import External, Resource
from levelscope.formats.readers.godot.solids import NOTHING, matrix_of, mesh_triangles, outline_of, shape_triangles
from levelscope.formats.understand.vocabulary import volume_in
from levelscope.model.appearance import Cutout, Sprites, Surface, placed_surfaces
from levelscope.model.shapes import placed
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_QUARTER_X, _QUARTER_Z = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]), np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
_FACINGS = [np.linalg.matrix_power(_QUARTER_X, turns) for turns in range(4)]
_FACINGS += [np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]]), np.array([[0, 0, 1], [0, -1, 0], [1, 0, 0]])]
_TURNS = np.array([np.linalg.matrix_power(_QUARTER_Z, turns) @ facing for facing in _FACINGS for turns in range(4)])
_FLIP_X, _FLIP_Y, _TRANSPOSE = 1 << 12, 1 << 13, 1 << 14
_EMPTY = {1: False, 2: 0, 3: 0.0, 4: ""}  # by the number of a type
_TILE = np.dtype([("cell", "<i2", 2), ("source", "<u2"), ("atlas", "<u2", 2), ("alternative", "<u2")])
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


class Items(NamedTuple):
    """All the cells of a GridMap that hold one item."""

    name: str
    drawn: Array
    solid: Array
    surfaces: tuple[Surface, ...]


class Tiles(NamedTuple):
    """All the cells of a layer that have one outline."""

    role: str  # solid, one_way, or what the tile's custom data says
    outline: Array
    middles: Array


def _integers(numbers: Array) -> bytes:
    return numbers.astype(np.int64).astype("<u4").tobytes()


def grid_items(node: SceneNode, project: Project) -> Iterator[Items]:
    library = project.resource(node.get("mesh_library"))
    cells = np.frombuffer(_integers(node.get("data", {}).get("cells", np.empty(0))), "<i2").reshape(-1, 6)
    centred = [node.get(f"cell_center_{axis}", True) for axis in "xyz"]
    places = (cells[:, :3] + 0.5 * np.array(centred)) * node.get("cell_size", 2)
    turns, count = _TURNS[cells[:, 5] & 31] * node.get("cell_scale", 1), 0
    for item in np.unique(cells[:, 4]).tolist() if library else ():
        assert library is not None
        mesh, shapes = project.mesh(library.get(f"item/{item}/mesh")), library.get(f"item/{item}/shapes", [])
        matrix = matrix_of(library.get(f"item/{item}/mesh_transform"))
        drawn = placed(mesh_triangles(mesh), matrix) if mesh else NOTHING
        solids = [
            placed(shape_triangles(found), matrix_of(transform))
            for shape, transform in zip(shapes[::2], shapes[1::2], strict=False)
            if (found := project.resource(shape))
        ]
        chosen, solid = cells[:, 4] == item, np.concatenate([NOTHING, *solids])
        count += int(chosen.sum()) * (len(drawn) + len(solid))
        require_triangle_count(count)
        copy = partial(_in_cells, turns[chosen], places[chosen])
        surfaces = placed_surfaces(mesh_surfaces(mesh, project), matrix) if mesh and project.appearance else ()
        surfaces = tuple(surface.copied(copy, int(chosen.sum())) for surface in surfaces)
        yield Items(str(library.get(f"item/{item}/name", "")), copy(drawn), copy(solid), surfaces)


def _in_cells(turns: Array, places: Array, triangles: Array) -> Array:
    return np.reshape(np.einsum("cij,tkj->ctki", turns, triangles) + places[:, None, None], (-1, 3, 3))


class TileMap:
    def __init__(self, node: SceneNode, project: Project) -> None:
        self._project, self._set = project, project.resource(node.get("tile_set")) or Resource("TileSet")
        if self._set.get("tile_shape", 0):
            raise InputError(f"the tiles of {node.name} are not square, and only square tiles can be read")
        self.size = self._set.get("tile_size", np.array([16.0, 16.0]))
        layers = [node.get("tile_map_data", b"")[2:]] if node.get("enabled", True) else []
        for name, numbers in node.properties.items():
            if re.fullmatch(r"layer_\d+/tile_data", name) and node.get(name.replace("tile_data", "enabled"), True):
                layers.append(_integers(numbers))
        self._tiles = np.frombuffer(b"".join(layers), _TILE)
        self._named_as = volume_in(node.name).removeprefix("one_way")
        self._collides = node.get("collision_enabled", True)
        self.middles = (self._tiles["cell"] + 0.5) * self.size

    def _kinds(self) -> Iterator[tuple[Resource, tuple[int, int], int, Array]]:
        """The source, the place in its atlas, the alternative and the cells' middles of each kind of tile."""
        rows = np.column_stack([self._tiles[field] for field in ("source", "atlas", "alternative")])
        kinds, kind_of = np.unique(rows, axis=0, return_inverse=True)
        for number, (source, x, y, alternative) in enumerate(kinds.tolist()):
            if found := self._project.resource(self._set.get(f"sources/{source}")):
                yield found, (x, y), alternative, self.middles[kind_of.ravel() == number]

    @property
    def cells(self) -> list[list[int]]:
        cells: list[list[int]] = self._tiles["cell"].tolist()
        return cells

    def custom_data(self, cell: tuple[int, int]) -> dict[str, Any] | None:
        """By the names of the tile set's layers of data. None for an empty cell."""
        for tile in self._tiles[(self._tiles["cell"] == cell).all(axis=1)]:
            source = self._project.resource(self._set.get(f"sources/{tile['source']}")) or Resource("")
            prefix, data = (
                f"{tile['atlas'][0]}:{tile['atlas'][1]}/{tile['alternative'] % _FLIP_X}/custom_data_",
                dict[str, Any](),
            )
            while (name := self._set.get(f"custom_data_layer_{len(data)}/name")) and name not in data:
                data[name] = source.get(
                    f"{prefix}{len(data)}", _EMPTY.get(self._set.get(f"custom_data_layer_{len(data)}/type"))
                )
            return data
        return None

    def collision_layers(self) -> list[int]:
        """The bits of each of its tile set's layers of physics."""
        numbers = (name.partition("/")[0] for name in self._set.properties if name.startswith("physics_layer_"))
        return sorted({self._set.get(f"{one}/collision_layer", 1) for one in numbers} - {0})

    @property
    def has_one_way(self) -> bool:
        return any(tiles.role == "one_way" for tiles in self.tiles(bool, None))

    def scenes(self) -> Iterator[tuple[External, Array]]:
        for source, _, alternative, middles in self._kinds():
            if isinstance(scene := source.get(f"scenes/{alternative}/scene"), External):
                yield from ((scene, middle) for middle in middles)

    def sprites(self) -> Iterator[Sprites]:
        for source, (x, y), alternative, middles in self._kinds():
            if (picture := picture_of(source.get("texture"), self._project)) is None:
                continue
            tile = f"{x}:{y}/{alternative % _FLIP_X}"
            cell, gap = source.get("texture_region_size", np.full(2, 16)), source.get("separation", 0)
            size = (cell + gap) * source.get(f"{x}:{y}/size_in_atlas", 1) - gap
            cutout = Cutout(picture, [*(source.get("margins", 0) + (cell + gap) * (x, y)), *size])
            flips = {"flip_h": _FLIP_X, "flip_v": _FLIP_Y, "transpose": _TRANSPOSE}
            *is_flipped, is_transposed = (
                bool(alternative & bit) != source.get(f"{tile}/{name}", False) for name, bit in flips.items()
            )
            corners = (_SQUARE[[0, 1, 3]] * size)[:, :: -1 if is_transposed else 1] * np.where(is_flipped, -1, 1)
            corners = corners + middles[:, None] - source.get(f"{tile}/texture_origin", 0)
            yield Sprites([cutout], np.zeros(len(middles), np.int64), corners)

    def tiles(self, blocks: Callable[[int], bool], fill: str | None) -> Iterator[Tiles]:
        """`blocks` says whether the bits of some collision layers stop the player.

        `fill` is what the side file says that the layer is.
        """
        by_tile: dict[Resource, dict[str, dict[str, Any]]] = {}
        for source, (x, y), alternative, middles in self._kinds():
            if source not in by_tile:
                by_tile[source] = defaultdict(dict)
                for name, value in source.properties.items():
                    *tile, rest = name.split("/", 2)
                    by_tile[source]["/".join(tile)][rest] = value
            data = by_tile[source][f"{x}:{y}/{alternative % _FLIP_X}"]
            outlines = list(self._outlines(data, alternative, blocks)) if fill is None else []
            role = self._role_in(data) if fill is None else fill
            # A collider is what the game obeys. But a ladder's top is a one-way platform, and spikes are no floor.
            is_solid = any(kind == "solid" for kind, _ in outlines)
            role = role or ("" if outlines or fill is not None else self._named_as)
            if role and (role == "deadly" or not is_solid):
                yield Tiles(role, _SQUARE * self.size, middles)
            if role != "deadly":
                yield from (Tiles(kind, outline, middles) for kind, outline in outlines)

    def _outlines(self, data: dict[str, Any], flips: int, blocks: Callable[[int], bool]) -> Iterator[tuple[str, Array]]:
        for name, points in data.items() if self._collides else ():
            layer = re.fullmatch(r"(physics_layer_\d+)/polygon_\d+/points", name)
            if layer and len(points) >= 6 and blocks(self._set.get(f"{layer[1]}/collision_layer", 1)):
                outline = outline_of(points)[:, :: -1 if flips & _TRANSPOSE else 1]
                outline = outline * np.where([flips & _FLIP_X, flips & _FLIP_Y], -1, 1)
                yield "one_way" if data.get(name.replace("points", "one_way")) else "solid", outline

    def _role_in(self, data: dict[str, Any]) -> str:
        """From custom data such as `is_ladder = true` or `type = "water"`."""
        for name, value in data.items():
            if (layer := re.fullmatch(r"custom_data_(\d+)", name)) and isinstance(value, str | bool) and value:
                role = volume_in(
                    str(self._set.get(f"custom_data_layer_{layer[1]}/name", "") if value is True else value)
                )
                if role in ("ladder", "water", "deadly"):
                    return role
        return ""
