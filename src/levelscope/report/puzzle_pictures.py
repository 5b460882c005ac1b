"""Pictures of any game's levels, gradients and solutions, from the colours, shapes and sprites of its brushes."""

import io
import math
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from PIL import Image, ImageColor, ImageDraw, ImageFont

from levelscope.lenses.puzzle.game import Brush, Drawing, Game, Layer, Piece, Puzzle, Sprite
from levelscope.lenses.puzzle.gradients import Gradient
from levelscope.lenses.puzzle.solving import Solution
from levelscope.model.puzzles import Cell, Grid
from levelscope.report.puzzle_marks import Mark, edit_words, gradient_marks, headline, legend
from levelscope.runtime.errors import InputError

INK = "#1d2330"
Point = tuple[float, float]


def _rgba(colour: str) -> tuple[int, ...]:
    try:
        return (*ImageColor.getrgb(colour), 255)[:4]
    except ValueError as error:
        raise InputError(f"{colour!r} is not a colour; write one such as #3e7bfa") from error


def blend(colour: str, other: str, share: float) -> str:
    pairs = zip(_rgba(colour)[:3], _rgba(other)[:3], strict=True)
    return "#" + "".join(f"{round(one + (two - one) * share):02x}" for one, two in pairs)


@lru_cache(maxsize=1024)
def _sprite_picture(sprite: Sprite, pixels: int) -> Image.Image:
    numbers = [pixel for row in sprite.rows for pixel in row]
    picture = Image.new("RGBA", (len(sprite.rows[0]), len(sprite.rows)))
    picture.putdata([(0, 0, 0, 0) if one == "." else _rgba(sprite.colours[int(one, 36)]) for one in numbers])
    return picture.resize((pixels, pixels), Image.Resampling.NEAREST)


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

    def sprite(self, cell: Cell, sprite: Sprite) -> None:
        picture = _sprite_picture(sprite, self.pixels)
        self.image.paste(picture, (cell[0] * self.pixels, cell[1] * self.pixels), picture)

    def star(self, point: Point, rays: int, outer: float, inner: float, colour: str) -> None:
        corners = [((outer, inner)[index % 2], math.pi * index / rays) for index in range(2 * rays)]
        points = [(point[0] + radius * math.sin(turn), point[1] - radius * math.cos(turn)) for radius, turn in corners]
        self.draw.polygon(list(map(self.at, points)), colour)


def draw_tiles(game: Game, layers: Sequence[Layer], pixels: int) -> Canvas:
    brushes, background = {brush.name: brush for brush in game.looks}, game.looks[0]
    size = (len(layers[0][0]) * pixels, len(layers[0]) * pixels)
    canvas = Canvas(Image.new("RGB", size, blend(background.colour, INK, 0.05)), pixels)
    for y, rows in enumerate(zip(*layers, strict=True)):
        for x, stack in enumerate(zip(*rows, strict=True)):
            canvas.box((x, y), (x, y), 0.485, background.colour)
            if background.sprite:
                canvas.sprite((x, y), background.sprite)
            for name in stack:
                if name and name != background.name:
                    _draw_shape(canvas, (x, y), brushes[name], background.colour)
    return canvas


def draw_pieces(canvas: Canvas, game: Game, scene: Drawing) -> None:
    tiles = {(x, y): name for y, row in enumerate(scene.tiles) for x, name in enumerate(row)}
    for piece in scene.pieces:
        brush = game.brush(piece.brush)
        if brush.sprite or brush.shape not in ("snake", "block"):
            for cell in piece.cells:
                _draw_shape(canvas, cell, brush, game.brushes[0].colour)
        elif brush.shape == "snake":
            _draw_snake(canvas, piece, brush)
        else:
            _draw_block(canvas, piece.cells, brush.colour)
            for cell in piece.cells:  # What a block covers still shows, small.
                if cell in tiles and (under := game.brush(tiles[cell])).shape != "fill":
                    canvas.disc(cell, 0.15, under.colour)


def _draw_shape(canvas: Canvas, cell: Cell, brush: Brush, background: str) -> None:
    x, y = cell
    match brush.shape:
        case _ if brush.sprite:
            canvas.sprite(cell, brush.sprite)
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


_SMOOTHING = 2  # Drawn this many times too large, then reduced.
_BAR = 34 * _SMOOTHING
_FRAME_MS, _PAUSE_MS = 260, 1100
_MOST_SPRITE_COLOURS = 192
_MAX_GIF_PIXELS = 300_000_000
# Fill and text. Longer is light and shorter is dark, so that they differ without their hues.
_MARKS = {
    "longer": ("#9df0a8", INK),
    "shorter": ("#b3132b", "white"),
    "limit": ("#ffffff", INK),
    "plain": ("#ffffff", INK),
}


def level_png(puzzle: Puzzle, title: str, marks: Mapping[Cell, Mark], key: Sequence[tuple[Mark, str]] = ()) -> bytes:
    scene = puzzle.game.scene(puzzle.level)
    canvas = draw_tiles(puzzle.game, scene.layers, _cell_pixels(puzzle.level, 44))
    draw_pieces(canvas, puzzle.game, scene)
    for cell, mark in marks.items():
        _draw_mark(canvas, cell, mark)
    buffer = io.BytesIO()
    _framed(canvas.image, title, key).save(buffer, "png")
    return buffer.getvalue()


def gradient_pngs(gradient: Gradient) -> list[bytes]:
    """One for each tile placed."""
    title = f"{gradient.puzzle.name}: {headline(gradient)}. "
    tools = zip(gradient.brushes, gradient_marks(gradient), strict=True)
    return [level_png(gradient.puzzle, title + edit_words(brush), marks, legend(gradient)) for brush, marks in tools]


def solution_gif(solution: Solution) -> bytes:
    game, level, scenes = solution.puzzle.game, solution.puzzle.level, solution.scenes()
    affordable = int((_MAX_GIF_PIXELS / (len(scenes) * level.width * level.height)) ** 0.5)
    pixels = _cell_pixels(level, min(32, affordable))
    moves = solution.winning_moves or ()
    titles = [f"0 of {len(moves)}", *(f"{number} of {len(moves)}: {move}" for number, move in enumerate(moves, 1))]
    frames: list[Image.Image] = []
    for index, (scene, title) in enumerate(zip(scenes, titles, strict=True)):
        if not index or scene.layers != scenes[index - 1].layers:
            background = draw_tiles(game, scene.layers, pixels).image
        canvas = Canvas(background.copy(), pixels)
        draw_pieces(canvas, game, scene)
        frame = _framed(canvas.image, title)
        # One palette for all frames keeps them from flickering, and lets each store only what changed.
        frames.append(frame.quantize(palette=frames[0], dither=Image.Dither.NONE) if frames else _paletted(frame, game))
    durations = [_PAUSE_MS if index in (0, len(frames) - 1) else _FRAME_MS for index in range(len(frames))]
    buffer = io.BytesIO()
    frames[0].save(buffer, "gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return buffer.getvalue()


def _paletted(frame: Image.Image, game: Game) -> Image.Image:
    """The palette has the colours of all sprites too, as some show only later."""
    colours = list(dict.fromkeys(_rgba(one)[:3] for look in game.looks if look.sprite for one in look.sprite.colours))
    colours = colours[:_MOST_SPRITE_COLOURS]
    sample = frame.quantize(255 - len(colours), Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    sample.putpalette([*(sample.getpalette() or ()), *(part for colour in colours for part in colour)])
    return frame.quantize(palette=sample, dither=Image.Dither.NONE)


def _cell_pixels(level: Grid, most: int) -> int:
    return _SMOOTHING * max(2, min(most, 1600 // max(level.width, level.height)))


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _draw_mark(canvas: Canvas, cell: Cell, mark: Mark) -> None:
    x, y = cell
    if mark.kind == "unsolvable":
        for colour, width, reach in (("white", 0.13, 0.16), (blend(INK, "white", 0.3), 0.065, 0.14)):
            for slant in (reach, -reach):
                ends = [canvas.at((x - reach, y - slant)), canvas.at((x + reach, y + slant))]
                canvas.draw.line(ends, colour, round(width * canvas.pixels))
        return
    fill, ink = _MARKS[mark.kind]
    canvas.box(cell, cell, 0.39, blend(fill, INK, 0.6), 0.14)
    canvas.box(cell, cell, 0.36, fill, 0.11)
    font = _font(round(canvas.pixels * min(0.42, 1.08 / len(mark.text))))
    canvas.draw.text(canvas.at(cell), mark.text, ink, font, "mm", stroke_width=1, stroke_fill=ink)


def _framed(image: Image.Image, title: str, key: Sequence[tuple[Mark, str]] = ()) -> Image.Image:
    """With the title above and the key below."""
    font = _font(15 * _SMOOTHING)
    entries = [_BAR * 1.3 + font.getlength(meaning) for _, meaning in key]
    width = round(max(image.width, sum(entries), font.getlength(title) + _BAR / 2 if key else 0))
    page = Image.new("RGB", (width, image.height + _BAR * (2 if key else 1)), "white")
    page.paste(image, ((width - image.width) // 2, _BAR))
    draw, middle, left = ImageDraw.Draw(page), page.height - _BAR / 2, 0.0
    draw.text((_BAR / 4, _BAR / 2), title, INK, font, "lm")
    for (mark, meaning), taken in zip(key, entries, strict=True):
        swatch = Canvas(Image.new("RGB", (_BAR, _BAR), "white"), _BAR)
        _draw_mark(swatch, (0, 0), mark)
        page.paste(swatch.image, (round(left), page.height - _BAR))
        draw.text((left + _BAR, middle), meaning, INK, font, "lm")
        left += taken
    return page.reduce(_SMOOTHING)
