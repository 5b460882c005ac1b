"""What was understood of the open level and from where, and the user's corrections, for it or for its project."""

from collections.abc import Collection, Iterator
from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from levelscope.formats.settings.markup import EXACTLY, matches
from levelscope.formats.settings.statements import Statement
from levelscope.model.body import PARTS_OF_A_JUMP
from levelscope.model.level import Level
from levelscope.model.objects import Point, type_of
from levelscope.model.understanding import Fact
from levelscope.runtime.errors import InputError, unknown
from levelscope.server.calls import Tab, remote
from levelscope.server.marking import Saved
from levelscope.server.reading import BodyKey
from levelscope.server.scopes import matter_of, scopes_of, state, statement_in, take_out, words_for
from levelscope.server.world_session import (
    level_in,
    session_in,
    side_file_name,
)

_OF_THE_LEVEL = ("the body", "the view", "the start", "the end", "the level")  # The subjects that are no things.
_PLACED = ("start", "end", "area", "links", "regions", "objects", "moved")  # These mean nothing in another level.
_Finite = Annotated[float, pydantic.Field(allow_inf_nan=False, gt=-1e9, lt=1e9)]


# What the page shows


@remote()
def understood(tab: Tab) -> dict[str, Any]:
    session, level = session_in(tab), level_in(tab)
    can_change = side_file_name(tab, session.name) and not session.lacks_side_file
    scopes, facts = scopes_of(tab) if can_change else {}, level.understanding.facts
    places = {one.path: one.at for one in level.workings.movers} | {one.path: one.at for one in level.workings.triggers}
    places |= {thing.path: thing.foot for thing in (*level.doors, *level.objects)}
    return {
        "body": dict(_body_of(level)),
        "unit": _unit_of(level),
        "has_roles": level.body.physics.jump != "fixed",  # Doom, Quake and Minecraft say what each thing is.
        "facts": [
            _told(fact) | {"spot": session.to_page(places[fact.subject]).tolist() if fact.subject in places else None}
            for fact in facts
            if not fact.subject.startswith(_OF_THE_LEVEL) or fact.subject in ("the view", "the level")
        ],
        "names": {name: type_of(name) for name in sorted(_names_in(level))},
        "links": [session.to_page([link.start, link.end]).tolist() for link in level.links],
        "scopes": {key: scope.label for key, scope in scopes.items()},
        "stated": [
            {"scope": key, "statement": repr(one), "words": words_for(one, level), "is_placed": one.key in _PLACED}
            | {"body_key": next(iter(one.value)) if one.key == "body" else None}
            for key, scope in scopes.items()
            for one in scope.statements()
        ],
    }


def _told(fact: Fact) -> dict[str, Any]:
    return fact.to_json() | {"origin": fact.origin, "is_thing": fact.subject not in _OF_THE_LEVEL}


def _body_of(level: Level) -> Iterator[tuple[str, dict[str, Any]]]:
    facts = {fact.subject: fact for fact in reversed(level.understanding.facts)}
    for key, size in level.body.sizes().items():
        fact = facts.get(f"the body's {key.replace('_', ' ')}")
        fact = fact or (facts.get("the body") if key in ("height", "radius") else None)
        is_unknown = level.body.physics.jump == "unknown" and level.axes.has_heights and key.startswith("jump")
        yield key, {"value": None if is_unknown else f"{size:.5g}", "fact": fact and _told(fact)}


def _unit_of(level: Level) -> str:
    if level.is_blocks or level.axes.tile == 1:
        return "blocks" if level.is_blocks else "tiles"
    return "pixels" if level.axes.is_flat and level.axes.pixels == (1, 1) else "level units"


def _names_in(level: Level) -> set[str]:
    paths = [thing.path for thing in level.objects] + [doubt.path for doubt in level.understanding.doubts]
    paths += [fact.subject for fact in level.understanding.facts if not fact.subject.startswith(_OF_THE_LEVEL)]
    return {path.rpartition("/")[2] for path in paths if path}


# Changes


def _with_parts(tab: Tab, body: dict[str, float], left_alone: Collection[str] = ()) -> list[Statement]:
    """The page shows a jump's parts by themselves, so they are stated with it, and stay as they were."""
    sizes = level_in(tab).body.sizes()
    parts = (part for key in body for part in PARTS_OF_A_JUMP.get(key, ()) if sizes[part] and part not in left_alone)
    stated = {part: sizes[part] for part in parts} | {key: float(size) for key, size in body.items()}
    return [Statement("body", {key: int(size) if size % 1 == 0 else size}) for key, size in stated.items()]


@remote(in_order=True)
def remove(tab: Tab, scope: str, statement: str) -> Saved:
    """An added object takes its tags and its move with it."""
    removed = [found := statement_in(tab, scope, statement)]
    if found.key == "objects":
        its_own = ("tags", EXACTLY + found.value["name"]), ("moved", found.value["name"])
        removed += [one for one in scopes_of(tab)[scope].statements() if matter_of(one) in its_own]
    return take_out(tab, scope, removed)


@remote(in_order=True)
def move(tab: Tab, scope: str, statement: str, to: str) -> Saved:
    found = statement_in(tab, scope, statement)
    return state(tab, to, _with_parts(tab, found.value) if found.key == "body" else [found], source=scope)


@remote(in_order=True)
def set_body(tab: Tab, scope: str, body: dict[BodyKey, float]) -> Saved:
    level_in(tab).body.changed(**body)  # It refuses a size that is out of range.
    statements = (one for table in scopes_of(tab).values() for one in table.statements())
    stated = {key for one in statements if one.key == "body" for key in one.value}
    return state(tab, scope, _with_parts(tab, body, left_alone=stated))


@remote(in_order=True)
def set_role(
    tab: Tab,
    scope: str,
    names: list[str],
    pattern: str,
    role: Literal[
        "solid",
        "passable",
        "ignore",
        "deadly",
        "ladder",
        "water",
        "one_way",
        "end",
        "spring",
        "mover",
        "key",
        "switch",
        "unlocked",
    ],
    others: list[str],
    spring_height: Annotated[_Finite, pydantic.Field(gt=0)] = 1,
    travel: tuple[_Finite, ...] = (),
) -> Saved:
    """Say what the things that fit `pattern` are. They have these `names`. `others` are what an end or a door needs."""
    if role in ("key", "switch") and len(others) != 1:
        raise InputError(f"Name the one {role} that opens it.")
    if role == "mover" and len(travel) not in (2, 3):
        raise InputError("Say how far it moves along each axis, as in 0, 4, 0, or on a 2D level as in 64, 0.")
    known = _names_in(level_in(tab))
    for other in (one for one in others if not any(matches(one, name) for name in known)):
        raise unknown("object", other, sorted(known)[:50])
    entries = {
        "end": Statement("ends", {"name": pattern} | ({"needs": others} if others else {})),
        "spring": Statement("springs", {"name": pattern, "height": spring_height}),
        "mover": Statement("movers", {"name": pattern, "by": list(travel)}),
        "unlocked": Statement("locks", {"door": pattern}),
    } | {opener: Statement("locks", {"door": pattern, opener: "".join(others)}) for opener in ("key", "switch")}
    settled = [("thing", EXACTLY + name) for name in names] + ([("end", "")] if role == "end" else [])
    return state(tab, scope, [entries.get(role, Statement(role, pattern))], settled)


@remote(in_order=True)
def add_link(tab: Tab, kind: Literal["jump", "lift", "teleport"], start: Point, end: Point) -> Saved:
    """The places are as `world.ground` gives them."""
    first, last = (np.round(level_in(tab).axes.outward(at), 3).tolist() for at in (start, end))
    return state(tab, "level", [Statement("links", {"kind": kind, "from": first, "to": last})])
