"""What is kept of a play, be it a person's or a persona's: its route, its actions and its features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from levelscope.lenses.dungeon import game as rules
from levelscope.lenses.dungeon.game import Game
from levelscope.lenses.dungeon.walkable import require_playable
from levelscope.model.dungeon import TILE, Dungeon
from levelscope.model.recording import TICKS_A_SECOND, Recording, event_array
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel

_KINDS = ("enemy", "health", "coin")
STUDY_FEATURES = (
    *(f"{measure}_{kind}" for measure in ("dist", "n", "value", "prox", "since") for kind in _KINDS),
    *("dist_goal", "hp", "coins", "kills", "damage_done"),
)
FEATURES = (*STUDY_FEATURES, "damage_taken", "hearts", "swings", "ticks_moved", "n_awake", "n_goal")

# [swings, move y + 1, move x + 1]: the authors' letter for a tick's action.
_LETTERS = np.frombuffer(b"gcheafidj" + b"okpmbnqlr", np.uint8).reshape(2, 3, 3)


class Log(NamedTuple):
    route: Array  # [ticks + 1, 2] x, y
    actions: Array  # [ticks + 1] uint8 letters, the last being spare
    features: Array  # [samples, FEATURES]: at the start, every `stride` ticks, and at the end
    stride: int


@dataclass(frozen=True, eq=False)
class Play:
    dungeon: Dungeon
    outcome: str  # won, died or unfinished
    route: Array
    actions: str  # A letter for each tick.
    features: Array

    @property
    def ticks(self) -> int:
        return len(self.actions)

    @property
    def seconds(self) -> float:
        return self.ticks / TICKS_A_SECOND

    @property
    def centres(self) -> Array:
        """The player's middle at each tick, as a column and row with fractions."""
        return _centres(self.route)

    def total(self, feature: str) -> int:
        return int(self.features[-1, FEATURES.index(feature)])

    def recording(self, player: str) -> Recording:
        """Keys that give this play again, provided that it had at most one swing a tick."""
        events, held = [], set[int]()
        for tick, letter in enumerate(self.actions.encode()):
            swings, y, x = np.argwhere(letter == _LETTERS)[0].tolist()
            wanted = {key for key, on in enumerate((y == 0, y == 2, x == 0, x == 2)) if on}
            keys = [
                *(key + rules.RELEASED for key in sorted(held - wanted)),
                *sorted(wanted - held),
                *[rules.HIT] * swings,
            ]
            events += [(tick, key) for key in keys]
            held = wanted
        return Recording(self.dungeon, self.ticks, event_array(events), player=player)


@dataclass(frozen=True, eq=False)
class Plays:
    """Plays that are logged end to end, so that they can be scored together. Their features are a second apart."""

    log: Log
    ticks: Array  # [play]
    outcomes: Array  # [play] places in OUTCOMES

    @classmethod
    def of(cls, play: Play) -> "Plays":
        log = Log(play.route, np.frombuffer(f"{play.actions} ".encode(), np.uint8), play.features, TICKS_A_SECOND)
        return cls(log, np.array([play.ticks]), np.array([rules.OUTCOMES.index(play.outcome)]))

    @classmethod
    def joined(cls, parts: Sequence["Plays"]) -> "Plays":
        rows = [sum(part.ticks.tolist()) + len(part.ticks) for part in parts]
        log = Log(
            np.concatenate([part.log.route[:count] for part, count in zip(parts, rows, strict=True)]),
            np.concatenate([part.log.actions[:count] for part, count in zip(parts, rows, strict=True)]),
            np.concatenate([part.features for part in parts]),
            TICKS_A_SECOND,
        )
        return cls(
            log, np.concatenate([part.ticks for part in parts]), np.concatenate([part.outcomes for part in parts])
        )

    @cached_property
    def starts(self) -> Array:
        """The number of each play's first second, and then how many seconds there are in all."""
        return starts_of(-(-self.ticks // TICKS_A_SECOND))

    @property
    def features(self) -> Array:
        return self.log.features[: self.starts[-1] + len(self.ticks)]

    def play(self, number: int, dungeon: Dungeon) -> Play:
        tick, row = self.ticks[:number].sum() + number, self.starts[number] + number
        log = Log(self.log.route[tick:], self.log.actions[tick:], self.log.features[row:], TICKS_A_SECOND)
        return _finished(dungeon, log, self.ticks[number], self.outcomes[number])

    @property
    def wins(self) -> int:
        return int(np.count_nonzero(self.outcomes == rules.WON))

    @property
    def mean_seconds(self) -> float:
        return fmean(self.ticks.tolist()) / TICKS_A_SECOND

    def mean_total(self, feature: str) -> float:
        column = FEATURES.index(feature)
        return fmean(self.log.features[end + play, column] for play, end in enumerate(self.starts[1:].tolist()))

    def middles(self) -> Array:
        """Where the player's middle is halfway through each second."""
        plays = plays_by_second(self.starts)
        begins = (np.arange(len(plays)) - self.starts[plays]) * TICKS_A_SECOND
        ticks = (begins + np.minimum(begins + TICKS_A_SECOND, self.ticks[plays])) // 2
        return _centres(self.log.route[starts_of(self.ticks + 1)[plays] + ticks])


def starts_of(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def plays_by_second(starts: Array) -> Array:
    return np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])


def rows_by_second(starts: Array) -> Array:
    """The row of features at the start of each second. The next row is at its end."""
    rows: Array = np.arange(starts[-1]) + plays_by_second(starts)
    return rows


def _centres(corners: Array) -> Array:
    return (corners + rules.PLAYER_SIZE / 2) / TILE


def new_log(ticks: int, stride: int = TICKS_A_SECOND, plays: int = 1) -> Log:
    features = np.empty((plays * (ticks // stride + 2), len(FEATURES)))
    rows = plays * (ticks + 1)
    return Log(np.empty((rows, 2), np.int32), np.empty(rows, np.uint8), features, stride)


def _finished(dungeon: Dungeon, log: Log, ticks: int, outcome: int) -> Play:
    route, features = log.route[: ticks + 1].copy(), log.features[: math.ceil(ticks / log.stride) + 1].copy()
    return Play(dungeon, rules.OUTCOMES[outcome], route, log.actions[:ticks].tobytes().decode(), features)


def replay(recording: Recording, stride: int = TICKS_A_SECOND) -> Play:
    """Play the keys again, and take the features every `stride` ticks."""
    require_playable(recording.dungeon)
    game, log = rules.new_game(recording.dungeon, recording.faces_right), new_log(recording.ticks, stride)
    _replay(game, log, recording.events)
    return _finished(recording.dungeon, log, game.player["tick"][0], game.player["outcome"][0])


@hot_kernel
def _replay(game: Game, log: Log, events: Array) -> None:
    event = 0
    while keep(game, log):
        while event < len(events) and events[event, 0] <= game.player[0].tick:
            rules.press(game, events[event, 1])
            event += 1
        act(game, log)


@inline_kernel
def keep(game: Game, log: Log) -> bool:
    """Log the present moment, and tell whether the play goes on."""
    player = game.player[0]
    goes_on: bool = player.outcome == rules.PLAYING and player.tick + 1 < len(log.actions)
    log.route[player.tick, 0], log.route[player.tick, 1] = player.x, player.y
    if player.tick % log.stride == 0 or not goes_on:
        _observe(game, log.features[(player.tick + log.stride - 1) // log.stride])
    return goes_on


@inline_kernel
def act(game: Game, log: Log) -> None:
    """Log the keys as they stand, and play a tick."""
    player = game.player[0]
    swings = min(game.swings[player.tick % len(game.swings), 0], 1)
    log.actions[player.tick] = _LETTERS[swings, player.move_y + 1, player.move_x + 1]
    rules.advance(game)


@hot_kernel
def _observe(game: Game, row: Array) -> None:
    """Fill in a row of FEATURES."""
    player, awake = game.player[0], 0
    for kind in (rules.ENEMIES, rules.HEARTS, rules.COINS):
        row[kind], row[3 + kind], row[6 + kind], row[9 + kind] = math.inf, 0, 0, 0
        row[12 + kind] = (player.tick - game.last_seen[kind]) // TICKS_A_SECOND
    for ghost in game.ghosts:
        if ghost.hp > 0:
            _count(row, rules.ENEMIES, ghost.x, ghost.y, ghost.width, ghost.height)
            awake += ghost.awake
    for item in game.items:
        if item.present:
            _count(
                row,
                item.kind,
                item.x - player.x + rules.CENTRE,
                item.y - player.y + rules.CENTRE,
                item.width,
                item.height,
            )
    row[15], row[16], row[17], row[18] = player.goal_distance, player.hp, player.coins, player.kills
    row[19], row[20], row[21], row[22] = player.damage_done, player.damage_taken, player.hearts, player.swings
    row[23], row[24] = player.ticks_moved, awake
    row[25] = rules.in_view(
        player.goal_x - player.x + rules.CENTRE, player.goal_y - player.y + rules.CENTRE, TILE, TILE
    )


@inline_kernel
def _count(row: Array, kind: int, screen_x: int, screen_y: int, width: int, height: int) -> None:
    if rules.in_view(screen_x, screen_y, width, height):
        distance = rules.length(screen_x - rules.CENTRE, screen_y - rules.CENTRE)
        row[kind] = min(row[kind], distance)
        row[3 + kind] += 1
        row[6 + kind] += 1
        row[9 + kind] += 10 / max(distance, 1)
