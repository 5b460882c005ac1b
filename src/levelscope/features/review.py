"""Review: what is wrong with a level of any kind, and where.

The lenses take long to import, so each is imported only for the kinds of level that use it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from levelscope.examples import example_path
from levelscope.features import findings as told
from levelscope.features.pack import files_of_pack, pack, show_pack
from levelscope.features.puzzles import GameName, Seconds, has_own_game, playable
from levelscope.features.subject import LevelOptions, Source, Subject, open_subject
from levelscope.lenses.puzzle.design import Mechanics, Trimming, trim_puzzle, try_mechanics
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.outcome import MAX_STATES_PER_EDIT, Limits
from levelscope.model.finding import FACT, FAULT, SEVERITIES, UNKNOWN, WARNING, Finding
from levelscope.model.objects import END, LANDMARK
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.puzzle_marks import Mark
from levelscope.report.puzzle_report import show_solution
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import name_of
from levelscope.runtime.options import Command, Line, Out, Workers
from levelscope.runtime.pool import Jobs, worker_count
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted

if TYPE_CHECKING:
    from levelscope.features.viewshed import Viewshed

_SECONDS = 10.0  # for each search
_MOST_LANDMARKS = 12
_MOST_STATES_TRIMMED = 100_000
_COLOURS = {FAULT: "#d6293e", UNKNOWN: "#7b2cbf", WARNING: "#d97a00", FACT: "#5a6377"}
_TERMINAL_COLOURS = {FAULT: "red", UNKNOWN: "magenta", WARNING: "yellow"}


class _Pictures(NamedTuple):
    """What a kind of level adds to a report: its map, with labelled findings, and then its lenses' detail."""

    overview: Callable[[Report, Sequence[tuple[str, Finding]]], None]
    detail: Callable[[Report], None]


@dataclass(frozen=True, eq=False)
class Review(Brief):
    """The answer of `review`. The `findings` are what may be wrong, worst first. The `facts` are only what is so.

    Each has a `severity`, a `kind`, a `message`, its place `at`, the `paths` of its things in the editor, and `why`.
    """

    name: str
    findings: list[Finding]
    facts: list[Finding]
    notes: list[str]
    pictures: _Pictures = field(repr=False)
    report: Path | None = None

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == FAULT]

    @property
    def headline(self) -> str:
        severities = [finding.severity for finding in self.findings]
        counts = [counted(severities.count(one), one) for one in (FAULT, UNKNOWN, WARNING) if one in severities]
        return ", ".join(counts) or "no fault was found"

    def to_json(self) -> dict[str, Any]:
        findings, facts = ([one.to_json() for one in some] for some in (self.findings, self.facts))
        return {"findings": findings, "facts": facts, "notes": self.notes, "report": self.report and str(self.report)}


@public
def review(
    level: Source,
    *,
    game: GameName = None,
    time_limit: Seconds = _SECONDS,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[LevelOptions],
) -> Review:
    """Say what is wrong with a world, a puzzle, a pack of puzzles or a dungeon, and where.

    Args:
        level: Any level's file or folder, `FILE#ENTRY` or `example:NAME`. From Python, also a level in memory.
        game: For a puzzle, your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        time_limit: For a puzzle, give up on each search after this many seconds.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads.
        **options: How the level is read and played. See `LevelOptions`.

    Returns:
        A Review, with its `findings`, worst first, and its `facts`.

    Raises:
        InputError: The level cannot be read, or has no ground for the body to walk on.

    Example:
        >>> levelscope.review("example:cellar").headline
        '1 warning'
    """
    settings: dict[str, Any] = {"time_limit": time_limit}
    if isinstance(level, str | Path) and (files := files_of_pack(level, game)):
        report = open_report(out, files)
        found = pack(level, game=game, time_limit=time_limit, jobs=jobs)
        pictures = _Pictures(lambda report, _labels: show_pack(report, found), lambda _report: None)
        result = _sorted(name_of(example_path(level)), told.pack_findings(found), found.notes, pictures)
    else:
        subject = open_subject(level, options, game=game)
        report = open_report(out, subject.files)
        result = _review_puzzle(subject, time_limit, jobs) if subject.puzzle else review_world(subject, jobs)
        settings = settings if subject.puzzle else {"body": subject.level.body.to_json()}
    return replace(result, report=_write_report(report, result, settings)) if report else result


def _sorted(name: str, found: Iterable[Finding], notes: Iterable[str], pictures: _Pictures) -> Review:
    found = sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))
    findings, facts = ([one for one in found if (one.severity == FACT) == is_fact] for is_fact in (False, True))
    return Review(name, findings, facts, list(notes), pictures)


def review_world(subject: Subject, jobs: Jobs = None) -> Review:
    from levelscope.features.access import access_of, show_route
    from levelscope.features.layout import show_layout, survey_layout
    from levelscope.features.viewshed import show_viewshed, viewshed_of
    from levelscope.lenses.layout.viewshed import target_named

    with naming(subject.level.path or subject.name):
        access, space, level = subject.once(access_of), subject.space, subject.level
        found, layout, end = list(told.access_findings(access)), None, None
        if not level.why_groundless:
            layout = subject.once(survey_layout, worker_count(jobs))
            end = None if space.end is None else viewshed_of(subject, target_named(space, END))
            found += [*told.sight_findings(end, _landmarks(subject)), *told.layout_findings(layout)]
            if (left := sum(LANDMARK in thing.tags for thing in level.objects) - _MOST_LANDMARKS) > 0:
                words = (
                    f"Whether {counted(left, 'landmark')} can be seen is unknown, as only the {_MOST_LANDMARKS} tallest"
                )
                found.append(Finding(UNKNOWN, "landmark", f"{words} are checked. `viewshed` checks any one."))
    if subject.dungeon and access.end_is_reachable:
        from levelscope.features.playtest import playtest
        from levelscope.lenses.dungeon.footing import why_unplayable

        if why := why_unplayable(subject.dungeon):
            found.append(Finding(FAULT, "play", f"It cannot be played: {why}.", access.start))
        else:
            found += told.playtest_findings(playtest(subject.dungeon))

    said = {finding.message for finding in found}
    notes = [note for note in space.notes if note not in said]

    def detail(report: Report) -> None:
        show_route(report, access)
        if end and access.play:
            report.heading("Sight of the end")
            show_viewshed(report, end)
        if layout and not layout.ways.why_unknown:
            report.heading("The layout")
            show_layout(report, layout, [])
        if facts := level.understanding.facts:
            report.heading("What was understood, and from where")
            report.table([(one.subject, one.says, one.origin) for one in facts], ["Thing", "Taken as", "Source"])

    return _sorted(level.name, found, notes, _Pictures(lambda *given: _show_world(subject, *given), detail))


def _landmarks(subject: Subject) -> list["Viewshed"]:
    """The viewsheds of the tallest."""
    from levelscope.features.viewshed import viewshed_of
    from levelscope.lenses.layout.viewshed import target_of

    things, space = subject.level.objects, subject.space
    numbers = [number for number, thing in enumerate(things) if LANDMARK in thing.tags]
    numbers = sorted(numbers, key=lambda number: -things[number].size[1])[:_MOST_LANDMARKS]
    return [viewshed_of(subject, target_of(space, [one], f"the landmark {things[one].name}")) for one in numbers]


def _show_world(subject: Subject, report: Report, labelled: Sequence[tuple[str, Finding]]) -> None:
    from levelscope.features.access import access_of
    from levelscope.report.figures import png, styled
    from levelscope.report.maps import (
        add_colour_keys,
        add_key,
        add_legend,
        draw_badges,
        draw_ends,
        draw_labels,
        draw_route,
        draw_storey,
        map_panels,
    )
    from levelscope.space.storeys import framed, storeys_of

    space, access, taken = subject.space, subject.once(access_of), subject.level.axes.taken
    badges = [(text, taken(one.at), _COLOURS[one.severity]) for text, one in labelled if one.at]
    steps = [(str(number), taken(step.at)) for number, step in enumerate(access.route[:-1], 1)]
    end = space.position(space.walk_end) if space.is_finished else space.level.end
    storeys = storeys_of(space, access.states >= 0 if subject.level.axes.tile or not space.is_finished else None)
    places = [*space.bounds, *(at for _, at, _ in badges), *([end] if end else [])]
    storeys = framed(storeys, places, 2 * space.body.height + space.body.jump_height)
    with styled():
        figure, panels = map_panels(storeys[0].plan, len(storeys))
        for axes, storey in zip(panels, storeys, strict=True):
            draw_storey(axes, storey)
            if access.play:
                draw_route(axes, storey, access.play.walk, access.play.flights)
            draw_labels(axes, storey, steps, 7)
            draw_badges(axes, storey, [badge for badge in badges if badge[0].isalpha()])
            draw_ends(axes, storey, space.position(space.start), end)
            draw_badges(axes, storey, [badge for badge in badges if badge[0].isdigit()])
            add_colour_keys(axes, storey)
        for severity in dict.fromkeys(one.severity for _, one in reversed(labelled) if one.at):
            add_key(panels[-1], severity.capitalize(), _COLOURS[severity])
        add_legend(panels)
        caption = "Discs are findings and facts, and small numbers are the route's steps. S is the start and E the end."
        report.picture("review.png", png(figure), caption)


def examine_puzzle(puzzle: Puzzle, limits: Limits, jobs: Jobs = None) -> tuple[Mechanics, Trimming | None]:
    """The searches behind a puzzle's review. Only a level that is quick to solve is trimmed."""
    found = try_mechanics(puzzle, limits, worker_count(jobs))
    if not found.solution.length or found.solution.states > _MOST_STATES_TRIMMED:
        return found, None
    try:
        return found, trim_puzzle(puzzle, replace(limits.share(0.1), states=MAX_STATES_PER_EDIT), jobs)
    except InputError:  # It could not be solved again in a tenth of the time.
        return found, None


def _review_puzzle(subject: Subject, seconds: float | None, jobs: Jobs) -> Review:
    assert subject.puzzle is not None
    puzzle = playable(subject.puzzle)
    found, trimming = examine_puzzle(puzzle, Limits(seconds=seconds), jobs)
    solution = found.solution

    def overview(report: Report, labelled: Sequence[tuple[str, Finding]]) -> None:
        from levelscope.report.puzzle_pictures import level_png

        marks = dict.fromkeys(trimming.together if trimming else (), Mark("-", "plain"))
        marks |= {(int(one.at[0]), int(one.at[1])): Mark(text, "longer") for text, one in labelled if one.at}
        key = [(Mark("-", "plain"), "can go")] if marks else []
        report.picture("review.png", level_png(puzzle, solution.summary(), marks, key), "The level as it begins.")

    def detail(report: Report) -> None:
        if solution.is_solvable:
            report.heading("A solution")
            show_solution(report, solution, "solution")

    notes = list(found.notes)
    if solution.length and trimming is None:
        notes.append("Which of its tiles can go is unknown, as it takes too long to solve.")
    return _sorted(puzzle.name, told.puzzle_findings(found, trimming), notes, _Pictures(overview, detail))


# The text and the report


def _text(result: Review) -> Iterator[Line]:
    yield f"{result.name}: {result.headline}"
    for number, finding in enumerate(result.findings, 1):
        severity = (finding.severity.capitalize(), _TERMINAL_COLOURS[finding.severity])
        yield [(f"{number:3}. ", None), severity, (". " + finding.message, None)]
        if finding.why:
            yield f"     Why: {finding.why}"
    if result.facts:
        yield "\nFacts"
        yield from ("  " + fact.message for fact in result.facts)


def _write_report(report: Report, result: Review, settings: dict[str, Any]) -> Path:
    findings = [(str(number), finding) for number, finding in enumerate(result.findings, 1)]
    facts = [(chr(ord("a") + number), fact) for number, fact in enumerate(result.facts)]
    report.json("result.json", result.to_json())
    report.heading(result.headline.capitalize())
    if findings:
        rows = [(label, one.severity.capitalize(), one.message, one.why) for label, one in findings]
        report.table(rows, ["Label", "Severity", "Finding", "Why we think so"])
    result.pictures.overview(report, [*facts, *findings])
    if facts:
        report.heading("Facts")
        report.table([(label if one.at else "", one.message) for label, one in facts], ["Label", "Fact"])
    report.notes(result.notes)
    result.pictures.detail(report)
    return report.finish("review", f"A review of {result.name}", settings)


COMMANDS = [
    Command(
        review,
        _text,
        on_cluster=False,
        runs_python=has_own_game,
        html=preview(lambda report, result: _write_report(report, result, {})),
    )
]
