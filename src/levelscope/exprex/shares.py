"""One pattern over many players: the share who match, where the others stopped, and whether two groups differ."""

import math
from collections.abc import Sequence
from statistics import NormalDist, median
from typing import Any, NamedTuple

import numpy as np

from levelscope.exprex.explaining import Match

_Z = NormalDist().inv_cdf(0.975)


class PlayerMatch(NamedTuple):
    """`match` is None for a player who lacks a signal that the pattern needs, and `why_unknown` names it."""

    name: str
    group: str
    match: Match | None
    chance: float | None
    why_unknown: str | None = None

    @property
    def matched(self) -> bool | None:
        return None if self.match is None else self.match.matched

    def to_json(self) -> dict[str, Any]:
        named = {"name": self.name, "group": self.group or None, "matched": self.matched, "chance": self.chance}
        return named | ({} if self.match is None else self.match.to_json()) | {"why_unknown": self.why_unknown}


class Share(NamedTuple):
    """Of the players whose verdict is known. `interval` is Wilson's, at 95%, and `chance` the share that luck gives."""

    group: str
    matching: int
    known: int
    unknown: int
    share: float | None
    interval: tuple[float, float] | None
    chance: float | None


class Stop(NamedTuple):
    """Where some players stopped matching. `second` is the median time at which they last fitted, if they ever did."""

    steps_met: int
    players: int
    words: str
    second: float | None


class GroupDifference(NamedTuple):
    """The second group's share less the first's, with Newcombe's 95% interval and the p of Fisher's exact test."""

    first: str
    second: str
    difference: float
    interval: tuple[float, float]
    p: float


def share_of(players: Sequence[PlayerMatch], group: str = "") -> Share:
    known = [player for player in players if player.match is not None]
    matching, count = sum(bool(player.matched) for player in known), len(known)
    if not known:
        return Share(group, 0, 0, len(players), None, None, None)
    middle = (matching + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(matching * (count - matching) / count + _Z**2 / 4) / (count + _Z**2)
    interval = (middle - half if matching else 0.0, middle + half if matching < count else 1.0)
    chances = [player.chance for player in known if player.chance is not None]
    chance = sum(chances) / count if len(chances) == count else None
    return Share(group, matching, count, len(players) - count, matching / count, interval, chance)


def stops_of(players: Sequence[PlayerMatch]) -> list[Stop]:
    """In the order of the pattern's steps."""
    failed: dict[tuple[int, str], list[Match]] = {}
    for player in players:
        if player.match is not None and not player.matched:
            failed.setdefault((player.match.steps_met, player.match.missed), []).append(player.match)
    stops = []
    for (steps_met, words), matches in sorted(failed.items()):
        seconds = [match.spans[-1][1] for match in matches if match.spans]
        stops.append(Stop(steps_met, len(matches), words, median(seconds) if seconds else None))
    return stops


def difference_of(first: Share, second: Share) -> GroupDifference | None:
    from scipy.stats import fisher_exact

    if first.share is None or second.share is None or first.interval is None or second.interval is None:
        return None
    difference = second.share - first.share
    low = difference - math.hypot(second.share - second.interval[0], first.interval[1] - first.share)
    high = difference + math.hypot(second.interval[1] - second.share, first.share - first.interval[0])
    p = fisher_exact(np.array([[one.matching, one.known - one.matching] for one in (first, second)])).pvalue
    return GroupDifference(first.group, second.group, difference, (low, high), float(p))
