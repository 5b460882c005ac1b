"""Simple rules, which say what each layer of each cell must hold, and what is to be put there."""

from collections.abc import Sequence
from functools import reduce
from itertools import groupby
from operator import or_
from typing import NamedTuple

from levelscope.lenses.puzzle.games.puzzlescript import expansion
from levelscope.lenses.puzzle.games.puzzlescript.expansion import Variant
from levelscope.lenses.puzzle.games.puzzlescript.objects import Objects, lowest
from levelscope.lenses.puzzle.games.puzzlescript.sections import at_line, mistake
from levelscope.lenses.puzzle.games.puzzlescript.syntax import GAP, Cell, Item, WrittenRule

UP, DOWN, LEFT, RIGHT, ACTION = 1, 2, 4, 8, 16
ANY_MOTION, RANDOM_MOTION = 31, 32
MOTIONS = {"up": UP, "down": DOWN, "left": LEFT, "right": RIGHT, "action": ACTION, "randomdir": RANDOM_MOTION}
MOTIONS |= {"stationary": 0}


class Test(NamedTuple):
    """What one layer of a cell must hold."""

    layer: int
    allowed: int  # A set of objects, which may have the layer's being empty in it.
    motion: int | None = None  # 0 is standing still, and None is any.


class Edit(NamedTuple):
    """A change to one layer of a cell."""

    layer: int
    before: int  # All that can be there when the edit is made.
    replaces: int = 0  # These objects give way,
    puts: int = 0  # to this one, or to one of these at random.
    stops: int = 0  # These motions are taken away,
    starts: int = 0  # and this one is given.


class Step(NamedTuple):
    """One cell of a rule."""

    tests: tuple[Test, ...]
    edits: tuple[Edit, ...]


class Rule(NamedTuple):
    written: WrittenRule
    direction: int
    brackets: list[list[list[Step]]]  # Each has the runs of cells that its ellipses part.
    tests: list[Test]
    edits: list[Edit]
    group: int = 0  # The number of its group's first rule.
    is_random: bool = False  # Whether its group is.


class _Reading(NamedTuple):
    """A cell before the arrow and after it."""

    step: Step
    idle_edits: tuple[Edit, ...] = ()  # They put back what the tests found.
    never_matches: bool = False
    needs_overlap: str = ""  # The two names that it wants on one layer.
    makes_overlap: str = ""


def simple_rules(written: Sequence[WrittenRule], objects: Objects, notes: list[str]) -> list[Rule]:
    """In the order in which they run, with the late ones last."""
    rules, readings = list[Rule](), dict[tuple[Cell, Cell | None, bool], _Reading]()
    for rule in written:
        variants: dict[object, Variant] = {}
        for variant in expansion.expand(rule, objects):
            key = (expansion.is_directed(rule) and variant.direction, variant.left, variant.right)
            variants.pop(key, None)  # Of two that are the same, the later one stays.
            variants[key] = variant
            if len(rules) + len(variants) > expansion.MAX_VARIANTS:
                raise expansion.too_many_variants(rule.line)
        rules += _possible_rules(rule, list(variants.values()), objects, readings, notes)
    return _in_groups(rules)


def _in_groups(rules: Sequence[Rule]) -> list[Rule]:
    grouped: list[Rule] = []
    for _, group in groupby(sorted(rules, key=is_late), lambda rule: (is_late(rule), rule.written.group)):
        members, first = list(group), len(grouped)
        is_random = "random" in members[0].written.flags
        grouped += [rule._replace(group=first, is_random=is_random) for rule in members]
    return grouped


def is_late(rule: Rule) -> bool:
    return "late" in rule.written.flags


def _possible_rules(
    written: WrittenRule,
    variants: Sequence[Variant],
    objects: Objects,
    readings: dict[tuple[Cell, Cell | None, bool], _Reading],
    notes: list[str],
) -> list[Rule]:
    rules, overlap = [], ""
    for variant in variants:
        cells: list[_Reading | None] = []
        for place, before in enumerate(variant.left):
            key = (before, variant.right[place] if variant.right else None, "late" in written.flags)
            if before != GAP and key not in readings:
                readings[key] = _read_cell(*key, objects)
            cells.append(readings.get(key))
        needed = next((cell.needs_overlap for cell in cells if cell and cell.needs_overlap), "")
        overlap = overlap or needed
        if needed or any(cell and cell.never_matches for cell in cells):
            continue
        if made := next((cell.makes_overlap for cell in cells if cell and cell.makes_overlap), ""):
            raise mistake(written.line, f"{made} are on one layer, so the rule cannot put both in a cell")
        rules.append(_rule_of(written, variant.direction, cells, objects))
    if overlap and not rules:
        raise mistake(written.line, f"{overlap} are on one layer, so the rule can never find both in a cell")
    if any(_is_contradictory(cell, objects) for cells in written.right for cell in cells if cell != GAP):
        notes.append(at_line(written.line, "this rule both puts an object in a cell and takes it away, so it stays"))
    return rules


def _is_contradictory(cell: Cell, objects: Objects) -> bool:
    taken = [objects.masks[item.name] for item in cell if item.modifier == "no"]
    put = [objects.numbers[name] for modifier, name in cell if modifier != "no" and name in objects.numbers]
    return any(mask >> number & 1 for mask in taken for number in put)


def _rule_of(written: WrittenRule, direction: str, cells: Sequence[_Reading | None], objects: Objects) -> Rule:
    """Brackets may match the same cell, so what an earlier one edits is no longer known to a later one."""
    rule, place = Rule(written, MOTIONS[direction], [], [], []), 0
    for length in map(len, written.left):
        runs, edited = [list[Step]()], {edit.layer for edit in rule.edits}
        for cell in cells[place : place + length]:
            if cell is None:
                runs += [[]] if runs[-1] else []
                continue
            step = cell.step
            if edited or "rigid" in written.flags:
                kept = [one for one in cell.idle_edits if one.layer in edited or "rigid" in written.flags]
                edits = {edit.layer if edit.puts.bit_count() < 2 else -1: edit for edit in (*step.edits, *kept)}
                unsure = [
                    edit._replace(before=objects.layers[edit.layer]) if edit.layer in edited else edit
                    for _, edit in sorted(edits.items())
                ]
                step = Step(step.tests, tuple(unsure))
            runs[-1].append(step)
            rule.tests.extend(step.tests)
            rule.edits.extend(step.edits)
        rule.brackets.append(runs)
        place += length
    return rule


def _read_cell(before: Cell, after: Cell | None, runs_late: bool, objects: Objects) -> _Reading:
    found, absent, needs_overlap = _by_layer(before, objects)
    tests = {}
    for layer in {*found, *absent}:
        allowed = objects.masks[found[layer].name] if layer in found else objects.layers[layer]
        motion = MOTIONS.get(found[layer].modifier) if layer in found else None
        tests[layer] = Test(layer, allowed & ~absent.get(layer, 0), motion)
    step = Step(tuple(tests.values()), ())
    if needs_overlap or any(not test.allowed or test.motion == RANDOM_MOTION for test in step.tests):
        return _Reading(step, never_matches=True, needs_overlap=needs_overlap)
    if after is None:
        return _Reading(step)

    placed, removed, makes_overlap = _by_layer(after, objects)
    edits, idle_edits = [], []
    options = reduce(or_, (objects.masks[item.name] for item in after if item.modifier == "random"), 0)
    if options.bit_count() > 1:
        layers = objects.by_layer(options)
        there = sum(tests[layer].allowed if layer in tests else objects.layers[layer] for layer in layers)
        edits.append(Edit(min(layers), there, there, options, ANY_MOTION))
    elif options:
        name = next(name for name, number in objects.numbers.items() if options == 1 << number)
        placed[objects.layer_of[lowest(options)]] = Item("stationary", name)
    for layer in sorted({*found, *placed, *removed}):
        test = tests.get(layer, Test(layer, objects.layers[layer]))
        is_new = layer not in tests and not runs_late
        edit = _edit_of(test, layer in found, placed.get(layer), removed.get(layer, 0), is_new, objects)
        needed = _without_idle_parts(edit, test, runs_late)
        edits += [needed] if needed.replaces or needed.stops else []
        idle_edits += [edit] if needed != edit else []
    return _Reading(step._replace(edits=tuple(edits)), tuple(idle_edits), makes_overlap=makes_overlap)


def _by_layer(cell: Cell, objects: Objects) -> tuple[dict[int, Item], dict[int, int], str]:
    """What a cell names on each layer, what follows `no` on each, and two names that share a layer, if any do."""
    named, negated, overlap = dict[int, Item](), dict[int, int](), ""
    for item in cell:
        for layer, mask in objects.by_layer(objects.masks[item.name]).items():
            if item.modifier == "no":
                negated[layer] = negated.get(layer, 0) | mask
            elif item.modifier != "random":
                overlap = overlap or (f"{named[layer].name} and {item.name}" if layer in named else "")
                named[layer] = item
    return named, negated, overlap


def _edit_of(test: Test, was_named: bool, placed: Item | None, removed: int, is_new: bool, objects: Objects) -> Edit:
    """A named object that is not placed again goes. One that is new to the cell's layer stands still."""
    layer, whole, empty = test.layer, objects.layers[test.layer], 1 << objects.empty[test.layer]
    if placed is None:
        return Edit(layer, test.allowed, whole if was_named else removed, empty, ANY_MOTION if was_named else 0)
    modifier, name = placed
    replaces, puts = (whole, objects.masks[name]) if name in objects.numbers else (removed, empty if removed else 0)
    if modifier or is_new:
        return Edit(layer, test.allowed, replaces, puts, ANY_MOTION, MOTIONS.get(modifier, 0))
    return Edit(layer, test.allowed, replaces, puts, test.motion or 0)


def _without_idle_parts(edit: Edit, test: Test, runs_late: bool) -> Edit:
    if not edit.before & edit.replaces & ~edit.puts:
        edit = edit._replace(replaces=0, puts=0)
    if test.motion == edit.starts or (runs_late and not edit.starts):
        edit = edit._replace(stops=0, starts=0)
    return edit
