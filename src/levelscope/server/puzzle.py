"""The puzzle editor's calls. A level travels as its text, and all that is drawn comes from its game's description."""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from levelscope.features.findings import puzzle_findings
from levelscope.features.gradient import stream_gradient
from levelscope.features.puzzles import export, load_puzzle
from levelscope.features.review_sections import examine_puzzle
from levelscope.features.solve import solve
from levelscope.features.subject import entries_of, kind_of, known_formats
from levelscope.formats.registry import ending_of
from levelscope.formats.text import read_text, rewritten
from levelscope.lenses.puzzle.design import Mechanics, Trimming
from levelscope.lenses.puzzle.difficulty import difficulty
from levelscope.lenses.puzzle.game import Game, Move, Puzzle
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.lenses.puzzle.registry import GAMES, as_game, open_collection, read_puzzle
from levelscope.lenses.puzzle.solving import replay
from levelscope.model.finding import FACT, SEVERITIES, Finding
from levelscope.model.puzzles import Cell
from levelscope.report.puzzle_report import way_words, ways_summary
from levelscope.runtime.errors import InputError, naming, require_range
from levelscope.server import files
from levelscope.server.calls import Tab, remote
from levelscope.server.following import Identity, find_again, identity_of, respelling
from levelscope.server.stamps import Box, lost_in_resizing, stamp_puzzle
from levelscope.server.workspace import NEW, ChangedOnDiskError

LOG_VERSION = 1
MAX_MEGABYTES = 1024  # For each search, as several tabs may search at once.
_NEW_SIZE = (16, 12)


def _game(tab: Tab, name: str) -> Game:
    """Only the game that the user named on the command line is ever loaded from a file."""
    return GAMES.get(name) or as_game(tab.options.game or next(one for one in GAMES if not one.is_language))


def own_game_of(tab: Tab, path: Path) -> str | None:
    """The user's own game, if the file has its ending and no built-in game claims that."""
    is_own = tab.options.game and ending_of(path) == as_game(tab.options.game).suffix
    is_claimed = any(ending_of(path) in one.endings for one in known_formats(("puzzle",)))
    return tab.options.game if is_own and not is_claimed else None


def puzzle_in(tab: Tab, game: str, text: str) -> Puzzle:
    return read_puzzle(text, _game(tab, game), draft=True)


def text_of(puzzle: Puzzle, old_text: str) -> str:
    """The level's text, with the title, author and comments that it had in the old one."""
    return puzzle.game.with_remarks("\n".join(puzzle.text().splitlines()) + "\n", old_text, puzzle.entry)


def _picture(puzzle: Puzzle, old_text: str) -> dict[str, Any]:
    flaw = puzzle.game.flaw(puzzle.level)
    return {
        "text": text_of(puzzle, old_text),
        "scene": puzzle.game.scene(puzzle.level).to_json(),
        "flaw": flaw and flaw._asdict(),
        "moves": [] if flaw else puzzle.game.moves(puzzle.level),
    }


@remote()
def open(
    tab: Tab,
    name: str,
    game: str | None = None,
    text: str | None = None,
    was: Identity | None = None,
    edited: str | None = None,
) -> dict[str, Any]:
    """`NAME#3` is the third level of a collection. With a `game` and a `text`, it is a draft whose file is unusable.

    With `was`, it is that level, wherever it now stands in the file. The answer has its present `name`, or else says
    that it `is_lost`, and has the level that is nearest to its old number. With the editor's text as `edited`, it
    has the `respelling` of the characters that the file's legend has changed since.
    """
    version, source, count, identity, is_lost = None, "", 1, None, False
    if game and text:
        puzzle, is_faithful = puzzle_in(tab, game, text), False
    elif name.startswith(NEW):
        rules = _game(tab, name.removeprefix(NEW))
        puzzle, is_faithful = Puzzle(rules, rules.blank(*_NEW_SIZE)), False
    else:
        version, path, number = tab.workspace.version(name), tab.workspace.readable(name), tab.workspace.part_of(name)
        own_game = own_game_of(tab, path)
        if was:
            found = find_again(was, path, own_game, edited)
            number = found.identity.number if found else min(was.number, len(entries_of(path, own_game)) or 1)
            name, is_lost = tab.workspace.with_part(name, number), found is None
        puzzle = replace(load_puzzle(path, game=own_game, level=number or 1, draft=True), entry=number or 1)
        identity = identity_of(path, number or 1, own_game).model_dump()
        source = read_text(path)
        count = len(puzzle.game.entries(source))
        is_faithful = puzzle.game.is_language or (count == 1 and files.same_lines(text_of(puzzle, source), source))
    picture, rules = _picture(puzzle, source), puzzle.game
    endings = [rules.suffix, *rules.endings]
    document = files.opened(tab, name, picture["text"], version, endings, is_faithful)
    settings: dict[str, Any] = {"gradients": tab.options.gradients, "log": tab.options.log, "notes": puzzle.notes}
    settings |= {"saves_with": "puzzle.save" if rules.is_language else None, "has_rules": rules.is_language}
    settings |= {"name": name, "identity": identity, "is_lost": is_lost}
    if edited and rules.is_language:
        settings["respelling"] = respelling(rules.defined_by(edited), rules)
    return document | settings | {"game": rules.describe(), "scene": picture["scene"], "levels": count}


@remote(in_order=True)
def save(tab: Tab, name: str, text: str, base: str | None) -> str | None:
    """Put the level back into the game that it came from. No other line of that file changes."""
    path, number = tab.workspace.readable(name), tab.workspace.part_of(name) or 1
    if not path.exists():
        raise InputError(f"{tab.workspace.file_of(name)} has been moved or deleted, so the level was not saved")
    if tab.workspace.version(name) != base:  # Its number may now be another level's.
        raise ChangedOnDiskError(f"{tab.workspace.file_of(name)} has changed on disk")
    with naming(name):
        content = rewritten(path.read_bytes(), _game_with(read_puzzle(text, draft=True), path, number))
    return tab.workspace.save(tab.workspace.name_of(path), content, base)


@remote()
def homes(tab: Tab, name: str, was: Identity, edited: str) -> list[str]:
    """For a level whose file is gone: its names in the games that now hold it, those most like that file first."""
    rules, found = read_puzzle(edited, draft=True).game, {}
    for path in files.candidates(tab.workspace.root):
        with suppress(InputError, OSError):
            is_game = ending_of(path) == ending_of(Path(tab.workspace.file_of(name))) and kind_of(path) == "puzzle"
            level = is_game and find_again(was, tab.workspace.inside(path), rules.name, edited)
            if level and not level.is_changed:
                shared = len(set(was.digests) & set(level.identity.digests))
                found[f"{tab.workspace.name_of(path)}#{level.identity.number}"] = shared
    return sorted(found, key=lambda home: -found[home])


def _game_with(edited: Puzzle, path: Path, number: int) -> str:
    """The text of a game's file, with an edited level in its place."""
    stored = open_collection(path)
    require_range("the level's number", number, 1, len(stored.titles))
    return stored.game.write_entry(stored.game.read(edited.game.sketch(edited.level), draft=True), number)


@remote()
def picture(tab: Tab, game: str, text: str) -> dict[str, Any]:
    """The game's description comes too, as the text may hold a game that has changed."""
    puzzle = puzzle_in(tab, game, text)
    return _picture(puzzle, text) | {"game": puzzle.game.describe()}


@remote()
def paint(tab: Tab, game: str, text: str, brush: str, cells: list[Cell], as_scored: bool = False) -> dict[str, Any]:
    """One stroke. A click on a cell of the brush's own kind clears it. With `as_scored`, it is the gradient's edit."""
    puzzle = puzzle_in(tab, game, text)
    rules, level = puzzle.game, puzzle.level
    if as_scored:
        return _picture(replace(puzzle, level=rules.edited(level, cells[0], brush)), text)
    if len(cells) == 1 and level[cells[0]] and rules.brush_at(level, cells[0]) == brush:
        brush = rules.brushes[0].name
    for cell in cells:
        level = rules.paint(level, cell, brush)
    return _picture(replace(puzzle, level=level), text)


@remote()
def stamp(tab: Tab, game: str, text: str, box: Box, to: Cell | None, source: str | None = None) -> dict[str, Any]:
    """Move or clear a box of cells, or copy it from the level in `source`."""
    puzzle = puzzle_in(tab, game, text)
    level, losses = stamp_puzzle(puzzle, box, to, puzzle_in(tab, game, source) if source else None)
    return _picture(replace(puzzle, level=level), text) | {"losses": losses}


@remote()
def resize(tab: Tab, game: str, text: str, change: tuple[int, int, int, int]) -> dict[str, Any]:
    """`change` is to the width and the height, and then how far the tiles move right and down."""
    puzzle, (left, top) = puzzle_in(tab, game, text), change[2:]
    width, height = puzzle.level.width + change[0], puzzle.level.height + change[1]
    level = puzzle.game.resize(puzzle.level, width, height, left, top)
    return _picture(replace(puzzle, level=level), text) | {"losses": lost_in_resizing(puzzle, level, (left, top))}


@remote()
def imported(tab: Tab, game: str, text: str, pasted: str) -> str:
    """An Anhinga string or link, or a level in any of the game's formats, as the editor's text."""
    puzzle = puzzle_in(tab, game, text)
    pasted = pasted.replace("\r\n", "\n")
    return text_of(replace(puzzle, level=puzzle.game.read(pasted, draft=True)), pasted)


@remote()
def share_string(tab: Tab, game: str, text: str) -> str:
    return export(puzzle_in(tab, game, text), as_anhinga=True).text.strip()


@remote()
def solution(
    tab: Tab, game: str, text: str, edit: tuple[str, int, int] | None = None, time_limit: float | None = None
) -> dict[str, Any]:
    """With `edit`, a brush and a cell, the solution and the `scene` after that edit."""
    puzzle = puzzle_in(tab, game, text)
    if edit:
        puzzle = replace(puzzle, level=puzzle.game.edited(puzzle.level, edit[1:], edit[0]))
    try:
        found = solve(puzzle, max_memory=MAX_MEGABYTES, time_limit=time_limit)
    except InputError as error:
        return {"status": "refused", "reason": str(error)}
    states = replay(puzzle, found.winning_moves) if found.winning_moves else []
    heads = [puzzle.game.heads(puzzle.level, state) for state in states]
    answer = found.to_json() | {"steps": found.winning_moves, "notation": found.lurd or found.notation, "heads": heads}
    return answer | ({"scene": puzzle.game.scene(puzzle.level).to_json()} if edit else {})


@remote()
def review(tab: Tab, name: str, game: str, text: str, time_limit: float) -> dict[str, Any]:
    """The `findings` and the facts, worst first. The `mechanics` and the `ways` are lists of their own."""
    puzzle = puzzle_in(tab, game, text)
    whole_game = _in_whole_game(tab, name, puzzle)
    found, trimming = examine_puzzle(whole_game or puzzle, Limits(megabytes=MAX_MEGABYTES, seconds=time_limit))
    if not whole_game:
        found = replace(found, unused={})
    if tab.options.gradients == "off":  # The idle tiles are a gradient too.
        trimming = None
    findings = sorted(puzzle_findings(found, trimming), key=lambda one: SEVERITIES.index(one.severity))
    listed = (one for one in findings if one.severity != FACT or one.kind not in ("mechanic", "ways"))
    solution = found.solution
    return {
        "findings": [one.to_json() | _evidence(one, found, trimming) for one in listed],
        "mechanics": [_mechanic(found, name) for name in found.without],
        "ways": [{"words": way_words(solution, way), "steps": way.moves} for way in solution.ways],
        "ways_summary": ways_summary(solution),
    }


def _mechanic(found: Mechanics, name: str) -> dict[str, Any]:
    """The `steps` are of a solution that does without it."""
    without = found.without[name]
    told = {"name": name, "label": found.label(name), "rule": found.text_of(name), "needed": found.needed[name]}
    is_idle = without.length is not None and without.length == found.solution.length
    return told | {"is_idle": is_idle, "steps": without.winning_moves}


def _evidence(finding: Finding, found: Mechanics, trimming: Trimming | None) -> dict[str, Any]:
    """The `cells` that a finding is about, and the `steps` of any solution that it quotes."""
    steps = None
    if finding.kind == "solution" and finding.severity == FACT:
        steps = found.solution.winning_moves
    elif finding.kind == "mechanic" and finding.paths:
        steps = found.without[finding.paths[0]].winning_moves
    cells = [finding.at] if finding.at else []
    return {
        "cells": trimming.together if trimming and finding.kind == "idle tiles" else cells,
        "steps": steps,
    }


def _in_whole_game(tab: Tab, name: str, puzzle: Puzzle) -> Puzzle | None:
    """The editor's text has one level. Only the game's file can tell whether another level uses a rule."""
    if puzzle.game.is_language and not name.startswith(NEW):
        number = tab.workspace.part_of(name) or 1
        with suppress(InputError):
            whole = read_puzzle(_game_with(puzzle, tab.workspace.readable(name), number), number=number)
            return whole if whole.text() == puzzle.text() else None
    return None


@remote()
def rating(tab: Tab, game: str, text: str) -> int | None:
    return difficulty(solve(puzzle_in(tab, game, text), max_memory=MAX_MEGABYTES), Limits())


@remote()
def gradient(tab: Tab, game: str, text: str, brush: str, measure: str) -> Iterator[list[Any]]:
    puzzle = puzzle_in(tab, game, text)
    with closing(stream_gradient(puzzle, brush, measure=measure, max_memory=MAX_MEGABYTES)) as ready:
        yield from ready


@remote()
def play(tab: Tab, game: str, text: str, moves: list[tuple[str, str | None]]) -> dict[str, Any]:
    """The scene after these moves. `made` is less than their number if one was refused, or lost the level."""
    puzzle = puzzle_in(tab, game, text)
    states = replay(puzzle, [Move(*move) for move in moves])
    scene, won = puzzle.game.scene(puzzle.level, states[-1]), puzzle.game.won(puzzle.level, states[-1])
    return {"scene": scene.to_json(), "made": len(states) - 1, "won": won}


@remote()
def watch_pack(tab: Tab, name: str) -> Iterator[dict[str, str | None]]:
    """As `files.watch`. A folder changes with each file in it."""
    path = tab.workspace.readable(name)

    def look() -> str | None:
        if not path.is_dir():
            return tab.workspace.version(name)
        with naming(name):
            return str(hash(frozenset((one.name, one.stat().st_mtime_ns) for one in path.iterdir() if one.is_file())))

    return files.changes(look)


@remote(in_order=True)
def log(tab: Tab, name: str, action: str, details: dict[str, Any]) -> None:
    """One line of JSON for each action, in a file for each day."""
    now = datetime.now(UTC)
    path = tab.workspace.state_file(f"log-{now:%Y-%m-%d}.jsonl")
    entry = {"format_version": LOG_VERSION, "time": now.isoformat(), "level": name, "action": action}
    with naming(path):
        path.parent.mkdir(exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(details | entry | {"gradients": tab.options.gradients}) + "\n")
