"""An LDtk project as a Level: its whole world, or one of its levels. A unit is one cell of the project's grid."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.building import require_triangle_count
from levelscope.formats.nodes import Node, tags_in
from levelscope.formats.readers.extrude import tile_body, tile_boxes
from levelscope.formats.readers.ldtk.sprites import Entry, LdtkSprites
from levelscope.formats.readers.tiled.files import require_tile_count
from levelscope.formats.reading import ReadOptions
from levelscope.formats.references import referenced
from levelscope.formats.registry import Format, first_bytes
from levelscope.formats.settings.markup import Markup
from levelscope.formats.text import read_text
from levelscope.formats.understand import vocabulary
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.view import WALL_HEIGHT, Signs, flat_level, foot_on_map, without_ground
from levelscope.model.appearance import Sprites
from levelscope.model.level import Level
from levelscope.model.objects import is_role
from levelscope.model.shapes import boxes
from levelscope.model.understanding import Doubt, Source
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, damage_named, naming
from levelscope.runtime.notes import Note, setting
from levelscope.runtime.wording import listed

_GAP = 4  # Cells between levels that the project gives no place of their own.


def read(path: Path, options: ReadOptions) -> Level:
    with damage_named("a valid LDtk project", "save it again"):
        world = _World(path, options.markup, options.entry)
        roots = world.nodes()
    has_walls = any(
        "solid" in node.traits and "floor" not in node.traits for node in roots
    ) or "*" in options.markup.traits.get("passable", ())
    sprites = world.sprites() if options.appearance else ()
    level = flat_level(LDTK, roots, world.ledger, world.signs, (world.cell, world.cell), sprites)
    if world.solid_names:
        level.remarks += (f"These layers and values are taken as solid: {listed(list(world.solid_names), 20)}.",)
    layers = [{"name": name, "solid": name in world.solid_names} for name in world.grid_names]
    level = replace(
        level,
        files=tuple(world.files),
        entry=world.levels[0]["identifier"] if options.entry else "",
        details=level.details | {"levels": [one["identifier"] for one in world.levels], "layers": layers},
    )
    remedy = Note(
        "Name its walls' IntGrid value Walls, or list it in ",
        setting(solid=None),
        f"; its layers and values are {listed(list(world.names), 20) or 'none'}",
    )
    return level if has_walls else without_ground(level, "nothing in it is solid", remedy)


def _load(path: Path) -> Entry:
    try:
        content = json.loads(read_text(path), parse_float=_number)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}") from error
    if not isinstance(content, dict) or ("defs" not in content and path.suffix.lower() != ".ldtkl"):
        raise InputError("it is not an LDtk project")
    return content


def _number(text: str) -> float:
    """Some tools write 12.0 for 12."""
    return int(number) if (number := float(text)).is_integer() else number


def _levels_of(project: Entry) -> list[tuple[Entry, Entry]]:
    """Each level, with its world."""
    return [(level, world) for world in project.get("worlds") or [project] for level in world["levels"]]


def level_names(path: Path) -> list[str]:
    try:
        return [str(level["identifier"]) for level, _ in _levels_of(_load(path))]
    except (LookupError, TypeError) as error:
        raise InputError(f"it is not a valid LDtk project ({type(error).__name__}: {error}); save it again") from error


class _World:
    def __init__(self, path: Path, markup: Markup, entry: int | None) -> None:
        project, self._markup, self.files = _load(path), markup, [path]
        if "defs" not in project:
            raise InputError("it is one level of a project; open the .ldtk file, as PROJECT.ldtk#LEVEL")
        self.cell = float(project["defaultGridSize"])
        self._sprites = LdtkSprites(path, project["defs"])
        self._layers = {layer["uid"]: layer for layer in project["defs"]["layers"]}
        self._tilesets = {tileset["uid"]: tileset for tileset in project["defs"]["tilesets"]}
        chosen = _levels_of(project)[slice(entry - 1, entry) if entry else slice(None)]
        if not chosen:
            raise InputError("it has no level")
        self.levels = [self._whole(path, level) for level, _ in chosen]
        self.ledger = Ledger(markup)
        self._not_open = {one.get("iid") for one, _ in _levels_of(project)} - {one.get("iid") for one, _ in chosen}
        self._corners = self._laid_out([world for _, world in chosen])
        self.solid_names: dict[str, None] = {}
        self.names: dict[str, None] = {}
        self.grid_names: dict[str, None] = {}  # Of the values that are in use, or of their layers if they have none.
        self.signs = Signs()
        self.signs.read_names([path.stem, *(level["identifier"] for level in self.levels)])

    def _whole(self, project: Path, level: Entry) -> Entry:
        if level["layerInstances"] is not None:
            return level
        self.files.append(referenced(project, level["externalRelPath"], "level"))
        with naming(self.files[-1]):
            return _load(self.files[-1])

    def _laid_out(self, worlds: list[Entry]) -> list[Array]:
        """The corner of each level, in cells. Each level of a list, each depth and each world lies beside the last."""
        groups = defaultdict[Any, list[int]](list)
        for number, (level, world) in enumerate(zip(self.levels, worlds, strict=True)):
            is_listed = str(world["worldLayout"]).startswith("Linear")
            groups[world.get("iid"), level.get("worldDepth", 0), number if is_listed else None].append(number)
        corners, east = [np.zeros(2)] * len(self.levels), None
        for (*_, listed_as), numbers in groups.items():
            for number in numbers:
                given = [self.levels[number][axis] if listed_as is None else 0 for axis in ("worldX", "worldY")]
                corners[number] = np.array(given) / self.cell
            shift = 0 if east is None else np.ceil(east + _GAP - min(corners[number][0] for number in numbers))
            for number in numbers:
                corners[number] = corners[number] + (shift, 0)
            east = max(corners[number][0] + self.levels[number]["pxWid"] / self.cell for number in numbers)
        if len(groups) > 1:
            what = "the way from one level to the next, as its levels do not all touch"
            self.ledger.doubts.append(Doubt(what, remedy="Open one level, as FILE#LEVEL", carries="anywhere"))
        return corners

    def nodes(self) -> list[Node]:
        things = [
            node
            for level, corner in zip(self.levels, self._corners, strict=True)
            for node in self._entities(level, corner)
        ]
        self.signs.read_names(node.name for node in things)
        self._read_signs(things)
        is_side, ground = self.signs.is_side(self._markup), []
        for level, corner in zip(self.levels, self._corners, strict=True):
            size = np.array([level["pxWid"], level["pxHei"]]) / self.cell
            floor = boxes(np.insert(corner, 1, -1)[None], np.insert(corner + size, 1, 0)[None])
            ground.append(Node("floor", floor, traits={"ground", "solid", "floor"}))
            for role, name, chosen, side, offset in self._grids(level, is_side, self.ledger):
                triangles = tile_boxes(chosen, side, 0, WALL_HEIGHT) + np.insert(corner + offset, 1, 0)
                traits = {"ground", "solid", "wall"} if role == "solid" else {"ground", role}
                ground.append(Node("wall" if role == "solid" else role, triangles, kind=name, traits=traits))
                self.solid_names |= {name: None} if role == "solid" else {}
            require_triangle_count(sum(len(node.triangles) for node in ground if node.triangles is not None))
        mentions = [Node("", kind=name, traits={"ground"}) for name in self.names]  # So that a pattern counts as used.
        return [*ground, *things, *mentions]

    def sprites(self) -> Iterator[Sprites]:
        for level, corner in zip(self.levels, self._corners, strict=True):
            yield from (layer.scaled(1 / self.cell) for layer in self._sprites.layers(level, corner * self.cell))

    def _read_signs(self, things: list[Node]) -> None:
        """The layout is judged in the level that has the most things."""
        counts = [sum(len(layer["entityInstances"]) for layer in level["layerInstances"]) for level in self.levels]
        level, corner = self.levels[np.argmax(counts)], self._corners[np.argmax(counts)]
        shape = [int(np.ceil(level[side] / self.cell)) for side in ("pxHei", "pxWid")]
        require_tile_count(*shape)
        solid = np.zeros(shape, np.bool_)
        for role, _, chosen, side, _ in self._grids(level, False, Ledger(self._markup)):
            rows, columns = (np.argwhere(chosen) * side).astype(int).clip(0, np.subtract(shape, 1)).T
            solid[rows, columns] |= role == "solid"
        feet = [(node.name, foot_on_map(node) - corner) for node in things]
        self.signs.read_layout(solid, feet)
        self.signs.read_names(self.names)
        for layer in level["layerInstances"]:
            tiles = len(layer["gridTiles"]) + len(layer["autoLayerTiles"])
            if (
                vocabulary.has_word(layer["__identifier"], vocabulary.FLOORS - {"ground", "terrain"})
                and tiles > 0.5 * (~solid).sum()
            ):
                self.signs.above.append(f"the floor of its layer {layer['__identifier']}")

    def _grids(self, level: Entry, is_side: bool, ledger: Ledger) -> Iterator[tuple[str, str, Array, float, Array]]:
        """For each solid or volume: which it is, its name, a [row, column] mask, a cell's side and an offset."""
        for layer in level["layerInstances"]:
            name, definition = layer["__identifier"], self._layers[layer["layerDefUid"]]
            if definition.get("parallaxFactorX") or definition.get("parallaxFactorY"):
                self.names[name] = None
                if not self._markup.traits_of(name):  # A backdrop slides as the camera moves.
                    continue
            shape, side = (layer["__cHei"], layer["__cWid"]), layer["__gridSize"] / self.cell
            require_tile_count(*shape)
            offset = np.array([layer["__pxTotalOffsetX"], layer["__pxTotalOffsetY"]]) / self.cell
            for names, chosen in self._values(layer, definition, shape):
                self.names |= dict.fromkeys([*names, name])
                self.grid_names |= {(*names, name)[0]: None} if chosen.any() else {}
                if role := chosen.any() and self._role_of([*names, name], is_side, ledger):
                    yield role, (*names, name)[0], chosen, side, offset

    def _values(self, layer: Entry, definition: Entry, shape: tuple[int, int]) -> Iterator[tuple[list[str], Array]]:
        """The cells of each IntGrid value, with its name and its group's; or of the tiles that were placed by hand."""
        if layer["__type"] == "IntGrid":
            grid = np.array(layer["intGridCsv"], np.int64).reshape(shape)
            groups = {group["uid"]: group["identifier"] for group in definition.get("intGridValuesGroups", [])}
            for value in definition["intGridValues"]:
                yield (
                    list(filter(None, (value["identifier"], groups.get(value.get("groupUid"))))),
                    grid == value["value"],
                )
        elif layer["__type"] == "Tiles" and layer["gridTiles"]:
            columns, rows = (np.array([tile["px"] for tile in layer["gridTiles"]]) // layer["__gridSize"]).T
            tiles = np.array([tile["t"] for tile in layer["gridTiles"]])  # Several may be stacked in a cell.
            tags = self._tilesets[layer["__tilesetDefUid"]].get("enumTags", [])
            kinds = [([tag["enumValueId"]], np.isin(tiles, tag["tileIds"])) for tag in tags]
            for names, chosen in [*kinds, ([], ~np.isin(tiles, [one for tag in tags for one in tag["tileIds"]]))]:
                grid = np.zeros(shape, np.bool_)
                grid[rows[chosen], columns[chosen]] = True
                yield names, grid

    def _role_of(self, names: list[str], is_side: bool, ledger: Ledger) -> str:
        """Solid, one of the VOLUMES, or nothing. The side file has the first word, then the most particular name."""
        if (fill := ledger.stated_fill(names)) is not None:
            return fill
        for name in names:
            volume, is_solid = vocabulary.volume_in(name), vocabulary.named_solid(name, is_side=is_side)
            if volume and (is_side or volume == "deadly"):
                ledger.state(name, volume, Source.GUESS, "its name")
                return volume
            if volume == "water":  # From above, it blocks if its layer does.
                continue
            if volume or is_solid is not None or vocabulary.has_word(name, vocabulary.OPEN_GROUND):
                return "solid" if not volume and ledger.solidity([name], {}, is_side=is_side) else ""
        return ""

    def _entities(self, level: Entry, corner: Array) -> Iterator[Node]:
        for layer in level["layerInstances"]:
            origin = corner + np.array([layer["__pxTotalOffsetX"], layer["__pxTotalOffsetY"]]) / self.cell
            for entity in layer["entityInstances"]:
                name, size = entity["__identifier"], np.array([entity["width"], entity["height"]]) / self.cell
                low = origin + np.array(entity["px"]) / self.cell - size * entity["__pivot"]
                fields = {field["__identifier"]: self._plain(field["__value"]) for field in entity["fieldInstances"]}
                is_solid = self.ledger.solidity([name], fields)
                is_solid = vocabulary.has_word(name, vocabulary.PLATFORMS) if is_solid is None else is_solid
                box = boxes(np.insert(low, 1, 0)[None], np.insert(low + size, 1, WALL_HEIGHT if is_solid else 1)[None])
                traits = {"solid"} if is_solid else {"passable", "see_through"}
                traits |= {"region"} if vocabulary.has_word(name, vocabulary.MARKS) else set()
                tags = [*tags_in(fields), *filter(is_role, entity.get("__tags", []))]
                node = Node(
                    name, box, tags=tags, traits=traits, is_whole=True, properties=fields, id=entity.get("iid", "")
                )
                node.editor_path = f"{level['identifier']}/{name}"
                if vocabulary.has_word(name, vocabulary.PLATFORMS) or vocabulary.role_in(name) == vocabulary.LIFT:
                    node.path = _path_in(fields, np.array(entity["__grid"]), layer["__gridSize"] / self.cell)
                yield node

    def _plain(self, value: Any) -> Any:
        """A reference as the id of its entity. One into a level that is not open is none."""
        if isinstance(value, list):
            return list(map(self._plain, value))
        if not (isinstance(value, dict) and "entityIid" in value):
            return value
        return None if value.get("levelIid") in self._not_open else value["entityIid"]


def _path_in(fields: Entry, cell: Array, side: float) -> Array | None:
    """The offsets to the points in an entity's fields."""
    values = [one for value in fields.values() for one in (value if isinstance(value, list) else [value])]
    points = [(one["cx"], one["cy"]) for one in values if isinstance(one, dict) and "cx" in one]
    return np.insert((np.array(points) - cell) * side, 1, 0, axis=1) if points else None


LDTK = Format(
    "ldtk",
    (".ldtk",),
    read,
    lambda path: b'"LDtk Project JSON"' in first_bytes(path, 1024),
    entries=level_names,
    units="tiles",
    up=None,
    body=tile_body(1),
    has_players=True,
    joins_entries=True,
    is_an_editors=True,
)
FORMATS = [LDTK]
