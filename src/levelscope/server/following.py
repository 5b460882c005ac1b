"""Finds a level again in a file of several, after levels have been added, removed, moved or changed around it."""

from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import pydantic
import xxhash
from rapidfuzz.fuzz import ratio

from levelscope.lenses.puzzle.game import Game
from levelscope.lenses.puzzle.registry import open_collection
from levelscope.model.puzzles import Grid
from levelscope.runtime.errors import InputError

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


def identity_of(path: Path, number: int, game: str | None = None) -> Identity:
    collection = open_collection(path, game)
    levels = collection.game.entry_texts(collection.text)
    return Identity(rows=levels[number - 1], number=number, digests=_digests(levels))


def respelling(old: Game, new: Game) -> dict[str, str]:
    """For two versions of a game that has a legend of its own: the new character for each that has changed."""
    before, after = (
        {brush.name.casefold(): game.sketch(Grid((brush.glyph,))).rstrip("\n") for brush in game.brushes}
        for game in (old, new)
    )
    return {glyph: after[name] for name, glyph in before.items() if after.get(name, glyph) != glyph}


def find_again(was: Identity, path: Path, game: str | None = None, edited: str | None = None) -> Found | None:
    """None if the level is gone, or if it is unclear which of the file's levels it has become.

    The editor's text, as `edited`, has the legend that the level was written in.
    """
    collection = open_collection(path, game)
    levels, found = collection.game.entry_texts(collection.text), []
    readings = [levels]
    with suppress(InputError):
        if edited and collection.game.is_language:
            back = respelling(collection.game, collection.game.defined_by(edited))
            table = {ord(typed): old for new, old in back.items() for typed in new.lower() + new.upper() + new}
            readings.append([rows.translate(table) for rows in levels])
    for reading in readings:
        if (index := index_now(was, reading)) is not None:
            rows = reading[index], was.rows
            is_changed = rows[0] != rows[1] if reading is levels else rows[0].lower() != rows[1].lower()
            found.append(Found(Identity(rows=levels[index], number=index + 1, digests=_digests(levels)), is_changed))
    return min(found, key=lambda one: one.is_changed, default=None)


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
