"""Builds a Level from a tree of nodes: it runs the Understand step over them, and then gathers objects and solids."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from levelscope.formats.nodes import Node
from levelscope.formats.readers.extrude import WALL_COLOUR
from levelscope.formats.registry import Format
from levelscope.formats.settings.markup import TRAITS, Markup
from levelscope.formats.understand.behaviours import settle_behaviours
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.structure import Structure
from levelscope.formats.understand.vocabulary import MARKS, PICKUPS, SECRETS, has_word
from levelscope.formats.understand.wiring import Wiring
from levelscope.model.axes import LevelAxes
from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.mesh import GROUND_COLOUR, MAX_TRIANGLES, NO_OBJECT, Mesh, Part, bounds_of, colour_for
from levelscope.model.objects import DOOR, END, START, LevelObject, Point, is_role, plain_tag, squashed, type_of
from levelscope.model.props import MAX_COORDINATE
from levelscope.model.shapes import terrain
from levelscope.model.understanding import Dangling, Source
from levelscope.model.workings import Workings
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.wording import one_line

# A tag may also be a trait.
_TRAIT_TAGS = {squashed(trait): trait for trait in TRAITS} | {"ignored": "ignore", "terrain": "ground"}
_TRAIT_TAGS |= {"floor": "ground", "region": "region", "room": "region", "zone": "region"}

_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def require_triangle_count(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise InputError(
            f"it has more than {MAX_TRIANGLES:,} triangles, which is the limit; export a part, or colliders"
        )


def build_level(
    format: Format, roots: list[Node], markup: Markup, axes: LevelAxes | None = None, ledger: Ledger | None = None
) -> Level:
    """The Level of a file's nodes, with what the side file states and then what can be guessed.

    `axes` are for a flat map. One that is seen from the side has its nodes stood upright already. `ledger` has what the
    reader has understood so far.
    """
    axes, ledger = axes or LevelAxes(is_stated=format.units != "any"), ledger or Ledger(markup)
    root, body, structure = Node("", children=roots), format.body.changed(**markup.body), Structure(ledger)
    everything = list(root.walk())
    for node in everything:
        _place(node, markup.scale, format.up and (markup.up or format.up))
    drawn = [node.triangles for node in everything if node.triangles is not None]
    boxes = np.array([bounds_of(triangles) for triangles in drawn])
    details = {"triangles": sum(map(len, drawn)), "bounds": bounds_of(boxes).tolist() if drawn else None}
    unused = markup.unused_patterns(name for node in everything for name in (node.name, node.kind) if name)
    ledger.dangling += [Dangling(remark, None) for remark in unused]

    for node in roots:
        _apply_statements(node, ledger, root)
    settle_behaviours(root, ledger)
    structure.find_helpers(root)
    skipped = _leave_out_ignored(root)
    structure.find_colliders(root)
    if markup.terrain:
        root.children.append(Node("Terrain", terrain(*markup.terrain), traits={"ground"}))
    structure.find_roles(root, body.height, is_a_game=format.has_players or axes.is_side)
    workings = Wiring(root, ledger, body, axes).workings()

    builder = _Builder(root, body)
    for node in root.children:
        builder.visit(node, [])
    details["colliders"] = sum(node.collider is not None for node in root.walk())
    return replace(
        Level.of_mesh(format.name, Mesh(tuple(builder.parts)), body, axes),
        objects=tuple(map(_in_the_slice, builder.objects) if axes.is_side else builder.objects),
        workings=workings,
        regions=tuple(builder.regions),
        doors=tuple(builder.doors),
        start=builder.place_of(START),
        end=_last_needed(workings, builder.place_of(START)) or builder.place_of(END),
        understanding=ledger.understanding(),
        details=details | {"skipped": skipped, "guesses": dict(ledger.guesses)},
        remarks=(*unused, *ledger.note()),
    )


def _last_needed(workings: Workings, start: Point | None) -> Point | None:
    """Where a level that ends by itself is drawn as ending: at the farthest of the things that it needs."""
    items = {item for one in workings.triggers if one.ends and one.is_automatic for item in one.needs}
    places = [one.at for one in workings.triggers if items.intersection(one.gives)]
    return max(places, key=lambda place: math.dist(place, start or place), default=None)


def _is_said_solid(node: Node) -> bool:
    return "passable" not in node.traits if node.collider is not None else {"solid", "wall"} <= node.traits


def _in_the_slice(thing: LevelObject) -> LevelObject:
    """With no depth, so that nobody sees it round the side of a wall."""
    return replace(thing, low=(*thing.low[:2], 0.0), high=(*thing.high[:2], 0.0))


def _place(node: Node, scale: float | None, up: str | None) -> None:
    def placed(points: Array) -> Array:
        if not (abs(points) < MAX_COORDINATE).all():
            raise InputError(f"{node.name or 'a mesh'} has a point that is not a number, or lies past a billion units")
        points = points @ _Z_UP if up == "z" else points
        return points if scale is None else points * scale

    node.position, node.path = placed(node.position), None if node.path is None else placed(node.path)
    node.sends_to = None if node.sends_to is None else placed(node.sends_to)
    node.triangles = None if node.triangles is None or not len(node.triangles) else placed(node.triangles)
    node.collider = None if node.collider is None or not len(node.collider) else placed(node.collider)
    node.surfaces = tuple(surface.moved(placed) for surface in node.surfaces)


def _apply_statements(node: Node, ledger: Ledger, parent: Node) -> None:
    """Give each node its path, and the tags and traits that the side file, its tags and the nodes above it state."""
    node.name, markup = one_line(node.name), ledger.markup
    node.editor_path = one_line(node.editor_path) or "/".join(filter(None, (parent.editor_path, node.name)))
    given_tags, given_traits = markup.tags_of(node.name, node.kind), markup.traits_of(node.name, node.kind)
    for says in (*given_tags, *sorted(given_traits)) if node.name else ():
        ledger.state(node, says, markup.source_for(node.name, node.kind))
    for tag in filter(is_role, node.tags):
        ledger.state(node, plain_tag(tag), Source.FILE, "a tag")
    if "ground" in node.traits:  # A map's reader has settled its layers already.
        given_traits -= {"passable"} if "solid" in node.traits else set()
    given_traits |= {_TRAIT_TAGS[squashed(tag)] for tag in given_tags if squashed(tag) in _TRAIT_TAGS}
    tagged = {_TRAIT_TAGS[squashed(tag)] for tag in node.tags if squashed(tag) in _TRAIT_TAGS}
    node.traits |= parent.traits - {"region"} | tagged
    node.stated = given_traits | tagged | parent.stated - {"region"}
    if given_traits & {"solid", "passable"}:
        node.traits -= {"solid", "passable"}
        node.stated -= {"solid", "passable"} - given_traits
    node.traits |= given_traits
    if "passable" in node.stated and "solid" not in node.stated:
        node.traits.discard("solid")
    node.is_whole |= any(squashed(tag) not in _TRAIT_TAGS for tag in node.tags)
    node.tags = [tag for tag in (*node.tags, *given_tags) if squashed(tag) not in _TRAIT_TAGS]
    for child in node.children:
        _apply_statements(child, ledger, node)


def _leave_out_ignored(node: Node) -> list[str]:
    """Gives the names of the nodes that were taken out."""
    names = []
    for child in node.children:
        names += [child.name] if "ignore" in child.traits else _leave_out_ignored(child)
    node.children = [child for child in node.children if "ignore" not in child.traits]
    return names


class _Builder:
    def __init__(self, root: Node, body: Body) -> None:
        self.parts: list[Part] = []
        self.objects: list[LevelObject] = []
        self.regions: list[LevelObject] = []
        self.doors: list[LevelObject] = []
        self._root, self._body = root, body
        self._stated_places: dict[str, Point] = {}
        self._guessed_places: dict[str, Point] = {}
        self._names: Counter[str] = Counter()
        # Where the file says how the level looks, its colliders and its hidden nodes are not drawn.
        self._unseen = () if any(node.surfaces for node in root.walk() if node.triangles is not None) else None

    def place_of(self, tag: str) -> Point | None:
        return self._stated_places.get(tag) or self._guessed_places.get(tag)

    def visit(self, node: Node, handed_down: list[str]) -> None:
        """`handed_down` has the tags of the folders that the node is in."""
        node.tags = [*handed_down, *node.tags]
        tags = node.all_tags
        is_tagged_point = tags and node.is_leaf and not handed_down and node.collider is None
        if tags & {START, END} and (node.is_leaf or node.is_whole):
            self._add_place(node)
        elif "region" in node.traits and node.is_leaf:
            self.regions.append(self._described(node, [node]))
        elif node.traits & {"ground", "hidden"}:
            self._add_parts(node, NO_OBJECT, type_of(node.name) or "ground")
            for child in node.children:
                self.visit(child, [])
        elif node.is_whole or node.seems_whole or is_tagged_point:
            self._add_object(node)
        else:
            if node.triangles is not None:
                self._add_object(replace(node, children=[]))
            else:
                self._add_parts(node, NO_OBJECT, "collider")
            for child in node.children:
                self.visit(child, node.tags)

    def _add_place(self, node: Node) -> None:
        """A start or an end is on top of a platform, at the foot of a building, or where a marker stands."""
        low, high = (node.position, node.position) if node.own_bounds is None else node.own_bounds
        is_guessed = bool(node.guessed_tags & {START, END})
        is_platform = self._is_platform(node, low, high)
        is_building = is_guessed and min((high - low)[::2]) > 1.5 * self._body.height
        x, _, z = ((low + high) / 2).tolist()
        for tag in node.all_tags & {START, END}:
            places = self._guessed_places if tag in node.guessed_tags else self._stated_places
            places.setdefault(tag, (x, float(high[1] if is_platform else low[1]), z))
        if "hidden" in node.traits:
            self._add_parts(node, NO_OBJECT, "collider")
        elif is_platform or is_building or any(_is_said_solid(one) for one in node.walk()):
            self._add_object(node)

    def _is_platform(self, node: Node, low: Array, high: Array) -> bool:
        """Whether it is wide and flat, or is all that there is to stand on at its place."""
        width, height, depth = high - low
        if node.traits & {"passable", "hidden"} or min(width, depth) < max(2 * self._body.radius, 1e-9):
            return False
        if min(width, depth) >= 3 * self._body.radius and height <= 0.6 * max(width, depth):
            return True
        foot = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
        slack = np.array([0, self._body.height, 0])
        for other in self._root.walk():
            box = other.own_bounds if other.collider is None else bounds_of(other.collider)
            if other is not node and box is not None and ((box[0] - slack <= foot) & (foot <= box[1] + slack)).all():
                return False
        return True

    def _add_object(self, node: Node) -> None:
        tags = node.all_tags
        members, others = node.members(tags)
        thing = self._described(node, members)
        for member in members:
            if DOOR in member.all_tags | tags:  # Doors open.
                member.traits.add("passable")
                if DOOR not in tags and member.bounds is not None:
                    low, high = member.bounds
                    door = LevelObject.named(f"{thing.name} {member.name}", low, high, [DOOR])
                    self.doors.append(replace(door, path=member.editor_path))
            self._add_parts(member, len(self.objects), thing.type)
        self.objects.append(thing)
        for other in others:
            self.visit(other, [])

    def _described(self, node: Node, members: list[Node]) -> LevelObject:
        shown = [member for member in members if member is node or "hidden" not in member.traits]
        boxes = [member.own_bounds for member in shown if member.own_bounds is not None]
        low, high = bounds_of(np.array(boxes)) if boxes else (node.position, node.position)
        name = node.name or node.kind or "Object"
        thing = LevelObject.named(name, low, high, node.guessed_tags)
        self._names[name] += 1
        unique = name if self._names[name] == 1 else f"{name} ({self._names[name]})"
        called = " ".join(node.labels)
        use = node.use or ("pickup" if has_word(called, PICKUPS) else "scenery" if has_word(called, MARKS) else "")
        use = "secret" if has_word(node.editor_path, SECRETS) and use != "working" else use
        return replace(thing, name=unique, type=node.kind or thing.type, path=node.editor_path, use=use).tagged(
            node.tags
        )

    def _add_parts(self, node: Node, owner: int, kind: str) -> None:
        traits = node.traits
        colour = colour_for(kind) if owner != NO_OBJECT else WALL_COLOUR if "wall" in traits else GROUND_COLOUR
        if node.collider is not None and ("passable" not in traits or "solid" in traits):
            self.parts.append(Part(kind, node.collider, owner, opaque=False, colour=colour, surfaces=self._unseen))
        solid = "solid" in traits or not traits & {"passable", "twinned", "hidden"}
        if node.triangles is None or ("hidden" in traits and not solid):
            return
        opaque = not traits & {"see_through", "hidden"}
        surfaces = self._unseen if "hidden" in traits else node.surfaces or None
        part = Part(kind, node.triangles, owner, solid, opaque, colour, "wall" not in traits, surfaces=surfaces)
        if not opaque or node.clear is None or not node.clear.any():
            self.parts.append(part)
            return
        self.parts.append(replace(part, opaque=False))  # It stays whole, so that it can be solid inside.
        if not node.clear.all():
            self.parts.append(replace(part, triangles=node.triangles[~node.clear], solid=False, surfaces=self._unseen))
