"""One right answer to each question, on small levels whose answers are known by construction."""

import io

import numpy as np
import pytest
from PIL import Image

import levelscope
from levelscope import Scene
from levelscope.features.subject import open_subject
from levelscope.formats.readers.dungeon import parse_dungeon
from levelscope.space.framing import walk_cell_of
from levelscope.space.storeys import block_storeys, storeys_of
from tests.levels import FLAT, HALL


def room(height=3, floor=0.0, ceiling=True, **places):
    """Its floor is 10 x 10, and its roof 12 x 12."""
    scene = Scene(**places)
    scene.add("Floor", (5, floor - 0.5, 5), (12, 0.5, 12))
    for x, z, size in ((5, -0.5, (12, 1)), (5, 10.5, (12, 1)), (-0.5, 5, (1, 10)), (10.5, 5, (1, 10))):
        scene.add("Wall", (x, floor, z), (size[0], height, size[1]))
    if ceiling:
        scene.add("Ceiling", (5, floor + height, 5), (12, 0.5, 12))
    return scene


def divided(gap, side=20):
    """A wall across the whole level, with a gap in its middle."""
    scene, length = Scene(side, side, start=(side / 2 - 8, side / 2), end=(side / 2 + 8, side / 2)), (side - gap) / 2
    for z in (length / 2, side - length / 2):
        scene.add("Wall", (side / 2, z), (1, 4, length))
    return scene


def two_storeys():
    scene = Scene(start=(2, 0, 2), end=(2, 4, 2))
    scene.add("Floor", (10, -0.5, 6), (20, 0.5, 12))
    scene.add("Upper floor", (10, 3.5, 4), (20, 0.5, 8))
    scene.add("Landing", (18, 3.5, 10), (4, 0.5, 4))
    scene.add("Ramp", (11, 0, 10), (4, 4, 10), shape="ramp", turn=90)
    scene.add("Roof", (10, 7.5, 6), (20, 0.5, 12))
    return scene


# Viewpoints and isovists


@pytest.mark.parametrize("places", [{"start": (2, 0, 2)}, {}])
def test_indoors_the_roof_is_not_measured(places):
    result = levelscope.isovist(room(**places), sample=1, radius=64)
    assert result.viewpoints == 400 and set(result.table["y"]) == {1.75}
    assert result.mean["area"] == 100 and result.mean["vista"] <= 14.3


def test_a_level_of_blocks_keeps_every_place_to_stand():
    cells = np.ones((6, 5, 6), np.uint8)
    cells[1:5, 1:4, 1:5] = 0
    assert levelscope.isovist(cells, sample=1, radius=8).viewpoints == 16 + 36


@pytest.mark.parametrize("floor", [0, 0.2])
def test_a_low_room_has_viewpoints_at_any_height(floor):
    assert levelscope.isovist(room(2.1, floor), sample=1, radius=16).viewpoints == 400


def test_a_meshs_values_are_in_its_units_whatever_the_cells():
    scene = Scene(60, 30)
    scene.add("Wall", (30, 15), (50, 4, 2))
    fine, usual, coarse = (
        levelscope.view(scene, (30, 1.8, 7), radius=16, cell=cell).metrics for cell in (0.25, 0.5, 1)
    )
    for name in ("area", "perimeter", "real_perimeter", "reachability", "mean_radial", "vista", "occlusivity"):
        assert fine[name] == pytest.approx(usual[name], rel=0.1) and coarse[name] == pytest.approx(
            usual[name], rel=0.15
        )


@pytest.mark.parametrize("depth", [30, 200])
def test_a_level_one_unit_wider_has_about_the_same_area(depth):
    areas = [levelscope.view(Scene(width, depth), (50, 2, 8), radius=16).metrics["area"] for width in (200, 201)]
    assert areas[1] == pytest.approx(areas[0], rel=0.05)


# Starts, ends and ledges


@pytest.mark.parametrize("places", [{}, {"end": (8, 0, 8)}, {"start": (2, 3.5, 2), "end": (8, 1.5, 8)}])
def test_the_start_and_the_end_are_on_the_floor(places):
    found = levelscope.access(room(5, **places))
    assert found.start[1] == 0 and found.end_is_reachable is (True if "end" in places else None)


def test_a_guessed_start_is_not_on_top_of_thick_walls():
    scene = Scene(20, 20)
    for at, size in (((10, 3), (20, 6)), ((10, 17), (20, 6)), ((3, 10), (6, 8)), ((17, 10), (6, 8))):
        scene.add("Wall", at, (size[0], 3, size[1]))
    assert levelscope.access(scene).start[1] == 0


def test_a_guessed_start_is_not_in_the_cellar_under_a_field():
    scene = room(floor=-3.5)
    scene.add("Field", (5, -0.4, 5), (24, 0.4, 24), tags="ground")
    for x, z in np.ndindex(3, 2):
        scene.add("Tree", (8 * x - 3, 0, 16 * z - 3), (1, 5, 1))
    assert levelscope.access(scene).start[1] == 0


def test_a_body_steps_off_a_ledge_unless_its_drop_is_set(cli, tmp_path):
    scene = Scene(20, 6, start=(2, 1, 3), end=(18, 0, 3))
    scene.add("Ledge", (3, 0, 3), (6, 1, 6))
    path = scene.save(tmp_path / "a.scene")
    assert levelscope.access(path).end_is_reachable and levelscope.explore(path).runs[0].reached_end
    assert cli("explore", path, "--drop", 0.75).refused("a drop of 1")


@pytest.mark.parametrize("tags", [{}, {"Start": "start", "Finish": "end"}])
def test_platforms_named_start_and_finish_stay_solid(tags):
    scene = Scene()
    for name, x, size in (("Start", 0, (6, 1, 6)), ("Bridge", 10, (14, 1, 3)), ("Finish", 20, (6, 1, 6))):
        scene.add(name, (x, 0, 0), size, tags=tags.get(name, ()))
    found = levelscope.info(scene)
    assert [thing["name"] for thing in found.objects] == ["Start", "Bridge", "Finish"]
    assert (found.start, found.end, levelscope.access(scene).end_is_reachable) == ([0, 1, 0], [20, 1, 0], True)
    assert found.details["guesses"] == ({} if tags else {"start": ["Start"], "end": ["Finish"]})


def test_a_small_marker_is_no_obstacle_and_a_stated_start_beats_a_name():
    scene = Scene(20, 20)
    scene.add("Spawn", (3, 3), (1, 2, 1))
    assert (scene.level().start, scene.level().objects) == ((3, 0, 3), ())
    scene.add("Flag", (9, 9), (0.2, 2, 0.2), tags="start")
    assert scene.level().start == (9, 0, 9)


def test_access_names_the_gap_and_the_floor_beyond_it(cli, tmp_path):
    scene = Scene(start=(2, 0, 2), end=(8, 0, 2))
    for name, x in (("Near", 2), ("Far", 7)):
        scene.add(name, (x, -0.5, 2), (4, 0.5, 4))
    path = scene.save(tmp_path / "a.scene")
    found = cli("access", path, "--json").json
    assert (found["gap"]["across"], found["gap"]["rise"], [one["name"] for one in found["floors"]]) == (
        1,
        0,
        ["on Far"],
    )
    assert "1 across" in cli("access", path).out


def test_access_says_what_is_in_the_gap():
    assert levelscope.access(divided(0.6)).space.gap.obstacle == "an opening too tight for the body"
    over_the_wall = levelscope.access(divided(0)).space.gap
    assert (over_the_wall.obstacle, over_the_wall.rise) == (None, 4)
    assert "No opening leads to it" in levelscope.access(room(5, start=(2, 0, 2), end=(5, 6, 5))).obstacle


@pytest.mark.parametrize("gap", [1.05, 1.9])
def test_a_gap_that_the_body_fits_through_stays_open_on_a_large_level(gap):
    assert levelscope.access(divided(gap, 1600)).end_is_reachable


# What agents see


@pytest.mark.parametrize("x", [95, 600])
def test_a_far_landmark_in_plain_sight_is_seen(x):
    scene = Scene(100, 20, start=(2, 10), end=(20, 10))
    scene.add("Tower", (x, 10), (6, 40, 6), tags="Landmark")
    assert levelscope.explore(scene).never_seen == [] and levelscope.pacing(scene, "the tower is in view").matched
    assert levelscope.explore(scene, rules=levelscope.Rules(view_length=30)).never_seen


def test_a_prop_in_the_sky_changes_nothing_and_is_not_missed():
    scene = Scene(60, 60, start=(3, 5), end=(57, 5))
    scene.add("Tower", (40, 30), (4, 12, 4), tags="landmark")
    old = scene.level()
    scene.add("Moon", (30, 170, 30), tags="deco", passable=True, see_through=True)
    difference = levelscope.diff(old, scene, radius=32)
    assert [change for change in difference.changes if change.old != change.new] == []
    assert "backdrop: Moon" in difference.notes[-1] and levelscope.explore(scene).never_seen == []


@pytest.mark.parametrize("agent", ["utility", "naive"])
def test_runs_differ_by_seed_in_every_command_alike(agent):
    runs = levelscope.explore("example:valley", agent=agent, runs=4).runs
    assert len({run.path_length for run in runs}) == 4
    assert levelscope.explore("example:valley", agent=agent, seed=1).runs[0].path_length != runs[0].path_length
    compared = levelscope.compare(["example:valley"] * 2, agent=agent, runs=4)
    assert list(compared.runs["path_length"]) == [run.path_length for run in runs] * 2
    assert (compared.tests["p"] == 1).all()


# Levels that cannot be finished


def yard(side, gateway):
    """The start is in a yard whose gateway may be shut."""
    scene = Scene(60, 40, start=(2, 2), end=(57, 20))
    scene.add("East wall", (side, side / 2), (1, 5, side + 1))
    scene.add("South wall", (side / 2 + gateway, side), (side - 2 * gateway, 5, 1))
    return scene


def test_a_level_that_cannot_be_finished_passes_no_rule_about_walks(tmp_path):
    yard(8, 0).save(tmp_path / "shut.scene")
    rules = 'levels = "shut.scene"\ncoverage = { min = 0 }\npath_length = { max = 100 }\nmatches = { max = 9 }\n'
    (tmp_path / "levelscope.toml").write_text(f'[[check]]\npattern = "area rises"\n{rules}')
    verdicts = levelscope.check(tmp_path).verdicts
    assert [(one.status, "the end cannot be reached" in one.message) for one in verdicts] == [("failed", True)] * 3


@pytest.mark.parametrize(
    ("goal", "lower"), [("coverage", False), ("reachable_area", True), (lambda scene: -scene.props[1].size[0], True)]
)
def test_a_level_that_cannot_be_finished_never_wins_breed(goal, lower):
    result = levelscope.breed(
        yard, goal, genes={"side": (8, 12), "gateway": (0, 1)}, lower=lower, population=8, generations=2, runs=1
    )
    assert result.genome["gateway"] == 1


def test_a_level_that_cannot_be_finished_never_wins_place():
    result = levelscope.place(divided(2), size=(4, 3, 4), measure="reachable_area", lower=True, grid=5)
    assert np.isnan(result.effects).any() and result.best[0].effect > -40
    with pytest.raises(levelscope.InputError, match="the end cannot be reached"):
        levelscope.place(divided(0), grid=2)


def test_place_finds_where_to_move_what_blocks_the_way():
    scene = divided(2)
    scene.add("Crate", (10, 10), (1, 4, 2))
    assert levelscope.place(scene, move="Crate", measure="end_reachable", grid=2).best[0].effect == 1


def test_a_dungeons_side_file_and_scale_count_in_every_command(tmp_path, cli):
    (path := tmp_path / "hall.txt").write_text(HALL[:23] + "x" + HALL[24:74] + "x" + HALL[75:])
    (tmp_path / "levelscope.toml").write_text('[[check]]\nlevels = "hall.txt"\nend_reachable = true\n')
    assert levelscope.check(tmp_path).passed
    (tmp_path / "hall.levelscope.toml").write_text("[body]\nradius = 1.4\n")
    assert levelscope.access(path).end_is_reachable is False and not levelscope.check(tmp_path).passed
    assert cli("check", tmp_path, "--scale", 2).status == 0


# diff


def test_diff_leads_with_what_broke(cli, tmp_path):
    scene = divided(2)
    scene.add("Chest", (17, 3), (1, 1, 1))
    old = scene.save(tmp_path / "old.scene")
    scene.add("Crate", (10, 10), (1, 4, 2))
    new = scene.save(tmp_path / "new.scene")
    first, second, *rest = cli("diff", old, new, "--radius", 16, "--out", tmp_path / "out").out.splitlines()
    assert first.startswith("Broken: the end can no longer be reached.")
    assert "newly out of reach: Chest at 17,0,3, the floor in the open at 15" in second
    assert not any("coverage" in line for line in rest)
    assert "the end can no longer be reached" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    back = levelscope.diff(new, old, radius=16)
    assert (back.broken, back.mended[0]) == ([], "the end can now be reached.")


def test_diff_says_when_a_puzzle_or_a_dungeon_broke():
    puzzles = [levelscope.load_puzzle(text) for text in (FLAT, FLAT.replace(".########.", ".##....##."))]
    assert levelscope.diff(*puzzles).broken == ["the puzzle can no longer be solved."]
    walled = parse_dungeon("\n".join(row[:9] + "x" + row[10:] for row in HALL.split()))
    assert (
        levelscope.diff(parse_dungeon(HALL), walled, radius=8)
        .broken[0]
        .startswith("the dungeon can no longer be played")
    )


def test_diff_leaves_out_noise():
    scene = Scene(60, 60, start=(3, 5), end=(57, 55))
    scene.add("Tower", (40, 20), (4, 12, 4), tags="landmark")
    old = scene.level()
    scene.props[0] = levelscope.Prop("Tower", (40.3, 20), (4, 12, 4), tags="landmark")
    difference = levelscope.diff(old, scene, radius=16)
    assert difference.changed == [] and sum(change.old != change.new for change in difference.changes) > 5


# Maps


def test_each_storey_gets_a_map_of_its_own_floor():
    ground, upper = storeys_of(open_subject(two_storeys()).space)
    assert (ground.name, upper.name) == ("storey 1 (y = 0)", "storey 2 (y = 4)")
    assert np.median(ground.plan.heights[ground.floor]) == 0 and np.median(upper.plan.heights[upper.floor]) == 4
    assert [storey.name for storey in storeys_of(open_subject(room()).space)] == [""]


def test_a_bridge_over_open_ground_is_no_storey():
    assert len(storeys_of(open_subject("example:valley").space)) == 1


def test_a_building_of_blocks_has_storeys_and_open_country_has_none():
    cells = np.zeros((12, 9, 12), np.uint8)
    cells[:, ::4] = 1
    for layers, count in ((cells, 3), (cells[:, :2], 1)):
        result = levelscope.isovist(layers, sample=1, radius=4)
        feet = result.setup.feet(result.positions)
        assert len(block_storeys(result.level, feet, result.level.to_area((0, 0, 11, 11)))) == count


@pytest.mark.parametrize(
    ("command", "picture"), [("isovist", "area.png"), ("access", "access.png"), ("explore", "paths.png")]
)
def test_reports_have_a_panel_for_each_storey(cli, tmp_path, command, picture):
    def size_for(scene):
        assert cli(command, scene.save(tmp_path / "a.scene"), "--out", tmp_path / "out").status == 0
        return Image.open(io.BytesIO((tmp_path / "out" / picture).read_bytes())).size

    assert size_for(two_storeys()) != size_for(Scene(20, 12, start=(2, 2), end=(18, 10)))


def test_any_tall_object_in_plain_sight_is_seen_from_a_small_level():
    scene = Scene(100, 20, start=(2, 10), end=(10, 10))
    scene.add("Well", (12, 3), (1, 1, 1), tags="Landmark")
    scene.add("Barn", (95, 10), (4, 5, 4))
    assert levelscope.explore(scene, agent="naive").never_seen == []


def test_the_tops_of_walls_that_join_are_no_floor():
    scene = Scene(30, 30, start=(2, 2))
    scene.add("Wall", (15, 10), (20, 3, 2))
    scene.add("Wall", (24, 18), (2, 3, 14))
    found = levelscope.access(scene)
    assert found.floors == [] and [place.name for place in found.roofs] == ["on Wall"]


def plain(side=1400, **more):
    scene = Scene(side, side, start=(2, 2), end=(side - 10, side - 10))
    for at in (20, side / 2, side - 20):
        scene.add("Tower", (at, at), (8.2, 9, 8.2), **more)
    return scene


@pytest.mark.parametrize("shape", ["box", "cylinder"])
def test_a_wide_plain_is_walked_in_wide_cells_and_seen_in_fine_ones(shape):
    scene = plain(shape=shape)
    assert levelscope.access(scene).to_json()["cell_size"] == 2
    assert levelscope.review(scene).findings == []
    wide, fine = (levelscope.viewshed(scene, "end", **options).visible_share for options in ({}, {"cell": 0.5}))
    assert wide == pytest.approx(fine, abs=0.02)


@pytest.mark.parametrize(("shape", "share"), [("box", 1), ("cylinder", 3 / 4)])  # A cylinder has twelve sides.
def test_areas_on_a_wide_plain_are_not_rounded_to_its_cells(shape, share):
    scene = plain(shape=shape)
    scene.add("Cloud", (300, 40, 300), (10, 2, 20))
    found, top = levelscope.access(scene), share * 8.2**2
    assert found.to_json()["cell_size"] == 2
    assert [place.area for place in found.roofs] == pytest.approx([top] * 3)
    assert 1400**2 - found.reachable_area == pytest.approx(3 * top)


@pytest.mark.parametrize(
    "detail",
    [
        {"at": (29.4, 20), "size": (8, 9, 8)},  # a narrow gap
        {"at": (200, 200), "size": (8, 0.5, 8)},
        {"at": (200, 200), "size": (8, 6, 20), "shape": "ramp"},
        {"at": (200, 200), "size": (1, 9, 1)},
        {"at": (5, 200), "size": (8, 9, 8)},  # beside the edge
        {"at": (6.5, 6.5), "size": (8, 9, 8)},  # beside the start
    ],
)
def test_any_detail_keeps_a_wide_plain_in_the_bodys_cells(detail):
    scene = plain()
    scene.add("Detail", **detail)
    assert walk_cell_of(scene.level()) == 0.5
