"""What any search is given, and what it finds."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from levelscope.runtime.errors import require_range

Status: TypeAlias = Literal["solved", "unsolvable", "limit"]

MAX_STATES = 50_000_000
MAX_STATES_PER_EDIT = 5_000_000
MAX_MEGABYTES = 2048

# In arrays of scores, what stands where there is no number.
UNSOLVABLE, LIMIT, SAME, ILLEGAL, PENDING = -1, -2, -3, -4, -5
WORDS = {UNSOLVABLE: "unsolvable", LIMIT: "limit", SAME: "same", ILLEGAL: "illegal"}


@dataclass(frozen=True)
class Limits:
    """Where one search gives up."""

    states: int = MAX_STATES
    megabytes: int = MAX_MEGABYTES

    def __post_init__(self) -> None:
        require_range("max_states", self.states, 1, 500_000_000)  # Indices must fit in 31 bits.
        require_range("max_memory", self.megabytes, 16)


class Outcome(NamedTuple):
    status: Status
    moves: int  # The least length if solved, and at a limit the least that is still possible.
    states: int
    stopped_by: Literal["states", "memory"] | None = None
    on_path: Mapping[Hashable, int] | None = None  # The depth of each state that lies on a shortest solution.

    @property
    def score(self) -> int:
        return {"solved": self.moves, "unsolvable": UNSOLVABLE, "limit": LIMIT}[self.status]
