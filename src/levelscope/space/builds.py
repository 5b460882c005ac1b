"""Objects in a level of blocks: buildings, trees, doors, notable blocks, and the kinds that the side file tags."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import product

import numpy as np

from levelscope.model.chunks import CHUNK
from levelscope.model.kinds import Kind
from levelscope.model.level import BlockTags, Level
from levelscope.model.objects import DOOR, END, START, LevelObject, block_pattern, is_role, type_of
from levelscope.runtime.arrays import Array, components
from levelscope.runtime.wording import listed
from levelscope.space.headspaces import each_chunk, tops_of

_BUILDING, TREE, _DOOR = "Building", "Tree", "Door"
_LEAST_BLOCKS = {_BUILDING: 24, TREE: 3}
_TYPES = {
    _DOOR: r".*_door",
    "Bed": r".*_bed",
    "Chest": r"(trapped_|ender_)?chest|barrel",
    "Bell": r"bell",
    "Beacon": r"beacon",
    "Campfire": r".*campfire",
    "Portal": r".*_portal",
    "Workstation": r".*_table|.*furnace|smoker|.*anvil|lectern|loom|stonecutter|grindstone|brewing_stand|composter",
    _BUILDING: r".*(planks|stairs|slab|bricks?|glass|glass_pane|wool|concrete|_wall|tiles|cobblestone)"
    r"|.*bookshelf|.*quartz_(block|pillar)|(stripped|smooth|cut|chiseled|polished)_.*|.*glazed_terracotta",
    TREE: r".*_log|(crimson|warped|mushroom)_stem",
}
_ANCHOR = re.compile(r"(.+) from (-?\d+),(-?\d+),(-?\d+) to (-?\d+),(-?\d+),(-?\d+)")
_LEAST_OVERLAP = 0.2
_CROWNS = r".*(leaves|wart_block|mushroom_block|shroomlight)"
_AROUND_A_LOG = ((1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0))


def with_builds(level: Level) -> Level:
    """A block level with its objects. What lies under natural terrain is left out, but for doors and tagged kinds."""
    if not level.is_blocks or level.objects:
        return level
    objects, doors = list[LevelObject](), list[LevelObject]()
    for (kind, tags), cells in sorted(_cells_by_type(level).items()):
        # Blocks that are a little apart, as a house's floor and roof may be, are still one thing.
        clumps = [
            box
            for box in _connected_groups(cells, 2 if kind == _BUILDING else 1)
            if box[2] >= _LEAST_BLOCKS.get(kind, 1)
        ]
        for number, (low, high, _) in enumerate(clumps, 1):
            crown = np.array([2, 0, 2]) * (kind == TREE)
            thing = LevelObject.named(f"{kind} {number}", low - crown, high + 1 + crown + (0, crown[0], 0))
            (doors if kind == _DOOR and not tags else objects).append(replace(thing, type=kind).tagged(tags))
    start, end = (next((thing.foot for thing in objects if tag in thing.tags), None) for tag in (START, END))
    things = [thing for thing in objects if not thing.tags & {START, END}]
    built = replace(level, objects=tuple(things), doors=tuple(doors), start=level.start or start, end=level.end or end)
    return _exactly_tagged(built)


def anchor_of(thing: LevelObject) -> str:
    """A name for a build by its place. Its number changes whenever another is built or pulled down."""
    low, high = (",".join(str(round(part)) for part in corner) for corner in (thing.low, thing.high))
    return f"{type_of(thing.name)} from {low} to {high}"


def anchors_of_numbers(level: Level) -> dict[str, str]:
    """For each name with a number that the side file tags, the anchor of the build that has that number."""
    patterns = {pattern: tags for pattern, tags in level.block_tags.by_pattern.items() if not pattern.startswith("=")}
    names = {
        pattern[1:] for pattern in level.block_tags.by_pattern.keys() - patterns if not _ANCHOR.fullmatch(pattern[1:])
    }
    if not names:
        return {}
    area = level.block_tags.numbered_in
    if level.focus != area or not level.objects:
        level = with_builds(replace(level, objects=(), focus=area, block_tags=BlockTags(patterns, area)))
    return {thing.name: anchor_of(thing) for thing in level.objects if thing.name in names}


def _exactly_tagged(level: Level) -> Level:
    exact = {pattern[1:]: tags for pattern, tags in level.block_tags.by_pattern.items() if pattern.startswith("=")}
    things, anchors, lost = list(level.objects), anchors_of_numbers(level), []
    shown = np.full((2, 3), np.inf) * [[-1], [1]]
    if level.focus:
        shown[:, ::2] = np.reshape(level.focus, (2, 2)) + np.array([[0], [1]])
    for name in sorted(exact, key=anchors.__contains__, reverse=True):  # An anchor has the last word.
        found = _ANCHOR.fullmatch(anchors.get(name, name))
        box = np.array(found.groups()[1:], float).reshape(2, 3).clip(*shown) if found else np.zeros((2, 3))
        overlaps = [_overlap(box, thing) if found and type_of(thing.name) == found[1] else 0 for thing in things]
        if max(overlaps, default=0) >= _LEAST_OVERLAP:
            best = int(np.argmax(overlaps))
            things[best] = things[best].retagged(exact[name])
        elif not found or np.ptp(box, axis=0).all():
            lost.append(repr(name))
    remarks = [f"In the side file, nothing matches {listed(lost)}."] if lost else []
    return replace(level, objects=tuple(things), remarks=(*level.remarks, *remarks))


def _overlap(box: Array, thing: LevelObject) -> float:
    """The volume that a box shares with an object's bounds, over the volume of both."""
    common = np.prod((np.minimum(box[1], thing.high) - np.maximum(box[0], thing.low)).clip(0))
    return float(common / (np.prod(box[1] - box[0]) + np.prod(thing.size) - common))


def _type_of(kind: Kind, block_tags: dict[str, tuple[str, ...]]) -> tuple[str, tuple[str, ...]] | None:
    short = kind.name.rpartition(":")[2]
    tags = tuple(
        tag
        for pattern, some in block_tags.items()
        if fnmatchcase((kind.name if ":" in pattern else short).lower(), block_pattern(pattern))
        for tag in some
    )
    if tags:
        return next((tag for tag in tags if not is_role(tag)), short), tags
    name = next((name for name, pattern in _TYPES.items() if re.fullmatch(pattern, short)), None)
    return (name, ()) if name else None


def _cells_by_type(level: Level) -> dict[tuple[str, tuple[str, ...]], Array]:
    numbers: dict[tuple[str, tuple[str, ...]] | None, int] = {None: 0}
    building, tree = (numbers.setdefault((name, ()), len(numbers)) for name in (_BUILDING, TREE))
    table, crowns = list[int](), list[bool]()
    found = [np.empty((0, 6), np.int64)]
    for (x, z), chunk in each_chunk(level, "Finding objects", level.to_area(level.focus) if level.focus else None):
        for kind in level.palette.kinds[len(table) :]:
            table.append(numbers.setdefault(_type_of(kind, level.block_tags.by_pattern), len(numbers)))
            crowns.append(bool(re.fullmatch(_CROWNS, kind.name)))
        types = np.array(table, np.uint16)[chunk.cells]
        if types.any():
            xs, ys, zs = np.nonzero(types)
            buried = ys + chunk.bottom < tops_of(level, chunk).terrain[xs, zs]
            crowned = np.array(crowns)[_blocks_around(chunk.cells, np.stack([xs, ys, zs], 1))].any(axis=0)
            places = (xs + x * CHUNK, ys + chunk.bottom, zs + z * CHUNK)
            found.append(np.stack([*places, types[xs, ys, zs], buried, crowned], 1))
    rows = np.concatenate(found)
    if len(logs := np.flatnonzero(rows[:, 3] == tree)):  # Logs that bear no leaves are posts and beams.
        groups = _groups(rows[logs, :3], 1)
        rows[logs[np.bincount(groups, rows[logs, 5])[groups] == 0], 3] = building
    kept = {
        key: rows[(rows[:, 3] == number) & ((rows[:, 4] == 0) | bool(key[1] or key[0].lower() == DOOR)), :3]
        for key, number in numbers.items()
        if key
    }
    return {key: cells for key, cells in kept.items() if len(cells)}


def _blocks_around(cells: Array, places: Array) -> Array:
    """[side, place] blocks beside and over each place, as far as they are in the same chunk."""
    around = (places + np.array(_AROUND_A_LOG)[:, None]).clip(0, np.array(cells.shape) - 1)
    return np.asarray(cells[*np.moveaxis(around, 2, 0)])


def _connected_groups(cells: Array, grain: int) -> list[tuple[Array, Array, int]]:
    """The lowest cell, highest cell and count of each group."""
    groups = _groups(cells, grain)
    ordered, counts = cells[np.argsort(groups, kind="stable")], np.bincount(groups)
    starts = np.cumsum(counts) - counts
    return list(zip(np.minimum.reduceat(ordered, starts), np.maximum.reduceat(ordered, starts), counts, strict=True))


def _groups(cells: Array, grain: int) -> Array:
    """A number for each cell, shared by those that touch on a grid `grain` cells coarse."""
    coarse = (cells - cells.min(axis=0)) // grain + 1
    _, height, depth = coarse.max(axis=0) + 2
    strides = np.array([height * depth, depth, 1])
    keys, key_of = np.unique(coarse @ strides, return_inverse=True)
    ones, others = [], []
    for offset in np.array(list(product((-1, 0, 1), repeat=3))[14:]) @ strides:
        beside = np.searchsorted(keys, keys + offset).clip(max=len(keys) - 1)
        ones.append(np.flatnonzero(keys[beside] == keys + offset))
        others.append(beside[ones[-1]])
    return np.asarray(components(len(keys), np.concatenate(ones), np.concatenate(others))[key_of])
