"""Verdicts on generated platformer levels, against a search over a player's inputs."""

import numpy as np
import pytest

from tests.finishing.test_moves import sketch
from tests.finishing.twin import can_finish

# The twin must agree for some jump that is this much higher, lower, longer or shorter.
# A yes may also need a lower jump from a short press, to pass under a ledge.
MARGIN = 0.1


def generated(seed):
    """A walled room of ledges and pillars over a floor with holes, and a jump."""
    random, (height, width) = np.random.default_rng(seed), (9, 16)
    grid = np.full((height, width), " ")
    grid[0], grid[:, 0], grid[:, -1] = "#", "#", "#"
    grid[-1, 1:-1] = np.where(np.repeat(random.random(7) < 0.5, 2), "#", " ")
    for _ in range(random.integers(4, 10)):
        x, y, (wide, high) = random.integers(1, width - 1), random.integers(2, height - 1), random.integers(1, 4, 2)
        grid[y : y + (high if random.random() < 0.4 else 1), x : x + wide] = "#"
    ledges = np.argwhere((grid[:-1] == " ") & (grid[1:] == "#"))
    ledges = ledges[np.argsort(ledges[:, 1] + random.random(len(ledges)))]
    grid[*ledges[0]], grid[*ledges[-1]] = "S", "E"
    return ["".join(row) for row in grid], random.uniform(1.1, 3.4), random.uniform(2.2, 5)


def agrees(rows, height, distance, verdict):
    shares = (1, 1 + MARGIN, 1 - MARGIN)
    jumps = ((up * height, across * distance) for up in shares for across in shares)
    return any(can_finish(rows, *jump, (1, 0.8, 0.6) if verdict else (1,)) is verdict for jump in jumps)


@pytest.mark.parametrize("seed", range(40))
def test_the_verdict_is_the_twins(tmp_path, seed):
    rows, height, distance = generated(seed)
    verdict = sketch(tmp_path, *rows, view="side", jump_height=height, jump_distance=distance).end_is_reachable
    assert agrees(rows, height, distance, verdict), "\n".join(rows)
