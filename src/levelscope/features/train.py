"""Feel: training personas and emotion models from plays and ratings."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from threadpoolctl import threadpool_limits

from levelscope.formats.tables import pagan, study
from levelscope.formats.tables.recording import is_recording, read_recording
from levelscope.lenses.dungeon.models import MAX_PERSONAS, PERSONAS_FILE, models_bytes, models_file, personas_text
from levelscope.lenses.dungeon.training import Training, train_on_recordings, train_on_tables
from levelscope.model.recording import Recording
from levelscope.report.folder import Report, open_report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, naming, require_range
from levelscope.runtime.files import PathLike
from levelscope.runtime.options import Command, Line, Option, Workers
from levelscope.runtime.wording import table_lines
from levelscope.search.evolve import Breeding


@public
def train(
    plays: Annotated[PathLike | Sequence[PathLike], Option(many=True)],
    *,
    out: Annotated[PathLike | None, Option(metavar="DIR", required=True)] = None,
    personas: int = 5,
    population: int = 60,
    generations: int = 25,
    folds: int = 40,
    seed: int = 0,
    jobs: Workers = None,
) -> Training:
    """Build personas and emotion models from people's plays, and measure them on players who were left out.

    Args:
        plays: Folders that hold the study's tables, the study as its authors publish it, recordings, or another game's
            features with PAGAN ratings.
        out: A folder for the personas, the models and report.html. Other calls take it as `trained`.
        personas: How many personas to fit; 0 trains the models alone.
        population: The size of each generation in a persona's fit.
        generations: How many generations each persona's fit takes.
        folds: The most groups of players to leave out in turn.
        seed: The same seed gives the same result.
        jobs: A number of threads.

    Returns:
        A Training, with the `personas`, the `models` and their `accuracy`.

    Raises:
        InputError: The folders cannot be read, or hold too little to train anything.

    Example:
        >>> levelscope.train("recordings", out="mine")  # doctest: +SKIP
        >>> levelscope.playtest("example:crypt", trained="mine")  # doctest: +SKIP
    """
    require_range("personas", personas, 0, MAX_PERSONAS)
    require_range("folds", folds, 2, 1000)
    require_range("seed", seed, 0, 2**32 - 1)
    breeding = Breeding(population, generations, mutation=0.15, seed=seed)
    sources = [Path(plays)] if isinstance(plays, str | os.PathLike) else [Path(source) for source in plays]
    report = open_report(out)
    if any(study.file_named(source, pagan.FEATURES_FILE) for source in sources):
        if len(sources) > 1:
            raise InputError("another game's features cannot be joined with other folders")
        tables, columns, files = pagan.read_rated_tables(sources[0])
        learn = partial(train_on_tables, tables, columns, folds, seed)
    else:
        read = [_recordings(source) for source in sources]
        recordings, files = [one for some, _ in read for one in some], [file for _, some in read for file in some]
        learn = partial(train_on_recordings, recordings, personas, breeding, folds)
    with threadpool_limits(1):  # The number of BLAS threads would change the last digits.
        training = learn(jobs)
    if not (training.personas or training.models):
        raise InputError(f"nothing could be trained. {' '.join(training.notes)}")
    if report:
        report.add_inputs(files)
        fit = {"personas": personas, "population": population, "generations": generations}
        training.report = _write_report(report, training, fit | {"folds": folds, "seed": seed})
    return training


def _recordings(source: Path) -> tuple[list[Recording], list[Path]]:
    with naming(source):
        source.stat()
    if study.file_named(source, "traces.csv"):
        return study.read_tables(source)
    if logs := study.published_key_logs(source):
        return study.read_published(logs)
    files = [path for path in sorted(source.rglob("*")) if is_recording(path)] if source.is_dir() else [source]
    if not files:
        kinds = f"traces.csv, the study's Traces_Actions files, recordings (.json) or {pagan.FEATURES_FILE}"
        raise InputError(f"{source}: it holds no plays; a folder to train on has {kinds}")
    return [read_recording(path) for path in files], files


def _text(result: Training) -> Iterator[Line]:
    if result.personas:
        yield f"Personas, with their players: {', '.join(f'{one.name} {one.players}' for one in result.personas)}\n"
        header = ("level", "plays", "people win", "personas", "people's seconds", "personas'")
        yield from table_lines(header, [astuple(row)[:6] for row in result.likeness])
    if result.accuracy:
        yield "\nOn players left out:\n"
        columns = ("feeling", "model", "classes", "balanced accuracy", "standard error", "accuracy", "majority")
        yield from table_lines(columns, [astuple(row)[:7] for row in result.accuracy])


def _write_report(report: Report, training: Training, settings: Mapping[str, Any]) -> Path:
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


COMMANDS = [
    Command(train, _text, html=preview(lambda report, result: _write_report(report, result, {})), on_cluster=False)
]
