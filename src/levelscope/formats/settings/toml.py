"""Settings files: TOML, checked against a pydantic model."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from levelscope.formats.text import plain_name, read_text
from levelscope.runtime.errors import InputError, naming

Model = TypeVar("Model")


class Settings(pydantic.BaseModel):
    """A table of settings. Keys may be in any letter case, and an unknown one is an error."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, table: Any) -> Any:
        return {plain_name(key): value for key, value in table.items()} if isinstance(table, dict) else table


def read_toml(path: Path, model: type[Model]) -> Model:
    text = read_text(path)
    with naming(path):
        try:
            return validated(tomllib.loads(text), model)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"it is not valid TOML: {error}") from error


def validated(content: Any, model: type[Model]) -> Model:
    """`content` as a pydantic `model`, or an error that names the first key at fault."""
    try:
        return pydantic.TypeAdapter(model).validate_python(content)
    except pydantic.ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        cause = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        place = ".".join(str(part) for part in fault["loc"])
        raise InputError(f"{place}: {cause}" if place else cause) from error
