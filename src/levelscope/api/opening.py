"""Opens a level of any kind: a world, a dungeon or a puzzle."""

from typing import Any, TypeAlias

import numpy as np

from levelscope.api.levels import load
from levelscope.examples import example_path
from levelscope.formats.dungeon import read_dungeon
from levelscope.formats.levels import level_path
from levelscope.formats.puzzles import anhinga
from levelscope.formats.scene import Scene
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.opening import open_puzzle
from levelscope.model.dungeon import Dungeon
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.files import PathLike
from levelscope.workflows.measures import Subject
from levelscope.workflows.subjects import kind_of

AnyLevel: TypeAlias = Subject | Scene | PathLike | Array


def open_any(source: AnyLevel, game: Any = None) -> Subject:
    if isinstance(source, Level | Dungeon | Puzzle):
        return source
    if isinstance(source, Scene):
        return source.level()
    if isinstance(source, np.ndarray) or (str(source).startswith("http://") and not anhinga.START.match(str(source))):
        return load(source)
    kind = "puzzle" if game or anhinga.START.match(str(source)) else kind_of(level_path(source))
    if kind == "puzzle":
        return open_puzzle(source, game)
    return read_dungeon(example_path(source)) if kind == "dungeon" else load(source)


def files_of(subject: Subject) -> list[Any]:
    return list(subject.files) if isinstance(subject, Level) else [subject.path] if subject.path else []
