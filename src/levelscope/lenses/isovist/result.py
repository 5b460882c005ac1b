"""The isovists of a level."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from levelscope.lenses.isovist.metrics import METRICS
from levelscope.model.field import Field
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import unknown


@dataclass(frozen=True, eq=False)
class Isovists:
    """`table` has a row for each viewpoint: x, y, z, `in_cave` and the 13 metrics."""

    level: Level
    table: pd.DataFrame
    settings: dict[str, Any]
    asked: Array | None = None  # The points as they were given, if they were.
    report: Path | None = None

    @property
    def viewpoints(self) -> int:
        return len(self.table)

    @property
    def positions(self) -> Array:
        return self.table[["x", "y", "z"]].to_numpy()

    @property
    def mean(self) -> dict[str, float | None]:
        return {key: self.field(key).mean() for key in METRICS}

    @property
    def moved(self) -> Array:
        """The indices of the given points that were not places to stand."""
        if self.asked is None:
            return np.empty(0, np.int64)
        return np.flatnonzero((self.level.to_cells(self.asked) != self.level.to_cells(self.positions)).any(axis=1))

    def field(self, metric: str, *, caves: bool = True) -> Field:
        if metric not in METRICS:
            raise unknown("metric", metric, METRICS)
        rows = slice(None) if caves else ~self.table["in_cave"].to_numpy()
        return Field(metric, self.positions[rows], self.table[metric].to_numpy(float)[rows])

    def to_json(self) -> dict[str, Any]:
        answer: dict[str, Any] = {"viewpoints": self.viewpoints, "mean": self.mean}
        if self.asked is not None:
            values = self.table[list(METRICS)].astype(object)
            rows = values.where(values.notna(), None).to_dict("records")
            answer["points"] = [{"at": at, **row} for at, row in zip(self.positions.tolist(), rows, strict=True)]
            for index in self.moved:
                answer["points"][index]["moved_from"] = self.asked[index].tolist()
        return answer | {
            "cell_size": self.level.cell_size,
            "unknown_blocks": self.level.palette.unknown_names(),
            "notes": self.level.notes(),
            "report": self.report and str(self.report),
        }
