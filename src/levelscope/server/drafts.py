"""Unsaved work. Each editor writes to a draft of its own, so no tab can replace or delete what another is doing."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import pydantic

from levelscope.formats.text import read_text
from levelscope.lenses.puzzle.registry import GAMES, as_game
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import STATE_FOLDER, write_atomically
from levelscope.server.calls import Tab, remote
from levelscope.server.workspace import NEW, Workspace

DRAFT_VERSION = 1
DUNGEON = "dungeon"

DraftId = Annotated[str, pydantic.Field(pattern=r"^\w[^/\\]*$")]  # Its file's name, less the ending.


class Draft(pydantic.BaseModel):
    name: str
    text: str
    base: str | None  # The version of the file that it was made from.
    game: str | None = None  # A puzzle game's name, or DUNGEON. Where it is not stated, the text tells.


def _file(workspace: Workspace, id: str) -> Path:
    return workspace.inside(f"{STATE_FOLDER}/drafts/{id}.json")


def read_draft(workspace: Workspace, id: str) -> Draft:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        content = json.loads(read_text(_file(workspace, id)))
        if content["format_version"] == DRAFT_VERSION:
            return Draft.model_validate(content)
    raise InputError("this draft is damaged, or is from a newer Levelscope")


def _game_of(tab: Tab, draft: Draft) -> str:
    if draft.game or draft.name.startswith(NEW):
        return draft.game or draft.name.removeprefix(NEW)
    ending = Path(Workspace.file_of(draft.name)).suffix.lower()
    named = [game for game in GAMES if ending == game.suffix and ending not in game.shared_endings]
    own = [game for game in map(as_game, filter(None, [tab.options.game])) if ending == game.suffix]
    return next((game.name for game in (*named, *(one for one in GAMES if one.recognises(draft.text)), *own)), DUNGEON)


def _state(workspace: Workspace, draft: Draft) -> str:
    """What has become of the file that the draft was made from."""
    if draft.name.startswith(NEW):
        return "new"
    with suppress(InputError):
        if version := workspace.version(draft.name):
            return "current" if version == draft.base else "changed"
    return "gone"


def _entry(tab: Tab, path: Path, name: str | None) -> dict[str, Any] | None:
    try:
        draft = read_draft(tab.workspace, path.stem)
    except InputError:
        return None if name else {"name": path.name, "state": "damaged"}
    own_name = Workspace.usual_name(draft.name)
    if name and own_name != Workspace.usual_name(name):
        return None
    return vars(draft) | {"name": own_name, "game": _game_of(tab, draft), "state": _state(tab.workspace, draft)}


@remote(in_order=True)
def listed(tab: Tab, name: str | None = None) -> list[dict[str, Any]]:
    """The drafts of one level, or all of them, newest first."""
    entries = []
    for path in tab.workspace.inside(STATE_FOLDER).glob("drafts/*.json"):
        with suppress(OSError):  # Another tab has just saved it.
            if entry := _entry(tab, path, name):
                entries.append(entry | {"id": path.stem, "time": path.stat().st_mtime})
    return sorted(entries, key=lambda entry: -entry["time"])


@remote(in_order=True)
def keep(tab: Tab, id: DraftId, draft: Draft | None, replaces: DraftId | None = None) -> None:
    """Write or remove an editor's own draft. `replaces` is the one that it went on from."""
    path = _file(tab.workspace, id)
    with naming("the draft could not be kept"):
        if draft:
            content = {"format_version": DRAFT_VERSION, **draft.model_dump()}
            write_atomically(tab.workspace.writable(tab.workspace.name_of(path)), json.dumps(content))
        else:
            path.unlink(missing_ok=True)
        if replaces:
            _file(tab.workspace, replaces).unlink(missing_ok=True)


@remote()
def remains(tab: Tab, id: DraftId) -> str:
    """What is left of a damaged draft, with its level's rows on lines of their own."""
    with naming(id):
        return _file(tab.workspace, id).read_text("utf-8", "replace").replace("\\n", "\n")
