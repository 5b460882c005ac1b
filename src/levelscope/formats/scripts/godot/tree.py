"""Godot's nodes: their classes, their properties' defaults, their places and the paths between them."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from levelscope.formats.readers.godot.project import BODIES, SceneNode
from levelscope.formats.scripts.values import Basis, Instance, Transform, Vector

_UPWARD, _OUT_OF_THE_SCREEN = Vector((0.0, 1.0, 0.0)), Vector((0.0, 0.0, 1.0))
_CONTROL = re.compile(r"Control|Label$|Button$|Container$|Panel|Rect$|Bar$|Edit$|Slider$|Popup|Dialog$")
_RESOURCE = re.compile(
    r"Resource|PackedScene|RefCounted|Object|Texture|Material|^InputEvent|Tween|^Task|Generator|^ConfigFile"
)
_FAMILIES = {
    "PhysicsBody": "CharacterBody RigidBody StaticBody AnimatableBody VehicleBody",
    "CollisionObject": "CharacterBody RigidBody StaticBody AnimatableBody VehicleBody Area",
    "StaticBody": "AnimatableBody",
}
TOUCHED = (*BODIES, "Area")
DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("visible", "monitoring", "monitorable", "enabled", "loop", "collisionenabled"), True),
    **dict.fromkeys(("disabled", "fliph", "flipv", "oneshot", "autostart", "paused", "playing", "emitting"), False),
    **dict.fromkeys(("freeze", "onewaycollision", "toplevel", "echo", "buttonpressed"), False),
    **dict.fromkeys(("collisionlayer", "collisionmask"), 1),
    **dict.fromkeys(("waittime", "speedscale", "timescale", "gravityscale", "mass"), 1.0),
    **dict.fromkeys(("processmode", "frame", "motionmode", "zindex"), 0),
    **dict.fromkeys(("timeleft", "progress", "value"), 0.0),
    **dict.fromkeys(("text", "currentanimation"), ""),
    "animation": "default",
}
SIGNALS = {
    "bodyentered",
    "bodyexited",
    "areaentered",
    "areaexited",
    "bodyshapeentered",
    "areashapeentered",
    "timeout",
    "animationfinished",
    "animationlooped",
    "animationstarted",
    "finished",
    "pressed",
    "ready",
    "treeexited",
    "treeexiting",
    "treeentered",
    "childexitingtree",
    "childenteredtree",
    "processframe",
    "physicsframe",
    "screenexited",
    "screenentered",
    "framechanged",
}


@lru_cache(2**12)
def is_kind(kind: str, ancestor: str) -> bool:
    if ancestor in (kind, "Object", "GodotObject"):
        return True
    if _RESOURCE.search(kind):
        return ancestor in ("Resource", "RefCounted") or (kind.startswith("InputEvent") and ancestor == "InputEvent")
    is_flat = kind.endswith("2D") or kind.startswith("TileMap")
    is_control = bool(_CONTROL.search(kind))
    known = {"Node": True, "Node2D": is_flat, "Control": is_control, "CanvasItem": is_flat or is_control}
    known["Node3D"] = kind.endswith("3D") or kind in ("GridMap", "Unread")
    family = ancestor.removesuffix(kind[-2:])
    return known.get(ancestor) or kind[:-2] in _FAMILIES.get(family, "").split()


class TreeNode(Instance):
    def __init__(self, kind: str, name: str = "", source: SceneNode | None = None) -> None:
        super().__init__(kind)
        self.name, self.source = name or kind, source
        self.parent: TreeNode | None = None
        self.children: list[TreeNode] = []
        self.groups: list[str] = []
        self.is_inside, self.is_ready = False, False
        self.is_spawned = False  # A script made it.
        self.actor: TreeNode | None = None
        self.is_spatial = is_kind(kind, "Node3D")
        self.is_placed = self.is_spatial or is_kind(kind, "CanvasItem")

    def walk(self) -> Iterator["TreeNode"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def lineage(self) -> Iterator["TreeNode"]:
        """Itself, and then each node above it."""
        node: TreeNode | None = self
        while node:
            yield node
            node = node.parent

    def get(self, key: str) -> Any:
        return self.properties.get(key, DEFAULTS.get(key))

    @property
    def shapes(self) -> list["TreeNode"]:
        return [one for one in self.children if one.kind.startswith("Collision")]

    @property
    def scene_root(self) -> "TreeNode | None":
        return next((one for one in self.lineage() if one is not self and one.source and one.source.scene), None)

    @property
    def path(self) -> str:
        return "/" + "/".join(one.name for one in reversed(list(self.lineage())))

    def find(self, path: str) -> "TreeNode | None":
        node: TreeNode | None = self
        if path.startswith("/"):
            *_, node = self.lineage()
            path = path.removeprefix("/root")
        for name in path.partition(":")[0].split("/"):
            if node is None or name in ("", "."):
                continue
            if name.startswith("%"):
                near = (one for above in node.lineage() for one in above.walk())
                node = next((one for one in near if one.name == name[1:] and one.get("uniquenameinowner")), None)
            else:
                node = node.parent if name == ".." else next((one for one in node.children if one.name == name), None)
        return node

    # Places. A flat node's are kept in three dimensions too, with z at 0.

    @property
    def position(self) -> Vector:
        return Vector((*self.properties.get("position", ()), 0.0, 0.0, 0.0)[:3])

    @property
    def basis(self) -> Basis:
        if self.is_spatial:
            basis: Basis = self.properties.get("basis", Basis())
            return basis
        if "scale" not in self.properties and "rotation" not in self.properties:
            return Basis()
        wide, high = self.properties.get("scale", (1, 1))
        scaled = Basis(Basis().x * wide, Basis().y * high)
        return scaled.rotated(_OUT_OF_THE_SCREEN, self.properties.get("rotation", 0.0))

    @property
    def above(self) -> Transform | None:
        """The transform that its own is within, if that does anything."""
        is_within = self.parent and self.parent.is_placed and not self.properties.get("toplevel")
        return self.parent.world if self.parent and is_within else None

    @property
    def world(self) -> Transform:
        own, above = Transform(self.basis, self.position), self.above
        if above is None:
            return own
        return Transform(own.basis, above.origin + own.origin) if above.basis == Basis() else above * own

    def move_to(self, place: Vector) -> None:
        if above := self.above:
            place = place - above.origin if above.basis == Basis() else above.basis.inverse() * (place - above.origin)
        self.properties["position"] = self.fitted(place)

    def fitted(self, vector: Vector) -> Vector:
        """With as many components as its scripts expect."""
        return Vector((*vector, 0.0)[: 3 if self.is_spatial else 2])

    @property
    def angles(self) -> Vector:
        """Of a node in space, as Godot's rotation: about y, then x, then z."""
        x, y, z = map(Vector.normalized, self.basis)
        return Vector((math.asin(min(max(-z[1], -1), 1)), math.atan2(z[0], z[2]), math.atan2(x[1], y[1])))

    def turn_to(self, angles: Vector, scale: Vector) -> None:
        basis = Basis(*(axis * length for axis, length in zip(Basis(), scale, strict=True)))
        turned = basis.rotated(_OUT_OF_THE_SCREEN, angles[2]).rotated(Basis().x, angles[0])
        self.properties["basis"] = turned.rotated(_UPWARD, angles[1])

    @property
    def scale(self) -> Vector:
        return Vector(map(Vector.length, self.basis))
