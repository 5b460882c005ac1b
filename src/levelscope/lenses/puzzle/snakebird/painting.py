"""Changes to a Snakebird level in an editor. Every snake stays an unbroken chain, and the last row stays water."""

from dataclasses import replace

from levelscope.model.puzzles import BLOCK_LABELS, SNAKE_NAMES, Cell, Grid, SnakeLevel, require_size
from levelscope.runtime.errors import require_range

_UNDER_BODIES = ".EO"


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
