"""The isovist baseline: a compiled loop that walks each ray, and stops it at the level's edge.

It does less than the product: it counts H and Pr, and sums the radials.
"""

import math

import numba
import numpy as np

OPAQUE, HEADSPACE = 1, 2


@numba.njit(nogil=True, error_model="numpy")
def per_ray(cells, ends, eye, stamps, stamp):
    """`cells` holds OPAQUE and HEADSPACE bits. `stamps` marks the cells that this eye has counted."""
    width, height, depth = cells.shape
    stamps[eye[0], eye[1], eye[2]] = stamp
    heads, walls, radials = 1, 0, 0.0
    for ray in range(len(ends)):
        to_x, to_y, to_z = ends[ray, 0], ends[ray, 1], ends[ray, 2]
        length = max(abs(to_x), abs(to_y), abs(to_z))
        way_x, way_y, way_z = np.sign(to_x), np.sign(to_y), np.sign(to_z)
        x, y, z = eye[0], eye[1], eye[2]
        error_x = error_y = error_z = length
        for _ in range(length):
            error_x, error_y, error_z = error_x + 2 * abs(to_x), error_y + 2 * abs(to_y), error_z + 2 * abs(to_z)
            if error_x >= 2 * length:
                x, error_x = x + way_x, error_x - 2 * length
            if error_y >= 2 * length:
                y, error_y = y + way_y, error_y - 2 * length
            if error_z >= 2 * length:
                z, error_z = z + way_z, error_z - 2 * length
            at = np.uintp(x), np.uintp(y), np.uintp(z)
            if at[0] >= np.uintp(width) or at[1] >= np.uintp(height) or at[2] >= np.uintp(depth):
                break
            cell = cells[at]
            if cell:
                if stamps[at] != stamp:
                    stamps[at] = stamp
                    heads, walls = heads + (cell >> 1), walls + (cell & OPAQUE)
                if cell & OPAQUE:
                    to_x, to_y, to_z = x - eye[0], y - eye[1], z - eye[2]
                    break
        radials += math.sqrt(to_x * to_x + to_y * to_y + to_z * to_z)
    return heads, walls, radials / len(ends)
