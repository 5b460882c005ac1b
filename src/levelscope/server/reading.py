"""The choices in how a level is read and played. Those that a side file has keys for are saved to it."""

from typing import Any, Literal

import pydantic

from levelscope.formats.markup import EXACTLY, Markup, side_file_of
from levelscope.formats.registry import FORMATS
from levelscope.formats.side_file import read_side_file
from levelscope.formats.side_file_edits import write_scale_and_up, write_settings
from levelscope.model.axes import LevelAxes
from levelscope.model.level import Level
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import confined_to, write_atomically
from levelscope.server.calls import Tab, remote
from levelscope.server.world_session import show, side_file_name

_JUMP = {"jump_height", "jump_distance"}
_IN_SIDE_FILE = {"scale", "up", "view", *_JUMP}


class Reading(pydantic.BaseModel):
    """Options of `open_subject`."""

    dimension: str | None = None
    floor: bool = False
    scale: float | None = None
    up: Literal["y", "z"] | None = None
    view: Literal["side", "above"] | None = None
    jump_height: float | None = None
    jump_distance: float | None = None

    def options(self, has_side_file: bool) -> dict[str, Any]:
        """A level of the user's own goes by its side file alone, as the places in that file do."""
        return self.model_dump(exclude=_IN_SIDE_FILE if has_side_file else None)


def stated(level: Level) -> dict[str, Any]:
    """The values that a level was read with, of the choices that its format has."""
    format = FORMATS.get(level.format)
    values: dict[str, Any] = {name: getattr(level.body, name) for name in _JUMP}
    if not level.is_blocks:
        values["scale"] = level.read_with.get("scale") or 1
    if not level.is_blocks and format and format.up == "y":
        values["up"] = level.read_with.get("up") or "y"
    if format and format.units == "tiles" and format.kind == "world":
        values["view"] = "side" if level.axes is LevelAxes.SIDE else "above"
    layers = {layer["name"]: layer["solid"] for layer in level.facts.get("tile_layers", ())}
    return values | {"layers": list(layers.items())}


def _with_layer(markup: Markup, name: str, is_solid: bool) -> dict[str, list[str] | None]:
    """The side file's lists, with this layer in one of them."""
    lists = {}
    for trait, is_wanted in (("solid", is_solid), ("passable", not is_solid)):
        kept = [pattern for pattern in markup.traits.get(trait, ()) if pattern.removeprefix(EXACTLY) != name]
        lists[trait] = ([*kept, EXACTLY + name] if is_wanted else kept) or None
    return lists


@remote(in_order=True)
def change(
    tab: Tab,
    name: str,
    reading: Reading,
    centre: tuple[float, float] | None = None,
    layer: tuple[str, bool] | None = None,
) -> str | None:
    """Refuse a choice that the level would not open with, or else save it, and give the side file's version.

    `layer` is a map's layer, and whether it is to be solid.
    """
    side_file, level = side_file_name(tab, name), tab.workspace.readable(name)
    given = reading.model_dump(include=_IN_SIDE_FILE, exclude_none=True)
    if side_file is None or not (given or layer):
        show(tab, name, reading.options(bool(side_file)), centre)
        return side_file and tab.workspace.version(side_file)
    path = tab.workspace.writable(side_file)
    before = path.read_bytes() if path.exists() else None
    with confined_to(tab.workspace.root):
        markup = Markup() if before is None else read_side_file(side_file_of(level))
    settings = ({"view": reading.view} if reading.view else {}) | (_with_layer(markup, *layer) if layer else {})
    try:
        write_scale_and_up(level, reading.scale, reading.up)
        write_settings(level, settings, {key: given[key] for key in given.keys() & _JUMP})
        show(tab, name, reading.options(True), centre)
    except InputError:
        if before is None:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, before)
        raise
    return tab.workspace.version(side_file)
