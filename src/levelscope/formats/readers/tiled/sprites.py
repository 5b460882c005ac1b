"""A Tiled map as its editor draws it: its visible tile layers, tile objects and image layers."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from levelscope.formats.readers.pictures import Pictures, hex_colour, ignoring_damage
from levelscope.formats.readers.tiled.files import Entry, Files, tile_blocks
from levelscope.formats.readers.tiled.outlines import Tile, Tilesets, with_template
from levelscope.model.appearance import Cutout, Picture, Sprites
from levelscope.runtime.arrays import Array

MAX_SPRITES = 1_000_000
_CORNERS = [0, 1, 3]  # Of a tile's outline: its picture's top left, top right and bottom left.


def _is_visible(entry: Entry) -> bool:
    return str(entry.get("visible", True)).lower() not in ("0", "false")


def _pair(entry: Entry, *keys: str) -> Array:
    return np.array([float(entry.get(key, 0)) for key in keys])


def _image_size(entry: Entry) -> Array:
    image = entry.get("image")
    return _pair(image, "width", "height") if isinstance(image, dict) else _pair(entry, "imagewidth", "imageheight")


class TiledSprites:
    def __init__(self, path: Path, files: Files, tiles: Tilesets, grid: Array) -> None:
        self._path, self._files, self._tiles, self._grid = path, files, tiles, grid
        self._pictures = Pictures()

    def layers(self) -> Iterator[Sprites]:
        """From the bottom up, in tiles."""
        root = self._files.open(self._path)
        if colour := root.get("backgroundcolor"):
            with ignoring_damage():
                background = Cutout(None, colour=hex_colour(colour))
                yield Sprites.upright(background, np.zeros(2), _pair(root, "width", "height"))
        yield from (sprites.scaled(1 / self._grid) for sprites in self._group(root, np.zeros(2), 1.0))

    def _group(self, group: Entry, group_offset: Array, group_opacity: float) -> Iterator[Sprites]:
        for layer in filter(_is_visible, group.get("layers", [])):
            with ignoring_damage():
                offset = group_offset + _pair(layer, "offsetx", "offsety")
                opacity = group_opacity * float(layer.get("opacity", 1))
                if layer["type"] == "tilelayer":
                    yield from self._tile_layer(layer, offset, opacity)
                elif layer["type"] == "objectgroup":
                    yield from self._object_layer(layer, offset, opacity)
                elif picture := self._picture(layer, self._path):
                    yield Sprites.upright(Cutout(picture, None, (1, 1, 1, opacity)), offset, _image_size(layer))
                yield from self._group(layer, offset, opacity)

    def _tile_layer(self, layer: Entry, offset: Array, opacity: float) -> Iterator[Sprites]:
        for x, y, numbers in tile_blocks(layer):
            used, cutout_of = np.unique(numbers[numbers > 0], return_inverse=True)
            tiles = {number: self._tiles[number] for number in used.tolist()}
            if tiles:
                shapes = np.array([tile.in_cell(at, self._grid, whole=True)[0][_CORNERS] for at, tile in tiles.items()])
                cells = (np.argwhere(numbers)[:, None, ::-1] + np.array([x, y])) * self._grid + offset
                yield Sprites(
                    [self._cutout(tile, opacity) for tile in tiles.values()], cutout_of, shapes[cutout_of] + cells
                )

    def _object_layer(self, layer: Entry, offset: Array, opacity: float) -> Iterator[Sprites]:
        things = [with_template(entry, self._tiles, self._files, self._path) for entry in layer.get("objects", [])]
        things = [(entry, tiles) for entry, tiles in things if entry.get("gid") and _is_visible(entry)]
        if layer.get("draworder") != "index":
            things.sort(key=lambda thing: float(thing[0].get("y", 0)))
        cutouts, corners = [], []
        for entry, tiles in things:
            tile = tiles[int(entry["gid"])]
            cutouts.append(self._cutout(tile, opacity))
            corners.append(tile.as_object(entry, self._grid, whole=True)[0][_CORNERS] + offset)
        if cutouts:
            yield Sprites(cutouts, np.arange(len(cutouts)), np.array(corners))

    def _cutout(self, tile: Tile, opacity: float) -> Cutout:
        tileset, size, colour = tile.tileset, tile.size(self._grid), (1, 1, 1, opacity)
        source = next((path for path, content in self._files.read.items() if content is tileset), self._path)
        if picture := self._picture(tile.entry, source):
            return Cutout(picture, [*_pair(tile.entry, "x", "y"), *size], colour)
        margin, spacing = _pair(tileset, "margin", "spacing")
        columns = int(tileset.get("columns", 0)) or (_image_size(tileset)[0] - margin + spacing) // (size[0] + spacing)
        row, column = divmod(tile.id, max(int(columns), 1))
        picture = self._picture(tileset, source) or Picture(f"of the tileset {tileset.get('name', '')}".strip())
        return Cutout(picture, [*(margin + np.array([column, row]) * (size + spacing)), *size], colour)

    def _picture(self, entry: Entry, source: Path) -> Picture | None:
        """XML has an element for an image, and JSON a name."""
        image = entry.get("image")
        if isinstance(image, dict):
            reference, key = image.get("source"), image.get("trans")
        else:
            reference, key = image, entry.get("transparentcolor")
        return self._pictures.named(source, str(reference), hex_colour(key) if key else None) if reference else None
