"""A user's own block properties: a TOML file with a table for each name or pattern."""

from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from levelscope.model.kinds import Kind


@dataclass(frozen=True)
class BlockOverrides:
    changes: dict[str, dict[str, Any]] = field(default_factory=dict)  # by pattern; later ones win

    def apply(self, kind: Kind) -> Kind:
        for pattern, properties in self.changes.items():
            name = kind.name if ":" in pattern else kind.name.rpartition(":")[2]
            if fnmatchcase(name.lower(), pattern.strip().lower()):
                kind = replace(kind, known=True, **properties)
        return kind


def read_overrides(path: Path) -> BlockOverrides:
    # Imported here, because pydantic is slow to load and most runs have no such file.
    from levelscope.formats.settings import Settings, read_toml

    class Properties(Settings):
        transparent: bool | None = None
        passable: bool | None = None
        standable: bool | None = None
        natural: bool | None = None

    changes = {}
    for pattern, properties in read_toml(path, dict[str, Properties]).items():
        implied = {} if properties.passable is None else {"standable": not properties.passable}
        changes[pattern] = implied | properties.model_dump(exclude_none=True)
    return BlockOverrides(changes)
