"""The methods of Godot's classes, and its global functions. Each takes the game, its holder and a script's arguments.

Any other method does nothing and gives an unknown value.
"""

import math
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from levelscope.formats.scripts.game import UP, Event, X
from levelscope.formats.scripts.godot import clocks
from levelscope.formats.scripts.godot.properties import constant_of
from levelscope.formats.scripts.godot.running import RunningTree
from levelscope.formats.scripts.godot.tree import DEFAULTS, TreeNode, is_kind
from levelscope.formats.scripts.library import table_of, text_of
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
    WholeVector,
    key_of,
)

_SETTINGS = {
    "physics/2d/default_gravity": 980.0,
    "physics/3d/default_gravity": 9.8,
    "physics/common/physics_ticks_per_second": 60,
    "display/window/size/viewport_width": 1152,
    "display/window/size/viewport_height": 648,
}
_POINTER = Vector((300.0, 0.0))  # Where the mouse is, from the player.
_FILE_NOT_FOUND, _LOADED = 7, 3
_SWITCHES = {"process": "_process", "physicsprocess": "_physicsprocess", "processinput": "_input"}
_SWITCHES |= {"processunhandledinput": "_unhandledinput"}


def setting_of(game: RunningTree, name: str, default: Any = None) -> Any:
    value = game.value_of(game.project.settings.get(name, _SETTINGS.get(name, default)))
    return float(value) if "gravity" in name and type(value) is int else value


def _constant(value: Any) -> Builtin:
    return lambda *_: value


def _itself(_game: RunningTree, holder: Any, *_: Any) -> Any:
    return holder


def _setter(**properties: Any) -> Builtin:
    return lambda _game, holder, *_: holder.properties.update(properties) or holder


def _random_whole(game: RunningTree, _holder: Any, low: int = 0, high: int = 2**32 - 1) -> int:
    return low + int(game.random() * (high - low + 1))


def _random_real(game: RunningTree, _holder: Any, low: float = 0.0, high: float = 1.0) -> float:
    return low + game.random() * (high - low)


def _say(game: RunningTree, _holder: Any, *values: Any) -> None:
    if values and isinstance(values[0], str):
        game.note(Event("shown", values[0][:60]))


_GLOBAL = table_of(
    {
        "load preload loadthreadedget": lambda game, _, path, *more: game.load(path),
        "loadthreadedrequest": _constant(0),
        "loadthreadedgetstatus": _constant(_LOADED),
        "exists": lambda game, _, path, *more: game.path_of(path).is_file() and path.startswith(("res:", "uid:")),
        "fileexists direxists direxistsabsolute iseditorhint isdebugbuild hasfeature": _constant(False),
        "open": _constant(None),
        "print prints printdebug": _say,
        "randi randirange": _random_whole,
        "randf randfrange randrange": _random_real,
        "getsetting": lambda game, _, *given: setting_of(game, *given),
        "getticksmsec": lambda game, _: int(1000 * game.seconds) + 1000,
        "getticksusec": lambda game, _: int(1e6 * game.seconds) + 10**6,
        "getunixtimefromsystem": lambda game, _: game.seconds + 1e9,
        "getphysicsframes getprocessframes": lambda game, _: game.ticks,
        "callable": lambda _game, _, holder, name: Bound(holder, name + ""),
        "from": lambda _game, _, function: function,
    }
)


def _strength(game: RunningTree, action: str) -> float:
    return float(game.is_held(action + ""))


def _direction(game: RunningTree, _input: Any, *actions: Any) -> Vector:
    left, right, up, down = (_strength(game, action) for action in actions[:4])
    return Vector((right - left, down - up)).normalized()


_INPUT = table_of(
    {
        "isactionpressed iskeypressed isphysicalkeypressed ismousebuttonpressed": lambda game, _, action, *more: (
            game.is_held(action + "")
        ),
        "isactionjustpressed": lambda game, _, action, *more: (
            game.is_held(action + "") and game.pressed[action] == game.ticks
        ),
        "isactionjustreleased": lambda game, _, action, *more: (
            not game.is_held(action + "") and game.released.get(action) == game.ticks
        ),
        "getactionstrength getactionrawstrength": lambda game, _, action, *more: _strength(game, action),
        "getaxis": lambda game, _, less, more: _strength(game, more) - _strength(game, less),
        "getvector": _direction,
        "getjoyaxis": _constant(0.0),
        "isjoybuttonpressed": _constant(False),
        "isanythingpressed": lambda game, _: bool(game.pressed),
    }
)


def _is_action(game: RunningTree, event: Instance, action: str, *_: Any) -> bool:
    game.is_held(action + "")
    return bool(event.properties["action"] == action)


_EVENT = table_of(
    {
        "isaction": _is_action,
        "isactionpressed": lambda game, event, *given: _is_action(game, event, *given) and event.properties["pressed"],
        "isactionreleased": lambda game, event, *given: (
            _is_action(game, event, *given) and not event.properties["pressed"]
        ),
        "isreleased": lambda _game, event: not event.properties["pressed"],
    }
)


def _signal_method(name: str) -> Builtin:
    return lambda game, holder, signal, *given: game.call_method(Signal(holder, key_of(signal)), name, list(given))


def _duplicate(game: RunningTree, holder: Instance, *_: Any) -> Any:
    if isinstance(holder, TreeNode):
        return game.spawn(holder.source) if holder.source else UNKNOWN
    copy = Instance(holder.kind)
    copy.properties, copy.fields, copy.script = holder.properties.copy(), holder.fields.copy(), holder.script
    return copy


_OBJECT: dict[str, Builtin] = table_of(
    {
        "connect": _signal_method("connect"),
        "disconnect": _signal_method("disconnect"),
        "isconnected": _signal_method("is_connected"),
        "emitsignal": _signal_method("emit"),
        "tosignal": lambda _game, _, holder, name: (
            Signal(holder, key_of(name)) if isinstance(holder, Instance) else UNKNOWN
        ),
        "hasmethod": lambda game, holder, name: (
            bool(holder.script and name in holder.script.functions) or game.method_of(holder, key_of(name)) is not None
        ),
        "hassignal": lambda game, holder, name: isinstance(game.member(holder, name), Signal),
        "call rpc": lambda game, holder, name, *given: game.call_method(holder, name + "", list(given)),
        "callv": lambda game, holder, name, given: game.call_method(holder, name + "", list(given)),
        "calldeferred": lambda game, holder, name, *given: game.defer(Bound(holder, name + "", given)),
        "get": lambda game, holder, name: (
            None
            if holder.script and name not in holder.fields and game.property_of(holder, key_of(name)) is ABSENT
            else game.member(holder, name)
        ),
        "set": lambda game, holder, name, value: game.set_item(holder, name, value),
        "setdeferred": lambda game, holder, name, value: game.defer(Bound(holder, "set", (name, value))),
        "getmeta": lambda game, holder, name, default=None: game.value_of(
            holder.properties.get(key_of(f"metadata/{name + ''}"), default)
        ),
        "hasmeta": lambda _game, holder, name: key_of(f"metadata/{name + ''}") in holder.properties,
        "setmeta": lambda _game, holder, name, value: holder.properties.update(
            {key_of(f"metadata/{name + ''}"): value}
        ),
        "getclass": lambda _game, holder: holder.kind,
        "isclass": lambda _game, holder, name: is_kind(holder.kind, name),
        "getscript": lambda _game, holder: holder.script,
        "duplicate": _duplicate,
        "isqueuedfordeletion": lambda _game, holder: bool(holder.properties.get("is queued")),
        "randi randirange": _random_whole,
        "randf randfrange": _random_real,
    }
)


def _create_tween(game: RunningTree, holder: Instance) -> clocks.Tween:
    tween = clocks.Tween(holder if isinstance(holder, TreeNode) else None)
    game.clocks[tween] = tween
    return tween


def _queue_free(game: RunningTree, node: TreeNode) -> None:
    node.properties["is queued"] = True
    game.defer(Bound(node, "free"))


def _named_like(game: RunningTree, node: TreeNode, pattern: str, kind: str = "", *_: Any) -> list[TreeNode]:
    nodes, pattern = list(node.walk())[1:], pattern[:100]
    game.fuel.burn(len(nodes))
    return [one for one in nodes if fnmatchcase(one.name, pattern or "*") and (not kind or game.is_a(one, kind))]


def _reparent(game: RunningTree, node: TreeNode, parent: TreeNode, *_: Any) -> None:
    place = node.world.origin
    game.remove(node)
    game.add_child(parent, node)
    node.move_to(place)


def _switch(callback: str) -> Builtin:
    return lambda _game, node, is_on: node.properties.update({f"{callback} is off": not is_on})


def _turn(axis: Vector) -> Builtin:
    return lambda _game, node, angle: node.properties.update(basis=node.basis.rotated(axis, angle))


def _bit_getter(key: str) -> Builtin:
    return lambda _game, node, number: bool(node.get(key) >> (number - 1 & 31) & 1)


def _bit_setter(key: str) -> Builtin:
    def set_bit(_game: RunningTree, node: TreeNode, number: int, is_on: bool) -> None:
        bit = 1 << (number - 1 & 31)
        node.properties[key] = node.get(key) | bit if is_on else node.get(key) & ~bit

    return set_bit


_NODE = table_of(
    {
        "getnode": lambda game, node, path: game.find(node, path) or UNKNOWN,
        "getnodeornull": lambda game, node, path: game.find(node, path),
        "hasnode": lambda game, node, path: game.find(node, path) is not None,
        "getparent getparentnode3d": lambda _game, node, *_: node.parent,
        "getchildren": lambda _game, node, *_: node.children.copy(),
        "getchild": lambda _game, node, number, *_: node.children[number],
        "getchildcount": lambda _game, node, *_: len(node.children),
        "getindex": lambda _game, node: node.parent.children.index(node),
        "findchild": lambda game, node, pattern, *_: next(iter(_named_like(game, node, pattern)), None),
        "findchildren": _named_like,
        "findparent": lambda _game, node, pattern: next(
            (one for one in node.parent.lineage() if fnmatchcase(one.name, pattern[:100])), None
        ),
        "getpath": lambda _game, node: node.path,
        "gettree": lambda game, _: game.scene_tree,
        "addchild": lambda game, node, child, *_: game.add_child(node, child),
        "addsibling": lambda game, node, child, *_: game.add_child(node.parent, child),
        "removechild": lambda game, _, child: game.remove(child),
        "reparent": _reparent,
        "queuefree": _queue_free,
        "free": lambda game, node: game.free(node),
        "isinsidetree": lambda _game, node: node.is_inside,
        "isnodeready": lambda _game, node: node.is_ready,
        "isingroup": lambda _game, node, group: group in node.groups,
        "getgroups": lambda _game, node: node.groups.copy(),
        "addtogroup": lambda _game, node, group, *_: (
            None if group + "" in node.groups[:100] else node.groups.append(group)
        ),
        "removefromgroup": lambda _game, node, group: node.groups.remove(group),
        "createtween": _create_tween,
        "show": lambda game, node: game.set_property(node, "visible", value=True),
        "hide": lambda game, node: game.set_property(node, "visible", value=False),
        "isvisibleintree": lambda _game, node: all(one.get("visible") for one in node.lineage()),
        "getphysicsprocessdeltatime getprocessdeltatime": lambda game, _: game.frame_seconds,
        "getglobalmouseposition": lambda game, _: Vector(game.player.world.origin[:2]) + _POINTER,
        "ismultiplayerauthority isonscreen": _constant(True),
        **{f"set{name}": _switch(callback) for name, callback in _SWITCHES.items()},
        "translate globaltranslate": lambda game, node, by: game.set_property(
            node, "position", node.fitted(node.position) + by
        ),
        "toglobal": lambda _game, node, place: node.fitted(node.world * Vector((*place, 0.0)[:3])),
        "tolocal": lambda _game, node, place: node.fitted(
            node.world.basis.inverse() * (Vector((*place, 0.0)[:3]) - node.world.origin)
        ),
        "rotate": lambda game, node, angle: game.set_property(
            node, "rotation", node.properties.get("rotation", 0.0) + angle
        ),
        **{f"rotate{name}": _turn(axis) for name, axis in zip("xyz", Basis(), strict=True)},
        **{f"get{key}value": _bit_getter(key) for key in ("collisionlayer", "collisionmask")},
        **{f"set{key}value": _bit_setter(key) for key in ("collisionlayer", "collisionmask")},
    }
)


def _change_scene(game: RunningTree, _tree: Any, scene: Any) -> int:
    path = scene.properties["resourcepath"] if isinstance(scene, Instance) else scene
    name = game.name_of(path) if isinstance(path, str) and path else ""
    game.note(Event("restart") if name == game.level_path else Event("scene", name))
    return 0


def _create_timer(game: RunningTree, _tree: Any, seconds: float, *_: Any) -> Instance:
    timer = Instance("SceneTreeTimer")
    game.clocks[timer] = clocks.Countdown(None, timer, clocks.BRIEF if seconds is UNKNOWN else seconds, "timeout")
    return timer


def _call_group(game: RunningTree, _tree: Any, group: str, name: str, *given: Any) -> None:
    for node in game.in_group(group):
        game.call_method(node, name + "", list(given))


_SCENE_TREE = table_of(
    {
        "changescenetofile changescenetopacked changescene changescenetonode": _change_scene,
        "reloadcurrentscene": lambda game, _: game.note(Event("restart")),
        "quit": lambda game, *_: game.note(Event("quit")),
        "createtimer": _create_timer,
        "createtween": _create_tween,
        "callgroup": _call_group,
        "getnodesingroup": lambda game, _, group: game.in_group(group),
        "getfirstnodeingroup": lambda game, _, group: next(iter(game.in_group(group)), None),
        "getnodecountingroup": lambda game, _, group: len(game.in_group(group)),
        "hasgroup": lambda game, _, group: bool(game.in_group(group)),
        "setpause": lambda game, tree, is_paused: game.set_property(tree, "paused", is_paused),
    }
)


def _normal(node: TreeNode, name: str) -> Vector:
    normal: Vector = constant_of("Vector3" if node.is_spatial else "Vector2", name)
    return normal


def _collisions(game: RunningTree, body: TreeNode) -> list[Instance]:
    """A touched solid is met from above, and the stage's wall from the side."""
    if body is not game.player:
        return []
    met = [(one, "up") for one in game.touching if not one.kind.startswith("Area")]
    met += [(game.stage, "left")] if game.is_on_wall else [(game.stage, "up")] if game.is_on_floor and not met else []
    place = body.fitted(body.world.origin)
    return [Instance("KinematicCollision", collider=one, normal=_normal(body, way), position=place) for one, way in met]


def _move_and_slide(game: RunningTree, body: TreeNode) -> bool:
    velocity = game.property_of(body, "velocity")
    if body is game.player:
        body.properties["velocity"] = game.as_own(game.slide(game.upright(velocity), game.frame_seconds))
    return bool(_collisions(game, body))


def _move_and_collide(game: RunningTree, body: TreeNode, motion: Vector, is_test: bool = False, *_: Any) -> Any:
    if body is game.player and not is_test:
        game.slide(game.upright(motion), 1.0)
    elif body is not game.player and not is_test and not body.kind.startswith(("Character", "Rigid")):
        body.move_to(body.world.origin + Vector((*motion, 0.0)[:3]))
    return next(iter(_collisions(game, body)), None)


def _is_on_floor(game: RunningTree, body: TreeNode) -> bool:
    return game.is_on_floor or body is not game.player


def _is_on_wall(game: RunningTree, body: TreeNode) -> bool:
    return game.is_on_wall and body is game.player


_BODY = table_of(
    {
        "moveandslide": _move_and_slide,
        "moveandcollide": _move_and_collide,
        "isonfloor isonflooronly": _is_on_floor,
        "isonwall": _is_on_wall,
        "isonceiling isonceilingonly": _constant(False),
        "isonwallonly": lambda game, body: _is_on_wall(game, body) and not game.is_on_floor,
        "getwallnormal": lambda game, body: _normal(body, "left" if _is_on_wall(game, body) else "zero"),
        "getfloornormal": lambda _game, body: _normal(body, "up"),
        "getfloorangle": _constant(0.0),
        "getplatformvelocity": lambda _game, body: _normal(body, "zero"),
        "getrealvelocity": lambda game, body: game.property_of(body, "velocity"),
        "getgravity": lambda game, body: (
            _normal(body, "down") * setting_of(game, f"physics/{body.kind[-2:].lower()}/default_gravity")
        ),
        "getslidecollisioncount": lambda game, body: len(_collisions(game, body)),
        "getslidecollision": lambda game, body, number: _collisions(game, body)[number],
        "getlastslidecollision": lambda game, body: next(iter(_collisions(game, body)), None),
    }
)
_AREA: dict[str, Builtin] = table_of(
    {
        "getoverlappingbodies": lambda game, area: [
            one for one in game.overlapping(area) if not one.kind.startswith("Area")
        ],
        "getoverlappingareas": lambda game, area: [
            one for one in game.overlapping(area) if one.kind.startswith("Area")
        ],
        "hasoverlappingbodies": lambda game, area: bool(_AREA["getoverlappingbodies"](game, area)),
        "hasoverlappingareas": lambda game, area: bool(_AREA["getoverlappingareas"](game, area)),
        "overlapsbody overlapsarea": lambda game, area, other: any(one is other for one in game.overlapping(area)),
    }
)


def _seen_by(game: RunningTree, ray: TreeNode) -> Any:
    """What a ray meets. Any but the player's is taken to find floor under it and nothing ahead."""
    tip = ray.properties.get("targetposition") or _normal(ray, "down") * (1.0 if ray.is_spatial else 50.0)
    start, end = (game.upright(place) for place in (ray.world.origin, ray.world * Vector((*tip, 0.0)[:3])))
    if game.player is None or game.player not in ray.lineage():
        return game.stage if start[UP] - end[UP] > abs(start[X] - end[X]) else None
    seen = [one for one in game.touching if one.get("collisionlayer") & ray.get("collisionmask")]
    seen = [one for one in seen if ray.properties.get("collidewithareas") or not one.kind.startswith("Area")]
    is_for_stage = ray.get("collisionmask") & game.player.get("collisionmask") and ray.properties.get(
        "collidewithbodies", True
    )
    return seen[0] if seen else game.stage if is_for_stage and game.is_blocked(start, end, game.half_sizes) else None


_RAY = table_of(
    {
        "iscolliding": lambda game, ray: ray.get("enabled") and _seen_by(game, ray) is not None,
        "getcollider": lambda game, ray, *_: _seen_by(game, ray),
        "getcollisionnormal": lambda game, ray, *_: _normal(ray, "left" if game.is_on_wall else "up"),
    }
)


def _start_timer(game: RunningTree, timer: TreeNode, seconds: float = -1) -> None:
    seconds = clocks.BRIEF if seconds is UNKNOWN else seconds
    if seconds > 0:
        timer.properties["waittime"] = float(seconds)
    game.clocks[timer] = clocks.Countdown(timer, timer, timer.get("waittime"), "timeout")


def _play_sound(game: RunningTree, player: TreeNode, *_: Any) -> None:
    game.clocks[player] = clocks.Countdown(player, player, clocks.BRIEF, "finished")


_RUNNING = table_of(
    {
        "stop pause kill": lambda game, holder, *_: game.stop(holder),
        "isstopped": lambda game, holder: holder not in game.clocks,
        "isrunning isvalid": lambda game, holder: holder in game.clocks,
    }
)
_ANIMATION_PLAYER = _RUNNING | table_of(
    {
        "play queue": lambda game, player, name="", _blend=-1, speed=1.0, *_: clocks.play_animation(
            game, player, name + "", float(speed)
        ),
        "playbackwards": lambda game, player, name="", *_: clocks.play_animation(game, player, name + "", -1.0),
        "hasanimation": lambda game, player, name: clocks.animation_named(game, player, name) is not None,
    }
)


def _set_parallel(_game: RunningTree, tween: clocks.Tween, is_parallel: bool = True) -> clocks.Tween:
    tween.is_parallel = tween.joins_next = bool(is_parallel)
    return tween


def _joining(*, joins: bool) -> Builtin:
    def join(_game: RunningTree, tween: clocks.Tween) -> clocks.Tween:
        tween.joins_next = joins
        return tween

    return join


def _set_loops(_game: RunningTree, tween: clocks.Tween, rounds: int = 0) -> clocks.Tween:
    tween.rounds = int(rounds)
    return tween


_TWEEN = _RUNNING | table_of(
    {
        "tweenproperty": lambda _game, tween, holder, path, goal, seconds: tween.add(
            seconds, holder=holder, path=path + "", goal=goal
        ),
        "tweenmethod": lambda _game, tween, callback, start, goal, seconds: tween.add(
            seconds, callback=callback, start=start, goal=goal
        ),
        "tweencallback": lambda _game, tween, callback: tween.add(0, callback=callback),
        "tweeninterval": lambda _game, tween, seconds: tween.add(seconds),
        "setparallel": _set_parallel,
        "parallel": _joining(joins=True),
        "chain": _joining(joins=False),
        "setloops": _set_loops,
        "settrans setease setprocessmode setpausemode bindnode setspeedscale play": _itself,
    }
)
_TWEENER = table_of(
    {
        "settrans setease fromcurrent": _itself,
        "asrelative": _setter(is_relative=True),
        "from": lambda game, tweener, start: _setter(start=start)(game, tweener),
        "setdelay": lambda game, tweener, seconds: _setter(delay=float(seconds))(game, tweener),
    }
)


def _cell_in(given: tuple[Any, ...]) -> tuple[int, int]:
    """A TileMap takes a layer before the cell, and a TileMapLayer does not."""
    x, y = next(one for one in given if isinstance(one, Vector))
    return int(x), int(y)


def _tile_data(game: RunningTree, tiles: TreeNode, *given: Any) -> Instance | None:
    if tiles in game.touching:  # The player stands on no particular cell.
        game.guessed[game.place] = None
    data = game.tiles_of(tiles).custom_data(_cell_in(given))
    return None if data is None else Instance("TileData", data=data)


def _set_cell(game: RunningTree, tiles: TreeNode, *given: Any) -> None:
    after = given[[isinstance(one, Vector) for one in given].index(True) + 1 :]
    if not after or after[0] != -1:
        game.note(Event("built", tiles.name))


_TILES = table_of(
    {
        "getusedcells": lambda game, tiles, *_: [WholeVector(cell) for cell in game.tiles_of(tiles).cells],
        "getcelltiledata": _tile_data,
        "maptolocal": lambda game, tiles, cell: (
            (Vector(cell) + Vector((0.5, 0.5))) * Vector(game.tiles_of(tiles).size.tolist())
        ),
        "localtomap": lambda game, tiles, place: WholeVector(
            map(math.floor, place / Vector(game.tiles_of(tiles).size.tolist()))
        ),
        "setcell setcellitem": _set_cell,
        "setcellsterrainconnect setcellsterrainpath setpattern": lambda game, tiles, *_: game.note(
            Event("built", tiles.name)
        ),
    }
)
_BY_KIND: dict[tuple[str, ...], dict[str, Builtin]] = {
    ("Input",): _INPUT,
    ("InputEvent",): _EVENT,
    ("SceneTree",): _SCENE_TREE,
    ("CharacterBody", "RigidBody", "StaticBody", "AnimatableBody"): _BODY,
    ("Area",): _AREA,
    ("RayCast", "ShapeCast"): _RAY,
    ("Timer",): _RUNNING | {"start": _start_timer},
    ("AudioStreamPlayer", "GPUParticles", "CPUParticles"): _RUNNING | {"play": _play_sound, "restart": _play_sound},
    ("AnimatedSprite",): _RUNNING
    | {
        "play": lambda game, sprite, name="", *_: clocks.play_frames(
            game, sprite, text_of(name) or sprite.get("animation")
        )
    },
    ("AnimationPlayer",): _ANIMATION_PLAYER,
    ("Tween",): _TWEEN,
    ("Tweener",): _TWEENER,
    ("TileMap", "GridMap"): _TILES,
    ("TileData",): {
        "getcustomdata": lambda game, tile, name: game.value_of(tile.properties["data"].get(name, UNKNOWN))
    },
    ("ConfigFile",): {
        "load": _constant(_FILE_NOT_FOUND),
        "getvalue": lambda _game, _file, _part, _key, usual=None: usual,
    },
    ("PackedScene",): {"instantiate": lambda game, scene, *_: game.instantiate(scene.properties["resourcepath"])},
}
_DEFERRED = {"calldeferred": lambda game, bound, *given: game.defer(bound._replace(more=(*given, *bound.more)))}


@lru_cache(2**10)
def _methods_of(kind: str) -> dict[str, Builtin]:
    tables = [table for kinds, table in _BY_KIND.items() if kind.startswith(kinds)]
    return {
        key: one for table in (_OBJECT, _NODE if is_kind(kind, "Node") else {}, *tables) for key, one in table.items()
    }


def method_of(game: RunningTree, holder: Any, key: str) -> Builtin | None:
    if not isinstance(holder, Instance):
        is_global = holder is None or isinstance(holder, TypeName)
        if is_global and holder and key == "new":
            return lambda *_: game.new(holder.name)
        return _GLOBAL.get(key) if is_global else _DEFERRED.get(key) if isinstance(holder, Bound) else None
    if method := _methods_of(holder.kind).get(key):
        return method
    # Each property also has a getter and a setter.
    name = key.removeprefix("is") if key.startswith("is") else key[3:]
    if key.startswith(("get", "is")) and game.safely(game.property_of, holder, name) is not ABSENT:
        return lambda *_: game.property_of(holder, name)
    if key.startswith("set") and (name in DEFAULTS or game.safely(game.property_of, holder, name) is not ABSENT):
        return lambda _game, _holder, value: game.set_property(holder, name, value)
    return None
