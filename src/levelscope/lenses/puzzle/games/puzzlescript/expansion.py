"""Expands a written rule into its variants: one for each direction, movement and object that its words leave open.

The variants' order decides which applies first, so it is the one that PuzzleScript has.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from levelscope.lenses.puzzle.games.puzzlescript import syntax
from levelscope.lenses.puzzle.games.puzzlescript.objects import Objects
from levelscope.lenses.puzzle.games.puzzlescript.sections import mistake
from levelscope.lenses.puzzle.games.puzzlescript.syntax import Cell, Item, Side, WrittenRule
from levelscope.runtime.errors import InputError

MAX_VARIANTS = 65_536  # Of all a game's rules together.

_TURNED = {
    "right": {"^": "up", "v": "down", "<": "left", ">": "right"},
    "up": {"^": "left", "v": "right", "<": "down", ">": "up"},
    "down": {"^": "right", "v": "left", "<": "up", ">": "down"},
    "left": {"^": "down", "v": "up", "<": "right", ">": "left"},
}
_MOVEMENT_SETS = syntax.DIRECTION_SETS | {"moving": (*syntax.DIRECTION_SETS["orthogonal"], "action")}
_REVERSED = {"up": "down", "left": "right"}


class Variant(NamedTuple):
    """Its names are those of objects, or of properties that need no choice. All its brackets' cells run on as one."""

    direction: str
    left: tuple[Cell, ...]
    right: tuple[Cell, ...]


def expand(rule: WrittenRule, objects: Objects) -> Iterator[Variant]:
    left = _with_plain_names(rule.left, objects)
    right = _with_plain_names(_without_repeated_absences(rule), objects)
    is_relative = any(item.modifier in syntax.RELATIVE for cells in (*left, *right) for cell in cells for item in cell)
    for direction in rule.directions if is_relative or is_directed(rule) else rule.directions[:1]:
        # With no ellipsis, a rule that reads up or left is the same one written backwards.
        is_reversed = direction in _REVERSED and not any(syntax.GAP in cells for cells in left)
        sides = (_turned(side, direction, is_reversed) for side in (left, right))
        turned = Variant(_REVERSED[direction] if is_reversed else direction, *sides)
        for moving in _with_each_movement(turned, rule.line):
            yield from _with_each_object(moving, objects, rule.line)


def is_directed(rule: WrittenRule) -> bool:
    return any(len(cells) > 1 for cells in rule.left)


def _without_repeated_absences(rule: WrittenRule) -> Side:
    """The right side, less each `no X` that only repeats the left."""
    return [
        [
            tuple(item for item in after if item.modifier != "no" or item not in before)
            for before, after in zip(left, right, strict=True)
        ]
        for left, right in zip(rule.left, rule.right, strict=False)
    ]


def _with_plain_names(side: Side, objects: Objects) -> Side:
    """An object gets its own name, and an aggregate gives way to its objects."""

    def plain(cell: Cell) -> Cell:
        first, later = [], []
        for modifier, name in cell:
            kind, members, _ = objects.meanings[name]
            first.append(Item(modifier, name if kind == "property" else members[0]))
            later += [Item(modifier, member) for member in members[1:] if kind == "aggregate"]
        return (*first, *later)

    return [[cell if cell == syntax.GAP else plain(cell) for cell in cells] for cells in side]


def _turned(side: Side, direction: str, is_reversed: bool) -> tuple[Cell, ...]:
    turned = _TURNED[direction]
    return tuple(
        tuple([Item(turned[item.modifier], item.name) if item.modifier in turned else item for item in cell])
        for cells in side
        for cell in (reversed(cells) if is_reversed else cells)
    )


def _choices(options: Sequence[Sequence[str]], line: int) -> Iterator[tuple[str, ...]]:
    if math.prod(map(len, options)) > MAX_VARIANTS:
        raise too_many_variants(line)
    return product(*options)


def too_many_variants(line: int) -> InputError:
    return mistake(line, f"with this rule, the rules stand for more than the limit of {MAX_VARIANTS:,} simple ones")


def _with_each_movement(variant: Variant, line: int) -> Iterator[Variant]:
    """A word such as `moving` on the right means what it did in that cell, for that object, or else anywhere."""
    along, across = ("horizontal", "vertical") if variant.direction in ("left", "right") else ("vertical", "horizontal")
    sets = _MOVEMENT_SETS | {"parallel": syntax.DIRECTION_SETS[along], "perpendicular": syntax.DIRECTION_SETS[across]}
    cells = reversed(list(enumerate(variant.left)))
    found = list(dict.fromkeys((place, item) for place, cell in cells for item in cell if item.modifier in sets))
    sources = {key: index for index, key in enumerate(found)}
    for place, cell in enumerate(variant.right):
        for item in cell:
            if item.modifier in sets and (place, item) not in sources:
                same_item = [index for index, (_, other) in enumerate(found) if other == item]
                same_word = [index for index, (_, other) in enumerate(found) if other.modifier == item.modifier]
                if len(same_item) != 1 and len(same_word) != 1:
                    raise mistake(line, f"nothing before the arrow says which way `{item.modifier}` is after it")
                sources[place, item] = same_item[0] if len(same_item) == 1 else same_word[0]
    if not found:
        yield variant
        return
    for choice in _choices([sets[item.modifier] for _, item in found], line):
        yield _substituted(variant, {key: Item(choice[index], key[1].name) for key, index in sources.items()})


def _with_each_object(variant: Variant, objects: Objects, line: int) -> Iterator[Variant]:
    """A property must be chosen if it lies on several layers, or if the right side puts it in another cell."""

    def properties(side: Sequence[Cell]) -> list[tuple[int, Item]]:
        items = ((place, item) for place, cell in enumerate(side) if cell != syntax.GAP for item in cell)
        return [
            (place, item)
            for place, item in items
            if objects.meanings[item.name].kind == "property" and item.modifier not in ("no", "random")
        ]

    on_left, on_right = properties(variant.left), properties(variant.right)
    named = dict.fromkeys((place, item.name) for place, item in on_left)
    carried = {item.name for place, item in on_right if (place, item.name) not in named}
    found = [key for key in named if key[1] in carried or len(objects.by_layer(objects.masks[key[1]])) > 1]
    counts = Counter(name for _, name in found)
    for name in sorted(carried):
        if counts[name] != 1:
            raise mistake(line, f"nothing before the arrow says which {name} is meant after it")
    if not found:
        yield variant
        return
    anywhere = {name: index for index, (_, name) in enumerate(found)}
    sources = {
        (place, item): found.index((place, item.name)) if (place, item.name) in named else anywhere[item.name]
        for place, item in on_left + on_right
        if item.name in anywhere
    }
    for choice in _choices([objects.meanings[name].members for _, name in found], line):
        yield _substituted(variant, {key: Item(key[1].modifier, choice[index]) for key, index in sources.items()})


def _substituted(variant: Variant, changes: dict[tuple[int, Item], Item]) -> Variant:
    left, right = (
        tuple([tuple([changes.get((place, item), item) for item in cell]) for place, cell in enumerate(side)])
        for side in (variant.left, variant.right)
    )
    return Variant(variant.direction, left, right)
