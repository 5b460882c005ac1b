"""Feel: having the personas play a dungeon, and predicting what they feel."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np

from levelscope.features.measures import ChangeMap, Contrast, Measured, MeasureGroup, Measurer, Value
from levelscope.features.subject import Subject, open_subject
from levelscope.formats.settings.goals import GoalsFile, read_goals
from levelscope.formats.settings.toml import validated
from levelscope.formats.tables.recording import recording_text
from levelscope.lenses.dungeon.models import load_models
from levelscope.lenses.dungeon.notes import playtest_notes
from levelscope.lenses.dungeon.scoring import QUICK_RATERS, RATERS, Playtest, Scorer
from levelscope.lenses.dungeon.walkable import why_unplayable
from levelscope.model.dungeon import Dungeon
from levelscope.model.field import Field
from levelscope.model.recording import FEELINGS, TICKS_A_SECOND
from levelscope.report.folder import Report, open_report, preview
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import AskedError, InputError
from levelscope.runtime.files import PathLike
from levelscope.runtime.options import Command, Line, Option, Out
from levelscope.runtime.wording import counted, table_lines

Goals: TypeAlias = PathLike | Sequence[str] | Mapping[str, str | Sequence[str]]
Trained: TypeAlias = Annotated[PathLike | None, Option(metavar="DIR")]
GOAL_OPTION = Option("--goal", metavar="PATTERN", many=True, help="A pattern. 'runner: PATTERN' is for that persona.")

_FOR_PERSONA = re.compile(r"\s*(\w[\w -]*):(.*)", re.DOTALL)


@public
def load_dungeon(source: PathLike | Dungeon) -> Dungeon:
    """Open a dungeon's map.

    Args:
        source: A text or CSV file with a letter for each tile, or `example:NAME`.

    Returns:
        The Dungeon, which need not be playable yet.

    Raises:
        InputError: The file is missing or is no map. The message gives the line and the column.

    Example:
        >>> levelscope.load_dungeon("example:cellar").name
        'cellar'
    """
    dungeon = source if isinstance(source, Dungeon) else open_subject(source, kinds=("dungeon",)).dungeon
    assert dungeon is not None
    return dungeon


def kept_pattern(source: Dungeon | PathLike) -> str | None:
    """The pattern in the side file of a dungeon's map."""
    return None if isinstance(source, Dungeon) else open_subject(source, kinds=("dungeon",)).markup.pattern


def scorer_for(goals: Goals = (), *, trained: PathLike | None = None, model: str = "default") -> Scorer:
    """For scoring many maps: `scorer_for(goals).playtest(dungeon, seed)` takes a few milliseconds."""
    return Scorer.of(load_models(trained, model), stated_goals(goals)[0].pairs)


@public
def playtest(
    dungeon: Dungeon | PathLike,
    goals: Annotated[Goals, GOAL_OPTION, Option("--goals", metavar="FILE", help="A TOML file of goals.")] = (),
    *,
    trained: Trained = None,
    model: str = "default",
    seed: int = 0,
    out: Out = None,
) -> Playtest:
    """Have the personas play a dungeon, predict what they feel, and match that against the goals.

    Args:
        dungeon: A dungeon's map, or `example:NAME`. From Python, also a Dungeon.
        goals: Patterns to match. `runner: PATTERN` is for that persona alone. It may also be a TOML file of goals, or a
            mapping from personas to patterns. By default it is the `pattern` in the map's side file, if any.
        trained: A folder that `train` wrote, whose personas and models to use in place of the shipped ones.
        model: Which emotion model: default, or forest for the paper's.
        seed: The same seed gives the same result.
        out: A folder for the data, the pictures and report.html.

    Returns:
        A Playtest, with each persona's play. With goals it has the `expected_share` of players who match and its
        `chance`, from 0 to 1, their difference as the `gain`, and the paper's `fitness`.

    Raises:
        InputError: The dungeon cannot be played, or a pattern is faulty.

    Example:
        >>> levelscope.playtest("example:cellar", "arousal rises for 3s").wins
        2
    """
    dungeon, (stated, files) = load_dungeon(dungeon), stated_goals(goals or kept_pattern(dungeon) or ())
    scorer = Scorer.of(load_models(trained, model), stated.pairs)
    inputs = [*filter(None, [dungeon.path]), *files, *(scorer.player_models.files if trained else ())]
    report, result = open_report(out, inputs), scorer.playtest(dungeon, seed, RATERS)
    result = replace(result, notes=playtest_notes(result, scorer))
    return replace(result, report=_write_report(report, result, scorer_settings(scorer, seed))) if report else result


def stated_goals(goals: Goals) -> tuple[GoalsFile, list[Path]]:
    if isinstance(goals, os.PathLike) or (isinstance(goals, str) and goals.lower().endswith(".toml")):
        return read_goals(Path(goals)), [Path(goals)]
    if isinstance(goals, Mapping):
        return validated({"personas": dict(goals)}, GoalsFile), []
    shared, own = [], dict[str, list[str]]()
    for text in [goals] if isinstance(goals, str) else goals:
        if addressed := _FOR_PERSONA.fullmatch(text):
            own.setdefault(addressed[1], []).append(addressed[2])
        else:
            shared.append(text)
    return GoalsFile(goals=shared, personas=own), []


def scorer_settings(scorer: Scorer, seed: int) -> dict[str, Any]:
    goals = [f"{goal.persona or 'all'}: {goal.pattern.regex}" for goal in scorer.goals]
    return {"goals": goals or None, "model": scorer.player_models.kind, "seed": seed}


# The measures


@lru_cache(maxsize=8)
def _scorer(pattern: str | None) -> Scorer:
    try:
        return Scorer.of(load_models(), [(pattern, None)] if pattern else [])
    except InputError as error:
        raise AskedError(str(error)) from error


def _why_unplayable(subject: Subject) -> str | None:
    assert subject.dungeon is not None
    return why_unplayable(subject.dungeon)


def _played(measurer: Measurer) -> Measured:
    settings, dungeon, scorer = measurer.settings, measurer.subject.dungeon, _scorer(measurer.settings.pattern)
    assert dungeon is not None
    if reason := measurer.subject.once(_why_unplayable):
        return Measured({}, why_no_value=reason)
    found = scorer.playtest(dungeon, settings.seed, QUICK_RATERS if settings.is_quick else RATERS)
    values: dict[str, Value] = {
        "wins": found.wins,
        "game_seconds": found.seconds,
        "rooms": found.rooms.kinds().count("room"),
    }
    values |= {"matches": found.fitness, "expected_share": found.expected_share, "gain": found.gain}
    return Measured(
        values,
        () if settings.is_quick else playtest_notes(found, scorer),
        detail=(found, measurer.subject.markup.scale),
    )


def _compare_plays(old: Measured, new: Measured) -> Contrast:
    if old.detail and new.detail:
        change = _seconds_spent(*new.detail).less(_seconds_spent(*old.detail))
        return Contrast(maps=[ChangeMap("Seconds that a persona spends", change, new.detail[1] or 1)])
    if old.detail:
        return Contrast(broken=["the dungeon can no longer be played: " + new.why_no_value + "."])
    return Contrast(mended=["the dungeon can now be played."] if new.detail else [])


def _seconds_spent(found: Playtest, scale: float | None) -> Field:
    tiles = np.concatenate([play.play.centres for play in found.plays])
    return Field.on_tiles("seconds", tiles, np.full(len(tiles), 1 / TICKS_A_SECOND / len(found.plays)), scale or 1)


MEASURES = [
    MeasureGroup(
        "plays",
        "dungeon",
        {
            "wins": "How many personas reach the goal.",
            "game_seconds": "The personas' mean play time.",
            "rooms": "How many rooms there are, without corridors.",
        },
        _played,
        _compare_plays,
        why_unfinishable=lambda measurer: measurer.subject.once(_why_unplayable),
    ),
    MeasureGroup(
        "feelings",
        "dungeon",
        {
            "matches": "How many personas' predicted feelings match the pattern.",
            "expected_share": "The share of players who are expected to match it.",
            "gain": "That share, less its chance.",
        },
        _played,
        lambda _old, _new: Contrast(noise=dict.fromkeys(("expected_share", "gain"), RATERS**-0.5)),
        needs_pattern=True,
    ),
]


# The text and the report


def percent(share: float) -> str:
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def points(gain: float) -> str:
    return f"{100 * gain:+z.1f}"


def headline(result: Playtest) -> str:
    what = "the goal" if len(result.goals) == 1 else "a goal, on average"
    shares = f"{percent(result.expected_share)} of players are expected to match {what}"
    return f"{shares}, against {percent(result.chance)} by chance."


def plays_text(result: Playtest) -> Iterator[Line]:
    if result.goals:
        goals = [
            (percent(one.expected_share), percent(one.chance), f"{one.matched} of {one.personas}", str(one.goal))
            for one in result.goal_scores
        ]
        yield from table_lines(("expected", "chance", "personas", "goal"), goals)
        yield ""
    rows = [
        (one.persona.name, one.play.outcome, one.play.seconds, *map(one.play.total, ("hp", "coins", "kills")))
        for one in result.plays
    ]
    yield from table_lines(("persona", "outcome", "seconds", "hp", "coins", "kills"), rows)
    for goal in result.goals:
        reasons = [
            (f"  {play.persona.name}", match.explanation)
            for play in result.plays
            for verdict, match in zip(play.verdicts, play.matches, strict=True)
            if verdict.goal == goal
        ]
        yield f"\n{goal}"
        yield from table_lines(None, reasons)
    if result.goals:
        yield f"\nThe paper's fitness is {result.fitness} of {result.max_fitness}."


def _text(result: Playtest) -> Iterator[Line]:
    rooms, corridors = (counted(result.rooms.kinds().count(kind), kind) for kind in ("room", "corridor"))
    if result.goals:
        yield f"{headline(result)}\n"
    yield f"{result.dungeon.name}: {rooms}, {corridors}\n"
    yield from plays_text(result)


def _write_report(report: Report, result: Playtest, settings: Mapping[str, Any]) -> Path:
    report.json("result.json", result.to_json())
    add_headline(report, result)
    report.notes(result.notes)
    add_plays(report, result)
    return report.finish("playtest", f"How {result.dungeon.name} feels to play", settings)


def add_headline(report: Report, result: Playtest) -> None:
    shares = {"Players expected to match": percent(result.expected_share), "By chance": percent(result.chance)}
    scores = shares | {"The paper's fitness": f"{result.fitness} of {result.max_fitness}"} if result.goals else {}
    report.facts(scores | {"Personas who win": f"{result.wins} of {len(result.plays)}", "Mean seconds": result.seconds})


def add_plays(report: Report, result: Playtest) -> None:
    import pandas as pd

    from levelscope.report.dungeon_maps import rooms_picture, routes_picture, timelines_picture

    if result.goals:
        _add_goals(report, result)
    report.heading("Rooms")
    caption = "Rooms (large numbers) and corridors (small ones), numbered along the way from the start."
    report.picture("rooms.png", rooms_picture(result.dungeon, result.rooms), caption)
    report.heading("Routes")
    report.picture("routes.png", routes_picture(result), "Each persona knows only what has been on its screen.")
    columns = ["persona", "outcome", "game_seconds", "hp", "coins", "kills"]
    plays = pd.DataFrame([play.to_json() for play in result.plays])[columns]
    report.table(plays.set_axis(["Persona", "Outcome", "Seconds", "Health left", "Coins", "Kills"], axis=1))
    report.heading("Feelings")
    report.text("These are a model's predictions. They are weak for any one second, and bolder than people's ratings.")
    report.picture("timelines.png", timelines_picture(result), "Each persona's room and feelings, second by second.")
    seconds = pd.concat(
        pd.DataFrame(
            {"persona": play.persona.name, "second": range(len(play.sentence)), "room": play.sentence.rooms}
            | {signal: list(letters.tobytes().decode()) for signal, letters in play.sentence.letters.items()}
        )
        for play in result.plays
    )
    report.csv("seconds.csv", seconds)
    report.table(_by_room(seconds, result))
    for play in result.plays:
        report.file(f"play-{play.persona.name}.json", recording_text(play.recording))


def _add_goals(report: Report, result: Playtest) -> None:
    report.heading("Goals")
    report.text(
        "The expected share is that of simulated players whose ratings match, by a weak model of how people rate."
        " Chance is that share on untargeted levels of equal play time. A persona matches if its one predicted sentence"
        " does, which is bolder than people's ratings."
    )
    goals = [
        {"Goal": number, "Pattern": score.goal.pattern.text, "For": score.goal.persona or "all"}
        | {**_shares(score.expected_share, score.chance), "Personas who match": f"{score.matched} of {score.personas}"}
        for number, score in enumerate(result.goal_scores, 1)
    ]
    report.table(goals)
    verdicts = [
        {"Goal": result.goals.index(verdict.goal) + 1, "Persona": play.persona.name}
        | {**_shares(verdict.expected_share, verdict.chance), "Its predicted sentence": match.explanation}
        for play in result.plays
        for verdict, match in zip(play.verdicts, play.matches, strict=True)
    ]
    report.table(sorted(verdicts, key=itemgetter("Goal")))


def _shares(expected: float, chance: float) -> dict[str, str]:
    return {"Expected share": percent(expected), "Chance": percent(chance)}


def _by_room(seconds: Any, result: Playtest) -> list[dict[str, Any]]:
    kinds = ["outside", *result.rooms.kinds()]
    return [
        {"Room": number, "Kind": kinds[number], "Seconds a persona": len(stay) / len(result.plays)}
        | {
            f"{feeling.title()} {change}": f"{(stay[feeling] == letter).mean():.0%}"
            for feeling in FEELINGS
            for letter, change in (("i", "rises"), ("d", "falls"))
        }
        for number in sorted(set(seconds["room"]))
        if len(stay := seconds[seconds["room"] == number])
    ]


COMMANDS = [Command(playtest, _text, html=preview(lambda report, result: _write_report(report, result, {})))]
