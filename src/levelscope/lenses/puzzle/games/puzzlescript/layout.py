"""What a board holds: a few numbers, and after them the game's tables and the level's arrays.

A level is held twice. Each layer of each cell is a slot, with its object and its motion. And each set of objects or
motions that a rule asks about is a plane, with a bit for each cell, so that a pattern is matched in 64 cells at once.
Cells are numbered down each column, and an unused cell follows each column, so that no pattern can wrap around.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from levelscope.lenses.puzzle.engine.appendix import appendix_fields
from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import array_reader

INSIDE = 0  # The plane of the level's own cells.
WON = 1  # This bit of a key's first word.

# Commands, and then what else a turn can report.
CANCEL, RESTART, WIN, AGAIN, CHECKPOINT, SHOW, CHANGED, FORBIDDEN, UNDECIDED = (1 << bit for bit in range(9))
COMMANDS = {"cancel": CANCEL, "restart": RESTART, "win": WIN, "again": AGAIN, "checkpoint": CHECKPOINT}

# Why a move's result is not known. A board's `undecided` is one of these, plus the line of a rule.
CHANCE, UNSETTLED, HIDDEN_CHANGE = (reason << 24 for reason in (1, 2, 3))
LINE = (1 << 24) - 1

DICE = 1 << 15


def _record(**fields: str) -> np.dtype[np.void]:
    return np.dtype([(name, kind) for kind, names in fields.items() for name in names.split()], align=True)


TABLES: dict[str, np.dtype[Any]] = {
    # Rules that follow one another, and are perhaps a loop.
    "blocks": _record(i4="first_rule end_rule loop_line"),
    # `gates` are the planes that a rule cannot match without. `rigid_group` counts from 1.
    "rules": _record(
        i4="first_bracket end_bracket first_gate end_gate group end_group line",
        i2="commands",
        i1="direction has_edits is_random is_rigid rigid_group is_forbidden has_fired",
    ),
    "gates": np.dtype("i4"),
    "brackets": _record(i4="first_run end_run first_match end_match match"),
    # Cells with no ellipsis between them. Offsets are from the anchor, which is the cell of the first term.
    "runs": _record(i4="first_term end_term first_edit end_edit length anchor"),
    "terms": _record(i4="plane", i2="offset negation"),
    # An edit puts one of its `choices`, if the cell is in the plane `condition`.
    "edits": _record(i4="condition first_choice end_choice", i2="offset layer", i1="stops starts"),
    "choices": np.dtype("i4"),
    # A mark is an object, or one motion on one layer. It lists the planes that it is in.
    "marks": _record(i4="first_plane end_plane layer stand_in code"),
    "mark_planes": np.dtype("i4"),
    # For each mark, the rules that might have work to do after it leaves a cell, and after it arrives, as bits.
    "wakes": np.dtype("i8"),
    "awake": np.dtype("i8"),
    # The player's selector is the first, and each win condition has two more.
    "selectors": _record(i4="first_part end_part needs_all quantifier"),
    "parts": _record(i4="plane layer"),
    "moving_layers": np.dtype("i4"),
    # `bits` is the width of a slot in a key, where an object is written as its code.
    "layers": _record(i4="empty first_motion motion_plane bits first_code is_ignored"),
    "coded": np.dtype("i4"),
    "dice": np.dtype("f8"),
}
ARRAYS: dict[str, np.dtype[Any]] = {
    "margin": np.dtype("i8"),  # Shifted reads may stray this far from the planes.
    "planes": np.dtype("i8"),
    "counts": np.dtype("i4"),  # Of the cells in each plane.
    "waiting": np.dtype("i8"),  # For each plane that is empty, the rules that have been found to need it, as bits.
    "blocked": np.dtype("i8"),  # All those rules.
    "slots": _record(i4="key_bit", i2="object", i1="motion rigid_group"),
    "key_slots": _record(i4="layer cell"),  # For each bit of a key.
    "key": np.dtype("i8"),  # The state, and then the state at the last checkpoint.
    "key_before": np.dtype("i8"),
    "key_seen": np.dtype("i8"),
    "matches": np.dtype("i4"),  # Three numbers each: the anchor of each run.
    "anchors": np.dtype("i8"),  # A plane for each run after an ellipsis, of where it matches.
    "sorting": np.dtype("i8"),
    "players": np.dtype("i8"),
    "marked": np.dtype("i4"),  # The slots with a rigid group.
}
_NUMBERS = (
    *("play_address", "half", "width", "height", "stride", "cells", "span", "pitch"),
    *("rule_words", "layer_count", "moving_count", "first_late_block", "block_count", "selector_count", "max_matches"),
    *("runs_at_start", "needs_movement", "has_rigid", "keeps_checkpoint", "hides_changes", "has_dice", "rolled"),
    *("commands", "banned", "marked_count", "work_left", "last_line", "again_line", "endless_again", "endless_rule"),
)
MAX_KEY_WORDS = 512  # For a search. Play has no limit.
FIELDS = np.dtype([*((name, "i8") for name in _NUMBERS), *appendix_fields(TABLES | ARRAYS)])


def _reader(name: str) -> Callable[[Record], Array]:
    return array_reader(f"{name}_at", (TABLES | ARRAYS)[name])


blocks_of, rules_of, gates_of, brackets_of, runs_of = map(_reader, ("blocks", "rules", "gates", "brackets", "runs"))
terms_of, edits_of, choices_of, marks_of = map(_reader, ("terms", "edits", "choices", "marks"))
mark_planes_of, wakes_of, awake_of, selectors_of = map(_reader, ("mark_planes", "wakes", "awake", "selectors"))
parts_of, moving_layers_of, layers_of, coded_of = map(_reader, ("parts", "moving_layers", "layers", "coded"))
dice_of, planes_of, counts_of, slots_of, key_slots_of = map(_reader, ("dice", "planes", "counts", "slots", "key_slots"))
key_of, key_before_of, key_seen_of, matches_of = map(_reader, ("key", "key_before", "key_seen", "matches"))
sorting_of, players_of, marked_of = map(_reader, ("sorting", "players", "marked"))
waiting_of, blocked_of, anchors_of = map(_reader, ("waiting", "blocked", "anchors"))
