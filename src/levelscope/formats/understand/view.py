"""Whether a flat map is seen from above or from the side, and standing it up.

A reader gives nodes as seen from above, with x to the right and z down the map. From the side, y is minus that z.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from levelscope.formats.building import build_level
from levelscope.formats.nodes import Node
from levelscope.formats.registry import Format
from levelscope.formats.settings.markup import Markup
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.vocabulary import (
    FROM_ABOVE,
    FROM_THE_SIDE,
    MARKS,
    PLAYERS,
    SWITCH,
    has_word,
    role_in,
)
from levelscope.model.appearance import Sprites
from levelscope.model.axes import LevelAxes
from levelscope.model.body import Body, Physics
from levelscope.model.level import Level
from levelscope.model.mesh import bounds_of
from levelscope.model.objects import squashed
from levelscope.model.understanding import Doubt, Source, describe_doubts
from levelscope.runtime.arrays import Array
from levelscope.runtime.notes import see, setting
from levelscope.runtime.wording import listed

WALL_HEIGHT = 3.0
PLATFORMER = Physics(is_box=True, jump="unknown")
SIDE_BODY = Body(0.9, 0.3, slope=46, step=0.3, speed=5, physics=PLATFORMER)  # in tiles, so that it fits a gap of one


@dataclass
class Signs:
    """What tells how a map is seen. Each sign is a few words."""

    side: list[str] = field(default_factory=list)
    above: list[str] = field(default_factory=list)
    is_tried: bool = False  # Its one sign comes from a trial of the player's script.

    def read_names(self, names: Iterable[str]) -> None:
        """Of the map, its layers and its classes."""
        for name in dict.fromkeys(names):
            if role_in(name) in ("ladder", "one_way") or FROM_THE_SIDE.search(squashed(name)):
                self.side.append(f"the name {name}")
            elif FROM_ABOVE.search(squashed(name)):
                self.above.append(f"the name {name}")

    def read_layout(self, solid: Array, actors: Iterable[tuple[str, Array]]) -> None:
        """From a [row, column] mask, and the name, column and row of each thing's foot."""
        standing = (foot for name, foot in actors if not has_word(name, MARKS) and role_in(name) != SWITCH)
        feet = [(int(x), int(y - 1e-6)) for x, y in standing]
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


def _why_view_is_unknown(signs: Signs, format: Format) -> str:
    if signs.side and signs.above:
        return (
            f"it has signs of a view from the side ({listed(signs.side, 2)}) and from above ({listed(signs.above, 2)})"
        )
    if format.levels_in and not (signs.side or signs.above):  # An engine's scene is as likely either.
        return "neither its scripts nor its settings show whether it is seen from the side or from above"
    return ""


def flat_level(
    format: Format,
    roots: list[Node],
    ledger: Ledger,
    signs: Signs,
    pixels: tuple[float, float],
    sprites: Iterable[Sprites],
    side_body: Body | None = None,
) -> Level:
    """The Level of a map's nodes. A floor among them, which is for the view from above, has the trait `floor`.

    `pixels` is the size of one of their units, in the editor.
    """
    markup, remarks = ledger.markup, list[str]()
    is_side, scale = signs.is_side(markup), markup.scale or 1.0
    view, reasons = ("the side", signs.side) if is_side else ("above", signs.above)
    evidence = listed(reasons, 2) or "the lack of any sign of gravity"
    if markup.view:
        ledger.state("the view", f"from {view}", markup.source_of("view"))
    else:
        ledger.state("the view", f"from {view}", Source.TRIAL if signs.is_tried else Source.GUESS, evidence)
    if not markup.view and (what := _why_view_is_unknown(signs, format)):
        remedy = "Give " + setting(view="side") + " or " + setting(view="above")
        ledger.doubts.append(doubt := Doubt(what, remedy=remedy, withholds="verdict"))
        remarks.append(f"It is measured as seen from {view}, but " + describe_doubts([doubt]) + ".")
    elif not (markup.view or signs.is_tried or signs.above):
        remarks.append(f"It is seen from {view}, going by {evidence}. " + see("view"))
    if is_side:
        roots = [node for node in roots if "floor" not in node.traits]
        format = replace(format, body=side_body or _side_body(roots))
        for node in Node("", children=roots).walk():
            _stand_up(node, format.body.height)
    tile = scale if format.units == "tiles" else None
    axes = LevelAxes("side" if is_side else "above", (pixels[0] / scale, pixels[1] / scale), tile)
    level = build_level(format, roots, markup, axes, ledger)
    return replace(level, sprites=tuple(layer.scaled(scale) for layer in sprites), remarks=(*level.remarks, *remarks))


def without_ground(level: Level, why: str, remedy: str) -> Level:
    """For a map in which no walls were found."""
    understanding = level.understanding.with_doubts(Doubt(why, remedy=remedy, withholds="ground"))
    remark = f"Where a player can go is unknown, as {why}. {remedy}."
    return replace(level, understanding=understanding, remarks=(*level.remarks, remark))


def _side_body(nodes: list[Node]) -> Body:
    """A player that is drawn three tiles high or more sets the size. A smaller one may be only an icon."""
    for node in nodes:
        if node.triangles is not None and len(node.triangles) and has_word(f"{node.name} {node.kind}", PLAYERS):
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
    node.sends_to = None if node.sends_to is None else turned(node.sends_to)
    node.path = None if node.path is None else turned(node.path)
    node.triangles, node.collider = (
        None if one is None or not len(one) else turned(one) for one in (node.triangles, node.collider)
    )
    node.bars_from = None if node.bars_from is None else turned(node.bars_from)
    node.traits.discard("wall")


def foot_on_map(node: Node) -> Array:
    """The column and row of the middle of a thing's lower edge."""
    if node.triangles is None or not len(node.triangles):
        return node.position[::2]
    low, high = bounds_of(node.triangles)
    return np.array([(low[0] + high[0]) / 2, high[2]])
