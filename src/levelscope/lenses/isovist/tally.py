"""One eye's sets and sums, from the sweeps of all its wedges."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.lenses.isovist.cellset import CellSet, add, add_all, cell_set, clear, holds
from levelscope.lenses.isovist.packing import BLOCK_BITS, PackedWindow
from levelscope.lenses.isovist.rays import FACES, RADIAL_UNITS, Rays
from levelscope.lenses.isovist.sweep import Heading, Hits, sweep, unpack_hit
from levelscope.model.kinds import PASSABLE
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel, inline_kernel, trailing_zeros, unsigned
from levelscope.space.headspaces import NO_MOVE, is_headspace, move

# The columns of a tally. Walls are opaque ends; unstopped rays ran their whole length.
END_X, END_Y, END_Z, RADIALS, SQUARED_RADIALS, LONGEST_SQUARED = range(6)
HEADS, WALLS, UNSTOPPED, CLEAR_ENDS, REACHED, REACHED_AND_SEEN, SUPPORT_SEEN, NAMES = range(6, 14)
COLUMNS = 14


class Scratch(NamedTuple):
    """One worker's memory. After a tally it still lists that eye's sets."""

    alive: Array  # [wedge, face, word]
    hits: Hits
    heads: CellSet
    walls: CellSet
    clear_ends: CellSet  # Last cells of unstopped rays that are not air: glass, water, plants.
    reached: CellSet
    names_seen: Array


def scratch_for(window: PackedWindow, rays: Rays) -> Scratch:
    slots, ranks, cells = rays.slots.shape[1], rays.ends.shape[1], window.grid.cells.size
    ray_count = len(FACES) * len(rays.ends) * ranks
    return Scratch(
        alive=np.empty_like(rays.owned),
        hits=Hits(
            slots=np.zeros(slots + 2, np.int64),
            marked=np.zeros(slots + 2, np.int64),
            opaque=np.zeros(slots + 2, np.int64),
            heads=np.empty(slots * (2 * rays.radius + 1), np.int64),
            walls=np.empty(ranks + 1, np.int64),
        ),
        heads=cell_set(cells, window.headspaces),
        walls=cell_set(cells, ray_count),
        clear_ends=cell_set(cells, ray_count),
        reached=cell_set(cells, window.headspaces),
        names_seen=np.zeros(len(window.names), np.bool_),
    )


@hot_kernel
def tally_eyes(window: PackedWindow, rays: Rays, steps: int, eyes: Array, scratch: Scratch, tallies: Array) -> None:
    """Fill a zeroed row of `tallies` for each of the [n, 3] eyes, which are headspaces of the window's window."""
    for index in range(len(eyes)):
        eye, tally = eyes[index], tallies[index]
        tally[HEADS] = add(scratch.heads, 0, _flat(window, eye[0], eye[1], eye[2]))
        # Wedges are the outer loop, so that a wedge's tables stay in the cache for all twelve half faces.
        for wedge in range(len(rays.ends)):
            for face in range(len(FACES)):
                _look(window, rays, wedge, face, eye, scratch, tally)
        tally[REACHED] = _walk(window, eye, steps, scratch.reached)
        _compare_sets(window, scratch, tally)


@inline_kernel
def _flat(window: PackedWindow, x: int, y: int, z: int) -> int:
    _, height, depth = window.grid.cells.shape
    return int((x * height + y) * depth + z)


@inline_kernel
def _unflat(window: PackedWindow, cell: int) -> tuple[int, int, int]:
    _, height, depth = window.grid.cells.shape
    return cell // (height * depth), cell // depth % height, cell % depth


@inline_kernel
def _oriented(face: int, step: int, column: int, row: int) -> tuple[int, int, int]:
    """A half face's offsets as x, y, z."""
    axis, step, column = FACES[face, 0], step * FACES[face, 3], column * FACES[face, 4]
    if axis == 0:
        return step, row, column
    return (column, step, row) if axis == 1 else (column, row, step)


@inline_kernel
def _add_ends(tally: Array, face: int, step: int, column: int, row: int, radials: int, squared: int) -> None:
    x, y, z = _oriented(face, step, column, row)
    tally[END_X] += x
    tally[END_Y] += y
    tally[END_Z] += z
    tally[RADIALS] += radials
    tally[SQUARED_RADIALS] += squared


@inline_kernel
def _look(window: PackedWindow, rays: Rays, wedge: int, face: int, eye: Array, scratch: Scratch, tally: Array) -> None:
    alive = scratch.alive[wedge, face]
    for word in range(len(alive)):
        alive[word] = rays.owned[wedge, face, word]
    axis, column_axis, row_axis, ahead, aside = FACES[face]
    heading = Heading(eye[axis], eye[column_axis], eye[row_axis], ahead, aside)
    heads, walls = sweep(window.planes[axis], rays, wedge, heading, alive, scratch.hits)

    hits = scratch.hits
    at = _flat(window, eye[0], eye[1], eye[2])
    per_step = _flat(window, *_oriented(face, 1, 0, 0))
    per_column = _flat(window, *_oriented(face, 0, 1, 0))
    per_row = _flat(window, *_oriented(face, 0, 0, 1))
    for hit in range(heads):
        step, column, row, _ = unpack_hit(hits.heads[hit], rays.radius)
        hits.heads[hit] = at + step * per_step + column * per_column + row * per_row
    tally[HEADS] = add_all(scratch.heads, tally[HEADS], hits.heads, heads)

    longest = tally[LONGEST_SQUARED]
    steps = columns = rows = radials = squares = 0
    for hit in range(walls):
        step, column, row, count = unpack_hit(hits.walls[hit], rays.radius)
        hits.walls[hit] = at + step * per_step + column * per_column + row * per_row
        squared = step * step + column * column + row * row
        steps, columns, rows = steps + count * step, columns + count * column, rows + count * row
        radials += count * int(math.sqrt(squared) * RADIAL_UNITS + 0.5)
        squares += count * squared
        longest = max(longest, squared)
    tally[WALLS], tally[LONGEST_SQUARED] = add_all(scratch.walls, tally[WALLS], hits.walls, walls), longest
    _add_ends(tally, face, steps, columns, rows, radials, squares)

    _sum_unstopped(rays.sums[wedge], face, alive, tally)
    _inspect_unstopped(window, rays, wedge, face, eye, scratch, tally)


@inline_kernel
def _sum_unstopped(sums: Array, face: int, alive: Array, tally: Array) -> None:
    """Add each unbroken range of live rays from the running sums at its two ends."""
    count = steps = columns = rows = radials = squares = 0
    before, sign = 0, -1
    for word in range(len(alive)):
        edges = alive[word] ^ (alive[word] << 1 | before)
        before = alive[word] >> 63 & 1
        while edges:
            below = sums[unsigned(word * 64 + trailing_zeros(edges))]
            count, steps, columns = count + sign * below[0], steps + sign * below[1], columns + sign * below[2]
            rows, radials, squares = rows + sign * below[3], radials + sign * below[4], squares + sign * below[5]
            edges, sign = edges & edges - 1, -sign
    tally[UNSTOPPED] += count
    _add_ends(tally, face, steps, columns, rows, radials, squares)


@inline_kernel
def _inspect_unstopped(
    window: PackedWindow, rays: Rays, wedge: int, face: int, eye: Array, scratch: Scratch, tally: Array
) -> None:
    """Visit single live rays, only where one may be the longest yet or may end in something other than air."""
    width, height, depth = window.grid.cells.shape
    alive = scratch.alive[wedge, face]
    for word in range(len(alive)):
        bits = alive[word]
        if not bits:
            continue
        if rays.longest[wedge, word] <= tally[LONGEST_SQUARED] and not _near_clear_cells(
            window, face, eye, rays.end_boxes[wedge, word]
        ):
            continue
        while bits:
            step, column, row = rays.ends[wedge, word * 64 + trailing_zeros(bits)]
            bits &= bits - 1
            tally[LONGEST_SQUARED] = max(tally[LONGEST_SQUARED], step * step + column * column + row * row)
            x, y, z = _oriented(face, int(step), int(column), int(row))
            x, y, z = eye[0] + x, eye[1] + y, eye[2] + z
            if 0 <= x < width and 0 <= y < height and 0 <= z < depth and window.grid.cells[x, y, z]:
                tally[CLEAR_ENDS] = add(scratch.clear_ends, tally[CLEAR_ENDS], _flat(window, x, y, z))


@inline_kernel
def _near_clear_cells(window: PackedWindow, face: int, eye: Array, box: Array) -> bool:
    width, height, depth = window.grid.cells.shape
    x0, y0, z0 = _oriented(face, int(box[0, 0]), int(box[0, 1]), int(box[0, 2]))
    x1, y1, z1 = _oriented(face, int(box[1, 0]), int(box[1, 1]), int(box[1, 2]))
    lowest = max(eye[1] + min(y0, y1), 0)
    if lowest >= height:
        return False
    x0, x1 = max(eye[0] + min(x0, x1), 0), min(eye[0] + max(x0, x1), width - 1)
    z0, z1 = max(eye[2] + min(z0, z1), 0), min(eye[2] + max(z0, z1), depth - 1)
    for x in range(x0 >> BLOCK_BITS, (x1 >> BLOCK_BITS) + 1):
        for z in range(z0 >> BLOCK_BITS, (z1 >> BLOCK_BITS) + 1):
            if window.clear_top[x, z] >= lowest:
                return True
    return False


@inline_kernel
def _walk(window: PackedWindow, eye: Array, steps: int, reached: CellSet) -> int:
    """Flood outward from the eye. The window's border of air keeps every move inside it."""
    size, done = add(reached, 0, _flat(window, eye[0], eye[1], eye[2])), 0
    for _ in range(steps):
        frontier, done = range(done, size), size
        for index in frontier:
            x, y, z = _unflat(window, reached.members[index])
            for to_x, to_z in ((x + 1, z), (x - 1, z), (x, z + 1), (x, z - 1)):
                to_y = move(window.grid, window.body, x, y, z, to_x, to_z)
                if to_y != NO_MOVE:
                    size = add(reached, size, _flat(window, to_x, to_y, to_z))
    return size


@inline_kernel
def _compare_sets(window: PackedWindow, scratch: Scratch, tally: Array) -> None:
    """Count what the sets have in common and the names among the ends, then empty the sets."""
    kinds, names_seen = window.grid.cells.flat, scratch.names_seen
    for index in range(tally[WALLS]):
        cell = scratch.walls.members[index]
        names_seen[window.names[kinds[cell]]] = True
        # A wall that a body can enter, such as a curtain, may be a headspace too.
        if window.grid.flags[kinds[cell]] & PASSABLE:
            x, y, z = _unflat(window, cell)
            if is_headspace(window.grid, x, y, z, window.body.height):
                tally[HEADS] = add(scratch.heads, tally[HEADS], cell)
    for index in range(tally[CLEAR_ENDS]):
        names_seen[window.names[kinds[scratch.clear_ends.members[index]]]] = True
    names_seen[window.names[0]] |= tally[UNSTOPPED] > tally[CLEAR_ENDS]
    for name in range(len(names_seen)):
        tally[NAMES] += names_seen[name]
        names_seen[name] = False

    to_support, supports = _flat(window, 0, window.body.height, 0), 0
    for index in range(tally[HEADS]):
        support = scratch.heads.members[index] - to_support
        supports += holds(scratch.walls, support) | (tally[CLEAR_ENDS] and holds(scratch.clear_ends, support))
    tally[SUPPORT_SEEN] = supports
    for index in range(tally[REACHED]):
        tally[REACHED_AND_SEEN] += holds(scratch.heads, scratch.reached.members[index])

    clear(scratch.heads, tally[HEADS])
    clear(scratch.walls, tally[WALLS])
    clear(scratch.clear_ends, tally[CLEAR_ENDS])
    clear(scratch.reached, tally[REACHED])
