"""Plays a level move by move. What is only seen is worked out when it is to be drawn, as solving has no use for it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from levelscope.lenses.puzzle.games.puzzlescript.board import Board, Key
from levelscope.lenses.puzzle.games.puzzlescript.layout import WON
from levelscope.lenses.puzzle.games.puzzlescript.turns import START
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError


@dataclass(frozen=True)
class Position:
    """A state of play."""

    key: Key
    is_whole: bool  # Once a move has been undecided on the searched board, play goes on with the whole one.
    inputs: tuple[int, ...] = field(compare=False)

    @property
    def is_won(self) -> bool:
        return bool(self.key and self.key[0] & WON)


LOST_AT_START = Position((), False, ())


class Playthrough:
    """Playing changes a board, so threads must not share one of these."""

    def __init__(self, searched: Board, whole: Callable[[], Board]) -> None:
        self._searched, self._new_whole = searched, whole
        self._inputs: tuple[int, ...] = ()  # Those that the whole board has last played,
        self._key: Key | None = None  # and where they led.

    @cached_property
    def _whole(self) -> Board:
        return self._new_whole()

    def start(self) -> Position:
        """It is lost only where a forbidden rule fires."""
        start = self.step(Position(self._searched.as_drawn, False, ()), START)
        if start is None:
            self._searched.require_an_end_to_again()
        return start or LOST_AT_START

    def step(self, position: Position, motion: int) -> Position | None:
        inputs = (*position.inputs, motion)
        if not position.key:
            return None
        if not position.is_whole:
            self._searched.record["undecided"] = 0
            if key := self._searched.play(position.key, motion):
                return Position(key, False, inputs)
            if not self._searched.record["undecided"]:
                return None
        key = self._whole_key(inputs)
        return Position(key, True, inputs) if key else None

    def players(self, position: Position) -> list[tuple[int, int]]:
        return (self._whole if position.is_whole else self._searched).players(position.key)

    def objects_in_play(self, position: Position) -> Array:
        """With stand-ins for the objects that play does not tell apart. A win shows the board as it was won."""
        board = self._whole if position.is_whole else self._searched
        key = position.key or board.as_drawn
        return board.objects((key[0] & ~WON, *key[1:]))

    def objects(self, position: Position) -> Array:
        return self._whole.objects(self._whole_key(position.inputs) or self._whole.as_drawn)

    def _whole_key(self, inputs: tuple[int, ...]) -> Key | None:
        board = self._whole
        if not self._inputs or inputs[: len(self._inputs)] != self._inputs:
            self._inputs, self._key, board.record["rolled"] = (), board.as_drawn, 0
        board.record["undecided"] = 0
        for motion in inputs[len(self._inputs) :]:
            self._key = self._key and board.play(self._key, motion)
        self._inputs = inputs if self._key else ()
        if reason := board.why_undecided():
            raise InputError(reason)
        return self._key
