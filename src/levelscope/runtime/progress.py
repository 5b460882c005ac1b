"""Progress and notices. The library is silent until a front, such as the command line, listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], None]


class Listener:
    """Hears of long jobs. It may raise from `Advance` to cancel one."""

    def task(self, label: str, total: float | None) -> AbstractContextManager[Advance]:
        return nullcontext(lambda _amount: None)

    def notify(self, message: str) -> None:
        pass


_SILENT = Listener()
_listener = ContextVar("listener", default=_SILENT)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def task(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Open a progress bar. Call what it yields with each amount of work done."""
    return _listener.get().task(label, total)


def notify(message: str) -> None:
    _listener.get().notify(message)
