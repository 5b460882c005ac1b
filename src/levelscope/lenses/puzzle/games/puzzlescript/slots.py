"""Kernels that change a board's slots. Each change also keeps the planes, the key and the sleeping rules right."""

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.puzzlescript import layout
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel


@inline_kernel
def slot_at(board: Record, layer: int, cell: int) -> Record:
    return layout.slots_of(board)[layer * board.cells + cell]


@inline_kernel
def is_in(board: Record, plane: int, cell: int) -> bool:
    return bool(layout.planes_of(board)[plane * board.pitch + (cell >> 6)] >> (cell & 63) & 1)


@inline_kernel
def _unblock(board: Record, plane: int) -> None:
    blocked, waiting, word = layout.blocked_of(board), layout.waiting_of(board), board.rule_words
    first = plane * word
    while word:
        word -= 1
        if waiting[first + word]:
            blocked[word] &= ~waiting[first + word]
            waiting[first + word] = 0


@inline_kernel
def _toggle(board: Record, mark: int, cell: int, arrives: int) -> None:
    planes, counts, listed, entry = (
        layout.planes_of(board),
        layout.counts_of(board),
        layout.mark_planes_of(board),
        layout.marks_of(board)[mark],
    )
    pitch, word, bit = board.pitch, cell >> 6, 1 << (cell & 63)
    index, end = entry.first_plane, entry.end_plane
    while index < end:
        plane = listed[index]
        planes[plane * pitch + word] ^= bit
        if arrives and not counts[plane]:
            _unblock(board, plane)
        counts[plane] += 2 * arrives - 1
        index += 1
    awake, wakes, words = layout.awake_of(board), layout.wakes_of(board), board.rule_words
    first = (2 * mark + arrives) * words
    awake[0] |= wakes[first]
    if words > 1:  # Most games need one word, which the compiler's vector loop would only slow.
        for word in range(1, words):
            awake[word] |= wakes[first + word]


@inline_kernel
def put(board: Record, layer: int, cell: int, new: int) -> bool:
    """Returns whether that changed anything."""
    slot = slot_at(board, layer, cell)
    old = slot.object
    if old == new:
        return False
    slot.object, marks = new, layout.marks_of(board)
    layout.key_of(board)[slot.key_bit >> 6] ^= (marks[old].code ^ marks[new].code) << (slot.key_bit & 63)
    _toggle(board, old, cell, 0)
    _toggle(board, new, cell, 1)
    return True


@inline_kernel
def set_motion(board: Record, layer: int, cell: int, new: int) -> bool:
    slot = slot_at(board, layer, cell)
    old = slot.motion
    if old == new:
        return False
    slot.motion, first = new, layout.layers_of(board)[layer].first_motion
    if old:
        _toggle(board, first + trailing_zeros(old), cell, 0)
    if new:
        _toggle(board, first + trailing_zeros(new), cell, 1)
    return True


@scalar_kernel
def restore(board: Record, wanted: Array, first: int) -> None:
    """Change just the slots that differ from the state which starts at `wanted[first]`."""
    key = layout.key_of(board)
    for word in range(board.half):
        target = wanted[first + word] if word else wanted[first] & ~layout.WON
        while key[word] != target:
            place = layout.key_slots_of(board)[64 * word + trailing_zeros(key[word] ^ target)]
            layer = layout.layers_of(board)[place.layer]
            code = target >> (slot_at(board, place.layer, place.cell).key_bit & 63) & ((1 << layer.bits) - 1)
            put(board, place.layer, place.cell, layout.coded_of(board)[layer.first_code + code])


@scalar_kernel
def lay_out(board: Record, objects: Array, has_place: Array) -> None:
    """Fill a new board from arrays of [layer, x, y], and give a place in the key to each slot that needs one."""
    key, marks, key_bit = layout.key_of(board), layout.marks_of(board), 1
    for layer in range(board.layer_count):
        bits = layout.layers_of(board)[layer].bits
        for x in range(board.width):
            for y in range(board.height):
                cell, mark = x * board.stride + y, marks[objects[layer, x, y]].stand_in
                layout.planes_of(board)[layout.INSIDE + (cell >> 6)] |= 1 << (cell & 63)
                slot = slot_at(board, layer, cell)
                slot.object = mark
                _toggle(board, mark, cell, 1)
                if bits and has_place[layer, x, y]:
                    key_bit = key_bit if (key_bit & 63) + bits <= 64 else (key_bit | 63) + 1
                    slot.key_bit = key_bit
                    key[key_bit >> 6] |= marks[mark].code << (key_bit & 63)
                    for _ in range(bits):
                        layout.key_slots_of(board)[key_bit].layer, layout.key_slots_of(board)[key_bit].cell = (
                            layer,
                            cell,
                        )
                        key_bit += 1
    board.half = (key_bit + 63) >> 6
    board.words = 2 * board.half if board.keeps_checkpoint else board.half
    for word in range(board.half):
        key[board.half + word] = key[word]
