"""Patterns, in either spelling, and what they make of a sentence."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from levelscope.exprex.explaining import Match, Wording, attempt, compiled
from levelscope.exprex.possible import why_impossible
from levelscope.exprex.readable import is_readable, read_clauses
from levelscope.exprex.spelling import spell
from levelscope.exprex.syntax import Branches, parse, spelt, takes, tidied, unquoted
from levelscope.exprex.words import FEELING_TAGS, TREND, Sentence, Vocabulary, signal_of, source_of, tag_of
from levelscope.runtime.errors import InputError, naming, unknown

_SHOWN = 80
_TAG_AND_LETTER = re.compile(r"(A|P|<\w+>)(\[[^\]]*\]|.?)")


@dataclass(frozen=True)
class Pattern:
    """A compiled experience pattern. `Pattern.of(text)` makes one, from the paper's spelling or the readable one.

    It sees only the signals that it names, so it means the same whatever else a play has. Arousal and pleasure come as
    a pair, and are what it sees if it names none.

    Attributes:
        text: The pattern as it was written.
        regex: The same in the paper's spelling.
        signals: The names of the signals that it sees.

    Example:
        >>> levelscope.Pattern.of("arousal rises, then arousal falls").signals
        ('arousal', 'pleasure')
    """

    text: str
    regex: str
    signals: tuple[str, ...]
    _wordings: tuple[Wording | None, ...] = field(default=(), repr=False, compare=False)

    @classmethod
    def of(cls, text: str, vocabulary: Vocabulary | None = None) -> "Pattern":
        """Compile `text`. It is an error if no sentence of the `vocabulary` could match."""
        vocabulary, text = vocabulary or Vocabulary(), unquoted(text)
        with naming(f"pattern {text[:_SHOWN] + '...' * (len(text) > _SHOWN)!r}"):
            if not text:
                raise InputError("it is empty")
            regex, wordings = tidied(text), list[Wording | None]()
            if is_readable(text):
                regex, wordings = spell(read_clauses(text, vocabulary), vocabulary)
            compiled(spelt(_branches(regex)))
            pattern = cls(text, regex, _signals_in(regex, vocabulary), tuple(wordings))
            if reason := pattern.why_never(vocabulary):
                raise InputError(f"it can never match: {reason}")
        return pattern

    @property
    def sources(self) -> tuple[str, ...]:
        """The signals that a play must have for it. Net changes are worked out from these."""
        return tuple(dict.fromkeys(map(source_of, self.signals)))

    @property
    def needs(self) -> tuple[str, ...]:
        """The signals that it asks something of. A dot asks nothing, and nor does the letter for no data."""
        asked = (
            signal_of(tag)
            for tag, letter in _TAG_AND_LETTER.findall(self.regex)
            if letter != "n" and not (letter[:1] in ("[", ".") and all(takes(letter, one) for one in TREND))
        )
        return tuple(signal for signal in dict.fromkeys(asked) if signal in self.signals)

    def lacking_in(self, sentence: Sentence) -> list[str]:
        """The signals that it needs, and of which a play has no data. A verdict on that play would mean nothing."""
        return list(dict.fromkeys(source_of(signal) for signal in self.needs if not sentence.has(signal)))

    def why_never(self, vocabulary: Vocabulary) -> str | None:
        """Why no play with these signals and rooms can match, or None if one can."""
        letters = {signal: vocabulary.letters_of(signal) or TREND for signal in self.signals}
        rooms = None if vocabulary.rooms is None else sorted(set(vocabulary.rooms.values()))
        return why_impossible(self.regex, letters, rooms)

    def matches(self, sentence: Sentence) -> bool:
        """The verdict alone, which is quicker than `match`."""
        return bool(compiled(spelt(_branches(self.regex))).fullmatch("".join(sentence.words(self.signals)).encode()))

    def match(self, sentence: Sentence) -> Match:
        """The verdict, with the seconds that matched or how far the match got."""
        words = sentence.words(self.signals)
        attempts = [attempt(branch, self._wordings, words) for branch in _branches(self.regex)]
        return max(attempts, key=lambda one: (one.matched, one.steps_met, len(one.seconds)))


def _signals_in(regex: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    letters = spelt(_branches(regex))
    named = list(dict.fromkeys(re.findall(r"<(\w+)>", letters)))
    for name in named:
        if not vocabulary.letters_of(name) or name in FEELING_TAGS:
            raise unknown("tag", f"<{name}>", map(tag_of, vocabulary.signals))
    feelings = not named or re.search("[AP]", re.sub(r"<\w+>", "", letters))
    return (*(FEELING_TAGS if feelings else ()), *named)


@lru_cache(256)
def _branches(regex: str) -> Branches:
    return parse(regex)
