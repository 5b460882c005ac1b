"""The agents' settings. The paper's distances suit a level of 350 units. All but sight shrink on a smaller one."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.objects import LevelObject, plain_tag, squashed
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range, unknown
from levelscope.runtime.options import PYTHON_ONLY, Option
from levelscope.space.playable import VIEW_LENGTH

AGENTS = ("utility", "naive", "random", "curious")
MODULES = ("landmarks", "narrative_stages", "meditative_spaces", "framing", "paths", "anticipation", "refuges")
LANDMARKS, NARRATIVE_STAGES, MEDITATIVE_SPACES, FRAMING, PATHS, ANTICIPATION, REFUGES = range(7)
PAPER_SIDE = 350
MAX_SECONDS = 200_000

_PAPER_LENGTHS = {"view_length": VIEW_LENGTH, "step_size": 7, "visit_distance": 10, "coverage_cell": 10}
_PAPER_LENGTHS |= {"near_distance": 10, "calm_distance": 50}
_PAPER_VOLUMES = {"least_shadow": 10_000, "full_shadow": 100_000}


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


@public
@dataclass(frozen=True)
class Rules:
    """How the exploring agents see and choose.

    Lengths are in the level's units. One that is left at 0 is the paper's, times `distance_scale`.

    Attributes:
        field_of_view: How wide agents see, in degrees.
        view_length: How far agents see. The paper's is 230. Unless it is given, landmarks and other tall objects
            are seen from farther off than that, as their height allows.
        step_size: The distance walked between scans. The paper's is 7.
        goal_cap: The most goals that the utility agent keeps.
        visit_distance: How near an object a visit is. The paper's is 10.
        coverage_cell: The side of the squares that coverage counts. The paper's is 10.
        near_distance: How near the objects of a narrative stage or a refuge are. The paper's is 10.
        calm_distance: How far from a meditative space objects disturb it. The paper's is 50.
        least_shadow: The volume of shadow that anticipation scores 0. The paper's is 10,000.
        full_shadow: The volume of shadow that anticipation scores 1. The paper's is 100,000.
        distance_scale: Scales the paper's distances. By default it is the side of the reachable ground over 350, and
            at most half the body's height.
        occlusion: Whether geometry blocks sight.
        time_limit: The game seconds after which a run stops. By default each agent has its own.
        profile: The curious agent's: explorer, completionist, aggressor, novice or random.
        weights: The weights of modules, by name. Each is 1 by default.
        modules: Your own modules, by name. Each takes a Scan, and gives each object in it a score from 0 to 1.
        without: Modules to switch off.

    Raises:
        InputError: A value is out of range, or a module's name is unknown.

    Example:
        >>> levelscope.Rules(field_of_view=60, weights={"paths": 0}).occlusion
        True
    """

    field_of_view: Annotated[float, Option("--field-of-view", "--fov", metavar="DEGREES")] = 120
    view_length: float = 0
    step_size: float = 0
    goal_cap: int = 10
    visit_distance: float = 0
    coverage_cell: float = 0
    near_distance: Annotated[float, PYTHON_ONLY] = 0
    calm_distance: Annotated[float, PYTHON_ONLY] = 0
    least_shadow: Annotated[float, PYTHON_ONLY] = 0
    full_shadow: Annotated[float, PYTHON_ONLY] = 0
    distance_scale: float = 0
    occlusion: bool = True
    time_limit: Annotated[float, Option(metavar="SECONDS")] = 0
    profile: str = "explorer"
    weights: Annotated[Mapping[str, float], Option("--weight", metavar="MODULE=N")] = field(default_factory=dict)
    modules: Annotated[Mapping[str, Callable[[Scan], ArrayLike]], PYTHON_ONLY] = field(default_factory=dict)
    without: Annotated[Sequence[str], Option(metavar="MODULE", many=True)] = ()

    def __post_init__(self) -> None:
        require_range("the field of view", self.field_of_view, 1, 360)
        require_range("the goal cap", self.goal_cap, 1, 10_000)
        require_range("the time limit", self.time_limit, 0, MAX_SECONDS)
        for name in (*_PAPER_LENGTHS, *_PAPER_VOLUMES, "distance_scale"):
            require_range(f"the {name.replace('_', ' ')}", getattr(self, name), 0, 1e15)
        self.module_weights()

    @property
    def module_names(self) -> tuple[str, ...]:
        return (*MODULES, *self.modules)

    def module_weights(self) -> list[float]:
        """The weight of each module, in the order of `module_names`."""
        known = {squashed(name).removesuffix("s"): number for number, name in enumerate(self.module_names)}
        weights = [1.0] * len(self.module_names)
        for name, weight in {**self.weights, **dict.fromkeys(self.without, 0)}.items():
            if (key := squashed(name).removesuffix("s")) not in known:
                raise unknown("module", name, self.module_names)
            require_range(f"the weight of {name}", weight, 0, 1000)
            weights[known[key]] = float(weight)
        return weights

    def settled(self, side: float, unit: float, least_length: float) -> "Rules":
        """With every length filled in, for a level of this side. The body does not shrink, so nor do they past it."""
        scale = self.distance_scale or min(unit, side / PAPER_SIDE)
        changes: dict[str, Any] = {name: volume * scale**3 for name, volume in _PAPER_VOLUMES.items()}
        changes |= {name: max(length * scale, least_length) for name, length in _PAPER_LENGTHS.items()}
        changes = {name: float(getattr(self, name) or value) for name, value in changes.items()}
        rules = replace(self, distance_scale=scale, **changes)
        if rules.full_shadow <= rules.least_shadow:
            raise InputError("the full shadow must be larger than the least shadow")
        require_range("the coverage cell", rules.coverage_cell, side / 4000)
        require_range("the step size", rules.step_size, least_length / 20)
        return rules

    @property
    def least_cosine(self) -> float:
        return math.cos(math.radians(self.field_of_view / 2)) - 1e-9

    def to_json(self) -> dict[str, Any]:
        plain = {
            entry.name: getattr(self, entry.name) for entry in fields(self) if entry.name not in ("modules", "without")
        }
        return plain | {"weights": dict(zip(self.module_names, self.module_weights(), strict=True))}
