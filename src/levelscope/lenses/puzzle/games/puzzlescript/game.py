"""A PuzzleScript source as a Game."""

import re
import threading
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

from levelscope.examples import example_path
from levelscope.lenses.puzzle.engine.graph import CompiledGraph
from levelscope.lenses.puzzle.engine.search import Search
from levelscope.lenses.puzzle.game import Brush, Drawing, Game, Layer, Move
from levelscope.lenses.puzzle.games.puzzlescript.applying import MAX_PASSES
from levelscope.lenses.puzzle.games.puzzlescript.board import Board, as_searched
from levelscope.lenses.puzzle.games.puzzlescript.layout import HIDDEN_CHANGE
from levelscope.lenses.puzzle.games.puzzlescript.legend import BACKDROP, MAX_SIDE, Legend, legend_of
from levelscope.lenses.puzzle.games.puzzlescript.mechanics import Mechanic, mechanics_in
from levelscope.lenses.puzzle.games.puzzlescript.objects import numbers_in
from levelscope.lenses.puzzle.games.puzzlescript.playing import Playthrough, Position
from levelscope.lenses.puzzle.games.puzzlescript.relevance import playing_view
from levelscope.lenses.puzzle.games.puzzlescript.sections import at_line, is_source, mistake
from levelscope.lenses.puzzle.games.puzzlescript.source import Program, Source, read_source
from levelscope.lenses.puzzle.games.puzzlescript.syntax import WrittenRule
from levelscope.lenses.puzzle.games.puzzlescript.tables import tables_of
from levelscope.lenses.puzzle.games.puzzlescript.turns import INPUTS
from levelscope.lenses.puzzle.games.puzzlescript.usage import unfired_lines
from levelscope.lenses.puzzle.mechanic_names import find_mechanic
from levelscope.lenses.puzzle.outcome import Limits, Outcome
from levelscope.lenses.puzzle.playing import Things
from levelscope.model.puzzles import DIRECTIONS, Cell, Flaw, Grid
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import AskedError, InputError
from levelscope.runtime.notes import about


@dataclass(frozen=True)
class PuzzleScript(Game):
    """With no text, it is the game that Levelscope ships."""

    text: str = field(default="", repr=False)
    forbidden: frozenset[int] = frozenset()  # The lines of rules.
    searches_whole: bool = False

    name = "puzzlescript"
    title = "PuzzleScript"
    suffix = ".txt"
    shared_endings = (".txt",)
    max_side = MAX_SIDE
    is_language = True

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return PuzzleScript, (self.text, self.forbidden, self.searches_whole)

    @cached_property
    def _text(self) -> str:
        return self.text or example_path("example:lanterns").read_text(encoding="utf-8")

    @cached_property
    def _source(self) -> Source:
        return read_source(self._text)

    @property
    def _program(self) -> Program:
        return self._source.program

    @cached_property
    def _legend(self) -> Legend:
        return legend_of(self._program)

    @cached_property
    def brushes(self) -> tuple[Brush, ...]:  # type: ignore[override]
        return self._legend.brushes(self._source.maps)

    @property
    def looks(self) -> tuple[Brush, ...]:
        return self._legend.looks

    # Files and editing

    def recognises(self, text: str) -> bool:
        return is_source(text)

    def defined_by(self, text: str) -> "PuzzleScript":
        return _game_in(text or "\n")

    def entries(self, text: str) -> list[str]:
        return [""] * len(read_source(text).maps)

    def entry_texts(self, text: str) -> list[str]:
        return ["\n".join(row.text for row in rows) for rows in read_source(text).maps]

    def entry_notes(self, number: int) -> tuple[str, ...]:
        return *self._program.notes, *self._slips[:1], *self._legend.ragged_note(self._source.maps[number - 1])

    @cached_property
    def _slips(self) -> list[str]:
        return [str(slip) for slip in map(self._legend.slip, self._source.maps) if slip]

    def read_entry(self, text: str, number: int, draft: bool = False) -> Grid:
        maps = read_source(text).maps
        if not 1 <= number <= len(maps):
            raise InputError(f"level must be from 1 to {len(maps)}, not {number}")
        return self._legend.read(maps[number - 1])

    def read(self, text: str, draft: bool = False) -> Grid:
        """The first level of a whole game, or else the rows of one map."""
        return self.read_entry(text if is_source(text) else self._with_only(text), 1)

    def write(self, level: Grid) -> str:
        return self._with_only(self.sketch(level))

    def write_all(self, levels: Sequence[Grid]) -> list[str]:
        return [self._with_only("\n".join(map(self.sketch, levels)))]

    def _with_only(self, rows: str) -> str:
        return "\n".join([*self._text.split("\n")[: self._source.heading], "", rows])

    def sketch(self, level: Grid) -> str:
        return "".join(self._legend.spelt(row) + "\n" for row in level.rows)

    def write_entry(self, level: Grid, number: int) -> str:
        old = self._source.maps[number - 1]
        text = self._legend.rewrite(self._text, old, level)
        if len(self.entries(text)) != len(self._source.maps) or self.read_entry(text, number) != level:
            raise mistake(old[0].number, "the map would not read back as it is drawn, so it cannot be written here")
        return text

    def flaw(self, level: Grid) -> Flaw | None:
        """PuzzleScript plays any map, even one with no player."""
        return None

    def brush_at(self, level: Grid, cell: Cell) -> str:
        return next(brush.name for brush in self.brushes if brush.glyph == level[cell])

    def glyphs(self, level: Grid) -> Grid:
        return Grid(tuple(self.sketch(level).splitlines()))

    def cells_of(self, level: Grid, brush: Brush) -> list[Cell]:
        return level.find(brush.glyph)

    def _painted(self, level: Grid, cell: Cell, brush: Brush) -> Grid:
        return level.with_tile(cell, brush.glyph)

    def _cells_with(self, level: Grid, brush: Brush) -> list[Cell]:
        return self._players(level)

    def _players(self, level: Grid) -> list[Cell]:
        return level.find("".join(filter(self._legend.has_player, self._legend.masks)))

    def _glyph_without(self, glyph: str, brush: Brush) -> str:
        rest = self._legend.masks[glyph] & ~self._program.player.mask
        return next((other for other, mask in self._legend.masks.items() if mask == rest), self.brushes[0].glyph)

    # Playing

    def moves(self, level: Grid) -> list[Move]:
        return list(self._motions)

    @cached_property
    def _motions(self) -> dict[Move, int]:
        actions = [*DIRECTIONS, "action"][: tables_of(self._program).numbers["move_count"]]
        return dict(zip(map(Move, actions), INPUTS, strict=False))

    def start(self, level: Grid) -> Position:
        return self._playthrough(level).start()

    def step(self, level: Grid, state: Position, move: Move) -> Position | None:
        return self._playthrough(level).step(state, self._motions[move]) if move in self._motions else None

    def won(self, level: Grid, state: Position) -> bool:
        return state.is_won

    def scene(self, level: Grid, state: Position | None = None) -> Drawing:
        objects = self._legend.objects(level) if state is None else self._playthrough(level).objects(state)
        names = np.array([one and one.name for one in self._program.objects.by_number], object)
        backdrop: Layer = [[BACKDROP] * level.width for _ in level.rows]
        layers = (names[layer.T] for layer in objects)
        return Drawing([backdrop, *(layer.tolist() for layer in layers if layer.astype(bool).any())], [])

    def heads(self, level: Grid, state: Position | None = None) -> dict[str, Cell]:
        """Several players are numbered from the left."""
        cells = self._playthrough(level).players(state) if state and state.key else sorted(self._players(level))
        return {f"player {number}": cell for number, cell in enumerate(cells, 1)}

    def _playthrough(self, level: Grid) -> Playthrough:
        return _playthrough_of(self, level, threading.get_ident())

    def things(self, level: Grid, state: Position) -> Things:
        """Only what affects play."""
        objects = self._playthrough(level).objects_in_play(state)
        slots = np.flatnonzero(self._is_thing[objects])
        return frozenset((slots << 16 | objects.ravel()[slots]).tolist())

    @cached_property
    def _is_thing(self) -> Array:
        objects = self._program.objects
        others = {*objects.empty, objects.background, *numbers_in(self._program.player.mask)}
        return np.array([number not in others for number in range(len(objects.layer_of))])

    # Mechanics

    def mechanics(self, level: Grid) -> list[str]:
        return list(self._mechanics)

    @cached_property
    def _mechanics(self) -> dict[str, Mechanic]:
        """Those that affect play, and not only what is seen or heard."""
        view = playing_view(self._program, (1 << len(self._program.objects.layer_of)) - 1)
        lines = {self._program.rules[rule].written.line for rule in view.rules}
        every = mechanics_in(self._text).items()
        return {name: one for name, one in every if one.is_stated or any(rule.line in lines for rule in one.rules)}

    def mechanic_text(self, mechanic: str) -> str:
        return self._rules_of(mechanic)[0].text

    def mechanic_lines(self, mechanic: str) -> list[int]:
        return [rule.line for rule in self._rules_of(mechanic)]

    def _rules_of(self, mechanic: str) -> list[WrittenRule]:
        """By a mechanic's name, or by rules' lines."""
        if found := mechanics_in(self._text).get(mechanic):
            return found.rules
        if not re.fullmatch(r"(lines?)?[-_ ]*\d[\d, ]*", mechanic.lower()):
            return self._mechanics[find_mechanic(mechanic, self._mechanics)].rules
        rules, numbers = {str(rule.line): rule for rule in self._program.written}, re.findall(r"\d+", mechanic)
        if missing := [number for number in numbers if number not in rules]:
            raise AskedError(f"there is no rule at {missing[0]!r}; give a rule's line, or a mechanic's name")
        return [rules[number] for number in numbers]

    def without(self, mechanics: Sequence[str]) -> "PuzzleScript":
        lines = {line for name in mechanics for line in self.mechanic_lines(name)}
        return replace(self, forbidden=self.forbidden | lines)

    def unused_mechanics(self, limits: Limits, only_proofs: bool = False) -> dict[str, bool | None]:
        levels = []
        for rows in self._source.maps:
            with suppress(InputError):
                levels.append(self._legend.read(rows))
        boards = [partial(self._whole_board, level) for level in levels]
        unfired = unfired_lines({rule.line for rule in self._program.written}, boards, limits, only_proofs)
        is_all_read = len(levels) == len(self._source.maps)
        unused: dict[str, bool | None] = {}
        for name, mechanic in mechanics_in(self._text).items():
            if all(rule.line in unfired for rule in mechanic.rules):
                unused[name] = (is_all_read and all(unfired[rule.line] for rule in mechanic.rules)) or None
        return unused

    # Searching

    def identity(self, state: Position) -> Hashable:
        return None if state.is_whole else as_searched(state.key)

    def search(self, level: Grid, limits: Limits, all_paths: bool = False, threads: int = 1) -> Outcome:
        """An undecided move refuses the level. After an edit, or with a rule forbidden, it only stops the search."""
        if setting := self._program.prelude.get("realtime_interval"):
            raise mistake(setting.number, "a game in real time (realtime_interval) cannot be solved")
        board, limits = self._searched_board(level), limits.started()
        search = Search(board.for_search(), limits, all_paths, threads)
        outcome = search.solve()
        if outcome.stopped_by == "rules" and board.record["undecided"] == HIDDEN_CHANGE:
            stricter = replace(self, searches_whole=True)
            return stricter.search(level, limits, all_paths, threads)._replace(game=stricter)
        if all_paths and not outcome.states:
            board.require_an_end_to_again()
        notes = [about("limit", board.why_undecided())] if outcome.stopped_by == "rules" else []
        if notes and all_paths and not self.forbidden:
            raise InputError(notes[0])
        if line := max(one["endless_rule"] for one in search.boards):
            notes.append(at_line(line, f"this can loop for ever; as in PuzzleScript, it is cut off at {MAX_PASSES}"))
        if line := max(one["endless_again"] for one in search.boards):
            notes.append(at_line(line, "this `again` can go on for ever, and a move that starts that counts as a loss"))
        return outcome._replace(notes=tuple(notes))

    def plan_edits(self, level: Grid, brushes: Sequence[Brush], limits: Limits) -> tuple[Outcome, Array]:
        outcome = self.search(level, limits, all_paths=True)._replace(on_path=None)
        return outcome, self._legal_edits(level.codes(), brushes)

    def graph(self, level: Grid, is_guided: bool) -> CompiledGraph:
        return CompiledGraph(self._searched_board(level).for_search(), is_guided)

    def _whole_board(self, level: Grid) -> Board:
        return Board(self._program, self._legend.objects(level), True, True, self.forbidden)

    def _searched_board(self, level: Grid) -> Board:
        return Board(self._program, self._legend.objects(level), self.searches_whole, False, self.forbidden)


@lru_cache(maxsize=8)
def _game_in(text: str) -> PuzzleScript:
    source = read_source(text)
    tables_of(source.program)  # Some mistakes show only there.
    if not source.maps:
        raise mistake(source.heading, "the game has no level")
    return PuzzleScript(text)


@lru_cache(maxsize=8)
def _playthrough_of(game: PuzzleScript, level: Grid, _thread: int) -> Playthrough:
    return Playthrough(game._searched_board(level), partial(game._whole_board, level))


GAMES = [PuzzleScript()]
