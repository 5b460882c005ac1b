"""The shape of the player."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, require_range

# A stated jump stands for the whole of it, so what trials learned of these parts is then left out.
PARTS_OF_A_JUMP = {
    "jump_height": ("air_jumps", "air_jump_height"),
    "jump_distance": ("dash", "sprint", "coyote_distance"),
}


@dataclass(frozen=True)
class Physics:
    """The rules of the game that a body is in.

    Attributes:
        is_box: It stands on the highest floor that it touches. Any other body keeps its radius from every edge.
        depth: How many times as long a box is from north to south as from east to west.
        jump: Whether its jump is "fixed" by the game, "stated" or assumed, or "unknown", as in a game's script.
        steps_by_jumping: A step up is a jump, so the two change together.
        deadly_fall: The deepest fall that it survives.
        is_sealed: Its levels are built inside a shell, so a floor with nothing over it is outside.
        top_speed: How many times its usual speed a skilled player can go.
        jump_error: The share by which its jump may be larger, where that was measured in a trial.
    """

    is_box: bool = False
    depth: float = 1.0
    jump: Literal["fixed", "stated", "unknown"] = "stated"
    steps_by_jumping: bool = False
    deadly_fall: float = math.inf
    is_sealed: bool = False
    top_speed: float = 1.5
    jump_error: float = 0.0


@public
@dataclass(frozen=True)
class Body:
    """The player's shape and what it can do. Lengths are in the level's units.

    Attributes:
        height: From the feet to the top of the head.
        radius: Half the width.
        slope: The steepest slope that it walks up, in degrees.
        step: The highest step that it climbs.
        drop: The deepest fall that it takes. By default it steps off any ledge.
        speed: How far it walks in a second.
        jump_height: How high it jumps. By default it does not.
        jump_distance: The widest gap that it clears on the level, from edge to edge.
        air_jumps: How many more times it can jump before it lands.
        air_jump_height: How much higher each of those takes it. By default that is its jump height.
        wall_jump: How high it jumps off a wall, in a level that is seen from the side.
        wall_jump_reach: The widest shaft that it climbs so, apart from its own width. By default that is half its
            jump distance. With `inf`, it climbs a single wall.
        dash: How much farther a dash in the air carries it.
        sprint: How far it sprints in a second. Its jumps then go that much farther.
        coyote_distance: How far past a ledge it can still jump.
        physics: The rules of its game, which each format sets.

    Raises:
        InputError: A value is out of range.

    Example:
        >>> levelscope.Body(height=1.8, jump_height=1, jump_distance=3).radius
        0.5
    """

    height: float = 2.0
    radius: float = 0.5
    slope: float = 45.0
    step: float = 0.75
    drop: float = math.inf
    speed: float = 3.5
    jump_height: float = 0.0
    jump_distance: float = 0.0
    physics: Physics = field(default=Physics(), compare=False, repr=False)
    air_jumps: int = field(default=0, repr=False)
    air_jump_height: float = field(default=0.0, repr=False)
    wall_jump: float = field(default=0.0, repr=False)
    wall_jump_reach: float = field(default=0.0, repr=False)
    dash: float = field(default=0.0, repr=False)
    sprint: float = field(default=0.0, repr=False)
    coyote_distance: float = field(default=0.0, repr=False)

    def __post_init__(self) -> None:
        require_range("the body's height", self.height, 0.001, 10_000)
        require_range("the body's radius", self.radius, 0, 10_000)
        require_range("the body's slope", self.slope, 0, 89.9)
        require_range("the body's climb", self.step, 0, 10_000)
        require_range("the body's drop", self.drop, 0)
        require_range("the body's speed", self.speed, 0.001, 1_000_000)
        require_range("the body's jump height", self.jump_height, 0, 100_000)
        require_range("the body's jump distance", self.jump_distance, 0, 100_000)
        if self.air_jumps not in range(101):
            raise InputError(f"the body's air jumps must be a whole number from 0 to 100, not {self.air_jumps:g}")
        require_range("the body's wall jump reach", self.wall_jump_reach, 0)
        for name in ("air_jump_height", "wall_jump", "dash", "sprint", "coyote_distance"):
            require_range(f"the body's {name.replace('_', ' ')}", getattr(self, name), 0, 1_000_000)

    def changed(self, **changes: float | None) -> "Body":
        """The body with those of the changes that are not None."""
        given: dict[str, Any] = {name: float(value) for name, value in changes.items() if value is not None}
        if given.get("air_jumps", 0.0).is_integer():
            given["air_jumps"] = int(given.get("air_jumps", self.air_jumps))
        physics = self.physics
        if physics.jump == "unknown" and given.keys() & {"jump_height", "jump_distance"}:
            physics = replace(physics, jump="stated")
        if given.get("jump_height", self.jump_height) != self.jump_height:
            physics = replace(physics, steps_by_jumping=False)
        return replace(self, **given, physics=physics)

    def sizes(self) -> dict[str, float]:
        """All that a user can state of it."""
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name != "physics"}

    def to_json(self) -> dict[str, float | None]:
        """The body's values, with None for a drop of any depth."""
        return {name: value if math.isfinite(value) else None for name, value in self.sizes().items()}

    @property
    def jumps(self) -> bool:
        return self.jump_height > 0 or self.jump_distance > 0

    @property
    def highest_jump(self) -> float:
        """With all its jumps in the air."""
        return self.jump_height + self.air_jumps * (self.air_jump_height or self.jump_height)

    def with_one_jump(self, height: float) -> "Body":
        """As a wall or a spring throws it: to another height, under the same gravity and at the same speed."""
        width = 2 * self.overhang[0]
        distance = (
            max(self.jump_distance - width, 0) * math.sqrt(height / self.jump_height) if self.jump_height else height
        )
        return replace(
            self, jump_height=height, jump_distance=width + distance, air_jumps=0, sprint=0, coyote_distance=0
        )

    @property
    def is_box(self) -> bool:
        return self.physics.is_box

    @property
    def half_sizes(self) -> tuple[float, float]:
        """From its middle to its side, along x and along z."""
        return self.radius, self.radius * self.physics.depth

    @property
    def overhang(self) -> tuple[float, float]:
        """How far its middle may be past the edge of a floor, along x and along z."""
        return self.half_sizes if self.is_box else (0.0, 0.0)

    @property
    def eye(self) -> float:
        """The height of the eye over the feet."""
        return 0.9 * self.height


MINECRAFT_PLAYER = Body(
    height=1.8,
    radius=0.3,
    step=1.25,
    speed=4.317,
    jump_height=1.25,
    jump_distance=4.2,
    physics=Physics(jump="fixed", steps_by_jumping=True, deadly_fall=22),
)
