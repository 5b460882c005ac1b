"""Whether any sentence at all can match a pattern, and if not, why.

The sentences of a vocabulary are a small automaton. Each piece of the pattern takes a set of its states to another,
and the pattern is possible exactly when the end of a word is in the last set.
"""

from collections.abc import Mapping, Sequence

from levelscope.exprex.syntax import Branches, Piece, parse, takes
from levelscope.exprex.words import tag_of

_DIGITS = "0123456789"
_BEGUN, _IN_ROOM = "", "R"

# A state is the text of the word so far, with # for the room and ? for a letter. It is marked once $ has been met.
State = tuple[str, bool]


def why_impossible(regex: str, signals: Mapping[str, str], rooms: Sequence[int] | None) -> str | None:
    """`signals` are those of the words, in order, with their letters."""
    walk = _Walk(signals, rooms)
    states = walk.through_any(parse(regex), frozenset({(_BEGUN, False)}))
    if any(place == walk.whole_word for place, _ in states):
        return None
    if rooms is not None:
        known = ", ".join([*map(str, rooms[:30]), "..."] if len(rooms) > 30 else map(str, rooms)) or "none"
        return why_impossible(regex, signals, None) or f"it asks for a room that is not there; the rooms are {known}"
    form = "A word is R, a room's number, " + ", ".join(f"{tag_of(name)}[{signals[name]}]" for name in signals)
    if states and not any(place for place, _ in states):
        return "it matches only an empty sentence, and a play lasts at least a second"
    if states:
        return f"it ends in the middle of a word, where {walk.next_letters(states)} must come. {form}"
    furthest = walk.furthest
    if walk.furthest_fits:
        return f"what it repeats cannot follow itself. {form}"
    place = f"at character {furthest.position + 1} of {regex}"
    return (
        f"{place} it asks for {furthest.body!r}, but only {walk.next_letters(walk.tried_from)} can come there. {form}"
    )


class _Walk:
    def __init__(self, signals: Mapping[str, str], rooms: Sequence[int] | None) -> None:
        self.furthest, self.furthest_fits, self.tried_from = Piece("", position=-1), False, frozenset[State]()
        self._known: dict[tuple[int, State], frozenset[State]] = {}
        self._moves: dict[str, dict[str, str]] = {_BEGUN: {"R": _IN_ROOM}, _IN_ROOM: {}}
        if rooms is None:
            self._moves[_IN_ROOM] = dict.fromkeys(_DIGITS, _IN_ROOM)
        for number in map(str, rooms or ()):
            for digits in range(len(number)):
                self._moves.setdefault(f"R{number[:digits]}", {})[number[digits]] = f"R{number[: digits + 1]}"
            self._moves.setdefault(f"R{number}", {})
        places, word = [_IN_ROOM, *(f"R{room}" for room in rooms or ())], "R#"
        for name, letters in signals.items():
            for choices in (*tag_of(name), letters):
                word += choices if len(choices) == 1 else "?"
                for place in places:
                    self._moves.setdefault(place, {}).update(dict.fromkeys(choices, word))
                places = [word]
        self.whole_word = word
        self._moves[word] = {"R": _IN_ROOM}

    def next_letters(self, states: frozenset[State]) -> str:
        letters = sorted({letter for place, ended in states if not ended for letter in self._moves[place]})
        listed = ", ".join(letters).replace(", ".join(_DIGITS), "a digit")
        return " or ".join(listed.rsplit(", ", 1)) or "the end"

    def through_any(self, branches: Branches, states: frozenset[State]) -> frozenset[State]:
        return frozenset().union(*(self._through(branch, states) for branch in branches))

    def _through(self, branch: tuple[Piece, ...], states: frozenset[State]) -> frozenset[State]:
        for piece in branch:
            states = self._repeat(piece, states)
        return states

    def _repeat(self, piece: Piece, states: frozenset[State]) -> frozenset[State]:
        for _ in range(piece.least):
            states = self._once(piece, states)
        reached, count = states, piece.least
        while states and count < piece.most:
            states = self._once(piece, states) - reached
            reached, count = reached | states, count + 1
        return reached

    def _once(self, piece: Piece, states: frozenset[State]) -> frozenset[State]:
        # Remembered state by state, so that nested groups cost no more than flat ones.
        for state in states:
            if (id(piece), state) not in self._known:
                self._known[id(piece), state] = self._from(piece, state)
        return frozenset().union(*(self._known[id(piece), state] for state in states))

    def _from(self, piece: Piece, state: State) -> frozenset[State]:
        if piece.branches is not None:
            return self.through_any(piece.branches, frozenset({state}))
        after = self._past_letter(piece, state)
        if piece.position > self.furthest.position:
            self.furthest, self.furthest_fits, self.tried_from = piece, False, frozenset()
        if piece is self.furthest:
            self.furthest_fits |= bool(after)
            self.tried_from |= {state}
        return after

    def _past_letter(self, piece: Piece, state: State) -> frozenset[State]:
        place, ended = state
        if piece.body == "^":
            return frozenset({state} if place == _BEGUN else ())
        if piece.body == "$":
            return frozenset({(place, True)})
        moves = {} if ended else self._moves[place]
        return frozenset((after, False) for letter, after in moves.items() if takes(piece.body, letter))
