"""Feel: matching an ExpREx pattern against one play."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np

from levelscope.exprex import words as vocabulary
from levelscope.exprex.explaining import Match
from levelscope.exprex.pattern import Pattern
from levelscope.exprex.words import Amounts, Sentence, Vocabulary
from levelscope.formats.tables.table import DataFrameLike, TableSource
from levelscope.formats.tables.traces import read_signals
from levelscope.formats.text import read_text
from levelscope.model.recording import FEELINGS, Recording, second_ends
from levelscope.model.trace import Trace
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike
from levelscope.runtime.notes import setting
from levelscope.runtime.options import PYTHON_ONLY, Command, Line, Option
from levelscope.runtime.results import Brief

_WORDS_SHOWN = 120


@dataclass(frozen=True)
class Matched(Brief):
    """A pattern's verdict on one play. `match` says which seconds fit, or how far the match got."""

    pattern: Pattern
    sentence: Sentence
    match: Match
    notes: list[str]

    def __bool__(self) -> bool:
        return self.matched

    @property
    def matched(self) -> bool:
        return self.match.matched

    @property
    def words(self) -> list[str]:
        """The sentence as the pattern saw it."""
        return self.sentence.words(self.pattern.signals)

    def to_json(self) -> dict[str, Any]:
        told = {"pattern": self.pattern.regex, "sentence": "".join(self.words), "notes": self.notes}
        return self.match.to_json() | told


@public
def match(
    pattern: str,
    trace: Annotated[TableSource | Trace | Recording | Sentence | None, Option(metavar="TRACE_FILE")] = None,
    *,
    sentence: Annotated[str | None, Option(metavar="TEXT")] = None,
    steady: Annotated[float, Option(metavar="SHARE")] = vocabulary.STEADY_SHARE,
    aliases: Annotated[Mapping[str, str] | None, PYTHON_ONLY] = None,
    predict: bool = False,
    trained: Annotated[PathLike | None, Option(metavar="DIR")] = None,
    model: str = "default",
) -> Matched:
    """Match an experience pattern against a trace or a sentence.

    Args:
        pattern: ExpREx, or words such as 'arousal rises for 3s'.
        trace: A recording, a table of signals, or a text of words.
        sentence: Words such as 'R1AiPs R1AsPs', in place of a trace.
        steady: A signal is steady while it changes by at most this share of its range in a second.
        aliases: Other names for signals.
        predict: Have a model tell the feelings that were not rated.
        trained: A folder of your own models, which then predict the feelings.
        model: Which emotion model: default, or forest for the paper's.

    Returns:
        A Matched, whose `matched` is the verdict.

    Raises:
        InputError: The pattern is faulty or can never match, or the trace cannot be read.

    Example:
        >>> levelscope.match("arousal rises for 2s", sentence="R1AsPs R1AiPs R2AiPd").matched
        True
    """
    if (trace is None) == (sentence is None):
        raise InputError("give either a sentence or a trace to match, not both and not neither")
    given = vocabulary.parse_sentence(sentence) if sentence is not None else trace
    given = given if isinstance(given, Trace | Recording | Sentence) else _read(cast(TableSource, given))
    predict = predict or trained is not None
    if isinstance(given, Recording):
        compiled, told = _of_recording(pattern, aliases or {}, given, predict, trained, model)
    else:
        if predict:
            told = _of_features(given, trained, model)
        else:
            told = vocabulary.sentence_of(given, steady) if isinstance(given, Trace) else given
        signals = {**Vocabulary().signals, **told.vocabulary.signals}
        compiled = Pattern.of(pattern, Vocabulary(signals, told.room_names, aliases or {}))
    advice = " With " + setting(predict=True) + ", a model tells it." if isinstance(given, Recording) else ""
    lacking = [name for name in compiled.sources if name not in told.letters]
    notes = [f"There is no data for {name}." + advice for name in lacking]
    return Matched(compiled, told, compiled.match(told), notes)


def _read(source: TableSource) -> Trace | Recording | Sentence:
    if isinstance(source, DataFrameLike):
        return read_signals(source)
    path = Path(source)
    if path.suffix.lower() == ".json":
        from levelscope.formats.tables.recording import read_recording

        return read_recording(path)
    if path.suffix.lower() in (".csv", ".tsv"):
        return read_signals(path)
    text = read_text(path)
    with naming(path):
        return vocabulary.parse_sentence(text)


def _of_recording(
    text: str, aliases: Mapping[str, str], recording: Recording, predict: bool, trained: PathLike | None, model: str
) -> tuple[Pattern, Sentence]:
    """The player's own ratings, with the game's signals from a replay."""
    from levelscope.lenses.dungeon.feelings import GAME_ALIASES, GAME_LETTERS, Forecast
    from levelscope.lenses.dungeon.models import load_models
    from levelscope.lenses.dungeon.play import Plays, replay
    from levelscope.lenses.dungeon.rooms import find_rooms

    pattern = Pattern.of(text, Vocabulary({**Vocabulary().signals, **GAME_LETTERS}, None, {**GAME_ALIASES, **aliases}))
    play, models = replay(recording), load_models(trained, model)
    forecast = Forecast.of(Plays.of(play), [find_rooms(recording.dungeon)], models)
    told = forecast.predicted([pattern], models) if predict else forecast.game_signals([pattern])
    rated = {
        feeling: Amounts(np.diff(recording.ratings[feeling][second_ends(play.ticks)]))
        for feeling in FEELINGS
        if feeling in recording.ratings
    }
    letters = {feeling: vocabulary.amount_letters(amounts) for feeling, amounts in rated.items()}
    return pattern, replace(told, letters={**told.letters, **letters}, amounts={**told.amounts, **rated})


def _of_features(trace: Trace | Sentence, trained: PathLike | None, kind: str) -> Sentence:
    """Another game's table, with a row for each second."""
    from levelscope.formats.tables.pagan import with_start
    from levelscope.lenses.dungeon.inputs import model_inputs
    from levelscope.lenses.dungeon.models import models_file, read_models

    models, columns = read_models(Path(trained, models_file(kind))) if trained else ({}, ())
    if not (columns and isinstance(trace, Trace)):
        raise InputError(
            "feelings are predicted for a recording, or for a table of features with models of them, as "
            + setting(trained=None)
        )
    features = dict(zip("xyz", trace.positions.T, strict=True)) | trace.signals
    if lacking := [name for name in columns if not np.isfinite(features.get(name, np.array(np.nan))).all()]:
        raise InputError(f"{trace.name}: the models need a number in each row for {', '.join(lacking)}")
    if not np.allclose(np.diff(trace.times), 1):
        raise InputError(f"{trace.name}: the models need one row for each second")
    inputs = model_inputs(with_start(np.column_stack([features[name] for name in columns])), kind)
    letters = {feeling: one.letters(one.classifier.log_odds(inputs)) for feeling, one in models.items()}
    return Sentence(np.full(len(inputs), vocabulary.NO_ROOM), letters)


def _text(result: Matched) -> Iterator[Line]:
    yield result.match.explanation if result.matched else f"no match: {result.match.explanation}"
    yield f"pattern:  {result.pattern.regex}"
    words = result.words
    for start, end in result.match.spans:
        words[start] = "[" + words[start]
        words[end - 1] += "]"
    yield f"sentence: {' '.join(words[:_WORDS_SHOWN])}" + (" ..." if len(words) > _WORDS_SHOWN else "")


COMMANDS = [Command(match, _text)]
