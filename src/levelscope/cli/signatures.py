"""Typer reads a command's options from its signature, so a decorator that adds options must rewrite that."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

Command: TypeAlias = Callable[..., None]


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def in_place_of(command: Command, run: Command, parameters: Iterable[inspect.Parameter]) -> Command:
    """`run`, with the name and help of `command`, and these parameters."""
    signature = inspect.Signature(list(parameters))
    functools.update_wrapper(run, command)
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    return run


def takes(name: str, build: Callable[..., Any]) -> Callable[[Command], Command]:
    """A decorator that turns the parameter `name` into the options of `build`, and passes what that gives."""
    options = parameters_of(build)

    def decorate(command: Command) -> Command:
        def run(*arguments: Any, **given: Any) -> None:
            built = build(**{option.name: given.pop(option.name) for option in options})
            command(*arguments, **given, **{name: built})

        kept = [parameter for parameter in parameters_of(command) if parameter.name != name]
        return in_place_of(command, run, [*kept, *options])

    return decorate
