"""Puts a level on a board, to be played in one view of its game."""

from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.engine.appendix import appended, with_appendix
from levelscope.lenses.puzzle.engine.keys import HOPELESS, Record
from levelscope.lenses.puzzle.games.puzzlescript import layout, turns
from levelscope.lenses.puzzle.games.puzzlescript.matching import RUNS
from levelscope.lenses.puzzle.games.puzzlescript.objects import numbers_in
from levelscope.lenses.puzzle.games.puzzlescript.relevance import View, playing_view, whole_view
from levelscope.lenses.puzzle.games.puzzlescript.rules import RANDOM_MOTION
from levelscope.lenses.puzzle.games.puzzlescript.sections import at_line, mistake
from levelscope.lenses.puzzle.games.puzzlescript.slots import lay_out, restore
from levelscope.lenses.puzzle.games.puzzlescript.source import Program
from levelscope.lenses.puzzle.games.puzzlescript.tables import ALWAYS, Tables, as_words, bit_rows, tables_of
from levelscope.lenses.puzzle.games.puzzlescript.winning import list_players
from levelscope.model.puzzles import Cell
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import address_of
from levelscope.runtime.errors import InputError

Key = tuple[int, ...]

_MAX_MATCHES = 1 << 20  # Of the brackets with an ellipsis in one rule.
_UNDECIDED = {
    layout.CHANCE: "this rule's randomness affects play, so the level cannot be solved, only played",
    layout.UNSETTLED: "the rules were still at work here after 100 million steps of one move, and may never settle",
}


class _InView(NamedTuple):
    arrays: dict[str, Array]
    numbers: dict[str, int]
    is_replaceable: Array  # For each object, whether a slot that starts with it can change.
    live_lines: set[int]


class Board:
    """The record that kernels take, and what Python needs to do with it.

    Args:
        objects: The number of the object in each slot, as [layer, x, y].
        is_whole: Whether to keep what does not affect play too.
        has_dice: Whether to roll for random rules. If not, a move that needs a roll is undecided.
        forbidden: The lines of the rules that no move may fire.
    """

    def __init__(
        self, program: Program, objects: Array, is_whole: bool, has_dice: bool = False, forbidden: Collection[int] = ()
    ) -> None:
        present = sum(1 << number for number in np.flatnonzero(np.bincount(objects.ravel())).tolist())
        present |= sum(1 << empty for empty in program.objects.empty)
        in_view = _tables_in_view(program, present, is_whole, has_dice, frozenset(forbidden))
        arrays, numbers, is_replaceable, self.live_lines = in_view
        has_place = is_replaceable[objects]
        key_bits = int(has_place.sum(axis=(1, 2)) @ arrays["layers"]["bits"])
        sizes, lengths = _dimensions(program, objects.shape, key_bits)
        zeros = {name: lengths[name] * kind.itemsize for name, kind in layout.ARRAYS.items()}
        self.record: Record = with_appendix(turns.BOARD, arrays | zeros)
        for name, number in (numbers | sizes).items():
            self.record[name] = number
        lay_out(self.record, objects, has_place)
        self._key = appended(self.record, "key", np.int64, int(self.record["words"]))
        self._slots = appended(self.record, "slots", layout.ARRAYS["slots"], lengths["slots"])
        self._rules = appended(self.record, "rules", layout.TABLES["rules"], len(program.rules))
        self._cells = np.empty((objects[0].size, 2), np.int64)
        self.as_drawn: Key = tuple(self._key.tolist())
        self.fits_a_search = len(self._key) <= layout.MAX_KEY_WORDS

    def for_search(self) -> Record:
        """The record, with the state at the level's start."""
        if not self.fits_a_search:
            raise InputError(
                f"the level is too large to solve: a state is past the limit of {8 * layout.MAX_KEY_WORDS} bytes"
            )
        start = self.play(self.as_drawn, turns.START)
        self.record["play_address"] = address_of(turns.play, self.record, self._key, turns.START)
        self.record["start_bound"] = HOPELESS if start is None else 0 if start[0] & layout.WON else 1
        self.record["start"][: len(self._key)] = as_searched(start or self.as_drawn)
        return self.record

    def fired_lines(self) -> set[int]:
        return set(self._rules["line"][self._rules["has_fired"] != 0].tolist())

    def play(self, key: Key, motion: int) -> Key | None:
        """The state after a move, or None if the move loses or is undecided."""
        result = turns.play(self.record, np.array(key, np.int64), motion)
        if result == turns.LOST:
            return None
        first, *rest = self._key.tolist()
        return (first | layout.WON if result == turns.FINISHED else first, *rest)

    def why_undecided(self) -> str:
        """Empty if every move so far was decided."""
        undecided = int(self.record["undecided"])
        return at_line(undecided & layout.LINE, _UNDECIDED[undecided & ~layout.LINE]) if undecided else ""

    def require_an_end_to_again(self) -> None:
        """For a level that is lost at its start."""
        if line := int(self.record["endless_again"]):
            raise mistake(line, "this `again` goes on for ever from the level's start, so no move can be made")

    def players(self, key: Key) -> list[Cell]:
        count = list_players(self.record, np.array(key, np.int64), self._cells)
        return [(x, y) for x, y in self._cells[:count].tolist()]

    def objects(self, key: Key) -> Array:
        """The objects in this state, as [layer, x, y]."""
        restore(self.record, np.array(key, np.int64), 0)
        return self._slots["object"].reshape(self.record["layer_count"], -1, self.record["stride"])[:, :, :-1].copy()


def as_searched(key: Key) -> Key:
    """To a search, all won states are one."""
    return (layout.WON, *[0] * (len(key) - 1)) if key[0] & layout.WON else key


@lru_cache(maxsize=64)
def _tables_in_view(
    program: Program, present: int, is_whole: bool, has_dice: bool, forbidden: frozenset[int]
) -> _InView:
    view = whole_view(program, present) if is_whole else playing_view(program, present, forbidden)
    tables = tables_of(program)
    arrays = tables.arrays | {name: tables.arrays[name].copy() for name in ("rules", "marks", "layers")}
    rules = arrays["rules"]
    if forbidden:
        rules["is_forbidden"] = np.isin(rules["line"], list(forbidden))
    _add_codes(arrays, program, view, present)
    _keep_only_rules(arrays, tables, view.rules)
    has_dice = has_dice and any(_rolls(program, number) for number in view.rules)
    arrays["dice"] = _dice() if has_dice else np.empty(0)
    commands = np.bitwise_or.reduce(rules["commands"][view.rules])
    keeps_checkpoint = bool(commands & layout.CHECKPOINT and (commands & layout.RESTART or is_whole))
    numbers = {"has_dice": has_dice, "hides_changes": view.hides_changes, "keeps_checkpoint": keeps_checkpoint}
    is_replaceable = bit_rows([view.replaceable], len(view.stand_ins))[0]
    return _InView(arrays, tables.numbers | numbers, is_replaceable, set(rules["line"][view.rules].tolist()))


def _add_codes(arrays: dict[str, Array], program: Program, view: View, present: int) -> None:
    """Give each object its stand-in, and number for a key the stand-ins that each layer's slots can change between."""
    marks, coded = arrays["marks"], list[int]()
    marks["stand_in"][: len(view.stand_ins)] = view.stand_ins
    for layer, mask in zip(arrays["layers"], program.objects.layers, strict=True):
        choices = sorted({view.stand_ins[number] for number in numbers_in(mask & view.changing)})
        marks["code"][choices] = range(len(choices))
        layer["bits"], layer["first_code"] = max(len(choices) - 1, 0).bit_length(), len(coded)
        coded += choices
        there = {view.stand_ins[number] for number in numbers_in(mask & (present | view.changing))}
        layer["is_ignored"] = len(there) == 1
    arrays["coded"] = np.array(coded, np.int32)


def _keep_only_rules(arrays: dict[str, Array], tables: Tables, kept: Sequence[int]) -> None:
    """No other rule ever wakes, and the planes that only those read are not kept up."""
    marks, is_run = arrays["marks"], np.zeros(len(arrays["rules"]) + 1, bool)
    is_run[[*kept, ALWAYS]] = True
    arrays["awake"] = as_words(is_run[None, :-1])
    wakes = arrays["wakes"] = (arrays["wakes"] & arrays["awake"]).reshape(len(marks), -1)
    np.bitwise_or.at(wakes, marks["stand_in"], wakes.copy())
    is_read = np.zeros(tables.plane_count, bool)
    is_read[tables.reads[is_run[tables.reads[:, 0]], 1]] = True
    is_listed = is_read[arrays["mark_planes"]]
    places = np.concatenate([[0], is_listed.cumsum()])
    marks["first_plane"], marks["end_plane"] = places[marks["first_plane"]], places[marks["end_plane"]]
    arrays["mark_planes"] = arrays["mark_planes"][is_listed]


def _rolls(program: Program, number: int) -> bool:
    rule = program.rules[number]
    return rule.is_random or any(edit.puts.bit_count() > 1 or edit.starts == RANDOM_MOTION for edit in rule.edits)


@cache
def _dice() -> Array:
    return np.random.default_rng(0).random(layout.DICE)


def _dimensions(program: Program, shape: Sequence[int], key_bits: int) -> tuple[dict[str, int], dict[str, int]]:
    """The board's sizes, and the length of each of its arrays."""
    layers, width, height = shape
    tables, stride = tables_of(program), height + 1
    cells, span, pitch = width * stride, (width * stride + 63) // 64, ((width + 1) * stride + 63) // 64
    plain_matches = tables.most_brackets * cells
    max_matches = min(plain_matches * (1 + max(width, height) ** tables.most_gaps), plain_matches + _MAX_MATCHES)
    margin, half = tables.longest_run * stride // 64 + 2, key_bits // 48 + 2  # No slot lies across two words.
    sizes = {"width": width, "height": height, "stride": stride, "cells": cells, "span": span, "pitch": pitch}
    rule_words = tables.numbers["rule_words"]
    lengths = {
        "margin": margin,
        "planes": tables.plane_count * pitch + margin,
        "counts": tables.plane_count,
        "waiting": tables.plane_count * rule_words,
        "blocked": rule_words,
        "slots": layers * cells,
        "key_slots": 64 * half,
        "key": 2 * half,
        "key_before": half,
        "key_seen": 2 * half,
        "matches": RUNS * (max_matches + plain_matches),
        "anchors": (RUNS - 1) * span,
        "sorting": span,
        "players": span,
        "marked": layers * cells if tables.numbers["has_rigid"] else 0,
    }
    return sizes | {"max_matches": max_matches}, lengths
