"""The heights and holds of Minecraft's blocks, for walking."""

import re

from levelscope.model.kinds import Shape

_CLIMBABLE = re.compile(r"ladder|scaffolding|bubble_column|vine|(weeping|twisting|cave)_vines(_plant)?")
_SIDES = {"east": 0, "south": 1, "west": 2, "north": 3}
_SIXTEENTHS = {
    r".*_fence|.*_wall": 24,
    r"dirt_path|grass_path|farmland|honey_block": 15,
    r".*chest|soul_sand|mud|lectern|brewing_stand": 14,
    r"enchanting_table|end_portal_frame": 12,
    r".*_bed|stonecutter": 9,
    r".*_(head|skull)|cake|.*sculk_sensor": 8,
    r".*campfire": 7,
    r"daylight_detector|flower_pot|potted_.*": 6,
    r"lily_pad": 1.5,
}


def shape_of(name: str, state: dict[str, str]) -> Shape:
    falling = name == "water" and state.get("level", "0").isdecimal() and int(state.get("level", "0")) >= 8
    if falling or _CLIMBABLE.fullmatch(name):
        return Shape(climbable=True)
    if name.endswith("_slab"):
        return {"top": Shape(0.5, 1), "double": Shape()}.get(state.get("type", ""), Shape(0, 0.5))
    if name.endswith("_stairs"):
        return Shape() if state.get("half") == "top" else Shape(back=_SIDES.get(state.get("facing", ""), 3))
    if name.endswith("trapdoor"):
        bottom, top = (13 / 16, 1.0) if state.get("half") == "top" else (0.0, 3 / 16)
        return Shape(bottom, top, hatch=name != "iron_trapdoor" or state.get("open") == "true")
    if name == "snow" and state.get("layers", "").isdecimal():
        return Shape(0, min(max(int(state["layers"]) - 1, 1), 8) / 8)
    return Shape(0, next((high / 16 for pattern, high in _SIXTEENTHS.items() if re.fullmatch(pattern, name)), 1.0))
