"""A pattern's structure, which RE2 does not show. It serves to explain a pattern, and to count its matches."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache

import re2

from levelscope.runtime.errors import InputError

MAX_PATTERN_LENGTH, MAX_NESTING, MAX_COUNT = 4000, 20, 1000

_LETTER = re.compile(r"\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\x\w\w|\\[^A-Za-z]|\\[dDsSwW]|[^\\\[(*+?{]")
_OPENING = re.compile(r"\((?!\?)|\(\?:|\(\?P?<\w+>")
_REPEAT = re.compile(r"(?:([*+?])|\{(\d*)(,?)(\d*)\})\??")
_SIGNS = {"*": (0, math.inf), "+": (1, math.inf), "?": (0, 1)}
_LOOKALIKES = str.maketrans("\u2217\u2212\u2013\u2223", "*--|")
_QUOTED = re.compile("[\"'`\u201c\u2018](.*)[\"'`\u201d\u2019][.,;]?", re.DOTALL)


@dataclass(frozen=True)
class Piece:
    """One letter, class or group, with its repeat count."""

    body: str
    branches: tuple[tuple["Piece", ...], ...] | None = None  # A group's alternatives.
    least: int = 1
    most: float = 1
    sign: str = ""
    position: int = 0

    def __str__(self) -> str:
        return self.body + self.sign


Branches = tuple[tuple[Piece, ...], ...]


def unquoted(text: str) -> str:
    quoted = _QUOTED.fullmatch(text.strip())
    return quoted[1] if quoted else text.strip()


def tidied(text: str) -> str:
    """A pattern as pasted from the paper, without its spaces and the marks of its typesetting."""
    compact = re.sub(r"\s+", "", text).translate(_LOOKALIKES).replace("\\{", "{").replace("\\}", "}")
    return compact[1:-1] if len(compact) > 2 and compact[0] == compact[-1] == "$" else compact


def parse(regex: str) -> Branches:
    if len(regex) > MAX_PATTERN_LENGTH:
        raise InputError(f"it is past the limit of {MAX_PATTERN_LENGTH:,} characters")
    branches, end = _alternatives(regex, 0, 0)
    if end < len(regex):
        raise _fault(regex, end, "this ) closes nothing")
    return branches


def spelt(branches: Branches) -> str:
    """The pattern for RE2, with no group that captures."""
    return "|".join("".join(map(str, branch)) for branch in branches)


@cache
def takes(letter_class: str, letter: str) -> bool:
    """Whether the body of a piece that is no group, such as `[0-9]`, stands for this letter."""
    return re2.fullmatch(letter_class, letter) is not None


def _alternatives(regex: str, position: int, depth: int) -> tuple[Branches, int]:
    branches: list[list[Piece]] = [[]]
    while position < len(regex) and regex[position] != ")":
        if regex[position] == "|":
            branches.append([])
            position += 1
            continue
        piece, position = _atom(regex, position, depth)
        if repeat := _REPEAT.match(regex, position):
            piece, position = _repeated(piece, repeat), repeat.end()
        branches[-1].append(piece)
    return tuple(map(tuple, branches)), position


def _atom(regex: str, position: int, depth: int) -> tuple[Piece, int]:
    if letter := _LETTER.match(regex, position):
        return Piece(letter[0], position=position), letter.end()
    if opening := _OPENING.match(regex, position):
        if depth == MAX_NESTING:
            raise _fault(regex, position, f"groups are nested past the limit of {MAX_NESTING}")
        branches, end = _alternatives(regex, opening.end(), depth + 1)
        if end == len(regex):
            raise _fault(regex, position, "this ( is never closed")
        return Piece(f"(?:{spelt(branches)})", branches), end + 1
    causes = {
        "[": "this [ is never closed",
        "(": "look-around and flags are not part of ExpREx",
        "\\": r"the escapes of ExpREx are \d, \w, \s and their capitals",
        "{": "a count is written {3}, {3,} or {3,5}, after what it repeats",
    }
    raise _fault(regex, position, causes.get(regex[position], f"this {regex[position]} has nothing to repeat"))


def _repeated(piece: Piece, repeat: re.Match[str]) -> Piece:
    sign, low, comma, high = repeat.groups()
    if sign:
        return replace(piece, least=_SIGNS[sign][0], most=_SIGNS[sign][1], sign=sign)
    least = int(low or 0)
    most = int(high) if high else math.inf if comma else least
    if not (low or high) or least > most:
        raise _fault(repeat.string, repeat.start(), "a count is written {3}, {3,} or {3,5}, the smaller first")
    if max(least, int(high or 0)) > MAX_COUNT:
        raise _fault(repeat.string, repeat.start(), f"a count is past the limit of {MAX_COUNT:,}")
    return replace(piece, least=least, most=most, sign=f"{{{least}{comma}{high}}}")


def _fault(regex: str, position: int, cause: str) -> InputError:
    return InputError(f"at character {position + 1}, {regex[position : position + 12]!r}: {cause}")
