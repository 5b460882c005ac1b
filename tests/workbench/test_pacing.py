import struct

import numpy as np
import pytest

import levelscope
from levelscope.model.trace import Trace
from tests.finishing.corridors import corridor, doom, entity, quake, wad

NARROWS = "the view narrows for 5s, then opens"


@pytest.fixture
def canyon(tmp_path):
    """A walk east along z 20. High walls close in until x 60, and draw back after it."""
    x, z = np.indices((120, 41))
    cells = np.zeros((120, 30, 41), np.uint8)
    cells[:, 0] = 1
    cells += (abs(z - 20) > 1 + abs(x - 60) // 3)[:, None].astype(np.uint8)
    np.save(tmp_path / "canyon.npy", cells)
    regions = [("West", 0, 59), ("East", 60, 120), ("Cellar", 200, 210)]
    tables = [
        f'[[regions]]\nname = "{name}"\nfrom = [{low}, 0, 0]\nto = [{high}, 9, 41]\n' for name, low, high in regions
    ]
    (tmp_path / "canyon.levelscope.toml").write_text("".join(tables))
    return tmp_path / "canyon.npy"


def walk(start, end, z=20.5, y=1.0, **signals):
    xs = np.linspace(start, end, round(abs(end - start) / 4) + 1)
    return Trace("walk", np.arange(len(xs), dtype=float), np.stack([xs, 0 * xs + y, 0 * xs + z], axis=1), signals)


def test_the_view_narrows_to_the_waist_and_then_opens(canyon):
    result = levelscope.pacing(canyon, NARROWS, walk=walk(20, 100), radius=24)
    assert result.matched
    assert result.matches[0][1].spans[0][1] == 10  # The walk reaches x 60 after 10 s.
    assert not levelscope.pacing(canyon, NARROWS, walk=walk(20, 56), radius=24).matched


def test_regions_are_rooms(canyon):
    patterns = ["in the west, later in the east", "in the east, later in the west", "in the cellar"]
    assert [
        match.matched for _, match in levelscope.pacing(canyon, patterns, walk=walk(20, 100), radius=8).matches
    ] == [
        True,
        False,
        False,
    ]


def test_the_papers_patterns_keep_their_meaning(canyon):
    rated = walk(20, 44, arousal=np.array([0.0, 1, 2, 3, 3, 3, 3]), pleasure=np.zeros(7))
    for pattern in (".*(R[0-9]*AiP.){3}.*", ".*(R[0-9]*AiP.){4}.*"):
        assert (
            levelscope.pacing(canyon, pattern, walk=rated, radius=8).matched == levelscope.match(pattern, rated).matched
        )


def test_the_tower_is_seen_over_a_wall_before_the_gate_behind_it():
    scene = levelscope.Scene(100, 60)
    scene.add("Wall", (40, 18), (1, 6, 36))
    scene.add("Tower", (90, 20), (4, 60, 4))
    scene.add("Gate", (60, 10), (1, 3, 4))
    route = Trace("walk", np.array([0.0, 8, 14, 20]), np.array([[10.0, 0, 20], [36, 0, 45], [50, 0, 45], [58, 0, 20]]))
    patterns = ["the tower comes into view before the gate", "the gate comes into view before the tower"]
    result = levelscope.pacing(scene.level(), patterns, walk=route, radius=16)
    assert [match.matched for _, match in result.matches] == [True, False]


def test_objects_and_the_end_go_by_a_designers_names():
    scene = levelscope.Scene(100, 60, start=(10, 20), end=(60, 20))
    scene.add("Wall", (40, 18), (1, 6, 36))
    scene.add("BlueDoor", (30, 20), (1, 3, 4))
    route = Trace("walk", np.array([0.0, 8, 14, 20]), np.array([[10.0, 0, 20], [36, 0, 45], [50, 0, 45], [58, 0, 20]]))
    patterns = ["the blue door comes into view before the end", "the end appears before the blue door"]
    result = levelscope.pacing(scene.level(), patterns, walk=route, radius=16)
    assert [match.matched for _, match in result.matches] == [True, False]
    assert result.matches[1][1].explanation == "the end did not appear before the blue door appeared"
    assert not result.trace.signals["end"][:8].any()  # The wall hides it.


def test_a_players_table_and_its_report(cli, canyon, tmp_path):
    rows = "".join(f"{second};{20 + 4 * second},5;1;20\r\n" for second in range(21))
    (tmp_path / "player.csv").write_text(f"My run\r\nTime;X;Y;Z\r\n{rows}", newline="")
    command = ("pacing", canyon, "--walk", tmp_path / "player.csv", "--radius", 24, "--goal")
    found = cli(*command, NARROWS, "--out", tmp_path / "out", "--json").json
    assert found["matched"]
    assert {"area", "clutter", "novelty", "room"} <= found["signals"].keys()
    assert (tmp_path / "out/pacing.png").exists()
    assert cli(*command, "the vue narrows").refused("unknown signal 'vue'")


def test_a_walk_in_other_units_is_refused(canyon):
    with pytest.raises(levelscope.InputError, match="off the level"):
        levelscope.pacing(canyon, walk=walk(2000, 2100), radius=8)


def test_a_pathos_log(data):
    log = min((data / "pathos-logs").rglob("*.csv"))
    low, high = (corner(levelscope.read_pathos(log).positions, axis=0) for corner in (np.min, np.max))
    scene = levelscope.Scene()
    scene.add(
        "Ground",
        ((low[0] + high[0]) / 2, low[1] - 1, (low[2] + high[2]) / 2),
        (high[0] - low[0] + 9, 1, high[2] - low[2] + 9),
    )
    result = levelscope.pacing(scene.level(), walk=log, radius=16)
    assert len(result.trace.signals["area"]) == len(result.sentence) + 1 > 100


def test_a_signal_that_the_walk_lacks_is_an_error(cli, canyon, tmp_path):
    with pytest.raises(levelscope.InputError, match="no data for arousal"):
        levelscope.pacing(canyon, "arousal never rises", walk=walk(20, 44), radius=8)
    levelscope.Scene(20, 20, start=(2, 2), end=(18, 18)).save(tmp_path / "yard.scene")
    rule = "[[check]]\nlevels = 'yard.scene'\npattern = 'arousal never rises'\nmatches = { min = 1 }"
    (tmp_path / "levelscope.toml").write_text(rule)
    assert cli("check", tmp_path).refused("no data for arousal")


def test_a_walks_own_noise_is_no_rise(canyon):
    times = np.arange(0, 20, 0.1)
    positions = np.column_stack([20 + 4 * times, 0 * times + 1, 0 * times + 20.5])
    logged = Trace("walk", times, positions, {"hr": np.random.default_rng(0).normal(70, 1, len(times))})
    found = levelscope.pacing(canyon, ["hr rises over 5s", "hr is above 71"], walk=logged, radius=8)
    assert [match.matched for _, match in found.matches] == [False, True]


def test_enemies_and_supplies_go_by_their_names():
    scene = levelscope.Scene(100, 60)
    scene.add("Wall", (50, 18), (1, 6, 36))
    for name, at in {"Enemy": (60, 30), "Enemy 2": (62, 25), "Ammo Box": (30, 43), "Health Pack": (90, 2)}.items():
        scene.add(name, at, (1, 1.5, 1))
    route = Trace("walk", np.array([0.0, 8, 10, 14]), np.array([[10.0, 0, 45], [40, 0, 45], [55, 0, 45], [58, 0, 35]]))
    found = levelscope.pacing(scene.level(), "ammo found rises, later ammo balance is below 0", walk=route, radius=16)
    ends = {name: values[[0, -1]].tolist() for name, values in found.trace.signals.items()}
    assert found.matched
    assert (ends["enemies_met"], ends["health_found"], ends["ammunition_balance"]) == ([0, 2], [0, 0], [0, -1])


def test_a_level_with_no_enemies_that_we_know_of_has_no_threat(canyon):
    with pytest.raises(levelscope.InputError, match="unknown signal 'threat'"):
        levelscope.pacing(canyon, "threat never rises", walk=walk(20, 44), radius=8)


def test_dooms_and_quakes_own_values(tmp_path):
    hall = corridor("start", "", "", "end")
    things = [(200, 40, 3001), (260, 120, 9), (120, 30, 2008), (140, 130, 2012)]  # Imp, shotgun guy, shells, medikit.
    (tmp_path / "a.wad").write_bytes(doom(hall, more_things=things))
    more = [entity("monster_ogre", origin="260 120 24"), entity("monster_of_a_mod", origin="200 40 24")]
    more += [
        entity("item_shells", origin="120 30 0", spawnflags=1),
        entity("item_health", origin="140 99 0", spawnflags=1),
    ]
    (tmp_path / "a.map").write_text(quake(hall, *more))
    found = [levelscope.pacing(tmp_path / name, radius=64) for name in ("a.wad", "a.map")]
    names = ("threat_met", "health_found", "ammunition_found", "ammunition_balance")
    assert [[one.trace.signals[name][-1] for name in names] for one in found] == [
        [60 + 30, 25, 8 * 70, 500 + 8 * 70 - 90],
        [200, 15, 40 * 24 + 2 * 110, 600 + 40 * 24 + 2 * 110 - 200],
    ]
    assert "monster_of_a_mod" in found[1].notes[-1]


def test_a_wads_maps_are_side_by_side(cli, tmp_path):
    lumps = []
    for name, imps in (("MAP01", 1), ("MAP02", 3)):
        one = doom(corridor("start", *[""] * 8, "end"), more_things=[(300, 40 * n + 30, 3001) for n in range(imps)])
        count, at = struct.unpack_from("<II", one, 4)
        entries = list(struct.iter_unpack("<II8s", one[at : at + 16 * count]))[1:]
        lumps += [(name, b""), *((lump.rstrip(b"\0").decode(), one[a : a + size]) for a, size, lump in entries)]
    (tmp_path / "two.wad").write_bytes(wad(*lumps))
    found = cli("pacing", tmp_path / "two.wad", "--radius", 64, "--out", tmp_path / "out", "--json").json
    assert [(one["name"], one["threat_met"]) for one in found["levels"]] == [("MAP01", 60), ("MAP02", 180)]
    assert {"maps.png", "threat.png"} <= {path.name for path in (tmp_path / "out").iterdir()}
