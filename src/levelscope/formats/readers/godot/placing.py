"""Which of a Godot scene's nodes are in the game's world, and where they and their collision shapes are."""

import math
from collections.abc import Iterator

import numpy as np

from levelscope.formats.readers.godot import solids
from levelscope.formats.readers.godot.project import BODIES, Project, SceneNode
from levelscope.model.shapes import placed, prisms
from levelscope.runtime.arrays import Array

_SCREENS = ("CanvasLayer", "Parallax", "SubViewport")
_NOT_PLACED = {"Node", "WorldEnvironment", "SubViewport", "AnimationPlayer", "CanvasLayer"}


def shown(node: SceneNode) -> Iterator[SceneNode]:
    """The nodes that are in the game's world, and not on its screen. A body collides on whatever layer it is drawn."""
    yield node
    for child in node.children:
        kinds = {one.type for one in child.walk()} if child.type.startswith(_SCREENS) else None
        is_the_game = kinds and any(kind.startswith("CharacterBody") for kind in kinds)
        has_bodies = (
            kinds and child.type == "CanvasLayer" and any(kind.startswith((*BODIES, "TileMap")) for kind in kinds)
        )
        if kinds is None or is_the_game or has_bodies:
            yield from shown(child)


class Placing:
    """In a flat scene, the scene's y is z. It remembers each place, so make a new one after nodes have moved."""

    def __init__(self, project: Project, *, is_flat: bool) -> None:
        self._project, self.is_flat = project, is_flat
        self._worlds: dict[SceneNode, Array] = {}

    def world(self, node: SceneNode) -> Array:
        if node not in self._worlds:
            is_root = node.parent is None or node.parent.type in _NOT_PLACED or node.get("top_level")
            above = np.eye(4) if is_root or node.parent is None else self.world(node.parent)
            self._worlds[node] = above @ (np.eye(4) if node.type in _NOT_PLACED else self.local(node))
        return self._worlds[node]

    def local(self, node: SceneNode) -> Array:
        if not self.is_flat:
            return solids.local_matrix(node) if np.size(node.get("position", (0, 0, 0))) == 3 else np.eye(4)
        matrix, turn, (wide, high) = np.eye(4), node.get("rotation", 0), node.get("scale", (1, 1))
        skewed = turn + node.get("skew", 0)
        matrix[::2, ::2] = [
            [wide * math.cos(turn), -high * math.sin(skewed)],
            [wide * math.sin(turn), high * math.cos(skewed)],
        ]
        matrix[::2, 3] = node.get("position", (node.get("offset_left", 0), node.get("offset_top", 0)))  # or a Control
        return matrix

    def lifted(self, points: Array) -> Array:
        return np.insert(points, 1, 0, axis=-1) if self.is_flat else points

    def shape(self, node: SceneNode, height: float) -> Array:
        """A collision node's triangles, in the world. Those of a flat scene stand this high."""
        if node.type.startswith("CollisionShape") and (shape := self._project.resource(node.get("shape"))):
            triangles = prisms(solids.shape_outlines(shape), height) if self.is_flat else solids.shape_triangles(shape)
        elif (
            node.type.startswith("CollisionPolygon")
            and len(outline := solids.outline_of(node.get("polygon", np.empty(0)))) > 2
        ):
            rim = np.stack([outline, np.roll(outline, -1, axis=0)], axis=1)
            depth, outlines = node.get("depth", 1), solids.strips(rim) if node.get("build_mode") else [outline]
            triangles = prisms(outlines, height) if self.is_flat else solids.extruded(outline, -depth / 2, depth / 2)
        else:
            triangles = solids.NOTHING
        return placed(triangles, self.world(node))
