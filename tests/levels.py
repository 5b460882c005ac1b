"""Small levels, and a designer's game, that the studio's and the workbench's tests share."""

FLAT = """snakebird format 1
; Four steps to the exit.
..........
..........
..........
.>R...E...
.########.
~~~~~~~~~~
"""

GAME = """
class Stroll:
    suffix = ".stroll"
    tiles = {".": "path", "#": "hedge", "@": "walker", "*": "gate"}

    def start(self, level):
        return level.find("@")[0]

    def step(self, level, state, move):
        x, y = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}[move]
        to = (state[0] + x, state[1] + y)
        return to if level[to] not in ("#", "") else None

    def won(self, level, state):
        return level[state] == "*"
"""

HALL = (
    "xxxxxxxxxxxxxxxx\n" + "x..............x\n" + "x.p....m....0..x\n" + "x..............x\n" * 2 + "xxxxxxxxxxxxxxxx\n"
)
