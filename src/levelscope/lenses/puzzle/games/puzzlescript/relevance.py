"""Works out, for a level's objects, which rules can fire, which objects can change, and which of both affect play."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from levelscope.lenses.puzzle.games.puzzlescript.objects import lowest, numbers_in
from levelscope.lenses.puzzle.games.puzzlescript.rules import ACTION, Edit, Rule
from levelscope.lenses.puzzle.games.puzzlescript.source import Program
from levelscope.lenses.puzzle.games.puzzlescript.syntax import PLAY_COMMANDS


class View(NamedTuple):
    """As much of a game as one board has to play."""

    rules: list[int]  # The numbers of those to run.
    stand_ins: list[int]  # For each object, the one that takes its place on the board.
    replaceable: int  # A cell that starts with one of these objects may come to hold another of that layer,
    changing: int  # which is then one of these.
    hides_changes: bool = False  # Whether the real game can change in ways that this view does not show.


@lru_cache(maxsize=64)
def whole_view(program: Program, present: int) -> View:
    """All that can happen in a level that starts with these objects."""
    rules, possible = _live_rules(program, present)
    return View(rules, list(range(len(program.objects.layer_of))), *_changes(program, rules, possible))


@lru_cache(maxsize=64)
def playing_view(program: Program, present: int, watched: Collection[int] = ()) -> View:
    """Only what affects play: objects that no such rule tells apart are one, and rules that only draw are left out.

    Whatever the rules on the `watched` lines do is kept.
    """
    whole = whole_view(program, present)
    possible = present | whole.changing
    classes = _Classes(program, whole.rules, possible, watched)
    rules = [number for number in whole.rules if number in classes.needed]
    stand_ins = [lowest(alike) if alike else number for number, alike in enumerate(classes.of)]
    hides_changes = any(stand_ins[number] != number for number in numbers_in(whole.changing))
    return View(rules, stand_ins, *_changes(program, rules, possible), hides_changes)


def _live_rules(program: Program, present: int) -> tuple[list[int], int]:
    """The rules that could ever match, and the objects that there could ever be."""
    possible, live, waiting = present, [], list(enumerate(program.rules))
    while True:
        before, still_waiting = possible, []
        for number, rule in waiting:
            if all(test.allowed & possible for test in rule.tests):
                live.append(number)
                for edit in rule.edits:
                    possible |= edit.puts
            else:
                still_waiting.append((number, rule))
        if possible == before:
            return sorted(live), possible
        waiting = still_waiting


def _changes(program: Program, rules: Collection[int], possible: int) -> tuple[int, int]:
    objects, replaceable, made, moving = program.objects, 0, 0, program.player.mask
    for number in rules:
        for edit in program.rules[number].edits:
            replaceable |= edit.before & edit.replaces
            made |= edit.puts
            moving |= edit.before if edit.starts not in (0, ACTION) else 0
    for layer in objects.by_layer(moving):  # What is made in the place of a moving object moves in its stead.
        replaceable |= (moving | made) & objects.layers[layer] | 1 << objects.empty[layer]
    return replaceable & possible, (replaceable | made) & possible


class _Classes:
    """Parts each layer's objects into classes, as finely as the rules that affect play need, and finds those rules."""

    def __init__(self, program: Program, live: Collection[int], possible: int, watched: Collection[int]) -> None:
        self._objects, self._possible, self._used = program.objects, possible, set[int]()
        self.of = [0] * len(self._objects.layer_of)  # Each possible object's class, as a set.
        for number in numbers_in(possible):
            self.of[number] = self._objects.layers[self._objects.layer_of[number]] & possible
        self.needed: set[int] = set()
        rules = {number: program.rules[number] for number in live}
        self._moving = {edit.layer for rule in rules.values() for edit in rule.edits if edit.starts}
        self._moving |= set(self._objects.by_layer(program.player.mask))
        for selector in (program.player, *(one for win in program.wins for one in win[1:])):
            self._tell_apart(selector.mask)
        self._random_groups: set[int] = set()
        while True:
            known = len(self._used), len(self.needed)
            for layer in filter(self._is_read, self._moving):  # What is in the way matters there.
                self._tell_apart(1 << self._objects.empty[layer])
            for number, rule in rules.items():
                self._consider(number, rule, rule.written.line in watched or "rigid" in rule.written.flags)
            if known == (len(self._used), len(self.needed)):
                break

    def _consider(self, number: int, rule: Rule, is_watched: bool) -> None:
        edits = [edit for edit in rule.edits if is_watched or self._matters(edit)]
        for edit in edits:
            self._tell_apart(edit.replaces)
            for put in numbers_in(edit.puts | 1 << self._objects.empty[edit.layer]) if is_watched else ():
                self._tell_apart(1 << put)
        if number not in self.needed and (edits or _commands_play(rule) or rule.group in self._random_groups):
            self.needed.add(number)
            if rule.is_random:  # Each match of its group is one of the choices.
                self._random_groups.add(rule.group)
            for test in rule.tests:
                self._tell_apart(test.allowed)

    def _tell_apart(self, mask: int) -> None:
        if mask not in self._used:
            self._used.add(mask)
            for layer in self._objects.by_layer(mask):
                for number in numbers_in(self._objects.layers[layer] & self._possible):
                    self.of[number] &= mask if mask >> number & 1 else ~mask

    def _is_read(self, layer: int) -> bool:
        return self._differ(self._objects.layers[layer])

    def _differ(self, mask: int) -> bool:
        """Whether these objects of one layer are of several classes."""
        mask &= self._possible
        return bool(mask and mask & ~self.of[lowest(mask)])

    def _matters(self, edit: Edit) -> bool:
        parts = self._objects.by_layer(edit.before & edit.replaces | edit.puts) or {edit.layer: 0}
        return any(
            self._differ(part) or (edit.stops and layer in self._moving and self._is_read(layer))
            for layer, part in parts.items()
        )


def _commands_play(rule: Rule) -> bool:
    return any(command in PLAY_COMMANDS for command in rule.written.commands)
