"""What stands between a player and the end, in a designer's words: a gap, or the doors and keys that are to blame."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from levelscope.lenses.explore.finishing import named, step_for
from levelscope.model.workings import Mover, Trigger
from levelscope.runtime.wording import readable
from levelscope.space.graph import FORCING, OPTIMISTIC, World, items_of
from levelscope.space.playable import PlayableSpace
from levelscope.space.plays import Plays
from levelscope.space.surface import NOWHERE

_REASONS_GIVEN, _PLAYS_TRIED = 3, 200
_NO_ORDER = "Every order of play uses up a key, or shuts a way, that is needed later."


class Reason(NamedTuple):
    words: str = ""  # Whole sentences.
    paths: tuple[str, ...] = ()  # Where the editor lists the things that they name.


def obstacle_of(space: PlayableSpace) -> Reason:
    """For an end that cannot be reached."""
    level = space.level
    if space.end is None or level.end is None or space.is_finished or level.why_groundless:
        return Reason()
    if level.workings.has_logic:
        plays = space.plays
        if plays.can_be_finished is not False:
            return Reason()
        if plays.hoped.exit != NOWHERE:
            return _wrong_order(plays)
        if (reason := why_shut(plays, plays.first, plays.start_patch)).words:
            return reason
    if space.gap:
        return Reason(str(space.gap))
    nearest = space.position(space.grid.nearest(level.end, space.reached))
    apart = readable(math.dist(level.end, nearest))
    return Reason(f"It is {apart} from the nearest place that a player gets to, which is {level.place(nearest)}.")


def _wrong_order(plays: Plays) -> Reason:
    """Where each door could be opened, but not all in one play. It shows one play that goes wrong."""
    for state, _ in islice(plays.greedy_states(must_win=False), _PLAYS_TRIED):
        if state.fired and plays.spread(state.world, state.patch, OPTIMISTIC).exit == NOWHERE:
            reason, done = (
                why_shut(plays, state.world, state.patch, is_later=True),
                step_for(plays, state.fired[0]).words,
            )
            then = f"Then: {reason.words}" if reason.words else "There is no way on from there."
            return reason._replace(words=f"Every order of play shuts the way first. One is to {done}. {then}")
    return Reason(_NO_ORDER)


def why_shut(plays: Plays, world: World, patch: int, *, is_later: bool = False) -> Reason:
    """The doors and keys that keep a player from the end, or nothing if opening them all would not do."""
    locks = _Locks(plays, world, patch, is_later)
    return Reason(" ".join(locks.reasons()), tuple(locks.paths))


class _Locks:
    def __init__(self, plays: Plays, world: World, patch: int, is_later: bool) -> None:
        self._plays, self._world, self._is_later = plays, world, is_later
        self._hoped, self._forced = plays.spread(world, patch, OPTIMISTIC), plays.spread(world, patch, FORCING)
        self._blamed: set[int] = set()
        self.paths: dict[str, None] = {}

    def reasons(self) -> Iterator[str]:
        if self._hoped.exit != NOWHERE:
            yield _NO_ORDER
            return
        touched = np.flatnonzero(self._plays.rules.ends & (self._forced.met != NOWHERE)).tolist()  # It may be locked.
        wanted = self._forced.exit if self._forced.exit != NOWHERE else next(iter(touched), NOWHERE)
        for _ in range(_REASONS_GIVEN):
            if wanted == NOWHERE:
                return
            words, wanted = self._why_not(wanted)
            yield words

    def _named(self, thing: Mover | Trigger) -> str:
        self.paths |= {thing.path: None} if thing.path else {}
        return named(self._plays, thing)

    def _first_shut(self, trigger: int) -> tuple[int, int, int]:
        """On the way to a trigger: a mover and the stops that it cannot get to, or else a teleporter that is off."""
        plays = self._plays
        for edge in plays.path_to(self._forced, int(self._forced.met[trigger])):
            terms = plays.terms[plays.graph.terms[edge]]
            for mover, bits in terms.stops:
                if not bits & self._hoped.world.stops[mover]:
                    return mover, bits, NOWHERE
            if not plays.open_terms(self._hoped.world)[plays.graph.terms[edge]]:
                return NOWHERE, 0, terms.gate
        return NOWHERE, 0, NOWHERE

    def _why_not(self, trigger: int) -> tuple[str, int]:
        """A sentence, and the trigger that it leaves to explain."""
        plays, (mover, bits, gate) = self._plays, self._first_shut(trigger)
        if mover == NOWHERE:
            locked = trigger if gate == NOWHERE else gate
            words, wanted = self._lack_of(locked)
            return f"The {self._named(plays.triggers[locked])} {words}.", wanted
        self._blamed.add(mover)
        subject = f"The {self._named(plays.movers[mover])}"
        for race in plays.lost_races:
            if race.mover == mover and self._hoped.met[race.trigger] != NOWHERE:
                away = (
                    f"is back {readable(race.seconds)} s after the {self._named(plays.triggers[race.trigger])} moves it"
                )
                return f"{subject} {away}, and the way takes {readable(race.least_seconds)} s at top speed.", NOWHERE
        rules, world = plays.rules, self._world
        effects = np.flatnonzero(
            (rules.mover == mover) & (rules.passes[:, int(world.stops[mover]).bit_length() - 1] & bits != 0)
        )
        openers = [
            one
            for one in (np.searchsorted(rules.first_effect, effects, "right") - 1).tolist()
            if not (world.spent[one] and rules.once[one])
        ]
        if not openers:
            return f"{subject} is in the way, and nothing moves it{' back' if self._is_later else ''}.", NOWHERE
        nearest = min(openers, key=lambda one: (self._hoped.met[one] == NOWHERE, self._forced.met[one] == NOWHERE))
        if self._hoped.met[nearest] != NOWHERE:
            words, wanted = self._lack_of(nearest)
            return f"{subject} {words}.", wanted
        words, wanted = self._out_of_reach(nearest)
        is_its_own = plays.triggers[nearest].action == "open" and wanted == NOWHERE
        return f"{subject} {'opens only from its other side' if is_its_own else f'is moved by {words}'}.", wanted

    def _lack_of(self, trigger: int) -> tuple[str, int]:
        plays = self._plays
        lacking = np.flatnonzero(plays.rules.needs[trigger] > self._hoped.world.items)
        if not len(lacking):
            return "does not move far enough", NOWHERE
        name, gives = items_of(plays.triggers)[lacking[0]], plays.rules.gives[:, lacking[0]] > 0
        givers = np.flatnonzero(gives & ~self._world.spent & (self._hoped.fired == 0)).tolist()
        if not givers:
            return f"needs the {name}, and {'there is none left' if gives.any() else 'the level has none'}", NOWHERE
        words, wanted = self._out_of_reach(givers[0])
        return f"needs {words}", wanted

    def _out_of_reach(self, trigger: int) -> tuple[str, int]:
        thing = f"the {self._named(self._plays.triggers[trigger])}"
        if self._first_shut(trigger)[0] in self._blamed:
            return f"{thing}, which lies beyond it", NOWHERE
        return f"{thing}, which is out of reach", trigger if self._forced.met[trigger] != NOWHERE else NOWHERE
