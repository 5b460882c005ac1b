"""Runs a kernel as plain Python, with Numba's rules: whole numbers have 64 bits, and fields are attributes."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, wraps
from types import FunctionType
from typing import Any

import numpy as np

_is_in_kernel = ContextVar("is_in_kernel", default=False)


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def run(*arguments: Any) -> Any:
        convert, before = _for_kernel if _is_in_kernel.get() else _for_python, _is_in_kernel.set(True)
        try:
            with np.errstate(all="ignore"):
                return _converted(_counting_in_words(function)(*_converted(arguments, _for_kernel)), convert)
        finally:
            _is_in_kernel.reset(before)

    return run


@cache
def _counting_in_words(function: Any) -> Callable[..., Any]:
    names = function.__globals__ | {"range": lambda *bounds: np.arange(*bounds, dtype=np.int64)}
    return FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)


def _converted(value: Any, convert: Callable[[Any], Any]) -> Any:
    if not isinstance(value, tuple):
        return convert(value)
    return tuple.__new__(type(value), [_converted(part, convert) for part in value])


def _for_kernel(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_Array)
    if isinstance(value, np.void):
        return _Record(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer) and not isinstance(value, np.uint64):
        return np.int64(value)
    return np.float64(value) if isinstance(value, float) else value


def _for_python(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(np.ndarray)
    return value.item() if isinstance(value, np.number | np.bool_) else value


def _wrapped_around(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, _Record):
        return value.record
    return np.asarray(value).astype(dtype) if dtype.kind in "iu" else value


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _for_kernel(self.view(np.ndarray)[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.view(np.ndarray)[index] = _wrapped_around(value, self.dtype)


class _Record:
    record: Any

    def __init__(self, record: np.void) -> None:
        vars(self)["record"] = record

    def __getitem__(self, name: str) -> Any:
        return _for_kernel(self.record[name])

    def __setitem__(self, name: str, value: Any) -> None:
        self.record[name] = _wrapped_around(value, self.record.dtype[name])

    __getattr__, __setattr__ = __getitem__, __setitem__


def _memory_from(record: _Record) -> Any:
    """The bytes of the array that begins with this record."""
    whole = record.record.base
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    return whole.view(np.uint8)


def seen_as(value: Any, example: Any) -> Any:
    """A record's memory with the fields of another, as a kernel that is called by its address sees it."""
    return np.frombuffer(_memory_from(value), example.dtype, 1)[0] if isinstance(value, _Record) else value


class Unbounded:
    """The array that starts some bytes after a record does. A negative index reaches back from its start."""

    def __init__(self, record: Any, start: int, element: np.dtype[Any]) -> None:
        self._first, skipped = divmod(start, element.itemsize)
        memory = _memory_from(record)[skipped:]
        self._whole = np.frombuffer(memory, element, len(memory) // element.itemsize).view(_Array)

    def __getitem__(self, index: int) -> Any:
        return self._whole[self._first + index]

    def __setitem__(self, index: int, value: Any) -> None:
        self._whole[self._first + index] = value
