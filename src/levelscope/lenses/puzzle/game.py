"""What a puzzle game tells the solver, the gradients, the pictures and an editor about itself."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from levelscope.lenses.puzzle.graph import StateGraph
from levelscope.lenses.puzzle.outcome import ILLEGAL, PENDING, SAME, Limits, Outcome
from levelscope.model.puzzles import MAX_SIDE, Cell, Flaw, Grid, require_size
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, unknown
from levelscope.runtime.results import Brief

State: TypeAlias = Any  # Hashable, and never changed.
Layer: TypeAlias = list[list[str | None]]  # A brush's name, or None, for each cell as [y][x]. The lowest has no None.
Shape: TypeAlias = Literal["fill", "spike", "disc", "star", "ring", "dot", "block", "snake", "player"]


class Sprite(NamedTuple):
    """A small picture. Each character of a row is a colour's number, from 0 in base 36, or a dot where it is clear."""

    colours: tuple[str, ...]
    rows: tuple[str, ...]


@dataclass(frozen=True)
class Brush:
    """A kind of tile or piece. A game's first brush is the empty background, and its eraser."""

    name: str
    glyph: str
    colour: str
    shape: Shape = "fill"
    editable: bool = False  # Whether gradients place it, and replace it.
    layer: int = 0  # A cell holds at most one thing on each layer. Higher layers are drawn over lower ones.
    sprite: Sprite | None = None  # Drawn in place of the shape.
    relocates: bool = False  # Whether a gradient can be asked to bring the nearest one to each cell.


class Move(NamedTuple):
    action: str
    piece: str | None = None  # The brush of the piece that moves, if the level has several to choose from.

    def __str__(self) -> str:
        return f"{self.piece} {self.action}" if self.piece else self.action


class Piece(NamedTuple):
    brush: str
    cells: tuple[Cell, ...]  # A snake's run from its head.


class Drawing(NamedTuple):
    """All that is needed to draw a state: the layers of tiles from the lowest, and the pieces over them."""

    layers: list[Layer]
    pieces: list[Piece]

    @property
    def tiles(self) -> list[list[str]]:
        """The name of the top tile in each cell, as [y][x]."""
        stacks = (zip(*rows, strict=True) for rows in zip(*reversed(self.layers), strict=True))
        return [[next(filter(None, stack)) for stack in row] for row in stacks]

    def to_json(self) -> dict[str, Any]:
        return {"layers": self.layers, "tiles": self.tiles, "pieces": [piece._asdict() for piece in self.pieces]}


class Game(ABC):
    """Levels and states are values: every change returns a new one. A level with a flaw can be drawn, not played."""

    name: str
    suffix: str  # Of the files that `write` fills.
    brushes: tuple[Brush, ...]
    endings: tuple[str, ...] = ()  # Other endings that only this game's files have.
    shared_endings: tuple[str, ...] = ()  # Endings that need `recognises`.
    max_side = MAX_SIDE
    is_language = False  # Whether each of its files holds a game of its own, as well as that game's levels.

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def looks(self) -> tuple[Brush, ...]:
        """All that a Drawing can name. The first is drawn under everything."""
        return self.brushes

    @property
    def legend(self) -> Mapping[str, tuple[str, ...]]:
        """The characters that stand for several things in one cell, with the names of their brushes."""
        return {}

    # Files and editing

    def recognises(self, text: str) -> bool:
        """Whether a text of unknown origin holds a level of this game."""
        return False

    def defined_by(self, text: str) -> "Game":
        """The game that the levels in this text are for."""
        return self

    def entry_notes(self, number: int) -> tuple[str, ...]:
        """What a designer should know of how this level of the defining text was read."""
        return ()

    def entries(self, text: str) -> list[str]:
        """The name of each level in a text, or an empty one where it has none."""
        return [""]

    def entry_texts(self, text: str) -> list[str]:
        """The rows of each level in a text, as they are written there."""
        return [text]

    def read_entry(self, text: str, number: int, draft: bool = False) -> Grid:
        """The level with this place in `entries`, from 1."""
        return self.read(text, draft)

    def is_share_string(self, text: str) -> bool:
        """Whether one line, given where a file's name could be, is a whole level."""
        return False

    def share_string(self, level: Any) -> str:
        raise InputError(f"{self.name} has no way to write a level as one string")

    @abstractmethod
    def read(self, text: str, draft: bool = False) -> Grid:
        """A `draft` may have a flaw."""

    @abstractmethod
    def write(self, level: Any) -> str: ...

    def sketch(self, level: Any) -> str:
        """What to show of a level in a terminal."""
        return self.write(level)

    def write_entry(self, level: Any, number: int) -> str:
        """The defining text, with the level in this place. Where there is no such text, the level alone."""
        return self.write(level)

    @abstractmethod
    def flaw(self, level: Any) -> Flaw | None:
        """Why the level cannot be played yet, if so."""

    def blank(self, width: int, height: int) -> Grid:
        return self.resize(Grid((self.brushes[0].glyph,)), width, height)

    def resize(self, level: Any, width: int, height: int, left: int = 0, top: int = 0) -> Grid:
        """The level, moved right by `left` and down by `top`, in a box of the new size."""
        require_size(width, height, self.max_side)
        resized: Grid = level.resized(width, height, self.brushes[0].glyph, left, top)
        return resized

    def paint(self, level: Any, cell: Cell, brush: str) -> Grid:
        if not level[cell]:
            raise InputError(f"cell {cell[0]},{cell[1]} is outside the level")
        return self._painted(level, cell, self.brush(brush))

    def edited(self, level: Any, cell: Cell, brush: str) -> Grid:
        """The level after one of a gradient's edits."""
        placed = self.brush(brush)
        if placed.relocates and (held := self._cells_with(level, placed)):
            nearest = min(held, key=lambda other: abs(other[0] - cell[0]) + abs(other[1] - cell[1]))
            level = level.with_tile(nearest, self._glyph_without(level[nearest], placed))
        return self.paint(level, cell, brush)

    def _cells_with(self, level: Any, brush: Brush) -> list[Cell]:
        cells: list[Cell] = level.find("".join(glyph for glyph, held in self._contents().items() if brush in held))
        return cells

    def _glyph_without(self, glyph: str, brush: Brush) -> str:
        rest = set(self._contents()[glyph]) - {brush}
        return next((other for other, held in self._contents().items() if set(held) == rest), self.brushes[0].glyph)

    def _painted(self, level: Any, cell: Cell, brush: Brush) -> Grid:
        """A brush keeps what is on the cell's other layers, if a character stands for them together."""
        kept = {one for one in self._contents()[level[cell]] if one.layer != brush.layer} if brush.layer else set()
        together = (glyph for glyph, held in self._contents().items() if set(held) == {*kept, brush})
        painted: Grid = level.with_tile(cell, next(together, brush.glyph))
        return painted

    def _contents(self) -> dict[str, list[Brush]]:
        """The brushes that each character stands for, with the background where they leave the lowest layer free."""
        stacks = {brush.glyph: [brush] for brush in self.brushes}
        stacks |= {glyph: list(map(self.brush, names)) for glyph, names in self.legend.items()}
        return {
            glyph: [self.brushes[0], *held] if all(one.layer for one in held) else held
            for glyph, held in stacks.items()
        }

    def layers(self, level: Any, without: Collection[str] = ()) -> list[Layer]:
        """The level's tiles, for a Drawing. `without` names the brushes that are drawn as pieces."""
        contents, layers = self._contents(), list[Layer]()
        for layer in sorted({brush.layer for brush in self.brushes if brush.name not in without} | {0}):
            empty = None if layer else self.brushes[0].name
            names = {
                glyph: next((one.name for one in held if one.layer == layer and one.name not in without), empty)
                for glyph, held in contents.items()
            }
            layers.append([[names[glyph] for glyph in row] for row in level.rows])
        return layers

    def brush(self, name: str) -> Brush:
        """By its name, or else by its character."""
        named = (brush for brush in self.brushes if brush.name.casefold() == name.casefold())
        if found := next(named, None) or next((one for one in self.brushes if one.glyph in (name, name.lower())), None):
            return found
        raise unknown(f"{self.name} tile", name, [brush.name for brush in self.brushes])

    def brush_at(self, level: Any, cell: Cell) -> str:
        """The name of what shows on top in this cell."""
        scene = self.scene(level)
        return next((piece.brush for piece in scene.pieces if cell in piece.cells), scene.tiles[cell[1]][cell[0]])

    def glyphs(self, level: Any) -> Grid:
        """One character for what shows in each cell."""
        scene = self.scene(level)
        shown = Grid(tuple("".join(self.brush(name).glyph for name in row) for row in scene.tiles))
        for piece in scene.pieces:
            brush = self.brush(piece.brush)
            for index, cell in enumerate(piece.cells):
                shown = shown.with_tile(cell, "o" if index and brush.shape == "snake" else brush.glyph)
        return shown

    def describe(self) -> dict[str, Any]:
        """For a page that draws the palette."""
        brushes, looks = ([asdict(brush) for brush in some] for some in (self.brushes, self.looks))
        return {"name": self.name, "suffix": self.suffix, "max_side": self.max_side, "brushes": brushes, "looks": looks}

    # Playing

    @abstractmethod
    def moves(self, level: Any) -> Sequence[Move]:
        """In the order that breaks ties between shortest solutions."""

    @abstractmethod
    def start(self, level: Any) -> State: ...

    @abstractmethod
    def step(self, level: Any, state: State, move: Move) -> State | None:
        """None if the move cannot be made, or loses the level."""

    @abstractmethod
    def won(self, level: Any, state: State) -> bool: ...

    @abstractmethod
    def scene(self, level: Any, state: State | None = None) -> Drawing:
        """With no state, the level as it is drawn."""

    def heads(self, level: Any, state: State | None = None) -> dict[str, Cell]:
        """Where each piece that the player steers is."""
        steered = {brush.name for brush in self.brushes if brush.shape in ("snake", "player")}
        pieces = self.scene(level, state).pieces
        return {piece.brush: piece.cells[0] for piece in pieces if piece.brush in steered and piece.cells}

    def lurd(self, level: Any, moves: Sequence[Move]) -> str | None:
        """In a game of pushing boxes, a letter for each move, which is a capital for a push."""
        return None

    def mechanics(self, level: Any) -> list[str]:
        """Those of the game's mechanics that can be forbidden, and that this level could use."""
        return []

    def mechanic_text(self, mechanic: str) -> str:
        """What a mechanic is, where its name does not say."""
        return ""

    def unused_mechanics(self, limits: Limits) -> dict[str, bool | None]:
        """Those never seen at work in any level of the defining text: True if that is proved, and None if not."""
        return {}

    def without(self, mechanics: Sequence[str]) -> "Game":
        """The game in which any move that uses one of these is refused."""
        if mechanics:
            raise InputError(f"{self.name} has no mechanics that can be forbidden")
        return self

    # Searching

    @abstractmethod
    def search(self, level: Any, limits: Limits, all_paths: bool = False, threads: int = 1) -> Outcome: ...

    @abstractmethod
    def graph(self, level: Any, is_guided: bool) -> StateGraph:
        """A guided graph has the game's best estimates, and may leave out the states that it knows are dead."""

    def identity(self, state: State) -> Hashable:
        """What a search and a graph know a state by."""
        return state  # type: ignore[no-any-return]

    def plan_edits(self, level: Any, brushes: Sequence[Brush], limits: Limits) -> tuple[Outcome, Array]:
        """Solve the level, and give as [brush, y, x] each edit's score where it is already known, or else PENDING."""
        return self.search(level, limits), self._legal_edits(level.codes(), brushes)

    def _legal_edits(self, codes: Array, brushes: Sequence[Brush]) -> Array:
        scores = np.full((len(brushes), *codes.shape), ILLEGAL)
        for brush in self.brushes:
            if brush.editable:
                scores[:, codes == ord(brush.glyph)] = [[SAME if placed == brush else PENDING] for placed in brushes]
        for known, placed in zip(scores, brushes, strict=True):
            for glyph, held in self._contents().items() if placed.relocates else ():
                is_taken = any(one.layer == placed.layer and not one.editable for one in held)
                known[codes == ord(glyph)] = SAME if placed in held else ILLEGAL if is_taken else PENDING
        return scores

    def edit_lengths(self, level: Any, brushes: Sequence[Brush], batch: Array, limits: Limits) -> Array:
        """The score after each edit, which is a row of brush number, y and x."""
        edited = (self.edited(level, (x, y), brushes[brush].name) for brush, y, x in batch.tolist())
        return np.array([ILLEGAL if self.flaw(one) else self.search(one, limits).score for one in edited])


@dataclass(frozen=True)
class Puzzle(Brief):
    """A level, and the game that it is for."""

    game: Game
    level: Grid
    name: str = "puzzle"
    path: Path | None = None
    notes: tuple[str, ...] = ()
    entry: int = 1  # Its place among the levels of its file.

    def text(self) -> str:
        """The level as its game writes it to a file."""
        return self.game.write(self.level)
