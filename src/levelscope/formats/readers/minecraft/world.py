"""Java Edition worlds, as a folder, a zip or one region file. Chunks are read on demand, and nothing is written."""

import re
import threading
import zipfile
import zlib
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from levelscope.formats.readers.minecraft import nbt, region
from levelscope.formats.readers.minecraft.chunk import decode_chunk, is_finished, position_of
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import FOLDER, block_format, first_bytes
from levelscope.model.chunks import Chunk, ChunkKey
from levelscope.model.level import UNFINISHED, Level
from levelscope.runtime.errors import InputError, naming, unknown
from levelscope.runtime.files import permitted
from levelscope.runtime.notes import setting

CACHE_BYTES = 512 * 2**20
MAX_REGION_BYTES = 2**30

_REGION_NAME = re.compile(r"r\.(-?\d{1,7})\.(-?\d{1,7})\.mca", re.IGNORECASE)
_OLD_FOLDERS = {"DIM-1": "the_nether", "DIM1": "the_end"}
_DIMENSION_NAMES = {"nether": "the_nether", "end": "the_end"}
_SEARCH_DEPTH = 6


class _Files:
    """A folder or a zip, whose files have POSIX names."""

    def __init__(self, path: Path) -> None:
        self.zipped = path.is_file() and (path.suffix.lower() == ".zip" or first_bytes(path, 4) == b"PK\3\4")
        self.root = path if self.zipped or path.is_dir() else path.parent

    def regions(self) -> list[PurePosixPath]:
        if self.zipped:
            with self._archive() as archive:
                names = [name.replace("\\", "/") for name in archive.namelist() if not name.startswith("__MACOSX")]
        else:
            found = (path for depth in range(_SEARCH_DEPTH) for path in self.root.glob("*/" * depth + "*.[mM][cC][aA]"))
            names = [permitted(path).relative_to(self.root).as_posix() for path in found]
        paths = [PurePosixPath(name) for name in sorted(names) if name.lower().endswith(".mca")]
        return [path for path in paths if path.parent.name not in ("entities", "poi") and path.name[0] != "."]

    def read(self, name: PurePosixPath, count: int | None = None) -> bytes:
        if self.zipped:
            try:
                with self._archive() as archive:
                    stored = {info.filename.replace("\\", "/"): info for info in archive.infolist()}
                    with archive.open(stored[str(name)]) as member:
                        content = member.read(count or MAX_REGION_BYTES + 1)
            except KeyError as error:
                raise InputError("no such file in the zip") from error
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise InputError(f"cannot be unzipped ({error})") from error
        else:
            if name.suffix == ".mcc" and (self.root / name).is_symlink():
                raise InputError("it is a link, which the game never makes")
            with (self.root / name).open("rb") as file:
                content = file.read(count or min((self.root / name).stat().st_size, MAX_REGION_BYTES + 1))
        if len(content) > MAX_REGION_BYTES:
            raise InputError(f"it is past the limit of {MAX_REGION_BYTES >> 20} MB for a region")
        return content

    def _archive(self) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(self.root)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise InputError("it is not a zip file, or is cut short") from error


@lru_cache(maxsize=3)
def _region_bytes(files: _Files, name: PurePosixPath) -> tuple[bytes, dict[tuple[int, int], int]]:
    # The offsets come from these same bytes, because a running game moves chunks within the file.
    content = files.read(name)
    return content, region.chunk_offsets(content)


class WorldChunks:
    """A world's chunks, of which the most recently read stay in memory."""

    def __init__(self, files: _Files, names: list[PurePosixPath], options: ReadOptions) -> None:
        self.palette = options.palette()
        self.left_out: dict[ChunkKey, str] = {}
        self._files, self._skip_damaged = files, options.skip_damaged
        self._homes: dict[ChunkKey, PurePosixPath] = {}
        self._cache: dict[ChunkKey, Chunk | None] = {}
        self._cached_bytes = 0
        self._lock = threading.Lock()
        for name in names:
            with naming(name):
                slots = region.chunk_offsets(files.read(name, 2 * region.SECTOR))
                x0, z0 = self._corner(name) if slots else (0, 0)
            self._homes |= {(x0 + x, z0 + z): name for x, z in slots}

    def keys(self) -> Collection[ChunkKey]:
        return self._homes.keys()

    def get(self, key: ChunkKey, /) -> Chunk | None:
        if key not in self._homes:
            return None
        with self._lock:
            if key in self._cache:
                self._cache[key] = chunk = self._cache.pop(key)
                return chunk
            self._cache[key] = chunk = self._read(key)
            self._cached_bytes += chunk.cells.nbytes if chunk else 0
            while self._cached_bytes > CACHE_BYTES:
                oldest = self._cache.pop(next(iter(self._cache)))
                self._cached_bytes -= oldest.cells.nbytes if oldest else 0
            return chunk

    def _corner(self, name: PurePosixPath) -> ChunkKey:
        """A region's first chunk: from its name or, if it was renamed, from a chunk in it."""
        if numbers := _REGION_NAME.fullmatch(name.name):
            return int(numbers[1]) * region.SIDE, int(numbers[2]) * region.SIDE
        slot = next(iter(_region_bytes(self._files, name)[1]))
        x, z = position_of(self._root(name, slot))
        return x - x % region.SIDE, z - z % region.SIDE

    def _root(self, name: PurePosixPath, key: ChunkKey) -> nbt.Compound:
        def read_external() -> bytes:
            external = name.with_name(f"c.{key[0]}.{key[1]}.mcc")
            with naming(external.name):
                return self._files.read(external)

        content, offsets = _region_bytes(self._files, name)
        return region.read_chunk(content, offsets.get((key[0] % region.SIDE, key[1] % region.SIDE), 0), read_external)

    def _read(self, key: ChunkKey) -> Chunk | None:
        name = self._homes[key]
        try:
            with naming(f"{self._files.root / name}: chunk {key[0]}, {key[1]} (at x {key[0] * 16}, z {key[1] * 16})"):
                root = self._root(name, key)
                if is_finished(root):
                    return decode_chunk(root, self.palette)
            self.left_out[key] = UNFINISHED
        except InputError as error:
            if not self._skip_damaged:
                raise InputError(f"{error}. To go on without such chunks, use " + setting(skip_damaged=True)) from error
            self.left_out[key] = str(error)
        return None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())


def read(path: Path, options: ReadOptions) -> Level:
    files = _Files(path)
    names = _dimension_regions(files, options.dimension) if files.root == path else [PurePosixPath(path.name)]
    chunks = WorldChunks(files, names, options)
    sources = (path,) if files.zipped else tuple(files.root / name for name in names)
    return Level("anvil", chunks.palette, chunks, files=sources, left_out=chunks.left_out)


def dimension_name(name: str) -> str:
    short = name.strip().lower().removeprefix("minecraft:")
    return _DIMENSION_NAMES.get(short, short)


def _dimension_of(folder: PurePosixPath) -> str:
    parts = folder.parts[:-1] if folder.name == "region" else folder.parts
    if "dimensions" in parts[:-2]:
        namespace, *path = parts[parts.index("dimensions") + 1 :]
        return dimension_name(f"{namespace}:{'/'.join(path)}")
    if parts and re.fullmatch(r"DIM-?\d+", parts[-1]):
        return _OLD_FOLDERS.get(parts[-1], parts[-1].lower())
    return "overworld"


def _dimension_regions(files: _Files, dimension: str) -> list[PurePosixPath]:
    regions = files.regions()
    if not regions:
        raise InputError("it holds no region files (.mca), so it is not a Java Edition world of 1.2 or later")
    dimensions = {path.parent: _dimension_of(path.parent) for path in regions}
    folders = [folder for folder, name in dimensions.items() if name == dimension_name(dimension)]
    if not folders:
        raise unknown("dimension", dimension, sorted(set(dimensions.values())))
    if len(folders) > 1:
        raise InputError(f"it holds several worlds; name one of them: {', '.join(map(str, folders[:10]))}")
    regions = [path for path in regions if path.parent == folders[0]]
    # The game ignores copies such as "r.0.0 - Copy.mca".
    return [path for path in regions if _REGION_NAME.fullmatch(path.name)] or regions


def _is_world(path: Path) -> bool:
    if path.is_dir():
        return any(any(path.glob(sign)) for sign in ("level.dat", "region", "dimensions", "r.*.mca"))
    return bool(_REGION_NAME.fullmatch(path.name) or (zipfile.is_zipfile(path) and _Files(path).regions()))


FORMATS = [block_format("anvil", (".mca", ".zip"), read, _is_world, shared_endings=(FOLDER,))]
