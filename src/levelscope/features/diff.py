"""What broke between two versions of a level, which measures changed, and where."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from levelscope.features import measures
from levelscope.features.isovist import sight_of, sight_storeys
from levelscope.features.measures import ChangeMap, Contrast, Measurer, MeasureSettings, Value
from levelscope.features.puzzles import GameName
from levelscope.features.subject import LevelOptions, Source, Subject, open_subject, share_scale
from levelscope.formats.text import plain_name
from levelscope.lenses.isovist.viewpoints import sight_cell, usual_floor
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.model.chunks import CHUNK
from levelscope.model.dungeon import OUTSIDE
from levelscope.model.field import Field
from levelscope.model.level import Area, Level
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.maps import heatmaps
from levelscope.report.puzzle_marks import Mark
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import AskedError, InputError, require_range
from levelscope.runtime.notes import about
from levelscope.runtime.options import Command, Length, Line, Option, Out, Workers
from levelscope.runtime.pool import Jobs
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted, place, table_lines
from levelscope.space.voxels import focus_area

_COLUMNS = ("Measure", "Old", "New", "Change", "Most at x,z")


class Change(NamedTuple):
    """One measure in both versions."""

    measure: str
    old: Value
    new: Value
    where: tuple[float, float] | None = None  # The x and z at which it changed most.
    noise: float = 0  # A change up to this size means nothing.

    @property
    def change(self) -> float | None:
        return None if self.old is None or self.new is None else self.new - self.old

    @property
    def is_real(self) -> bool:
        return self.old != self.new if self.change is None else abs(self.change) > self.noise + 1e-9


@dataclass(eq=False)
class Difference(Brief):
    """What differs between two versions of a level.

    Attributes:
        broken: Sentences on what worked before and no longer does, worst first.
        mended: Sentences on what works now and did not before.
        changes: Every measure. `changed` has those that changed by more than noise.
    """

    old: Subject
    new: Subject
    changed_cells: int = 0
    broken: list[str] = field(default_factory=list)
    mended: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    maps: list[ChangeMap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    report: Path | None = None

    @property
    def changed(self) -> list[Change]:
        return [change for change in self.changes if change.is_real]

    def to_json(self) -> dict[str, Any]:
        return {
            "broken": self.broken,
            "mended": self.mended,
            "kind": self.new.kind,
            "changed_cells": self.changed_cells,
            "measures": {one.measure: {**one._asdict(), "change": one.change} for one in self.changes},
            "changed": [change.measure for change in self.changed],
            "notes": self.notes,
            "report": self.report and str(self.report),
        }


@public
def diff(
    old: Source,
    new: Source,
    *,
    goal: Annotated[str | None, Option(metavar="PATTERN")] = None,
    game: GameName = None,
    sample: Annotated[float | None, Option(metavar="SHARE")] = None,
    radius: Length = None,
    runs: int = 5,
    seed: int = 0,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[LevelOptions],
) -> Difference:
    """Say what broke between two versions of a world, a dungeon or a puzzle, which measures changed, and where.

    Args:
        old: The earlier version: a level, a dungeon or a puzzle.
        new: The later version, of the same kind.
        goal: A pattern, whose matches are compared too.
        game: Your own puzzle game, as FILE.py.
        sample: The share of the places at each height that isovists are measured from, as in `isovist`.
        radius: How far isovists reach. By default it is 256 for a body 2 high.
        runs: How many times an agent walks each version. Their spread tells a change from noise.
        seed: The same seed gives the same result.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.
        **options: How both versions are read and played. See `LevelOptions`.

    Returns:
        A Difference, with what is `broken`, and the measures that `changed` by more than noise.

    Raises:
        InputError: A version cannot be read, or the two are of different kinds.

    Example:
        >>> levelscope.diff("example:crate", "example:crate").broken
        []
    """
    if sample is not None:
        require_range("sample", sample, 1e-6, 1)
    settings = MeasureSettings(goal, seed, runs=runs, sample=sample, radius=radius)
    before, after = (open_subject(source, options, game=game) for source in (old, new))
    if before.kind != after.kind:
        raise InputError(
            f"{before.name} is a {before.kind} and {after.name} is a {after.kind}; they cannot be compared"
        )
    report = open_report(out, [*before.files, *after.files])
    result = _alike(before, after, radius) if before.offers("level") else Difference(before, after)
    _add_measures(result, settings, jobs)
    cells, square = _changed_cells(result.old, result.new, radius)
    result.changed_cells = int(cells.values.sum())
    result.maps.insert(0, ChangeMap("Cells that changed", cells, square))
    if report:
        recorded = {"goal": goal, "sample": sample, "radius": radius, "runs": runs, "seed": seed}
        result.report = _write_report(report, result, recorded)
    return result


def _alike(old: Subject, new: Subject, radius: float | None) -> Difference:
    """Gives both versions one area, cell size, scale and chosen start, so that none of those passes for a change."""
    if old.level.is_blocks != new.level.is_blocks:
        raise InputError("a level of blocks cannot be compared with a mesh")
    notes = []
    if bool(old.level.frame) != bool(
        new.level.frame
    ):  # A snapshot is a cut of the world. What lies around it is no change.
        cut = old if old.level.frame else new
        area = Area.around(np.array(cut.level.frame))
        old, new = (one if one is cut else replace(one, world=one.level.cropped(area)) for one in (old, new))
        notes.append(
            about(
                "area", f"Only the area of {cut.name} is compared: x {area.x0} to {area.x1}, z {area.z0} to {area.z1}."
            )
        )
    new.earlier_version = old
    # Isovists in a level of blocks need no playable space, so they are compared even if that cannot be prepared.
    with suppress(InputError) if old.level.is_blocks else nullcontext():
        share_scale([old, new])
    if not old.level.is_blocks:
        cell = max(sight_cell(one.space, radius) for one in (old, new))
        old.sight_grid = new.sight_grid = cell, usual_floor(old.space)
    return Difference(old, new, notes=notes)


def _add_measures(result: Difference, settings: MeasureSettings, jobs: Jobs) -> None:
    groups = [group for group in measures.MEASURES if result.new.offers(group.needs)]
    groups = [group for group in groups if settings.pattern or not group.needs_pattern]
    names = measures.distinct(name for group in groups for name in group.measures)
    measurers = [Measurer(subject, settings, names, jobs) for subject in (result.old, result.new)]
    notes: list[list[str]] = [[], []]
    failures = []
    for group in groups:
        if any(measurers[0].group_of(name) is not group for name in group.measures):
            continue  # An earlier group has taken its place.
        try:
            old, new = (measurer.measured_by(group) for measurer in measurers)
        except AskedError:
            raise
        except InputError as error:
            failures.append(error)
            result.notes.append(about("no_value", f"The {group.name} could not be compared: " + str(error)))
            continue
        is_in_doubt = any(measurer.doubt_about(group) for measurer in measurers)
        contrast = Contrast() if is_in_doubt else group.compare(old, new)
        result.broken += contrast.broken
        result.mended += contrast.mended
        result.maps += contrast.maps
        for name in group.measures:
            values = old.values.get(name), new.values.get(name)
            result.changes.append(Change(name, *values, contrast.where.get(name), contrast.noise.get(name, 0)))
        for version_notes, found in zip(notes, (old, new), strict=True):
            version_notes += found.notes
            if not found.values:
                version_notes.append(
                    about("no_value", f"Its {group.name} have no value, as " + found.why_no_value + ".")
                )
    if not result.changes:
        raise failures[0]
    result.notes += [note for note in measures.distinct(notes[0]) if note in notes[1]]
    for which, own, other in (("old", notes[0], notes[1]), ("new", notes[1], notes[0])):
        result.notes += [f"In the {which} version: " + note for note in measures.distinct(own) if note not in other]


def _changed_cells(old: Subject, new: Subject, radius: float | None) -> tuple[Field, float]:
    """How many cells differ at each place, and the side of a cell."""
    if old.puzzle and new.puzzle:
        return _changed_tiles(_tile_names(old.puzzle), _tile_names(new.puzzle), "", 1), 1
    if old.dungeon and new.dungeon:
        size = new.markup.scale or 1
        return _changed_tiles(old.dungeon.tiles, new.dungeon.tiles, OUTSIDE, size), size
    before, after = (subject.once(sight_of, radius).level for subject in (old, new))
    return _changed_columns(before, after), after.cell_size


def _changed_tiles(old: Array, new: Array, outside: Any, size: float) -> Field:
    shape = np.maximum(old.shape, new.shape)
    old, new = (np.pad(one, [(0, more) for more in shape - one.shape], constant_values=outside) for one in (old, new))
    changed = np.argwhere(old != new)[:, ::-1]
    return Field.on_tiles("changed", changed, np.ones(len(changed)), size)


def _tile_names(puzzle: Puzzle) -> Array:
    scene = puzzle.game.scene(puzzle.level)
    names = np.array([[[name or "" for name in row] for row in layer] for layer in scene.layers], object).sum(axis=0)
    for piece in scene.pieces:
        for x, y in piece.cells:
            names[y, x] += piece.brush
    return np.asarray(names)


def _changed_columns(old: Level, new: Level) -> Field:
    """How many cells of each column hold another block. Each count is at the lowest of them."""
    numbers: dict[str, int] = {}
    cells, counts = [np.empty((0, 3), np.int64)], [np.empty(0)]
    keys = [key for one in (old, new) for key in one.chunk_keys(focus_area(one))]
    for x, z in dict.fromkeys(keys):
        chunks = [(level, chunk) for level in (old, new) if (chunk := level.chunks.get((x, z)))]
        if not chunks:
            continue
        bottom, top = min(chunk.bottom for _, chunk in chunks), max(chunk.top for _, chunk in chunks)
        names = np.zeros((2, CHUNK, top - bottom, CHUNK), np.int32)
        for both, (level, chunk) in zip(names, chunks, strict=False):
            named = np.array([numbers.setdefault(kind.name, len(numbers)) for kind in level.palette.kinds])
            both[:, chunk.bottom - bottom : chunk.top - bottom] = named[chunk.cells]
        differs = names[0] != names[1]
        xs, zs = np.nonzero(differs.any(axis=1))
        cells.append(np.stack([xs + x * CHUNK, differs.argmax(axis=1)[xs, zs] + bottom, zs + z * CHUNK], axis=1))
        counts.append(differs.sum(axis=1)[xs, zs])
    return Field("changed", new.to_positions(np.concatenate(cells)), np.concatenate(counts))


# The text and the report


def _headlines(result: Difference) -> list[str]:
    return [*("Broken: " + words for words in result.broken), *("Mended: " + words for words in result.mended)]


def _rows(changes: Iterable[Change]) -> list[tuple[Any, ...]]:
    """A yes or a no has no size of change."""
    return [
        (one.measure, one.old, one.new, None if isinstance(one.new, bool) else one.change, place(one.where or ()))
        for one in changes
    ]


def _text(result: Difference) -> Iterator[Line]:
    if headlines := _headlines(result):
        yield "\n".join(headlines) + "\n"
    yield f"{result.changed_cells:,} cells and {len(result.changed)} of {len(result.changes)} measures changed"
    if shown := [change for change in result.changed if change.change is not None]:
        yield ""
        yield from table_lines(("", *_COLUMNS[1:]), _rows(shown))
    if noisy := sum(change.old != change.new and not change.is_real for change in result.changes):
        yield f"\nLeft out: {counted(noisy, 'measure')} that moved by no more than noise. --json has them all."


def _write_report(report: Report, result: Difference, settings: Mapping[str, Any]) -> Path:
    report.csv("measures.csv", np.array(_rows(result.changes), object), _COLUMNS)
    report.json("result.json", result.to_json())
    report.notes(_headlines(result))
    changed = f"{len(result.changed)} of {len(result.changes)}"
    report.facts({"Cells that changed": result.changed_cells, "Measures that changed": changed})
    if result.changed:
        report.table(np.array(_rows(result.changed), object), _COLUMNS)
    report.text("A measure that moved by no more than noise is left out here. measures.csv has them all.")
    report.notes(result.notes)
    unchanged = {change.measure for change in result.changes if not change.is_real}
    maps = [
        one
        for one in result.maps
        if one.field.name not in unchanged and np.nan_to_num(one.field.by_column().values).any()
    ]
    for one, picture in _pictures(result.new, maps, settings["radius"]) if maps else ():
        caption = f"{one.title}." if result.new.puzzle else f"{one.title}. Red is more than before, and blue less."
        report.picture(f"{plain_name(one.title)}.png", picture, caption)
    return report.finish("diff", f"From {result.old.name} to {result.new.name}", settings)


def _pictures(subject: Subject, maps: list[ChangeMap], radius: float | None) -> Iterator[tuple[ChangeMap, bytes]]:
    if subject.puzzle:
        from levelscope.report.puzzle_pictures import level_png

        for one in maps:
            sums = one.field.by_column()
            cells = zip(sums.positions.astype(int).tolist(), sums.values.tolist(), strict=True)
            marks = {(x, y): _mark(sums.name, value) for (x, _, y), value in cells if value}
            yield one, level_png(subject.puzzle, one.title, marks)
        return
    storeys = sight_storeys(subject.once(sight_of, radius))
    for (sampled, square), alike in groupby(maps, lambda one: (one.is_sampled, one.square)):
        some = list(alike)
        fields = [(one.title, one.field) for one in some]
        yield from zip(
            some, heatmaps(fields, storeys, fill=sampled, signed=True, square=square, summed=not sampled), strict=True
        )


def _mark(name: str, value: float) -> Mark:
    return Mark("*", "limit") if name == "changed" else Mark(f"{value:+g}", "longer" if value > 0 else "shorter")


COMMANDS = [Command(diff, _text, html=preview(lambda report, result: _write_report(report, result, {"radius": None})))]
