"""The states of an A* search: those admitted, and those waiting in a layer.

A layer holds the states with the same moves made plus moves still needed at least. Bounds are consistent, so a layer
can be taken in any order, and a state is first admitted at its least depth. Duplicates are only looked for on
admission, so the layers past the answer are never hashed.

A row is a key and then its origin: the depth in the high half of the word, and the parent's index in the low half.
"""

from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record, copy_words, hash_of, prefetch, same_key
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel, inline_kernel, unsigned

PAGE = 128  # Waiting rows are kept in linked pages of this many.
LAYERS = 256  # Layers ahead of the current one, as a ring. Bounds are capped to fit.
NO_PAGE = -1

_LOW = 0xFFFFFFFF
_LINKED = 1 << 31  # The low half of this origin is an index into `links`, as the state has several parents.
_MARKED = 1 << 62
_FIRST_SLOTS = 512

TALLY = np.dtype(
    [
        *[(name, "i8") for name in ("layer", "admitted", "expanded", "goal", "links", "slots", "max_states")],
        *[(name, "i8") for name in ("pages_made", "pages_held", "free_page", "all_paths")],
        ("top_page", "i8", LAYERS),
        ("waiting", "i8", LAYERS),
        ("hashes", "i8", PAGE),
    ]
)


class Store(NamedTuple):
    tally: Record
    states: Array  # [n, words + 1] admitted rows
    slots: Array  # [power of two] open hash table: half of the hash, and the state's index plus one
    links: Array  # [n, 2] uint32: a further parent, and the low half that the origin had before
    pages: Array  # [n * PAGE, words + 1] waiting rows
    page_notes: Array  # [n, 2] the next page of the same list, and the rows in this one


@inline_kernel
def depth_of(origin: int) -> int:
    return origin >> 32


@inline_kernel
def child_origin(origin: int, parent: int) -> int:
    return (depth_of(origin) + 1) << 32 | parent


@hot_kernel
def clear(store: Store, layer: int) -> None:
    tally = store.tally
    tally.layer, tally.goal, tally.free_page = layer, -1, NO_PAGE
    tally.admitted = tally.expanded = tally.links = tally.pages_made = tally.pages_held = 0
    for ring in range(LAYERS):
        tally.top_page[ring], tally.waiting[ring] = NO_PAGE, 0
    rehash(store, _FIRST_SLOTS)


@hot_kernel
def rehash(store: Store, size: int) -> None:
    """Use the first `size` slots. A small search never touches, or has to clear, the rest."""
    slots, words = store.slots, store.states.shape[1] - 1
    store.tally.slots = size
    for slot in range(size):
        slots[unsigned(slot)] = 0
    for index in range(store.tally.admitted):
        tag = hash_of(store.states[unsigned(index)], words) & ~_LOW
        slot = tag >> 32 & (size - 1)
        while slots[unsigned(slot)]:
            slot = (slot + 1) & (size - 1)
        slots[unsigned(slot)] = tag | (index + 1)


@inline_kernel
def has_room_to_file(store: Store, rows: int) -> bool:
    return bool(store.tally.pages_held + rows // PAGE + min(rows, LAYERS) <= len(store.page_notes))


@hot_kernel
def file_rows(store: Store, rows: Array, count: int) -> bool:
    """Make each row wait in the layer that its last word names. Returns False, with nothing done, if out of pages."""
    if not has_room_to_file(store, count):
        return False
    tally, notes, width = store.tally, store.page_notes, store.pages.shape[1]
    for index in range(count):
        row = rows[unsigned(index)]
        ring = unsigned(row[unsigned(width)] & (LAYERS - 1))
        page = tally.top_page[ring]
        if page == NO_PAGE or notes[unsigned(page), 1] == PAGE:
            page = tally.top_page[ring] = _new_page(store, page)
        copy_words(row, store.pages[unsigned(page * PAGE + notes[unsigned(page), 1])], width)
        notes[unsigned(page), 1] += 1
        tally.waiting[ring] += 1
    return True


@inline_kernel
def _new_page(store: Store, following: int) -> int:
    tally = store.tally
    page: int = tally.free_page
    if page == NO_PAGE:
        page = tally.pages_made
        tally.pages_made += 1
    else:
        tally.free_page = store.page_notes[page, 0]
    tally.pages_held += 1
    store.page_notes[page, 0], store.page_notes[page, 1] = following, 0
    return page


@hot_kernel
def admit(store: Store, wanted: int) -> bool:
    """Admit the current layer's rows until `wanted` states await expanding. Returns False if it ran out of room."""
    tally, notes = store.tally, store.page_notes
    ring = tally.layer & (LAYERS - 1)
    while tally.waiting[ring] and tally.admitted - tally.expanded < wanted and tally.admitted <= tally.max_states:
        if tally.admitted + PAGE > len(store.states) or tally.links + PAGE > len(store.links):
            return False
        if 4 * (tally.admitted + PAGE) > 3 * tally.slots:
            rehash(store, min(4 * tally.slots, len(store.slots)))
        page = tally.top_page[ring]
        _admit_rows(store, page * PAGE, notes[page, 1])
        tally.waiting[ring] -= notes[page, 1]
        tally.top_page[ring] = notes[page, 0]
        notes[page, 0], tally.free_page = tally.free_page, page
        tally.pages_held -= 1
    return True


@inline_kernel
def _admit_rows(store: Store, first: int, count: int) -> None:
    tally, states, slots = store.tally, store.states, store.slots
    words, mask = states.shape[1] - 1, tally.slots - 1
    for index in range(count):
        tag = tally.hashes[unsigned(index)] = hash_of(store.pages[unsigned(first + index)], words) & ~_LOW
        prefetch(slots, tag >> 32 & mask)
    for index in range(count):  # A duplicate takes two trips to memory, and each pass makes one for all rows at once.
        tag = tally.hashes[unsigned(index)]
        entry = slots[unsigned(tag >> 32 & mask)]
        prefetch(states, ((entry & _LOW) - 1) * (words + 1) * (entry & ~_LOW == tag))
    for index in range(count):
        row, tag = store.pages[unsigned(first + index)], tally.hashes[unsigned(index)]
        slot = tag >> 32 & mask
        entry = slots[unsigned(slot)]
        while entry and not (entry & ~_LOW == tag and same_key(states[unsigned((entry & _LOW) - 1)], row, words)):
            slot = (slot + 1) & mask
            entry = slots[unsigned(slot)]
        if not entry:
            if depth_of(row[unsigned(words)]) == tally.layer:
                tally.goal = tally.admitted  # Only the goal needs no more moves, and all won states share one key.
            copy_words(row, states[unsigned(tally.admitted)], words + 1)
            tally.admitted += 1
            slots[unsigned(slot)] = tag | tally.admitted
        elif tally.all_paths:
            _link(store, states[unsigned((entry & _LOW) - 1)], words, row[unsigned(words)])


@inline_kernel
def _link(store: Store, state: Array, words: int, origin: int) -> None:
    """Note another parent, if it is as short a way to the state."""
    known, link = state[unsigned(words)], store.tally.links
    if depth_of(known) == depth_of(origin):
        store.links[unsigned(link), 0], store.links[unsigned(link), 1] = origin & _LOW, known & _LOW
        state[unsigned(words)] = known & ~_LOW | _LINKED | link
        store.tally.links += 1


@hot_kernel
def find_shortest_paths(store: Store) -> int:
    """Put the indices of the goal and all its ancestors first in `slots`, and return how many.

    Each of their origins becomes just its depth. No search can follow.
    """
    states, links, found = store.states, store.links, store.slots
    found[0], done, count = store.tally.goal, 0, 1
    while done < count:
        rest = states[found[done], -1] & _LOW
        while True:
            parent = links[rest ^ _LINKED, 0] & _LOW if rest & _LINKED else rest
            if not states[parent, -1] & _MARKED:
                states[parent, -1] |= _MARKED
                found[count] = parent
                count += 1
            if not rest & _LINKED:
                break
            rest = links[rest ^ _LINKED, 1] & _LOW
        done += 1
    for index in found[:count]:
        states[index, -1] = depth_of(states[index, -1] & ~_MARKED)
    return count
