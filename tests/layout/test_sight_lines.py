"""Lines of sight, which skip whole blocks of columns, against a plain twin that tries every span."""

import numpy as np
import pytest

import levelscope
from levelscope.lenses.layout.sight_graph import seen_from
from levelscope.space.columns import THIN, Columns
from levelscope.space.raster import Frame
from levelscope.space.sight import can_see, occluders_of


def meets_a_span(columns, frame, eye, target):
    x, z = np.divmod(np.repeat(np.arange(frame.width * frame.depth), np.diff(columns.first)), frame.depth)
    x, z = frame.x + x * frame.cell, frame.z + z * frame.cell
    boxes = np.array([(x, columns.low, z), (x + frame.cell, columns.high, z + frame.cell)])
    shares = (boxes - eye[:, None]) / (target - eye)[:, None]
    enters, leaves = shares.min(axis=0).max(axis=0).clip(min=0), shares.max(axis=0).min(axis=0).clip(max=1)
    return ((enters < leaves) & (columns.flags & THIN == 0)).any()


@pytest.mark.parametrize(("width", "depth", "share"), [(3, 2, 0.5), (37, 70, 0.05), (300, 1, 0.05), (150, 130, 0.01)])
def test_a_line_is_blocked_by_just_the_spans_that_it_meets(width, depth, share):
    random, frame = np.random.default_rng(width), Frame(-3.0, 5.0, 0.5, width, depth)
    counts = 2 * (random.random(width * depth) < share)
    low, high = np.sort(random.uniform(0, 10, (counts.sum() // 2, 4))).reshape(-1, 2).T.astype(np.float32, order="C")
    flags = (THIN * (random.random(len(low)) < 0.2)).astype(np.uint16)
    columns = Columns(np.append(0, counts.cumsum()).astype(np.int32), low, high, flags)
    occluders, (x0, z0, x1, z1) = occluders_of(columns, frame), frame.corners
    lines = random.uniform((x0 - 1, 0, z0 - 1), (x1 + 1, 10, z1 + 1), (300, 2, 3))
    lines = [line for line in lines if not meets_a_span(columns, frame, line[0], line[0] + 1e-6)]
    blocked = [meets_a_span(columns, frame, *line) for line in lines]
    assert 0 < sum(blocked) < len(lines)
    assert [not can_see(occluders, *line) for line in lines] == blocked


def test_the_graph_of_a_level_with_heights_has_the_lines_that_are_clear():
    found = levelscope.layout("example:keep").visibility
    grid, random = found.eyes.grid, np.random.default_rng(0)
    eyes, hair = found.eyes.feet + np.array([0, grid.body.eye, 0]), 1e-5 * grid.frame.cell
    for one, other in random.choice(len(eyes), (400, 2), replace=False):
        aside = np.cross(eyes[other] - eyes[one], (0, 1, 0))
        aside *= hair / (np.linalg.norm(aside) or 1)
        is_clear = all(can_see(grid.occluders, eyes[one] + side, eyes[other] + side) for side in (aside, -aside))
        assert seen_from(found.rows, one)[other] == is_clear
