"""The definitions, written plainly: every ray is walked cell by cell."""

from functools import cache

import numpy as np

from levelscope.model.kinds import AIR

SIDES = [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]


@cache
def rays(radius):
    """Each ray as the list of offsets that it visits."""
    cube = np.indices((2 * radius + 1,) * 3).reshape(3, -1).T - radius
    ball = cube[(cube**2).sum(axis=1) <= radius**2]
    outside = [((ball + side) ** 2).sum(axis=1) > radius**2 for side in [*SIDES, (0, 1, 0), (0, -1, 0)]]
    paths = []
    for end in ball[np.any(outside, axis=0)]:
        length = abs(end).max()
        steps = np.arange(1, length + 1)[:, None]
        paths.append((np.sign(end) * ((2 * steps * abs(end) + length) // (2 * length))).tolist())
    return paths


class Twin:
    def __init__(self, kinds, height=2, climb=1, drop=10_000):
        """`kinds` maps cells to their Kind."""
        self.kinds, self.height, self.climb, self.drop = kinds, height, climb, drop
        self.bottom = min(y for _, y, _ in kinds)
        above = [(x, y + height, z) for (x, y, z), kind in kinds.items() if kind.standable]
        self.headspaces = {cell for cell in above if self.fits(*cell)}

    def at(self, *cell):
        return self.kinds.get(cell, AIR)

    def fits(self, x, y, z):
        return all(self.at(x, y - down, z).passable for down in range(self.height))

    def moves(self, x, y, z):
        for to_x, to_z in [(x + dx, z + dz) for dx, _, dz in SIDES]:
            if self.fits(to_x, y, to_z):
                head = y
                while head >= self.bottom and self.at(to_x, head - self.height, to_z).passable:
                    head -= 1
                if y - head <= self.drop and self.at(to_x, head - self.height, to_z).standable:
                    yield to_x, head, to_z
                continue
            for head in range(y + 1, y + self.climb + 1):
                if not self.at(x, head, z).passable:
                    break
                if (to_x, head, to_z) in self.headspaces:
                    yield to_x, head, to_z
                    break

    def isovist(self, eye, radius, steps):
        """The sets H, P and R, and the metrics."""
        heads, ends = {eye}, []
        for ray in rays(radius):
            for dx, dy, dz in ray:
                cell = (eye[0] + dx, eye[1] + dy, eye[2] + dz)
                if cell in self.headspaces:
                    heads.add(cell)
                if not self.at(*cell).transparent:
                    break
            ends.append(cell)
        reached = {eye}
        for _ in range(steps):
            reached |= {to for cell in reached for to in self.moves(*cell)}
        perimeter = set(ends)
        walls = {cell for cell in perimeter if not self.at(*cell).transparent}
        radials = np.linalg.norm(np.subtract(ends, eye), axis=1)
        metrics = {
            "area": len(heads),
            "perimeter": len(perimeter),
            "real_perimeter": len(walls),
            "diversity": len({self.at(*cell).name for cell in perimeter}),
            "mean_radial": radials.mean(),
            "var_radial": radials.var(),
            "vista": radials.max(),
            "drift": np.linalg.norm(np.subtract(ends, eye).mean(axis=0)),
            "roundness": len(heads) / len(perimeter),
            "openness": len(heads) / len(walls) if walls else None,
            "reachability": len(reached),
            "occlusivity": len(reached & heads) / len(reached),
            "clutter": sum((x, y - self.height, z) in perimeter for x, y, z in heads) / len(heads),
        }
        return heads, perimeter, reached, metrics
