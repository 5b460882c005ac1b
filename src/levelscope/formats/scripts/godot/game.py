"""A Godot level as the trials see it: the members of its objects, its player, and the things that can be touched."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

from levelscope.formats.readers.godot.project import BODIES, DISABLED
from levelscope.formats.scripts.game import Thing
from levelscope.formats.scripts.godot import methods, properties
from levelscope.formats.scripts.godot.running import RunningTree
from levelscope.formats.scripts.godot.tree import TOUCHED, TreeNode, is_kind
from levelscope.formats.scripts.values import UNKNOWN, Bound, Builtin, Instance, Signal, TypeName, Vector, key_of
from levelscope.formats.understand.vocabulary import PLATFORMS, has_word

_IS_PLAIN = re.compile(r"area|body|detect|trigger|box", re.IGNORECASE)  # Such a name says nothing of the thing.


class GodotGame(RunningTree):
    # What the machine asks for

    def named(self, frame: Any, name: str) -> Any:
        if name in self._autoloads and frame.function.file.endswith(".gd") and name not in frame.script.variables:
            return self._autoloads[name]
        return super().named(frame, name)

    def global_named(self, name: str) -> Any:
        if name.startswith(("KEY_", "MOUSE_BUTTON_")):
            self.is_held(key_of(name))
            return key_of(name)
        if name.isupper() and len(name) > 2:
            return self.constant_of("", key_of(name))
        return self._input if name == "Input" else TypeName(name) if name[0].isupper() else UNKNOWN

    def property_of(self, holder: Instance, key: str) -> Any:
        return properties.property_of(self, holder, key)

    def set_property(self, holder: Instance, key: str, value: Any) -> None:
        properties.set_property(self, holder, key, value)

    def method_of(self, holder: Any, key: str) -> Builtin | None:
        return methods.method_of(self, holder, key)

    def constant_of(self, kind: str, key: str) -> Any:
        return properties.constant_of(kind, key)

    def is_kind(self, kind: str, ancestor: str) -> bool:
        return is_kind(kind, ancestor)

    def signal_to_await(self, value: Any) -> Signal | None:
        if value is not UNKNOWN:
            return None
        return Signal(self.call_method(self.scene_tree, "create_timer", [UNKNOWN]), "timeout")

    # What the trials ask for

    def managers(self) -> Iterator[Instance]:
        assert self.player is not None
        return (node for node in self.root.walk() if node.script and node.actor in (None, self.player.actor))

    def is_global(self, holder: Instance) -> bool:
        return isinstance(holder, TreeNode) and any(one in self._autoloads.values() for one in holder.lineage())

    def solid_to_player(self) -> Hashable:
        assert self.player is not None
        return repr(self.player.get("collisionmask"))

    def things(self) -> list[Thing]:
        assert self.player is not None
        found, mask = [], self.player.get("collisionmask")
        for node in self.root.walk():
            if self.player in node.lineage() or node.parent is self.root:
                continue
            if node.kind.startswith(TOUCHED):
                is_creature = any(map(_is_creature, node.lineage()))
                is_solid = node.kind.startswith(BODIES) and bool(node.get("collisionlayer") & mask)
                name = node.actor.name if node.actor and _IS_PLAIN.search(node.name) else node.name
                found.append(Thing(node, name, is_solid, is_creature, self._likeness(node)))
            elif node.kind.startswith("TileMap") and node.source:
                layers = self.safely(lambda node=node: self.tiles_of(node).collision_layers())
                found += [
                    Thing(node, node.name, bool(one & mask), False, (node, one), one) for one in self.items_of(layers)
                ]
        return found

    def _likeness(self, node: TreeNode) -> Hashable:
        """Its setting-up and that of the nodes above it in its own scene, apart from where they are."""
        parts = []
        for one in node.lineage():
            values = one.fields | {
                key: value for key, value in one.properties.items() if key.startswith(("metadata", "collision"))
            }
            plain = [(name, value) for name, value in values.items() if isinstance(value, bool | int | str)]
            outside = [value for value in values.values() if isinstance(value, Instance) and not _is_near(value, one)]
            targets = [
                (target.holder if not _is_near(target.holder, one) else None, target.function)
                for some in one.listeners.values()
                for target, _ in some
                if isinstance(target, Bound)
            ]
            name = re.sub(r"[\d@_ ]+", "", one.name) if one.script or targets else ""
            parts.append((one.kind, name, one.script, *one.groups, *plain, *outside, *targets))
            if one.actor in (None, one) or (one.source and one.source.scene):
                return tuple(parts)
        return node

    def middle_of(self, thing: Any) -> Vector:
        return self.place_of(next(iter(thing.holder.shapes), thing.holder))

    def pose_of(self, thing: Any) -> tuple[Vector, Hashable] | None:
        self.fuel.burn(5)
        node = thing.holder
        shapes = [one for one in node.shapes if not one.get("disabled")] if thing.part is None else [node]
        is_off = any(one.get("processmode") == DISABLED for one in node.lineage())
        is_off |= thing.part is not None and not (node.get("enabled") and node.get("collisionenabled"))
        has_layers = node.get("collisionlayer") if thing.is_solid else node.get("monitoring") or node.get("monitorable")
        is_hidden = (
            not thing.is_solid
            and node.source
            and node.source.is_visible
            and not self.call_method(node, "is_visible_in_tree", [])
        )
        if not (node.is_inside and shapes and has_layers) or is_off or is_hidden:
            return None
        world = shapes[0].world
        return self.upright(world.origin), tuple(round(part, 3) for axis in world.basis for part in axis)

    def touch(self, thing: Any, *, is_leaving: bool = False) -> None:
        node = thing.holder
        if not node.is_inside or (thing.part is None and all(one.get("disabled") for one in node.shapes)):
            return
        self.touching[node] = node.get("collisionlayer") if thing.part is None else thing.part
        pairs = [
            (area, other)
            for area in (node, *self.own_areas())
            for other in self.items_of(self.safely(self.overlapping, area))
        ]
        if is_leaving:
            del self.touching[node]
        for area, other in pairs:
            word = "area" if other.kind.startswith("Area") else "body"
            self.emit(area, f"{word}exited" if is_leaving else f"{word}entered", other)
            if not is_leaving:
                self.emit(area, f"{word}shapeentered", UNKNOWN, other, 0, 0)


def _is_creature(node: TreeNode) -> bool:
    """A CharacterBody that senses nothing and has no velocity is a platform."""
    if not (node.source and node.source.moves_itself):
        return False
    is_driven = "velocity" in node.properties and not has_word(node.name, PLATFORMS)
    return not node.kind.startswith("Character") or is_driven or any(one.kind.startswith("Area") for one in node.walk())


def _is_near(holder: Any, node: TreeNode) -> bool:
    """Whether it is a part of the same actor."""
    return isinstance(holder, TreeNode) and (
        node in holder.lineage() or (holder.actor is node.actor is not None and holder in node.lineage())
    )
