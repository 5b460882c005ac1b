"""GOALS.toml: the patterns that a dungeon should give, and its limits."""

from pathlib import Path
from typing import Annotated, Any, Self

import pydantic

from levelscope.formats.settings.toml import Settings, read_toml

_Patterns = Annotated[list[str], pydantic.BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class Limits(Settings):
    """Seconds are the personas' mean play time. Rooms leave out corridors."""

    min_seconds: Annotated[float, pydantic.Field(gt=0, le=300)] | None = None
    max_seconds: Annotated[float, pydantic.Field(gt=0, allow_inf_nan=False)] | None = None
    min_rooms: pydantic.PositiveInt | None = None
    max_rooms: pydantic.PositiveInt | None = None
    min_wins: pydantic.NonNegativeInt | None = None

    @pydantic.model_validator(mode="after")
    def _in_order(self) -> Self:
        for name in ("seconds", "rooms"):
            least, most = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if least and most and least > most:
                raise ValueError(f"min_{name}, {least:g}, is above max_{name}, {most:g}")
        return self

    @property
    def stated(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class GoalsFile(Settings):
    goals: _Patterns = pydantic.Field(default_factory=list)
    personas: dict[str, _Patterns] = pydantic.Field(default_factory=dict)
    limits: Limits = Limits()

    @property
    def pairs(self) -> list[tuple[str, str | None]]:
        """Each pattern, with the persona that it is for, or None for all."""
        own = [(text, persona) for persona, texts in self.personas.items() for text in texts]
        return [*((text, None) for text in self.goals), *own]


def read_goals(path: Path) -> GoalsFile:
    return read_toml(path, GoalsFile)
