"""The report on the personas' plays of a dungeon."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from levelscope.formats.recording import recording_text
from levelscope.lenses.dungeon.scoring import Playtest
from levelscope.report.dungeon_maps import rooms_picture, routes_picture, timelines_picture
from levelscope.report.folder import Report


def write_playtest(report: Report, result: Playtest, settings: Mapping[str, Any]) -> Path:
    report.json("result.json", result.to_json())
    add_headline(report, result)
    report.notes(result.notes)
    add_plays(report, result)
    return report.finish("playtest", f"How {result.dungeon.name} feels to play", settings)


def add_headline(report: Report, result: Playtest) -> None:
    shares = {"Players expected to match": f"{result.expected_share:.0%}", "By chance": f"{result.chance:.0%}"}
    scores = {"Fitness": f"{result.fitness} of {result.max_fitness}", **shares} if result.goals else {}
    report.facts(scores | {"Personas who win": f"{result.wins} of {len(result.plays)}", "Mean seconds": result.seconds})


def add_plays(report: Report, result: Playtest) -> None:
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
            | {feeling: list(letters.tobytes().decode()) for feeling, letters in play.sentence.letters.items()}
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
        "A persona matches if its predicted sentence does. People rate less tidily than that, so trust the expected"
        " share, which comes from simulated raters. Chance is that share on untargeted levels of equal play time."
    )
    goals = [
        {"Goal": number, "Pattern": score.goal.pattern.text, "For": score.goal.persona or "all"}
        | {"Matched": f"{score.matched} of {score.personas}", **_shares(score.expected_share, score.chance)}
        for number, score in enumerate(result.goal_scores, 1)
    ]
    report.table(pd.DataFrame(goals))
    verdicts = [
        {"Goal": result.goals.index(verdict.goal) + 1, "Persona": play.persona.name}
        | {**_shares(verdict.expected_share, verdict.chance), "Its predicted sentence": match.explanation}
        for play in result.plays
        for verdict, match in zip(play.verdicts, play.matches, strict=True)
    ]
    report.table(pd.DataFrame(verdicts).sort_values("Goal", kind="stable"))


def _shares(expected: float, chance: float) -> dict[str, str]:
    return {"Expected share": f"{expected:.0%}", "Chance": f"{chance:.0%}"}


def _by_room(seconds: pd.DataFrame, result: Playtest) -> pd.DataFrame:
    kinds = ["outside", *result.rooms.kinds()]
    rows = [
        {"Room": number, "Kind": kinds[number], "Seconds a persona": len(stay) / len(result.plays)}
        | {
            f"{feeling.title()} {change}": f"{(stay[feeling] == letter).mean():.0%}"
            for feeling in result.plays[0].sentence.letters
            for letter, change in (("i", "rises"), ("d", "falls"))
        }
        for number in sorted(set(seconds["room"]))
        if len(stay := seconds[seconds["room"] == number])
    ]
    return pd.DataFrame(rows)
