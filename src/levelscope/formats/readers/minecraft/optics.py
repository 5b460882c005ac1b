"""The light that each state of a block gives and stops. The table of blocks has only each block's default state."""

import re
from collections.abc import Callable, Mapping
from itertools import product

from levelscope.model.kinds import Optics

_OPAQUE = 15
_WHEN_LIT = {
    r"(blast_)?furnace|smoker": 13,
    r".*redstone_ore": 9,
    r"redstone_lamp|(waxed_)?copper_bulb": 15,
    r".*exposed_copper_bulb": 12,
    r".*weathered_copper_bulb": 8,
    r".*oxidized_copper_bulb": 4,
    r".*candle_cake": 3,
}
_HALF_HIGH = re.compile(
    r"(dirt|grass)_path|farmland|enchanting_table|end_portal_frame|stonecutter|.*sculk_sensor|sculk_shrieker"
)
_FACINGS = {"east": (1, 0), "south": (0, 1), "west": (-1, 0), "north": (0, -1)}

# Blocks from before 1.13, by their numbers. Each has a number of its own for when it is lit.
_LEGACY_EMISSION = {62: 13, 74: 9, 75: 0, 124: 15, 150: 9}
_LEGACY_OPACITY = {8: 3, 9: 3, 79: 3, 212: 3}


def optics_of(name: str, state: Mapping[str, str], usual_emission: int, is_opaque: bool) -> Optics:
    emission, layers = _emission(name, state, usual_emission), _number(state, "layers", 1) if name == "snow" else 0
    is_extended = state.get("extended") == "true"
    if (is_opaque and not is_extended) or (name.endswith("_slab") and state.get("type") == "double") or layers == 8:
        return Optics(emission, _OPAQUE)
    if name.endswith("_stairs"):
        return Optics(emission, 1, _stairs_cover(state))
    if name.endswith("_slab") or _HALF_HIGH.fullmatch(name) or layers >= 4:
        return Optics(emission, 1, _cover(lambda _x, y, _z: (y > 0) == (state.get("type") == "top")))
    return Optics(emission, 1, has_base=name in ("snow", "daylight_detector", "lectern"))


def _emission(name: str, state: Mapping[str, str], usual: int) -> int:
    if state.get("lit") == "false":
        return 0
    if state.get("lit") == "true":
        if name.endswith("candle"):
            return 3 * min(_number(state, "candles", 1), 4)
        return next((level for pattern, level in _WHEN_LIT.items() if re.fullmatch(pattern, name)), usual)
    by_state = {
        "light": _number(state, "level", 15),
        "sea_pickle": 0 if state.get("waterlogged") == "false" else 3 + 3 * _number(state, "pickles", 1),
        "respawn_anchor": 15 * _number(state, "charges", 0) // 4,
        "glow_lichen": 7,
        "trial_spawner": {"inactive": 0, "cooldown": 0, "waiting_for_players": 4}.get(
            state.get("trial_spawner_state", "inactive"), 8
        ),
        "vault": 6 if state.get("vault_state", "inactive") == "inactive" else 12,
    }
    return 14 if state.get("berries") == "true" else min(by_state.get(name, usual), 15)


def _number(state: Mapping[str, str], key: str, usual: int) -> int:
    return int(state[key]) if state.get(key, "").isdecimal() else usual


def _cover(is_filled: Callable[[int, int, int], bool]) -> int:
    """`is_filled` takes the x, y and z of an eighth of the cell, each as -1 or 1."""
    return sum(1 << bit for bit, eighth in enumerate(product((-1, 1), repeat=3)) if is_filled(*eighth))


def _stairs_cover(state: Mapping[str, str]) -> int:
    (east, south), shape = _FACINGS.get(state.get("facing", ""), (0, -1)), state.get("shape", "straight")

    def is_filled(x: int, y: int, z: int) -> bool:
        if (y > 0) == (state.get("half") == "top"):
            return True
        is_ahead, is_aside = x * east + z * south > 0, (x * south - z * east > 0) == shape.endswith("left")
        if shape.startswith("inner"):
            return is_ahead or is_aside
        return is_ahead and (is_aside or not shape.startswith("outer"))

    return _cover(is_filled)


def legacy_optics(number: int, modern: Optics) -> Optics:
    """Those games knew no shapes, so a slab or a stair stopped all light. Water and ice dimmed it more."""
    opacity = _OPAQUE if modern.cover and not modern.emission else _LEGACY_OPACITY.get(number, modern.opacity)
    return Optics(_LEGACY_EMISSION.get(number, modern.emission), opacity)


def bedrock_light_states(name: str, states: Mapping[str, str]) -> dict[str, str]:
    """The Java states that decide a Bedrock block's light."""
    java = {}
    if name.startswith("lit_") or states.get("lit") == "1":
        java["lit"] = "true"
    if name.startswith("unlit_") or states.get("extinguished") == "1":
        java["lit"] = "false"
    if "with_berries" in name:
        java["berries"] = "true"
    if name.startswith("light_block"):
        java["level"] = states.get("block_light_level", name.rpartition("_")[2])
    counts = {"candles": "candles", "pickles": "cluster_count"}
    java |= {key: str(_number(states, theirs, 0) + 1) for key, theirs in counts.items() if theirs in states}
    return java | {"charges": states.get("respawn_anchor_charge", "0")}
