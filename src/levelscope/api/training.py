"""Feel: training personas and emotion models."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from levelscope.api.reports import open_report
from levelscope.formats import pagan, study
from levelscope.formats.recording import is_recording, read_recording
from levelscope.lenses.dungeon.models import MAX_PERSONAS
from levelscope.lenses.dungeon.training import Training, train_on_recordings, train_on_tables
from levelscope.model.recording import Recording
from levelscope.report.trainings import write_training
from levelscope.runtime.errors import InputError, naming, require_range
from levelscope.runtime.files import PathLike
from levelscope.runtime.pool import Jobs
from levelscope.search.evolve import Breeding


def train(
    plays: PathLike | Sequence[PathLike],
    *,
    out: PathLike | None = None,
    personas: int = 5,
    population: int = 60,
    generations: int = 25,
    folds: int = 40,
    seed: int = 0,
    jobs: Jobs = None,
) -> Training:
    """Build personas and emotion models from folders of plays and ratings, and measure them on players left out.

    A folder holds the study's tables, the study as its authors publish it, recordings, or another game's features with
    PAGAN ratings. `population` and `generations` are of each persona's fit. `out` is then a `trained` folder.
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
        training.report = write_training(report, training, fit | {"folds": folds, "seed": seed})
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
