"""The words of the readable spelling: its verbs, the plain words for feelings, and the named arcs."""

from collections.abc import Sequence
from typing import NamedTuple

_VERBS = {
    "i": "rise|increase|grow|climb|build|build up|open|open up|widen|go up|mount",
    "d": "fall|decrease|drop|shrink|ease|fade|narrow|close|close in|go down"
    "|ease off|subside|release|be released|die down|let up",
    "s": "be steady|stay steady|hold steady|remain steady|stay|hold",
    "t": "come into view|appear|be in view|be seen|be visible|happen|be on|be true|be low",
    "f": "go out of view|disappear|be out of view|be hidden|be off|be false",
}
_LETTER_OF = {verb: letter for letter, verbs in _VERBS.items() for verb in verbs.split("|")}
# The words for each test of a threshold, and the test that holds when it does not.
COMPARISONS = {"below": "below", "under": "below", "less than": "below", "at most": "at_most", "at least": "at_least"}
COMPARISONS |= {"above": "above", "over": "above", "more than": "above", "greater than": "above"}
OPPOSITES = {"below": "at_least", "at_least": "below", "above": "at_most", "at_most": "above"}
_STEMS = {"is": "be", "are": "be", "goes": "go"}
_PASTS = {"rise": "rose", "fall": "fell", "grow": "grew", "go": "went", "shrink": "shrank", "hold": "held"}
_PASTS |= {"come": "came", "drop": "dropped", "build": "built", "let": "let"}

# The letters that each plain word allows for each feeling.
PLAIN_WORDS = {
    "tension": {"arousal": "i", "pleasure": "ds"},
    "relief": {"arousal": "d", "pleasure": "is"},
    "calm": {"arousal": "ds", "pleasure": "is"},
    "excitement": {"arousal": "i", "pleasure": "i"},
    "fear": {"arousal": "i", "pleasure": "d"},
    "joy": {"pleasure": "i"},
    "gloom": {"arousal": "d", "pleasure": "d"},
}
OTHER_NAMES = {"release": "relief", "suspense": "tension"}  # Of plain words.
PRONOUNS = ("it", "they")
# Other ways to link two steps.
OTHER_LINKS = {"followed by": "then", "next": "then", "after that": "later", "afterwards": "later"}
OTHER_LINKS |= {"eventually": "later", "finally": "later"}
# For each set of letters that a plain word allows: what the feeling does, that it did so, and that it did not.
CHANGES = {
    "i": ("rises", "rose", "did not rise"),
    "d": ("falls", "fell", "did not fall"),
    "ds": ("does not rise", "did not rise", "rose"),
    "is": ("does not fall", "did not fall", "fell"),
}

ARCS = {
    "ambush": "calm for 8s, then tension for 2s",
    "breather": "tension for 2s, later calm for 8s, later tension for 2s",
    "close call": "health is low, later health rises",
    "finale": "at first calm for 5s, later arousal rises over 6s at the end",
    "payoff": "tension for 2s, later joy for 2s",
    "rollercoaster": "arousal rises over 4s, later arousal falls, later arousal rises over 4s",
    "slow burn": "arousal rises over 15s",
}


def meaning_of(plain_word: str) -> list[str]:
    """What each feeling does, as steps of a pattern. The first is the main one."""
    return [f"{feeling} {CHANGES[letters][0]}" for feeling, letters in PLAIN_WORDS[plain_word].items()]


class Verb(NamedTuple):
    """Its stem, such as `come into view`, and the letter that it stands for."""

    stem: str
    letter: str

    def in_past(self, subject: str) -> tuple[str, str]:
        """That the subject did this, and that it did not."""
        first, space, rest = self.stem.partition(" ")
        if first == "be":
            was = "were" if subject.endswith("s") and not subject.endswith("ss") else "was"
            return f"{subject} {was} {rest}", f"{subject} {was} not {rest}"
        past = _PASTS.get(first, f"{first.removesuffix('e')}ed")
        return f"{subject} {past}{space}{rest}", f"{subject} did not {self.stem}"


USUAL_VERBS = {letter: Verb(verbs.split("|")[0], letter) for letter, verbs in _VERBS.items()}
IS_LOW, IS_THERE = Verb("be low", "t"), Verb("be in view", "t")


def verb_of(words: Sequence[str]) -> Verb | None:
    """`is` may be left out, as in `ghosts in view`."""
    if not words:
        return None
    stem = " ".join([_STEMS.get(words[0], words[0].removesuffix("s")), *words[1:]])
    stem = stem if stem in _LETTER_OF else " ".join(["be", *words])
    return Verb(stem, _LETTER_OF[stem]) if stem in _LETTER_OF else None
