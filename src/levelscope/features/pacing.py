"""Pacing: any walk through any level, told in signals that ExpREx patterns match."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np

from levelscope.exprex.explaining import Match
from levelscope.exprex.pattern import Pattern
from levelscope.exprex.words import EVENT, ROOM, TREND, Sentence, Vocabulary, amount_letters, sentence_of
from levelscope.features.access import why_unfinishable
from levelscope.features.explore import setup_of, walks_of
from levelscope.features.isovist import sight_of
from levelscope.features.measures import Measured, MeasureGroup, Measurer, MeasureSettings, distinct
from levelscope.features.subject import WALKABLE, LevelOptions, Source, Subject, entries_of, open_subject, split_entry
from levelscope.formats.tables.table import TableSource, files_among
from levelscope.formats.tables.traces import read_walk
from levelscope.formats.text import plain_name
from levelscope.lenses.explore import encounters as fights
from levelscope.lenses.explore.novelty import in_view, require_watchable, watch
from levelscope.lenses.explore.runs import Run
from levelscope.lenses.explore.setup import Perception
from levelscope.lenses.isovist.measure import measure
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.lenses.isovist.viewpoints import IsovistSetup
from levelscope.model.level import Level
from levelscope.model.objects import END, LANDMARK, START, LevelObject, Point
from levelscope.model.trace import Trace
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.pacing import Timeline, maps_picture, route_picture, timelines_picture
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import AskedError, InputError, require_range
from levelscope.runtime.notes import about
from levelscope.runtime.options import Command, Length, Line, Option, Out, Workers
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import listed, readable, table_lines
from levelscope.space.headspaces import nearest_headspaces
from levelscope.space.playable import PlayableSpace

NOVELTY = "novelty"
_LINKED = "linked"  # Marks the moments at which an agent arrives by a teleport or the like.
VIEW = "mean_radial"  # What "the view" means: how far one sees.
SMOOTH, STEADY = 3, 0.005
_MOST_LANDMARKS_SHOWN = 6
_STRAY_BODIES = 3  # A walk is off the level where the nearest place to stand is this many body heights away.
_ALIASES = {"view": VIEW, "ammo_found": fights.AMMUNITION_FOUND, "ammo_balance": fights.BALANCE}
_FIGHTS_DRAWN = (fights.THREAT, fights.BALANCE, fights.AMMUNITION_FOUND, fights.HEALTH_FOUND)


@dataclass(frozen=True, eq=False)
class Pacing(Brief):
    """A walk told second by second. `trace` has the signals, and `matches` each pattern with its verdict.

    With a report on a file of several maps, `levels` has the enemies and supplies along a walk through each.
    """

    space: PlayableSpace
    trace: Trace
    sentence: Sentence
    matches: list[tuple[Pattern, Match]]
    notes: list[str]
    report: Path | None = None
    levels: dict[str, Trace] = field(default_factory=dict)
    walk: Trace | None = None  # With every turn that it takes between the seconds.

    @property
    def level(self) -> Level:
        return self.space.level

    def __bool__(self) -> bool:
        return self.matched

    @property
    def matched(self) -> bool:
        return all(match.matched for _, match in self.matches)

    def to_json(self) -> dict[str, Any]:
        signals = {
            name: [None if isinstance(value, float) and np.isnan(value) else value for value in values.tolist()]
            for name, values in self.trace.signals.items()
        }
        return {
            "matched": self.matched if self.matches else None,
            "patterns": [{"goal": one.text, "pattern": one.regex, **match.to_json()} for one, match in self.matches],
            "game_seconds": self.trace.seconds,
            "signals": signals,
            "combat": fights.summary_of(self.trace.signals) or None,
            "levels": [
                {"name": name, "game_seconds": trace.seconds} | fights.summary_of(trace.signals)
                for name, trace in self.levels.items()
            ],
            "notes": self.notes,
            "report": self.report and str(self.report),
        }


@dataclass(frozen=True)
class PacingSettings:
    """How walks are told. With `everything`, signals that no pattern names are worked out too."""

    patterns: Sequence[str] = ()
    smooth: int = SMOOTH
    steady: float = STEADY
    radius: float | None = None
    everything: bool = False

    def __post_init__(self) -> None:
        require_range("smooth", self.smooth, 1, 600)


@public
def pacing(
    level: Source,
    patterns: Annotated[str | Sequence[str], Option("--goal", metavar="PATTERN", many=True)] = (),
    *,
    walk: Annotated[Trace | TableSource | None, Option(metavar="FILE")] = None,
    agent: str = "utility",
    smooth: Annotated[int, Option(metavar="SECONDS")] = SMOOTH,
    steady: Annotated[float, Option(metavar="SHARE")] = STEADY,
    radius: Length = None,
    seed: int = 0,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[LevelOptions],
) -> Pacing:
    """Tell a walk in signals, such as the view, the objects in sight and the enemies met, and match patterns.

    Args:
        level: A level file or world folder, `example:NAME`, or a Level, Scene or array.
        patterns: A pattern to match, such as 'the view narrows for 5s, then opens'.
        walk: A PathOS log, or a table of time, x, y, z. From Python, also a Trace.
        agent: Who walks if there is no `walk`: utility, naive, random or curious.
        smooth: Measured signals are averaged over this many seconds.
        steady: A signal is steady while it changes by at most this share of its range in a second.
        radius: How far isovists reach. By default it is 256 for a body 2 high.
        seed: The same seed gives the same result.
        out: A folder for the data, the pictures and report.html. For a whole WAD, it has all the maps side by side.
        jobs: A number of threads, or any executor.
        **options: How the level is read and played. See `LevelOptions`.

    Returns:
        A Pacing, with the signals in its `trace`, and whether all the patterns `matched`.

    Raises:
        InputError: The level or the walk cannot be read, a pattern is faulty or needs a signal that the walk
            lacks, or the walk is off the level.

    Example:
        >>> levelscope.pacing("example:valley", "the view opens", radius=32).matched
        True
    """
    subject = open_subject(level, options, kinds=WALKABLE)
    settings = PacingSettings([patterns] if isinstance(patterns, str) else list(patterns), smooth, steady, radius, True)
    report = open_report(out, [*subject.files, *files_among(walk)])
    if walk is None:
        walks = walks_of(Measurer(subject, MeasureSettings(seed=seed, agent=agent), ()))
        trace, notes = _walk_of(walks.runs[0]), walks.notes
    else:
        trace = walk if isinstance(walk, Trace) else read_walk(walk).taken_from(subject.level.axes)
        notes = subject.space.notes
    result = _pace(subject, trace, settings, jobs)
    result = replace(result, notes=distinct([*notes, *result.notes]))
    if report is None:
        return result
    if walk is None and isinstance(level, str | Path) and subject.level.combat and split_entry(level)[1] is None:
        result = _with_all_maps(result, split_entry(level)[0], options, MeasureSettings(seed=seed, agent=agent), jobs)
    walker = {"walk": trace.name} if walk is not None else {"agent": agent, "seed": seed}
    recorded = walker | {"patterns": settings.patterns, "smooth": smooth, "steady": steady, "radius": radius}
    return replace(result, report=_write_report(report, result, recorded))


def _with_all_maps(result: Pacing, path: Path, options: LevelOptions, settings: MeasureSettings, jobs: Jobs) -> Pacing:
    names, levels, notes = entries_of(path), {}, list(result.notes)
    if len(names) < 2:
        return result
    with task("Walking the maps", len(names)) as advance:
        walked = map_batches(_fights_in, (path, options, settings), range(1, len(names) + 1), jobs)
        for name, found in zip(names, walked, strict=True):
            if isinstance(found, Trace):
                levels[name] = found
            else:
                notes.append(about("no_value", f"{name} is left out of the maps side by side, as " + found + "."))
            advance(1)
    return replace(result, levels=levels, notes=notes)


def _fights_in(shared: tuple[Path, LevelOptions, MeasureSettings], entry: int) -> Trace | str:
    """The enemies and supplies along an agent's walk through one map, or why there is no such walk."""
    path, options, settings = shared
    try:
        subject = open_subject(path, options, entry=entry)
        if subject.space.end is not None and not subject.space.is_finished:
            return "no way to its end was found"
        walk = _walk_of(walks_of(Measurer(subject, settings, ())).runs[0])
    except InputError as error:
        return "it cannot be walked: " + str(error)
    if walk.seconds < 1:
        return "it can be finished from where it starts, as by shooting a boss"
    times, perception = _seconds_of(walk), subject.once(setup_of).perception
    signals = fights.encounters(perception, fights.combat_in(perception.level), walk, times)
    return Trace(walk.name, times, walk.positions_at(times), signals)


def _seconds_of(walk: Trace) -> Array:
    return np.append(np.arange(walk.times[0], walk.times[-1] - 1e-6, 1.0), walk.times[-1])


def _walk_of(run: Run) -> Trace:
    """An agent's walk, without the signals that tell of its own reasoning."""
    kept = {name: values for name, values in run.trace.signals.items() if name in ("heading", _LINKED)}
    return replace(run.trace, signals=kept)


def _pace(subject: Subject, walk: Trace, settings: PacingSettings, jobs: Jobs) -> Pacing:
    require_watchable(walk)
    perception, taken = subject.once(setup_of).perception, {*METRICS, NOVELTY, ROOM, *walk.signals}
    level, sights = perception.level, _sights(perception.level, taken)
    places = [name for name in (START, END) if name not in {*sights, *taken}]
    times, combat = _seconds_of(walk), fights.combat_in(level)
    counts = [name for name in fights.combat_signals(combat) if name not in {*sights, *taken}]
    positions, notes = walk.positions_at(times), list[str]()
    signals = {name: _resampled(walk, name, times) for name in walk.signals if name != _LINKED}
    if level.regions and ROOM not in signals:
        signals[ROOM] = _regions_at(level, positions)
    own = sentence_of(Trace(walk.name, times, positions, signals), settings.steady)
    logged = sentence_of(walk, settings.steady)  # Noise and thresholds are told from every row.

    # A region that the walk never enters is still a room that a pattern may name.
    rooms = dict(own.room_names or {})
    for region in level.regions:
        rooms.setdefault(region.name, len(rooms) + 1)
    exact = [*METRICS, NOVELTY, *counts]
    kinds = {**Vocabulary().signals, **own.vocabulary.signals, **dict.fromkeys(exact, TREND)}
    kinds |= dict.fromkeys([*sights, *places], EVENT)
    vocabulary = Vocabulary(kinds, rooms or None, _ALIASES, [*exact, *logged.amounts])
    try:
        patterns = [Pattern.of(text, vocabulary) for text in settings.patterns]
    except InputError as error:
        raise AskedError(str(error)) from error

    wanted = {name for pattern in patterns for name in pattern.sources}
    if settings.everything:
        landmarks = [plain_name(thing.name) for thing in level.objects if LANDMARK in thing.tags]
        wanted |= {*exact, *landmarks[:_MOST_LANDMARKS_SHOWN]}
    measured = {}
    if wanted & METRICS.keys():
        measured = _isovists(subject.once(sight_of, settings.radius), positions, notes, jobs)
    if NOVELTY in wanted:
        watched = watch(perception, walk)
        measured[NOVELTY] = np.interp(times, watched.times, watched.novelty)
    signals |= {name: _smoothed(values, settings.smooth) for name, values in measured.items()}
    if wanted.intersection(counts):
        met = fights.encounters(perception, combat, walk, times)
        signals |= {name: met[name] for name in counts}
        if combat.unknown:
            notes.append(
                about(
                    "no_value",
                    f"These enemies are left out, as their hit points are not known: {listed(combat.unknown)}.",
                )
            )
    signals |= {name: in_view(perception, walk, sights[name], times) for name in sights if name in wanted}
    signals |= {name: in_view(_marked(perception, name), walk, [0], times) for name in places if name in wanted}
    if END in wanted and END in places and subject.space.end is None:
        notes.append(
            about(
                "end",
                f"The level states no end, so it is taken to be {level.axes.place(_position_of(subject.space, END))}.",
            )
        )

    trace = Trace(walk.name, times, positions, signals)
    sentence = _with_amounts(sentence_of(trace, settings.steady, [*exact, *logged.amounts]), logged, counts)
    for pattern in patterns:
        if lacking := " or ".join(pattern.lacking_in(sentence)):
            raise AskedError(
                f"pattern {pattern.text!r}: the walk has no data for {lacking}; a column of its table gives that"
            )
    matches = [(pattern, pattern.match(sentence)) for pattern in patterns]
    return Pacing(subject.space, trace, sentence, matches, notes, walk=walk)


def _with_amounts(sentence: Sentence, logged: Sentence, counts: Sequence[str]) -> Sentence:
    """Any change of a count is a change. The walk's own trends are as its rows tell them."""
    amounts = {name: one._replace(steady=0) for name, one in sentence.amounts.items() if name in counts}
    amounts |= {name: one.of_seconds(slice(len(sentence))) for name, one in logged.amounts.items()}
    letters = {name: amount_letters(one) for name, one in amounts.items()}
    return replace(sentence, letters={**sentence.letters, **letters}, amounts={**sentence.amounts, **amounts})


def _sights(level: Level, taken: set[str]) -> dict[str, list[int]]:
    """The objects that each name, type or tag stands for."""
    sights: dict[str, list[int]] = {}
    for index, thing in enumerate(level.objects):
        for name in sorted({plain_name(word) for word in (thing.name, thing.type, *thing.tags)} - taken - {""}):
            sights.setdefault(name, []).append(index)
    return sights


def _position_of(space: PlayableSpace, name: str) -> Point:
    return space.position(space.start if name == START else space.walk_end if space.end is None else space.end)


def _marked(perception: Perception, name: str) -> Perception:
    """With only one object to see: a figure of the player's size, who stands at the start or the end."""
    (x, y, z), body = _position_of(perception.space, name), perception.level.body
    low, high = (x - body.radius, y, z - body.radius), (x + body.radius, y + body.height, z + body.radius)
    return replace(
        perception, level=replace(perception.level, objects=(LevelObject.named(name, low, high, [LANDMARK]),))
    )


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


def _isovists(setup: IsovistSetup, positions: Array, notes: list[str], jobs: Jobs) -> dict[str, Array]:
    level, sight = setup.level, setup.sight
    cells, cell_of = np.unique(level.to_cells(positions), axis=0, return_inverse=True)
    eyes = nearest_headspaces(level, cells, sight.body.height).headspaces
    gaps = np.linalg.norm(eyes - cells, axis=1)[cell_of.ravel()] * level.cell_size
    if (strays := gaps > _STRAY_BODIES * level.body.height).any():
        worst = (
            f"{level.axes.place(positions[gaps.argmax()])} is {readable(gaps.max())} from the nearest place to stand"
        )
        if strays.mean() > 0.5:
            raise InputError(f"most of the walk is off the level ({worst}); check its axes and units")
        notes.append(
            about(
                "walk", f"For {strays.sum()} seconds the walk is off the ground, and the nearest view is used: {worst}."
            )
        )
    return {key: values[cell_of.ravel()].astype(float) for key, values in measure(level, eyes, sight, jobs).items()}


def _smoothed(values: Array, seconds: int) -> Array:
    """A running mean, so that passing one post does not break a trend."""
    padded = np.pad(values, (seconds // 2, (seconds - 1) // 2), mode="edge")
    return np.asarray(np.lib.stride_tricks.sliding_window_view(padded, seconds).mean(axis=1))


# The measures


def _measure(measurer: Measurer) -> Measured:
    subject = measurer.subject
    if reason := why_unfinishable(subject):
        return Measured({}, subject.space.notes, reason)
    walks, settings = (
        measurer.once(walks_of),
        PacingSettings([measurer.settings.pattern or ""], radius=measurer.settings.radius),
    )
    paced = [_pace(subject, _walk_of(run), settings, measurer.jobs) for run in walks.runs]
    matches = [one.matches[0][1] for one in paced]
    progress = [1.0 if match.matched else match.steps_met / (match.steps + 1) for match in matches]
    values = {"matches": sum(match.matched for match in matches), "progress": float(np.mean(progress))}
    return Measured(values, [*walks.notes, *paced[0].notes])


MEASURES = [
    MeasureGroup(
        "patterns",
        "level",
        {
            "matches": "How many of an agent's runs match the pattern.",
            "progress": "1 for a match, and otherwise more for each step of the pattern that is met.",
        },
        _measure,
        needs_pattern=True,
    )
]


# The text and the report


def _text(result: Pacing) -> Iterator[Line]:
    yield f"{result.trace.name} in {result.level.name}: {result.trace.seconds:.0f} s"
    for pattern, match in result.matches:
        yield f"{'yes' if match.matched else 'no '}  {pattern.text}: {match.explanation}"
    if not result.matches:
        yield f"Signals: {', '.join(result.trace.signals)}"
    header, rows = _combat_table(result)
    if len(header) > 2:
        yield ""
        yield from table_lines(header, rows)


def _combat_table(result: Pacing) -> tuple[list[str], list[list[Any]]]:
    traces = result.levels or {result.level.name: result.trace}
    summaries = [fights.summary_of(trace.signals) for trace in traces.values()]
    header = ["Level", "Seconds", *(key.replace("_", " ").capitalize() for key in summaries[0])]
    rows = zip(traces.items(), summaries, strict=True)
    return header, [[name, round(trace.seconds), *map(round, one.values())] for (name, trace), one in rows]


def _write_report(report: Report, result: Pacing, settings: Mapping[str, Any]) -> Path:
    trace = result.trace
    report.csv(
        "signals.csv",
        {"time": trace.times, **dict(zip("xyz", result.level.axes.outward(trace.positions).T, strict=True))}
        | trace.signals_in(result.level.axes),
    )
    matched = {"Patterns matched": f"{sum(match.matched for _, match in result.matches)} of {len(result.matches)}"}
    report.facts({"Seconds": round(trace.seconds), "Distance": trace.length} | (matched if result.matches else {}))
    report.notes(result.notes)
    if result.matches:
        rows = [(pattern.text, match.matched, match.explanation) for pattern, match in result.matches]
        report.table(rows, ["Pattern", "Matched", "Where"])
    walked = result.space, result.walk or trace, trace, _spans(result, [ROOM])
    report.picture(
        "route.png",
        route_picture(*walked, VIEW, METRICS[VIEW].title),
        "The route, coloured by how far one sees. Labels are seconds.",
    )
    if fights.THREAT in trace.signals:
        caption = "The route, coloured by the threat in view, with all the level's enemies and supplies."
        report.picture("threat.png", route_picture(*walked, fights.THREAT, "Threat in view"), caption)
    report.picture("pacing.png", _timelines(result), "Each signal along the route. The seconds that match are yellow.")
    header, totals = _combat_table(result)
    if len(header) > 2:
        report.heading("Enemies and supplies")
        report.text("These are counts of what the walk meets, and not feelings.")
        if result.level.combat:
            report.text("Threat is the enemies' hit points, and ammunition is the damage that it can deal.")
        if result.levels:
            report.csv("levels.csv", totals, header)
            caption = "Each map by its seconds, from a new game's ammunition. Orange is a shortage. Scales are shared."
            report.picture("maps.png", maps_picture(result.levels), caption)
        report.table(totals, header)
    return report.finish("pacing", f"The pacing of {trace.name} in {result.level.name}", settings)


def _spans(result: Pacing, signals: Iterable[str]) -> list[tuple[int, int]]:
    """The seconds that match, for the patterns that name any of these signals."""
    fitting = [match for pattern, match in result.matches if match.matched and set(signals) & {*pattern.sources, ROOM}]
    return [span for match in fitting for span in match.spans]


def _timelines(result: Pacing) -> bytes:
    signals = result.trace.signals
    named = [name for pattern, _ in result.matches for name in pattern.sources if name in signals]
    bands = [name for name, values in signals.items() if values.dtype == np.bool_ or name == ROOM]
    counts = [name for name in _FIGHTS_DRAWN if name in signals]
    trends = [name for name in dict.fromkeys([*named, *counts, VIEW, "area", NOVELTY]) if name not in bands]
    titles = {name: name.replace("_", "\n") for name in counts} | {VIEW: f"The view\n({VIEW})"}
    rows = [Timeline([name], titles.get(name, name), name in named, _spans(result, [name])) for name in trends]
    events = Timeline(bands, "", False, _spans(result, set(bands) - {ROOM}))
    return timelines_picture(result.trace, rows, events)


COMMANDS = [Command(pacing, _text, html=preview(lambda report, result: _write_report(report, result, {})))]
