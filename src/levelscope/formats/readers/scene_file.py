"""The keys of a `.scene` file."""

from levelscope.formats.settings.side_file import LevelSettings, Number, PropSettings, Spot


class _Object(PropSettings):
    at: Spot  # type: ignore[assignment]


class SceneFile(LevelSettings):
    size: tuple[Number, Number] = (0, 0)
    objects: tuple[_Object, ...] = ()
