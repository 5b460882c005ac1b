"""Shares one time limit among many searches, so that a hard one cannot starve the rest."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from levelscope.lenses.puzzle.clock import clock
from levelscope.lenses.puzzle.outcome import EXACT_SHARE, Limits
from levelscope.search.gradient import OneByOne, try_edits

Question = TypeVar("Question")
Answer = TypeVar("Answer")

# The part of its share that a question gets in each round. Most are easy, and leave their time to the few that are not.
_ROUNDS = (0.25, 1, 1)
_LONGER = 1.5  # A search begins anew, so it is not worth repeating with less than this times what it had.
_LEAST_SECONDS = 0.05  # With less, setting a search up would take most of its share.


def answers_within(
    limits: Limits,
    answer: Callable[[Limits, Question], Answer],
    questions: Sequence[Question],
    threads: int,
    label: str,
) -> list[Answer]:
    """Each question gets a share of the time that is left. Those that use it up are asked again, if that gives longer.

    `answer` must come back at once if it is given no time.
    """
    limits, answers, given = limits.started(), dict[int, Answer](), dict[int, float]()

    def ask(part: float, turn: tuple[int, int]) -> bool:
        """Returns whether the answer was cut short."""
        number, sharers = turn
        left, began = limits.seconds_left(), clock.now()
        seconds = part * left * min(threads / sharers, 1)
        if number in given and seconds < _LONGER * given[number]:
            return True
        seconds = given[number] = max(seconds, _LEAST_SECONDS)
        answers[number] = answer(replace(limits, seconds=None if seconds == math.inf else seconds), questions[number])
        return clock.now() - began >= EXACT_SHARE * seconds

    waiting = list(range(len(questions)))
    for part in _ROUNDS if len(questions) > threads else _ROUNDS[-1:]:
        # In the first round the shares are equal. After it, each has its part of what those before it have left.
        turns = [(number, len(waiting) - (place if answers else 0)) for place, number in enumerate(waiting)]
        asked = try_edits(OneByOne(ask), part, turns, jobs=threads, label=label)
        waiting = [number for ((number, _),), (is_cut_short,) in asked if is_cut_short]
    return [answers[number] for number in range(len(questions))]
