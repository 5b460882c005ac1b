"""Each eye's sets and sums, from the sweeps of all its wedges."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.lenses.isovist.cellset import CellSet, add, cell_set, clear, clear_around, holds
from levelscope.lenses.isovist.packing import BLOCK_BITS, PackedWindow
from levelscope.lenses.isovist.rays import FACES, RADIAL_UNITS, Rays
from levelscope.lenses.isovist.sweep import Heading, Hits, sweep, unpack_hit
from levelscope.model.kinds import PASSABLE, TRANSPARENT
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel, unsigned
from levelscope.space.headspaces import NO_MOVE, is_headspace, move

# The columns of a tally. Ends are those that are not air, and walls the opaque ones. Unstopped rays ran to the radius.
END_X, END_Y, END_Z, RADIALS, SQUARED_RADIALS, LONGEST_SQUARED = range(6)
HEADS, WALLS, UNSTOPPED, ENDS, REACHED, REACHED_AND_SEEN, SUPPORT_SEEN, NAMES = range(6, 14)
COLUMNS = 14


class Scratch(NamedTuple):
    """One worker's memory. After a tally it still lists the last eye's sets."""

    alive: Array  # [wedge, face, word]
    hits: Hits
    met: Array  # the cells that each sweep met, one sweep after another
    spans: Array  # [eye, sweep, 3] where in `met` a sweep's heads begin, where its ends begin, and where they stop
    heads: CellSet
    ends: CellSet  # Walls, and the last cells of unstopped rays that are not air: glass, water, plants.
    reached: CellSet
    names_seen: Array


def scratch_for(window: PackedWindow, rays: Rays, eyes: int, room: int) -> Scratch:
    """For `eyes` at a time, which may meet `room` cells each."""
    slots, ranks, cells = rays.slots.shape[1], rays.ends.shape[1], window.grid.cells.size
    sweeps = len(FACES) * len(rays.ends)
    return Scratch(
        alive=np.zeros_like(rays.owned),
        hits=Hits(
            slots=np.zeros(slots + 2, np.int64),
            marked=np.zeros(slots + 2, np.int64),
            opaque=np.zeros(slots + 2, np.int64),
            heads=np.empty(slots * (2 * rays.radius + 1), np.int64),
            walls=np.empty(ranks + 1, np.int64),
        ),
        met=np.empty(eyes * room, np.int32 if cells < 2**31 else np.int64),
        spans=np.empty((eyes, sweeps, 3), np.int64),
        heads=cell_set(cells, window.headspaces),
        ends=cell_set(cells, sweeps * ranks),
        reached=cell_set(cells, window.headspaces),
        names_seen=np.zeros(len(window.names), np.bool_),
    )


@hot_kernel
def sweep_eyes(window: PackedWindow, rays: Rays, eyes: Array, scratch: Scratch, tallies: Array) -> bool:
    """Add up the radials of the [n, 3] eyes in zeroed `tallies`, and list what they meet. False if there is no room.

    The tables of all wedges are larger than a core's cache. So each wedge is swept for every eye before the next.
    """
    listed = 0
    for wedge in range(len(rays.ends)):
        for face in range(len(FACES)):
            axis, column_axis, row_axis, ahead, aside = FACES[face]
            planes, alive = window.planes[axis], scratch.alive[wedge, face][: rays.words[wedge]]
            for index in range(len(eyes)):
                eye, tally, span = eyes[index], tallies[index], scratch.spans[index, wedge * len(FACES) + face]
                for word in range(len(alive)):
                    alive[word] = rays.owned[wedge, face, word]
                heading = Heading(eye[axis], eye[column_axis], eye[row_axis] + planes.first_row, ahead, aside)
                heads, walls = sweep(planes, rays, wedge, heading, alive, scratch.hits)
                if listed + heads + rays.ends.shape[1] > len(scratch.met):
                    return False
                span[0], span[1] = listed, listed + heads
                _list_hits(window, rays.radius, face, eye, scratch.hits.heads[:heads], scratch.met[span[0] :])
                _list_hits(window, rays.radius, face, eye, scratch.hits.walls[:walls], scratch.met[span[1] :])
                _sum_walls(scratch.hits.walls[:walls], rays.radius, face, tally)
                listed += heads + walls
                if _sum_unstopped(rays.sums[wedge], face, alive, tally):
                    listed += _inspect_unstopped(window, rays, wedge, face, eye, alive, scratch.met[listed:], tally)
                span[2] = listed
    return True


@hot_kernel
def count_sets(window: PackedWindow, steps: int, eyes: Array, scratch: Scratch, tallies: Array) -> None:
    """Complete the tallies that `sweep_eyes` began, with the sizes of each eye's sets."""
    for index in range(len(eyes)):
        eye, tally = eyes[index], tallies[index]
        heads, ends = add(scratch.heads, 0, _flat(window, eye[0], eye[1], eye[2])), 0
        for span in scratch.spans[index]:
            for listed in range(span[0], span[1]):
                heads = add(scratch.heads, heads, scratch.met[unsigned(listed)])
            for listed in range(span[1], span[2]):
                ends = add(scratch.ends, ends, scratch.met[unsigned(listed)])
        tally[HEADS], tally[ENDS] = heads, ends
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
def _list_hits(window: PackedWindow, radius: int, face: int, eye: Array, hits: Array, cells: Array) -> None:
    at = _flat(window, eye[0], eye[1], eye[2])
    per_step = _flat(window, *_oriented(face, 1, 0, 0))
    per_column = _flat(window, *_oriented(face, 0, 1, 0))
    per_row = _flat(window, *_oriented(face, 0, 0, 1))
    for hit in range(len(hits)):
        step, column, row, _ = unpack_hit(hits[hit], radius)
        cells[hit] = at + step * per_step + column * per_column + row * per_row


@inline_kernel
def _sum_walls(walls: Array, radius: int, face: int, tally: Array) -> None:
    longest = tally[LONGEST_SQUARED]
    steps = columns = rows = radials = squares = 0
    for hit in range(len(walls)):
        step, column, row, count = unpack_hit(walls[hit], radius)
        squared = step * step + column * column + row * row
        steps, columns, rows = steps + count * step, columns + count * column, rows + count * row
        radials += count * int(math.sqrt(squared) * RADIAL_UNITS + 0.5)
        squares += count * squared
        longest = max(longest, squared)
    tally[LONGEST_SQUARED] = longest
    _add_ends(tally, face, steps, columns, rows, radials, squares)


@inline_kernel
def _sum_unstopped(sums: Array, face: int, alive: Array, tally: Array) -> int:
    """Add each unbroken range of live rays from the running sums at its two ends. Return how many rays they hold."""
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
    return count


@inline_kernel
def _inspect_unstopped(
    window: PackedWindow, rays: Rays, wedge: int, face: int, eye: Array, alive: Array, ends: Array, tally: Array
) -> int:
    """List the `ends` of live rays that are not air, and return how many.

    Single rays are visited only where one may be the longest yet or may have such an end.
    """
    width, height, depth = window.grid.cells.shape
    listed = 0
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
                ends[listed] = _flat(window, x, y, z)
                listed += 1
    return listed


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
    walls = 0
    for index in range(tally[ENDS]):
        cell = scratch.ends.members[index]
        kind = kinds[unsigned(cell)]
        names_seen[unsigned(window.names[kind])] = True
        flags = window.grid.flags[kind]
        walls += not flags & TRANSPARENT
        # A wall that a body can enter, such as a curtain, may be a headspace too.
        if flags & (PASSABLE | TRANSPARENT) == PASSABLE:
            x, y, z = _unflat(window, cell)
            if is_headspace(window.grid, x, y, z, window.body.height):
                tally[HEADS] = add(scratch.heads, tally[HEADS], cell)
    tally[WALLS] = walls
    names_seen[window.names[0]] |= tally[UNSTOPPED] > tally[ENDS] - walls
    for name in range(len(names_seen)):
        tally[NAMES] += names_seen[name]
        names_seen[name] = False

    for index in range(tally[REACHED]):
        tally[REACHED_AND_SEEN] += holds(scratch.heads, scratch.reached.members[index])
    to_support, supports = _flat(window, 0, window.body.height, 0), 0
    for index in range(tally[HEADS]):
        head = scratch.heads.members[index]
        supports += holds(scratch.ends, head - to_support)
        clear_around(scratch.heads, head)
    tally[SUPPORT_SEEN] = supports

    clear(scratch.ends, tally[ENDS])
    clear(scratch.reached, tally[REACHED])
