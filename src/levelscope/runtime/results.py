"""How results and levels show themselves at a prompt and in a notebook."""

import dataclasses
import html
from collections.abc import Sized
from pathlib import Path
from typing import Any

from levelscope.runtime.options import COMMANDS_BY_RESULT
from levelscope.runtime.wording import readable

_MOST_LETTERS = 200


class Brief:
    """For a dataclass. Its repr fits on a line or two, and a notebook shows a command's result as its report begins."""

    def __init_subclass__(cls) -> None:
        cls.__repr__ = _brief  # type: ignore[method-assign]  # A dataclass would replace an inherited one.

    def _repr_html_(self) -> str | None:
        if (command := COMMANDS_BY_RESULT.get(type(self))) is None:
            return None
        shown = command.html(self) if command.html else ""
        if "<table" in shown:
            return shown
        lines = (line if isinstance(line, str) else "".join(text for text, _ in line) for line in command.text(self))
        text = html.escape("\n".join([*lines, *([] if shown else getattr(self, "notes", ()))]))
        return f"<pre>{text}</pre>{shown}"


def _brief(value: Any) -> str:
    words = {field.name: _in_short(getattr(value, field.name)) for field in dataclasses.fields(value) if field.repr}
    text = ", ".join(f"{name}={short}" for name, short in words.items() if short and not name.startswith("_"))
    return f"<{type(value).__name__} {text if len(text) <= _MOST_LETTERS else text[:_MOST_LETTERS] + '...'}>"


def _in_short(value: object) -> str | None:
    if isinstance(value, str | Path):
        return repr(str(value)[:60]) if value else None
    if isinstance(value, int | float):
        return str(value) if isinstance(value, int) else readable(value)
    if isinstance(value, Sized):
        return f"[{len(value)}]" if len(value) else None
    return repr(name) if isinstance(name := getattr(value, "name", None), str) else None
