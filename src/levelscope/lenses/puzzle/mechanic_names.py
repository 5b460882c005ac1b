"""How mechanics are named in any game, and found by what a designer types."""

import re
from collections.abc import Collection

from levelscope.runtime.errors import AskedError, unknown
from levelscope.runtime.wording import listed


def as_name(words: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", words.casefold()))


def find_mechanic(typed: str, names: Collection[str]) -> str:
    """The mechanic of this name, or else the only one whose name has these words in it."""
    wanted = as_name(typed)
    found = [wanted] if wanted in names else [name for name in names if f"-{wanted}-" in f"-{name}-"]
    if len(found) > 1:
        raise AskedError(f"{typed!r} could be any of these mechanics: {listed(found, 12)}")
    if not found:
        raise AskedError(str(unknown("mechanic", typed, names)) if names else f"there is no mechanic {typed!r}")
    return found[0]
