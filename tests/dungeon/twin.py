"""The game's rules, plainly and slowly."""

import math

SWINGS = {
    (0, -1): (12, -15, 6, 15),
    (0, 1): (12, 30, 6, 15),
    (-1, 0): (-15, 12, 15, 6),
    (1, 0): (30, 12, 15, 6),
    (-1, -1): (-8, -8, 14, 14),
    (1, -1): (22, -8, 14, 14),
    (-1, 1): (-8, 22, 14, 14),
    (1, 1): (22, 22, 14, 14),
}


def overlap(a, b):
    return a[0] < b[0] + b[2] and b[0] < a[0] + a[2] and a[1] < b[1] + b[3] and b[1] < a[1] + a[3]


class Ghost:
    def __init__(self, x, y):
        self.q, self.corner, self.hp, self.size = [x, y], (x, y), 50, (34, 36)

    def drift(self, amount, distance):
        self.q = [part + amount * ((285 - part) / distance) for part in self.q]
        self.corner = tuple(map(int, self.q))

    def touches(self, x, y, width, height):
        return overlap((*self.corner, *self.size), (285 + x, 285 + y, width, height))


def play(text, keys_by_tick):
    """Yields x, y, hp, coins, kills and the ghosts' corners after each tick."""

    def places(letter):
        return [(20 * x, 20 * y) for y, row in enumerate(text.split()) for x, it in enumerate(row) if it == letter]

    walls, ((x, y),), (goal,) = [(*at, 20, 20) for at in places("x")], places("p"), places("0")
    coins, hearts = [(a + 4, b, 12, 20) for a, b in places("m")], [(a + 5, b + 5, 20, 20) for a, b in places("r")]
    ghosts = [Ghost(a - x + 285, b - y + 285) for a, b in places("f")]
    held, swings, facing, hp, taken, kills = [], [], (1, 0), 100, 0, 0
    for keys in keys_by_tick:
        for key in keys:
            if key == "hit":
                swings.append([facing, 3])
            else:
                held = [way for way in held if way != key[0]] + [key[0]] * (key[1] == "+")
        move = tuple(next((axis[way] for way in held[::-1] if way in axis), 0) for axis in AXES)
        dx = 0 if any(overlap((x + 5 * move[0], y, 30, 30), wall) for wall in walls) else 5 * move[0]
        dy = 0 if any(overlap((x + dx, y + 5 * move[1], 30, 30), wall) for wall in walls) else 5 * move[1]
        x, y = x + dx, y + dy
        for item in [item for item in coins + hearts if overlap(item, (x, y, 30, 30))]:
            taken, hp = (taken + 1, hp) if item in coins else (taken, min(hp + 10, 100))
            (coins if item in coins else hearts).remove(item)
        for ghost in list(ghosts):
            distance = max(math.sqrt(sum((part - 285) ** 2 for part in ghost.corner)), 1)
            ghost.q, ghost.size = [ghost.q[0] - dx, ghost.q[1] - dy], (26, 47) if distance <= 200 else (34, 36)
            ghost.drift(distance <= 200, distance)
            if ghost.touches(0, 0, 30, 30):
                ghost.drift(-8, distance)
                hp -= 5
            for way, _ in swings:
                if ghost.touches(*SWINGS[way]):
                    ghost.drift(-20, distance)
                    ghost.hp -= 10
            if ghost.hp <= 0:
                ghosts.remove(ghost)
                kills += 1
        swings = [[way, life - 1] for way, life in swings if life > 1]
        yield x, y, hp, taken, kills, [[ghost.corner[0] - 285 + x, ghost.corner[1] - 285 + y] for ghost in ghosts]
        if hp <= 0 or overlap((*goal, 20, 20), (x, y, 30, 30)):
            return
        facing = move if any(move) else facing


AXES = ({"L": -1, "R": 1}, {"U": -1, "D": 1})
