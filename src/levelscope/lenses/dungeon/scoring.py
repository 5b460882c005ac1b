"""Has the personas play a dungeon, and scores it against goals: the paper's fitness, with honest shares."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from levelscope.exprex.pattern import Match, Pattern, count_matches
from levelscope.exprex.words import ROOM, Sentence, Vocabulary
from levelscope.lenses.dungeon.agent import MAX_SECONDS, Arena, Persona
from levelscope.lenses.dungeon.feelings import Forecast, chance_shares
from levelscope.lenses.dungeon.footing import require_playable
from levelscope.lenses.dungeon.generator import GENES
from levelscope.lenses.dungeon.models import PlayerModels
from levelscope.lenses.dungeon.play import FEATURES, Play
from levelscope.lenses.dungeon.rng import seed_of
from levelscope.lenses.dungeon.rooms import Rooms, find_rooms
from levelscope.model.dungeon import COIN, GHOST, HEART, Dungeon
from levelscope.model.recording import FEELINGS, TICKS_A_SECOND, Recording, second_ends
from levelscope.model.trace import Trace
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError
from levelscope.runtime.results import Brief

RATERS, QUICK_RATERS = 2000, 128  # Simulated for each play: for a report, and for a search.
MAX_GOALS = 100
PREDICTED = Vocabulary(dict.fromkeys(FEELINGS, "ids"))  # A model always has an answer, so never `n`.


class Goal(NamedTuple):
    pattern: Pattern
    persona: str | None = None  # None is for all of them.


class Verdict(NamedTuple):
    """One persona's play against one goal."""

    goal: Goal
    matched: bool
    expected_share: float
    chance: float


class GoalScore(NamedTuple):
    """One goal over its personas. In the shares, each counts by the size of its cluster."""

    goal: Goal
    matched: int
    personas: int
    expected_share: float
    chance: float


@dataclass(frozen=True, eq=False)
class PersonaPlay(Brief):
    persona: Persona
    play: Play
    forecast: Forecast
    sentence: Sentence
    verdicts: list[Verdict]

    @cached_property
    def matches(self) -> list[Match]:
        """For each verdict, the seconds that matched or how far the match got."""
        return [verdict.goal.pattern.match(self.sentence) for verdict in self.verdicts]

    @property
    def recording(self) -> Recording:
        return self.play.recording(self.persona.name)

    def trace(self, rooms: Rooms) -> Trace:
        """A moment for each tick, in tiles. Each feeling is a curve that moves by 1 in a second that rises or falls."""
        ticks, ends = np.arange(self.play.ticks + 1), second_ends(self.play.ticks)
        signals = {ROOM: rooms.at(self.play.centres)}
        for feeling, letters in self.sentence.letters.items():
            changes = (letters == ord("i")).astype(int) - (letters == ord("d"))
            signals[feeling] = np.interp(ticks, ends, np.append(0, changes.cumsum()))
        for name in ("hp", "coins", "kills", "n_enemy"):
            signals[name] = np.interp(ticks, ends, self.play.features[:, FEATURES.index(name)])
        return Trace(self.persona.name, ticks / TICKS_A_SECOND, np.insert(self.play.centres, 1, 0, axis=1), signals)

    def to_json(self) -> dict[str, Any]:
        goals = [
            {"goal": verdict.goal.pattern.text, **match.to_json()}
            | {"expected_share": verdict.expected_share, "chance": verdict.chance}
            for verdict, match in zip(self.verdicts, self.matches, strict=True)
        ]
        play = {"persona": self.persona.name, "outcome": self.play.outcome, "game_seconds": self.play.seconds}
        totals = {name: self.play.total(name) for name in ("hp", "coins", "kills")}
        return play | {"sentence": str(self.sentence)} | totals | ({"goals": goals} if goals else {})


@dataclass(frozen=True, eq=False)
class Playtest(Brief):
    """The personas' plays of one dungeon."""

    dungeon: Dungeon
    rooms: Rooms
    plays: list[PersonaPlay]
    goals: tuple[Goal, ...]
    notes: list[str] = field(default_factory=list)
    report: Path | None = None

    @property
    def fitness(self) -> int:
        """The paper's Eq. 1: matches, summed over personas and goals."""
        return sum(verdict.matched for play in self.plays for verdict in play.verdicts)

    @property
    def max_fitness(self) -> int:
        return sum(len(play.verdicts) for play in self.plays)

    @cached_property
    def goal_scores(self) -> list[GoalScore]:
        scores = []
        for goal in self.goals:
            own = [(play.persona.players, one) for play in self.plays for one in play.verdicts if one.goal == goal]
            players = sum(weight for weight, _ in own)
            expected = sum(weight * verdict.expected_share for weight, verdict in own) / players
            chance = sum(weight * verdict.chance for weight, verdict in own) / players
            scores.append(GoalScore(goal, sum(verdict.matched for _, verdict in own), len(own), expected, chance))
        return scores

    @property
    def expected_share(self) -> float:
        return sum(score.expected_share for score in self.goal_scores) / max(len(self.goals), 1)

    @property
    def chance(self) -> float:
        return sum(score.chance for score in self.goal_scores) / max(len(self.goals), 1)

    @property
    def gain(self) -> float:
        return self.expected_share - self.chance

    @property
    def wins(self) -> int:
        return sum(play.play.outcome == "won" for play in self.plays)

    @property
    def seconds(self) -> float:
        """The personas' mean play time."""
        return sum(play.play.seconds for play in self.plays) / len(self.plays)

    @property
    def traces(self) -> list[Trace]:
        return [play.trace(self.rooms) for play in self.plays]

    def to_json(self) -> dict[str, Any]:
        answer = {"plays": [play.to_json() for play in self.plays], "rooms": self.rooms.to_json(), "notes": self.notes}
        if not self.goals:
            return answer
        goals = [
            score._asdict()
            | {"goal": score.goal.pattern.text, "pattern": score.goal.pattern.regex, "persona": score.goal.persona}
            for score in self.goal_scores
        ]
        totals = ("fitness", "max_fitness", "expected_share", "chance", "gain")
        return {name: getattr(self, name) for name in totals} | {"goals": goals} | answer


@dataclass(frozen=True)
class Scorer:
    """Make one with `Scorer.of`, and use it for any number of dungeons. It can be pickled."""

    player_models: PlayerModels
    goals: tuple[Goal, ...]

    @classmethod
    def of(cls, player_models: PlayerModels, goals: Iterable[tuple[str, str | None]]) -> "Scorer":
        """Each goal is a pattern's text, and a persona's name or None."""
        goals = list(goals)
        if len(goals) > MAX_GOALS:
            raise InputError(f"there are {len(goals)} goals, past the limit of {MAX_GOALS}")
        made = [Goal(Pattern.of(text, PREDICTED), name and player_models.persona(name).name) for text, name in goals]
        return cls(player_models, tuple(dict.fromkeys(made)))

    def playtest(self, dungeon: Dungeon, seed: int = 0, raters: int = QUICK_RATERS) -> Playtest:
        """A few milliseconds with the default `raters`."""
        require_playable(dungeon)
        arena, rooms, plays = Arena(dungeon), find_rooms(dungeon), []
        for persona in self.player_models.personas:
            play = arena.play(persona, seed)
            forecast = Forecast.of(play, rooms, self.player_models)
            sentence = forecast.sentence(self.player_models)
            verdicts = self._verdicts(persona, forecast, sentence, raters, seed_of(persona.name, seed))
            plays.append(PersonaPlay(persona, play, forecast, sentence, verdicts))
        return Playtest(dungeon, rooms, plays, self.goals)

    def _verdicts(
        self, persona: Persona, forecast: Forecast, sentence: Sentence, raters: int, seed: int
    ) -> list[Verdict]:
        goals = [goal for goal in self.goals if goal.persona in (None, persona.name)]
        if not goals:
            return []
        patterns = tuple(goal.pattern for goal in goals)
        matched = count_matches(patterns, [str(sentence).encode()])
        expected = forecast.expected_shares(patterns, self.player_models, raters, seed).tolist()
        chance = chance_shares(patterns, self.player_models, len(sentence)).tolist()
        return list(map(Verdict, goals, map(bool, matched), expected, chance))


_COUNTED = {"enemies": (GHOST, "ghosts"), "coins": (COIN, "coins"), "healths": (HEART, "hearts")}


def cautions(playtest: Playtest) -> list[str]:
    notes = []
    for gene in GENES:
        if gene.name in _COUNTED:
            letter, things = _COUNTED[gene.name]
            if not gene.low <= (count := len(playtest.dungeon.places(letter))) <= gene.high:
                known = f"the study's levels had {gene.low} to {gene.high}"
                notes.append(f"The level has {count} {things}; {known}, so the predictions are an extrapolation.")
    if unfinished := [play.persona.name for play in playtest.plays if play.play.outcome == "unfinished"]:
        notes.append(f"Still playing after {MAX_SECONDS} s, and stopped there: {', '.join(unfinished)}.")
    here = Vocabulary(PREDICTED.signals, {str(number): number for number in range(1, len(playtest.rooms) + 1)})
    for pattern in dict.fromkeys(goal.pattern for goal in playtest.goals):
        if reason := pattern.why_never(here):
            notes.append(f"{pattern.text!r} cannot match in this level: {reason}.")
    return notes
