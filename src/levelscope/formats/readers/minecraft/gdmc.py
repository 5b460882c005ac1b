"""The build area of a running game, through the GDMC-HTTP mod. Only GET requests are sent."""

from itertools import product
from typing import Any

import httpx

from levelscope.formats.readers.minecraft import nbt
from levelscope.formats.readers.minecraft.chunk import decode_chunk, position_of
from levelscope.formats.readers.minecraft.world import dimension_name
from levelscope.formats.reading import ReadOptions
from levelscope.model.chunks import CHUNK, Chunk, ChunkKey
from levelscope.model.level import Area, Level
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.progress import task

MAX_SIDE = 2048
_SET_ONE = "run /buildarea set in the game, or /setbuildarea with a mod older than 1.8"
_CHUNKS_PER_SIDE = 8  # Of one request, which the game answers in one go.


def read_build_area(address: str, options: ReadOptions) -> Level:
    palette = options.palette()
    chunks: dict[ChunkKey, Chunk] = {}
    with httpx.Client(base_url=address, timeout=httpx.Timeout(120, connect=3), trust_env=False) as game:
        area = _build_area(game)
        xs, zs = range(area.x0 // CHUNK, area.x1 // CHUNK + 1), range(area.z0 // CHUNK, area.z1 // CHUNK + 1)
        dimension = _dimension(game, options, xs[0], zs[0])
        with task("Reading the build area", len(xs) * len(zs)) as advance:
            for x, z in product(xs[::_CHUNKS_PER_SIDE], zs[::_CHUNKS_PER_SIDE]):
                dx, dz = min(_CHUNKS_PER_SIDE, xs.stop - x), min(_CHUNKS_PER_SIDE, zs.stop - z)
                roots = _chunks(game, dimension, x=x, z=z, dx=dx, dz=dz)
                for key in product(range(x, x + dx), range(z, z + dz)):
                    with naming(f"chunk {key[0]}, {key[1]}"):
                        if key not in roots:
                            raise InputError("the game did not send it")
                        if chunk := decode_chunk(roots[key], palette):
                            chunks[key] = chunk
                advance(dx * dz)
    if not chunks:
        raise InputError("the build area holds only air")
    bottom, top = min(chunk.bottom for chunk in chunks.values()), max(chunk.top for chunk in chunks.values())
    frame = ((area.x0, bottom, area.z0), (area.x1, top - 1, area.z1))
    return Level("gdmc-http", palette, chunks, name="build area", frame=frame).cropped(area)


def _dimension(game: httpx.Client, options: ReadOptions, x: int, z: int) -> str:
    """The mod knows a dimension by its name without the namespace, and gives the overworld for one that it lacks."""
    name = dimension_name(options.dimension).rpartition(":")[2]
    if name.removeprefix("the_") in ("overworld", "nether", "end"):
        return name
    palette = options.palette()

    def blocks_in(dimension: str) -> list[tuple[int, bytes]]:
        chunks = (decode_chunk(root, palette) for root in _chunks(game, dimension, x=x, z=z, dx=1, dz=1).values())
        return [(chunk.bottom, chunk.cells.tobytes()) for chunk in chunks if chunk]

    if blocks_in(name) == blocks_in("overworld"):
        raise InputError(f"the game has no dimension {options.dimension!r}, and gave the overworld in its place")
    return name


def _chunks(game: httpx.Client, dimension: str, **square: int) -> dict[ChunkKey, nbt.Compound]:
    answer = _get(game, "/chunks", **square, dimension=dimension)
    with nbt.expecting("an answer from GDMC-HTTP"):
        return {position_of(root): root for root in nbt.parse(answer.content)["Chunks"]}


def _get(game: httpx.Client, path: str, **query: Any) -> httpx.Response:
    try:
        answer = game.get(path, params=query, headers={"Accept": "application/octet-stream"} if query else {})
    except httpx.HTTPError as error:
        raise InputError(f"no answer ({error}). Is Minecraft running, with the GDMC-HTTP mod?") from error
    if answer.status_code == httpx.codes.NOT_FOUND and path == "/buildarea":
        raise InputError(f"no build area is set; {_SET_ONE}")
    if not answer.is_success:
        raise InputError(f"{path} answered {answer.status_code}: {answer.text[:200]}")
    return answer


def _build_area(game: httpx.Client) -> Area:
    answer = _get(game, "/buildarea")
    try:
        corners = answer.json()
        (x0, x1), (z0, z1) = (sorted(int(corners[axis + end]) for end in ("From", "To")) for axis in "xz")
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"/buildarea gave no build area; {_SET_ONE}") from error
    if max(x1 - x0, z1 - z0) >= MAX_SIDE:
        raise InputError(f"the build area is past the limit of {MAX_SIDE} blocks a side; use the world's folder")
    return Area(x0, z0, x1, z1)
