"""The world view's calls for agents, objects, access and what-ifs."""

from typing import Any, Literal

import numpy as np

from levelscope.features.access import access
from levelscope.features.explore import explore
from levelscope.features.info import save_marks
from levelscope.features.place import place as try_placing
from levelscope.lenses.explore.access import REACHABLE, STATES, Place
from levelscope.lenses.explore.rules import AGENTS
from levelscope.lenses.layout.visibility import MEANINGS
from levelscope.model.objects import SPECIAL_TAGS, Point
from levelscope.runtime.errors import InputError
from levelscope.runtime.wording import place
from levelscope.server.calls import Tab, remote
from levelscope.server.world_session import session_in, side_file_name, subject_in
from levelscope.space.builds import with_builds

_MOMENTS = 3000
_MOST_LISTED = 30


@remote()
def marks(tab: Tab) -> dict[str, Any]:
    session, level = session_in(tab), with_builds(subject_in(tab).level)
    objects = [thing.to_json() | {"box": session.to_page([thing.low, thing.high]).tolist()} for thing in level.objects]
    places = {name: at and session.to_page(at).tolist() for name, at in (("start", level.start), ("end", level.end))}
    return {"objects": objects, "tags": SPECIAL_TAGS, "agents": AGENTS, "layout": MEANINGS, **places}


@remote(in_order=True)
def mark(
    tab: Tab, tags: dict[str, list[str]] | None = None, start: Point | None = None, end: Point | None = None
) -> str | None:
    """Save to the side file, and give its new version."""
    session = session_in(tab)
    if (side_file := side_file_name(tab, session.name)) is None:
        raise InputError("a shipped example cannot be changed; use “Copy to my folder” first")
    tab.workspace.writable(side_file)
    first, last = (at and session.level.axes.shown(session.from_page(at)) for at in (start, end))
    save_marks(tab.workspace.readable(session.name), subject_in(tab).level if tags else None, tags or {}, first, last)
    return tab.workspace.version(side_file)


@remote()
def run(tab: Tab, agent: str, seed: int) -> dict[str, Any]:
    session, result = session_in(tab), explore(subject_in(tab), agent=agent, seed=seed, partial=True)
    (walk,), rules = result.runs, result.setup.rules
    times = np.linspace(0, walk.game_seconds, min(int(4 * walk.game_seconds) + 2, _MOMENTS))
    moments = [walk.moment(time) for time in times]
    return {
        "measures": walk.measures(),
        "path": session.to_page(walk.trace.positions).astype(np.float32),
        "times": walk.trace.times.astype(float),
        "moments": [(moment.heading, moment.goal, moment.words) for moment in moments],
        "boxes": [session.to_page([thing.low, thing.high]).tolist() for thing in walk.objects],
        "start": session.spot_of(result.start),
        "end": session.spot_of(result.end),
        "view": {
            "degrees": rules.field_of_view,
            "length": min(rules.view_length, result.setup.space.side) / session.level.cell_size,
        },
        "never_seen": len(result.never_seen),
        "notes": session.new_notes(result.notes),
    }


@remote()
def unreachable(tab: Tab) -> dict[str, Any]:
    session, found = session_in(tab), access(subject_in(tab))
    if doubt := found.space.level.doubt:
        raise InputError(f"What is out of reach is unknown, as {doubt}.")
    field = found.field(session.level.cell_size)
    side = max(found.grid.frame.cell / session.level.cell_size, 1)
    corners = session.tiles_at(field.positions, side)

    def placed(one: Place) -> dict[str, Any]:
        return {"name": one.name, "at": place(one.at), "spot": session.spot_of(one.at)}

    return {
        "tiles": {name: corners[field.values == state] for state, name in enumerate(STATES) if state != REACHABLE},
        "side": side,
        "start": session.spot_of(found.start),
        "counts": {name: len(places) for name, places in found.places().items()},
        "places": {name: [placed(one) for one in places[:_MOST_LISTED]] for name, places in found.places().items()},
        "notes": session.new_notes(found.space.notes),
    }


@remote()
def what_if(tab: Tab, move: str | None, measure: Literal["coverage", "inspection", "novelty_mean"], grid: int) -> Any:
    session = session_in(tab)
    result = try_placing(subject_in(tab), None if move else "landmark", move=move, measure=measure, grid=grid)
    side = result.spacing / session.level.cell_size
    corners = session.to_page(result.sites) - (side / 2, -0.5, side / 2)
    best = [edit.to_json() | {"spot": session.spot_of(edit.at), "at": place(edit.at)} for edit in result.best]
    sites = {"corners": corners.astype(np.float32), "side": side}
    return sites | {"effects": result.effects, "best": best, "notes": session.new_notes(result.notes)}
