"""The enemies and supplies that a walk meets. Nothing moves and nothing dies, so these are counts and not a fight."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from levelscope.formats.understand.vocabulary import AMMUNITION, HEALTH_PICKUPS, MONSTERS, has_word
from levelscope.lenses.explore.novelty import each_in_view, eyes_along, first_passes, footsteps
from levelscope.lenses.explore.setup import Perception
from levelscope.model.combat import Combat, Combatant
from levelscope.model.level import Level
from levelscope.model.trace import Trace
from levelscope.runtime.arrays import Array
from levelscope.space.object_index import ObjectIndex, index_objects
from levelscope.space.playable import VIEW_LENGTH

ENEMIES, THREAT, ENEMIES_MET, THREAT_MET = "enemies", "threat", "enemies_met", "threat_met"
HEALTH_FOUND, AMMUNITION_FOUND, BALANCE = "health_found", "ammunition_found", "ammunition_balance"
SIGNALS = (ENEMIES, THREAT, ENEMIES_MET, THREAT_MET, HEALTH_FOUND, AMMUNITION_FOUND, BALANCE)
_DETOUR = 5  # A supply is found if the walk passes within so many body heights of it, with nothing between.
_MOST_PAIRS = 20_000_000  # of an enemy and a moment, beyond one moment a second


def combat_in(level: Level) -> Combat:
    """As the format states it, or else from the names, types and tags of objects."""
    if level.combat is not None:
        return level.combat
    things = []
    for thing in level.objects:
        called = " ".join([thing.name, thing.type, *thing.tags])
        if has_word(called, MONSTERS):
            things.append(Combatant(thing, hit_points=1))
        elif has_word(called, HEALTH_PICKUPS | AMMUNITION):
            things.append(Combatant(thing, 0, int(has_word(called, HEALTH_PICKUPS)), int(has_word(called, AMMUNITION))))
    return Combat(tuple(things), has_values=False)


def combat_signals(combat: Combat) -> list[str]:
    """Those that mean something. Where only names tell, a kind of thing that none names may be there all the same."""
    has_enemies, has_health, has_ammunition = (
        combat.has_values or any(one[field] for one in combat.things) for field in (1, 2, 3)
    )
    is_known = dict.fromkeys((ENEMIES, THREAT, ENEMIES_MET, THREAT_MET), has_enemies)
    is_known |= {HEALTH_FOUND: has_health, AMMUNITION_FOUND: has_ammunition, BALANCE: has_enemies and has_ammunition}
    return [name for name in SIGNALS if is_known[name]]


def summary_of(signals: Mapping[str, Array]) -> dict[str, float]:
    """A walk's totals, its greatest threat and its lowest balance."""
    ends = {"greatest_threat": (THREAT, np.max), "lowest_balance": (BALANCE, np.min)}
    ends = {name: (name, np.max) for name in (ENEMIES_MET, THREAT_MET, HEALTH_FOUND, AMMUNITION_FOUND)} | ends
    return {key: float(pick(signals[name])) for key, (name, pick) in ends.items() if name in signals}


def encounters(perception: Perception, combat: Combat, walk: Trace, times: Array) -> dict[str, Array]:
    """Each signal at the times. What is in view at a time is all that was seen since the time before."""
    level, unit = perception.level, perception.level.body.height
    enemies, supplies = (
        [one for one in combat.things if bool(one.hit_points) == is_enemy] for is_enemy in (True, False)
    )
    occluders, sight = perception.senses.occluders, VIEW_LENGTH * level.unit

    def index_of(things: list[Combatant]) -> ObjectIndex:
        objects = tuple(one.thing for one in things)
        return index_objects(replace(level, objects=objects), np.inf, np.full(len(objects), float(sight)))

    steps = footsteps(walk, unit)
    seen = np.zeros((len(enemies), len(times)), np.bool_)
    if enemies:
        moments = np.union1d(times, steps[:: -(-len(steps) * len(enemies) // _MOST_PAIRS), 3])
        firsts = np.append(0, np.searchsorted(moments, times[:-1], side="right"))
        eyes = eyes_along(perception, walk, moments)
        seen = np.logical_or.reduceat(each_in_view(index_of(enemies), occluders, eyes), firsts, axis=1)
    is_met = np.logical_or.accumulate(seen, axis=1)
    is_found = np.zeros((0, len(times)), np.bool_)
    if supplies:
        is_found = (
            first_passes(index_of(supplies), occluders, steps, level.body.eye, float(_DETOUR * unit))[:, None] <= times
        )
    hit_points, _, dropped = np.reshape([one[1:] for one in enemies], (-1, 3)).T.astype(float)
    _, health, ammunition = np.reshape([one[1:] for one in supplies], (-1, 3)).T.astype(float)
    signals = {ENEMIES: seen.sum(axis=0), THREAT: hit_points @ seen, ENEMIES_MET: is_met.sum(axis=0)}
    signals |= {THREAT_MET: hit_points @ is_met, HEALTH_FOUND: health @ is_found}
    signals[AMMUNITION_FOUND] = ammunition @ is_found + dropped @ is_met
    signals[BALANCE] = combat.first_ammunition + signals[AMMUNITION_FOUND] - signals[THREAT_MET]
    return {name: signals[name].astype(float) for name in combat_signals(combat)}
