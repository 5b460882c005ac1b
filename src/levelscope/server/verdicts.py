"""A few words on each level for its card in the gallery, and the review of a pack of puzzles."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from levelscope.features.findings import pack_findings
from levelscope.features.pack import Pack, PackEntry, PackLevel, entries_of_pack, in_natural_order, pack_of, rate_levels
from levelscope.features.puzzles import load_puzzle
from levelscope.features.solve import solve
from levelscope.features.subject import entries_of, kind_of
from levelscope.lenses.puzzle.outcome import MAX_STATES_PER_EDIT, Limits
from levelscope.lenses.puzzle.solving import Solution
from levelscope.model.finding import FACT, FAULT, UNKNOWN, Finding
from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import without
from levelscope.runtime.wording import counted
from levelscope.server import precompile
from levelscope.server.calls import Tab, remote
from levelscope.server.files import is_project
from levelscope.server.projects import GOOD, levels_in, reviewed
from levelscope.server.puzzle import MAX_MEGABYTES, own_game_of
from levelscope.server.sources import Sources

MAX_REVIEWED_BYTES = 4 * 2**20
_SECONDS_FOR_A_CARD = 2
_PACK_LIMITS = Limits(MAX_STATES_PER_EDIT, MAX_MEGABYTES, seconds=10)


class Verdict(NamedTuple):
    words: str
    tone: str  # A finding's severity, or GOOD.


_kept: dict[Path, tuple[Verdict, Sources]] = {}


@remote()
def card(tab: Tab, name: str) -> dict[str, str]:
    path = tab.workspace.readable(name)
    try:
        if kind_of(path, game := own_game_of(tab, path)) != "puzzle":
            return _of_level(tab, name, path)._asdict()
        if path not in _kept or not _kept[path][1].are_unchanged():
            precompile.wait()  # Compiling here would hold up the level that the user opens.
            sources, count = Sources(path), len(entries_of(path, game))
            verdict = Verdict(f"A pack of {counted(count, 'level')}", FACT) if count > 1 else _of_puzzle(path, game)
            _kept[path] = verdict, sources
    except InputError as error:
        return Verdict("Cannot be measured: " + without(str(error), f"{path}: "), FAULT)._asdict()
    return _kept[path][0]._asdict()


def _of_level(tab: Tab, name: str, path: Path) -> Verdict:
    if is_project(path):
        return Verdict(f"A project of {counted(len(levels_in(tab, name)), 'level')}", FACT)
    if path.is_dir() or path.stat().st_size > MAX_REVIEWED_BYTES:
        return Verdict("Open it for its review", FACT)
    row = reviewed(tab, name).row
    return (
        Verdict(row.headline.capitalize(), row.tone)
        if row.verdict
        else Verdict("Cannot be measured: " + row.first, FAULT)
    )


def _of_puzzle(path: Path, game: str | None) -> Verdict:
    puzzle = load_puzzle(path, game=game, draft=True)
    if flaw := puzzle.game.flaw(puzzle.level):
        return Verdict(f"Not playable yet: {flaw.reason}", FAULT)
    try:
        return _of_search(solve(puzzle, max_memory=MAX_MEGABYTES, time_limit=_SECONDS_FOR_A_CARD, jobs=1))
    except InputError as refusal:
        return Verdict(f"Cannot be solved here: {refusal}", UNKNOWN)


def _of_search(found: Solution | PackLevel) -> Verdict:
    if found.status == "limit" and found.upper_bound is None:
        return Verdict(f"Unknown: at least {found.lower_bound}", UNKNOWN)
    if found.status == "limit":
        least = f"{found.lower_bound} to " if found.lower_bound != found.upper_bound else ""
        return Verdict(f"Solvable in {least}{found.upper_bound}", GOOD)
    return Verdict("Unsolvable", FAULT) if found.length is None else Verdict(f"Solvable in {found.length}", GOOD)


@remote()
def pack(tab: Tab, name: str) -> Iterator[dict[str, Any]]:
    """Of a collection or a folder: first its `levels`, then each one's `verdict` in turn, and then the `findings`."""
    entries = dict(_entries(tab, name))
    yield {"levels": [{"name": key, "label": entry.name, "title": entry.title} for key, entry in entries.items()]}
    rated: list[tuple[PackLevel, tuple[str, ...]]] = []
    with closing(rate_levels(list(entries.values()), _PACK_LIMITS)) as each:
        for level, notes in each:
            verdict = (
                Verdict(f"Cannot be played: {level.summary}", FAULT) if level.status == "error" else _of_search(level)
            )
            yield {"number": len(rated), "verdict": verdict._asdict(), "difficulty": level.difficulty}
            rated.append((level, notes))
    found = pack_of(list(entries.values()), rated)
    findings = [one.to_json() | {"levels": _levels_of(one, found)} for one in pack_findings(found)]
    yield {"findings": findings, "spikes": found.spikes, "order": found.order, "notes": found.notes}


def _entries(tab: Tab, name: str) -> Iterator[tuple[str, PackEntry]]:
    """Each level, by the name that opens it."""
    path = tab.workspace.readable(name)
    if not path.is_dir():
        for number, entry in enumerate(entries_of_pack(path, own_game_of(tab, path)), 1):
            yield f"{name}#{number}", entry._replace(name=f"level {number}")
        return
    for file, file_name in _puzzles_in(tab, path):
        try:
            entries = list(entries_of_pack(file, own_game_of(tab, file)))
        except InputError as error:
            entries = [PackEntry("", "", None, str(error).removeprefix(f"{file}: "))]
        for number, entry in enumerate(entries, 1):
            part = f"#{number}" if len(entries) > 1 else ""
            yield file_name + part, entry._replace(name=file.name + part)


def _puzzles_in(tab: Tab, folder: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.iterdir(), key=lambda one: in_natural_order(one.name)):
        with suppress(InputError, OSError):  # As in the gallery, a link that leads out is left out.
            if kind_of(real := tab.workspace.inside(path), tab.options.game) == "puzzle":
                yield real, tab.workspace.name_of(path)


def _levels_of(finding: Finding, found: Pack) -> list[str]:
    undecided = [one.name for one in found.levels if one.status == "limit" and one.upper_bound is None]
    by_kind = {
        "level": [one.name for one in found.levels if one.status == "error"],
        "solution": {FAULT: found.unsolvable, UNKNOWN: undecided}.get(finding.severity, []),
        "duplicate": [name for pair in found.duplicates for name in (pair.level, pair.like)],
        "spike": found.spikes,
    }
    return by_kind.get(finding.kind, [])
