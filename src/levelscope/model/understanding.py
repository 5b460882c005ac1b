"""What was understood of a level and from where, and what was not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal, NamedTuple

from levelscope.model.objects import Point
from levelscope.model.workings import Trigger
from levelscope.runtime.arrays import Array
from levelscope.runtime.notes import joined
from levelscope.runtime.wording import listed

# How far a solid that moves in an unread way is taken to travel, in body heights.
LONGEST_TRAVEL = 24


class Source(IntEnum):
    """The order of trust. A later source fills gaps, and never overrules an earlier one."""

    OPTIONS = 0
    SIDE_FILE = 1
    PROJECT = 2
    FILE = 3
    TRIAL = 4
    GUESS = 5

    @property
    def words(self) -> str:
        settings = "the options", "the side file", "the project's settings"
        return (*settings, "the level's file", "a trial of its scripts", "a guess")[self]


class Fact(NamedTuple):
    """`subject` is a path in the editor, and `says` what it is, such as `key` or `solid`. `evidence` is a few words."""

    subject: str
    says: str
    source: Source
    evidence: str = ""

    @property
    def origin(self) -> str:
        if self.source is Source.GUESS:
            return f"guessed from {self.evidence}"
        verb = "learned from" if self.source is Source.TRIAL else "stated by"
        return f"{verb} {self.source.words}" + (f": {self.evidence}" if self.evidence else "")

    def to_json(self) -> dict[str, str]:
        return self._asdict() | {"source": self.source.name.lower().replace("_", " ")}


@dataclass(frozen=True, eq=False)
class Doubt:
    """Something that was not fully understood, and the most that it could do.

    Attributes:
        what: A noun phrase, such as `the script ferry.gd of Platform`.
        remedy: A sentence on how to settle it, without its full stop.
        zone: The [low or high, xyz] box in which a player sets it off. With None, it is at work everywhere.
        carries: Where it may take a player: through the "air" to wherever no solid is in the way, or "anywhere".
        clears: Closed solids, as triangles, within which it may take away whatever is solid.
        blocks: Closed solids, as triangles, within which there may be a solid that was not read.
        sets_off: What it may set off, as if a player had.
        withholds: What cannot be said at all while it stands: the "verdict", or anything about the "ground".
        path: Where the editor lists the thing that it is about, if a side file can say what that is.
    """

    what: str
    at: Point | None = None
    remedy: str = ""
    zone: Array | None = None
    carries: Literal["", "air", "anywhere"] = ""
    clears: Array | None = None
    blocks: Array | None = None
    sets_off: tuple[Trigger, ...] = ()
    withholds: Literal["", "verdict", "ground"] = ""
    path: str = ""


def describe_doubts(doubts: Sequence[Doubt]) -> str:
    """What some doubts are, and then how to settle them. It has no last full stop."""
    remedies = dict.fromkeys(doubt.remedy for doubt in doubts)
    return joined(". ", [listed([doubt.what for doubt in doubts], 3), *remedies])


class Dangling(NamedTuple):
    """A reference to nothing. `words` are a whole sentence."""

    words: str
    at: Point | None


@dataclass(frozen=True)
class Understanding:
    facts: tuple[Fact, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    dangling: tuple[Dangling, ...] = ()

    def withholding(self, *what: str) -> Doubt | None:
        return next((doubt for doubt in self.doubts if doubt.withholds in what), None)

    def with_doubts(self, *doubts: Doubt) -> "Understanding":
        return replace(self, doubts=self.doubts + doubts)

    def with_facts(self, *facts: Fact) -> "Understanding":
        """Each takes the place of what a less trusted source said of the same subject."""
        subjects = {fact.subject for fact in facts}
        return replace(self, facts=(*facts, *(one for one in self.facts if one.subject not in subjects)))
