"""The tables of settings that speak of the open level: what they state, in words, and how a statement is changed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from levelscope.formats.settings.markup import EXACTLY, side_file_of
from levelscope.formats.settings.statements import PATTERN_LISTS, Statement, restate, statements_in
from levelscope.model.level import Level
from levelscope.runtime.errors import InputError
from levelscope.runtime.wording import listed, place
from levelscope.server.calls import Tab
from levelscope.server.marking import Saved, open_file, saved
from levelscope.server.workspace import ChangedOnDiskError
from levelscope.server.world_session import (
    level_in,
    project_file_name,
    session_in,
    subject_in,
)

_CHANGED = "the settings have changed on disk since; look at them again first"
Matter: TypeAlias = tuple[str, str]


class Scope(NamedTuple):
    """A table of a settings file, and the levels that it speaks of."""

    label: str
    path: Path
    section: str = ""

    def statements(self) -> list[Statement]:
        return statements_in(self.path, self.section)


def scopes_of(tab: Tab) -> dict[str, Scope]:
    """The narrowest first, as each wins over those after it."""
    (path, section), project_file = open_file(tab), project_file_name(tab, session_in(tab).name)
    scopes = {"level": Scope("this level", side_file_of(path), section)}
    if section:
        scopes["file"] = Scope("all its maps", side_file_of(path))
    if project_file:
        shared = tab.workspace.inside(project_file)
        if (named := Scope("its name in the project", shared, section or path.stem)).statements():
            scopes["named"] = named
        scopes["project"] = Scope("the whole project", shared)
    return scopes


def matter_of(statement: Statement) -> Matter:
    """What it settles. Of two statements that settle the same, the later takes the other's place."""
    key, value = statement
    if key in ("body", "tags", "moved"):
        return key, next(iter(value))
    if key in ("springs", "movers", "ends", "locks"):
        return "thing", value.get("name") or value.get("door") or repr(value)
    if key in PATTERN_LISTS and key not in ("see_through", "ground", "roads"):
        return "thing", value
    return (key, "") if key in ("view", "start", "end") else (key, repr(value))


def state(tab: Tab, scope: str, added: Iterable[Statement], settled: Iterable[Matter] = (), source: str = "") -> Saved:
    """Add statements in place of those that settle the same, and take out those on what else is `settled`.

    They go from this scope, from the `source` of a move, and from the narrower scopes, where they would win.
    """
    scopes, added, lost = scopes_of(tab), list(added), level_in(tab).understanding.dangling
    if scope not in scopes:
        raise ChangedOnDiskError(_CHANGED)
    matters = {*settled, *map(matter_of, added)}
    cleared = {*list(scopes)[: list(scopes).index(scope) + 1], source}

    def write() -> None:
        for key, table in scopes.items():
            old = [one for one in table.statements() if key in cleared and matter_of(one) in matters]
            if old or key == scope:
                restate(table.path, table.section, old, added if key == scope else [])
        if newly_lost := set(subject_in(tab).space.level.understanding.dangling) - set(lost):
            raise InputError(min(one.words for one in newly_lost))

    return saved(tab, session_in(tab).name, write)


def statement_in(tab: Tab, scope: str, written: str) -> Statement:
    """The page names a statement by its `repr`."""
    table = scopes_of(tab).get(scope)
    if (found := next((one for one in (table.statements() if table else ()) if repr(one) == written), None)) is None:
        raise ChangedOnDiskError(_CHANGED)
    return found


def take_out(tab: Tab, scope: str, statements: list[Statement]) -> Saved:
    table = scopes_of(tab)[scope]
    return saved(tab, session_in(tab).name, lambda: restate(table.path, table.section, statements, []))


def words_for(statement: Statement, level: Level) -> str:
    key, value = statement

    def at(spot: list[float]) -> str:
        return level.axes.place(level.axes.taken(map(float, spot)))

    def named(*patterns: Any) -> str:
        flat = [one for some in patterns for one in ([some] if isinstance(some, str) else some)]
        return listed([one.removeprefix(EXACTLY) for one in flat])

    match key, value:
        case "start" | "end", _:
            return f"The {key} is at {at(value)}"
        case "view", _:
            return "It is seen from the side" if value.strip().lower() == "side" else "It is seen from above"
        case "area", _:
            return f"Only the area {place(value)} counts"
        case "body", _:
            [(name, size)] = value.items()
            return f"The player's {name.replace('_', ' ')} is {float(size):g}"
        case "tags", _:
            [(name, tags)] = value.items()
            return f"{named(name)} is tagged {named(tags).replace('_', ' ')}" if tags else f"{named(name)} has no tags"
        case "moved", _:
            [(name, to)] = value.items()
            return f"{name} is moved to {at(to)}"
        case "objects", _:
            return f"{value['name']} is added at {at(value['at'])}"
        case "links", _:
            return f"A {value.get('kind', 'jump')} leads from {at(value['from'])} to {at(value['to'])}"
        case "regions", _:
            return f"{value['name']} is a region"
        case "springs", _:
            return f"{named(value['name'])} is a spring of {float(value['height']):g}"
        case "movers", _:
            return f"{named(value['name'])} moves by {value['by']}"
        case "locks", _:
            opener = value.get("key") or value.get("switch")
            return f"{named(value['door'])} is " + (f"opened by {named(opener)}" if opener else "not locked")
        case "ends", _:
            needs = f", with {named(value['needs'])}" if value.get("needs") else ""
            return f"{named(value['name'])} is the end{needs}" if value.get("name") else f"It ends by itself{needs}"
    says = {"ignore": "left out", "roads": "a road", "ladder": "a ladder"}.get(key, key.replace("_", "-"))
    return f"{named(value)} is {says}"
