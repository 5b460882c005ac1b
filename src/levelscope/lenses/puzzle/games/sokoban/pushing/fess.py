"""The search in feature space of Shoham and Schaeffer, "The FESS Algorithm" (IEEE CoG 2020).

Positions are filed in cells by their features, and the cells take turns. Each tries its lightest move, which weighs
what the moves before it do and its own weight. A position starts again at no weight if it lets the player somewhere
new. The same search, run backward from the goals, finds the order in which to pack.
"""

from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.sokoban.pushing.advisors import (
    MOVE_BITS,
    PUSH_BITS,
    RETURNING,
    SCORE_BITS,
    STANCE_BITS,
    UNPACKING,
    WEIGHT_SHIFT,
    Features,
    Plan,
    features_of,
    habit_of,
    is_home,
    list_moves,
    score_of,
)
from levelscope.lenses.puzzle.games.sokoban.pushing.corrals import has_newer_pattern, makes_dead_corral
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import ANYWHERE, START, fill, flood, position_hash, signed
from levelscope.lenses.puzzle.games.sokoban.pushing.freezing import shuts_off_goals
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

PAUSED, FOUND, EXHAUSTED, OUT_OF_ROOM = range(4)
_WORK_OF_NEW = 8  # A new position takes this many times the work of one that is known.
_FEATURE_CELLS, _SIGHTINGS = 1 << 13, 1 << 16  # Both are hashed, and a clash does no harm.

NODE = np.dtype(
    [
        ("hash", "i8"),
        ("priority", "i8"),  # Of its best move that is not yet tried.
        ("first_move", "i8"),
        ("end_move", "i8"),
        *((name, "i4") for name in ("parent", "box", "stance", "player", "weight", "cell", "heap_left", "heap_right")),
        ("patterns", "i8"),  # How many of the dead patterns it is known to be free of.
    ]
)
PROGRESS = np.dtype(
    [
        *((name, "i8") for name in ("nodes", "moves", "cells", "turn", "next_cell", "best", "best_score")),
        ("heaps", "i4", _FEATURE_CELLS),  # The root of each cell's heap of nodes, or 0.
        ("cell_scores", "i8", _FEATURE_CELLS),  # The best of each, without its pushes.
        ("listed", "i4", _FEATURE_CELLS),
        ("is_listed", "u1", _FEATURE_CELLS),
        ("was_reached", "u1", _SIGHTINGS),  # By the player, for each cell of the floor and amount left to pack.
    ]
)


class Tree(NamedTuple):
    """Node 0 stands for none, and node 1 is the start."""

    nodes: Array
    boxes: Array  # [node, box], with 0 for one that is gone
    moves: Array
    table: Array  # Of nodes, by their hashes.


@scalar_kernel
def search(
    floor: Record, corrals: Record, advice: Record, progress: Record, plan: Plan, tree: Tree, budget: int
) -> int:
    """Go on for about so many new positions. When it gives FOUND, `best` is the winning node."""
    nodes, most_moves = tree.nodes, 4 * floor.count * tree.boxes.shape[1]
    idle, work = 0, budget * _WORK_OF_NEW
    while work > 0:
        if progress.nodes + 1 >= len(nodes) or progress.moves + most_moves > len(tree.moves):
            return OUT_OF_ROOM
        if progress.nodes > 1:
            if progress.next_cell < 0:
                progress.turn = (progress.turn + 1) % max(progress.cells, 1)
                progress.next_cell = progress.listed[progress.turn]
            parent = _take_lightest(floor, corrals, advice, progress, tree)
            if not parent:
                idle += 1
                if idle > progress.cells + 1:
                    return EXHAUSTED
                continue
            _make_move(floor, advice, progress, plan, tree, parent)
        idle, known = 0, progress.nodes
        if _admit(floor, corrals, advice, progress, plan, tree):
            return FOUND
        work -= _WORK_OF_NEW if progress.nodes > known else 1
    return PAUSED


@inline_kernel
def _take_lightest(floor: Record, corrals: Record, advice: Record, progress: Record, tree: Tree) -> int:
    """From the cell whose turn it is, or 0. Nodes that a pattern has since shown to be dead are dropped."""
    cell, progress.next_cell = progress.next_cell, -1
    while progress.heaps[cell]:
        number = signed(progress.heaps[cell])
        node = tree.nodes[number]
        progress.heaps[cell] = _merged(tree.nodes, signed(node.heap_left), signed(node.heap_right))
        fill(floor, tree.boxes[number], 1)
        is_dead = advice.mode < UNPACKING and has_newer_pattern(floor, corrals, node.patterns, signed(node.player))
        fill(floor, tree.boxes[number], 0)
        node.patterns = corrals.patterns
        if not is_dead:
            return number
    return 0


@inline_kernel
def _make_move(floor: Record, advice: Record, progress: Record, plan: Plan, tree: Tree, number: int) -> None:
    """The node's best. Its result is put after the last node."""
    parent, child = tree.nodes[number], tree.nodes[progress.nodes]
    move = tree.moves[parent.first_move]
    parent.first_move += 1
    _file(progress, tree, number)
    child.parent, child.weight, child.patterns = number, parent.weight + (move >> WEIGHT_SHIFT), 0
    child.stance, child.box = move & ((1 << STANCE_BITS) - 1), (move & ((1 << MOVE_BITS) - 1)) >> STANCE_BITS
    target = child.stance >> 2
    child.player = floor.beside[target, child.stance & 3]
    advice.times_made[habit_of(floor, signed(tree.boxes[number, child.box]), target)] += 1
    for index in range(tree.boxes.shape[1]):
        tree.boxes[progress.nodes, index] = tree.boxes[number, index]
    _count_room_in_sinks(floor, advice, plan, tree, number)
    tree.boxes[progress.nodes, child.box] = 0 if advice.sinks[target] else target


@scalar_kernel
def _count_room_in_sinks(floor: Record, advice: Record, plan: Plan, tree: Tree, number: int) -> None:
    if advice.mode != UNPACKING:
        return
    for cell in range(floor.count):
        advice.sinks[cell] = plan.sinks[cell]
    while number > 1:
        node = tree.nodes[number]
        if not tree.boxes[number, node.box]:
            advice.sinks[node.stance >> 2] -= 1
        number = signed(node.parent)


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
    node.priority = (signed(node.weight) << SCORE_BITS) + (moves[node.first_move] >> MOVE_BITS)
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


@inline_kernel
def _admit(floor: Record, corrals: Record, advice: Record, progress: Record, plan: Plan, tree: Tree) -> bool:
    """Keep the position after the last node if it is new, and list its moves if it is alive. Says whether it wins."""
    number = progress.nodes
    node, boxes = tree.nodes[number], tree.boxes[number]
    player, moved, is_won = signed(node.player), node.stance >> 2, True
    fill(floor, boxes, 1)
    node.hash = position_hash(floor, boxes, player)
    for index in range(len(boxes)):
        is_won &= is_home(floor, advice, plan, boxes[index])
    is_won &= advice.mode != RETURNING or floor.zone[START] == 1
    if enter(tree, number):
        progress.nodes += 1
        zones = 0 if player == ANYWHERE else 1
        for cell in range(floor.count):
            if not floor.is_filled[cell] and not floor.zone[cell]:
                zones += 1
                flood(floor, cell, zones + 1)
            corrals.own_zone[cell] = floor.zone[cell] == 1 or (player == ANYWHERE and not floor.is_filled[cell])
        if is_won:
            progress.best = number
        elif advice.mode >= UNPACKING or not (
            makes_dead_corral(floor, corrals, boxes, moved, player) or shuts_off_goals(floor, boxes, moved)
        ):
            features = features_of(floor, advice, plan, boxes, player, zones)
            _place(floor, corrals, progress, node, features)
            _count_room_in_sinks(floor, advice, plan, tree, number)
            node.first_move, node.patterns = progress.moves, tree.nodes[node.parent].patterns
            moves = tree.moves[progress.moves :]
            progress.moves += list_moves(floor, corrals, advice, plan, boxes, player, features, moves)
            node.end_move = progress.moves
            _file(progress, tree, number)
    fill(floor, boxes, 0)
    return bool(is_won)


@inline_kernel
def _place(floor: Record, corrals: Record, progress: Record, node: Record, features: Features) -> None:
    """Give the last node its cell, which has the next turn if it holds no better."""
    cell = (features.left * 16 + min(features.zones, 15)) * 4 + min(features.strays, 3)
    node.cell = (cell + 2731 * features.unplaced + 1777 * features.blockings) & (_FEATURE_CELLS - 1)
    for place in range(floor.count):
        sighting = (place + features.left * floor.count) & (_SIGHTINGS - 1)
        if corrals.own_zone[place] and not progress.was_reached[sighting]:
            progress.was_reached[sighting], node.weight = 1, 0
    score = score_of(features)
    if not progress.is_listed[node.cell] or score >> PUSH_BITS < progress.cell_scores[node.cell]:
        progress.cell_scores[node.cell], progress.next_cell = score >> PUSH_BITS, node.cell
    if not progress.best or score < progress.best_score:
        progress.best, progress.best_score = progress.nodes - 1, score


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


@scalar_kernel
def enter_all(tree: Tree, count: int) -> None:
    for number in range(1, count):
        enter(tree, number)
