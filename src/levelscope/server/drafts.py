"""Unsaved work. Each editor writes to a draft of its own, so no tab can replace or delete what another is doing."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import pydantic

from levelscope.features.subject import entries_of
from levelscope.formats.text import read_text
from levelscope.lenses.puzzle.registry import GAMES, as_game, open_collection, read_puzzle
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import STATE_FOLDER, write_atomically
from levelscope.server.calls import Tab, remote
from levelscope.server.following import Identity, find_again, respelling
from levelscope.server.puzzle import own_game_of
from levelscope.server.workspace import NEW, Workspace

DRAFT_VERSION = 1
DUNGEON = "dungeon"

DraftId = Annotated[str, pydantic.Field(pattern=r"^\w[^/\\]*$")]  # Its file's name, less the ending.


class Draft(pydantic.BaseModel):
    name: str
    text: str
    base: str | None  # The version of the file that it was made from.
    game: str | None = None  # A puzzle game's name, or DUNGEON. Where it is not stated, the text tells.
    identity: Identity | None = None  # Of the level that it was made from, as that version of the file had it.
    pattern: str | None = None  # The experience that a dungeon should give.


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


def _under_rules_of(path: Path, draft: Draft) -> str:
    """A level that holds its game takes up the file's rules and legend, unless those lack one of its tiles."""
    with suppress(InputError):
        if (game := GAMES.get(draft.game or "")) and game.is_language:
            old, new = read_puzzle(draft.text, game, draft=True), open_collection(path, game).game
            rows = old.game.sketch(old.level).translate(str.maketrans(respelling(old.game, new)))
            return new.write(new.read(rows, draft=True))
    return draft.text


def _followed(tab: Tab, draft: Draft) -> tuple[Draft, str]:
    """The draft under the name that its level has now, and what has become of that level."""
    if draft.name.startswith(NEW):
        return draft, "new"
    version = None
    with suppress(InputError):
        version = tab.workspace.version(draft.name)
    if version is None:
        return draft, "gone"
    if version == draft.base:
        return draft, "current"
    with suppress(InputError):
        path = tab.workspace.readable(draft.name)
        found = draft.identity and find_again(draft.identity, path, own_game_of(tab, path), draft.text)
        draft = draft.model_copy(update={"text": _under_rules_of(path, draft)})
        if found:
            moved = draft.model_copy(update={"name": Workspace.with_part(draft.name, found.identity.number)})
            if found.is_changed:
                return moved, "changed"
            return moved.model_copy(update={"base": version, "identity": found.identity}), "current"
        if draft.identity or len(entries_of(path)) > 1:
            return draft, "unclear"
    return draft, "changed"


def _entry(tab: Tab, path: Path, name: str | None, id: str | None) -> dict[str, Any] | None:
    try:
        draft = read_draft(tab.workspace, path.stem)
    except InputError:
        return None if name else {"name": path.name, "state": "damaged"}
    if name and Workspace.usual_name(Workspace.file_of(draft.name)) != Workspace.usual_name(Workspace.file_of(name)):
        return None
    followed, state = _followed(tab, draft)
    own_name = Workspace.usual_name(followed.name)
    # An editor that is opened again by its address finds its draft under the name that it had.
    names = {own_name, Workspace.usual_name(draft.name)} if path.stem == id else {own_name}
    if name and Workspace.usual_name(name) not in names:
        return None
    return followed.model_dump() | {"name": own_name, "game": _game_of(tab, draft), "state": state}


@remote(in_order=True)
def listed(tab: Tab, name: str | None = None, id: str | None = None) -> list[dict[str, Any]]:
    """The drafts of one level, or all of them, newest first. `id` is the one that the page's address names."""
    entries = []
    for path in tab.workspace.inside(STATE_FOLDER).glob("drafts/*.json"):
        with suppress(OSError):  # Another tab has just saved it.
            if entry := _entry(tab, path, name, id):
                entries.append(entry | {"id": path.stem, "time": path.stat().st_mtime})
    return sorted(entries, key=lambda entry: -entry["time"])


@remote(in_order=True)
def keep(tab: Tab, id: DraftId, draft: Draft | None, replaces: DraftId | None = None) -> None:
    """Write or remove an editor's own draft. `replaces` is the one that it went on from."""
    path = _file(tab.workspace, id)
    with naming("the draft could not be kept"):
        if draft:
            content = {"format_version": DRAFT_VERSION, **draft.model_dump()}
            write_atomically(tab.workspace.state_file(f"drafts/{id}.json"), json.dumps(content))
        else:
            path.unlink(missing_ok=True)
        if replaces:
            _file(tab.workspace, replaces).unlink(missing_ok=True)


@remote()
def remains(tab: Tab, id: DraftId) -> str:
    """What is left of a damaged draft, with its level's rows on lines of their own."""
    with naming(id):
        return _file(tab.workspace, id).read_text("utf-8", "replace").replace("\\n", "\n")
