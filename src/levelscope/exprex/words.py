"""Words and sentences: a play told as one word a second.

A word is a room and then a tag and a letter for each signal. Arousal and pleasure have the paper's tags, as in
`R3AiPs`; any other signal's tag is its name in angle brackets, as in `R3<area>d`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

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

_SIGNAL = re.compile(r"(A|P|<\w+>)([a-z])")
_WORD = re.compile(r"R(\d{0,9})((?:(?:A|P|<\w+>)[a-z])+)")


def tag_of(signal: str) -> str:
    return FEELING_TAGS.get(signal, f"<{signal}>")


def signal_of(tag: str) -> str:
    return {known: signal for signal, known in FEELING_TAGS.items()}.get(tag, tag[1:-1])


@dataclass(frozen=True)
class Vocabulary:
    """What sentences can say. The default is the paper's."""

    signals: Mapping[str, str] = field(default_factory=lambda: dict.fromkeys(FEELING_TAGS, TREND))  # Their letters.
    rooms: Mapping[str, int] | None = None  # Each room's name and number. None allows any number.
    aliases: Mapping[str, str] = field(default_factory=dict)  # Other names for signals, for the readable spelling.


@dataclass(frozen=True, eq=False)
class Sentence(Brief):
    """Each array has a row for each second."""

    rooms: Array  # whole numbers, or NO_ROOM
    letters: Mapping[str, Array]  # uint8, for each signal
    room_names: Mapping[str, int] | None = None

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
        return Vocabulary(kinds, self.room_names)

    def words(self, signals: Sequence[str]) -> list[str]:
        """The words, telling of these signals alone. One that the sentence lacks has no data."""
        words = [room_text(room) for room in self.rooms.tolist()]
        for signal in signals:
            letters = self.letters[signal].tobytes().decode() if signal in self.letters else "n" * len(self)
            tag = tag_of(signal)
            words = [word + tag + letter for word, letter in zip(words, letters, strict=True)]
        return words


def room_text(room: int) -> str:
    return "R" if room == NO_ROOM else f"R{room}"


def spell_many(rooms: Array, letters: Mapping[str, Array]) -> list[bytes]:
    """The texts of many sentences that share their rooms. Each signal's letters are [sentence, second]."""
    tags = "".join(tag_of(signal) + "\0" for signal in letters)
    blank = np.frombuffer("".join(room_text(room) + tags for room in rooms.tolist()).encode(), np.uint8)
    texts = np.tile(blank, (len(next(iter(letters.values()))), 1))
    for columns, filling in zip(np.flatnonzero(blank == 0).reshape(len(rooms), -1).T, letters.values(), strict=True):
        texts[:, columns] = filling
    spelt: list[bytes] = texts.view(f"S{len(blank)}").ravel().tolist()
    return spelt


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


def sentence_of(trace: Trace, steady: float = 0.02) -> Sentence:
    """Tell a Trace. Its signal `room` holds numbers or names; a signal of booleans is an event; others are trends.

    An event is true in a second that has it at any moment. A trend is steady in a second over which it changes by at
    most `steady` times its range. Ratings of arousal and pleasure move only on purpose, so any change of theirs counts.
    """
    require_range("steady", steady, 0, 1)
    require_range("a trace's seconds", trace.seconds, 0, MAX_WORDS)
    count = max(int(np.ceil(trace.seconds - 1e-9)), 1)
    ends = np.minimum(trace.times[0] + np.arange(count + 1), trace.times[-1])
    at_middle = np.searchsorted(trace.times, (ends[:-1] + ends[1:]) / 2, side="right") - 1
    letters = {}
    for name, values in trace.signals.items():
        if name != ROOM and values.dtype == np.bool_:
            letters[name] = _event_letters(trace.times, values, ends, at_middle)
        elif name != ROOM and np.issubdtype(values.dtype, np.number):
            letters[name] = _trend_letters(trace.times, values, ends, 0 if name in FEELING_TAGS else steady)
    rooms, names = _numbered(trace.signals.get(ROOM, np.full(len(trace.times), NO_ROOM)))
    return Sentence(rooms[at_middle], letters, names)


def _event_letters(times: Array, values: Array, ends: Array, at_middle: Array) -> Array:
    happens = values[at_middle]
    happens[np.minimum(np.searchsorted(ends, times[values], side="right"), len(happens)) - 1] = True
    return np.where(happens, ord("t"), ord("f")).astype(np.uint8)


def _trend_letters(times: Array, values: Array, ends: Array, steady: float) -> Array:
    known = values[np.isfinite(values)].astype(float)
    change = np.diff(np.interp(ends, times, np.where(np.isfinite(values), values, np.nan)))
    least = (steady + 1e-9) * np.ptp(known) if len(known) else 0
    letters = FALL_STEADY_RISE[1 + (change > least).astype(int) - (change < -least)]
    return np.where(np.isnan(change), NO_DATA, letters).astype(np.uint8)


def _numbered(rooms: Array) -> tuple[Array, dict[str, int] | None]:
    """Named rooms are numbered from 1, in the order in which they are first entered. An empty name is no room."""
    if np.issubdtype(rooms.dtype, np.number):
        return np.where(rooms >= 0, rooms, NO_ROOM).astype(np.int64), None
    names = {str(name): number for number, name in enumerate(filter(None, dict.fromkeys(rooms.tolist())), 1)}
    return np.array([names.get(name, NO_ROOM) for name in rooms.tolist()]), names
