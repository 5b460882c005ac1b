"""Review: what is wrong with a level of any kind, and where."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

from levelscope.examples import example_path
from levelscope.features.pack import files_of_pack, pack
from levelscope.features.puzzles import GameName, OwnMoves, Seconds, has_own_game
from levelscope.features.review_sections import SECTIONS, PackSection, PuzzleSection, Section
from levelscope.features.subject import LevelOptions, Source, Subject, open_subject
from levelscope.model.finding import FACT, FAULT, SEVERITIES, UNKNOWN, WARNING, Finding
from levelscope.report.folder import Report, open_report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.files import name_of
from levelscope.runtime.options import Command, Line, Out, Workers
from levelscope.runtime.pool import Jobs
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted

_SECONDS = 10.0  # for each search
_TERMINAL_COLOURS = {FAULT: "red", UNKNOWN: "magenta", WARNING: "yellow"}


@dataclass(frozen=True, eq=False)
class Review(Brief):
    """The answer of `review`. The `findings` are what may be wrong, worst first. The `facts` are only what is so.

    Each has a `severity`, a `kind`, a `message`, its place `at`, the `paths` of its things in the editor, and `why`.
    """

    name: str
    findings: list[Finding]
    facts: list[Finding]
    notes: list[str]
    sections: list[Section] = field(repr=False)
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
        details = {key: value for section in self.sections for key, value in section.to_json().items()}
        ending = {"notes": self.notes, "report": self.report and str(self.report)}
        return {"findings": findings, "facts": facts} | details | ending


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
    """Say what is wrong with a world, a puzzle, a pack of puzzles or a dungeon, and where.

    Args:
        level: Any level's file or folder, `FILE#ENTRY` or `example:NAME`. From Python, also a level in memory.
        game: For a puzzle, your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        moves: For one puzzle, your own solution, to look for among the different ways: RRUL.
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
    if moves is not None:
        subject = open_subject(level, options, game=game, kinds=("puzzle",))
        assert subject.puzzle is not None
        report = open_report(out, subject.files)
        result = _gathered(subject.puzzle.name, [PuzzleSection(subject, time_limit, jobs, moves)])
    elif isinstance(level, str | Path) and (files := files_of_pack(level, game)):
        report, found = open_report(out, files), pack(level, game=game, time_limit=time_limit, jobs=jobs)
        result = _gathered(name_of(example_path(level)), [PackSection(found, time_limit)])
    else:
        subject = open_subject(level, options, game=game)
        report, result = open_report(out, subject.files), review_of(subject, jobs, time_limit)
    return replace(result, report=_write_report(report, result)) if report else result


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


def _text(result: Review) -> Iterator[Line]:
    yield f"{result.name}: {result.headline}"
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


def _write_report(report: Report, result: Review) -> Path:
    findings = [(str(number), finding) for number, finding in enumerate(result.findings, 1)]
    facts = [(chr(ord("a") + number), fact) for number, fact in enumerate(result.facts)]
    report.json("result.json", result.to_json())
    report.heading(result.headline.capitalize())
    if findings:
        rows = [(label, one.severity.capitalize(), one.message, one.why) for label, one in findings]
        report.table(rows, ["Label", "Severity", "Finding", "Why we think so"])
    for section in result.sections:
        section.show_map(report, [*facts, *findings])
    if facts:
        report.heading("Facts")
        report.table([(label if one.at else "", one.message) for label, one in facts], ["Label", "Fact"])
    report.notes(result.notes)
    settings: dict[str, Any] = {}
    for section in result.sections:
        section.show_detail(report)
        settings |= section.settings
    return report.finish("review", f"A review of {result.name}", settings)


COMMANDS = [Command(review, _text, on_cluster=False, runs_python=has_own_game, html=preview(_write_report))]
