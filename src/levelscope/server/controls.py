"""How the studio words a setting that a note advises: as its own control, or else as the way to give it."""

from levelscope.runtime.notes import Settings, as_flags, shown

_CONTROLS = {
    "start": "the Start tool",
    "end": "the End tool",
    "view": "“Seen from”",
    "scale": "“Scale”",
    "up": "“Up axis”",
    "solid": "“Solid layers”",
    "floor": "“Put a floor under it”",
    "jump_height": "“Jump up”",
    "jump_distance": "“Jump across”",
}
_SIDE_FILE_KEYS = {"area": "area", "height": "body.height", "body_radius": "body.radius", "climb": "body.step"}


def as_controls(settings: Settings) -> str:
    values = {name: "" if value is None or value is True else shown(value) for name, value in settings.items()}
    if settings.keys() <= _CONTROLS.keys():
        return " and ".join(f"{_CONTROLS[name]} {value}".rstrip() for name, value in values.items())
    if settings.keys() <= _SIDE_FILE_KEYS.keys():
        keys = (f"{_SIDE_FILE_KEYS[name]} = {value}".removesuffix(" = ") for name, value in values.items())
        return f"“{', '.join(keys)}” in the side file"
    return f"the command line's {as_flags(settings)}"
