"""Pictures of puzzles: a level, a gradient, and a solution's animation."""

import io
from collections.abc import Mapping, Sequence
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.gradients import Gradient
from levelscope.lenses.puzzle.solving import Solution
from levelscope.model.puzzles import Cell, Grid
from levelscope.report.puzzle_drawing import INK, Canvas, blend, draw_pieces, draw_tiles
from levelscope.report.puzzle_marks import Mark, gradient_marks, headline, legend

_SMOOTHING = 2  # Drawn this many times too large, then reduced.
_BAR = 34 * _SMOOTHING
_FRAME_MS, _PAUSE_MS = 260, 1100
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
    canvas = draw_tiles(puzzle.game, scene.tiles, _cell_pixels(puzzle.level, 44))
    draw_pieces(canvas, puzzle.game, scene)
    for cell, mark in marks.items():
        _draw_mark(canvas, cell, mark)
    buffer = io.BytesIO()
    _framed(canvas.image, title, key).save(buffer, "png")
    return buffer.getvalue()


def gradient_pngs(gradient: Gradient) -> list[bytes]:
    """One for each tile placed."""
    title = f"{gradient.puzzle.name}: {headline(gradient)}. Placing "
    tools = zip(gradient.brushes, gradient_marks(gradient), strict=True)
    return [level_png(gradient.puzzle, title + brush.name, marks, legend(gradient)) for brush, marks in tools]


def solution_gif(solution: Solution) -> bytes:
    game, level, scenes = solution.puzzle.game, solution.puzzle.level, solution.scenes()
    affordable = int((_MAX_GIF_PIXELS / (len(scenes) * level.width * level.height)) ** 0.5)
    pixels = _cell_pixels(level, min(32, affordable))
    titles = [f"0 of {solution.length}"]
    titles += [f"{number} of {solution.length}: {move}" for number, move in enumerate(solution.moves or (), 1)]
    frames: list[Image.Image] = []
    for index, (scene, title) in enumerate(zip(scenes, titles, strict=True)):
        if not index or scene.tiles != scenes[index - 1].tiles:
            background = draw_tiles(game, scene.tiles, pixels).image
        canvas = Canvas(background.copy(), pixels)
        draw_pieces(canvas, game, scene)
        frame = _framed(canvas.image, title)
        # One palette for all frames keeps them from flickering, and lets each store only what changed.
        frames.append(frame.quantize(palette=frames[0], dither=Image.Dither.NONE) if frames else _paletted(frame))
    durations = [_PAUSE_MS if index in (0, len(frames) - 1) else _FRAME_MS for index in range(len(frames))]
    buffer = io.BytesIO()
    frames[0].save(buffer, "gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return buffer.getvalue()


def _paletted(frame: Image.Image) -> Image.Image:
    return frame.quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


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
