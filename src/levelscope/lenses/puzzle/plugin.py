"""A designer's own game: a small, plain class, with defaults for all that an editor and the pictures need."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import cycle
from numbers import Real
from pathlib import Path
from typing import Any, cast, get_args

from levelscope.lenses.puzzle.bfs import PlainGraph, breadth_first
from levelscope.lenses.puzzle.game import Brush, Drawing, Game, Move, Piece, Shape, Sprite, State
from levelscope.lenses.puzzle.outcome import Limits, Outcome
from levelscope.model.puzzles import DIRECTIONS, Flaw, Grid, fault, require_size
from levelscope.runtime.errors import InputError, naming, unknown
from levelscope.runtime.scripts import Script, described

_NEEDED = ("tiles", "start", "step", "won")
_LOOKS = (("#eef2f7", "fill"), ("#6b7280", "fill"))
_LATER_LOOKS = (("#3e7bfa", "disc"), ("#9b4dca", "star"), ("#c9975b", "block"), ("#0fa3b1", "ring"), ("#e5484d", "dot"))


class PluggedGame(Game):
    """Wraps an object with `tiles`, `start`, `step` and `won`, and perhaps `moves`, `edits`, `pieces` and `flaw`."""

    def __init__(self, rules: Any, source: tuple[Script, str] | None = None) -> None:
        self.name = getattr(rules, "name", type(rules).__name__)
        self.suffix = getattr(rules, "suffix", ".txt")
        if missing := [name for name in _NEEDED if not hasattr(rules, name)]:
            raise InputError(f"the game {self.name} lacks {' and '.join(missing)}")
        self._rules, self._source = rules, source
        self.brushes = _brushes(rules)
        self._names = {brush.glyph: brush.name for brush in self.brushes}
        self._moves = {_as_move(move): move for move in getattr(rules, "moves", DIRECTIONS)}

        for glyph, names in self.legend.items():
            if len(glyph) != 1 or len({self.brush(name).layer for name in names}) < len(names):
                raise InputError(f"in the legend, {glyph!r} must be one character, for tiles on different layers")

    @property
    def legend(self) -> dict[str, tuple[str, ...]]:
        return {str(glyph): tuple(names) for glyph, names in getattr(self._rules, "legend", {}).items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return (_load, self._source) if self._source else (PluggedGame, (self._rules,))

    def read(self, text: str, draft: bool = False) -> Grid:
        level = _read_tiles(text, "".join([*self._names, *self.legend]))
        if not draft and (flaw := self.flaw(level)):
            raise InputError(str(flaw))
        return level

    def write(self, level: Grid) -> str:
        return "".join(f"{row}\n" for row in level.rows)

    def flaw(self, level: Grid) -> Flaw | None:
        if hasattr(self._rules, "flaw") and (reason := self._call(self._rules.flaw, level)):
            return Flaw(str(reason))
        try:
            self.start(level)
        except InputError as error:
            absent = [brush.name for brush in self.brushes if not brush.editable and not level.count(brush.glyph)]
            return Flaw(f"the level has no {' and no '.join(absent)}, and {error}" if absent else str(error))
        return None

    def moves(self, level: Grid) -> list[Move]:
        return list(self._moves)

    def start(self, level: Grid) -> State:
        return self._state(self._call(self._rules.start, level))

    def step(self, level: Grid, state: State, move: Move) -> State | None:
        return self._state(self._call(self._rules.step, level, state, self._moves[move]))

    def won(self, level: Grid, state: State) -> bool:
        return bool(self._call(self._rules.won, level, state))

    def scene(self, level: Grid, state: State | None = None) -> Drawing:
        """The tiles that stand for pieces give way to the pieces."""
        pieces = self._pieces(level, state) if state is not None or not self.flaw(level) else {}
        drawn = [Piece(name, (tuple(cell),)) for name, cells in pieces.items() for cell in cells]
        return Drawing(self.layers(level, without={self.brush(name).name for name in pieces}), drawn)

    def heads(self, level: Grid, state: State | None = None) -> dict[str, Any]:
        """The pieces that moves name, or else the first piece."""
        pieces = self._pieces(level, state)
        steered = {move.piece for move in self._moves if move.piece} or set(list(pieces)[:1])
        return {name: tuple(cell) for name, cells in pieces.items() if name in steered for cell in list(cells)[:1]}

    def search(self, level: Grid, limits: Limits, all_paths: bool = False, threads: int = 1) -> Outcome:
        return breadth_first(self, level, limits, all_paths)

    def graph(self, level: Grid, is_guided: bool) -> PlainGraph:
        def estimate(state: State) -> int:
            guess = self._call(self._rules.estimate, level, state)
            if not isinstance(guess, Real) or not 0 <= float(guess) < math.inf:
                raise InputError(f"{self.name}.estimate must give a number that is 0 or more, not {guess!r}")
            return int(float(guess))

        return PlainGraph(self, level, estimate if is_guided and hasattr(self._rules, "estimate") else lambda _: 0)

    def _pieces(self, level: Grid, state: State | None) -> dict[str, Any]:
        start = self.start(level)
        state = start if state is None else state
        if hasattr(self._rules, "pieces"):
            return dict(self._call(self._rules.pieces, level, state))
        # With no word on it, a state that is an x, y, or starts with one, is where the tile that began there is.
        began, now = (one[0] if isinstance(one, tuple) and one and _is_cell(one[0]) else one for one in (start, state))
        if _is_cell(began) and _is_cell(now) and level[began] and level.count(level[began]) == 1:
            glyph = level[began]
            names = self.legend.get(glyph) or (self._names[glyph],)
            return {max(names, key=lambda name: self.brush(name).layer): [now]}
        return {}

    def _state(self, state: State) -> State:
        try:
            hash(state)
        except TypeError as error:
            raise InputError(f"{self.name}'s states must be hashable, as tuples and frozensets are: {error}") from error
        return state

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            raise InputError(f"{self.name}.{method.__name__} raised {described(error)}") from error


def load_game(source: str) -> PluggedGame:
    """Run `FILE.py` or `FILE.py:Class`. Only ever called with what the user has named."""
    file, _, name = source.rpartition(":") if ".py:" in source else (source, "", "")
    return _load(Script.at(Path(file)), name)


@lru_cache(maxsize=8)
def _load(script: Script, name: str) -> PluggedGame:
    games = {key: one for key, one in script.names().items() if isinstance(one, type) and hasattr(one, "step")}
    with naming(script.path):
        if name and name not in games:
            raise unknown("game class", name, games)
        if not name and len(games) != 1:
            raise InputError(f"it has {len(games)} classes with a step method; name one as {script.path.name}:Class")
        name = name or next(iter(games))
        try:
            rules = games[name]()
        except Exception as error:
            raise InputError(f"{name}() raised {described(error)}") from error
        return PluggedGame(rules, (script, name))


def _brushes(rules: Any) -> tuple[Brush, ...]:
    """`tiles` maps each character to a name, or to a name, a colour and perhaps a shape."""
    if not isinstance(rules.tiles, dict) or not rules.tiles or any(len(str(glyph)) != 1 for glyph in rules.tiles):
        raise InputError("a game's tiles must be a dict from single characters to names")
    brushes, later = [], cycle(_LATER_LOOKS)
    for index, (glyph, given) in enumerate(rules.tiles.items()):
        parts = (given,) if isinstance(given, str) else tuple(given)
        usual_look = _LOOKS[index] if index < len(_LOOKS) else next(later)
        name, colour, shape = (*parts, *usual_look[len(parts) - 1 :])[:3]
        if shape not in get_args(Shape):
            raise unknown("shape", shape, get_args(Shape))
        brushes.append(Brush(name, glyph, colour, cast(Shape, shape)))
    names = [brush.name for brush in brushes]
    edits = getattr(rules, "edits", names[:2])
    layers = {name: layer for layer, some in enumerate(getattr(rules, "layers", ()), 1) for name in some}
    sprites = {name: _sprite(name, given) for name, given in getattr(rules, "sprites", {}).items()}
    for member, used in (("edits", edits), ("layers", layers), ("sprites", sprites)):
        for name in set(used) - set(names):
            raise unknown(f"tile in {member}", name, names)
    if names[0] in layers:
        raise InputError(f"the first tile, {names[0]}, is the background, and cannot be in layers")
    return tuple(
        replace(brush, editable=brush.name in edits, layer=layers.get(brush.name, 0), sprite=sprites.get(brush.name))
        for brush in brushes
    )


def _sprite(name: str, given: Any) -> Sprite:
    try:
        colours, rows = map(tuple, given)
        numbers = {int(pixel) for row in rows for pixel in row if pixel != "."}
        if len(set(map(len, rows))) == 1 and rows[0] and max(numbers, default=0) < len(colours):
            return Sprite(colours, rows)
    except (TypeError, ValueError):
        pass
    raise InputError(f"the sprite of {name} must be a list of colours, and rows of one length of their numbers or dots")


def _as_move(move: Any) -> Move:
    return Move(str(move[1]), str(move[0])) if isinstance(move, tuple) and isinstance(move[0], str) else Move(str(move))


def _is_cell(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and all(isinstance(part, int) for part in value)


def _read_tiles(text: str, tiles: str) -> Grid:
    """Short rows are filled with the first of `tiles`. A letter in the wrong case is taken as meant."""
    lines = [(number, line if " " in tiles else line.rstrip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line]
    if not lines:
        raise InputError("there is no level in it")
    width = max(len(line) for _, line in lines)
    require_size(width, len(lines))
    meant = {tile.swapcase(): tile for tile in tiles} | {tile: tile for tile in tiles}
    for number, line in lines:
        for column, character in enumerate(line, 1):
            if character not in meant:
                raise fault((number, column), f"{character!r} is not a tile; this game has {' '.join(tiles)}")
    return Grid(tuple("".join(map(meant.__getitem__, line)).ljust(width, tiles[0]) for _, line in lines))
