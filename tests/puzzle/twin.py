"""Snakebird and Sokoban, written plainly from their rules. Nothing here is shared with the product."""

from collections import Counter

STEPS = {"down": (0, 1), "up": (0, -1), "left": (-1, 0), "right": (1, 0)}
COLOURS = {"R": "red", "G": "green", "B": "blue", "Y": "yellow"}


def shifted(cells, step):
    return tuple((x + step[0], y + step[1]) for x, y in cells)


class Snakebird:
    """A state is the bodies still in play, as sorted (label, cells), and the uneaten fruit."""

    def __init__(self, level, forbid=()):
        self.tiles = {(x, y): tile for y, row in enumerate(level.rows) for x, tile in enumerate(row)}
        self.exit = self.cells_of("E")[0]
        self.teleporters = self.cells_of("O")
        self.forbid = forbid
        snakes = sorted(level.snakes, key=lambda label: level.snakes[label][0][::-1])
        self.moves = [(snake, direction) for snake in snakes for direction in STEPS]
        self.start = tuple(sorted({**level.snakes, **level.blocks}.items())), frozenset(self.cells_of("F"))

    def cells_of(self, kind):
        return [cell for cell, tile in self.tiles.items() if tile == kind]

    def name(self, move):
        return f"{COLOURS[move[0]]} {move[1]}" if len(self.moves) > 4 else move[1]

    def won(self, state):
        return not any(label in COLOURS for label, _ in state[0])

    def heads(self, state):
        return {label: cells[0] for label, cells in state[0] if label in COLOURS}

    def is_solid(self, cell, fruit):
        return self.tiles.get(cell, "#") in "#X~" or cell in fruit

    def step(self, state, move):
        (snake, direction), before, fruit = move, dict(state[0]), state[1]
        if snake not in before:
            return None
        bodies, step = dict(before), STEPS[direction]
        (target,) = shifted(before[snake][:1], step)
        if self.is_solid(target, ()) or target in before[snake]:
            return None
        kept = before[snake] if target in fruit else before[snake][:-1]
        pushed, ahead = set(), {target}
        while met := {label for label, cells in before.items() if ahead & set(cells)} - pushed - {snake}:
            pushed |= met
            ahead = {cell for label in pushed for cell in shifted(before[label], step)}
            if "pushing" in self.forbid or any(self.is_solid(cell, fruit) or cell in kept for cell in ahead):
                return None
        bodies |= {label: shifted(before[label], step) for label in pushed} | {snake: (target, *kept)}
        return self.resolve(before, bodies, fruit - {target})

    def resolve(self, before, bodies, fruit):
        history = set()
        while True:
            if not fruit:
                bodies = {
                    label: cells for label, cells in bodies.items() if label not in COLOURS or cells[0] != self.exit
                }
            state = tuple(sorted(bodies.items())), fruit
            if self.won(state):
                return state
            if (moment := (state, tuple(sorted(before.items())))) in history:
                return None
            history.add(moment)
            if arrived := self.teleported(before, bodies, fruit):
                if "teleporters" in self.forbid:
                    return None
                before = bodies = bodies | arrived
                continue
            held = self.held(bodies, fruit)
            if "standing-on-fruit" in self.forbid and (held - self.held(bodies, ())) & set(COLOURS):
                return None
            if held == set(bodies):
                return state
            before = bodies
            bodies = {label: cells if label in held else shifted(cells, (0, 1)) for label, cells in bodies.items()}
            hurt = {label for label, cells in bodies.items() if any(self.tiles[cell] in "X~" for cell in cells)}
            if hurt & set(COLOURS):
                return None
            bodies = {label: cells for label, cells in bodies.items() if label not in hurt}

    def teleported(self, before, bodies, fruit):
        entered = [(label, end) for end in self.teleporters for label in bodies if end in bodies[label]]
        entered = [(label, end) for label, end in entered if end not in before[label]]
        if len(entered) != 1:
            return None
        label, end = entered[0]
        (far,) = set(self.teleporters) - {end}
        cells = shifted(bodies[label], (far[0] - end[0], far[1] - end[1]))
        others = {cell for other in bodies if other != label for cell in bodies[other]}
        return None if any(self.is_solid(cell, fruit) or cell in others for cell in cells) else {label: cells}

    def held(self, bodies, fruit):
        held = set()
        for _ in bodies:
            under_foot = {cell for label in held for cell in bodies[label]} | set(fruit)
            for label, cells in bodies.items():
                firm = "#" if label in COLOURS else "#X"
                if any(cell in under_foot or self.tiles[cell] in firm for cell in shifted(cells, (0, 1))):
                    held.add(label)
        return held


class Sokoban:
    def __init__(self, level):
        tiles = {(x, y): tile for y, row in enumerate(level.rows) for x, tile in enumerate(row)}
        self.floor, self.goals, boxes, (player,) = (
            frozenset(cell for cell in tiles if tiles[cell] in kinds) for kinds in (" .$*@+", ".*+", "$*", "@+")
        )
        self.start = player, boxes
        self.moves = [("player", direction) for direction in STEPS]

    def name(self, move):
        return move[1]

    def won(self, state):
        return state[1] == self.goals

    def heads(self, state):
        return {"player": state[0]}

    def step(self, state, move):
        player, boxes = state
        (target,) = shifted([player], STEPS[move[1]])
        (beyond,) = shifted([target], STEPS[move[1]])
        if target not in boxes:
            return (target, boxes) if target in self.floor else None
        return (target, boxes - {target} | {beyond}) if beyond in self.floor - boxes else None


def solve(game, max_states=4000):
    """The first shortest solution's moves and the number of shortest ones; (None, 0) with none; None if too big."""
    layer, seen = {game.start: ([], 1)}, {game.start}
    while layer:
        if wins := [way for state, way in layer.items() if game.won(state)]:
            return wins[0][0], sum(count for _, count in wins)
        following = {}
        for state, (moves, count) in layer.items():
            for move in game.moves:
                child = game.step(state, move)
                if child is not None and child not in seen:
                    first, others = following.get(child, ([*moves, move], 0))
                    following[child] = first, others + count
        seen |= following.keys()
        layer = following
        if len(seen) > max_states:
            return None
    return None, 0


def density(game, moves):
    state = game.start
    visits = Counter(game.heads(state).items())
    for move in moves:
        before, state = game.heads(state), game.step(state, move)
        visits.update((who, at) for who, at in game.heads(state).items() if who == move[0] or at != before[who])
    return max(visits.values())


def wins(game, names):
    """Whether these named moves win, with the last of them."""
    by_name, state = {game.name(move): move for move in game.moves}, game.start
    for name in names:
        if game.won(state) or (state := game.step(state, by_name[str(name)])) is None:
            return False
    return game.won(state)
