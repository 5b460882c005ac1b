"""A project's table of levels and verdicts, which follows the files on disk. Gallery cards share those verdicts."""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from levelscope.examples import PREFIX
from levelscope.features.access import access_of
from levelscope.features.projects import game_holding, levels_of
from levelscope.features.review import LevelReview, review_of
from levelscope.formats.registry import FORMATS, format_by_name
from levelscope.model.finding import UNKNOWN
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import confined_to
from levelscope.runtime.notes import without
from levelscope.server import precompile
from levelscope.server.calls import Tab, remote
from levelscope.server.files import is_project
from levelscope.server.sources import Sources, rest, stamp_of
from levelscope.server.world_session import game_of, load_within, root_for, sources_of

GOOD = "good"


class Row(NamedTuple):
    """A level's review in a few words. `verdict` is empty if it could not be measured, and `first` then says why."""

    verdict: str
    headline: str
    tone: str  # The severity of its worst finding, or GOOD.
    first: str  # That finding, or else what is known of its end.
    player: str  # What trials showed of the player.


class _Kept(NamedTuple):
    row: Row
    sources: Sources


_kept: dict[tuple[Path, int | None], _Kept] = {}


def reviewed(tab: Tab, name: str) -> _Kept:
    """A level is reviewed again only once a file that it rests on has changed."""
    key = tab.workspace.readable(name), tab.workspace.part_of(name)
    if key not in _kept or not _kept[key].sources.are_unchanged():
        precompile.wait()  # Compiling here would hold up the level that the user opens.
        sources = sources_of(tab, name)
        _kept[key] = _Kept(_row_of(tab, name, sources), sources)
    return _kept[key]


def _row_of(tab: Tab, name: str, sources: Sources) -> Row:
    try:
        subject = load_within(tab, name, {}, sources=sources)
        found = review_of(subject, jobs=1)
    except InputError as error:
        why = without(without(str(error), f"{tab.workspace.readable(name)}: "), f"{root_for(tab, name)}/")
        return Row("", "cannot be measured", UNKNOWN, why, "")
    facts = {fact.kind: fact.message for fact in found.facts}
    verdict = LevelReview(name, subject.once(access_of).end_is_reachable, found).verdict
    tone, first = (
        (found.findings[0].severity, found.findings[0].message) if found.findings else (GOOD, facts.get("end", ""))
    )
    return Row(verdict, found.headline, tone, first, facts.get("player", ""))


def _name_of(tab: Tab, path: Path, near: str) -> str:
    """The studio's name for a path that lies with the level or the project named `near`."""
    name = path.relative_to(root_for(tab, near)).as_posix()
    return PREFIX + name if near.startswith(PREFIX) else name


def project_holding(tab: Tab, name: str) -> str | None:
    """The project whose table lists a level."""
    if is_project(tab.workspace.readable(name)):
        return tab.workspace.file_of(name)
    game = game_of(tab, name)
    return _name_of(tab, game, name) if game else None


def levels_in(tab: Tab, name: str, sources: Sources | None = None) -> dict[str, str]:
    """The label of each level, by the name that opens it."""
    top, levels = _top_of(tab, name), {}
    with naming(name), confined_to(root_for(tab, name), sources.note if sources else None):
        top.stat()
        for file, entry in levels_of(top) or ([(top, "")] if top.is_file() else []):
            format = format_by_name(file, FORMATS)
            part = f"#{format.entry_number(file, entry)}" if format and entry else ""
            label = "#".join(filter(None, (file.relative_to(top).as_posix() if file != top else "", entry)))
            levels[_name_of(tab, file, name) + part] = label or file.name
    return levels


def _top_of(tab: Tab, name: str) -> Path:
    """An engine's own project file stands for its folder."""
    path = tab.workspace.readable(name)
    return (game_holding(path) if path.is_file() and is_project(path) else None) or path


@remote()
def follow(tab: Tab, name: str) -> Iterator[dict[str, Any]]:
    """The whole table, again each time that it changes. One level is reviewed between two looks at the disk."""
    top, listing, levels, problem = _top_of(tab, name), None, dict[str, str](), ""
    format, kept, told = format_by_name(top, FORMATS), dict[str, _Kept](), None
    about = {"has_whole_world": bool(format and format.joins_entries), "is_game": bool(format and format.levels_in)}
    while True:
        began, stamp = time.thread_time(), cache(stamp_of)
        if listing is None or not listing.are_unchanged(stamp):
            listing = Sources(top)
            try:
                levels, problem = levels_in(tab, name, listing), ""
            except InputError as error:
                problem = without(str(error), f"{root_for(tab, name)}/")
            began = time.thread_time()
        due = [level for level in levels if level not in kept or not kept[level].sources.are_unchanged(stamp)]
        seconds = time.thread_time() - began
        rows = [
            {"name": level, "label": label, "is_due": level in due}
            | (kept[level].row._asdict() if level in kept else {})
            for level, label in levels.items()
        ]
        if (table := about | {"levels": rows, "problem": problem}) != told:
            yield (told := table)
        if due:
            kept[due[0]] = reviewed(tab, due[0])
        else:
            rest(seconds)
