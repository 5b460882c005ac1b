"""Tiled's files, XML or JSON, in the one shape that its JSON has, with tilesets and templates read in."""

import base64
import json
import zlib
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree import ElementTree

import numpy as np

from levelscope.formats.references import project_folders, referenced
from levelscope.formats.text import read_text
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming

Entry: TypeAlias = dict[str, Any]
MAX_TILES = 4096**2
_LISTS = {"tileset": "tilesets", "tile": "tiles", "object": "objects", "property": "properties", "chunk": "chunks"}
_LAYERS = {"layer": "tilelayer", "objectgroup": "objectgroup", "group": "group", "imagelayer": "imagelayer"}


class Files:
    """Reads each file once, and remembers which."""

    def __init__(self) -> None:
        self.read: dict[Path, Entry] = {}

    def open(self, path: Path) -> Entry:
        if path not in self.read:
            text = read_text(path).lstrip()
            if "<!ENTITY" in text:
                raise InputError("it declares XML entities, which Tiled never writes")
            try:
                self.read[path] = _from_xml(ElementTree.fromstring(text)) if text[:1] == "<" else json.loads(text)
            except (ElementTree.ParseError, json.JSONDecodeError) as error:
                raise InputError(f"it is not whole XML or JSON ({error}); save it again in Tiled") from error
        return self.read[path]

    def tileset(self, source: Path, entry: Entry) -> Entry:
        if "source" not in entry:
            return entry
        path = referenced(source, entry["source"], "tileset")
        with naming(path.name):
            return self.open(path)

    def class_defaults(self, source: Path) -> dict[str, dict[str, Any]]:
        """The default properties of each class, from the nearest project file in the map's folder or above it."""
        found = (path for pattern in project_patterns(source) for path in sorted(pattern.parent.glob(pattern.name)))
        if (path := next(found, None)) is None:
            return {}
        with naming(path.name):
            project = self.open(path)
        classes = [one for one in project.get("propertyTypes", []) if one.get("type") == "class"]
        return {one["name"]: {item["name"]: item.get("value") for item in one.get("members", [])} for one in classes}

    def template(self, source: Path, reference: str) -> tuple[Entry, list[tuple[int, Entry]]]:
        """A template's object, and its tileset with the first number of that."""
        path = referenced(source, reference, "template")
        with naming(path.name):
            template = self.open(path)
            tilesets = template.get("tilesets") or ([template["tileset"]] if "tileset" in template else [])
            thing = template.get("object") or template["objects"][0]
            return thing, [(int(entry["firstgid"]), self.tileset(path, entry)) for entry in tilesets]


def properties_of(entry: Entry) -> dict[str, Any]:
    given = entry.get("properties", [])
    return given if isinstance(given, dict) else {item["name"]: item.get("value") for item in given}


def project_patterns(source: Path) -> list[Path]:
    return [folder / "*.tiled-project" for folder in project_folders(source)]


def _from_xml(element: ElementTree.Element) -> Entry:
    entry: Entry = dict(element.attrib)
    for child in element:
        if child.tag == "data":
            entry |= _from_xml_data(child)
        elif child.tag == "properties":
            entry["properties"] = [{"value": _value_in(item), **item.attrib} for item in child]
        elif child.tag in ("polygon", "polyline"):
            entry[child.tag] = [
                dict(zip("xy", pair.split(","), strict=True)) for pair in child.attrib["points"].split()
            ]
        elif child.tag in _LAYERS and element.tag != "tile":
            entry.setdefault("layers", []).append(_from_xml(child) | {"type": _LAYERS[child.tag]})
        elif child.tag in _LISTS:
            entry.setdefault(_LISTS[child.tag], []).append(_from_xml(child))
        else:
            entry[child.tag] = _from_xml(child) or True
    return entry


def _value_in(item: ElementTree.Element) -> Any:
    """A property's text, or the members of one that is of a class."""
    members = item.findall("properties/property")
    return {one.get("name"): one.get("value", _value_in(one)) for one in members} if members else item.text or ""


def _from_xml_data(data: ElementTree.Element) -> Entry:
    def tiles(holder: ElementTree.Element) -> Any:
        if data.get("encoding") == "base64":
            return holder.text or ""
        if data.get("encoding") == "csv":
            return (holder.text or "").replace(",", " ").split()
        return [tile.get("gid", 0) for tile in holder.iter("tile")]

    chunks = [{**chunk.attrib, "data": tiles(chunk)} for chunk in data.iter("chunk")]
    return {**data.attrib, **({"chunks": chunks} if chunks else {"data": tiles(data)})}


def require_tile_count(width: int, height: int) -> None:
    if min(width, height) < 0 or max(width, 1) * max(height, 1) > MAX_TILES:
        raise InputError(f"{width:,} x {height:,} tiles is past the limit of {MAX_TILES:,}")


def tile_blocks(layer: Entry) -> list[tuple[int, int, Array]]:
    """A tile layer as [row, column] arrays of numbers with their flip bits, each with its first column and row."""
    blocks, total = [], 0
    for block in layer.get("chunks") or ([layer] if layer.get("data") else []):
        width, height, data = int(block["width"]), int(block["height"]), block["data"]
        total += width * height
        require_tile_count(width, height)
        require_tile_count(total, 1)
        if isinstance(data, str):
            data = _unpacked(base64.b64decode(data), layer.get("compression"), 4 * width * height)
        numbers = np.frombuffer(data, "<u4") if isinstance(data, bytes) else np.array(data, np.uint32)
        if len(numbers) != width * height:
            raise InputError(f"layer {layer.get('name')!r} has {len(numbers):,} tiles, not {width} x {height}")
        blocks.append((int(block.get("x", 0)), int(block.get("y", 0)), numbers.reshape(height, width)))
    return blocks


def _unpacked(data: bytes, compression: str | None, size: int) -> bytes:
    """No more than one tile past `size` is unpacked."""
    if compression == "zstd":
        import zstandard

        try:
            return zstandard.ZstdDecompressor().stream_reader(data).read(size + 4)
        except zstandard.ZstdError as error:
            raise InputError(f"a layer's zstd data is damaged ({error})") from error
    return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, size + 4) if compression else data
