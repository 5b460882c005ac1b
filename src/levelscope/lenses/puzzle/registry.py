"""The registry of puzzle games, and the file formats that they bring."""

import pkgutil
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import Format, format_by_name, formats_by_content
from levelscope.formats.text import text_of
from levelscope.lenses.puzzle import games
from levelscope.lenses.puzzle.game import Game, Puzzle
from levelscope.lenses.puzzle.plugin import PluggedGame, load_game
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, naming, unknown
from levelscope.runtime.files import name_of, permitted
from levelscope.runtime.notes import about, setting
from levelscope.runtime.registry import Registry

MAX_FILE_BYTES = 16 * 2**20

GAMES = Registry[Game](
    "GAMES", [f"{games.__name__}.{found.name}.game" for found in pkgutil.iter_modules(games.__path__)]
)


@dataclass(frozen=True)
class Collection:
    """The levels in one text, which is read only once for them all."""

    game: Game
    text: str
    name: str = "puzzle"
    path: Path | None = None

    @cached_property
    def titles(self) -> list[str]:
        return self.game.entries(self.text)

    def puzzle(self, number: int | None = None, draft: bool = False) -> Puzzle:
        """The level with this number, from 1. With none it is the first, and a note says so."""
        count, entry = len(self.titles), 1 if number is None else number
        if count == 1 and entry != 1:
            raise InputError(f"it holds one level, so there is no level {number}")
        level, notes = self.game.read_entry(self.text, entry, draft), self.game.entry_notes(entry)
        if count > 1 and number is None:
            notes = (
                about(
                    "levels",
                    f"this is the first of {count} levels in the file; " + setting(level=None) + " picks another",
                ),
                *notes,
            )
        return Puzzle(self.game, level, f"{self.name} {entry}" if count > 1 else self.name, self.path, notes, entry)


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
        return replace(read_puzzle(_text_of(path), game, options.entry, options.draft, name_of(path)), path=path)

    return Format(
        game.name,
        tuple(ending for ending in (game.suffix, *game.endings) if ending not in game.shared_endings),
        read,
        lambda path: game.recognises(_text_of(path)),
        kind="puzzle",
        shared_endings=game.shared_endings,
        entries=lambda path: game.entries(_text_of(path)),
        units="tiles",
        up=None,
    )


def open_collection(path: Path, game: Any = None) -> Collection:
    """A file's ending says which game it is for, unless its content is that of another."""
    with naming(path):
        text = _text_of(path)
        if not game:
            formats = [format_of(one) for one in GAMES]
            named = format_by_name(path, formats)
            found = named if named and named.holds(path) else next(formats_by_content(path, formats), named)
            if found is None:
                raise not_a_puzzle()
            game = found.name
        return Collection(as_game(game).defined_by(text), text, name_of(path), path)


def read_puzzle(
    text: str, game: Any = None, number: int | None = None, draft: bool = False, name: str = "puzzle"
) -> Puzzle:
    """Never takes `text` for a file's name, so it is safe for what a page sends."""
    return read_collection(text, game, name).puzzle(number, draft)


def read_collection(text: str, game: Any = None, name: str = "puzzle") -> Collection:
    chosen = as_game(game) if game else next((one for one in GAMES if one.recognises(text)), None)
    if chosen is None:
        raise not_a_puzzle()
    return Collection(chosen.defined_by(text), text, name)


def not_a_puzzle() -> InputError:
    fixed, languages = (" or ".join(one.title for one in GAMES if one.is_language == flag) for flag in (False, True))
    return InputError(
        f"not a {fixed} level, nor a {languages} game; for a game in Python, give " + setting(game="FILE.py")
    )


def _text_of(path: Path) -> str:
    with naming(path):
        if permitted(path).stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MB for a puzzle file")
        return _decoded(path.read_bytes())


_decoded = lru_cache(maxsize=2)(text_of)  # Each game asks to see a file, and decoding takes longer than a small search.
