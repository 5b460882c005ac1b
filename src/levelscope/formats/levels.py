"""Opens a level of any format. A reader is imported only when it is needed."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from levelscope.examples import example_path
from levelscope.formats.dungeon import is_dungeon
from levelscope.formats.reading import ReadOptions
from levelscope.model.level import Level
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike, name_of

# Each module has `read(path, options) -> Level`.
READERS = {
    ".csv": "dungeon_level",
    ".glb": "gltf.scene",
    ".gltf": "gltf.scene",
    ".litematic": "minecraft.schematics:read_litematic",
    ".mca": "minecraft.world",
    ".mcstructure": "minecraft.schematics:read_mcstructure",
    ".nbt": "minecraft.schematics:read_structure",
    ".npy": "npy",
    ".obj": "obj",
    ".scene": "scene",
    ".schem": "minecraft.schematics:read_schematic",
    ".schematic": "minecraft.schematics:read_schematic",
    ".txt": "dungeon_level",
    ".tmj": "tiled.map",
    ".tmx": "tiled.map",
    ".vox": "vox",
    ".zip": "minecraft.world",
}


def read_level(source: PathLike, options: ReadOptions) -> Level:
    """Read a file, a world's folder, `example:NAME`, or the address of a running game."""
    if isinstance(source, str) and source.startswith("http://"):
        from levelscope.formats.minecraft.gdmc import read_build_area

        with naming(source):
            return read_build_area(source, options)
    path = level_path(source)
    with naming(source):
        path.stat()
        reader = "minecraft.world" if path.is_dir() else READERS.get(path.suffix.lower())
        if reader is None:
            raise InputError(f"not a level format that can be read: use a world's folder, or {', '.join(READERS)}")
        module, _, function = reader.partition(":")
        level: Level = getattr(import_module(f"levelscope.formats.{module}"), function or "read")(path, options)
    return replace(level, name=name_of(path), path=path, files=level.files or (path,))


def level_path(source: PathLike) -> Path:
    path = example_path(source)
    return path.parent if path.name.lower() == "level.dat" else path


def is_level(path: Path) -> bool:
    if READERS.get(path.suffix.lower()) == "dungeon_level":
        return is_dungeon(path)
    if not path.is_dir():
        return path.suffix.lower() in READERS and not path.name.startswith(".")
    return any(any(path.glob(sign)) for sign in ("level.dat", "region", "dimensions", "r.*.mca"))
