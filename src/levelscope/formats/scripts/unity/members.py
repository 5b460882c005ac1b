"""All of Unity that a script can reach. Each method is a function of the game, its holder and its arguments."""

import math
from typing import Any

from levelscope.formats.scripts.game import UP, ZERO, Event, X
from levelscope.formats.scripts.library import FUNCTIONS, table_of, vector_of
from levelscope.formats.scripts.unity.running import RunningScene, action_of
from levelscope.formats.scripts.unity.world import Entity, Part
from levelscope.formats.scripts.values import (
    ABSENT,
    UNKNOWN,
    Basis,
    Bound,
    Builtin,
    Instance,
    Signal,
    TypeName,
    Vector,
    key_of,
)

_WAYS = {"right": (1, 0, 0), "left": (-1, 0, 0), "up": (0, 1, 0), "down": (0, -1, 0), "forward": (0, 0, 1)}
_WAYS |= {"back": (0, 0, -1), "zero": (0, 0, 0), "one": (1, 1, 1)}
_NUMBERS = {"epsilon": 1e-45, "deg2rad": math.pi / 180, "rad2deg": 180 / math.pi, "timescale": 1.0}
_ENUMS = ("KeyCode", "Key", "ForceMode", "ForceMode2D", "Space", "InputActionPhase")
_BODY_TYPES = {"dynamic": 0, "kinematic": 1, "static": 2}
_AXES = ("Horizontal", "Vertical")
_VELOCITIES = ("velocity", "linearvelocity")
_FASTEST = 60  # units a second. A script that moves the player faster sends them somewhere.
_SKIN = 0.02  # How far apart two colliders may be, and touch.


def owner_of(holder: Any) -> Entity:
    if not isinstance(owner := holder.owner if isinstance(holder, Part) else holder, Entity):
        raise TypeError
    return owner


def _euler(*degrees: Any) -> Basis:
    x, y, z = map(math.radians, vector_of(3, *degrees))
    axes = Basis()
    return axes.rotated(axes.z, z).rotated(axes.x, x).rotated(axes.y, y)


def constant_of(game: RunningScene, kind: str, key: str) -> Any:
    if kind.startswith("Vector") and key in _WAYS:
        return vector_of(2 if "2" in kind else 3, *_WAYS[key])
    if kind == "Time" and key != "timescale":
        return game.delta if "delta" in key else game.seconds
    match kind, key:
        case "Physics" | "Physics2D", "gravity":
            return vector_of(2 if "2" in kind else 3, game.gravity)
        case "Quaternion", "identity":
            return Basis()
        case "Keyboard", "current":
            return Instance("Keyboard")
        case "InputSystem", "actions":
            return Instance("InputActionAsset")
        case "Camera", "main":
            return next((one.first("Camera") for one in _tagged(game, None, "MainCamera")), UNKNOWN)
        case "RigidbodyType2D", _:
            return _BODY_TYPES.get(key, UNKNOWN)
    return key if kind in _ENUMS else _NUMBERS.get(key, UNKNOWN)


def property_of(game: RunningScene, holder: Instance, key: str) -> Any:
    if holder.kind == "Keyboard":
        return Instance("InputAction", key=action_of(key.removesuffix("key")))
    if holder.kind.startswith("Input") and key not in holder.properties:
        if key in ("started", "performed", "canceled"):
            return Signal(holder, key)
        return _INPUT[key](game, holder) if key in _INPUT else holder if key == "action" else ABSENT
    if not isinstance(holder, Entity | Part):
        return holder.properties.get(key, ABSENT)
    owner = owner_of(holder)
    if holder.kind == "Transform" and (found := _of_transform(game, owner, key)) is not ABSENT:
        return found
    if owner is game.player and holder.kind.startswith(("Rigidbody", "Character")):
        if key in _VELOCITIES:
            return vector_of(2 if game.is_flat else 3, game.velocity)
        if key[:-1] in _VELOCITIES:
            return game.velocity["xy".index(key[-1])]
    match key:
        case "gameobject":
            return owner
        case "transform":
            return owner.first("Transform")
        case "name" | "tag" | "layer":
            return owner.properties[key]
        case "activeself" | "activeinhierarchy":
            return owner.is_on if key == "activeself" else owner.is_active
        case "isgrounded" if holder.kind == "CharacterController":
            return game.is_on_floor
        case "position" if holder.kind.startswith("Rigidbody"):
            return vector_of(2 if game.is_flat else 3, owner.position)
        case "attachedrigidbody":
            return owner.first("Rigidbody", "Rigidbody2D")
        case "bounds" if owner is game.player:
            middle, half = owner.position + game.middle, game.half_sizes
            return Instance("", center=middle, extents=half, size=half * 2, min=middle - half, max=middle + half)
    return holder.properties.get(key, ABSENT)


def _of_transform(game: RunningScene, owner: Entity, key: str) -> Any:
    match key:
        case "position":
            return owner.position
        case "localposition" | "localscale" | "localrotation":
            return {"localposition": owner.place, "localscale": owner.scale, "localrotation": owner.turn}[key]
        case "rotation":
            return owner.world_turn
        case "right" | "up" | "forward":
            return owner.world_turn * vector_of(3, *_WAYS[key])
        case "eulerangles" | "localeulerangles":
            x, y, z = (owner.world_turn if key == "eulerangles" else owner.turn).z
            return Vector((math.degrees(math.atan2(-y, math.hypot(x, z))), math.degrees(math.atan2(x, z)) % 360, 0.0))
        case "parent":
            return owner.parent and owner.parent.first("Transform")
        case "childcount":
            return len(owner.source.children)
    return ABSENT


def set_property(game: RunningScene, holder: Instance, key: str, value: Any) -> None:
    if holder is game.player.first("CharacterController") and key == "height":
        game.half_sizes = Vector(
            (game.half_sizes[0], value * game.player.world.basis.y.length() / 2, game.half_sizes[2])
        )
    if not isinstance(holder, Part) or not holder.kind.startswith(("Transform", "Rigidbody")):
        holder.properties[key] = value
        return
    owner = holder.owner
    if key == "position":
        _put(game, holder, value)
    elif key == "localposition":
        _put(game, holder, owner.parent.world * vector_of(3, value) if owner.parent else value)
    elif key == "localscale":
        owner.scale = vector_of(3, *(*value, 1)[:3])
    elif key.endswith(("rotation", "eulerangles")):
        turn = value if isinstance(value, Basis) else _euler(value)
        is_local = key.startswith("local") or owner.parent is None
        owner.turn = turn if is_local or owner.parent is None else owner.parent.world_turn.inverse() * turn
    elif holder is game.body and key in _VELOCITIES:
        game.set_velocity(value)
    elif holder is game.body and key[:-1] in _VELOCITIES:
        game.set_velocity(game.set_item(game.velocity, key[-1], value))
    else:
        holder.properties["drag" if key == "lineardamping" else key] = value


def _put(game: RunningScene, holder: Any, place: Any) -> None:
    if (owner := owner_of(holder)) is not game.player:
        owner.put(vector_of(3, place))
    elif (place := game.known(place)) is not None:
        by = place - game.place_of(owner)
        if by.length() < (game.half_sizes[UP] if game.touching else _FASTEST * game.delta):
            was_on_floor = game.is_on_floor
            game.shift(by)
            game.is_on_floor = game.is_on_floor if by[UP] else was_on_floor
        else:
            game.note(Event("moved"))
            owner.put(place)


def _translate(game: RunningScene, holder: Any, *arguments: Any) -> None:
    owner, by = owner_of(holder), [one for one in arguments if not isinstance(one, str)]
    shift = UNKNOWN if UNKNOWN in by else vector_of(3, *by)
    turned = shift if "world" in arguments or shift is UNKNOWN else owner.world_turn * shift
    _put(game, holder, game.operate("+", owner.position, turned))


def _rotate(_game: RunningScene, holder: Any, *arguments: Any) -> None:
    owner, given = owner_of(holder), [one for one in arguments if not isinstance(one, str)]
    owner.turn *= _euler(given[0] * given[1]) if len(given) == 2 else _euler(*given)


def _add_force(game: RunningScene, holder: Any, *arguments: Any) -> None:
    mass = holder.properties.get("mass", 1)
    mode = arguments[-1] if isinstance(arguments[-1], str) else "force"
    parts = [one for one in arguments if not isinstance(one, str)]
    if holder is game.body and (force := game.known(parts[0] if len(parts) == 1 else vector_of(3, *parts))):
        force *= mass if mode in ("velocitychange", "acceleration") else 1
        if mode in ("impulse", "velocitychange"):
            game.set_velocity(game.velocity + force / mass)
        else:
            game.force, game.rose_at = game.force + force, game.place if force[UP] > 0 else game.rose_at


def _move(game: RunningScene, holder: Any, by: Any) -> None:
    if owner_of(holder) is game.player and (by := game.known(by)) is not None:
        game.velocity = game.shift(by)


def _simple_move(game: RunningScene, holder: Any, velocity: Vector) -> None:
    falling = game.velocity[UP] + game.gravity[UP] * game.delta
    _move(game, holder, Vector((velocity[0], falling, velocity[2])) * game.delta)


# Queries meet the stage, and what the player is touching.


def _met(game: RunningScene, start: Any, half: Vector, way: Any, length: Any, mask: Any) -> Entity | None:
    """What a box that sweeps near the player meets."""
    start = vector_of(3, start)
    end = start + vector_of(3, way).normalized() * min(length, 1e6)
    player = game.place_of(game.player)
    feet = (player[UP] if game.is_pinned else -math.inf if game.floor is None else game.floor) + game.middle[UP]
    is_low = end[UP] - half[UP] <= feet - game.half_sizes[UP] + _SKIN and (not length or end[UP] < start[UP])
    is_at_wall = game.wall is not None and end[X] + half[X] >= game.wall + game.middle[X] + game.half_sizes[X] + _SKIN
    near = [*game.touching, *([game.ground] if game.ground and (is_low or is_at_wall) else [])]
    is_players = game.frame and game.actor_of(game.frame.own) is game.player
    return next((one for one in (near if is_players else ()) if mask >> one.properties["layer"] & 1), None)


def _collider(met: Entity | None) -> Any:
    return met and met.first("Collider", "Collider2D")


def _hit(game: RunningScene, met: Entity | None) -> Any:
    """A miss counts as false, as a freed object does."""
    if not game.is_flat:
        return met is not None
    hit = Instance("", collider=_collider(met), rigidbody=None, transform=met and met.first("Transform"))
    hit.properties["normal"], hit.is_freed = Vector((0.0, 1.0)), met is None
    return hit


def _given(arguments: tuple[Any, ...]) -> tuple[Any, Any]:
    """The length and the mask of a cast, without its `out` argument."""
    numbers = [one for one in arguments if type(one) in (int, float)]
    length, mask = [*numbers, *(math.inf, -1)[len(numbers) :]][:2]
    return length, mask


def _ball(radius: float) -> Vector:
    return vector_of(3, radius, radius, radius)


def _touched(game: RunningScene, _holder: Any, mask: Any = -1) -> bool:
    return _met(game, game.place_of(game.player) + game.middle, game.half_sizes, ZERO, 0, mask) is not None


_PHYSICS = table_of(
    {
        "raycast": lambda game, _, at, way, *more: _hit(game, _met(game, at, ZERO, way, *_given(more))),
        "linecast": lambda game, _, at, to, mask=-1: _hit(
            game, _met(game, at, ZERO, way := vector_of(3, to) - vector_of(3, at), way.length(), mask)
        ),
        "circlecast spherecast": lambda game, _, at, radius, way, *more: _hit(
            game, _met(game, at, _ball(radius), way, *_given(more))
        ),
        "boxcast": lambda game, _, at, size, _turn, way, *more: _hit(
            game, _met(game, at, size / 2, way, *_given(more))
        ),
        "capsulecast": lambda game, _, at, size, _axis, _turn, way, *more: _hit(
            game, _met(game, at, size / 2, way, *_given(more))
        ),
        "checksphere": lambda game, _, at, radius, mask=-1, *_more: (
            _met(game, at, _ball(radius), ZERO, 0, mask) is not None
        ),
        "overlapcircle": lambda game, _, at, radius, mask=-1: _collider(_met(game, at, _ball(radius), ZERO, 0, mask)),
        "overlapbox": lambda game, _, at, size, _turn, mask=-1: _collider(_met(game, at, size / 2, ZERO, 0, mask)),
        "overlapcircleall overlapsphere": lambda game, _, at, radius, mask=-1: list(
            filter(None, [_collider(_met(game, at, _ball(radius), ZERO, 0, mask))])
        ),
    }
)


# Objects


def _components(game: RunningScene, sources: Any, kind: str) -> list[Part]:
    sources = list(sources)
    game.fuel.burn(len(sources) // 4)
    parts = (part for one in sources for part in game.entity(one).parts)
    return [part for part in parts if not (part.is_freed or part.owner.is_freed) and game.is_a(part, kind) is True]


def _component(game: RunningScene, holder: Any, kind: str) -> Part | None:
    return next(iter(_components(game, [owner_of(holder).source], kind)), None)


def _of_type(game: RunningScene, _holder: Any, kind: str) -> list[Part]:
    game.fuel.burn(len(game.scripted) // 4)
    return [one for one in game.scripted if one.owner.is_active and not one.is_freed and game.is_a(one, kind)]


def _found(game: RunningScene, key: str, wanted: str) -> list[Entity]:
    game.fuel.burn(len(game.hierarchy.objects) // 16)
    named = (game.entity(one) for one in game.hierarchy.objects if wanted == (one.tag if key == "tag" else one.name))
    return [one for one in named if one.is_active]


def _tagged(game: RunningScene, _holder: Any, tag: str) -> list[Entity]:
    return _found(game, "tag", tag)


def _first(found: list[Any]) -> Any:
    return found[0] if found else None


def _set_active(game: RunningScene, holder: Any, is_on: Any) -> None:
    owner = owner_of(holder)
    if (is_on := game.is_true(is_on)) and not owner.is_on:
        game.note(Event("shown", owner.source.name))
    owner.is_on = is_on
    game.awaken()


def _destroy(game: RunningScene, _holder: Any, target: Instance, seconds: Any = 0) -> None:
    game.connect(game.after(seconds), Bound(target, "DestroyImmediate", (target,)))


def _destroy_now(_game: RunningScene, _holder: Any, target: Instance) -> None:
    for one in (target, *(target.parts if isinstance(target, Entity) else ())):
        one.is_freed = True


def _load_scene(game: RunningScene, _holder: Any, scene: Any, *_mode: Any) -> None:
    name = game.scene_names[scene] if type(scene) is int and 0 <= scene < len(game.scene_names) else scene
    name = name.rpartition("/")[2].removesuffix(".unity") if isinstance(name, str) else ""
    game.note(Event("restart") if name == game.level_path else Event("scene", name))


def _active_scene(game: RunningScene, _holder: Any) -> Instance:
    names = game.scene_names
    return Instance(
        "", name=game.level_path, buildindex=names.index(game.level_path) if game.level_path in names else UNKNOWN
    )


def _smoothed(game: RunningScene, _holder: Any, now: Any, goal: Any, _speed: Any, seconds: float, *_more: Any) -> Any:
    """It gets there as soon as Unity's does, though not along the same curve."""
    return game.operate("+", now, game.operate("-", goal, now) * (1 - math.exp(-game.delta / max(seconds, 1e-4))))


def _read_value(game: RunningScene, holder: Instance, kind: str = "float") -> Any:
    if key := holder.properties["key"]:
        return float(game.is_held(key))
    return game.stick() if kind == "Vector2" else game.stick()[0]


def _axis(game: RunningScene, _holder: Any, name: str) -> float:
    return game.stick()[_AXES.index(name)] if name in _AXES else 0.0


def _never(*_given: Any) -> bool:
    return False


def _unsaved(_game: RunningScene, _holder: Any, _name: str, usual: float = 0) -> float:
    return usual


def _quit(game: RunningScene, _holder: Any) -> None:
    game.note(Event("quit"))


def _random(game: RunningScene, _holder: Any, low: float, high: float) -> float:
    return type(high - low)(low + (high - low) * game.random())


def _layer(game: RunningScene, _holder: Any, name: str) -> int:
    return game.layer_names.index(name) if name in game.layer_names else -1


def _mask(game: RunningScene, _holder: Any, *names: str) -> int:
    return sum(1 << layer for layer, name in enumerate(game.layer_names[:32]) if name in names)


_INPUT = table_of(
    {
        "ispressed inprogress readvalueasbutton": lambda game, own: game.is_held(own.properties["key"] or "right"),
        "triggered waspressedthisframe wasperformedthisframe": lambda game, own: game.is_just(
            own.properties["key"], is_pressed=True
        ),
        "wasreleasedthisframe": lambda game, own: game.is_just(own.properties["key"], is_pressed=False),
        "readvalue get": _read_value,
        "findaction": lambda game, _, name, *_more: game.input_action(name),
        "findactionmap": lambda _game, own, *_more: own,
    }
)
_ANYWHERE = table_of(
    {
        "yield": lambda game, _, wait: wait if isinstance(wait, Signal | Instance) else game.after(0),
        "destroy": _destroy,
        "destroyimmediate": _destroy_now,
        "findobjectoftype findfirstobjectbytype findanyobjectbytype": lambda game, own, name: _first(
            _of_type(game, own, name)
        ),
        "findobjectsoftype": _of_type,
    }
)
_OF_OBJECTS = table_of(
    {
        "getcomponent": _component,
        "getcomponentinchildren": lambda game, own, kind: _first(_components(game, owner_of(own).source.walk(), kind)),
        "getcomponentinparent": lambda game, own, kind: _first(_components(game, owner_of(own).source.lineage(), kind)),
        "comparetag": lambda _game, own, tag: owner_of(own).properties["tag"] == tag,
        "setactive": _set_active,
        "sendmessage": lambda game, own, name, *given: game.tell(owner_of(own), name, *given[:1]),
        "sendinput": lambda game, own, given, name: game.tell(owner_of(own), name, given),
        "invoke": lambda game, own, name, seconds: game.connect(game.after(seconds), Bound(own, name)),
        "startcoroutine": lambda game, own, task, *given: (
            game.call_method(own, task, list(given)) if isinstance(task, str) else task
        ),
        "getchild": lambda game, own, number: game.entity(own.owner.source.children[number]).first("Transform"),
        "translate": _translate,
        "rotate": _rotate,
        "transformdirection": lambda _game, own, *way: own.owner.world_turn * vector_of(3, *way),
        "addforce": _add_force,
        "moveposition": _put,
        "move": _move,
        "simplemove": _simple_move,
        "istouchinglayers": _touched,
        "setbool setfloat setinteger": lambda game, own, name, value, *_: game.set_item(own, "set " + name, value),
        "getbool getfloat getinteger": lambda _game, own, name: own.properties.get(key_of("set " + name), False),
    }
)
_OLD_INPUT: dict[str, Builtin] = table_of(
    {
        "getaxis getaxisraw": _axis,
        "getkey getbutton": lambda game, _own, key: game.is_held(action_of(key)),
        "getkeydown getbuttondown": lambda game, _own, key: game.is_just(action_of(key), is_pressed=True),
        "getkeyup getbuttonup": lambda game, _own, key: game.is_just(action_of(key), is_pressed=False),
        "getmousebutton getmousebuttondown getmousebuttonup": _never,
    }
)
_MATHS = table_of(
    {
        "sign": lambda _game, _, number: 1.0 if number >= 0 else -1.0,
        "lerp": lambda game, _, start, goal, share: game.operate(
            "+", start, game.operate("-", goal, start) * FUNCTIONS["clamp01"](share)
        ),
        "smoothdamp": _smoothed,
        "normalize": lambda _game, _, vector: vector.normalized(),
        "projectonplane": lambda _game, _, vector, normal: vector - normal * vector.dot(normal),
    }
)
_OF_TYPES: dict[str, dict[str, Builtin]] = {
    "Input": _OLD_INPUT,
    "CrossPlatformInputManager": _OLD_INPUT,
    "InputActionAsset": table_of({"fromjson": lambda *_: Instance("InputActionAsset")}),
    "Physics": _PHYSICS,
    "Physics2D": _PHYSICS,
    "Mathf": _MATHS,
    "Vector2": _MATHS,
    "Vector3": _MATHS,
    "Quaternion": table_of({"euler": lambda _game, _, *degrees: _euler(*degrees)}),
    "Random": table_of({"range": _random}),
    "SceneManager": table_of({"loadscene loadsceneasync": _load_scene, "getactivescene": _active_scene}),
    "Application": table_of({"quit": _quit, "loadlevel": _load_scene}),
    "PlayerPrefs": table_of({"haskey": _never, "getint getfloat": _unsaved}),
    "LayerMask": table_of({"nametolayer": _layer, "getmask": _mask}),
    "GameObject": _ANYWHERE
    | table_of(
        {
            "find": lambda game, _, name: _first(_found(game, "name", name.rpartition("/")[2])),
            "findwithtag findgameobjectwithtag": lambda game, own, name: _first(_tagged(game, own, name)),
            "findgameobjectswithtag": _tagged,
        }
    ),
}


def method_of(holder: Any, key: str) -> Builtin | None:
    if isinstance(holder, TypeName):
        return _OF_TYPES.get(holder.name, {}).get(key)
    if isinstance(holder, Entity | Part):
        return _OF_OBJECTS.get(key) or _ANYWHERE.get(key)
    if isinstance(holder, Instance):
        if holder.kind == "Collision" and key == "getcontact":
            return lambda _game, own, number: own.properties["contacts"][number]
        return _INPUT.get(key) if holder.kind.startswith("Input") else None
    return _ANYWHERE.get(key) if holder is None else None
