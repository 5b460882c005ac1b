"""Recordings of play, as JSON: the map, the keys and the player's ratings."""

import json
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pydantic

from levelscope.formats.readers.dungeon import parse_dungeon
from levelscope.formats.settings.toml import Settings, validated
from levelscope.formats.text import read_text, read_versioned
from levelscope.model.recording import KEYS, MAX_TICKS, Recording, event_array, key_number
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike, write_atomically

FORMAT, VERSION = "levelscope recording", 1


class _File(Settings):
    player: str
    level: str
    map: list[str]
    first_facing: Literal["up", "right"]
    ticks: Annotated[int, pydantic.Field(ge=1, le=MAX_TICKS)]
    keys: list[tuple[pydantic.NonNegativeInt, str]]
    ratings: dict[Literal["arousal", "pleasure", "dominance"], list[pydantic.FiniteFloat]]


@public
def write_recording(recording: Recording, path: PathLike) -> None:
    """Save a play of a dungeon with its ratings, as a file that `train` and `match` take.

    Args:
        recording: What `Session.recording` gave.
        path: The JSON file to write.

    Raises:
        InputError: The ratings do not fit the play's length, or the file cannot be written.

    Example:
        >>> session = levelscope.Session(levelscope.load_dungeon("example:cellar"))
        >>> frame = session.step(["R+", "hit"])
        >>> levelscope.write_recording(session.recording("me", {"arousal": [0, 1]}), "me.json")
    """
    write_atomically(Path(path), recording_text(recording))


def recording_text(recording: Recording) -> str:
    content = {
        "player": recording.player,
        "level": recording.dungeon.name,
        "map": recording.dungeon.text.splitlines(),
        "first_facing": "right" if recording.faces_right else "up",
        "ticks": recording.ticks,
        "keys": [(tick, KEYS[key]) for tick, key in recording.events.tolist()],
        "ratings": {feeling: np.asarray(values).tolist() for feeling, values in recording.ratings.items()},
    }
    _recording(validated(content, _File))  # Nothing is saved that would not open again.
    return json.dumps({"format": FORMAT, "format_version": VERSION} | content) + "\n"


def read_recording(path: Path) -> Recording:
    content = read_versioned(path, FORMAT, VERSION)
    with naming(path):
        return _recording(validated(content, _File))


def _recording(file: _File) -> Recording:
    for feeling, values in file.ratings.items():
        if len(values) != file.ticks + 1:
            needed = f"one for the start and one for each of the {file.ticks:,} ticks"
            raise InputError(f"ratings.{feeling}: it has {len(values):,} values, but needs {needed}")
    with naming("map"):
        dungeon = parse_dungeon("\n".join(file.map), file.level)
    with naming("keys"):
        if late := [tick for tick, _ in file.keys if tick > file.ticks]:
            raise InputError(f"tick {late[0]:,} is after the play's last, {file.ticks:,}")
        events = event_array((tick, key_number(key)) for tick, key in file.keys)
    ratings = {str(feeling): np.array(values) for feeling, values in file.ratings.items()}
    return Recording(dungeon, file.ticks, events, ratings, file.player, file.first_facing == "right")


def is_recording(path: Path) -> bool:
    """Whether a file says that it is one. A damaged recording still does, so it is reported and not passed over."""
    return path.suffix.lower() == ".json" and path.is_file() and f'"{FORMAT}"' in read_text(path)
