"""The plays of the ExpREx study: as three tables, or in the folders that its authors publish."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from levelscope.formats.readers.dungeon import read_dungeon
from levelscope.formats.tables.table import Table, read_table
from levelscope.formats.text import plain_name, read_text
from levelscope.model.dungeon import Dungeon
from levelscope.model.recording import FEELINGS, MAX_TICKS, Recording, event_array, key_number
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming, require_range, unknown

_DIMENSIONS = (*FEELINGS, "dominance")
_PUBLISHED_NAME = re.compile(r"Traces_Actions_([^_]+)_(.+)\.txt")
_PUBLISHED_KEYS = dict(zip(("wd", "sd", "ad", "dd", "wu", "su", "au", "du", " "), range(9), strict=True))


def file_named(folder: Path, *names: str) -> Path | None:
    """The entry of `folder` with one of these names, in any letter case."""
    wanted = {name.lower() for name in names}
    return next((path for path in sorted(folder.glob("*")) if path.name.lower() in wanted), None)


def read_tables(folder: Path) -> tuple[list[Recording], list[Path]]:
    """The plays in traces.csv, ticks.csv, samples.csv and maps/, with the files read."""
    traces = _table(folder, "traces.csv", ("trace", "player", "dimension", "level"))
    ticks = _table(folder, "ticks.csv", ("trace", "tick", "keys"))
    samples = _table(folder, "samples.csv", ("trace", "sample", "annotation"))
    tick_rows, tick_numbers, keys = _rows_by_trace(ticks), ticks.numbers("tick"), ticks.texts("keys")
    sample_rows, order = _rows_by_trace(samples), samples.numbers("sample")
    annotations = samples.numbers("annotation", gaps=True)
    levels = {level: _map(folder, level) for level in dict.fromkeys(traces.texts("level"))}
    recordings = []
    columns = (traces.texts(name) for name in ("trace", "player", "dimension", "level"))
    for line, trace, player, dimension, level in zip(traces.lines, *columns, strict=True):
        rows, rated = tick_rows.get(trace.casefold()), sample_rows.get(trace.casefold())
        with naming(f"{traces.path}, line {line}"):
            if not rows or not rated:
                raise InputError(f"trace {trace!r} has no rows in {(samples if rows else ticks).path.name}")
            if plain_name(dimension) not in _DIMENSIONS:
                raise unknown("dimension", dimension, _DIMENSIONS)
            count = int(tick_numbers[rows].max()) + 1
            require_range("a play's ticks", count, 1, MAX_TICKS)
        events = []
        for row in filter(keys.__getitem__, rows):
            with naming(f"{ticks.path}, line {ticks.lines[row]}"):
                events += [(int(tick_numbers[row]), key_number(key)) for key in keys[row].split()]
        ratings = {plain_name(dimension): _by_tick(annotations[rated][np.argsort(order[rated])], count)}
        recordings.append(Recording(levels[level], count, event_array(events), ratings, plain_name(player)))
    return recordings, [traces.path, ticks.path, samples.path, *(level.path for level in levels.values() if level.path)]


def published_key_logs(folder: Path) -> list[Path]:
    """The key logs of a copy of the authors' repository, of its First_Study, or of one dimension's folder."""
    study = file_named(folder, "First_Study") or folder
    return sorted([*study.glob("Traces_Actions_*.txt"), *study.glob("*/Traces_Actions_*.txt")])


def read_published(logs: list[Path]) -> tuple[list[Recording], list[Path]]:
    """The plays with these key logs, with the files read. The maps are in a folder Maps, up to two folders higher."""
    recordings, files, levels = [], list(logs), {}
    for log in logs:
        if not (name := _PUBLISHED_NAME.fullmatch(log.name)):
            raise InputError(f"{log}: a key log is named Traces_Actions_LEVEL_PLAYER.txt")
        level, player = name.groups()
        if level not in levels:
            homes = log.resolve().parents[:3]
            levels[level] = _map(next((home for home in homes if file_named(home, "maps")), log.parent), level)
        rows = read_text(log).split("[")[1:]
        with naming(log):
            require_range("a play's ticks", len(rows), 1, MAX_TICKS)
            keys = [(tick, key) for tick, row in enumerate(rows) for key in re.findall("'([^']*)'", row)]
            if stray := [(tick, key) for tick, key in keys if key not in _PUBLISHED_KEYS]:
                raise InputError(f"line {stray[0][0] + 1}: {stray[0][1]!r} is not a key event")
        ratings = {}
        for dimension in _DIMENSIONS:
            if (path := log.with_name(log.name.replace("Actions", dimension.title(), 1))).exists():
                ratings[dimension] = _by_tick(_published_ratings(path), len(rows), _published_samples(log))
                files.append(path)
        events = event_array((tick, _PUBLISHED_KEYS[key]) for tick, key in keys)
        recordings.append(Recording(levels[level], len(rows), events, ratings, player))
    return recordings, [*files, *(level.path for level in levels.values() if level.path)]


def _published_ratings(path: Path) -> Array:
    lines = read_text(path).split()
    for number, line in enumerate(lines, 1):
        if not re.fullmatch(r"-?\d{1,9}(\.\d+)?", line):
            raise InputError(f"{path}, line {number}: {line!r} is not a number")
    return np.array(lines, float)


def _published_samples(log: Path) -> int:
    """How many samples the play had. The ratings often lack the last."""
    features = log.with_name(log.name.replace("Actions", "Perceptor", 1))
    return len(read_text(features).split()) if features.exists() else 0


def _by_tick(samples: Array, ticks: int, count: int = 0) -> Array:
    """The rating that stood at each tick. Samples carry no tick, so they are taken to be evenly spread."""
    known = np.flatnonzero(~np.isnan(samples))
    if not len(known):
        return np.zeros(ticks + 1)
    latest = np.searchsorted(known * ticks / max(count, len(samples)), np.arange(ticks + 1), side="right") - 1
    by_tick: Array = samples[known[np.maximum(latest, 0)]]
    return by_tick


def _table(folder: Path, name: str, required: tuple[str, ...]) -> Table:
    return read_table(file_named(folder, name) or folder / name, required)


def _rows_by_trace(table: Table) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, trace in enumerate(table.texts("trace")):
        rows[trace.casefold()].append(row)
    return rows


def _map(folder: Path, level: str) -> Dungeon:
    maps = file_named(folder, "maps") or folder / "maps"
    if path := file_named(maps, f"{level}.txt", f"{level}.csv"):
        return read_dungeon(path)
    raise InputError(f"{maps}: it has no map {level}.txt or {level}.csv")
