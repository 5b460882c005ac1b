"""Moving, copying and clearing a box of cells, in a puzzle of any game or in a dungeon."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from levelscope.lenses.puzzle.game import Game, Piece, Puzzle
from levelscope.model.dungeon import FLOOR, OUTSIDE, TILES, WALL, Dungeon
from levelscope.model.puzzles import Cell, Grid
from levelscope.runtime.arrays import Array

Box: TypeAlias = tuple[int, int, int, int]  # Its left column, top row, width and height.


def stamp_puzzle(puzzle: Puzzle, box: Box, to: Cell | None, source: Puzzle | None = None) -> Grid:
    """The level with a box of `source` copied so that its corner is at `to`.

    With no `source` the box is moved within the level, or with no `to` only cleared. A snake or a block that the box
    touches goes with it, whole. Everything is painted, so the game's own rules of editing hold.
    """
    origin = source or puzzle
    names = {brush.glyph: (brush.name,) for brush in origin.game.brushes} | dict(origin.game.legend)
    cells = {
        (x, y) for y in _span(box[1], box[3], origin.level.height) for x in _span(box[0], box[2], origin.level.width)
    }
    bodies = [
        piece
        for piece in origin.game.scene(origin.level).pieces
        if cells.intersection(piece.cells) and piece.brush not in names[origin.level[piece.cells[0]]]
    ]
    cells.update(cell for piece in bodies for cell in piece.cells)
    cleared = _cleared(origin.game, origin.level, cells)
    game, level = puzzle.game, puzzle.level if source else cleared
    if to is None:
        return level

    # What the eraser leaves, such as the sea under a level, is not carried.
    carried = [cell for cell in sorted(cells) if cleared[cell] == origin.game.brushes[0].glyph]
    shifted = {(x, y): (x + to[0] - box[0], y + to[1] - box[1]) for x, y in carried}
    targets = {cell: target for cell, target in shifted.items() if level[target]}
    level = _cleared(game, level, targets.values())
    for cell, target in targets.items():
        if origin.level[cell] != origin.game.brushes[0].glyph:
            for name in names[origin.level[cell]]:
                level = game.paint(level, target, name)
    for piece in bodies:
        if brush := _free_brush(game, level, piece):
            for target in filter(None, map(targets.get, piece.cells)):
                level = game.paint(level, target, brush)
    return level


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
