"""What is kept of a play, be it a person's or a persona's: its route, its actions and its features."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from levelscope.lenses.dungeon.footing import require_playable
from levelscope.lenses.dungeon.game import (
    CENTRE,
    COINS,
    ENEMIES,
    HEARTS,
    HIT,
    OUTCOMES,
    PLAYER_SIZE,
    PLAYING,
    RELEASED,
    Game,
    advance,
    in_view,
    length,
    new_game,
    press,
)
from levelscope.model.dungeon import TILE, Dungeon
from levelscope.model.recording import TICKS_A_SECOND, Recording, event_array
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel, inline_kernel

_KINDS = ("enemy", "health", "coin")
STUDY_FEATURES = (
    *(f"{measure}_{kind}" for measure in ("dist", "n", "value", "prox", "since") for kind in _KINDS),
    *("dist_goal", "hp", "coins", "kills", "damage_done"),
)
FEATURES = (*STUDY_FEATURES, "damage_taken", "hearts", "swings", "ticks_moved", "n_awake")

# [swings, move y + 1, move x + 1]: the authors' letter for a tick's action.
_LETTERS = np.frombuffer(b"gcheafidj" + b"okpmbnqlr", np.uint8).reshape(2, 3, 3)


class Log(NamedTuple):
    route: Array  # [ticks + 1, 2] x, y
    actions: Array  # [ticks] uint8 letters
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
        return (self.route + PLAYER_SIZE / 2) / TILE

    def total(self, feature: str) -> int:
        return int(self.features[-1, FEATURES.index(feature)])

    def recording(self, player: str) -> Recording:
        """Keys that give this play again, provided that it had at most one swing a tick."""
        events, held = [], set[int]()
        for tick, letter in enumerate(self.actions.encode()):
            swings, y, x = np.argwhere(letter == _LETTERS)[0].tolist()
            wanted = {key for key, on in enumerate((y == 0, y == 2, x == 0, x == 2)) if on}
            keys = [*(key + RELEASED for key in sorted(held - wanted)), *sorted(wanted - held), *[HIT] * swings]
            events += [(tick, key) for key in keys]
            held = wanted
        return Recording(self.dungeon, self.ticks, event_array(events), player=player)


def new_log(ticks: int, stride: int = TICKS_A_SECOND) -> Log:
    features = np.empty((ticks // stride + 2, len(FEATURES)))
    return Log(np.empty((ticks + 1, 2), np.int32), np.empty(ticks, np.uint8), features, stride)


def finished_play(dungeon: Dungeon, game: Game, log: Log) -> Play:
    ticks, outcome = int(game.player["tick"][0]), OUTCOMES[game.player["outcome"][0]]
    features = log.features[: math.ceil(ticks / log.stride) + 1].copy()
    return Play(dungeon, outcome, log.route[: ticks + 1].copy(), log.actions[:ticks].tobytes().decode(), features)


def replay(recording: Recording, stride: int = TICKS_A_SECOND) -> Play:
    """Play the keys again, and take the features every `stride` ticks."""
    require_playable(recording.dungeon)
    game, log = new_game(recording.dungeon, recording.faces_right), new_log(recording.ticks, stride)
    _replay(game, log, recording.events)
    return finished_play(recording.dungeon, game, log)


@hot_kernel
def _replay(game: Game, log: Log, events: Array) -> None:
    event = 0
    while keep(game, log):
        while event < len(events) and events[event, 0] <= game.player[0].tick:
            press(game, events[event, 1])
            event += 1
        act(game, log)


@inline_kernel
def keep(game: Game, log: Log) -> bool:
    """Log the present moment, and tell whether the play goes on."""
    player = game.player[0]
    goes_on: bool = player.outcome == PLAYING and player.tick < len(log.actions)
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
    advance(game)


@hot_kernel
def _observe(game: Game, row: Array) -> None:
    """Fill in a row of FEATURES."""
    player, awake = game.player[0], 0
    for kind in (ENEMIES, HEARTS, COINS):
        row[kind], row[3 + kind], row[6 + kind], row[9 + kind] = math.inf, 0, 0, 0
        row[12 + kind] = (player.tick - game.last_seen[kind]) // TICKS_A_SECOND
    for ghost in game.ghosts:
        if ghost.hp > 0:
            _count(row, ENEMIES, ghost.x, ghost.y, ghost.width, ghost.height)
            awake += ghost.awake
    for item in game.items:
        if item.present:
            _count(row, item.kind, item.x - player.x + CENTRE, item.y - player.y + CENTRE, item.width, item.height)
    row[15], row[16], row[17], row[18] = player.goal_distance, player.hp, player.coins, player.kills
    row[19], row[20], row[21], row[22] = player.damage_done, player.damage_taken, player.hearts, player.swings
    row[23], row[24] = player.ticks_moved, awake


@inline_kernel
def _count(row: Array, kind: int, screen_x: int, screen_y: int, width: int, height: int) -> None:
    if in_view(screen_x, screen_y, width, height):
        distance = length(screen_x - CENTRE, screen_y - CENTRE)
        row[kind] = min(row[kind], distance)
        row[3 + kind] += 1
        row[6 + kind] += 1
        row[9 + kind] += 10 / max(distance, 1)
