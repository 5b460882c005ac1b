"""An orthogonal Tiled map as a Level. A tile is one unit, x runs right and z runs down the map."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.building import build_level
from levelscope.formats.extrude import tile_body, tile_boxes
from levelscope.formats.markup import Markup
from levelscope.formats.nodes import Node, tags_in
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import Format, first_bytes
from levelscope.formats.text import read_text
from levelscope.formats.tiled.files import Entry, Files, require_tile_count, tile_blocks
from levelscope.model.level import Level
from levelscope.model.objects import is_role, squashed, words_of
from levelscope.model.shapes import boxes, stacked
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_TILE_BITS = 0x0FFFFFFF  # The rest are flips.
_SOLID_WORDS = {"wall", "collision", "collider", "collide", "solid", "obstacle", "blocked", "blocker", "blocking"}
_FLOOR_WORDS = {"floor", "ground", "terrain"}
_SOLID_KEYS = {"solid", "collides", "collide", "collision", "collidable"}
_PLACE_CLASSES = {"location", "area", "trigger"}
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError, zlib.error)


def read(path: Path, options: ReadOptions) -> Level:
    markup = options.markup
    try:
        tiled = _Map(path, markup)
        roots = [*tiled.tile_nodes(), *tiled.object_nodes()]
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"it is not a valid Tiled map ({type(error).__name__}: {error}); save it again") from error
    level = build_level(TILED, roots, markup)
    return replace(
        level,
        facts={key: level.facts[key] for key in ("bounds", "guesses")} | tiled.facts,
        files=tuple(tiled.files.read),
    )


def _properties(entry: Entry) -> dict[str, Any]:
    given = entry.get("properties", [])
    return given if isinstance(given, dict) else {item["name"]: item.get("value") for item in given}


def _class_of(entry: Entry) -> str:
    return str(entry.get("class") or entry.get("type") or "")


def _has_word(name: str, words: set[str]) -> bool:
    return any(word.removesuffix("s") in words for word in words_of(name))


def _said_solid(entry: Entry) -> bool | None:
    said = [value for key, value in _properties(entry).items() if squashed(key) in _SOLID_KEYS]
    return str(said[0]).strip().lower() in ("true", "1", "yes") if said else None


class _Map:
    def __init__(self, path: Path, markup: Markup) -> None:
        self.files, self._path, self._markup = Files(), path, markup
        self._map = self.files.open(path)
        if (orientation := self._map["orientation"]) != "orthogonal":
            raise InputError(f"it is {orientation}, and only orthogonal maps can be read")
        self._tile = np.array([float(self._map["tilewidth"]), float(self._map["tileheight"])])
        if not (self._tile > 0).all():
            raise InputError("its tiles have no size")
        entries = self._map.get("tilesets", [])
        self._tiles = _tiles_by_number([(int(e["firstgid"]), self.files.tileset(path, e)) for e in entries])
        self._layers = list(self._flattened(self._map, None, np.zeros(2)))
        size = [int(self._map["width"]), int(self._map["height"])]
        self.facts: dict[str, Any] = {"size": size, "tile_size": self._tile.tolist(), "tile_layers": []}
        self.facts["map_objects"] = sum(len(layer.get("objects", [])) for layer, _, _ in self._layers)

    def _solidity(self, entry: Entry, names: list[str], otherwise: bool | None) -> bool | None:
        """The side file has the first word, then a property, then the names."""
        traits = {trait for name in names for trait in self._markup.traits_of(name)}
        if traits & {"solid", "passable", "ignore"}:
            return "solid" in traits
        said = _said_solid(entry)
        return said if said is not None else any(_has_word(name, _SOLID_WORDS) for name in names) or otherwise

    def _tile_is_solid(self, tile: Entry) -> bool:
        has_shapes = isinstance(group := tile.get("objectgroup"), dict) and bool(group.get("objects"))
        return bool(self._solidity(tile, [_class_of(tile)], has_shapes))

    def _flattened(self, group: Entry, solid: bool | None, offset: Array) -> Iterator[tuple[Entry, bool | None, Array]]:
        for layer in group.get("layers", []):
            if "ignore" not in self._markup.traits_of(layer.get("name", "")):
                is_solid = self._solidity(layer, [layer.get("name", ""), layer.get("class", "")], solid)
                shifted = offset + [float(layer.get(key, 0)) for key in ("offsetx", "offsety")]
                yield layer, is_solid, shifted
                yield from self._flattened(layer, is_solid, shifted)

    def tile_nodes(self) -> Iterator[Node]:
        layers = [(*found, tile_blocks(found[0])) for found in self._layers if found[0]["type"] == "tilelayer"]
        corner, shape = self._extent([(offset, blocks) for _, _, offset, blocks in layers])
        drawn, walls, screens = np.zeros((3, *shape), np.bool_)
        classes: dict[str, Array] = {}
        solid_tiles = [number for number, tile in self._tiles.items() if self._tile_is_solid(tile)]
        has_floor_layer = False
        for layer, solid, offset, blocks in layers:
            name, grid = layer.get("name", ""), np.zeros(shape, np.uint32)
            for x, y, numbers in blocks:
                column, row = np.rint((x, y) + offset / self._tile - corner).astype(int)
                grid[row : row + len(numbers), column : column + numbers.shape[1]] = numbers & _TILE_BITS
            counts = {"nonempty": int(np.count_nonzero(grid)), "gid_sum": int(grid.sum(dtype=np.int64))}
            counts["flipped"] = sum(int((numbers > _TILE_BITS).sum()) for _, _, numbers in blocks)
            self.facts["tile_layers"].append({"name": name, **counts, "solid": bool(solid)})
            blocked = np.isin(grid, solid_tiles) if solid is None else (grid > 0) & solid
            drawn, walls = drawn | (grid > 0), walls | blocked
            screens |= blocked & ("see_through" not in self._markup.traits_of(name))
            has_floor_layer |= _has_word(name, _FLOOR_WORDS) and bool(grid.any())
            for number in np.intersect1d(grid, list(self._tiles)) if self._tiles else ():
                if kind := _class_of(self._tiles[number]):
                    classes[kind] = classes.get(kind, False) | (grid == number)
            yield _mention(name)
        # A map with walls and a few decorations leaves its floor undrawn.
        floor = drawn if has_floor_layer or (drawn & ~walls).sum() > 0.15 * (~walls).sum() else np.ones_like(drawn)
        origin = np.insert(corner, 1, 0)
        self.facts |= {"floor_tiles": int((floor & ~walls).sum()), "solid_tiles": int(walls.sum())}
        yield Node("floor", tile_boxes(floor, 1, -1, 0) + origin, traits={"ground"})
        for chosen, traits in ((screens, set()), (walls & ~screens, {"see_through"})):
            yield Node(
                "wall", tile_boxes(chosen, 1, 0, WALL_HEIGHT) + origin, traits={"ground", "wall", "solid", *traits}
            )
        for kind, chosen in classes.items():
            is_tagged = is_role(kind) or self._markup.tags_of(kind)
            is_scenery = _has_word(kind, _SOLID_WORDS | _FLOOR_WORDS) or chosen.sum() > 0.1 * drawn.sum()
            yield from _clumps(kind, chosen, walls, origin) if is_tagged or not is_scenery else [_mention(kind)]

    def _extent(self, layers: list[tuple[Array, list[tuple[int, int, Array]]]]) -> tuple[Array, tuple[int, int]]:
        """The first column and row, and the number of rows and columns."""
        corners = [
            np.rint((x, y) + offset / self._tile) + end
            for offset, blocks in layers
            for x, y, numbers in blocks
            for end in ((0, 0), numbers.shape[::-1])
        ]
        if not corners or str(self._map.get("infinite")).lower() not in ("1", "true"):
            corners += [np.zeros(2), np.array(self.facts["size"], float)]
        width, height = (int(side) for side in np.ptp(corners, axis=0))
        require_tile_count(width, height)
        return np.min(corners, axis=0), (height, width)

    def object_nodes(self) -> Iterator[Node]:
        for layer, solid, offset in self._layers:
            for entry in layer.get("objects", []):
                if "text" not in entry:
                    yield self._object_node(entry, layer, solid, offset)
            yield _mention(layer.get("name", ""))

    def _object_node(self, entry: Entry, layer: Entry, layer_is_solid: bool | None, offset: Array) -> Node:
        tiles, properties = self._tiles, _properties(entry)
        if "template" in entry:
            template, tilesets = self.files.template(self._path, entry["template"])
            tiles = tiles if "gid" in entry else _tiles_by_number(tilesets)
            properties = _properties(template) | properties
            entry = template | entry | {"properties": properties}
        number = int(entry.get("gid", 0)) & _TILE_BITS
        tile, name = tiles.get(number, {}), str(entry.get("name", ""))
        kind = _class_of(entry) or _class_of(tile)
        tags = [*([kind] if kind else []), *tags_in(_properties(tile) | properties)]
        tags += [
            text
            for text in (layer.get("class", ""), layer.get("name", ""))
            if is_role(text.removesuffix("s")) and not tags
        ]
        solid = self._solidity(entry, [kind], self._tile_is_solid(tile) if layer_is_solid is None else layer_is_solid)
        traits = {"solid"} if solid else {"passable", "see_through"}
        if solid and not number and not any(map(is_role, tags)) and (layer_is_solid or _has_word(kind, _SOLID_WORDS)):
            traits |= {"ground", "wall"}
        elif squashed(kind) in _PLACE_CLASSES:
            traits.add("region")
        triangles, position = object_triangles(entry, offset, self._tile, bool(solid))
        name = name or kind or (f"Tile{number}_object" if number else layer.get("name", ""))
        tags = [tag.removesuffix("s") if is_role(tag.removesuffix("s")) else tag for tag in tags]
        return Node(name, triangles, position=position, tags=tags, traits=traits, is_whole=True)


def _mention(name: str) -> Node:
    """So that a pattern which names a layer or class counts as used. As a name, `Spawn` would put the start at 0."""
    return Node("", kind=name, traits={"ground"})


def _tiles_by_number(tilesets: list[tuple[int, Entry]]) -> dict[int, Entry]:
    """The tiles that have something to say about themselves."""
    return {first + int(tile["id"]): tile for first, tileset in tilesets for tile in tileset.get("tiles", [])}


def _clumps(kind: str, chosen: Array, walls: Array, origin: Array) -> Iterator[Node]:
    """An object for each group of touching tiles of one class."""
    from scipy.ndimage import find_objects, label

    for rows, columns in find_objects(label(chosen)[0]):
        height = WALL_HEIGHT if walls[rows, columns].any() else 0.1
        low, high = np.array([[columns.start, 0, rows.start]]), np.array([[columns.stop, height, rows.stop]])
        yield Node(kind, boxes(low, high) + origin, tags=[kind], traits={"passable", "see_through"}, is_whole=True)


WALL_HEIGHT = 3.0
MAX_CORNERS = 2000
_LINE_WIDTH = 0.1
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)


def object_triangles(entry: Entry, offset: Array, tile: Array, solid: bool) -> tuple[Array | None, Array]:
    """An object's triangles, unless it is a point, and its position, in tiles."""
    x, y, width, height, turn = (float(entry.get(key, 0)) for key in ("x", "y", "width", "height", "rotation"))
    line = np.array([(float(p["x"]), float(p["y"])) for p in entry.get("polygon") or entry.get("polyline") or []])
    if len(line) > MAX_CORNERS:
        raise InputError(f"a polygon has {len(line):,} corners, past the limit of {MAX_CORNERS:,}")
    if "gid" in entry:  # A tile stands on its lower left corner.
        outlines = [np.array([(0, 0), (1, 0), (1, -1), (0, -1)]) * (width or tile[0], height or tile[1])]
    elif "polygon" in entry and len(line) > 2:
        outlines = [line]
    elif len(line):
        outlines = [_strip(start, end, _LINE_WIDTH * tile[0]) for start, end in pairwise(line) if (start != end).any()]
    elif entry.get("ellipse"):
        outlines = [(np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1) + 1) / 2 * (width, height)]
    else:
        outlines = [np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (width, height)] if width and height else []
    sine, cosine, at = np.sin(np.radians(turn)), np.cos(np.radians(turn)), offset + np.array([x, y])
    rise = height / tile[1] if "gid" in entry else 1.0
    rings = [(1.0, 0.0), (1.0, max(rise, WALL_HEIGHT) if solid else rise or 1.0)]
    solids = [stacked(_outward((o @ [[cosine, sine], [-sine, cosine]] + at) / tile), rings) for o in outlines]
    return np.concatenate(solids) if solids else None, np.insert(at / tile, 1, 0)


def _strip(start: Array, end: Array, width: float) -> Array:
    aside = (end - start)[::-1] * (1, -1) / np.linalg.norm(end - start) * width / 2
    return np.array([start + aside, end + aside, end - aside, start - aside])


def _outward(outline: Array) -> Array:
    x, z = outline.T
    return outline if (x * np.roll(z, -1) - z * np.roll(x, -1)).sum() < 0 else outline[::-1]


def _is_map(path: Path) -> bool:
    """Tiled sorts the keys of its JSON, so `orientation` comes after the layers, however long they are."""
    if b"<map " in (start := first_bytes(path)):
        return b"orientation=" in start
    return b'"layers"' in start and bool(re.search(r'"orientation"\s*:.*"tilewidth"', read_text(path), re.DOTALL))


TILED = Format(
    "tiled",
    (".tmx", ".tmj"),
    read,
    _is_map,
    shared_endings=(".json", ".xml"),
    units="tiles",
    up=None,
    body=tile_body(1),
)
FORMATS = [TILED]
