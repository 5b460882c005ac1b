"""Gathers a game's rules into mechanics, and names each: by its author's comment, or else from its objects."""

import re
from collections import defaultdict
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


def _described(rule: WrittenRule, objects: Objects, stems: dict[str, tuple[str, Heading]]) -> str:
    """What the rule does, as in "Player pushes Crate"."""

    def things(side: Side) -> dict[str, str]:
        """Each thing that is there, with how it moves."""
        found: dict[str, str] = {}
        for modifier, name in (item for cells in side for cell in cells if cell != GAP for item in cell):
            if modifier != "no":
                word = stems[name][0] if name in stems else objects.spellings[name]
                found[word] = found.get(word) or ("" if modifier in _STANDING else modifier)
        return found

    def some(names: Sequence[str]) -> str:
        return " and ".join(names[:2])

    before, after = things(rule.left), things(rule.right or rule.left)
    gone, made = [one for one in before if one not in after], [one for one in after if one not in before]
    kept = [one for one in before if one in after]
    if command := next((one for one in rule.commands if one in _COMMAND_WORDS), None):
        return f"{' at '.join(list(before)[:2]) or 'a move'} {_COMMAND_WORDS[command]}"
    if gone and made:
        cause = f" at {kept[0]}" if kept else ""
        return f"{some(gone)} {'become' if len(gone) > 1 else 'becomes'} {some(made)}{cause}"
    if gone or made:
        verb = "removes" if gone else "makes"
        return f"{kept[0] if kept else 'the game'} {verb} {some(gone or made)}"
    if started := [one for one in kept if after[one] and not before[one]]:
        mover = next((one for one in kept if one != started[0]), None)
        verb = "pulls" if after[started[0]] == "<" else "pushes" if len(rule.left) == 1 else "moves"
        return f"{mover} {verb} {started[0]}" if mover else f"{started[0]} moves"
    if stopped := [one for one in kept if before[one] and not after[one]]:
        obstacle = next((one for one in kept if one != stopped[0]), None)
        return f"{obstacle} stops {stopped[0]}" if obstacle else f"{stopped[0]} moves"
    if len(kept) == 1 and before[kept[0]] and sum(bool(cell) for cells in rule.left for cell in cells) > 1:
        return f"{kept[0]} pushes {kept[0]}"
    if len(kept) > 1 and before[kept[0]]:
        return f"{kept[0]} moves at {kept[1]}"
    return f"{kept[0]} meets {kept[1]}" if len(kept) > 1 else f"{some(kept) or 'something'} moves"
