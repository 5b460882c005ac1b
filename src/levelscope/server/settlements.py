"""A settlement of blocks in the world view: its buildings, its light and its roads. Places are in the page's cells."""

from typing import Any

import numpy as np

from levelscope.features.settlement import defects_of, settlement_of
from levelscope.features.subject import Subject
from levelscope.lenses.explore.settlement import Settlement
from levelscope.runtime.errors import InputError
from levelscope.server.calls import Tab, remote
from levelscope.server.world_session import WorldSession, session_in, subject_in
from levelscope.space.light import light_at


def buildings_of(session: WorldSession, subject: Subject) -> list[dict[str, Any]]:
    found = subject.once(settlement_of)
    if found is None:
        return []
    defects = defects_of(found)
    return [
        one._asdict()
        | {
            "spot": session.spot_of(one.at),
            "box": session.to_page(np.add(one.bounds, [[0], [1]])).tolist(),
            "defects": [defect.words for defect in defects if defect.building is one],
        }
        for one in found.buildings
    ]


def _settlement_in(tab: Tab) -> Settlement:
    if (found := subject_in(tab).once(settlement_of)) is None:
        raise InputError("only a level of blocks has light and roads")
    return found


@remote()
def light(tab: Tab) -> dict[str, Any]:
    """The block light on each floor, and the `dark` floor indoors on which monsters can spawn."""
    session, found = session_in(tab), _settlement_in(tab)
    floors = session.floors(session.places.headspaces)
    levels = light_at(session.level, floors.astype(np.int64) + session.window.corner)
    return {"corners": floors, "values": levels, "dark": session.tiles_at(found.dark, 1)}


@remote()
def roads(tab: Tab) -> dict[str, Any]:
    session, found = session_in(tab), _settlement_in(tab)
    words = {defect.at: defect.words for defect in defects_of(found) if defect.building is None}
    gaps = [
        {"words": words[gap.at], "spot": session.spot_of(gap.at), "ends": [session.spot_of(end) for end in gap.ends]}
        for gap in found.road_gaps
    ]
    off_road = [session.spot_of(one.at) for one in found.buildings if one.is_on_road is False]
    return {"corners": session.tiles_at(found.roads, 1), "gaps": gaps, "off_road": off_road}
