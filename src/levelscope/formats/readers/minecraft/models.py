"""The shapes of blocks that are not cubes, as a few boxes each. They are for drawing, and not for walking."""

import re
from collections.abc import Callable
from typing import NamedTuple

from levelscope.model.kinds import Kind

SIDES = ("east", "south", "west", "north")
_FLOWING = re.compile(r"water|kelp(_plant)?|(tall_)?seagrass|bubble_column")
_UNSEEN = re.compile(r"air|light|barrier|tripwire(_hook)?|.*_button|lever|glow_lichen|sculk_vein|moving_piston")


class Box(NamedTuple):
    """In sixteenths of a block. One with no thickness is a sheet of a plant."""

    x0: float
    y0: float
    z0: float
    x1: float
    y1: float
    z1: float
    joins: int | None = None  # It is there only if the block on this one of the SIDES is one to join.

    def turned(self, quarters: int) -> "Box":
        """Clockwise, seen from above."""
        x0, y0, z0, x1, y1, z1, joins = self
        once = Box(16 - z1, y0, x0, 16 - z0, y1, x1, None if joins is None else (joins + 1) % 4)
        return once.turned(quarters - 1) if quarters else self


def _post(width: float, top: float, bottom: float = 0) -> Box:
    return Box(8 - width / 2, bottom, 8 - width / 2, 8 + width / 2, top, 8 + width / 2)


def _arms(width: float, *heights: tuple[float, float]) -> list[Box]:
    arms = [Box(8, bottom, 8 - width / 2, 16, top, 8 + width / 2, joins=0) for bottom, top in heights]
    return [arm.turned(quarters) for arm in arms for quarters in range(4)]


def _stairs(state: dict[str, str]) -> list[Box]:
    (base, step), shape = ((8, 0) if state.get("half") == "top" else (0, 8)), state.get("shape", "straight")
    north = 0 if shape.endswith("left") else 8
    high = (
        Box(8, step, north, 16, step + 8, north + 8) if shape.startswith("outer") else Box(8, step, 0, 16, step + 8, 16)
    )
    corner = [Box(0, step, north, 8, step + 8, north + 8)] if shape.startswith("inner") else []
    return [_post(16, base + 8, base), high, *corner]


def _door(state: dict[str, str]) -> list[Box]:
    quarters = 0 if state.get("open") != "true" else 3 if state.get("hinge") == "right" else 1
    return [Box(0, 0, 0, 3, 16, 16).turned(quarters)]


def _trapdoor(state: dict[str, str]) -> list[Box]:
    if state.get("open") == "true":
        return [Box(0, 0, 0, 3, 16, 16)]
    return [_post(16, 16, 13) if state.get("half") == "top" else _post(16, 3)]


def _gate(state: dict[str, str]) -> list[Box]:
    bars = [] if state.get("open") == "true" else [Box(7, y, 2, 9, y + 3, 14) for y in (6, 12)]
    return [Box(7, 5, 0, 9, 16, 2), Box(7, 5, 14, 9, 16, 16), *bars]


def _vine(state: dict[str, str]) -> list[Box]:
    return [Box(15, 0, 2, 15.5, 16, 14).turned(turn) for turn, side in enumerate(SIDES) if state.get(side) == "true"]


def _snow(state: dict[str, str]) -> list[Box]:
    layers = state.get("layers", "")
    return [_post(16, 2 * int(layers) if layers.isdecimal() else 2)]


# Each is for a block that faces east. The first match wins.
_MODELS: dict[str, list[Box] | Callable[[dict[str, str]], list[Box]]] = {
    r"_stairs$": _stairs,
    r"trapdoor$": _trapdoor,
    r"door$": _door,
    r"fence_gate$": _gate,
    r"^vine$": _vine,
    r"^snow$": _snow,
    r"fence$": [_post(4, 16), *_arms(2, (6, 9), (12, 15))],
    r"_wall$": [_post(8, 16), *_arms(6, (0, 14))],
    r"_pane$|_bars$": [_post(2, 16), *_arms(2, (0, 16))],
    r"^ladder$": [*(Box(0, 0, z, 1, 16, z + 2) for z in (2, 12)), *(Box(0, y, 4, 1, y + 2, 12) for y in (3, 11))],
    r"wall_torch$": [Box(0, 4, 7, 3, 13, 9)],
    r"torch$": [_post(2, 10)],
    r"wall_(sign|banner)$": [Box(0, 4, 0, 2, 13, 16)],
    r"sign$|banner$": [_post(2, 9), Box(7, 9, 0, 9, 16, 16)],
    r"rail$|pressure_plate$|redstone_wire|lily_pad|petals$|leaf_litter": [_post(14, 1)],
    r"chest$": [_post(14, 14)],
    r"^cactus$": [_post(14, 16)],
    r"^bamboo$|chain$|_rod$|pointed_dripstone": [_post(3, 16)],
    r"(?<!sea_)(?<!o_)lantern$|flower_pot|^potted_|candle$|_head$|_skull$|sea_pickle|cocoa": [_post(6, 7)],
    r"_bed$": [_post(16, 9)],
    r"portal$": [_post(16, 16)],
}
_TALL_PLANT = re.compile(r"tall_|large_|sugar_cane|sunflower|lilac|peony|rose_bush|vines|cobweb")


def model_of(kind: Kind) -> list[Box] | None:
    """None for a whole cube. Where it has no model here, its heights are those that a walker meets."""
    name, state = kind.name.rpartition(":")[2], dict(kind.state)
    if ":" not in kind.name or _FLOWING.fullmatch(name):
        return None
    if _UNSEEN.fullmatch(name):
        return []
    model = next((model for pattern, model in _MODELS.items() if re.search(pattern, name)), None)
    if model is not None:
        quarters = SIDES.index(state["facing"]) if state.get("facing") in SIDES else 0
        return [box.turned(quarters) for box in (model(state) if callable(model) else model)]
    if kind.shape and 0 < kind.shape.top - kind.shape.bottom < 0.8:
        return [_post(16, 16 * kind.shape.top, 16 * kind.shape.bottom)]
    if kind.shape and kind.passable:
        top = 16 if _TALL_PLANT.search(name) else 9
        return [Box(8, 0, 2, 8, top, 14), Box(2, 0, 8, 14, top, 8)]
    return None
