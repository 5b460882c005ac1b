"""Writes a game's rules as the tables that the kernels run. They are the same for every level."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from levelscope.lenses.puzzle.games.puzzlescript.layout import COMMANDS, INSIDE, SHOW, TABLES
from levelscope.lenses.puzzle.games.puzzlescript.objects import numbers_in
from levelscope.lenses.puzzle.games.puzzlescript.rules import ANY_MOTION, RANDOM_MOTION, Edit, Rule, Step, is_late
from levelscope.lenses.puzzle.games.puzzlescript.sections import mistake
from levelscope.lenses.puzzle.games.puzzlescript.source import Program, Selector
from levelscope.runtime.arrays import Array

MAX_RIGID_GROUPS = 30
ALWAYS = -1
_MOTIONS = ANY_MOTION.bit_length()


class Tables(NamedTuple):
    arrays: dict[str, Array]
    numbers: dict[str, int]  # For the board's own fields.
    reads: Array  # Rows of a rule, or ALWAYS, and a plane that it reads.
    plane_count: int
    longest_run: int
    most_brackets: int
    most_gaps: int


class _Term(NamedTuple):
    commonness: int  # A guess at how many cells pass it. The rarest is tried first.
    plane: int
    offset: int
    negation: int = 0


@lru_cache(maxsize=8)
def tables_of(program: Program) -> Tables:
    return _Writer(program).tables()


def bit_rows(masks: Sequence[int], width: int) -> Array:
    """Each mask as a row of this many zeros and ones."""
    size = width // 8 + 1
    packed = np.frombuffer(b"".join(mask.to_bytes(size, "little") for mask in masks), np.uint8)
    return np.unpackbits(packed.reshape(len(masks), size), axis=1, count=width, bitorder="little")


def as_words(bits: Array) -> Array:
    """Rows of zeros and ones, as rows of at least one word."""
    packed = np.zeros((len(bits), (bits.shape[1] // 64 + 1) * 8), np.uint8)
    packed[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return packed.view("<i8")


class _Writer:
    """A set of marks is a mask of bits: first the objects, then the motions of each layer."""

    def __init__(self, program: Program) -> None:
        self.program, self.objects = program, program.objects
        self.rows: dict[str, list[Any]] = {name: [] for name in TABLES}
        self.planes = {0: INSIDE}
        self.mark_count = self._first_motion(len(self.objects.layers))
        self.moving = {edit.layer for rule in program.rules for edit in rule.edits if edit.starts}
        self.moving |= set(self.objects.by_layer(program.player.mask))
        self.reader, self.reads = ALWAYS, list[int]()  # The rule that is being written,
        self.leaving = self.arriving = 0  # and the marks that wake it.

    def tables(self) -> Tables:
        program, rows = self.program, self.rows
        wakes = self._add_rules()
        self._add_selector(program.player)
        for win in program.wins:
            self._add_selector(win.subject, win.quantifier)
            self._add_selector(win.place)
        rows["moving_layers"] = sorted(self.moving)
        for layer, empty in enumerate(self.objects.empty):
            plane = self._plane(self._motions(layer, ANY_MOTION)) if layer in self.moving else INSIDE
            rows["layers"].append((empty, self._first_motion(layer), plane, 0, 0, 0))
        first_late_block = self._add_blocks()
        self._add_marks()
        arrays = {name: np.array(rows[name], kind) for name, kind in TABLES.items()}
        by_rule = bit_rows(wakes, self.mark_count).reshape(len(program.rules), 2, self.mark_count)
        arrays["wakes"] = as_words(by_rule.transpose(2, 1, 0).reshape(2 * self.mark_count, len(program.rules)))
        numbers = {
            "rule_words": arrays["wakes"].shape[1],
            "layer_count": len(self.objects.layers),
            "moving_count": len(self.moving),
            "first_late_block": first_late_block,
            "block_count": len(rows["blocks"]),
            "selector_count": len(rows["selectors"]),
            "move_count": 4 if "noaction" in program.prelude else 5,
            "runs_at_start": "run_rules_on_level_start" in program.prelude,
            "needs_movement": "require_player_movement" in program.prelude,
            "has_rigid": arrays["rules"]["is_rigid"].any(),
        }
        most_brackets = max((len(rule.left) for rule in program.written), default=1)
        most_runs = (arrays["brackets"]["end_run"] - arrays["brackets"]["first_run"]).max(initial=1)
        longest_run = int(arrays["runs"]["length"].max(initial=1))
        reads = np.array(self.reads).reshape(-1, 2)
        return Tables(arrays, numbers, reads, len(self.planes), longest_run, most_brackets, int(most_runs) - 1)

    def _first_motion(self, layer: int) -> int:
        return len(self.objects.layer_of) + _MOTIONS * layer

    def _motions(self, layer: int, motions: int) -> int:
        return motions << self._first_motion(layer)

    def _plane(self, marks: int) -> int:
        plane = self.planes.setdefault(marks, len(self.planes))
        self.reads += (self.reader, plane)
        return plane

    def _add_rules(self) -> list[int]:
        """Returns two sets of marks for each rule: those whose leaving wakes it, and those whose arrival does."""
        wakes, rigid_groups = [], 0
        for first, group in groupby(self.program.rules, lambda rule: rule.group):
            rules = list(group)
            has_rigid = any("rigid" in rule.written.flags for rule in rules)
            rigid_groups += has_rigid
            if rigid_groups > MAX_RIGID_GROUPS:
                raise mistake(rules[0].written.line, f"a game can have only {MAX_RIGID_GROUPS} groups of rigid rules")
            for rule in rules:
                self.reader, self.leaving, self.arriving = len(self.rows["rules"]), 0, 0
                self._add_rule(rule, first + len(rules), rigid_groups if has_rigid else 0)
                wakes += [self.leaving, self.arriving]
        self.reader = ALWAYS
        return wakes

    def _add_rule(self, rule: Rule, end_group: int, rigid_group: int) -> None:
        rows, written, is_rigid = self.rows, rule.written, "rigid" in rule.written.flags
        first_bracket, first_gate, terms = len(rows["brackets"]), len(rows["gates"]), []
        is_simple = len(rule.edits) == 1 and not (written.commands or is_rigid or rule.is_random)
        for runs in rule.brackets:
            rows["brackets"].append((len(rows["runs"]), len(rows["runs"]) + len(runs), 0, 0, 0))
            for steps in runs:
                terms += self._add_run(steps, is_rigid, is_simple)
        rows["gates"] += dict.fromkeys(term.plane for term in sorted(terms) if term.plane and not term.negation)
        commands = sum({COMMANDS.get(command, SHOW) for command in written.commands})
        ranges = (first_bracket, len(rows["brackets"]), first_gate, len(rows["gates"]), rule.group, end_group)
        traits = (rule.direction, bool(rule.edits), rule.is_random, is_rigid, rigid_group, False, False)
        rows["rules"].append((*ranges, written.line, commands, *traits))

    def _add_run(self, steps: Sequence[Step], is_rigid: bool, is_simple: bool) -> list[_Term]:
        rows = self.rows
        terms = [term for offset, step in enumerate(steps) for term in self._terms_of(step, offset)]
        for offset, step in enumerate(steps) if is_simple else ():
            terms += [term for edit in step.edits for term in self._terms_for_work(edit, offset)]
        terms.sort()
        first = next(term for term in terms if not term.negation)
        terms.remove(first)
        terms.insert(0, first)
        first_term, first_edit = len(rows["terms"]), len(rows["edits"])
        rows["terms"] += [(term.plane, term.offset - first.offset, term.negation) for term in terms]
        for offset, step in enumerate(steps):
            for edit in step.edits:
                self._add_edit(edit, offset - first.offset, is_rigid)
        rows["runs"].append((first_term, len(rows["terms"]), first_edit, len(rows["edits"]), len(steps), first.offset))
        return terms

    def _terms_of(self, step: Step, offset: int) -> list[_Term]:
        """Each cell gets a term that only the level's own cells pass."""
        terms, objects = [], self.objects
        for layer, allowed, motion in step.tests:
            if motion is not None and (motion or layer in self.moving):
                terms.append(self._term(0 if motion else 5, self._motions(layer, motion or ANY_MOTION), offset, motion))
            if allowed >> objects.empty[layer] & 1:
                terms.append(self._term(4, objects.layers[layer] & ~allowed, offset, False))
            else:
                is_player, is_ground = not allowed & ~self.program.player.mask, allowed >> objects.background & 1
                terms.append(self._term(1 if is_player else 6 if is_ground else 2, allowed, offset, True))
        return [*terms, _Term(7, INSIDE, offset)] if all(term.negation for term in terms) else terms

    def _terms_for_work(self, edit: Edit, offset: int) -> list[_Term]:
        """Where a rule only makes one edit, it need not match the places in which that is made already."""
        layer, stops = edit.layer, edit.stops if edit.layer in self.moving else 0
        if edit.puts.bit_count() > 1 or edit.starts == RANDOM_MOTION or bool(edit.replaces) == bool(stops):
            return []
        if edit.starts:
            return [self._term(3, self._motions(layer, edit.starts), offset, False)]
        if stops:
            return [self._term(0, self._motions(layer, stops), offset, True)]
        if edit.puts == 1 << self.objects.empty[layer]:
            return [self._term(2, edit.replaces & ~edit.puts, offset, True)]
        return [self._term(3, edit.puts, offset, False)]

    def _term(self, commonness: int, marks: int, offset: int, is_wanted: object) -> _Term:
        if is_wanted:
            self.arriving |= marks
        else:
            self.leaving |= marks
        return _Term(commonness, self._plane(marks), offset, 0 if is_wanted else -1)

    def _add_edit(self, edit: Edit, offset: int, is_rigid: bool) -> None:
        """A rule that matches and finds its work done may sleep too, so whatever would undo that work wakes it."""
        layer, rows = edit.layer, self.rows
        condition = self._plane(edit.replaces) if edit.replaces and edit.before & ~edit.replaces else INSIDE
        if edit.puts >> self.objects.empty[layer] & 1:
            self.arriving |= edit.replaces & ~edit.puts
        else:
            self.leaving |= edit.puts
        stops = edit.stops if layer in self.moving or is_rigid or edit.puts.bit_count() > 1 else 0
        self.arriving |= self._motions(layer, stops & ~edit.starts)
        self.leaving |= self._motions(layer, edit.starts & ~RANDOM_MOTION)
        first_choice = len(rows["choices"])
        rows["choices"] += numbers_in(edit.puts)
        rows["edits"].append((condition, first_choice, len(rows["choices"]), offset, layer, stops, edit.starts))

    def _add_selector(self, selector: Selector, quantifier: int = 0) -> None:
        parts, first = self.rows["parts"], len(self.rows["parts"])
        parts += [(self._plane(mask), layer) for layer, mask in self.objects.by_layer(selector.mask).items()]
        self.rows["selectors"].append((first, len(parts), selector.needs_all, quantifier))

    def _add_blocks(self) -> int:
        """Returns how many are not late."""

        def place(rule: Rule) -> tuple[bool, int]:
            return is_late(rule), next((loop.start for loop in self.program.loops if rule.written.line in loop), 0)

        first = early = 0
        for (late, loop_line), rules in groupby(self.program.rules, place):
            end = first + len(list(rules))
            self.rows["blocks"].append((first, end, loop_line))
            first, early = end, early + (not late)
        return early

    def _add_marks(self) -> None:
        planes_of: list[list[int]] = [[] for _ in range(self.mark_count)]
        for marks, plane in self.planes.items():
            for mark in numbers_in(marks):
                planes_of[mark].append(plane)
        listed = self.rows["mark_planes"]
        for mark, planes in enumerate(planes_of):
            layer = self.objects.layer_of[mark] if mark < len(self.objects.layer_of) else 0
            self.rows["marks"].append((len(listed), len(listed) + len(planes), layer, mark, 0))
            listed += planes
