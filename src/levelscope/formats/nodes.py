"""The tree of named nodes that mesh, map and scene readers give, and what names and sizes say about a node."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from levelscope.formats.markup import TRAITS
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import is_role, squashed, type_of, words_of
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property

_SKIPPED = re.compile(r"(?:^| )(nav ?mesh|navigation ?(mesh|region)|sky ?(box|dome|sphere)|noimp|occonly)(?: |$)|^sky$")
_COLLIDER = re.compile(
    r"^U(?:CX|BX|SP|CP)_|[-_$](?:conv)?colonly|[-_. ]?(?:collider|collision(?:[-_ ]?shape)?(?:3d)?)s?", re.I
)
_GROUND_WORDS = {"ground", "terrain", "floor", "floors", "landscape", "plane", "heightmap"}
_GENERIC = {"", "parent", "group", "root", "rootnode", "empty", "node", "scene", "collection", "gameobject", "level"}
_GENERIC |= {"environment", "props", "objects", "world", "map", "sketchfabmodel", "gltfscenerootnode", "noded"}
_TAG_KEYS = {"tag", "tags", "type", "class", "levelscope"}
_MOST_PARTS = 256


@dataclass(eq=False)
class Node:
    """Geometry is in the file's world space."""

    name: str
    triangles: Array | None = None  # what is drawn
    collider: Array | None = None
    position: Array = field(default_factory=lambda: np.zeros(3))
    children: list["Node"] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    traits: set[str] = field(default_factory=set)  # As in a side file, and `region`.
    kind: str = ""  # Its type, where the file gives one apart from its name.
    is_body: bool = False  # A physics body.
    is_whole: bool = False  # The file says that it is one object.

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @cached_property
    def own_bounds(self) -> Array | None:
        return None if self.triangles is None else bounds_of(self.triangles)

    @cached_property
    def bounds(self) -> Array | None:
        """Of all that is drawn in it and under it."""
        known = [box for box in (self.own_bounds, *(child.bounds for child in self.children)) if box is not None]
        return None if not known else known[0] if len(known) == 1 else bounds_of(np.array(known))


def tags_in(properties: Any) -> list[str]:
    """From `{"tag": "Landmark"}`, `{"tags": ["a", "b"]}`, `{"tags": "a, b"}` or `{"landmark": true}`."""
    tags = []
    for key, value in properties.items() if isinstance(properties, dict) else ():
        if squashed(key) in _TAG_KEYS:
            texts = [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]
            tags += [tag for text in texts for tag in re.split("[,;]", text)] + tags_in(value)
        elif (is_role(key) or squashed(key) in map(squashed, TRAITS)) and str(value).lower() in ("true", "1", "1.0"):
            tags.append(key)
    return [tag.strip() for tag in tags if squashed(tag) not in ("", "untagged")]


def is_skipped(node: Node) -> bool:
    return bool(_SKIPPED.search(" ".join(words_of(node.name))))


def settle_colliders(node: Node, parent: Node | None = None) -> None:
    """Turn the nodes that are named as colliders into colliders, and make the meshes that they stand for passable."""
    if node.triangles is not None and not node.is_whole and _COLLIDER.search(node.name):
        node.triangles, node.collider = None, node.triangles
    for child in node.children:
        if _COLLIDER.fullmatch(type_of(node.name)) and child.triangles is not None:  # A folder of colliders.
            child.triangles, child.collider = None, child.triangles
        settle_colliders(child, node)
    colliders = [near for near in (node, *node.children) if near.collider is not None]
    if not colliders:
        return
    names = {_twin_name(near.name) for near in colliders} | {_twin_name(type_of(near.name)) for near in colliders}
    twins = [near for near in (node, *node.children) if node.collider is not None or _twin_name(near.name) in names]
    if node.is_body:
        twins += [node, *(under for child in node.children if not child.is_body for under in child.walk())]
    reach = bounds_of(np.concatenate([near.collider for near in colliders if near.collider is not None]))
    for holder in (node, parent if node.is_body else None):
        if holder and holder.own_bounds is not None and 4 * footprint(reach) >= footprint(holder.own_bounds):
            twins.append(holder)
    for twin in twins:
        twin.traits.add("twinned")


def _twin_name(name: str) -> str:
    return squashed(_COLLIDER.sub("", name)).removesuffix("mesh")


def footprint(bounds: Array) -> float:
    return float((bounds[1, 0] - bounds[0, 0]) * (bounds[1, 2] - bounds[0, 2]))


def is_flat(bounds: Array) -> bool:
    width, height, depth = bounds[1] - bounds[0]
    return bool(height <= 0.4 * max(width, depth))


def is_named_ground(node: Node) -> bool:
    """`NavGrid` and `floor_stone` are, and a `Floor Lamp` is not."""
    words = set(words_of(node.name))
    return bool(words & _GROUND_WORDS) and (words <= _GROUND_WORDS or node.bounds is None or is_flat(node.bounds))


def is_one_thing(node: Node, level_side: float) -> bool:
    """Whether a node is an object and its children are parts of it, as against a folder of objects."""
    drawn = [child for child in node.children if child.bounds is not None]
    if node.is_whole or (node.triangles is not None and not drawn):
        return True
    if node.bounds is None or np.ptp(node.bounds[:, ::2], axis=0).max() > level_side / 2 or len(drawn) > _MOST_PARTS:
        return False
    if node.is_body or node.triangles is not None:
        return True
    name = "".join(words_of(node.name))
    is_plural = name.endswith("s") and any("".join(words_of(child.name)).startswith(name[:-2]) for child in drawn)
    if name in _GENERIC or is_plural or (len(drawn) > 1 and any(child.is_body for child in drawn)):
        return False
    return _all_touch(np.array([child.bounds for child in drawn]), 0.05 * np.ptp(node.bounds, axis=0).max())


def _all_touch(boxes: Array, slack: float) -> bool:
    touching = np.asarray((boxes[:, None, 0] <= boxes[None, :, 1] + slack).all(axis=2))
    touching = touching & touching.T
    joined = touching[0]
    while (wider := touching[joined].any(axis=0)).sum() > joined.sum():
        joined = wider
    return bool(joined.all())
