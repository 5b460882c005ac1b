"""Text files as people save them, and the versioned JSON files that Levelscope writes for later use."""

import json
import re
import unicodedata
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path
from typing import Any

import charset_normalizer

from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import permitted

MAX_TEXT_BYTES = 256 * 2**20
_LINE_END = r"\r\n?|\n"
_MARKS = (b"", BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)


def read_text(path: Path) -> str:
    """The file's text, with `\\n` for every line end. Errors name the file."""
    with naming(path):
        if permitted(path).stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"it is past the limit of {MAX_TEXT_BYTES >> 20} MB for a text file")
        return text_of(path.read_bytes())


def text_of(content: bytes) -> str:
    return _decoded(content).replace("\r\n", "\n").replace("\r", "\n")


def _decoded(content: bytes) -> str:
    readings = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    # Valid UTF-8 is no accident, though Windows-1252 may make likelier letters of its symbols.
    text = max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset, default=None)
    if text is None or "\0" in str(text):
        raise InputError("it is not a text file")
    return str(text)


def rewritten(content: bytes, text: str) -> bytes:
    """A file's content, changed to hold `text`. It keeps its encoding, and the bytes before and after the change."""
    whole = _decoded(content)
    old, ends, new = re.split(_LINE_END, whole), [*re.findall(_LINE_END, whole), ""], text.split("\n")
    first = next((index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), len(old))
    first = min(first, len(old) - 1, len(new) - 1)
    added = len(new) - len(old)
    ends[first : first + max(-added, 0)] = [ends[first] or ends[0] or "\n"] * max(added, 0)
    codecs = ("utf_8", "cp1252", "utf_16_le", "utf_16_be")
    codec = next(one for one in codecs if content.removesuffix(whole.encode(one, "replace")) in _MARKS)
    mark = content.removesuffix(whole.encode(codec))
    return mark + "".join(line + end for line, end in zip(new, ends, strict=True)).encode(codec)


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
