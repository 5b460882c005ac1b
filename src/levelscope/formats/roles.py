"""What a node is for, as its tags, its properties and the words of its name say: a key, a door, a ladder and so on."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from levelscope.formats.nodes import Node
from levelscope.model.objects import squashed, words_of

KEY, GATE, SWITCH, TELEPORTER, LIFT = "key", "door", "switch", "teleporter", "lift"
COLOURS = {"red", "orange", "yellow", "green", "blue", "cyan", "purple", "pink", "white", "black"}
COLOURS |= {"gold", "golden", "silver", "bronze"}

_WORDS = {
    "one_way": {"oneway", "jumpthrough", "jumpthru", "semisolid", "passthrough"},
    GATE: {"door", "gate", "gateway", "portcullis", "hatch", "barrier"},
    KEY: {"key", "keycard"},
    SWITCH: {"switch", "lever", "button", "pressureplate"},
    TELEPORTER: {"teleporter", "teleport", "portal", "warp"},
    LIFT: {"lift", "elevator", "movingplatform", "jumppad", "springboard", "trampoline"},
    "ladder": {"ladder", "climbable"},
    "deadly": {"lava", "spike", "killzone", "deathzone", "killplane"},
    "water": {"water"},
}
_TRIM = {"light", "lamp", "frame", "wall", "mat", "step", "hole", "shaft", "sign", "sound", "deco", "decor", "shadow"}
_BODIES_OF_WATER = {"water", "deep", "lake", "pool", "river", "sea", "ocean", "plane", "surface", "volume", "area"}
_BODIES_OF_WATER |= {"mesh", "body", "layer", "tile", "tiles", "zone", "d"}
_FILLER = {"the", "locked", "lock", "item", "pickup", "mesh", "prop", "sm", "body", "area", "static", "d"}
_KEY_PROPERTIES = {"key", "keyid", "keyname", "lock", "lockedwith", "requires", "requireskey", "requiredkey", "needs"}
_TARGET_PROPERTIES = {
    "target",
    "targets",
    "opens",
    "door",
    "doors",
    "activates",
    "triggers",
    "ontrigger",
    "triggeronkill",
}
_DESTINATION_PROPERTIES = {"destination", "to", "target", "exit"}


def labels_of(node: Node) -> list[str]:
    """The most particular is first."""
    return [label for label in (*reversed(node.tags), node.name, node.kind) if label]


def role_in(label: str) -> str:
    """One of the roles above or of the VOLUMES, or nothing. `Key Light` and `Water Tower` have none."""
    words = [word.removesuffix("s") if len(word) > 3 else word for word in words_of(label)]
    phrases = {*words, *map("".join, pairwise(words))}
    role = next((role for role, known in _WORDS.items() if phrases & known), "")
    if role == GATE and (last := next((one for one in (KEY, SWITCH) if words[-1] in _WORDS[one]), "")):
        role = last  # `Door Key` is a key.
    is_trim = bool(phrases & _TRIM) and role != SWITCH
    return "" if is_trim or (role == "water" and not set(words) <= _BODIES_OF_WATER) else role


def qualifiers_of(label: str) -> set[str]:
    """What tells a key, a door or a switch from the others, such as `blue`, `cellar` or `2`."""
    numbers = re.findall(r"(?<![.(\d])\d{1,2}(?!\d)", label)
    return {*words_of(label), *(number.lstrip("0") for number in numbers)} - _FILLER - set().union(*_WORDS.values())


def is_true(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "1", "1.0", "yes")


def _texts(node: Node, names: set[str]) -> Iterator[str]:
    for name, value in node.properties.items():
        if squashed(name) in names:
            given = value if isinstance(value, list) else [value]
            yield from (
                str(one)
                for one in given
                if isinstance(one, str | int) and not isinstance(one, bool) and one not in ("", 0, "0")
            )


def flag_of(node: Node, *names: str) -> bool | None:
    """None if the node has no such property."""
    values = [value for name, value in node.properties.items() if squashed(name) in names and value is not None]
    return any(map(is_true, values)) if values else None


def keys_named_by(node: Node) -> list[str]:
    return [text for text in _texts(node, _KEY_PROPERTIES) if text.lower() not in ("true", "false", "none")]


def targets_of(node: Node) -> list[str]:
    return list(_texts(node, _TARGET_PROPERTIES))


def destinations_of(node: Node) -> list[str]:
    return list(_texts(node, _DESTINATION_PROPERTIES))


def keys_held_by(node: Node) -> list[str]:
    """In a chest, a monster's loot or the player's bag."""
    others = {squashed(name) for name in node.properties} - _KEY_PROPERTIES - _TARGET_PROPERTIES
    return [text for text in _texts(node, others) if len(text) < 30 and role_in(text) == KEY]
