"""Pack: every level of some files in one table, with a difficulty curve and what stands out in it."""

import os
import re
from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np

from levelscope.examples import example_path
from levelscope.features.measures import Measured, MeasureGroup, Measurer
from levelscope.features.puzzles import GameName, Megabytes, PuzzleLike, Seconds, has_own_game, load_puzzle
from levelscope.features.solve import solution_of
from levelscope.features.subject import is_level, kind_of
from levelscope.lenses.puzzle import packs
from levelscope.lenses.puzzle.design import brief_limits, roles_of_mechanics
from levelscope.lenses.puzzle.difficulty import difficulty
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.outcome import MAX_MEGABYTES, MAX_STATES_PER_EDIT, Limits
from levelscope.lenses.puzzle.registry import Collection, open_collection, read_collection
from levelscope.lenses.puzzle.sharing import answers_within
from levelscope.lenses.puzzle.solving import solve_puzzle
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.puzzle_curve import curve_png
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import PathLike
from levelscope.runtime.options import Command, Line, Option, Out, Workers
from levelscope.runtime.pool import Jobs, worker_count
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted, gathered_notes, listed, table_lines
from levelscope.search.gradient import OneByOne, try_edits

_BAR_WIDTH = 30
_MOST_LISTED = 40
_LEAST_BYPASS_STATES = 500_000
_ROLE_MARKS = {"needs": "N", "bypass": "B", "uses": "u", "unknown": "?"}
_ROLE_KEY = "N needs it, B uses it but can bypass it, u uses it but is as short without, ? uses it and may need it"


class PackLevel(NamedTuple):
    """One row of a pack. `status` is that of `solve`, or "error" for a level that cannot be read or solved."""

    name: str
    title: str
    status: str
    summary: str
    length: int | None = None
    density: int | None = None
    difficulty: int | None = None
    pushes: int | None = None
    lower_bound: int | None = None
    upper_bound: int | None = None
    mechanics: Mapping[str, str] = {}  # Each that its solution uses, with "needs", "bypass", "uses" or "unknown".

    def mechanics_with(self, role: str) -> list[str]:
        return [name for name, its_role in self.mechanics.items() if its_role == role]


class Duplicate(NamedTuple):
    level: str
    like: str  # An earlier level.
    different_cells: int

    def __str__(self) -> str:
        but = f", but for {counted(self.different_cells, 'cell')}" if self.different_cells else ""
        return f"{self.level} is {self.like} again{but}"


@dataclass(frozen=True)
class Pack(Brief):
    """The answer of `pack`. The `levels` are in the files' order, and the other lists go by their names."""

    levels: list[PackLevel]
    spikes: list[str]
    duplicates: list[Duplicate]
    notes: list[str]
    report: Path | None = None

    @property
    def order(self) -> list[str]:
        """From the easiest, but with each mechanic met alone before it is combined. Those at a limit come last."""
        kept = [level for level in self.levels if level.status in ("solved", "limit")]
        kept.sort(key=lambda one: (one.difficulty is None, one.difficulty or 0))
        return [kept[index].name for index in packs.teaching_order([frozenset(one.mechanics) for one in kept])]

    @property
    def mechanics(self) -> list[str]:
        """Those that some level's solution uses, in the order in which they are met."""
        return list(dict.fromkeys(name for level in self.levels for name in level.mechanics))

    @property
    def unsolvable(self) -> list[str]:
        return [level.name for level in self.levels if level.status == "unsolvable"]

    def to_json(self) -> dict[str, Any]:
        levels, duplicates = ([one._asdict() for one in some] for some in (self.levels, self.duplicates))
        findings = {"order": self.order, "spikes": self.spikes, "unsolvable": self.unsolvable, "duplicates": duplicates}
        return {"levels": levels, **findings, "notes": self.notes}


class PackEntry(NamedTuple):
    """A level that is yet to be rated. With no `puzzle`, `error` says why it cannot be played."""

    name: str
    title: str
    puzzle: Puzzle | None
    error: str = ""


@public
def pack(
    files: Annotated[PuzzleLike | Sequence[PuzzleLike], Option(metavar="FILE", many=True)],
    *,
    game: GameName = None,
    max_states: int = MAX_STATES_PER_EDIT,
    max_memory: Megabytes = MAX_MEGABYTES,
    time_limit: Seconds = None,
    out: Out = None,
    jobs: Workers = None,
) -> Pack:
    """Solve and rate every level of some files, and find spikes, unsolvable levels and near duplicates.

    Args:
        files: Puzzle files, folders of them, or single levels as `FILE#ENTRY`, in the order in which they are played.
        game: Your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        max_states: Give up on a level's search after this many states.
        max_memory: Give up on a level's search that needs more than this many MB.
        time_limit: Give up on a level after this many seconds, for all its searches together.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.

    Returns:
        A Pack, with its `levels`, a suggested `order`, and its `spikes`, `unsolvable` levels and `duplicates`.

    Raises:
        InputError: A file cannot be read, or a setting is out of range. One faulty level of several is only a row.

    Example:
        >>> levelscope.pack("example:warehouse").unsolvable
        []
    """
    limits = Limits(max_states, max_memory, time_limit)
    entries = _entries_in(files if isinstance(files, Sequence) and not isinstance(files, str) else [files], game)
    report = open_report(out, dict.fromkeys(one.puzzle.path for one in entries if one.puzzle and one.puzzle.path))
    result = _playable(pack_of(entries, list(rate_levels(entries, limits, jobs))))
    settings = {"max_states": max_states, "max_memory": max_memory, "time_limit": time_limit}
    return replace(result, report=_write_report(report, result, settings)) if report else result


def pack_within(source: PuzzleLike, game: Any, seconds: float | None, jobs: Jobs) -> Pack:
    """As `pack`, but the levels share one time limit."""
    limits = Limits(MAX_STATES_PER_EDIT, seconds=seconds).started()
    entries = _entries_in([source], game)
    return _playable(pack_of(entries, answers_within(limits, _rate, entries, worker_count(jobs), "Levels solved")))


def _entries_in(sources: Sequence[PuzzleLike], game: Any) -> list[PackEntry]:
    entries = _with_unique_names([entry for source in sources for entry in entries_of_pack(source, game)])
    if not entries:
        raise InputError("there is no puzzle to rate; give at least one file")
    return entries


def _playable(result: Pack) -> Pack:
    if all(level.status == "error" for level in result.levels):
        raise InputError(f"{result.levels[0].name}: {result.levels[0].summary}")
    return result


def rate_levels(
    entries: Sequence[PackEntry], limits: Limits, jobs: Jobs = None
) -> Generator[tuple[PackLevel, tuple[str, ...]], None, None]:
    """Each level's row and its notes, in order, as they become known."""
    with closing(try_edits(OneByOne(_rate), limits, entries, jobs=jobs, label="Levels solved")) as batches:
        for _, batch in batches:
            yield from batch


def pack_of(entries: Sequence[PackEntry], rated: Sequence[tuple[PackLevel, tuple[str, ...]]]) -> Pack:
    levels = [level for level, _ in rated]
    spikes = [levels[index].name for index in packs.spikes([level.difficulty for level in levels])]
    duplicates = [
        Duplicate(levels[index].name, levels[like.earlier].name, like.different_cells)
        for index, like in packs.near_duplicates([entry.puzzle for entry in entries]).items()
    ]
    return Pack(levels, spikes, duplicates, gathered_notes((level.name, notes) for level, notes in rated))


def files_of_pack(source: PathLike, game: Any) -> list[Path]:
    """The files of a folder of puzzles, or the one file of a collection. For any other level there are none."""
    path = example_path(source) if "#" not in str(source) else Path(source)
    if os.path.isdir(path) and not is_level(path):  # noqa: PTH112 - it may be too long for Path
        return [file for file in path.iterdir() if kind_of(file, game) == "puzzle"]
    is_puzzle = os.path.isfile(path) and kind_of(path, game) == "puzzle"  # noqa: PTH113
    return [path] if is_puzzle and len(open_collection(path, game).titles) > 1 else []


def entries_of_pack(source: PuzzleLike, game: Any) -> Iterator[PackEntry]:
    if not isinstance(source, Puzzle) and os.path.isdir(source):  # noqa: PTH112 - it may be too long for Path
        for file in sorted(Path(source).iterdir(), key=lambda file: in_natural_order(file.name)):
            yield from entries_of_pack(file, game) if kind_of(file, game) == "puzzle" else ()
    elif (collection := _collection_of(source, game)) and len(collection.titles) > 1:
        for number, title in enumerate(collection.titles, 1):
            try:
                yield PackEntry(f"{collection.name} {number}", title, collection.puzzle(number))
            except InputError as error:
                yield PackEntry(f"{collection.name} {number}", title, None, str(error))
    else:
        puzzle = load_puzzle(source, game=game, draft=True)
        flaw = puzzle.game.flaw(puzzle.level)
        yield PackEntry(puzzle.name, "", None, str(flaw)) if flaw else PackEntry(puzzle.name, "", puzzle)


def _collection_of(source: PuzzleLike, game: Any) -> Collection | None:
    """None for what can only be one level."""
    if isinstance(source, Puzzle):
        return None
    if isinstance(source, str) and "\n" in source:
        return read_collection(source.replace("\r\n", "\n"), game)
    path = example_path(source) if "#" not in str(source) else Path(source)
    return open_collection(path, game) if os.path.isfile(path) else None  # noqa: PTH113


def in_natural_order(name: str) -> str:
    """With which level2 comes before level10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.lower())


def _with_unique_names(entries: Sequence[PackEntry]) -> list[PackEntry]:
    named, times = [], Counter[str]()
    for entry in entries:
        times[entry.name] += 1
        named.append(entry._replace(name=f"{entry.name} ({times[entry.name]})") if times[entry.name] > 1 else entry)
    return named


def _rate(limits: Limits, entry: PackEntry) -> tuple[PackLevel, tuple[str, ...]]:
    """A level's row, and its notes."""
    name, title, puzzle, error = entry
    if puzzle is None:
        return PackLevel(name, title, "error", error), ()
    try:
        limits = limits.started()
        found = solve_puzzle(puzzle, limits)
        figures = (found.length, found.density, difficulty(found, limits), found.pushes)
        roles = roles_of_mechanics(found, brief_limits(found, limits, _LEAST_BYPASS_STATES))
    except InputError as refusal:
        return PackLevel(name, title, "error", str(refusal)), puzzle.notes
    level = PackLevel(name, title, found.status, found.summary(), *figures, found.lower_bound, found.upper_bound, roles)
    return level, found.notes


def _measure(measurer: Measurer) -> Measured:
    found = solution_of(measurer)
    reason = "it is unsolvable" if found.status == "unsolvable" else "the search reached max_states"
    return Measured({"difficulty": difficulty(found, Limits())}, found.notes, reason)


MEASURES = [
    MeasureGroup(
        "difficulties",
        "puzzle",
        {"difficulty": "The length of a shortest solution, plus more for each chance of a dead end along it."},
        _measure,
    )
]


# The text and the report


def _headline(result: Pack) -> str:
    counts = Counter(level.status for level in result.levels)
    words = {"solved": "solved", "unsolvable": "unsolvable", "limit": "at a limit", "error": "with an error"}
    found = ", ".join(f"{counts[status]:,} {meaning}" for status, meaning in words.items() if counts[status])
    return f"{counted(len(result.levels), 'level')}: {found}"


def _findings(result: Pack) -> Iterator[str]:
    if result.unsolvable:
        yield f"Unsolvable: {listed(result.unsolvable, _MOST_LISTED)}"
    if result.spikes:
        yield f"Spikes: {listed(result.spikes, _MOST_LISTED)}"
    if result.duplicates:
        yield f"Near duplicates: {listed(list(map(str, result.duplicates)), _MOST_LISTED)}"
    if len(result.order) > 1:
        yield f"Suggested order: {listed(result.order, _MOST_LISTED)}"


def _label(level: PackLevel) -> str:
    is_only_its_number = level.title == level.name.rpartition(" ")[2]
    return f"{level.name}: {level.title[:30]}" if level.title and not is_only_its_number else level.name


def _text(result: Pack) -> Iterator[Line]:
    hardest, spikes, rows = max(level.difficulty or 1 for level in result.levels), set(result.spikes), []
    for level in result.levels:
        bar = "#" * -(-_BAR_WIDTH * (level.difficulty or 0) // hardest) + (" spike" if level.name in spikes else "")
        rows.append((_label(level), level.length, level.density, level.difficulty, bar or level.summary))
    yield _headline(result) + "\n"
    yield from table_lines(("level", "moves", "density", "difficulty", ""), rows)
    if result.mechanics:
        yield "\nMechanics, with a column for each level"
        yield from table_lines(_mechanics_header(result), _mechanics_rows(result))
        yield _ROLE_KEY
    if findings := "\n".join(_findings(result)):
        yield "\n" + findings


def _mechanics_header(result: Pack) -> list[str]:
    return ["mechanic", *(str(number) for number in range(1, len(result.levels) + 1))]


def _mechanics_rows(result: Pack) -> list[list[str]]:
    return [
        [name, *(_ROLE_MARKS.get(level.mechanics.get(name, ""), ".") for level in result.levels)]
        for name in result.mechanics
    ]


def show_pack(report: Report, result: Pack) -> None:
    picture = curve_png([(level.name, level.status, level.difficulty) for level in result.levels], result.spikes)
    report.picture("curve.png", picture, "Difficulty, in the files' order and in the suggested one.")
    rows = [(_label(one), one.summary, one.density, one.difficulty) for one in result.levels]
    report.table(np.array(rows, object), ["Level", "Answer", "Density", "Difficulty"])
    if result.mechanics:
        report.text(f"Mechanics, with a column for each level: {_ROLE_KEY}.")
        report.table(_mechanics_rows(result), _mechanics_header(result))


def _write_report(report: Report, result: Pack, settings: Mapping[str, Any]) -> Path:
    for line in (_headline(result), *_findings(result)):
        report.text(f"{line}.")
    show_pack(report, result)
    report.notes(result.notes)
    report.csv("levels.csv", np.array([level[:-1] for level in result.levels], object), list(PackLevel._fields[:-1]))
    if roles := [(level.name, *role) for level in result.levels for role in level.mechanics.items()]:
        report.csv("mechanics.csv", roles, ["level", "mechanic", "role"])
    report.json("pack.json", result.to_json())
    return report.finish("pack", f"A pack of {counted(len(result.levels), 'level')}", settings)


COMMANDS = [
    Command(
        pack, _text, html=preview(lambda report, result: _write_report(report, result, {})), runs_python=has_own_game
    )
]
