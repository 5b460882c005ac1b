"""The registry of puzzle games, and the file formats that they bring."""

import pkgutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import Format
from levelscope.formats.text import read_text
from levelscope.lenses.puzzle import games
from levelscope.lenses.puzzle.game import Game, Puzzle
from levelscope.lenses.puzzle.plugin import PluggedGame, load_game
from levelscope.runtime.errors import InputError, unknown
from levelscope.runtime.files import name_of
from levelscope.runtime.registry import Registry

MAX_FILE_BYTES = 16 * 2**20

GAMES = Registry[Game](
    "GAMES", [f"{games.__name__}.{found.name}.game" for found in pkgutil.iter_modules(games.__path__)]
)


def as_game(game: Any) -> Game:
    """From a built-in game's name, `FILE.py[:Class]`, or a designer's class or object."""
    if isinstance(game, Game):
        return game
    if not isinstance(game, str | Path):
        return PluggedGame(game() if isinstance(game, type) else game)
    if ".py" in str(game):
        return load_game(str(game))
    if built_in := GAMES.get(str(game).lower()):
        return built_in
    raise unknown("game", str(game), [*GAMES.names(), "FILE.py"])


def format_of(game: Game) -> Format:
    def read(path: Path, options: ReadOptions) -> Puzzle:
        puzzle = read_puzzle(_text_of(path), game, options.entry, options.draft, name_of(path))
        return replace(puzzle, path=path)

    return Format(
        game.name,
        (game.suffix, *game.endings),
        read,
        lambda path: game.recognises(_text_of(path)),
        kind="puzzle",
        shared_endings=game.shared_endings,
        entries=lambda path: game.entries(_text_of(path)),
        units="tiles",
        up=None,
    )


def read_puzzle(
    text: str, game: Any = None, number: int | None = None, draft: bool = False, name: str = "puzzle"
) -> Puzzle:
    """Never takes `text` for a file's name, so it is safe for what a page sends."""
    chosen = as_game(game) if game else next((one for one in GAMES if one.recognises(text)), None)
    if chosen is None:
        raise not_a_puzzle()
    count = len(chosen.entries(text))
    if count == 1 and number not in (None, 1):
        raise InputError(f"it holds one level, so there is no level {number}")
    level = chosen.read_entry(text, 1 if number is None else number, draft)
    if count <= 1:
        return Puzzle(chosen, level, name)
    notes = () if number else (f"this is the first of {count} levels in the file; --level picks another",)
    return Puzzle(chosen, level, f"{name} {number or 1}", notes=notes)


def not_a_puzzle() -> InputError:
    names = " or ".join(name.capitalize() for name in GAMES.names())
    return InputError(f"not a {names} level; for a game of your own, give --game FILE.py")


def _text_of(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MB for a puzzle file")
    return read_text(path)
