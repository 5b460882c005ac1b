"""The parametric agent. It plays through the same keys as a person, and at a person's pace."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from levelscope.lenses.dungeon import game as rules
from levelscope.lenses.dungeon.game import Game
from levelscope.lenses.dungeon.planner import Planner, forget, is_frontier, look, new_planner, plan
from levelscope.lenses.dungeon.play import Log, Play, Plays, act, keep, new_log
from levelscope.lenses.dungeon.rng import hash_uniform, seed_of
from levelscope.lenses.dungeon.walkable import where_player_fits
from levelscope.model.dungeon import TILE, Dungeon
from levelscope.model.recording import TICKS_A_SECOND
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel
from levelscope.search.evolve import Gene
from levelscope.search.generations import Genome

TRAITS = (
    # How many tiles it will go out of its way for each thing. These and `outward` are the authors' six weights.
    Gene("goal_reach", 5, 120),
    Gene("ghost_reach", 0, 40),
    Gene("coin_reach", 0, 50),
    Gene("heart_reach", 0, 30),
    Gene("hurt_reach", 0, 60),  # Added for hearts, by the share of health that is missing.
    Gene("outward", -0.4, 0.6),  # Its liking for the unknown that lies far from the start.
    Gene("whim", 0, 16),  # Tiles by which a part of the map may seem farther than it is.
    # Pace. Times are in ticks, and gaps in pixels.
    Gene("first_wait", 10, 60),
    Gene("rests_a_second", 0.0, 0.6),
    Gene("rest_length", 3, 30),
    Gene("reaction", 2, 8),
    Gene("fight_gap", 0, 120),  # It turns on a ghost that is this near,
    Gene("stand_gap", 0, 40),  # walks at it until this near,
    Gene("swing_gap", 10, 90),  # and swings when this near,
    Gene("swing_every", 3, 12),  # this often. The quickest is under 7 swings a second.
)
MAX_SECONDS = 300  # The game has no time limit, but a persona gives up.

_MAX_TICKS = MAX_SECONDS * TICKS_A_SECOND
_TRAITS = rules.record_of("", " ".join(trait.name for trait in TRAITS))
_REPLAN_TICKS, _LAST_STEPS = 30, 24
_SLACK = 2 * TILE - rules.PLAYER_SIZE


@dataclass(frozen=True, eq=False)
class Persona:
    """A way of playing, fitted to a cluster of people."""

    name: str
    traits: Genome
    players: int = 0

    @cached_property
    def record(self) -> tuple[float, ...]:
        return tuple(self.traits[trait.name] for trait in TRAITS)


class Arena:
    """A playable dungeon, for any number of plays."""

    def __init__(self, dungeon: Dungeon) -> None:
        self.dungeon, self._fits = dungeon, where_player_fits(dungeon)

    def play(self, persona: Persona, seed: int) -> Play:
        return self.play_all([persona], seed).play(0, self.dungeon)

    def play_all(self, personas: Sequence[Persona], seed: int) -> Plays:
        lucks = np.array([seed_of(persona.name, seed) for persona in personas])
        traits = np.array([persona.record for persona in personas], _TRAITS)
        log, ends = new_log(_MAX_TICKS, plays=len(personas)), np.empty((2, len(personas)), np.int64)
        _play_all(rules.new_game(self.dungeon), new_planner(self._fits), traits, lucks, log, ends[0], ends[1])
        return Plays(log, ends[0], ends[1])


@hot_kernel
def _play_all(
    game: Game, planner: Planner, traits: Array, lucks: Array, log: Log, ticks: Array, outcomes: Array
) -> None:
    tick = row = 0
    for number in range(len(lucks)):
        rules.restart(game, False)
        forget(planner, lucks[number])
        own = Log(log.route[tick:], log.actions[tick : tick + _MAX_TICKS + 1], log.features[row:], log.stride)
        _play(game, planner, traits[number], own)
        ticks[number], outcomes[number] = game.player[0].tick, game.player[0].outcome
        tick, row = tick + ticks[number] + 1, row + (ticks[number] + log.stride - 1) // log.stride + 1


@inline_kernel
def _play(game: Game, planner: Planner, traits: Any, log: Log) -> None:
    player, state = game.player[0], planner.state[0]
    state.start_x, state.start_y = player.x, player.y
    state.rest_until = int(traits.first_wait * (0.5 + hash_uniform(state.luck, 0)))
    gap = np.inf
    while keep(game, log):
        look(planner, player)
        if player.tick % int(traits.reaction) == 0:
            gap = _aim(game, state)
        x, y = 0, 0
        if gap < traits.fight_gap:
            x, y = state.aim_x, state.aim_y
            if gap <= traits.stand_gap and x == player.facing_x and y == player.facing_y:
                x, y = 0, 0
            state.steps_left = 0
        elif not _rests(state, traits, player.tick):
            x, y = _follow(game, planner, traits)
        _hold(game, planner, x, y)
        if gap < traits.swing_gap and player.tick >= state.swing_at:
            rules.press(game, rules.HIT)
            state.swing_at = player.tick + int(
                traits.swing_every * (1 + 0.5 * hash_uniform(state.luck, 3 * player.tick))
            )
        act(game, log)


@inline_kernel
def _aim(game: Game, state: Any) -> float:
    """Turn the aim to the nearest ghost that is awake, and give the gap to it."""
    nearest = np.inf
    for ghost in game.ghosts:
        if ghost.awake and ghost.hp > 0:
            x = ghost.x + ghost.width / 2 - rules.CENTRE - rules.PLAYER_SIZE / 2
            y = ghost.y + ghost.height / 2 - rules.CENTRE - rules.PLAYER_SIZE / 2
            beyond_x, beyond_y = (
                abs(x) - (ghost.width + rules.PLAYER_SIZE) / 2,
                abs(y) - (ghost.height + rules.PLAYER_SIZE) / 2,
            )
            gap = rules.length(max(beyond_x, 0.0), max(beyond_y, 0.0))
            if gap < nearest:
                nearest, sideways = gap, beyond_x > beyond_y
                # A straight swing hits if the ghost lies across the player's middle.
                state.aim_x = np.sign(x) * (sideways | (abs(x) > ghost.width / 2))
                state.aim_y = np.sign(y) * ((not sideways) | (abs(y) > ghost.height / 2))
    return nearest


@inline_kernel
def _rests(state: Any, traits: Any, tick: int) -> bool:
    if tick >= state.rest_until and hash_uniform(state.luck, 3 * tick + 1) < traits.rests_a_second / TICKS_A_SECOND:
        state.rest_until = tick + int(2 * traits.rest_length * hash_uniform(state.luck, 3 * tick + 2))
    return bool(tick < state.rest_until)


@inline_kernel
def _follow(game: Game, planner: Planner, traits: Any) -> tuple[int, int]:
    """The way to the next place of the path."""
    player, state = game.player[0], planner.state[0]
    for _ in range(3):
        # Close to a frontier, it goes on until it has seen past it.
        committed = state.frontier >= 0 and is_frontier(planner, state.frontier) and state.steps_left < _LAST_STEPS
        if state.steps_left == 0 or (player.tick >= state.replan_at and not committed):
            plan(game, planner, traits)
            state.replan_at = player.tick + _REPLAN_TICKS
        place = planner.path[state.steps_left - 1]
        x, y = (place % planner.width - 1) * TILE - player.x, (place // planner.width - 1) * TILE - player.y
        way_x, way_y = int(x > 0) - int(x < -_SLACK), int(y > 0) - int(y < -_SLACK)
        if way_x or way_y:
            return way_x, way_y
        state.steps_left -= 1
    return 0, 0


@inline_kernel
def _hold(game: Game, planner: Planner, x: int, y: int) -> None:
    """Press and release keys so as to move this way, though never off the map."""
    player = game.player[0]
    right, bottom = (
        (planner.width - 1) * TILE - rules.PLAYER_SIZE,
        (len(planner.known) // planner.width - 1) * TILE - rules.PLAYER_SIZE,
    )
    x, y = x * (0 <= player.x + x <= right), y * (0 <= player.y + y <= bottom)
    for key, wanted in ((rules.UP, y < 0), (rules.DOWN, y > 0), (rules.LEFT, x < 0), (rules.RIGHT, x > 0)):
        if wanted != bool(player.held >> key & 1):
            rules.press(game, key if wanted else key + rules.RELEASED)
