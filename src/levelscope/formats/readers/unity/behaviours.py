"""A scene's scripts, with their sources and their serialized fields, and the most that each could do."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from levelscope.formats.readers.unity.hierarchy import GameObject, Hierarchy
from levelscope.formats.readers.unity.objects import Reference, UnityObject, references_in
from levelscope.formats.readers.unity.project import Project, UnreadableError
from levelscope.formats.readers.unity.solids import PROBUILDER
from levelscope.formats.text import read_text
from levelscope.formats.understand.vocabulary import FLOORS, WAYPOINTS, has_word
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_SENDS = re.compile(r"\w\.(?:transform\.)?(?:position|localPosition)\s*=[^=]|LoadScene|LoadLevel|[Tt]eleport|\.Warp\(")
_THROWS = re.compile(r"velocity|force|jump|bounce|launch|gravity|\.Move|SetParent|\.parent\s*=", re.IGNORECASE)
_REMOVES = re.compile(r"Destroy|SetActive|\.enabled\s*=|isTrigger|SetTile|IgnoreCollision")
_BUILDS = re.compile(r"SetTile|CreatePrimitive|sharedMesh\s*=|AddComponent<\w*Collider|\.Additive")
_GLIDES = re.compile(r"MoveTowards|Lerp")
_SPAWNED = (".prefab", ".asset")
_DYNAMIC = 0  # A Rigidbody2D's body type.


@dataclass(eq=False)
class Script:
    """A MonoBehaviour. One from a package has no path, and its source is then empty."""

    holder: GameObject
    component: UnityObject
    path: Path | None
    source: str  # Without its comments.

    @property
    def name(self) -> str:
        return self.path.stem if self.path else ""

    @property
    def told(self) -> str:
        return f"the script {self.path.name}" if self.path else "a script that is not in the project"

    @cached_property
    def fields(self) -> dict[str, Any]:
        """Its own serialized fields."""
        common = ("m_GameObject", "m_Script", "m_Enabled", "m_Name", "m_ObjectHideFlags", "m_Editor", "m_Prefab")
        return {name: value for name, value in self.component.fields.items() if not name.startswith(common)}

    @cached_property
    def strings(self) -> set[str]:
        return set(re.findall(r'"([^"\n]+)"', self.source))

    @property
    def carries(self) -> Literal["", "air", "anywhere"]:
        """Where it may take a player. Only its own class is looked at, so one with another base may do anything."""
        if _SENDS.search(self.source) or not re.search(r":\s*MonoBehaviour\b", self.source):
            return "anywhere"
        return "air" if _THROWS.search(self.source) else ""


def scripts_of(hierarchy: Hierarchy, project: Project) -> dict[GameObject, list[Script]]:
    """Also those that are off, since another may switch them on. ProBuilder's do nothing in the game."""
    found = defaultdict[GameObject, list[Script]](list)
    for one in hierarchy.objects:
        for component in (part for part in one.components if part.kind == "MonoBehaviour"):
            guid, source = (component.get("m_Script") or Reference()).guid, ""
            if guid == PROBUILDER or component.fields.keys() & {"m_Shape", "m_PolyEditMode"}:
                continue
            path = project.path_of(guid)
            with suppress(UnreadableError):
                source = project.load(path, _source_in) if path and path.suffix == ".cs" else ""
            found[one].append(Script(one, component, path, source))
    return found


def _source_in(path: Path) -> str:
    return _COMMENT.sub(lambda found: found[1] or " ", read_text(path))


def is_loose(one: GameObject) -> bool:
    """Whether the physics moves it."""
    solid, flat = one.first("Rigidbody"), one.first("Rigidbody2D")
    return bool((solid and not solid.number("m_IsKinematic")) or (flat and flat.number("m_BodyType") == _DYNAMIC))


class Behaviours:
    """A script may move or remove its own object, those that its fields refer to, and those that its source names."""

    def __init__(
        self, hierarchy: Hierarchy, project: Project, scripts: dict[GameObject, list[Script]], player: GameObject | None
    ) -> None:
        self._hierarchy, self._project, self.scripts = hierarchy, project, scripts
        self._players = set(player.walk()) if player else set()
        self.all = [script for some in scripts.values() for script in some]
        self.paths: dict[GameObject, Array] = {}  # The offsets that an object runs through by itself.
        self.waypoints: set[GameObject] = set()
        self.unread: dict[GameObject, str] = {}  # What else may move it or take it away.
        self.carries: dict[GameObject, Literal["", "air", "anywhere"]] = {}  # Where touching it may take a player.
        self.noticed: set[GameObject] = set()  # Those whose name or tag some script spells out.
        self._named, self._tagged = defaultdict[str, list[GameObject]](list), defaultdict[str, list[GameObject]](list)
        for one in hierarchy.objects:
            self._named[one.name].append(one)
            self._tagged[one.tag].append(one)
            self._add_components(one)
        for script in self.all:
            self._add_script(script)

    def referred_to(self, script: Script, value: Any) -> list[GameObject]:
        found = (self._hierarchy.holder_of(script.component.target(one)) for one in references_in(value))
        return [one for one in found if one and one not in self._players]

    @cached_property
    def builders(self) -> list[Script]:
        """Those that may add solids as the game runs. A prefab that a field names is looked into."""

        def may_be_solid(guid: str) -> bool:
            try:
                stored = self._hierarchy.stored_in(path := self._project.asset(guid, "prefab"))
            except UnreadableError:
                return False
            kinds = ("Collider", "Collider2D", "PrefabInstance")
            return path.suffix == ".asset" or any(one.kind.endswith(kinds) for one in stored.values())

        def spawns(script: Script) -> bool:
            guids = {one.guid for one in references_in(script.fields)}
            prefabs = [one for one in guids if (path := self._project.path_of(one)) and path.suffix in _SPAWNED]
            return not prefabs or any(map(may_be_solid, sorted(prefabs)))

        return [one for one in self.all if _BUILDS.search(one.source) or ("Instantiate" in one.source and spawns(one))]

    def _add_components(self, one: GameObject) -> None:
        if one.first("Animator", "Animation"):
            self.unread[one] = "the animation"
        elif is_loose(one):
            self.unread[one] = "the Rigidbody"
        if one.first("AreaEffector2D", "PointEffector2D", "BuoyancyEffector2D", "SurfaceEffector2D", "OffMeshLink"):
            self.unread[one], self.carries[one] = "the effector or link", "air"

    def _add_script(self, script: Script) -> None:
        holder = script.holder
        if not self._follow_waypoints(script) and holder not in self._players:
            self.unread[holder] = script.told
            self._may_carry(holder, script)
        of_another = f"{script.told} of {holder.name}, which works"
        for other in self.referred_to(script, script.fields):
            if other not in self.waypoints and other not in self.paths:
                self.unread.setdefault(other, of_another)
        for other in self._spelt_out(script):
            self.noticed.add(other)
            if other.name in script.strings or (_REMOVES.search(script.source) and not has_word(other.tag, FLOORS)):
                self.unread.setdefault(other, of_another)
            if holder in self._players and any(one.number("m_IsTrigger") for one in other.components):
                self.unread.setdefault(other, of_another)
                self._may_carry(other, script)

    def _may_carry(self, one: GameObject, script: Script) -> None:
        if self.carries.get(one) != "anywhere" and script.carries:
            self.carries[one] = script.carries

    def _spelt_out(self, script: Script) -> Iterator[GameObject]:
        for text in sorted(script.strings):
            yield from (one for one in (*self._named[text], *self._tagged[text]) if one not in self._players)

    def _follow_waypoints(self, script: Script) -> bool:
        """A script that glides along a list of points is taken to run through them."""
        if not _GLIDES.search(script.source) or re.search(r"Input\.", script.source):
            return False
        listed = [value for name, value in script.fields.items() if has_word(name, WAYPOINTS)]
        points = [one for one in self.referred_to(script, listed) if not one.enabled("Collider", "Collider2D")]
        others = [one for one in self.referred_to(script, script.fields) if one not in points]
        mover = next((one for one in others if one.enabled("Collider", "Collider2D")), script.holder)
        if len(points) < 2 or any(mover in point.lineage() for point in points):
            return False
        self.waypoints |= set(points)
        self.paths[mover] = np.array([point.world[:3, 3] for point in points]) - mover.world[:3, 3]
        return True
