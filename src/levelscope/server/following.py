"""Finds a level again in a file of several, after levels have been added, removed, moved or changed around it."""

from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import pydantic
import xxhash
from rapidfuzz.fuzz import ratio

from levelscope.lenses.puzzle.registry import open_collection

_ALIKE, _LEAD = 70, 10  # In percent: how alike a changed level must be, and by how much it must beat the next.


class Identity(pydantic.BaseModel):
    """What a level is, apart from its number: its own rows, and the levels that stood around it."""

    rows: str
    number: int = pydantic.Field(ge=1)
    digests: list[str]  # Of the rows of each level in the file.


class Found(NamedTuple):
    identity: Identity  # As the file has it now.
    is_changed: bool


def _digests(levels: list[str]) -> list[str]:
    return [xxhash.xxh3_64_hexdigest(rows.encode(errors="replace")) for rows in levels]


def _levels_in(path: Path, game: str | None) -> list[str]:
    collection = open_collection(path, game)
    return collection.game.entry_texts(collection.text)


def identity_of(path: Path, number: int, game: str | None = None) -> Identity:
    levels = _levels_in(path, game)
    return Identity(rows=levels[number - 1], number=number, digests=_digests(levels))


def find_again(was: Identity, path: Path, game: str | None = None) -> Found | None:
    """None if the level is gone, or if it is unclear which of the file's levels it has become."""
    levels = _levels_in(path, game)
    index = index_now(was, levels)
    if index is None:
        return None
    return Found(Identity(rows=levels[index], number=index + 1, digests=_digests(levels)), levels[index] != was.rows)


def index_now(was: Identity, levels: list[str]) -> int | None:
    """The level's place from 0 among the rows of a file's present levels."""
    old, digests = was.number - 1, _digests(levels)
    stretches = SequenceMatcher(None, was.digests, digests, autojunk=False).get_opcodes()
    twins = [index for index, rows in enumerate(levels) if rows == was.rows]
    in_its_stead: int | None = None
    for change, first, stop, new_first, new_stop in stretches:
        if change == "equal":
            twins = [index for index in twins if not new_first <= index < new_stop]  # Those are other levels.
        if first <= old < stop and change == "equal":
            return new_first + old - first
        if first <= old < stop and stop - first == new_stop - new_first:
            in_its_stead = new_first + old - first
    if twins:
        return twins[0] if len(twins) == 1 else None

    known = set(was.digests)
    scores = {index: ratio(was.rows, rows) for index, rows in enumerate(levels) if digests[index] not in known}
    best, *others = [*sorted(scores, key=lambda index: -scores[index]), None]
    if best is not None and scores[best] >= _ALIKE:
        is_clear = others[0] is None or scores[best] - scores[others[0]] >= _LEAD
        if is_clear or best == in_its_stead:
            return best
        return None
    return in_its_stead if in_its_stead in scores else None
