"""A Godot 4 scene as a Level, in three dimensions or in two. The body is the player's collision shape."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.building import build_level, require_triangle_count
from levelscope.formats.nodes import Behaviour, Node, tags_in
from levelscope.formats.readers.godot.appearance import mesh_surfaces, overridden, sprites_of
from levelscope.formats.readers.godot.binary import COMPRESSED, PLAIN
from levelscope.formats.readers.godot.grids import TileMap, grid_items
from levelscope.formats.readers.godot.learning import Rules, Run
from levelscope.formats.readers.godot.levels import levels_in
from levelscope.formats.readers.godot.motion import Motions
from levelscope.formats.readers.godot.placing import Placing, shown
from levelscope.formats.readers.godot.player import Player, add_projects_player, find_player, host_of
from levelscope.formats.readers.godot.project import BODIES, DISABLED, SETTINGS, Project, SceneNode, reading_godot
from levelscope.formats.readers.godot.resources import External, NodePath, Resource
from levelscope.formats.readers.godot.solids import (
    csg_triangles,
    mesh_triangles,
)
from levelscope.formats.readers.pictures import ignoring_damage
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import FOLDER, Format, first_bytes
from levelscope.formats.scripts.trials import learned_body
from levelscope.formats.settings.markup import Markup
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.view import PLATFORMER, Signs, flat_level
from levelscope.formats.understand.vocabulary import (
    DROPS_THROUGH,
    FALLS,
    FLOORS,
    PICKUPS,
    PLACES_IN_A_GAME,
    SWITCH,
    has_word,
    role_in,
    tags_in_name,
    without_filler,
)
from levelscope.model.appearance import Sprites, Surface, placed_surfaces
from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import END, START, is_role, words_of
from levelscope.model.shapes import boxes, placed, prisms
from levelscope.model.understanding import Doubt, Source
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_REMOVED = 0  # What disabling does to a body by default.
_USUAL_PIXELS = 32
_MOST_NAMED = 5
_TERRAIN_TYPE = re.compile("Terrain|TerraBrush")  # None of Godot's own nodes has such a type.
_TERRAIN_SCRIPT = re.compile(r"addons/.*(terrain_?(3d)?|terrabrush)\.(gd|cs)$", re.IGNORECASE)


def read(path: Path, options: ReadOptions) -> Level:
    project = Project(path, options.appearance)
    with reading_godot():
        is_project = path.is_dir() or path.name == SETTINGS
        file = project.main_scene() if is_project else path.resolve()
        root = project.tree(file)
        root.scene = project.name_of(file)
        scene = _Scene(project, root, options.markup)
        level = scene.level()
    unread = [f"{name} {why}" for name, why in project.unread.items()]
    # A model is most often a prop. A scene that is missing could hold anything, and Godot would not open the level.
    vital = [
        one for name, one in zip(project.unread, unread, strict=True) if name.endswith("scn") or not scene.has_colliders
    ]
    doubts = [Doubt(one, withholds="verdict") for one in vital[:1]]
    more = [f"So are {len(unread) - _MOST_NAMED:,} more files."] if unread[_MOST_NAMED:] else []
    return replace(
        level,
        files=tuple(dict.fromkeys(project.files)),
        understanding=level.understanding.with_doubts(*doubts),
        remarks=(
            *level.remarks,
            *scene.remarks,
            *(f"{one}, so it is left out." for one in unread[:_MOST_NAMED]),
            *more,
        ),
    )


class _Scene:
    def __init__(self, project: Project, root: SceneNode, markup: Markup) -> None:
        self._project, self._root, self._markup, self._ledger = project, root, markup, Ledger(markup)
        self._is_flat = not any(node.type.endswith("3D") or node.type == "GridMap" for node in shown(root))
        self._maps: dict[SceneNode, TileMap] = {}
        self.has_colliders, self._triangle_count = False, 0
        self.remarks: list[str] = []
        self._meshes: dict[Resource, Array] = {}
        self._survey()
        self._rules = self._learn() if any(node.get("script") for node in root.walk()) else Rules()
        self._tile = float(min((tiles.size.min() for tiles in self._maps.values()), default=_USUAL_PIXELS))
        self._motions = Motions(self.nodes, project, self._placing)
        self._motions.add_learned(self._rules.paths)
        self._is_side = self._is_flat and self._signs().is_side(markup)
        self._made: dict[SceneNode, Node] = {}

    def _survey(self) -> None:
        """Find its nodes and its player. This is done again when scripts have added to it."""
        for node in [one for one in shown(self._root) if one.type.startswith("TileMap") and one not in self._maps]:
            self._maps[node] = TileMap(node, self._project)
            for scene, middle in self._maps[node].scenes():
                node.add(self._project.instance(scene))
                node.children[-1].properties["position"] = middle
        self.nodes = list(shown(self._root))
        self._ids = {node: f"#{number}" for number, node in enumerate(self.nodes)}
        self._placing = Placing(self._project, is_flat=self._is_flat)
        played = find_player(self.nodes, self._project)
        self._player = Player(played, self._project, self._placing) if played else None
        self._mask = played.get("collision_mask", 1) if played else -1

    def _run(self) -> Run:
        run = Run(self._project, self._root, self._player.node if self._player else None, is_flat=self._is_flat)
        self._survey()
        return run

    def _learn(self) -> Rules:
        before = {node: (node.children.copy(), node.properties.copy()) for node in self._root.walk()}
        run = self._run()
        if self._player is None:
            for node, (children, properties) in before.items():  # It is run again, with a player.
                node.children, node.properties = children, properties
            if remark := add_projects_player(self._root, self._project, is_flat=self._is_flat):
                self.remarks.append(remark)
            elif host := host_of(self._root, self._project):
                self.remarks.append(f"The scene has no player, so it is measured within {host.scene}.")
                self._root, self._maps = host, {}
            self._survey()
            run = self._run()
        player = self._player
        rules = Rules() if player is None or player.bounds is None else run.rules(player.bounds, player.origin)
        self._ledger.doubts += run.doubts
        self.remarks += run.remarks
        return rules

    def level(self) -> Level:
        root = self._node(self._root, is_hidden=False)
        body = learned_body(self._body(), self._rules.movement, self._ledger, " px" if self._is_flat else "")
        self._add_behaviours()
        roots = root.children if root.triangles is None and root.collider is None and not root.is_body else [root]
        roots += self._deadly_depths(root)
        if self._player and self._player.bounds is not None:
            self._ledger.state("the body", f"the shape of {self._player.node.path}", Source.FILE)
        self._check_exits()
        self._check_terrain()
        self._ledger.may_drop_through = self._is_side and self._has_script_with(DROPS_THROUGH, self.nodes)
        if self._is_flat:
            physics = replace(PLATFORMER, jump="stated", depth=body.height / (2 * body.radius) if self._player else 1)
            above = Body(4 * body.radius, body.radius, step=body.radius, speed=body.speed, physics=physics)
            nodes, sprites = [*roots, self._floor(root)], self._sprites() if self._project.appearance else ()
            return flat_level(replace(GODOT, body=above), nodes, self._ledger, self._signs(), (1, 1), sprites, body)
        if self.has_colliders:
            for top in roots:
                top.traits.add("twinned")
        else:
            self.remarks.append("The scene has no colliders, so its visible meshes are walked on.")
        return build_level(replace(GODOT, body=body), roots, self._markup, ledger=self._ledger)

    def _add_behaviours(self) -> None:
        def as_nodes(behaviour: Behaviour) -> Behaviour:
            """A ledge that gives way is no door. It stays, with its script as a doubt."""
            doors = []
            for source in behaviour.removes:
                if (node := self._made.get(source)) and (shape := node.shape()) is not None:
                    is_ledge = self._is_ledge(shape)
                    node.path = self._rules.rides.get(source, node.path) if is_ledge else node.path
                    doors += [node] if behaviour.needs or not is_ledge or node.path is not None else []
            return replace(behaviour, removes=tuple(doors), bounce=behaviour.bounce * (self._markup.scale or 1))

        self._ledger.counters += map(as_nodes, self._rules.counters)
        for source, behaviour in self._rules.behaviours.items():
            if node := self._made.get(source):
                node.behaviour = as_nodes(behaviour)
                node.use = "scenery" if source.type.startswith(BODIES) else node.use  # Nobody means to pick it up.
                if behaviour.sends_to is not None and self._player:
                    node.sends_to = behaviour.sends_to + self._player.feet(is_side=self._is_side) - self._player.origin

    def _deadly_depths(self, root: Node) -> list[Node]:
        """A kill zone over all that lies below the height at which a script kills the player, if anything does."""
        fixed = (one for one in root.walk() if "passable" not in one.traits)
        solids = [shape for one in fixed for shape in (one.collider, one.triangles) if shape is not None]
        if self._rules.deadly_below is None or not solids:
            return []
        (top, evidence), (low, high) = self._rules.deadly_below, bounds_of(np.concatenate(solids))
        if self._is_flat:
            low[2] = -top
        else:
            high[1] = top
        if (low >= high).any():
            return []
        self._ledger.state("the depths", "deadly", Source.TRIAL, evidence)
        return [Node("the depths", boxes(low[None], high[None]), traits={"deadly", "passable"}, use="scenery")]

    def _is_ledge(self, triangles: Array) -> bool:
        width, height, depth = np.ptp(bounds_of(triangles), axis=0)
        return bool(self._is_side and width >= depth if self._is_flat else min(width, depth) >= height)

    def _check_exits(self) -> None:
        """An area tells only of the bodies on its mask's layers. A script may mend that as the game runs."""
        if not self._player or self._markup.end or any(one.type.startswith("Area") for one in self._player.node.walk()):
            return
        if any(one.role == "end" for one in (*self._rules.behaviours.values(), *self._rules.counters)):
            return
        areas = [node for node in self.nodes if node.type.startswith("Area")]
        exits = [
            one for one in areas if without_filler(one.name) in PLACES_IN_A_GAME[END] or END in tags_in_name(one.name)
        ]
        if exits and not any(
            one.get("collision_mask", 1) & self._player.node.get("collision_layer", 1) for one in exits
        ):
            what = f"the collision mask of {exits[0].path} leaves out the player's layer, so it may never notice them"
            self._ledger.doubts.append(Doubt(what, remedy="Add that layer to its mask", withholds="verdict"))

    def _check_terrain(self) -> None:
        """A plugin keeps its terrain in files of its own, and it may be the ground or a wall anywhere."""
        for node in () if self._markup.terrain or self._is_flat else self.nodes:
            script = node.get("script")
            if _TERRAIN_TYPE.search(node.type) or (
                isinstance(script, External) and _TERRAIN_SCRIPT.search(script.path)
            ):
                what = f"the terrain {node.path} is a plugin's, and is not read"
                self._ledger.doubts.append(
                    Doubt(what, remedy="Give its heightmap under [terrain] in the side file", withholds="verdict")
                )
                self.remarks.append(f"The terrain {node.path} is a plugin's, so it is left out.")

    def _has_script_with(self, words: re.Pattern[str], nodes: Iterable[SceneNode]) -> bool:
        sources = {self._project.source_of(script) for node in nodes if (script := node.get("script"))}
        return any(source and words.search(source) for source in sources)

    def _sprites(self) -> Iterator[Sprites]:
        for node in sorted(self.nodes, key=lambda node: node.get("z_index", 0)):
            if not node.is_visible or not (node in self._maps or node.type == "Sprite2D"):
                continue
            with ignoring_damage():
                world = self._placing.world(node)
                for layer in self._maps[node].sprites() if node in self._maps else sprites_of(node, self._project):
                    yield layer._replace(corners=layer.corners @ world[::2, ::2].T + world[::2, 3])

    def _floor(self, root: Node) -> Node:
        """For a view from above: one slab under all the tiles and shapes."""
        places = [node.triangles.reshape(-1, 3) for node in root.walk() if node.triangles is not None]
        places += [
            placed(self._placing.lifted(tiles.middles).repeat(3, axis=0), self._placing.world(node)).reshape(-1, 3)
            for node, tiles in self._maps.items()
        ]
        if not sum(map(len, places)):
            raise InputError("it has no collision shapes, tiles or meshes, so there is no level in it")
        low, high = bounds_of(np.concatenate(places)[None]) + np.array([[-0.5], [0.5]]) * self._tile
        low[1], high[1] = -self._tile, 0
        return Node("floor", boxes(low[None], high[None]), traits={"ground", "solid", "floor"})

    def _signs(self) -> Signs:
        signs, settings, movement = Signs(), self._project.settings, self._rules.movement
        if movement and "speed" in movement.sizes:
            return (
                Signs(["a player who falls"], is_tried=True)
                if movement.falls
                else Signs([], ["a player who does not fall"], is_tried=True)
            )
        actions = {word for name in settings if name.startswith("input/") for word in words_of(name)}
        if "jump" in actions:
            signs.side.append("the project's jump action")
        elif {"up", "down", "left", "right"} <= actions:
            signs.above.append("the project's four ways to move")
        if any(node.get("one_way_collision") for node in self.nodes) or any(
            one.has_one_way for one in self._maps.values()
        ):
            signs.side.append("its one-way platforms")
        if self._player and self._has_script_with(FALLS, self._player.node.walk()):
            signs.side.append("the gravity or the floor in its player's script")
        if gravity := settings.get("physics/2d/default_gravity"):
            signs.side.append("the project's gravity")
        if (
            self._player
            and self._player.node.type == "RigidBody2D"
            and self._player.node.get("gravity_scale", 1)
            and gravity != 0
        ):
            signs.side.append("its player, a rigid body with weight")
        if gravity == 0 or (self._player and self._player.node.get("motion_mode") == 1):
            signs.above.append("its lack of gravity")
        if not (signs.side or signs.above) and (floor := self._drawn_floor()):
            signs.above.append(f"the floor of its layer {floor.name}")
        if not (signs.side or signs.above) and self._player and self._player.node.type == "CharacterBody2D":
            signs.side.append("its player, whose motion mode is Grounded")
        return signs

    def _drawn_floor(self) -> SceneNode | None:
        """A layer that is named as ground, has no colliders, and lies behind the player."""
        for node, tiles in self._maps.items() if self._player else ():
            if has_word(node.name, FLOORS) and not any(tiles.tiles(bool, None)) and self._player:
                x, _, y, _ = np.linalg.solve(self._placing.world(node), np.append(self._player.origin, 1))
                if (abs(tiles.middles - (x, y)) <= tiles.size / 2).all(axis=1).any():
                    return node
        return None

    def _body(self) -> Body:
        if self._player and (body := self._player.body(self._markup.scale or 1)):
            return body
        flat = Body(0.9 * self._tile, 0.3 * self._tile, 46, 0.3 * self._tile, speed=5 * self._tile)
        return replace(flat if self._is_flat else Body(), physics=PLATFORMER)

    @property
    def _height(self) -> float:
        """Of the walls of a flat scene."""
        size = self._player.bounds if self._player else None
        return 3 * (self._tile if size is None else float(np.ptp(size[:, 0])))

    # Nodes

    def _blocks(self, layers: int) -> bool:
        return bool(layers & self._mask)

    def _node(self, source: SceneNode, *, is_hidden: bool) -> Node:
        world, is_hidden = self._placing.world(source), is_hidden or not source.get("visible", True)
        if self._player and source is self._player.node:
            return Node(
                source.name, position=self._player.feet(is_side=self._is_side), tags=[START], editor_path=source.path
            )
        properties = self._properties_of(source)
        tags = [*tags_in(properties), *(group for group in source.groups if is_role(group) or role_in(group))]
        node = Node(source.name, position=world[:3, 3], tags=tags, properties=properties, id=self._ids[source])
        self._made[source] = node
        node.editor_path, node.is_missing = source.path, source.type == "Unread"
        node.is_body = source.type.startswith((*BODIES, "Area"))
        node.is_whole = source.type.startswith("Area")
        is_drawn = any("Sprite" in one.type or "Mesh" in one.type for one in source.walk()) if node.is_whole else True
        node.use = "" if is_drawn or has_word(source.name, PICKUPS) else "scenery"  # It is only a trigger.
        self._fill(node, source, is_hidden)
        is_csg = source.type.startswith("CSG")
        for child in source.children:
            if child in self._ids and not (is_csg and child.type.startswith("CSG")):
                node.children.append(self._node(child, is_hidden=is_hidden))
        node.children = [
            one
            for one in node.children
            if one.children
            or one.tags
            or one.triangles is not None
            or one.collider is not None
            or one.kind
            or one.is_missing
        ]
        node.kind = "" if not source.type.startswith("Marker") else "marker"
        self._add_motion(node, source)
        return node

    def _properties_of(self, source: SceneNode) -> dict[str, Any]:
        """Its metadata, the values of its script's variables, and the nodes that its signals go to."""

        def plain(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(plain, value))
            found = source.find(value) if isinstance(value, NodePath) and value else None
            return self._ids.get(found, "") if found else value

        given = {
            name: value
            for name, value in source.properties.items()
            if name.startswith("metadata/") or source.get("script")
        }
        properties = {
            name.removeprefix("metadata/"): plain(value)
            for name, value in given.items()
            if isinstance(value, str | int | list)
        }
        others = [one for node in (source, *source.children) for _, one in node.connections if source not in one.walk()]
        is_switch = role_in(source.name) == SWITCH or source.type.startswith("Area")
        return properties | ({"activates": [self._ids.get(one, "") for one in others]} if others and is_switch else {})

    def _add_motion(self, node: Node, source: SceneNode) -> None:
        motions = self._motions
        if node.is_missing:
            node.unread = source.unread
            node.is_body = bool(source.parent and source.parent.type.startswith((*BODIES, "Area")))
            return
        solids = [
            one
            for one in (node.walk() if source in motions.paths and source is not self._root else ())
            if one.traits & {"solid", "one_way"} or (one.collider is not None and "passable" not in one.traits)
        ]
        for one in solids:
            one.traits.discard("one_way")
        node.path, node.unread = motions.paths[source] if solids else None, motions.unread.get(source, "")
        tried = [self._rules.behaviours.get(one) for one in (source, *source.children) if one.type.startswith("Area")]
        if tried and not all(one and one.role not in ("", "creature") and one.is_sure for one in tried):
            node.carries = motions.carries.get(source, "")
        if (own := self._rules.behaviours.get(source)) and own.may_throw:
            node.unread, node.carries = node.unread or f"what touching it does ({own.evidence})", node.carries or "air"

    def _fill(self, node: Node, source: SceneNode, is_hidden: bool) -> None:
        world, kind = self._placing.world(source), source.type
        if kind.startswith("Collision") and source.parent and not source.get("disabled"):
            self._add_shape(node, source, source.parent)
        elif kind == "MeshInstance3D" and not is_hidden and (mesh := self._project.mesh(source.get("mesh"))):
            if mesh not in self._meshes:
                self._meshes[mesh] = mesh_triangles(mesh)
            node.triangles = self._counted(placed(self._meshes[mesh], world))
            node.clear = np.full(len(self._meshes[mesh]), _is_clear(source, mesh))
            if self._project.appearance:
                own = overridden(mesh_surfaces(mesh, self._project), source, self._project)
                node.surfaces = placed_surfaces(own, world)
        elif kind.startswith("CSG"):
            solid = self._counted(placed(csg_triangles(source, self._project, self._placing.world), world))
            node.triangles = None if is_hidden else solid
            if self._project.appearance and solid is not None:
                node.surfaces = tuple(overridden((Surface(solid),), source, self._project))
            self._set_collider(
                node, solid, source.get("use_collision") and self._blocks(source.get("collision_layer", 1))
            )
        elif kind == "GridMap":
            for name, drawn, solid, surfaces in grid_items(source, self._project):
                node.children.append(
                    Node(name, None if is_hidden else self._counted(placed(drawn, world)), traits={"ground"})
                )
                node.children[-1].surfaces = placed_surfaces(surfaces, world)
                self._set_collider(
                    node.children[-1],
                    self._counted(placed(solid, world)),
                    self._blocks(source.get("collision_layer", 1)),
                )
        elif source in self._maps:
            fill, deadly = self._ledger.stated_fill([source.name]), self._rules.deadly_tiles.get(source, {})
            found = list(self._maps[source].tiles(lambda layers: self._blocks(layers) and layers not in deadly, fill))
            if deadly and fill is None:
                self._ledger.state(source.path, "deadly", Source.TRIAL, next(iter(deadly.values())).evidence)
                found += [one._replace(role="deadly") for one in self._maps[source].tiles(deadly.__contains__, None)]
            for role, outline, middles in found:
                one = prisms([outline], self._height)
                require_triangle_count(self._triangle_count + len(one) * len(middles))
                copies = self._counted(
                    placed((one + self._placing.lifted(middles)[:, None, None]).reshape(-1, 3, 3), world)
                )
                node.children.append(Node("wall" if role == "solid" else role, copies, traits={"ground", "wall", role}))
            node.use, self.has_colliders = "scenery", self.has_colliders or bool(node.children)
        elif kind.startswith("MultiMesh"):
            self.remarks.append(f"The copies of the MultiMesh {source.name} are left out.")

    def _set_collider(self, node: Node, triangles: Array | None, blocks: bool) -> None:
        if blocks and triangles is not None:
            node.collider, self.has_colliders = triangles, True

    def _add_shape(self, node: Node, source: SceneNode, body: SceneNode) -> None:
        """A character with a script is taken to be an enemy, which bars no way."""
        triangles = self._counted(self._placing.shape(source, self._height))
        is_enemy = body.moves_itself and body not in self._motions.paths
        blocks = body.type.startswith(BODIES) and not is_enemy and self._blocks(body.get("collision_layer", 1))
        node.name, node.editor_path = "", body.path
        if _is_switched_off(body):
            return
        if self._is_flat:
            solid_side = -self._placing.world(source)[:3, 2] / (np.linalg.norm(self._placing.world(source)[:3, 2]) or 1)
            if blocks and source.get("one_way_collision") and (solid_side[2] > -0.5 or not self._is_side):
                node.bars_from = solid_side
            node.triangles = triangles
            self.has_colliders |= bool(blocks)
            node.traits |= (
                {"one_way"}
                if blocks and source.get("one_way_collision")
                else {"solid", "wall"}
                if blocks
                else {"passable", "see_through"}
            )
        elif blocks:
            self._set_collider(node, triangles, True)
        elif body.type.startswith("Area"):
            node.collider, node.traits = triangles, {"passable"}

    def _counted(self, triangles: Array | None) -> Array | None:
        if triangles is None or not len(triangles):
            return None
        self._triangle_count += len(triangles)
        require_triangle_count(self._triangle_count)
        return triangles


def _is_switched_off(body: SceneNode) -> bool:
    """A body whose processing is disabled is taken out of the physics."""
    node: SceneNode | None = body
    while node and not node.get("process_mode", 0):
        node = node.parent
    return bool(node and node.get("process_mode") == DISABLED and body.get("disable_mode", _REMOVED) == _REMOVED)


def _is_clear(node: SceneNode, mesh: Resource) -> bool:
    materials = (node.get("material_override"), node.get("surface_material_override/0"), mesh.get("material"))
    material = next(filter(None, materials), None)
    return (
        isinstance(material, Resource)
        and material.get("transparency", 0) == 1
        and material.get("albedo_color", [1])[-1] < 1
    )


def _is_godot(path: Path) -> bool:
    if path.is_dir():
        return (path / SETTINGS).is_file()
    return path.name == SETTINGS or first_bytes(path, 12).removeprefix(b"\xef\xbb\xbf").startswith(
        (b"[gd_scene", PLAIN, COMPRESSED)
    )


GODOT = Format(
    "godot",
    (".tscn", ".scn", ".godot"),
    read,
    _is_godot,
    shared_endings=(FOLDER,),
    up=None,
    body=Body(physics=PLATFORMER),
    has_players=True,
    levels_in=levels_in,
    main_file=lambda folder: Project(folder).main_scene(),
)
FORMATS = [GODOT]
