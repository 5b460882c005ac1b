from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy.sparse.csgraph import shortest_path

import levelscope
from levelscope import Prop
from levelscope.features import layout as feature
from levelscope.lenses.layout.eyes import Eyes
from levelscope.lenses.layout.sight_graph import seen_from
from levelscope.lenses.layout.visibility import MEANINGS
from levelscope.model.objects import Link
from tests.layout.plans import BLIND, HALLS, as_blocks, as_props, as_scene, carved, linked, walls_of

PILLARED = carved(12, 9, (1, 1, 10, 7), x=(5, 4))


def by_tile(result):
    table = result.table
    return table.assign(column=table.x.astype(int), row=table.z.astype(int)).set_index(["column", "row"]).sort_index()


def graph_of(result):
    return np.array([seen_from(result.visibility.rows, eye) for eye in range(len(result.table))])


def touches(one, other, wall):
    """Whether the segment between two tiles' middles meets a closed square."""
    low, high = Fraction(0), Fraction(1)
    for start, stop, middle in zip(one, other, wall, strict=True):
        if start == stop:
            high = high if start == middle else -1
        else:
            ends = sorted(Fraction(2 * (middle - start) + side, 2 * (stop - start)) for side in (-1, 1))
            low, high = max(low, ends[0]), min(high, ends[1])
    return low <= high


@pytest.mark.parametrize("name", ["edge-cases", "house", "cloister", "caves", "town"])
def test_every_cell_matches_depthmapx(name, data):
    expected = pd.read_csv(data / f"plans/{name}.csv").set_index(["column", "row"]).sort_index()
    found = by_tile(levelscope.layout(data / f"plans/{name}.txt")).fillna(-1)
    assert found.index.equals(expected.index)
    for measure in MEANINGS:
        known = expected[measure].dropna()
        assert found[measure][known.index].to_numpy() == pytest.approx(known.to_numpy(), rel=1e-5), measure


@settings(max_examples=25)
@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 6)), max_size=16))
def test_the_graph_and_its_depths_are_those_of_the_definition(walls):
    dungeon = carved(9, 7, (0, 0, 9, 7))
    for x, z in walls:
        dungeon.tiles[z, x] = ord("x")
    result = levelscope.layout(dungeon)
    tiles, expected = result.table[["x", "z"]].astype(int).to_numpy().tolist(), np.zeros_like(graph_of(result))
    for one, other in combinations(range(len(tiles)), 2):
        expected[one, other] = expected[other, one] = not any(touches(tiles[one], tiles[other], at) for at in walls)
    assert (graph_of(result) == expected).all()
    depths = np.ma.masked_invalid(shortest_path(expected, unweighted=True) + np.diag(np.full(len(tiles), np.inf)))
    assert result.table.mean_depth.to_numpy() == pytest.approx(depths.mean(axis=1).filled(np.nan), nan_ok=True)


@pytest.mark.parametrize("posts", [1, 30, 90])
def test_the_shortcuts_for_open_ground_give_the_measures_of_the_definition(posts):
    dungeon = carved(40, 34, (1, 1, 38, 32))
    dungeon.tiles[*np.random.default_rng(posts).integers(2, 32, (2, posts))] = ord("x")
    result = levelscope.layout(dungeon)
    graph, table = graph_of(result).astype(float), result.table
    seen, in_two = graph.sum(axis=1), graph @ graph
    assert table.clustering.to_numpy() == pytest.approx((in_two * graph).sum(axis=1) / (seen * (seen - 1)))
    assert table.controllability.to_numpy() == pytest.approx(seen / (in_two > 0).sum(axis=1))
    steps = sum(np.linalg.matrix_power(graph + np.eye(len(graph)), lines) == 0 for lines in range(6))
    assert table.mean_depth.to_numpy() == pytest.approx(steps.sum(axis=1) / (len(graph) - 1))


@pytest.mark.parametrize("is_swept", [True, False])
@pytest.mark.parametrize("build", [as_blocks, as_scene])
def test_a_flat_plan_has_one_graph_in_every_form(build, is_swept, monkeypatch):
    expected = by_tile(levelscope.layout(PILLARED))
    if not is_swept:
        monkeypatch.setattr(Eyes, "plan", None)
    found = by_tile(levelscope.layout(build(PILLARED), cell=1, start=(2, 1 if build is as_blocks else 0, 2)))
    pd.testing.assert_frame_equal(found[list(MEANINGS)], expected[list(MEANINGS)])


def test_each_storey_has_its_own_eyes_and_a_floor_parts_them():
    scene = as_scene(PILLARED, *as_props(PILLARED, 4), start=(2, 0, 2))
    scene = linked(scene, Link((2, 0, 2), (2, 4, 2), kind="lift", both_ways=True))
    table, flat = levelscope.layout(scene, cell=1).table, levelscope.layout(PILLARED).table
    for _, storey in table.groupby("y"):
        assert sorted(storey.connectivity) == sorted(flat.connectivity)
    assert sorted(set(table.y)) == [0, 4]


def test_eyes_see_over_a_low_wall_and_not_a_high_one():
    room = carved(12, 9, (1, 1, 10, 7))
    low, high = (as_scene(room, Prop("Counter", (6, 0, 3.5), (2, up, 5)), start=(2, 0, 2)) for up in (1, 2.5))
    assert levelscope.layout(low).mean["mean_depth"] == 1 < levelscope.layout(high).mean["mean_depth"]


def test_the_longest_sightline_the_hub_and_the_hidden_corner():
    cross = carved(43, 23, (1, 10, 41, 3), (20, 1, 3, 21), (23, 1, 3, 1), (25, 2, 1, 1))
    result = levelscope.layout(cross)
    assert result.sightlines[0].length == pytest.approx(np.hypot(40, 2))
    assert result.sightlines[1].length == pytest.approx(np.hypot(20, 2), abs=0.3)
    assert result.hubs[0].at == pytest.approx((21.5, 0, 11.5), abs=1.1)
    assert result.hidden_corners[0].at == (25.5, 0, 2.5)


def test_a_bare_room_has_no_hub_and_no_hidden_corner():
    result = levelscope.layout(carved(12, 9, (1, 1, 10, 7)))
    assert (result.hubs, result.hidden_corners, result.mean["integration_hh"]) == ([], [], None)


def test_only_the_tiles_that_join_the_start_count():
    assert len(levelscope.layout(carved(12, 6, (1, 1, 4, 4), (6, 1, 5, 4), p=(1, 1))).table) == 16


def test_cells_grow_past_the_limit_and_the_output_says_so(monkeypatch):
    dungeon = carved(29, 26, *HALLS, BLIND)
    monkeypatch.setattr(feature, "MAX_FLAT_CELLS", 200)
    monkeypatch.setattr(feature, "USUAL_CELLS", 200)
    result = levelscope.layout(dungeon)
    assert result.cell_size == 2 and len(result.table) < (~walls_of(dungeon)).sum() / 3
    assert any("grew to 2" in note for note in result.notes)


def test_any_number_of_threads_gives_the_same_cells():
    dungeon = carved(60, 40, (1, 1, 58, 10), (1, 1, 5, 38), (1, 30, 58, 9), (30, 5, 2, 30))
    pd.testing.assert_frame_equal(*(levelscope.layout(dungeon, jobs=jobs).table for jobs in (1, 3)))


def test_the_report_has_a_row_for_each_cell_and_leaves_undefined_measures_empty(cli, tmp_path):
    (plan := tmp_path / "plan.txt").write_text("xxxxxxx\nx...x.x\nx...xxx\nx...xxx\nxxxxxxx\n")
    answer = cli("layout", plan, "--out", tmp_path / "out", "--json").json
    lines = (tmp_path / "out/cells.csv").read_text().splitlines()
    assert lines[0] == "x,y,z,connectivity,mean_depth,integration_hh,clustering,control,controllability"
    assert "5.5,0,1.5,0,,,,," in lines and len(lines) == 1 + answer["cells"] == 11
