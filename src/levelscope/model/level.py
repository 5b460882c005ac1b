"""The Level: a sparse 3D grid of cell kinds. Axes are x, y (up), z, and all that is not stored is air."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.appearance import Sprites, TileLayer
from levelscope.model.axes import BLOCKS, Y_UP, LevelAxes
from levelscope.model.body import MINECRAFT_PLAYER, Body
from levelscope.model.chunks import CHUNK, Cell, Chunk, ChunkKey, ChunkStore, copy_overlap, trimmed
from levelscope.model.combat import Combat
from levelscope.model.kinds import AIR, Kind, Palette
from levelscope.model.mesh import Mesh
from levelscope.model.objects import LevelObject, Link, Point
from levelscope.model.understanding import Understanding, describe_doubts
from levelscope.model.workings import Workings
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import about, setting
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import EditorPoint, place

UNFINISHED = "unfinished"


class Area(NamedTuple):
    """A rectangle of columns, in cells. Both corners are inside it."""

    x0: int
    z0: int
    x1: int
    z1: int

    @classmethod
    def around(cls, cells: Array) -> "Area":
        (x0, _, z0), (x1, _, z1) = cells.min(axis=0).tolist(), cells.max(axis=0).tolist()
        return cls(x0, z0, x1, z1)

    def grown(self, margin: int) -> "Area":
        return Area(self.x0 - margin, self.z0 - margin, self.x1 + margin, self.z1 + margin)

    def clipped(self, other: "Area") -> "Area":
        return Area(max(self.x0, other.x0), max(self.z0, other.z0), min(self.x1, other.x1), min(self.z1, other.z1))

    def holds(self, cells: Array) -> Array:
        """Which of the [n, 3] cells lie in it."""
        x, z = cells[:, 0], cells[:, 2]
        return (x >= self.x0) & (x <= self.x1) & (z >= self.z0) & (z <= self.z1)


class Window(NamedTuple):
    """A dense piece of a level, for kernels."""

    corner: Cell
    cells: Array  # [x, y, z] uint16 palette numbers


@dataclass(frozen=True)
class BlockTags:
    """The tags that a side file gives in a level of blocks, whose objects are found only when they are needed."""

    by_pattern: dict[str, tuple[str, ...]] = field(default_factory=dict)
    numbered_in: tuple[float, float, float, float] | None = None  # The area in which it counts buildings.

    def __bool__(self) -> bool:
        return bool(self.by_pattern)

    def more(self, by_pattern: dict[str, tuple[str, ...]]) -> "BlockTags":
        return replace(self, by_pattern=self.by_pattern | by_pattern)


@dataclass(eq=False)
class Level(Brief):
    """A level of any format, as `load` gives it. Axes are x, y (up) and z.

    In a level of blocks, positions are the blocks' own whole numbers. Any other level is a `mesh` of triangles, and its
    cells are made from those when they are needed.

    Attributes:
        format: The name of the format that it was read from.
        name: What reports call it.
        body: The player's Body.
        start: The x, y, z at which the player starts, or None if the level does not say.
        end: The x, y, z of the end, or None.
        objects: Its whole things, such as houses, each with a `name`, a `type`, `tags` and bounds `low` and `high`.
        regions: Its named places.
        links: The jumps, lifts and teleports that its side file states.
        workings: Its doors, lifts, keys, switches, water and ladders.
        understanding: Its `facts`, each with the source that it came from, and its `doubts`.
        axes: How its positions are written. `axes.outward` turns those of a Doom or Quake map to z up.
        cell_size: The side of a cell, in the level's units.

    Example:
        >>> levelscope.load("example:keep").body.height
        2.0
    """

    format: str
    palette: Palette
    chunks: ChunkStore
    name: str = "level"
    axes: LevelAxes = BLOCKS
    body: Body = MINECRAFT_PLAYER

    # Where it was read from.
    path: Path | None = None
    entry: str = ""  # Its name in a file that holds several.
    files: tuple[Path, ...] = ()  # All that it was read from.
    sought: tuple[Path, ...] = ()  # Files that would change it by appearing. A name may have a *.
    read_with: dict[str, object] = field(default_factory=dict)  # The options, for the record of a run.
    details: dict[str, Any] = field(default_factory=dict)  # What the reader counted in the file, for `info`.
    remarks: tuple[str, ...] = ()  # What the reader assumed.

    # Its shape.
    mesh: Mesh | None = None  # The triangles that the cells are made from, unless it is made of blocks.
    sprites: tuple[Sprites, ...] = ()  # The layers of a map's picture, if it was read with its appearance.
    tile_layers: tuple[TileLayer, ...] = ()  # Likewise, for a map whose single tiles a side file can name.
    frame: tuple[Cell, Cell] | None = None  # The first and last cell, where the file states its size.
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    cell_size: float = 1.0
    walk_cell: float | None = None  # The size of the cells that walking uses, if the user has chosen one.
    focus: tuple[float, float, float, float] | None = None  # The x0, z0, x1, z1 that matter, if not all of it.
    left_out: dict[ChunkKey, str] = field(default_factory=dict)  # Why, for chunks that were met and not used.

    # What is in it.
    start: Point | None = None
    end: Point | None = None
    objects: tuple[LevelObject, ...] = ()
    regions: tuple[LevelObject, ...] = ()  # Named places, which are not things to see.
    doors: tuple[LevelObject, ...] = ()  # Those that are parts of larger objects.
    links: tuple[Link, ...] = ()
    workings: Workings = field(default_factory=Workings)
    block_tags: BlockTags = field(default_factory=BlockTags)
    combat: Combat | None = None  # The enemies and supplies, where the format states what they are worth.
    road_blocks: tuple[str, ...] = ()  # The patterns by which a side file names the blocks of roads.
    understanding: Understanding = field(default_factory=Understanding)

    @classmethod
    def of_mesh(cls, format: str, mesh: Mesh, body: Body, axes: LevelAxes = Y_UP) -> "Level":
        """A level of triangles. It has no cells until `with_cells` chooses their size."""
        return cls(format, Palette(), {}, axes=axes, body=body, mesh=mesh)

    @property
    def is_blocks(self) -> bool:
        return self.mesh is None

    @property
    def unit(self) -> float:
        """The length that the papers call 1: a block, or else half the body's height."""
        return 1.0 if self.axes.counts_blocks else self.body.height / 2

    @property
    def why_groundless(self) -> str:
        """Why nothing can be said of where a player can go, or nothing."""
        doubt = self.understanding.withholding("ground")
        return describe_doubts([doubt]) if doubt else ""

    def shown(self, position: Iterable[float]) -> Point:
        """A place as the editor shows it, without the digits that are too fine to matter to the body."""
        position = list(position)
        shown = self.axes.shown(np.round(position, 1 - math.floor(math.log10(self.body.height))))
        if isinstance(shown, EditorPoint) and max(self.axes.pixels) > 1:
            shown.in_editor = tuple(np.rint(self.axes.on_map(position) * self.axes.pixels))
        return shown

    def place(self, position: Iterable[float]) -> str:
        return place(self.shown(position))

    def to_cells(self, positions: ArrayLike) -> Array:
        """The whole numbers of the cells that hold these x, y, z."""
        cells: Array = np.floor((np.asarray(positions, float) - self.origin) / self.cell_size)
        if not (abs(cells) < 2**30).all():
            raise InputError("a position is not a number, or lies more than a billion cells away")
        return cells.astype(np.int64)

    def to_positions(self, cells: Array) -> Array:
        """The middles of these cells or, in a level of blocks, their own numbers."""
        return cells if self.axes.counts_blocks else (cells + 0.5) * self.cell_size + self.origin

    def to_area(self, corners: Sequence[float]) -> Area:
        """From x0, z0, x1, z1 in the level's units, in either order."""
        if len(corners) != 4:
            raise InputError(f"an area is four numbers, x0, z0, x1, z1, not {len(corners)}")
        x0, z0, x1, z1 = corners
        return Area.around(self.to_cells([(x0, 0, z0), (x1, 0, z1)]))

    def kind_at(self, x: int, y: int, z: int) -> Kind:
        """What fills a cell: its `name`, and whether it is `transparent`, `passable` and `standable`."""
        chunk = self.chunks.get((x // CHUNK, z // CHUNK))
        if chunk is None or not chunk.bottom <= y < chunk.top:
            return AIR
        return self.palette.kinds[int(chunk.cells[x % CHUNK, y - chunk.bottom, z % CHUNK])]

    def numbers_at(self, cells: Array) -> Array:
        """The palette number of each of the [n, 3] cells."""
        numbers, keys = np.zeros(len(cells), np.uint16), cells[:, ::2] // CHUNK
        order = np.lexsort(keys.T)
        for some in np.split(order, np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1):
            if len(some) and (chunk := self.chunks.get(tuple(keys[some[0]].tolist()))):
                some = some[(cells[some, 1] >= chunk.bottom) & (cells[some, 1] < chunk.top)]
                x, y, z = cells[some].T
                numbers[some] = chunk.cells[x % CHUNK, y - chunk.bottom, z % CHUNK]
        return numbers

    def notes(self) -> list[str]:
        """What the user should know about the parts that have been read so far."""
        damaged = [about("damage", f"Skipped: {why}") for why in self.left_out.values() if why != UNFINISHED]
        unfinished, unknown = len(self.left_out) - len(damaged), self.palette.unknown_names()
        notes: list[str] = [about("reading", remark) for remark in self.remarks]
        if unfinished:
            notes.append(about("area", f"{unfinished:,} unfinished chunks are not part of the world."))
        notes += damaged
        if unknown:
            names = f"): {', '.join(unknown)}."
            notes.append(about("blocks", "Unknown blocks count as solid (see ", setting(blocks=None), names))
        return notes

    def chunk_keys(self, area: Area | None = None) -> list[ChunkKey]:
        """The chunks that may hold cells of `area`, in the order that reads a world's files once each."""
        keys = self.chunks.keys()
        if area:
            xs, zs = range(area.x0 // CHUNK, area.x1 // CHUNK + 1), range(area.z0 // CHUNK, area.z1 // CHUNK + 1)
            if len(xs) * len(zs) < len(keys):
                keys = [key for key in product(xs, zs) if key in keys]
            else:
                keys = [key for key in keys if key[0] in xs and key[1] in zs]
        return sorted(keys, key=lambda key: (key[0] >> 5, key[1] >> 5, key))

    def placed_chunks(self, area: Area | None = None) -> Iterator[tuple[Cell, Chunk]]:
        """Each chunk of `area` that holds something, with its lowest corner."""
        for key in self.chunk_keys(area):
            if chunk := self.chunks.get(key):
                yield (key[0] * CHUNK, chunk.bottom, key[1] * CHUNK), chunk

    def in_memory(self) -> "Level":
        """A world with all its chunks read, to edit, or to send to a machine that cannot see its files."""
        if self.mesh or isinstance(self.chunks, dict):
            return self
        return replace(self, chunks={(x // CHUNK, z // CHUNK): chunk for (x, _, z), chunk in self.placed_chunks()})

    def cropped(self, area: Area) -> "Level":
        """A level of blocks with only the columns of `area`."""
        chunks = {}
        for (x, _, z), chunk in self.placed_chunks(area):
            columns = np.insert(np.indices((CHUNK, CHUNK)).reshape(2, -1).T + np.array([x, z]), 1, 0, axis=1)
            if kept := trimmed(chunk.bottom, chunk.cells * area.holds(columns).reshape(CHUNK, 1, CHUNK)):
                chunks[x // CHUNK, z // CHUNK] = kept
        return replace(self, chunks=chunks)

    def window(self, area: Area | None = None, *, border: int = 0, headroom: int = 0) -> Window:
        """The cells of `area` as one array, cropped to what is stored, with air added at the sides and on top."""
        placed = list(self.placed_chunks(area))
        corners = np.array([corner for corner, _ in placed] or [(area.x0, 0, area.z0) if area else (0, 0, 0)])
        stored = Area.around(np.concatenate([corners, corners + CHUNK - 1]))
        x0, z0, x1, z1 = stored.clipped(area) if area else stored
        bottom, top = int(corners[:, 1].min()), max((chunk.top for _, chunk in placed), default=1)
        width, depth = x1 - x0 + 1, z1 - z0 + 1
        cells = np.zeros((width + 2 * border, top - bottom + headroom, depth + 2 * border), np.uint16)
        inside = cells[border : border + width, :, border : border + depth]
        for corner, chunk in placed:
            copy_overlap(chunk.cells, corner, inside, (x0, bottom, z0))
        return Window((x0 - border, bottom, z0 - border), cells)
