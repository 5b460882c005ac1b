"""How a Python call becomes a command.

A command's arguments and options are the parameters of its call, and their help is the call's docstring. A parameter
needs an `Option` in its annotation only where the plain rule will not do: that a positional parameter is an argument,
and any other is `--its-name`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeAlias

from levelscope.runtime.files import PathLike
from levelscope.runtime.pool import Jobs

# A line for the terminal: plain, or pieces that each have a colour or None.
Line: TypeAlias = str | list[tuple[str, str | None]]


class Option:
    """One way to give a parameter on the command line. A parameter with several takes any one of them.

    Args:
        flags: Its spellings, if not the parameter's own name.
        metavar: What its value looks like. `X,Y,Z` and its like are read as numbers, and `NAME=N` as a mapping.
        many: Whether it may be repeated.
        required: Whether the command needs it, though the call does not.
        help: Words to use in place of the docstring's.
    """

    def __init__(
        self, *flags: str, metavar: str = "", many: bool = False, required: bool = False, help: str = ""
    ) -> None:
        self.flags, self.metavar, self.many, self.required, self.help = flags, metavar, many, required, help


PYTHON_ONLY = Option()

POINT, AREA = "X,Y,Z", "X0,Z0,X1,Z1"

Out: TypeAlias = Annotated[PathLike | None, Option(metavar="DIR")]
Workers: TypeAlias = Annotated[Jobs, Option(metavar="N", help="Threads to use. By default there is one for each core.")]
Length: TypeAlias = Annotated[float | None, Option(metavar="LENGTH")]


@dataclass(frozen=True)
class Command:
    """A feature's call, and how its result is shown. The result's `notes` and `report` are printed after its text."""

    call: Callable[..., Any]
    text: Callable[[Any], Iterable[Line]]
    to_json: Callable[[Any], Mapping[str, Any]] | None = lambda result: result.to_json()
    fails: Callable[[Any], bool] = lambda _result: False
    on_cluster: bool = True  # Whether its `jobs` may be a cluster.
    runs_python: Callable[[Mapping[str, Any]], bool] = lambda _given: False  # A user's code, which needs processes.
    fixed: Mapping[str, Any] = field(default_factory=dict)  # Values for parameters that are PYTHON_ONLY.
    html: Callable[[Any], str] | None = None  # The tables and the picture that a notebook shows.

    def __post_init__(self) -> None:
        COMMANDS_BY_RESULT[self.call.__annotations__["return"]] = self


COMMANDS_BY_RESULT: dict[type, Command] = {}
