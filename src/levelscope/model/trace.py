"""The Trace: one play over time."""

from dataclasses import dataclass, field

import numpy as np

from levelscope.runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class Trace:
    """Explorers, personas, people and imported logs all give one. Each array has a row for each moment."""

    name: str
    times: Array  # [n] seconds, rising
    positions: Array  # [n, 3] x, y, z on the ground, in the level's units
    signals: dict[str, Array] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.positions, axis=0), axis=1).sum())

    def positions_at(self, times: Array) -> Array:
        return np.stack([np.interp(times, self.times, axis) for axis in self.positions.T], axis=1)
