import shutil
from itertools import product

import numpy as np
import pytest

import levelscope
from benchmarks.light import compared
from levelscope.formats.readers.minecraft.blocks import bedrock_kind, kind_from_text, legacy_kind
from levelscope.space.light import block_light
from tests.explore.towns import Town


def states(found):
    return [(one.can_be_entered, one.unreachable_floor, one.dark_floor, one.is_on_road) for one in found.buildings]


SOUND = (True, 0, 0, True)


@pytest.fixture
def case(data):
    return data.parent / "cases/settlement"


def test_each_planted_fault_is_named_with_its_cause(case):
    findings = levelscope.review(case / "bad.schem").findings
    causes = [
        "3 blocks above the ground",
        "no door",
        "of iron",
        "bookshelf",
        "no ladder",
        "no light",
        "No path",
        "gap of 7",
    ]
    assert [cause in one.message for cause, one in zip(causes, findings, strict=True)] == [True] * 8
    assert [int(one.at[0] - 4) // 11 for one in findings[:7]] == [0, 1, 2, 5, 3, 4, 6]
    assert findings[-1].at == (48.5, 4, 20.5)
    assert not levelscope.review(case / "good.schem").findings


def test_the_rows_are_in_the_json_and_the_report(cli, case, tmp_path):
    answer = cli("access", case / "bad.schem", "--json", "--out", tmp_path).json
    rows = [[one[key] for one in answer["buildings"]] for key in ("can_be_entered", "unreachable_floor", "dark_floor")]
    assert rows == [
        [False] * 3 + [True, True, False, True, True],
        [49, 49, 49, 25, 0, 48, 0, 0],
        [0] * 4 + [47, 0, 0, 0],
    ]
    assert answer["buildings"][1]["bounds"] == [[15, 3, 10], [21, 11, 16]]
    assert answer["road_gaps"][0]["ends"] == [[44.5, 4, 20.5], [52.5, 4, 20.5]]
    assert (tmp_path / "buildings.png").exists()
    assert cli("review", case / "bad.schem", "--json").json["buildings"] == answer["buildings"]


def test_check_diff_and_compare_name_what_is_broken(cli, case, tmp_path):
    shutil.copytree(case, tmp_path, dirs_exist_ok=True)
    (tmp_path / "levelscope.toml").write_text("[[check]]\nlevels = '*.schem'\ndark_floor = 0\nroad_gaps = 0")
    for _ in ("measured", "remembered"):
        failed = [one.message for one in levelscope.check(tmp_path).verdicts if one.status != "passed"]
        assert ["51,4,13" in failed[0], "44,4,20" in failed[1], len(failed)] == [True, True, 2]
    changed = levelscope.diff(case / "good.schem", case / "bad.schem", runs=1, sample=0.01, radius=8)
    assert sum("building at" in words or "gap" in words for words in changed.broken) == 8
    text = cli("compare", case / "bad.schem", case / "good.schem", "--agent", "naive").out
    assert text.startswith("Something is broken in 1 of 2")
    assert "tests" not in text
    assert [line.split()[1] for line in text.splitlines()[-2:]] == ["good", "bad"]


@pytest.mark.parametrize(
    ("walls", "ground", "road"),
    [
        ("spruce_log", "grass_block", "gravel"),
        ("sandstone", "sand", "smooth_sandstone"),
        ("stone", "grass_block", "coarse_dirt"),
        ("white_terracotta", "snow_block", "cobblestone"),
        ("bricks", "gravel", "gray_concrete"),
    ],
)
def test_any_materials_will_do(tmp_path, walls, ground, road):
    town = Town(ground, road).house(4, walls, gable=True).house(15, walls, path=False).house(26, walls, light=None)
    town.house(48, walls).fill(np.s_[38:43, 3, 20:22], ground)
    found = levelscope.access(town.saved(tmp_path))
    assert states(found) == [SOUND, (True, 0, 0, False), (True, 0, 25, True), SOUND]
    assert [gap.length for gap in found.road_gaps] == [5]


def test_houses_that_share_a_wall_are_told_apart(tmp_path):
    found = levelscope.access(Town().house(4).house(10, door=None).house(16, door="air").saved(tmp_path))
    assert states(found) == [SOUND, (False, 25, 0, True), SOUND]


@pytest.mark.parametrize(
    ("where", "block", "cause"),
    [
        (np.s_[7, 4:6, 17], "oak_log", "blocked from the front by the oak log"),
        ((7, 4, 15), "furnace", "blocked from behind by the furnace"),
        (np.s_[1:14, 1:4, 17:25], "air", "3 blocks above the ground"),
    ],
)
def test_a_door_says_why_it_cannot_be_used(tmp_path, where, block, cause):
    town = Town().house(4)
    town.fill(where, block)
    assert cause in levelscope.access(town.saved(tmp_path)).buildings[0].why_not_entered


def test_monsters_need_a_bare_and_solid_floor(tmp_path):
    town = Town().house(4, light=None).house(15, light="redstone_lamp[lit=false]").house(26, light="soul_lantern")
    for z, (y, block) in enumerate([(4, "red_carpet"), (3, "glass"), (4, "rail"), (3, "oak_slab[type=bottom]")], 11):
        town.fill(np.s_[5:10, y, z], block)
    assert [one.dark_floor for one in levelscope.access(town.saved(tmp_path)).buildings] == [5, 25, 0]


def test_with_no_roads_there_is_one_fact_and_a_side_file_can_name_them(tmp_path):
    path = Town(road="mycelium").house(4).house(15, path=False).saved(tmp_path)
    review = levelscope.review(path)
    assert not review.findings
    assert [fact.kind for fact in review.facts].count("road") == 1
    (tmp_path / "levelscope.toml").write_text("[[check]]\nlevels = 'town.schem'\nbuildings_off_road = 0")
    assert "no road was found" in levelscope.check(tmp_path).verdicts[0].message
    (tmp_path / "town.levelscope.toml").write_text("roads = 'Mycel*'")
    assert [one.is_on_road for one in levelscope.access(path).buildings] == [True, False]


def test_a_road_that_leads_to_no_door_is_still_a_road(tmp_path):
    found = levelscope.access(Town().house(4, path=False).house(15, path=False).saved(tmp_path))
    assert [one.is_on_road for one in found.buildings] == [False, False]


def test_unknown_blocks_leave_the_answer_unknown(tmp_path):
    town = Town().house(4, door=None).house(15, light="mod:lamp")
    town.fill(np.s_[7, 4:6, 16], "mod:curtain")
    assert states(levelscope.access(town.saved(tmp_path))) == [(None, None, 0, True), (True, 0, None, True)]


def test_a_real_village(data):
    found = levelscope.access(data / "minecraft/voxelum/1.19.3")
    (shut,) = [one for one in found.buildings if not one.can_be_entered]
    assert len(found.buildings) == found.door_count == 15
    assert "oak leaves at 56,70,104" in shut.why_not_entered
    assert [one.at for one in found.buildings if one.dark_floor or not one.is_on_road] == [(86.5, 67, 94.5)]


@pytest.mark.parametrize("region", ["huge-builds", "go-mc", "voxelum/1.16.5"])
def test_light_is_the_games_own(data, region):
    _, theirs, ours = compared(data / "minecraft" / region / "region/r.0.0.mca")
    assert len(theirs) > 1000
    assert (theirs == ours).mean() >= 0.99


@pytest.mark.parametrize(
    ("between", "beyond"),
    [
        (["glass", "oak_leaves"], 11),
        (["tinted_glass", "air"], 0),
        (["oak_slab[type=bottom]", "oak_slab[type=bottom]"], 11),
        (["oak_slab[type=bottom]", "oak_slab[type=top]"], 0),
        (["oak_slab[type=double]", "air"], 0),
        (["oak_stairs[facing=east,half=bottom,shape=straight]", "air"], 0),
        (["oak_stairs[facing=north,half=bottom,shape=straight]", "air"], 11),
    ],
)
def test_light_crosses_a_face_unless_it_is_covered(between, beyond):
    kinds = list(map(kind_from_text, ["torch", *between, "air"]))
    assert block_light(np.arange(4).reshape(4, 1, 1), kinds)[-1] == beyond


def test_light_agrees_with_plain_relaxation():
    kinds = list(map(kind_from_text, ["air", "stone", "glowstone", "redstone_torch", "magma_block"]))
    blocks = np.random.default_rng(0).choice(5, (9, 7, 8), p=[0.6, 0.37, 0.005, 0.015, 0.01])
    light = np.pad(np.array([0, 0, 15, 7, 3])[blocks], 1)
    for _, cell in product(range(15), np.argwhere(np.isin(blocks, (0, 3))) + 1):
        around = cell + np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
        light[*cell] = max(light[*cell], light[*around.T].max() - 1)
    assert (block_light(blocks, kinds) == light[1:-1, 1:-1, 1:-1]).all()


def test_each_edition_says_in_its_own_way_that_a_block_is_lit():
    lit = [kind_from_text("furnace[lit=true]"), legacy_kind(62, 2), bedrock_kind("minecraft:lit_furnace", {})]
    unlit = [kind_from_text("furnace"), legacy_kind(75, 5), bedrock_kind("minecraft:campfire", {"extinguished": 1})]
    assert [kind.optics.emission for kind in lit + unlit] == [13, 13, 13, 0, 0, 0]
