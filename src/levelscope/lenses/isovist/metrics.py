"""The paper's 13 metrics: what each means, and how it follows from an eye's tally."""

from typing import NamedTuple

import numpy as np

from levelscope.lenses.isovist import tally
from levelscope.lenses.isovist.rays import RADIAL_UNITS
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array


class Metric(NamedTuple):
    title: str
    meaning: str


METRICS = {
    "area": Metric("Area", "How much ground to stand on is in view. High on hills and in open squares."),
    "perimeter": Metric(
        "Perimeter", "How much surface the view ends on, sky included. High outdoors and low under a roof."
    ),
    "real_perimeter": Metric("Real perimeter", "How much solid surface is in view."),
    "diversity": Metric(
        "Diversity", "How many kinds of block are in view. In the paper, judges preferred settlements with more."
    ),
    "mean_radial": Metric("Mean radial", "How far one sees, averaged over all directions, up and down too."),
    "var_radial": Metric("Radial variance", "How uneven the view is. High where near walls meet far horizons."),
    "vista": Metric("Vista", "The longest line of sight. It equals the radius wherever any sky shows."),
    "drift": Metric("Drift", "How far the middle of the view lies from the eye. High where the view opens one way."),
    "roundness": Metric("Roundness", "Places in view for each cell that the view ends on. High in rooms and caves."),
    "openness": Metric("Openness", "Places in view for each solid block in view. Low in corridors."),
    "reachability": Metric("Reachability", "How much ground is a short walk away. Walls and water lower it."),
    "occlusivity": Metric(
        "Occlusivity", "The share of the places a short walk away that are in view. Low where corners hide them."
    ),
    "clutter": Metric(
        "Clutter", "The share of the places in view whose floor is in view too. High where the ground is easy to read."
    ),
}


def metrics_of(tallies: Array, ray_count: int, level: Level) -> dict[str, Array]:
    """Each metric for each row of tallies. Lengths and areas are in the level's units."""
    cell_size = level.cell_size
    cell_area = 1 if level.is_blocks else cell_size**2
    area, walls, reached = tallies[:, tally.HEADS], tallies[:, tally.WALLS], tallies[:, tally.REACHED]
    perimeter = walls + tallies[:, tally.UNSTOPPED]
    mean = tallies[:, tally.RADIALS] / RADIAL_UNITS / ray_count
    variance = np.maximum(tallies[:, tally.SQUARED_RADIALS] / ray_count - mean**2, 0)
    centre = tallies[:, [tally.END_X, tally.END_Y, tally.END_Z]] / ray_count
    return {
        "area": area * cell_area,
        "perimeter": perimeter * cell_area,
        "real_perimeter": walls * cell_area,
        "diversity": tallies[:, tally.NAMES],
        "mean_radial": mean * cell_size,
        "var_radial": variance * cell_size**2,
        "vista": np.sqrt(tallies[:, tally.LONGEST_SQUARED]) * cell_size,
        "drift": np.linalg.norm(centre, axis=1) * cell_size,
        "roundness": area / perimeter,
        "openness": area / np.where(walls > 0, walls, np.nan),
        "reachability": reached * cell_area,
        "occlusivity": tallies[:, tally.REACHED_AND_SEEN] / reached,
        "clutter": tallies[:, tally.SUPPORT_SEEN] / area,
    }
