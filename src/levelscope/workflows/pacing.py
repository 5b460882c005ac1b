"""Pacing: any walk through any level, told in signals that ExpREx patterns match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.exprex.pattern import Match, Pattern
from levelscope.exprex.words import EVENT, ROOM, TREND, Sentence, Vocabulary, sentence_of
from levelscope.formats.text import plain_name
from levelscope.lenses.explore.novelty import in_view, require_watchable, watch
from levelscope.lenses.explore.runs import Run
from levelscope.lenses.explore.setup import Perception
from levelscope.lenses.isovist.fitting import default_sight
from levelscope.lenses.isovist.measure import measure
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.model.level import Level
from levelscope.model.objects import LANDMARK
from levelscope.model.trace import Trace
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.pool import Jobs
from levelscope.runtime.wording import place, readable
from levelscope.space.headspaces import nearest_headspaces
from levelscope.workflows.catalogue import AskedError

NOVELTY = "novelty"
VIEW = "mean_radial"  # What "the view" means: how far one sees.
SMOOTH, STEADY = 3, 0.005
_MOST_LANDMARKS_SHOWN = 6
_STRAY_BODIES = 3  # A walk is off the level where the nearest place to stand is this many body heights away.


@dataclass(frozen=True, eq=False)
class Pacing:
    """`trace` has a moment for each second, with its signals."""

    level: Level
    trace: Trace
    sentence: Sentence
    matches: list[tuple[Pattern, Match]]
    notes: list[str]
    report: Path | None = None

    @property
    def matched(self) -> bool:
        return all(match.matched for _, match in self.matches)

    def to_json(self) -> dict[str, Any]:
        signals = {
            name: [None if value != value else value for value in values.tolist()]
            for name, values in self.trace.signals.items()
        }
        return {
            "matched": self.matched if self.matches else None,
            "patterns": [{"goal": one.text, "pattern": one.regex, **match.to_json()} for one, match in self.matches],
            "game_seconds": self.trace.seconds,
            "signals": signals,
            "notes": self.notes,
            "report": self.report and str(self.report),
        }


@dataclass(frozen=True)
class Telling:
    """How walks are told. With `everything`, signals that no pattern names are worked out too."""

    patterns: Sequence[str] = ()
    smooth: int = SMOOTH
    steady: float = STEADY
    radius: float | None = None
    everything: bool = False

    def __post_init__(self) -> None:
        require_range("smooth", self.smooth, 1, 600)


def walk_of(run: Run) -> Trace:
    """An agent's walk, without the signals that tell of its own reasoning."""
    return replace(run.trace, signals={name: values for name, values in run.trace.signals.items() if name == "heading"})


def pace(scenery: Perception, walk: Trace, telling: Telling, jobs: Jobs = None) -> Pacing:
    require_watchable(walk)
    level, sights = scenery.level, _sights(scenery.level, taken={*METRICS, NOVELTY, ROOM, *walk.signals})
    times = np.append(np.arange(walk.times[0], walk.times[-1] - 1e-6, 1.0), walk.times[-1])
    positions, notes = walk.positions_at(times), list[str]()
    signals = {name: _resampled(walk, name, times) for name in walk.signals}
    if level.regions and ROOM not in signals:
        signals[ROOM] = _regions_at(level, positions)
    own = sentence_of(Trace(walk.name, times, positions, signals), telling.steady)

    # A region that the walk never enters is still a room that a pattern may name.
    rooms = dict(own.room_names or {})
    for region in level.regions:
        rooms.setdefault(region.name, len(rooms) + 1)
    kinds = {**Vocabulary().signals, **own.vocabulary.signals, **dict.fromkeys([*METRICS, NOVELTY], TREND)}
    vocabulary = Vocabulary(kinds | dict.fromkeys(sights, EVENT), rooms or None, {"view": VIEW})
    try:
        patterns = [Pattern.of(text, vocabulary) for text in telling.patterns]
    except InputError as error:
        raise AskedError(str(error)) from error

    wanted = {name for pattern in patterns for name in pattern.signals}
    if telling.everything:
        landmarks = [plain_name(thing.name) for thing in level.objects if LANDMARK in thing.tags]
        wanted |= {*METRICS, NOVELTY, *landmarks[:_MOST_LANDMARKS_SHOWN]}
    measured = _isovists(level, positions, telling.radius, notes, jobs) if wanted & METRICS.keys() else {}
    if NOVELTY in wanted:
        watched = watch(scenery, walk)
        measured[NOVELTY] = np.interp(times, watched.times, watched.novelty)
    signals |= {name: _smoothed(values, telling.smooth) for name, values in measured.items()}
    signals |= {name: in_view(scenery, walk, sights[name], times) for name in sights if name in wanted}

    trace = Trace(walk.name, times, positions, signals)
    sentence = sentence_of(trace, telling.steady)
    notes += [f"The walk has no data for {name}." for name in sorted(wanted & kinds.keys() - signals.keys())]
    return Pacing(level, trace, sentence, [(pattern, pattern.match(sentence)) for pattern in patterns], notes)


def _sights(level: Level, taken: set[str]) -> dict[str, list[int]]:
    """The objects that each name, type or tag stands for."""
    sights: dict[str, list[int]] = {}
    for index, thing in enumerate(level.objects):
        for name in sorted({plain_name(word) for word in (thing.name, thing.type, *thing.tags)} - taken - {""}):
            sights.setdefault(name, []).append(index)
    return sights


def _resampled(walk: Trace, name: str, times: Array) -> Array:
    values = walk.signals[name]
    if values.dtype == np.bool_:  # An event between two seconds is not lost.
        happened = np.zeros(len(times), np.bool_)
        happened[np.searchsorted(times, walk.times[values], side="right") - 1] = True
        return np.asarray(happened | values[np.searchsorted(walk.times, times, side="right") - 1])
    if name == ROOM or not np.issubdtype(values.dtype, np.floating):
        return np.asarray(values[np.searchsorted(walk.times, times, side="right") - 1])
    return np.asarray(np.interp(times, walk.times, values))


def _regions_at(level: Level, positions: Array) -> Array:
    """The name of the smallest region that holds each position, or an empty one."""
    names, slack = np.full(len(positions), "", object), np.array([0, level.body.height / 2, 0])
    for region in sorted(level.regions, key=lambda region: -region.size[0] * region.size[2]):
        names[((positions >= region.low - slack) & (positions <= region.high + slack)).all(axis=1)] = region.name
    return names.astype(str)


def _isovists(level: Level, positions: Array, radius: float | None, notes: list[str], jobs: Jobs) -> dict[str, Array]:
    level, sight = default_sight(level, radius)
    cells, cell_of = np.unique(level.to_cells(positions), axis=0, return_inverse=True)
    eyes = nearest_headspaces(level, cells, sight.body.height).headspaces
    gaps = np.linalg.norm(eyes - cells, axis=1)[cell_of.ravel()] * level.cell_size
    if (strays := gaps > _STRAY_BODIES * level.body.height).any():
        worst = f"{place(positions[gaps.argmax()])} is {readable(gaps.max())} from the nearest place to stand"
        if strays.mean() > 0.5:
            raise InputError(f"most of the walk is off the level ({worst}); check its axes and units")
        notes.append(f"For {strays.sum()} seconds the walk is off the ground, and the nearest view is used: {worst}.")
    return {key: values[cell_of.ravel()].astype(float) for key, values in measure(level, eyes, sight, jobs).items()}


def _smoothed(values: Array, seconds: int) -> Array:
    """A running mean, so that passing one post does not break a trend."""
    padded = np.pad(values, (seconds // 2, (seconds - 1) // 2), mode="edge")
    return np.asarray(np.lib.stride_tricks.sliding_window_view(padded, seconds).mean(axis=1))
