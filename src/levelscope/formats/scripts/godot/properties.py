"""The properties of Godot's objects that are worked out, or that do something when they are set."""

import math
from bisect import bisect_right
from itertools import accumulate, pairwise
from typing import Any

from levelscope.formats.readers.godot.solids import curve_points
from levelscope.formats.scripts.game import UP, Event
from levelscope.formats.scripts.godot import clocks
from levelscope.formats.scripts.godot.running import RunningTree
from levelscope.formats.scripts.godot.tree import DEFAULTS, SIGNALS, TreeNode, is_kind
from levelscope.formats.scripts.library import table_of
from levelscope.formats.scripts.values import ABSENT, UNKNOWN, Basis, Instance, Signal, Transform, Vector, key_of

_FLAT_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0), "zero": (0, 0), "one": (1, 1)}
_DIRECTIONS = {"up": (0, 1, 0), "down": (0, -1, 0), "left": (-1, 0, 0), "right": (1, 0, 0), "zero": (0, 0, 0)}
_DIRECTIONS |= {"forward": (0, 0, -1), "back": (0, 0, 1), "one": (1, 1, 1)}
_MODES = ("inherit", "pausable", "whenpaused", "always", "disabled")
_NUMBERS = {f"processmode{name}": number for number, name in enumerate(_MODES)}
_NUMBERS |= {"connectdeferred": 1, "connectoneshot": 4, "ok": 0, "motionmodegrounded": 0, "motionmodefloating": 1}
_NUMBERS |= {"threadloadinvalidresource": 0, "threadloadinprogress": 1, "threadloadfailed": 2, "threadloadloaded": 3}
_TYPED = table_of(
    {
        "position globalposition scale velocity linearvelocity targetposition": Vector,
        "basis globalbasis": Basis,
        "transform globaltransform": Transform,
    }
)


def constant_of(kind: str, key: str) -> Any:
    directions = _FLAT_DIRECTIONS if kind.startswith("Vector2") else _DIRECTIONS if kind.startswith("Vector3") else {}
    if key in directions:
        return Vector(map(float, directions[key]))
    if kind in ("Key", "MouseButton"):
        return key_of(kind) + key
    if kind == "ProcessModeEnum":
        return _NUMBERS.get(f"processmode{key}", UNKNOWN)
    return Basis() if (kind, key) == ("Basis", "identity") else _NUMBERS.get(key, UNKNOWN)


def _rotation(node: TreeNode) -> Any:
    return node.angles if node.is_spatial else node.properties.get("rotation", 0.0)


def _course(game: RunningTree, follower: TreeNode) -> tuple[list[Vector], list[float]]:
    """The points of the path that a node follows, and how far along each is."""
    curve = game.file_resource(follower.parent.properties["curve"] if follower.parent else None)
    if curve not in game.courses:
        points = list(map(Vector, curve_points(curve, 3 if follower.is_spatial else 2).tolist()))
        game.courses[curve] = points, list(accumulate(((b - a).length() for a, b in pairwise(points)), initial=0.0))
    course: tuple[list[Vector], list[float]] = game.courses[curve]
    return course


def _set_progress(game: RunningTree, follower: TreeNode, distance: float) -> None:
    points, distances = _course(game, follower)
    is_past = not 0 <= distance <= distances[-1]
    distance = distance % distances[-1] if follower.get("loop") and is_past else min(max(distance, 0.0), distances[-1])
    at = min(bisect_right(distances, distance), len(points) - 1)
    share = (distance - distances[at - 1]) / (distances[at] - distances[at - 1] or 1)
    follower.properties |= {"progress": distance, "position": points[at - 1] + (points[at] - points[at - 1]) * share}


_PLACES = table_of(
    {
        "position": lambda node: node.fitted(node.position),
        "globalposition": lambda node: node.fitted(node.world.origin),
        "rotation globalrotation": _rotation,
        "rotationdegrees": lambda node: _rotation(node) * (180 / math.pi),
        "scale": lambda node: node.scale if node.is_spatial else node.properties.get("scale", Vector((1.0, 1.0))),
        "velocity linearvelocity": lambda node: node.properties.get("velocity", node.fitted(Vector((0.0, 0.0)))),
        "updirection": lambda node: constant_of("Vector3" if node.is_spatial else "Vector2", "up"),
    }
)
_IN_SPACE = table_of(
    {
        "basis": lambda node: node.basis,
        "globalbasis": lambda node: node.world.basis,
        "transform": lambda node: Transform(node.basis, node.position),
        "globaltransform": lambda node: node.world,
    }
)


def property_of(game: RunningTree, holder: Instance, key: str) -> Any:
    if isinstance(holder, TreeNode):
        if holder.is_placed and key in _PLACES:
            return _PLACES[key](holder)
        if holder.is_spatial and key in _IN_SPACE:
            return _IN_SPACE[key](holder)
        match key:
            case "name":
                return holder.name
            case "owner":
                return holder.scene_root
            case "scenefilepath":
                return holder.source.scene if holder.source else ""
            case "progressratio":
                return holder.get("progress") / _course(game, holder)[1][-1]
    if key in holder.properties:
        return game.value_of(holder.properties[key])
    if key in SIGNALS and not holder.kind.startswith("InputEvent"):
        return Signal(holder, key)
    return DEFAULTS.get(key, ABSENT)


def set_property(game: RunningTree, holder: Instance, key: str, value: Any) -> None:
    if holder is game.scene_tree and key == "paused" and value is True:
        game.note(Event("pause"))
    if not isinstance(holder, TreeNode):
        holder.properties[key] = value
    elif holder.is_placed and (key in _PLACES or key in _IN_SPACE) and key != "updirection":
        _set_place(game, holder, key, value)
    elif key in ("progress", "progressratio"):
        _set_progress(game, holder, value * (_course(game, holder)[1][-1] if key == "progressratio" else 1.0))
    elif key == "name":
        holder.name = value + ""
    elif key == "currentanimation":
        clocks.play_animation(game, holder, value + "")
    elif key == "animation" and holder.get("playing"):
        clocks.play_frames(game, holder, value + "")
    elif key == "emitting" and value is True:
        game.clocks[holder] = clocks.Countdown(holder, holder, clocks.BRIEF, "finished")
    elif key in DEFAULTS and not isinstance(value, int | float | str) and key not in ("text", "value"):
        game.guessed[game.place] = None
    else:
        is_on_screen = is_kind(holder.kind, "Control") or holder.kind == "CanvasLayer"
        if is_on_screen and key == "visible" and value and not holder.get(key):
            game.show(holder)
        elif is_on_screen and key == "text" and isinstance(value, str) and value != holder.get(key):
            game.note(Event("shown", value[:60]))
        holder.properties[key] = value


def _set_place(game: RunningTree, node: TreeNode, key: str, value: Any) -> None:
    wanted: Any = _TYPED.get(key) or (Vector if node.is_spatial else (int, float))
    if not isinstance(value, wanted) or (isinstance(value, Vector) and not all(map(math.isfinite, value))):
        if node is game.player and "velocity" in key:
            game.note(Event("lost"))
        return
    before = game.place_of(node) if node is game.player and ("position" in key or "transform" in key) else None
    value = node.fitted(value) if isinstance(value, Vector) else value
    match key:
        case "velocity" | "linearvelocity":
            if node is game.player and game.upright(value)[UP] > max(game.player_velocity()[UP], 0):
                game.rose_at = game.place
            node.properties["velocity"] = value
        case "globalposition":
            node.move_to(Vector((*value, 0.0)[:3]))
        case "transform" | "globaltransform":
            node.properties |= {"basis": value.basis, "position": value.origin}
            if key == "globaltransform":
                _set_place(game, node, "globalbasis", value.basis)
                node.move_to(value.origin)
        case "globalbasis":
            node.properties["basis"] = node.above.basis.inverse() * value if node.above else value
        case "rotation" | "globalrotation" | "rotationdegrees":
            angles = value * (math.pi / 180 if key == "rotationdegrees" else 1.0)
            node.turn_to(angles, node.scale) if node.is_spatial else node.properties.update(rotation=angles)
        case "scale" if node.is_spatial:
            node.turn_to(node.angles, value)
        case _:
            node.properties[key] = value
    if before is not None and game.place_of(node) != before:
        game.note(Event("moved"))
