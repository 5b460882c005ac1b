"""A Finding: one thing that a review says of a level."""

from typing import Any, NamedTuple

# Worst first. A fault stops a player, a warning may be meant, and a fact is neither.
FAULT, UNKNOWN, WARNING, FACT = SEVERITIES = "fault", "unknown", "warning", "fact"


class Finding(NamedTuple):
    """`at` is as the level's editor shows it: x, y, z, or a puzzle's column and row. It is None for the whole level.

    `paths` are where the editor lists the things that it is about, and `why` says what it rests on.
    """

    severity: str
    kind: str
    message: str
    at: tuple[float, ...] | None = None
    paths: tuple[str, ...] = ()
    why: str = ""

    def to_json(self) -> dict[str, Any]:
        return self._asdict()
