"""An LDtk level as its editor draws it: its background, its tiles, its IntGrid colours and its entities."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from levelscope.formats.readers.pictures import Pictures, hex_colour, ignoring_damage
from levelscope.model.appearance import Cutout, Picture, Sprites
from levelscope.runtime.arrays import Array

Entry: TypeAlias = dict[str, Any]
_CORNERS = np.array([(0, 0), (1, 0), (0, 1)])
_ENTITY_OPACITY = 0.5


class LdtkSprites:
    def __init__(self, path: Path, definitions: Entry) -> None:
        self._path, self._pictures = path, Pictures()
        self._layers, self._tilesets, self._entities = (
            {one["uid"]: one for one in definitions.get(key, [])} for key in ("layers", "tilesets", "entities")
        )

    def layers(self, level: Entry, corner: Array) -> Iterator[Sprites]:
        """From the bottom up, in pixels. `corner` is the level's own."""
        with ignoring_damage():
            background = Cutout(None, colour=hex_colour(level["__bgColor"]))
            yield Sprites.upright(background, corner, np.array([level["pxWid"], level["pxHei"]]))
            if level["bgRelPath"] and (place := level["__bgPos"]):
                cutout = Cutout(self._pictures.named(self._path, level["bgRelPath"]), place["cropRect"])
                size = np.multiply(place["cropRect"][2:], place["scale"])
                yield Sprites.upright(cutout, corner + place["topLeftPx"], size)
        for layer in reversed(level["layerInstances"]):
            with ignoring_damage():
                if layer.get("visible", True):
                    yield from self._layer(
                        layer, corner + np.array([layer["__pxTotalOffsetX"], layer["__pxTotalOffsetY"]])
                    )

    def _layer(self, layer: Entry, origin: Array) -> Iterator[Sprites]:
        side, opacity = layer["__gridSize"], layer.get("__opacity", 1)
        if tiles := [*layer["autoLayerTiles"], *layer["gridTiles"]]:
            picture = self._sheet(layer["__tilesetDefUid"])
            looks, cutout_of = np.unique([(*one["src"], one.get("a", 1)) for one in tiles], axis=0, return_inverse=True)
            cutouts = [
                Cutout(picture, (x, y, side, side), (1, 1, 1, opacity * alpha)) for x, y, alpha in looks.tolist()
            ]
            is_flipped = np.array([one["f"] for one in tiles])[:, None, None] & np.array([1, 2]) > 0
            places = np.array([one["px"] for one in tiles])[:, None] + origin
            yield Sprites(cutouts, cutout_of.ravel(), places + side * np.where(is_flipped, 1 - _CORNERS, _CORNERS))
        elif layer["__type"] == "IntGrid":
            grid = np.reshape(layer["intGridCsv"], (layer["__cHei"], layer["__cWid"]))
            for value in self._layers[layer["layerDefUid"]]["intGridValues"]:
                lows = origin + side * np.argwhere(grid == value["value"])[:, ::-1]
                yield Sprites.upright(Cutout(None, colour=hex_colour(value["color"], opacity)), lows, np.full(2, side))
        yield from (self._entity(entity, origin) for entity in layer["entityInstances"])

    def _entity(self, entity: Entry, origin: Array) -> Sprites:
        size, tile = np.array([entity["width"], entity["height"]], float), entity.get("__tile")
        cutout = Cutout(None, colour=hex_colour(entity["__smartColor"], _ENTITY_OPACITY))
        if tile and (picture := self._sheet(tile["tilesetUid"])).content:
            cutout, own = Cutout(picture, [tile[key] for key in "xywh"]), np.array([tile["w"], tile["h"]])
            mode = self._entities[entity["defUid"]].get("tileRenderMode", "")
            size = own if mode.startswith("FullSize") else own * (size / own).min() if mode == "FitInside" else size
        return Sprites.upright(cutout, origin + entity["px"] - size * entity["__pivot"], size)

    def _sheet(self, uid: int) -> Picture:
        """LDtk's own icons are in no file."""
        tileset = self._tilesets[uid]
        return self._pictures.named(self._path, tileset.get("relPath") or tileset["identifier"])
