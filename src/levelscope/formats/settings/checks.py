"""levelscope.toml: level files, and what must hold for them."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import pydantic

from levelscope.formats.settings.side_file import Names, ProjectFile, SideFile
from levelscope.formats.settings.toml import Settings, read_toml
from levelscope.runtime.errors import InputError
from levelscope.runtime.wording import readable


class Bounds(Settings):
    """Written as `true`, `12`, `[20, 40]`, `{ min = 0.3 }` or `{ max = 2 }`. The ends are included."""

    min: float = -math.inf
    max: float = math.inf
    flag: bool | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_short_forms(cls, given: Any) -> Any:
        if isinstance(given, bool):
            return {"min": given, "max": given, "flag": given}
        if isinstance(given, int | float):
            return {"min": given, "max": given}
        if isinstance(given, list) and len(given) == 2:
            return {"min": given[0], "max": given[1]}
        if not isinstance(given, dict) or not given:
            raise ValueError("write true, a number, [least, most], { min = ... } or { max = ... }")
        return given

    @pydantic.model_validator(mode="after")
    def _rises(self) -> "Bounds":
        if not self.min <= self.max:
            raise ValueError("its least is above its most")
        return self

    def holds(self, value: float | None) -> bool:
        return value is not None and self.min <= value <= self.max

    def __str__(self) -> str:
        if self.flag is not None:
            return readable(self.flag)
        if self.min == self.max:
            return f"{self.min:g}"
        if self.max == math.inf:
            return f"at least {self.min:g}"
        return f"at most {self.max:g}" if self.min == -math.inf else f"{self.min:g} to {self.max:g}"


_Mechanics = Annotated[
    tuple[str, ...],
    pydantic.BeforeValidator(lambda given: list(map(str, given if isinstance(given, list) else [given]))),
]


class Rule(Settings):
    """One `[[check]]` table. Each key that is not a setting names a measure."""

    levels: Names = ()  # By default, all of the project's.
    game: str | None = None
    pattern: str | None = None
    agent: str = "utility"
    runs: pydantic.PositiveInt = 1
    seed: pydantic.NonNegativeInt = 0
    sample: Annotated[float, pydantic.Field(gt=0, le=1)] | None = None
    radius: pydantic.PositiveFloat | None = None
    max_states: pydantic.PositiveInt = 50_000_000
    needs: _Mechanics = ()
    forbid: _Mechanics = ()

    model_config = pydantic.ConfigDict(extra="allow", frozen=True)


class ChecksFile(SideFile):
    check: tuple[Rule, ...] = ()


def read_checks(path: Path) -> ChecksFile:
    return read_toml(path, ChecksFile)


def settings_in(path: Path) -> list[str]:
    """What the file says of how levels are read, which a change to its rules leaves as it was."""
    with suppress(InputError):
        return [read_toml(path, ProjectFile).model_dump_json(exclude={"check"})]
    return ["damaged"]
