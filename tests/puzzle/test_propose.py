import numpy as np
import pytest

import levelscope
from levelscope.lenses.puzzle.proposing import campaign
from levelscope.lenses.puzzle.proposing.style import learn_style
from levelscope.model.puzzles import Grid
from tests.puzzle import twin
from tests.puzzle.sources import PUSH, game

CRATES = game(
    f"{PUSH}\n[ > Crate | Ball ] -> [ | ]",
    "WWWWWWW\nW.....W\nW.PC.WW\nW..W..W\nW.CWWBW\nW..WWGW\nWWWWWWW",
    win="some Player on Glow",
)


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr(campaign, "_MOST_ROUNDS", 2)


def test_a_pack_is_playable_closed_and_the_same_on_any_number_of_threads(cli, tmp_path):
    answer = cli("propose", "example:warehouse", "--moves", "8..12", "--levels", 2, "--out", tmp_path, "--json").json
    assert [level["length"] for level in answer["levels"]] == [8, 12]
    alone = levelscope.propose("example:warehouse", moves=[8, 12], jobs=1)
    for number, level in enumerate(alone.levels, 1):
        puzzle = levelscope.load_puzzle(answer["file"], level=number)
        assert puzzle.level == level.puzzle.level and levelscope.solve(puzzle).length == level.target
        floor = twin.Sokoban(puzzle.level)
        assert not floor.won(floor.start)
        assert all(row.strip()[0] == row.strip()[-1] == "#" for row in puzzle.level.rows)


def test_a_level_needs_its_mechanic_and_each_of_its_pieces(tmp_path):
    made = levelscope.propose(CRATES, moves=[9], needs="ball", out=tmp_path)
    puzzle = levelscope.load_puzzle(made.file)
    assert levelscope.solve(puzzle).length == 9 and levelscope.solve(puzzle, forbid="ball").status == "unsolvable"
    assert any("ball" in name for name in made.levels[0].needs)
    erased = levelscope.gradient(puzzle, puzzle.game.brushes[0].name).cells
    assert all(erased[y][x] != 9 for x, y in puzzle.level.find("cb"))


def test_levels_keep_the_symmetry_of_the_walls_that_they_started_from():
    hourglass = "#########\n#   #   #\n# $   $ #\n###.@.###\n#       #\n#  ###  #\n#########\n"
    for made in levelscope.propose(hourglass, moves=[10, 14]).levels:
        walls = np.isin(made.puzzle.level.codes(), list(b"#"))
        assert (walls == walls[:, ::-1]).all() and abs(made.length - made.target) <= 2


def test_a_tile_is_expected_beside_what_the_author_puts_it_beside():
    standing, floating = (Grid(("......", *rows, "######")) for rows in (("......", ".C.C.C"), (".C.C.C", "......")))
    style = learn_style(levelscope.load_puzzle(CRATES).game, [standing] * 5, "#")
    assert style.disorder(standing) == 0 and style.disorder(floating) > 3


def test_variations_keep_the_locked_cells():
    original = levelscope.load_puzzle("example:warehouse", level=2).level
    (made,) = levelscope.propose("example:warehouse#2", moves=[20], lock=["goal", "0,0..4,2"]).levels
    level = made.puzzle.level
    assert level != original and set(original.find(".*+")) <= set(level.find(".*+"))
    assert [row[:5] for row in level.rows[:3]] == [row[:5] for row in original.rows[:3]]


def test_snakebird_levels_share_one_file(tmp_path):
    made = levelscope.propose("example:orchard", moves=[8, 10], out=tmp_path)
    assert [level.length for level in levelscope.pack(made.file).levels] == [one.length for one in made.levels]
    assert len(made.levels) == 2
    made.file.write_text(text := made.file.read_text() + "?\n")
    with pytest.raises(levelscope.InputError, match=f"line {len(text.splitlines())}, column 1"):
        levelscope.load_puzzle(made.file, level=2)


def test_a_missed_target_is_told_and_a_stopped_run_keeps_its_best(tmp_path, monkeypatch):
    missed = levelscope.propose("#####\n#@$.#\n#   #\n#   #\n#####\n", moves=[900])
    assert missed.levels[0].length < 900 and "nearest to the target of 900 moves" in missed.notes[0]

    def stop_in_round_two(best, target, rounds):
        if rounds:
            raise KeyboardInterrupt

    monkeypatch.setattr(campaign, "_is_settled", stop_in_round_two)
    with pytest.raises(KeyboardInterrupt):
        levelscope.propose("example:warehouse", moves=[8], out=tmp_path)
    assert levelscope.solve(tmp_path / "proposed.xsb").status == "solved"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (["--moves", "many"], "a range such as"),
        (["--moves", "5,6", "--levels", 3], "lists 2 lengths"),
        (["--needs", "flying"], "no mechanics"),
        (["--lock", "1,1"], "--level"),
    ],
)
def test_bad_requests_are_refused(cli, tmp_path, given, words):
    assert cli("propose", "example:warehouse", *given, "--out", tmp_path).refused(words)
