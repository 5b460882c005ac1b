"""Opens a level of any kind, in the same way for every call: as a Subject, which is prepared once and then measured."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, TypeAlias, TypedDict, TypeVar, cast

import numpy as np

from levelscope.examples import example_path
from levelscope.formats.readers.scene import Scene
from levelscope.formats.reading import BlockOverrides, ReadOptions, read_overrides, with_floor
from levelscope.formats.references import project_of
from levelscope.formats.registry import FORMATS, Format, KindOfLevel, ending_of, format_by_name, formats_by_content
from levelscope.formats.settings.markup import PROJECT_FILE, WHOLE_WORLD, Markup, marked_up, ordered_area, side_file_of
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.registry import GAMES, as_game, format_of, not_a_puzzle, read_puzzle
from levelscope.model.body import Body
from levelscope.model.dungeon import Dungeon
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, naming, unknown
from levelscope.runtime.files import PathLike, is_permitted, name_of
from levelscope.runtime.notes import setting
from levelscope.runtime.options import AREA, POINT, PYTHON_ONLY, Length, Option
from levelscope.runtime.pool import Jobs, map_batches

if TYPE_CHECKING:
    from levelscope.space.playable import PlayableSpace

Offer: TypeAlias = Literal["level", "blocks", "dungeon", "puzzle"]
Piece = TypeVar("Piece")

ANY_KIND: tuple[KindOfLevel, ...] = ("world", "dungeon", "puzzle")
WALKABLE: tuple[KindOfLevel, ...] = ("world", "dungeon")


class ReadingOptions(TypedDict, total=False):
    """How a file is read. Every call that takes a level takes these as keywords.

    Attributes:
        dimension: Which part of a Minecraft world: overworld, nether, end or mod:name.
        blocks: A TOML file of your own block properties.
        floor: Put ground under a schematic.
        skip_damaged: List damaged chunks and go on without them, where the default is an error.
        scale: Multiplies the lengths of a mesh, a map or a dungeon: 0.01 reads centimetres.
        up: A mesh's up axis, y or z.
        view: Whether a flat map is seen from the side, with gravity, or from above. By default the file's signs decide.
        side_file: Read in place of the NAME.levelscope.toml beside the level.
    """

    dimension: str
    blocks: Annotated[PathLike | None, Option(metavar="FILE")]
    floor: bool
    skip_damaged: bool
    scale: float | None
    up: Annotated[str | None, Option(metavar="y|z")]
    view: Annotated[str | None, Option(metavar="side|above")]
    side_file: Annotated[PathLike | None, Option(metavar="FILE")]


class BodyOptions(ReadingOptions, total=False):
    """How a file is read, and who plays it from where. These take the place of what the level and its side file state.

    Attributes:
        start: Where the player starts, on the ground. A start in the air falls. On a 2D level it may be the two
            numbers that its editor shows.
        end: Where the level ends, in the same way. An end in the air must be jumped to.
        body: The player's Body, or a mapping of the fields to change in the level's own.
        height: The body's height. The usual one is 2.
        body_radius: The body's radius. The usual one is 0.5.
        climb: The highest step that the body climbs. The usual one is 0.75.
        drop: The deepest fall that the body takes. By default it steps off any ledge.
        slope: The steepest slope that the body walks up, in degrees. The usual one is 45.
        speed: How far the body walks in a second. The usual one is 3.5.
        jump_height: How high the body jumps. Unless its game says, it does not.
        jump_distance: The widest gap that the body jumps on the level, from edge to edge.
        air_jumps: How many more times the body can jump before it lands.
        wall_jump: How high the body jumps off a wall, in a level that is seen from the side.
        dash: How much farther a dash in the air carries the body.
        sprint: How far the body sprints in a second.
    """

    start: Annotated[Sequence[float] | None, Option(metavar=POINT)]
    end: Annotated[Sequence[float] | None, Option(metavar=POINT)]
    body: Annotated[Body | Mapping[str, float | None] | None, PYTHON_ONLY]
    height: Length
    body_radius: Annotated[float | None, Option("--body-radius", "--radius", metavar="LENGTH")]
    climb: Length
    drop: Length
    slope: Annotated[float | None, Option(metavar="DEGREES")]
    speed: Length
    jump_height: Length
    jump_distance: Length
    air_jumps: int | None
    wall_jump: Length
    dash: Length
    sprint: Length


class LevelOptions(BodyOptions, total=False):
    """All of `ReadingOptions` and `BodyOptions`, and the part of the level to walk in.

    Attributes:
        area: The only part of the level that counts.
        cell: The size of the cells that a mesh is walked on. By default it is the body's radius, or finer.
    """

    area: Annotated[Sequence[float] | None, Option(metavar=AREA)]
    cell: Length


_BODY_FIELDS = {"height": "height", "body_radius": "radius", "climb": "step"} | {
    name: name
    for name in ("drop", "slope", "speed", "jump_height", "jump_distance", "air_jumps", "wall_jump", "dash", "sprint")
}


class Scale(NamedTuple):
    """What levels that are compared have in common."""

    cell: float  # for walking
    side: float  # that agents' distances are in proportion to


@dataclass(eq=False)
class Subject:
    """One level, and the work that has been done on it. A dungeon also offers a level, to walk in and look around."""

    name: str
    kind: KindOfLevel
    files: list[Path]  # All that it was read from.
    world: Level | None = None
    dungeon: Dungeon | None = None
    puzzle: Puzzle | None = None
    markup: Markup = field(default_factory=Markup)  # For a dungeon's level.
    walk_cell: float | None = None
    scale: Scale | None = None
    earlier_version: "Subject | None" = None  # Places that must be chosen are chosen as they were there.
    sight_grid: tuple[float, float] | None = None  # A cell size and a floor's height, to share with another version.
    prepared: "PlayableSpace | None" = field(default=None, init=False)  # Its space, once that has been asked for.
    _pieces: dict[Any, Any] = field(default_factory=dict, init=False)

    def offers(self, what: Offer) -> bool:
        if what == "blocks":
            return self.world is not None and self.world.is_blocks
        return {"level": self.world or self.dungeon, "dungeon": self.dungeon, "puzzle": self.puzzle}[what] is not None

    def once(self, work: Callable[..., Piece], *arguments: Any) -> Piece:
        """`work(self, *arguments)`, which is done only the first time."""
        if (work, arguments) not in self._pieces:
            self._pieces[work, arguments] = work(self, *arguments)
        return cast(Piece, self._pieces[work, arguments])

    @cached_property
    def level(self) -> Level:
        if self.dungeon is None:
            assert self.world is not None
            return self.world
        from levelscope.formats.readers.dungeon import dungeon_level

        with naming(self.dungeon.path or self.name):
            return _with_markup(dungeon_level(self.dungeon, self.markup), self.markup, self.walk_cell)

    @property
    def space(self) -> "PlayableSpace":
        if self.prepared is None:
            space = self.new_space(self.scale.cell if self.scale else 0)
            self.prepared = replace(space, shared_side=self.scale.side) if self.scale else space
        return self.prepared

    def new_space(self, cell: float) -> "PlayableSpace":
        from levelscope.space.playable import prepare_space  # Puzzles are solved without loading any of this.

        return prepare_space(self.level, self.earlier_version.space if self.earlier_version else None, cell)

    def with_space(self, space: "PlayableSpace") -> "Subject":
        """The subject of a level that was edited from this one."""
        edited = replace(self, world=space.level, dungeon=None, kind="world")
        edited.prepared = space
        return edited

    def in_memory(self) -> "Subject":
        """With all of a world read, to edit, or to send to a machine that cannot see its files."""
        world = self.world and self.world.in_memory()
        return self if world is self.world else replace(self, world=world)


Source: TypeAlias = Level | Dungeon | Puzzle | Scene | PathLike | Array | Subject


def open_subject(
    source: Source,
    options: Mapping[str, Any] | None = None,
    *,
    kinds: Sequence[KindOfLevel] = ANY_KIND,
    game: Any = None,
    entry: int | None = None,
    draft: bool = False,
    appearance: bool = False,
) -> Subject:
    """Open `FILE` or `FILE#ENTRY`, a folder, `example:NAME`, an address, a puzzle's text, or something in memory.

    `options` are LevelOptions, and `kinds` the kinds of level that the caller can use. `game` says that it is a puzzle
    of that game. With `appearance`, its materials and tiles are read too.
    """
    options = {name: value for name, value in (options or {}).items() if value is not None}
    for name in options.keys() - LevelOptions.__annotations__.keys():
        raise unknown("option", name, LevelOptions.__annotations__)
    if isinstance(source, Subject):
        return source
    path, named = None, None
    if isinstance(source, str) and "puzzle" in kinds and _is_puzzle_text(source):
        source = read_puzzle(source.replace("\r\n", "\n"), game, entry, draft)
    elif isinstance(source, Dungeon):
        path = source.path
    elif not isinstance(source, Level | Puzzle | Scene | np.ndarray) and not _is_address(source):
        path, named = split_entry(source)
        with naming(source):
            path.stat()
    markup = _markup(path, named or entry, options)
    reading = _read_options(markup, options)
    if path is None or isinstance(source, Dungeon):
        content = _from_memory(source, reading, options)
    else:
        with naming(source):
            if named and entry is not None:
                raise InputError("it names a level already, so leave out " + setting(level=None))
            content = _read_file(
                path, named or entry, replace(reading, draft=draft, appearance=appearance), kinds, game
            )
    subject = _subject_of(content, markup, options, is_new=content is not source)
    if subject.kind not in kinds:
        raise InputError(f"{path or subject.name}: it is a {subject.kind}, and this takes a {' or a '.join(kinds)}")
    return subject


def split_entry(source: PathLike) -> tuple[Path, str | None]:
    """The file or folder, and the entry after its `#`. A file that has a `#` in its own name is taken whole."""
    name, mark, entry = str(source).rpartition("#")
    is_whole = not mark or Path(source).exists() or not (name.startswith("example:") or Path(name).exists())
    path = example_path(source if is_whole else name)
    return path.parent if path.name.lower() == "level.dat" else path, None if is_whole else entry


def known_formats(kinds: Sequence[KindOfLevel] = ANY_KIND) -> Iterator[Format]:
    if "world" in kinds or "dungeon" in kinds:
        yield from (one for one in FORMATS if one.kind in kinds)
    if "puzzle" in kinds:
        yield from map(format_of, GAMES)


def kind_of(path: Path, game: Any = None) -> KindOfLevel | None:
    """What a file in a folder holds, if it is a level. `game` is a designer's own."""
    found = None if path.name.startswith(".") else format_by_name(path, known_formats())
    if found is None and game and path.is_file() and path.suffix.lower() == as_game(game).suffix:
        return "puzzle"
    return found.kind if found else None


def is_level(path: Path) -> bool:
    """Whether a file or folder holds something to walk in."""
    return not path.name.startswith(".") and format_by_name(path, known_formats(WALKABLE)) is not None


def entries_of(path: Path, game: Any = None) -> list[str]:
    """The names of the levels in a file, which are empty where they have none."""
    found = format_of(as_game(game)) if game else format_by_name(path, known_formats())
    return found.entries(path) if found and found.entries else [""]


def level_name(path: Path, entry: str | int | None) -> str:
    """What the side file calls one of the levels in a file. It is empty for a format that holds only one."""
    found = format_by_name(path, known_formats(WALKABLE))
    return found.level_name(path, entry) if found else ""


def share_scale(subjects: Sequence[Subject], jobs: Jobs = 1) -> Scale:
    """Give levels that are to be compared one cell size and one set of distances: those of the largest."""
    from levelscope.space.framing import longest_side, shared_cell

    limits = {}
    for subject in subjects:
        with naming(subject.level.path or subject.name):
            limits[subject] = longest_side(subject.level)
    cell = shared_cell([one.level for one in subjects if one.level.mesh])
    widest_first = sorted(subjects, key=limits.__getitem__, reverse=True)
    for subject in subjects:
        subject.scale, subject.prepared = Scale(cell, 0), None
    list(map_batches(lambda _, one: one.space, None, widest_first[:2], 1 if isinstance(jobs, Executor) else jobs))
    side = max(subject.space.side for subject in widest_first[:2])
    for subject in widest_first[2:]:  # Their spaces are not kept, since many would fill the memory.
        if side < 0.999 * limits[subject]:  # Or else it cannot be the largest.
            side = max(side, subject.new_space(cell).side)
    for subject in subjects:
        subject.scale, subject.prepared = (
            Scale(cell, side),
            subject.prepared and replace(subject.prepared, shared_side=side),
        )
    return Scale(cell, side)


def _is_address(source: object) -> bool:
    return isinstance(source, str) and source.startswith("http://")


def _is_puzzle_text(source: str) -> bool:
    if "\n" in source:
        return True
    is_named = source.startswith("example:") or os.path.exists(source)  # noqa: PTH110 - it may be too long for Path
    return not is_named and any(game.is_share_string(source) for game in GAMES)


def _spot(given: Any) -> tuple[float, ...]:
    with suppress(TypeError, ValueError):
        if len(spot := tuple(map(float, given))) in (2, 3):
            return spot
    raise InputError("the start and the end must each be three numbers, x, y, z, or on a 2D level two")


def _markup(path: Path | None, entry: str | int | None, options: Mapping[str, Any]) -> Markup:
    """What the project's settings say, with the side file over that and the options over both."""
    body = options.get("body", {})
    body = dict(body.sizes() if isinstance(body, Body) else body)
    body |= {name: options[option] for option, name in _BODY_FIELDS.items() if option in options}
    start, end = (_spot(options[name]) if name in options else None for name in ("start", "end"))
    body = {name: value for name, value in body.items() if value is not None}
    given = Markup(
        scale=options.get("scale"),
        up=options["up"].lower() if "up" in options else None,
        view=options["view"].lower() if "view" in options else None,
        body=body,
        by_options=(*options, *body),
        start=start,
        end=end,
        area=ordered_area(options["area"]) if "area" in options else None,
    )
    side_file = options.get("side_file")
    if side_file is None and path and side_file_of(path).is_file():
        side_file = side_file_of(path)
        if not side_file.resolve().is_relative_to(project_of(side_file.parent.resolve())):
            raise InputError(
                f"{side_file}: it is a link to a file outside the level's project; name it with "
                + setting(side_file=None)
            )
    stated = Markup()
    if side_file:
        from levelscope.formats.settings.side_file import read_side_file  # Pydantic is slow to load.

        stated = read_side_file(Path(side_file))
    if stated.levels and path:
        with naming(path):
            stated = stated.for_level(level_name(path, entry), [*entries_of(path), WHOLE_WORLD])
    if path and is_permitted(shared := project_file_of(path)) and shared.is_file():
        from levelscope.formats.settings.side_file import read_project_file

        with naming(path):
            names = [path.stem, level_name(path, entry)]
        stated = read_project_file(shared, names).overlaid(stated)
    return stated.overlaid(given) if stated.files else given


def project_file_of(level: Path) -> Path:
    return project_of(level.resolve() if level.is_dir() else level.resolve().parent) / PROJECT_FILE


def _read_options(markup: Markup, options: Mapping[str, Any]) -> ReadOptions:
    changes = read_overrides(Path(options["blocks"])).changes if "blocks" in options else {}
    overrides = BlockOverrides(changes | markup.block_changes())
    return ReadOptions(options.get("dimension", "overworld"), overrides, options.get("skip_damaged", False), markup)


def _from_memory(source: Source, reading: ReadOptions, options: Mapping[str, Any]) -> Level | Dungeon | Puzzle:
    if isinstance(source, Scene):
        return source.built(reading.markup)
    if isinstance(source, np.ndarray):
        from levelscope.formats.readers.npy import from_array

        return from_array(source, reading)
    if isinstance(source, Level) and (late := options.keys() & ReadingOptions.__annotations__.keys()):
        raise InputError(f"{source.name} has been read already; give {min(late)} to `load`")
    if isinstance(source, Level | Dungeon | Puzzle):
        return source
    from levelscope.formats.readers.minecraft.gdmc import read_build_area

    with naming(source):
        return read_build_area(str(source), reading)


def _read_file(
    path: Path, entry: str | int | None, reading: ReadOptions, kinds: Sequence[KindOfLevel], game: Any
) -> Level | Dungeon | Puzzle:
    """Its name says which format to try first. If that fails, its content may show that it has another."""

    def read_as(format: Format) -> Level | Dungeon | Puzzle:
        content: Level | Dungeon | Puzzle = format.read(path, replace(reading, entry=format.entry_number(path, entry)))
        if isinstance(content, Level):
            name = name_of(path) + (f"#{content.entry}" if content.entry else "")
            return replace(content, name=name, path=path, files=content.files or (path,))
        return content

    if game:
        return read_as(format_of(as_game(game)))
    named, failure = format_by_name(path, known_formats(kinds)), None
    if named:
        try:
            return read_as(named)
        except InputError as error:
            if named.holds(path):
                raise
            failure = error
    if found := next(formats_by_content(path, known_formats()), None):
        return read_as(found)
    if failure:
        raise failure
    if kinds == ("puzzle",):
        raise not_a_puzzle()
    # A reader says best what is wrong with a damaged file of its own.
    likely = [one for one in known_formats(kinds) if ending_of(path) in one.shared_endings or kinds == (one.kind,)]
    if likely:
        return read_as(likely[0])
    endings = sorted({ending for one in known_formats(kinds) for ending in one.endings})
    raise InputError(
        f"not a level format that can be read: use a world's folder, a dungeon's map, or {', '.join(endings)}"
    )


def _subject_of(content: Level | Dungeon | Puzzle, markup: Markup, options: Mapping[str, Any], is_new: bool) -> Subject:
    files, cell = [content.path] if content.path else [], options.get("cell")
    if isinstance(content, Puzzle):
        return Subject(content.name, "puzzle", files, puzzle=content)
    if isinstance(content, Dungeon):
        return Subject(content.name, "dungeon", [*files, *markup.files], dungeon=content, markup=markup, walk_cell=cell)
    level = content
    if level.is_blocks and (markup.scale not in (None, 1) or markup.up == "z" or markup.terrain):
        raise InputError(f"{level.name}: scale, up and terrain are for meshes, and this level is made of blocks")
    if is_new or options:
        level = _with_markup(level, markup, cell)
    if is_new:
        blocks, floor = options.get("blocks"), options.get("floor", False)
        level.files += (Path(blocks),) if blocks else ()
        level.read_with = {"dimension": options.get("dimension", "overworld"), "blocks": blocks and str(blocks)}
        level.read_with |= {"floor": floor, "scale": markup.scale, "up": markup.up}
        level.read_with |= {"view": markup.view} if markup.view else {}
        level = with_floor(level) if floor else level
    return Subject(level.name, "world", list(level.files), world=level)


def _with_markup(level: Level, markup: Markup, walk_cell: float | None) -> Level:
    level = replace(marked_up(level, markup), walk_cell=level.walk_cell if walk_cell is None else walk_cell)
    if level.mesh is None:
        return level
    from levelscope.space.voxels import with_cells

    return with_cells(level)
