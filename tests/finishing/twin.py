"""A plain platformer, searched over a player's inputs tick by tick. Lengths are in tiles, and y runs down."""

import math
from collections import deque

WIDTH, HEIGHT, STRIDE = 0.6, 0.9, 0.1  # The stride is what the player runs in a tick.
_SLACK = 1e-6


def can_finish(rows, jump_height, jump_distance, efforts=(1,)):
    """# is a wall, S the start and E the exit. Each tick the player goes left, right or neither, and may jump.

    `efforts` are the shares of the full speed with which a jump may begin.
    """
    places = {letter: (x, y) for y, row in enumerate(rows) for x, letter in enumerate(row)}
    walls = {(x, y) for y, row in enumerate(rows) for x, letter in enumerate(row) if letter == "#"}
    rising_ticks = (jump_distance - WIDTH) / STRIDE / 2
    gravity = 2 * jump_height / rising_ticks**2

    def tiles(x, feet):
        columns = {math.floor(x * STRIDE + side * (WIDTH / 2 - _SLACK)) for side in (-1, 1)}
        return {(column, math.floor(y)) for column in columns for y in (feet - _SLACK, feet - HEIGHT + _SLACK)}

    first = (round((places["S"][0] + 0.5) / STRIDE), places["S"][1] + 1.0, 0.0, False)
    waiting, seen = deque([first]), {first}
    while waiting:
        x, feet, speed, is_standing = waiting.popleft()
        if places["E"] in tiles(x, feet):
            return True
        for start_speed in (speed, *(-share * gravity * rising_ticks for share in efforts if is_standing)):
            for to_x in (x - 1, x, x + 1):
                to_feet, to_speed, lands = feet + start_speed + gravity / 2, min(start_speed + gravity, 0.8), False
                if walls & tiles(to_x, feet):  # A slot that is passed within the tick can still be entered.
                    sill = math.floor(max(feet, to_feet))
                    if sill < min(feet, to_feet) or walls & (tiles(to_x, sill) | tiles(x, sill)):
                        continue
                    to_feet, lands = sill, bool(walls & tiles(to_x, sill + 0.5))
                    to_speed = 0.0 if lands else to_speed
                elif walls & tiles(to_x, to_feet):
                    lands = to_feet > feet
                    to_feet, to_speed = math.floor(to_feet) if lands else math.ceil(to_feet - HEIGHT) + HEIGHT, 0.0
                key = (to_x, round(to_feet, 2), round(to_speed, 3), lands)
                if key not in seen and to_feet < len(rows) + 1:
                    seen.add(key)
                    waiting.append((to_x, to_feet, to_speed, lands))
    return False
