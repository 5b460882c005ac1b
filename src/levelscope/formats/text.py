"""Text files as people save them, and the versioned JSON files that Levelscope writes for later use."""

import json
import re
import unicodedata
from pathlib import Path
from typing import Any

import charset_normalizer

from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import permitted

MAX_TEXT_BYTES = 256 * 2**20


def read_text(path: Path) -> str:
    """The file's text, with `\\n` for every line end. Errors name the file."""
    with naming(path):
        if permitted(path).stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"it is past the limit of {MAX_TEXT_BYTES >> 20} MB for a text file")
        encodings = ["utf_8", "utf_16", "cp1252"]
        readings = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=encodings, threshold=100)
        # Valid UTF-8 is no accident, though Windows-1252 may make likelier letters of its symbols.
        text = max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset, default=None)
        if text is None or "\0" in str(text):
            raise InputError("it is not a text file")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def plain_name(text: str) -> str:
    """A name with letter case and separators taken out of it: `Mean Radial` and `mean-radial` are `mean_radial`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", text).casefold()).strip("_")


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
    if str(found) != str(version):
        raise InputError(
            f"its format version is {found}, and this release reads {version}; a newer release may read it"
        )
