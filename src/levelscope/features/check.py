"""Holds levels to the rules of a levelscope.toml, as a game's CI does. Unchanged levels cost only a hash."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack

from levelscope.features import measures
from levelscope.features.measures import Measurer, MeasureSettings, Value
from levelscope.features.projects import levels_of
from levelscope.features.subject import (
    LevelOptions,
    Subject,
    entries_of,
    kind_of,
    open_subject,
    project_file_of,
    split_entry,
)
from levelscope.formats.settings.checks import Bounds, Rule, read_checks, settings_in
from levelscope.formats.settings.markup import PROJECT_FILE, side_file_of
from levelscope.formats.settings.toml import validated
from levelscope.formats.text import read_versioned
from levelscope.lenses.puzzle.registry import Collection, open_collection
from levelscope.report.folder import Report, preview
from levelscope.report.verdicts import Verdict, annotation, junit, markdown, rows_of
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import AskedError, InputError, naming, unknown
from levelscope.runtime.files import STATE_FOLDER, PathLike, digest_of, encoded, package_digest, write_atomically
from levelscope.runtime.notes import from_record, to_record
from levelscope.runtime.options import Command, Line, Out, Workers
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import notify, task
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import gathered_notes, readable

CACHE_FORMAT, CACHE_VERSION = "levelscope check cache", 1
_PLACES_NAMED = 10
_USUAL_RULE = Rule.model_validate({"end_reachable": True, "soft_locks": 0})


@dataclass(frozen=True)
class Checked(Brief):
    """The verdicts of a check, and how many levels were `computed` and how many `reused` from an earlier one."""

    verdicts: list[Verdict]
    computed: int
    reused: int
    notes: list[str]
    report: Path | None = None
    folder: Path = field(default=Path(), repr=False)  # The levels are named from here.

    def __bool__(self) -> bool:
        return self.passed

    @property
    def passed(self) -> bool:
        return all(verdict.status == "passed" for verdict in self.verdicts)

    def count(self, status: str) -> int:
        return sum(verdict.status == status for verdict in self.verdicts)

    def summary(self) -> str:
        errors = f", {self.count('error')} could not be measured" if self.count("error") else ""
        return f"{self.count('passed')} passed, {self.count('failed')} failed{errors}"

    def to_json(self) -> dict[str, Any]:
        checks = {"passed": self.passed, "checks": [verdict._asdict() for verdict in self.verdicts]}
        counts = {"computed": self.computed, "reused": self.reused}
        return checks | counts | {"notes": self.notes, "report": self.report and str(self.report)}


class Findings(NamedTuple):
    """What measuring one level gave. It is what the cache remembers."""

    values: dict[str, Value]
    why_no_value: dict[str, str]
    notes: list[str]
    places: dict[str, list[str]]

    def to_json(self) -> list[Any]:
        reasons = {name: to_record(reason) for name, reason in self.why_no_value.items()}
        return [self.values, reasons, [to_record(note) for note in self.notes], self.places]

    @classmethod
    def from_json(cls, content: list[Any]) -> "Findings":
        values, reasons, notes, places = content
        reasons = {name: from_record(reason) for name, reason in reasons.items()}
        return cls(values, reasons, [from_record(note) for note in notes], places)


@dataclass(eq=False)
class Case:
    """One level under one rule."""

    name: str
    path: Path
    game: str | None
    settings: MeasureSettings
    bounds: dict[str, Bounds]
    rule: str  # Words for the rule, to put in front of an error in it.
    entry: int | None = None  # In a collection of levels.
    findings: Findings | None = None
    error: str | None = None

    @property
    def key(self) -> list[Any]:
        return [self.name, self.game, asdict(self.settings), sorted(self.bounds)]

    @property
    def runs_python(self) -> bool:
        """Such a case is measured each time, as nothing can tell what a user's own game reads."""
        return ".py" in (self.game or "")

    def verdicts(self) -> Iterator[Verdict]:
        needs = {_needs(mechanic): Bounds(min=1, max=1, flag=True) for mechanic in self.settings.needs}
        for measure, bounds in (self.bounds | needs).items():
            if self.findings is None:
                yield Verdict(self.name, measure, str(bounds), None, "error", str(self.error))
                continue
            value = self.findings.values[measure]
            found = (
                "has no value, as " + self.findings.why_no_value[measure] if value is None else f"is {readable(value)}"
            )
            status: Literal["passed", "failed"] = "passed" if bounds.holds(value) else "failed"
            message = f"{measure} " + found + f"; expected {bounds}"
            if places := self.findings.places[measure] if status == "failed" else []:
                more = f"; and {len(places) - _PLACES_NAMED:,} more" if len(places) > _PLACES_NAMED else ""
                message += f". Where: {'; '.join(places[:_PLACES_NAMED])}{more}"
            yield Verdict(self.name, measure, str(bounds), value, status, message, places)


class ResultCache:
    """What earlier checks found, with the hashes of the files that each finding came from."""

    def __init__(self, path: Path, root: Path, fresh: bool, options: Mapping[str, Any]) -> None:
        self._path, self._root, self._options = path, root.resolve(), options
        self._old, self._kept = dict[str, Any](), dict[str, Any]()
        self._stamps: dict[Path, str | None] = {}
        with suppress(InputError):  # A missing or damaged cache only costs time.
            self._old = {} if fresh else read_versioned(path, CACHE_FORMAT, CACHE_VERSION)

    def recall(self, key: list[Any]) -> Any:
        """What was kept under this key, or None if any of its files has changed."""
        digest = self._digest(key)
        entry = self._kept.get(digest) or self._old.get(digest, {})
        with suppress(KeyError, TypeError, AttributeError):
            if all(self._stamp(self._root / name) == old for name, old in entry["files"].items()):
                self._kept[digest] = entry
                return entry["found"]
        return None

    def stamps(self, files: list[Path]) -> dict[str, str | None]:
        """Links are not resolved, so that one which is pointed elsewhere counts as a change."""
        names = [self._from_root(file.absolute()) for file in files]
        return {name.as_posix(): self._stamp(self._root / name) for name in names}

    def _from_root(self, path: Path) -> Path:
        return path.relative_to(self._root) if path.is_relative_to(self._root) else path

    def keep(self, key: list[Any], found: Any, stamps: dict[str, str | None]) -> None:
        self._kept[self._digest(key)] = {"files": stamps, "found": found}

    def save(self) -> None:
        try:
            content = {"format": CACHE_FORMAT, "format_version": CACHE_VERSION}
            write_atomically(self._path, json.dumps(content | self._kept))
        except InputError as error:
            notify(f"The measures could not be remembered: {error}")

    def _digest(self, key: list[Any]) -> str:
        return hashlib.sha256(json.dumps([package_digest(), self._options, *key], default=str).encode()).hexdigest()

    def _stamp(self, path: Path) -> str | None:
        """Of a file's content, a folder's listing or a pattern's matches, and of where any link on the way leads."""
        if path not in self._stamps:
            if path.name == PROJECT_FILE and path.is_file():
                content = settings_in(path)
            elif path.is_file():
                content = [digest_of(path)]
            else:
                found = path.iterdir() if path.is_dir() else path.parent.glob(path.name) if "*" in path.name else ()
                content = sorted(one.name for one in found)
            described = repr([self._from_root(path.resolve()).as_posix(), *content])
            self._stamps[path] = hashlib.sha256(encoded(described)).hexdigest() if content else None
        return self._stamps[path]


@public
def check(
    config: PathLike = ".",
    *,
    fresh: bool = False,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[LevelOptions],
) -> Checked:
    """Hold levels to the rules of a levelscope.toml, and write junit.xml, summary.md and report.html.

    Args:
        config: A levelscope.toml, or a project's folder. With no rules, levels must finish and have no soft lock.
        fresh: Measure unchanged levels again too.
        out: A folder for the three files. By default it is .levelscope/check beside the rules.
        jobs: A number of threads, or any executor.
        **options: How every level is read and played. See `LevelOptions`.

    Returns:
        A Checked, with the `verdicts` and whether they all `passed`. A level that cannot be read is a verdict too.

    Raises:
        InputError: The rules themselves are faulty.

    Example:
        >>> from pathlib import Path
        >>> _ = levelscope.Scene(20, 20, start=(2, 2), end=(18, 18)).save("yard.scene")
        >>> _ = Path("levelscope.toml").write_text("check = [{ levels = 'yard.scene', pits = 0 }]")
        >>> levelscope.check().passed
        True
    """
    path = Path(config, PROJECT_FILE) if Path(config).is_dir() else Path(config)
    own_levels = lru_cache(partial(levels_of, path.parent))
    is_bare_project = Path(config).is_dir() and not path.exists() and own_levels()
    rules, state = (() if is_bare_project else read_checks(path).check) or [_USUAL_RULE], path.parent / STATE_FOLDER
    cache = ResultCache(state / f"cache/{path.stem}.json", path.parent, fresh, options)
    cases: list[Case] = []
    for number, rule in enumerate(rules, 1):
        with naming(words := f"{path}: check {number}"):
            cases += _cases_of(rule, words, path.parent, [] if rule.levels else own_levels(), cache)
    for case in cases:
        with suppress(TypeError):  # Nothing is remembered of it.
            case.findings = Findings.from_json(cache.recall(case.key))
    stale = [case for case in cases if not case.error and not case.findings]
    reused = sum(case.findings is not None for case in cases)
    for case in stale:  # Only now are the lenses loaded, which is slow.
        with naming(case.rule):
            _require_sound(case)
    report = Report(Path(out) if out else state / "check", [] if is_bare_project else [path])
    try:
        _measure_all(stale, cache, options, jobs)
    finally:
        cache.save()
    verdicts = [verdict for case in cases for verdict in case.verdicts()]
    notes = gathered_notes((case.name, case.findings.notes) for case in cases if case.findings)
    result = Checked(verdicts, len(stale), reused, notes, folder=path.parent)
    return replace(result, report=_write_report(report, path, result))


def _cases_of(rule: Rule, words: str, root: Path, own: list[tuple[Path, str]], cache: ResultCache) -> Iterator[Case]:
    """`own` are the project's levels, for a rule that names none."""
    bounds = {}
    for name, given in (rule.model_extra or {}).items():
        try:
            bounds[name] = validated(given, Bounds)
        except InputError as error:
            raise InputError(f"{name}: {error}") if measures.is_measure(name) else _unknown_key(name) from error
    if not bounds and not rule.needs and rule.pattern is None:
        raise InputError("it asks for nothing; add a measure, such as `solvable = true`")
    settings = MeasureSettings(
        rule.pattern,
        rule.seed,
        rule.agent,
        rule.runs,
        rule.sample,
        rule.radius,
        rule.max_states,
        rule.forbid,
        rule.needs,
    )
    game = str(root / rule.game) if rule.game and ".py" in rule.game else rule.game
    if not (rule.levels or own):
        raise InputError("no level was found in its folder; name some, as in `levels = 'levels/*.glb'`")
    for given in (
        one.replace("\\", "/")
        for one in rule.levels or dict.fromkeys(file.relative_to(root).as_posix() for file, _ in own)
    ):
        if Path(given).anchor or not given.strip("./"):
            raise InputError(f"{given!r} must be a level's path from the folder of this file")
        if any("**" in part != "**" for part in given.split("/")):
            raise InputError(f"in {given!r}, ** must stand for whole folders, as in levels/**/*.glb")
        is_one_level = split_entry(root / given)[0].exists()
        paths = [root / given] if is_one_level else sorted(root.glob(given))
        paths = [path for path in paths if not path.name.endswith(".levelscope.toml")]
        for path in paths:
            case = Case(path.relative_to(root).as_posix(), path, game, settings, bounds, words)
            count = _entry_count(case, cache)
            yield from (
                [replace(case, name=f"{case.name}#{n}", entry=n) for n in range(1, count + 1)] if count > 1 else [case]
            )
        if not paths:
            yield Case(given, root / given, game, settings, bounds, words, error="no such file")


def _entry_count(case: Case, cache: ResultCache) -> int:
    if not case.path.is_file() or case.runs_python:
        return 1
    key = ["entries", case.name, case.game]
    if not isinstance(count := cache.recall(key), int):
        stamps, count = cache.stamps([case.path]), 1
        with suppress(InputError, OSError):  # Opening it gives the error as its verdict.
            count = len(entries_of(case.path, case.game))
        cache.keep(key, count, stamps)
    return count


def _unknown_key(name: str) -> InputError:
    return unknown("key", name, [*measures.measure_names(), *Rule.model_fields])


def _require_sound(case: Case) -> None:
    for name in case.bounds:
        if not measures.is_measure(name):
            raise _unknown_key(name)
    groups = (group for group in measures.MEASURES if group.needs_pattern)
    if case.settings.pattern is not None and all(case.bounds.keys().isdisjoint(group.measures) for group in groups):
        raise InputError("it has a pattern, but does not say how many must match; add `matches = { min = 4 }`")


def _measure_all(cases: list[Case], cache: ResultCache, options: LevelOptions, jobs: Jobs) -> None:
    sent: list[tuple[Case, dict[str, str | None]]] = []
    collection_in = lru_cache(maxsize=1)(_collection_in)  # A file of puzzles is read once for all its levels.
    # One level gets all the threads. Many get one each.
    is_alone = len(cases) == 1 and not isinstance(jobs, Executor)

    def opened(case: Case) -> Subject:
        if case.entry and (collection := collection_in(case.path, case.game)):
            with naming(case.path):
                return open_subject(collection.puzzle(case.entry), options)
        return open_subject(case.path, options, game=case.game, entry=case.entry)

    def measurers(advance: Callable[[float], None]) -> Iterator[Measurer]:
        for case in cases:
            try:
                subject = opened(case)
                sent.append((case, cache.stamps(_deciding_files(case, subject))))
            except InputError as error:
                case.error = str(error)
                advance(1)
            else:
                subject = subject.in_memory() if isinstance(jobs, Executor) else subject
                yield Measurer(subject, case.settings, list(case.bounds), jobs if is_alone else 1)

    with task("Checking levels", len(cases)) as advance:
        for index, outcome in enumerate(map_batches(_findings, None, measurers(advance), jobs) if cases else ()):
            case, stamps = sent[index]
            if isinstance(outcome, AskedError):
                raise InputError(f"{case.name}: {outcome}")
            if isinstance(outcome, str):
                case.error = outcome
            else:
                case.findings = outcome
                if not case.runs_python:
                    cache.keep(case.key, outcome.to_json(), stamps)
            advance(1)


def _collection_in(path: Path, game: str | None) -> Collection | None:
    return open_collection(path, game) if game or kind_of(path) == "puzzle" else None


def _deciding_files(case: Case, subject: Subject) -> list[Path]:
    """All the files whose change, or arrival, could change a measure."""
    path = split_entry(case.path)[0]
    files = [path, *subject.files]
    if subject.offers("level"):
        files += [
            side_file_of(path),
            project_file_of(path),
            *(subject.world.sought if subject.world else ()),
            *{file.parent for file in subject.files if path.is_dir() and file.suffix == ".mca"},
        ]
        files += [extra for file in subject.files if file.suffix == ".mca" for extra in file.parent.glob("*.mcc")]
    return files


def _findings(_shared: None, measurer: Measurer) -> Findings | AskedError | str:
    try:
        values = {name: measurer.value(name) for name in measurer.names}
        needed = {_needs(mechanic): _is_needed(measurer, mechanic) for mechanic in measurer.settings.needs}
    except AskedError as error:
        return error
    except (InputError, MemoryError) as error:
        return str(error) or "it does not fit in memory"
    reasons = {name: measurer.measured(name).why_no_value for name, value in values.items() if value is None}
    places = {name: list(measurer.measured(name).places.get(name, ())) for name in values}
    places |= {name: [] for name in needed}
    reasons |= {name: "it is unsolvable, or a search reached max_states" for name in needed if needed[name] is None}
    return Findings(values | needed, reasons, measurer.notes, places)


def _needs(mechanic: str) -> str:
    return f"needs {mechanic}"


def _is_needed(measurer: Measurer, mechanic: str) -> bool | None:
    from levelscope.features.solve import solution_of  # Only now is the lens loaded.
    from levelscope.lenses.puzzle.design import is_needed
    from levelscope.lenses.puzzle.outcome import Limits

    if not measurer.subject.offers("puzzle"):
        raise AskedError(f"a {measurer.subject.kind} has no mechanics for `needs`")
    solution = solution_of(measurer)
    needed = is_needed(solution.puzzle, mechanic, Limits(measurer.settings.max_states))
    return needed if solution.is_solvable else None


# The text and the reports


def _text(result: Checked) -> Iterator[Line]:
    faults = [one for one in result.verdicts if one.status != "passed"]
    yield from measures.distinct(f"{one.status.upper()} {one.level}: " + one.message for one in faults)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        yield from (annotation(one, split_entry(result.folder / one.level)[0]) for one in faults)
    yield f"{result.summary()} ({result.computed} measured, {result.reused} unchanged)"


def _write_report(report: Report, config: Path, result: Checked) -> Path:
    report.file("junit.xml", junit(result.verdicts))
    report.file("summary.md", markdown(result.verdicts, result.summary(), result.notes))
    counts = {"Passed": "passed", "Failed": "failed", "Not measured": "error"}
    report.facts({title: result.count(status) for title, status in counts.items()})
    report.table(rows_of(result.verdicts), ["Result", "Level", "Measure", "Expected", "Found"])
    report.notes(result.notes)
    return report.finish("check", f"The checks of {config.resolve().parent.name}", {"config": str(config)})


COMMANDS = [
    Command(
        check,
        _text,
        html=preview(lambda report, result: _write_report(report, Path(), result)),
        fails=lambda result: not result.passed,
    )
]
