"""What a file states of a node in its properties: that it is solid or locked, and which other things it names."""

from collections.abc import Callable, Iterator
from typing import Any

from levelscope.formats.nodes import Node
from levelscope.formats.understand.vocabulary import KEY, OPEN, has_word, role_in
from levelscope.model.objects import squashed

_SOLID = {"solid", "collides", "collide", "collision", "collidable"}
_KEYS = {"key", "keyid", "keyname", "lock", "lockedwith", "requires", "requireskey", "requiredkey", "needs"}
_TARGETS = frozenset({"target", "opens", "activates", "trigger"})
_DESTINATIONS = {"destination", "to", "target", "exit"}


def is_true(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "1", "1.0", "yes")


def said_solid(properties: dict[str, Any]) -> bool | None:
    """What a property says, or a member of a property that is of a class."""
    for key, value in properties.items():
        if isinstance(value, dict):
            if (said := said_solid(value)) is not None:
                return said
        elif squashed(key) in _SOLID | OPEN:
            return is_true(value) != (squashed(key) in OPEN)
    return None


def flag_of(node: Node, *names: str) -> bool | None:
    """None if the node has no such property."""
    values = [value for name, value in node.properties.items() if squashed(name) in names and value is not None]
    return any(map(is_true, values)) if values else None


def _texts(node: Node, is_wanted: Callable[[str], bool]) -> Iterator[str]:
    for name, value in node.properties.items():
        for one in (value if isinstance(value, list) else [value]) if is_wanted(name) else ():
            if isinstance(one, str | int) and str(one).lower() not in ("", "0", "true", "false", "none"):
                yield str(one)


def _names_a_key(name: str) -> bool:
    return squashed(name) in _KEYS


def _names_targets(name: str) -> bool:
    return has_word(name, _TARGETS) or squashed(name) in ("door", "doors")


def keys_named_by(node: Node) -> list[str]:
    return list(_texts(node, _names_a_key))


def targets_of(node: Node) -> list[str]:
    return list(_texts(node, _names_targets))


def destinations_of(node: Node) -> list[str]:
    return list(_texts(node, lambda name: squashed(name) in _DESTINATIONS))


def keys_held_by(node: Node) -> list[str]:
    """In a chest, a monster's loot or the player's bag."""
    texts = _texts(node, lambda name: not (_names_a_key(name) or _names_targets(name)))
    return [text for text in texts if len(text) < 30 and role_in(text) == KEY]
