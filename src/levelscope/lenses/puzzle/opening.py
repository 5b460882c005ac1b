"""Opens a puzzle: finds its game, and reads its level."""

from pathlib import Path
from typing import Any

from levelscope.examples import example_path
from levelscope.formats.puzzles import anhinga, xsb
from levelscope.formats.puzzles.snakebird import is_snakebird
from levelscope.formats.text import read_text
from levelscope.lenses.puzzle.game import Game, Puzzle
from levelscope.lenses.puzzle.plugin import PluggedGame, load_game
from levelscope.lenses.puzzle.snakebird.game import Snakebird
from levelscope.lenses.puzzle.sokoban.game import Sokoban
from levelscope.runtime.errors import InputError, naming, unknown
from levelscope.runtime.files import PathLike

GAMES: dict[str, Game] = {game.name: game for game in (Snakebird(), Sokoban())}
SUFFIXES = {".snake": "snakebird", ".map": "snakebird", ".xsb": "sokoban", ".sok": "sokoban"}
MAX_FILE_BYTES = 16 * 2**20


def as_game(game: Any) -> Game:
    """From a built-in game's name, `FILE.py[:Class]`, or a designer's class or object."""
    if isinstance(game, Game):
        return game
    if not isinstance(game, str | Path):
        return PluggedGame(game() if isinstance(game, type) else game)
    if str(game).lower() in GAMES:
        return GAMES[str(game).lower()]
    if ".py" not in str(game):
        raise unknown("game", str(game), [*GAMES, "FILE.py"])
    return load_game(str(game))


def open_puzzle(source: PathLike, game: Any = None, number: int | None = None, draft: bool = False) -> Puzzle:
    if isinstance(source, str) and ("\n" in source or _is_anhinga(source)):
        return read_puzzle(source.replace("\r\n", "\n"), game, number, draft)
    path = example_path(source)
    with naming(source):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MB for a puzzle file")
    text = read_text(path)
    with naming(source):
        return read_puzzle(text, game or SUFFIXES.get(path.suffix.lower()), number, draft, path)


def read_puzzle(
    text: str, game: Any = None, number: int | None = None, draft: bool = False, path: Path | None = None
) -> Puzzle:
    """Never takes `text` for a file's name, so it is safe for what a page sends."""
    chosen, name = as_game(game or _game_of(text)), path.stem if path else "puzzle"
    if not isinstance(chosen, Sokoban):
        if number not in (None, 1):
            raise InputError(f"it holds one level, so there is no level {number}")
        return Puzzle(chosen, chosen.read(text, draft), name, path)
    level, count = xsb.read(text, draft, 1 if number is None else number), len(xsb.split(text))
    notes = (f"this is the first of {count} levels in the file; --level picks another",) * (count > 1 and not number)
    return Puzzle(chosen, level, f"{name} {number or 1}" if count > 1 else name, path, notes)


def _is_anhinga(source: str) -> bool:
    found = anhinga.START.match(source)
    return bool(found and "." not in source[found.end() :])


def _game_of(text: str) -> str:
    # A Sokoban collection may title its levels "Level: 1", but no Snakebird format has an @ or $ among walls.
    if any("#" in row and set(row) & set("@$*+") for rows in xsb.split(text) for _, row in rows):
        return "sokoban"
    if is_snakebird(text):
        return "snakebird"
    raise InputError("not a Snakebird or Sokoban level; for a game of your own, give --game FILE.py")
