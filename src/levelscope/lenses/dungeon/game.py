"""The rules of the study's game. Personas, replays and live play all go through `press` and `advance`.

Positions are the top-left corners of boxes, in pixels; x grows right and y down.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from levelscope.model.dungeon import COIN, GHOST, GOAL, HEART, START, TILE, WALL, Dungeon
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel

PLAYER_SIZE, SPEED, FULL_HP = 30, 5, 100
VIEW, CENTRE = 600, 285  # The screen's side, and where the player's corner stays on it.
WAKING_DISTANCE, GHOST_HP = 200, 50
AWAKE_BOX, ASLEEP_BOX = (26, 47), (34, 36)
SWING_TICKS = 3
PLAYING, WON, DIED = range(3)
OUTCOMES = ("unfinished", "won", "died")
UP, DOWN, LEFT, RIGHT, RELEASED, HIT = 0, 1, 2, 3, 4, 8  # As in `model.recording.KEYS`.
ENEMIES, HEARTS, COINS = range(3)  # The order of the features.

# [facing y + 1, facing x + 1]: a swing's offset from the player's corner, and its size.
SWING_BOXES = np.array(
    [
        [(-8, -8, 14, 14), (12, -15, 6, 15), (22, -8, 14, 14)],
        [(-15, 12, 15, 6), (0, 0, 0, 0), (30, 12, 15, 6)],
        [(-8, 22, 14, 14), (12, 30, 6, 15), (22, 22, 14, 14)],
    ]
)
_HEART_BOX, _COIN_BOX = (5, 5, 20, 20), (4, 0, 12, 20)  # The offset in the tile, and the size.


def record_of(whole: str, real: str = "") -> np.dtype[Any]:
    """A record with these named whole numbers and reals, which kernels read as attributes."""
    return np.dtype([(name, "i8") for name in whole.split()] + [(name, "f8") for name in real.split()])


_PLAYER = record_of(
    "tick outcome x y move_x move_y facing_x facing_y held hp goal_x goal_y"
    " coins kills damage_done damage_taken hearts swings ticks_moved",
    "goal_distance",
)
# A ghost lives on the screen, as in the original, whose rounding depends on it. `x` and `y` are its box.
_GHOST = record_of("x y width height hp awake seen", "exact_x exact_y")
_ITEM = record_of("kind x y width height present seen")


class Game(NamedTuple):
    tiles: Array  # [row, column] letters
    player: Array  # [1]
    ghosts: Array
    items: Array
    swings: Array  # [3, 3] by the tick it began on, modulo 3: how many there are, and their facing x and y
    last_seen: Array  # [3] the tick at which each kind was last in view


def new_game(dungeon: Dungeon, faces_right: bool = False) -> Game:
    """The game before its first tick. The dungeon has one start and one goal."""
    tiles = np.array(dungeon.tiles, np.uint8, order="C")
    ghosts, hearts, coins = map(tiles.tobytes().count, (GHOST, HEART, COIN))
    things = np.zeros(1, _PLAYER), np.zeros(ghosts, _GHOST), np.zeros(hearts + coins, _ITEM)
    game = Game(tiles, *things, np.zeros((SWING_TICKS, 3), np.int64), np.zeros(3, np.int64))
    restart(game, faces_right)
    return game


@hot_kernel
def restart(game: Game, faces_right: bool) -> None:
    """Put everything where the map has it."""
    player, ghosts, items = game.player[0], 0, 0
    player.tick = player.outcome = player.move_x = player.move_y = player.held = player.ticks_moved = 0
    player.coins = player.kills = player.damage_done = player.damage_taken = player.hearts = player.swings = 0
    player.facing_x, player.facing_y = (1, 0) if faces_right else (0, -1)
    player.hp, player.goal_distance = FULL_HP, math.inf
    game.swings[:], game.last_seen[:] = 0, 0
    for row in range(len(game.tiles)):
        for column, letter in enumerate(game.tiles[row]):
            x, y = column * TILE, row * TILE
            if letter == START:
                player.x, player.y = x, y
            elif letter == GOAL:
                player.goal_x, player.goal_y = x, y
            elif letter == GHOST:
                game.ghosts[ghosts].x, game.ghosts[ghosts].y = x, y
                ghosts += 1
            elif letter in (HEART, COIN):
                item, box = game.items[items], _HEART_BOX if letter == HEART else _COIN_BOX
                item.x, item.y, item.width, item.height = x + box[0], y + box[1], box[2], box[3]
                item.kind, item.present, item.seen = HEARTS if letter == HEART else COINS, 1, 0
                items += 1
    for ghost in game.ghosts:
        ghost.exact_x = ghost.x = ghost.x - player.x + CENTRE
        ghost.exact_y = ghost.y = ghost.y - player.y + CENTRE
        ghost.width, ghost.height = ASLEEP_BOX
        ghost.hp, ghost.awake, ghost.seen = GHOST_HP, 0, 0


@hot_kernel
def press(game: Game, key: int) -> None:
    """Take one key event. It acts on the next tick."""
    player = game.player[0]
    if key == HIT:
        swing = game.swings[player.tick % SWING_TICKS]
        swing[0], swing[1], swing[2] = swing[0] + 1, player.facing_x, player.facing_y
        player.swings += 1
        return
    direction = key % RELEASED
    way = 1 if direction & 1 else -1
    if key < RELEASED:
        player.held |= 1 << direction
    else:
        player.held &= ~(1 << direction)
        way = -way if player.held & (1 << (direction ^ 1)) else 0
    if direction < LEFT:
        player.move_y = way
    else:
        player.move_x = way


@hot_kernel
def advance(game: Game) -> None:
    """Play one tick."""
    player = game.player[0]
    player.tick += 1
    moved_x, moved_y = _walk(game.tiles, player)
    _collect(game, player)
    for ghost in game.ghosts:
        if ghost.hp > 0:
            _haunt(game, player, ghost, moved_x, moved_y)
    game.swings[player.tick % SWING_TICKS, 0] = 0
    goal_x, goal_y = player.goal_x - player.x, player.goal_y - player.y
    if in_view(goal_x + CENTRE, goal_y + CENTRE, TILE, TILE):
        player.goal_distance = length(goal_x, goal_y)
    if player.hp <= 0:
        player.outcome = DIED
    elif _touches_player(goal_x, goal_y, TILE, TILE):
        player.outcome = WON
    if player.move_x or player.move_y:
        player.facing_x, player.facing_y = player.move_x, player.move_y


@inline_kernel
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inline_kernel
def in_view(screen_x: int, screen_y: int, width: int, height: int) -> bool:
    return -width <= screen_x <= VIEW and -height <= screen_y <= VIEW


@inline_kernel
def _touches_player(x: int, y: int, width: int, height: int) -> bool:
    """For a box placed from the player's corner."""
    return -width < x < PLAYER_SIZE and -height < y < PLAYER_SIZE


@inline_kernel
def _hits_wall(tiles: Array, x: int, y: int) -> bool:
    for row in range(max(y // TILE, 0), min((y + PLAYER_SIZE - 1) // TILE + 1, tiles.shape[0])):
        for column in range(max(x // TILE, 0), min((x + PLAYER_SIZE - 1) // TILE + 1, tiles.shape[1])):
            if tiles[row, column] == WALL:
                return True
    return False


@inline_kernel
def _walk(tiles: Array, player: Any) -> tuple[int, int]:
    x, y = SPEED * player.move_x, SPEED * player.move_y
    if x and _hits_wall(tiles, player.x + x, player.y):
        x = 0
    if y and _hits_wall(tiles, player.x + x, player.y + y):
        y = 0
    player.x += x
    player.y += y
    player.ticks_moved += x != 0 or y != 0
    return x, y


@inline_kernel
def _collect(game: Game, player: Any) -> None:
    for item in game.items:
        x, y = item.x - player.x, item.y - player.y
        if not (item.present and in_view(x + CENTRE, y + CENTRE, item.width, item.height)):
            continue
        item.seen = 1
        if not _touches_player(x, y, item.width, item.height):
            game.last_seen[item.kind] = player.tick
            continue
        item.present = 0
        if item.kind == COINS:
            player.coins += 1
        else:
            player.hearts += 1
            player.hp = min(player.hp + 10, FULL_HP)


@inline_kernel
def _haunt(game: Game, player: Any, ghost: Any, moved_x: int, moved_y: int) -> None:
    squared = (ghost.x - CENTRE) ** 2 + (ghost.y - CENTRE) ** 2
    ghost.exact_x -= moved_x
    ghost.exact_y -= moved_y
    ghost.awake = squared <= WAKING_DISTANCE**2
    ghost.width, ghost.height = AWAKE_BOX if ghost.awake else ASLEEP_BOX
    if ghost.awake:
        _attack(game, player, ghost, math.sqrt(max(squared, 1)))
    else:
        ghost.x, ghost.y = int(ghost.exact_x), int(ghost.exact_y)
    if ghost.hp <= 0:
        player.kills += 1
    elif in_view(ghost.x, ghost.y, ghost.width, ghost.height):
        ghost.seen = 1
        game.last_seen[ENEMIES] = player.tick


@inline_kernel
def _attack(game: Game, player: Any, ghost: Any, distance: float) -> None:
    _drift(ghost, 1, distance)
    if _touches_player(ghost.x - CENTRE, ghost.y - CENTRE, ghost.width, ghost.height):
        _drift(ghost, -8, distance)
        player.hp -= 5
        player.damage_taken += 5
    for age in range(SWING_TICKS):
        swing = game.swings[(player.tick + age) % SWING_TICKS]  # The oldest comes first.
        box = SWING_BOXES[swing[2] + 1, swing[1] + 1]
        for _ in range(swing[0]):
            x, y = ghost.x - CENTRE - box[0], ghost.y - CENTRE - box[1]
            if -ghost.width < x < box[2] and -ghost.height < y < box[3]:
                ghost.hp -= 10
                player.damage_done += 10
                _drift(ghost, -20, distance)


@inline_kernel
def _drift(ghost: Any, toward_player: int, distance: float) -> None:
    ghost.exact_x += toward_player * ((CENTRE - ghost.exact_x) / distance)
    ghost.exact_y += toward_player * ((CENTRE - ghost.exact_y) / distance)
    ghost.x, ghost.y = int(ghost.exact_x), int(ghost.exact_y)
