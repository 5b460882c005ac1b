"""Propose: new levels for a puzzle game, in its author's style, at the lengths and with the mechanics asked for."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from levelscope.features import puzzles
from levelscope.features.pack import entries_of_pack
from levelscope.features.puzzles import GameName, Locks, MechanicNames, PuzzleLike
from levelscope.lenses.puzzle.design import roles_of_mechanics
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.locks import locked_cells
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.lenses.puzzle.proposing.campaign import Campaign
from levelscope.lenses.puzzle.proposing.climbing import PROOF_STATES, Candidate
from levelscope.lenses.puzzle.solving import Solution, solve_puzzle
from levelscope.report.folder import Report, open_report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.files import PathLike
from levelscope.runtime.notes import about, setting
from levelscope.runtime.options import PYTHON_ONLY, Command, Line, Option, Workers
from levelscope.runtime.progress import notify
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted, listed, table_lines

_USUAL_LEVELS, _USUAL_MOVES = 8, "8..30"
_MOST_LEVELS, _MOST_MOVES = 200, 1000
_REPORT_SHARE, _REPORT_SECONDS = 0.15, 5  # Of the time limit, what is kept for the proofs and the report.


class ProposedLevel(NamedTuple):
    """`needs` has every mechanic that it is proved to need, and `unmet` those that were asked for and are not."""

    solution: Solution
    target: int
    needs: list[str]
    unmet: tuple[str, ...]

    @property
    def puzzle(self) -> Puzzle:
        return self.solution.puzzle

    @property
    def length(self) -> int | None:
        return self.solution.length

    def to_json(self) -> dict[str, Any]:
        answer = {"name": self.puzzle.name, "length": self.length, "target": self.target, "needs": self.needs}
        answer |= {"unmet": list(self.unmet), "moves": list(map(str, self.solution.moves or ()))}
        return answer | {"ways": self.solution.shortest_ways, "level": self.puzzle.game.sketch(self.puzzle.level)}


@dataclass(frozen=True)
class Proposal(Brief):
    """The answer of `propose`. The `notes` say which targets were missed."""

    levels: list[ProposedLevel]
    notes: list[str]
    report: Path | None = None
    files: tuple[Path, ...] = ()  # One, unless the game holds one level in a file.

    @property
    def file(self) -> Path | None:
        """The first of the `files`."""
        return self.files[0] if self.files else None

    def to_json(self) -> dict[str, Any]:
        levels = [level.to_json() for level in self.levels]
        files = {"file": self.file and str(self.file), "files": list(map(str, self.files))}
        return {**files, "levels": levels, "notes": self.notes}


@public
def propose(
    puzzle: PuzzleLike,
    *,
    levels: int | None = None,
    moves: Annotated[str | Sequence[int], Option(metavar="LENGTHS")] = _USUAL_MOVES,
    needs: MechanicNames = (),
    forbid: MechanicNames = (),
    lock: Locks = (),
    game: GameName = None,
    level: int | None = None,
    time_limit: Annotated[float, Option(metavar="SECONDS")] = 60,
    seed: int = 0,
    out: Annotated[PathLike | None, Option(metavar="DIR", required=True)] = None,
    on_levels: Annotated[Callable[[list[Puzzle | None]], None] | None, PYTHON_ONLY] = None,
    jobs: Workers = None,
) -> Proposal:
    """Make new levels in the style of a game's own, each with a proved shortest solution and nothing idle.

    Args:
        puzzle: A puzzle file or a folder of them, to learn from. One level, as `FILE#ENTRY`, gives variations on it.
        levels: How many to make. By default it is 8, or one for each length that is listed.
        moves: Their lengths: spread evenly as A..B, or listed as A,B,C.
        needs: A mechanic that each level must need, as `mechanics` names them.
        forbid: A mechanic that the solutions must do without. Lengths are then those of the game without it.
        lock: In variations on one level, the cells to keep: X,Y, a box as X,Y..X,Y, or every tile of a name.
        game: Your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        level: Which level of a collection to vary, from 1.
        time_limit: Stop after this many seconds in all, with the best levels so far.
        seed: The same seed gives the same levels, unless the time runs out.
        out: A folder for the playable file, the pictures and report.html.
        on_levels: Is called, after each level that is found, with the best so far for each target.
        jobs: A number of threads, or any executor.

    Returns:
        A Proposal, with the `levels` and their `file`. Each level has its `puzzle`, `length`, `target` and `needs`.

    Raises:
        InputError: The puzzle cannot be read or solved, or a setting is out of range.

    Example:
        >>> levelscope.propose("example:warehouse", moves=[9]).levels[0].length
        9
    """
    require_range("time_limit", time_limit, 1, 10**7)
    require_range("seed", seed, 0)
    deadline = time.time() + time_limit - min(_REPORT_SHARE * time_limit, _REPORT_SECONDS)
    targets, locks = _targets(moves, levels), puzzles.as_locks(lock)
    needed, forbidden = puzzles.as_list(needs), puzzles.as_list(forbid)
    models, starts = _authors_levels(puzzle, game, level)
    if locks and len(starts) > 1:
        raise InputError("locks are for variations on one level; choose it with " + setting(level=None))
    rules = starts[0].game.without(forbidden)
    rules.without(needed)  # Refuses a name that the game does not know, before any search.
    rules.search(starts[0].level, Limits(1))  # And a game that cannot be solved at all.
    report = open_report(out, dict.fromkeys(model.path for model in models if model.path))
    starts = [replace(start, game=rules) for start in starts]
    campaign = Campaign(models, starts, locked_cells(starts[0], locks) if locks else None, targets, needed, deadline)
    settings = {"moves": targets, "needs": needed, "forbid": forbidden, "lock": locks}
    settings_of_run: dict[str, Any] = {**settings, "time_limit": time_limit, "seed": seed}

    def answer(notes: list[str]) -> Proposal:
        result = _proposal(starts[0], targets, campaign.chosen(), notes)
        return _write_report(report, result, models, settings_of_run) if report else result

    def tell() -> None:
        if on_levels:
            on_levels([found and Puzzle(rules, found.level) for found in campaign.chosen()])

    try:
        is_in_time = campaign.run(seed, jobs, tell)
    except KeyboardInterrupt:
        if report and (saved := answer(["It was stopped, and these are the best levels so far."]).file):
            notify(f"The best levels so far are in {saved}")
        raise
    return answer(
        [] if is_in_time else ["The time ran out, so a longer " + setting(time_limit=None) + " may give better levels."]
    )


def _targets(moves: str | Sequence[int], count: int | None) -> list[int]:
    require_range("levels", _USUAL_LEVELS if count is None else count, 1, _MOST_LEVELS)
    text = moves if isinstance(moves, str) else ",".join(map(str, moves))
    if span := re.fullmatch(r"\s*(\d{1,9})\s*(?:\.\.|-)\s*(\d{1,9})\s*", text):
        first, last, count = int(span[1]), int(span[2]), count or _USUAL_LEVELS
        targets = [round(first + (last - first) * index / max(count - 1, 1)) for index in range(count)]
    elif re.fullmatch(r"\s*\d{1,9}([,\s]+\d{1,9})*[,\s]*", text):
        targets = list(map(int, re.findall(r"\d+", text)))
        if len(targets) == 1 and (count or isinstance(moves, str)):
            targets *= count or _USUAL_LEVELS
        if count not in (None, len(targets)):
            raise InputError(f"moves lists {len(targets)} lengths, but levels is {count}")
    else:
        raise InputError(f"moves must be a range such as 8..24, or a list such as 8,12,20, and not {moves!r}")
    require_range("levels", len(targets), 1, _MOST_LEVELS)
    for target in targets:
        require_range("moves", target, 1, _MOST_MOVES)
    return targets


def _authors_levels(source: PuzzleLike, game: Any, number: int | None) -> tuple[list[Puzzle], list[Puzzle]]:
    """Those to learn from, and those to start from. One level of a file is varied in the style of them all."""
    entries = list(
        entries_of_pack(source if number is None else puzzles.load_puzzle(source, game=game, level=number), game)
    )
    starts = [entry.puzzle for entry in entries if entry.puzzle]
    if not starts:
        raise InputError(f"{entries[0].name}: {entries[0].error}" if entries else f"{source} has no puzzle in it")
    if any(start.game != starts[0].game for start in starts if game is None):
        raise InputError(f"{source} has levels of more than one game; give the files of one")
    others: list[Puzzle] = []
    if len(entries) == 1 and starts[0].path:
        with suppress(InputError):
            others = [entry.puzzle for entry in entries_of_pack(starts[0].path, game or starts[0].game) if entry.puzzle]
    return [*starts, *(one for one in others if one.level != starts[0].level)], starts


def _proposal(
    model: Puzzle, targets: Sequence[int], chosen: Sequence[Candidate | None], last_notes: list[str]
) -> Proposal:
    levels, notes, limits = list[ProposedLevel](), [], Limits(PROOF_STATES)
    for target, found in zip(targets, chosen, strict=True):
        if found is None:
            notes.append(about("target", f"No level was found for the target of {counted(target, 'move')}."))
            continue
        name = f"level {len(levels) + 1}"
        solution = solve_puzzle(Puzzle(model.game, found.level, name), limits, ways=1)
        needs = [mechanic for mechanic, role in roles_of_mechanics(solution, limits).items() if role == "needs"]
        levels.append(ProposedLevel(solution, target, needs, found.unmet))
        if solution.length != target:
            notes.append(
                about(
                    "target",
                    f"The nearest to the target of {counted(target, 'move')} is {name}, with {solution.length}.",
                )
            )
        if found.unmet:
            notes.append(about("target", f"{name.capitalize()} is not proved to need {listed(found.unmet)}."))
        if not found.is_new:
            notes.append(
                about("likeness", f"{name.capitalize()} has most of its pieces as they lie in one of the levels given.")
            )
    return Proposal(levels, notes + last_notes)


# The text and the report


def _rows(result: Proposal) -> list[tuple[Any, ...]]:
    return [
        (one.puzzle.name, one.target, one.length, one.solution.shortest_ways, listed(one.needs, 12))
        for one in result.levels
    ]


_COLUMNS = ["level", "target", "moves", "ways", "needs"]


def _text(result: Proposal) -> Iterator[Line]:
    yield counted(len(result.levels), "new level") + "\n"
    yield from table_lines(_COLUMNS, _rows(result))
    for level in result.levels:
        yield f"\n{level.puzzle.name}\n" + level.puzzle.game.sketch(level.puzzle.level).rstrip("\n")
    if result.file:
        yield "\nLevels: " + ", ".join(map(str, result.files))


def _show(report: Report, result: Proposal) -> None:
    from levelscope.report.puzzle_pictures import level_png

    report.table(_rows(result), _COLUMNS)
    for number, level in enumerate(result.levels, 1):
        picture = level_png(level.puzzle, f"Level {number}: {level.length} moves", {})
        report.picture(f"level-{number}.png", picture, level.solution.written())


def _write_report(report: Report, result: Proposal, models: Sequence[Puzzle], settings: dict[str, Any]) -> Proposal:
    game = models[0].game
    texts = game.write_all([level.puzzle.level for level in result.levels]) if result.levels else []
    suffix = "." + re.sub(r"\W+", "-", game.suffix).strip("-")
    names = [f"proposed{suffix}"] if len(texts) == 1 else [f"proposed-{n}{suffix}" for n in range(1, len(texts) + 1)]
    files = [report.latest_level(name, text.encode()) for name, text in zip(names, texts, strict=True)]
    result = replace(result, files=tuple(files))
    report.notes(result.notes)
    _show(report, result)
    report.json("propose.json", result.to_json())
    return replace(result, report=report.finish("propose", counted(len(result.levels), "new level"), settings))


COMMANDS = [Command(propose, _text, html=preview(_show), runs_python=puzzles.has_own_game)]
