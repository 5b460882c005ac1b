"""Moving, copying and clearing a box of cells, in a puzzle of any game or in a dungeon."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from levelscope.lenses.puzzle.game import Brush, Game, Piece, Puzzle
from levelscope.model.dungeon import FLOOR, OUTSIDE, TILES, WALL, Dungeon
from levelscope.model.puzzles import Cell, Grid
from levelscope.runtime.arrays import Array
from levelscope.runtime.wording import counted, listed, place

Box: TypeAlias = tuple[int, int, int, int]  # Its left column, top row, width and height.


class Stamped(NamedTuple):
    level: Grid
    losses: list[str]  # A sentence on what did not arrive, and one on what had to go.


class _Thing(NamedTuple):
    """One cell of anything but the ground and the walls."""

    name: str
    cell: Cell
    is_body: bool = False


def stamp_puzzle(puzzle: Puzzle, box: Box, to: Cell | None, source: Puzzle | None = None) -> Stamped:
    """The level with a box of `source` copied so that its corner is at `to`.

    With no `source` the box is moved within the level, or with no `to` only cleared. A snake or a block that the box
    touches goes with it, whole. Everything is painted, so the game's own rules of editing hold.
    """
    origin = source or puzzle
    boxed = {
        (x, y) for y in _span(box[1], box[3], origin.level.height) for x in _span(box[0], box[2], origin.level.width)
    }
    bodies = [piece for piece in _bodies(origin.game, origin.level) if boxed.intersection(piece.cells)]
    cells = boxed.union(*(piece.cells for piece in bodies))
    cleared = _cleared(origin.game, origin.level, cells)
    game, before = puzzle.game, puzzle.level if source else cleared
    taken = {thing for thing in _things(origin.game, origin.level) if thing.cell in cells}
    if to is None:
        return Stamped(before, _told("This also cleared", (thing for thing in taken if thing.cell not in boxed)))

    # What the eraser leaves, such as the sea under a level, is not carried.
    carried = [cell for cell in sorted(cells) if cleared[cell] == origin.game.brushes[0].glyph]
    shifted = {(x, y): (x + to[0] - box[0], y + to[1] - box[1]) for x, y in carried}
    targets = {cell: target for cell, target in shifted.items() if before[target]}
    level = _with_tiles(game, _cleared(game, before, targets.values()), origin, targets)
    for piece in bodies:
        if brush := _free_brush(game, level, piece):
            for target in _longest_run([targets.get(cell) for cell in piece.cells], game.brush(brush)):
                level = game.paint(level, target, brush)
    after = _things(game, level)
    filled = {(thing.cell, thing.is_body) for thing in after}
    left_out = (thing for thing in taken if (targets.get(thing.cell), thing.is_body) not in filled)
    covered = set() if source else set(targets.values())  # A piece that is moved onto its like leaves one of the two.
    replaced = (thing for thing in _things(game, before) if thing not in after or thing.cell in covered)
    return Stamped(level, _told("There was no room for", left_out) + _told("This took away", replaced))


def lost_in_resizing(puzzle: Puzzle, resized: Grid, shift: Cell) -> list[str]:
    kept = {(name, (x - shift[0], y - shift[1]), is_body) for name, (x, y), is_body in _things(puzzle.game, resized)}
    return _told("This cut off", (thing for thing in _things(puzzle.game, puzzle.level) if thing not in kept))


def _names(game: Game) -> dict[str, tuple[str, ...]]:
    """Of the brushes that each character stands for."""
    return {brush.glyph: (brush.name,) for brush in game.brushes} | dict(game.legend)


def _bodies(game: Game, level: Grid) -> list[Piece]:
    """The pieces that lie over the tiles, and are no part of them."""
    names = _names(game)
    return [piece for piece in game.scene(level).pieces if piece.brush not in names[level[piece.cells[0]]]]


def _things(game: Game, level: Grid) -> set[_Thing]:
    notable = {brush.name for brush in game.brushes if brush.shape != "fill" or brush.relocates}
    names, shapes = _names(game), {brush.name: brush.shape for brush in game.brushes}
    tiles = ((name, (x, y)) for y, row in enumerate(level.rows) for x, glyph in enumerate(row) for name in names[glyph])
    things = {_Thing(name, cell) for name, cell in tiles if name in notable}
    for piece in _bodies(game, level):
        name = f"the {piece.brush} snake" if shapes[piece.brush] == "snake" else piece.brush
        things.update(_Thing(name, cell, True) for cell in piece.cells)
    return things


def _told(opening: str, things: Iterable[_Thing]) -> list[str]:
    kinds: dict[tuple[str, bool], list[Cell]] = {}
    for name, cell, is_body in sorted(things):
        kinds.setdefault((name, is_body), []).append(cell)
    words = [
        f"{counted(len(cells), 'cell')} of {name}" if is_body or len(cells) > 1 else f"the {name} at {place(cells[0])}"
        for (name, is_body), cells in kinds.items()
    ]
    return [f"{opening} {listed(words)}."] if words else []


def _with_tiles(game: Game, level: Grid, origin: Puzzle, targets: Mapping[Cell, Cell]) -> Grid:
    """A game with only so many of a tile drops one for each that is painted. The old ones must be those to go."""
    names, eraser = _names(origin.game), origin.game.brushes[0].glyph
    wanted = {target: origin.level[cell] for cell, target in targets.items() if origin.level[cell] != eraser}

    def painted(level: Grid) -> Grid:
        for target, glyph in wanted.items():
            for name in names[glyph]:
                level = game.paint(level, target, name)
        return level

    tried = painted(level)
    scarce = {
        glyph
        for target, glyph in wanted.items()
        if tried[target] != glyph and game.paint(tried, target, names[glyph][0])[target] == glyph
    }
    return painted(_cleared(game, level, level.find("".join(scarce)))) if scarce else tried


def _longest_run(targets: Sequence[Cell | None], brush: Brush) -> list[Cell]:
    """Those of a body's cells that fit. A snake must stay in one piece."""
    runs = [list(filter(None, run)) for fits, run in groupby(targets, bool) if fits]
    return max(runs, key=len, default=[]) if brush.shape == "snake" else [cell for run in runs for cell in run]


def _span(first: int, length: int, limit: int) -> range:
    return range(max(first, 0), min(first + length, limit))


def _cleared(game: Game, level: Grid, cells: Iterable[Cell]) -> Grid:
    for cell in cells:
        level = game.paint(level, cell, game.brushes[0].name)
    return level


def _free_brush(game: Game, level: Grid, piece: Piece) -> str | None:
    """A copy of the red snake must have another colour."""
    taken, shape = {other.brush for other in game.scene(level).pieces}, game.brush(piece.brush).shape
    alike = [brush.name for brush in game.brushes if brush.shape == shape]
    return next((name for name in (piece.brush, *alike) if name not in taken), None)


def stamp_dungeon(dungeon: Dungeon, box: Box, to: Cell | None, source: Dungeon | None = None) -> Dungeon:
    """As `stamp_puzzle`. A copy of the start or the goal moves it."""
    tiles, origin = dungeon.tiles.copy(), (source or dungeon).tiles
    spans = _span(box[1], box[3], origin.shape[0]), _span(box[0], box[2], origin.shape[1])
    rows, columns = np.meshgrid(*(np.array(span, int) for span in spans), indexing="ij")
    carried = origin[rows, columns]
    if not source:
        tiles[rows, columns] = _left_behind(tiles, *spans)
    if to is not None:
        rows, columns = rows + to[1] - box[1], columns + to[0] - box[0]
        fits = (rows >= 0) & (rows < tiles.shape[0]) & (columns >= 0) & (columns < tiles.shape[1])
        for tile in TILES:
            if tile.only_one and ord(tile.letter) in carried[fits]:
                tiles[tiles == ord(tile.letter)] = FLOOR
        tiles[rows[fits], columns[fits]] = carried[fits]
    return Dungeon(tiles)


def _left_behind(tiles: Array, rows: range, columns: range) -> int:
    """Floor where things are taken from a room, and the outside where a room is taken from that."""
    around = np.pad(tiles, 1, constant_values=OUTSIDE)[rows.start : rows.stop + 2, columns.start : columns.stop + 2]
    around[1:-1, 1:-1] = WALL
    return OUTSIDE if 2 * (around == OUTSIDE).sum() > (around != WALL).sum() else FLOOR
