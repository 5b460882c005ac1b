"""Answers go to standard output; progress, notes and errors go to standard error."""

import json
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from levelscope.runtime.notes import as_flags, worded
from levelscope.runtime.options import Line
from levelscope.runtime.progress import Advance, Listener

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LOG_LINES = 10


def say(line: Line) -> None:
    pieces = [(line, None)] if isinstance(line, str) else line
    click.echo(
        "".join(click.style(_printable(text), colour) if colour else _printable(text) for text, colour in pieces)
    )


def complain(message: str) -> None:
    print(_printable(message), file=sys.stderr, flush=True)


def _printable(text: str) -> str:
    """Names from files cannot send the terminal control codes, or fail to encode."""
    text = worded(text, as_flags)
    shown = "".join(letter if letter.isprintable() or letter in "\n\t" else "?" for letter in text)
    encoding = sys.stdout.encoding or "utf-8"
    return shown.encode(encoding, "replace").decode(encoding)


def print_json(answer: Mapping[str, Any]) -> None:
    print(json.dumps(worded(answer, as_flags), allow_nan=False))


class Terminal(Listener):
    """Bars on a terminal; in a log, a line now and then."""

    def __init__(self) -> None:
        self._bars: Progress | None = None

    def notify(self, message: str) -> None:
        complain(message)

    @contextmanager
    def task(self, label: str, total: float | None) -> Iterator[Advance]:
        with (self._bar if sys.stderr.isatty() else _log_lines)(label, total) as advance:
            yield advance

    @contextmanager
    def _bar(self, label: str, total: float | None) -> Iterator[Advance]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        bars = self._bars = self._bars or Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        bar = bars.add_task(escape(label), total=total)
        bars.start()
        try:
            yield lambda amount: bars.advance(bar, amount)
        finally:
            bars.remove_task(bar)
            if not bars.tasks:
                bars.stop()


@contextmanager
def _log_lines(label: str, total: float | None) -> Iterator[Advance]:
    done, last_line = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, last_line
        done += amount
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            complain(f"{label}: {done:,.0f}" + (f" of {total:,.0f}" if total else ""))

    yield advance
