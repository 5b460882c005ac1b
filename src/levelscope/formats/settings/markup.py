"""What a designer says about a level beyond its geometry, in a side file or by options."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from levelscope.formats.text import plain_name
from levelscope.formats.understand.vocabulary import VOLUMES, tags_in_name
from levelscope.model.level import BlockTags, Level
from levelscope.model.objects import LevelObject, Link, Point, block_pattern, squashed, type_of
from levelscope.model.props import Prop
from levelscope.model.understanding import Dangling, Fact, Source
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.wording import place

SIDE_FILE_ENDING = ".levelscope.toml"
PROJECT_FILE = "levelscope.toml"
TRAITS = ("ignore", "passable", "see_through", "solid", "ground")
_FILLS = {"ignore", "passable", "solid", *VOLUMES}  # A thing has at most one of these.
EXACTLY = "="
WHOLE_WORLD = "whole world"  # What the side file calls all the levels of a project, when they are opened as one.


Spot: TypeAlias = tuple[float, ...]  # An x, y, z, or on a 2D level the two numbers that its editor shows.


class Terrain(NamedTuple):
    heights: Array  # [x, z], over the corner
    corner: Point
    width: float
    depth: float

    def height_at(self, x: float, z: float) -> float:
        shares = np.clip([(x - self.corner[0]) / self.width, (z - self.corner[2]) / self.depth], 0, 1)
        return self.corner[1] + float(
            self.heights[tuple(np.rint(shares * np.subtract(self.heights.shape, 1)).astype(int))]
        )


class Lock(NamedTuple):
    """Each name is a pattern for objects. With neither a key nor a switch, the door is not locked."""

    door: str
    key: str | None = None
    switch: str | None = None
    uses_up: bool = False
    shuts: bool = False  # The door begins open, and the switch shuts it for good.


class Motion(NamedTuple):
    """An object that moves through some offsets: all the time, or once its switch is pressed."""

    name: str
    path: tuple[Spot, ...]
    switch: str | None = None
    stays: bool = False  # It stops at the end of its path.


class End(NamedTuple):
    """What has this name ends the level, once all that `needs` names are touched. With no name, that alone does."""

    name: str | None
    needs: tuple[str, ...] = ()


class Between(NamedTuple):
    """A link, or a region's name, with the two places that the side file gives it."""

    what: Link | str
    start: Spot
    end: Spot


@dataclass(frozen=True)
class Markup:
    """Positions are in the level's units, after `scale` and `up`."""

    scale: float | None = None
    up: str | None = None
    view: str | None = None
    body: dict[str, float] = field(default_factory=dict)
    start: Spot | None = None
    end: Spot | None = None
    area: tuple[float, float, float, float] | None = None
    tags: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by pattern
    traits: dict[str, tuple[str, ...]] = field(default_factory=dict)  # The patterns of each of the TRAITS and VOLUMES.
    roads: tuple[str, ...] | None = None  # The patterns of the blocks that roads are made of.
    pattern: str | None = None  # The experience that a dungeon should give.
    links: tuple[Between, ...] = ()
    locks: tuple[Lock, ...] = ()
    movers: tuple[Motion, ...] = ()
    ends: tuple[End, ...] = ()
    springs: dict[str, float] = field(default_factory=dict)  # How high each throws the player, by pattern.
    regions: tuple[Between, ...] = ()
    terrain: Terrain | None = None
    props: tuple[Prop, ...] = ()  # Objects to add.
    moved: dict[str, Spot] = field(default_factory=dict)  # Where the middle of an object's base goes, by its name.
    levels: dict[str, "Markup"] = field(default_factory=dict)  # For one level of a file that holds several.
    remarks: tuple[str, ...] = ()
    dangling: tuple[str, ...] = ()  # A sentence for each name that it has and the level lacks.
    files: tuple[Path, ...] = ()
    numbered_in: tuple[float, float, float, float] | None = None  # The side file's own area, whatever overlays it.
    by_options: tuple[str, ...] = ()  # The fields, and the body's, that options gave.
    by_project: frozenset[str] = frozenset()  # The fields and the patterns that only the project's settings gave.

    def __post_init__(self) -> None:
        require_range("scale", 1 if self.scale is None else self.scale, 1e-6, 1e6)
        if self.up not in (None, "y", "z"):
            raise InputError(f"up must be y or z, not {self.up!r}")
        if self.view not in (None, "side", "above"):
            raise InputError(f"view must be side or above, not {self.view!r}")

    def overlaid(self, other: "Markup") -> "Markup":
        """Both, with `other` winning."""
        changes: dict[str, Any] = {name: value for name, value in vars(other).items() if value is not None}
        for name in ("links", "locks", "movers", "regions", "props", "remarks", "dangling", "files", "by_options"):
            changes[name] = getattr(self, name) + getattr(other, name)
        traits = {trait: self.traits.get(trait, ()) + other.traits.get(trait, ()) for trait in TRAITS + VOLUMES}
        changes |= {"body": self.body | other.body, "tags": self.tags | other.tags, "traits": traits}
        changes["by_project"] = self.by_project - other.given()
        changes |= {
            "moved": self.moved | other.moved,
            "springs": self.springs | other.springs,
            "ends": other.ends or self.ends,
        }
        return replace(self, **changes)

    def given(self) -> frozenset[str]:
        """The fields that it states, the body's, and its patterns."""
        fields = [name for name in ("scale", "up", "view", "start", "end", "ends") if getattr(self, name)]
        names = [name for lock in self.locks for name in lock[:3]] + [
            name for one in self.movers for name in (one.name, one.switch)
        ]
        names += [name for end in self.ends for name in (end.name, *end.needs)]
        return frozenset(
            filter(None, (*fields, *self.springs, *self.body, *self.tags, *chain(*self.traits.values()), *names))
        )

    def for_level(self, name: str, names: Iterable[str]) -> "Markup":
        """With what it says of the level of this name, which is one of a file's `names`."""
        known, markup = set(map(plain_name, names)), self
        for written, own in self.levels.items():
            if plain_name(written) not in known:
                markup = markup.overlaid(Markup(dangling=(f"In the side file, no level is named {written!r}.",)))
            elif plain_name(written) == plain_name(name):
                markup = markup.overlaid(own)
        return markup

    def tags_of(self, name: str, kind: str = "") -> list[str]:
        return [tag for pattern, tags in self.tags.items() if matches(pattern, name, kind) for tag in tags]

    def traits_of(self, name: str, kind: str = "") -> set[str]:
        """Where two patterns disagree, the side file wins over the project, and then the thing's own name wins."""
        matched = [
            (trait, one) for trait, patterns in self.traits.items() for one in patterns if matches(one, name, kind)
        ]
        fills = [
            (trait, (one not in self.by_project, is_exactly(one, name))) for trait, one in matched if trait in _FILLS
        ]
        best = max((rank for _, rank in fills), default=None)
        return {trait for trait, _ in matched} - _FILLS | {trait for trait, rank in fills if rank == best}

    def source_of(self, field: str) -> Source:
        return (
            Source.OPTIONS
            if field in self.by_options
            else Source.PROJECT
            if field in self.by_project
            else Source.SIDE_FILE
        )

    def source_for(self, name: str, kind: str = "") -> Source:
        """Of the tags and traits of a thing."""
        patterns = (one for one in (*self.tags, *chain(*self.traits.values())) if matches(one, name, kind))
        return min(map(self.source_of, patterns), default=Source.SIDE_FILE) if self.by_project else Source.SIDE_FILE

    def block_changes(self) -> dict[str, dict[str, Any]]:
        """The traits, as changes to the properties of blocks."""
        open_, clear = {"passable": True, "standable": False}, {"transparent": True}
        solid = {"passable": False, "standable": True}
        effects = {"ignore": open_ | clear, "passable": open_, "see_through": clear, "solid": solid}
        changes: dict[str, dict[str, Any]] = {}
        for trait in TRAITS:
            for pattern in self.traits.get(trait, ()):
                changes.setdefault(block_pattern(pattern), {}).update(effects.get(trait, {"natural": True}))
        return changes

    def unused_patterns(self, names: Iterable[str]) -> tuple[str, ...]:
        """A note, if some of the patterns match none of the names."""
        names, patterns = set(names), [*self.tags, *(pattern for some in self.traits.values() for pattern in some)]
        patterns = [pattern for pattern in patterns if pattern not in self.by_project]
        unused = [repr(pattern) for pattern in patterns if not any(matches(pattern, name) for name in names)]
        return (f"In the side file, nothing matches {', '.join(unused)}.",) if unused else ()


@lru_cache(2**16)
def _plain(pattern: str) -> str:
    return re.sub(r"[^\w*?]|_", "", pattern.casefold())


def matches(pattern: str, name: str, kind: str = "") -> bool:
    """Whether a name or its type fits a pattern with * and ?, in any letter case and with any separators."""
    if pattern.startswith(EXACTLY):
        return pattern[1:] == name
    return any(fnmatchcase(_plain(text), _plain(pattern)) for text in (name, type_of(name), kind) if squashed(text))


def is_exactly(pattern: str, name: str) -> bool:
    return pattern[1:] == name if pattern.startswith(EXACTLY) else _plain(pattern) == _plain(name)


def side_file_of(level: Path) -> Path:
    """`town.levelscope.toml` beside `town.glb`, or beside the folder of a world named `town`."""
    return (
        level.resolve().with_name(level.resolve().name + SIDE_FILE_ENDING)
        if level.is_dir()
        else level.with_suffix(SIDE_FILE_ENDING)
    )


def marked_up(level: Level, markup: Markup) -> Level:
    """The level with what the markup says of any format."""
    level = _edited(level, markup) if markup.props or markup.moved else level
    objects = tuple(_retagged(thing, markup) for thing in level.objects) if markup.tags else level.objects
    axes, regions = level.axes, []
    links = [
        replace(one, start=axes.taken(start), end=axes.taken(end))
        for one, start, end in markup.links
        if isinstance(one, Link)
    ]
    for name, start, end in markup.regions:
        low, high = np.sort([axes.taken(start), axes.taken(end)], axis=0)
        across = np.array([0, 0, 1] if axes.is_side else [0, 1, 0]) * (level.body.height if len(start) == 2 else 0)
        regions.append(LevelObject.named(str(name), low - across, high + across))
    stated = {"start": markup.start and place(markup.start), "end": markup.end and place(markup.end)}
    facts = [Fact(f"the {key}", f"at {at}", markup.source_of(key)) for key, at in stated.items() if at]
    facts += [
        Fact(f"the body's {key.replace('_', ' ')}", f"{value:g}", markup.source_of(key))
        for key, value in markup.body.items()
    ]
    understanding = level.understanding.with_facts(*facts)
    lost = (Dangling(remark, None) for remark in markup.dangling)
    tags = BlockTags(level.block_tags.by_pattern | markup.tags, markup.numbered_in or level.block_tags.numbered_in)
    return replace(
        level,
        objects=objects,
        body=level.body.changed(**markup.body),
        start=axes.taken(markup.start) if markup.start else level.start,
        end=axes.taken(markup.end) if markup.end else level.end,
        workings=level.workings.without_exits() if markup.end else level.workings,
        focus=axes.area(markup.area) if markup.area else level.focus,
        links=level.links + tuple(links),
        regions=level.regions + tuple(regions),
        files=level.files + markup.files,
        remarks=level.remarks + markup.remarks + markup.dangling,
        block_tags=tags if level.is_blocks else BlockTags(),
        road_blocks=markup.roads or level.road_blocks,
        understanding=replace(understanding, dangling=(*understanding.dangling, *lost)),
    )


def _edited(level: Level, markup: Markup) -> Level:
    from levelscope.space.edits import with_blocks, with_moved, with_prop  # Reading a file needs no Numba.

    for prop in markup.props:
        prop = replace(prop, at=level.axes.taken(prop.at), tags=(*prop.tags, *sorted(tags_in_name(prop.name))))
        level = with_blocks(level, prop) if level.is_blocks else with_prop(level, prop)
    names = [thing.name for thing in level.objects]
    for name, to in markup.moved.items():
        if name in names:
            level = with_moved(level, names.index(name), level.axes.taken(to))
        else:
            level = marked_up(level, Markup(dangling=(f"In the side file, there is no {name!r} to move.",)))
    return level


def _retagged(thing: LevelObject, markup: Markup) -> LevelObject:
    """An entry for exactly this name has the last word, so that it can take a tag away."""
    exact = markup.tags.get(EXACTLY + thing.name)
    if exact is None:
        return thing.tagged(markup.tags_of(thing.name, thing.type))
    return thing.retagged(exact)


def ordered_area(corners: Sequence[float]) -> tuple[float, float, float, float]:
    if len(corners) != 4 or not np.isfinite(corners).all():
        raise InputError(f"an area is four numbers, x0, z0, x1, z1, not {list(corners)}")
    x0, z0, x1, z1 = map(float, corners)
    return min(x0, x1), min(z0, z1), max(x0, x1), max(z0, z1)
