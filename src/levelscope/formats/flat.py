"""What flat maps share: which names mean a wall, whether a map is seen from above or from the side, and standing it up.

A reader gives nodes as seen from above, with x to the right and z down the map. From the side, y is minus that z.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from levelscope.formats.building import build_level
from levelscope.formats.markup import Markup
from levelscope.formats.nodes import Node
from levelscope.formats.registry import Format
from levelscope.formats.roles import role_in
from levelscope.model.appearance import Sprites
from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import squashed, words_of
from levelscope.model.shapes import stacked
from levelscope.runtime.arrays import Array
from levelscope.runtime.wording import listed

SOLID_WORDS = {"wall", "collision", "collider", "collide", "solid", "obstacle", "blocked", "blocker", "blocking"}
SOLID_WORDS |= {"impassable", "unwalkable"}
_OPEN_WORDS = {"passable", "walkable"}
_NEGATION = re.compile(
    r"\b(?:no|non|not|without|un)\s?(?=" + "|".join(SOLID_WORDS | _OPEN_WORDS) + r")|(?: off| free)$"
)
# Beside one of these, a word such as "wall" names what a layer is drawn on.
_TRIM_WORDS = {"shadow", "shade", "deco", "decor", "decoration", "decal", "detail", "overlay", "light", "trim"}
_TRIM_WORDS |= {"above", "over", "behind", "under", "below", "background", "bg"}
FLOOR_WORDS = {"floor", "ground", "terrain"}
_SOLID_KEYS = {"solid", "collides", "collide", "collision", "collidable"}
WALL_HEIGHT = 3.0
_LINE_WIDTH = 1.5
SIDE_BODY = Body(height=0.9, radius=0.3, slope=46, step=0.3, speed=5)  # in tiles, so that it fits a gap of one
_PLATFORM_WORDS = {"platform", "ground", "terrain", "floor", "ledge"}
_NOT_ACTORS = {
    "light",
    "trigger",
    "message",
    "label",
    "region",
    "camera",
    "button",
    "repeater",
    "relay",
    "zone",
    "area",
}


def has_word(name: str, words: set[str]) -> bool:
    return any(word.removesuffix("s") in words for word in words_of(name))


def said_solid(properties: dict[str, Any]) -> bool | None:
    """What a property says, or a member of a property that is of a class."""
    for key, value in properties.items():
        if isinstance(value, dict):
            if (said := said_solid(value)) is not None:
                return said
        elif squashed(key) in _SOLID_KEYS | _OPEN_WORDS:
            return (str(value).strip().lower() in ("true", "1", "yes")) != (squashed(key) in _OPEN_WORDS)
    return None


def named_solid(name: str) -> bool | None:
    """True for `Walls` and `Not walkable`, False for `NoCollision`, and None for `Wall Shadows` and `Grass`."""
    text, negations = _NEGATION.subn("", " ".join(words_of(name)))
    if has_word(text, _OPEN_WORDS):
        return bool(negations) or (False if has_word(text, SOLID_WORDS) else None)
    if negations:
        return False if has_word(text, SOLID_WORDS) else None
    return True if has_word(text, SOLID_WORDS) and not has_word(text, _TRIM_WORDS) else None


def is_platform(name: str) -> bool:
    """Whether a name means solid ground, in a map that is seen from the side."""
    return has_word(name, _PLATFORM_WORDS) and not has_word(name, _TRIM_WORDS)


@dataclass
class Signs:
    """What tells how a map is seen. Each sign is a few words."""

    side: list[str] = field(default_factory=list)
    above: list[str] = field(default_factory=list)

    def read_names(self, names: Iterable[str]) -> None:
        """Of the map, its layers and its classes."""
        for name in dict.fromkeys(names):
            if role_in(name) in ("ladder", "one_way") or re.search(
                "platform|gravity|sideview|sidescroll", squashed(name)
            ):
                self.side.append(f"the name {name}")
            elif re.search("topdown|overhead|overworld", squashed(name)):
                self.above.append(f"the name {name}")

    def read_layout(self, solid: Array, actors: Iterable[tuple[str, Array]]) -> None:
        """From a [row, column] mask, and the name, column and row of each thing's foot."""
        feet = [(int(x), int(y - 1e-6)) for name, (x, y) in actors if not has_word(name, _NOT_ACTORS)]
        feet = [(x, y) for x, y in feet if 0 <= x < solid.shape[1] and 0 <= y < solid.shape[0]]
        if not feet or not solid.any():
            return
        resting = [(x, y) for x, y in feet if solid[y : y + 2, x].any()]
        has_headroom = sum(not solid[max(y - 2, 0) : y, x].any() for x, y in resting) >= len(resting) / 2
        rows = np.flatnonzero(solid.any(axis=1))
        is_open_above = solid[0].mean() < 0.2 and solid[rows[0]].mean() < 0.7 and solid[rows[-1]].mean() > 0.3
        if len(resting) >= 0.75 * len(feet) and has_headroom and (len(feet) >= 5 or (is_open_above and len(feet) > 1)):
            self.side.append("things that stand on solid tiles")
        elif len(feet) >= 5 and len(resting) < 0.3 * len(feet):
            self.above.append("things that stand on nothing")

    def is_side(self, markup: Markup) -> bool:
        return markup.view == "side" if markup.view else len(self.side) > len(self.above)


def flat_level(
    format: Format,
    roots: list[Node],
    markup: Markup,
    signs: Signs,
    sprites: Iterable[Sprites],
    side_body: Body | None = None,
) -> Level:
    """The Level of a map's nodes. A floor among them, which is for the view from above, has the trait `floor`."""
    if signs.is_side(markup):
        roots = [node for node in roots if "floor" not in node.traits]
        side_body = side_body or _side_body(roots)
        for node in Node("", children=roots).walk():
            _stand_up(node, side_body.height)
        level = build_level(replace(format, body=side_body), roots, markup, "side")
    else:
        level = build_level(format, roots, markup, "above")
    level.sprites = tuple(layer.scaled(markup.scale or 1) for layer in sprites)
    if markup.view:
        return level
    if signs.side and signs.above:
        question = (
            f"it has signs of a view from the side ({listed(signs.side, 2)}) and from above ({listed(signs.above, 2)})."
            " Give --view side or --view above"
        )
        view = "the side" if signs.is_side(markup) else "above"
        return replace(
            level,
            open_question=question,
            remarks=(*level.remarks, f"It is measured as seen from {view}, but {question}."),
        )
    remarks = [f"It is seen from the side, going by {listed(signs.side, 2)}. See --view."] if signs.side else []
    return replace(level, remarks=(*level.remarks, *remarks))


def _side_body(nodes: list[Node]) -> Body:
    """A player that is drawn three tiles high or more sets the size. A smaller one may be only an icon."""
    for node in nodes:
        if (
            node.triangles is not None
            and len(node.triangles)
            and has_word(f"{node.name} {node.kind}", {"player", "hero"})
        ):
            width, _, height = np.ptp(bounds_of(node.triangles), axis=0).tolist()
            if height >= 3:
                return SIDE_BODY.changed(height=0.8 * height, radius=width / 4, step=height / 8, speed=3 * height)
    return SIDE_BODY


def _stand_up(node: Node, depth: float) -> None:
    def turned(points: Array) -> Array:
        low, high = points[..., 1].min(), points[..., 1].max()
        across = (points[..., 1] - (low + high) / 2) * depth / (high - low or 1)
        return np.stack([points[..., 0], 0.0 - points[..., 2], across], axis=-1)

    node.position = turned(node.position)
    node.path = None if node.path is None else turned(node.path)
    node.triangles, node.collider = (
        None if one is None or not len(one) else turned(one) for one in (node.triangles, node.collider)
    )
    node.traits.discard("wall")


def foot_on_map(node: Node) -> Array:
    """The column and row of the middle of a thing's lower edge."""
    if node.triangles is None or not len(node.triangles):
        return node.position[::2]
    low, high = bounds_of(node.triangles)
    return np.array([(low[0] + high[0]) / 2, high[2]])


def prisms(outlines: list[Array], height: float) -> Array:
    """The triangles of solids that stand on these outlines."""
    return np.concatenate([np.empty((0, 3, 3)), *(stacked(_outward(one), [(1, 0), (1, height)]) for one in outlines)])


def strip(start: Array, end: Array) -> Array:
    """A thin outline, in pixels, for a line."""
    aside = (end - start)[::-1] * (1, -1) / np.linalg.norm(end - start) * _LINE_WIDTH / 2
    return np.array([start + aside, end + aside, end - aside, start - aside])


def _outward(outline: Array) -> Array:
    x, z = outline.T
    return outline if (x * np.roll(z, -1) - z * np.roll(x, -1)).sum() < 0 else outline[::-1]
