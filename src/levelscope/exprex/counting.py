"""Counts how many of a crowd of raters' sentences match a pattern, with no text and no call for each sentence.

The pattern becomes an automaton with a state for each of its letters. A state holds a bit for each rater, so one
pass over a play serves them all, in time linear in the play.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from levelscope.exprex.pattern import Pattern
from levelscope.exprex.syntax import Branches, Piece, parse, takes
from levelscope.exprex.words import NO_ROOM, Sentence, tag_of
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import count_ones
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel
from levelscope.runtime.errors import InputError

MAX_LINKS = 1_000_000

_LETTERS = "idsntf"  # Each alphabet starts with these, the digits and R.
_ZERO, _R = len(_LETTERS), len(_LETTERS) + 10
_CODES = np.frombuffer(_LETTERS.encode(), np.uint8)
_MATCHED, _FORK = 0, ""


class Automaton(NamedTuple):
    """State 0 is the end of a match. The last row of `links` leads to the first states."""

    takes: Array  # [state, symbol] bool
    links: Array  # [state + 2] where each state's followers begin
    followers: Array
    word: Array  # The symbols after a word's room. The letter of signal k is -1 - k.


def count_matches(patterns: Sequence[Pattern], sentence: Sentence, starts: Array, raters: int) -> Array:
    """[play, pattern] how many raters match. `starts` has the first second of each play, and the length of all."""
    counts = np.zeros((len(patterns), len(starts) - 1), np.int64)
    everyone = np.zeros(-(-raters // 64) * 64, np.bool_)
    everyone[:raters] = True
    bits = {
        signal: _as_bits(sentence.letters_of(signal, starts), len(everyone))
        for signal in {signal for pattern in patterns for signal in pattern.signals}
    }
    rooms, crowd = sentence.rooms.astype(np.int64), np.packbits(everyone).view(np.int64)
    for pattern, found in zip(patterns, counts, strict=True):
        automaton, saying = automaton_of(pattern), np.array([bits[signal] for signal in pattern.signals])
        states = len(automaton.takes)
        work = _Work(np.zeros((2, states, len(crowd)), np.int64), *np.zeros((2, 2, states), np.int64))
        _count(automaton, rooms, saying, starts, crowd, work, found)
    return counts.T


def _as_bits(letters: Array, width: int) -> Array:
    """[second, letter, 64 raters] a bit for each rater who gives that letter. One column of letters is everyone's."""
    if letters.ndim == 1:
        is_given = letters[:, None, None] == _CODES[:, None]
        return np.where(is_given, -1, 0).repeat(width // 64, axis=2)
    bits = np.zeros((len(letters), len(_CODES), width // 8), np.uint8)
    bits[..., : -(-letters.shape[1] // 8)] = np.packbits(letters[:, None] == _CODES[:, None], axis=2)
    return bits.view(np.int64)


@lru_cache(256)
def automaton_of(pattern: Pattern) -> Automaton:
    graph, tags = _Graph(), [tag_of(signal) for signal in pattern.signals]
    first = graph.any_of(parse(pattern.regex), _MATCHED)
    nodes = [node for node, label in enumerate(graph.labels) if node == _MATCHED or label not in (_FORK, "^", "$")]
    states = {node: state for state, node in enumerate(nodes)}
    followers = [[], *(graph.waiting_at(graph.leads[node][0]) for node in nodes[1:]), graph.waiting_at(first, True)]
    alphabet = list(dict.fromkeys(f"{_LETTERS}0123456789R{''.join(tags)}"))
    rows = {label: [takes(label, letter) for letter in alphabet] for label in {graph.labels[node] for node in nodes}}
    return Automaton(
        np.array([rows[graph.labels[node]] for node in nodes]),
        np.array([0, *accumulate(map(len, followers))]),
        np.array([states[node] for node in chain(*followers)], np.int64),
        np.array([symbol for at, tag in enumerate(tags) for symbol in (*map(alphabet.index, tag), -1 - at)]),
    )


class _Graph:
    """Thompson's construction, from the end backward. A node is a letter, an anchor or a fork."""

    def __init__(self) -> None:
        self.labels, self.leads, self._links = [_FORK], [list[int]()], 0

    def any_of(self, branches: Branches, after: int) -> int:
        firsts = []
        for branch in branches:
            node = after
            for piece in reversed(branch):
                node = self._repeated(piece, node)
            firsts.append(node)
        return firsts[0] if len(firsts) == 1 else self._add(_FORK, firsts)

    def waiting_at(self, first: int, at_start: bool = False) -> list[int]:
        """The letters that can come next at a node, and the end of the match if it can."""
        found, seen, stack = set(), set(), [(first, False)]
        while stack:
            node, ended = step = stack.pop()
            if step in seen:
                continue
            seen.add(step)
            label = self.labels[node]
            if node == _MATCHED or not (ended or label in (_FORK, "^", "$")):
                found.add(node)
            elif label in (_FORK, "$") or (label == "^" and at_start):
                stack += [(lead, ended or label == "$") for lead in self.leads[node]]
        self._spend(len(seen))
        return sorted(found)

    def _repeated(self, piece: Piece, after: int) -> int:
        node = after
        if piece.most == math.inf:
            node = self._add(_FORK, [after])
            self.leads[node].append(self._once(piece, node))
        else:
            for _ in range(int(piece.most) - piece.least):
                node = self._add(_FORK, [self._once(piece, node), after])
        for _ in range(piece.least):
            node = self._once(piece, node)
        return node

    def _once(self, piece: Piece, after: int) -> int:
        return self._add(piece.body, [after]) if piece.branches is None else self.any_of(piece.branches, after)

    def _add(self, label: str, leads: list[int]) -> int:
        self._spend(len(leads))
        self.labels.append(label)
        self.leads.append(leads)
        return len(self.labels) - 1

    def _spend(self, links: int) -> None:
        self._links += links
        if self._links > MAX_LINKS:
            raise InputError(f"with its counts written out, the pattern is past the limit of {MAX_LINKS:,} parts")


class _Work(NamedTuple):
    """Each has a row for now and one for after the next symbol, which swap at each symbol."""

    waiting: Array  # [2, state, 64 raters] who waits at each state
    listed: Array  # [2, state] the states at which anyone does
    is_listed: Array  # [2, state]


@hot_kernel
def _count(
    automaton: Automaton, rooms: Array, saying: Array, starts: Array, crowd: Array, work: _Work, counts: Array
) -> None:
    for play in range(len(counts)):
        now, live = 0, _pass_on(automaton, len(automaton.takes), crowd, work, 0, 0)
        for second in range(starts[play], starts[play + 1]):
            room, unit = rooms[second], 0 if rooms[second] == NO_ROOM else 1
            while 0 < 10 * unit <= room:
                unit *= 10
            now, live = 1 - now, _read(automaton, _R, saying, second, work, now, live)
            while unit:
                now, live = 1 - now, _read(automaton, _ZERO + room // unit % 10, saying, second, work, now, live)
                unit //= 10
            for symbol in automaton.word:
                now, live = 1 - now, _read(automaton, symbol, saying, second, work, now, live)
        for raters in work.waiting[now, _MATCHED]:
            counts[play] += count_ones(raters) * work.is_listed[now, _MATCHED]
        work.is_listed[now, :] = False


@inline_kernel
def _read(automaton: Automaton, symbol: int, saying: Array, second: int, work: _Work, now: int, live: int) -> int:
    """Move on by a symbol that all share or, for a negative one, by each rater's own letter. Gives the live states."""
    after = 0
    for state in work.listed[now, :live]:
        work.is_listed[now, state], raters = False, work.waiting[now, state]
        if symbol < 0:
            anyone = 0
            for lane in range(len(raters)):
                taken = 0
                for letter in range(len(_CODES)):
                    taken |= saying[-1 - symbol, second, letter, lane] if automaton.takes[state, letter] else 0
                raters[lane] &= taken
                anyone |= raters[lane]
            if not anyone:
                continue
        elif not automaton.takes[state, symbol]:
            continue
        after = _pass_on(automaton, state, raters, work, 1 - now, after)
    return after


@inline_kernel
def _pass_on(automaton: Automaton, state: int, raters: Array, work: _Work, row: int, live: int) -> int:
    for follower in automaton.followers[automaton.links[state] : automaton.links[state + 1]]:
        waiting, kept = work.waiting[row, follower], -work.is_listed[row, follower]
        if not kept:
            work.listed[row, live], work.is_listed[row, follower] = follower, True
            live += 1
        for lane in range(len(raters)):
            waiting[lane] = waiting[lane] & kept | raters[lane]
    return live
