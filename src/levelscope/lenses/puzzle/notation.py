"""Moves as text: `RRUL`, `right right up`, `3R U` or `red RR blue UL`."""

import re
from collections.abc import Sequence
from itertools import groupby

from levelscope.lenses.puzzle.game import Move
from levelscope.runtime.errors import InputError, require_range

MAX_MOVES = 100_000


def write_moves(moves: Sequence[Move], choices: Sequence[Move]) -> str:
    letters = {action: letter.upper() for letter, action in _initials(choices).items()}
    runs = []
    for piece, run in groupby(moves, lambda move: move.piece):
        actions = [move.action for move in run]
        runs += [
            *([piece] if piece else []),
            "".join(map(letters.__getitem__, actions)) if letters else " ".join(actions),
        ]
    return " ".join(runs)


def read_moves(text: str, choices: Sequence[Move]) -> list[Move]:
    """A piece's name holds until the next one. A number repeats what follows it. Letter case is free."""
    actions = _initials(choices) | {move.action.lower(): move.action for move in choices}
    pieces = {move.piece.lower(): move.piece for move in choices if move.piece}
    words = "|".join(map(re.escape, sorted([*actions, *pieces], key=len, reverse=True)))
    piece, moves = None, list[Move]()
    for token in re.finditer(rf"(\d{{0,6}})\s*({words})|[^\s,;:]", text.lower()):
        if token[2] in pieces:
            piece = pieces[token[2]]
            continue
        move = Move(actions[token[2]], piece) if token[2] else None
        if move and move not in choices and Move(move.action) in choices:
            move = Move(move.action)
        if move is None or move not in choices:
            hint = f"moves are {', '.join(dict.fromkeys(one.action for one in choices))}"
            hint += f", after one of {', '.join(pieces)}" if pieces else ""
            raise InputError(f"cannot read the moves from {text[token.start() :][:12].strip()!r}: {hint}")
        moves += [move] * int(token[1] or 1)
        require_range("the number of moves", len(moves), 0, MAX_MOVES)
    return moves


def _initials(choices: Sequence[Move]) -> dict[str, str]:
    """The action for each first letter, if they all differ. The action key is X too, as on the keyboard."""
    actions = {move.action for move in choices}
    initials = {action[0].lower(): action for action in actions if action[:1].isalpha()}
    if len(initials) < len(actions):
        return {}
    return initials | {"x": "action"} if "action" in actions and "x" not in initials else initials
