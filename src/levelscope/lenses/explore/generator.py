"""Pairs of 350 x 350 levels: one laid out on Totten's principles, and one with the same objects bunched to one side."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from levelscope.formats.readers.scene import Scene
from levelscope.lenses.explore.rules import PAPER_SIDE as SIDE
from levelscope.model.objects import FRAMER, LANDMARK, MEDITATIVE_SPACE, NARRATIVE_STAGE, PATH
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import require_range

MAX_OBJECTS = 20_000
_EDGE = 8
_STRIP = 70  # The width of the side that a bunched level fills.
# A type's shape, and its least and greatest width and height.
_TYPES = {
    "Tower": ("cylinder", (8, 14), (30, 60)),
    "Temple": ("box", (14, 22), (16, 28)),
    "Peak": ("cone", (18, 28), (25, 45)),
    "Pillar": ("cylinder", (1.5, 2.5), (7, 11)),
    "Ruin": ("box", (1.5, 4), (1.2, 4)),
    "Tent": ("cone", (2.5, 4), (2.2, 3)),
    "Statue": ("cylinder", (1, 1.6), (2.5, 4)),
    "Pond": ("cylinder", (6, 10), (0.1, 0.1)),
    "Paving": ("box", (3, 3), (0.05, 0.05)),
    "House": ("box", (6, 10), (4, 7)),
    "Tree": ("cone", (2.5, 5), (5, 11)),
    "Rock": ("sphere", (1, 3.5), (0.8, 2.5)),
    "Bush": ("sphere", (1, 2), (0.8, 1.4)),
    "Grass": ("cone", (0.3, 0.6), (0.3, 0.6)),
}
_WALKED_THROUGH = ("Paving", "Pond", "Bush", "Grass")


def generate_pair(seed: int = 0, number: int = 1, objects: int = 300) -> tuple[Scene, Scene]:
    """The laid-out level and the bunched one. They share their objects, start and end."""
    require_range("objects", objects, 1, MAX_OBJECTS)
    require_range("seed", seed, 0)
    random = np.random.default_rng([seed, number])
    angle = random.uniform(0, 2 * math.pi)
    way = np.array([math.cos(angle), math.sin(angle)])
    start, end = (
        tuple(np.round(SIDE / 2 + sign * way / abs(way).max() * (SIDE / 2 - 15), 2).tolist()) for sign in (-1, 1)
    )
    layout = _Layout(Scene(SIDE, SIDE, start, end, f"laid-out-{number:02}"), random, objects)
    layout.lay_out()
    bunched = _Layout(Scene(SIDE, SIDE, start, end, f"bunched-{number:02}"), random, objects)
    bunched.bunch(layout.scene)
    return layout.scene, bunched.scene


class _Layout:
    def __init__(self, scene: Scene, random: np.random.Generator, most: int) -> None:
        self.scene, self._random, self._most = scene, random, most
        self._taken = np.empty((most + 2, 3))  # x, z and radius
        self._taken[:2] = np.column_stack([np.array([scene.start, scene.end]), (4, 4)])
        self._counts: dict[str, int] = {}

    def lay_out(self) -> None:
        """Landmarks at vantage points, paths between them, framed approaches, stages, calm places and refuges."""
        random, sites = self._random, self._spread_sites(14)
        sights, calm, stages, groves = sites[:4], sites[4:6], sites[6:9], sites[9:]
        for site in sights:
            self._add(str(random.choice(["Tower", "Temple", "Peak"])), site, 0, LANDMARK)
        for site in calm:
            self._add("Pond", site, 0, MEDITATIVE_SPACE)
        start, end = np.array(self.scene.start), np.array(self.scene.end)
        tour = [start, *sorted(sights, key=lambda site: float(site @ (end - start)))]
        for one, other in pairwise(tour):
            length = math.dist(one, other)
            way = (other - one) / length
            for side in (-1, 1):
                self._add("Pillar", other - way * min(35, length / 2) + side * 7 * way[::-1] * (1, -1), 0, FRAMER)
            for along in np.arange(15, length - 15, 22):
                self._add("Paving", one + way * along, 0, PATH)
        for site in stages:
            for _ in range(random.integers(4, 8)):
                self._add(str(random.choice(["Ruin", "Tent", "Statue"])), site, 8, NARRATIVE_STAGE)
        for site in groves[:2]:
            for _ in range(random.integers(3, 7)):
                self._add("House", site, 22)
        for site in groves[2:]:
            for _ in range(random.integers(10, 18)):
                self._add("Tree", site, 14)
        while len(self.scene.props) < self._most:
            site = random.uniform(_EDGE, SIDE - _EDGE, 2)
            if np.linalg.norm(calm - site, axis=1).min() > 45:
                self._add(str(random.choice(["Tree", "Rock", "Bush", "Grass"])), site, 3)

    def bunch(self, source: Scene) -> None:
        axis, is_far = self._random.integers(2, size=2)
        for prop in source.props:
            spots = self._random.uniform(_EDGE, (_STRIP, SIDE - _EDGE), (20, 2))
            spots = (SIDE - spots if is_far else spots)[:, :: -1 if axis else 1]
            self.scene.props.append(replace(prop, at=self._free_spot(spots, prop.size[0] / 2)))

    def _spread_sites(self, count: int) -> Array:
        """Each is the farthest from those before it, of a few drawn at random."""
        sites = np.array([self.scene.start, self.scene.end])
        for _ in range(count):
            drawn = self._random.uniform(30, SIDE - 30, (8, 2))
            sites = np.vstack([sites, drawn[np.linalg.norm(drawn[:, None] - sites, axis=2).min(axis=1).argmax()]])
        return sites[2:]

    def _add(self, kind: str, site: Array, spread: float, tag: str | None = None) -> None:
        if len(self.scene.props) == self._most:
            return
        (shape, widths, heights), random = _TYPES[kind], self._random
        width, height = (round(random.uniform(*limits), 2) for limits in (widths, heights))
        spots = (site + random.uniform(-spread, spread, (20, 2))).clip(_EDGE, SIDE - _EDGE)
        self._counts[kind] = self._counts.get(kind, 0) + 1
        more = {"shape": shape, "tags": [tag] if tag else [], "passable": kind in _WALKED_THROUGH}
        turn = int(random.integers(90)) if shape == "box" else 0
        at = self._free_spot(spots, width / 2)
        self.scene.add(f"{kind} {self._counts[kind]}", at, (width, height, width), turn=turn, **more)

    def _free_spot(self, spots: Array, radius: float) -> tuple[float, float]:
        """The first that leaves room to walk by, or else the least crowded. The start and the end are kept free."""
        taken = self._taken[: len(self.scene.props) + 2]
        gaps = np.hypot(spots[:, :1] - taken[:, 0], spots[:, 1:] - taken[:, 1]) - taken[:, 2] - radius
        room = np.minimum(gaps.min(axis=1), 1.5) - 1000 * (gaps[:, :2] < 0).any(axis=1)
        x, z = spots[room.argmax()].round(2).tolist()
        self._taken[len(taken)] = x, z, radius
        return x, z
