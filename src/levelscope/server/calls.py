"""The page calls Python functions over one WebSocket for each tab.

The page sends `{id, method, params}` or `{cancel: id}`. It gets any number of `{id, item}` and `{id, progress}`, then
`{id, result}` or `{id, error}`. Each call has its own thread, so a long one holds up no other.
"""

import asyncio
import base64
import inspect
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pydantic
import pydantic_core
from fastapi import WebSocket, WebSocketDisconnect

from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import without, worded
from levelscope.runtime.progress import Advance, Listener, listening
from levelscope.server.controls import as_controls, refusal_of
from levelscope.server.workspace import ChangedOnDiskError, Workspace

Function = TypeVar("Function", bound=Callable[..., Any])

_SECONDS_BETWEEN_PROGRESS = 0.25


@dataclass(frozen=True)
class Options:
    """What the user chose when they started the studio."""

    game: str | None = None
    gradients: str = "ask"
    log: bool = False


@dataclass
class Tab:
    """The first argument of every remote function."""

    workspace: Workspace
    options: Options
    state: dict[str, Any] = field(default_factory=dict)


class _Method(NamedTuple):
    function: Callable[..., Any]
    in_order: bool


_METHODS: dict[str, _Method] = {}
_present_call = ContextVar["_Call"]("call")


def remote(*, in_order: bool = False) -> Callable[[Function], Function]:
    """Offer a function to the page as `module.function`. A generator streams what it yields.

    Calls that are `in_order` run one after another, and finish even if their tab closes.
    """

    def register(function: Function) -> Function:
        checked = pydantic.validate_call(config={"arbitrary_types_allowed": True})(function)
        _METHODS[f"{function.__module__.rpartition('.')[2]}.{function.__name__}"] = _Method(checked, in_order)
        return function

    return register


def send_item(item: Any) -> None:
    """Stream an item from a callback within a remote function, where it cannot be yielded."""
    _present_call.get().reply(item=item)


class _CancelledError(Exception):
    pass


class _Call(Listener):
    def __init__(self, number: int, send: Callable[[dict[str, Any]], None]) -> None:
        self.cancelled = False
        self._number, self._send, self._last_progress = number, send, time.monotonic()

    def reply(self, **message: Any) -> None:
        if self.cancelled:
            raise _CancelledError
        self._send({"id": self._number, **message})

    def notify(self, message: str) -> None:
        self._send({"id": self._number, "progress": {"label": message}})

    @contextmanager
    def task(self, label: str, total: float | None) -> Iterator[Advance]:
        done, is_shown = 0.0, False

        def advance(amount: float) -> None:
            nonlocal done, is_shown
            done += amount
            if self.cancelled or (label and time.monotonic() - self._last_progress > _SECONDS_BETWEEN_PROGRESS):
                self._last_progress, is_shown = time.monotonic(), True
                self.reply(progress={"label": label, "done": done, "total": total})

        yield advance
        if is_shown:  # Or a call that goes on, and has nothing more to count, would seem stuck here.
            self._send({"id": self._number, "progress": None})

    def run(self, method: _Method, tab: Tab, params: dict[str, Any]) -> None:
        _present_call.set(self)
        with suppress(_CancelledError), listening(self):
            try:
                result = method.function(tab, **params)
                if inspect.isgenerator(result):
                    with closing(result):
                        for item in result:
                            self.reply(item=item)
                    result = None
                self.reply(result=result)
            except InputError as error:
                message = without(str(error), f"{tab.workspace.root}{os.sep}")  # The page names files from there.
                self.reply(error=message, conflict=isinstance(error, ChangedOnDiskError))
            except pydantic.ValidationError as error:
                self.reply(error=refusal_of(error))
            except _CancelledError:
                raise
            except Exception as error:
                logging.getLogger("levelscope").exception("A call from the studio failed")
                self.reply(error=f"Something went wrong inside Levelscope: {error!r}")


def _plain(value: Any) -> Any:
    """NumPy arrays travel as the bytes of a typed array."""
    if isinstance(value, np.ndarray):
        return {"$array": value.dtype.name, "bytes": base64.b64encode(np.ascontiguousarray(value).data).decode()}
    return value.item()


async def converse(socket: WebSocket, tab: Tab) -> None:
    loop = asyncio.get_running_loop()
    outbox: asyncio.Queue[str] = asyncio.Queue()
    running: dict[int, _Call] = {}
    queue = ThreadPoolExecutor(1)

    def send(message: dict[str, Any]) -> None:
        text = pydantic_core.to_json(worded(message, as_controls), inf_nan_mode="null", fallback=_plain).decode()
        with suppress(RuntimeError):  # The server has stopped.
            loop.call_soon_threadsafe(outbox.put_nowait, text)

    async def deliver() -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                await socket.send_text(await outbox.get())

    def run(number: int, call: _Call, method: _Method, params: dict[str, Any]) -> None:
        call.run(method, tab, params)
        running.pop(number, None)

    await socket.accept()
    delivering = asyncio.create_task(deliver())
    try:
        async for message in socket.iter_json():
            if "cancel" in message:
                if cancelled := running.get(message["cancel"]):
                    cancelled.cancelled = True
            elif method := _METHODS.get(message["method"]):
                running[message["id"]] = call = _Call(message["id"], send)
                work = (message["id"], call, method, message["params"])
                if method.in_order:
                    queue.submit(run, *work)
                else:
                    threading.Thread(target=run, args=work, daemon=True).start()
            else:
                send({"id": message["id"], "error": f"unknown method {message['method']!r}"})
    finally:
        delivering.cancel()
        queue.shutdown(wait=False)
        for call in list(running.values()):
            call.cancelled = True
