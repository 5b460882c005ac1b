"""The rules of a puzzle game, move by move, and how a state looks."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

from levelscope.lenses.puzzle.painting import Brush, Layer, Painting
from levelscope.model.puzzles import Cell, Flaw, Grid

State: TypeAlias = Any  # Hashable, and never changed.
Things: TypeAlias = frozenset[Hashable]  # Each is a kind of thing with its place.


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


class Playing(Painting, ABC):
    """The part of a Game that plays a level."""

    @abstractmethod
    def flaw(self, level: Any) -> Flaw | None:
        """Why the level cannot be played yet, if so."""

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

    def things(self, level: Any, state: State) -> Things:
        """What is on the board, but for the pieces that the player steers. What never changes may be left out."""
        scene, heads = self.scene(level, state), self.heads(level, state)
        rows = ((y, row) for layer in scene.layers for y, row in enumerate(layer))
        tiles = [(name, x, y) for y, row in rows for x, name in enumerate(row) if name]
        return frozenset([*tiles, *(piece for piece in scene.pieces if piece.brush not in heads)])

    def cells_of(self, level: Any, brush: Brush) -> list[Cell]:
        """Where this tile or piece is as the level begins."""
        pieces = (piece for piece in self.scene(level).pieces if piece.brush == brush.name)
        glyphs = (glyph for glyph, names in self.legend.items() if brush.name in names)
        return [*level.find("".join([brush.glyph, *glyphs])), *(cell for piece in pieces for cell in piece.cells)]

    def lurd(self, level: Any, moves: Sequence[Move]) -> str | None:
        """In a game of pushing boxes, a letter for each move, which is a capital for a push."""
        return None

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
