"""What a user's own module is given."""

from dataclasses import dataclass

import numpy as np

from levelscope.lenses.explore.rules import MODULES, Rules
from levelscope.lenses.explore.scanning import AgentState
from levelscope.model.objects import LevelObject, plain_tag
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.space.object_index import Eye


@dataclass(frozen=True, eq=False)
class Scan:
    """The objects in view at one scan. Each array has a row for each; a module gives back a score for each, 0 to 1."""

    seconds: float
    eye: Array  # x, y, z
    objects: list[LevelObject]
    indices: Array  # among the level's objects
    centres: Array  # [n, 3]
    sizes: Array  # [n, 3]
    distances: Array  # from the eye to the centre
    bearings: Array  # degrees to the right of the heading
    visited: Array

    def has_tag(self, tag: str) -> Array:
        """Which of them have a tag, or are of that type."""
        wanted = plain_tag(tag)
        return np.array([wanted in thing.tags or wanted == plain_tag(thing.type) for thing in self.objects], np.bool_)


def add_custom_scores(
    rules: Rules, objects: tuple[LevelObject, ...], boxes: Array, agent: AgentState, eye: Eye, now: float, count: int
) -> None:
    found, at = agent.found[:count].copy(), np.array(eye[:3])
    low, high = boxes[found, :3], boxes[found, 3:]
    centres, bearings = (low + high) / 2, np.degrees(agent.bearings[:count])
    seen = (centres, high - low, np.linalg.norm(centres - at, axis=1), bearings, agent.visited_at[found] <= now)
    scan, weights = Scan(now, at, [objects[index] for index in found], found, *seen), rules.module_weights()
    for column, (name, module) in enumerate(rules.modules.items(), len(MODULES)):
        scores = np.asarray(module(scan), float)
        if scores.shape not in ((count,), ()) or not ((scores >= 0) & (scores <= 1)).all():
            raise InputError(
                f"the module {name!r} must give a score from 0 to 1 for each of the {count} objects in view"
            )
        agent.table[:count, column] = scores * weights[column]
