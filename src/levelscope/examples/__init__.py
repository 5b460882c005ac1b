"""The shipped examples. `example:NAME` stands for one wherever a file is expected."""

from pathlib import Path

from levelscope.runtime.errors import unknown
from levelscope.runtime.files import PathLike

PREFIX = "example:"


def examples() -> dict[str, Path]:
    """Each file in a folder beside this one, by its name without the ending. A game is a folder there."""
    files = sorted(Path(__file__).parent.glob("[a-z]*/[a-z]*"))
    return {path.stem: path for path in files}


def example_path(source: PathLike) -> Path:
    """The file that `source` names, be it an example or a plain path. `example:GAME/FILE` is a file of a game."""
    if not (isinstance(source, str) and source.startswith(PREFIX)):
        return Path(source)
    name, _, within = source.removeprefix(PREFIX).partition("/")
    if name not in examples():
        raise unknown("example", name, examples())
    return examples()[name] / within
