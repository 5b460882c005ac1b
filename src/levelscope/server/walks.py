"""The world view's calls for agents, objects, access and what-ifs."""

from typing import Any, Literal

import numpy as np

from levelscope.features.access import access
from levelscope.features.explore import explore
from levelscope.features.place import place as try_placing
from levelscope.features.subject import open_subject
from levelscope.lenses.explore.access import REACHABLE, STATES, Place
from levelscope.lenses.explore.rules import AGENTS
from levelscope.lenses.layout.visibility import MEANINGS
from levelscope.model.objects import LANDMARK, SPECIAL_TAGS, Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.wording import place
from levelscope.server.calls import Tab, remote
from levelscope.server.world_session import level_in, session_in, subject_in
from levelscope.space.builds import with_builds
from levelscope.space.sight import can_see

_MOMENTS = 3000
_CONE_RAYS, _CONE_HALVINGS = 49, 10
_MOST_LISTED = 30


@remote()
def marks(tab: Tab) -> dict[str, Any]:
    session = session_in(tab)
    level = with_builds(level_in(tab))
    objects = [
        thing.to_json() | {"path": thing.path, "box": session.to_page([thing.low, thing.high]).tolist()}
        for thing in level.objects
    ]
    places = {name: at and session.to_page(at).tolist() for name, at in (("start", level.start), ("end", level.end))}
    return {"objects": objects, "tags": SPECIAL_TAGS, "agents": AGENTS, "layout": MEANINGS, **places}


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
        "view": {"degrees": rules.field_of_view, "length": min(rules.view_length, result.setup.space.side)},
        "never_seen": len(result.never_seen),
        "notes": session.new_notes(result.notes),
    }


@remote()
def cone(tab: Tab, spot: Point, heading: float, degrees: float, length: float) -> Array:
    """An agent's eye, and then the rim of what it sees, among the walls that its own sight meets.

    The cone lies level, but stands upright in a level that is seen from the side.
    """
    session, grid = session_in(tab), subject_in(tab).space.grid
    eye = session.from_page(spot) + np.array([0, grid.body.eye, 0])
    spread, ahead = np.radians(degrees * np.linspace(-0.5, 0.5, _CONE_RAYS)), np.radians(heading)
    if session.level.axes.is_side:
        ways = np.stack([np.copysign(1, np.sin(ahead)) * np.cos(spread), np.sin(spread), 0 * spread], axis=1)
    else:
        ways = np.stack([np.sin(ahead + spread), 0 * spread, -np.cos(ahead + spread)], axis=1)
    width, _, depth = session.window.cells.shape
    low, high = session.from_page([(0, -np.inf, 0), (width, np.inf, depth)])

    def reach(way: Array) -> float:
        to_edges = abs(np.where(way > 0, high, low) - eye) / abs(way).clip(1e-12)
        seen, hidden = 0.0, min(length, to_edges.min())
        for _ in range(_CONE_HALVINGS):
            middle = (seen + hidden) / 2
            seen, hidden = (middle, hidden) if can_see(grid.occluders, eye, eye + middle * way) else (seen, middle)
        return hidden

    return session.to_page([eye, *(eye + reach(way) * way for way in ways)]).astype(np.float32)


@remote()
def unreachable(tab: Tab) -> dict[str, Any]:
    session, found = session_in(tab), access(subject_in(tab))
    if doubt := found.space.level.why_groundless:
        raise InputError("What is out of reach is unknown, as " + doubt + ".")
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
    """`taken_as_landmarks` are those that the trials took for landmarks in a level that has no tags."""
    session, subject = session_in(tab), subject_in(tab)
    subject = open_subject(subject.level) if subject.offers("dungeon") else subject
    result = try_placing(subject, None if move else LANDMARK, move=move, measure=measure, grid=grid)
    side = result.spacing / session.level.cell_size
    corners = session.to_page(result.sites) - (side / 2, -0.5, side / 2)
    best = [edit.to_json() | {"spot": session.spot_of(edit.at), "words": place(edit.at)} for edit in result.best]
    pairs = zip(subject.space.level.objects, result.subject.level.objects, strict=True)
    return {
        "corners": corners.astype(np.float32),
        "side": side,
        "effects": result.effects,
        "best": best,
        "size": result.size,
        "taken_as_landmarks": {new.name: sorted(new.tags) for old, new in pairs if new.tags != old.tags},
        "notes": session.new_notes(result.notes),
    }
