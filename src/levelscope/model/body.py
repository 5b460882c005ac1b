"""The shape of the player."""

import math
from dataclasses import asdict, dataclass, replace

from levelscope.runtime.arguments import public
from levelscope.runtime.errors import require_range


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

    Raises:
        InputError: A value is out of range.
    """

    height: float = 2.0
    radius: float = 0.5
    slope: float = 45.0
    step: float = 0.75
    drop: float = math.inf
    speed: float = 3.5
    jump_height: float = 0.0
    jump_distance: float = 0.0

    def __post_init__(self) -> None:
        require_range("the body's height", self.height, 0.001, 10_000)
        require_range("the body's radius", self.radius, 0, 10_000)
        require_range("the body's slope", self.slope, 0, 89.9)
        require_range("the body's climb", self.step, 0, 10_000)
        require_range("the body's drop", self.drop, 0)
        require_range("the body's speed", self.speed, 0.001, 1_000_000)
        require_range("the body's jump height", self.jump_height, 0, 100_000)
        require_range("the body's jump distance", self.jump_distance, 0, 100_000)

    def changed(self, **changes: float | None) -> "Body":
        """The body with those of the changes that are not None."""
        given = {name: float(value) for name, value in changes.items() if value is not None}
        return replace(self, **given)

    def to_json(self) -> dict[str, float | None]:
        """The body's values, with None for a drop of any depth."""
        return {name: value if math.isfinite(value) else None for name, value in asdict(self).items()}

    @property
    def jumps(self) -> bool:
        return self.jump_height > 0 or self.jump_distance > 0

    @property
    def eye(self) -> float:
        """The height of the eye over the feet."""
        return 0.9 * self.height


MINECRAFT_PLAYER = Body(height=1.8, radius=0.3, step=1.25, speed=4.317, jump_height=1.25, jump_distance=4.2)
