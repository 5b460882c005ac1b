"""Opening, describing and saving a level."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np

from levelscope.features import subject
from levelscope.features.subject import LevelOptions, ReadingOptions, Source
from levelscope.formats.registry import FORMATS, format_by_name
from levelscope.model.axes import Y_UP, LevelAxes
from levelscope.model.level import UNFINISHED, Level
from levelscope.model.mesh import Mesh
from levelscope.model.objects import LevelObject, is_role
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, unknown
from levelscope.runtime.files import PathLike, require_outside_worlds, write_atomically
from levelscope.runtime.notes import setting
from levelscope.runtime.options import Command, Line, Option
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import listed, table_lines, tallied

_ROWS_SHOWN = 10


@public
def load(source: Source, **options: Unpack[LevelOptions]) -> Level:
    """Open a level to walk in and look around.

    Args:
        source: A level file or `FILE#ENTRY`, a world's folder, `example:NAME`, a running game's address, a Scene, or an
            [x, y, z] array in which 0 is air.
        **options: How the level is read and played. See `LevelOptions`.

    Returns:
        The Level. A world's chunks are read later, as they are needed.

    Raises:
        InputError: The file is missing, damaged, past a limit, or holds no such level.

    Example:
        >>> levelscope.load("example:keep").name
        'keep'
    """
    return subject.open_subject(source, options, kinds=subject.WALKABLE).level


@dataclass(frozen=True)
class LevelInfo(Brief):
    """What a level holds. The counts of blocks are for levels of blocks, and `triangles` is for the others."""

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
    movers: list[dict[str, Any]] = field(default_factory=list)  # Doors, lifts and all else that moves.
    triggers: list[dict[str, Any]] = field(default_factory=list)  # Keys, switches, teleporters and exits.
    facts: list[dict[str, str]] = field(default_factory=list)  # What each thing was taken as, with its source.
    doubts: list[str] = field(default_factory=list)  # What was not understood.
    details: dict[str, Any] = field(default_factory=dict)  # What only some formats have, such as `tile_layers`.
    axes: LevelAxes = field(default=Y_UP, repr=False)

    def to_json(self) -> dict[str, Any]:
        answer = asdict(self)
        del answer["details"], answer["axes"]
        return answer | self.details


@public
def info(level: Source, **options: Unpack[ReadingOptions]) -> LevelInfo:
    """Say what a level holds. This reads all of it.

    Args:
        level: A level file or world folder, `example:NAME`, or a Level, Scene or array.
        **options: How the level is read. See `ReadingOptions`.

    Returns:
        A LevelInfo, with the level's format, its bounds in its own units, its objects and its marked places.

    Raises:
        InputError: The level cannot be read.

    Example:
        >>> levelscope.info("example:keep").to_json()["format"]
        'scene'
    """
    level = load(level, **options)
    found = _mesh_info(level, level.mesh) if level.mesh else _block_info(level)
    if level.block_tags:
        from levelscope.space.builds import with_builds

        level = with_builds(level)
    return replace(
        found,
        objects=[_described(thing, level) for thing in level.objects],
        types=dict(Counter(thing.type for thing in level.objects).most_common()),
        tags=dict(Counter(tag for thing in level.objects for tag in sorted(thing.tags) if is_role(tag)).most_common()),
        regions=[_described(region, level) for region in level.regions],
        start=list(level.axes.shown(level.start)) if level.start else None,
        end=list(level.axes.shown(level.end)) if level.end else None,
        axes=level.axes,
        links=len(level.links),
        facts=[fact.to_json() | {"origin": fact.origin} for fact in level.understanding.facts],
        doubts=[doubt.what for doubt in level.understanding.doubts],
        movers=[
            {"name": one.name, "at": level.axes.shown(one.at), "stops": len(one.stops)} for one in level.workings.movers
        ],
        triggers=[
            {"action": one.action, "name": one.name, "at": level.axes.shown(one.at)} for one in level.workings.triggers
        ],
    )


def _described(thing: LevelObject, level: Level) -> dict[str, Any]:
    return thing.to_json() | {"bounds": level.axes.bounds([thing.low, thing.high])}


def _mesh_info(level: Level, mesh: Mesh) -> LevelInfo:
    details = {**level.details, "cell_size": level.cell_size}
    bounds = details.pop("bounds", None) or (mesh.bounds.tolist() if mesh.parts else None)
    bounds = bounds and level.axes.bounds(bounds)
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


def _counted_names(things: list[dict[str, Any]]) -> list[str]:
    counts = Counter(thing["name"] for thing in things).most_common()
    return [name if count == 1 else f"{name} ({count})" for name, count in counts]


def _info_text(found: LevelInfo) -> Iterator[Line]:
    if found.non_air is not None:
        holds = f"{found.non_air:,} blocks of {len(found.blocks)} kinds"
    elif "floor_tiles" in found.details:
        holds = f"{found.details['floor_tiles']:,} floor tiles, {found.details['solid_tiles']:,} solid tiles"
    else:
        holds = f"{found.triangles:,} triangles"
    if found.objects or found.non_air is None:
        holds += f", {len(found.objects):,} objects of {len(found.types):,} types"
    yield f"{found.name}: {found.format}, {holds}"
    if found.bounds:
        corners = [found.axes.place(found.axes.taken(corner)) for corner in found.bounds]
        yield f"From {corners[0]} to {corners[1]}"
    marked: dict[str, Any] = {"Start": found.start, "End": found.end}
    marked = {name: at and found.axes.place(found.axes.taken(at)) for name, at in marked.items()} | {
        "Links": found.links
    }
    marked |= {"Regions": len(found.regions), "Colliders": found.details.get("colliders")}
    marked["Movers"] = listed(_counted_names(found.movers))
    marked["Triggers"] = listed(_counted_names(found.triggers), _ROWS_SHOWN)
    marked["Skipped"] = listed(found.details.get("skipped", []), _ROWS_SHOWN)
    yield from (f"{name}: {value}" for name, value in marked.items() if value)
    for title, counts in (("Commonest blocks", found.blocks), ("Commonest types", found.types), ("Tags", found.tags)):
        if counts:
            yield ""
            yield from table_lines((title, "Count"), list(counts.items())[:_ROWS_SHOWN])
    subjects = defaultdict[tuple[str, str], list[str]](list)
    for fact in found.facts:
        subjects[fact["says"], fact["origin"]].append(fact["subject"])
    if subjects:
        yield "\nWhat was understood"
        yield from (f"  {tallied(names, 3)}: {says}, {origin}" for (says, origin), names in subjects.items())
    if found.doubts:
        yield "\nWhat was not"
        yield from (f"  {what}" for what in found.doubts[:_ROWS_SHOWN])
        yield from (
            [f"  and {len(found.doubts) - _ROWS_SHOWN:,} more, in --json"] if len(found.doubts) > _ROWS_SHOWN else []
        )


@public
def snapshot(
    level: Source,
    to: Annotated[PathLike, Option(metavar="FILE.schem")],
    *,
    overwrite: bool = False,
    **options: Unpack[ReadingOptions],
) -> Path:
    """Save a level of Java Edition blocks as a `.schem` that keeps its world coordinates.

    Args:
        level: A running game's address, such as http://localhost:9000, or any other level of blocks.
        to: Where to save it.
        overwrite: Replace the file if it exists.
        **options: How the level is read. See `ReadingOptions`.

    Returns:
        The path of the new file.

    Raises:
        InputError: The level has other blocks or is too large, or the file exists or lies inside a world.

    Example:
        >>> levelscope.snapshot("example:village", "copy.schem").name
        'copy.schem'
    """
    from levelscope.formats.readers.minecraft.schematics import snapshot_bytes

    level, target = load(level, **options), Path(to)
    if target.suffix.lower() != ".schem":
        raise InputError(f"{target}: a snapshot's name must end in .schem")
    if target.exists() and not overwrite:
        raise InputError(f"{target} exists already; choose another name, or use " + setting(overwrite=True))
    if not all(kind.name.count(":") == 1 for kind in level.palette.kinds) or level.format in ("vox", "mcstructure"):
        raise InputError(f"a snapshot holds Java Edition blocks, and this {level.format} level has none")
    require_outside_worlds(target, level.files)
    write_atomically(target, snapshot_bytes(level))
    return target


@public
def update_side_file(
    level: PathLike,
    *,
    tags: Mapping[str, Sequence[str] | str] | None = None,
    start: Sequence[float] | None = None,
    end: Sequence[float] | None = None,
) -> Path:
    """Save tags, a start or an end in a level's side file. Its comments and all else in it stay.

    Args:
        level: The level's file or folder, or `FILE#ENTRY` for only one of the levels in a file.
        tags: The whole list of tags for each of some objects, by their exact names. In a level of blocks, each is
            saved by its place, so that it stays on its building.
        start: The x, y, z of the start, in the level's units.
        end: The x, y, z of the end.

    Returns:
        The side file's path.

    Raises:
        InputError: The side file is faulty, cannot be written, or would lie inside a world.

    Example:
        >>> path = levelscope.Scene(20, 20).save("yard.scene")
        >>> levelscope.update_side_file(path, start=(2, 0, 2)).name
        'yard.levelscope.toml'
    """
    path, entry = subject.split_entry(level)
    found = format_by_name(path, FORMATS) if tags else None
    shown = load(path) if found and found.units == "blocks" else None
    return save_marks(path, shown, tags or {}, start, end, subject.level_name(path, entry) if entry else "")


def save_marks(
    path: Path,
    shown: Level | None,
    tags: Mapping[str, Sequence[str]],
    start: Sequence[float] | None,
    end: Sequence[float] | None,
    section: str = "",
) -> Path:
    """`tags` go by the names that objects have in `shown`, which may be a part of the level."""
    from levelscope.formats.settings.side_file_edits import write_marks
    from levelscope.space.builds import anchor_of, anchors_of_numbers, with_builds

    if not (tags and shown and shown.is_blocks):
        return write_marks(path, tags, start, end, {}, section)
    shown = with_builds(shown)
    anchors = {thing.name: anchor_of(thing) for thing in shown.objects}
    for name in tags.keys() - anchors.keys():
        raise unknown("object", name, list(anchors)[:50])
    return write_marks(
        path, {anchors[name]: some for name, some in tags.items()}, start, end, anchors_of_numbers(shown)
    )


COMMANDS = [
    Command(info, _info_text),
    Command(snapshot, lambda path: [f"Saved {path}"], to_json=lambda path: {"snapshot": str(path)}),
]
