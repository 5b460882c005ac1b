"""What runs by itself in Godot: timers, tweens, animations and sounds. Deaths and doors often wait for them."""

import bisect
import re
from typing import Any, NamedTuple

from levelscope.formats.readers.godot.resources import External, Resource
from levelscope.formats.scripts.godot.running import RunningTree
from levelscope.formats.scripts.godot.tree import TreeNode
from levelscope.formats.scripts.library import FUNCTIONS
from levelscope.formats.scripts.values import UNKNOWN, Instance, Mutable, Vector, key_of

BRIEF = 0.5  # The seconds that a sound takes, or anything else whose length is not known.
_MATTERS = re.compile("position|rotation|transform|abled|monitor|visible|progress|collision_|velocity|process_mode")


class Clock(Mutable):
    """It runs while its node may. Each node has one of its own at most, and any number of tweens."""

    def __init__(self, node: TreeNode | None) -> None:
        self.node = node

    def advance(self, game: RunningTree, seconds: float) -> None:
        raise NotImplementedError


class Countdown(Clock):
    def __init__(self, node: TreeNode | None, holder: Instance, seconds: float, signal: str, *arguments: Any) -> None:
        super().__init__(node)
        self.holder, self.signal, self.arguments = holder, signal, arguments
        holder.properties["timeleft"] = float(seconds)

    def advance(self, game: RunningTree, seconds: float) -> None:
        properties = self.holder.properties
        properties["timeleft"] = max(properties["timeleft"] - (0 if properties.get("paused") else seconds), 0.0)
        if properties["timeleft"] > 1e-9:
            return
        if self.holder.kind == "Timer" and not properties.get("oneshot"):
            properties["timeleft"] = properties.get("waittime", 1.0)
        else:
            game.stop(self.holder)
        game.emit(self.holder, self.signal, *self.arguments)


def play_frames(game: RunningTree, sprite: TreeNode, name: str) -> None:
    if sprite in game.clocks and sprite.get("animation") == name:
        return
    game.stop(sprite)
    sprite.properties |= {"animation": name, "playing": True}
    frames = game.file_resource(sprite.properties.get("spriteframes"))
    for one in frames.get("animations", ()) if frames else ():
        if one.get("name") == name and not one.get("loop"):
            length = sum(frame.get("duration", 1) for frame in one.get("frames", ())) / (one.get("speed") or 5)
            game.clocks[sprite] = Countdown(sprite, sprite, length, "animationfinished")


class _Track(NamedTuple):
    path: str
    kind: str
    times: list[float]
    values: list[Any]
    is_smooth: bool


def animation_named(game: RunningTree, player: TreeNode, name: str) -> Resource | None:
    prefix, _, name = name.rpartition("/")
    library = player.properties.get("libraries", {}).get(prefix) or player.properties.get(key_of(f"libraries/{prefix}"))
    is_readable = not isinstance(library, External) or library.path.endswith("res")
    found = game.file_resource(library) if is_readable else None
    return game.file_resource(found.get("_data", {}).get(name)) if found else None


def play_animation(game: RunningTree, player: TreeNode, name: str, speed: float = 1.0) -> None:
    if player in game.clocks and player.get("currentanimation") == name:
        return
    player.properties |= {"currentanimation": name, "playing": True}
    if animation := animation_named(game, player, name):
        game.clocks[player] = Playback(game, player, name, animation, speed)
    else:
        game.clocks[player] = Countdown(player, player, BRIEF, "animationfinished", name)
    game.emit(player, "animationstarted", name)


class Playback(Clock):
    node: TreeNode

    def __init__(self, game: RunningTree, player: TreeNode, name: str, animation: Resource, speed: float) -> None:
        super().__init__(player)
        self.name, self.speed, self.loops = name, speed, animation.get("loop_mode", 0)
        self.length = max(animation.get("length", 1.0), 1e-3)
        self.time = 0.0
        self.tracks = tuple(
            filter(None, (_track(game, animation, key[:-4]) for key in animation.properties if key.endswith("/path")))
        )

    def advance(self, game: RunningTree, seconds: float) -> None:
        before, self.time = self.time, self.time + seconds * abs(self.speed * self.node.get("speedscale"))
        time = self.time % self.length if self.loops else min(self.time, self.length)
        if (self.loops == 2 and int(self.time / self.length) % 2 == 1) != (self.speed < 0):
            time = self.length - time
        base = self.node.find(self.node.properties.get("rootnode", ".."))
        for track in self.tracks:
            if base is None or (target := base.find(track.path)) is None:
                continue
            if track.kind != "method":
                game.set_path(target, track.path.partition(":")[2] or "position", _sampled(track, time))
                continue
            for at, key in zip(track.times, track.values, strict=True):
                if before <= at + (self.time // self.length * self.length if self.loops else 0) < self.time:
                    game.call_method(target, key["method"], game.value_of(list(key["args"])))
        if not self.loops and self.time >= self.length and game.clocks.get(self.node) is self:
            game.stop(self.node)
            game.emit(self.node, "animationfinished", self.name)


def _track(game: RunningTree, animation: Resource, prefix: str) -> _Track | None:
    """None for one that only changes how things look."""
    kind, path, keys = (animation.get(prefix + part) for part in ("type", "path", "keys"))
    if not animation.get(prefix + "enabled", True) or keys is None:
        return None
    if kind == "position_3d" and len(keys):
        rows = keys.reshape(-1, 5).tolist()
        return _Track(path, kind, [row[0] for row in rows], [Vector(row[2:]) for row in rows], is_smooth=True)
    if kind == "method":
        return _Track(path, kind, keys["times"].tolist(), keys["values"], is_smooth=False)
    if kind != "value" or not keys["values"] or not (_MATTERS.search(path.partition(":")[2]) or path.startswith(".:")):
        return None
    return _Track(path, kind, keys["times"].tolist(), game.value_of(keys["values"]), not keys.get("update"))


def _between(start: Any, goal: Any, share: float) -> Any:
    is_smooth = type(start) is type(goal) and isinstance(start, float | Vector)
    return FUNCTIONS["lerp"](start, goal, share) if is_smooth else goal if share >= 1 else start


def _sampled(track: _Track, time: float) -> Any:
    at = max(bisect.bisect_right(track.times, time) - 1, 0)
    if not track.is_smooth or at + 1 == len(track.times) or time < track.times[0]:
        return track.values[at]
    share = (time - track.times[at]) / (track.times[at + 1] - track.times[at])
    return _between(track.values[at], track.values[at + 1], share)


class Tween(Instance, Clock):
    """Its steps each have some tweeners, which run side by side. Easing changes no path, so it is left out."""

    def __init__(self, node: TreeNode | None) -> None:
        Instance.__init__(self, "Tween")
        self.node = node
        self.steps: list[list[Instance]] = []
        self.step, self.time, self.rounds = 0, 0.0, 1
        self.is_parallel, self.joins_next = False, False

    def add(self, seconds: float, **does: Any) -> Instance:
        tweener = Instance("Tweener", seconds=BRIEF if seconds is UNKNOWN else float(seconds), delay=0.0, **does)
        if not (self.joins_next and self.steps):
            self.steps.append([])
        self.steps[-1].append(tweener)
        self.joins_next = self.is_parallel
        return tweener

    def advance(self, game: RunningTree, seconds: float) -> None:
        self.time += seconds
        for _ in range(len(self.steps)):
            tweeners = [one.properties for one in self.steps[self.step]]
            game.fuel.burn(len(tweeners))
            for tweener in tweeners:
                self._apply(game, tweener)
            if self.time < (length := max(one["delay"] + one["seconds"] for one in tweeners)):
                return
            for tweener in tweeners:
                tweener.pop("begun", None)
            self.step, self.time = (self.step + 1) % len(self.steps), self.time - length
            if not self.step:
                break
        self.rounds -= 1
        if not self.rounds or not self.steps:
            game.stop(self)
            game.emit(self, "finished")

    def _apply(self, game: RunningTree, tweener: dict[str, Any]) -> None:
        if (time := self.time - tweener["delay"]) < 0:
            return
        is_new, share = "begun" not in tweener, min(time / tweener["seconds"], 1.0) if tweener["seconds"] > 0 else 1.0
        if is_new:
            tweener["begun"] = tweener.get(
                "start", game.get_path(tweener["holder"], tweener["path"]) if "path" in tweener else None
            )
        if "goal" in tweener:
            goal = (
                game.operate("+", tweener["begun"], tweener["goal"]) if tweener.get("is_relative") else tweener["goal"]
            )
            value = _between(
                tweener["begun"], float(goal) if type(goal) is int and type(tweener["begun"]) is float else goal, share
            )
            game.set_path(tweener["holder"], tweener["path"], value) if "path" in tweener else game.call(
                tweener["callback"], [value]
            )
        elif is_new and "callback" in tweener:
            game.call(tweener["callback"], [])
