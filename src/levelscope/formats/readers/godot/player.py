"""A Godot scene's player: which node that is, where to find one if the scene has none, and its Body."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from levelscope.formats.readers.godot.placing import Placing
from levelscope.formats.readers.godot.project import CREATURES, Project, SceneNode
from levelscope.formats.readers.godot.resources import External, Resource
from levelscope.formats.registry import first_bytes
from levelscope.formats.understand.view import PLATFORMER
from levelscope.formats.understand.vocabulary import MONSTERS, PICKUPS, PLAYERS, SPAWNS, has_word
from levelscope.model.body import Body
from levelscope.model.mesh import bounds_of
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_READS_INPUT = re.compile(r"\bInput\.(?:get_?(?:axis|vector)|is_?action_?pressed|is_?key)", re.IGNORECASE)


def find_player(nodes: Iterable[SceneNode], project: Project) -> SceneNode | None:
    def likeliness(node: SceneNode) -> tuple[bool, ...]:
        is_named = [has_word(one, PLAYERS) for one in (node.name, " ".join(node.groups), node.scene)]
        is_steered = any(_READS_INPUT.search(project.source_of(one.get("script")) or "") for one in node.walk())
        return *is_named, is_steered, any(one.type.startswith("Camera") for one in node.walk())

    characters = [node for node in nodes if node.type.startswith(CREATURES) and any(likeliness(node))]
    return max(characters, key=likeliness, default=None)


def add_projects_player(root: SceneNode, project: Project, *, is_flat: bool) -> str:
    """Put the project's player at the level's marker for it. Gives a remark, if there are both."""
    kind = "2D" if is_flat else "3D"
    placed = (one for one in root.walk() if one.type.endswith(kind) and not one.type.startswith("Collision"))
    markers = [one for one in placed if has_word(one.name, SPAWNS) and not has_word(one.path, MONSTERS | PICKUPS)]
    is_a_body = re.compile(rf'\[node name="[^"]*" type="(Character|Rigid)Body{kind}"(?![^]]*parent=)'.encode())
    if not markers or (player := find_player(_scenes_with(is_a_body, project), project)) is None:
        return ""
    for name in ("position", "transform"):
        player.properties.pop(name, None)
    markers[0].add(player)
    return f"The scene has no player, so the project's {player.scene} starts at {markers[0].path}."


def host_of(level: SceneNode, project: Project) -> SceneNode | None:
    """A scene that holds this level and a player."""
    for root in _scenes_with(re.compile(re.escape(level.scene.encode())), project):
        if any(one.scene == level.scene for one in root.children) and find_player(root.walk(), project):
            return root
    return None


def _scenes_with(text: re.Pattern[bytes], project: Project) -> Iterator[SceneNode]:
    """Those of the project that can be read. What they lack is no lack of the level's."""
    for path in project.listed(".tscn"):
        if text.search(first_bytes(path, 2**20)):
            with suppress(InputError):
                with project.trying():
                    root = project.instance(External(project.name_of(path)))
                yield root


class Player:
    """`bounds` are those of its shapes, with y up, or None if it has none."""

    def __init__(self, node: SceneNode, project: Project, placing: Placing) -> None:
        self.node, self._project, self._placing = node, project, placing
        own = [one for one in node.children if one.type.startswith("Collision")]
        self._shapes = [one for one in own if not one.get("disabled")] or own  # If all are off, a script sets them on.
        solids = [placing.shape(one, 1) for one in self._shapes if not self._leg(one)]
        self.bounds = bounds_of(np.concatenate(solids)) if any(map(len, solids)) else None

    @property
    def origin(self) -> Array:
        return self._placing.world(self.node)[:3, 3]

    def feet(self, *, is_side: bool) -> Array:
        if self.bounds is None:
            return self.origin
        (x, _, z), (low, high) = self.bounds.mean(axis=0), self.bounds
        if is_side:
            return np.array([x, 0, high[2] - 0.01 * (high[2] - low[2])])
        return np.array([x, 0 if self._placing.is_flat else low[1], z])

    def body(self, scale: float) -> Body | None:
        """It climbs only the steps that its round foot rolls over, as a CharacterBody does, or that its rays do."""
        if self.bounds is None:
            return None
        is_flat, legs = self._placing.is_flat, round(self._leg_length(self.bounds), 6) * scale
        width, height, depth = np.ptp(self.bounds, axis=0).round(6) * scale
        height, radius = (depth + legs, width / 2) if is_flat else (height + legs, min(width, depth) / 2)
        slope = min(math.degrees(self.node.get("floor_max_angle", math.pi / 4)) + 0.5, 89)
        speed = (5 if is_flat else 2.5) * height
        return Body(height, radius, slope, max(0.3 * radius, legs), speed=speed, physics=PLATFORMER)

    def _leg(self, node: SceneNode) -> Resource | None:
        shape = self._project.resource(node.get("shape"))
        return shape if shape and shape.type.startswith("SeparationRay") else None

    def _leg_length(self, bounds: Array) -> float:
        """How far separation rays hold its shapes off the ground."""
        is_flat, lengths = self._placing.is_flat, [0.0]
        for node in self._shapes:
            if leg := self._leg(node):
                tip = self._placing.world(node) @ (0, 0, leg.get("length", 20 if is_flat else 1), 1)
                lengths.append(tip[2] - bounds[1, 2] if is_flat else bounds[0, 1] - tip[1])
        return float(max(lengths))
