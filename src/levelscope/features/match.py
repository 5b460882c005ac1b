"""Feel: matching an ExpREx pattern against plays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from levelscope.exprex import words as vocabulary
from levelscope.exprex.explaining import Match
from levelscope.exprex.noise import FEWEST_VALUES
from levelscope.exprex.pattern import Pattern
from levelscope.exprex.shares import GroupDifference, PlayerMatch, Share, Stop, difference_of, share_of, stops_of
from levelscope.exprex.shuffling import chance_of, shuffles_for
from levelscope.exprex.words import Amounts, Sentence, Vocabulary, with_shared_rooms
from levelscope.formats.tables.table import DataFrameLike, TableSource, files_among
from levelscope.formats.tables.traces import TABLE_ENDINGS, Player, read_plays
from levelscope.formats.text import read_text
from levelscope.model.recording import FEELINGS, Recording, second_ends
from levelscope.model.trace import Trace
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike
from levelscope.runtime.notes import about, setting
from levelscope.runtime.options import PYTHON_ONLY, Command, Line, Option
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted, listed, one_line, readable

_WORDS_SHOWN = 120


@dataclass(frozen=True)
class Matched(Brief):
    """A pattern's verdict on one play, or on many.

    Attributes:
        sentence: The play's words. With many players they are the first one's whose verdict is known.
        match: Which of its seconds fit, or how far the match got.
        chance: For tables and Traces, how often the play matches with its seconds shuffled, as a mean over the players.
        players: For a table with a `player` column or for several tables, each one's `name`, `group` and `matched`.
    """

    pattern: Pattern
    sentence: Sentence
    match: Match
    notes: list[str]
    chance: float | None = None
    players: list[PlayerMatch] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.matched)

    @property
    def matched(self) -> bool | None:
        """Of many players, whether all match. It is None if that hangs on one who lacks a signal."""
        verdicts = [player.matched for player in self.players] or [self.match.matched]
        return False if False in verdicts else None if None in verdicts else True

    @property
    def words(self) -> list[str]:
        """The sentence as the pattern saw it."""
        return self.sentence.words(self.pattern.signals)

    @property
    def share(self) -> Share:
        """How many of the players match: `matching` of `known`, as a `share` with its 95% `interval`."""
        return share_of(self.players or [PlayerMatch("", "", self.match, self.chance)])

    @property
    def stops(self) -> list[Stop]:
        """Where the other players stopped matching."""
        return stops_of(self.players)

    @property
    def groups(self) -> list[Share]:
        """The share in each group of players, if there are several."""
        names = list(dict.fromkeys(player.group for player in self.players))
        shares = [share_of([one for one in self.players if one.group == name], name) for name in names]
        return shares if len(shares) > 1 else []

    @property
    def comparison(self) -> GroupDifference | None:
        """With two groups, by how much the second's share is greater."""
        groups = self.groups
        return difference_of(*groups) if len(groups) == 2 else None

    def to_json(self) -> dict[str, Any]:
        answer: dict[str, Any] = {"matched": self.matched, "pattern": self.pattern.regex}
        answer |= {"chance": self.chance, "notes": self.notes}
        if len(self.players) <= 1:
            answer = self.match.to_json() | {"sentence": "".join(self.words)} | answer
        if self.players:
            share, comparison = self.share, self.comparison
            answer |= {"players": [player.to_json() for player in self.players]}
            answer |= {"share": share.share, "interval": share.interval}
            answer |= {name: [one._asdict() for one in getattr(self, name)] for name in ("stops", "groups")}
            answer["comparison"] = comparison and comparison._asdict()
        return answer


@public
def match(
    pattern: str,
    trace: Annotated[
        TableSource | Trace | Recording | Sentence | Sequence[TableSource | Trace] | None,
        Option(metavar="TRACE_FILE", many=True),
    ] = None,
    *,
    sentence: Annotated[str | None, Option(metavar="TEXT")] = None,
    by: Annotated[str | None, Option(metavar="COLUMN")] = None,
    steady: Annotated[float, Option(metavar="SHARE")] = vocabulary.STEADY_SHARE,
    aliases: Annotated[Mapping[str, str] | None, PYTHON_ONLY] = None,
    predict: bool = False,
    trained: Annotated[PathLike | None, Option(metavar="DIR")] = None,
    model: str = "default",
) -> Matched:
    """Match an experience pattern against one play, or against many players' plays.

    Args:
        pattern: ExpREx, or words such as 'arousal rises for 3s'.
        trace: A recording, a table of signals, a text of words, or a folder of tables. Two builds' are compared.
        sentence: Words such as 'R1AiPs R1AsPs', in place of a trace.
        by: The column that puts players into groups. By default it is group or build.
        steady: A signal is steady while it changes by at most this share of its range in a second.
        aliases: Other names for signals.
        predict: Have a model tell the feelings that were not rated.
        trained: A folder of your own models, which then predict the feelings.
        model: Which emotion model: default, or forest for the paper's.

    Returns:
        A Matched, whose `matched` is the verdict. For many players it has the `players` and the `share` who match.

    Raises:
        InputError: The pattern is faulty or can never match, no play has a signal that it needs, or a trace cannot be
            read.

    Example:
        >>> levelscope.match("arousal rises for 2s", sentence="R1AsPs R1AiPs R2AiPd").matched
        True
    """
    if (trace is None) == (sentence is None):
        raise InputError("give either a sentence or a trace to match, not both and not neither")
    sources: list[Any] = list(trace) if isinstance(trace, list | tuple) else [trace]
    predict, aliases = predict or trained is not None, aliases or {}
    if sentence is not None or (len(sources) == 1 and not _is_tabular(sources[0])):
        given = vocabulary.parse_sentence(sentence) if sentence is not None else _read(sources[0])
        if isinstance(given, Recording):
            compiled, told = _of_recording(pattern, aliases, given, predict, trained, model)
        else:
            told = _of_features(given, trained, model) if predict else given
            compiled = Pattern.of(pattern, _vocabulary_of([told], aliases))
        if lacking := compiled.lacking_in(told):
            advice = "; with " + setting(predict=True) + ", a model tells it" if isinstance(given, Recording) else ""
            raise InputError(f"the play has no data for {' or '.join(lacking)}" + advice)
        return Matched(compiled, told, compiled.match(told), _gap_notes(compiled, [told]))
    players, is_crowd = read_plays(sources, by)
    sentences = [
        _of_features(one.trace, trained, model) if predict else vocabulary.sentence_of(one.trace, steady)
        for one in players
    ]
    result = _of_players(pattern, players, with_shared_rooms(sentences), aliases)
    return result if is_crowd else replace(result, players=[])


def _is_tabular(source: object) -> bool:
    if isinstance(source, Trace | DataFrameLike):
        return True
    return any(path.suffix.lower() in TABLE_ENDINGS or path.is_dir() for path in files_among(source))


def _vocabulary_of(sentences: Sequence[Sentence], aliases: Mapping[str, str]) -> Vocabulary:
    """All that any of the plays has."""
    own = [sentence.vocabulary for sentence in sentences]
    signals = {**Vocabulary().signals, **{name: letters for one in own for name, letters in one.signals.items()}}
    return Vocabulary(signals, sentences[0].room_names, aliases, {name for one in own for name in one.numbered})


def _of_players(text: str, players: list[Player], sentences: list[Sentence], aliases: Mapping[str, str]) -> Matched:
    pattern = Pattern.of(text, _vocabulary_of(sentences, aliases))
    shuffles, verdicts = shuffles_for(sum(map(len, sentences)), len(sentences)), []
    for seed, ((trace, group), told) in enumerate(zip(players, sentences, strict=True)):
        if lacking := pattern.lacking_in(told):
            verdicts.append(PlayerMatch(trace.name, group, None, None, f"no data for {' or '.join(lacking)}"))
        else:
            verdicts.append(
                PlayerMatch(trace.name, group, pattern.match(told), chance_of(pattern, told, shuffles, seed))
            )
    known = [(told, one.match) for told, one in zip(sentences, verdicts, strict=True) if one.match is not None]
    if not known:
        has = (
            ""
            if len(players) > 1
            else f"; it has {listed(list(filter(sentences[0].has, sentences[0].letters))) or 'none'}"
        )
        raise InputError(f"{'every' if len(players) > 1 else 'the'} play has {verdicts[0].why_unknown}{has}")
    notes = _gap_notes(pattern, [told for told, _ in known]) + _noise_notes(pattern, players, sentences)
    return Matched(pattern, *known[0], notes, share_of(verdicts).chance, verdicts)


def _gap_notes(pattern: Pattern, sentences: Sequence[Sentence]) -> list[str]:
    gaps = {
        name: sum(int((told.letters_of(name) == vocabulary.NO_DATA).sum()) for told in sentences)
        for name in dict.fromkeys(map(vocabulary.source_of, pattern.needs))
    }
    return [
        about("reading", f"There is no data for {name} in {counted(count, 'second')}.")
        for name, count in gaps.items()
        if count
    ]


def _noise_notes(pattern: Pattern, players: Sequence[Player], sentences: Sequence[Sentence]) -> list[str]:
    notes, trends = [], (name for name in pattern.needs if not vocabulary.is_threshold(name))
    for name in dict.fromkeys(map(vocabulary.source_of, trends)):
        amounts = [told.amounts[name] for told in sentences if name in told.amounts]
        if deviations := [one.noise.deviation for one in amounts if one.noise]:
            words = f"{name} has noise of about {readable(float(np.median(deviations)))} in a second's mean."
            notes.append(about("noise", f"{words} Changes that the noise could explain count as steady."))
        elif amounts and name not in FEELINGS and min(len(one.trace.times) for one in players) < FEWEST_VALUES:
            notes.append(
                about("noise", f"With fewer than {FEWEST_VALUES} rows, a change of {name} cannot be told from noise.")
            )
    return notes


def _read(source: PathLike | Recording | Sentence) -> Recording | Sentence:
    if isinstance(source, Recording | Sentence):
        return source
    path = Path(source)
    if path.suffix.lower() == ".json":
        from levelscope.formats.tables.recording import read_recording

        return read_recording(path)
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


def _share_words(one: Share) -> str:
    if one.share is None or one.interval is None:
        return f"unknown for all {one.unknown:,}"
    words = f"{one.matching:,} of {counted(one.known, 'player')} match: {one.share:.0%}"
    return f"{words} (95% interval {one.interval[0]:.0%} to {one.interval[1]:.0%}); by chance {one.chance:.0%}"


def _players_text(result: Matched) -> Iterator[Line]:
    yield _share_words(result.share)
    if unknown := [one for one in result.players if one.why_unknown]:
        names = listed([one_line(one.name) for one in unknown], 5)
        yield f"Unknown for {counted(len(unknown), 'player')}, with {unknown[0].why_unknown}: {names}"
    yield from ["\nWhere the others stopped"] if result.stops else []
    for stop in result.stops:
        when = "" if stop.second is None else f" (they last fitted at {stop.second:g} s, as a median)"
        yield f"{stop.players:6,}  at step {stop.steps_met + 1}: {stop.words}{when}"
    yield from [""] if result.groups else []
    yield from (f"{one_line(group.group) or 'no group'}: {_share_words(group)}" for group in result.groups)
    if found := result.comparison:
        (low, high), verdict = found.interval, "The groups differ" if found.p < 0.05 else "That could be chance"
        words = f"{one_line(found.second)} less {one_line(found.first)}: {100 * found.difference:+.0f} points"
        yield f"{words} (95% interval {100 * low:+.0f} to {100 * high:+.0f}). {verdict}: p = {found.p:.2g}."
    yield f"\npattern:  {result.pattern.regex}"


def _text(result: Matched) -> Iterator[Line]:
    if len(result.players) > 1:
        yield from _players_text(result)
        return
    yield result.match.explanation if result.matched else f"no match: {result.match.explanation}"
    if result.matched and result.chance is not None:
        yield f"chance:   {result.chance:.0%} of random orders of its seconds match too"
    yield f"pattern:  {result.pattern.regex}"
    words = result.words
    for start, end in result.match.spans:
        words[start] = "[" + words[start]
        words[end - 1] += "]"
    yield f"sentence: {' '.join(words[:_WORDS_SHOWN])}" + (" ..." if len(words) > _WORDS_SHOWN else "")


COMMANDS = [Command(match, _text)]
