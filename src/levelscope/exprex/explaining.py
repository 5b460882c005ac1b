"""Matches one sentence, and says in words which seconds fit or how far the match got. RE2 gives each verdict."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, compress, groupby
from typing import Any, NamedTuple

import re2

from levelscope.exprex.lexicon import USUAL_VERBS
from levelscope.exprex.syntax import Piece, spelt
from levelscope.exprex.words import signal_of
from levelscope.runtime.errors import InputError

AT_ANY_TIME, AT_THE_START, AFTER, AT_ONCE = "at any time", "at the start", "after that", "straight after that"

_TOLD = re.compile(r"(A|P|<\w+>)([idstf.])")
_SIMPLE_WORD = re.compile(rf"\(\?:R(?:(\d+)|(?:\[0-9\]|\\d)[*+])((?:{_TOLD.pattern})+)\)")


class Ingredient(NamedTuple):
    """One of several things that a step asks of the same second."""

    word: str  # In the paper's spelling, any second that has it.
    did: str
    did_not: str


class Wording(NamedTuple):
    """A step in the user's words: that it happened, that it did not, and when it should have."""

    did: str
    did_not: str
    when: str = AT_ANY_TIME
    wait: int | None = None  # The most seconds that may pass before it, if there is a limit.
    reach: int = 1  # How many seconds one of its words tells of, which is more for a net change.
    parts: tuple[Ingredient, ...] = ()


@dataclass(frozen=True)
class Match:
    """Whether a sentence matches. Seconds count from 0, and a span leaves out its end."""

    matched: bool
    spans: list[tuple[int, int]]  # The whole run of seconds that fits each step, or each step that was met.
    steps_met: int
    steps: int
    explanation: str
    missed: str = ""  # On a failure, the step that was not met, in words that are the same for any play.

    def __bool__(self) -> bool:
        return self.matched

    @property
    def seconds(self) -> list[int]:
        return sorted({second for span in self.spans for second in range(*span)})

    def to_json(self) -> dict[str, Any]:
        progress = {"steps_met": self.steps_met, "steps": self.steps, "explanation": self.explanation}
        return {"matched": self.matched, "spans": [list(span) for span in self.spans], **progress}


@lru_cache(256)
def compiled(regex: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 64 << 20
    try:
        return re2.compile(regex.encode(), options)
    except re2.error as error:
        raise InputError(error.args[0].decode(errors="replace")) from error


def attempt(branch: Sequence[Piece], wordings: Sequence[Wording | None], words: Sequence[str]) -> Match:
    """Try one alternative of a pattern. Without `wordings` for its groups, they are worded from their letters."""
    pieces = _grouped(branch)
    places = [place for place, piece in enumerate(pieces) if not _is_gap(piece)]
    wordings = wordings or [_wording_of(pieces, place) for place in places]
    steps = {place: wording for place, wording in zip(places, wordings, strict=True) if wording}
    return _Attempt(pieces, steps, words).match()


class _Attempt:
    def __init__(self, pieces: list[Piece], steps: dict[int, Wording], words: Sequence[str]) -> None:
        self.pieces, self.steps = pieces, steps  # The steps are by their places among the pieces.
        self.words = [word.encode() for word in words]
        self.text, self.starts = b"".join(self.words), [0, *accumulate(map(len, self.words))]

    def match(self) -> Match:
        pieces, total = self.pieces, len(self.steps)
        if compiled(spelt((tuple(pieces),))).fullmatch(self.text):
            spans = list(self._spans(pieces, "").values())
            return Match(True, spans, total, total, f"matched at {_told(*spans)}" if spans else "matched")
        met = bisect_left(range(1, len(pieces) + 1), True, key=lambda count: self._stalls(pieces[:count]))
        repeats = 0
        if met < len(pieces):
            counts = range(1, pieces[met].least)
            repeats = bisect_left(counts, True, key=lambda count: self._stalls(self._cut(met, count)))
        found = self._spans(self._cut(met, repeats), ".*")
        steps_met = sum(place < met for place in self.steps)
        return Match(False, list(found.values()), steps_met, total, self._why(met, repeats, found), self._missed(met))

    def _missed(self, met: int) -> str:
        if len(self.pieces) == len(self.steps) == 1:
            return f"{self.steps[0].did_not} at some time"
        if met not in self.steps:
            return "the play went on after the last step"
        step, least = self.steps[met], self.pieces[met].least
        return f"{step.did_not}{f' for {least} s' * (least > 1)} {step.when}"

    def _why(self, met: int, repeats: int, spans: dict[int, tuple[int, int]]) -> str:
        last = max(spans, default=None)
        reach, seconds = 0 if last is None else spans[last][1], len(self.starts) - 1
        if len(self.pieces) == len(self.steps) == 1 and self.pieces[0].most == math.inf and not repeats:
            return f"{self.steps[0].did_not} at {_told((reach, reach + 1))}"
        so_far = "" if last is None else f"{self.steps[last].did} at {_told(spans[last])}, but "
        if met not in self.steps:
            return f"{so_far}not at the end, as the play goes on to {seconds} s"
        step = self.steps[met]
        if repeats:
            unit = "s" if str(self.pieces[met]).count("R") == str(self.pieces[met]).count("|R") + 1 else "times"
            short = f"{step.did} for only {repeats} of the {self.pieces[met].least} {unit}, at {_told(spans[met])}"
            return short + self._failed_part(step._replace(wait=0), reach)
        return f"{so_far}{step.did_not} {step.when}" + self._failed_part(step, reach)

    def _failed_part(self, step: Wording, first: int) -> str:
        """Where the play came nearest to a step of several parts, from the second `first`, and what was lacking."""
        if not step.parts:
            return ""
        held = {word: tuple(_fits(part.word, word) for part in step.parts) for word in set(self.words[first:])}
        runs, start = [], first
        for parts, run in groupby(self.words[first:], held.__getitem__):
            end = start + len(list(run))
            if step.wait is None or start <= first + step.wait:
                runs.append((sum(parts), parts, end - start, -start))
            start = end
        count, parts, length, start = max(runs, default=(0, (), 0, 0))
        if all(parts) or (not count and step.wait != 0):
            return ""
        did = " and ".join(part.did for part in compress(step.parts, parts) if " not " not in part.did)
        lacked = " and ".join(part.did_not for part, holds in zip(step.parts, parts, strict=True) if not holds)
        too = " too" if did.endswith((" rose", " fell")) and did.split()[-1] == lacked.split()[-1] else ""
        span = -start, min(length - start + step.reach - 1, len(self.words))
        return f": at {_told(span)} " + (f"{did}, but {lacked}{too}" if did else lacked)

    def _cut(self, place: int, repeats: int) -> list[Piece]:
        """The pieces before a place, and so many repeats of the one there."""
        return self.pieces[:place] + ([replace(self.pieces[place], sign=f"{{{repeats}}}")] if repeats else [])

    def _stalls(self, head: list[Piece]) -> bool:
        return not compiled(spelt((tuple(head),)) + ".*").fullmatch(self.text)

    def _spans(self, head: list[Piece], ending: str) -> dict[int, tuple[int, int]]:
        """The seconds under each step that has any. Gaps are made lazy, which gives the earliest fit."""
        lazy = [
            f"({piece})" if place in self.steps else f"{piece}{'?' if piece.sign else ''}"
            for place, piece in enumerate(head)
        ]
        found = compiled("".join(lazy) + ending).fullmatch(self.text)
        letters = {place: found.span(group) for group, place in enumerate(self.steps, 1) if place < len(head)}
        least = {
            place: (bisect_right(self.starts, start) - 1, bisect_left(self.starts, end))
            for place, (start, end) in letters.items()
            if end > start
        }
        return self._whole(least)

    def _whole(self, spans: dict[int, tuple[int, int]]) -> dict[int, tuple[int, int]]:
        """Each span, with the seconds on either side that fit its step too, as far as the steps around it."""
        whole, floor = {}, 0
        ceilings = [*(start for start, _ in spans.values()), len(self.words)][1:]
        for (place, (start, end)), ceiling in zip(spans.items(), ceilings, strict=True):
            step = self.pieces[place].body
            while start > floor and _fits(step, self.words[start - 1]):
                start -= 1
            while end < ceiling and _fits(step, self.words[end]):
                end += 1
            whole[place], floor = (start, end), end
        return whole


@lru_cache(4096)
def _fits(regex: str, word: bytes) -> bool:
    return bool(compiled(regex).fullmatch(word))


def _is_gap(piece: Piece) -> bool:
    return piece.body in ("^", "$") or (piece.body == "." and piece.sign in ("*", "+"))


def _grouped(branch: Sequence[Piece]) -> list[Piece]:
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


def _wording_of(pieces: list[Piece], place: int) -> Wording:
    """For the paper's spelling. A step that is more than one simple word is quoted."""
    is_first, is_loose = all(map(_is_gap, pieces[:place])), place > 0 and pieces[place - 1].body == "."
    when = (AT_ANY_TIME if is_loose else AT_THE_START) if is_first else (AFTER if is_loose else AT_ONCE)
    word = _SIMPLE_WORD.fullmatch(pieces[place].body)
    parts = [
        USUAL_VERBS[letter].in_past(signal_of(tag).replace("_", " "))
        for tag, letter in (_TOLD.findall(word[2]) if word else ())
        if letter != "."
    ]
    if not (word and parts):
        quoted = pieces[place].body.replace("(?:", "(")
        return Wording(f"{quoted} fitted", f"{quoted} did not fit", when)
    did, where = " and ".join(did for did, _ in parts), f" in room {word[1]}" if word[1] else ""
    return Wording(did + where, (parts[0][1] if len(parts) == 1 else f"it did not happen that {did}") + where, when)


def _told(*spans: tuple[int, int]) -> str:
    return ", ".join(f"{start}-{end}" for start, end in spans) + " s"
