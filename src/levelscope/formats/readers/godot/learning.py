"""Runs a Godot scene's scripts, adds what they spawn to the scene, and has the trials learn the game's rules."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from levelscope.formats.nodes import Behaviour
from levelscope.formats.readers.godot.project import Project, SceneNode
from levelscope.formats.readers.godot.resources import External
from levelscope.formats.registry import first_bytes
from levelscope.formats.scripts.body_trials import Movement
from levelscope.formats.scripts.godot.game import GodotGame
from levelscope.formats.scripts.godot.tree import CREATURES, TOUCHED, TreeNode
from levelscope.formats.scripts.trials import run_trials
from levelscope.formats.scripts.values import BudgetError, Vector
from levelscope.formats.understand.vocabulary import MONSTERS, PICKUPS, PLAYERS, SPAWNS, has_word
from levelscope.model.understanding import Doubt
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_READS_INPUT = re.compile(r"\bInput\.(?:get_?(?:axis|vector)|is_?action_?pressed|is_?key)", re.IGNORECASE)


@dataclass
class Rules:
    """What the trials learned, by the scene's own nodes. Places are the scene's, and in a flat one its y is z."""

    movement: Movement | None = None
    behaviours: dict[SceneNode, Behaviour] = field(default_factory=dict)
    deadly_tiles: dict[SceneNode, dict[int, Behaviour]] = field(default_factory=dict)  # by a map's collision layers
    counters: list[Behaviour] = field(default_factory=list)
    paths: dict[SceneNode, Array] = field(default_factory=dict)
    rides: dict[SceneNode, Array] = field(default_factory=dict)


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
    markers = [one for one in root.walk() if one.type.endswith(kind) and has_word(one.name, SPAWNS)]
    markers = [
        one for one in markers if not has_word(one.path, MONSTERS | PICKUPS) and not one.type.startswith("Collision")
    ]
    scenes = (
        [
            path
            for path in project.listed(".tscn")
            if re.search(
                rb'\[node name="[^"]*" type="(Character|Rigid)Body' + kind.encode() + rb'"(?![^]]*parent=)',
                first_bytes(path, 2**20),
            )
        ]
        if markers
        else []
    )
    bodies = []
    for path in scenes:
        with suppress(InputError):
            bodies.append(project.instance(External(f"res://{path.relative_to(project.root).as_posix()}")))
    if (player := find_player(bodies, project)) is None:
        return ""
    player.properties = {
        name: value for name, value in player.properties.items() if name not in ("position", "transform")
    }
    markers[0].add(player)
    return f"The scene has no player, so the project's {player.scene} starts at {markers[0].path}."


def host_of(level: SceneNode, project: Project) -> SceneNode | None:
    """A scene that holds this level and a player."""
    for path in project.listed(".tscn"):
        if level.scene.encode() in first_bytes(path):
            with suppress(InputError):
                root = project.instance(External(f"res://{path.relative_to(project.root).as_posix()}"))
                if any(one.scene == level.scene for one in root.children) and find_player(root.walk(), project):
                    return root
    return None


class Run:
    """One run of a scene's scripts. It changes the scene to what it is once it has loaded."""

    def __init__(self, project: Project, root: SceneNode, player: SceneNode | None, *, is_flat: bool) -> None:
        self._project, self._root, self._is_flat = project, root, is_flat
        self._game = GodotGame(project, root, player, is_flat=is_flat)
        self.doubts: list[Doubt] = []
        self.remarks: list[str] = []
        self._has_started = False
        with project.trying():
            try:
                self._game.start()
                self._game.tick(2)
                self._has_started = True
            except BudgetError as error:
                self._give_up(str(error))
        if self._has_started:
            self._add_spawned()

    def _give_up(self, why: str) -> None:
        self.remarks.append(
            f"The trials of its scripts were cut short, as {why}. What they had not learned is guessed or unknown."
        )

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
        if learned.why_unfinished:
            self._give_up(learned.why_unfinished)
        self.remarks += [f"The script {name} is not followed, as {why}." for name, why in game.unread.items()]
        lessons = learned.lessons
        rules = Rules(learned.movement, counters=list(map(self._in_scene, lessons.counters)))
        for thing, behaviour in lessons.behaviours.items():
            if (source := _source_of(thing)) and thing.part is None:
                rules.behaviours[source] = self._in_scene(behaviour)
            elif source and thing.part and behaviour.role == "deadly" and behaviour.is_sure:
                rules.deadly_tiles.setdefault(source, {})[thing.part] = behaviour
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
