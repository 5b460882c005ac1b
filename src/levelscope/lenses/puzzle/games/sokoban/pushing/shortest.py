"""The search over pushes for the fewest moves, from both ends at once, by the method known as BAE* or DIBBS.

A position is the boxes and the player's cell just after a push. The next push costs the walk to it, and one. Each
direction takes positions in layers of twice their depth, plus the bound on what lies ahead, less the bound on what lies
behind. A position's two layers add up to twice the length of the best solution through it. So once the two current
layers add up to more than twice the best length known, every shortest solution has been met.

A key holds the player's cell and a bit for each box. In a symmetric level, mirror images have one key.
"""

from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.engine.graph import number_rows
from levelscope.lenses.puzzle.engine.keys import Record, copy_words
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import clear_zones, fill, flood, signed
from levelscope.lenses.puzzle.games.sokoban.pushing.freezing import freezes
from levelscope.lenses.puzzle.games.sokoban.pushing.matching import NO_WAY, match, match_after_push, row_of
from levelscope.lenses.puzzle.games.sokoban.rules import PLAYER, PLAYER_BITS
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel, unsigned

PAUSED, ENDED, OUT_OF_ROOM = range(3)
FORWARD, BACKWARD = range(2)
UNREACHED = 1 << 29
NO_DEPTHS = UNREACHED << 32 | UNREACHED
_LAYERS = 1 << 15  # The current one and those ahead of it, as a ring.
_MAX_BOUND = _LAYERS // 4

ENTRY = np.dtype([(name, "i4") for name in ("position", "depth", "next")])
FRONTIER = np.dtype(
    [
        *((name, "i8") for name in ("all_paths", "positions", "entries", "length", "direction")),
        *((name, "i8", 2) for name in ("waiting", "layer")),
        ("first_entry", "i4", (2, _LAYERS)),  # Entry 0 stands for none.
    ]
)


class Guide(NamedTuple):
    """What is known of the level, and room to work on one position."""

    costs: Array  # [direction, row, goal]. Backward, the goals are the boxes' starting cells.
    images: Array  # [symmetry, cell], starting with each cell itself.
    boxes: Array
    image_keys: Array  # [symmetry, word], of the boxes alone. The last row is spare.
    neighbours: Array  # Rows of a key and NO_DEPTHS.
    links: Array  # For each neighbour: the number of the box that moves, its new cell, the player's, and the moves.
    numbers: Array


class Graph(NamedTuple):
    positions: Array  # Rows of a key and a word of depths.
    depths: Array  # That word, as [position, direction].
    table: Array
    entries: Array  # Of the lists of positions that wait in each layer.


@scalar_kernel
def search(
    floor: Record,
    empty: Record,
    matchings: Array,
    frontier: Record,
    guide: Guide,
    graph: Graph,
    budget: int,
) -> int:
    """Expand so many positions. When it has ENDED, `length` is the least, or UNREACHED if there is no solution."""
    while budget > 0:
        most = len(guide.neighbours)
        if frontier.positions + most > len(graph.positions) or frontier.entries + most > len(graph.entries):
            return OUT_OF_ROOM
        is_proved = frontier.layer[FORWARD] + frontier.layer[BACKWARD] > 2 * (frontier.length - 1 + frontier.all_paths)
        if is_proved or not frontier.waiting[FORWARD] or not frontier.waiting[BACKWARD]:
            return ENDED
        direction = frontier.direction
        ring = frontier.layer[direction] & (_LAYERS - 1)
        if not frontier.first_entry[direction, ring]:
            frontier.layer[direction] += 1
            frontier.direction = FORWARD if frontier.waiting[FORWARD] <= frontier.waiting[BACKWARD] else BACKWARD
            continue
        entry = graph.entries[frontier.first_entry[direction, ring]]
        frontier.first_entry[direction, ring] = entry.next
        frontier.waiting[direction] -= 1
        if entry.depth == graph.depths[entry.position, direction]:
            key = graph.positions[entry.position]
            count = list_neighbours(floor, guide, key, direction)
            _reach_neighbours(empty, matchings, frontier, guide, graph, count, signed(entry.depth), key[0] & PLAYER)
            budget -= 1
    return PAUSED


@inline_kernel
def _reach_neighbours(
    empty: Record, matchings: Array, frontier: Record, guide: Guide, graph: Graph, count: int, depth: int, player: int
) -> None:
    known, direction, is_matched, moved, lead = frontier.positions, frontier.direction, False, -1, 0
    frontier.positions = number_rows(
        graph.table, graph.positions, known, guide.neighbours[:count], signed(0), guide.numbers
    )
    for index in range(count):
        number, link = guide.numbers[index], guide.links[index]
        new_depth = depth + link[3]
        if new_depth >= graph.depths[number, direction]:
            continue
        graph.depths[number, direction] = new_depth
        frontier.length = min(frontier.length, new_depth + graph.depths[number, 1 - direction])
        if not is_matched:
            is_matched = True
            for end in range(2):
                match(matchings[end], guide.costs[end], empty, guide.boxes, player)
        row = row_of(empty, link[1], link[2])
        if link[0] != moved or direction == FORWARD:  # Backward, many neighbours differ only in the player's cell.
            moved = link[0]
            ahead = match_after_push(matchings[direction], guide.costs[direction], moved, row)
            behind = match_after_push(matchings[1 - direction], guide.costs[1 - direction], moved, row)
            lead = NO_WAY if max(ahead, behind) >= NO_WAY else min(ahead, _MAX_BOUND) - min(behind, _MAX_BOUND)
        if lead < NO_WAY:
            entry, ring = graph.entries[frontier.entries], (2 * new_depth + lead) & (_LAYERS - 1)
            entry.position, entry.depth, entry.next = number, new_depth, frontier.first_entry[direction, ring]
            frontier.first_entry[direction, ring] = frontier.entries
            frontier.entries += 1
            frontier.waiting[direction] += 1


@scalar_kernel
def list_neighbours(floor: Record, guide: Guide, key: Array, direction: int) -> int:
    """The positions one push after this one that are not known to be dead, or one push before it. Returns how many."""
    _read_boxes(guide, key)
    fill(floor, guide.boxes, 1)
    player = key[0] & PLAYER
    count = _list_later(floor, guide, player) if direction == FORWARD else _list_earlier(floor, guide, player)
    fill(floor, guide.boxes, 0)
    return count


@inline_kernel
def _list_later(floor: Record, guide: Guide, player: int) -> int:
    count = 0
    clear_zones(floor)
    flood(floor, player, 1)
    for index in range(len(guide.boxes)):
        box = signed(guide.boxes[index])
        for direction in range(4):
            stand, target = floor.beside[box, direction ^ 1], signed(floor.beside[box, direction])
            if floor.zone[stand] != 1 or floor.is_filled[target] or floor.is_barred[target]:
                continue
            floor.is_filled[box], floor.is_filled[target] = 0, 1
            if not freezes(floor, target):
                _add_neighbour(guide, count, index, target, box, signed(floor.walk[stand]) + 1)
                count += 1
            floor.is_filled[box], floor.is_filled[target] = 1, 0
    return count


@inline_kernel
def _list_earlier(floor: Record, guide: Guide, player: int) -> int:
    """Undo the push of a box beside the player, who then walks back to where some other push may have ended."""
    count = 0
    for index in range(len(guide.boxes)):
        box = signed(guide.boxes[index])
        for direction in range(4):
            stand = signed(floor.beside[player, direction])
            if floor.beside[box, direction] != player or floor.is_filled[stand]:
                continue
            floor.is_filled[box], floor.is_filled[player] = 0, 1
            clear_zones(floor)
            flood(floor, stand, 1)
            for other in range(len(guide.boxes)):
                for side in range(4):
                    cell = signed(floor.beside[player if other == index else guide.boxes[other], side])
                    if floor.zone[cell] == 1 and not floor.is_filled[floor.beside[cell, side]]:
                        floor.zone[cell] = 2
                        _add_neighbour(guide, count, index, player, cell, signed(floor.walk[cell]) + 1)
                        count += 1
            floor.is_filled[box], floor.is_filled[player] = 1, 0
    return count


@inline_kernel
def _flip(key: Array, cell: int) -> None:
    key[unsigned((cell + PLAYER_BITS) >> 6)] ^= 1 << ((cell + PLAYER_BITS) & 63)


@inline_kernel
def _read_boxes(guide: Guide, key: Array) -> None:
    count = 0
    for word in range(guide.image_keys.shape[1]):
        bits = key[word] if word else key[0] & ~PLAYER
        while bits:
            guide.boxes[count] = 64 * word + trailing_zeros(bits) - PLAYER_BITS
            bits &= bits - 1
            count += 1
        for image in range(len(guide.images)):
            guide.image_keys[image, word] = 0
    for image in range(len(guide.images)):
        for index in range(count):
            _flip(guide.image_keys[image], signed(guide.images[image, guide.boxes[index]]))


@inline_kernel
def _add_neighbour(guide: Guide, count: int, box: int, target: int, player: int, moves: int) -> None:
    """Its key is the least of its images' keys."""
    link, least, key, words = (
        guide.links[count],
        guide.neighbours[count],
        guide.image_keys[-1],
        guide.image_keys.shape[1],
    )
    link[0], link[1], link[2], link[3], least[words] = box, target, player, moves, NO_DEPTHS
    for image in range(len(guide.images)):
        copy_words(guide.image_keys[image], key, words)
        _flip(key, signed(guide.images[image, guide.boxes[box]]))
        _flip(key, signed(guide.images[image, target]))
        key[0] |= guide.images[image, player]
        word = 0
        while image and word < words - 1 and key[word] == least[word]:
            word += 1
        if not image or key[word] < least[word]:
            copy_words(key, least, words)
