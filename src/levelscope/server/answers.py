"""The world view's review, and the overlays that explain it. Each place comes with its `spot` in the page's cells."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from levelscope.features.access import access_of
from levelscope.features.layout import survey_layout
from levelscope.features.review import review_of
from levelscope.features.viewshed import summary_of, viewshed_of
from levelscope.lenses.explore.finishing import Play
from levelscope.lenses.layout.viewshed import target_named
from levelscope.model.body import Body
from levelscope.model.field import Field
from levelscope.model.finding import UNKNOWN, Finding
from levelscope.model.understanding import Doubt
from levelscope.runtime.notes import Note
from levelscope.runtime.pool import worker_count
from levelscope.server.calls import Tab, remote
from levelscope.server.replay import replay_of
from levelscope.server.settlements import buildings_of
from levelscope.server.world_session import WorldSession, session_in, subject_in
from levelscope.space.supposing import doubts_of


def _placed(session: WorldSession, words: str, at: Sequence[float] | None) -> dict[str, Any]:
    return {"words": words, "spot": at and session.spot_of(at)}


def _finding(session: WorldSession, finding: Finding, doubts: Iterable[Doubt]) -> dict[str, Any]:
    """With the settings that it advises and the doubts that it names, for which the page has controls."""
    named = {doubt.what: doubt for doubt in doubts if finding.severity == UNKNOWN and doubt.what in finding.message}
    return _placed(session, finding.message, finding.at) | {
        "severity": finding.severity,
        "why": finding.why,
        "settings": Note(finding.message).settings,
        "doubts": [
            {"path": one.path, "spot": one.at and session.to_page(one.at).tolist(), "carries": bool(one.carries)}
            for one in named.values()
        ],
    }


def _route(session: WorldSession, play: Play, body: Body) -> dict[str, Any]:
    replay, cell = replay_of(play, body), session.level.cell_size
    path = session.to_page(replay.positions).astype(np.float32)
    steps = zip(play.steps, replay.step_times, strict=True)
    return {
        "steps": [_placed(session, step.words, step.at) | {"time": time} for step, time in steps],
        "legs": [leg for leg in np.split(path, replay.teleports) if len(leg) > 1],
        "path": path,
        "times": replay.times,
        "body": [2 * body.radius / cell, body.height / cell],
    }


@remote()
def review(tab: Tab) -> dict[str, Any]:
    session, subject = session_in(tab), subject_in(tab)
    found, access, space = review_of(subject), subject.once(access_of), subject.space
    doubts = [*space.doubts, *doubts_of(space.level)]
    return {
        "headline": found.headline,
        "findings": [_finding(session, one, doubts) for one in found.findings],
        "facts": [_finding(session, one, ()) for one in found.facts],
        "route": access.play and _route(session, access.play, space.body),
        "buildings": buildings_of(session, subject),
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
