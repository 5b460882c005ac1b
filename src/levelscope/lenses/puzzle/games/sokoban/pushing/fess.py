"""The search in feature space of Shoham and Schaeffer, "The FESS Algorithm" (IEEE CoG 2020).

Positions are filed in cells by how many boxes are packed and how many zones the floor is cut into, and the cells take
turns. Each tries its lightest move. A move weighs what the moves before it do, plus one unless an advisor picks it as
the best for some feature. The same search, run backward from the goals, finds the order in which to pack.
"""

from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.sokoban.pushing.deadlocks import (
    fill,
    freezes,
    gather_corral,
    is_dead_corral,
    shuts_off_goals,
)
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import (
    ANYWHERE,
    CELLS,
    START,
    clear_zones,
    find_cuts,
    find_stances,
    flood,
    parts_around,
    room_of,
    signed,
)
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

PAUSED, FOUND, EXHAUSTED, OUT_OF_ROOM = range(4)
# What counts as packed: a step of the plan, or a box on a goal. Backward, one that is gone, or on a starting cell.
IN_ORDER, ANY_ORDER, UNPACKING, RETURNING = range(4)
MOST_STEPS = 511
_ZONES, _STRAYS = 16, 4  # Larger counts share a cell.
FEATURE_CELLS = (MOST_STEPS + 1) * _ZONES * _STRAYS
_ADVISORS = 6

# A move is one number, so that the least is the best: whether it is unadvised, its score, its box and its stance.
_STANCE_BITS, _MOVE_BITS, _SCORE_BITS = 15, 24, 38
MOST_BOXES = 1 << (_MOVE_BITS - _STANCE_BITS - 1)
LEFT_SHIFT = 29  # In a score, of what is left to pack.
_UNADVISED = 1 << (_MOVE_BITS + _SCORE_BITS)

NODE = np.dtype(
    [
        ("hash", "i8"),
        ("priority", "i8"),  # Of its best move that is not yet tried.
        ("first_move", "i8"),
        ("end_move", "i8"),
        ("best_score", "i8"),  # Of any position on the way to it.
        *((name, "i4") for name in ("parent", "box", "stance", "player", "weight", "cell", "heap_left", "heap_right")),
    ]
)
PROGRESS = np.dtype(
    [
        *((name, "i8") for name in ("mode", "inherits_cell", "nodes", "moves", "cells", "turn", "best", "best_score")),
        ("advice", "i8", _ADVISORS),
        ("heaps", "i4", FEATURE_CELLS),  # The root of each cell's heap of nodes, or 0.
        ("is_listed", "u1", FEATURE_CELLS),
        ("listed", "i4", FEATURE_CELLS),
        ("step_with", "i2", CELLS),  # The step of the plan that a box on this cell would complete.
        ("own_zone", "u1", CELLS),
    ]
)


class Plan(NamedTuple):
    """Each step is a set of cells that have boxes. The first is empty, and the last is the goals."""

    steps: Array  # [step, box], with 0 for none
    distances: Array  # [step, cell]: the pushes to the next step's new cell; -1 if there is no way, and 0 in the step.
    blocks: Array  # [cell, cell]: whether a box on the first keeps one on the second from the goals.
    is_sink: Array  # While unpacking, a box that gets to such a cell is gone.


class Tree(NamedTuple):
    """Node 0 stands for none, and node 1 is the start."""

    nodes: Array
    boxes: Array  # [node, box], with 0 for one that is gone
    moves: Array
    table: Array  # Of nodes, by their hashes.


@scalar_kernel
def search(floor: Record, scratch: Record, progress: Record, plan: Plan, tree: Tree, budget: int) -> int:
    """Try about so many moves. When it gives FOUND, `best` is the winning node."""
    nodes, most_moves = tree.nodes, 4 * floor.count * tree.boxes.shape[1]
    idle = 0
    while budget > 0:
        if progress.nodes + 1 >= len(nodes) or progress.moves + most_moves > len(tree.moves):
            return OUT_OF_ROOM
        if progress.nodes > 1:
            progress.turn = (progress.turn + 1) % max(progress.cells, 1)
            cell = progress.listed[progress.turn]
            if not progress.heaps[cell]:
                idle += 1
                if idle > progress.cells:
                    return EXHAUSTED
                continue
            _make_lightest_move(floor, progress, plan, tree, cell)
        idle, budget = 0, budget - 1
        if _admit(floor, scratch, progress, plan, tree):
            return FOUND
    return PAUSED


@inline_kernel
def _make_lightest_move(floor: Record, progress: Record, plan: Plan, tree: Tree, cell: int) -> None:
    """Its result is put after the last node."""
    nodes, number = tree.nodes, signed(progress.heaps[cell])
    parent, child = nodes[number], nodes[progress.nodes]
    progress.heaps[cell] = _merged(nodes, signed(parent.heap_left), signed(parent.heap_right))
    move = tree.moves[parent.first_move]
    parent.first_move += 1
    _file(progress, tree, number)
    child.parent, child.weight = number, parent.weight + (1 if move & _UNADVISED else 0)
    child.stance, child.box = move & ((1 << _STANCE_BITS) - 1), (move & ((1 << _MOVE_BITS) - 1)) >> _STANCE_BITS
    target = child.stance >> 2
    child.player = floor.beside[target, child.stance & 3]
    for index in range(tree.boxes.shape[1]):
        tree.boxes[progress.nodes, index] = tree.boxes[number, index]
    tree.boxes[progress.nodes, child.box] = 0 if plan.is_sink[target] else target


@scalar_kernel
def _file(progress: Record, tree: Tree, number: int) -> None:
    """Bring the node's best move to the front, and put the node in its cell's heap, if it has a move left."""
    node, moves = tree.nodes[number], tree.moves
    if node.first_move == node.end_move:
        return
    best = node.first_move
    for index in range(node.first_move, node.end_move):
        best = index if moves[index] < moves[best] else best
    moves[best], moves[node.first_move] = moves[node.first_move], moves[best]
    node.priority = (signed(node.weight) << _SCORE_BITS) + (moves[node.first_move] >> _MOVE_BITS)
    node.heap_left = node.heap_right = 0
    progress.heaps[node.cell] = _merged(tree.nodes, signed(progress.heaps[node.cell]), number)
    if not progress.is_listed[node.cell]:
        progress.is_listed[node.cell], progress.listed[progress.cells] = 1, node.cell
        progress.cells += 1


@scalar_kernel
def _merged(nodes: Array, one: int, other: int) -> int:
    """Of two skew heaps."""
    last = nodes[0].heap_left = 0
    while one and other:
        if nodes[other].priority < nodes[one].priority:
            one, other = other, one
        nodes[last].heap_left, last = one, one
        one, nodes[last].heap_right = signed(nodes[last].heap_right), nodes[last].heap_left
    nodes[last].heap_left = one or other
    return signed(nodes[0].heap_left)


@scalar_kernel
def _admit(floor: Record, scratch: Record, progress: Record, plan: Plan, tree: Tree) -> bool:
    """Keep the position after the last node if it is new, and list its moves if it is alive. Says whether it wins."""
    number = progress.nodes
    node, boxes = tree.nodes[number], tree.boxes[number]
    fill(floor, boxes, 1)
    clear_zones(floor)
    node.hash, is_won = 0, True
    if node.player != ANYWHERE:
        node.hash = 3 * floor.code[flood(floor, signed(node.player), 1)]
    for index in range(len(boxes)):
        node.hash ^= floor.code[boxes[index]]
        is_won &= _is_home(floor, progress, plan, boxes[index])
    is_won &= progress.mode != RETURNING or floor.zone[START] == 1
    if enter(tree, number):
        progress.nodes += 1
        zones = 0 if node.player == ANYWHERE else 1
        for cell in range(floor.count):
            if not floor.is_filled[cell] and not floor.zone[cell]:
                zones += 1
                flood(floor, cell, zones + 1)
            progress.own_zone[cell] = floor.zone[cell] == 1 or (node.player == ANYWHERE and not floor.is_filled[cell])
        if is_won:
            progress.best = number
        elif progress.mode >= UNPACKING or not _is_dead(floor, scratch, progress, node, boxes):
            _list_moves(floor, scratch, progress, plan, tree, zones)
    fill(floor, boxes, 0)
    return bool(is_won)


@inline_kernel
def _is_home(floor: Record, progress: Record, plan: Plan, box: int) -> bool:
    if progress.mode == UNPACKING:
        return box == 0
    return bool(plan.distances[0, box] == 0 if progress.mode == RETURNING else floor.is_goal[box] != 0)


@scalar_kernel
def enter(tree: Tree, number: int) -> bool:
    """Put a node in the table, unless its position is there already."""
    key, mask = tree.nodes[number].hash, len(tree.table) - 1
    slot = key & mask
    while tree.table[slot]:
        if tree.nodes[tree.table[slot]].hash == key:
            return False
        slot = (slot + 1) & mask
    tree.table[slot] = number
    return True


@inline_kernel
def _is_dead(floor: Record, scratch: Record, progress: Record, node: Record, boxes: Array) -> bool:
    """Only what the last move can have caused is looked for."""
    moved, player, is_dead = node.stance >> 2, signed(node.player), False
    for attempt in range(8):
        seed = signed(floor.beside[moved, attempt & 3])
        if attempt > 3 and seed and floor.is_filled[seed]:
            seed = _corral_beside(floor, progress, seed)
        if is_dead or floor.is_filled[seed] or progress.own_zone[seed]:
            continue
        clear_zones(floor)
        flood(floor, player, 1)
        flood(floor, seed, 2)
        count = gather_corral(floor, scratch, seed, attempt >> 2)
        if count:
            fill(floor, boxes, 0)
            is_dead = is_dead_corral(floor, scratch, count, player)
            fill(floor, boxes, 1)
    if not is_dead and floor.is_goal[moved]:
        fill(floor, boxes, 0)
        is_dead = shuts_off_goals(floor, scratch, boxes)
        fill(floor, boxes, 1)
    return is_dead


@inline_kernel
def _corral_beside(floor: Record, progress: Record, box: int) -> int:
    for direction in range(4):
        cell = signed(floor.beside[box, direction])
        if not floor.is_filled[cell] and not progress.own_zone[cell]:
            return cell
    return 0


@scalar_kernel
def _step_reached(floor: Record, progress: Record, plan: Plan) -> int:
    """The last step of the plan that is complete. Also fills in `step_with` for the later ones."""
    for cell in range(floor.count):
        progress.step_with[cell] = 0
    for step in range(len(plan.steps) - 1, 0, -1):
        missing = gap = 0
        for index in range(plan.steps.shape[1]):
            if not floor.is_filled[plan.steps[step, index]]:
                missing, gap = missing + 1, signed(plan.steps[step, index])
                if missing > 1:
                    break
        if not missing:
            return step
        if missing == 1 and not progress.step_with[gap]:
            progress.step_with[gap] = step
    return 0


@scalar_kernel
def _measured(floor: Record, progress: Record, plan: Plan, boxes: Array, step: int) -> tuple[int, int, int]:
    """The steps or boxes that are left to pack, the boxes that stray from the plan, and the pushes to go."""
    left = strays = pushes = 0
    for index in range(len(boxes)):
        box = boxes[index]
        distance = plan.distances[step, box]
        pushes += max(distance, 0)
        left += 0 if _is_home(floor, progress, plan, box) else 1
        strays += 1 if distance < 0 and progress.mode < UNPACKING else 0
    return len(plan.steps) - 1 - step if progress.mode == IN_ORDER else left, strays, pushes


@inline_kernel
def _blockings(plan: Plan, boxes: Array, box: int, step: int) -> int:
    """How many other boxes this one keeps from the goals, or is kept by. A packed box is in nobody's way."""
    count = 0
    for index in range(len(boxes) if plan.distances[step, box] else 0):
        if plan.distances[step, boxes[index]]:
            count += plan.blocks[box, boxes[index]] + plan.blocks[boxes[index], box]
    return count


@inline_kernel
def _score(left: int, strays: int, zones: int, blockings: int, pushes: int) -> int:
    """The least is the best."""
    return (((left << 4 | min(strays, 15)) << 5 | min(zones, 31)) << 8 | min(blockings, 255)) << 12 | min(pushes, 4095)


@scalar_kernel
def _list_moves(floor: Record, scratch: Record, progress: Record, plan: Plan, tree: Tree, zones: int) -> None:
    number = progress.nodes - 1
    node, boxes, moves, advice = tree.nodes[number], tree.boxes[number], tree.moves, progress.advice
    player, pulls, is_in_order = (
        signed(node.player),
        1 if progress.mode >= UNPACKING else 0,
        progress.mode == IN_ORDER,
    )
    step = _step_reached(floor, progress, plan) if is_in_order else 0
    left, strays, pushes = _measured(floor, progress, plan, boxes, step)
    blockings = room = 0
    for index in range(len(boxes)):
        blockings += _blockings(plan, boxes, signed(boxes[index]), step)
    blockings //= 2
    for cell in range(floor.count):
        room += progress.own_zone[cell]
    _place(progress, tree, left, strays, zones, _score(left, strays, zones, blockings, pushes))
    node.first_move = progress.moves
    for advisor in range(_ADVISORS):
        advice[advisor] = -1
    for index in range(len(boxes)):
        box = signed(boxes[index])
        if not box or not _is_within_reach(floor, progress, box, pulls):
            continue
        floor.is_filled[box] = 0
        step_without = _step_reached(floor, progress, plan) if is_in_order else 0
        find_cuts(floor, player)
        other_zones, other_blockings = zones - parts_around(floor, box), blockings - _blockings(plan, boxes, box, step)
        is_removed = False
        for queued in range(find_stances(floor, boxes[index : index + 1], player, pulls)):
            stance = signed(floor.queue[queued])
            target = stance >> 2
            if not floor.steps[stance] or (is_removed and plan.is_sink[target]):
                continue
            floor.is_filled[target] = 1
            is_dead = not pulls and freezes(floor, scratch, target)
            floor.is_filled[target] = 0
            if is_dead:
                continue
            is_removed |= plan.is_sink[target] != 0
            boxes[index] = 0 if plan.is_sink[target] else target
            new_step = max(step_without, signed(progress.step_with[target]))
            new_left, new_strays, new_pushes = _measured(floor, progress, plan, boxes, new_step)
            new_zones = other_zones + (1 if plan.is_sink[target] else parts_around(floor, target))
            new_blockings = max(other_blockings + _blockings(plan, boxes, target, new_step), 0)
            if progress.mode == UNPACKING:
                new_pushes = 4095 - min(new_pushes, 4095)
            score = _score(new_left, new_strays, new_zones, new_blockings, new_pushes)
            move = moves[progress.moves] = _UNADVISED | score << _MOVE_BITS | index << _STANCE_BITS | stance
            is_harmless = new_left <= left and new_zones <= zones
            improves = (
                new_left < left,
                new_left < left and new_zones <= zones,
                new_left <= left and new_zones < zones,
                is_harmless and new_strays < strays,
                is_harmless and new_blockings < blockings,
                new_left <= left and room_of(floor, stance) > room + 1,
            )
            for advisor in range(_ADVISORS):
                if improves[advisor] and (advice[advisor] < 0 or move < moves[advice[advisor]]):
                    advice[advisor] = progress.moves
            progress.moves += 1
        boxes[index], floor.is_filled[box] = box, 1
    for advisor in range(_ADVISORS):
        if advice[advisor] >= 0:
            moves[advice[advisor]] &= ~_UNADVISED
    node.end_move = progress.moves
    _file(progress, tree, number)


@inline_kernel
def _is_within_reach(floor: Record, progress: Record, box: int, pulls: int) -> bool:
    for direction in range(4):
        stand = floor.beside[box, direction]
        needed = floor.beside[stand, direction] if pulls else floor.beside[box, direction ^ 1]
        if progress.own_zone[stand] and not floor.is_filled[needed] and (pulls or not floor.is_barred[needed]):
            return True
    return False


@inline_kernel
def _place(progress: Record, tree: Tree, left: int, strays: int, zones: int, score: int) -> None:
    """With `inherits_cell`, a position that is no better than one before it stays in that one's cell."""
    number = progress.nodes - 1
    node = tree.nodes[number]
    parent = tree.nodes[node.parent]
    node.cell = (left * _ZONES + min(zones, _ZONES - 1)) * _STRAYS + min(strays, _STRAYS - 1)
    node.best_score = score
    if progress.inherits_cell and node.parent and parent.best_score <= score:
        node.cell, node.best_score = parent.cell, parent.best_score
    if not progress.best or score < progress.best_score:
        progress.best, progress.best_score = number, score


@scalar_kernel
def enter_all(tree: Tree, count: int) -> None:
    for number in range(1, count):
        enter(tree, number)
