"""The keys of a `.scene` file."""

from typing import Annotated

from pydantic import Field

from levelscope.formats.side_file import LevelSettings, Number, PropSettings

_Spot = Annotated[tuple[Number, ...], Field(min_length=2, max_length=3)]


class _Object(PropSettings):
    at: _Spot  # type: ignore[assignment]


class SceneFile(LevelSettings):
    size: tuple[Number, Number] = (0, 0)
    start: _Spot | None = None  # type: ignore[assignment]
    end: _Spot | None = None  # type: ignore[assignment]
    objects: tuple[_Object, ...] = ()
