"""A Godot 4 scene as a Level, in three dimensions or in two. The body is the player's collision shape."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.building import build_level, require_triangle_count
from levelscope.formats.flat import Signs, flat_level, prisms
from levelscope.formats.godot.appearance import mesh_surfaces, overridden, sprites_of
from levelscope.formats.godot.binary import COMPRESSED, PLAIN
from levelscope.formats.godot.grids import TileMap, grid_items
from levelscope.formats.godot.project import SETTINGS, Project, SceneNode, damage_named
from levelscope.formats.godot.resources import External, NodePath, Resource
from levelscope.formats.godot.solids import (
    NOTHING,
    csg_triangles,
    curve_points,
    extruded,
    local_matrix,
    mesh_triangles,
    outline_of,
    shape_outlines,
    shape_triangles,
    strips,
)
from levelscope.formats.markup import Markup
from levelscope.formats.nodes import Node, tags_in
from levelscope.formats.pictures import ignoring_damage
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import FOLDER, Format, first_bytes
from levelscope.formats.roles import role_in
from levelscope.model.appearance import Sprites, Surface, placed_surfaces
from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import START, is_role, words_of
from levelscope.model.shapes import boxes, placed
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_CHARACTERS = ("CharacterBody", "RigidBody", "VehicleBody")
_BODIES = (*_CHARACTERS, "StaticBody", "AnimatableBody")
_SCREENS = ("CanvasLayer", "Parallax")
_NOT_PLACED = {"Node", "WorldEnvironment", "SubViewport", "AnimationPlayer"}
_LARGEST_DOOR = 8  # body heights
_USUAL_PIXELS = 32


def read(path: Path, options: ReadOptions) -> Level:
    project = Project(path, options.appearance)
    with damage_named():
        is_project = path.is_dir() or path.name == SETTINGS
        scene = _Scene(project, project.tree(project.main_scene() if is_project else path.resolve()))
        level = scene.level(options.markup)
    unread = [f"{name} {why}" for name, why in project.unread.items()]
    is_in_doubt = unread and (any(node.type == "Unread" for node in scene.nodes) or not scene.has_colliders)
    return replace(
        level,
        files=tuple(dict.fromkeys(project.files)),
        workings=replace(level.workings, unknowns=(*level.workings.unknowns, *scene.unknowns)),
        open_question=level.open_question or (unread[0] if is_in_doubt else ""),
        remarks=(*level.remarks, *scene.remarks, *(f"{one}, so it is left out." for one in unread)),
    )


class _Scene:
    def __init__(self, project: Project, root: SceneNode) -> None:
        self._project, self._root = project, root
        self._is_flat = not any(node.type.endswith("3D") or node.type == "GridMap" for node in _shown(root))
        self._maps = {node: TileMap(node, project) for node in _shown(root) if node.type.startswith("TileMap")}
        for node, tiles in self._maps.items():
            for scene, middle in tiles.scenes():
                node.add(project.instance(scene))
                node.children[-1].properties["position"] = middle
        self.nodes = list(_shown(root))
        self._ids = {node: f"#{number}" for number, node in enumerate(self.nodes)}
        self._worlds: dict[SceneNode, Array] = {}
        self._meshes: dict[Resource, Array] = {}
        self._player, self._triangle_count = self._find_player(), 0
        self._mask = self._player.get("collision_mask", 1) if self._player else -1
        self._tile = float(min((tiles.size.min() for tiles in self._maps.values()), default=_USUAL_PIXELS))
        self._size = self._player_bounds()
        self._paths: dict[SceneNode, Array] = {}
        self._turned: set[SceneNode] = set()
        self.has_colliders = False
        self.unknowns: list[str] = []
        self.remarks: list[str] = []

    def level(self, markup: Markup) -> Level:
        for node in self.nodes:
            self._find_motion(node)
        root = self._node(self._root, is_hidden=False)
        roots = root.children if root.triangles is None and root.collider is None and not root.is_body else [root]
        if self._is_flat:
            side = self._body(markup)
            above = Body(4 * side.radius, side.radius, step=side.radius, speed=side.speed)
            nodes, sprites = [*roots, self._floor(root)], self._sprites() if self._project.appearance else ()
            return flat_level(replace(GODOT, body=above), nodes, markup, self._signs(root), sprites, side)
        if self.has_colliders:
            for top in roots:
                top.traits.add("twinned")
        else:
            self.remarks.append("The scene has no colliders, so its visible meshes are walked on.")
        return build_level(replace(GODOT, body=self._body(markup)), roots, markup)

    def _sprites(self) -> Iterator[Sprites]:
        for node in sorted(self.nodes, key=lambda node: node.get("z_index", 0)):
            if not node.is_visible or not (node in self._maps or node.type == "Sprite2D"):
                continue
            with ignoring_damage():
                world = self._world(node)
                for layer in self._maps[node].sprites() if node in self._maps else sprites_of(node, self._project):
                    yield layer._replace(corners=layer.corners @ world[::2, ::2].T + world[::2, 3])

    def _floor(self, root: Node) -> Node:
        """For a view from above: one slab under all the tiles and shapes."""
        places = [node.triangles.reshape(-1, 3) for node in root.walk() if node.triangles is not None]
        places += [
            placed(self._lifted(tiles.middles).repeat(3, axis=0), self._world(node)).reshape(-1, 3)
            for node, tiles in self._maps.items()
        ]
        if not sum(map(len, places)):
            raise InputError("it has no collision shapes, tiles or meshes, so there is no level in it")
        low, high = bounds_of(np.concatenate(places)[None]) + np.array([[-0.5], [0.5]]) * self._tile
        low[1], high[1] = -self._tile, 0
        return Node("floor", boxes(low[None], high[None]), traits={"ground", "solid", "floor"})

    def _signs(self, root: Node) -> Signs:
        signs, settings = Signs(), self._project.settings
        actions = {word for name in settings if name.startswith("input/") for word in words_of(name)}
        if "jump" in actions:
            signs.side.append("the project's jump action")
        elif {"up", "down", "left", "right"} <= actions:
            signs.above.append("the project's four ways to move")
        if any("one_way" in node.traits for node in root.walk()):
            signs.side.append("its one-way platforms")
        if gravity := settings.get("physics/2d/default_gravity"):
            signs.side.append("the project's gravity")
        if gravity == 0 or (self._player and self._player.get("motion_mode") == 1):
            signs.above.append("its lack of gravity")
        if not (signs.side or signs.above) and self._player and self._player.type == "CharacterBody2D":
            signs.side.append("its player, whose motion mode is Grounded")
        return signs

    # The player

    def _find_player(self) -> SceneNode | None:
        def likeliness(node: SceneNode) -> tuple[bool, ...]:
            is_named = [
                bool({"player", "hero"}.intersection(words_of(one)))
                for one in (node.name, " ".join(node.groups), node.scene)
            ]
            return *is_named, any(one.type.startswith("Camera") for one in node.walk())

        characters = [node for node in self.nodes if node.type.startswith(_CHARACTERS) and any(likeliness(node))]
        return max(characters, key=likeliness, default=None)

    def _player_bounds(self) -> Array | None:
        """Of its shapes, with y up."""
        shapes = [self._shape(node, 1) for node in self._player.children] if self._player else []
        shapes = [triangles for triangles in shapes if len(triangles)]
        return bounds_of(np.concatenate(shapes)) if shapes else None

    def _body(self, markup: Markup) -> Body:
        """It climbs only the steps that its round foot rolls over, as a CharacterBody does."""
        if self._size is None or self._player is None:
            return (
                Body(0.9 * self._tile, 0.3 * self._tile, 46, 0.3 * self._tile, speed=5 * self._tile)
                if self._is_flat
                else Body()
            )
        width, height, depth = np.ptp(self._size, axis=0).round(6) * (markup.scale or 1)
        height, radius = (depth, width / 2) if self._is_flat else (height, min(width, depth) / 2)
        slope = min(math.degrees(self._player.get("floor_max_angle", math.pi / 4)) + 0.5, 89)
        return Body(height, radius, slope, 0.3 * radius, speed=(5 if self._is_flat else 2.5) * height)

    @property
    def _height(self) -> float:
        """Of the walls of a flat scene."""
        return 3 * (self._tile if self._size is None else float(np.ptp(self._size[:, 0])))

    # Places

    def _world(self, node: SceneNode) -> Array:
        """In a flat scene, the scene's y is z."""
        if node not in self._worlds:
            is_root = node.parent is None or node.parent.type in _NOT_PLACED or node.get("top_level")
            above = np.eye(4) if is_root or node.parent is None else self._world(node.parent)
            self._worlds[node] = above @ (np.eye(4) if node.type in _NOT_PLACED else self._local(node))
        return self._worlds[node]

    def _local(self, node: SceneNode) -> Array:
        if not self._is_flat:
            return local_matrix(node) if np.size(node.get("position", (0, 0, 0))) == 3 else np.eye(4)
        matrix, turn, (wide, high) = np.eye(4), node.get("rotation", 0), node.get("scale", (1, 1))
        skewed = turn + node.get("skew", 0)
        matrix[::2, ::2] = [
            [wide * math.cos(turn), -high * math.sin(skewed)],
            [wide * math.sin(turn), high * math.cos(skewed)],
        ]
        matrix[::2, 3] = node.get("position", (0, 0))
        return matrix

    def _lifted(self, points: Array) -> Array:
        return np.insert(points, 1, 0, axis=-1) if self._is_flat else points

    def _find_motion(self, node: SceneNode) -> None:
        """What an animation that plays by itself moves, and what follows a path."""
        if (
            node.type.startswith("PathFollow")
            and node.parent
            and (curve := self._project.resource(node.parent.get("curve")))
        ):
            self._add_path(node, curve_points(curve, 2 if self._is_flat else 3))
        if node.type != "AnimationPlayer":
            return
        libraries = node.get("libraries", {}) | {
            name[10:]: one for name, one in node.properties.items() if name.startswith("libraries/")
        }
        base = node.find(node.get("root_node", ".."))
        for prefix, library in libraries.items():
            found = (
                self._project.resource(library)
                if not isinstance(library, External) or library.path.endswith("res")
                else None
            )
            for name, value in found.get("_data", {}).items() if found and base else ():
                if (animation := self._project.resource(value)) and name != "RESET" and base:
                    self._add_tracks(base, animation, is_playing=node.get("autoplay") == f"{prefix}/{name}".lstrip("/"))

    def _add_tracks(self, base: SceneNode, animation: Resource, *, is_playing: bool) -> None:
        for key, path in animation.properties.items():
            if not (key.endswith("/path") and (target := base.find(path))):
                continue
            kind, keys, what = (
                animation.get(key[:-4] + "type"),
                animation.get(key[:-4] + "keys"),
                path.partition(":")[2],
            )
            if is_playing and kind == "position_3d":
                self._add_path(target, keys.reshape(-1, 5)[:, 2:])
            elif is_playing and kind == "value" and what in ("position", "transform") and keys["values"]:
                self._add_path(target, np.array(keys["values"])[:, -2 if self._is_flat else -3 :])
            elif kind.endswith("_3d") or what.startswith(("position", "rotation", "transform", "global_")):
                self._turned.add(target)

    def _add_path(self, node: SceneNode, places: Array) -> None:
        above = self._world(node) @ np.linalg.inv(self._local(node))
        self._paths[node] = (self._lifted(places) - self._local(node)[:3, 3]) @ above[:3, :3].T

    # Nodes

    def _blocks(self, layers: int) -> bool:
        return bool(layers & self._mask)

    def _node(self, source: SceneNode, *, is_hidden: bool) -> Node:
        world, is_hidden = self._world(source), is_hidden or not source.get("visible", True)
        if source is self._player:
            return Node(source.name, position=self._feet(world), tags=[START])
        properties = self._properties_of(source)
        tags = [*tags_in(properties), *(group for group in source.groups if is_role(group) or role_in(group))]
        node = Node(source.name, position=world[:3, 3], tags=tags, properties=properties, id=self._ids[source])
        node.is_body = source.type.startswith((*_BODIES, "Area"))
        node.is_whole = source.type.startswith("Area")
        self._fill(node, source, is_hidden)
        is_csg = source.type.startswith("CSG")
        for child in source.children:
            if child in self._ids and not (is_csg and child.type.startswith("CSG")):
                node.children.append(self._node(child, is_hidden=is_hidden))
        node.children = [
            one
            for one in node.children
            if one.children or one.tags or one.triangles is not None or one.collider is not None or one.kind
        ]
        node.kind = "" if not source.type.startswith("Marker") else "marker"
        self._add_motion(node, source)
        return node

    def _feet(self, world: Array) -> Array:
        if self._size is None:
            return world[:3, 3]
        (x, _, z), (low, high) = self._size.mean(axis=0), self._size
        return np.array([x, 0, high[2] - 0.01 * (high[2] - low[2])] if self._is_flat else [x, low[1], z])

    def _properties_of(self, source: SceneNode) -> dict[str, Any]:
        """Its metadata, the values of its script's variables, and the nodes that its signals go to."""

        def plain(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(plain, value))
            return self._ids.get(source.find(value) or source, "") if isinstance(value, NodePath) else value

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
        others = [one for node in (source, *source.children) for one in node.signalled if source not in one.walk()]
        is_switch = role_in(source.name) == "switch" or source.type.startswith("Area")
        return properties | ({"activates": [self._ids.get(one, "") for one in others]} if others and is_switch else {})

    def _add_motion(self, node: Node, source: SceneNode) -> None:
        solids = [
            one
            for one in node.walk()
            if "solid" in one.traits
            or (one.collider is not None and "passable" not in one.traits)
            or "one_way" in one.traits
        ]
        if not solids or source is self._root:
            return
        if source in self._paths:
            node.path = self._paths[source]
            for one in solids:
                one.traits.discard("one_way")
            return
        script, shapes = (
            source.get("script"),
            [one.triangles if one.collider is None else one.collider for one in solids],
        )
        is_moved = source in self._turned or (script and source.type.startswith("AnimatableBody"))
        if is_moved and role_in(source.name) != "door":
            self.unknowns.append(f"the way that {source.name} moves")
        bounds = bounds_of(np.concatenate([one for one in shapes if one is not None]))
        width, height, depth = bounds[1] - bounds[0]
        is_small = max(width, depth) <= _LARGEST_DOOR * (self._height / 3 if self._is_flat else 2)
        is_upright = self._is_flat or height > 0.4 * max(width, depth)
        if script and is_small and is_upright and role_in(source.name) != "door":
            node.script = script.path.rpartition("/")[2] if isinstance(script, External) else "built in"

    def _fill(self, node: Node, source: SceneNode, is_hidden: bool) -> None:
        world, kind = self._world(source), source.type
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
            solid = self._counted(placed(csg_triangles(source, self._project, self._world), world))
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
            for role, outline, middles in self._maps[source].tiles(self._blocks):
                one = prisms([outline], self._height)
                require_triangle_count(self._triangle_count + len(one) * len(middles))
                copies = self._counted(placed((one + self._lifted(middles)[:, None, None]).reshape(-1, 3, 3), world))
                node.children.append(Node("wall" if role == "solid" else role, copies, traits={"ground", "wall", role}))
        elif kind.startswith("MultiMesh"):
            self.remarks.append(f"The copies of the MultiMesh {source.name} are left out.")

    def _set_collider(self, node: Node, triangles: Array | None, blocks: bool) -> None:
        if blocks and triangles is not None:
            node.collider, self.has_colliders = triangles, True

    def _add_shape(self, node: Node, source: SceneNode, body: SceneNode) -> None:
        """A character with a script is taken to be an enemy, which bars no way."""
        triangles = self._counted(self._shape(source, self._height))
        is_enemy = body.type.startswith(_CHARACTERS) and body.get("script") and body not in self._paths
        blocks = body.type.startswith(_BODIES) and not is_enemy and self._blocks(body.get("collision_layer", 1))
        node.name = ""
        if self._is_flat:
            node.triangles = triangles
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

    def _shape(self, node: SceneNode, height: float) -> Array:
        """A collision node's triangles, in the world. Those of a flat scene stand this high."""
        if node.type.startswith("CollisionShape") and (shape := self._project.resource(node.get("shape"))):
            triangles = prisms(shape_outlines(shape), height) if self._is_flat else shape_triangles(shape)
        elif (
            node.type.startswith("CollisionPolygon")
            and len(outline := outline_of(node.get("polygon", np.empty(0)))) > 2
        ):
            rim = np.stack([outline, np.roll(outline, -1, axis=0)], axis=1)
            depth, outlines = node.get("depth", 1), strips(rim) if node.get("build_mode") else [outline]
            triangles = prisms(outlines, height) if self._is_flat else extruded(outline, -depth / 2, depth / 2)
        else:
            triangles = NOTHING
        return placed(triangles, self._world(node))

    def _counted(self, triangles: Array | None) -> Array | None:
        if triangles is None or not len(triangles):
            return None
        self._triangle_count += len(triangles)
        require_triangle_count(self._triangle_count)
        return triangles


def _shown(node: SceneNode) -> Iterator[SceneNode]:
    """The nodes that are in the game's world, and not on its screen."""
    yield node
    for child in node.children:
        if not child.type.startswith(_SCREENS):
            yield from _shown(child)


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
    has_box_body=True,
    has_players=True,
)
FORMATS = [GODOT]
