"""From a tree of nodes to a Level: what is ground, what is a whole object, and what blocks bodies and sight."""

from collections import Counter
from dataclasses import replace

import numpy as np

from levelscope.formats import nodes
from levelscope.formats.extrude import WALL_COLOUR
from levelscope.formats.markup import TRAITS, Markup
from levelscope.formats.nodes import Node
from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.mesh import GROUND_COLOUR, MAX_TRIANGLES, NO_OBJECT, Mesh, Part, bounds_of, colour_for
from levelscope.model.objects import DOOR, END, START, LevelObject, Point, plain_tag, squashed, tags_in_name, type_of
from levelscope.model.props import MAX_COORDINATE
from levelscope.model.shapes import terrain
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.space.voxels import mesh_level, with_cells

# A tag may also be a trait.
_TRAIT_TAGS = {squashed(trait): trait for trait in TRAITS} | {"ignored": "ignore", "terrain": "ground"}
_TRAIT_TAGS |= {"floor": "ground", "region": "region", "room": "region", "zone": "region"}
_GROUND_SHARE = 0.4
_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def require_triangle_count(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise InputError(
            f"it has more than {MAX_TRIANGLES:,} triangles, which is the limit; export a part, or colliders"
        )


def assemble(format: str, roots: list[Node], markup: Markup, body: Body | None = None) -> Level:
    root = Node("", children=roots)
    everything = list(root.walk())
    for node in everything:
        _place(node, markup)
    drawn = [node.triangles for node in everything if node.triangles is not None]
    boxes = np.array([bounds_of(triangles) for triangles in drawn])
    facts = {"triangles": sum(map(len, drawn)), "bounds": bounds_of(boxes).tolist() if drawn else None}
    remarks = markup.unused_patterns(name for node in everything for name in (node.name, node.kind) if name)
    skipped = _mark(root, markup, set())
    nodes.settle_colliders(root)
    if markup.terrain:
        root.children.append(Node("Terrain", terrain(*markup.terrain), traits={"ground"}))
    found = _Found(root)
    for node in root.children:
        found.visit(node, [], False)
    facts |= {"colliders": sum(node.collider is not None for node in root.walk()), "skipped": skipped}
    level = mesh_level(format, Mesh(tuple(found.parts)), (body or Body()).changed(**markup.body))
    level = replace(level, objects=tuple(found.objects), regions=tuple(found.regions), doors=tuple(found.doors))
    places = found.places
    return with_cells(replace(level, start=places.get(START), end=places.get(END), facts=facts, remarks=remarks))


def _place(node: Node, markup: Markup) -> None:
    def placed(points: Array) -> Array:
        if not (abs(points) < MAX_COORDINATE).all():
            raise InputError(f"{node.name or 'a mesh'} has a point that is not a number, or lies past a billion units")
        points = points @ _Z_UP if markup.up == "z" else points
        return points if markup.scale is None else points * markup.scale

    node.position = placed(node.position)
    node.triangles = None if node.triangles is None or not len(node.triangles) else placed(node.triangles)
    node.collider = None if node.collider is None or not len(node.collider) else placed(node.collider)


def _mark(node: Node, markup: Markup, inherited: set[str]) -> list[str]:
    """Give each node its traits, take out those that are ignored, and list their names."""
    tags = [*node.tags, *markup.tags_of(node.name, node.kind)]
    node.traits |= inherited | markup.traits_of(node.name, node.kind)
    node.traits |= {_TRAIT_TAGS[squashed(tag)] for tag in tags if squashed(tag) in _TRAIT_TAGS}
    node.is_whole |= any(squashed(tag) not in _TRAIT_TAGS for tag in node.tags)
    node.tags = [tag for tag in tags if squashed(tag) not in _TRAIT_TAGS]
    skipped, kept = [], []
    for child in node.children:
        below = _mark(child, markup, node.traits - {"region"})
        if "ignore" in child.traits or (nodes.is_skipped(child) and not child.is_whole and "solid" not in child.traits):
            skipped.append(child.name)
        else:
            skipped += below
            kept.append(child)
    node.children = kept
    return skipped


def _tags(node: Node) -> set[str]:
    return set(map(plain_tag, node.tags)) | tags_in_name(node.name)


class _Found:
    def __init__(self, root: Node) -> None:
        self.parts: list[Part] = []
        self.objects: list[LevelObject] = []
        self.regions: list[LevelObject] = []
        self.doors: list[LevelObject] = []
        self.places: dict[str, Point] = {}
        self._names: Counter[str] = Counter()
        self._whole = np.zeros((2, 3)) if root.bounds is None else root.bounds
        self._side = float(np.ptp(self._whole[:, ::2], axis=0).max())

    def visit(self, node: Node, handed_down: list[str], under_ground: bool) -> None:
        node.tags = [*handed_down, *node.tags]
        tags = _tags(node)
        is_leaf = not any(child.bounds is not None for child in node.children)
        if tags & {START, END} and (is_leaf or node.is_whole):
            for tag in tags & {START, END}:
                self.places.setdefault(tag, self._described(node, [node]).foot)
        elif "region" in node.traits and is_leaf:
            self.regions.append(self._described(node, [node]))
        elif self._is_ground(node, bool(tags), under_ground):
            self._add_parts(node, NO_OBJECT, type_of(node.name) or "ground")
            for child in node.children:
                self.visit(child, [], node.triangles is None)
        elif nodes.is_one_thing(node, self._side) or (tags and is_leaf and not handed_down and node.collider is None):
            self._add_object(node, tags)
        else:
            if node.triangles is not None:
                self._add_object(replace(node, children=[]), tags)
            else:
                self._add_parts(node, NO_OBJECT, "collider")
            for child in node.children:
                self.visit(child, node.tags, under_ground)

    def _is_ground(self, node: Node, is_tagged: bool, under_ground: bool) -> bool:
        if "ground" in node.traits or is_tagged:
            return "ground" in node.traits
        if nodes.is_named_ground(node) or (under_ground and node.bounds is not None and nodes.is_flat(node.bounds)):
            return True
        own = None if node.is_whole else node.own_bounds
        return own is not None and nodes.footprint(own) >= _GROUND_SHARE * nodes.footprint(self._whole)

    def _add_object(self, node: Node, tags: set[str]) -> None:
        members, others = [node], list[Node]()
        for member in members:
            for child in member.children:
                is_apart = _tags(child) - tags - {DOOR} or (child.traits - node.traits) & {"ground", "region"}
                (others if is_apart else members).append(child)
        thing = self._described(node, members)
        for member in members:
            if DOOR in _tags(member) | tags:  # Doors open.
                member.traits.add("passable")
                if DOOR not in tags and member.bounds is not None:
                    self.doors.append(LevelObject.named(f"{thing.name} {member.name}", *member.bounds))
            self._add_parts(member, len(self.objects), thing.type)
        self.objects.append(thing)
        for other in others:
            self.visit(other, [], False)

    def _described(self, node: Node, members: list[Node]) -> LevelObject:
        boxes = [member.own_bounds for member in members if member.own_bounds is not None]
        low, high = bounds_of(np.array(boxes)) if boxes else (node.position, node.position)
        name = node.name or node.kind or "Object"
        thing = LevelObject.named(name, low, high)
        self._names[name] += 1
        unique = name if self._names[name] == 1 else f"{name} ({self._names[name]})"
        return replace(thing, name=unique, type=node.kind or thing.type).tagged(node.tags)

    def _add_parts(self, node: Node, owner: int, kind: str) -> None:
        traits = node.traits
        colour = colour_for(kind) if owner != NO_OBJECT else WALL_COLOUR if "wall" in traits else GROUND_COLOUR
        if node.collider is not None and ("passable" not in traits or "solid" in traits):
            self.parts.append(Part(kind, node.collider, owner, opaque=False, colour=colour))
        if node.triangles is not None:
            solid = "solid" in traits or not traits & {"passable", "twinned"}
            opaque = "see_through" not in traits
            self.parts.append(Part(kind, node.triangles, owner, solid, opaque, colour, "wall" not in traits))
