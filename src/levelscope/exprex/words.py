"""Words and sentences: a play told as one word a second.

A word is a room and then a tag and a letter for each signal. Arousal and pleasure have the paper's tags, as in
`R3AiPs`; any other signal's tag is its name in angle brackets, as in `R3<area>d`. A trend also gives a signal for its
net change over the seconds from each one on, such as `<area_over_5s>`, and an event for each threshold, such as
`<health_below_50>`.
"""

import operator
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from levelscope.exprex.noise import Noise, denoised, sure_changes
from levelscope.model.trace import Trace
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.results import Brief

TREND = "idsn"  # increases, decreases, is steady, no data
EVENT = "tfn"  # true, false, no data
NO_DATA = ord("n")
FALL_STEADY_RISE = np.frombuffer(b"dsi", np.uint8)
FEELING_TAGS = {"arousal": "A", "pleasure": "P"}
ROOM = "room"  # The signal of a Trace that gives each word its room.
NO_ROOM = -1
MAX_WORDS = 1_000_000
STEADY_SHARE = 0.02

_ROUNDING = 1e-9  # A smaller share of a signal's range is no change.
_MOVING_SHARE = 3  # A net change must move its way in one of this many seconds.
_NET = re.compile(r"(\w+)_over_([1-9]\d{0,3})s")
_THRESHOLD = re.compile(r"(\w+)_(below|above|at_least|at_most)_(m?\d{1,15}(?:p\d{1,15})?)")
# Each test is of a second's least value, or of its greatest.
_TESTS = {
    "below": (operator.lt, 0),
    "at_most": (operator.le, 0),
    "above": (operator.gt, 1),
    "at_least": (operator.ge, 1),
}
_SIGNAL = re.compile(r"(A|P|<\w+>)([a-z])")
_WORD = re.compile(r"R(\d{0,9})((?:(?:A|P|<\w+>)[a-z])+)")


def tag_of(signal: str) -> str:
    return FEELING_TAGS.get(signal, f"<{signal}>")


def signal_of(tag: str) -> str:
    return {known: signal for signal, known in FEELING_TAGS.items()}.get(tag, tag[1:-1])


def net_signal(signal: str, seconds: int) -> str:
    return f"{signal}_over_{seconds}s"


def threshold_signal(signal: str, test: str, number: str) -> str:
    """`test` is below, above, at_least or at_most. In the name, -0.5 is written m0p5."""
    return f"{signal}_{test}_{number.replace('-', 'm').replace('.', 'p')}"


def is_threshold(signal: str) -> bool:
    return bool(_THRESHOLD.fullmatch(signal))


def source_of(signal: str) -> str:
    """The trend that a net change or a threshold is of. Any other signal is its own source."""
    return found[1] if (found := _NET.fullmatch(signal) or _THRESHOLD.fullmatch(signal)) else signal


class Amounts(NamedTuple):
    """By how much a trend changed in each second, and the most that is still steady."""

    changes: Array
    steady: float = 0
    noise: Noise | None = None
    extremes: Array | None = None  # [second, least or greatest] its values, where those are known.

    def of_seconds(self, seconds: Array | slice) -> "Amounts":
        extremes = None if self.extremes is None else self.extremes[seconds]
        return self._replace(changes=self.changes[seconds], extremes=extremes)


@dataclass(frozen=True)
class Vocabulary:
    """What sentences can say. The default is the paper's."""

    signals: Mapping[str, str] = field(default_factory=lambda: dict.fromkeys(FEELING_TAGS, TREND))  # Their letters.
    rooms: Mapping[str, int] | None = None  # Each room's name and number. None allows any number.
    aliases: Mapping[str, str] = field(default_factory=dict)  # Other names for signals, for the readable spelling.
    numbered: Collection[str] = ()  # The trends whose values are known, so that they may have thresholds.

    def letters_of(self, signal: str) -> str | None:
        """None for a signal that it does not have."""
        if signal in self.signals:
            return self.signals[signal]
        if is_threshold(signal):
            return EVENT if source_of(signal) in self.numbered else None
        return TREND if "i" in self.signals.get(source_of(signal), "") else None


@dataclass(frozen=True, eq=False)
class Sentence(Brief):
    """Each array has a row for each second.

    For counting matches, several plays may lie end to end, and a signal's letters may have a column for each rater.
    """

    rooms: Array  # whole numbers, or NO_ROOM
    letters: Mapping[str, Array]  # uint8, for each signal
    room_names: Mapping[str, int] | None = None
    amounts: Mapping[str, Amounts] = field(default_factory=dict)  # For the trends whose numbers are known.

    def __len__(self) -> int:
        return len(self.rooms)

    def __str__(self) -> str:
        return "".join(self.words(self.signals))

    @property
    def signals(self) -> list[str]:
        feelings = list(FEELING_TAGS) if FEELING_TAGS.keys() & self.letters.keys() else []
        return feelings + [signal for signal in self.letters if signal not in feelings]

    @property
    def vocabulary(self) -> Vocabulary:
        kinds = {
            name: EVENT if np.isin(self.letters.get(name, 0), list(b"tf")).any() else TREND for name in self.signals
        }
        numbered = [name for name, amounts in self.amounts.items() if amounts.extremes is not None]
        return Vocabulary(kinds, self.room_names, numbered=numbered)

    def has(self, signal: str) -> bool:
        """Whether it has data in any second for a signal, or for that signal's source."""
        told = self.letters.get(signal, self.letters.get(source_of(signal)))
        return told is not None and bool((told != NO_DATA).any())

    def cut(self, start: int, end: int) -> "Sentence":
        letters = {signal: told[start:end] for signal, told in self.letters.items()}
        amounts = {signal: one.of_seconds(slice(start, end)) for signal, one in self.amounts.items()}
        return Sentence(self.rooms[start:end], letters, self.room_names, amounts)

    def letters_of(self, signal: str, starts: Array | None = None) -> Array:
        """A signal that it lacks has no data. `starts` has the first second of each play, and the length of all."""
        if signal in self.letters:
            return self.letters[signal]
        if (threshold := _THRESHOLD.fullmatch(signal)) and threshold[1] in self.amounts:
            return _threshold_letters(self.amounts[threshold[1]], threshold[2], threshold[3])
        if not (net := _NET.fullmatch(signal)) or net[1] not in self.letters:
            return np.full(len(self), NO_DATA, np.uint8)
        starts = np.array([0, len(self)]) if starts is None else starts
        letters = _net_letters(self.letters[net[1]], self.amounts.get(net[1]), int(net[2]))
        letters[np.repeat(starts[1:], np.diff(starts)) - np.arange(len(self)) < int(net[2])] = NO_DATA
        return letters

    def words(self, signals: Sequence[str]) -> list[str]:
        """The words, telling of these signals alone."""
        words = ["R" if room == NO_ROOM else f"R{room}" for room in self.rooms.tolist()]
        for signal in signals:
            tag, letters = tag_of(signal), self.letters_of(signal).tobytes().decode()
            words = [word + tag + letter for word, letter in zip(words, letters, strict=True)]
        return words


def _net_letters(letters: Array, amounts: Amounts | None, seconds: int) -> Array:
    """A net rise ends higher than it began, and rises in at least a third of its seconds. A fall is the like."""

    def ahead(values: Array) -> Array:
        sums = np.cumsum(values, axis=0, dtype=np.result_type(values, np.int32))
        return np.asarray(sums[np.minimum(np.arange(len(values)) + seconds, len(values)) - 1] - sums + values)

    if amounts is None:
        rises, falls = ahead(letters == ord("i")), ahead(letters == ord("d"))
        net, steady = rises - falls, 0.0
    else:
        rises, falls = ahead(amounts.changes > 0), ahead(amounts.changes < 0)
        net, steady = ahead(np.nan_to_num(amounts.changes)), amounts.steady
    least = -(-seconds // _MOVING_SHARE)
    told = _trend_letters((net > steady) & (rises >= least), (net < -steady) & (falls >= least))
    if amounts and amounts.noise:
        told[sure_changes(amounts.changes, amounts.noise, seconds) != np.sign(net)] = ord("s")
    if (missing := letters == NO_DATA).any():
        told[ahead(missing) > 0] = NO_DATA
    return told


def _threshold_letters(amounts: Amounts, test: str, number: str) -> Array:
    if amounts.extremes is None:
        return np.full(len(amounts.changes), NO_DATA, np.uint8)
    holds, end = _TESTS[test]
    letters = event_letters(holds(amounts.extremes[:, end], float(number.replace("m", "-").replace("p", "."))))
    letters[np.isnan(amounts.extremes[:, end])] = NO_DATA
    return letters


def _trend_letters(rises: Array, falls: Array) -> Array:
    return np.where(rises, np.uint8(ord("i")), np.where(falls, np.uint8(ord("d")), np.uint8(ord("s"))))


def amount_letters(amounts: Amounts) -> Array:
    letters = _trend_letters(amounts.changes > amounts.steady, amounts.changes < -amounts.steady)
    if amounts.noise:
        letters[sure_changes(amounts.changes, amounts.noise, 1) == 0] = ord("s")
    letters[np.isnan(amounts.changes)] = NO_DATA
    return letters


def event_letters(happens: Array) -> Array:
    return np.where(happens, np.uint8(ord("t")), np.uint8(ord("f")))


def parse_sentence(text: str) -> Sentence:
    """Read words such as `R1AiPs R1AsPs`. Spaces and commas between them, and their letter case, do not matter."""
    compact = re.sub(r"[\s,;\"']+", "", text.lower())
    compact = re.sub(r"<\w+>|[rap]", lambda found: found[0] if len(found[0]) > 1 else found[0].upper(), compact)
    rooms, position = list[int](), 0
    columns: dict[str, list[str]] = {}
    while position < len(compact):
        word = _WORD.match(compact, position)
        said = {signal_of(tag): letter for tag, letter in _SIGNAL.findall(word[2])} if word else {}
        whole = word and len(said) == len(_SIGNAL.findall(word[2])) and ("arousal" in said) == ("pleasure" in said)
        allowed = all(letter in (TREND if name in FEELING_TAGS else TREND + EVENT) for name, letter in said.items())
        if not (word and whole and allowed) or (rooms and said.keys() != columns.keys()):
            form = "R, a room's number, A and one of idsn, then P and one of idsn, such as R1AiPs"
            found = "R".join(compact[position : position + 40].split("R")[:2]) or compact[position]
            raise InputError(f"word {len(rooms) + 1} of the sentence, {found!r}, is not a word; a word is {form}")
        rooms.append(int(word[1]) if word[1] else NO_ROOM)
        for signal, letter in said.items():
            columns.setdefault(signal, []).append(letter)
        position = word.end()
    if not rooms:
        raise InputError("the sentence is empty")
    letters = {signal: np.frombuffer("".join(column).encode(), np.uint8) for signal, column in columns.items()}
    return Sentence(np.array(rooms), letters)


def sentence_of(trace: Trace, steady: float = STEADY_SHARE, exact: Collection[str] = ()) -> Sentence:
    """Tell a Trace. Its signal `room` holds numbers or names; a signal of booleans is an event; others are trends.

    An event is true in a second that has it at any moment. A trend is steady in a second over which it changes by at
    most `steady` times its range, or by no more than its noise. The `exact` signals have no noise. Ratings of arousal
    and pleasure move only on purpose, so any change of theirs counts.
    """
    require_range("steady", steady, 0, 1)
    require_range("a trace's seconds", trace.seconds, 0, MAX_WORDS)
    count = max(int(np.ceil(trace.seconds - 1e-9)), 1)
    ends = np.minimum(trace.times[0] + np.arange(count + 1), trace.times[-1])
    at_middle = np.searchsorted(trace.times, (ends[:-1] + ends[1:]) / 2, side="right") - 1
    letters, amounts = {}, {}
    for name, values in trace.signals.items():
        if name != ROOM and values.dtype == np.bool_:
            letters[name] = event_letters(_happens(trace.times, values, ends, at_middle))
        elif name != ROOM and np.issubdtype(values.dtype, np.number):
            is_rated = name in FEELING_TAGS
            found = _amounts(trace.times, values, ends, 0 if is_rated else steady, is_rated or name in exact)
            amounts[name] = found._replace(extremes=_extremes(trace.times, values, ends))
            letters[name] = amount_letters(amounts[name])
    rooms, names = _numbered(trace.signals.get(ROOM, np.full(len(trace.times), NO_ROOM)))
    return Sentence(rooms[at_middle], letters, names, amounts)


def with_shared_rooms(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The same plays, in which each named room has one number."""
    names = dict.fromkeys(name for sentence in sentences for name in sentence.room_names or ())
    shared = {name: number for number, name in enumerate(names, 1)}

    def renumbered(sentence: Sentence) -> Sentence:
        if sentence.room_names is None:
            return replace(sentence, room_names=shared or None)
        numbers = np.array([NO_ROOM, *(shared[name] for name in sentence.room_names), NO_ROOM])
        return replace(sentence, rooms=numbers[sentence.rooms], room_names=shared)

    return list(map(renumbered, sentences))


def _happens(times: Array, values: Array, ends: Array, at_middle: Array) -> Array:
    happens: Array = values[at_middle]
    happens[np.minimum(np.searchsorted(ends, times[values], side="right"), len(happens)) - 1] = True
    return happens


def _amounts(times: Array, values: Array, ends: Array, steady: float, is_exact: bool) -> Amounts:
    known = values[np.isfinite(values)].astype(float)
    changes = np.diff(np.interp(ends, times, np.where(np.isfinite(values), values, np.nan)))
    span, noise = float(np.ptp(known)) if len(known) else 0, None
    if not is_exact and (found := denoised(times, values, ends)):
        changes, noise = np.where(np.isnan(changes), np.nan, np.diff(found[0])), found[1]
    changes[abs(changes) <= _ROUNDING * span] = 0
    return Amounts(changes, (steady + _ROUNDING) * span, noise)


def _extremes(times: Array, values: Array, ends: Array) -> Array:
    """A row belongs to the second that it ends, as its change does, and its value holds until the next row."""
    extremes = values[np.searchsorted(times, ends[1:], side="right") - 1, None].astype(float).repeat(2, axis=1)
    seconds = np.searchsorted(ends, times).clip(1, len(extremes)) - 1
    np.fmin.at(extremes[:, 0], seconds, values)
    np.fmax.at(extremes[:, 1], seconds, values)
    return np.asarray(extremes)


def _numbered(rooms: Array) -> tuple[Array, dict[str, int] | None]:
    """Named rooms are numbered from 1, in the order in which they are first entered. An empty name is no room."""
    if np.issubdtype(rooms.dtype, np.number):
        return np.where(rooms >= 0, rooms, NO_ROOM).astype(np.int64), None
    names = {str(name): number for number, name in enumerate(filter(None, dict.fromkeys(rooms.tolist())), 1)}
    return np.array([names.get(name, NO_ROOM) for name in rooms.tolist()]), names
