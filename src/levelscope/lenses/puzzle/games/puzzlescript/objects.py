"""A game's objects, the names that its legend gives them, and their collision layers."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from levelscope.lenses.puzzle.games.puzzlescript.sections import Line, at_line, mistake, refuse_extension
from levelscope.runtime.errors import unknown

SPRITE_SIDE = 5
MAX_COLOURS = 10
_NO_COLOUR = "#ff00ff"

_SOUND_EVENTS = (
    r"undo|restart|titlescreen|startgame|cancel|endgame|startlevel|endlevel|showmessage|closemessage|sfx(?:10|\d)"
)
_SOUND = re.compile(
    rf"(?:(?:{_SOUND_EVENTS})|(\w+)\s+(?:action|create|destroy|(?:cant)?move"
    r"(?:\s+(?:up|down|left|right|horizontal|vertical|orthogonal))*))\s+\d+"
)


@dataclass
class Object:
    name: str  # As its designer spells it.
    line: int
    colours: list[str] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)


class Meaning(NamedTuple):
    """What a name stands for: one object, any one of several (a property), or all of several (an aggregate)."""

    kind: Literal["object", "property", "aggregate"]
    members: tuple[str, ...]
    line: int


def numbers_in(mask: int) -> Iterator[int]:
    while mask:
        yield lowest(mask)
        mask &= mask - 1


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


class Objects:
    """Objects are numbered layer by layer, and a set of them is a mask of bits.

    The first number of each layer stands for its being empty, so a cell holds exactly one number of each layer.
    """

    def __init__(self, sections: Mapping[str, Sequence[Line]], palette: Mapping[str, str], notes: list[str]) -> None:
        self._notes = notes
        self._defined: dict[str, Object] = {}
        self._redefined: dict[str, int] = {}
        self.meanings: dict[str, Meaning] = {}
        self.spellings: dict[str, str] = {}
        self._read_objects(sections["objects"], palette)
        for line in sections["legend"]:
            if line.text:
                self._read_legend(line)
        self._check_sounds(sections["sounds"])
        for needed in ("background", "player"):
            if needed not in self.meanings:
                raise mistake(sections["objects"][0].number, f"a game needs an object or a legend entry named {needed}")

        self.by_number: list[Object | None] = []
        self.layer_of: list[int] = []
        self.layers: list[int] = []
        self.numbers: dict[str, int] = {}
        for layer, names in enumerate(self._read_layers(sections["collisionlayers"])):
            first = len(self.by_number)
            self.numbers |= {name: number for number, name in enumerate(names, first + 1)}
            self.by_number += [None, *(self._defined[name] for name in names)]
            self.layer_of += [layer] * (len(names) + 1)
            self.layers.append((1 << len(self.by_number)) - (1 << first))
        self.masks = {name: self._mask(meaning.members) for name, meaning in self.meanings.items()}
        self.empty = [lowest(layer) for layer in self.layers]
        self.background = self.numbers[self.meanings["background"].members[0]]
        self._check_meanings()

    def meaning(self, name: str, line: int) -> Meaning:
        if name not in self.meanings:
            raise mistake(line, str(unknown("name", name, self.meanings)))
        if name in self._redefined:
            lines = f"{self.meanings[name].line} and {self._redefined[name]}"
            raise mistake(line, f"{name} has two meanings, from lines {lines}")
        return self.meanings[name]

    def by_layer(self, mask: int) -> dict[int, int]:
        """The part of a set that lies on each layer."""
        parts = {}
        while mask:
            layer = self.layer_of[lowest(mask)]
            parts[layer] = mask & self.layers[layer]
            mask &= ~self.layers[layer]
        return parts

    def _mask(self, names: Iterable[str]) -> int:
        return sum({1 << self.numbers[name] for name in names})

    def _note(self, line: int, words: str) -> None:
        self._notes.append(at_line(line, words))

    def _define(self, spelling: str, meaning: Meaning) -> None:
        name = spelling.lower()
        if first := self.meanings.get(name):
            self._note(meaning.line, f"{spelling} is already defined on line {first.line}, and maps use that meaning")
            if first[:2] != meaning[:2]:
                self._redefined[name] = meaning.line
        else:
            self.meanings[name], self.spellings[name] = meaning, spelling

    def _read_objects(self, lines: Sequence[Line], palette: Mapping[str, str]) -> None:
        """An object is a line of names, a line of colours, and perhaps the rows of a sprite."""
        current: Object | None = None
        for line in lines:
            if not line.text:
                current = None
            elif current and not current.colours:
                current.colours = self._read_colours(line, palette)
            elif current and line.text[0] in ".0123456789":
                self._read_sprite_row(line, current)
                current = None if len(current.rows) >= SPRITE_SIDE <= len(current.rows[-1]) else current
            elif current and current.rows:
                raise mistake(line.number, f"the sprite of {current.name} needs {SPRITE_SIDE} rows of digits and dots")
            else:
                current = self._read_names(line)
        for one in self._defined.values():
            if not one.colours:
                self._note(one.line, f"{one.name} has no colour")
                one.colours = [_NO_COLOUR]

    def _read_names(self, line: Line) -> Object | None:
        found = re.match(r"(\w+)(.*)", line.words)
        if not found:
            self._note(line.number, "this is neither an object's name nor part of a sprite, and is skipped")
            return None
        name, aliases = found[1].lower(), found[2].split()
        for spelling in (found[1], *aliases):
            if twin := self._defined.get(spelling.lower()):
                raise mistake(line.number, f"{spelling} is already defined on line {twin.line}")
            if len(spelling) > 1 and spelling.lower().startswith("copy:"):
                raise mistake(line.number, "copy: is an extension from a fork of PuzzleScript")
        if name in self.meanings:
            raise mistake(line.number, f"{found[1]} is already defined on line {self.meanings[name].line}")
        self._defined[name] = Object(found[1], line.number)
        for spelling in dict.fromkeys((found[1], *aliases)):
            self._define(spelling, Meaning("object", (name,), line.number))
        return self._defined[name]

    def _read_colours(self, line: Line, palette: Mapping[str, str]) -> list[str]:
        colours = []
        for word in re.findall(r"#?[^\s#]+|#", line.words.lower()):
            colours.append(colour_of(word, palette) or _NO_COLOUR)
            if not colour_of(word, palette):
                self._note(line.number, f"{word} is not a colour; write a name such as darkblue, or a code")
        if len(colours) > MAX_COLOURS:
            self._note(line.number, f"a sprite can use only {MAX_COLOURS} colours")
        return colours

    def _read_sprite_row(self, line: Line, drawn: Object) -> None:
        row = "".join(line.words.split())
        usable = "." + "0123456789"[: len(drawn.colours)]
        if slip := next((pixel for pixel in row if pixel not in usable), None):
            self._note(line.number, f"{drawn.name} has no colour numbered {slip}")
        drawn.rows.append("".join(pixel if pixel in usable else "." for pixel in row))

    def _read_legend(self, line: Line) -> None:
        found = re.fullmatch(r"([^\s=]+)\s*=\s*(\w+(?:\s+\w+\s+\w+)*)", line.words)
        words = found[2].lower().split() if found else []
        joins = set(words[1::2])
        if not found or not joins <= {"and", "or"}:
            refuse_extension("legend", line.number, line.words)
            raise mistake(line.number, "a legend entry is written A = B, A = B and C, or A = B or C")
        if len(joins) > 1:
            raise mistake(line.number, "one legend entry cannot have both `and` and `or`")
        parts = {name: self.meaning(name, line.number) for name in words[::2]}
        if not joins:
            self._define(found[1], parts[words[0]]._replace(line=line.number))
            return
        kind: Literal["aggregate", "property"] = "aggregate" if "and" in joins else "property"
        for name, part in parts.items():
            if part.kind not in ("object", kind):
                other = "or" if "and" in joins else "and"
                raise mistake(line.number, f"{name} is defined with `{other}`, so it cannot be joined by `{words[1]}`")
        members = tuple(member for name in words[::2] for member in parts[name].members)
        self._define(found[1], Meaning(kind, members, line.number))

    def _check_sounds(self, lines: Sequence[Line]) -> None:
        for line in lines:
            found = _SOUND.fullmatch(line.words.lower())
            if line.text and not found:
                self._note(line.number, "a sound is written as an event, or an object and a verb, and then a number")
            elif found and found[1] and (found[1] not in self.meanings or self.meanings[found[1]].kind == "aggregate"):
                self._note(line.number, f"{found[1]} is not an object or a property, so it can have no sound")

    def _read_layers(self, lines: Sequence[Line]) -> list[list[str]]:
        """An object that is listed twice takes its later place."""
        places: dict[str, int] = {}
        for line in lines:
            names = line.words.lower().replace(",", " ").split()
            if "background" in names and len(names) > 1:
                raise mistake(line.number, "the background must have a layer to itself")
            for name in names:
                if name.startswith("--"):
                    raise mistake(line.number, "-- between layers is an extension from a fork of PuzzleScript")
                meaning = self.meaning(name, line.number)
                if meaning.kind == "aggregate":
                    raise mistake(line.number, f"{name} is defined with `and`, so its objects cannot share a layer")
                for member in meaning.members:
                    places.pop(member, None)
                    places[member] = line.number
        for name, one in self._defined.items():
            if name not in places:
                raise mistake(one.line, f"{one.name} is in no collision layer")
        layers: dict[int, list[str]] = {}
        for name, number in places.items():
            layers.setdefault(number, []).append(name)
        return list(layers.values())

    def _check_meanings(self) -> None:
        background = self.meanings["background"]
        if background.kind == "aggregate":
            raise mistake(background.line, "the background cannot be defined with `and`")
        if len(self.by_layer(self.masks["background"])) > 1:
            self._note(background.line, "the background's objects should all be on one layer")
        for name, meaning in self.meanings.items():
            if meaning.kind == "aggregate":
                if len(self.by_layer(self.masks[name])) < len(set(meaning.members)):
                    words = "joins objects of one layer, which can never be in the same cell"
                    raise mistake(meaning.line, f"{self.spellings[name]} {words}")
                if len(set(meaning.members)) < len(meaning.members):
                    self._note(meaning.line, f"{self.spellings[name]} names one object twice")


def colour_of(word: str, palette: Mapping[str, str]) -> str | None:
    return word if re.fullmatch(r"#(?:[0-9a-f]{3}){1,2}", word) else palette.get(word)
