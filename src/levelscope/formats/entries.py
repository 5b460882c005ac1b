"""Levels grouped by the generator that made them, and the judges' scores of those generators."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from levelscope.formats.levels import is_level
from levelscope.formats.table import read_table
from levelscope.formats.text import plain_name
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import name_of

_NAME_COLUMNS = ("generator", "entry", "name")


def entry_key(name: str) -> str:
    """What a folder's name and a row's name must share: `Team A` is `team_a`, and `07` is `7`."""
    return "_".join(part.lstrip("0") or "0" for part in plain_name(name.removesuffix(".0")).split("_"))


def read_groups(path: Path) -> dict[str, list[Path]]:
    """From a table with the columns generator and level, or a folder with a level or a folder of levels for each."""
    groups = defaultdict(list)
    if path.is_dir():
        with naming(path):
            for entry in sorted(path.iterdir()):
                if is_level(entry):
                    groups[name_of(entry)].append(entry)
                elif levels := [level for level in sorted(entry.glob("*")) if is_level(level)]:
                    groups[name_of(entry)] += levels
    else:
        table = read_table(path, required=("generator", "level"))
        for generator, level in zip(table.texts("generator"), table.texts("level"), strict=True):
            groups[generator].append(path.parent / level.replace("\\", "/"))
    if not groups:
        raise InputError(f"{path}: found no levels in it")
    return dict(groups)


def read_scores(path: Path) -> pd.DataFrame:
    """A row for each generator, by name, and a column for each criterion. One generator's rows are averaged."""
    table = read_table(path)
    name_column = next((name for name in _NAME_COLUMNS if name in table.header), table.header[0])
    criteria = [name for name in table.header if name not in (name_column, "", "judge") and table.has_numbers(name)]
    if not criteria:
        raise InputError(f"{path}: it has no column of scores beside {name_column!r}")
    scores = pd.DataFrame({name: table.numbers(name, gaps=True) for name in criteria}, index=table.texts(name_column))
    return scores.dropna(how="all").groupby(level=0, sort=False).mean()
