"""Runs a Unity scene's scripts, has the trials learn the game's rules, and puts those on the scene's nodes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.nodes import Behaviour, Node
from levelscope.formats.readers.unity.behaviours import Behaviours
from levelscope.formats.readers.unity.hierarchy import GameObject, Hierarchy
from levelscope.formats.readers.unity.project import Project
from levelscope.formats.readers.unity.roles import names_an_end
from levelscope.formats.scripts.body_trials import Movement
from levelscope.formats.scripts.trials import Learned, remarks_on, run_trials
from levelscope.formats.scripts.unity.game import UnityGame
from levelscope.formats.scripts.values import BudgetError, Vector
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.vocabulary import role_in_a_game
from levelscope.model.mesh import bounds_of
from levelscope.runtime.arrays import Array


class Trials:
    """`inward` is the matrix that turns Unity's axes into those of the nodes."""

    def __init__(
        self, hierarchy: Hierarchy, project: Project, player: GameObject, inward: Array, *, is_flat: bool
    ) -> None:
        self._game, self._inward = UnityGame(hierarchy, project, player, is_flat=is_flat), inward
        self._player, self._learned = player, Learned()
        self.remarks: list[str] = []

    @property
    def movement(self) -> Movement | None:
        return self._learned.movement

    def run(self, scene: Path, behaviours: Behaviours, size: Array, met: dict[GameObject, tuple[Array, str]]) -> None:
        """`size` has the player's bounds. `met` has each collider's triangles, and `solid`, `trigger` or `creature`."""
        game, own = self._game, np.sort(size @ self._inward, axis=0)
        game.level_path, game.scene_names = scene.stem, [one.stem for one in game.project.scenes()]
        game.middle = Vector(own.mean(axis=0).tolist()) - game.place_of(game.player)
        game.half_sizes = Vector((np.ptp(own, axis=0) / 2).tolist())
        shapes = {one: triangles @ self._inward for one, (triangles, _) in met.items()}
        floors = {one: _top_under(shapes[one], own) for one, (_, kind) in met.items() if kind == "solid"}
        game.ground = game.entity(max(floors, key=floors.__getitem__)) if floors else None
        try:
            game.load([one for one, some in behaviours.scripts.items() if some])
            for one, (_, kind) in met.items():
                if kind != "solid" or any(above in behaviours.unread for above in one.lineage()):
                    middle = Vector(bounds_of(shapes[one]).mean(axis=0).tolist())
                    game.add_thing(one, middle, is_solid=kind != "trigger", is_creature=kind == "creature")
            game.start()
            game.tick(2)
            # Each scene is tried by itself, since its player and its managers are its own.
            self._learned = run_trials(game, 2 * game.half_sizes[1], object())
        except BudgetError as error:
            self._learned.why_unfinished = str(error)
        self.remarks = remarks_on(game, self._learned.why_unfinished)

    def apply(self, nodes: dict[GameObject, Node], ledger: Ledger, feet: Array) -> None:
        """Each script stays a doubt, since a trial shows only a part of what it does."""
        lessons, scale = self._learned.lessons, ledger.markup.scale or 1

        def node_of(thing: Any) -> Node:
            return nodes[thing.holder.source]

        def with_nodes(behaviour: Behaviour) -> Behaviour:
            """A ledge that gives way is no door."""
            doors = [node_of(one) for one in behaviour.removes if self._is_upright(node_of(one))]
            return replace(behaviour, removes=tuple(doors), bounce=behaviour.bounce * scale)

        ledger.doubts += lessons.doubts
        ledger.counters += map(with_nodes, lessons.counters)
        for thing, behaviour in lessons.behaviours.items():
            if behaviour.is_sure and _is_believed(behaviour, thing):
                node_of(thing).behaviour = with_nodes(behaviour)
                if behaviour.sends_to is not None:
                    node_of(thing).sends_to = self._inward @ (behaviour.sends_to - self._player.world[:3, 3]) + feet
        for thing, path in lessons.paths.items():
            if thing in lessons.behaviours and lessons.behaviours[thing].role in ("deadly", "harm"):
                continue  # Nobody rides on that.
            if node_of(thing).path is None and not any(part.traits & {"one_way"} for part in node_of(thing).walk()):
                node_of(thing).path = np.array(path) @ self._inward.T

    def _is_upright(self, node: Node) -> bool:
        if (shape := node.shape()) is None:
            return False
        width, height, depth = np.ptp(bounds_of(shape @ self._inward), axis=0)
        return bool(height > (width if self._game.is_flat else min(width, depth)))


def _is_believed(behaviour: Behaviour, thing: Any) -> bool:
    match behaviour.role:
        case "end":  # A death may load the same scene as a win does.
            return all(
                role_in_a_game(name) != "deadly" for name in (thing.name, behaviour.evidence.rpartition(", ")[2])
            )
        case "deadly":  # A solid may kill on one side only, and the last goal may load a scene named Game Over.
            return not thing.is_solid and not names_an_end(thing.name)
        case "spring":  # With a key pressed, that may be the player's own jump.
            return not behaviour.is_pressed
    return behaviour.role in ("teleport", "pickup", "switch")


def _top_under(triangles: Array, player: Array) -> float:
    """How high a solid comes beneath the player's bounds."""
    low, high = triangles.min(axis=1), triangles.max(axis=1)
    is_under = ((low <= player[1]) & (high >= player[0]))[:, ::2].all(axis=1) & (high[:, 1] < player[:, 1].mean())
    return float(high[is_under, 1].max(initial=-np.inf))
