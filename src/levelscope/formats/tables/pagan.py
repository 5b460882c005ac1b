"""Another game's data: a table of features for each second of each video, and PAGAN's ratings of those videos."""

import re
from collections import defaultdict
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from levelscope.formats.tables.study import file_named
from levelscope.formats.tables.table import Table, read_table
from levelscope.formats.text import plain_name
from levelscope.model.recording import FEELINGS
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, unknown

FEATURES_FILE = "features.csv"
_KEYS = ("video", "second")


class RatedTable(NamedTuple):
    """One person's rating of one video. The arrays have a row for its start and for the end of each second."""

    player: str
    video: str
    feeling: str
    columns: Array
    ratings: Array


def read_rated_tables(folder: Path) -> tuple[list[RatedTable], list[str], list[Path]]:
    """Read features.csv with arousal.csv, pleasure.csv or both. Also gives the features' names, and the files read."""
    table = read_table(file_named(folder, FEATURES_FILE) or folder / FEATURES_FILE, _KEYS)
    names = [name for name in table.header if name and name not in _KEYS and table.has_numbers(name)]
    if not names:
        raise InputError(f"{table.path}: it has no column of numbers beside video and second")
    exports = {feeling: path for feeling in FEELINGS if (path := file_named(folder, f"{feeling}.csv"))}
    if not exports:
        raise InputError(f"{folder}: beside {FEATURES_FILE} it needs PAGAN's export, named arousal.csv or pleasure.csv")
    videos = _videos(table, np.column_stack([table.numbers(name) for name in names]))
    rated = [one for feeling, path in exports.items() for one in _ratings(path, feeling, videos)]
    return rated, names, [table.path, *exports.values()]


def with_start(seconds: Array) -> Array:
    """A row for each second, with the first standing also for the start."""
    return np.vstack([seconds[:1], seconds])


def _video_name(text: str) -> str:
    """A video is the same with or without its file's ending."""
    name = text.casefold()
    return (
        name.removesuffix(PurePath(name).suffix) if name.endswith((".mp4", ".webm", ".mov", ".avi", ".mkv")) else name
    )


def _videos(table: Table, values: Array) -> dict[str, Array]:
    rows, seconds, videos = defaultdict(list), table.numbers("second"), {}
    for row, video in enumerate(table.texts("video")):
        rows[_video_name(video)].append(row)
    for video, own in rows.items():
        own.sort(key=seconds.__getitem__)
        first = int(seconds[own[0]] == 1)
        for due, row in enumerate(own, first):
            if seconds[row] != due:
                cause = f"second {seconds[row]:g} of {video!r} stands where {due} is due; each second needs one row"
                raise InputError(f"{table.path}, line {table.lines[row]}: {cause}")
        videos[video] = with_start(values[own])
    return videos


def _ratings(path: Path, feeling: str, videos: dict[str, Array]) -> list[RatedTable]:
    table = read_table(path, ("originalname", "participant", "videotime", "value"), unquoted="originalname")
    times, values, rows = table.numbers("videotime") / 1000, table.numbers("value"), defaultdict(list)
    sessions = table.texts("sessionid") if "sessionid" in table.header else [""] * len(table.rows)
    for row, (name, player) in enumerate(zip(table.texts("originalname"), table.texts("participant"), strict=True)):
        video = next((one for one in _names_in(name) if one in videos), None)
        if video is None:
            raise InputError(
                f"{path}, line {table.lines[row]}: {unknown('video', _names_in(name)[1], list(videos)[:20])}"
            )
        rows[plain_name(player), video, sessions[row]].append(row)
    logs_presses = False
    if "timestamp" in table.header:  # It is PAGAN's own export, which closes each session with a row of 0.
        stamps = table.numbers("timestamp")
        for own in rows.values():
            own.sort(key=stamps.__getitem__)
            if values[own[-1]] == 0:
                own.pop()
        logs_presses = _is_btrace([values[own] for own in rows.values()])
    rated = []
    for (player, video, _), own in rows.items():
        own.sort(key=times.__getitem__)
        levels = np.cumsum(values[own]) if logs_presses else values[own]
        # PAGAN logs a value when it changes, so each holds until the next. A rating starts at 0.
        held = np.append(0, levels)[np.searchsorted(times[own], np.arange(len(videos[video])), side="right")]
        rated.append(RatedTable(player, video, feeling, videos[video], held))
    return rated


def _names_in(text: str) -> list[str]:
    """PAGAN writes `NAME - DURATION`, and for a YouTube video `TITLE (ID) - DURATION`."""
    name = re.sub(r" - (?:[\d.]+|NaN|Infinity)$", "", text)
    youtube = re.fullmatch(r"(.*) \(([^()]+)\)", name)
    return [_video_name(one) for one in (text, name, *(youtube.group(2, 1) if youtube else ()))]


def _is_btrace(sessions: list[Array]) -> bool:
    """BTrace logs 1 or -1 for each press. The other tools log a level, which passes 0 and is never logged twice."""
    if any(not np.isin(values, (-1, 0, 1)).all() for values in sessions):
        return False
    has_repeats = any(((values[1:] == values[:-1]) & (values[1:] != 0)).any() for values in sessions)
    return has_repeats or all(values[1:].all() for values in sessions)
