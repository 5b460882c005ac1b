"""What the trials need of an engine's model, and the bare stage on which they put the player.

Places here are x, up and z. In a flat game, up is up the screen and z is 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, Literal, NamedTuple

from levelscope.formats.scripts.machine import Machine
from levelscope.formats.scripts.syntax import Class
from levelscope.formats.scripts.values import BudgetError, Instance, Vector

TOTAL_STEPS = 6_000_000  # for all the trials of one level
X, UP, Z = range(3)
ZERO = Vector((0.0, 0.0, 0.0))


class Event(NamedTuple):
    """Something that a player would notice. `detail` is a scene's path, a panel's name or its text."""

    kind: Literal["scene", "restart", "quit", "pause", "shown", "moved", "built", "spawned", "lost"]
    detail: str = ""


class Thing(NamedTuple):
    """Something that the player can touch. `part` tells apart the kinds of tile in one map."""

    holder: Instance
    name: str
    is_solid: bool
    is_creature: bool  # It is part of a body that moves about by itself.
    likeness: Hashable  # Things that are set up alike have the same.
    part: int | None = None


class Unread:
    """The scripts that are not followed. A Snapshot leaves this alone."""

    def __init__(self) -> None:
        self.why: dict[str, str] = {}  # by the name of each one's file
        self.runaways: set[tuple[Class, str]] = set()  # Their functions that never returned.


class Game(Machine, ABC):
    """A level of a game, running. The player meets only the stage: an endless floor and a wall, where those are set."""

    is_flat: bool
    level_path: str
    tick_seconds: float
    player: Instance | None

    def __init__(self) -> None:
        super().__init__(TOTAL_STEPS)
        self.ticks, self.seconds, self.unread = 0, 0.0, Unread()
        self.actions: dict[str, None] = {}  # The inputs that are known to be listened to.
        self.on_one_key: dict[str, tuple[str, ...]] = {}  # The actions that pressing each one's key also presses.
        self.pressed: dict[str, int] = {}  # Each action that is held, with the tick at which it was pressed.
        self.released: dict[str, int] = {}
        self.events: dict[Event, str] = {}  # Each with the place in a script that caused it.
        self.busy: dict[Instance, None] = {}  # The actors that run. What belongs to no actor always does.
        self.floor: float | None = None
        self.wall: float | None = None  # The x that the player cannot go past.
        self.is_pinned = True  # The player stands where it is, whatever its velocity.
        self.is_on_floor, self.is_on_wall = True, False
        self.rose_at = ""  # Where a script last threw the player upward.

    @abstractmethod
    def start(self) -> None:
        """Load the level and make it ready."""

    @abstractmethod
    def run(self, seconds: float) -> None:
        """One frame."""

    @abstractmethod
    def announce(self, action: str, *, is_pressed: bool) -> None:
        """Tell the scripts that listen for events of an input."""

    @abstractmethod
    def place_of(self, holder: Instance) -> Vector: ...

    @abstractmethod
    def put_player(self, place: Vector) -> None: ...

    @abstractmethod
    def player_velocity(self) -> Vector: ...

    @abstractmethod
    def things(self) -> list[Thing]: ...

    @abstractmethod
    def middle_of(self, thing: Thing) -> Vector: ...

    @abstractmethod
    def pose_of(self, thing: Thing) -> tuple[Vector, Hashable] | None:
        """Its place and how it is turned, or None while it is switched off or gone."""

    @abstractmethod
    def touch(self, thing: Thing, *, is_leaving: bool = False) -> None: ...

    @abstractmethod
    def actor_of(self, holder: Instance) -> Instance | None:
        """The whole enemy, door or pickup that something is a part of."""

    @abstractmethod
    def managers(self) -> Iterable[Instance]:
        """The objects with scripts that may keep the player's state: its own parts, and what belongs to no actor."""

    @abstractmethod
    def is_global(self, holder: Instance) -> bool:
        """Whether it lasts from one level to the next."""

    @abstractmethod
    def unpause(self) -> None:
        """Press any button on the screen that begins the game, and let time run."""

    @property
    def least_length(self) -> float:
        """The least that counts. A flat game is measured in pixels, unless its engine says otherwise."""
        return 1.0 if self.is_flat else 0.02

    def send(self, holder: Instance, name: str, *arguments: Any) -> None:
        """A plug-in may loop until something that is not modelled answers. The game goes on without that function."""
        if holder.script is None or (function := (holder.script.source, name)) in self.unread.runaways:
            return
        try:
            super().send(holder, name, *arguments)
        except BudgetError as error:
            if self.frame or self.fuel.is_spent or not self.is_global(holder):
                raise
            self.unread.runaways.add(function)
            self.unread.why[holder.script.source.file] = str(error)
            self.fuel.refill()

    def solid_to_player(self) -> Hashable:
        """What says which solids stop the player, where a script can change that."""
        return None

    def find_inputs(self) -> None:
        """Add to `actions` those that scripts listen for as events. Those that they ask for add themselves."""

    def note(self, event: Event) -> None:
        self.events.setdefault(event, self.place)

    def wake(self, holders: Iterable[Instance]) -> None:
        self.busy |= dict.fromkeys(filter(None, map(self.actor_of, holders)))

    def tick(self, count: int = 1, seconds: float | None = None) -> None:
        for _ in range(count):
            self.fuel.refill()
            self.run(seconds or self.tick_seconds)
            self.ticks, self.seconds = self.ticks + 1, self.seconds + (seconds or self.tick_seconds)

    def hold(self, *actions: str) -> None:
        """Hold these inputs from the next frame on, and let go of the others."""
        actions = tuple(dict.fromkeys(one for action in actions for one in self.on_one_key.get(action, [action])))
        for action in [one for one in self.pressed if one not in actions]:
            del self.pressed[action]
            self.released[action] = self.ticks
            self.announce(action, is_pressed=False)
        for action in [one for one in actions if one not in self.pressed]:
            self.pressed[action] = self.ticks
            self.announce(action, is_pressed=True)

    def is_held(self, action: str) -> bool:
        self.actions.setdefault(action)
        return action in self.pressed

    def slide(self, velocity: Vector, seconds: float) -> Vector:
        """Move the player on the stage. Gives the velocity that is left."""
        assert self.player is not None
        x, up, z = velocity
        if self.is_pinned:
            self.is_on_floor = up <= 0
            return Vector((x, max(up, 0.0), z))
        to_x, to_up, to_z = self.place_of(self.player) + velocity * seconds
        self.is_on_floor = self.floor is not None and to_up <= self.floor + 1e-6 and up <= 0
        self.is_on_wall = self.wall is not None and to_x >= self.wall - 1e-6 and x >= 0
        if self.floor is not None and self.is_on_floor:
            to_up, up = self.floor, 0.0
        if self.wall is not None and self.is_on_wall:
            to_x, x = self.wall, 0.0
        self.put_player(Vector((to_x, to_up, to_z)))
        return Vector((x, up, z))

    def is_blocked(self, start: Vector, end: Vector, half_sizes: Vector) -> bool:
        """Whether a ray of the player's meets the stage. `half_sizes` go from its origin to its side and its feet."""
        assert self.player is not None
        floor = self.place_of(self.player)[UP] if self.is_pinned else self.floor
        is_grounded = floor is not None and end[UP] < start[UP] and end[UP] <= floor - half_sizes[UP] + 1e-6
        return is_grounded or (self.wall is not None and end[X] >= self.wall + half_sizes[X] - 1e-6)
