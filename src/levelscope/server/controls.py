"""How the studio words a setting, in a note that advises it or in a refusal of its value: as the page's control."""

import pydantic

from levelscope.formats.settings.toml import wanted_for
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
    "air_jumps": "“Air jumps”",
    "height": "“Height”",
    "body_radius": "“Radius”",
    "climb": "“Step up”",
}
_SIDE_FILE_KEYS = {"area": "area"}


def as_controls(settings: Settings) -> str:
    values = {name: "" if value is None or value is True else shown(value) for name, value in settings.items()}
    if settings.keys() <= _CONTROLS.keys():
        return " and ".join(f"{_CONTROLS[name]} {value}".rstrip() for name, value in values.items())
    if settings.keys() <= _SIDE_FILE_KEYS.keys():
        keys = (f"{_SIDE_FILE_KEYS[name]} = {value}".removesuffix(" = ") for name, value in values.items())
        return f"“{', '.join(keys)}” in the side file"
    return f"the command line's {as_flags(settings)}"


def refusal_of(error: pydantic.ValidationError) -> str:
    """A sentence on the first value that a call cannot take."""
    fault = error.errors()[0]
    key = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "value")
    name = _CONTROLS[key] if _CONTROLS.get(key, "").startswith("“") else f"The {key.replace('_', ' ')}"
    if not (wanted := wanted_for(fault)):
        is_miscounted = fault["type"] in ("missing", "too_short", "too_long") and isinstance(fault["input"], list)
        return f"{name} has too few or too many numbers." if is_miscounted else f"{name} is missing or cannot be read."
    given = "" if fault["input"] in (None, "") else f", not {fault['input']}"
    return f"{name} must be {wanted}{given}."
