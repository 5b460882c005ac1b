"""Reads a game's whole source: its prelude, objects, rules and win conditions, and where its maps are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from levelscope.lenses.puzzle.games.puzzlescript.objects import Objects, colour_of
from levelscope.lenses.puzzle.games.puzzlescript.palettes import USUAL_PALETTE, palette
from levelscope.lenses.puzzle.games.puzzlescript.rules import Rule, simple_rules
from levelscope.lenses.puzzle.games.puzzlescript.sections import (
    PRELUDE,
    Line,
    at_line,
    mistake,
    refuse_extension,
    split_sections,
)
from levelscope.lenses.puzzle.games.puzzlescript.syntax import WrittenRule, read_rules
from levelscope.runtime.errors import unknown

NO, SOME, ALL = range(3)

_QUANTIFIERS = {"no": NO, "some": SOME, "any": SOME, "all": ALL}
_SETTINGS = (
    *("title", "author", "homepage", "youtube", "background_color", "text_color", "color_palette"),
    *("key_repeat_interval", "realtime_interval", "again_interval", "flickscreen", "zoomscreen"),
)
_SWITCHES = (
    *("run_rules_on_level_start", "require_player_movement", "noaction", "noundo", "norestart", "norepeat_action"),
    *("debug", "verbose_logging", "throttle_movement", "scanline"),
)


class Selector(NamedTuple):
    """The cells that hold any of some objects, or all of them."""

    mask: int
    needs_all: bool = False


_EVERY_CELL = Selector(0, needs_all=True)


class WinCondition(NamedTuple):
    quantifier: int
    subject: Selector
    place: Selector


@dataclass(frozen=True, eq=False)
class Program:
    """All of a game but its levels."""

    prelude: dict[str, Line]  # Each setting's value, with its line.
    backdrop: str
    objects: Objects
    player: Selector
    written: list[WrittenRule]
    rules: list[Rule]
    loops: list[range]
    wins: list[WinCondition]
    notes: tuple[str, ...]  # The mistakes that PuzzleScript itself plays on with.


class Source(NamedTuple):
    program: Program
    heading: int  # The line of LEVELS.
    maps: list[list[Line]]


@lru_cache(maxsize=8)
def read_source(text: str) -> Source:
    sections = split_sections(text)
    heading, *lines = sections.pop("levels")
    program, maps = _read_program(tuple(sections.items())), [list[Line]()]
    for line in lines:
        if line.text and not line.text.lower().startswith("message"):
            maps[-1].append(line)
        elif maps[-1]:
            maps.append([])
    return Source(program, heading.number, [rows for rows in maps if rows])


@lru_cache(maxsize=8)  # An editor sends the whole game with each change to a level.
def _read_program(parts: tuple[tuple[str, tuple[Line, ...]], ...]) -> Program:
    sections, notes = dict(parts), list[str]()
    prelude = _read_prelude(sections[PRELUDE])
    colours, backdrop = _read_colours(prelude, notes)
    objects = Objects(sections, colours, notes)
    written, loops = read_rules(sections["rules"], objects, notes)
    rules = simple_rules(written, objects, notes)
    wins = [_read_win_condition(line, objects) for line in sections["winconditions"] if line.text]
    player = _selector("player", objects.meanings["player"].line, objects)
    return Program(prelude, backdrop, objects, player, written, rules, loops, wins, tuple(dict.fromkeys(notes)))


def _read_prelude(lines: Sequence[Line]) -> dict[str, Line]:
    prelude = {}
    for line in lines:
        if not line.text:
            continue
        found = re.match(r"(\w+|\S+)\s*(.*)", line.text.lower())
        assert found is not None
        word, value = found.groups()
        if word not in _SETTINGS + _SWITCHES:
            refuse_extension(PRELUDE, line.number, word)
            raise mistake(line.number, str(unknown("setting", word, _SETTINGS + _SWITCHES)))
        if word in _SETTINGS and not value:
            raise mistake(line.number, f"{word} needs a value")
        prelude[word] = line._replace(text=value)
    return prelude


def _read_colours(prelude: dict[str, Line], notes: list[str]) -> tuple[dict[str, str], str]:
    """The palette, and the colour behind the objects."""
    chosen = prelude.get("color_palette", Line(0, 0, USUAL_PALETTE))
    colours = palette(chosen.text) or palette(USUAL_PALETTE) or {}
    if not palette(chosen.text):
        notes.append(at_line(chosen.number, f"there is no palette named {chosen.text}"))
    for setting in ("background_color", "text_color"):
        if setting in prelude and not colour_of(prelude[setting].text, colours):
            notes.append(at_line(prelude[setting].number, f"{prelude[setting].text} is not a colour"))
    backdrop = colour_of(prelude["background_color"].text, colours) if "background_color" in prelude else None
    return colours, backdrop if backdrop and backdrop.startswith("#") else "#000000"


def _read_win_condition(line: Line, objects: Objects) -> WinCondition:
    found = re.fullmatch(r"(no|some|any|all)\s+(\S+)(?:\s+on\s+(\S+))?", line.text.lower())
    if not found:
        raise mistake(line.number, "a win condition is all, some or no, then an object, and perhaps `on` another")
    place = _selector(found[3], line.number, objects) if found[3] else _EVERY_CELL
    return WinCondition(_QUANTIFIERS[found[1]], _selector(found[2], line.number, objects), place)


def _selector(name: str, line: int, objects: Objects) -> Selector:
    needs_all = objects.meaning(name, line).kind == "aggregate"
    return Selector(objects.masks[name], needs_all)
