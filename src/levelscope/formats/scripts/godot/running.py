"""A Godot level, running: its nodes' life cycle, its frames, and which areas overlap."""

from abc import ABC
from itertools import pairwise
from typing import Any

from levelscope.formats.readers.godot.project import ALWAYS, BODIES, PAUSABLE, WHEN_PAUSED, Project, SceneNode
from levelscope.formats.scripts.game import ZERO, Event
from levelscope.formats.scripts.godot.loading import Loader
from levelscope.formats.scripts.godot.tree import TOUCHED, TreeNode, is_kind
from levelscope.formats.scripts.values import (
    Bound,
    BudgetError,
    Instance,
    Vector,
)
from levelscope.formats.understand.vocabulary import BEGINNINGS, PROJECTILES, has_word

_CALLBACKS = ("_physicsprocess", "_process", "_input", "_unhandledkeyinput", "_unhandledinput")
_USUAL_KEYS = {"ui_right": [4194321], "ui_left": [4194319], "ui_up": [4194320], "ui_down": [4194322], "ui_accept": [32]}
_MOST_DEEP = 200  # nodes


class RunningTree(Loader, ABC):
    """`level` is the scene's tree, and `player` the node of it that is played."""

    player: TreeNode | None

    def __init__(self, project: Project, level: SceneNode, player: SceneNode | None, *, is_flat: bool):
        super().__init__(project)
        self.is_flat, self.half_sizes, self.level_path = is_flat, ZERO, level.scene
        self._level_source, self._player_source, self.player = level, player, None
        rate = project.settings.get("physics/common/physics_ticks_per_second", 60)
        self.tick_seconds = self.frame_seconds = 1 / min(max(rate, 10), 240)
        self.root, self.stage = TreeNode("Window", "root"), TreeNode(f"StaticBody{2 if is_flat else 3}D", "Ground")
        self.scene_tree, self._input = Instance("SceneTree", root=self.root), Instance("Input")
        self.clocks: dict[Instance, Any] = {}
        self.touching: dict[TreeNode, int] = {}  # Each with its collision layers.
        self._autoloads: dict[str, TreeNode] = {}
        self._listening: dict[str, list[TreeNode]] = {name: [] for name in (*_CALLBACKS, "remote")}
        self._deferred: list[Bound] = []
        own = {name[6:]: _keys_of(value) for name, value in project.settings.items() if name.startswith("input/")}
        self.actions = dict.fromkeys((*(name for name in own if not name.startswith("ui_")), *_USUAL_KEYS))
        keys = _USUAL_KEYS | own
        for action in self.actions:
            sharers = (tuple(one for one in keys if key in keys[one]) for key in keys[action])
            self.on_one_key[action] = max(sharers, key=len, default=(action,))

    def start(self) -> None:
        for name, path in self.project.settings.items():
            if name.startswith("autoload/") and isinstance(node := self.safely(self._autoload, path), TreeNode):
                node.name = name.removeprefix("autoload/")
                self._autoloads[node.name] = node
        level = self.scene_tree.properties["currentscene"] = self.build(self._level_source)
        self.player = next((one for one in level.walk() if one.source is self._player_source), None)
        self.root.is_inside, self.root.children = True, [*self._autoloads.values(), level]
        for node in self.root.children:
            node.parent = self.root
        for stage in (self._enter, self._ready):
            for node in list(self.root.children):
                self.fuel.refill()
                stage(node)
        self._flush()
        self.wake([self.player] if self.player else [])
        self.announce("", is_pressed=False)  # It shows which inputs are listened for, and presses nothing.

    def _autoload(self, path: str) -> Any:
        loaded = self.load(path.lstrip("*"))
        return self.call_method(loaded, "instantiate" if isinstance(loaded, Instance) else "new", [])

    # The tree

    def add_child(self, parent: TreeNode, child: TreeNode) -> None:
        above = list(parent.lineage())
        if child.parent or child in above or child.is_freed:
            return
        if len(above) > _MOST_DEEP:
            raise BudgetError(f"its scripts nest nodes more than {_MOST_DEEP} deep")
        child.parent = parent
        parent.children.append(child)
        if parent.is_inside:
            self._enter(child)
            self._ready(child)
            if is_kind(child.kind, "Control") or child.kind == "CanvasLayer":
                self.show(child)
            elif (
                child.source
                and child.source.scene
                and parent.actor is None
                and any(one.kind.startswith("TileMap") for one in child.walk())
            ):
                self.note(Event("scene", child.source.scene))  # Some games swap levels under one main scene.
            elif child.kind.startswith(BODIES) and not has_word(child.name, PROJECTILES):
                self.note(Event("spawned", child.name))

    def show(self, panel: TreeNode) -> None:
        for text in (
            panel.name,
            *(one.get("text") for one in panel.walk() if one.kind.endswith("Label") and one.get("visible")),
        ):
            if isinstance(text, str) and text:
                self.note(Event("shown", text[:60]))

    def _enter(self, top: TreeNode) -> None:
        for node in list(top.walk()):
            self.fuel.burn(1)
            node.is_inside, node.actor = (
                True,
                (node.parent and node.parent.actor) or (node if self._is_actor(node) else None),
            )
            for name in _CALLBACKS:
                if node.script and name in node.script.functions and node not in self._listening[name]:
                    self._listening[name].append(node)
            if node.kind.startswith("RemoteTransform"):
                self._listening["remote"].append(node)
            self.send(node, "_entertree")

    def _is_actor(self, node: TreeNode) -> bool:
        if node.parent is self.root or node.kind.startswith(TOUCHED):
            return node.parent is not self.root
        if not (node.script or (node.source and node.source.scene)):
            return False
        parts = list(node.walk())
        is_world = any(one is self.player or one.kind.startswith(("TileMap", "GridMap")) for one in parts)
        return not is_world and any(one.kind.startswith(TOUCHED) for one in parts)

    def _ready(self, node: TreeNode) -> None:
        for child in list(node.children):
            self._ready(child)
        if node.is_ready:
            return
        node.is_ready = True
        if node.kind == "Timer" and node.get("autostart"):
            self.call_method(node, "start", [])
        elif isinstance(name := node.properties.get("autoplay"), str) and name:
            self.call_method(node, "play", [name])
        elif node.kind.startswith("VisibleOnScreen"):  # All that the player comes near is on the screen.
            self.defer(Bound(node, "emit_signal", ("screen_entered",)))
        self.initialise(node, is_late=True)
        self.send(node, "_ready")
        self.emit(node, "ready")

    def remove(self, top: TreeNode) -> None:
        nodes, parent = list(top.walk()), top.parent
        self.fuel.burn(len(nodes))
        for node in reversed(nodes) if top.is_inside else ():
            self.send(node, "_exittree")
            self.emit(node, "treeexiting")
        if parent and top.parent:
            self.emit(parent, "childexitingtree", top)
            parent.children = [one for one in parent.children if one is not top]
        top.parent = None
        for node in nodes:
            node.is_inside = False
            self.emit(node, "treeexited")

    def free(self, top: TreeNode) -> None:
        self.remove(top)
        for node in top.walk():
            node.is_freed = True
            self.clocks.pop(node, None)

    def find(self, node: TreeNode, path: str) -> TreeNode | None:
        self.fuel.burn(50 if "%" in path else len(path) // 8)
        return node.find(path)

    def in_group(self, group: str) -> list[TreeNode]:
        nodes = list(self.root.walk())
        self.fuel.burn(len(nodes) // 4)
        return [node for node in nodes if group in node.groups]

    def get_path(self, holder: Any, path: str) -> Any:
        for name in path.split(":")[:4]:
            holder = self.member(holder, name)
        return holder

    def set_path(self, holder: Any, path: str, value: Any) -> None:
        """`path` is as `position:x`."""
        name, _, part = path.partition(":")
        changed = self.set_item(self.member(holder, name), part, value) if part else value
        if changed is not None:
            self.set_item(holder, name, changed)

    # Frames

    def defer(self, call: Bound) -> None:
        self._deferred.append(call)

    def stop(self, holder: Instance) -> None:
        self.clocks.pop(holder, None)
        holder.properties |= {"timeleft": 0.0, "playing": False, "currentanimation": ""}

    def _flush(self) -> None:
        while self._deferred:
            waiting, self._deferred = self._deferred, []
            for call in waiting:
                self.fuel.burn(1)
                self.call(call, [])

    def _runs(self, node: TreeNode | None) -> bool:
        if node is None:
            return True
        if not node.is_inside or (node.actor and node.actor not in self.busy):
            return False
        mode = next((mode for one in node.lineage() if (mode := one.properties.get("processmode"))), PAUSABLE)
        return mode == ALWAYS or mode == (WHEN_PAUSED if self.scene_tree.properties.get("paused") is True else PAUSABLE)

    def _broadcast(self, callback: str, argument: Any) -> None:
        self.fuel.burn(len(self._listening[callback]) // 8)
        for node in list(self._listening[callback]):
            if self._runs(node) and not node.properties.get(f"{callback} is off"):
                self.send(node, callback, argument)

    def run(self, seconds: float) -> None:
        self.frame_seconds = seconds
        self.emit(self.scene_tree, "physicsframe")
        self._broadcast("_physicsprocess", seconds)
        self._flush()
        self.emit(self.scene_tree, "processframe")
        self._broadcast("_process", seconds)
        self.fuel.burn(len(self.clocks) // 8)
        for holder, clock in list(self.clocks.items()):
            if self._runs(clock.node) and holder in self.clocks and self.clocks[holder] is clock:
                self.fuel.burn(1)
                self.safely(clock.advance, self, seconds)
        for remote in self._listening["remote"]:
            if self._runs(remote) and remote.properties.get("updateposition", True):
                self.safely(self._steer, remote)
        self._flush()

    def _steer(self, remote: TreeNode) -> None:
        if (target := remote.find(remote.properties["remotepath"])) and not target.kind.startswith("Camera"):
            target.move_to(remote.world.origin)

    def announce(self, action: str, *, is_pressed: bool) -> None:
        kind = "InputEventMouseButton" if action.startswith("mousebutton") else "InputEventKey"
        codes = dict.fromkeys(("action", "keycode", "physicalkeycode", "buttonindex"), action)
        for callback in _CALLBACKS[2:]:
            self._broadcast(callback, Instance(kind, pressed=is_pressed, **codes))

    def find_inputs(self) -> None:
        for nameless in ("", "mousebutton"):
            self.announce(nameless, is_pressed=True)

    def unpause(self) -> None:
        for node in list(self.root.walk()):
            if node.kind.endswith("Button") and has_word(f"{node.name} {node.get('text')}", BEGINNINGS):
                self.emit(node, "pressed")
        self.scene_tree.properties["paused"] = False

    # The player, and what it touches

    def upright(self, vector: Vector) -> Vector:
        return Vector((vector[0], -vector[1], 0.0) if self.is_flat else vector)

    def as_own(self, vector: Vector) -> Vector:
        return Vector(self.upright(vector)[: 2 if self.is_flat else 3])

    def place_of(self, holder: Any) -> Vector:
        return self.upright(holder.world.origin)

    def put_player(self, place: Vector) -> None:
        assert self.player is not None
        self.safely(self.player.move_to, self.upright(place))

    def player_velocity(self) -> Vector:
        assert self.player is not None
        return self.upright(self.player.properties.get("velocity", ZERO))

    def actor_of(self, holder: Instance) -> Instance | None:
        return holder.actor if isinstance(holder, TreeNode) else None

    def _senses(self, area: TreeNode, layers: int) -> bool:
        shapes = area.shapes
        is_on = area.is_inside and area.get("monitoring") and not all(one.get("disabled") for one in shapes)
        return bool(area.kind.startswith("Area") and is_on and area.get("collisionmask") & layers)

    def own_areas(self) -> list[TreeNode]:
        nodes = self.player.walk() if self.player else ()
        return [
            one
            for one in nodes
            if one.kind.startswith("Area") and not all(shape.get("disabled") for shape in one.shapes)
        ]

    def overlapping(self, area: TreeNode) -> list[TreeNode]:
        if area in self.touching and self.player:
            others = {one: one.get("collisionlayer") for one in (self.player, *self.own_areas())}
        else:
            others = self.touching if area in self.own_areas() else {}
        return [
            one
            for one, layers in others.items()
            if one.is_inside and one.get("monitorable") and self._senses(area, layers)
        ]


def _keys_of(action: Any) -> list[int]:
    """The codes of an action's keys. The project's settings have each event as a list of names and values."""
    events = action.get("events", ()) if isinstance(action, dict) else ()
    pairs = (pair for event in events if isinstance(event, list) for pair in pairwise(event))
    return [code for name, code in pairs if isinstance(name, str) and name.endswith("keycode") and code]
