"""The world view's review, and the overlays that explain it. Each place comes with its `spot` in the page's cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from levelscope.features.access import access_of
from levelscope.features.layout import survey_layout
from levelscope.features.review import review_of
from levelscope.features.viewshed import summary_of, viewshed_of
from levelscope.lenses.layout.viewshed import target_named
from levelscope.model.field import Field
from levelscope.runtime.notes import Note
from levelscope.runtime.pool import worker_count
from levelscope.server.calls import Tab, remote
from levelscope.server.world_session import WorldSession, session_in, subject_in
from levelscope.space.routes import LENGTH, X, Z


def _placed(session: WorldSession, words: str, at: Sequence[float] | None) -> dict[str, Any]:
    return {"words": words, "spot": at and session.spot_of(at)}


@remote()
def review(tab: Tab) -> dict[str, Any]:
    session, subject = session_in(tab), subject_in(tab)
    found, access = review_of(subject), subject.once(access_of)
    findings, facts = (
        [_placed(session, one.message, one.at) | {"severity": one.severity} for one in some]
        for some in (found.findings, found.facts)
    )
    walk = access.play.walk if access.play else np.empty((0, max(Z, LENGTH) + 1))
    legs = np.split(session.to_page(walk[:, X : Z + 1]), np.flatnonzero(walk[1:, LENGTH] == 0) + 1)  # At teleports.
    return {
        "headline": found.headline,
        "findings": findings,
        "facts": facts,
        "route": [_placed(session, step.words, step.at) for step in access.route],
        "legs": [leg.astype(np.float32) for leg in legs if len(leg) > 1],
        "start": session.spot_of(access.start),
        "notes": [_placed(session, note, Note(note).at) for note in session.new_notes(found.notes)],
    }


def _overlay(session: WorldSession, field: Field, spacing: float) -> dict[str, Any]:
    side = spacing / session.level.cell_size
    corners = session.tiles_at(field.positions, side)
    return {"corners": corners, "side": side, "values": field.values.astype(np.float32)}


@remote()
def layout(tab: Tab, measure: str) -> dict[str, Any]:
    session, found = session_in(tab), subject_in(tab).once(survey_layout, worker_count(None))
    return _overlay(session, found.field(measure), found.cell_size) | {"notes": found.own_notes}


@remote()
def viewshed(tab: Tab, target: str) -> dict[str, Any]:
    session, subject = session_in(tab), subject_in(tab)
    found = viewshed_of(subject, target_named(subject.space, target))
    return _overlay(session, found.field(), found.eyes.cell) | {"summary": summary_of(found)}
