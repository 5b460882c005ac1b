"""What moves in a Godot scene: the paths that are known, and the tracks and scripts that are not followed."""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np

from levelscope.formats.readers.godot.placing import Placing
from levelscope.formats.readers.godot.project import Project, SceneNode
from levelscope.formats.readers.godot.resources import External, NodePath, Resource
from levelscope.formats.readers.godot.solids import curve_points
from levelscope.runtime.arrays import Array

_CHANGES_A_SOLID = re.compile("position|rotation|transform|quaternion|scale|size|abled|collision|shape|polygon|process")
_NAMED_NODE = re.compile(r'(?:[$%]|get_node\w*(?:<\w+>)?\(\s*\^?)"?([\w/.%]+)', re.IGNORECASE)
_SENDS = re.compile(
    r"\w\.(?:global_?)?(?:position|transform)[\w.]{0,40} {0,9}=[^=]|change_?scene|teleport", re.IGNORECASE
)
_ACTS = re.compile(
    r"(position|rotation|transform|basis|scale|size|abled|layer|mask|shape|polygon|mode|progress|velocity)"
    r"[\w.]{0,40} {0,9}[-+*/]?=[^=]|free|play|tween|move|rotate|translate|cell|clear|child|parent|scene|impulse"
    r"|\bset|call|emit|\b(?:body|area|other)\.\w+\(",
    re.IGNORECASE,
)
_THROWS = re.compile(r"velocity|impulse|force|jump|bounce|launch|gravity", re.IGNORECASE)


class Motions:
    def __init__(self, nodes: list[SceneNode], project: Project, placing: Placing) -> None:
        self._project, self._local, self._world, self._is_flat = project, placing.local, placing.world, placing.is_flat
        self.paths: dict[SceneNode, Array] = {}  # The offsets that a node runs through by itself.
        self.unread: dict[SceneNode, str] = {}  # What else may move it or take it away.
        self.carries: dict[SceneNode, Literal["air", "anywhere"]] = {}  # Where its script may take a player.
        for node in nodes:
            self._find_paths(node)
        for node in nodes:
            if node.type.startswith("RemoteTransform"):
                self._follow_remote(node)
            if node.get("script"):
                self._find_script(node)

    def add_learned(self, paths: dict[SceneNode, Array]) -> None:
        """The paths that trials saw, for the solids whose travel the file does not state."""
        for node, path in paths.items():
            above: SceneNode | None = node
            while above and above not in self.paths:
                above = above.parent
            if above is None:
                self.paths[node] = path

    def _find_paths(self, node: SceneNode) -> None:
        if (
            node.type.startswith("PathFollow")
            and node.parent
            and (curve := self._project.resource(node.parent.get("curve")))
        ):
            self._add_path(node, curve_points(curve, 2 if self._is_flat else 3))
        if node.type == "AnimationPlayer" and (base := node.find(node.get("root_node", ".."))):
            for name, animation in self._animations(node):
                self._add_tracks(base, name, animation, is_playing=node.get("autoplay") == name)

    def _animations(self, player: SceneNode) -> Iterator[tuple[str, Resource]]:
        listed = {name[10:]: one for name, one in player.properties.items() if name.startswith("libraries/")}
        for prefix, library in (player.get("libraries", {}) | listed).items():
            is_readable = not isinstance(library, External) or library.path.endswith("res")
            found = self._project.resource(library) if is_readable else None
            for name, value in found.get("_data", {}).items() if found else ():
                if name != "RESET" and (animation := self._project.resource(value)):
                    yield f"{prefix}/{name}".lstrip("/"), animation

    def _add_tracks(self, base: SceneNode, name: str, animation: Resource, *, is_playing: bool) -> None:
        for key, path in animation.properties.items():
            if not (
                key.endswith("/path") and animation.get(key[:-4] + "enabled", True) and (target := base.find(path))
            ):
                continue
            kind, keys, what = (
                animation.get(key[:-4] + "type"),
                animation.get(key[:-4] + "keys"),
                path.partition(":")[2],
            )
            is_value, is_first = is_playing and kind == "value" and keys["values"], target not in self.paths
            if is_playing and is_first and kind == "position_3d":
                self._add_path(target, keys.reshape(-1, 5)[:, 2:])
            elif is_value and is_first and what in ("position", "transform"):
                self._add_path(target, np.array(keys["values"])[:, -2 if self._is_flat else -3 :])
            elif is_value and is_first and re.fullmatch("position:[xyz]", what):
                places = np.tile(self._local(target)[:3, 3][:: 2 if self._is_flat else 1], (len(keys["values"]), 1))
                places[:, "xyz".index(what[-1])] = keys["values"]
                self._add_path(target, places)
            elif kind.endswith("_3d") or kind == "method" or _CHANGES_A_SOLID.search(what):
                self.unread[target.parent if target.type.startswith("Collision") and target.parent else target] = (
                    f"the animation {name}"
                )

    def _add_path(self, node: SceneNode, places: Array) -> None:
        above = self._world(node) @ np.linalg.inv(self._local(node))
        places = np.insert(places, 1, 0, axis=-1) if self._is_flat else places
        self.paths[node] = (places - self._local(node)[:3, 3]) @ above[:3, :3].T

    def _follow_remote(self, remote: SceneNode) -> None:
        """It puts its target where it is itself."""
        target, carrier = remote.find(remote.get("remote_path", ".")), remote
        while carrier not in self.paths and carrier not in self.unread and carrier.parent:
            carrier = carrier.parent
        if target is None or target is remote or not remote.get("update_position", True):
            return
        if carrier in self.paths and remote.get("use_global_coordinates", True):
            self.paths[target] = self.paths[carrier] + self._world(remote)[:3, 3] - self._world(target)[:3, 3]
        else:
            self.unread[target] = f"the {remote.name} that steers it"

    def _find_script(self, node: SceneNode) -> None:
        """A script may move what is under its node, unless that is the whole level, and the nodes that it names."""
        script, text = node.get("script"), self._project.source_of(node.get("script"))
        name = f"the script {script.path.rpartition('/')[2]}" if isinstance(script, External) else "the built-in script"
        if text is not None and not self._may_act(text):
            return
        paths = [value for value in node.properties.values() if isinstance(value, NodePath)]
        for named in filter(None, map(node.find, (*paths, *_NAMED_NODE.findall(text or "")))):
            if named.parent and not (node.parent and named in node.walk()):
                self.unread.setdefault(named, f"{name} of {node.name}, which works")
        if node.parent and node not in self.paths:
            self.unread[node] = name
        if text is not None and _SENDS.search(text):
            self.carries[node] = "anywhere"
        elif text is None or _THROWS.search(text):
            self.carries[node] = "air"

    def _may_act(self, text: str) -> bool:
        """Whether a script, or one that it builds on, has any word with which to move or remove something."""
        base = re.search(r"\bextends\s+(\S+)|\bclass\s+\w+\s*:\s*(\w+)", text)
        name = base[1] or base[2] if base else ""
        return bool(_ACTS.search(text)) or not name.isidentifier() or name in self._project.classes
