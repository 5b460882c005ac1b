"""Holds levels to the rules of a levelscope.toml. Measures are remembered, so unchanged levels cost only a hash."""

import hashlib
import json
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from levelscope import __version__
from levelscope.formats.checks import Bounds, Rule, read_checks
from levelscope.formats.puzzles import xsb
from levelscope.formats.settings import validated
from levelscope.formats.text import read_text, read_versioned
from levelscope.runtime.errors import InputError, naming, unknown
from levelscope.runtime.files import digest_of, write_atomically
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import notify, task
from levelscope.runtime.wording import readable
from levelscope.workflows.catalogue import MEASURES, AskedError, How, Value

CACHE_FORMAT, CACHE_VERSION = "levelscope check cache", 1
_COLLECTION_SUFFIXES = (".xsb", ".sok")


class Verdict(NamedTuple):
    level: str
    measure: str
    expected: str
    value: Value
    status: Literal["passed", "failed", "error"]
    message: str


@dataclass(frozen=True)
class Checked:
    verdicts: list[Verdict]
    computed: int
    reused: int
    report: Path | None = None

    @property
    def passed(self) -> bool:
        return all(verdict.status == "passed" for verdict in self.verdicts)

    def count(self, status: str) -> int:
        return sum(verdict.status == status for verdict in self.verdicts)

    def summary(self) -> str:
        errors = f", {self.count('error')} could not be measured" * bool(self.count("error"))
        return f"{self.count('passed')} passed, {self.count('failed')} failed{errors}"

    def to_json(self) -> dict[str, Any]:
        checks = {"passed": self.passed, "checks": [verdict._asdict() for verdict in self.verdicts]}
        return checks | {"computed": self.computed, "reused": self.reused, "report": self.report and str(self.report)}


@dataclass(eq=False)
class Case:
    """One level under one rule."""

    name: str
    path: Path
    game: str | None
    how: How
    bounds: dict[str, Bounds]
    values: dict[str, Value] = field(default_factory=dict)
    error: str | None = None
    number: int | None = None  # In a collection of levels.

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps([__version__, self.name, self.game, asdict(self.how)]).encode()).hexdigest()

    def verdicts(self) -> Iterator[Verdict]:
        for measure, bounds in self.bounds.items():
            value = self.values.get(measure)
            found = "has no value" if value is None else f"is {readable(value)}"
            if value is None and self.values.get("solvable", 0) is None:
                found = "is unknown, as the search reached max_states"
            status: Any = "error" if self.error else "passed" if bounds.holds(value) else "failed"
            message = self.error or f"{measure} {found}; expected {bounds}"
            yield Verdict(self.name, measure, str(bounds), value, status, message)


def cases_in(config: Path) -> list[Case]:
    cases, root = [], config.parent
    for number, rule in enumerate(read_checks(config).check, 1):
        with naming(f"{config}: check {number}"):
            bounds = _bounds_of(rule)
            how = How(rule.pattern, rule.seed, rule.agent, rule.runs, rule.sample, rule.radius, rule.max_states)
            for listed in (one.replace("\\", "/") for one in rule.levels):
                if Path(listed).anchor or not listed.strip("./"):
                    raise InputError(f"{listed!r} must be a level's path from the folder of this file")
                if any("**" in part != "**" for part in listed.split("/")):
                    raise InputError(f"in {listed!r}, ** must stand for whole folders, as in levels/**/*.glb")
                paths = [root / listed] if (root / listed).exists() else sorted(root.glob(listed))
                paths = [path for path in paths if not path.name.endswith(".levelscope.toml")]
                for path in paths:
                    for name, part in _levels_in(path, path.relative_to(root).as_posix(), rule.game):
                        cases.append(Case(name, path, rule.game, how, bounds, number=part))
                if not paths:
                    cases.append(Case(listed, root / listed, rule.game, how, bounds, error="no such file"))
    return cases


def _levels_in(path: Path, name: str, game: str | None) -> list[tuple[str, int | None]]:
    """The name and number of each level of a Sokoban collection, or else just the file's name."""
    if path.suffix.lower() in _COLLECTION_SUFFIXES and (game or "sokoban").lower() == "sokoban":
        with suppress(InputError):  # Opening it gives the error as its verdict.
            if (count := len(xsb.split(read_text(path)))) > 1:
                return [(f"{name}#{number}", number) for number in range(1, count + 1)]
    return [(name, None)]


def _bounds_of(rule: Rule) -> dict[str, Bounds]:
    bounds = {}
    for name, given in (rule.model_extra or {}).items():
        if name not in MEASURES:
            raise unknown("key", name, [*MEASURES, *Rule.model_fields])
        with naming(name):
            bounds[name] = validated(given, Bounds)
    if rule.pattern and not bounds.keys() & {"matches", "progress", "expected_share", "gain"}:
        raise InputError("it has a pattern, but does not say how many must match; add `matches = { min = 4 }`")
    if not bounds:
        raise InputError("it asks for nothing; add a measure, such as `solvable = true`")
    return bounds


class Memory:
    """Each case's measures, with the hashes of the files that they came from."""

    def __init__(self, path: Path, root: Path, fresh: bool) -> None:
        self._path, self._root, self._kept = path, root.resolve(), dict[str, Any]()
        self._old: dict[str, Any] = {}
        with suppress(InputError):  # A missing or damaged cache only costs time.
            self._old = {} if fresh else read_versioned(path, CACHE_FORMAT, CACHE_VERSION)

    def recall(self, case: Case) -> bool:
        entry = self._kept.get(case.key) or self._old.get(case.key)
        with suppress(KeyError, TypeError, AttributeError):
            if entry and all(self._stamp(self._root / name) == old for name, old in entry["files"].items()):
                self._kept[case.key], case.values = entry, dict(entry["values"])
        return case.values.keys() >= case.bounds.keys()

    def stamps(self, files: list[Path]) -> dict[str, str | None]:
        inside = [file.resolve() for file in files]
        names = [file.relative_to(self._root) if file.is_relative_to(self._root) else file for file in inside]
        return {name.as_posix(): self._stamp(self._root / name) for name in names}

    def keep(self, case: Case, stamps: dict[str, str | None]) -> None:
        earlier = self._kept.get(case.key, {}).get("values", {})
        self._kept[case.key] = {"files": stamps, "values": earlier | case.values}

    def save(self) -> None:
        try:
            content = {"format": CACHE_FORMAT, "format_version": CACHE_VERSION}
            write_atomically(self._path, json.dumps(content | self._kept))
        except InputError as error:
            notify(f"The measures could not be remembered: {error}")

    @staticmethod
    def _stamp(path: Path) -> str | None:
        """A folder's stamp is of its listing, so that a new region file counts as a change."""
        if path.is_dir():
            return hashlib.sha256(repr(sorted(one.name for one in path.iterdir())).encode()).hexdigest()
        return digest_of(path) if path.is_file() else None


def run_checks(
    cases: list[Case], memory: Memory, opened: Callable[[Case], tuple[Any, list[Path]]], jobs: Jobs
) -> Checked:
    """`opened` gives a case's subject, and the files that decide its measures, present or not."""
    stale = [case for case in cases if not case.error and not memory.recall(case)]
    sent: list[tuple[Case, dict[str, str | None]]] = []
    # One level gets all the threads. Many get one each.
    alone = len(stale) == 1 and not isinstance(jobs, Executor)

    def batches(advance: Callable[[float], None]) -> Iterator[tuple[Any, How, list[str]]]:
        for case in stale:
            try:
                subject, files = opened(case)
                sent.append((case, memory.stamps(files)))
            except InputError as error:
                case.error = str(error)
                advance(1)
            else:
                yield subject, case.how, list(case.bounds)

    try:
        with task("Checking levels", len(stale)) as advance:
            measured = map_batches(_measured, jobs if alone else 1, batches(advance), jobs) if stale else ()
            for index, outcome in enumerate(measured):
                case, stamps = sent[index]
                if isinstance(outcome, AskedError):
                    raise InputError(f"{case.name}: {outcome}")
                if isinstance(outcome, str):
                    case.error = outcome
                else:
                    case.values = outcome
                    memory.keep(case, stamps)
                advance(1)
    finally:
        memory.save()
    reused = sum(not case.error for case in cases if case not in stale)
    return Checked([verdict for case in cases for verdict in case.verdicts()], len(stale), reused)


def _measured(jobs: Jobs, batch: tuple[Any, How, list[str]]) -> dict[str, Value] | AskedError | str:
    from levelscope.workflows.measures import Measurer, kind_name  # Slow to load, and a cached run needs none of it.

    subject, how, names = batch
    try:
        return Measurer(subject, how, jobs).values([*names, *["solvable"] * (kind_name(subject) == "puzzle")])
    except AskedError as error:
        return error
    except (InputError, MemoryError) as error:
        return str(error) or "it does not fit in memory"
