"""Opens a puzzle for any of the puzzle features, and writes one as text."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from levelscope.features.subject import kind_of, open_subject
from levelscope.lenses.puzzle.game import Move, Puzzle
from levelscope.lenses.puzzle.notation import read_moves
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import PathLike
from levelscope.runtime.options import Command, Option
from levelscope.runtime.results import Brief

PuzzleLike: TypeAlias = Puzzle | PathLike
Names: TypeAlias = str | Sequence[str]
GameName: TypeAlias = Annotated[Any, Option(metavar="FILE.py")]
MechanicNames: TypeAlias = Annotated[str | Sequence[str | int], Option(metavar="MECHANIC", many=True)]
Locks: TypeAlias = Annotated[str | Sequence[str | Sequence[int]], Option(metavar="CELLS", many=True)]
OwnMoves: TypeAlias = Annotated[Names | None, Option(metavar="TEXT")]
Megabytes: TypeAlias = Annotated[int, Option(metavar="MB")]
Seconds: TypeAlias = Annotated[float | None, Option(metavar="SECONDS")]


@public
def load_puzzle(source: PuzzleLike, *, game: Any = None, level: int | None = None, draft: bool = False) -> Puzzle:
    """Open a puzzle.

    Args:
        source: A file or `FILE#ENTRY`, `example:NAME`, an Anhinga string or link, or a level's own text.
        game: A built-in game's name, your own class, or FILE.py[:Class]. Built-in games are told from the text.
        level: Which level of a collection, from 1.
        draft: Accept a level that cannot be played yet.

    Returns:
        The Puzzle, with its `game` and its `level`.

    Raises:
        InputError: The text is no level of the game. The message gives the line and the column.

    Example:
        >>> levelscope.load_puzzle("example:warehouse", level=1).game.name
        'sokoban'
    """
    puzzle = open_subject(source, kinds=("puzzle",), game=game, entry=level, draft=draft).puzzle
    assert puzzle is not None
    if source is puzzle and not draft and (flaw := puzzle.game.flaw(puzzle.level)):
        raise InputError(f"{puzzle.name}: {flaw}")
    return puzzle


def playable(puzzle: PuzzleLike, game: Any = None, level: int | None = None, forbid: MechanicNames = ()) -> Puzzle:
    puzzle = load_puzzle(puzzle, game=game, level=level)
    return replace(puzzle, game=puzzle.game.without(as_list(forbid))) if forbid else puzzle


def as_list(names: str | Sequence[str | int]) -> list[str]:
    return [names] if isinstance(names, str) else list(map(str, names))


def as_locks(locks: Locks) -> list[str]:
    every = [locks] if isinstance(locks, str) else locks
    return [one if isinstance(one, str) else ",".join(map(str, one)) for one in every]


def own_moves_in(puzzle: Puzzle, moves: OwnMoves) -> list[Move] | None:
    return None if moves is None else read_moves(" ".join(as_list(moves)), puzzle.game.moves(puzzle.level))


def refuse_puzzle(given: object, what_it_is_for: str) -> None:
    """For the other commands that make levels, which a puzzle maker may try first."""
    if isinstance(given, str | Path) and os.path.isfile(given) and kind_of(Path(given)) == "puzzle":  # noqa: PTH113
        raise InputError(f"{given} is a puzzle, and {what_it_is_for}; to make new puzzle levels, use propose")


def has_own_game(given: Mapping[str, Any]) -> bool:
    return ".py" in given.get("game", "")


@dataclass(frozen=True)
class Export(Brief):
    """The answer of `export`."""

    text: str

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text}


@public
def export(
    puzzle: PuzzleLike,
    *,
    as_anhinga: Annotated[bool, Option("--anhinga")] = False,
    game: GameName = None,
    level: int | None = None,
) -> Export:
    """Write a puzzle as its game's own text, which can be saved and edited.

    Args:
        puzzle: A puzzle file or `FILE#ENTRY`, `example:NAME`, or an Anhinga string or link. From Python, also a Puzzle.
        as_anhinga: Write it as an Anhinga string instead.
        game: Your own game, as FILE.py or FILE.py:Class. From Python, also the class.
        level: Which level of a collection, from 1.

    Returns:
        An Export, with the `text`.

    Raises:
        InputError: The puzzle cannot be read, or does not fit in an Anhinga string.

    Example:
        >>> text = levelscope.export("example:crate").text
    """
    puzzle = load_puzzle(puzzle, game=game, level=level, draft=True)
    return Export(puzzle.game.share_string(puzzle.level) + "\n" if as_anhinga else puzzle.text())


COMMANDS = [Command(export, lambda result: [result.text.rstrip("\n")])]
