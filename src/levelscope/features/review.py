"""Review: what is wrong with a level of any kind, and where."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack, cast

from levelscope.examples import example_path
from levelscope.features.pack import files_of_pack, pack_within
from levelscope.features.projects import TooManyFilesError, levels_of, main_level_of
from levelscope.features.puzzles import GameName, OwnMoves, Seconds, has_own_game
from levelscope.features.review_sections import SECTIONS, PackSection, PuzzleSection, Section
from levelscope.features.subject import LevelOptions, Source, Subject, open_subject
from levelscope.model.finding import FACT, FAULT, SEVERITIES, UNKNOWN, WARNING, Finding
from levelscope.report.folder import Report, open_report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import name_of
from levelscope.runtime.notes import without
from levelscope.runtime.options import Command, Line, Out, Workers
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted, listed

_COLUMNS = "Level", "Finishable", "Findings"
_TALLIED = {  # For one level, and for more.
    "yes": ("can be finished", "can be finished"),
    "no": ("cannot be finished", "cannot be finished"),
    "unknown": ("is unknown", "are unknown"),
    "no end": ("has no end", "have no end"),
}
_SECONDS = 10.0  # For all the searches of a puzzle or a pack.
_TERMINAL_COLOURS = {FAULT: "red", UNKNOWN: "magenta", WARNING: "yellow"}


@dataclass(frozen=True, eq=False)
class Review(Brief):
    """The answer of `review`. The `findings` are what may be wrong, worst first. The `facts` are only what is so.

    Each has a `severity`, a `kind`, a `message`, its place `at`, the `paths` of its things in the editor, and `why`.
    For a project, or a file of several levels, `levels` has each level's `name`, `end_is_reachable` and `review`. The
    other fields are then those of its main scene, its first map or its whole world, if it has such a level.
    """

    name: str
    findings: list[Finding]
    facts: list[Finding]
    notes: list[str]
    sections: list[Section] = field(repr=False)
    report: Path | None = None
    levels: Sequence["LevelReview"] = ()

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
        details = {key: value for section in self.sections for key, value in section.to_json().items()}
        ending = {"notes": self.notes, "report": self.report and str(self.report)}
        details |= {"levels": [one.to_json() for one in self.levels]} if self.levels else {}
        return {"findings": findings, "facts": facts} | details | ending


class LevelReview(NamedTuple):
    """One level of a project. `end_is_reachable` is None where that is unknown, or the level has no end."""

    name: str
    end_is_reachable: bool | None
    review: Review

    @property
    def findings(self) -> list[Finding]:
        return self.review.findings

    @property
    def verdict(self) -> str:
        has_no_end = any(fact.kind == "end" for fact in self.review.facts)
        return {True: "yes", False: "no", None: "no end" if has_no_end else "unknown"}[self.end_is_reachable]

    def to_json(self) -> dict[str, Any]:
        own = {key: value for key, value in self.review.to_json().items() if key != "report"}
        return {"name": self.name, "end_is_reachable": self.end_is_reachable} | own


@public
def review(
    level: Source,
    *,
    game: GameName = None,
    moves: OwnMoves = None,
    time_limit: Seconds = _SECONDS,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[LevelOptions],
) -> Review:
    """Say what is wrong with a world, a whole project, a puzzle, a pack of puzzles or a dungeon, and where.

    Args:
        level: Any level's file or folder, `FILE#ENTRY` or `example:NAME`. From Python, also a level in memory.
        game: For a puzzle, your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        moves: For one puzzle, your own solution, to look for among the different ways: RRUL.
        time_limit: For a puzzle or a pack, stop after this many seconds in all. What is still open is unknown.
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
    if moves is not None:
        subject = open_subject(level, options, game=game, kinds=("puzzle",))
        assert subject.puzzle is not None
        report = open_report(out, subject.files)
        result = _gathered(subject.puzzle.name, [PuzzleSection(subject, time_limit, jobs, moves)])
    elif isinstance(level, str | Path) and (files := files_of_pack(level, game)):
        report, found = open_report(out, files), pack_within(level, game, time_limit, jobs)
        result = _gathered(name_of(example_path(level)), [PackSection(found, time_limit)])
    elif levels := _levels_meant(level, game, options):
        report = open_report(out, [file for file, _ in levels])
        result = _review_project(example_path(cast(str, level)), levels, options, jobs)
    else:
        subject = open_subject(level, options, game=game)
        report, result = open_report(out, subject.files), review_of(subject, jobs, time_limit)
    return replace(result, report=_write_report(report, result)) if report else result


def _levels_meant(level: Source, game: GameName, options: LevelOptions) -> list[tuple[Path, str]]:
    """A start, an end or an area is one level's, so with any of those the path stands for one level."""
    is_one = game or any(options.get(name) is not None for name in ("start", "end", "area"))
    if is_one or not isinstance(level, str | Path):
        return []
    try:
        return levels_of(example_path(level))
    except TooManyFilesError:
        raise
    except (ValueError, OSError):  # It may be no path. If it is one, opening it says best what is wrong.
        return []


def _review_project(path: Path, levels: list[tuple[Path, str]], options: LevelOptions, jobs: Jobs) -> Review:
    def reviewed(_shared: None, level: tuple[Path, str]) -> LevelReview:
        from levelscope.features.access import access_of

        file, entry = level
        name = "#".join(filter(None, (file.relative_to(path).as_posix() if file != path else "", entry)))
        try:
            subject = open_subject(f"{file}#{entry}" if entry else file, options)
            found = review_of(subject, 1)
            return LevelReview(name, subject.once(access_of).end_is_reachable, found)
        except InputError as error:
            why = "It could not be measured: " + without(str(error), f"{file}: ") + "."
            return LevelReview(name, None, _gathered(name, [Section([Finding(UNKNOWN, "reading", why)])]))

    each = []
    with task("Reviewing levels", len(levels)) as advance:
        for one in map_batches(reviewed, None, levels, jobs):
            each.append(one)
            advance(1)
    try:
        main = main_level_of(path, levels)
        whole = review_of(open_subject(path, options), jobs) if main is None else each[main].review
    except InputError:  # It has no level of its own, as when its main scene is a menu.
        found = [own._replace(message=f"{one.name}: " + own.message) for one in each for own in one.findings]
        whole = _gathered("", [Section(found)])
    return replace(whole, name=name_of(path), levels=each)


def review_of(subject: Subject, jobs: Jobs = None, seconds: float | None = _SECONDS) -> Review:
    sections = [examine(subject, seconds, jobs) for needs, examine in SECTIONS.items() if subject.offers(needs)]
    return _gathered(subject.puzzle.name if subject.puzzle else subject.level.name, sections)


def _gathered(name: str, sections: list[Section]) -> Review:
    found = sorted(
        (one for section in sections for one in section.found), key=lambda one: SEVERITIES.index(one.severity)
    )
    findings, facts = [one for one in found if one.severity != FACT], [one for one in found if one.severity == FACT]
    return Review(name, findings, facts, [note for section in sections for note in section.notes], sections)


# The text and the report


def _rows(result: Review) -> list[tuple[str, str, str]]:
    return [(one.name, one.verdict, one.review.headline) for one in result.levels]


def _tally(result: Review) -> str:
    counts, levels = Counter(one.verdict for one in result.levels), counted(len(result.levels), "level")
    if counts["yes"]:
        del counts["no"]  # They are the rest.
    clauses = [(counts[verdict], words[counts[verdict] > 1]) for verdict, words in _TALLIED.items() if counts[verdict]]
    (count, words), *others = clauses
    return listed([f"{count} of {levels} {words}", *(f"{count} {words}" for count, words in others)], len(clauses))


def _text(result: Review) -> Iterator[Line]:
    if not result.levels:
        yield from _level_text(result, result.name)
        return
    yield f"{result.name}: {_tally(result)}\n"
    rows = [_COLUMNS, *_rows(result)]
    width = max(len(row[0]) for row in rows)
    yield from (f"  {name:{width}}  {verdict:{len(_COLUMNS[1])}}  {headline}" for name, verdict, headline in rows)
    for one in (one for one in result.levels if one.findings):
        yield ""
        yield from _level_text(replace(one.review, facts=[]), one.name)
    if learned := dict.fromkeys(
        fact.message for one in result.levels for fact in one.review.facts if fact.kind == "player"
    ):
        yield "\nLearned from its scripts"
        yield from ("  " + message for message in learned)


def _level_text(result: Review, name: str) -> Iterator[Line]:
    yield f"{name}: {result.headline}"
    for number, finding in enumerate(result.findings, 1):
        severity = (finding.severity.capitalize(), _TERMINAL_COLOURS[finding.severity])
        yield [(f"{number:3}. ", None), severity, (". " + finding.message, None)]
        if finding.why:
            yield f"     Why: {finding.why}"
    for section in result.sections:
        yield from section.lines()
    if result.facts:
        yield "\nFacts"
        yield from ("  " + fact.message for fact in result.facts)


def _show_findings(report: Report, result: Review, picture: str) -> None:
    findings = [(str(number), finding) for number, finding in enumerate(result.findings, 1)]
    facts = [(chr(ord("a") + number), fact) for number, fact in enumerate(result.facts)]
    if findings:
        rows = [(label, one.severity.capitalize(), one.message, one.why) for label, one in findings]
        report.table(rows, ["Label", "Severity", "Finding", "Why we think so"])
    for section in result.sections:
        section.show_map(report, [*facts, *findings], picture)
    if facts:
        report.heading("Facts")
        report.table([(label if one.at else "", one.message) for label, one in facts], ["Label", "Fact"])
    report.notes(result.notes)


def _write_report(report: Report, result: Review) -> Path:
    report.json("result.json", result.to_json())
    report.heading((_tally(result) if result.levels else result.headline).capitalize())
    settings: dict[str, Any] = {}
    if result.levels:
        report.table(_rows(result), _COLUMNS)
        for number, one in enumerate(result.levels, 1):
            report.heading(f"{one.name}: {one.review.headline}")
            _show_findings(
                report, one.review, "review.png" if one.review.sections is result.sections else f"level-{number}.png"
            )
    else:
        _show_findings(report, result, "review.png")
        for section in result.sections:
            section.show_detail(report)
            settings |= section.settings
    return report.finish("review", f"A review of {result.name}", settings)


COMMANDS = [Command(review, _text, on_cluster=False, runs_python=has_own_game, html=preview(_write_report))]
