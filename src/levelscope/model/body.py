"""The shape of the player."""

import math
from dataclasses import dataclass, replace

from levelscope.runtime.errors import require_range


@dataclass(frozen=True)
class Body:
    """Lengths are in the level's units. `step` is the highest climb, `drop` the deepest fall, `slope` in degrees."""

    height: float = 2.0
    radius: float = 0.5
    slope: float = 45.0
    step: float = 0.75
    drop: float = 0.75
    speed: float = 3.5  # units a second

    def __post_init__(self) -> None:
        require_range("the body's height", self.height, 0.001, 10_000)
        require_range("the body's radius", self.radius, 0, 10_000)
        require_range("the body's slope", self.slope, 0, 89.9)
        require_range("the body's climb", self.step, 0, 10_000)
        require_range("the body's drop", self.drop, 0)
        require_range("the body's speed", self.speed, 0.001, 1_000_000)

    def changed(self, **changes: float | None) -> "Body":
        """The body with those of the changes that are not None."""
        given = {name: float(value) for name, value in changes.items() if value is not None}
        follows_step = {"drop": given["step"]} if "step" in given and self.drop == self.step else {}
        return replace(self, **follows_step | given)

    @property
    def eye(self) -> float:
        return 0.9 * self.height


MINECRAFT_PLAYER = Body(height=1.8, radius=0.3, step=1.25, drop=math.inf, speed=4.317)
