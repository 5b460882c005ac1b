"""The readable spelling, such as "arousal rises for 3s, later pleasure rises for 3s", compiled to a pattern."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from levelscope.exprex.syntax import MAX_COUNT
from levelscope.exprex.words import FEELING_TAGS, Vocabulary, tag_of
from levelscope.formats.text import plain_name
from levelscope.runtime.errors import InputError, naming, require_range, unknown

_VERBS = {
    "i": "rise|increase|grow|climb|open|open up|widen|go up",
    "d": "fall|decrease|drop|shrink|narrow|close|close in|go down",
    "s": "be steady|stay steady|hold steady|remain steady|stay|hold",
    "t": "come into view|appear|be in view|be seen|be visible|happen|be on|be true",
    "f": "go out of view|disappear|be out of view|be hidden|be off|be false",
}
_LETTER_OF = {verb: letter for letter, verbs in _VERBS.items() for verb in verbs.split("|")}
_NEGATION = re.compile(r"\b(?:does not|doesn't|do not|not) ")
_SECONDS = r"(\d+(?:[.,]\d+)?) ?(?:s|secs?|seconds?)\b"
_DURATION = re.compile(rf"\bfor (?:at least )?{_SECONDS}")
_LINK = re.compile(rf"[,;]? ?(?:\band )?\b((?:then )?later|(?:then )?within {_SECONDS}|then|before)\b,?|[,;](?!\d)")
_MARKS = {
    "first": re.compile(r"\b(?:at first|at the start)\b"),
    "last": re.compile(r"\b(?:at the end|until the end)\b"),
    "throughout": re.compile(r"\b(?:throughout|always)\b"),
    "never": re.compile(r"\bnever\b"),
}
_PLACE = re.compile(r"(?:^|\s)in (?!view\b)(?:rooms? )?(.+)$")
_ANY_ROOM = "[0-9]*"

Condition = dict[str, set[str]]  # The letters that each signal may have.


@dataclass
class _Clause:
    link: str  # How it follows the one before: later, then, before, or a number of seconds.
    marks: set[str]
    seconds: int
    rooms: str = _ANY_ROOM
    options: list[Condition] = field(default_factory=list)


def is_readable(text: str) -> bool:
    return not re.search(r"[*+?{\[(|^$<\\\u2217]|^\.|^R[\d\s]*A\s*[a-z.]\s*(P|$)|^\S+$", text)


def compile_readable(text: str, vocabulary: Vocabulary) -> str:
    clauses = _clauses(" ".join(text.casefold().split()).rstrip("."), vocabulary)
    named = dict.fromkeys(signal for clause in clauses for option in clause.options for signal in option)
    others = [signal for signal in named if signal not in FEELING_TAGS]
    feelings = list(FEELING_TAGS) if len(others) < len(named) or not named else []
    speller = _Speller({signal: vocabulary.signals.get(signal, "n") for signal in feelings + others})
    if any(clause.marks & {"never", "throughout"} for clause in clauses):
        if len(clauses) > 1:
            raise InputError("'never' and 'throughout' tell of the whole play, so give each a goal of its own")
        return speller.whole_play(clauses[0])
    if any("first" in clause.marks for clause in clauses[1:]) or any("last" in clause.marks for clause in clauses[:-1]):
        raise InputError("'at first' belongs to the first step, and 'at the end' to the last")
    if any(clause.link == "before" for clause in clauses):
        if len(clauses) > 2 or any(clause.marks or clause.seconds > 1 for clause in clauses):
            raise InputError("'before' orders the first times of two things, with no lengths; for more, use 'later'")
        return speller.in_order(*clauses)
    return speller.steps(clauses)


def _clauses(text: str, vocabulary: Vocabulary) -> list[_Clause]:
    text = re.sub(r"^(at first|at the start),", r"\1", re.sub(r", (at the end|until the end)\b,?", r", later \1", text))
    clauses: list[_Clause] = []
    subject, letter, link, start = "", "", "later", 0
    for joint in [*_LINK.finditer(text), None]:
        phrase = text[start : joint.start() if joint else None].strip()
        if not phrase:
            raise InputError("a step is missing; write one such as 'arousal rises for 3s' on each side of a link")
        with naming(f"in {phrase!r}"):
            clause, subject, letter = _clause(phrase, link, vocabulary, subject, letter)
        clauses.append(clause)
        if joint:
            link = str(_whole_seconds(joint[2])) if joint[2] else (joint[1] or "later").split()[-1]
            start = joint.end()
    return clauses


def _clause(phrase: str, link: str, vocabulary: Vocabulary, subject: str, letter: str) -> tuple[_Clause, str, str]:
    """One step. A missing subject or verb is the one last used."""
    duration = _DURATION.search(phrase)
    marks = {mark for mark, words in _MARKS.items() if words.search(phrase)}
    clause = _Clause(link, marks, _whole_seconds(duration[1]) if duration else 1)
    for words in (_DURATION, *_MARKS.values()):
        phrase = " ".join(words.sub("", phrase, count=1).split())
    if re.search(r"\bfor\b", phrase):
        raise InputError("a step has one length, written like 'for 3s'")
    if place := _PLACE.search(phrase):
        clause.rooms, phrase = _rooms(place[1], vocabulary), phrase[: place.start()]
    negations = 0
    for option in phrase.split(" or ") if phrase or not place else ():
        condition: Condition = {}
        parts = re.split(" and | while ", option)
        # In "arousal and pleasure fall", the bare name is read last, so that it takes the other's verb.
        bare = [part for part in parts if plain_name(part.removeprefix("the ")) in _names(vocabulary)]
        for part in [part for part in parts if part not in bare] + bare:
            negations = negations if part in bare else len(_NEGATION.findall(part))
            part = _NEGATION.sub("", part)
            subject, letter = _subject_and_letter(part, vocabulary, subject, letter)
            allowed = set(vocabulary.signals[subject]) - {letter, "n"} if negations else {letter}
            condition[subject] = condition.get(subject, allowed) & allowed
            if not condition[subject]:
                raise InputError(f"it can never match, as {subject} does one thing in a second")
        clause.options.append(condition)
    return clause, subject, letter


def _whole_seconds(number: str) -> int:
    seconds = float(number.replace(",", "."))
    require_range("a length in seconds", seconds, 1, MAX_COUNT)
    if seconds != int(seconds):
        raise InputError(f"a word is a second, so {number}s must be a whole number")
    return int(seconds)


def _names(vocabulary: Vocabulary) -> dict[str, str]:
    names = {plain_name(name): name for name in vocabulary.signals}
    return names | {plain_name(alias): name for alias, name in vocabulary.aliases.items() if name in vocabulary.signals}


def _subject_and_letter(part: str, vocabulary: Vocabulary, subject: str, letter: str) -> tuple[str, str]:
    names, words = _names(vocabulary), part.removeprefix("the ").split()
    splits = [(plain_name(" ".join(words[:cut])), _verb_letter(words[cut:])) for cut in range(len(words) + 1)]
    # With no verb the whole part is the subject, and with no subject it is all verb.
    readings = [(name, verb) for name, verb in splits if verb] + [(splits[-1][0], letter)]
    for name, verb in sorted(readings, key=lambda reading: not reading[0]):
        if verb and (name in names or (not name and subject)):
            signal = names.get(name, subject)
            if verb not in vocabulary.signals[signal]:
                raise InputError(f"{signal} cannot do that; it {_what_it_does(vocabulary.signals[signal])}")
            return signal, verb
    if known := [names[name] for name, _ in splits if name in names]:
        raise InputError(f"say what {known[-1]} does: it {_what_it_does(vocabulary.signals[known[-1]])}")
    if not readings[0][0]:
        raise InputError(f"say which signal does it: {', '.join(vocabulary.signals)}")
    raise unknown("signal", readings[0][0].replace("_", " "), names)


def _verb_letter(words: list[str]) -> str:
    first = words[0] if words else ""
    stem = {"is": "be", "are": "be", "goes": "go"}.get(first, first.removesuffix("s"))
    return _LETTER_OF.get(" ".join([stem, *words[1:]]), "")


def _what_it_does(letters: str) -> str:
    return "rises, falls or is steady" if "i" in letters else "appears or is out of view"


def _rooms(text: str, vocabulary: Vocabulary) -> str:
    known = {plain_name(name).removeprefix("the_"): number for name, number in (vocabulary.rooms or {}).items()}
    numbers = []
    for name in text.split(" or "):
        name = plain_name(re.sub(r"^(in )?(the |room )?", "", name))
        if name not in known and not name.isdecimal():
            raise unknown("room", name, known) if known else InputError("rooms have numbers, as in 'in room 2 or 3'")
        numbers.append(str(known[name] if name in known else int(name)))
    return numbers[0] if len(numbers) == 1 else f"({'|'.join(numbers)})"


@dataclass(frozen=True)
class _Speller:
    signals: dict[str, str]

    def word(self, condition: Condition, rooms: str = _ANY_ROOM) -> str:
        def letters(signal: str) -> str:
            chosen = "".join(sorted(condition.get(signal, ".")))
            return chosen if len(chosen) == 1 else f"[{chosen}]"

        return f"R{rooms}" + "".join(tag_of(signal) + letters(signal) for signal in self.signals)

    def any_of(self, options: list[Condition], rooms: str = _ANY_ROOM) -> str:
        if not options:
            raise InputError("it can never match, as no second can fit it")
        return f"({'|'.join(self.word(option, rooms) for option in options)})"

    def second(self, clause: _Clause) -> str:
        return self.any_of(clause.options or [{}], clause.rooms)

    def neither(self, options: list[Condition]) -> list[Condition]:
        """The conditions under which none of the options holds."""
        rest: list[Condition] = [{}]
        for option in options:
            rest = [
                kept | {signal: left}
                for kept in rest
                for signal, letters in option.items()
                if (left := kept.get(signal, set(self.signals[signal])) - letters)
            ][: MAX_COUNT + 1]
        return rest

    def whole_play(self, clause: _Clause) -> str:
        if clause.seconds > 1 or len(clause.marks) > 1 or (clause.rooms != _ANY_ROOM and "never" in clause.marks):
            raise InputError("'never' and 'throughout' take no length, and 'never' takes no room")
        return (self.any_of(self.neither(clause.options)) if "never" in clause.marks else self.second(clause)) + "+"

    def in_order(self, first: _Clause, second: _Clause) -> str:
        """The first thing happens while the second has not yet, and the second does follow."""
        if second.rooms != _ANY_ROOM:
            raise InputError("what follows 'before' takes no room; use 'later'")
        not_yet = self.neither(second.options)
        both = [
            one | other | {signal: one[signal] & other[signal] for signal in one.keys() & other.keys()}
            for one in first.options or [{}]
            for other in not_yet
        ]
        possible = [option for option in both if all(option.values())]
        return f"{self.any_of(not_yet)}*{self.any_of(possible, first.rooms)}.*{self.second(second)}.*"

    def steps(self, clauses: list[_Clause]) -> str:
        links = {"later": ".*", "then": ""}
        gaps = [links.get(clause.link, f"({self.word({})}){{0,{clause.link}}}") for clause in clauses]
        gaps = ["" if "first" in clauses[0].marks else ".*", *gaps[1:], "" if "last" in clauses[-1].marks else ".*"]
        regex = gaps[0]
        for clause, (before, after) in zip(clauses, pairwise(gaps), strict=True):
            # A length is a least length. Beside `.*` the exact count says the same, as the paper writes it.
            count = f"{{{clause.seconds}}}" if ".*" in (before, after) else f"{{{clause.seconds},}}"
            regex += self.second(clause) + {"{1}": "", "{1,}": "+"}.get(count, count) + after
        return regex
