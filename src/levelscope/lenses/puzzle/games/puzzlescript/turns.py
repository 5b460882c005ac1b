"""Kernels that play: a turn is rules, movement and late rules, and a move is a turn and all that `again` adds."""

from levelscope.lenses.puzzle.engine.expanding import GUIDING, searchable
from levelscope.lenses.puzzle.engine.keys import Record, copy_words, same_key
from levelscope.lenses.puzzle.games.puzzlescript import layout
from levelscope.lenses.puzzle.games.puzzlescript.applying import apply_blocks
from levelscope.lenses.puzzle.games.puzzlescript.matching import step_of
from levelscope.lenses.puzzle.games.puzzlescript.rules import ACTION, DOWN, LEFT, RIGHT, UP
from levelscope.lenses.puzzle.games.puzzlescript.slots import is_in, put, restore, set_motion, slot_at
from levelscope.lenses.puzzle.games.puzzlescript.winning import distance_to_win, is_won, selected
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import call_at, trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

INPUTS = (DOWN, UP, LEFT, RIGHT, ACTION)  # In the order that breaks ties.
NO_INPUT, START = 0, -1
LOST, PLAYING, FINISHED = range(3)

_WORK_PER_MOVE = 100_000_000  # In matches tried and words scanned, which is a second or two.
_WORK_PER_TURN = 100


@scalar_kernel
def add_puzzlescript_children(board: Record, key: Array, is_start: bool, rows: Array, count: int) -> int:
    for move in range(0 if key[0] & layout.WON else board.move_count):
        if board.undecided & layout.UNSETTLED:  # Each further move might take as long, and the answer is lost already.
            break
        result, row = call_at(board.play_address, (board, key, INPUTS[move])), rows[count]
        if result == FINISHED:
            for word in range(board.words):
                row[word] = 0
            row[0], row[-1] = layout.WON, 0
            count += 1
        elif result == PLAYING and not same_key(layout.key_of(board), key, board.words):
            copy_words(layout.key_of(board), row, board.words)
            row[-1] = 1 + distance_to_win(board) if board.purpose == GUIDING else 1
            count += 1
    return count


@scalar_kernel
def play(board: Record, key: Array, motion: int) -> int:
    """Make a move from this state, and leave the board in the next. A move whose result is unknown counts as lost."""
    state, half = layout.key_of(board), board.half
    restore(board, key, 0)
    for word in range(half, board.words):
        state[word] = key[word]
    board.work_left, turns, rolled = _WORK_PER_MOVE, 0, 0
    while True:
        commands = layout.RESTART if motion == START else turn(board, motion)
        is_idle = turns > 0 and not commands & (layout.CHANGED | layout.WIN | layout.RESTART)
        if commands & layout.RESTART and not commands & layout.CANCEL:
            restore(board, state, half)
            commands &= layout.FORBIDDEN | layout.UNDECIDED
            commands |= turn(board, NO_INPUT) & ~(layout.WIN | layout.CANCEL) if board.runs_at_start else 0
        if commands & (layout.FORBIDDEN | layout.UNDECIDED):
            return LOST
        if commands & layout.CANCEL:
            return PLAYING
        if motion != START and not is_idle and (commands & layout.WIN or is_won(board)):
            return FINISHED
        if commands & layout.CHECKPOINT and board.keeps_checkpoint:
            for word in range(half):
                state[half + word] = state[word]
        if not commands & layout.AGAIN:
            return PLAYING
        if not commands & layout.CHANGED:
            if board.hides_changes and motion != NO_INPUT and _take_back(board, turn(board, NO_INPUT)):
                board.undecided = (
                    layout.HIDDEN_CHANGE
                )  # PuzzleScript goes again if anything changed, even a decoration.
                return LOST
            return PLAYING
        if board.has_dice and not _take_back(board, turn(board, NO_INPUT)):
            return PLAYING  # PuzzleScript looks a turn ahead, and that rolls the dice too.
        if turns and rolled == board.rolled and same_key(state, layout.key_seen_of(board), board.words):
            board.endless_again = board.again_line
            return LOST
        turns, motion = turns + 1, NO_INPUT
        if not turns & (turns - 1):  # Brent's way to find a cycle.
            copy_words(state, layout.key_seen_of(board), board.words)
            rolled = board.rolled


@inline_kernel
def _take_back(board: Record, commands: int) -> bool:
    """Undo the turn that gave these commands. Returns whether it did anything."""
    restore(board, layout.key_before_of(board), 0)
    return bool(commands & (layout.CHANGED | layout.WIN | layout.RESTART | layout.UNDECIDED))


@scalar_kernel
def turn(board: Record, motion: int) -> int:
    """Returns its commands. A cancelled turn is taken back."""
    before, undecided = layout.key_before_of(board), 0
    copy_words(layout.key_of(board), before, board.half)
    board.banned = 0
    board.work_left -= _WORK_PER_TURN
    while True:
        board.commands = undecided
        has_player = _steer_players(board, motion)
        apply_blocks(board, 0, board.first_late_block)
        if not _move_all(board):
            break
        undecided = board.commands & layout.UNDECIDED
        restore(board, before, 0)
    if board.has_dice or not board.commands & layout.CANCEL:
        apply_blocks(board, board.first_late_block, board.block_count)
        if board.has_dice:  # Only randomdir can start a motion this late.
            _stop_all(board)
    if board.work_left < 0:
        board.undecided = max(board.undecided, layout.UNSETTLED | board.last_line)
        board.commands |= layout.UNDECIDED
    if board.commands & layout.CANCEL or (board.needs_movement and has_player and not _has_player_left(board)):
        restore(board, before, 0)
        return int(layout.CANCEL | board.commands & layout.UNDECIDED)
    return int(board.commands | (0 if same_key(layout.key_of(board), before, board.half) else layout.CHANGED))


@inline_kernel
def _steer_players(board: Record, motion: int) -> bool:
    """Give each player the motion, and note their cells. Returns whether there are any."""
    selector, found = layout.selectors_of(board)[0], 0
    for word in range(board.span if motion else 0):
        cells = layout.players_of(board)[word] = selected(board, selector, word, selector.needs_all)
        found |= cells
        for index in range(selector.first_part, selector.end_part if cells else 0):
            part = layout.parts_of(board)[index]
            steered = cells & layout.planes_of(board)[part.plane * board.pitch + word]
            while steered:
                set_motion(board, part.layer, 64 * word + trailing_zeros(steered), motion)
                steered &= steered - 1
    return found != 0


@inline_kernel
def _has_player_left(board: Record) -> bool:
    left = 0
    for word in range(board.span):
        left |= layout.players_of(board)[word] & ~selected(board, layout.selectors_of(board)[0], word, False)
    return left != 0


@inline_kernel
def _move_all(board: Record) -> bool:
    """Move what can move, and stop the rest. Returns whether a rigid group is newly banned, so the turn starts over."""
    is_stuck = False
    for index in range(board.moving_count):
        layer = layout.moving_layers_of(board)[index]
        plane = layout.layers_of(board)[layer].motion_plane
        while layout.counts_of(board)[plane] and _move_layer(board, layer, plane):
            pass
        is_stuck |= layout.counts_of(board)[plane] != 0
    banned = board.banned
    if board.marked_count:
        _ban_stuck_groups(board)
    if is_stuck:
        _stop_all(board)
    return bool(board.banned != banned)


@inline_kernel
def _move_layer(board: Record, layer: int, plane: int) -> bool:
    empty, has_moved = layout.layers_of(board)[layer].empty, False
    for word in range(board.span):
        cells = layout.planes_of(board)[plane * board.pitch + word]
        while cells:
            cell = 64 * word + trailing_zeros(cells)
            cells &= cells - 1
            slot = slot_at(board, layer, cell)
            if slot.motion != ACTION:
                target = cell + step_of(board, slot.motion)
                if not is_in(board, layout.INSIDE, target) or slot_at(board, layer, target).object != empty:
                    continue
                put(board, layer, target, slot.object)
                put(board, layer, cell, empty)
            set_motion(board, layer, cell, 0)
            has_moved = True
    return has_moved


@scalar_kernel
def _ban_stuck_groups(board: Record) -> None:
    """In each cell, the lowest layer that a rigid rule could not move gets that rule's group banned."""
    slots, marked = layout.slots_of(board), layout.marked_of(board)
    for index in range(board.marked_count):
        for place in range(marked[index] % board.cells, marked[index] + 1, board.cells):
            if slots[place].motion and slots[place].rigid_group:
                board.banned |= 1 << slots[place].rigid_group
                break
    for index in range(board.marked_count):
        slots[marked[index]].rigid_group = 0
    board.marked_count = 0


@scalar_kernel
def _stop_all(board: Record) -> None:
    for index in range(board.moving_count):
        layer = layout.moving_layers_of(board)[index]
        plane = layout.layers_of(board)[layer].motion_plane
        for word in range(board.span if layout.counts_of(board)[plane] else 0):
            cells = layout.planes_of(board)[plane * board.pitch + word]
            while cells:
                set_motion(board, layer, 64 * word + trailing_zeros(cells), 0)
                cells &= cells - 1


BOARD = searchable(layout.FIELDS, layout.MAX_KEY_WORDS, add_puzzlescript_children)
