"""Gathers a game's rules into mechanics, and names each: by its author's comment, or else from its objects."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from levelscope.lenses.puzzle.games.puzzlescript.objects import Objects
from levelscope.lenses.puzzle.games.puzzlescript.source import read_source
from levelscope.lenses.puzzle.games.puzzlescript.syntax import GAP, PLAY_COMMANDS, Side, WrittenRule
from levelscope.lenses.puzzle.mechanic_names import as_name

_MOST_COMMENT_WORDS = 7
_STATED = re.compile(r"\s*mechanic\s*:(.*\w.*)", re.IGNORECASE)
_COMMENT = re.compile(r"\(([^()]*)\)\s*$")
_COMMAND_WORDS = {"cancel": "is refused", "restart": "restarts", "win": "wins", "checkpoint": "saves"}
_NUMBER_WORDS = {2: "two", 3: "three", 4: "four", 5: "five"}

# Each direction as its axis and its sign, with the words by which objects' names tell it.
_HEADINGS = {
    (0, -1): "left west l w",
    (0, 1): "right east r e",
    (1, -1): "up north u n",
    (1, 1): "down south d s",
    (0, 0): "horizontal horiz hor across h",
    (1, 0): "vertical vert ver v",
}
_HEADING_OF = {word: heading for heading, words in _HEADINGS.items() for word in words.split()}
_STANDING = ("", "no", "stationary", "action", "random")

Heading = tuple[int, int]


class Mechanic(NamedTuple):
    rules: list[WrittenRule]
    is_stated: bool  # Whether the designer made the group, with a comment such as (mechanic: fill water).


@lru_cache(maxsize=8)
def mechanics_in(text: str) -> dict[str, Mechanic]:
    """Every rule is in one mechanic. They are in the order of their first rules."""
    program = read_source(text).program
    stems, groups = _stems(program.objects), defaultdict[object, list[WrittenRule]](list)
    comments = dict(_comments(text.split("\n"), program.written))
    for rule in program.written:
        stated = _STATED.match(comments[rule.line][0]) if rule.line in comments else None
        groups[as_name(stated[1]) if stated else _shape(rule, stems)].append(rule)
    named = {key: Mechanic(rules, True) for key, rules in groups.items() if isinstance(key, str)}
    for rules in (rules for key, rules in groups.items() if not isinstance(key, str)):
        comment, lines = comments.get(rules[0].line, ("", set()))
        is_its_own = lines <= {rule.line for rule in rules} and _is_a_name(comment, len(rules) > 1)
        name = base = as_name(comment if is_its_own else _described(rules[0], program.objects, stems))
        number = 1
        while name in named:
            number += 1
            name = f"{base}-{number}"
        named[name] = Mechanic(rules, False)
    return dict(sorted(named.items(), key=lambda item: item[1].rules[0].line))


def _comments(lines: Sequence[str], rules: Sequence[WrittenRule]) -> Iterator[tuple[int, tuple[str, set[int]]]]:
    """For each rule, the comment on its line or over its run of rules, and all the lines that the comment covers."""
    heading: tuple[str, set[int]] | None = None
    rule_lines = {rule.line for rule in rules}
    for number, line in enumerate(lines, 1):
        comment = _COMMENT.search(line)
        if number not in rule_lines:
            heading = (comment[1], set()) if comment and not line[: comment.start()].strip() else None
        elif comment and not (heading and _STATED.match(heading[0]) and not _STATED.match(comment[1])):
            yield number, (comment[1], {number})
        elif heading:
            heading[1].add(number)
            yield number, heading


def _is_a_name(comment: str, has_copies: bool) -> bool:
    """A long remark or a rule that is commented out is none, and nor is the direction of just one copy."""
    words = as_name(comment).split("-")
    names_a_copy = has_copies and any(word in ("left", "right", "up", "down") for word in words)
    is_words = any(map(str.isalpha, comment)) and "[" not in comment
    return is_words and len(words) <= _MOST_COMMENT_WORDS and not names_a_copy


def _stems(objects: Objects) -> dict[str, tuple[str, Heading]]:
    """The names that differ only in a direction, such as PlayerL and PlayerR, as a common part and that direction."""
    families = defaultdict[tuple[str, bool, bool], dict[Heading, str]](dict)
    for name in objects.meanings:
        for word, heading in _HEADING_OF.items():
            for is_suffix, stem in ((True, name.removesuffix(word)), (False, name.removeprefix(word))):
                if stem != name and stem.strip("_"):
                    families[stem, is_suffix, len(word) > 1][heading] = name
    stems = {}
    for (stem, is_suffix, _), family in sorted(families.items(), key=lambda item: len(item[1])):
        for heading, name in family.items() if len(family) > 1 else ():
            spelt = objects.spellings[next(iter(family.values()))]
            stems[name] = (spelt[: len(stem)] if is_suffix else spelt[-len(stem) :], heading)
    return stems


def _shape(rule: WrittenRule, stems: dict[str, tuple[str, Heading]]) -> object:
    """All that a rule says, with each direction told by how it lies to the first. Copies have one shape."""
    first: list[Heading] = []

    def relative(heading: Heading) -> tuple[bool, int]:
        first.append(heading)
        is_along = heading[0] == first[0][0]
        return is_along, heading[1] * first[0][1] if is_along else abs(heading[1])

    def shape_of(modifier: str, name: str) -> tuple[object, object]:
        moving = relative(_HEADING_OF[modifier]) if len(modifier) > 1 and modifier in _HEADING_OF else modifier
        return moving, (stems[name][0], relative(stems[name][1])) if name in stems else name

    headings = [_HEADING_OF[direction] for direction in rule.directions]
    if len(headings) < 4:
        relative(headings[0] if len(headings) == 1 else (headings[0][0], 0))
    cells = [cell for side in (rule.left, rule.right) for bracket in side for cell in (*bracket, GAP)]
    items = tuple(tuple(shape_of(*item) for item in cell) for cell in cells)
    return len(headings), frozenset(rule.flags), items, frozenset(rule.commands) & set(PLAY_COMMANDS)


class _Things(NamedTuple):
    """What one side of a rule has."""

    counts: Counter[str]
    moving: Counter[str]
    ways: dict[str, str]  # How each of those that move does.


def _things(side: Side, objects: Objects, stems: dict[str, tuple[str, Heading]]) -> _Things:
    things = _Things(Counter(), Counter(), {})
    for modifier, name in (item for cells in side for cell in cells if cell != GAP for item in cell):
        if modifier != "no" and name != "background":
            word = stems[name][0] if name in stems else objects.spellings[name]
            things.counts[word] += 1
            if modifier not in _STANDING:
                things.moving[word] += 1
                things.ways.setdefault(word, modifier)
    return things


def _described(rule: WrittenRule, objects: Objects, stems: dict[str, tuple[str, Heading]]) -> str:
    """What the rule does, as in "Player pushes Crate"."""
    before, after = _things(rule.left, objects, stems), _things(rule.right or rule.left, objects, stems)
    names = sorted(before.counts, key=lambda name: (not before.moving[name], "player" not in name.casefold()))
    if command := next((one for one in rule.commands if one in _COMMAND_WORDS), None):
        if command == "cancel" and len(names) > 1:
            return f"{names[1]} blocks {names[0]}"
        return " at ".join([f"{(names or ['a move'])[0]} {_COMMAND_WORDS[command]}", *names[1:2]])
    if before.counts.keys() != after.counts.keys():
        return _described_change(rule, before, after)
    return _described_movement(rule, before, after)


def _described_change(rule: WrittenRule, before: _Things, after: _Things) -> str:
    gone, made = [one for one in before.counts if one not in after.counts], list(after.counts - before.counts)
    made = [one for one in made if one not in before.counts] or made
    cause = next((one for one in before.counts if one not in gone + made), None)
    old, new = " and ".join(gone[:2]), " and ".join(made[:2])
    if len(gone) > 1 and len(made) > 1 and len(rule.left) > 1:
        return f"{gone[0]} switches with {gone[1]}"
    if gone and made:
        if cause and not before.moving[gone[0]] and (before.moving[cause] or "player" in cause.casefold()):
            return f"{cause} turns {old} into {new}"
        return f"{old} {'become' if len(gone) > 1 else 'becomes'} {new}" + (f" at {cause}" if cause else "")
    if made:
        return f"{cause} makes {new}" if cause else f"{new} appears"
    if cause:
        return f"{cause} removes {old}"
    if len(gone) == 1 and (number := _NUMBER_WORDS.get(before.counts[old])):
        return f"{number} {old} vanish"
    return f"{old} {'vanish' if len(gone) > 1 else 'vanishes'}"


def _described_movement(rule: WrittenRule, before: _Things, after: _Things) -> str:
    names = list(before.counts) or ["something"]

    def other_than(name: str) -> str | None:
        return next((one for one in names if one != name), None)

    if started := next(iter(after.moving - before.moving), None):
        if before.moving[started]:
            return f"{started} pushes {started}"
        verb = "pulls" if after.ways[started] == "<" else "pushes" if len(rule.left) == 1 else "moves"
        if mover := other_than(started):
            return f"{mover} {verb} {started}"
        return f"{started} {'falls' if after.ways[started] == 'down' else 'moves'}"
    if stopped := next(iter(before.moving - after.moving), None):
        if obstacle := other_than(stopped):
            return f"{obstacle} stops {stopped}"
        return f"{stopped} {'stops' if sum(map(len, rule.left)) == 1 else 'moves'}"
    if len(names) == 1:
        return f"{names[0]} {'falls' if tuple(rule.directions) == ('down',) else 'moves'}"
    return f"{names[0]} {'slides on' if before.moving[names[0]] else 'meets'} {names[1]}"
