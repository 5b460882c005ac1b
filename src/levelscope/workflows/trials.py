"""What `place` tries: the edit, and the sites that it is made at."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from levelscope.formats.text import plain_name
from levelscope.lenses.dungeon.footing import UNREACHED, require_playable, steps_from_start
from levelscope.lenses.dungeon.scoring import QUICK_RATERS
from levelscope.model.chunks import paste, require_dense_size
from levelscope.model.dungeon import FLOOR, TILES, Dungeon
from levelscope.model.kinds import Kind
from levelscope.model.level import Level
from levelscope.model.objects import SPECIAL_TAGS, Point, plain_tag, point
from levelscope.model.props import Prop
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, unknown
from levelscope.space.edits import with_moved, with_prop
from levelscope.workflows.catalogue import How
from levelscope.workflows.measures import Measurer, scorer_of

DUNGEON_THINGS = {tile.name: tile.letter for tile in TILES if tile.name in ("ghost", "coin", "heart")}
_PILLAR = Kind("levelscope:pillar")


@dataclass(frozen=True, eq=False)
class Trial:
    """All that a worker needs to score an edit."""

    base: Measurer
    edit: Callable[[Any, Point], Any]
    measure: str
    what: str
    sites: Array
    middles: Array
    spacing: float


@dataclass(frozen=True)
class _PutTile:
    letter: str

    def __call__(self, dungeon: Dungeon, at: Point) -> Dungeon:
        return dungeon.with_tile(int(at[0]), int(at[2]), self.letter)


@dataclass(frozen=True)
class _PutProp:
    tag: str
    size: Sequence[float]

    def __call__(self, level: Level, at: Point) -> Level:
        prop = Prop(f"New {self.tag}", at, self.size, tags=[self.tag])
        if not level.is_blocks:
            return with_prop(level, prop)
        thing, chunks = prop.built(len(level.objects))[0], dict(level.chunks)  # type: ignore[call-overload]
        low, size = np.rint(thing.low).astype(int), np.rint(self.size).astype(int).clip(1)
        require_dense_size(size)
        paste(chunks, np.full(size, level.palette.number(_PILLAR), np.uint16), tuple(low.tolist()))
        return replace(level, chunks=chunks, objects=(*level.objects, thing))


@dataclass(frozen=True)
class _Move:
    index: int

    def __call__(self, level: Level, at: Point) -> Level:
        return with_moved(level, self.index, at)


def dungeon_trial(dungeon: Dungeon, what: str, measure: str, how: How, grid: int) -> Trial:
    if what not in DUNGEON_THINGS:
        raise unknown("thing to put in a dungeon", what, DUNGEON_THINGS)
    require_playable(dungeon)
    free = np.argwhere((dungeon.tiles == FLOOR) & (steps_from_start(dungeon) != UNREACHED))[:, ::-1] + 0.5
    if not len(free):
        raise InputError("the dungeon has no free floor")
    spacing = math.ceil(math.sqrt(len(free)) / grid)
    base = Measurer(dungeon, replace(how, raters=QUICK_RATERS), prepared=scorer_of(how.pattern))
    sites = _one_for_each_square(np.insert(free, 1, 0, axis=1), 1, spacing)
    return Trial(base, _PutTile(DUNGEON_THINGS[what]), measure, f"a {what}", *sites, spacing)


def world_trial(
    level: Level, what: str | None, move: str | None, size: Sequence[float] | None, measure: str, how: How, grid: int
) -> Trial:
    stage = Measurer(level.in_memory(), how).stage
    level, ground = stage.level, stage.ground
    nodes = np.flatnonzero(ground.nodes_in(stage.reached) & ground.is_floor)
    places = ground.surface.positions(nodes if len(nodes) else np.array([stage.start]))
    side = float(np.ptp(places[:, ::2], axis=0).max()) + ground.frame.cell
    edit: Callable[[Level, Point], Level]
    if move is not None:
        names = [plain_name(thing.name) for thing in level.objects]
        if plain_name(move) not in names:
            raise unknown("object", move, [thing.name for thing in level.objects])
        edit, words = _Move(names.index(plain_name(move))), f"{move}, moved"
    else:
        if (tag := plain_tag(what or "")) not in SPECIAL_TAGS:
            raise unknown("thing to place", str(what), SPECIAL_TAGS)
        tallest = max([thing.size[1] for thing in level.objects] + [5 * level.body.height])
        width = max(side / 40, level.body.height)
        edit, words = _PutProp(tag, tuple(size or (width, tallest, width))), f"a {tag.replace('_', ' ')}"
    edit(level, point(places[0]))  # An edit that cannot be made says so now.
    base = Measurer(level, replace(how, vary=True, watching="novelty" in measure), prepared=stage)
    sites = _one_for_each_square(places, ground.frame.cell, side / grid)
    return Trial(base, edit, measure, words, *sites, side / grid)


def _one_for_each_square(places: Array, cell: float, spacing: float) -> tuple[Array, Array]:
    """Of the places in each square of a grid, the lowest of those nearest its middle; and the middles."""
    squares, within = np.divmod(places[:, ::2] - places[:, ::2].min(axis=0) + cell / 2, spacing)
    numbers = (squares[:, 0] * (squares[:, 1].max() + 1) + squares[:, 1]).astype(np.int64)
    order = np.lexsort((places[:, 1], np.linalg.norm(within - spacing / 2, axis=1), numbers))
    chosen = order[np.unique(numbers[order], return_index=True)[1]]
    return places[chosen], places[chosen] + np.insert(spacing / 2 - within[chosen], 1, 0, axis=1)
