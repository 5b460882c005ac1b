"""What the Snakebird readers share: a level built up cell by cell, with errors that say where in the text."""

from typing import TypeAlias

from levelscope.model.puzzles import DIRECTIONS, MAX_SNAKES, SNAKE_NAMES, Cell, SnakeLevel, require_size
from levelscope.runtime.errors import InputError, naming

Place: TypeAlias = tuple[int, int]  # Line and column, from 1.

ARROWS = {"V": DIRECTIONS["down"], "^": DIRECTIONS["up"], "<": DIRECTIONS["left"], ">": DIRECTIONS["right"]}
_TILE_NAMES = {"#": "ground", "X": "a spike", "F": "fruit", "~": "water", "E": "the exit", "O": "a teleporter"}


def fault(place: Place, reason: str) -> InputError:
    return InputError(f"line {place[0]}, column {place[1]}: {reason}")


class Sketch:
    """`corner` is where the level starts in the text. The last row is water."""

    def __init__(self, width: int, height: int, corner: Place) -> None:
        with naming(f"line {corner[0]}, column {corner[1]}"):
            require_size(width, height)
        self._corner = corner
        self._rows = [["." if y < height - 1 else "~"] * width for y in range(height)]
        self._places: dict[Cell, Place] = {}
        self._taken: set[Cell] = set()
        self._snakes: dict[str, list[Cell]] = {}
        self._blocks: dict[str, list[Cell]] = {}
        self._arrows: dict[Cell, Cell] = {}

    def tile(self, cell: Cell, tile: str, place: Place) -> None:
        known = self._tile_at(cell, place)
        if known not in (".", tile) or (cell in self._taken and tile not in "EO"):
            raise fault(place, f"{_TILE_NAMES[tile]} overlaps {_TILE_NAMES.get(known, 'a body')}")
        self._rows[cell[1]][cell[0]] = tile
        self._places[cell] = place

    def block(self, label: str, cell: Cell, place: Place) -> None:
        self._take(cell, place)
        self._blocks.setdefault(label, []).append(cell)

    def head(self, cell: Cell, place: Place, label: str | None = None) -> str:
        """Start a snake, in the next free colour unless one is given. Returns its label."""
        label = label or next((free for free in SNAKE_NAMES if free not in self._snakes), None)
        if label is None:
            raise fault(place, f"the level is past the limit of {MAX_SNAKES} snakes")
        if label in self._snakes:
            raise fault(place, f"the {SNAKE_NAMES[label]} snake has a second head")
        self._snakes[label] = []
        self.segment(label, cell, place)
        return label

    def segment(self, label: str, cell: Cell, place: Place) -> None:
        self._take(cell, place)
        self._snakes[label].append(cell)

    def arrow(self, cell: Cell, arrow: str, place: Place) -> None:
        """A segment that points at the next one towards the head."""
        self._take(cell, place)
        self._arrows[cell] = (cell[0] + ARROWS[arrow][0], cell[1] + ARROWS[arrow][1])

    def finish(self, draft: bool) -> SnakeLevel:
        """A `draft` may lack what it needs to be played."""
        self._follow_arrows()
        snakes = {label: tuple(cells) for label, cells in self._snakes.items()}
        blocks = {label: tuple(sorted(cells)) for label, cells in self._blocks.items()}
        level = SnakeLevel(tuple(map("".join, self._rows)), snakes, blocks)
        if not draft and (flaw := level.flaw()):
            raise fault(self._places[flaw.cell] if flaw.cell else self._corner, flaw.reason)
        return level

    def _follow_arrows(self) -> None:
        behind: dict[Cell, Cell] = {}
        for cell, ahead in self._arrows.items():
            if behind.setdefault(ahead, cell) != cell:
                raise fault(self._places[cell], "a broken snake: two segments point at one cell")
        for cells in self._snakes.values():
            while cells[-1] in behind:
                cells.append(behind.pop(cells[-1]))
        if behind:
            loose = behind[min(behind, key=lambda ahead: ahead in self._arrows)]
            raise fault(self._places[loose], "a broken snake: this segment leads to no head")

    def _take(self, cell: Cell, place: Place) -> None:
        known = self._tile_at(cell, place)
        if cell in self._taken or known not in ".EO":
            raise fault(place, f"a body overlaps {'another body' if cell in self._taken else _TILE_NAMES[known]}")
        self._taken.add(cell)
        self._places[cell] = place

    def _tile_at(self, cell: Cell, place: Place) -> str:
        x, y = cell
        if not (0 <= y < len(self._rows) and 0 <= x < len(self._rows[0])):
            raise fault(place, f"cell {x},{y} is outside the level")
        return self._rows[y][x]
