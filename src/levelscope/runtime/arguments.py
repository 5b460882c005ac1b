"""What every public call does with its arguments: it takes them as people have them, or says why not."""

import inspect
import numbers
import os
from collections import abc
from contextlib import suppress
from functools import wraps
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin

from levelscope.runtime.errors import AskedError

Call = TypeVar("Call", bound=abc.Callable[..., Any])

_WORDS: dict[Any, str] = {
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    str: "text",
    os.PathLike: "a path",
}
_WORDS |= {
    abc.Mapping: "a dict",
    abc.Callable: "a function",
    abc.Sequence: "a list",
    abc.Iterable: "a list",
    tuple: "a list",
}


class _MisfitError(Exception):
    pass


def public(call: Call) -> Call:
    """Fits each argument to its annotation. NumPy and pandas values become plain, and `~` is the home folder."""
    if isinstance(call, type):
        call.__init__ = public(call.__init__)  # type: ignore[misc]
        return call
    parameters = inspect.signature(call).parameters
    kinds = {name: one.annotation for name, one in parameters.items() if one.kind is not one.VAR_KEYWORD}
    for options in (one for one in parameters.values() if one.kind is one.VAR_KEYWORD):
        (table,) = get_args(options.annotation)
        kinds = {name: kind | None for name, kind in table.__annotations__.items()} | kinds

    def fitted(name: str, value: Any) -> Any:
        if name not in kinds or (name == "jobs" and hasattr(value, "submit")):  # Dask's client is no Executor.
            return value
        try:
            return _fitted(value, kinds[name])
        except _MisfitError:
            words = (_WORDS.get(_class_of(one)) or _one(one.__name__) for one in _choices(kinds[name]))
            expected = " or ".join(word for word in dict.fromkeys(words) if word not in ("a NoneType", "a Subject"))
            raise AskedError(f"{name} must be {expected}, not {_shown(value)}") from None

    @wraps(call)
    def checked(*values: Any, **named: Any) -> Any:
        first = [fitted(name, value) for name, value in zip(parameters, values, strict=False)]
        return call(*first, *values[len(first) :], **{name: fitted(name, value) for name, value in named.items()})

    return cast(Call, checked)


def _choices(kind: Any) -> list[Any]:
    if get_origin(kind) is Annotated:
        return _choices(get_args(kind)[0])
    return (
        [one for part in get_args(kind) for one in _choices(part)] if get_origin(kind) in (Union, UnionType) else [kind]
    )


def _class_of(kind: Any) -> Any:
    return get_origin(kind) or kind


def _fitted(value: Any, kind: Any) -> Any:
    choices = _choices(kind)
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, str | Path) and os.PathLike in map(_class_of, choices) and str(value).startswith("~"):
        value = type(value)(os.path.expanduser(value))  # noqa: PTH111 - it leaves an unknown user as it is
    # A class of its own goes before a list, or an array of blocks would become one.
    for choice in sorted(choices, key=lambda one: _class_of(one) in (abc.Sequence, abc.Iterable)):
        with suppress(_MisfitError):
            return _as(value, _class_of(choice), get_args(choice))
    raise _MisfitError


def _as(value: Any, kind: Any, parts: tuple[Any, ...]) -> Any:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if kind is int and is_number and float(value).is_integer():
        return int(value)
    if (kind is float and is_number) or (kind is bool and isinstance(value, int) and value in (0, 1)):
        return value
    is_labelled_series = (
        getattr(value, "ndim", 0) == 1
        and getattr(value, "index", None) is not None
        and value.index.inferred_type == "string"
    )
    if kind is abc.Mapping and (isinstance(value, abc.Mapping) or is_labelled_series):
        return {key: _fitted(item, parts[1]) for key, item in value.items()}
    if kind in (abc.Sequence, abc.Iterable, tuple):
        if (
            not isinstance(value, abc.Iterable)
            or isinstance(value, str | bytes | abc.Mapping)
            or hasattr(value, "columns")
        ):
            raise _MisfitError
        items = [_fitted(item, parts[0]) for item in value]
        return tuple(items) if kind is tuple or isinstance(value, tuple) else items
    if kind in (int, float):
        raise _MisfitError
    if kind in (Any, inspect.Parameter.empty) or not isinstance(kind, type) or isinstance(value, kind):
        return value
    raise _MisfitError


def _one(name: str) -> str:
    name = name.removesuffix("Like").removeprefix("nd")
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"


def _shown(value: object) -> str:
    return (
        repr(value)
        if isinstance(value, str | numbers.Number | list | tuple | None) and len(repr(value)) < 60
        else _one(type(value).__name__)
    )
