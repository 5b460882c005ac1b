"""Tells the Snakebird formats apart by their first lines, as one character means different things in each."""

from levelscope.formats.puzzles import anhinga, apocalyptech, hog2, picture
from levelscope.model.puzzles import SnakeLevel
from levelscope.runtime.errors import InputError

MAX_CHARACTERS = 65_536

_READERS = {
    picture.HEADER: picture.read,
    hog2.HEADER: hog2.read,
    anhinga.START: anhinga.read,
    apocalyptech.HEADER: apocalyptech.read,
}


def is_snakebird(text: str) -> bool:
    return any(sign.search(text) for sign in _READERS)


def read(text: str, draft: bool = False) -> SnakeLevel:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is past the limit of {MAX_CHARACTERS:,} characters for a Snakebird level")
    for sign, reader in _READERS.items():
        if sign.search(text):
            return reader(text, draft)
    raise InputError(
        "not a Snakebird level: expected a line 'snakebird format 1', 'snake20x16' or 'Level: name', "
        "or an Anhinga string"
    )
