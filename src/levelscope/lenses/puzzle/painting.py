"""The brushes of a puzzle game, and how they change a level."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from levelscope.model.puzzles import MAX_SIDE, Cell, Grid, require_size
from levelscope.runtime.errors import InputError, unknown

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


class Painting:
    """The part of a Game that an editor and the gradients paint with."""

    name: str
    brushes: tuple[Brush, ...]
    max_side = MAX_SIDE

    @property
    def looks(self) -> tuple[Brush, ...]:
        """All that a Drawing can name. The first is drawn under everything."""
        return self.brushes

    @property
    def legend(self) -> Mapping[str, tuple[str, ...]]:
        """The characters that stand for several things in one cell, with the names of their brushes."""
        return {}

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
