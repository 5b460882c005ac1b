"""A puzzle game, as the solver, the gradients, the pictures and an editor use it."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.lenses.puzzle.graph import StateGraph
from levelscope.lenses.puzzle.outcome import ILLEGAL, PENDING, SAME, Limits, Outcome
from levelscope.lenses.puzzle.painting import Brush, Layer, Shape, Sprite
from levelscope.lenses.puzzle.playing import Drawing, Move, Piece, Playing, State
from levelscope.lenses.puzzle.texts import Texts
from levelscope.model.puzzles import Grid
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import AskedError
from levelscope.runtime.results import Brief

# All that a game's own module needs.
__all__ = ["Brush", "Drawing", "Game", "Layer", "Move", "Piece", "Puzzle", "Shape", "Sprite", "State"]


class Game(Texts, Playing):
    """Levels and states are values: every change returns a new one. A level with a flaw can be drawn, not played."""

    @property
    def title(self) -> str:
        return self.name.capitalize()

    def defined_by(self, text: str) -> "Game":
        """The game that the levels in this text are for."""
        return self

    def describe(self) -> dict[str, Any]:
        """For a page that draws the palette."""
        brushes, looks = ([asdict(brush) for brush in some] for some in (self.brushes, self.looks))
        names: dict[str, Any] = {"name": self.name, "suffix": self.suffix, "share_name": self.share_name}
        return names | {"max_side": self.max_side, "brushes": brushes, "looks": looks}

    # Mechanics

    def mechanics(self, level: Any) -> list[str]:
        """Those of the game's mechanics that can be forbidden, and that this level could use."""
        return []

    def mechanic_text(self, mechanic: str) -> str:
        """What a mechanic is, where its name does not say."""
        return ""

    def mechanic_lines(self, mechanic: str) -> list[int]:
        """The lines of the defining text that make it."""
        return []

    def unused_mechanics(self, limits: Limits, only_proofs: bool = False) -> dict[str, bool | None]:
        """Those never seen at work in any level of the defining text: True if that is proved, and None if not.

        With `only_proofs`, one is looked for no further once it can no longer be proved unused.
        """
        return {}

    def without(self, mechanics: Sequence[str]) -> "Game":
        """The game in which any move that uses one of these is refused."""
        if mechanics:
            raise AskedError(f"{self.name} has no mechanics that can be forbidden")
        return self

    # Searching

    @abstractmethod
    def search(self, level: Any, limits: Limits, all_paths: bool = False, threads: int = 1) -> Outcome: ...

    @abstractmethod
    def graph(self, level: Any, is_guided: bool) -> StateGraph:
        """A guided graph has the game's best estimates, and may leave out the states that it knows are dead."""

    def quick_solution(self, level: Any, limits: Limits, deadline: float) -> tuple[list[Move] | None, int] | None:
        """For a game with its own search for some solution: the moves, if it finds any, and the states that it took."""
        return None

    def identity(self, state: State) -> Hashable:
        """What a search and a graph know a state by."""
        return state  # type: ignore[no-any-return]

    def plan_edits(self, level: Any, brushes: Sequence[Brush], limits: Limits) -> tuple[Outcome, Array]:
        """Solve the level, and give as [brush, y, x] each edit's score where it is already known, or else PENDING."""
        return self.search(level, limits), self._legal_edits(level.codes(), brushes)

    def _legal_edits(self, codes: Array, brushes: Sequence[Brush]) -> Array:
        scores = np.full((len(brushes), *codes.shape), ILLEGAL)
        for brush in self.brushes:
            if brush.editable:
                scores[:, codes == ord(brush.glyph)] = [[SAME if placed == brush else PENDING] for placed in brushes]
        for known, placed in zip(scores, brushes, strict=True):
            for glyph, held in self._contents().items() if placed.relocates else ():
                is_taken = any(one.layer == placed.layer and not one.editable for one in held)
                known[codes == ord(glyph)] = SAME if placed in held else ILLEGAL if is_taken else PENDING
        return scores

    def edit_lengths(self, level: Any, brushes: Sequence[Brush], batch: Array, limits: Limits) -> Array:
        """The score after each edit, which is a row of brush number, y and x."""
        edited = (self.edited(level, (x, y), brushes[brush].name) for brush, y, x in batch.tolist())
        return np.array([ILLEGAL if self.flaw(one) else self.search(one, limits).score for one in edited])


@dataclass(frozen=True)
class Puzzle(Brief):
    """A level, and the game that it is for."""

    game: Game
    level: Grid
    name: str = "puzzle"
    path: Path | None = None
    notes: tuple[str, ...] = ()
    entry: int = 1  # Its place among the levels of its file.

    def text(self) -> str:
        """The level as its game writes it to a file."""
        return self.game.write(self.level)
