"""The agents' settings. The paper's distances suit a level of 350 units, and shrink in proportion on a smaller one."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from levelscope.model.objects import squashed
from levelscope.runtime.errors import InputError, require_range, unknown

if TYPE_CHECKING:
    from levelscope.lenses.explore.custom import Scan

AGENTS = ("utility", "naive", "random", "curious")
MODULES = ("landmarks", "narrative_stages", "meditative_spaces", "framing", "paths", "anticipation", "refuges")
LANDMARKS, NARRATIVE_STAGES, MEDITATIVE_SPACES, FRAMING, PATHS, ANTICIPATION, REFUGES = range(7)
PAPER_SIDE = 350
MAX_SECONDS = 200_000

_PAPER_LENGTHS = {"view_length": 230, "step_size": 7, "visit_distance": 10, "coverage_cell": 10}
_PAPER_LENGTHS |= {"near_distance": 10, "calm_distance": 50}
_PAPER_VOLUMES = {"least_shadow": 10_000, "full_shadow": 100_000}


@dataclass(frozen=True)
class Rules:
    """How agents see and choose. Lengths are in the level's units; at 0, the paper's times `distance_scale`."""

    field_of_view: float = 120  # degrees across
    view_length: float = 0
    step_size: float = 0  # walked between scans
    goal_cap: int = 10
    visit_distance: float = 0
    coverage_cell: float = 0
    near_distance: float = 0  # for narrative stages and refuges
    calm_distance: float = 0  # for meditative spaces
    least_shadow: float = 0  # volumes, for anticipation
    full_shadow: float = 0
    distance_scale: float = 0  # At 0, the level's side over 350, and at most 1.
    occlusion: bool = True
    time_limit: float = 0  # game seconds; at 0, each agent's own
    profile: str = "explorer"  # the curious agent's
    weights: Mapping[str, float] = field(default_factory=dict)  # by module; 0 switches one off
    modules: Mapping[str, Callable[["Scan"], ArrayLike]] = field(default_factory=dict)  # the user's own, by name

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
        known = {squashed(name).removesuffix("s"): number for number, name in enumerate(self.module_names)}
        weights = [1.0] * len(self.module_names)
        for name, weight in self.weights.items():
            if (key := squashed(name).removesuffix("s")) not in known:
                raise unknown("module", name, self.module_names)
            require_range(f"the weight of {name}", weight, 0, 1000)
            weights[known[key]] = float(weight)
        return weights

    def settled(self, side: float, least_length: float) -> "Rules":
        """With every length filled in, for a level of this side. The body does not shrink, so nor do they past it."""
        scale = self.distance_scale or min(1.0, side / PAPER_SIDE)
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
        plain = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.name != "modules"}
        return plain | {"weights": dict(zip(self.module_names, self.module_weights(), strict=True))}
