"""Has the personas play a dungeon, and scores it against goals: the paper's fitness, with honest shares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from levelscope.exprex.counting import automaton_of, count_matches
from levelscope.exprex.explaining import Match
from levelscope.exprex.pattern import Pattern
from levelscope.exprex.words import ROOM, Sentence, Vocabulary
from levelscope.lenses.dungeon.agent import Arena, Persona
from levelscope.lenses.dungeon.chance import chance_shares
from levelscope.lenses.dungeon.feelings import GAME_ALIASES, GAME_LETTERS, Forecast
from levelscope.lenses.dungeon.models import PlayerModels
from levelscope.lenses.dungeon.play import FEATURES, Play, Plays
from levelscope.lenses.dungeon.rng import seed_of
from levelscope.lenses.dungeon.rooms import Rooms, find_rooms
from levelscope.lenses.dungeon.walkable import require_playable
from levelscope.model.dungeon import Dungeon
from levelscope.model.recording import FEELINGS, TICKS_A_SECOND, Recording, second_ends
from levelscope.model.trace import Trace
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError
from levelscope.runtime.results import Brief

RATERS, QUICK_RATERS = 2000, 128  # Simulated for each play: for a report, and for a search.
MAX_GOALS = 100
# A model always has an answer, so no feeling is ever `n`.
VOCABULARY = Vocabulary(dict.fromkeys(FEELINGS, "ids") | GAME_LETTERS, aliases=GAME_ALIASES)


class Goal(NamedTuple):
    pattern: Pattern
    persona: str | None = None  # None is for all of them.

    def __str__(self) -> str:
        return f"{self.persona}: {self.pattern.text}" if self.persona else self.pattern.text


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


class Trial(NamedTuple):
    """Each persona's play of a dungeon with one seed."""

    rooms: Rooms
    seed: int
    plays: Plays


class Figures(NamedTuple):
    """What a dungeon gives with one seed, or on average over several. The shares are means over the goals."""

    fitness: float  # The paper's Eq. 1: matches, summed over personas and goals.
    expected_share: float
    chance: float
    wins: float  # How many personas reach the goal.
    seconds: float  # A persona's play time.
    damage: float  # The health that a persona loses, which is the level's difficulty.

    @property
    def gain(self) -> float:
        return self.expected_share - self.chance


def mean_of(figures: Sequence[Figures]) -> Figures:
    return Figures(*map(fmean, zip(*figures, strict=True)))


@dataclass(frozen=True, eq=False)
class PersonaPlay(Brief):
    """Its `sentence` has the feelings, and those of the game's signals that a goal names."""

    persona: Persona
    play: Play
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
        for feeling in FEELINGS:
            letters = self.sentence.letters[feeling]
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
        return (
            play | {"sentence": "".join(self.sentence.words(FEELINGS))} | totals | ({"goals": goals} if goals else {})
        )


@dataclass(frozen=True, eq=False)
class Playtest(Brief):
    """The personas' plays of one dungeon."""

    dungeon: Dungeon
    rooms: Rooms
    plays: list[PersonaPlay]
    goal_scores: list[GoalScore]
    figures: Figures
    notes: list[str] = field(default_factory=list)
    report: Path | None = None

    @property
    def goals(self) -> tuple[Goal, ...]:
        return tuple(score.goal for score in self.goal_scores)

    @property
    def fitness(self) -> int:
        """The paper's Eq. 1: matches, summed over personas and goals."""
        return round(self.figures.fitness)

    @property
    def max_fitness(self) -> int:
        return sum(len(play.verdicts) for play in self.plays)

    @property
    def expected_share(self) -> float:
        return self.figures.expected_share

    @property
    def chance(self) -> float:
        return self.figures.chance

    @property
    def gain(self) -> float:
        return self.figures.gain

    @property
    def wins(self) -> int:
        return round(self.figures.wins)

    @property
    def seconds(self) -> float:
        """The personas' mean play time."""
        return self.figures.seconds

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
        totals = ("expected_share", "chance", "gain", "fitness", "max_fitness")
        return {name: getattr(self, name) for name in totals} | {"goals": goals} | answer


class _Scored(NamedTuple):
    """Each array is [trial, persona, goal], whether or not the goal is for that persona."""

    trials: Sequence[Trial]
    starts: Array
    told: Sentence
    matched: Array
    expected: Array
    chance: Array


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
        made = [Goal(Pattern.of(text, VOCABULARY), name and player_models.persona(name).name) for text, name in goals]
        for goal in made:
            automaton_of(goal.pattern)  # One that is too large is refused before any work.
        return cls(player_models, tuple(dict.fromkeys(made)))

    @cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        return tuple(goal.pattern for goal in self.goals)

    @cached_property
    def _applies(self) -> Array:
        """[persona, goal]"""
        personas = self.player_models.personas
        return np.array([[goal.persona in (None, one.name) for goal in self.goals] for one in personas], np.bool_)

    @cached_property
    def _players(self) -> Array:
        """[persona, goal] how many people each persona stands for, or 0 where the goal is for another."""
        players: Array = self._applies * np.array([[persona.players] for persona in self.player_models.personas])
        return players

    def trial(self, dungeon: Dungeon, rooms: Rooms, seed: int) -> Trial:
        """The dungeon is playable."""
        return Trial(rooms, seed, Arena(dungeon).play_all(self.player_models.personas, seed))

    def figures(self, trials: Sequence[Trial], raters: int) -> list[Figures]:
        """For a search. Given several trials at once, it spends nearly all its time in kernels."""
        return self._figures(self._scored(trials, raters)) if trials else []

    def playtest(self, dungeon: Dungeon, seed: int = 0, raters: int = QUICK_RATERS) -> Playtest:
        """A few milliseconds with the default `raters`."""
        require_playable(dungeon)
        rooms, plays = find_rooms(dungeon), []
        scored = self._scored([self.trial(dungeon, rooms, seed)], raters)
        for number, persona in enumerate(self.player_models.personas):
            columns = (table[0, number].tolist() for table in (scored.matched, scored.expected, scored.chance))
            verdicts = list(compress(map(Verdict, self.goals, *columns), self._applies[number]))
            sentence = scored.told.cut(*scored.starts[number : number + 2])
            plays.append(PersonaPlay(persona, scored.trials[0].plays.play(number, dungeon), sentence, verdicts))
        matched, personas = (scored.matched[0] & self._applies).sum(axis=0), self._applies.sum(axis=0)
        totals = matched, personas, self._by_goal(scored.expected)[0], self._by_goal(scored.chance)[0]
        scores = list(map(GoalScore, self.goals, *(column.tolist() for column in totals)))
        return Playtest(dungeon, rooms, plays, scores, self._figures(scored)[0])

    def _scored(self, trials: Sequence[Trial], raters: int) -> _Scored:
        models, patterns = self.player_models, self.patterns
        plays = Plays.joined([trial.plays for trial in trials])
        forecast = Forecast.of(plays, [trial.rooms for trial in trials], models)
        told = forecast.predicted(patterns, models)
        lucks = [seed_of(persona.name, trial.seed) for trial in trials for persona in models.personas]
        matched = count_matches(patterns, told, plays.starts, 1) > 0
        expected = forecast.expected_shares(patterns, models, raters, lucks)
        chance = np.array([chance_shares(patterns, models, seconds) for seconds in np.diff(plays.starts).tolist()])
        shape = len(trials), len(models.personas), len(patterns)
        return _Scored(
            trials, plays.starts, told, matched.reshape(shape), expected.reshape(shape), chance.reshape(shape)
        )

    def _by_goal(self, shares: Array) -> Array:
        """[trial, goal]"""
        means: Array = (shares * self._players).sum(axis=1) / self._players.sum(axis=0)
        return means

    def _figures(self, scored: _Scored) -> list[Figures]:
        fitness = (scored.matched & self._applies).sum(axis=(1, 2)).tolist()
        expected, chance = (
            (self._by_goal(shares).sum(axis=1) / max(len(self.goals), 1)).tolist()
            for shares in (scored.expected, scored.chance)
        )
        played = [trial.plays for trial in scored.trials]
        wins, seconds = [plays.wins for plays in played], [plays.mean_seconds for plays in played]
        damage = [plays.mean_total("damage_taken") for plays in played]
        return list(map(Figures, fitness, expected, chance, wins, seconds, damage))
