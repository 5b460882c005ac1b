"""The choices in how a level is read and played. Those that a side file has keys for are saved to it."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import pydantic

from levelscope.formats.registry import FORMATS, format_by_name
from levelscope.formats.settings.markup import EXACTLY, Markup, side_file_of
from levelscope.formats.settings.side_file import read_side_file
from levelscope.formats.settings.side_file_edits import write_scale_and_up, write_settings
from levelscope.formats.settings.statements import Statement, restate, statements_in
from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import confined_to
from levelscope.server.calls import Tab, remote
from levelscope.server.marking import Saved, saved
from levelscope.server.projects import project_holding
from levelscope.server.world_session import settings_versions, show, side_file_name

_IN_SIDE_FILE = {"scale", "up", "view", "body"}


BodyKey: TypeAlias = Annotated[str, pydantic.Field(pattern=f"^({'|'.join(Body().sizes())})$")]


class Reading(pydantic.BaseModel):
    """Options of `open_subject`."""

    dimension: str | None = None
    floor: bool = False
    scale: float | None = None
    up: Literal["y", "z"] | None = None
    view: Literal["side", "above"] | None = None
    body: dict[BodyKey, float] = {}

    def options(self, has_side_file: bool) -> dict[str, Any]:
        """A level of the user's own goes by its side file alone, as the places in that file do."""
        return self.model_dump(exclude=_IN_SIDE_FILE if has_side_file else None, exclude_defaults=True)


@remote()
def choices(tab: Tab, name: str) -> dict[str, Any]:
    """What the controls need, as far as it is known without opening the level."""
    path, side_file = tab.workspace.readable(name), side_file_name(tab, name)
    versions = {tab.workspace.file_of(name): tab.workspace.version(name)} | settings_versions(tab, name)
    format, values, entries = format_by_name(path, FORMATS), dict[str, Any](), list[str]()
    if format and format.units != "blocks" and format.name != "doom":
        values["scale"] = 1
        values |= {"up": "y"} if format.up == "y" else {}
    with suppress(InputError), confined_to(tab.workspace.root):
        entries = format.entries(path) if format and format.entries else []
        markup = read_side_file(side_file_of(path)) if side_file and versions[side_file] else Markup()
        values = {key: getattr(markup, key) or usual for key, usual in values.items()}
    return {
        "versions": versions,
        "side_file": side_file,
        "project": project_holding(tab, name),
        "format": format and format.name,
        "is_blocks": bool(format and format.units == "blocks"),
        "is_whole": True,
        "entries": entries if len(entries) > 1 else [],
        "joins_entries": bool(format and format.joins_entries),
        "reading": values,
    }


def is_map(level: Level) -> bool:
    return level.axes.is_flat


def stated(level: Level) -> dict[str, Any]:
    """The values that a level was read with, of the choices that its format has."""
    format = FORMATS.get(level.format)
    values: dict[str, Any] = {}
    if not level.is_blocks and level.format != "doom":
        values["scale"] = level.read_with.get("scale") or 1
    if not level.is_blocks and format and format.up == "y":
        values["up"] = level.read_with.get("up") or "y"
    if is_map(level) and format and format.kind == "world":
        values["view"] = "side" if level.axes.is_side else "above"
    layers = {one["name"]: one["solid"] for key in ("tile_layers", "layers") for one in level.details.get(key, ())}
    return values | {"layers": list(layers.items())}


def _write_layer(side_file: Path, name: str, is_solid: bool) -> None:
    fills = (one for one in statements_in(side_file) if one.key in ("solid", "passable"))
    replaced = [one for one in fills if one.value.removeprefix(EXACTLY) == name]
    restate(side_file, "", replaced, [Statement("solid" if is_solid else "passable", EXACTLY + name)])


@remote(in_order=True)
def change(
    tab: Tab,
    name: str,
    reading: Reading,
    centre: tuple[float, float] | None = None,
    layer: tuple[str, bool] | None = None,
) -> Saved | None:
    """Refuse a choice that the level would not open with, or else save it if the side file has a key for it.

    `layer` is a map's layer, and whether it is to be solid.
    """
    side_file, level = side_file_name(tab, name), tab.workspace.readable(name)
    given = reading.model_dump(include=_IN_SIDE_FILE, exclude_defaults=True)
    if side_file is None or not (given or layer):
        show(tab, name, reading.options(bool(side_file)), centre)
        return None

    def write() -> None:
        write_scale_and_up(level, reading.scale, reading.up)
        if reading.view:
            write_settings(level, {"view": reading.view})
        if layer:
            _write_layer(side_file_of(level), *layer)
        show(tab, name, reading.options(True), centre)

    return saved(tab, name, write)
