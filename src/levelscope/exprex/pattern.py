"""Patterns, and what they make of a sentence. RE2 does all matching, in time linear in the sentence."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import Any

import re2

from levelscope.exprex.possible import why_impossible
from levelscope.exprex.readable import compile_readable, is_readable
from levelscope.exprex.syntax import Branches, Piece, parse, spelt, tidied, unquoted
from levelscope.exprex.words import FEELING_TAGS, TREND, Sentence, Vocabulary, tag_of
from levelscope.runtime.errors import InputError, naming, unknown

_SHOWN = 80


@dataclass(frozen=True)
class Match:
    """Whether a sentence matches. Seconds count from 0, and a span leaves out its end."""

    matched: bool
    spans: list[tuple[int, int]]  # The seconds that fit each step, or on a failure each step that was met.
    steps_met: int
    steps: int
    explanation: str

    def __bool__(self) -> bool:
        return self.matched

    @property
    def seconds(self) -> list[int]:
        return sorted({second for span in self.spans for second in range(*span)})

    def to_json(self) -> dict[str, Any]:
        progress = {"steps_met": self.steps_met, "steps": self.steps, "explanation": self.explanation}
        return {"matched": self.matched, "spans": [list(span) for span in self.spans], **progress}


@dataclass(frozen=True)
class Pattern:
    """A compiled experience pattern. `Pattern.of(text)` makes one, from the paper's spelling or the readable one.

    It sees only the signals that it names, so it means the same whatever else a play has. Arousal and pleasure come as
    a pair, and are what it sees if it names none.

    Attributes:
        text: The pattern as it was written.
        regex: The same in the paper's spelling.
        signals: The names of the signals that it sees.
    """

    text: str
    regex: str
    signals: tuple[str, ...]

    @classmethod
    def of(cls, text: str, vocabulary: Vocabulary | None = None) -> "Pattern":
        """Compile `text`. It is an error if no sentence of the `vocabulary` could match."""
        vocabulary, text = vocabulary or Vocabulary(), unquoted(text)
        with naming(f"pattern {text[:_SHOWN] + '...' * (len(text) > _SHOWN)!r}"):
            if not text:
                raise InputError("it is empty")
            regex = compile_readable(text, vocabulary) if is_readable(text) else tidied(text)
            _compiled(spelt(_branches(regex)))
            pattern = cls(text, regex, _signals_in(regex, vocabulary))
            if reason := pattern.why_never(vocabulary):
                raise InputError(f"it can never match: {reason}")
        return pattern

    def why_never(self, vocabulary: Vocabulary) -> str | None:
        """Why no play with these signals and rooms can match, or None if one can."""
        letters = {signal: vocabulary.signals.get(signal, TREND) for signal in self.signals}
        rooms = None if vocabulary.rooms is None else sorted(set(vocabulary.rooms.values()))
        return why_impossible(self.regex, letters, rooms)

    def matches(self, sentence: Sentence) -> bool:
        """The verdict alone, which is quicker than `match`."""
        return _fits(spelt(_branches(self.regex)), "".join(sentence.words(self.signals)).encode())

    def match(self, sentence: Sentence) -> Match:
        """The verdict, with the seconds that matched or how far the match got."""
        words = sentence.words(self.signals)
        text, starts = "".join(words).encode(), [0, *accumulate(len(word.encode()) for word in words)]
        attempts = [_attempt(_steps(branch), text, starts) for branch in _branches(self.regex)]
        return max(attempts, key=lambda attempt: (attempt.matched, attempt.steps_met, len(attempt.seconds)))


def count_matches(patterns: Sequence[Pattern], texts: Iterable[bytes]) -> list[int]:
    """How many of the spelt sentences each pattern matches. One pass over a sentence serves all the patterns."""
    if (together := _set(tuple(patterns))) is not None:
        found = [index for indices in map(together.Match, texts) if indices for index in indices]
        return [found.count(index) for index in range(len(patterns))]
    texts = list(texts)
    return [sum(_fits(spelt(_branches(pattern.regex)), text) for text in texts) for pattern in patterns]


def _signals_in(regex: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    letters = spelt(_branches(regex))
    named = list(dict.fromkeys(re.findall(r"<(\w+)>", letters)))
    for name in named:
        if name not in vocabulary.signals or name in FEELING_TAGS:
            raise unknown("tag", f"<{name}>", map(tag_of, vocabulary.signals))
    feelings = not named or re.search("[AP]", re.sub(r"<\w+>", "", letters))
    return (*(FEELING_TAGS if feelings else ()), *named)


@lru_cache(256)
def _branches(regex: str) -> Branches:
    return parse(regex)


def _options() -> Any:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 64 << 20
    return options


@lru_cache(256)
def _compiled(regex: str) -> Any:
    try:
        return re2.compile(regex.encode(), _options())
    except re2.error as error:
        raise InputError(error.args[0].decode(errors="replace")) from error


@lru_cache(32)
def _set(patterns: tuple[Pattern, ...]) -> Any:
    """None if the patterns are too large for RE2 to match as one."""
    together = re2.Set.FullMatchSet(_options())
    try:
        for pattern in patterns:
            together.Add(spelt(_branches(pattern.regex)).encode())
        together.Compile()
    except re2.error:
        return None
    return together


def _fits(regex: str, text: bytes) -> bool:
    return _compiled(regex).fullmatch(text) is not None


def _is_gap(piece: Piece) -> bool:
    return piece.body in ("^", "$") or (piece.body == "." and piece.sign in ("*", "+"))


def _steps(branch: tuple[Piece, ...]) -> list[Piece]:
    """The branch as gaps and steps. A step is a group, or a word that is written out letter by letter."""
    runs: list[list[Piece]] = []
    for piece in branch:
        last = runs[-1][-1] if runs else None
        loose = last and not _is_gap(last) and not _is_gap(piece) and (last.branches is None or len(runs[-1]) > 1)
        if loose and not str(piece).removeprefix("(?:").startswith("R"):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return [run[0] if len(run) == 1 else Piece(f"(?:{spelt((tuple(run),))})") for run in runs]


def _attempt(pieces: list[Piece], text: bytes, starts: list[int]) -> Match:
    total = sum(not _is_gap(piece) for piece in pieces)
    if _fits(spelt((tuple(pieces),)), text):
        spans = _spans(pieces, "", text, starts)
        return Match(True, spans, total, total, f"matched at {_told(spans)}" if spans else "matched")

    def stalls(head: list[Piece]) -> bool:
        return not _fits(spelt((tuple(head),)) + ".*", text)

    met = bisect_left(range(1, len(pieces) + 1), True, key=lambda count: stalls(pieces[:count]))
    head, steps_met = pieces[:met], sum(not _is_gap(piece) for piece in pieces[:met])
    if met == len(pieces):
        spans = _spans(head, ".*", text, starts)
        reach = max((end for _, end in spans), default=0)
        cause = f"the pattern ends at {reach} s, but the play goes on to {len(starts) - 1} s, and all of it must match"
        return Match(False, spans, steps_met, total, cause)
    stuck = pieces[met]

    def cut_to(count: int) -> list[Piece]:
        return [*head, replace(stuck, sign=f"{{{count}}}")] if count else head

    repeats = bisect_left(range(1, stuck.least), True, key=lambda count: stalls(cut_to(count)))
    spans = _spans(cut_to(repeats), ".*", text, starts)
    step = f"step {min(steps_met + 1, total)} of {total}, {str(stuck).replace('?:', '')},"
    if repeats:
        cause = f"{step} got {repeats} of {stuck.least}, at {_told(spans[-1:])}"
    else:
        cause = f"{step} does not come after {spans[-1][1]} s" if spans else f"{step} is not found"
        cause += "" if head else " at the start"
    return Match(False, spans, steps_met, total, cause)


def _spans(pieces: list[Piece], ending: str, text: bytes, starts: list[int]) -> list[tuple[int, int]]:
    """The seconds under each step. Gaps are made lazy, which gives the earliest fit."""
    lazy = [f"{piece}{'?' if piece.sign else ''}" if _is_gap(piece) else f"({piece})" for piece in pieces]
    found = _compiled("".join(lazy) + ending).fullmatch(text)
    letters = [found.span(group) for group in range(1, found.re.groups + 1)]
    return [(bisect_right(starts, start) - 1, bisect_left(starts, end)) for start, end in letters if end > start]


def _told(spans: list[tuple[int, int]]) -> str:
    return ", ".join(f"{start}-{end}" for start, end in spans) + " s"
