"""Asks a user's own modules for their scores."""

import numpy as np

from levelscope.lenses.explore.rules import MODULES, Rules, Scan
from levelscope.lenses.explore.scanning import AgentState
from levelscope.model.objects import LevelObject
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.space.object_index import Eye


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
