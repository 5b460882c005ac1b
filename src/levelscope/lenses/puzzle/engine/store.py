"""The states of an A* search: those admitted, and those waiting in a layer.

A layer holds the states with the same moves made plus moves still needed at least. Bounds are consistent, so a layer
can be taken in any order, and a state is first admitted at its least depth. Duplicates are only looked for on
admission, so the layers past the answer are never hashed.

Memory decides which levels can be solved, so a stored row is just the bytes of its key and a note of four more. The
note's first byte is the low byte of the depth. The other three stand in for links to the parents: they have a bit each
for the last three octal digits of each parent's number, which is enough for `tracing.py` to find those parents again.
"""

import numpy as np

from levelscope.lenses.puzzle.engine.expanding import MAX_BOUND
from levelscope.lenses.puzzle.engine.keys import Record, copy_at, hash_at, is_same_at
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import (
    half_word_at,
    prefetch,
    row_address,
    set_half_word,
    set_word,
    word_at,
)
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

PAGE = 128  # Waiting rows are kept in pages of this many. A page begins with the offset of the next in its list.
LAYERS = MAX_BOUND + 2  # The current layer and those ahead of it, as a ring.
NOTE_BYTES = 4
NO_PAGE = -1
_FIRST_SLOTS = 512
_AHEAD = 16
_MANY_SLOTS = 1 << 20  # The table grows fourfold up to here, and then doubles.

# Each of these fields is the address of some memory that Python provides.
PARTS = (
    "states",  # The admitted rows.
    "slots",  # An open hash table of half words: a state's number plus one, and above it some bits of its hash.
    "pages",
    "layer_starts",  # For each layer, a word with the number of its first state.
)
STORE = np.dtype(
    [
        *[(name, "i8") for name in (*PARTS, "key_bytes", "row_bytes", "page_bytes", "max_states", "max_bytes")],
        *[(name, "i8") for name in ("all_paths", "layer", "admitted", "goal", "slot_count", "used_bytes")],
        *[(name, "i8") for name in ("pages_made", "pages_held", "free_page")],
        *[(name, "i8", len(PARTS)) for name in ("sizes", "needs")],  # In bytes.
        *[(name, "i8", LAYERS) for name in ("top_page", "waiting")],
        *[(name, "i8", PAGE) for name in ("hashes", "probes")],
    ]
)


@inline_kernel
def clear(store: Record, layer: int) -> None:
    store.layer, store.goal, store.free_page = layer, -1, NO_PAGE
    store.admitted = store.slot_count = store.pages_made = store.pages_held = 0
    for ring in range(LAYERS):
        store.waiting[ring] = 0
        set_word(store.layer_starts + 8 * ring, 0)


@scalar_kernel
def make_room(store: Record, to_admit: int, to_file: int) -> bool:
    """Returns False if the search is past its limit on memory, or if a part needs more than its size."""
    states, slots = store.admitted + to_admit, store.slot_count or _FIRST_SLOTS
    # A table that takes much of the memory is filled further, though that slows it.
    while 8 * states > (7 if 32 * slots >= store.max_bytes else 6) * slots:
        slots *= 4 if slots < _MANY_SLOTS else 2
    store.used_bytes = states * store.row_bytes + 4 * slots + store.pages_made * store.page_bytes
    store.needs[0], store.needs[1] = states * store.row_bytes + 8, 4 * slots
    store.needs[2] = (store.pages_held + to_file // PAGE + LAYERS) * store.page_bytes
    store.needs[3] = 8 * (store.layer + LAYERS + 1)
    for part in range(len(PARTS)):
        if store.needs[part] > store.sizes[part] or store.used_bytes > store.max_bytes:
            return False
    if slots > store.slot_count:
        _rehash(store, slots)
    return True


@inline_kernel
def _rehash(store: Record, slot_count: int) -> None:
    """Use the first slots. A small search never touches, or has to clear, the rest."""
    store.slot_count, slots, mask, ahead = slot_count, store.slots, slot_count - 1, 32
    for slot in range(slot_count):
        set_half_word(slots + 4 * slot, 0)
    for number in range(-ahead, store.admitted):
        mixed = store.hashes[number & (ahead - 1)]
        if number + ahead < store.admitted:
            later = store.hashes[number & (ahead - 1)] = hash_at(state_at(store, number + ahead), store.key_bytes)
            prefetch(slots + 4 * (later >> 32 & mask))
        if number >= 0:
            slot = mixed >> 32 & mask
            while half_word_at(slots + 4 * slot):
                slot = (slot + 1) & mask
            set_half_word(slots + 4 * slot, mixed & ~mask | number + 1)


@inline_kernel
def state_at(store: Record, number: int) -> int:
    return store.states + number * store.row_bytes  # type: ignore[no-any-return]


@inline_kernel
def _likely_slot(store: Record, mixed: int, slot: int) -> int:
    """From this slot on, the first that is empty or that agrees with the hash."""
    mask = store.slot_count - 1
    while True:
        entry = half_word_at(store.slots + 4 * (slot & mask))
        if (entry == 0) | ((entry ^ mixed) & 0xFFFFFFFF <= mask):
            return slot & mask  # type: ignore[no-any-return]
        slot += 1


@inline_kernel
def number_in(store: Record, slot: int) -> int:
    """-1 for an empty slot."""
    return (half_word_at(store.slots + 4 * slot) & store.slot_count - 1) - 1  # type: ignore[no-any-return]


@inline_kernel
def find_slot(store: Record, key: int, mixed: int, slot: int) -> int:
    """From this slot on, the one that holds the key, or else the empty one where it belongs."""
    while True:
        slot = _likely_slot(store, mixed, slot)
        number = number_in(store, slot)
        if number < 0 or is_same_at(state_at(store, number), key, store.key_bytes):
            return slot
        slot += 1


@scalar_kernel
def file_rows(store: Record, rows: Array, count: int) -> None:
    """Make each child wait in its layer. Once the goal is known, only the current layer matters."""
    key_bytes, row_bytes, pages = store.key_bytes, store.row_bytes, store.pages
    last_layer = store.layer + (LAYERS if store.goal < 0 else 0)
    for index in range(count):
        origin, layer = word_at(row_address(rows, index + 1) - 16), word_at(row_address(rows, index + 1) - 8)
        if layer > last_layer:
            continue
        ring = layer & (LAYERS - 1)
        place = store.waiting[ring] & (PAGE - 1)
        if not place:
            page = store.free_page
            if page == NO_PAGE:
                page = store.pages_made * store.page_bytes
                store.pages_made += 1
            else:
                store.free_page = word_at(pages + page)
            set_word(pages + page, store.top_page[ring])
            store.top_page[ring] = page
            store.pages_held += 1
        row = pages + store.top_page[ring] + 8 + place * row_bytes
        copy_at(row_address(rows, index), row, key_bytes)
        parent_bits = 1 << 8 + (origin & 7) | 1 << 16 + (origin >> 3 & 7) | 1 << 24 + (origin >> 6 & 7)
        set_half_word(row + key_bytes, parent_bits | origin >> 32 & 255)
        store.waiting[ring] += 1


@scalar_kernel
def admit(store: Record, batch: Array, most: int) -> int:
    """Take up to `most` rows from the current layer. Those that are new go into the batch too. Returns how many."""
    ring, first = store.layer & (LAYERS - 1), store.admitted
    while most and store.waiting[ring]:
        page, held = store.top_page[ring], (store.waiting[ring] - 1 & PAGE - 1) + 1
        taken = min(held, most)
        _admit_rows(store, store.pages + page + 8 + (held - taken) * store.row_bytes, taken, batch, first)
        store.waiting[ring] -= taken
        most -= taken
        if taken == held:
            store.top_page[ring] = word_at(store.pages + page)
            set_word(store.pages + page, store.free_page)
            store.free_page = page
            store.pages_held -= 1
    return store.admitted - first  # type: ignore[no-any-return]


@inline_kernel
def _admit_rows(store: Record, rows: int, count: int, batch: Array, first_in_batch: int) -> None:
    """A duplicate takes two trips to memory, for its slot and for its state. Each is begun some rows ahead."""
    key_bytes, row_bytes, mask = store.key_bytes, store.row_bytes, store.slot_count - 1
    for index in range(-2 * _AHEAD, count):
        far, near = index + 2 * _AHEAD, index + _AHEAD
        if far < count:
            mixed = store.hashes[far] = hash_at(rows + far * row_bytes, key_bytes)
            prefetch(store.slots + 4 * (mixed >> 32 & mask))
        if 0 <= near < count:
            slot = store.probes[near] = _likely_slot(store, store.hashes[near], store.hashes[near] >> 32)
            prefetch(state_at(store, number_in(store, slot)))
        if index < 0:
            continue
        row, mixed = rows + index * row_bytes, store.hashes[index]
        slot = find_slot(store, row, mixed, store.probes[index])
        number, note = number_in(store, slot), half_word_at(row + key_bytes)
        if number >= 0:
            known = half_word_at(state_at(store, number) + key_bytes)
            set_half_word(state_at(store, number) + key_bytes, known | note * ((known ^ note) & 255 == 0))
            continue
        number, bound = store.admitted, store.layer - note & 255
        if not bound:
            store.goal = number
        store.admitted += 1
        set_half_word(store.slots + 4 * slot, mixed & ~mask | number + 1)
        copy_at(row, state_at(store, number), key_bytes)
        set_half_word(state_at(store, number) + key_bytes, note)
        copy_at(row, row_address(batch, number - first_in_batch), key_bytes)
        set_word(row_address(batch, number - first_in_batch + 1) - 8, store.layer - bound << 32 | number)
