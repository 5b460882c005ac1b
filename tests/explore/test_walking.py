import heapq
import math
from dataclasses import replace

import numpy as np
import pytest

import levelscope
from levelscope import Body, Prop, Scene
from levelscope.formats.readers.extrude import FLOOR, WALL, extrude
from levelscope.formats.readers.minecraft.blocks import kind_from_text
from levelscope.formats.reading import dense_level
from levelscope.model.chunks import paste
from levelscope.model.kinds import Palette
from levelscope.model.objects import Link
from levelscope.space.builds import with_builds
from levelscope.space.edits import with_moved, with_prop
from levelscope.space.navgrid import build_navgrid
from levelscope.space.sight import sees_box


def crossing(*props, end=(18, 0, 5), cell=None, **body):
    scene = Scene(20, 10, props=list(props))
    return build_navgrid(replace(scene.level(), body=Body(**body), walk_cell=cell)).path((2, 0, 5), end)


@pytest.mark.parametrize(("height", "passes"), [(0.7, True), (0.8, False)])
def test_steps(height, passes):
    assert bool(crossing(Prop("Kerb", (10, 5), (3, height, 10)))) == passes


@pytest.mark.parametrize(("degrees", "passes"), [(44, True), (47, False)])
def test_slopes(degrees, passes):
    top = 6 * math.tan(math.radians(degrees))
    ramp, deck = Prop("Ramp", (11, 5), (10, top, 6), "ramp", turn=90), Prop("Deck", (17, 5), (6, top, 10))
    assert bool(crossing(ramp, deck, end=(18, top, 5))) == passes


@pytest.mark.parametrize(("clearance", "passes"), [(2.0, True), (1.9, False)])
def test_headroom(clearance, passes):
    assert bool(crossing(Prop("Beam", (10, clearance, 5), (1, 3, 10)))) == passes


@pytest.mark.parametrize("cell", [None, 0.5])
@pytest.mark.parametrize(("gap", "passes"), [(1.05, True), (0.45, False)])
def test_the_body_needs_its_width(gap, passes, cell):
    walls = [Prop("Wall", (10, 5.13 + side * (3 + gap / 2)), (1, 4, 6)) for side in (-1, 1)]
    assert bool(crossing(*walls, cell=cell)) == passes


def test_paths_keep_the_bodys_radius_and_are_smooth():
    walk = crossing(Prop("Column", (10, 5), (4, 4, 4), "cylinder"))
    assert np.hypot(*(walk.points[:, ::2] - (10, 5)).T).min() > 2.3
    assert walk.length == pytest.approx(2 * math.sqrt(64 - 2.5**2) + 5 * math.asin(2.5 / 8), rel=0.02)


def test_over_and_under_a_bridge():
    grid = build_navgrid(levelscope.load("example:valley"))
    under, over = grid.path((100, 0, 10), (100, 0, 26)), grid.path((100, 0, 18), (100, 5, 18))
    assert under.length == pytest.approx(16, abs=0.3) and not under.points[:, 1].any()
    assert over.length > 70 and abs(np.diff(over.points[:, 1])).max() < 0.75


def test_a_drop_goes_one_way():
    level = Scene(20, 10, props=[Prop("Deck", (15, 5), (10, 2.5, 10))]).level()
    grid = build_navgrid(level)
    assert grid.path((18, 2.5, 5), (2, 0, 5)) and not grid.path((2, 0, 5), (18, 2.5, 5))
    assert not build_navgrid(replace(level, body=Body(drop=2))).path((18, 2.5, 5), (2, 0, 5))


def test_a_link_is_taken_when_it_is_quicker():
    level = replace(Scene(100, 20).level(), links=(Link((2, 0, 18), (95, 0, 18), seconds=1),))
    assert build_navgrid(level).path((10, 0, 2), (95, 0, 2)).length == pytest.approx(math.hypot(8, 16) + 16, rel=0.03)


def plain_distances(free, start):
    """The twin of the search: Dijkstra over tiles, with diagonals that cut no corner."""
    best, waiting = {}, [(0.0, start)]
    while waiting:
        cost, (row, column) = heapq.heappop(waiting)
        if (row, column) not in best:
            best[row, column] = cost
            for down, right in np.ndindex(3, 3):
                to = row + down - 1, column + right - 1
                if free[to] and free[row, to[1]] and free[to[0], column]:
                    heapq.heappush(waiting, (cost + math.hypot(down - 1, right - 1), to))
    return best


@pytest.mark.parametrize("seed", range(4))
def test_mazes_against_a_plain_search(seed):
    free = np.pad(np.random.default_rng(seed).random((18, 18)) > 0.35, 1)
    free[9:11, 9:11] = True
    grid, distances = (
        build_navgrid(replace(extrude(np.where(free, FLOOR, WALL)), walk_cell=0.25)),
        plain_distances(free, (9, 9)),
    )
    for row, column in np.argwhere(free)[::5].tolist():
        walk = grid.path((9.5, 0, 9.5), (column + 0.5, 0, row + 0.5))
        assert bool(walk) == ((row, column) in distances)
        if walk:
            assert math.hypot(row - 9, column - 9) - 0.1 <= walk.length <= 1.05 * distances[row, column] + 0.1
            between = walk.points[:-1] + np.linspace(0, 1, 9)[:, None, None] * np.diff(walk.points, axis=0)
            assert free[between[..., 2].astype(int), between[..., 0].astype(int)].all()


def test_lines_of_sight_against_small_steps():
    random = np.random.default_rng(0)
    walls = random.random((24, 24)) < 0.08
    occluders = build_navgrid(replace(extrude(np.where(walls, WALL, FLOOR)), walk_cell=0.25)).occluders
    agreed = []
    for eye, target in random.uniform((0, 0.5, 0), (24, 4.5, 24), (400, 2, 3)):
        target = (target // 0.25 + 0.5) * 0.25
        x, y, z = np.linspace(eye, target, 4000).T
        if not (walls[z.astype(int), x.astype(int)] & (y < 3.2))[[0, -1]].any():
            expected = not (walls[z.astype(int), x.astype(int)] & (y < 3)).any()
            agreed.append(sees_box(occluders, *eye, np.concatenate([target, target])) == expected)
    assert np.mean(agreed) > 0.96  # The rest pass a corner by less than the target's cell.


def test_an_edit_gives_what_preparing_afresh_would():
    setup = levelscope.prepare("example:valley")
    edited = with_moved(with_prop(setup.level, Prop("Spire", (100, 90), (6, 30, 6), tags="Landmark")), 0, (40, 0, 50))
    quick, afresh = setup.edited(edited), levelscope.prepare(edited)
    assert sum(old is not new for old, new in zip(setup.grid.strips, quick.grid.strips, strict=True)) <= 8
    assert levelscope.explore(quick).runs[0].to_json() == levelscope.explore(afresh).runs[0].to_json()
    assert np.isfinite(levelscope.explore(quick).runs[0].visited_at[-1]) and quick.level.objects[0].foot == (40, 0, 50)


BLOCKS = {".": "air", "#": "stone", "_": "oak_slab[type=bottom]", "^": "oak_slab[type=top]", "|": "oak_fence"}
BLOCKS |= {"H": "ladder", "~": "water", "L": "lava", "D": "oak_door", "T": "oak_trapdoor[half=top]", "B": "bell"}
BLOCKS |= {"/": "oak_stairs[facing=east]", "\\": "oak_stairs[facing=west]", "W": "water[level=8]"}


def side_view(*rows):
    palette = Palette()
    cells = [[palette.number(kind_from_text(BLOCKS[row[x]])) for row in reversed(rows)] for x in range(len(rows[0]))]
    return dense_level("schem", palette, np.array(cells, np.uint16)[..., None])


@pytest.mark.parametrize(
    ("rows", "step", "passes"),
    [
        (["..#", ".##", "###"], 1.25, True),
        (["..#", "..#", "###"], 1.25, False),
        (["..#", "._#", "###"], 1.25, False),
        (["..._", "._##", "####"], 0.6, True),
        (["../#", "./##", "####"], 0.6, True),
        ([".\\#", "###"], 0.6, False),
        ([".|.", "###"], 1.25, False),
        ([".#.", ".#.", ".D.", ".D.", "###"], 1.25, True),
        ([".#.", ".#.", ".^.", "...", "###"], 1.25, False),
        ([".H#", ".H#", ".H#", ".H#", "###"], 1.25, True),
        (["#T#", ".H#", ".H#", ".H#", "###"], 1.25, True),
        (["###", ".H#", ".H#", ".H#", "###"], 1.25, False),
        ([".W#", ".W#", ".W#", ".W#", "###"], 1.25, True),
        (["#~~~#", "#~~~#", "#~~~#", "#####"], 1.25, True),
        (["....#", "#~~~#", "#~~~#", "#####"], 1.25, False),
        (["#LLL#", "#####"], 1.25, False),
    ],
)
def test_minecraft_moves(rows, step, passes):
    """From the lowest place on the left to the highest on the right, with no jump over a gap."""
    level = side_view(*rows)
    grid = build_navgrid(replace(level, body=replace(level.body, step=step, jump_distance=0)))
    left, right = ("".join(row[x] for row in rows) for x in (0, -1))
    start = (0, len(rows) - (left.rindex(".") + 1 if "." in left else 0), 0)
    assert bool(grid.path(start, (len(rows[0]) - 1, len(right.lstrip(".")), 0))) == passes


def test_block_kinds_take_tags_and_traits_from_the_side_file(tmp_path):
    path = levelscope.snapshot(side_view("..|..B.", "#######"), tmp_path / "a.schem")
    ends = {"start": (0, 1, 0), "end": (4, 1, 0)}
    assert levelscope.access(path, **ends).end_is_reachable is False
    (tmp_path / "a.levelscope.toml").write_text('passable = ["* Fence"]\n[tags]\n"minecraft:bell" = "landmark"')
    assert levelscope.access(path, **ends).end_is_reachable
    assert [(thing["tags"], thing["bounds"][0]) for thing in levelscope.info(path).objects] == [
        (["landmark"], [5, 1, 0])
    ]


def test_access_in_minecraft():
    level = side_view(
        ".......###", ".......D.#", ".......D.#", ".......###", ".......###", "###.######", "###.######", "##########"
    )
    found = levelscope.access(level, start=(0, 3, 0), end=(1, 3, 0))
    assert [(place.at, place.area) for place in found.pits] == [((3.5, 1, 0.5), 1)]
    assert ([door.at for door in found.doors], found.door_count) == ([(7.5, 5, 0.5)], 1)


def test_logs_without_leaves_are_no_tree():
    cells, palette = np.zeros((12, 6, 3), np.uint16), Palette()
    stone, log, leaves = palette.numbers(map(kind_from_text, ("stone", "oak_log", "oak_leaves")))
    cells[:, 0], cells[2, 1:5, 1], cells[9, 1:5, 1], cells[9, 5, 1] = stone, log, log, leaves
    assert [(tree.type, tree.foot[0]) for tree in with_builds(dense_level("npy", palette, cells)).objects] == [
        ("Tree", 9.5)
    ]


def test_an_edit_of_blocks_gives_what_preparing_afresh_would():
    level = levelscope.load(np.ones((300, 1, 3), int))
    chunks = dict(level.chunks)
    paste(chunks, np.ones((40, 4, 1), np.uint16), (240, 1, 1))
    edited, before = replace(level, chunks=chunks), build_navgrid(level)
    again = build_navgrid(edited, like=before)
    assert again.strips[0] is before.strips[0]
    assert np.array_equal(again.surface.y, build_navgrid(edited).surface.y)
