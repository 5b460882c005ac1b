"""What changed between two versions of a level, and where."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from levelscope.lenses.isovist.fitting import DEFAULT_STEPS, fitted_for_sight, focus_area
from levelscope.lenses.isovist.measure import Sight, measure
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.solving import replay
from levelscope.model.dungeon import OUTSIDE, Dungeon
from levelscope.model.field import Field
from levelscope.model.level import Area, Level
from levelscope.model.objects import point
from levelscope.model.recording import TICKS_A_SECOND
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.pool import Jobs
from levelscope.space.headspaces import survey
from levelscope.workflows.catalogue import GROUPS, AskedError, How, Value
from levelscope.workflows.diff_fields import changed_columns, changed_tiles, means_less, on_tiles, sums_less, tile_names
from levelscope.workflows.measures import Measurer, Subject, kind_name


class Change(NamedTuple):
    measure: str
    old: Value
    new: Value
    where: tuple[float, float] | None = None  # The x and z at which it changed most.

    @property
    def change(self) -> float | None:
        return None if self.old is None or self.new is None else self.new - self.old


class Map(NamedTuple):
    """New less old, over places. A sampled one has gaps to fill."""

    title: str
    field: Field
    spacing: float
    is_sampled: bool = False


@dataclass(eq=False)
class Difference:
    old: Subject
    new: Subject
    changed_cells: int = 0
    changes: list[Change] = field(default_factory=list)
    maps: list[Map] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    shown: Level | None = None  # The level to draw the maps over.
    report: Path | None = None

    @property
    def changed(self) -> list[Change]:
        return [change for change in self.changes if change.old != change.new]

    def to_json(self) -> dict[str, Any]:
        measures = {one.measure: {**one._asdict(), "change": one.change} for one in self.changes}
        answer = {"kind": kind_name(self.new), "changed_cells": self.changed_cells, "measures": measures}
        changed = {"changed": [change.measure for change in self.changed]}
        return answer | changed | {"notes": self.notes, "report": self.report and str(self.report)}

    def add_measures(self, old: Measurer, new: Measurer, *groups: str) -> None:
        names = [name for group in groups for name in GROUPS[group]]
        self.changes += map(Change, names, old.values(names).values(), new.values(names).values())

    def add_changed_cells(self, counts: Field, spacing: float) -> None:
        self.changed_cells = int(counts.values.sum())
        self.maps.insert(0, Map("Cells that changed", counts, spacing))


def difference(old: Subject, new: Subject, how: How, jobs: Jobs) -> Difference:
    notes = []
    if isinstance(old, Level) and isinstance(new, Level) and old.is_blocks != new.is_blocks:
        raise InputError("a level of blocks cannot be compared with a mesh")
    if isinstance(old, Level) and isinstance(new, Level) and bool(old.frame) != bool(new.frame):
        # A snapshot is a cut of the world. What lies around it is no change.
        cut = old if old.frame else new
        area = Area.around(np.array(cut.frame))
        old, new = (one if one is cut else one.cropped(area) for one in (old, new))
        notes.append(f"Only the area of {cut.name} is compared: x {area.x0} to {area.x1}, z {area.z0} to {area.z1}.")
    result, before, after = Difference(old, new, notes=notes), Measurer(old, how, jobs), Measurer(new, how, jobs)
    if kind_name(old) != kind_name(new):
        raise InputError(
            f"{old.name} is a {kind_name(old)} and {new.name} is a {kind_name(new)}; they cannot be compared"
        )
    if isinstance(old, Puzzle) and isinstance(new, Puzzle):
        result.add_measures(before, after, "solution")
        result.add_changed_cells(changed_tiles(tile_names(old), tile_names(new), ""), 1)
        result.maps.append(Map("Visits in the shortest solution", sums_less(_visits(after), _visits(before)), 1))
    elif isinstance(old, Dungeon) and isinstance(new, Dungeon):
        result.add_measures(before, after, "plays", *["feelings"] * bool(how.pattern))
        result.add_changed_cells(changed_tiles(old.tiles, new.tiles, OUTSIDE), 1)
        result.maps.append(Map("Seconds that a persona spends", sums_less(_stays(after), _stays(before)), 1))
        _add_isovists(result, before.level, after.level, how, jobs)
    else:
        _add_isovists(result, before.level, after.level, how, jobs, with_cells=True)
        _add_walks(result, before, after)
    return result


def _visits(measurer: Measurer) -> Field:
    puzzle, moves = measurer.subject, measurer.solution.moves
    states = replay(puzzle, moves) if moves else []
    visits = Counter(cell for state in states for cell in puzzle.game.heads(puzzle.level, state).values())
    return on_tiles("visits", np.array(list(visits)), np.array(list(visits.values()), float))


def _stays(measurer: Measurer) -> Field:
    plays = measurer.playtest.plays
    tiles = np.concatenate([play.play.centres for play in plays])
    return on_tiles("seconds", tiles, np.full(len(tiles), 1 / TICKS_A_SECOND / len(plays)))


def _add_walks(result: Difference, before: Measurer, after: Measurer) -> None:
    try:
        # Both get the same start and end, or a change in those would pass for a change in the level.
        start, end = before.ground.surface.positions(np.array([before.stage.start, before.stage.end]))
        after = replace(
            after,
            subject=replace(after.level, start=after.level.start or point(start), end=after.level.end or point(end)),
        )
        before = replace(before, subject=replace(before.level, start=point(start), end=point(end)))
        result.add_measures(before, after, "walks", "access", *["pacing"] * bool(after.how.pattern))
    except AskedError:
        raise
    except InputError as error:
        result.notes.append(f"Walks were not compared: {error}")
        return
    spent = [
        Field(
            "seconds",
            np.concatenate([run.time_spent.positions for run in one.runs]),
            np.concatenate([run.time_spent.values for run in one.runs]) / len(one.runs),
        )
        for one in (after, before)
    ]
    result.maps.insert(1, Map("Seconds that an agent spends", sums_less(*spent), after.stage.rules.coverage_cell))


def _add_isovists(result: Difference, old: Level, new: Level, how: How, jobs: Jobs, with_cells: bool = False) -> None:
    """Both are measured in the same columns, so that nothing differs by sampling alone."""
    cell = max(fitted_for_sight(one, how.radius)[0].cell_size for one in (old, new))
    (old, _, _), (new, radius, body) = (fitted_for_sight(one, how.radius, cell=cell) for one in (old, new))
    sight, result.shown = Sight.of(new, radius, DEFAULT_STEPS, body), new
    if with_cells:
        result.add_changed_cells(changed_columns(old, new), new.cell_size)

    fields, surveys = [], [survey(level, sight.body.height, focus_area(level)) for level in (old, new)]
    while not all(_in_sample(places.headspaces, how).any() for places in surveys) and how.sample < 1:
        how = replace(how, sample=2 * how.sample)  # The level is too small for the sample.
    for level, places in zip((old, new), surveys, strict=True):
        chosen = _in_sample(places.headspaces, how)
        eyes, outdoors = places.headspaces[chosen], ~places.in_cave[chosen]
        fields.append((level.to_positions(eyes), outdoors | ~outdoors.any(), measure(level, eyes, sight, jobs)))
    for key, metric in METRICS.items():
        means = [Field(key, positions, columns[key].astype(float)).mean() for positions, _, columns in fields]
        changes = means_less(
            *(Field(key, at[shown], columns[key][shown].astype(float)) for at, shown, columns in fields[::-1])
        )
        sizes = np.nan_to_num(abs(changes.values))
        where = tuple(changes.positions[sizes.argmax(), ::2].tolist()) if sizes.any() else None
        result.changes.append(Change(key, means[0], means[1], where))
        result.maps.append(Map(metric.title, changes, new.cell_size, is_sampled=True))


def _in_sample(cells: Array, how: How) -> Array:
    """A seeded share of all columns, which depends on their x and z alone."""
    mixed = cells[:, 0].astype(np.uint64) * 0x9E3779B97F4A7C15 ^ cells[:, 2].astype(np.uint64) * 0xC2B2AE3D27D4EB4F
    for shift in (31, 29):
        mixed = (mixed ^ mixed >> shift) * 0xBF58476D1CE4E5B9 + how.seed
    return np.asarray((mixed * 0x94D049BB133111EB >> 11) / 2**53 < how.sample)
