"""Opens an output folder. The libraries that fill it are slow to load, so a call without one never loads them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from levelscope.runtime.files import PathLike

if TYPE_CHECKING:
    from levelscope.report.folder import Report


def open_report(out: PathLike | None, inputs: Sequence[Path] = ()) -> "Report | None":
    if not out:
        return None
    from levelscope.report.folder import Report

    return Report(out, inputs)
