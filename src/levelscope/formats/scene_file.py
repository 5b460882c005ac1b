"""The keys of a `.scene` file."""

from typing import Annotated

from pydantic import Field

from levelscope.formats.settings import Settings
from levelscope.formats.side_file import Names, Number, Place, SideFile, lower_case

_Spot = Annotated[tuple[Number, ...], Field(min_length=2, max_length=3)]


class _Object(Settings):
    name: str
    at: _Spot
    size: Place = (1, 1, 1)
    shape: Annotated[str, lower_case] = "box"
    tags: Names = ()
    turn: Number = 0
    passable: bool = False
    see_through: bool = False


class SceneFile(SideFile):
    size: tuple[Number, Number] = (0, 0)
    start: _Spot | None = None  # type: ignore[assignment]
    end: _Spot | None = None  # type: ignore[assignment]
    objects: tuple[_Object, ...] = ()
