"""From plays and ratings to personas and emotion models, with their measured accuracy."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.tables.pagan import RatedTable
from levelscope.lenses.dungeon.accuracy import Accuracy, ShareCheck, Weighted, accuracies, check_shares
from levelscope.lenses.dungeon.agent import Arena, Persona
from levelscope.lenses.dungeon.emotions import STEADY, EmotionModel
from levelscope.lenses.dungeon.inputs import DEFAULT, KINDS, dungeon_columns, model_inputs
from levelscope.lenses.dungeon.learning import Rated, fit_classifier, fit_raters, held_out_log_odds, moving
from levelscope.lenses.dungeon.personas import Fitted, Person, by_level, fit_personas, fresh_plays, habits
from levelscope.lenses.dungeon.play import Play, replay
from levelscope.model.recording import FEELINGS, Recording, second_ends
from levelscope.runtime.arrays import Array
from levelscope.runtime.notes import about
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.search.evolve import Breeding

LEAST_RATERS = 3
_MOST_LEVELS_CHECKED = 5
_SEEDS_FOR_SHARES = 8


@dataclass(frozen=True)
class Likeness:
    """People and personas on one level. Personas count by the size of their clusters."""

    level: str
    plays: int
    people_win: float
    personas_win: float
    people_seconds: float
    personas_seconds: float
    people_swings: float
    personas_swings: float


@dataclass
class Training(Brief):
    """The personas and emotion models that `train` built, and how well they fit people who were left out."""

    personas: list[Persona] = field(default_factory=list)
    models: dict[str, dict[str, EmotionModel]] = field(default_factory=dict)  # By kind, then feeling.
    columns: tuple[str, ...] = ()  # Another game's features. The dungeon's models have none.
    distances: list[list[float]] = field(default_factory=list)  # [cluster, persona]
    likeness: list[Likeness] = field(default_factory=list)
    accuracy: list[Accuracy] = field(default_factory=list)
    share_checks: list[ShareCheck] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    report: Path | None = None

    @property
    def share_errors(self) -> dict[str, float]:
        """Each forecast's mean absolute error."""
        checks = [asdict(check) for check in self.share_checks]
        errors = {
            forecast: [abs(check[forecast] - check["real"]) for check in checks if check[forecast] is not None]
            for forecast in ("from_their_plays", "from_personas", "other_levels")
        }
        return {forecast: float(np.mean(misses)) for forecast, misses in errors.items() if misses}

    def to_json(self) -> dict[str, Any]:
        tables = {name: list(map(asdict, getattr(self, name))) for name in ("personas", "likeness", "accuracy")}
        shares = {"share_checks": list(map(asdict, self.share_checks)), "share_errors": self.share_errors}
        return tables | {"distances": self.distances} | shares | {"notes": self.notes}


def train_on_recordings(
    recordings: Sequence[Recording], personas: int, breeding: Breeding, folds: int, jobs: Jobs
) -> Training:
    plays, people = [replay(recording) for recording in recordings], defaultdict(list)
    for recording, play in zip(recordings, plays, strict=True):
        people[recording.player].append(play)
    training, persona_plays = Training(), {}
    if personas > len(people):
        training.notes.append(
            about("model", f"There are {len(people)} players, so there are as many personas, not {personas}.")
        )
    if personas:
        everyone = [Person(*person) for person in people.items()]
        fitted = fit_personas(everyone, min(personas, len(everyone)), breeding, jobs)
        training.personas, training.distances = fitted.personas, fitted.distances.tolist()
        for level in by_level(everyone):
            likeness, persona_plays[level[0].dungeon.name] = _likeness(level, fitted)
            training.likeness.append(likeness)
        training.likeness.sort(key=lambda likeness: likeness.level)
    for feeling in FEELINGS:
        rated = [(one, play) for one, play in zip(recordings, plays, strict=True) if feeling in one.ratings]
        by_kind = {
            kind: [
                Rated(
                    one.player,
                    one.dungeon.name,
                    _inputs(play, kind),
                    _classes(one.ratings[feeling][second_ends(play.ticks)]),
                )
                for one, play in rated
            ]
            for kind in KINDS
        }
        _add_models(training, feeling, by_kind, persona_plays, folds, breeding.seed, jobs)
    return training


def train_on_tables(
    tables: Sequence[RatedTable], columns: Sequence[str], folds: int, seed: int, jobs: Jobs
) -> Training:
    training = Training(columns=tuple(columns))
    for feeling in dict.fromkeys(table.feeling for table in tables):
        by_kind = {
            kind: [
                Rated(table.player, table.video, model_inputs(table.columns, kind), _classes(table.ratings))
                for table in tables
                if table.feeling == feeling
            ]
            for kind in KINDS
        }
        _add_models(training, feeling, by_kind, {}, folds, seed, jobs)
    return training


def _inputs(play: Play, kind: str) -> Array:
    return model_inputs(dungeon_columns(play.features, kind), kind)


def _classes(ratings: Array) -> Array:
    classes: Array = STEADY + np.sign(np.diff(ratings)).astype(int)
    return classes


def _likeness(people: list[Play], fitted: Fitted) -> tuple[Likeness, list[Weighted]]:
    """With some of the personas' plays, for the check of match shares."""
    arena = Arena(people[0].dungeon)
    played = [(persona.players, fresh_plays(arena, persona)) for persona in fitted.personas]
    crowd = [play for players, plays in played for play in plays * players]
    figures = [figure for pair in zip(habits(people), habits(crowd), strict=True) for figure in pair]
    some = [
        Weighted(_inputs(play, DEFAULT), players) for players, plays in played for play in plays[:_SEEDS_FOR_SHARES]
    ]
    return Likeness(arena.dungeon.name, len(people), *figures), some


def _add_models(
    training: Training,
    feeling: str,
    by_kind: dict[str, list[Rated]],
    persona_plays: dict[str, list[Weighted]],
    folds: int,
    seed: int,
    jobs: Jobs,
) -> None:
    plays = by_kind[DEFAULT]
    if (raters := len({play.player for play in moving(plays)})) < LEAST_RATERS:
        need = f"it takes {LEAST_RATERS} players whose rating of it moved, and there are {raters}"
        training.notes.append(about("model", f"There is no model of {feeling}: {need}."))
        return
    levels = [level for level, _ in Counter(play.level for play in plays).most_common(_MOST_LEVELS_CHECKED)]
    with task(f"Learning {feeling}", len(KINDS) + len(levels)) as advance:
        for kind, rated in by_kind.items():
            held_out = held_out_log_odds(rated, kind, folds, seed, jobs)
            training.accuracy += accuracies(feeling, kind, rated, held_out, folds, seed)
            model = EmotionModel(fit_classifier(rated, kind, seed), fit_raters(rated, [odds for odds, _ in held_out]))
            training.models.setdefault(kind, {})[feeling] = model
            advance(1)
        for checks in map_batches(check_shares, (feeling, plays, persona_plays, seed), sorted(levels), jobs):
            training.share_checks += checks
            advance(1)
