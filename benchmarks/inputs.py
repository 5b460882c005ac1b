"""Generated inputs at three sizes: small, large, and ten times large. Nothing was tuned on these seeds."""

import json
import shutil
from pathlib import Path

import numpy as np
from scipy import ndimage

import levelscope
from benchmarks.timing import DATA

SIZES = ("small", "large", "10x")
SEED = 2027

# By size.
WORLD_SIDES = (40, 128, 405)
OBJECTS = (30, 300, 3000)
PUZZLES = ("primer20", "level13", "level09")  # About a thousand, 150 thousand and a million states.
EDITED_PUZZLES = ("primer04", "primer27", "level26")
DUNGEON_COPIES = (0, 1, 10)
WORDS = (100, 10_000, 100_000)
LEVEL_COUNTS = (2, 10, 100)
MAP_SIDES = (32, 100, 316)
TERRAIN_SIDES = (60, 200, 630)
# The engines' levels are shipped ones: a small, a middling and the largest. Each is a file or a project, and a level.
ENGINE_LEVELS = {
    "doom": [("doom/freedoom1-maps.wad", f"#{name}") for name in ("E2M8", "E4M5", "E1M5")],
    "quake": [(f"quake/{name}.map", "") for name in ("lqdm11", "lq_e0m7", "lq_e0m2")],
    "godot": [
        ("godot/demos/3d-kinematic_character", "/level.tscn"),
        ("godot/kenney-platformer", "/scenes/main.tscn"),
        ("godot/demos/3d-platformer", "/game.tscn"),
    ],
    "ldtk": [
        (f"ldtk/{name}.ldtk", "#1") for name in ("Entities", "Typical_TopDown_example", "Typical_2D_platformer_example")
    ],
}


def hills(side, seed):
    """Hills of three kinds of block, with pillars on them."""
    random = np.random.default_rng(seed)
    heights = ndimage.gaussian_filter(random.normal(size=(side, side)), 7)
    heights = (20 + 4 * heights / heights.std()).clip(3, 38).astype(int) + 6 * (random.random((side, side)) < 0.01)
    return (heights[:, None] - np.arange(48)[:, None]).clip(0, 3).astype(np.uint8)


def dungeon(copies):
    """A small generated dungeon, or large ones in a row, joined by a corridor along the top."""
    genes = {"total_length": 320, "max_rooms": 12} if copies else {"total_length": 80, "max_rooms": 4}
    tiles = levelscope.generate(genes=genes, seed=SEED).dungeon.tiles
    if copies > 1:
        (row, column), width = np.argwhere(tiles == ord("p"))[0], tiles.shape[1]
        tiles = np.tile(tiles, (1, copies))[:, :1000]
        for letter, kept in (("p", 0), ("0", -1)):
            places = np.argwhere(tiles == ord(letter))
            tiles[tiles == ord(letter)] = ord(".")
            tiles[tuple(places[kept])] = ord(letter)
        tiles[row : row + 3, column + 2 : column + (tiles.shape[1] // width - 1) * width + 2] = ord(".")
    return levelscope.Dungeon(tiles).text


def tile_map(side):
    """Caves, with a corridor from the start to the end, as a Tiled map."""
    noise = ndimage.gaussian_filter(np.random.default_rng(SEED).normal(size=(side, side)), 2)
    walls = np.pad(noise[1:-1, 1:-1] > noise.std() / 2, 1, constant_values=True)
    walls[side // 2, 1:-1] = False
    layers = [
        {"type": "tilelayer", "name": name, "width": side, "height": side, "data": tiles.ravel().tolist()}
        for name, tiles in (("Ground", np.ones_like(walls, int)), ("Walls", 2 * walls))
    ]
    marks = [
        {"id": number, "name": name, "x": 16 * x, "y": 16 * (side // 2 + 0.5), "point": True}
        for number, (name, x) in enumerate((("Start", 1.5), ("End", side - 1.5)), 1)
    ]
    layers.append({"type": "objectgroup", "name": "Marks", "objects": marks})
    tiles = {"tilewidth": 16, "tileheight": 16}
    tilesets = [{"firstgid": 1, "name": "tiles", "tilecount": 2, "columns": 2, **tiles}]
    size = {"type": "map", "orientation": "orthogonal", "width": side, "height": side}
    return json.dumps({**size, **tiles, "tilesets": tilesets, "layers": layers})


def terrain(side):
    """Rolling ground with a vertex at every second metre, as an OBJ file."""
    count = side // 2 + 1
    heights = ndimage.gaussian_filter(np.random.default_rng(SEED).normal(size=(count, count)), 6)
    vertices = (f"v {2 * x} {y:.3f} {2 * z}" for (x, z), y in np.ndenumerate(2 * heights / heights.std()))
    corners = np.arange(1, count**2 + 1).reshape(count, count)[:-1, :-1].ravel()
    faces = (f"f {one} {one + 1} {one + count + 1} {one + count}" for one in corners)
    return "\n".join(["o Terrain", *vertices, *faces])


def engine_level(engine: str, size: int) -> str:
    source, level = ENGINE_LEVELS[engine][size]
    return Path(source).name + level


def write_inputs(folder: Path, size: int) -> None:
    world = hills(WORLD_SIDES[size], SEED)
    np.save(folder / "world.npy", world)
    world[10:20, :40, 10:20] = 3
    np.save(folder / "built.npy", world)
    levelscope.generate_pairs(objects=OBJECTS[size], seed=SEED, out=folder / "pair")
    shutil.copyfile(min((folder / "pair").rglob("laid-out*.scene")), folder / "town.scene")
    for name, sources in (("hard", PUZZLES), ("edited", EDITED_PUZZLES)):
        puzzle = levelscope.load_puzzle(DATA / f"snakebird/apocalyptech/{sources[size]}.txt")
        (folder / f"{name}.snake").write_text(puzzle.text())
    (folder / "maze.txt").write_text(dungeon(DUNGEON_COPIES[size]))
    letters = np.random.default_rng(SEED).choice(list("ids"), (WORDS[size], 2))
    (folder / "words.txt").write_text("".join(f"R1A{arousal}P{pleasure}" for arousal, pleasure in letters))

    (folder / "caves.tmj").write_text(tile_map(MAP_SIDES[size]))
    (folder / "terrain.obj").write_text(terrain(TERRAIN_SIDES[size]))
    for levels in ENGINE_LEVELS.values():
        source = DATA / levels[size][0]
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, folder / source.name)

    count = LEVEL_COUNTS[size]
    sokoban = (levelscope.export(DATA / "sokoban/696.xsb", level=number % 99 + 1).text for number in range(count))
    (folder / "pack.xsb").write_text("\n".join(sokoban))
    levelscope.generate_pairs(count, objects=30, seed=SEED, out=folder / "pairs")
    answers = "".join(f"p{rater},{item},{rater * item % 5}\n" for rater in range(20) for item in range(10 * count))
    (folder / "survey.csv").write_text(f"rater,item,answer\n{answers}")
    (folder / "entries").mkdir()
    for number in range(count + 1):
        np.save(folder / f"entries/{number}.npy", hills(32, SEED + number))
    (folder / "scores.csv").write_text("entry,fun\n" + "".join(f"{n},{n * 7 % 11}\n" for n in range(count + 1)))
    (folder / "levelscope.toml").write_text('[[check]]\nlevels = "pairs/laid-out/*.scene"\ncoverage = { min = 0 }\n')
