"""Block light, as Levelscope works it out from the blocks, against the light that the game stored in saved worlds."""

from itertools import product
from pathlib import Path

import numpy as np

import levelscope
from benchmarks.timing import DATA, print_header, print_machine, print_row
from levelscope.formats.readers.minecraft import region
from levelscope.formats.readers.minecraft.chunk import is_finished, position_of
from levelscope.formats.readers.minecraft.packing import as_xyz, nibbles
from levelscope.space.light import light_at


def stored_light(path: Path) -> dict:
    """For each chunk whose light the game finished, and whose neighbours are whole, its sections' light by their y."""
    content = path.read_bytes()
    roots = [region.read_chunk(content, offset, bytes) for offset in region.chunk_offsets(content).values()]
    bodies = {position_of(root): root.get("Level", root) for root in roots if is_finished(root)}
    return {
        (x, z): {
            int(section["Y"]): as_xyz(nibbles(section["BlockLight"]), 16, 16, 16) if "BlockLight" in section else None
            for section in body.get("Sections", body.get("sections"))
        }
        for (x, z), body in bodies.items()
        if body.get("isLightOn", body.get("LightPopulated", body.get("Status") == "postprocessed"))
        and all((x + dx, z + dz) in bodies for dx, dz in product((-1, 0, 1), repeat=2))
    }


def compared(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells that either has lit, the game's light in them, and ours."""
    level, grid = levelscope.load(path), np.indices((16, 16, 16)).reshape(3, -1).T
    chunks, found = sorted(stored_light(path).items()), [np.empty((0, 5), int)]
    for group in sorted({(x // 8, z // 8) for (x, z), _ in chunks}):
        sections = [
            (grid + np.multiply((x, y, z), 16), np.zeros(len(grid), int) if light is None else light.ravel())
            for (x, z), lights in chunks
            if (x // 8, z // 8) == group
            for y, light in lights.items()
        ]
        cells, theirs = map(np.concatenate, zip(*sections, strict=True))
        ours = light_at(level, cells)
        found.append(np.column_stack([cells, theirs, ours])[(theirs > 0) | (ours > 0)])
    rows = np.concatenate(found)
    return rows[:, :3], rows[:, 3], rows[:, 4]


if __name__ == "__main__":
    print_machine()
    print_header("Region", "Lit cells", "Equal")
    lit = equal = 0
    for path in sorted((DATA / "minecraft").rglob("*.mca")):
        _, theirs, ours = compared(path)
        if len(theirs):
            print_row(path.relative_to(DATA / "minecraft"), f"{len(theirs):,}", f"{(theirs == ours).mean():.2%}")
            lit, equal = lit + len(theirs), equal + (theirs == ours).sum()
    print(f"\n{equal:,} of {lit:,} lit cells are equal: {equal / lit:.2%}.")
