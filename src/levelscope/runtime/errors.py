"""The error that bad input raises, and helpers that word it."""

import difflib
import math
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from levelscope.runtime.notes import without

_DAMAGE = LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RuntimeError, StopIteration


class InputError(ValueError):
    """The error that every call raises for a file, option or argument that cannot be used. It is a ValueError."""


class AskedError(InputError):
    """The question is at fault, and not the level: an argument is of the wrong kind, or names what cannot be there."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put `place`, such as a file or a chunk, in front of any input or file system error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: " + without(str(error), f"{place}: ")) from error
    except OSError as error:
        raise InputError(f"{place}: {(error.strerror or str(error)).lower()}") from error


@contextmanager
def damage_named(what: str, remedy: str) -> Iterator[None]:
    """Around a reader. Whatever a damaged file makes it raise becomes an error that says the file is not `what`."""
    try:
        yield
    except InputError:
        raise
    except (*_DAMAGE, struct.error, zlib.error) as error:
        raise InputError(f"it is not {what} ({type(error).__name__}: {error}); {remedy}") from error


def require_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    if not low <= value <= high:
        expected = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be {expected}, not {value:g}")


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not one of `known`, with the likely spelling or else the choices."""
    choices = list(known)
    close = difflib.get_close_matches(name, choices, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    return InputError(f"unknown {what} {name!r}; {hint}")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or raise an error that names the extra which installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        remedy = f'in Levelscope\'s folder, run: pip install ".[{extra}]"'
        raise InputError(f"{purpose} needs the library {module}; {remedy}") from error
