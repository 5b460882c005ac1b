"""Guesses how a tree of nodes is made up: its helpers, its colliders, its ground, its objects and its marked places.

A guess only adds a tag or a trait to a node, never against what the file or the side file states, and each is recorded.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from levelscope.formats.nodes import Node, footprint, is_flat
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.vocabulary import (
    COLLIDER,
    CONVEX,
    DETAIL,
    FOLDERS,
    GROUNDS,
    HELPER,
    PLACES_IN_A_GAME,
    tags_in_name,
    without_filler,
)
from levelscope.model.mesh import bounds_of, near_the_play
from levelscope.model.objects import DOOR, END, START, plain_tag, squashed, type_of, words_of
from levelscope.model.shapes import convex_hull
from levelscope.runtime.arrays import Array

_MOST_PARTS = 256
_GROUND_SHARE = 0.4  # A mesh that covers this much of the level is its ground.


class Structure:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._whole = ledger, np.zeros((2, 3))

    def find_helpers(self, node: Node) -> None:
        """Mark what is no part of the level, such as a sky box, a navmesh or a coarser level of detail."""
        coarser = _coarser_details(node.children)
        for child in node.children:
            is_stated = child.traits & {"solid", "ignore"} or "ignore" in child.ruled_out
            is_helper = child in coarser or (not child.is_whole and HELPER.search(" ".join(words_of(child.name))))
            if is_helper and not is_stated:
                child.traits.add("ignore")
                self._ledger.guess(child, "left_out")
            else:
                self.find_helpers(child)

    def find_colliders(self, node: Node, parent: Node | None = None) -> None:
        """Take the meshes that are named as colliders for colliders, and mark the meshes that colliders stand for."""
        is_in_folder = parent is not None and COLLIDER.fullmatch(type_of(parent.name))
        is_named = is_in_folder or (not node.is_whole and COLLIDER.search(node.name))
        if node.triangles is not None and is_named and "collider" not in node.ruled_out:
            node.triangles, node.collider = None, node.triangles
            self._ledger.guess(node, "collider")
        if (
            CONVEX.search(node.name)
            and (shape := node.triangles if node.collider is None else node.collider) is not None
        ):
            node.collider = convex_hull(shape)
        for child in node.children:
            self.find_colliders(child, node)
        for twin in _twins(node, parent):
            twin.traits.add("twinned")

    def find_roles(self, root: Node, body_height: float, *, is_a_game: bool = False) -> None:
        """Add the tags that names spell out, and mark the ground and the whole objects."""
        stated_places = {START, END} & {plain_tag(tag) for node in root.walk() for tag in node.tags}
        counted = {END} if any(one.role == "end" for one in self._ledger.counters) else set()
        for node in root.walk():
            node.guessed_tags |= (
                set(tags_in_name(node.name)) - node.ruled_out - set(map(plain_tag, node.tags)) - counted
            )
            node.guessed_tags -= {DOOR, END} if node.behaviours else set()
            node.guessed_tags -= {DOOR} if node.stated & {"solid", "ground"} else set()
            for tag in sorted(node.guessed_tags - stated_places):
                if tag not in (START, END) or node.is_leaf or node.is_whole:
                    self._ledger.guess(node, tag)
        for tag, names in PLACES_IN_A_GAME.items() if is_a_game else ():
            if tag not in counted and not any(
                tag in node.all_tags and (node.is_leaf or node.is_whole) for node in root.walk()
            ):
                self._find_place(root, tag, names)
        if boxes := [node.own_bounds for node in root.walk() if node.own_bounds is not None]:
            self._whole = bounds_of(np.array(boxes)[near_the_play(np.array(boxes), body_height)])
        for node in root.children:
            self._group(node, in_tagged_folder=False, under_ground=False)

    def _find_place(self, root: Node, tag: str, names: Sequence[str]) -> None:
        """In a game's own files, the start is where the player stands. The earlier names are the likelier."""
        for name in names:
            found = [node for node in root.walk() if name in map(without_filler, (node.name, node.kind))]
            found = [
                node for node in found if tag not in node.ruled_out and not (node.behaviour and node.behaviour.role)
            ]
            for node in found[: 1 if tag == START else None]:
                node.guessed_tags.add(tag)
                node.is_whole = True
                self._ledger.guess(node, tag)
            if found:
                return

    def _group(self, node: Node, in_tagged_folder: bool, under_ground: bool) -> None:
        if (
            "ground" not in node.traits
            and not (node.all_tags or in_tagged_folder)
            and self._is_ground(node, under_ground)
        ):
            node.traits.add("ground")
            if node.name or "solid" not in node.traits:  # A reader's own collision shape is no guess.
                self._ledger.guess(node, "ground", "its name" if _is_named_ground(node) else "its size")
        is_ground = "ground" in node.traits
        node.seems_whole = not is_ground and _is_one_thing(node, float(np.ptp(self._whole[:, ::2], axis=0).max()))
        if is_ground:
            for child in node.children:
                self._group(child, False, node.triangles is None)
        elif node.seems_whole:
            for other in node.members(node.all_tags)[1]:
                self._group(other, False, False)
        else:
            for child in node.children:
                self._group(child, in_tagged_folder or bool(node.tags), under_ground)

    def _is_ground(self, node: Node, under_ground: bool) -> bool:
        if "region" in node.traits and node.is_leaf:
            return False
        if _is_named_ground(node) or (under_ground and node.bounds is not None and is_flat(node.bounds)):
            return True
        own = None if node.is_whole else node.own_bounds
        return own is not None and footprint(own) >= _GROUND_SHARE * footprint(self._whole)


def _coarser_details(siblings: list[Node]) -> set[Node]:
    """Those such as `Wall_LOD1`, where there is a finer one of the same name."""
    details = [(node, DETAIL.search(node.name)) for node in siblings]
    numbered = [(node, node.name[: found.start()], int(found[1])) for node, found in details if found]
    finest = {node.name: 0 for node, found in details if not found and node.name}
    for _, stem, number in numbered:
        finest[stem] = min(finest.get(stem, number), number)
    return {node for node, stem, number in numbered if number > finest[stem]}


def _twins(node: Node, parent: Node | None) -> Iterator[Node]:
    """The meshes that the colliders in a node, and just under it, stand for."""
    family = [node, *node.children]
    colliders = [near for near in family if near.collider is not None]
    if not colliders:
        return
    names = {_twin_name(near.name) for near in colliders} | {_twin_name(type_of(near.name)) for near in colliders}
    yield from (near for near in family if node.collider is not None or _twin_name(near.name) in names)
    if node.is_body:
        yield node
        yield from (under for child in node.children if not child.is_body for under in child.walk())
    reach = bounds_of(np.concatenate([near.collider for near in colliders if near.collider is not None]))
    for holder in (node, parent if node.is_body else None):
        if holder and holder.own_bounds is not None and 4 * footprint(reach) >= footprint(holder.own_bounds):
            yield holder


def _is_named_ground(node: Node) -> bool:
    """`Terrain` and `floor_stone` are, and a `Floor Lamp` is not."""
    words = set(words_of(node.name))
    return bool(words & GROUNDS) and (words <= GROUNDS or node.bounds is None or is_flat(node.bounds))


def _is_one_thing(node: Node, level_side: float) -> bool:
    """Whether a node is an object and its children are parts of it, as against a folder of objects."""
    drawn = [child for child in node.children if child.bounds is not None]
    if node.is_whole or (node.triangles is not None and not drawn):
        return True
    if node.bounds is None or np.ptp(node.bounds[:, ::2], axis=0).max() > level_side / 2 or len(drawn) > _MOST_PARTS:
        return False
    if node.is_body or node.triangles is not None:
        return True
    if all("ground" in one.traits for one in node.walk() if one.triangles is not None):
        return False
    name = "".join(words_of(node.name))
    is_plural = name.endswith("s") and any("".join(words_of(child.name)).startswith(name[:-2]) for child in drawn)
    if not name or name in FOLDERS or is_plural or (len(drawn) > 1 and any(child.is_body for child in drawn)):
        return False
    return _all_touch(np.array([child.bounds for child in drawn]), 0.05 * np.ptp(node.bounds, axis=0).max())


def _all_touch(boxes: Array, slack: float) -> bool:
    touching = np.asarray((boxes[:, None, 0] <= boxes[None, :, 1] + slack).all(axis=2))
    touching = touching & touching.T
    joined = touching[0]
    while (wider := touching[joined].any(axis=0)).sum() > joined.sum():
        joined = wider
    return bool(joined.all())


def _twin_name(name: str) -> str:
    return squashed(COLLIDER.sub("", name)).removesuffix("mesh")
