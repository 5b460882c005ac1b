"""JSON files that Levelscope writes for later use. Each names its format and that format's version."""

import json
from pathlib import Path
from typing import Any

from levelscope.formats.text import read_text
from levelscope.runtime.errors import InputError, naming


def read_versioned(path: Path, format: str, version: int) -> dict[str, Any]:
    """The file's keys, less `format` and `format_version`."""
    text = read_text(path)
    with naming(path):
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not valid JSON: {error}") from error
        if not isinstance(content, dict) or content.pop("format", None) != format:
            raise InputError(f"it is not a {format} file")
        require_version(content.pop("format_version", None), version)
    return content


def require_version(found: object, version: int) -> None:
    if found != version:
        raise InputError(
            f"its format version is {found}, and this release reads {version}; a newer release may read it"
        )
