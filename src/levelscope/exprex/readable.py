"""Reads the readable spelling, such as "arousal rises for 3s, later pleasure rises for 3s", as clauses."""

import re
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

from levelscope.exprex.lexicon import (
    ARCS,
    CHANGES,
    COMPARISONS,
    IS_LOW,
    IS_THERE,
    OPPOSITES,
    OTHER_LINKS,
    OTHER_NAMES,
    PLAIN_WORDS,
    PRONOUNS,
    USUAL_VERBS,
    Verb,
    verb_of,
)
from levelscope.exprex.syntax import MAX_COUNT
from levelscope.exprex.words import Vocabulary, threshold_signal
from levelscope.formats.text import plain_name
from levelscope.model.objects import squashed
from levelscope.runtime.errors import InputError, naming, require_range, unknown

ANY_ROOM = "[0-9]*"

_NOT_WORDS = re.compile(r"<\w+>|\\.|\[:\w+:\]|(?<=[RAP>])\s*\[[^\]]*\]|\[\^?[idsntf]+\]|\[\^[^\]]*\]")
_WORD = re.compile(r"(?![idsntf]{3})[^\W\d_A-Z]{3}|(?![RAP]{3})[A-Z]{3}|^[a-z\s]+$")
_GROUPED = re.compile(r"(?:and|while) [(\[][^)\]]* or |[(\[][^)\]]* or [^)\]]*[)\]] (?:and|while)")
_NEGATION = re.compile(r"\b(?:does not|doesn't|do not|don't|not|no) ")
_ARTICLE = re.compile(r"^(?:the|an?) ")
_SECONDS = r"(\d+(?:[.,]\d+)?) ?(?:s|secs?|seconds?)\b"
_DURATION = re.compile(rf"(?<!\S)(?:(for|over) )?(?:at least )?{_SECONDS}(?: of\b)?")
_LINK = re.compile(rf"[,;]? ?(?:\band )?\b((?:then )?later|(?:then )?within {_SECONDS}|then|before)\b,?|[,;](?!\d)")
_OTHER_LINK = re.compile(rf"(?:\bthen )?\b({'|'.join(OTHER_LINKS)})\b")
_MARKS = {
    "first": re.compile(r"\b(?:at first|at the start)\b"),
    "last": re.compile(r"\b(?:at the end|until the end)\b"),
    "throughout": re.compile(r"\b(?:throughout|always)\b"),
    "never": re.compile(r"\bnever\b"),
}
_THRESHOLD = re.compile(
    r"(?:(.+?) )??(?:(?:is|are|stays?|remains?|goes|go|gets?|falls?|drops?|rises?|climbs?) )?"
    rf"({'|'.join(COMPARISONS)}) (-?\d{{1,15}}(?:\.\d{{1,15}})?)"
)
_PLACE = re.compile(r"(?:^|\s)in (?!view\b)(?:rooms? )?(.+)$")

Condition = dict[str, set[str]]  # The letters that each signal may have.


class Part(NamedTuple):
    """What one subject does, or several."""

    options: list[Condition]
    did: str
    did_not: str
    parts: tuple["Part", ...] = ()  # If it is several things at once, such as a plain word is, each of them.


@dataclass
class Clause:
    """One step. A second fits it if it meets any of the `options`."""

    link: str  # How it follows the one before: later, then, before, or a number of seconds.
    marks: set[str]
    seconds: int = 1
    is_net: bool = False  # Whether its trends are net changes over its seconds.
    rooms: str = ANY_ROOM
    options: list[Condition] = field(default_factory=list)
    did: str = "the player was"  # In the user's words, that it happened,
    did_not: str = "the player was not"  # and that it did not.
    parts: tuple[Part, ...] = ()
    doing: str = ""  # As they were written: what happens,
    where: str = ""  # and in which rooms.


def is_readable(text: str) -> bool:
    """Whether it has words. Outside its tags and classes, the paper's spelling has no long run of other letters."""
    return bool(_WORD.search(_NOT_WORDS.sub(" ", text)))


def read_clauses(text: str, vocabulary: Vocabulary) -> list[Clause]:
    reader = _Reader(vocabulary)
    return _clauses(_OTHER_LINK.sub(reader.usual_link, _plain(text)), "later", reader)


def _clauses(text: str, link: str, reader: "_Reader") -> list[Clause]:
    """`link` is how the first follows whatever came before."""
    clauses, start = list[Clause](), 0
    for joint in [*_LINK.finditer(text), None]:
        phrase = text[start : joint.start() if joint else None].strip()
        if not phrase:
            raise InputError("a step is missing; write one such as 'arousal rises for 3s' on each side of a link")
        with naming(f"in {phrase!r}") if phrase != text else nullcontext():
            arc = reader.arc_named(phrase)
            steps = _clauses(ARCS[arc], link, reader) if arc else [reader.clause(phrase, link)]
            if arc and phrase != text and any(step.marks for step in steps):
                raise InputError(f"{arc} tells of the whole play, so it stands alone; it is {ARCS[arc]!r}")
            clauses += steps
        if joint:
            link = str(_whole_seconds(joint[2])) if joint[2] else (joint[1] or "later").split()[-1]
            start = joint.end()
    return clauses


def both(ones: list[Condition], others: list[Condition]) -> list[Condition]:
    """The conditions under which one of each holds."""
    pairs = (
        one | other | {signal: one[signal] & other[signal] for signal in one.keys() & other.keys()}
        for one in ones
        for other in others
    )
    return [option for option in pairs if all(option.values())][: MAX_COUNT + 1]


def neither(options: list[Condition], letters: dict[str, str]) -> list[Condition]:
    """The conditions under which none of the options holds, if each signal has one of its `letters`."""
    rest: list[Condition] = [{}]
    for option in options:
        rest = both(rest, [{signal: set(letters[signal]) - allowed} for signal, allowed in option.items()])
    return rest


def _plain(text: str) -> str:
    """Without letter case, brackets and closing marks."""
    text = " ".join(text.casefold().replace("\u2019", "'").split())
    text = re.sub(r" ?(?:-+>|\u2192) ?", ", then ", text)
    if mark := re.search(r"[*+|^$\\{}]", text):
        raise InputError(f"it mixes words with {mark[0]}, a mark of the paper's spelling; write it in one or the other")
    if _GROUPED.search(text):
        raise InputError("brackets do not group; write '(A or B) and C' as 'A and C or B and C'")
    text = " ".join(re.sub(r"[()\[\]?!]", " ", text).split()).replace(" ,", ",").rstrip(". ")
    return re.sub(r"^(at first|at the start),", r"\1", re.sub(r", (at the end|until the end)\b,?", r", later \1", text))


def _whole_seconds(number: str) -> int:
    seconds = float(number.replace(",", "."))
    require_range("a length in seconds", seconds, 1, MAX_COUNT)
    if seconds != int(seconds):
        raise InputError(f"a word is a second, so {number}s must be a whole number")
    return int(seconds)


class _Reader:
    """Reads clause after clause. A missing subject or verb is the one last used."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.subject, self.is_denied = vocabulary, "", False
        self.verb: Verb | None = None
        self.is_throughout = False
        aliases = {alias: name for alias, name in vocabulary.aliases.items() if name in vocabulary.signals}
        self.names = {plain_name(name): name for name in vocabulary.signals}
        self.names |= {plain_name(alias): name for alias, name in aliases.items()}
        self._squashed = {squashed(name): signal for name, signal in self.names.items()}

    def signals_named(self, subject: str) -> list[str]:
        """The likeliest first. `blue door` names BlueDoor, and `towers` names tower."""
        name = _ARTICLE.sub("", subject)
        found = [self.names.get(plain_name(name)), self._squashed.get(squashed(subject))]
        found += [self._squashed.get(squashed(name)), self._squashed.get(squashed(name).removesuffix("s"))]
        return [signal for signal in found if signal]

    def arc_named(self, phrase: str) -> str | None:
        arcs = {squashed(name): name for name in ARCS}
        return None if self.signals_named(phrase) else arcs.get(squashed(_ARTICLE.sub("", phrase)))

    def usual_link(self, found: re.Match[str]) -> str:
        """The words stay if they may be part of a signal's or a room's name, as in `the next door`."""
        names = (*self._squashed, *map(squashed, self.vocabulary.rooms or ()))
        return found[0] if any(squashed(found[1]) in name for name in names) else OTHER_LINKS[found[1]]

    def clause(self, phrase: str, link: str) -> Clause:
        clause = Clause(link, {mark for mark, words in _MARKS.items() if words.search(phrase)})
        self.is_denied, self.is_throughout = False, "throughout" in clause.marks
        if duration := _DURATION.search(phrase):
            clause.seconds, clause.is_net = _whole_seconds(duration[2]), duration[1] == "over"
        for words in (_DURATION, *_MARKS.values()):
            phrase = " ".join(words.sub("", phrase, count=1).split())
        if re.search(r"\bfor\b|(?<!\bis )(?<!\bare )\bover \d|\bin$", phrase) or _DURATION.search(phrase):
            raise InputError("a step has one length, written like 'for 3s' or 'over 5s'")
        place = _PLACE.search(phrase)
        clause.doing = phrase[: place.start()] if place else phrase
        if clause.doing or not place:
            clause.options, clause.did, clause.did_not, clause.parts = self._any_of(clause.doing)
        if place:
            clause.rooms, clause.where = self._rooms(place[1]), place[0].strip()
            clause.did, clause.did_not = f"{clause.did} {clause.where}", f"{clause.did_not} {clause.where}"
        return clause

    def _any_of(self, phrase: str) -> Part:
        choices = [self._all_of(choice) for choice in phrase.split(" or ")]
        if len(choices) == 1:
            return choices[0]
        options = [option for choice in choices for option in choice.options]
        return Part(options, " or ".join(one.did for one in choices), " and ".join(one.did_not for one in choices))

    def _all_of(self, phrase: str) -> Part:
        texts, parts = re.split(" and | while ", phrase), {}
        # In "arousal and pleasure do not fall", the bare name is read last, and takes the other's verb and denial.
        for text in sorted(texts, key=self._is_bare):
            last_verb, part = self.verb, self._part(_NEGATION.sub("", text), bool(_NEGATION.search(text)))
            if not (self._is_bare(text) and self.verb == last_verb):
                self.is_denied = bool(_NEGATION.search(text))
            parts[text] = self._denied(part) if self.is_denied else part
        options: list[Condition] = [{}]
        for part in parts.values():
            options = both(options, part.options)
        if not options:
            raise InputError("it can never match, as a signal does one thing in a second")
        did_not = parts[texts[0]].did_not if len(texts) == 1 else f"{phrase!r} did not happen"
        each = tuple(one for text in texts for one in parts[text].parts or [parts[text]])
        return Part(options, " and ".join(parts[text].did for text in texts), did_not, each if len(each) > 1 else ())

    def _is_bare(self, text: str) -> bool:
        return bool(self.signals_named(text)) and not any(verb for _, verb in _splits(text))

    def _denied(self, part: Part) -> Part:
        """A second with no data fits neither a part nor its denial."""
        named = (signal for option in part.options for signal in option)
        letters = {signal: (self.vocabulary.letters_of(signal) or "").replace("n", "") for signal in named}
        return Part(neither(part.options, letters), part.did_not, part.did)

    def _part(self, text: str, is_denied: bool) -> Part:
        first, _, rest = text.partition(" ")
        if first in PRONOUNS and not self.signals_named(first):
            text = f"{self.subject} {rest}".strip()
        if threshold := _THRESHOLD.fullmatch(text):
            return self._threshold_part(threshold[1] or self.subject, threshold[2], threshold[3], is_denied)
        if text.startswith("low "):
            text = f"{text.removeprefix('low ')} is low" if self.signals_named(text) else text
        # With no verb the whole text is the subject, and with no subject it is all verb.
        readings = [*((subject, verb) for subject, verb in _splits(text) if verb), (text, None)]
        for subject, verb in sorted(readings, key=lambda reading: not reading[0]):
            subject = subject or self.subject
            if signals := self.signals_named(f"low {_ARTICLE.sub('', subject)}" if verb == IS_LOW else subject):
                return self._signal_part(subject, signals, verb)
            word = _ARTICLE.sub("", subject)
            if (word := OTHER_NAMES.get(word, word)) in PLAIN_WORDS:
                return self._plain_part(word, verb)
        raise self._fault(text, readings[0][0])

    def _signal_part(self, subject: str, signals: list[str], given: Verb | None) -> Part:
        for verb in [given] if given else [self.verb, IS_THERE]:
            for signal in signals:
                if verb and verb.letter in self.vocabulary.signals[signal]:
                    self.subject, self.verb = subject, None if verb == IS_LOW else verb
                    return Part([{signal: {verb.letter}}], *verb.in_past(subject))
        does = self._what_it_does(signals[0])
        raise InputError(f"{subject} cannot do that; it {does}" if given else f"say what {subject} does: it {does}")

    def _threshold_part(self, subject: str, comparison: str, number: str, is_denied: bool) -> Part:
        if not (signals := self.signals_named(subject)):
            raise self._fault("", subject)
        if signals[0] not in self.vocabulary.numbered:
            raise InputError(
                f"{subject} has no numbers here, so it has no threshold; it {self._what_it_does(signals[0])}"
            )
        self.subject, self.verb, test, letter = subject, None, COMPARISONS[comparison], "t"
        if self.is_throughout and not is_denied:  # It must hold at every moment, and not at one in each second.
            test, letter = OPPOSITES[test], "f"
        told = Verb(f"be {comparison} {number}", "t").in_past(subject)
        return Part([{threshold_signal(signals[0], test, number): {letter}}], *told)

    def _plain_part(self, word: str, verb: Verb | None) -> Part:
        """A plain word stands alone or rises. Tension can also fall or be steady, as arousal does."""
        meaning = PLAIN_WORDS[word]
        if verb and verb.letter != "i":
            if word != "tension" or verb.letter not in "ds":
                raise InputError(f"{word} cannot do that; write it alone, as in '{word} for 3s'")
            meaning = {"arousal": verb.letter}
        if lacking := [feeling for feeling in meaning if feeling not in self.vocabulary.signals]:
            raise InputError(f"{word} needs the signal {lacking[0]}")
        self.subject, self.verb = word, verb or USUAL_VERBS["i"]
        told = verb.in_past(word) if verb else (f"there was {word}", f"there was no {word}")
        parts = tuple(
            Part([{feeling: set(letters)}], f"{feeling} {CHANGES[letters][1]}", f"{feeling} {CHANGES[letters][2]}")
            for feeling, letters in meaning.items()
            if len(meaning) > 1
        )
        return Part([{feeling: set(letters) for feeling, letters in meaning.items()}], *told, parts=parts)

    def _fault(self, text: str, subject: str) -> InputError:
        if known := [(name, signals[0]) for name, _ in _splits(text) if (signals := self.signals_named(name))]:
            return InputError(f"say what {known[-1][0]} does: it {self._what_it_does(known[-1][1])}")
        if arc := self.arc_named(subject):
            return InputError(f"{arc} is a whole arc, so it takes no other words; change its steps: {ARCS[arc]!r}")
        if not subject:
            return InputError(f"say which signal does it: {', '.join(self.vocabulary.signals)}")
        names = [name.replace("_", " ") for name in (*self.names, *PLAIN_WORDS, *(ARCS if subject == text else ()))]
        return unknown("word" if subject == text else "signal", _ARTICLE.sub("", subject), names)

    def _what_it_does(self, signal: str) -> str:
        letters = self.vocabulary.signals[signal]
        if "i" not in letters:
            return "appears or is out of view"
        return "rises, falls or is steady" if "d" in letters else "rises or is steady"

    def _rooms(self, text: str) -> str:
        known = {
            plain_name(name).removeprefix("the_"): number for name, number in (self.vocabulary.rooms or {}).items()
        }
        loosely, numbers = {squashed(name): number for name, number in known.items()}, []
        for name in text.split(" or "):
            name = plain_name(re.sub(r"^(in )?(the |room )?", "", name))
            number = known.get(name, loosely.get(squashed(name), int(name) if name.isdecimal() else None))
            if number is None:
                raise (
                    unknown("room", name, known) if known else InputError("rooms have numbers, as in 'in room 2 or 3'")
                )
            numbers.append(str(number))
        return numbers[0] if len(numbers) == 1 else f"({'|'.join(numbers)})"


def _splits(text: str) -> list[tuple[str, Verb | None]]:
    """Each way to cut a text in two, with the verb that the second half is, if it is one."""
    words = text.split()
    return [(" ".join(words[:cut]), verb_of(words[cut:])) for cut in range(len(words) + 1)]
