"""Generate the shipped example: a village between a river and a wooded ridge.

python tools/make_village.py
"""

from pathlib import Path

import numpy as np
from scipy import ndimage

from levelscope.formats.readers.minecraft.blocks import kind_from_text
from levelscope.formats.readers.minecraft.schematics import snapshot_bytes
from levelscope.formats.reading import dense_level
from levelscope.model.kinds import Palette
from levelscope.runtime.files import write_atomically

TARGET = Path(__file__).parents[1] / "src/levelscope/examples/worlds/village.schem"
SIDE, HEIGHT, WATER, PLAZA = 176, 72, 10, (92, 96)
BOTTOM = 52  # Puts the river at the game's sea level.
STYLES = [
    ("oak_planks", "spruce_log", "dark_oak_planks", "oak_door"),
    ("white_terracotta", "dark_oak_log", "bricks", "spruce_door"),
    ("birch_planks", "oak_log", "deepslate_tiles", "birch_door"),
]


class Village:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.palette = Palette()
        self.cells = np.zeros((SIDE, HEIGHT, SIDE), np.uint16)
        self.x, self.z = np.indices((SIDE, SIDE))
        self.from_plaza = np.hypot(self.x - PLAZA[0], self.z - PLAZA[1])
        self.ground = self.heights()
        self.taken = self.ground <= WATER

    def block(self, text: str) -> int:
        return self.palette.number(kind_from_text(text))

    def noise(self, size: float) -> np.ndarray:
        smooth = ndimage.gaussian_filter(self.random.normal(size=(SIDE, SIDE)), size)
        return smooth / smooth.std()

    def heights(self) -> np.ndarray:
        ridge = 24 * np.exp(-(((self.x - 150) / 42) ** 2) - ((self.z - 34) / 34) ** 2)
        hills = 15 + ridge + (2.2 * self.noise(13) + 0.5 * self.noise(4)) * np.clip(self.from_plaza / 60, 0.1, 1)
        from_river = abs(self.x - 34 - 11 * np.sin(self.z / 24))
        return np.minimum(np.maximum(hills, WATER + 1), WATER - 3 + (from_river / 3.2) ** 1.5).round().astype(int)

    def lay_terrain(self) -> None:
        depth = self.ground[:, None] - np.arange(HEIGHT)[:, None]
        shore = (self.ground <= WATER)[:, None]
        self.cells[:, : WATER + 1] = self.block("water")
        self.cells[depth >= 0] = self.block("stone")
        self.cells[(depth >= 0) & (depth < 3)] = self.block("dirt")
        self.cells[depth == 0] = self.block("grass_block")
        self.cells[(depth == 0) & shore] = self.block("sand")

    def pave(self, columns: np.ndarray, block: str) -> None:
        x, z = np.nonzero(columns & (self.ground > WATER))
        self.cells[x, self.ground[x, z], z] = self.block(block)
        x, z = np.nonzero(columns & (self.ground <= WATER))
        self.cells[x, WATER + 1, z] = self.block("spruce_planks")
        self.taken |= columns

    def lay_roads(self) -> None:
        east_west = abs(self.z - PLAZA[1] - 5 * np.sin((self.x - PLAZA[0]) / 22)) < 1.6
        north_south = abs(self.x - PLAZA[0] - 6 * np.sin((self.z - PLAZA[1]) / 26)) < 1.6
        self.pave(east_west | north_south, "dirt_path")
        self.to_road = ndimage.distance_transform_edt(~(east_west | north_south), return_indices=True)
        self.pave(self.from_plaza < 10, "stone_bricks")
        x, y, z = PLAZA[0], self.ground[PLAZA], PLAZA[1]
        self.cells[x - 1 : x + 2, y + 1, z - 1 : z + 2] = self.block("mossy_cobblestone")
        self.cells[x, y + 1, z] = self.block("water")
        self.cells[x - 1 : x + 2 : 2, y + 2 : y + 4, z - 1 : z + 2 : 2] = self.block("oak_fence")
        self.cells[x - 1 : x + 2, y + 4, z - 1 : z + 2] = self.block("spruce_slab[type=bottom]")

    def claim(self, x: int, z: int, width: int, depth: int, roughness: int = 2) -> int | None:
        """Level a free plot and the strip around it, and give its height."""
        plot = np.s_[x - 2 : x + width + 2, z - 2 : z + depth + 2]
        inside = min(x, z) >= 2 and max(x + width, z + depth) <= SIDE - 2
        if not inside or self.taken[plot].any() or np.ptp(self.ground[plot]) > roughness:
            return None
        y = int(np.median(self.ground[plot]))
        self.taken[plot], self.ground[plot] = True, y
        self.cells[plot[0], y - 3 : y, plot[1]] = self.block("dirt")
        self.cells[plot[0], y, plot[1]] = self.block("grass_block")
        self.cells[plot[0], y + 1 :, plot[1]] = 0
        return y

    def house(self, x: int, z: int) -> None:
        width, depth = self.random.choice([7, 9, 11]), self.random.choice([7, 9])
        if (y := self.claim(x, z, width, depth)) is None:
            return
        wall, post, roof, door = STYLES[self.random.integers(len(STYLES))]
        box = self.cells[x : x + width, y : y + 5, z : z + depth]
        box[:] = self.block(wall)
        box[2:-2:2, 2] = box[:, 2, 2:-2:2] = self.block("glass_pane")
        box[1:-1, 1:, 1:-1] = 0
        box[:, 0] = self.block("cobblestone")
        box[:: width - 1, 1:, :: depth - 1] = self.block(post)
        for corner, thing in zip([(1, 1), (1, -2), (-2, 1)], ["crafting_table", "bookshelf", "furnace"], strict=True):
            box[corner[0], 1, corner[1]] = self.block(thing)
        middle = np.array([x + width // 2, z + depth // 2])
        to_x, to_z = self.to_road[1][:, *middle] - middle
        door_x, door_z = (-int(to_x > 0), depth // 2) if abs(to_x) > abs(to_z) else (width // 2, -int(to_z > 0))
        box[door_x, 1:3, door_z] = [self.block(f"{door}[half={half}]") for half in ("lower", "upper")]
        for rise in range(depth // 2 + 2):
            self.cells[x : x + width : width - 1, y + 4 + rise, z + rise : z + depth - rise] = self.block(wall)
            self.cells[x - 1 : x + width + 1, y + 4 + rise, [z - 1 + rise, z + depth - rise]] = self.block(roof)

    def tower(self, x: int, z: int) -> None:
        """A lookout with a spiral of steps inside."""
        y = self.claim(x, z, 7, 7, roughness=12)
        shaft = self.cells[x : x + 7, y : y + 20, z : z + 7]
        shaft[:] = self.block("stone_bricks")
        shaft[3, 6:17:5] = shaft[:, 6:17:5, 3] = self.block("glass")
        shaft[1:-1, 1:, 1:-1] = shaft[1::2, 19] = shaft[:, 19, 1::2] = 0
        shaft[1:-1, 17, 1:-1] = self.block("spruce_planks")
        ring = [(1, 1 + i) for i in range(4)] + [(1 + i, 5) for i in range(4)]
        ring += [(6 - step_x, 6 - step_z) for step_x, step_z in ring]
        for rise in range(1, 17):
            step_x, step_z = ring[(rise + 10) % 16]
            shaft[step_x, rise, step_z] = self.block("spruce_planks")
            shaft[step_x, rise + 1 : rise + 4, step_z] = 0
        shaft[3, 1:3, 6] = [self.block(f"spruce_door[half={half}]") for half in ("lower", "upper")]

    def field(self, x: int, z: int) -> None:
        if (y := self.claim(x, z, 13, 9)) is None:
            return
        plot = self.cells[x : x + 13, y : y + 2, z : z + 9]
        plot[:, 0] = self.block("farmland")
        plot[:, 1] = self.block(self.random.choice(["wheat[age=7]", "carrots[age=7]"]))
        plot[6, 0], plot[6, 1] = self.block("water"), 0

    def tree(self, x: int, z: int) -> None:
        if self.taken[x - 2 : x + 3, z - 2 : z + 3].any():
            return
        self.taken[x, z] = True
        wood = "spruce" if self.ground[x, z] > 24 else self.random.choice(["oak", "oak", "birch"])
        top = self.ground[x, z] + self.random.integers(5, 8)
        crown = self.cells[x - 2 : x + 3, top - 2 : top + 3, z - 2 : z + 3]
        crown[(np.linalg.norm(np.indices((5, 5, 5)) - 2, axis=0) < 2.5) & (crown == 0)] = self.block(f"{wood}_leaves")
        self.cells[x, self.ground[x, z] + 1 : top + 1, z] = self.block(f"{wood}_log")

    def spots(self, columns: np.ndarray, count: int) -> np.ndarray:
        return self.random.choice(np.argwhere(columns[3:-3, 3:-3]) + 3, count)

    def build(self) -> None:
        self.lay_terrain()
        self.lay_roads()
        self.tower(138, 42)
        for x, z in self.spots((self.to_road[0] < 18) & (self.from_plaza < 48), 500):
            self.house(x - 4, z - 4)
        for x, z in self.spots((self.from_plaza > 42) & (self.from_plaza < 62) & (self.z > 110), 24):
            self.field(x - 6, z - 4)
        for x, z in self.spots((self.noise(11) + self.from_plaza / 30 > 2.6) & (self.from_plaza > 40), 420):
            self.tree(x, z)
        for x, z in self.spots(~self.taken, 500):
            if not self.cells[x, self.ground[x, z] + 1, z]:
                self.cells[x, self.ground[x, z] + 1, z] = self.block(self.random.choice(["short_grass", "fern"]))


if __name__ == "__main__":
    village = Village(seed=4)
    village.build()
    write_atomically(TARGET, snapshot_bytes(dense_level("schem", village.palette, village.cells, (0, BOTTOM, 0))))
