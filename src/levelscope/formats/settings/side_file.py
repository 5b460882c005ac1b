"""The side file: TOML beside a level, which the designer writes and the studio updates."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
from pydantic import BeforeValidator, Field

from levelscope.formats.readers.heightmap import SIDE_KEPT, read_heights, thinned
from levelscope.formats.references import referenced
from levelscope.formats.settings.markup import (
    PROJECT_FILE,
    TRAITS,
    Between,
    End,
    Lock,
    Markup,
    Motion,
    Terrain,
    ordered_area,
)
from levelscope.formats.settings.toml import Settings, read_toml
from levelscope.formats.text import plain_name, require_version
from levelscope.formats.understand.vocabulary import VOLUMES
from levelscope.model.body import Body
from levelscope.model.objects import Link
from levelscope.model.props import MAX_COORDINATE, Prop
from levelscope.runtime.errors import naming
from levelscope.runtime.notes import about

FORMAT_VERSION = 1

Number = Annotated[float, Field(gt=-MAX_COORDINATE, lt=MAX_COORDINATE)]
Length = Annotated[float, Field(gt=0, lt=MAX_COORDINATE)]
Place = tuple[Number, Number, Number]
Spot = Annotated[tuple[Number, ...], Field(min_length=2, max_length=3)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
lower_case = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def _as_list_of_places(value: Any) -> Any:
    return [value] if isinstance(value, list) and value and not isinstance(value[0], list) else value


class _Body(Settings):
    height: float | None = None
    radius: float | None = None
    slope: float | None = None
    step: float | None = None
    drop: float | None = None
    speed: float | None = None
    jump_height: float | None = None
    jump_distance: float | None = None
    air_jumps: int | None = None
    air_jump_height: float | None = None
    wall_jump: float | None = None
    wall_jump_reach: float | None = None
    dash: float | None = None
    sprint: float | None = None
    coyote_distance: float | None = None


class _Between(Settings):
    start: Spot = Field(alias="from")
    end: Spot = Field(alias="to")


class _Link(_Between):
    kind: Annotated[Literal["jump", "lift", "teleport"], lower_case] = "jump"
    both_ways: bool | None = None
    seconds: Annotated[Number, Field(ge=0)] | None = None

    def link(self) -> Between:
        both_ways = self.kind == "lift" if self.both_ways is None else self.both_ways
        seconds = 0.0 if self.seconds is None and self.kind == "teleport" else self.seconds
        return Between(Link((0, 0, 0), (0, 0, 0), both_ways, seconds, self.kind), self.start, self.end)


class _Lock(Settings):
    door: str
    key: str | None = None
    switch: str | None = None
    uses_up: bool = False
    shuts: bool = False


class _Mover(Settings):
    name: str
    by: Annotated[tuple[Spot, ...], BeforeValidator(_as_list_of_places), Field(min_length=1)]
    switch: str | None = None
    stays: bool = False


class _End(Settings):
    name: str | None = None
    needs: Names = ()


class _Spring(Settings):
    name: str
    height: Length


class _Region(_Between):
    name: str


class _Terrain(Settings):
    heightmap: str
    size: tuple[Length, Length, Length]
    position: Place = (0, 0, 0)
    mirror_x: bool = False
    mirror_z: bool = False
    byte_order: Annotated[Literal["windows", "mac"], lower_case] = "windows"


class PropSettings(Settings):
    name: str
    at: Place
    size: Place = (1, 1, 1)
    shape: Annotated[str, lower_case] = "box"
    tags: Names = ()
    turn: Number = 0
    passable: bool = False
    see_through: bool = False


class LevelSettings(Settings):
    format_version: int = FORMAT_VERSION
    scale: float | None = None
    up: Annotated[str | None, lower_case] = None
    view: Annotated[str | None, lower_case] = None
    start: Spot | None = None
    end: Spot | None = None
    area: tuple[Number, Number, Number, Number] | None = None
    ignore: Names = ()
    passable: Names = ()
    see_through: Names = ()
    solid: Names = ()
    ground: Names = ()
    water: Names = ()
    ladder: Names = ()
    one_way: Names = ()
    deadly: Names = ()
    roads: Names = ()
    pattern: str | None = None
    body: _Body = _Body()
    tags: dict[str, Names] = {}  # noqa: RUF012 - pydantic copies it
    links: tuple[_Link, ...] = ()
    locks: tuple[_Lock, ...] = ()
    movers: tuple[_Mover, ...] = ()
    ends: tuple[_End, ...] = ()
    springs: tuple[_Spring, ...] = ()
    regions: tuple[_Region, ...] = ()
    terrain: _Terrain | None = None
    objects: tuple[PropSettings, ...] = ()
    moved: dict[str, Spot] = {}  # noqa: RUF012

    @pydantic.field_validator("format_version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        require_version(version, FORMAT_VERSION)
        return version

    def markup(self, path: Path) -> Markup:
        terrain, files, notes = None, [], []
        if given := self.terrain:
            files.append(referenced(path, given.heightmap, "heightmap"))
            heights = read_heights(files[0], big_endian=given.byte_order == "mac")
            if max(heights.shape) > SIDE_KEPT:
                notes.append(
                    about(
                        "reading",
                        f"The heightmap is thinned to {SIDE_KEPT:,} samples a side, so finer detail is not measured.",
                    )
                )
            heights = thinned(heights) * given.size[1]
            heights = heights[:: -1 if given.mirror_x else 1, :: -1 if given.mirror_z else 1]
            terrain = Terrain(heights, given.position, given.size[0], given.size[2])
        body = self.body.model_dump(exclude_none=True)
        Body(**body)
        regions = tuple(Between(box.name, box.start, box.end) for box in self.regions)
        traits = {trait: getattr(self, trait) for trait in TRAITS + VOLUMES}
        links, area = tuple(link.link() for link in self.links), self.area and ordered_area(self.area)
        return Markup(
            scale=self.scale,
            up=self.up,
            view=self.view,
            body=body,
            start=self.start,
            end=self.end,
            area=area,
            tags=self.tags,
            traits=traits,
            roads=self.roads or None,
            pattern=self.pattern or None,
            links=links,
            locks=tuple(Lock(**lock.model_dump()) for lock in self.locks),
            movers=tuple(Motion(one.name, one.by, one.switch, one.stays) for one in self.movers),
            ends=tuple(End(one.name, one.needs) for one in self.ends),
            springs={one.name: one.height for one in self.springs},
            regions=regions,
            terrain=terrain,
            props=tuple(Prop(**one.model_dump()) for one in self.objects),
            moved=self.moved,
            files=tuple(files),
            remarks=tuple(notes),
        )


class SideFile(LevelSettings):
    levels: dict[str, LevelSettings] = {}  # noqa: RUF012 - what holds for only one of the levels in a file


class ProjectFile(SideFile):
    check: Any = ()  # Only `check` reads its rules, since they may name Python files.


def model_of(path: Path) -> type[SideFile]:
    return ProjectFile if path.name == PROJECT_FILE else SideFile


def read_project_file(path: Path, names: Sequence[str]) -> Markup:
    """What a project's settings say of a level that goes by these names."""
    markup = read_side_file(path, ProjectFile)
    for name, own in markup.levels.items():
        markup = markup.overlaid(own) if plain_name(name) in map(plain_name, names) else markup
    return replace(markup, levels={}, by_project=markup.given())


def read_side_file(path: Path, kind: type[SideFile] = SideFile) -> Markup:
    content = read_toml(path, kind)
    with naming(path):
        markup = content.markup(path).overlaid(
            Markup(files=(path,), numbered_in=content.area and ordered_area(content.area))
        )
        return replace(markup, levels={name: own.markup(path) for name, own in content.levels.items()})
