"""Kernels that apply rules: one, a group, and the blocks of groups before or after movement.

A rule that finds nothing to do falls asleep, and is passed over until a change to the level wakes it.
"""

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.puzzlescript import layout
from levelscope.lenses.puzzle.games.puzzlescript.matching import RUNS, empty_gate, find_matches, holds, step_of
from levelscope.lenses.puzzle.games.puzzlescript.rules import ANY_MOTION, RANDOM_MOTION
from levelscope.lenses.puzzle.games.puzzlescript.slots import is_in, put, set_motion, slot_at
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

MAX_PASSES = 200  # Over a group, or a loop. PuzzleScript goes on to the next rule after as many.
_IDLE, _CHANGED, _ROLLED = 0, 1, 2


@scalar_kernel
def apply_blocks(board: Record, first: int, end: int) -> None:
    has_changed, loops = False, 0
    for number in range(first, end):
        block = layout.blocks_of(board)[number]
        while True:
            rule = _next_awake(board, block.first_rule, block.end_rule)
            while rule < block.end_rule and board.work_left >= 0:
                board.last_line = layout.rules_of(board)[rule].line
                has_changed |= _apply_group(board, rule)
                rule = _next_awake(board, layout.rules_of(board)[rule].end_group, block.end_rule)
            if not (block.loop_line and has_changed):
                break
            has_changed, loops = False, loops + 1
            if loops > MAX_PASSES:
                board.endless_rule = block.loop_line
                return


@inline_kernel
def _next_awake(board: Record, rule: int, end: int) -> int:
    """The first rule from this one that may match. Those on the way that need an empty plane now wait for it."""
    awake, blocked = layout.awake_of(board), layout.blocked_of(board)
    while rule < end:
        bits = (awake[rule >> 6] & ~blocked[rule >> 6]) >> (rule & 63)
        if not bits:
            rule = (rule | 63) + 1
            continue
        rule += trailing_zeros(bits)
        gate = empty_gate(board, layout.rules_of(board)[rule]) if rule < end else layout.INSIDE
        if gate == layout.INSIDE:
            break
        blocked[rule >> 6] |= 1 << (rule & 63)
        layout.waiting_of(board)[gate * board.rule_words + (rule >> 6)] |= 1 << (rule & 63)
    return rule


@inline_kernel
def _apply_group(board: Record, number: int) -> bool:
    """`number` is the group's first rule that is awake. Returns whether anything changed."""
    rule = layout.rules_of(board)[number]
    if board.banned >> rule.rigid_group & 1:
        return False
    if rule.is_random:
        return _apply_at_random(board, number)
    for passes in range(MAX_PASSES):
        has_changed = False
        while number < rule.end_group:
            has_changed |= _apply_rule(board, number)
            number = _next_awake(board, number + 1, rule.end_group)
        if not has_changed or board.work_left < 0:
            return passes > 0
        number = _next_awake(board, rule.group, rule.end_group)
    board.endless_rule = rule.line
    return True


@inline_kernel
def _apply_rule(board: Record, number: int) -> bool:
    """Matches are listed first, and each is tried again when its turn comes."""
    rule, result = layout.rules_of(board)[number], _IDLE
    is_matched = find_matches(board, rule)
    if is_matched:
        while rule.has_edits:
            if not result & _CHANGED or _still_holds(board, rule):
                result |= _edit(board, rule)
            board.work_left -= 1
            if board.work_left < 0 or not _next_combination(board, rule):
                break
        _fire(board, rule, result)
    if not is_matched or not (result or rule.commands or rule.is_rigid):
        layout.awake_of(board)[number >> 6] &= ~(1 << (number & 63))
    return bool(result & _CHANGED)


@inline_kernel
def _next_combination(board: Record, rule: Record) -> bool:
    for number in range(rule.first_bracket, rule.end_bracket):
        bracket = layout.brackets_of(board)[number]
        bracket.match += 1
        if bracket.match < bracket.end_match:
            return True
        bracket.match = bracket.first_match
    return False


@inline_kernel
def _still_holds(board: Record, rule: Record) -> bool:
    step = step_of(board, rule.direction)
    for number in range(rule.first_bracket, rule.end_bracket):
        bracket = layout.brackets_of(board)[number]
        for run in range(bracket.first_run, bracket.end_run):
            anchor = layout.matches_of(board)[RUNS * bracket.match + run - bracket.first_run]
            if not holds(board, layout.runs_of(board)[run], step, anchor):
                return False
    return True


@inline_kernel
def _fire(board: Record, rule: Record, result: int) -> None:
    """Note a rule that matched. A cancel overrides all other commands, and a restart all but a cancel."""
    if result & _CHANGED or rule.commands:
        rule.has_fired = True
        if rule.is_forbidden and (result & _CHANGED or rule.commands & ~layout.SHOW):
            board.commands |= layout.FORBIDDEN
        if rule.commands & layout.AGAIN:
            board.again_line = rule.line
        if board.commands & layout.CANCEL or (board.commands & layout.RESTART and not rule.commands & layout.CANCEL):
            return
        if rule.commands & (layout.CANCEL | layout.RESTART):
            board.commands &= layout.FORBIDDEN | layout.UNDECIDED
        board.commands |= rule.commands


@scalar_kernel
def _edit(board: Record, rule: Record) -> int:
    """Make the rule's edits at the match that each bracket is set to."""
    result, step = _IDLE, step_of(board, rule.direction)
    for number in range(rule.first_bracket, rule.end_bracket):
        bracket = layout.brackets_of(board)[number]
        for index in range(bracket.first_run, bracket.end_run):
            run, anchor = (
                layout.runs_of(board)[index],
                layout.matches_of(board)[RUNS * bracket.match + index - bracket.first_run],
            )
            spawned = -1  # The slot that has just had an object chosen for it, which no other edit then clears.
            for edit_number in range(run.first_edit, run.end_edit):
                edit = layout.edits_of(board)[edit_number]
                cell, layer, choice = anchor + edit.offset * step, int(edit.layer), int(edit.first_choice)
                is_put = edit.end_choice > choice and layer * board.cells + cell != spawned
                if edit.end_choice - choice > 1:
                    choice = _choose_object(board, edit, rule.line)
                    layer, is_put = layout.marks_of(board)[layout.choices_of(board)[choice]].layer, True
                    spawned = layer * board.cells + cell
                    result |= _ROLLED
                if is_put and is_in(board, edit.condition, cell):
                    result |= put(board, layer, cell, layout.marks_of(board)[layout.choices_of(board)[choice]].stand_in)
                if edit.stops and not layout.layers_of(board)[layer].is_ignored:
                    result |= _edit_motion(board, rule, edit, layer, cell)
    return result


@inline_kernel
def _edit_motion(board: Record, rule: Record, edit: Record, layer: int, cell: int) -> int:
    slot, starts, result = slot_at(board, layer, cell), int(edit.starts), _IDLE
    if starts == RANDOM_MOTION:
        starts, result = 1 << _roll(board, 4, rule.line), _ROLLED
    if rule.is_rigid and edit.stops == ANY_MOTION and not slot.rigid_group:
        slot.rigid_group = rule.rigid_group
        layout.marked_of(board)[board.marked_count] = layer * board.cells + cell
        board.marked_count += 1
        result |= _CHANGED
    return result | set_motion(board, layer, cell, slot.motion & ~int(edit.stops) | starts)


@inline_kernel
def _roll(board: Record, count: int, line: int) -> int:
    """One of `count` numbers. A board with no dice takes the first, and notes that the move is left to chance."""
    if board.has_dice:
        board.rolled += 1
        return int(layout.dice_of(board)[(board.rolled - 1) % layout.DICE] * count)
    if count > 1:
        board.commands |= layout.UNDECIDED
        board.undecided = max(board.undecided, layout.CHANCE | line)
    return 0


@inline_kernel
def _choose_object(board: Record, edit: Record, line: int) -> int:
    """There is nothing to choose between objects that have one stand-in, or that are all on ignored layers."""
    marks, choices, layers = layout.marks_of(board), layout.choices_of(board), layout.layers_of(board)
    first = marks[choices[edit.first_choice]]
    for choice in range(edit.first_choice + 1, edit.end_choice):
        other = marks[choices[choice]]
        if other.stand_in != first.stand_in and not (layers[first.layer].is_ignored & layers[other.layer].is_ignored):
            return int(edit.first_choice) + _roll(board, edit.end_choice - edit.first_choice, line)
    return int(edit.first_choice)


@scalar_kernel
def _apply_at_random(board: Record, first: int) -> bool:
    """Apply one match of one of the group's rules."""
    rules, total, chosen = layout.rules_of(board), 0, -1
    for _ in range(2):  # First to count the matches, and then to find the chosen one.
        number = _next_awake(board, first, rules[first].end_group)
        while number < rules[first].end_group:
            rule, count = rules[number], 0
            if find_matches(board, rule):
                count = 1
                for index in range(rule.first_bracket, rule.end_bracket):
                    bracket = layout.brackets_of(board)[index]
                    size = bracket.end_match - bracket.first_match
                    bracket.match += max(chosen, 0) // count % size
                    count = min(count * size, 1 << 40)
            if 0 <= chosen < count:
                result = _edit(board, rule)
                _fire(board, rule, result)
                return bool(result & _CHANGED)
            total, chosen = total + count, chosen - count
            number = _next_awake(board, number + 1, rule.end_group)
        if not total:
            break
        chosen = _roll(board, total, rules[first].line)
    return False
