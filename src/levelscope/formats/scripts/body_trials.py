"""Learns how the player moves: it holds and taps each input, on a floor, in the air and at a wall."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from levelscope.formats.scripts.game import UP, Event, Game, X, Z
from levelscope.formats.scripts.values import Snapshot, Vector
from levelscope.formats.understand.vocabulary import ABILITIES, CONTROLS_OFF, CONTROLS_ON, has_word

_WAITS = (0.2, 1.0, 3.0, 6.0)  # seconds, for a countdown or a fade to end
_SETTLING_SECONDS = 3.0  # once control comes, in which a hint may pause the game
_WAITING_FRAME = 0.1
_LONGEST_FLIGHT = 5.0  # seconds
_RUN_UPS = (1.5, 0.5, 0.1)  # seconds. A script may stop a player who goes far, as at the edge of the screen.
_CHARGING_SECONDS = 1.5
_MOST_AIR_JUMPS = 4
_MOST_ACTIONS = 40
_FASTEST = 2  # times the speed of the next fastest input
_NOTICED = 1.05  # A gain smaller than this is taken as none.


@dataclass
class Movement:
    """What the trials found. `sizes` are fields of a Body, but that distances are those that its middle goes."""

    falls: bool
    sizes: dict[str, float] = field(default_factory=dict)
    place: str = ""  # of the jump, in a script
    unmeasured: list[str] = field(default_factory=list)  # A noun phrase for each move that was seen and not measured.
    other_actions: list[str] = field(default_factory=list)  # Those with which a player may use a thing.


class _Flight(NamedTuple):
    path: list[Vector]  # from where it began
    has_landed: bool

    @property
    def height(self) -> float:
        return max(place[UP] for place in self.path)

    @property
    def distance(self) -> float:
        return _across(self.path[-1])


def _across(shift: Vector) -> float:
    return math.hypot(shift[X], shift[Z])


def wait_for_control(game: Game) -> bool:
    """Run the level until some input moves the player along, and leave it there. Gives whether any does."""
    waits: list[Callable[[Game], None]] = [partial(_wait, seconds=seconds) for seconds in _WAITS]
    for step in (*waits, _press_on, _switch_controls_on):
        step(game)
        if BodyTrials(game).responds():
            _wait(game, _SETTLING_SECONDS)
            if Event("pause") in game.events:
                game.unpause()
            return True
    return False


def _wait(game: Game, seconds: float) -> None:
    game.tick(round(seconds / _WAITING_FRAME), _WAITING_FRAME)


def _press_on(game: Game) -> None:
    """The level may wait for a key, or for a button on the screen."""
    for actions in (list(game.actions)[:_MOST_ACTIONS], []):
        game.hold(*actions)
        game.tick(15, _WAITING_FRAME)
    game.unpause()
    game.tick(15, _WAITING_FRAME)


def _switch_controls_on(game: Game) -> None:
    """In the whole game, a scene around the level may do this."""
    for part in filter(game.actor_of, game.managers()):
        for name, value in part.fields.items():
            if type(value) is bool and has_word(name, CONTROLS_ON | CONTROLS_OFF) and not has_word(name, ABILITIES):
                part.fields[name] = has_word(name, CONTROLS_ON)


class BodyTrials:
    """Each public call leaves the game as it found it."""

    def __init__(self, game: Game) -> None:
        assert game.player is not None
        self._game, self._player, self._before = game, game.player, Snapshot(game)
        self._least = game.least_length
        self._actions = list(game.actions)[:_MOST_ACTIONS]

    def _ticks(self, seconds: float) -> int:
        return max(round(seconds / self._game.tick_seconds), 1)

    def _lasting(self, seconds: float) -> float:
        """As a whole number of ticks makes them."""
        return self._ticks(seconds) * self._game.tick_seconds

    @property
    def _place(self) -> Vector:
        return self._game.place_of(self._player)

    def _shift(self, state: Snapshot | None, actions: tuple[str, ...], seconds: float) -> Vector:
        if state:
            state.restore()
        start = self._place
        self._game.hold(*actions)
        self._game.tick(self._ticks(seconds))
        return self._place - start

    def _on_stage(self, *, has_floor: bool) -> Snapshot:
        game = self._game
        self._before.restore()
        game.is_pinned, game.floor = False, self._place[UP] if has_floor else None
        game.events.clear()
        game.tick(self._ticks(0.25))
        return Snapshot(game)

    def _grounded(self) -> Snapshot:
        """The game as it is, or once a player who bounces next lands."""
        for _ in range(self._ticks(_LONGEST_FLIGHT)):
            if self._game.is_on_floor:
                break
            self._game.tick()
        return Snapshot(self._game)

    def responds(self) -> bool:
        standing = self._on_stage(has_floor=True)
        idle = self._shift(standing, (), 0.1)
        is_moved = any(_across(self._shift(standing, (one,), 0.1) - idle) > self._least / 10 for one in self._actions)
        self._before.restore()
        return is_moved

    def movement(self) -> Movement:
        """Where it hangs on what is not modelled, each way is tried, and the lesser jump counts."""
        self._game.guessed.clear()
        self._before = Snapshot(self._game)
        found = self._measure()
        if self._guessed and found.falls:
            place = next(iter(self._guessed))
            self._before.restore()
            self._game.guess = True
            usual, self._before = self._before, Snapshot(self._game)
            other, self._before = self._measure(), usual
            heights = [one.sizes.get("jump_height", 0) for one in (found, other)]
            if all(heights) and max(heights) > _NOTICED * min(heights):
                found = found if heights[0] < heights[1] else other
                found.unmeasured.append(f"a higher jump, which hangs on something that is not modelled ({place})")
            found = found if heights[0] or not heights[1] else other
        self._before.restore()
        return found

    def _measure(self) -> Movement:
        self._guessed: dict[str, None] = {}
        falling = self._on_stage(has_floor=False)
        early, late = self._shift(falling, (), 0.25)[UP], self._shift(None, (), 0.25)[UP]
        found = Movement(falls=min(early, late - early) < -self._least)  # It may bounce by itself, and still rise.
        self._on_stage(has_floor=found.falls)
        standing = self._grounded() if found.falls else falling
        speeds, rises, usable = {}, {}, []
        for action in self._actions:
            first = self._shift(standing, (action,), 0.15)
            if first.length() > self._least / 10:
                self._game.tick(self._ticks(0.6))
                later = self._shift(None, (action,), 0.25)
                speeds[action] = (_across(later) if found.falls else later.length()) / self._lasting(0.25), later[X] > 0
            if not any(event.kind in ("scene", "restart", "quit", "pause") for event in self._game.events):
                usable.append(action)
                rises[action] = first[UP]
        runs = [one for one in usable if one in speeds and speeds[one][0] > self._least]
        jumps = [one for one in usable if rises[one] > self._least] if found.falls else []
        found.other_actions = [one for one in usable if one not in jumps and (one not in runs or not found.falls)]
        if runs:
            # A player walks two ways at least. What one input alone does, such as a dash, is no walk.
            top = sorted(speeds[one][0] for one in runs)[-2:][0]
            runs = [one for one in runs if speeds[one][0] < _FASTEST * top]
            run = max(runs, key=lambda one: (speeds[one][0] * _NOTICED >= top, speeds[one][1]))
            for seconds in _RUN_UPS:
                self._shift(standing, (run,), seconds)
                running = self._grounded() if found.falls else Snapshot(self._game)
                shift = self._shift(running, (run,), 0.25)
                found.sizes["speed"] = (_across(shift) if found.falls else shift.length()) / self._lasting(0.25)
                if found.sizes["speed"] * _NOTICED >= top:
                    break
            if found.falls:
                backs = [one for one in runs if not speeds[one][1]]
                others = [one for one in usable if one not in runs]
                self._add_jumps(found, standing, running, run, backs[:1], jumps, others)
        return found

    def _fly(self, state: Snapshot | None, *actions: str, until_apex: bool = False) -> _Flight:
        game = self._game
        if state:
            state.restore()
        start, path, was_up = self._place, list[Vector](), False
        game.hold(*actions)
        for tick in range(self._ticks(_LONGEST_FLIGHT)):
            game.tick()
            path.append(self._place - start)
            was_up |= not game.is_on_floor
            has_turned = until_apex and tick > 2 and path[-1][UP] <= path[-2][UP] and (path[-1][UP] > 0 or tick > 8)
            if (game.is_on_floor and (was_up or tick > self._ticks(0.4))) or has_turned:
                break
        self._guessed |= game.guessed
        return _Flight(path, game.is_on_floor)

    def _press_again(self, jump: str, *held: str) -> _Flight:
        self._shift(None, held, self._game.tick_seconds)
        return self._fly(None, jump, *held, until_apex=True)

    def _add_jumps(
        self,
        found: Movement,
        standing: Snapshot,
        running: Snapshot,
        run: str,
        back: list[str],
        jumps: list[str],
        others: list[str],
    ) -> None:
        flights = {action: self._fly(running, run, action) for action in jumps}
        jump = max(flights, key=lambda one: (round(flights[one].height, 3), flights[one].distance), default="")
        launch, take_off = running, [run, jump]
        for action in () if jump else others:  # One that is charged, and goes off as it is let go.
            self._shift(running, (run, action), _CHARGING_SECONDS)
            if self._fly(charged := Snapshot(self._game), run).height > self._least:
                jump, launch, take_off = action, charged, [run]
                found.other_actions.remove(action)
                break
        if not jump:
            return
        single = self._fly(launch, *take_off)
        found.place = self._game.rose_at
        if not single.has_landed or Event("lost") in self._game.events:
            found.unmeasured.append(f"a jump or a flight that could not be measured ({found.place})")
            return
        found.sizes |= {"jump_height": single.height, "jump_distance": single.distance}
        if self._fly(standing, jump).height > _NOTICED * single.height:
            found.unmeasured.append(f"a jump that is higher from a standstill ({found.place})")
        self._fly(launch, *take_off, until_apex=True)
        apex, gains = Snapshot(self._game), list[float]()
        while len(gains) < _MOST_AIR_JUMPS and (gain := self._press_again(jump, run).height) > single.height / 10:
            gains.append(gain)
        if gains:
            found.sizes |= {"air_jumps": len(gains), "air_jump_height": min(gains)}
        else:
            found.sizes["coyote_distance"] = self._coyote_distance(running, run, jump, single.height)
        if len(gains) == _MOST_AIR_JUMPS:
            found.unmeasured.append(f"more than {_MOST_AIR_JUMPS} jumps in the air ({found.place})")
        elif self._game.is_flat:
            self._add_wall_jump(found, apex, run, back, jump)
        for action in (one for one in others if one != jump):
            self._add_move(found, running, apex, action, run, jump)

    def _coyote_distance(self, running: Snapshot, run: str, jump: str, height: float) -> float:
        """How far past a ledge the jump still works."""
        distance = 0.0
        for seconds in (0.05, 0.1, 0.15, 0.2, 0.3):
            running.restore()
            self._game.floor = None
            gone = _across(self._shift(None, (run,), seconds))
            if self._fly(None, run, jump, until_apex=True).height < height / 2:
                break
            distance = gone
        return distance

    def _add_wall_jump(self, found: Movement, apex: Snapshot, run: str, back: list[str], jump: str) -> None:
        game = self._game
        apex.restore()
        for _ in range(int(found.sizes.get("air_jumps", 0))):
            self._press_again(jump, run)
        game.floor, game.wall = None, self._place[X]
        self._shift(None, (run,), 0.4)
        at_the_wall, least = Snapshot(game), found.sizes["jump_height"] / 5
        if self._fly(None, run, jump, until_apex=True).height < least:
            return
        heights, reach = [], 0.0
        for held in ([run], back):
            at_the_wall.restore()
            game.floor = self._place[UP] - least
            flight = self._fly(None, *held, jump)
            heights.append(flight.height)
            reach = max(reach, *(-place[X] for place in flight.path if place[UP] > least), 0.0)
        ways = range(int(found.sizes.get("air_jumps", 0)) + 1)
        can_climb = any(self._climbs(at_the_wall, run, jump, air_jumps, least) for air_jumps in ways)
        found.sizes |= {"wall_jump": min(heights), "wall_jump_reach": math.inf if can_climb else reach}

    def _climbs(self, at_the_wall: Snapshot, run: str, jump: str, air_jumps: int, least: float) -> bool:
        """Whether jumping off one wall and steering back to it gains height, time after time."""
        game = self._game
        at_the_wall.restore()
        for _ in range(3):
            before = self._place
            for _ in range(1 + air_jumps):
                self._press_again(jump, run)
            for _ in range(self._ticks(1)):
                if game.is_on_wall:
                    break
                game.tick()
            game.tick(3)
            if not game.is_on_wall or self._place[UP] < before[UP] + least:
                return False
        return True

    def _add_move(self, found: Movement, running: Snapshot, apex: Snapshot, action: str, run: str, jump: str) -> None:
        """What one more input adds: a sprint on the ground, or a dash in the air."""
        sizes = found.sizes
        usual = _across(self._shift(running, (run,), 0.1))
        if _across(self._shift(running, (run, action), 0.1)) > 1.01 * usual:
            self._game.tick(self._ticks(1.2))
            if (speed := _across(self._shift(None, (run, action), 0.25)) / self._lasting(0.25)) > _NOTICED * sizes[
                "speed"
            ]:
                leap = self._fly(None, run, action, jump)
                factor = min(speed / sizes["speed"], leap.distance / sizes["jump_distance"])
                sizes["sprint"] = max(sizes.get("sprint", 0), factor * sizes["speed"])
                return
        if (self._shift(apex, (run, jump, action), 0.2) - self._shift(apex, (run, jump), 0.2)).length() < self._least:
            return
        plain, helped = self._fly(apex, run, jump), self._fly(apex, run, jump, action)
        if helped.height > plain.height + sizes["jump_height"] / 10 or not helped.has_landed:
            found.unmeasured.append(f"what the input {action} does in the air")
        elif helped.distance - plain.distance > (_NOTICED - 1) * sizes["jump_distance"]:
            sizes["dash"] = max(sizes.get("dash", 0), helped.distance - plain.distance)
