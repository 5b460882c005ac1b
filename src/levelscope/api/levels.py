"""Opening, describing and saving levels."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from levelscope.formats.levels import read_level
from levelscope.formats.npy import from_array
from levelscope.formats.overrides import BlockOverrides, read_overrides
from levelscope.formats.reading import ReadOptions
from levelscope.model.floor import with_floor
from levelscope.model.level import UNFINISHED, Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import PathLike, require_outside_worlds, write_atomically

LevelLike: TypeAlias = Level | PathLike | Array


def load(
    source: PathLike | Array,
    *,
    dimension: str = "overworld",
    blocks: PathLike | None = None,
    floor: bool = False,
    skip_damaged: bool = False,
) -> Level:
    """Open a level file, a world's folder, `example:NAME`, a running game's address, or an [x, y, z] array.

    `blocks` is a TOML file of block properties. `floor` puts ground under a schematic. `skip_damaged` leaves damaged
    chunks out and lists them, where the default is an error.
    """
    options = ReadOptions(dimension, read_overrides(Path(blocks)) if blocks else BlockOverrides(), skip_damaged)
    level = from_array(source, options) if isinstance(source, np.ndarray) else read_level(source, options)
    if blocks:
        level.files += (Path(blocks),)
    level.read_with = {"dimension": dimension, "blocks": blocks and str(blocks), "floor": floor}
    return with_floor(level) if floor else level


def as_level(level: LevelLike) -> Level:
    return level if isinstance(level, Level) else load(level)


@dataclass(frozen=True)
class LevelInfo:
    name: str
    format: str
    bounds: list[list[float]] | None  # The least and greatest x, y, z of all that is not air.
    size: list[int] | None  # In cells, where the file states it.
    non_air: int
    blocks: dict[str, int]
    unknown_blocks: list[str]
    unfinished_chunks: int
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def info(level: LevelLike) -> LevelInfo:
    """What a level holds. This reads all of it."""
    from levelscope.space.survey import census

    level = as_level(level)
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
    from levelscope.formats.minecraft.schematic import snapshot_bytes

    level, target = as_level(level), Path(to)
    if target.suffix.lower() != ".schem":
        raise InputError(f"{target}: a snapshot's name must end in .schem")
    if target.exists() and not overwrite:
        raise InputError(f"{target} exists already; choose another name, or use --overwrite")
    if not all(kind.name.count(":") == 1 for kind in level.palette.kinds) or level.format in ("vox", "mcstructure"):
        raise InputError(f"a snapshot holds Java Edition blocks, and a {level.format} level has none")
    require_outside_worlds(target, level.files)
    write_atomically(target, snapshot_bytes(level))
    return target
