"""An output folder: data files, pictures, a record of the run, and one self-contained page that shows them.

Pandas and Jinja are slow to load, so they are imported only when something is written.
"""

import base64
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from levelscope import __version__
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike, digest_of, require_outside_worlds, write_atomically
from levelscope.runtime.wording import readable

RECORD_VERSION = 1
MAX_ROWS_SHOWN = 200

_MEDIA = {".png": "image/png", ".gif": "image/gif"}


class Report:
    """Make one before the work starts, so that a bad folder is refused at once. Add parts in order, then `finish`."""

    def __init__(self, folder: PathLike, inputs: Iterable[Path] = ()) -> None:
        self.folder = Path(folder)
        self._inputs: list[Path] = []
        self._parts: list[dict[str, Any]] = []
        self._files: dict[str, bytes | str] = {}
        self.add_inputs(inputs)
        with naming(f"cannot write to {self.folder}"):
            self.folder.mkdir(parents=True, exist_ok=True)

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
        """Show a table, given as a DataFrame or as anything that makes one."""
        import pandas as pd

        table = pd.DataFrame(rows, columns=list(columns) if columns else None)
        rows = table.head(MAX_ROWS_SHOWN).astype(object).to_numpy().tolist()
        numeric = [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]
        part = {"columns": list(table.columns), "numeric": numeric, "rows": rows, "more": len(table) - len(rows)}
        self._parts.append({"kind": "table", **part})

    def picture(self, name: str, content: bytes, caption: str) -> None:
        """Show a PNG or GIF in the page, and save it as `name`."""
        self.file(name, content)
        source = f"data:{_MEDIA[Path(name).suffix]};base64,{base64.b64encode(content).decode()}"
        self._parts.append({"kind": "picture", "source": source, "text": caption})

    def csv(self, name: str, rows: Any, columns: Sequence[str] | None = None) -> None:
        self.file(name, _csv_text(rows, columns))

    def json(self, name: str, content: object) -> None:
        self.file(name, json.dumps(content, indent=2, default=str) + "\n")

    def file(self, name: str, content: bytes | str) -> None:
        self._files[name] = content

    def free_name(self, name: str, content: bytes) -> str:
        """A name for a level. One that is there already may have been edited since, so another never replaces it."""
        path, copy = self.folder / name, 1
        while path.exists() and path.read_bytes() != content:
            copy += 1
            path = path.with_stem(f"{Path(name).stem}-{copy}")
        return path.name

    def finish(self, command: str, title: str, settings: Mapping[str, Any]) -> Path:
        """Write everything, and return the page's path."""
        hashes = {str(path): digest_of(path) for path in self._inputs}
        record = {"format_version": RECORD_VERSION, "levelscope": __version__, "command": command}
        self.json("run.json", record | {"settings": settings, "inputs": hashes})
        shown = {"title": title, "parts": self._parts, "settings": settings, "files": list(self._files)}
        self.file("report.html", _page(record | shown))
        inputs = {path.resolve() for path in self._inputs}
        for name in self._files:
            if (self.folder / name).resolve() in inputs:
                raise InputError(f"{self.folder / name} is an input and would be overwritten; choose another folder")
        for name, content in self._files.items():
            write_atomically(self.folder / name, content)
        return self.folder / "report.html"


def open_report(out: PathLike | None, inputs: Iterable[Path] = ()) -> Report | None:
    return Report(out, inputs) if out else None


def _page(content: dict[str, Any]) -> str:
    import jinja2

    templates = jinja2.Environment(loader=jinja2.PackageLoader("levelscope.report"), autoescape=True, trim_blocks=True)
    templates.filters["readable"] = readable
    return templates.get_template("report.html").render(content)


def _csv_text(rows: Any, columns: Sequence[str] | None) -> str:
    """Text that a spreadsheet would run as a formula gets a quote in front."""
    import pandas as pd

    def defused(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    safe: pd.DataFrame = pd.DataFrame(rows, columns=list(columns) if columns else None).apply(
        lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(defused)
    )
    return safe.rename(columns=defused).to_csv(index=False, float_format="%.10g", lineterminator="\n")
