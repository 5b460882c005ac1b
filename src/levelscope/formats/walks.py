"""A walk through a level, from a PathOS log or a table of a player's positions."""

import re
from pathlib import Path

from levelscope.formats.pathos import read_pathos
from levelscope.formats.signals import read_signals
from levelscope.formats.table import read_table
from levelscope.formats.text import read_text
from levelscope.model.props import MAX_COORDINATE
from levelscope.model.trace import Trace
from levelscope.runtime.errors import InputError


def read_walk(path: Path) -> Trace:
    if re.search(r'^\W*POSITION"?\s*[,;\t]\W*\d', read_text(path), re.MULTILINE | re.IGNORECASE):
        return read_pathos(path)
    read_table(path, required=("x", "y", "z"))
    walk = read_signals(path)
    if len(walk.times) < 2:
        raise InputError(f"{path}: a walk needs at least two rows")
    if abs(walk.positions).max() > MAX_COORDINATE:
        raise InputError(f"{path}: a position is past the limit of {MAX_COORDINATE:,.0f}")
    return walk
