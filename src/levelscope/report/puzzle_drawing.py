"""Draws any game's Drawing, from the colours and shapes of its brushes."""

import math
from collections.abc import Sequence
from itertools import pairwise

from PIL import Image, ImageColor, ImageDraw

from levelscope.lenses.puzzle.game import Brush, Drawing, Game, Piece
from levelscope.model.puzzles import Cell
from levelscope.runtime.errors import InputError

INK = "#1d2330"
Point = tuple[float, float]


def blend(colour: str, other: str, share: float) -> str:
    try:
        pairs = zip(ImageColor.getrgb(colour)[:3], ImageColor.getrgb(other)[:3], strict=True)
    except ValueError as error:
        raise InputError(f"{colour!r} is not a colour; write one such as #3e7bfa") from error
    return "#" + "".join(f"{round(one + (two - one) * share):02x}" for one, two in pairs)


class Canvas:
    """Lengths are in cells, and a cell's middle is at its x, y."""

    def __init__(self, image: Image.Image, pixels: int) -> None:
        self.image, self.pixels = image, pixels
        self.draw = ImageDraw.Draw(image)

    def at(self, point: Point) -> Point:
        return (point[0] + 0.5) * self.pixels, (point[1] + 0.5) * self.pixels

    def box(self, one: Point, other: Point, reach: float, colour: str, rounding: float = 0) -> None:
        """The box around two points."""
        (left, right), (top, bottom) = sorted((one[0], other[0])), sorted((one[1], other[1]))
        (x0, y0), (x1, y1) = self.at((left - reach, top - reach)), self.at((right + reach, bottom + reach))
        self.draw.rounded_rectangle(
            (round(x0), round(y0), round(x1) - 1, round(y1) - 1), rounding * self.pixels, colour
        )

    def disc(self, point: Point, radius: float, colour: str) -> None:
        self.draw.circle(self.at(point), radius * self.pixels, colour)

    def star(self, point: Point, rays: int, outer: float, inner: float, colour: str) -> None:
        corners = [((outer, inner)[index % 2], math.pi * index / rays) for index in range(2 * rays)]
        points = [(point[0] + radius * math.sin(turn), point[1] - radius * math.cos(turn)) for radius, turn in corners]
        self.draw.polygon(list(map(self.at, points)), colour)


def draw_tiles(game: Game, tiles: Sequence[Sequence[str]], pixels: int) -> Canvas:
    brushes, background = {brush.name: brush for brush in game.brushes}, game.brushes[0].colour
    size = (len(tiles[0]) * pixels, len(tiles) * pixels)
    canvas = Canvas(Image.new("RGB", size, blend(background, INK, 0.05)), pixels)
    for y, row in enumerate(tiles):
        for x, name in enumerate(row):
            canvas.box((x, y), (x, y), 0.485, background)
            if name != game.brushes[0].name:
                _draw_shape(canvas, (x, y), brushes[name], background)
    return canvas


def draw_pieces(canvas: Canvas, game: Game, scene: Drawing) -> None:
    for piece in scene.pieces:
        brush = game.brush(piece.brush)
        if brush.shape == "snake":
            _draw_snake(canvas, piece, brush)
        elif brush.shape == "block":
            _draw_block(canvas, piece.cells, brush.colour)
        else:
            for cell in piece.cells:
                _draw_shape(canvas, cell, brush, game.brushes[0].colour)
        for x, y in piece.cells:  # What a piece covers still shows, small.
            under = (
                game.brush(scene.tiles[y][x])
                if y in range(len(scene.tiles)) and x in range(len(scene.tiles[0]))
                else None
            )
            if under and under.shape != "fill" and brush.shape == "block":
                canvas.disc((x, y), 0.15, under.colour)


def _draw_shape(canvas: Canvas, cell: Cell, brush: Brush, background: str) -> None:
    x, y = cell
    match brush.shape:
        case "fill":
            canvas.box(cell, cell, 0.5, blend(brush.colour, INK, 0.1))
            canvas.box(cell, cell, 0.48, brush.colour)
        case "spike":
            canvas.star(cell, 8, 0.49, 0.22, brush.colour)
        case "star":
            canvas.star((x, y + 0.04), 5, 0.5, 0.23, brush.colour)
        case "ring":
            for radius, colour in ((0.45, brush.colour), (0.34, background), (0.22, brush.colour), (0.12, background)):
                canvas.disc(cell, radius, colour)
        case "dot":
            canvas.disc(cell, 0.17, brush.colour)
        case "block":
            _draw_block(canvas, (cell,), brush.colour)
        case "disc":
            canvas.disc(cell, 0.35, brush.colour)
            canvas.disc((x - 0.11, y - 0.12), 0.08, blend(brush.colour, "white", 0.55))
        case _:
            _draw_snake(canvas, Piece(brush.name, (cell,)), brush)


def _draw_block(canvas: Canvas, cells: Sequence[Cell], colour: str) -> None:
    """Rods join the cells that don't touch."""
    edge = blend(colour, INK, 0.35)
    for index, cell in enumerate(cells[1:], 1):
        nearest = min(cells[:index], key=lambda other: math.dist(other, cell))
        canvas.draw.line([canvas.at(nearest), canvas.at(cell)], edge, max(1, canvas.pixels // 14))
    joins = [(cell, other) for cell in cells for other in cells if math.dist(cell, other) <= 1 and cell <= other]
    squares = [(cell, (cell[0] + 1, cell[1] + 1)) for cell in cells if _starts_square(cell, cells)]
    for reach, shade in ((0.46, edge), (0.39, colour)):
        for one, other in joins + squares:
            canvas.box(one, other, reach, shade, 0.08)


def _starts_square(cell: Cell, cells: Sequence[Cell]) -> bool:
    return all((cell[0] + across, cell[1] + down) in cells for across, down in ((1, 0), (0, 1), (1, 1)))


def _draw_snake(canvas: Canvas, piece: Piece, brush: Brush) -> None:
    head, dark = piece.cells[0], blend(brush.colour, INK, 0.25)
    for one, other in pairwise(piece.cells):
        canvas.box(one, other, 0.37, brush.colour, 0.3)
    for cell in piece.cells[1:]:
        canvas.disc(cell, 0.1, dark)
    canvas.box(head, head, 0.45, brush.colour, 0.34)
    neck = piece.cells[1] if len(piece.cells) > 1 else (head[0], head[1] + 1)
    across, down = head[0] - neck[0], head[1] - neck[1]
    for side in (-0.18, 0.18):
        eye = (head[0] + 0.12 * across + side * down, head[1] + 0.12 * down + side * across)
        canvas.disc(eye, 0.14, "white")
        canvas.disc((eye[0] + 0.04 * across, eye[1] + 0.04 * down), 0.07, INK)
