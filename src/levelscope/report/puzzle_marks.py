"""What a gradient shows in each cell, in text and in pictures alike. A sign always goes with the colour."""

from typing import NamedTuple

from levelscope.lenses.puzzle.game import Brush
from levelscope.lenses.puzzle.gradients import Gradient
from levelscope.lenses.puzzle.outcome import LIMIT, UNSOLVABLE
from levelscope.model.puzzles import Cell


class Mark(NamedTuple):
    text: str
    kind: str  # longer, shorter, unsolvable, limit, or plain


_UNSOLVABLE, _LIMIT = Mark("!", "unsolvable"), Mark("?", "limit")
_MORE_AND_LESS = {
    "length": ("longer", "shorter"),
    "density": ("denser", "less dense"),
    "difficulty": ("harder", "easier"),
    "pushes": ("more pushes", "fewer pushes"),
}


def edit_words(brush: Brush) -> str:
    return f"Moving the nearest {brush.name}" if brush.relocates else f"Placing {brush.name}"


def headline(gradient: Gradient) -> str:
    if gradient.base is not None:
        return f"{gradient.measure} {gradient.base}"
    return "unsolvable as it is" if gradient.outcome.status == "unsolvable" else "the search reached its limit"


def legend(gradient: Gradient) -> list[tuple[Mark, str]]:
    more, less = _MORE_AND_LESS[gradient.measure]
    changes = [(Mark("+n", "longer"), more), (Mark("-n", "shorter"), less)]
    if gradient.base is None:
        changes = [(Mark("n", "shorter"), f"new {gradient.measure}")]
    unsolvable = [(_UNSOLVABLE, "unsolvable")] * (gradient.outcome.status != "unsolvable")
    return [*changes, *unsolvable, (_LIMIT, "limit reached")]


def gradient_marks(gradient: Gradient) -> list[dict[Cell, Mark]]:
    """For each tile placed, the cells where it changes anything."""
    words = {LIMIT: _LIMIT} | ({} if gradient.outcome.status == "unsolvable" else {UNSOLVABLE: _UNSOLVABLE})

    def mark_of(score: int) -> Mark | None:
        if score < 0 or score == gradient.base:
            return words.get(score)
        if gradient.base is None:
            return Mark(str(score), "shorter")
        return Mark(f"{score - gradient.base:+}", "longer" if score > gradient.base else "shorter")

    return [
        {(x, y): mark for y, row in enumerate(grid) for x, score in enumerate(row) if (mark := mark_of(score))}
        for grid in gradient.scores.tolist()
    ]


def gradient_text(gradient: Gradient) -> list[list[list[Mark]]]:
    """For each tile placed, rows of padded cells under a ruler. A cell with no mark shows what is in it."""
    level = gradient.puzzle.level
    shown = gradient.puzzle.game.glyphs(level)
    grids = []
    for marks in gradient_marks(gradient):
        rows = [[Mark(str(x) if x >= 0 else "", "plain") for x in range(-1, level.width)]]
        for y in range(level.height):
            cells = [marks.get((x, y)) or Mark(shown[x, y], "plain") for x in range(level.width)]
            rows.append([Mark(str(y), "plain"), *cells])
        width = 1 + max(len(mark.text) for row in rows for mark in row)
        grids.append([[Mark(text.rjust(width), kind) for text, kind in row] for row in rows])
    return grids
