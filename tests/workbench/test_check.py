from xml.etree import ElementTree

import pytest

import levelscope
from tests.formats import builders
from tests.levels import FLAT, GAME, HALL


@pytest.fixture
def project(tmp_path):
    def write(rules, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        (tmp_path / "levelscope.toml").write_text(rules)
        return tmp_path

    return write


def statuses(result):
    return {(verdict.level, verdict.measure): verdict.status for verdict in result.verdicts}


def test_every_kind_of_level(project, cli):
    rules = """
    [[check]]
    levels = ["a.snake", "a.xsb"]
    moves = [1, 4]
    [[check]]
    levels = "a.stroll"
    game = "stroll.py"
    Solvable = true
    [[check]]
    levels = "a.scene"
    every-door-reachable = true
    coverage = { min = 0.01 }
    [[check]]
    levels = "a.txt"
    pattern = "in room 1"
    matches = { min = 4 }
    wins = 5
    """
    scene = levelscope.Scene(30, 30)
    scene.add("Door", (15, 15), (1, 2, 0.2))
    folder = project(
        rules,
        a_snake=FLAT,
        a_xsb="#####\n#@$.#\n#####\n",
        a_stroll="@.*\n",
        stroll_py=GAME,
        a_txt=HALL,
        a_scene=scene.text(),
    )
    found = cli("check", folder, "--json").json
    assert (found["passed"], len(found["checks"])) == (True, 7)


def test_a_failure_and_a_bad_file_stop_nothing(project, cli, tmp_path):
    folder = project(
        '[[check]]\nlevels = ["*.snake", "gone.snake"]\nmoves = { max = 4 }\n',
        **{"[a]_snake": FLAT.replace("...E...", "....E.."), "b_snake": "rubbish", "c_snake": FLAT},
    )
    ran = cli("check", folder, "--out", tmp_path / "out")
    assert ran.status == 1
    assert "FAILED [a].snake: moves is 5; expected at most 4" in ran.out
    suites = ElementTree.parse(tmp_path / "out/junit.xml").getroot()
    assert (suites.get("tests"), suites.get("failures"), suites.get("errors")) == ("4", "1", "2")
    assert r"| \[a\].snake | moves | at most 4 | 5 |" in (tmp_path / "out/summary.md").read_text(encoding="utf-8")


def test_a_search_at_its_limit_never_passes(project):
    folder = project('[[check]]\nlevels = "a.snake"\nmax_states = 1\nsolvable = false\nmoves = 4\n', a_snake=FLAT)
    solvable, moves = levelscope.check(folder).verdicts
    assert (solvable.status, solvable.value) == ("failed", True)
    assert (moves.status, moves.value) == ("failed", None) and "max_states" in moves.message


def test_only_what_changed_is_computed_again(project):
    rules = '[[check]]\nlevels = "*.snake"\nmoves = 4\n[[check]]\nlevels = "*.scene"\nreachable_area = { min = 300 }\n'
    folder = project(rules, a_snake=FLAT, b_snake=FLAT, c_scene=levelscope.Scene(20, 20).text())
    assert [levelscope.check(folder).computed for _ in range(2)] == [3, 0]
    stricter = levelscope.check(project(rules.replace("moves = 4", "moves = 3")))
    assert (stricter.computed, stricter.passed) == (0, False)
    changed = levelscope.check(
        project(rules, b_snake=FLAT.replace("...E...", "..E...."), c_levelscope_toml="scale = 0.5\n")
    )
    assert changed.computed == 2
    assert list(statuses(changed).values()) == ["passed", "failed", "failed"]
    (folder / ".levelscope/cache/levelscope.json").write_text("{")
    assert levelscope.check(folder).computed == 3


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("movs = 4", "unknown key 'movs'; did you mean 'moves'"),
        ("moves = [9, 1]", "least is above"),
        ("moves = { least = 1 }", "least: unknown key"),
        ("moves = 3", "a dungeon has no measure 'moves'"),
        ('pattern = "arousel rises"\nmatches = 5', "unknown signal 'arousel'"),
        ("", "asks for nothing"),
    ],
)
def test_a_bad_rule_is_named(project, cli, rule, words):
    assert cli("check", project(f'[[check]]\nlevels = "a.txt"\n{rule}\n', a_txt=HALL)).refused(words)


def test_every_level_of_a_collection_is_checked(project):
    levels = "#####\n#@$.#\n#####\n\n#####\n#@.$#\n#####\n"
    folder = project('[[check]]\nlevels = ["a.xsb", "b.txt"]\nsolvable = true\n', a_xsb=levels, b_txt=levels)
    found = [(verdict.level, verdict.status) for verdict in levelscope.check(folder).verdicts]
    assert found == [("a.xsb#1", "passed"), ("a.xsb#2", "failed"), ("b.txt#1", "passed"), ("b.txt#2", "failed")]


def test_a_world_named_by_its_level_dat_is_measured_again_when_it_grows(project):
    folder = project('[[check]]\nlevels = "town/level.dat"\nreachable_area = { min = 1 }\n')
    builders.world(folder / "town", [builders.chunk(31, 0)])
    (folder / "town/level.dat").touch()
    before = levelscope.check(folder).verdicts[0].value
    builders.world(folder / "more", [builders.chunk(32, 0)])
    (folder / "more/region/r.1.0.mca").rename(folder / "town/region/r.1.0.mca")
    assert levelscope.check(folder).verdicts[0].value > before
