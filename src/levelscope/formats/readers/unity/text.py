"""Unity's YAML. A file is split into its objects, and each is parsed only if its fields are asked for."""

import re
from functools import cache, partial
from typing import Any

from levelscope.formats.readers.unity.objects import MAX_DEPTH, Reference, Stored
from levelscope.runtime.errors import InputError

_HEADER = re.compile(r"^--- !u!-?\d+ &(-?\d+)( stripped)?\s+(\w+):", re.MULTILINE)
_OWNER = re.compile(r"^  m_GameObject: \{fileID: (-?\d+)", re.MULTILINE)
_CONFLICT = re.compile(r"^<{7} .*$", re.MULTILINE)


def text_objects(text: str, name: str) -> list[Stored]:
    """`name` is the file's, for errors."""
    if _CONFLICT.search(text):
        raise InputError("it has a merge conflict; resolve that first")
    headers, objects = list(_HEADER.finditer(text)), []
    for header, end in zip(headers, [*(one.start() for one in headers[1:]), len(text)], strict=False):
        body = text[header.end() : end]
        owner, fields = _OWNER.search(body), cache(partial(parsed, body, f"the object {header[1]} of {name}"))
        objects.append(Stored(header[3], int(header[1]), fields, int(owner[1]) if owner else 0, bool(header[2])))
    return objects


def parsed(text: str, what: str) -> dict[str, Any]:
    """It is built from the parser's events, as the library's own builder overflows the stack on deep nesting."""
    import yaml

    opened: list[list[Any]] = [[]]
    try:
        for event in yaml.parse(text, yaml.CBaseLoader):
            if isinstance(event, yaml.ScalarEvent):
                opened[-1].append(event.value)
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append([])
                if len(opened) > MAX_DEPTH:
                    raise InputError(f"{what} is nested past the limit of {MAX_DEPTH}")
            elif isinstance(event, yaml.CollectionEndEvent):
                items = opened.pop()
                opened[-1].append(_mapping(items) if isinstance(event, yaml.MappingEndEvent) else items)
    except yaml.YAMLError as error:
        raise InputError(
            f"{what} is not valid YAML ({getattr(error, 'problem', '')}); save it again in Unity"
        ) from error
    return next((one for one in opened[0] if isinstance(one, dict)), {})


def _mapping(items: list[Any]) -> dict[str, Any] | Reference:
    fields = dict(zip(items[::2], items[1::2], strict=True))
    return Reference(int(fields["fileID"]), fields.get("guid", "")) if items[:1] == ["fileID"] else fields
