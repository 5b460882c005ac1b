"""An output folder: data files, pictures, a record of the run, and one self-contained page that shows them.

Pandas and Jinja are slow to load, so they are imported only when something is written.
"""

import base64
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from numbers import Real
from pathlib import Path
from typing import Any

from levelscope import __version__
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike, digest_of, encoded, require_outside_worlds, write_atomically
from levelscope.runtime.notes import as_flags, worded
from levelscope.runtime.progress import notify
from levelscope.runtime.wording import readable

RECORD, RECORD_VERSION, PAGE = "run.json", 1, "report.html"
MAX_ROWS_SHOWN = 200

_MEDIA = {".png": "image/png", ".gif": "image/gif"}


class Report:
    """Make one before the work starts, so that a bad folder is refused at once. Add parts in order, then `finish`."""

    def __init__(self, folder: PathLike, inputs: Iterable[Path] = ()) -> None:
        self.folder = Path(folder)
        self._inputs: list[Path] = []
        self._parts: list[dict[str, Any]] = []
        self._files: dict[str, bytes] = {}
        self.add_inputs(inputs)
        with naming(f"cannot write to {self.folder}"):
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()

    def add_inputs(self, inputs: Iterable[Path]) -> None:
        """Files whose hashes go into the record, and which are never overwritten."""
        self._inputs += inputs
        require_outside_worlds(self.folder, self._inputs)

    def heading(self, text: str) -> None:
        self._parts.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._parts.append({"kind": "text", "text": text})

    def notes(self, notes: Iterable[str]) -> None:
        self._parts += [{"kind": "note", "text": note} for note in notes]

    def facts(self, facts: Mapping[str, object]) -> None:
        """A row of headline figures."""
        self._parts.append({"kind": "facts", "facts": facts})

    def table(self, rows: Any, columns: Sequence[str] | None = None) -> None:
        """Show a table: a list of rows with their `columns`, or a DataFrame, or anything that makes one."""
        if not (columns and isinstance(rows, list) and all(isinstance(row, tuple | list) for row in rows)):
            import pandas as pd

            frame = pd.DataFrame(rows, columns=list(columns) if columns else None)
            columns, rows = list(frame.columns), frame.astype(object).to_numpy().tolist()
        shown = rows[:MAX_ROWS_SHOWN]
        numeric = [all(isinstance(cell, Real | None) for cell in column) for column in zip(*shown, strict=True)]
        part = {"columns": columns, "numeric": numeric, "rows": shown, "more": len(rows) - len(shown)}
        self._parts.append({"kind": "table", **part})

    def picture(self, name: str, content: bytes, caption: str) -> None:
        """Show a PNG or GIF in the page, and save it as `name`."""
        self.file(name, content)
        source = f"data:{_MEDIA[Path(name).suffix]};base64,{base64.b64encode(content).decode()}"
        self._parts.append({"kind": "picture", "source": source, "text": caption})

    def csv(self, name: str, rows: Any, columns: Sequence[str] | None = None) -> None:
        self.file(name, _csv_text(rows, columns))

    def json(self, name: str, content: object) -> None:
        self.file(name, json.dumps(worded(content, as_flags), indent=2, default=str) + "\n")

    def file(self, name: str, content: bytes | str) -> None:
        self._files[name] = encoded(content)

    def free_name(self, name: str, content: bytes) -> str:
        """A name for a level. One that is there already may be wanted, so another never replaces it."""
        paths = _numbered(self.folder / name)
        return next(path.name for path in paths if not path.exists() or _digest_at(path) == _digest(content))

    def latest_level(self, name: str, content: bytes) -> Path:
        """Save a level that takes over its name from an earlier run's, which is kept as `earlier-NAME`.

        A file that is the user's own, or was edited, stays where it is, and the level gets another name.
        """
        path = self.folder / name
        is_input = path.resolve() in {one.resolve() for one in self._inputs}
        if is_input or _digest_at(path) != _earlier_output(self.folder)[1].get(name):
            name = self.free_name(name, content)
        elif (earlier := path.read_bytes()) != content:
            self.file(self.free_name(f"earlier-{name}", earlier), earlier)
        self.file(name, content)
        return self.folder / name

    def finish(self, command: str, title: str, settings: Mapping[str, Any]) -> Path:
        """Write everything, and return the page's path."""
        inputs = {path.resolve() for path in self._inputs}
        for name in self._files:
            if (self.folder / name).resolve() in inputs:
                raise InputError(f"{self.folder / name} is an input and would be overwritten; choose another folder")
        record_path, ours = _earlier_output(self.folder)
        record: dict[str, Any] = {"format_version": RECORD_VERSION, "levelscope": __version__, "command": command}
        files = {self._name_for(name, content, ours): content for name, content in self._files.items()}
        shown = {"title": title, "parts": self._parts, "settings": settings, "files": [*files, record_path.name]}
        page = encoded(_page(record | shown))
        files[page_name := self._name_for(PAGE, page, ours)] = page
        for name, content in files.items():
            write_atomically(self.folder / name, content)
        record |= {"settings": settings, "inputs": {str(path): digest_of(path) for path in self._inputs}}
        record["outputs"] = ours | {name: _digest(content) for name, content in files.items()}
        write_atomically(record_path, json.dumps(record, indent=2, default=str) + "\n")
        return self.folder / page_name

    def _name_for(self, name: str, content: bytes, ours: Mapping[str, str]) -> str:
        """The name itself, unless a file has it that Levelscope did not write, or that was changed since."""

        def is_free(path: Path) -> bool:
            if path.name != name and path.name in self._files:
                return False
            return not os.path.lexists(path) or _digest_at(path) in (ours.get(path.name), _digest(content))

        path = next(filter(is_free, _numbered(self.folder / name)))
        if path.name != name:
            notify(f"{self.folder / name} is not as Levelscope wrote it, so it is kept. The new one is {path.name}.")
        return path.name


def open_report(out: PathLike | None, inputs: Iterable[Path] = ()) -> Report | None:
    return Report(out, inputs) if out else None


class _EnoughError(Exception):
    """Ends the making of a preview."""


class _Preview(Report):
    """The start of a report, up to its first picture. Nothing is written."""

    def __init__(self) -> None:
        self._parts, self._files = [], {}

    def csv(self, name: str, rows: Any, columns: Sequence[str] | None = None) -> None:
        pass

    def picture(self, name: str, content: bytes, caption: str) -> None:
        super().picture(name, content, caption)
        raise _EnoughError

    def finish(self, command: str, title: str, settings: Mapping[str, Any]) -> Path:
        raise _EnoughError


def preview(write: Callable[[Report, Any], object]) -> Callable[[Any], str]:
    """From a function that adds a result to a report, makes one that gives the HTML for a notebook."""

    def html_of(result: Any) -> str:
        report = _Preview()
        with suppress(_EnoughError):
            write(report, result)
        return _page({"parts": report._parts}, "parts.html")

    return html_of


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _digest_at(path: Path) -> str:
    return digest_of(path) if path.is_file() and not path.is_symlink() else "not a plain file"


def _earlier_output(folder: Path) -> tuple[Path, dict[str, str]]:
    """Where the record of a folder's runs is or can go, and the digests of the files that those runs wrote."""
    for path in _numbered(folder / RECORD):
        if not os.path.lexists(path):
            break
        with suppress(OSError, ValueError, TypeError, AttributeError):
            record = json.loads(path.read_bytes())
            if {"format_version", "levelscope", "command"} <= record.keys():
                return path, dict(record["outputs"]) if "outputs" in record else _listed_in(folder / PAGE)
    return path, {}


def _listed_in(page: Path) -> dict[str, str]:
    """For a record with no `outputs`: its page, and the files that the page lists and that are no newer than it."""
    listing = page.is_file() and re.search(r"Beside this page: (.*)\.</p>", page.read_text(encoding="utf-8"))
    paths = [page, *(page.with_name(name) for name in listing[1].split(", "))] if listing else []
    unchanged = (path for path in paths if path.is_file() and path.stat().st_mtime <= page.stat().st_mtime + 1)
    return {path.name: _digest_at(path) for path in unchanged}


def _page(content: dict[str, Any], template: str = PAGE) -> str:
    import jinja2

    templates = jinja2.Environment(loader=jinja2.PackageLoader("levelscope.report"), autoescape=True, trim_blocks=True)
    templates.filters["readable"] = readable
    return templates.get_template(template).render(worded(content, as_flags))


def _csv_text(rows: Any, columns: Sequence[str] | None) -> str:
    """Text that a spreadsheet would run as a formula gets a quote in front."""
    import pandas as pd

    def defused(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    safe: pd.DataFrame = pd.DataFrame(rows, columns=list(columns) if columns else None).apply(
        lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(defused)
    )
    return safe.rename(columns=defused).to_csv(index=False, float_format="%.10g", lineterminator="\n")
