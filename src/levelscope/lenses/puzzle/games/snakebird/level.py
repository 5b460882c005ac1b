"""A Snakebird level, and an editor's changes to it. Every snake stays unbroken, and the last row stays water."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from levelscope.model.puzzles import Cell, Flaw, Grid, require_size
from levelscope.runtime.errors import require_range

_UNDER_BODIES = ".EO"
MAX_FRUIT = 60
MAX_BODY_CELLS = 192
SNAKE_NAMES = {"R": "red", "G": "green", "B": "blue", "Y": "yellow"}
BLOCK_LABELS = "0123456789ACDHIJKLMN"
MAX_SNAKES, MAX_BLOCKS = len(SNAKE_NAMES), len(BLOCK_LABELS)


@dataclass(frozen=True)
class SnakeLevel(Grid):
    """Tiles are sky `.`, ground `#`, spike `X`, fruit `F`, exit `E`, teleporter `O` and, in the last row, water `~`.

    Bodies lie over sky, the exit or a teleporter, by label. A snake's cells run from its head; a block's are sorted.
    """

    snakes: Mapping[str, tuple[Cell, ...]] = field(default_factory=dict, hash=False)
    blocks: Mapping[str, tuple[Cell, ...]] = field(default_factory=dict, hash=False)

    def bodies(self) -> dict[str, tuple[Cell, ...]]:
        return {**self.snakes, **self.blocks}

    def picked(self, columns: Sequence[int], rows: Sequence[int]) -> "SnakeLevel":
        snakes, blocks = (
            {label: tuple((columns.index(x), rows.index(y)) for x, y in cells) for label, cells in bodies.items()}
            for bodies in (self.snakes, self.blocks)
        )
        return replace(super().picked(columns, rows), snakes=snakes, blocks=blocks)

    def flaw(self) -> Flaw | None:
        exits, teleporters, fruit = self.count("E"), self.count("O"), self.count("F")
        if not exits:
            return Flaw("the level has no exit")
        if exits > 1:
            return Flaw("the level has a second exit", self.find("E")[1])
        if teleporters == 1:
            return Flaw("this teleporter has no partner", self.find("O")[0])
        if teleporters > 2:
            return Flaw("the level has a third teleporter, and takes only a pair", self.find("O")[2])
        if not self.snakes:
            return Flaw("the level has no snake")
        if fruit > MAX_FRUIT:
            return Flaw(f"the level is past the limit of {MAX_FRUIT} fruit", self.find("F")[MAX_FRUIT])
        for label, cells in self.bodies().items():
            if len(cells) + fruit * (label in self.snakes) > MAX_BODY_CELLS:
                return Flaw(f"this body is, or can grow, past the limit of {MAX_BODY_CELLS} cells", cells[0])
        return None


def paint(level: SnakeLevel, cell: Cell, glyph: str) -> SnakeLevel:
    """The exit moves, a third teleporter replaces the nearer one, and a body's brush adds a cell to that body."""
    if cell[1] == level.height - 1 or cell in level.bodies().get(glyph, ()):
        return level
    if glyph in "EO":
        others = [other for other in level.find(glyph) if other != cell]
        if len(others) >= (1 if glyph == "E" else 2):
            level = level.with_tile(min(others, key=lambda other: _apart(other, cell)), ".")
        return level.with_tile(cell, glyph)
    level = _keeping(level, {(x, y) for cells in level.bodies().values() for x, y in cells} - {cell})
    if glyph not in SNAKE_NAMES and glyph not in BLOCK_LABELS:
        return level.with_tile(cell, glyph)
    if level[cell] not in _UNDER_BODIES:
        level = level.with_tile(cell, ".")
    if glyph in BLOCK_LABELS:
        return replace(level, blocks={**level.blocks, glyph: tuple(sorted((*level.blocks.get(glyph, ()), cell)))})
    return replace(level, snakes={**level.snakes, glyph: _grown(level.snakes.get(glyph, ()), cell)})


def _grown(snake: tuple[Cell, ...], cell: Cell) -> tuple[Cell, ...]:
    """A cell beside the tail or the head lengthens the snake. Any other starts it again, with its head there."""
    if snake and _apart(snake[-1], cell) == 1:
        return (*snake, cell)
    return (cell, *snake) if snake and _apart(snake[0], cell) == 1 else (cell,)


def _apart(one: Cell, other: Cell) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def _keeping(level: SnakeLevel, kept: set[Cell]) -> SnakeLevel:
    """Bodies lose their other cells. A snake that is cut keeps the part nearest its head."""
    snakes = {}
    for label, cells in level.snakes.items():
        first = next((index for index, cell in enumerate(cells) if cell in kept), len(cells))
        last = next((index for index in range(first, len(cells)) if cells[index] not in kept), len(cells))
        snakes[label] = cells[first:last]
    blocks = {label: tuple(cell for cell in cells if cell in kept) for label, cells in level.blocks.items()}
    return replace(
        level,
        snakes={label: cells for label, cells in snakes.items() if cells},
        blocks={label: cells for label, cells in blocks.items() if cells},
    )


def resize(level: SnakeLevel, width: int, height: int, left: int, top: int) -> SnakeLevel:
    require_size(width, height)
    require_range("a Snakebird level's height", height, 2)
    rows = Grid(level.rows[:-1]).resized(width, height - 1, ".", left, top).rows
    snakes, blocks = (
        {label: tuple((x + left, y + top) for x, y in cells) for label, cells in bodies.items()}
        for bodies in (level.snakes, level.blocks)
    )
    inside = {(x, y) for x in range(width) for y in range(height - 1)}
    return _keeping(SnakeLevel((*rows, "~" * width), snakes, blocks), inside)
