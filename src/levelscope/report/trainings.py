"""What `train` writes: the personas and models, and the report on how good they are."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from levelscope.lenses.dungeon.models import PERSONAS_FILE, models_bytes, models_file, personas_text
from levelscope.lenses.dungeon.training import Training
from levelscope.report.folder import Report


def write_training(report: Report, training: Training, settings: Mapping[str, Any]) -> Path:
    report.json("result.json", training.to_json())
    report.notes(training.notes)
    for kind, models in training.models.items():
        report.file(models_file(kind), models_bytes(models, training.columns, kind))
    if training.accuracy:
        report.heading("Emotion models")
        report.text(
            "Each second is predicted by a model that never saw its player. Balanced accuracy is the mean over classes,"
            " so guessing gets 0.5 with two and 0.333 with three. Majority is the plain accuracy of always saying the"
            " commonest class. Two classes are 'rose' and 'did not'."
        )
        report.table(_table(training.accuracy))
    if training.share_checks:
        report.heading("Match shares, with a level left out")
        report.facts({f"Mean error, {name.replace('_', ' ')}": error for name, error in training.share_errors.items()})
        report.table(_table(training.share_checks))
    if training.personas:
        _add_personas(report, training)
    return report.finish("train", "Personas and emotion models", settings)


def _add_personas(report: Report, training: Training) -> None:
    names = [persona.name for persona in training.personas]
    report.file(PERSONAS_FILE, personas_text(training.personas))
    report.heading("Personas")
    traits = pd.DataFrame({one.name: {"players": one.players} | one.traits for one in training.personas})
    report.table(traits.reset_index(names="Trait"))
    report.text("People beside personas on each level: the share of wins, median seconds and mean swings a second.")
    report.table(_table(training.likeness))
    report.text("The mean Levenshtein distance, from 0 to 1, from each cluster's plays to each persona's.")
    report.table(pd.DataFrame(training.distances, names, names).reset_index(names="Cluster"))


def _table(rows: Sequence[Any]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, rows)).rename(columns=lambda name: name.replace("_", " ").capitalize())
