"""Opening, describing and saving levels."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from levelscope.formats.levels import level_path, read_level
from levelscope.formats.markup import Markup, marked_up, side_file_of
from levelscope.formats.npy import from_array
from levelscope.formats.reading import BlockOverrides, ReadOptions, read_overrides, with_floor
from levelscope.model.level import UNFINISHED, Level
from levelscope.model.mesh import Mesh
from levelscope.model.objects import is_role
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike, require_outside_worlds, write_atomically

LevelLike: TypeAlias = Level | PathLike | Array


def load(
    source: PathLike | Array,
    *,
    dimension: str = "overworld",
    blocks: PathLike | None = None,
    floor: bool = False,
    skip_damaged: bool = False,
    scale: float | None = None,
    up: str | None = None,
    side_file: PathLike | None = None,
) -> Level:
    """Open a level file, a world's folder, `example:NAME`, a running game's address, or an [x, y, z] array.

    `blocks` is a TOML file of block properties. `floor` puts ground under a schematic. `skip_damaged` leaves damaged
    chunks out and lists them, where the default is an error. `scale` multiplies a mesh's lengths, and `up` is its up
    axis, y or z. `side_file` is read in place of the `NAME.levelscope.toml` beside the level.
    """
    markup = _side_markup(source, side_file).overlaid(Markup(scale, up and up.lower()))
    overrides = (read_overrides(Path(blocks)).changes if blocks else {}) | markup.block_changes()
    options = ReadOptions(dimension, BlockOverrides(overrides), skip_damaged, markup)
    level = from_array(source, options) if isinstance(source, np.ndarray) else read_level(source, options)
    if level.is_blocks and (markup.scale not in (None, 1) or markup.up == "z" or markup.terrain):
        raise InputError(f"{level.name}: scale, up and terrain are for meshes, and this level is made of blocks")
    level = marked_up(level, markup)
    if level.mesh and (markup.area or markup.start or markup.end or markup.links) and level.format != "tiled":
        from levelscope.space.voxels import with_cells

        level = with_cells(level)  # These say how much of a wide level matters.
    if blocks:
        level.files += (Path(blocks),)
    level.read_with = {"dimension": dimension, "blocks": blocks and str(blocks), "floor": floor}
    level.read_with |= {"scale": markup.scale, "up": markup.up}
    return with_floor(level) if floor else level


def _side_markup(source: PathLike | Array, side_file: PathLike | None) -> Markup:
    if side_file is None and not isinstance(source, np.ndarray) and not str(source).startswith("http://"):
        with naming(source):
            path = level_path(source)
            side_file = side_file_of(path) if path.exists() and side_file_of(path).is_file() else None
    if side_file is None:
        return Markup()
    from levelscope.formats.side_file import read_side_file

    return read_side_file(Path(side_file))


def as_level(level: LevelLike) -> Level:
    return level if isinstance(level, Level) else load(level)


@dataclass(frozen=True)
class LevelInfo:
    name: str
    format: str
    bounds: list[list[float]] | None  # The least and greatest x, y, z of all that is not air.
    size: list[int] | None  # In cells, where the file states it.
    notes: list[str]
    non_air: int | None = None
    blocks: dict[str, int] = field(default_factory=dict)
    unknown_blocks: list[str] = field(default_factory=list)
    unfinished_chunks: int = 0
    triangles: int | None = None  # All that the file draws, with what is skipped.
    objects: list[dict[str, Any]] = field(default_factory=list)
    types: dict[str, int] = field(default_factory=dict)
    tags: dict[str, int] = field(default_factory=dict)
    regions: list[dict[str, Any]] = field(default_factory=list)
    start: list[float] | None = None
    end: list[float] | None = None
    links: int = 0
    details: dict[str, Any] = field(default_factory=dict)  # What only some formats have, such as `tile_layers`.

    def to_json(self) -> dict[str, Any]:
        answer = asdict(self)
        del answer["details"]
        return answer | self.details


def info(level: LevelLike) -> LevelInfo:
    """What a level holds. This reads all of it."""
    level = as_level(level)
    found = _mesh_info(level, level.mesh) if level.mesh else _block_info(level)
    if level.block_tags:
        from levelscope.space.builds import with_builds

        level = with_builds(level)
    return replace(
        found,
        objects=[thing.to_json() for thing in level.objects],
        types=dict(Counter(thing.type for thing in level.objects).most_common()),
        tags=dict(Counter(tag for thing in level.objects for tag in sorted(thing.tags) if is_role(tag)).most_common()),
        regions=[region.to_json() for region in level.regions],
        start=list(level.start) if level.start else None,
        end=list(level.end) if level.end else None,
        links=len(level.links),
    )


def _mesh_info(level: Level, mesh: Mesh) -> LevelInfo:
    details = {**level.facts, "cell_size": level.cell_size}
    bounds = details.pop("bounds", None) or (mesh.bounds.tolist() if mesh.parts else None)
    size, triangles = details.pop("size", None), details.pop("triangles", len(mesh.triangles))
    return LevelInfo(level.name, level.format, bounds, size, level.notes(), triangles=triangles, details=details)


def _block_info(level: Level) -> LevelInfo:
    from levelscope.space.headspaces import census

    counts, bounds = census(level)
    return LevelInfo(
        name=level.name,
        format=level.format,
        bounds=level.to_positions(np.array(bounds)).tolist() if bounds else None,
        size=(np.ptp(level.frame, axis=0) + 1).tolist() if level.frame else None,
        non_air=sum(counts.values()),
        blocks=counts,
        unknown_blocks=[name for name in level.palette.unknown_names() if name in counts],
        unfinished_chunks=list(level.left_out.values()).count(UNFINISHED),
        notes=level.notes(),
    )


def snapshot(level: LevelLike, to: PathLike, *, overwrite: bool = False) -> Path:
    """Save a block level, such as a running game's build area, as a `.schem` that keeps its world coordinates."""
    from levelscope.formats.minecraft.schematics import snapshot_bytes

    level, target = as_level(level), Path(to)
    if target.suffix.lower() != ".schem":
        raise InputError(f"{target}: a snapshot's name must end in .schem")
    if target.exists() and not overwrite:
        raise InputError(f"{target} exists already; choose another name, or use --overwrite")
    if not all(kind.name.count(":") == 1 for kind in level.palette.kinds) or level.format in ("vox", "mcstructure"):
        raise InputError(f"a snapshot holds Java Edition blocks, and this {level.format} level has none")
    require_outside_worlds(target, level.files)
    write_atomically(target, snapshot_bytes(level))
    return target
