"""Settings files: TOML, checked against a pydantic model."""

import reprlib
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import pydantic
from pydantic_core import ErrorDetails

from levelscope.formats.text import plain_name, read_text
from levelscope.runtime.errors import InputError, naming

Model = TypeVar("Model")

_WANTED = {  # By how pydantic's name for the fault begins.
    "int_parsing_size": "a smaller number",
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "greater_than_equal": "at least {ge:g}",
    "greater_than": "more than {gt:g}",
    "less_than_equal": "at most {le:g}",
    "less_than": "less than {lt:g}",
    "literal": "{expected}",
    "string_type": "text",
    "bool": "true or false",
    "tuple": "a list",
    "list": "a list",
    "dict": "a table",
    "model": "a table",
    "dataclass": "a table",
}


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
        place = ".".join(str(part) for part in fault["loc"])
        raise InputError(f"{place}: {_cause_of(fault)}" if place else _cause_of(fault)) from error


def wanted_for(fault: ErrorDetails) -> str:
    """What a value should have been, such as `a number`, if its type or its size is at fault."""
    words = next((words for start, words in _WANTED.items() if fault["type"].startswith(start)), "")
    return words.format(**fault.get("ctx", {}))


def _cause_of(fault: ErrorDetails) -> str:
    if wanted := wanted_for(fault):
        return f"it must be {wanted}, not {reprlib.repr(fault['input'])}"
    causes = {
        "extra_forbidden": "unknown key",
        "missing": "it is missing",
        "too_short": "it has too few values, and needs at least {min_length}",
        "too_long": "it has too many values, and takes at most {max_length}",
    }
    if fault["type"] in causes:
        return causes[fault["type"]].format(**fault.get("ctx", {}))
    return fault["msg"].removeprefix("Value error, ")
