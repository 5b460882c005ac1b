"""A level's workings: what moves, what sets it off, and the volumes that a body swims or climbs in."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from levelscope.model.objects import Point, point
from levelscope.runtime.arrays import Array

MAX_STOPS = 62  # A set of one mover's stops is the bits of a number.

Afterward: TypeAlias = Literal["stays", "returns", "keeps moving"]
VolumeKind: TypeAlias = Literal["water", "ladder", "one_way", "harm", "deadly"]


@dataclass(frozen=True, eq=False)
class Mover:
    """A solid with a few positions, such as a door or a lift. Its triangles make one or more closed solids."""

    name: str
    at: Point
    triangles: Array
    stops: tuple[Point | None, ...]  # Its offsets, in order along its path. At None it is out of the way.
    rest: int = 0  # The stop at which it begins.
    is_running: bool = False  # It goes through all its stops with nothing to set it off.
    standable: bool = True
    path: str = ""  # Where its editor lists it.


class Effect(NamedTuple):
    """What a trigger does to one mover."""

    mover: int
    to: tuple[int, ...]  # The stop that it goes to from each of its stops.
    afterward: Afterward = "stays"
    # Other movers, each with the bits of the stops where it must rest.
    # Of a trigger's effects on a mover, the first that fits counts.
    when: tuple[tuple[int, int], ...] = ()
    seconds: float = math.inf  # For a mover that returns, how long it takes until it is back.


class Launch(NamedTuple):
    """It sets the velocity of a body for as long as the body touches it. Lengths are in units, and times in seconds."""

    velocity: Point
    gravity: float
    steering: float  # The speed that a player can add, in the air.


@dataclass(frozen=True, eq=False)
class Trigger:
    """A place, what a player needs there, and what it changes.

    It is set off by touching its `zone`, or by using one of its `aims` from within `reach`. With neither, it goes off
    by itself as soon as its needs are met, as a counter does.

    Attributes:
        action: What a player does, as one word of a route: take, press, open, shoot, kill, cross, teleport or finish.
        zone: Triangles that a body sets off by touching.
        is_tripwire: Only the middle of the body sets the zone off.
        carried_by: The mover that the zone rests on, and moves with.
        aims: An [n, 4] array of upright lines: x, the lowest y, the highest y, and z.
        any_height: Whether `reach` holds only across, as for a shot, or an aim must also be as low as a jump reaches.
        facing: The x and z of the side of `at` from which it works, or zeros for any side.
        screens: An [n, one end or the other, x or z] array of lines, which catch a use that would cross them.
        needs: The items that a player must hold. An item that is named twice is needed twice.
        uses_up: Whether it takes those items away.
        sends_to: Where it sends the player.
        is_forced: Whether it sends a player who only wants to pass.
        launch: How it throws the player.
        bounce: For a spring, how high it throws a player, who steers as in a jump.
        bars_from: For a one-way wall, the direction of the side from which its zone cannot be entered.
        path: Where its editor lists it.
    """

    action: str
    name: str
    at: Point
    zone: Array | None = None
    is_tripwire: bool = False
    carried_by: int | None = None
    aims: Array | None = None
    reach: float = 0.0
    any_height: bool = True
    facing: tuple[float, float] = (0.0, 0.0)
    screens: Array | None = None
    needs: tuple[str, ...] = ()
    uses_up: bool = False
    gives: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()
    once: bool = False
    sends_to: Point | None = None
    is_forced: bool = False
    ends: bool = False
    launch: Launch | None = None
    bounce: float = 0.0
    bars_from: Point | None = None
    path: str = ""

    @property
    def is_automatic(self) -> bool:
        return self.zone is None and self.aims is None


class Volume(NamedTuple):
    """A body swims in water, climbs a ladder, stands on a one-way platform from above, and is hurt in harm.

    No body jumps off what is deadly, or is stuck beside it. Unless it can be dodged, it is a solid of the level too.
    """

    kind: VolumeKind
    triangles: Array


@dataclass(frozen=True, eq=False)
class Workings:
    movers: tuple[Mover, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    volumes: tuple[Volume, ...] = ()

    @property
    def has_logic(self) -> bool:
        """Whether where a player can go depends on what they have done."""
        return bool(self.movers or self.triggers)

    @property
    def has_exits(self) -> bool:
        return any(trigger.ends for trigger in self.triggers)

    def without_exits(self) -> "Workings":
        """For a level that is given an end of the user's own."""
        return replace(self, triggers=tuple(replace(one, ends=False) if one.ends else one for one in self.triggers))


def along(corners: Array, spacing: float) -> tuple[Point, ...]:
    """Stops along a path of [n, 3] offsets: its corners, and more between, so a rider can get off anywhere."""
    corners = corners[np.diff(corners, axis=0, prepend=np.nan).any(axis=1)]
    corners = corners[np.linspace(0, len(corners) - 1, min(len(corners), MAX_STOPS // 2)).round().astype(int)]
    lengths = np.linalg.norm(np.diff(corners, axis=0), axis=1)
    counts = np.ceil(lengths / max(spacing, lengths.sum() / (MAX_STOPS // 2 - 1))).astype(int)
    stretches = (
        np.linspace(*ends, count, endpoint=False) for ends, count in zip(pairwise(corners), counts, strict=True)
    )
    return tuple(map(point, np.concatenate([*stretches, corners[-1:]])))


def sent_to(stop: int, mover: Mover) -> tuple[int, ...]:
    """An effect's `to` for one stop, wherever the mover is."""
    return (stop,) * len(mover.stops)


def is_coarse(stops: tuple[Point | None, ...], spacing: float) -> bool:
    """Whether `along` had too few stops for a path, so that a rider may be able to get off between two."""
    steps = np.diff([stop for stop in stops if stop is not None], axis=0)
    return bool((np.linalg.norm(steps, axis=1) > 2 * spacing).any())
