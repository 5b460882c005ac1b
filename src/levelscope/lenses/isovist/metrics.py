"""The paper's 13 metrics: what each means, and how it follows from an eye's tally."""

from typing import NamedTuple

import numpy as np

from levelscope.lenses.isovist import tally
from levelscope.lenses.isovist.rays import RADIAL_UNITS
from levelscope.runtime.arrays import Array


class Metric(NamedTuple):
    title: str
    meaning: str
    is_count: bool = False


METRICS = {
    "area": Metric("Area", "How many places to stand are in view. High on hills and in open squares.", True),
    "perimeter": Metric(
        "Perimeter", "How many cells the view ends on, sky included. High outdoors and low under a roof.", True
    ),
    "real_perimeter": Metric("Real perimeter", "How many solid blocks are in view: the amount of surface seen.", True),
    "diversity": Metric(
        "Diversity", "How many kinds of block are in view. In the paper, judges preferred settlements with more.", True
    ),
    "mean_radial": Metric("Mean radial", "How far one sees, averaged over all directions, up and down too."),
    "var_radial": Metric("Radial variance", "How uneven the view is. High where near walls meet far horizons."),
    "vista": Metric("Vista", "The longest line of sight. It equals the radius wherever any sky shows."),
    "drift": Metric("Drift", "How far the middle of the view lies from the eye. High where the view opens one way."),
    "roundness": Metric("Roundness", "Places in view for each cell that the view ends on. High in rooms and caves."),
    "openness": Metric("Openness", "Places in view for each solid block in view. Low in corridors."),
    "reachability": Metric("Reachability", "How many places are a short walk away. Walls and water lower it.", True),
    "occlusivity": Metric(
        "Occlusivity", "The share of the places a short walk away that are in view. Low where corners hide them."
    ),
    "clutter": Metric(
        "Clutter", "The share of the places in view whose floor is in view too. High where the ground is easy to read."
    ),
}


def metrics_of(tallies: Array, ray_count: int, cell_size: float) -> dict[str, Array]:
    """Each metric for each row of tallies. Counts are of cells, and lengths are in the level's units."""
    area, walls, reached = tallies[:, tally.HEADS], tallies[:, tally.WALLS], tallies[:, tally.REACHED]
    perimeter = walls + tallies[:, tally.UNSTOPPED]
    mean = tallies[:, tally.RADIALS] / RADIAL_UNITS / ray_count
    variance = np.maximum(tallies[:, tally.SQUARED_RADIALS] / ray_count - mean**2, 0)
    centre = tallies[:, [tally.END_X, tally.END_Y, tally.END_Z]] / ray_count
    return {
        "area": area,
        "perimeter": perimeter,
        "real_perimeter": walls,
        "diversity": tallies[:, tally.NAMES],
        "mean_radial": mean * cell_size,
        "var_radial": variance * cell_size**2,
        "vista": np.sqrt(tallies[:, tally.LONGEST_SQUARED]) * cell_size,
        "drift": np.linalg.norm(centre, axis=1) * cell_size,
        "roundness": area / perimeter,
        "openness": area / np.where(walls > 0, walls, np.nan),
        "reachability": reached,
        "occlusivity": tallies[:, tally.REACHED_AND_SEEN] / reached,
        "clutter": tallies[:, tally.SUPPORT_SEEN] / area,
    }
