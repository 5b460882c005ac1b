"""Learns what each thing does: the player touches it, and what follows is compared with a run without that."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

from levelscope.formats.nodes import Behaviour
from levelscope.formats.scripts.game import UP, ZERO, Event, Game, Thing
from levelscope.formats.scripts.values import BudgetError, Instance, Snapshot, Vector
from levelscope.formats.understand import vocabulary
from levelscope.model.understanding import Doubt

_WATCHED_SECONDS, _WAITING_FRAME, _FOLLOWING_FRAME = 4.0, 0.25, 0.05
_LATE_FRAMES = 4  # of a second each, once the player has left again
_LONGEST_ROUND, _LONGEST_RIDE = 180.0, 15.0  # seconds, of a platform
_MOST_CORNERS = 8  # of a round that is not straight
_DEEPEST = 1000  # body heights
_MOST_KINDS = 150  # of things that are tried
_PRESSING_TWICE = (False, None), (True, None), (False, _WAITING_FRAME), (True, None), (False, None)  # and each frame
_has_word = lru_cache(2**12)(vocabulary.has_word)


@dataclass
class _Outcome:
    """What happened in a trial."""

    events: dict[Event, str] = field(default_factory=dict)
    ran: dict[str, str] = field(default_factory=dict)
    guessed: dict[str, None] = field(default_factory=dict)
    poses: list[Any] = field(default_factory=list)  # of each solid, while the player is there and afterward
    health: dict[tuple[Instance, str], float] = field(default_factory=dict)
    abilities: dict[tuple[Instance, str], float] = field(default_factory=dict)
    flags: dict[tuple[Instance, str], float] = field(default_factory=dict)
    stages: dict[tuple[Instance, str], float] = field(default_factory=dict)
    is_thrown: bool = False
    is_player_gone: bool = False
    sent_to: Vector | None = None


@dataclass
class Lessons:
    behaviours: dict[Thing, Behaviour] = field(default_factory=dict)
    counters: list[Behaviour] = field(default_factory=list)  # What happens by itself once its needs are met.
    paths: dict[Thing, list[Vector]] = field(default_factory=dict)  # The offsets of each solid that goes round.
    rides: dict[Thing, list[Vector]] = field(default_factory=dict)  # Those of each that a touch sets off.
    deadly_below: tuple[float, str] | None = None  # The height of the player under which it dies, and the evidence.
    doubts: list[Doubt] = field(default_factory=list)


class TouchTrials:
    """`actions` are the inputs with which a player may use a thing, and `height` is the player's."""

    def __init__(self, game: Game, actions: Sequence[str], height: float) -> None:
        assert game.player is not None
        self._game, self._player, self._actions, self._height = game, game.player, actions, height
        self._things, self._home = game.things(), game.place_of(game.player)
        self._solids = [thing for thing in self._things if thing.is_solid and not thing.is_creature]
        for seen in (game.events, game.ran, game.guessed, game.woken):
            seen.clear()
        self._start, self._managers = Snapshot(game), list(game.managers())
        self._known, self._restless = set(game.actions), set[Thing]()
        self._controls: dict[Hashable, _Outcome] = {}
        self.lessons = Lessons()

    def run(self) -> None:
        """If a budget runs out, `lessons` has what was learned until then."""
        self._watch_idle()
        self._watch_inputs()
        self._find_deadly_depth()
        kinds = defaultdict[Hashable, list[Thing]](list)
        for thing in self._things:
            kinds[thing.likeness, thing in self._restless].append(thing)
        if len(kinds) > _MOST_KINDS:
            raise BudgetError(f"it has more than {_MOST_KINDS} kinds of thing to try")
        silent, found = [], self.lessons.behaviours
        for alike in kinds.values():
            first = self._behaviour_of(alike[0])
            is_particular = first.removes or first.sends_to is not None
            found |= {one: self._behaviour_of(one) if is_particular and one != alike[0] else first for one in alike}
            if not first.role or (first.role in ("deadly", "way out") and alike[0].part is None):
                silent.append(alike)  # An exit may turn away, or even kill, a player who comes too soon.
        sources = [alike for alike in kinds.values() if found[alike[0]].role in ("pickup", "switch")]
        self._find_needs(sources, silent)
        for thing, one in found.items():  # It set a flag, and nothing was seen to need that.
            if one.role == "switch" and not (one.gives or one.removes or _is_named_a_switch(thing)):
                found[thing] = replace(one, role="")

    # With no input

    def _watch_idle(self) -> None:
        game, things = self._game, [thing for thing in self._things if not thing.is_creature]
        self._start.restore()
        game.wake(thing.holder for thing in things)
        first = [game.pose_of(thing) for thing in things]
        for _ in range(round(_WATCHED_SECONDS / _WAITING_FRAME)):
            game.tick(1, _WAITING_FRAME)
            self._restless |= {one for one, pose in zip(things, first, strict=True) if game.pose_of(one) != pose}
        self._start.restore()
        self._follow([thing for thing in self._solids if thing in self._restless])

    def _follow(self, solids: list[Thing]) -> None:
        """A path counts only if the solid comes back to where it began, unturned, so that it can be waited for."""
        game, near = self._game, self._height / 4
        starts = {thing: pose for thing in solids if (pose := game.pose_of(thing))}
        paths = {thing: [ZERO] for thing in starts}
        for _ in range(round(_LONGEST_ROUND / _FOLLOWING_FRAME / 2)):
            if not paths:
                break
            game.busy.clear()
            game.wake(thing.holder for thing in paths)
            game.tick(2, _FOLLOWING_FRAME)
            for thing, path in list(paths.items()):
                if (pose := game.pose_of(thing)) is None or pose[1] != starts[thing][1]:
                    del paths[thing]
                    continue
                path.append(pose[0] - starts[thing][0])
                if len(path) % 25 == 0 and (corners := _round_trip(path, near)):
                    self.lessons.paths[thing] = corners
                    del paths[thing]

    def _watch_inputs(self) -> None:
        """In some games a key swaps the walls, or puts down something to stand on."""
        game, seen = self._game, []
        for actions in ([], *([one] for one in self._actions)):
            self._start.restore()
            game.wake(solid.holder for solid in self._solids if solid not in self._restless)
            game.hold(*actions)
            game.tick(2)
            game.hold()
            solids = self._wait(4, _WAITING_FRAME), game.solid_to_player()
            seen.append((solids, {event for event in game.events if event.kind in ("built", "spawned")}))
        (solids, made), *pressed = seen
        remedy = "State such a way under [[links]] in the side file"
        if any(then != solids for then, _ in pressed):
            self.lessons.doubts.append(Doubt("the solids that an input changes", remedy=remedy, carries="anywhere"))
        elif new := sorted(event.detail for _, then in pressed for event in then - made):
            what = f"the {new[0]} that an input makes"
            self.lessons.doubts.append(Doubt(what, remedy=remedy, carries="air"))

    def _find_deadly_depth(self) -> None:
        """Many games have no kill zone. A script watches how far down the player is."""
        game = self._game

        def death_at(depth: float) -> str:
            self._start.restore()
            game.put_player(self._home - Vector((0.0, depth, 0.0)))
            outcome = self._touch([], presses=False)
            found = self._judged([], outcome, self._controls[self._start, False, False], presses=False)
            return found.evidence if found.role in ("deadly", "way out") and found.is_sure else ""

        self._trial(self._start, [])
        safe, deadly = 0.0, _DEEPEST * self._height
        if not (evidence := death_at(deadly)):
            return
        while deadly - safe > self._height / 2:
            middle = min((safe + deadly) / 2, 4 * max(safe, 4 * self._height))
            safe, deadly = (safe, middle) if death_at(middle) else (middle, deadly)
        self.lessons.deadly_below = self._home[UP] - deadly, evidence

    # Touching

    def _touch(self, things: Sequence[Thing], *, presses: bool) -> _Outcome:
        """Touch each in turn, from the game's present state, and wait. Nothing stands for a run with no touch."""
        game, outcome = self._game, _Outcome()
        place = game.place_of(self._player)
        for thing in things:
            game.wake([thing.holder])
            game.put_player(place := game.middle_of(thing))
            game.touch(thing)
            outcome.is_thrown |= self._linger(presses=presses)
            game.wake(list(game.woken))
            if len(things) > 1:
                game.touch(thing, is_leaving=True)
        if not things:
            outcome.is_thrown = self._linger(presses=presses)
        game.wake(solid.holder for solid in self._solids if solid not in self._restless)
        early = self._wait(round(_WATCHED_SECONDS / _WAITING_FRAME), _WAITING_FRAME)
        if len(things) == 1:
            game.touch(things[0], is_leaving=True)
        outcome.poses = list(zip(early, self._wait(_LATE_FRAMES, 1.0), strict=True))
        if Event("moved") in game.events and (game.place_of(self._player) - place).length() > 2 * self._height:
            outcome.sent_to = game.place_of(self._player)
        outcome.events, outcome.ran, outcome.guessed = game.events.copy(), game.ran.copy(), game.guessed.copy()
        outcome.health, outcome.abilities = self._numbers(vocabulary.HEALTH), self._numbers(vocabulary.ABILITIES)
        outcome.flags, outcome.stages = self._numbers(vocabulary.PROGRESS), self._numbers(vocabulary.LEVELS)
        outcome.is_player_gone = self._player.is_freed
        return outcome

    def _wait(self, frames: int, seconds: float) -> list[Any]:
        """Gives the solids' poses after that."""
        game = self._game
        for _ in range(frames):
            game.tick(1, seconds)
            game.wake(list(game.woken))
        return list(map(game.pose_of, self._solids))

    def _linger(self, *, presses: bool) -> bool:
        """Stay a moment, or press each key twice, to open a door and then enter. Gives whether it is thrown."""
        game, is_thrown = self._game, False
        for is_pressing, seconds in _PRESSING_TWICE if presses else _PRESSING_TWICE[:1]:
            if is_pressing:
                game.find_inputs()  # A script may listen for a key only while the player is near.
            game.hold(
                *(one for one in game.actions if one in self._actions or one not in self._known) if is_pressing else ()
            )
            for _ in range(4 if seconds else 2):
                game.tick(1, seconds)
                is_thrown |= game.player_velocity()[UP] > self._height
        return is_thrown

    def _numbers(self, words: frozenset[str]) -> dict[tuple[Instance, str], float]:
        return {
            (holder, name): value
            for holder in self._managers
            for name, value in holder.fields.items()
            if isinstance(value, int | float) and _has_word(name, words)
        }

    def _trial(
        self, state: Snapshot, things: Sequence[Thing], *, presses: bool = False, guess: bool = False
    ) -> Behaviour:
        """What touching some things does. It leaves the game as that left it."""
        game = self._game
        for touched in ([], things) if (key := (state, presses, guess)) not in self._controls else (things,):
            state.restore()
            game.guess = guess
            outcome = self._touch(touched, presses=presses)
            self._controls.setdefault(key, outcome)
        return self._judged(things, outcome, self._controls[key], presses=presses)

    def _judged(self, things: Sequence[Thing], outcome: _Outcome, control: _Outcome, *, presses: bool) -> Behaviour:
        events = {event: place for event, place in outcome.events.items() if event not in control.events}
        ran = {name: place for name, place in outcome.ran.items() if name not in control.ran}
        own = {one.script.source.file for thing in things for one in self._owners(thing) if one.script}
        names = {
            f"calls {name}": (name, place)
            for name, place in ran.items()
            if not (place.partition(":")[0] in own and vocabulary.says_own_death(name))
        }
        names |= {
            f"shows {event.detail}": (event.detail, place) for event, place in events.items() if event.kind == "shown"
        }
        role, evidence = _ending(events, names, self._game.level_path, is_player_gone=outcome.is_player_gone)
        if role != "end" and (counter := _level_counted_up(outcome, control, events)):
            role, evidence = "end", f"it counts up {counter}, {[*ran.values(), ''][0]}"
        is_thrown = outcome.is_thrown and not control.is_thrown
        is_hurt = any(
            type(value) is not bool and value < control.health.get(key, value) for key, value in outcome.health.items()
        )
        found = Behaviour(role, evidence or "".join(list(ran.values())[:1]), is_pressed=presses)
        found = replace(found, is_sure=outcome.guessed.keys() <= control.guessed.keys())
        if role == "end" and len(things) == 1 and vocabulary.has_word(things[0].name, vocabulary.RETURNS):
            return replace(found, role="way back")
        if role:
            return found
        if outcome.sent_to is not None:
            is_respawn = is_hurt or (outcome.sent_to - self._home).length() < 2 * self._height
            role = "deadly" if is_respawn or _saying(names, vocabulary.says_harm) else "teleport"
            return replace(
                found,
                role=role,
                evidence=outcome.events[Event("moved")],
                sends_to=None if role == "deadly" else outcome.sent_to,
            )
        is_spring = is_thrown and _saying(names, vocabulary.says_spring)
        if is_hurt or (_saying(names, vocabulary.says_harm) and not is_spring):
            return replace(found, role="harm", may_throw=is_thrown)
        changed = [
            (solid, pose)
            for solid, pose, usual in zip(self._solids, outcome.poses, control.poses, strict=True)
            if solid not in self._restless and pose != usual
        ]
        removed = tuple(solid for solid, _ in changed if self._was_on(solid))
        found = replace(
            found,
            removes=removed,
            may_throw=is_thrown or len(removed) < len(changed) or outcome.abilities != control.abilities,
        )
        if is_thrown and not removed:
            return replace(found, role="spring")
        is_gone = all(self._game.pose_of(thing) is None and not thing.is_solid for thing in things)
        is_counted = outcome.flags != control.flags and not any(thing.is_creature for thing in things)
        return replace(found, role="pickup" if is_gone else "switch" if removed or is_counted else "")

    def _owners(self, thing: Thing) -> list[Instance]:
        return [thing.holder, self._game.actor_of(thing.holder) or thing.holder]

    def _was_on(self, solid: Thing) -> bool:
        return self._controls[self._start, False, False].poses[self._solids.index(solid)][0] is not None

    def _behaviour_of(self, thing: Thing) -> Behaviour:
        found = self._trial(self._start, [thing])
        has_changed_state = bool(found.evidence)
        if not found.role and not thing.is_creature:
            used = self._trial(self._start, [thing], presses=True)
            found = used if used.role or used.evidence else found
        found = self._confirmed(found, self._start, [thing])
        is_dodged = thing.is_creature or (thing in self._restless and found.role == "deadly")
        is_stomped = found.role == "spring" and thing in self._restless
        if (is_dodged and found.role != "end") or is_stomped:
            role = "creature" if found.role in ("", "switch") else "harm"
            return Behaviour(role, found.evidence, may_throw=found.may_throw, is_sure=found.is_sure)
        if found.removes:
            self._follow_ride(thing, found)
        if found.role == "spring":
            return replace(found, bounce=self._bounce(thing), may_throw=False)
        is_lever = not found.role and (has_changed_state or found.evidence) and _is_named_a_switch(thing)
        return replace(found, role="switch") if is_lever else found

    def _confirmed(self, found: Behaviour, state: Snapshot, things: Sequence[Thing]) -> Behaviour:
        """What hangs on an unknown is sure only if it comes out the same with that the other way."""
        if found.is_sure or found.role not in ("end", "way out", "deadly") or any(thing.part for thing in things):
            return found
        return replace(
            found, is_sure=self._trial(state, things, presses=found.is_pressed, guess=True).role == found.role
        )

    def _follow_ride(self, thing: Thing, found: Behaviour) -> None:
        """A solid that a touch sends off on a long way, and not down, is a ferry or a lift."""
        game = self._game
        self._start.restore()
        starts = {solid: pose for solid in found.removes if (pose := game.pose_of(solid))}
        paths = {solid: [ZERO] for solid in starts}
        game.wake(one.holder for one in (thing, *starts))
        game.put_player(game.middle_of(thing))
        game.touch(thing)
        self._linger(presses=found.is_pressed)
        for frame in range(round(_LONGEST_RIDE / _WAITING_FRAME)):
            game.tick(1, _WAITING_FRAME)
            for solid, path in paths.items():
                if (
                    (pose := game.pose_of(solid))
                    and pose[1] == starts[solid][1]
                    and pose[0] - starts[solid][0] != path[-1]
                ):
                    path.append(pose[0] - starts[solid][0])
            if frame * _WAITING_FRAME > _WATCHED_SECONDS and all(len(path) == 1 for path in paths.values()):
                break
        for solid, path in paths.items():
            if max(map(Vector.length, path)) > 2 * self._height and min(place[UP] for place in path) > -self._height:
                self.lessons.rides[solid] = path

    def _bounce(self, thing: Thing) -> float:
        game = self._game
        self._start.restore()
        game.wake([thing.holder])
        game.put_player(place := game.middle_of(thing))
        game.is_pinned, game.floor, highest = False, place[UP], place[UP]
        game.touch(thing)
        game.tick(2)
        game.touch(thing, is_leaving=True)
        for tick in range(round(_WATCHED_SECONDS / game.tick_seconds)):
            if (height := game.place_of(self._player)[UP]) <= highest and tick > 4:
                break
            highest = max(highest, height)
            game.tick()
        return highest - place[UP]

    # What comes first

    def _find_needs(self, sources: list[list[Thing]], silent: list[list[Thing]]) -> None:
        """Try again after all the pickups and switches, and find the fewest of those that will do."""
        if not sources:
            return
        states: dict[tuple[int, ...], tuple[Behaviour, Snapshot]] = {}
        presses = any((one := self.lessons.behaviours[alike[0]]).is_pressed or one.needs for alike in sources)

        def after(counts: tuple[int, ...]) -> tuple[Behaviour, Snapshot]:
            if counts not in states:
                things = [thing for alike, count in zip(sources, counts, strict=True) for thing in alike[:count]]
                found = self._trial(self._start, things, presses=presses)
                for seen in (self._game.events, self._game.ran, self._game.guessed):
                    seen.clear()
                states[counts] = found, Snapshot(self._game)
            return states[counts]

        def needs(is_enough: Callable[[tuple[int, ...]], bool]) -> tuple[str, ...]:
            items = []
            for alike, count in zip(sources, _fewest(tuple(map(len, sources)), is_enough), strict=True):
                item = (
                    f"{_stem(alike[0].name)}{'' if _is_named_alone(alike, sources) else f' {sources.index(alike) + 1}'}"
                )
                items += [item] * count
                for thing in alike if count else ():
                    self.lessons.behaviours[thing] = replace(self.lessons.behaviours[thing], gives=(item,))
            return tuple(items)

        together, everything = after(tuple(map(len, sources)))
        if together.role in ("end", "way out"):
            together = self._confirmed(together, self._start, [thing for alike in sources for thing in alike])
            self.lessons.counters.append(
                replace(together, needs=needs(lambda counts: after(counts)[0].role == together.role))
            )
            return
        alone = {solid for alike in sources for thing in alike for solid in self.lessons.behaviours[thing].removes}
        for solid in (one for one in together.removes if one not in alone):
            wanted = needs(partial(lambda solid, counts: solid in after(counts)[0].removes, solid))
            if not any(solid in counter.removes for counter in self.lessons.counters):
                self.lessons.counters.append(replace(together, role="switch", removes=(solid,), needs=wanted))
        later = []
        for alike in silent:
            for thing in alike:
                found = self._trial(everything, [thing], presses=True)
                before = self.lessons.behaviours[thing].role
                if found.role not in (("end",) if before else ("end", "way out", "switch", "teleport", "pickup")):
                    break

                def works(counts: tuple[int, ...], thing: Thing = thing, role: str = found.role) -> bool:
                    return self._trial(after(counts)[1], [thing], presses=True).role == role

                found, wanted = self._confirmed(found, everything, [thing]), needs(works)
                counts = _fewest(tuple(map(len, sources)), works) if len(alike) > 1 and found.removes else None
                uses_up = counts is not None and len(self._trial(after(counts)[1], alike, presses=True).removes) <= len(
                    found.removes
                )
                self.lessons.behaviours[thing] = replace(found, needs=wanted, uses_up=uses_up, is_pressed=False)
            if (last := self.lessons.behaviours[alike[-1]]).role in ("pickup", "switch") and not last.removes:
                later.append(alike)
        if later:  # Such as a key that costs coins, for a door that needs the key.
            still_silent = [
                alike for alike in silent if not self.lessons.behaviours[alike[0]].needs and alike not in later
            ]
            self._find_needs([*sources, *later], still_silent)


def _is_named_a_switch(thing: Thing) -> bool:
    return vocabulary.role_in(thing.name) == vocabulary.SWITCH and not _has_word(thing.name, vocabulary.MARKS)


def _round_trip(path: list[Vector], near: float) -> list[Vector] | None:
    """The corners of a path, once it has twice come back to where it began. One that swings has then gone both ways."""
    strides = sorted((after - before).length() for before, after in pairwise(path))
    lengths, near = [place.length() for place in path], max(near, strides[len(strides) // 2])
    returns = [at for at, (before, after) in enumerate(pairwise(lengths), 1) if after <= near < before]
    if len(returns) < 2:
        return None
    way = max(path, key=Vector.length).normalized()
    if all((place - way * place.dot(way)).length() < near / 4 for place in path):
        return [min(path, key=way.dot), max(path, key=way.dot)]
    return path[: returns[0] + 1 : returns[0] // _MOST_CORNERS + 1]


def _stem(name: str) -> str:
    return re.sub(r"[\d_ @]+$", "", name) or name


def _is_named_alone(alike: list[Thing], sources: list[list[Thing]]) -> bool:
    return sum(_stem(other[0].name) == _stem(alike[0].name) for other in sources) == 1


def _fewest(counts: tuple[int, ...], is_enough: Callable[[tuple[int, ...]], bool]) -> tuple[int, ...]:
    """Lowers each count as far as it will go. None and all but one are tried first, as they are the usual answers."""
    for at, most in enumerate(counts):

        def lowered(count: int, at: int = at, counts: tuple[int, ...] = counts) -> tuple[int, ...]:
            return (*counts[:at], count, *counts[at + 1 :])

        low, high = (
            (-1, 0)
            if is_enough(lowered(0))
            else (0, most - 1)
            if most > 1 and is_enough(lowered(most - 1))
            else (most - 1, most)
        )
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if is_enough(lowered(middle)) else (middle, high)
        counts = lowered(high)
    return counts


def _with_place(words: str, place: str) -> str:
    """A deferred call has no place."""
    return f"{words}, {place}" if place else words


def _saying(names: dict[str, tuple[str, str]], says: Callable[[str], bool]) -> str:
    """The first of the calls and panels whose name says so, in words."""
    return next((f"it {words}, {place}" for words, (name, place) in names.items() if says(name)), "")


def _level_counted_up(outcome: _Outcome, control: _Outcome, events: dict[Event, str]) -> str:
    """A level that is started alone counts as the first, so its end may load the level itself."""
    risen = (key[1] for key, value in outcome.stages.items() if value - control.stages.get(key, value) == 1)
    risen = (name for name in risen if vocabulary.names_a_level_number(name))
    has_left = any(event.kind in ("scene", "restart") for event in events)
    return next((name for name in risen if has_left or _has_word(name, vocabulary.UNLOCKED)), "")


def _levels_onward(level: str, other: str) -> int:
    """By their numbers, if their names differ only in those."""
    ours, theirs = (re.fullmatch(r"(\D*)(\d{1,4})(\D*)", name.lower()) for name in (level, other))
    return int(theirs[2]) - int(ours[2]) if ours and theirs and ours.group(1, 3) == theirs.group(1, 3) else 0


def _ending(
    events: dict[Event, str], names: dict[str, tuple[str, str]], level: str, *, is_player_gone: bool
) -> tuple[str, str]:
    """Whether a touch won the level or killed the player, and why we think so. Running shows only what happens."""
    won, died = _saying(names, vocabulary.says_win), _saying(names, vocabulary.says_death)
    for event, place in events.items():
        scene = event.detail.rpartition("/")[2]
        if event.kind == "scene":
            onward = _levels_onward(level.rpartition("/")[2], scene)
            is_win = won or onward > 0 or vocabulary.says_win(scene)
            is_death = vocabulary.says_death(scene) or (died and not is_win)
            is_aside = not is_win and (onward < 0 or vocabulary.has_word(scene, vocabulary.MENUS))
            return "deadly" if is_death else "way out" if is_aside else "end", _with_place(
                f"it loads {scene or 'a scene'}", place
            )
    restarts = next(
        (_with_place("it restarts the level", place) for event, place in events.items() if event.kind == "restart"), ""
    )
    if won and not (died and restarts):
        return "end", won
    if died or restarts or is_player_gone:
        return "deadly", restarts or died or "it removes the player"
    return next(
        (("way out", f"it quits the game, {place}") for event, place in events.items() if event.kind == "quit"),
        ("", ""),
    )
