import numpy as np

from tests.formats.builders import schem


class Town:
    """Flat ground whose top is at y = 4, with houses whose doors face a road along z = 20 and 21."""

    def __init__(self, ground="grass_block", road="dirt_path"):
        self.cells, self.names, self.road = np.zeros((64, 16, 32), int), ["minecraft:air"], road
        self.fill(np.s_[:, :3], "dirt")
        self.fill(np.s_[:, 3], ground)
        if road:
            self.fill(np.s_[2:62, 3, 20:22], road)

    def fill(self, where, name):
        name = name if ":" in name else f"minecraft:{name}"
        self.names += [] if name in self.names else [name]
        self.cells[where] = self.names.index(name)

    def house(self, x, walls="oak_planks", door="oak_door", light="torch", path=True, gable=False):
        self.fill(np.s_[x : x + 7, 4:8, 10:17], walls)
        self.fill(np.s_[x + 1 : x + 6, 4:7, 11:16], "air")
        for rise in range(5 * gable):  # With eaves, and a hollow over the ceiling.
            self.fill(np.s_[[x - 1 + rise, x + 7 - rise], 7 + rise, 9:18], "spruce_planks")
            self.fill(np.s_[x + rise : x + 7 - rise, 7 + rise, [10, 16]], walls)
        for y, half in ((4, "lower"), (5, "upper")) if door else ():
            self.fill((x + 3, y, 16), door if door == "air" else f"{door}[facing=north,half={half},open=false]")
        self.fill((x + 5, 4, 11), light or "air")
        if path and self.road:
            self.fill(np.s_[x + 3, 3, 17:20], self.road)
        return self

    def saved(self, folder, name="town.schem"):
        (folder / name).write_bytes(schem(self.cells, self.names))
        return folder / name
