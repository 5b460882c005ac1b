"""A Unity scene or prefab as a Level, in three dimensions or in two. The body is the player's collider."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from levelscope.formats.building import build_level, require_triangle_count
from levelscope.formats.nodes import Node
from levelscope.formats.readers.unity import pathos
from levelscope.formats.readers.unity.behaviours import Behaviours, scripts_of
from levelscope.formats.readers.unity.binary import is_binary
from levelscope.formats.readers.unity.hierarchy import GameObject, Hierarchy
from levelscope.formats.readers.unity.learning import Trials
from levelscope.formats.readers.unity.objects import UnityObject, bytes_of
from levelscope.formats.readers.unity.outlines import Outlines, is_merged
from levelscope.formats.readers.unity.player import WALKERS, Gait, find_player
from levelscope.formats.readers.unity.project import Project, UnreadableError, is_project, reading_unity, stored_objects
from levelscope.formats.readers.unity.roles import Roles
from levelscope.formats.readers.unity.solids import COLLIDERS, NOTHING, Solids
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import FOLDER, Format, first_bytes
from levelscope.formats.scripts.body_trials import Movement
from levelscope.formats.scripts.trials import learned_body
from levelscope.formats.settings.markup import Markup
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.view import PLATFORMER, SIDE_BODY, Signs, flat_level, without_ground
from levelscope.formats.understand.vocabulary import (
    DROPS_THROUGH,
    MONSTERS,
    OUTSIDE_PLAY,
    PICKUPS,
    has_word,
    role_in,
    tags_in_name,
)
from levelscope.model.axes import LEFT_HANDED
from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import END, START, is_role
from levelscope.model.shapes import boxes, placed
from levelscope.model.understanding import Doubt, Source
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import setting
from levelscope.runtime.wording import tallied

_MIRRORED = np.diag([1.0, 1.0, -1.0, 1.0])
_ONTO_THE_MAP = np.array([[1.0, 0, 0], [0, 0, 0], [0, -1, 0]])
_NAVIGATION_STATIC = 8


def read(path: Path, options: ReadOptions) -> Level:
    project = Project(path)
    file = _scenes_of(project)[(options.entry or 1) - 1] if path.is_dir() else path
    if file.suffix.lower() == ".unity" and is_binary(first_bytes(file, 20)):
        raise InputError(
            f"{file.name if path.is_dir() else 'it'} is saved in binary; in Unity, set Project Settings > Editor > "
            "Asset Serialization to Force Text, and save it again"
        )
    with reading_unity():
        level = _Scene(Hierarchy(stored_objects(file), project), project, options.markup).level(file)
    entry = entries(path)[(options.entry or 1) - 1]
    return replace(level, entry=entry or level.entry, files=tuple(dict.fromkeys([file, *project.files])))


def entries(path: Path) -> list[str]:
    return [scene.stem for scene in _scenes_of(Project(path))] if path.is_dir() else [""]


def levels_in(folder: Path) -> list[Path]:
    """The scenes that are not named as menus. If some have a player, only those."""
    project = Project(folder)

    def has_player(scene: Path) -> bool:
        try:
            with reading_unity():
                hierarchy = Hierarchy(stored_objects(scene), project)
                return find_player(hierarchy.objects, scripts_of(hierarchy, project)) is not None
        except InputError:
            return True  # Opening it will say what is wrong.

    scenes = [scene for scene in _scenes_of(project) if not has_word(scene.stem, OUTSIDE_PLAY)]
    return list(filter(has_player, scenes)) or scenes


def _scenes_of(project: Project) -> list[Path]:
    """Menus come last, so that the folder opens on a level."""
    with reading_unity():
        scenes = sorted(project.scenes(), key=lambda scene: has_word(scene.stem, OUTSIDE_PLAY))
    if not scenes:
        raise InputError("the project has no scenes")
    return scenes


class _Scene:
    def __init__(self, hierarchy: Hierarchy, project: Project, markup: Markup) -> None:
        self._hierarchy, self._project, self._markup, self._ledger = hierarchy, project, markup, Ledger(markup)
        self._solids, self._outlines = Solids(hierarchy, project), Outlines(project)
        scripts = scripts_of(hierarchy, project)
        self._player = find_player(hierarchy.objects, scripts)
        self._behaviours = Behaviours(hierarchy, project, scripts, self._player)
        self._players = [one for one in self._player.walk() if one.is_active] if self._player else []
        self._is_flat = self._has_flat_physics()
        self._nodes: dict[GameObject, Node] = {}
        self._roles = Roles(self._behaviours, project.settings("TagManager").get("layers") or [], self._nodes)
        self._marked = dict(pathos.entities(self._behaviours.all, hierarchy))
        self._met: dict[GameObject, tuple[Array, str]] = {}  # As for `Trials.run`.
        self._left_out: list[str] = []
        self._triangle_count, self._has_colliders = 0, False
        self._trees: dict[str, tuple[str, Array, list[Array]]] = {}
        self._size = self._player_bounds()
        self._solid_to, self._noticing = self._layers_met()
        self._signs = self._view_signs()
        self._is_side = self._is_flat and self._signs.is_side(markup)
        self._wall_height = 3 * (1 if self._size is None else float(np.ptp(self._size[:, 0])))

    def level(self, file: Path) -> Level:
        roots = self._nodes_of(self._hierarchy.roots)
        trials = self._trials(file)
        body = self._body(trials.movement if trials else None)
        self._roles.settle([one for one, (_, kind) in self._met.items() if kind == "trigger"], self._ledger)
        self._doubt_builders()
        self._ledger.may_drop_through = any(DROPS_THROUGH.search(one.source) for one in self._behaviours.all)
        is_bare = not self._has_colliders and (self._is_flat or all(root.bounds is None for root in roots))
        if is_bare:
            roots.append(self._stand_in())
        remarks = [f"These are left out: {tallied(self._left_out, 5)}."] if self._left_out else []
        remarks += trials.remarks if trials else []
        if self._is_flat:
            shapes = [shape for root in roots if (shape := root.shape()) is not None]
            low, high = bounds_of(np.concatenate(shapes)) + np.array([[-0.5], [0.5]])
            low[1], high[1] = -1, 0
            roots.append(Node("floor", boxes(low[None], high[None]), traits={"ground", "solid", "floor"}))
            physics = replace(PLATFORMER, jump="stated", depth=body.height / (2 * body.radius))
            above = Body(4 * body.radius, body.radius, step=body.radius, speed=body.speed, physics=physics)
            level = flat_level(replace(UNITY, body=above), roots, self._ledger, self._signs, (1, -1), (), body)
        else:
            if self._has_colliders:
                for root in roots:
                    root.traits.add("twinned")
            elif not is_bare:
                remarks.append("The scene has no colliders, so its visible meshes are walked on.")
            level = build_level(replace(UNITY, body=body), roots, self._markup, LEFT_HANDED, self._ledger)
            level = _unburied(level) if self._player and self._player.first("NavMeshAgent") else level
        if is_bare:
            why = "nothing in it is solid" + (" until its scripts build it" if self._behaviours.builders else "")
            level = without_ground(level, why, "Save a scene that has its walls and floors, with their colliders")
        return replace(level, remarks=(*level.remarks, *remarks))

    def _trials(self, file: Path) -> Trials | None:
        """An agent on a NavMesh is steered by nobody, so it has none."""
        player = self._player
        if player is None or self._size is None or player.first("NavMeshAgent") or not self._behaviours.all:
            return None
        trials = Trials(self._hierarchy, self._project, player, self._inward(np.eye(3)).T, is_flat=self._is_flat)
        trials.run(file, self._behaviours, self._size, self._met)
        trials.apply(self._nodes, self._ledger, self._feet(player))
        return trials

    def _stand_in(self) -> Node:
        """A level that is built as the game runs gets a slab under its player, so that it can be opened."""
        if self._size is None:
            lost = f"; it needs {tallied(self._left_out, 3)}" if self._left_out else ""
            raise InputError(f"it has no solid colliders, meshes or player, so there is no level in it{lost}")
        size = np.ptp(self._size, axis=0)
        low, high = self._size + np.outer((-2, 2), size * (1, 0, not self._is_side))
        under = size * ((0, 0, 1) if self._is_side else (0, -1, 0))
        return Node("", boxes((low + under)[None], (high + under)[None]), traits={"solid", "ground"})

    def _has_flat_physics(self) -> bool:
        for some in (self._players, [one for one in self._hierarchy.objects if one.is_active]):
            flat = sum(len(one.enabled("Collider2D", "Rigidbody2D")) for one in some)
            solid = sum(len(one.enabled("Collider", "Rigidbody", *WALKERS)) for one in some)
            if flat != solid:
                return flat > solid
        return False

    def _view_signs(self) -> Signs:
        """A game that integrates its own gravity has none in its physics, so a jump counts first."""
        signs, body = Signs(), self._player and self._player.first("Rigidbody2D")
        sources = " ".join(script.source for one in self._players for script in self._behaviours.scripts[one]).lower()
        gravity = self._project.settings("Physics2DSettings").vector("m_Gravity", 0, -9.81)[1]
        if "jump" in sources:
            signs.side.append("its player's jump")
        elif not gravity or (body and (body.number("m_BodyType") or not body.number("m_GravityScale", 1))):
            signs.above.append("its lack of gravity")
        elif "moveposition" in sources or ('"vertical"' in sources and "climb" not in sources):
            signs.above.append("its player, who is steered both ways and never jumps")
        else:
            signs.side.append("its gravity")
        return signs

    def _doubt_builders(self) -> None:
        """What a script adds may bridge any gap."""
        for script in self._behaviours.builders:
            what = f"{script.told} on {script.holder.path}, which may add to the level as the game runs"
            self._ledger.doubts.append(Doubt(what, carries="air"))

    # The player

    def _colliders(self, one: GameObject) -> list[UnityObject]:
        if not self._is_flat:
            return one.enabled(*COLLIDERS, "TerrainCollider")
        body = next(filter(None, (above.first("Rigidbody2D") for above in one.lineage())), None)
        has_composite = any(above.first("CompositeCollider2D") for above in one.lineage())
        own = [part for part in one.enabled("Collider2D") if not (has_composite and is_merged(part))]
        return own if body is None or body.number("m_Simulated", 1) else []

    def _own_colliders(self) -> list[tuple[GameObject, UnityObject]]:
        """The player's solid ones. A CharacterController moves by its own shape alone."""
        own = [(one, part) for one in self._players for part in self._colliders(one) if not part.number("m_IsTrigger")]
        return [pair for pair in own if pair[1].kind == "CharacterController"] or own

    def _player_bounds(self) -> Array | None:
        shapes = [NOTHING]
        for one, collider in self._own_colliders():
            with self._or_left_out(Node("")):
                shapes.append(self._shape(one, collider))
        if self._player and not self._is_flat and (agent := self._player.first("NavMeshAgent")):
            radius, height = agent.number("m_Radius", 0.5), agent.number("m_Height", 2)
            feet = self._inward(self._player.world[:3, 3]) - (0, agent.number("m_BaseOffset"), 0)
            return np.asarray(feet + np.array([(-radius, 0, -radius), (radius, height, radius)]))
        return bounds_of(np.concatenate(shapes)) if sum(map(len, shapes)) else None

    def _layers_met(self) -> tuple[int, int]:
        """The bits of the layers that block the player, and of those whose triggers notice them."""
        settings = self._project.settings("Physics2DSettings" if self._is_flat else "DynamicsManager")
        rows = np.frombuffer(bytes_of(settings.get("m_LayerCollisionMatrix", "f" * 256)), "<u4").tolist()
        solid = noticing = 0
        for one, collider in self._own_colliders():
            solid |= (rows[one.layer] | _bits(collider, "m_IncludeLayers")) & ~_bits(collider, "m_ExcludeLayers")
        for one in filter(self._colliders, self._players):
            noticing |= rows[one.layer]
        return solid if self._own_colliders() else -1, noticing or -1

    def _body(self, movement: Movement | None) -> Body:
        """Without a controller or an agent, it climbs only the steps that its round foot rolls over."""
        if self._player is None or self._size is None:
            return SIDE_BODY if self._is_flat else UNITY.body
        scale = self._markup.scale or 1
        width, height, depth = np.ptp(self._size, axis=0).round(6).tolist()
        height, radius = (depth, width / 2) if self._is_flat else (height, min(width, depth) / 2)
        slope, step = 45.0, 0.3 * radius
        if self._player.first("NavMeshAgent"):
            agents = self._project.settings("NavMeshAreas").get("m_Settings") or [{}]
            slope, step = float(agents[0].get("agentSlope", 45)), float(agents[0].get("agentClimb", 0.75))
        elif controller := self._player.first("CharacterController"):
            slope, step = controller.number("m_SlopeLimit", 45), max(controller.number("m_StepOffset", 0.3), step)
        self._ledger.state("the body", f"the shape of {self._player.path}", Source.FILE)
        gait = Gait(self._player, self._behaviours.scripts[self._player], self._project, height)
        speed = scale * (gait.speed() or 2.5 * height)
        body = Body(scale * height, scale * radius, min(slope + 0.5, 89), scale * step, speed=speed, physics=PLATFORMER)
        body, remedy = (
            learned_body(body, movement, self._ledger, ""),
            "Give " + setting(jump_height=None, jump_distance=None),
        )
        if self._markup.body.keys() & {"jump_height", "jump_distance"}:
            return body
        if body.jumps:
            self._ledger.doubts.append(
                Doubt("a move that the trials of the player missed", remedy=remedy, carries="air")
            )
        if body.jumps or not (jump := gait.jump()):
            return body
        self._ledger.state("the jump", f"{scale * jump.height:.3g} high", Source.GUESS, jump.evidence)
        self._ledger.guesses["jump"].append(f"{scale * jump.height:.3g} high, from {jump.evidence}")
        self._ledger.doubts.append(Doubt("the player's jump, which is only guessed", remedy=remedy, carries="air"))
        return body.changed(jump_height=round(scale * jump.height, 3), jump_distance=round(speed * jump.seconds, 3))

    def _feet(self, player: GameObject) -> Array:
        if self._size is None:
            return self._inward(player.world[:3, 3])
        (x, _, z), (low, high) = self._size.mean(axis=0), self._size
        if self._is_side:
            return np.array([x, 0, high[2] - 0.01 * (high[2] - low[2])])
        return np.array([x, 0 if self._is_flat else low[1], z])

    # Nodes

    def _inward(self, points: Array) -> Array:
        return np.asarray(points @ (_ONTO_THE_MAP if self._is_flat else _MIRRORED[:3, :3]).T)

    def _counted(self, triangles: Array) -> Array | None:
        self._triangle_count += len(triangles)
        require_triangle_count(self._triangle_count)
        return triangles if len(triangles) else None

    def _shape(self, one: GameObject, collider: UnityObject) -> Array:
        if self._is_flat:
            return self._outlines.solid(one, collider)
        return placed(self._solids.collider(one, collider), _MIRRORED)

    @contextmanager
    def _or_left_out(self, node: Node, *, is_solid: bool = True) -> Iterator[None]:
        """A solid that cannot be read is a doubt where it stands."""
        try:
            yield
        except UnreadableError as error:
            self._left_out.append(str(error))
            if is_solid:
                node.children.append(Node("", position=node.position, unread=str(error), is_missing=True))

    def _nodes_of(self, objects: list[GameObject], *, is_monster: bool = False) -> list[Node]:
        return [node for one in objects if (node := self._node(one, is_monster=is_monster))]

    def _node(self, one: GameObject, *, is_monster: bool) -> Node | None:
        """A monster bars no way."""
        node = Node(one.name, position=self._inward(one.world[:3, 3]), editor_path=one.path)
        if one is self._player:
            return replace(node, position=self._feet(one), tags=[START])
        if not one.is_active:
            return self._dormant(one, node)
        if one.first("Canvas"):
            return None
        node.id, node.ruled_out = f"#{len(self._nodes)}", {"ignore", "collider"}
        node.tags = [tag for tag in (one.tag if is_role(one.tag) else "", self._marked.get(one)) if tag]
        self._nodes[one] = node
        is_monster = is_monster or bool(one.first(*WALKERS)) or self._roles.is_monster(one)
        if one.missing:
            self._left_out.append(one.missing)
            node.children.append(Node("", position=node.position, unread=one.missing, is_missing=True))
        if not self._is_flat:
            self._draw(node, one)
        for collider in self._colliders(one):
            with self._or_left_out(node):
                self._add_collider(node, one, collider, is_monster=is_monster)
        node.children += self._nodes_of(one.children, is_monster=is_monster)
        self._add_behaviour(node, one)
        if node.children or node.tags or node.triangles is not None or tags_in_name(one.name):
            return node
        return None

    def _dormant(self, one: GameObject, node: Node) -> Node | None:
        """An object that is off, but has colliders and may be switched on, is a doubt."""
        why = self._behaviours.unread.get(one, "")
        if not (why.endswith("works") and any(map(self._colliders, one.walk()))):
            return None
        unread = f"{one.path}, which is off until {why.removesuffix(', which works')} switches it on"
        return Node("", position=node.position, unread=unread, is_missing=True, is_body=True)

    def _draw(self, node: Node, one: GameObject) -> None:
        """A NavMesh is baked on the meshes that are marked for it, whether or not they have colliders."""
        is_walked = bool(self._player and self._player.first("NavMeshAgent"))
        is_baked = is_walked and int(one.own.number("m_StaticEditorFlags")) & _NAVIGATION_STATIC
        with self._or_left_out(node, is_solid=bool(is_baked)):
            node.triangles = self._counted(placed(self._solids.drawn(one), _MIRRORED))
            if node.triangles is not None and self._solids.is_clear(one):
                node.clear = np.ones(len(node.triangles), np.bool_)
        if is_baked and node.triangles is not None and not one.first("MeshCollider"):
            node.children.append(Node("", collider=node.triangles))
            self._has_colliders = True

    def _add_collider(self, node: Node, one: GameObject, collider: UnityObject, *, is_monster: bool) -> None:
        is_trigger, layer = bool(collider.number("m_IsTrigger")), 1 << one.layer
        excluded = self._player and _bits(collider, "m_ExcludeLayers") >> self._player.layer & 1
        if excluded or not layer & (self._noticing if is_trigger else self._solid_to):
            return
        if collider.kind == "TerrainCollider":
            self._add_terrain(node, one, collider)
            return
        if (triangles := self._counted(self._shape(one, collider))) is None:
            return
        shape, blocks = Node("", editor_path=one.path), not (is_trigger or is_monster)
        node.children.append(shape)
        self._has_colliders |= blocks
        if is_trigger or one not in self._met:
            self._met[one] = triangles, "creature" if is_monster else "trigger" if is_trigger else "solid"
        if is_trigger:
            node.is_whole = not any(map(self._colliders, one.children)) or bool(self._behaviours.scripts[one])
            is_drawn = any(under.enabled("Renderer") for under in one.walk())
            node.use = "" if is_drawn or has_word(one.name, PICKUPS) else "scenery"
        if not self._is_flat:
            shape.collider, shape.traits = triangles, set() if blocks else {"passable"}
            return
        shape.triangles = triangles * (1, self._wall_height, 1)
        shape.traits = {"solid", "wall"} if blocks else {"passable", "see_through"}
        if blocks and collider.kind.startswith(("Tilemap", "Composite")):
            shape.traits.add("ground")
        effector = one.first("PlatformEffector2D") if collider.number("m_UsedByEffector") else None
        if blocks and effector and effector.number("m_UseOneWay", 1):
            turn = np.radians(effector.number("m_RotationalOffset"))
            solid_side = self._inward(one.world[:3, :3] @ (-np.sin(turn), np.cos(turn), 0))
            solid_side /= np.linalg.norm(solid_side) or 1
            shape.traits, shape.bars_from = (
                {"one_way"},
                solid_side if solid_side[2] > -0.5 or not self._is_side else None,
            )

    def _add_terrain(self, node: Node, one: GameObject, collider: UnityObject) -> None:
        ground = self._counted(placed(self._solids.terrain(one, collider), _MIRRORED))
        node.children.append(Node("", ground, traits={"ground", "solid"}, editor_path=one.path))
        self._has_colliders = True
        if ground is not None:
            self._met[one] = ground, "solid"
        for guid, matrix in self._solids.trees(one, collider):
            tree = Node("", position=self._inward(matrix[:3, 3]))
            node.children.append(tree)
            with self._or_left_out(tree, is_solid=bool(collider.number("m_EnableTreeColliders", 1))):
                tree.name, drawn, solids = self._trees.get(guid) or self._trees.setdefault(
                    guid, self._solids.tree(guid)
                )
                tree.triangles, tree.ruled_out = self._counted(placed(drawn, _MIRRORED @ matrix)), {END, START}
                for solid in solids if collider.number("m_EnableTreeColliders", 1) else ():
                    tree.children.append(Node("", collider=self._counted(placed(solid, _MIRRORED @ matrix))))

    def _add_behaviour(self, node: Node, one: GameObject) -> None:
        behaviours = self._behaviours
        solids = [
            part
            for part in (node.walk() if one in behaviours.paths else ())
            if part.traits & {"solid", "one_way"} or (part.collider is not None and "passable" not in part.traits)
        ]
        is_harmful = role_in(one.name) == "deadly" or has_word(" ".join(self._roles.labels(one)), MONSTERS)
        if solids and not is_harmful:
            for part in solids:
                part.traits.discard("one_way")
            node.path = self._inward(behaviours.paths[one])
            self._ledger.guess(node, "mover", "the points that its script lists")
        node.unread = behaviours.unread.get(one, "its script" if solids else "")
        node.carries = behaviours.carries.get(one, "") if any(map(self._colliders, one.walk())) else ""


def _unburied(level: Level) -> Level:
    """Unity puts an agent on its NavMesh, so one may be saved under the ground. It starts straight above."""
    assert level.mesh and level.start
    mesh, (x, y, z) = level.mesh, level.start
    is_floor = np.array([part.solid for part in mesh.parts])[mesh.part_of] & (mesh.normals[:, 1] > 0)
    corners = mesh.triangles[is_floor] - (x, 0, z)
    shares = np.cross(np.roll(corners, -1, axis=1), np.roll(corners, 1, axis=1))[..., 1]
    heights = ((shares * corners[..., 1]).sum(axis=1) / shares.sum(axis=1))[(shares >= 0).all(axis=1)]
    return replace(level, start=(x, max(y, float(heights.min())), z)) if len(heights) else level


def _bits(collider: UnityObject, name: str) -> int:
    return int(collider.get(name, {}).get("m_Bits", 0))


def _is_unity(path: Path) -> bool:
    if path.is_dir():
        return is_project(path)
    start = first_bytes(path)
    is_text = b"tag:unity3d.com" in start[:100] and any(mark in start for mark in (b"!u!1 &", b"!u!1001 &", b"!u!29 &"))
    return is_text or (path.suffix.lower() in UNITY.endings and is_binary(start))


UNITY = Format(
    "unity",
    (".unity", ".prefab"),
    read,
    _is_unity,
    shared_endings=(FOLDER,),
    entries=entries,
    levels_in=levels_in,
    main_file=lambda folder: _scenes_of(Project(folder))[0],
    up=None,
    body=Body(physics=PLATFORMER),
)
FORMATS = [UNITY]
