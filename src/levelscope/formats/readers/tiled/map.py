"""An orthogonal Tiled map as a Level. A tile is one unit, x runs right and z runs down the map."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.building import require_triangle_count
from levelscope.formats.nodes import Node, tags_in
from levelscope.formats.readers.extrude import tile_body, tile_boxes
from levelscope.formats.readers.tiled import files
from levelscope.formats.readers.tiled.files import Entry, Files
from levelscope.formats.readers.tiled.outlines import TILE_BITS, Tile, Tilesets, fills_cell, outlines_of, with_template
from levelscope.formats.readers.tiled.sprites import MAX_SPRITES, TiledSprites
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import Format, first_bytes
from levelscope.formats.settings.markup import Markup, is_exactly
from levelscope.formats.text import read_text
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.properties import is_true, said_solid
from levelscope.formats.understand.view import WALL_HEIGHT, Signs, flat_level, foot_on_map, without_ground
from levelscope.formats.understand.vocabulary import FLOORS, MARKS, PICKUPS, SOLIDS, VOLUMES, has_word, volume_in
from levelscope.model.appearance import Sprites, TileLayer
from levelscope.model.level import Level
from levelscope.model.objects import is_role, squashed
from levelscope.model.shapes import boxes, prisms
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, damage_named
from levelscope.runtime.notes import Note, setting
from levelscope.runtime.wording import listed


def read(path: Path, options: ReadOptions) -> Level:
    markup = options.markup
    with damage_named("a valid Tiled map", "save it again"):
        tiled = _Map(path, markup, keeps_tiles=options.appearance)
        roots = tiled.nodes()
    is_drawn = options.appearance and sum(layer["nonempty"] for layer in tiled.details["tile_layers"]) <= MAX_SPRITES
    level = flat_level(TILED, roots, tiled.ledger, tiled.signs, tiled.pixels, tiled.sprites() if is_drawn else ())
    guesses, remarks = dict(level.details["guesses"]), list(level.remarks)
    if options.appearance and not is_drawn:
        remarks.append(f"It has over {MAX_SPRITES:,} tiles, so it is drawn in plain colours.")
    if named := tiled.ledger.guessed_solid():
        guesses["solid"] = named
        remarks.append(f"These layers and classes are taken as solid because of their names: {listed(named, 20)}.")
    standing = (node for node in roots if node.triangles is not None and "floor" not in node.traits)
    has_walls = any("solid" in node.traits for node in standing) or bool(level.workings.movers)
    level = replace(
        level,
        details={"bounds": level.details["bounds"], "guesses": guesses} | tiled.details,
        files=tuple(tiled.files.read),
        sought=tuple(files.project_patterns(path)),
        remarks=tuple(remarks),
        tile_layers=tuple(tiled.tile_layers),
    )
    if has_walls or "*" in markup.traits.get("passable", ()):
        return level
    return without_ground(level, "nothing in the map is solid", tiled.advice_on_walls())


def _class_of(entry: Entry) -> str:
    return str(entry.get("class") or entry.get("type") or "")


class _Map:
    def __init__(self, path: Path, markup: Markup, *, keeps_tiles: bool) -> None:
        self.files, self._path, self._markup = Files(), path, markup
        self._map = self.files.open(path)
        if (orientation := self._map["orientation"]) != "orthogonal":
            raise InputError(f"it is {orientation}, and only orthogonal maps can be read")
        self._tile = np.array([float(self._map["tilewidth"]), float(self._map["tileheight"])])
        if not (self._tile > 0).all():
            raise InputError("its tiles have no size")
        entries = self._map.get("tilesets", [])
        self._tiles = Tilesets([(int(entry["firstgid"]), self.files.tileset(path, entry)) for entry in entries])
        self._defaults = self.files.class_defaults(path)
        self._shaped_triangles, self._keeps_tiles = 0, keeps_tiles
        self.tile_layers: list[TileLayer] = []
        self.ledger, self.pixels = Ledger(markup), (float(self._tile[0]), float(self._tile[1]))
        self.signs, self._is_side = Signs(), False
        self._layers = list(self._flattened(self._map, None, np.zeros(2)))
        size = [int(self._map["width"]), int(self._map["height"])]
        self.details: dict[str, Any] = {"size": size, "tile_size": self._tile.tolist(), "tile_layers": []}
        self.details["map_objects"] = sum(len(layer.get("objects", [])) for layer, _, _ in self._layers)

    def nodes(self) -> list[Node]:
        """The map is read as seen from above. If that shows it to be seen from the side, it is read again."""
        nodes = [*self._tile_nodes(), *self._object_nodes()]
        things = [node for node in nodes if node.is_whole]
        layers = [layer for layer, _, _ in self._layers]
        names = [layer.get(key, "") for layer in (self._map, *layers) for key in ("name", "class")]
        self.signs.read_names(
            [
                *names,
                *files.properties_of(self._map),
                *(node.kind for node in nodes),
                *(tag for node in things for tag in node.tags),
            ]
        )
        self.signs.read_names(name for node in things for name in node.properties)
        if len({layer.get("parallaxx", 1) for layer in layers}) > 3:
            self.signs.side.append("its layers of parallax")
        if any("bodyType" in node.properties for node in things):
            self.signs.side.append("its physics bodies")
        feet = [(node.name, foot_on_map(node) - self._corner) for node in things if "solid" not in node.traits]
        self.signs.read_layout(self._walls, feet)
        if not self.signs.is_side(self._markup):
            return nodes
        self._is_side, self._shaped_triangles, self.details["tile_layers"] = True, 0, []
        self.ledger, self.tile_layers = Ledger(self._markup), []
        self._layers = list(self._flattened(self._map, None, np.zeros(2)))
        return [*self._tile_nodes(), *self._object_nodes()]

    def sprites(self) -> Iterator[Sprites]:
        return TiledSprites(self._path, self.files, self._tiles, self._tile).layers()

    def advice_on_walls(self) -> str:
        names = listed([repr(layer["name"]) for layer, _, _ in self._layers if layer.get("name")])
        return Note(
            "Give its walls' tiles a collision shape or a `solid` property, name their layer Walls, or list it in ",
            setting(solid=None),
            f'; its layers are {names or "unnamed"}. If it truly has no walls, write passable = ["*"] in the side file',
        )

    def _own_properties(self, entry: Entry, kind: str) -> dict[str, Any]:
        """Tiled saves only the values that differ from those of the class."""
        return self._defaults.get(kind, {}) | files.properties_of(entry)

    def _solidity(self, properties: dict[str, Any], names: list[str], otherwise: bool | None) -> bool | None:
        is_static = self._is_side and str(properties.get("bodyType")).lower() == "static"
        properties = properties | {"collidable": True} if is_static else properties
        said = self.ledger.solidity(names, properties, is_side=self._is_side and otherwise is None)
        return otherwise if said is None else said

    def _tile_is_solid(self, tile: Tile) -> bool:
        kind = _class_of(tile.entry)
        as_its_tileset = said_solid(self._own_properties(tile.tileset, tile.tileset.get("class", "")))
        otherwise = bool(tile.shapes) if as_its_tileset is None else as_its_tileset
        return bool(self._solidity(self._own_properties(tile.entry, kind), [kind], otherwise))

    def _is_named(self, tile: Tile) -> bool:
        """Whether the side file speaks of this very tile. A pattern for layers or classes never does."""
        return any(
            is_exactly(one, tile.name) for fill in ("solid", "passable") for one in self._markup.traits.get(fill, ())
        )

    def _blocks(self, tile: Tile, layer_is_solid: bool | None) -> bool:
        if self._is_named(tile):
            return self.ledger.stated_fill([tile.name]) == "solid"
        return self._tile_is_solid(tile) if layer_is_solid is None else layer_is_solid

    def _blocking(
        self, grid: Array, blocking: list[int], solid: bool | None, corner: Array
    ) -> tuple[Array, list[Array]]:
        """A mask of the cells that a layer's tiles fill, and the triangles of those with a shape of their own."""
        filling, shaped = [], []
        for number in blocking:
            tile = self._tiles[number]
            outlines = tile.in_cell(number, self._tile, whole=not solid and not tile.shapes)
            if not outlines or fills_cell(outlines, self._tile):
                filling.append(number)
                continue
            one, cells = (
                prisms([outline / self._tile for outline in outlines], WALL_HEIGHT),
                np.argwhere(grid == number),
            )
            self._shaped_triangles += len(one) * len(cells)
            require_triangle_count(self._shaped_triangles)
            places = np.insert(cells[:, ::-1] + corner, 1, 0, axis=1)
            shaped.append((one + places[:, None, None]).reshape(-1, 3, 3))
        return np.isin(grid, filling), shaped

    def _flattened(self, group: Entry, solid: bool | None, offset: Array) -> Iterator[tuple[Entry, bool | None, Array]]:
        for layer in group.get("layers", []):
            is_backdrop = self._is_side and float(layer.get("parallaxx", 1)) != 1
            if "ignore" not in self._markup.traits_of(layer.get("name", "")) and not is_backdrop:
                name, kind = layer.get("name", ""), layer.get("class", "")
                is_solid = self._solidity(self._own_properties(layer, kind), [name, kind], solid)
                shifted = offset + [float(layer.get(key, 0)) for key in ("offsetx", "offsety")]
                yield layer, is_solid, shifted
                yield from self._flattened(layer, is_solid, shifted)

    def _tile_nodes(self) -> Iterator[Node]:
        layers = [(*found, files.tile_blocks(found[0])) for found in self._layers if found[0]["type"] == "tilelayer"]
        corner, shape = self._extent([(offset, blocks) for _, _, offset, blocks in layers])
        drawn, walls, screens = np.zeros((3, *shape), np.bool_)
        classes: dict[str, Array] = {}
        volumes: dict[str, Array] = {}
        has_floor_layer = False
        for layer, solid, offset, blocks in layers:
            name, grid = layer.get("name", ""), np.zeros(shape, np.uint32)
            for x, y, numbers in blocks:
                column, row = np.rint((x, y) + offset / self._tile - corner).astype(int)
                grid[row : row + len(numbers), column : column + numbers.shape[1]] = numbers
            used, shift = np.unique(grid[grid > 0]).tolist(), offset / self._tile
            placed = grid.copy() if self._keeps_tiles else None
            named = [number for number in used if self._is_named(self._tiles[number])]
            yield from (_mention(self._tiles[number].name) for number in named)
            for role, chosen in self._volumes(layer, grid, [number for number in used if number not in named]):
                volumes[role] = volumes.get(role, False) | chosen
                grid[chosen] = 0
            blocking = [number for number in used if self._blocks(self._tiles[number], solid)]
            if placed is not None:
                names = {number: self._tiles[number].name for number in used}
                self.tile_layers.append(TileLayer(corner, placed, names, np.intersect1d(blocking, grid).tolist()))
            blocked, shaped = self._blocking(grid, blocking, solid, corner + shift - np.rint(shift))
            grid &= TILE_BITS
            counts = {"nonempty": int(np.count_nonzero(grid)), "gid_sum": int(grid.sum(dtype=np.int64))}
            counts["flipped"] = sum(int((numbers > TILE_BITS).sum()) for _, _, numbers in blocks)
            self.details["tile_layers"].append({"name": name, **counts, "solid": bool(solid)})
            drawn, walls = drawn | (grid > 0), walls | blocked
            clear = self._markup.traits_of(name) & {"see_through"}
            screens |= blocked & (not clear)
            if shaped:
                yield Node("wall", np.concatenate(shaped), traits={"ground", "wall", "solid", *clear})
            has_floor_layer |= has_word(name, FLOORS) and bool(grid.any())
            for number in sorted({number & TILE_BITS for number in used} - {0}):
                if kind := _class_of(self._tiles[number].entry):
                    classes[kind] = classes.get(kind, False) | (grid == number)
            if has_word(name, FLOORS) and not solid and ((grid > 0) & ~blocked).mean() > 0.5 and not self._is_side:
                self.signs.above.append(f"the floor of its layer {name}")
            yield _mention(name)
        self._walls, self._corner = walls, corner
        # A map with walls and a few decorations leaves its floor undrawn.
        floor = drawn if has_floor_layer or (drawn & ~walls).sum() > 0.15 * (~walls).sum() else np.ones_like(drawn)
        origin = np.insert(corner, 1, 0)
        self.details |= {"floor_tiles": int((floor & ~walls).sum()), "solid_tiles": int(walls.sum())}
        runs = sum(int(np.diff(mask, axis=1, prepend=False).sum() + 1) // 2 for mask in (floor, walls))
        require_triangle_count(self._shaped_triangles + 12 * runs)
        yield Node("floor", tile_boxes(floor, 1, -1, 0) + origin, traits={"ground", "solid", "floor"})
        for role, chosen in volumes.items():
            yield Node(role, tile_boxes(chosen, 1, 0, 1) + origin, traits={"ground", role})
        for chosen, traits in ((screens, set()), (walls & ~screens, {"see_through"})):
            yield Node(
                "wall", tile_boxes(chosen, 1, 0, WALL_HEIGHT) + origin, traits={"ground", "wall", "solid", *traits}
            )
        for kind, chosen in classes.items():
            is_tagged = is_role(kind) or self._markup.tags_of(kind)
            is_scenery = has_word(kind, SOLIDS | FLOORS) or chosen.sum() > 0.1 * drawn.sum()
            yield from (
                _connected_groups(kind, chosen, walls, origin) if is_tagged or not is_scenery else [_mention(kind)]
            )

    def _volumes(self, layer: Entry, grid: Array, used: list[int]) -> Iterator[tuple[str, Array]]:
        """The ladders, water and the like among a layer's tiles. From above, only the side file can say so."""

        def role_of(entry: Entry, *names: str) -> str:
            flags = [name for name, value in files.properties_of(entry).items() if is_true(value)]
            stated = [trait for name in names for trait in VOLUMES if trait in self._markup.traits_of(name)]
            guessed = filter(None, map(volume_in, [*flags, *names] if self._is_side else []))
            is_settled = any(self._markup.traits_of(name) & {"solid", "passable"} for name in names)
            return next(iter(stated if is_settled else [*stated, *guessed]), "")

        of_layer = role_of(layer, layer.get("name", ""), layer.get("class", ""))
        for number in used:
            entry = self._tiles[number].entry
            if role := role_of(entry, _class_of(entry)) or of_layer:
                yield role, grid == number

    def _extent(self, layers: list[tuple[Array, list[tuple[int, int, Array]]]]) -> tuple[Array, tuple[int, int]]:
        """The first column and row, and the number of rows and columns."""
        corners = [
            np.rint((x, y) + offset / self._tile) + end
            for offset, blocks in layers
            for x, y, numbers in blocks
            for end in ((0, 0), numbers.shape[::-1])
        ]
        if not corners or str(self._map.get("infinite")).lower() not in ("1", "true"):
            corners += [np.zeros(2), np.array(self.details["size"], float)]
        width, height = (int(side) for side in np.ptp(corners, axis=0))
        files.require_tile_count(width, height)
        return np.min(corners, axis=0), (height, width)

    def _object_nodes(self) -> Iterator[Node]:
        for layer, solid, offset in self._layers:
            for entry in layer.get("objects", []):
                if "text" not in entry:
                    yield self._object_node(entry, layer, solid, offset)
            yield _mention(layer.get("name", ""))

    def _object_node(self, entry: Entry, layer: Entry, layer_is_solid: bool | None, offset: Array) -> Node:
        entry, tiles = with_template(entry, self._tiles, self.files, self._path)
        number = int(entry.get("gid", 0)) & TILE_BITS
        tile, name = tiles[number], str(entry.get("name", ""))
        kind = _class_of(entry) or _class_of(tile.entry)
        properties = self._own_properties(tile.entry, kind) | files.properties_of(entry)
        tags = [*([kind] if kind else []), *tags_in(properties)]
        tags += [
            text
            for text in (layer.get("class", ""), layer.get("name", ""))
            if is_role(text.removesuffix("s")) and not tags
        ]
        solid = self._solidity(
            properties, [kind], self._tile_is_solid(tile) if layer_is_solid is None else layer_is_solid
        )
        traits = {"solid"} if solid else {"passable", "see_through"}
        if solid and not number and not any(map(is_role, tags)) and (layer_is_solid or has_word(kind, SOLIDS)):
            traits |= {"ground", "wall"}
        elif squashed(kind) in MARKS:
            traits.add("region")

        outlines = (
            tile.as_object(entry, self._tile, whole=not (solid and tile.shapes)) if number else outlines_of(entry)
        )
        rise = float(entry.get("height", 0)) / self._tile[1] if number else 1.0
        height = max(rise, WALL_HEIGHT) if solid else rise or 1.0
        triangles = prisms([(outline + offset) / self._tile for outline in outlines], height)
        position = np.insert((offset + [float(entry.get(axis, 0)) for axis in "xy"]) / self._tile, 1, 0)
        name = name or kind or (f"Tile{number}_object" if number else layer.get("name", ""))
        tags = [tag.removesuffix("s") if is_role(tag.removesuffix("s")) else tag for tag in tags]
        if self._is_side:
            traits |= {volume_in(key) for key, value in properties.items() if is_true(value)} & set(VOLUMES)
            traits |= {volume_in(layer.get("name", ""))} & set(VOLUMES)
        node = Node(name, triangles, position=position, tags=tags, traits=traits, is_whole=True)
        path = "/".join(filter(None, (layer.get("name", ""), name)))
        return replace(node, properties=properties, id=str(entry.get("id", "")), editor_path=path)


def _mention(name: str) -> Node:
    """So that a pattern which names a layer or class counts as used. As a name, `Spawn` would put the start at 0."""
    return Node("", kind=name, traits={"ground"})


def _connected_groups(kind: str, chosen: Array, walls: Array, origin: Array) -> Iterator[Node]:
    """An object for each group of touching tiles of one class."""
    from scipy.ndimage import find_objects, label

    for rows, columns in find_objects(label(chosen)[0]):
        height = WALL_HEIGHT if walls[rows, columns].any() else 0.1
        low, high = np.array([[columns.start, 0, rows.start]]), np.array([[columns.stop, height, rows.stop]])
        traits, use = {"passable", "see_through"}, "" if has_word(kind, PICKUPS) else "scenery"
        yield Node(kind, boxes(low, high) + origin, tags=[kind], traits=traits, is_whole=True, use=use)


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
    is_an_editors=True,
)
FORMATS = [TILED]
