"""The Trace: one play over time."""

from dataclasses import dataclass, field, replace

import numpy as np

from levelscope.model.axes import LevelAxes
from levelscope.runtime.arrays import Array
from levelscope.runtime.results import Brief


@dataclass(frozen=True, eq=False)
class Trace(Brief):
    """One play over time. Agents, personas, people and imported logs all give one.

    Attributes:
        name: Who played.
        times: An [n] array of seconds, rising.
        positions: An [n, 3] array of the x, y, z of the feet, in the level's units. Here y is always up.
        signals: Other [n] arrays by name, such as `heading` in degrees clockwise from -z.

    Example:
        >>> import numpy as np
        >>> levelscope.Trace("a walk", np.array([0, 2]), np.array([[0, 0, 0], [3, 0, 4]])).length
        5.0
    """

    name: str
    times: Array
    positions: Array
    signals: dict[str, Array] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        """How long the play lasts."""
        return float(self.times[-1] - self.times[0])

    @property
    def length(self) -> float:
        """How far the player moves."""
        return float(np.linalg.norm(np.diff(self.positions, axis=0), axis=1).sum())

    def taken_from(self, axes: LevelAxes) -> "Trace":
        """For a walk that was written in the axes of a level's editor."""
        return replace(self, positions=axes.inward(self.positions), signals=self.signals_in(axes))

    def signals_in(self, axes: LevelAxes) -> dict[str, Array]:
        """With the heading turned between Levelscope's axes and an editor's, which is the same either way."""
        if "heading" in self.signals and axes.is_mirrored:
            return self.signals | {"heading": (180 - self.signals["heading"]) % 360}
        return self.signals

    def positions_at(self, times: Array) -> Array:
        """The [n, 3] positions at these seconds, on straight lines between the moments."""
        return np.stack([np.interp(times, self.times, axis) for axis in self.positions.T], axis=1)
