"""An example for `levelscope breed`: a park whose sights can be bunched by the way, or spread about."""

import math

from levelscope import Scene

SIDE = 200

# Whole numbers give whole numbers.
GENES = {"towers": (2, 8), "spread": (0.05, 0.45), "turn": (0.0, 1.0), "squash": (0.1, 1.0), "shrines": (0, 5)}


def generate(towers: int, spread: float, turn: float, squash: float, shrines: int) -> Scene:
    park = Scene(SIDE, SIDE, start=(6, SIDE / 2), end=(SIDE - 6, SIDE / 2), name="park")

    def on_ring(share: float, radius: float) -> tuple[float, float]:
        angle = 2 * math.pi * (share + turn)
        return SIDE * (0.5 + radius * math.cos(angle)), SIDE * (0.5 + squash * radius * math.sin(angle))

    for number in range(towers):
        park.add(f"Tower {number + 1}", on_ring(number / towers, spread), (5, 24, 5), tags="landmark")
    for number in range(shrines):
        park.add(
            f"Shrine {number + 1}", on_ring((number + 0.5) / shrines, spread / 2), (3, 4, 3), tags="narrative stage"
        )
    return park
