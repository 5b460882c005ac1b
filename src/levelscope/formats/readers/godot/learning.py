"""Runs a Godot scene's scripts, adds what they spawn to the scene, and has the trials learn the game's rules."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from levelscope.formats.nodes import Behaviour
from levelscope.formats.readers.godot.player import find_player
from levelscope.formats.readers.godot.project import Project, SceneNode
from levelscope.formats.scripts.body_trials import Movement
from levelscope.formats.scripts.godot.game import GodotGame
from levelscope.formats.scripts.godot.tree import TOUCHED, TreeNode
from levelscope.formats.scripts.trials import remarks_on, run_trials
from levelscope.formats.scripts.values import BudgetError, Vector
from levelscope.model.understanding import Doubt
from levelscope.runtime.arrays import Array


@dataclass
class Rules:
    """What the trials learned, by the scene's own nodes. Places are the scene's, and in a flat one its y is z."""

    movement: Movement | None = None
    behaviours: dict[SceneNode, Behaviour] = field(default_factory=dict)
    deadly_tiles: dict[SceneNode, dict[int, Behaviour]] = field(default_factory=dict)  # by a map's collision layers
    counters: list[Behaviour] = field(default_factory=list)
    deadly_below: tuple[float, str] | None = None  # The height of the feet under which a player dies, and the evidence.
    paths: dict[SceneNode, Array] = field(default_factory=dict)
    rides: dict[SceneNode, Array] = field(default_factory=dict)


class Run:
    """One run of a scene's scripts. It changes the scene to what it is once it has loaded."""

    def __init__(self, project: Project, root: SceneNode, player: SceneNode | None, *, is_flat: bool) -> None:
        self._project, self._root, self._is_flat = project, root, is_flat
        self._game = GodotGame(project, root, player, is_flat=is_flat)
        self.doubts: list[Doubt] = []
        self._has_started, self._why_unfinished = False, ""
        with project.trying():
            try:
                self._game.start()
                self._game.tick(2)
                self._has_started = True
            except BudgetError as error:
                self._why_unfinished = str(error)
        if self._has_started:
            self._add_spawned()

    @property
    def remarks(self) -> list[str]:
        return remarks_on(self._game, self._why_unfinished)

    def _add_spawned(self) -> None:
        game, is_built = self._game, any(event.kind == "built" for event in self._game.events)
        for node in game.root.walk():
            parts = list(node.walk()) if node.is_spawned else ()
            if not any(one.kind.startswith((*TOUCHED, "TileMap", "GridMap")) for one in parts):
                continue
            has_solids = any(one.kind.startswith(("Static", "Animatable", "TileMap", "GridMap")) for one in parts)
            if node.source is None or node.source.parent:
                is_built |= has_solids
                continue
            is_built |= has_solids and "random" in game.ran
            above = next(one for one in node.lineage() if one is not node and (one.source or not one.parent))
            (above.source if above.source and _is_under(above.source, self._root) else self._root).add(node.source)
            self._place(node)
        if game.player is None:
            played = find_player(self._root.walk(), self._project)
            game.player = next((one for one in game.root.walk() if played and one.source is played), None)
            game.wake([game.player] if game.player else [])
        if game.player:
            self._place(game.player)
        if is_built:
            what = "what its scripts build as it runs"
            self.doubts.append(
                Doubt(
                    what, remedy="Save a level that they have built as a scene, and measure that", withholds="verdict"
                )
            )

    def _place(self, node: TreeNode) -> None:
        assert node.source is not None
        world, given = node.world, node.source.properties
        if self._is_flat:
            across, turn, _ = world.basis.x
            given |= {"position": np.array(world.origin[:2]), "rotation": np.arctan2(turn, across)}
            given["scale"] = np.array(
                [world.basis.x.length(), world.basis.y.length() * np.sign(world.basis.x.cross(world.basis.y)[2])]
            )
        else:
            given["transform"] = np.append(np.transpose(world.basis), world.origin)
        given["top_level"] = True

    def rules(self, size: Array, origin: Array) -> Rules:
        """`size` has the bounds of the player's shapes, and `origin` is its own place, both as the scene's are."""
        game = self._game
        if not self._has_started or game.player is None:
            return Rules()
        down = size[1, 2] - origin[2] if self._is_flat else origin[1] - size[0, 1]
        game.half_sizes = Vector((float(size[1, 0] - origin[0]), float(down), 0.0))
        with self._project.trying():
            height, shared = float(np.ptp(size[:, 2 if self._is_flat else 1])), repr(self._project.settings)
            learned = run_trials(game, height, (self._project.root, shared, game.half_sizes[1] // 0.01))
        self._why_unfinished = learned.why_unfinished
        lessons = learned.lessons
        self.doubts += lessons.doubts
        rules = Rules(learned.movement, counters=list(map(self._in_scene, lessons.counters)))
        for thing, behaviour in lessons.behaviours.items():
            if (source := _source_of(thing)) and thing.part is None:
                rules.behaviours[source] = self._in_scene(behaviour)
            elif source and thing.part and behaviour.role == "deadly" and behaviour.is_sure:
                rules.deadly_tiles.setdefault(source, {})[thing.part] = behaviour
        if lessons.deadly_below and learned.movement and learned.movement.falls:
            rules.deadly_below = lessons.deadly_below[0] - down, lessons.deadly_below[1]
        rules.paths = {_source_of(thing): self._placed(path) for thing, path in lessons.paths.items()}
        rules.rides = {_source_of(thing): self._placed(path) for thing, path in lessons.rides.items()}
        return rules

    def _placed(self, places: Any) -> Array:
        return np.asarray(np.array(places)[..., [0, 2, 1]] * (1, 0, -1) if self._is_flat else places)

    def _in_scene(self, behaviour: Behaviour) -> Behaviour:
        sends_to = None if behaviour.sends_to is None else self._placed(behaviour.sends_to)
        return replace(behaviour, removes=tuple(map(_source_of, behaviour.removes)), sends_to=sends_to)


def _source_of(thing: Any) -> Any:
    return thing.holder.source


def _is_under(node: SceneNode | None, root: SceneNode) -> bool:
    while node and node is not root:
        node = node.parent
    return node is root
