"""Finds the pattern that is nearest to one that fails, and that does match."""

import heapq
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from levelscope.exprex.lexicon import OTHER_NAMES, PLAIN_WORDS, meaning_of
from levelscope.exprex.pattern import Pattern
from levelscope.exprex.readable import Clause, is_readable, read_clauses
from levelscope.exprex.words import Sentence, Vocabulary
from levelscope.runtime.errors import InputError

_MOST_TRIES, _MOST_LENGTHS = 150, 8
# How far each change takes a pattern from what was asked. Half of a step's seconds count as much as one change.
_TIMING, _ONE_FEELING, _ANY_ROOM, _ONE_PART, _ALL_SECONDS, _A_STEP = 10, 11, 12, 15, 20, 45
_MOOD = re.compile(rf"(?:the |an? )?({'|'.join([*PLAIN_WORDS, *OTHER_NAMES])})\b")
_MARK_WORDS = {"last": "at the end", "throughout": "throughout"}


def nearest_pattern(pattern: Pattern, sentences: Sequence[Sentence], vocabulary: Vocabulary) -> Pattern | None:
    """The pattern with the least loosening that matches one of the sentences, which all fail this one.

    Of those that are as near, it is the one that matches most. There is None for the paper's spelling, or if none of
    the nearest that are tried will do.
    """
    if not is_readable(pattern.text) or not sentences:
        return None
    waiting, seen = [(0, pattern.text)], set[str]()
    best, most, nearest = None, 0, math.inf
    while waiting and waiting[0][0] <= nearest and len(seen) < _MOST_TRIES:
        distance, text = heapq.heappop(waiting)
        if text in seen:
            continue
        seen.add(text)
        try:
            tried = Pattern.of(text, vocabulary)
        except InputError:  # A step has lost the subject that it took from the one before.
            continue
        if (count := sum(map(tried.matches, sentences))) > most:
            best, most, nearest = tried, count, distance
        if best:
            continue
        clauses = read_clauses(text, vocabulary)
        failed = {min(tried.match(sentence).steps_met, len(clauses) - 1) for sentence in sentences}
        # A step that must follow soon may fail because the one before it ends at the wrong time.
        for index in failed | {index - 1 for index in failed if clauses[index].link != "later"}:
            for cost, looser in _loosenings(clauses[index]):
                if steps := [*clauses[:index], *filter(None, [looser]), *clauses[index + 1 :]]:
                    heapq.heappush(waiting, (distance + cost, _written(steps)))
    return best


def _loosenings(clause: Clause) -> Iterator[tuple[int, Clause | None]]:
    """Each with how far it goes. None is to leave the step out."""
    if clause.link != "later":
        yield _TIMING, replace(clause, link="later")
    for mark in clause.marks - {"never"}:
        yield _TIMING, replace(clause, marks=clause.marks - {mark})
    if clause.seconds > 2 and not clause.is_net:
        yield _TIMING, replace(clause, is_net=True)
    for seconds in range(clause.seconds - 1, 0, -max(clause.seconds // _MOST_LENGTHS, 1)):
        yield -(-_ALL_SECONDS * (clause.seconds - seconds) // clause.seconds), replace(clause, seconds=seconds)
    if clause.where and clause.doing:
        yield _ANY_ROOM, replace(clause, where="")
    if len(parts := re.split(" and | while ", clause.doing)) > 1:
        for index in range(len(parts)):
            yield _ONE_PART, replace(clause, doing=" and ".join(parts[:index] + parts[index + 1 :]))
    elif clause.parts and (mood := _MOOD.match(clause.doing)):
        yield _ONE_FEELING, replace(clause, doing=meaning_of(OTHER_NAMES.get(mood[1], mood[1]))[0])
    yield _A_STEP, None


def _written(clauses: Sequence[Clause]) -> str:
    text = ""
    for clause in clauses:
        link = {"later": ", later ", "then": ", then ", "before": " before "}.get(clause.link)
        length = f"{'over' if clause.is_net else 'for'} {clause.seconds}s" if clause.seconds > 1 else ""
        opening = "at first" if "first" in clause.marks else "never" if "never" in clause.marks else ""
        words = [opening, clause.doing, clause.where, length, *map(_MARK_WORDS.get, sorted(clause.marks))]
        text += ((link or f", within {clause.link}s ") if text else "") + " ".join(filter(None, words))
    return text
