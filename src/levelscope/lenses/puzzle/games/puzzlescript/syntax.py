"""Reads the RULES section, into rules as their designer wrote them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from levelscope.lenses.puzzle.games.puzzlescript.objects import Objects
from levelscope.lenses.puzzle.games.puzzlescript.sections import Line, at_line, mistake, refuse_extension

ELLIPSIS = "..."
DIRECTION_SETS = {
    "horizontal": ("left", "right"),
    "vertical": ("up", "down"),
    "orthogonal": ("up", "down", "left", "right"),
}
RELATIVE = ("^", "v", "<", ">", "parallel", "perpendicular")
PLAY_COMMANDS = ("cancel", "restart", "win", "again", "checkpoint")
MAX_CELLS = 100  # In one bracket.

_PREFIXES = DIRECTION_SETS | {direction: (direction,) for direction in DIRECTION_SETS["orthogonal"]}
_MODIFIERS = {*_PREFIXES, *RELATIVE, "moving", "stationary", "action", "no", "random", "randomdir"}
_COMMANDS = {*PLAY_COMMANDS, "message", *(f"sfx{number}" for number in range(11))}
_TOKEN = re.compile(r"^\+|[\[\]|]|->|(?:(?!->)[^\s\[\]|])+")


class Item(NamedTuple):
    modifier: str  # A movement, `no` or `random`, or nothing.
    name: str


Cell: TypeAlias = tuple[Item, ...]
Side: TypeAlias = list[list[Cell]]  # The cells of each bracket.
GAP: Cell = (Item("", ELLIPSIS),)


@dataclass
class WrittenRule:
    line: int
    text: str
    group: int  # The line of its group's first rule.
    directions: list[str] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)  # Of late, rigid and random.
    left: Side = field(default_factory=list)
    right: Side = field(default_factory=list)  # It has no brackets if the rule only gives commands.
    commands: list[str] = field(default_factory=list)


def read_rules(lines: Sequence[Line], objects: Objects, notes: list[str]) -> tuple[list[WrittenRule], list[range]]:
    """The rules, and the lines of each loop."""
    rules, loops, loop_start = list[WrittenRule](), [], 0
    for line in lines:
        word = line.text.lower()
        if word == "startloop":
            if loop_start:
                raise mistake(line.number, f"the loop from line {loop_start} is still open, and loops cannot be nested")
            loop_start = line.number
        elif word == "endloop":
            if not loop_start:
                raise mistake(line.number, "this endloop has no startloop")
            loops.append(range(loop_start, line.number))
            loop_start = 0
        elif word and (rule := _RuleReader(line, objects, notes).read(rules[-1] if rules else None)):
            rules.append(rule)
    if loop_start:
        raise mistake(loop_start, "this startloop has no endloop")
    for rule in rules:
        if any((rule.line in loop) != (rule.group in loop) for loop in loops):
            raise mistake(rule.line, "+ cannot join a rule to one across the start or the end of a loop")
    return rules, loops


class _RuleReader:
    def __init__(self, line: Line, objects: Objects, notes: list[str]) -> None:
        self.line, self.objects, self.notes = line, objects, notes
        self.rule = WrittenRule(line.number, " ".join(line.text.split()), line.number)
        self.side = self.rule.left
        self.bracket: list[Cell] | None = None
        self.items: list[Item] = []
        self.modifier = ""

    def read(self, previous: WrittenRule | None) -> WrittenRule | None:
        """None for a rule that PuzzleScript itself skips."""
        tokens = _TOKEN.findall(self.line.text.lower())
        first = tokens.index("[") if "[" in tokens else len(tokens)
        self._read_prefixes(tokens[:first], previous)
        self._require("->" in tokens, "a rule needs an arrow, ->, before any comment on its line")
        for token in tokens[first:]:
            if token == "]" and self.bracket is None:
                return self._skip("a ] has no [")
            self._read_token(token)
            if self.rule.commands[-1:] == ["message"]:
                break
        if self.line.after:
            self._note("what follows the comment is not part of the rule")
        rule = self.rule
        if len(rule.left) != len(rule.right) and (rule.right or not rule.commands):
            return self._skip("its two sides have different numbers of brackets")
        self._check_shape()
        return rule

    def _require(self, holds: object, words: str) -> None:
        if not holds:
            raise mistake(self.line.number, words)

    def _note(self, words: str) -> None:
        self.notes.append(at_line(self.line.number, words))

    def _skip(self, reason: str) -> WrittenRule | None:
        self._note(f"this rule is skipped, as {reason}")
        return None

    def _read_prefixes(self, tokens: Sequence[str], previous: WrittenRule | None) -> None:
        rule = self.rule
        for place, token in enumerate(tokens):
            if token == "+":
                self._require(place == 0, "+ must come first on its line")
                self._require(previous, "+ joins a rule to the one before it, and there is none")
                self._require("random" not in tokens, "only the first rule of a group can be marked random")
                rule.group = previous.group if previous else rule.group
            elif token in ("late", "rigid", "random"):
                rule.flags.add(token)
            else:
                refuse_extension("rules", self.line.number, token)
                choices = "late, rigid, random, or a direction such as up or horizontal"
                self._require(token in _PREFIXES, f"{token} cannot come before a rule's first bracket; only {choices}")
                rule.directions += _PREFIXES[token]
        self._require(not {"late", "rigid"} <= rule.flags, "a late rule cannot be rigid, as nothing moves after it")
        rule.directions = rule.directions or list(DIRECTION_SETS["orthogonal"])

    def _read_token(self, token: str) -> None:
        is_name = token not in ("|", "]") and (token in self.objects.meanings or token == ELLIPSIS)
        if token == "[":
            self._require(not self.items and not self.modifier, "a [ comes before the last one is closed")
            self.bracket = self.bracket or []
        elif token == "->" and self.bracket is None:
            self._require(self.side is self.rule.left, "a rule can have only one arrow")
            self.side = self.rule.right
        elif token in _COMMANDS and not is_name:
            self._require(self.side is self.rule.right, f"{token} is a command, and belongs at the end of the rule")
            self.rule.commands.append(token)
        elif token in ("->", "late", "rigid") and not is_name:
            self._note(f"{token} means nothing where it stands, and is skipped")
        elif not (is_name or token in _MODIFIERS or token in ("|", "]")):
            refuse_extension("rules", self.line.number, token)
            self.objects.meaning(token, self.line.number)
        elif self.bracket is None:
            self._note(f"{token} means nothing outside the brackets, and is skipped")
        elif token in _MODIFIERS:
            self._read_modifier(token)
        elif is_name:
            self._read_name(token)
        else:
            self._require(not self.modifier, f"{self.modifier} must be followed by an object")
            self.bracket.append(tuple(self.items))
            self.items = []
            if token == "]":
                self.side.append(self.bracket)
                self.bracket = None

    def _read_modifier(self, token: str) -> None:
        self._require(not self.modifier, f"an object cannot be both {self.modifier} and {token}")
        is_allowed = "late" not in self.rule.flags or token in ("no", "random", "randomdir")
        self._require(is_allowed, f"a late rule runs after all movement, so it cannot have {token}")
        self._require(token != "random" or self.side is self.rule.right, "random belongs after the arrow")
        self.modifier = token

    def _read_name(self, name: str) -> None:
        item = Item(self.modifier, name)
        if name != ELLIPSIS:
            is_aggregate = self.objects.meaning(name, self.line.number).kind == "aggregate"
            is_allowed = not is_aggregate or item.modifier != "no"
            self._require(is_allowed, f"{name} is defined with `and`, so it cannot follow `no`")
        if any(other.name == name and not other.modifier == item.modifier == "no" for other in self.items):
            self._note(f"{name} is named twice in one cell")
        self.items.append(item)
        self.modifier = ""

    def _check_shape(self) -> None:
        rule = self.rule
        self._require(rule.left, "a rule needs a bracket before its arrow")
        for cells in (*rule.left, *rule.right):
            self._require(len(cells) <= MAX_CELLS, f"a bracket is past the limit of {MAX_CELLS} cells")
            is_alone = all(cell == GAP for cell in cells for item in cell if item.name == ELLIPSIS)
            self._require(is_alone, "an ellipsis must have a cell to itself")
            self._require(GAP not in (cells[0], cells[-1]), "an ellipsis must stand between two cells")
            self._require(cells.count(GAP) <= 2, "a bracket can have at most two ellipses")
        for left, right in zip(rule.left, rule.right, strict=False):
            self._require(len(left) == len(right), "a bracket must have as many cells after the arrow as before it")
            is_matched = all((one == GAP) == (other == GAP) for one, other in zip(left, right, strict=True))
            self._require(is_matched, "an ellipsis must stand in the same place on both sides of the arrow")
