"""What any search is given, and what it finds."""

import math
import sys
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from levelscope.lenses.puzzle.clock import clock
from levelscope.runtime.errors import require_range

Status: TypeAlias = Literal["solved", "unsolvable", "limit"]

MAX_STATES = 200_000_000
MAX_STATES_PER_EDIT = 5_000_000
MAX_MEGABYTES = 2048
MIN_SECONDS = 0.001
EXACT_SHARE = 0.75  # Of the time for a solution. The rest is kept for finding any, if the shortest is not found.

# In arrays of scores, what stands where there is no number.
UNSOLVABLE, LIMIT, SAME, ILLEGAL, PENDING = -1, -2, -3, -4, -5
WORDS = {UNSOLVABLE: "unsolvable", LIMIT: "limit", SAME: "same", ILLEGAL: "illegal"}


@dataclass(frozen=True)
class Limits:
    """Where one search gives up."""

    states: int = MAX_STATES
    megabytes: int = MAX_MEGABYTES
    seconds: float | None = None
    until: float = math.inf  # By the `clock`, when the whole job that the search is part of must end.
    moves: int = sys.maxsize  # A search may call a level unsolvable if every solution is longer than this.

    def __post_init__(self) -> None:
        require_range("max_states", self.states, 1, 500_000_000)  # Indices must fit in 31 bits.
        require_range("max_memory", self.megabytes, 16)
        if self.seconds is not None:
            require_range("time_limit", self.seconds, MIN_SECONDS)

    def share(self, of_time: float) -> "Limits":
        """With this part of the time that is left."""
        left = self.seconds_left()
        return self if left == math.inf else replace(self, seconds=max(of_time * left, MIN_SECONDS))

    def started(self) -> "Limits":
        """The same limits, whose seconds run from now for all the searches that are given them."""
        return replace(self, until=self.deadline())

    def seconds_left(self) -> float:
        return max(min(self.seconds or math.inf, self.until - clock.now()), 0)

    def deadline(self) -> float:
        """When a search that starts now must stop, by the `clock`."""
        return min(clock.now() + (self.seconds or math.inf), self.until)


class Outcome(NamedTuple):
    status: Status
    moves: int  # The least length if solved, and at a limit the least that is still possible.
    states: int
    stopped_by: Literal["states", "memory", "time", "rules"] | None = None
    # The depth of each state that lies on a shortest solution. At a limit, of those that were found, if any.
    on_path: Mapping[Hashable, int] | None = None
    notes: tuple[str, ...] = ()
    game: Any = None  # If the search had to tell more states apart than the game does, the Game that does so.

    @property
    def score(self) -> int:
        return {"solved": self.moves, "unsolvable": UNSOLVABLE, "limit": LIMIT}[self.status]
