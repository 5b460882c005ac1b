import pytest

import levelscope
from levelscope import Prop
from levelscope.model.objects import Link
from tests.layout.plans import BLIND, HALLS, RING, as_blocks, as_scene, carved, linked

FORMS = {
    "tiles": lambda plan: (plan, 0),
    "blocks": lambda plan: (as_blocks(plan), 1),
    "mesh": lambda plan: (as_scene(plan), 0),
}


@pytest.fixture(params=FORMS)
def laid_out(request):
    def layout_of(plan, start=(2, 2), end=None):
        level, y = FORMS[request.param](plan)
        return levelscope.layout(level, start=(start[0], y, start[1]), end=end and (end[0], y, end[1]))

    return layout_of


def test_a_gap_between_two_halls_is_a_chokepoint_of_its_width(laid_out):
    (gap,) = laid_out(carved(29, 14, *HALLS)).chokepoints
    assert gap.width == pytest.approx(2, abs=0.13) and gap.at[::2] == pytest.approx((15.5, 7), abs=1.1)
    assert gap.beyond == pytest.approx(0.46, abs=0.03)


def test_with_two_gaps_neither_is_the_only_way(laid_out):
    gaps = laid_out(carved(29, 14, HALLS[0], HALLS[2], (15, 1, 1, 2), (15, 10, 1, 3))).chokepoints
    assert [(round(gap.width), gap.beyond) for gap in gaps] == [(2, 0), (3, 0)]


def test_a_blind_passage_is_a_dead_end_of_its_depth(laid_out):
    (blind,) = laid_out(carved(29, 26, *HALLS, BLIND), end=(26, 11)).dead_ends
    assert blind.depth == pytest.approx(12, abs=1.5) and blind.at[::2] == pytest.approx((5, 24.5), abs=1)
    assert blind.mouth[::2] == pytest.approx((5, 13), abs=1.5)


def test_the_way_to_the_end_is_no_dead_end(laid_out):
    assert laid_out(carved(16, 26, HALLS[0], BLIND), end=(5, 24)).dead_ends == []


def test_each_prong_of_a_fork_is_a_dead_end(laid_out):
    fork = carved(30, 26, (1, 1, 28, 12), BLIND, (6, 16, 16, 2))
    assert [round(one.depth / 3) for one in laid_out(fork).dead_ends] == [7, 2]


def test_a_ring_is_one_loop_and_no_dead_end(laid_out):
    result = laid_out(carved(22, 17, *RING))
    assert [loop.length for loop in result.loops] == [pytest.approx(54, abs=8)]
    assert result.dead_ends == result.chokepoints == []


def test_a_ring_with_a_bar_across_has_two_loops(laid_out):
    assert len(laid_out(carved(22, 17, *RING, (10, 1, 2, 15))).loops) == 2


@pytest.mark.parametrize(("start", "behind"), [((2, 2), (55, 55)), ((50, 2), (50, 55)), ((98, 50), (45, 50))])
def test_a_loop_on_open_ground_is_marked_where_its_ways_meet(start, behind):
    scene = levelscope.Scene(100, 100, start=start)
    scene.add("Tower", (50, 50), (10, 9, 10))
    assert [loop.at[::2] for loop in levelscope.layout(scene).loops] == [pytest.approx(behind, abs=2)]


def test_a_hall_with_a_post_has_nothing_to_tell(laid_out):
    result = laid_out(carved(20, 16, (1, 1, 18, 14), x=(9, 7)))
    assert result.chokepoints == result.dead_ends == result.loops == []


def test_a_teleporter_out_of_a_blind_passage_makes_it_a_loop():
    scene = as_scene(carved(29, 26, *HALLS, BLIND), start=(2, 0, 2), end=(26, 0, 11))
    scene = linked(scene, Link((5, 0, 24), (12, 0, 2), kind="teleport"))
    result = levelscope.layout(scene)
    assert (len(result.loops), result.dead_ends) == (1, [])


def test_check_and_diff_take_the_layouts_measures(cli, tmp_path):
    plain, blind = (
        as_scene(carved(29, 26, *rooms), start=(2, 0, 2), end=(26, 0, 11)) for rooms in (HALLS, (*HALLS, BLIND))
    )
    (tmp_path / "a.scene").write_text(blind.text())
    (tmp_path / "levelscope.toml").write_text('[[check]]\nlevels = "a.scene"\ndead_ends = 0\n')
    assert cli("check", tmp_path / "levelscope.toml").status == 1
    assert "dead_ends" in str(levelscope.diff(plain, blind, runs=1, radius=8).to_json()["changed"])


def test_place_finds_where_a_screen_parts_the_view_most():
    hall = as_scene(carved(32, 8, (1, 1, 30, 6)), Prop("Screen", (29, 0, 4), (1, 3, 4)), start=(2, 0, 2))
    found = levelscope.place(hall, move="Screen", measure="mean_depth", grid=5, seeds=2)
    assert 8 < found.to_json()["best"][0]["at"][0] < 24


class TestViewshed:
    YARD = carved(32, 12, (1, 1, 30, 10))
    SCREEN = Prop("Screen", (16, 0, 4), (1, 3, 6))

    def scene(self, height):
        return as_scene(
            self.YARD, self.SCREEN, Prop("Old Tower", (29, 0, 2), (1, height, 1)), start=(2, 0, 2), end=(26, 0, 2)
        )

    def test_the_share_is_that_of_the_ground_with_a_clear_line(self):
        apart = carved(23, 12, (1, 1, 10, 10), (12, 1, 10, 10))
        scene = as_scene(apart, Prop("Statue", (17, 0, 5), (0.2, 1, 0.2)), start=(2, 0, 2))
        scene = linked(scene, Link((2, 0, 2), (14, 0, 2), kind="teleport"))
        assert levelscope.viewshed(scene, "statue").visible_share == pytest.approx(0.5)

    def test_it_says_where_along_the_route_the_target_shows(self):
        (stretch,) = levelscope.viewshed(self.scene(1), "old tower").stretches
        assert 12 < stretch.shows_at[0] < 17 and stretch.lost_at[0] == pytest.approx(26, abs=0.2)

    def test_a_tall_tower_is_lost_only_close_behind_the_screen(self):
        result = levelscope.viewshed(self.scene(5), "Old Tower")
        assert result.stretches[0].shows_after == 0 and result.visible_share == pytest.approx(0.81, abs=0.03)

    def test_a_point_and_the_end_are_targets(self, cli, tmp_path):
        (path := tmp_path / "a.scene").write_text(self.scene(1).text())
        assert cli("viewshed", path, "16,50,6", "--json").json["visible_share"] > 0.9
        assert 0.4 < cli("viewshed", path, "end", "--json", "--out", tmp_path / "out").json["visible_share"] < 0.7
        assert cli("viewshed", path, "old towr").refused("Old Tower")

    def test_with_no_end_it_says_so(self):
        with pytest.raises(levelscope.InputError, match="states no end"):
            levelscope.viewshed(self.YARD, "end")
