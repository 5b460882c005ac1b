"""Godot's text files: scenes, resources, project settings and import settings."""

import base64
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from levelscope.formats.readers.godot.resources import MAX_DEPTH, Connection, Entry, External, Lost, NodePath, Resource
from levelscope.runtime.errors import InputError

_SPACE = re.compile(r"(?:\s+|;[^\n]*)*")
_STRING = re.compile(r'[&^]?"((?:[^"\\]+|\\.)*+)"', re.DOTALL)
_WORD = re.compile(r"[-+]?[\w.]+(?:(?<=e)[-+]\d+)?")
_KEY = re.compile(r'("(?:[^"\\]|\\.)*"|[^\s=\["][^=\n]*?)\s*=')
_NUMBERS = re.compile(r"\(((?:[-+\d.,e\s]|inf(?:_neg)?|nan)*)\)")
_TYPES = re.compile(r"\[(?:[^\[\]\n]*)\]")
_CONSTANTS = {"true": True, "false": False, "null": None, "nil": None, "inf_neg": -np.inf}


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self.known: dict[tuple[str, str], Any] = {}  # Resources, by how they are named and their ids.

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self._text.count(chr(10), 0, self._at) + 1}: {cause}")

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self._next()
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _next(self) -> str:
        self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
        return self._text[self._at : self._at + 1]

    def _skip(self, mark: str) -> bool:
        is_there = self._next() == mark
        self._at += is_there
        return is_there

    def sections(self) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
        """The tag, the attributes and the properties of each. What stands before the first has an empty tag."""
        tag, attributes = "", dict[str, Any]()
        while True:
            properties: dict[str, Any] = {}
            while self._next() not in ("[", ""):
                properties |= self._assignment()
            yield tag, attributes, properties
            if not self._skip("["):
                return
            if not (word := self._take(_WORD)):
                raise self.error("a section has no name")
            tag, attributes = word[0], {}
            while not self._skip("]"):
                attributes |= self._assignment()

    def _assignment(self) -> dict[str, Any]:
        if not (key := self._take(_KEY)):
            raise self.error("a name and = should stand here" if self._next() else "it is cut short")
        return {key[1].strip('"'): self._value(0)}

    def _value(self, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise self.error(f"its values are nested past the limit of {MAX_DEPTH}")
        if string := self._take(_STRING):
            return re.sub(r'\\(["\\])', r"\1", string[1])
        if self._skip("["):
            return self._items("]", depth)
        if self._skip("{"):
            items = self._items("}", depth)
            return {
                key if isinstance(key, str | int) else str(key): value
                for key, value in zip(items[::2], items[1::2], strict=False)
            }
        if not (word := self._take(_WORD)):
            raise self.error("a value should stand here" if self._next() else "it is cut short")
        if word[0] in ("Array", "Dictionary"):
            self._take(_TYPES)
        if self._text.startswith("(", self._at):
            return self._constructed(word[0], depth)
        if word[0] in _CONSTANTS:
            return _CONSTANTS[word[0]]
        try:
            return int(word[0]) if word[0].lstrip("-").isdecimal() else float(word[0])
        except ValueError:
            return word[0]  # The name of a class.

    def _items(self, closing: str, depth: int) -> list[Any]:
        items = []
        while not self._skip(closing):
            items.append(self._value(depth + 1))
            self._skip(",") or self._skip(":")
        return items

    def _constructed(self, kind: str, depth: int) -> Any:
        if not kind.endswith("Resource") and (numbers := self._take(_NUMBERS)):
            try:
                values = np.array(numbers[1].replace("inf_neg", "-inf").replace(",", " ").split(), float)
            except ValueError as error:
                raise self.error(f"a {kind} holds something that is not a number") from error
            return values.astype(np.int64).astype(np.uint8).tobytes() if kind == "PackedByteArray" else values
        self._skip("(")
        items = self._items(")", depth)
        if kind in ("ExtResource", "SubResource"):
            if (name := (kind, str(items[0]) if items else "")) not in self.known:
                return Lost(str(self.error(f"it names the {kind} {name[1]!r}, which the file does not have")))
            return self.known[name]
        if kind == "PackedByteArray":
            return base64.b64decode(items[0])
        return NodePath(items[0]) if kind == "NodePath" else items[0] if kind in ("Array", "Dictionary") else items


def read_settings(text: str) -> dict[str, Any]:
    """Each is named by its section and its own name, as `application/run/main_scene`."""
    return {f"{tag}/{name}": value for tag, _, values in _Parser(text).sections() for name, value in values.items()}


def read_text_resource(text: str) -> Resource:
    parser, main = _Parser(text), None
    for tag, attributes, properties in parser.sections():
        if tag in ("gd_scene", "gd_resource"):
            if attributes.get("format", 3) < 3:
                raise InputError("it is from Godot 3 or earlier; open and save it in Godot 4")
            main = Resource(attributes.get("type", "PackedScene"))
        elif main is None:
            continue
        elif tag == "ext_resource":
            parser.known["ExtResource", str(attributes["id"])] = External(attributes["path"], attributes.get("uid", ""))
        elif tag == "sub_resource":
            parser.known["SubResource", str(attributes["id"])] = Resource(attributes["type"], properties)
        elif tag == "resource":
            main.properties = properties
        elif tag == "node":
            more = {
                name: attributes[name] for name in ("type", "instance", "groups", "unique_id") if name in attributes
            }
            main.entries.append(Entry(attributes["name"], attributes.get("parent"), properties=properties, **more))
            main.entries[-1].parent_ids = tuple(map(int, attributes.get("parent_id_path", ())))
        elif tag == "connection":
            source, target, signal, method = (
                str(attributes.get(name, "")) for name in ("from", "to", "signal", "method")
            )
            main.signals.append(
                Connection(source, target, signal, method, attributes.get("binds", []), attributes.get("unbinds", 0))
            )
    if main is None:
        raise InputError("it does not begin as a Godot scene or resource does")
    return main
