"""The runs of some agents through one level."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.lenses.explore.access import within_reach
from levelscope.lenses.explore.runs import Run
from levelscope.lenses.explore.setup import ExploreSetup
from levelscope.model.body import Body
from levelscope.model.field import Field
from levelscope.model.level import Level
from levelscope.model.objects import LevelObject, Point, point
from levelscope.runtime.caching import cached_property


@dataclass(frozen=True, eq=False)
class Exploration:
    stage: ExploreSetup
    runs: list[Run]
    seed: int
    report: Path | None = None

    @property
    def level(self) -> Level:
        return self.stage.level

    @property
    def start(self) -> Point:
        return point(self.stage.ground.surface.positions(self.stage.start))

    @property
    def end(self) -> Point:
        return point(self.stage.ground.surface.positions(self.stage.end))

    @property
    def notes(self) -> list[str]:
        late = sorted({run.agent for run in self.runs if not run.reached_end and "goal" in run.trace.signals})
        out_of_time = [f"Time ran out before the end for: {', '.join(late)}. See --time-limit."]
        astray = [
            f"Most of the walk {run.agent} is off the level; check its axes and units, and see --mirror-logs."
            for run in self.runs
            if run.time_spent.values.sum() < run.trace.seconds / 2
        ]
        return self.stage.notes + (out_of_time if late and self.stage.end_is_true else []) + astray

    @property
    def never_seen(self) -> list[LevelObject]:
        seen = np.isfinite([run.seen_at for run in self.runs]).any(axis=0)
        return [thing for thing, was in zip(self.level.objects, np.asarray(seen), strict=True) if not was]

    @cached_property
    def never_reachable(self) -> list[LevelObject]:
        """The objects that no walk from the start could visit."""
        stage, senses = self.stage, self.stage.scenery.senses
        near = within_reach(stage.ground, senses.occluders, stage.reached, senses.objects, stage.rules.visit_distance)
        near |= np.isfinite([run.visited_at for run in self.runs]).any(axis=0)
        return [thing for thing, can in zip(self.level.objects, near, strict=True) if not can]

    def time_spent(self) -> Field:
        """The mean seconds of a run in each coverage cell that any run entered."""
        positions = np.concatenate([run.time_spent.positions for run in self.runs])
        _, first, cell_of = np.unique(positions[:, ::2], axis=0, return_index=True, return_inverse=True)
        seconds = np.bincount(cell_of.ravel(), np.concatenate([run.time_spent.values for run in self.runs]))
        return Field("seconds", positions[first], seconds / len(self.runs))

    def settings(self) -> dict[str, Any]:
        places = {"start": list(self.start), "end": list(self.end), "seed": self.seed}
        body = {"body": body_json(self.level.body), "cell_size": self.stage.ground.frame.cell}
        return self.level.read_with | places | body | self.stage.rules.to_json()

    def to_json(self) -> dict[str, Any]:
        return {
            "runs": [run.to_json() for run in self.runs],
            **self.settings(),
            "objects": len(self.level.objects),
            "never_seen": [thing.name for thing in self.never_seen],
            "never_reachable": [thing.name for thing in self.never_reachable],
            "notes": self.notes,
            "report": self.report and str(self.report),
        }


def body_json(body: Body) -> dict[str, float | None]:
    return {name: value if np.isfinite(value) else None for name, value in asdict(body).items()}
