"""New puzzle levels for the editor: variations on the open one, or a pack in the style of those around it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pydantic

from levelscope.examples import PREFIX
from levelscope.features.pack import entries_of_pack
from levelscope.features.propose import propose
from levelscope.features.subject import entries_of, kind_of
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.model.puzzles import Cell, Grid
from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import worded
from levelscope.server import files
from levelscope.server.calls import Tab, remote, send_item
from levelscope.server.puzzle import MAX_MEGABYTES, own_game_of, puzzle_in, text_of
from levelscope.server.workspace import NEW


class Order(pydantic.BaseModel):
    """The settings of `propose`."""

    levels: int | None
    moves: str
    needs: list[str]
    forbid: list[str]
    lock: list[Cell]
    time_limit: float
    seed: int


@remote()
def mechanics(tab: Tab, name: str, game: str, text: str, as_pack: bool) -> list[str]:
    """The names of those that the new levels could have."""
    puzzle = puzzle_in(tab, game, text)
    levels = _levels_around(tab, name, puzzle) if as_pack else [puzzle.level]
    return list(dict.fromkeys(mechanic for level in levels for mechanic in puzzle.game.mechanics(level)))


@remote()
def make(tab: Tab, name: str, game: str, text: str, as_pack: bool, order: Order) -> dict[str, Any]:
    """Streams the best level so far for each target, or None. Gives the last of those as `levels`, with the `notes`."""
    puzzle = puzzle_in(tab, game, text)
    source: Puzzle | str = replace(puzzle, path=None if name.startswith(NEW) else tab.workspace.readable(name))
    if as_pack and len(texts := puzzle.game.write_all(_levels_around(tab, name, puzzle))) == 1:
        source = texts[0]
    best: list[Grid | None] = []

    @cache
    def card(level: Grid) -> dict[str, Any]:
        """Its `length` is what the editor's verdict will be, so nothing is forbidden."""
        shown = {"text": text_of(replace(puzzle, level=level), "" if as_pack else text)}
        found = puzzle.game.search(level, Limits(megabytes=MAX_MEGABYTES, seconds=2))
        return shown | {"scene": puzzle.game.scene(level).to_json(), "length": found.score if found.score > 0 else None}

    def tell(found: list[Puzzle | None]) -> None:
        if best != (levels := [one.level if one else None for one in found]):
            best[:] = levels
            send_item([None if level is None else card(level) for level in levels])

    result = propose(source, game=puzzle.game if isinstance(source, str) else None, on_levels=tell, **dict(order))
    needs = {one.puzzle.level: one.needs for one in result.levels}
    levels = [None if level is None else card(level) | {"needs": needs.get(level)} for level in best]
    return {"levels": levels, "notes": worded(result.notes, lambda _settings: "time limit")}


def _levels_around(tab: Tab, name: str, puzzle: Puzzle) -> list[Grid]:
    """The level as it is edited, and the others of its file. One that is alone there has those of its folder."""
    if name.startswith(NEW):
        return [puzzle.level]
    path = tab.workspace.readable(name)
    is_alone = not puzzle.game.is_language and not (path.exists() and len(entries_of(path)) > 1)
    levels = [puzzle.level]
    for file in sorted(path.parent.glob("*")) if is_alone else [path]:
        with suppress(InputError, OSError):
            levels += _levels_in(tab, file if name.startswith(PREFIX) else tab.workspace.inside(file), puzzle)
    return list(dict.fromkeys(levels))


def _levels_in(tab: Tab, file: Path, like: Puzzle) -> Iterator[Grid]:
    entries = entries_of_pack(file, own_game_of(tab, file)) if kind_of(file, tab.options.game) == "puzzle" else ()
    return (entry.puzzle.level for entry in entries if entry.puzzle and entry.puzzle.game.name == like.game.name)


@remote(in_order=True)
def save(tab: Tab, name: str, game: str, texts: list[str]) -> str:
    """Write the levels as one new file, or one each where a file holds no more. Gives the first's name."""
    puzzles, names = [puzzle_in(tab, game, text) for text in texts], []
    for text in puzzles[0].game.write_all([puzzle.level for puzzle in puzzles]):
        names.append(tab.workspace.name_of(tab.workspace.unused(name)))
        files.save(tab, names[-1], text, None)
    return names[0]
