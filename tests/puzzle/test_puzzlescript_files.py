"""A game's own file: its mistakes, its legend, its levels, and the commands that work on it."""

import io
import pickle
import re

import pytest
from PIL import Image

import levelscope
from levelscope.examples import example_path
from levelscope.formats.text import rewritten
from levelscope.lenses.puzzle.games.puzzlescript.mechanics import mechanics_in
from levelscope.report.puzzle_pictures import level_png, solution_gif
from tests.puzzle.sources import PUSH, game, line_of

SMALL = game(PUSH, "message Hello (there\n\nPC.T\n....\n\n(the second)\n  .pC..T (keep me)\n  ......\nmessage Bye")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("| > Crate ]", "| > Crat ]", "did you mean 'crate'"),
        ("| > Crate ]", "| > Crate | ]", "as many cells"),
        ("| > Crate ]", "| moving Crate ]", "which way `moving`"),
        ("| > Crate ]", "| Thing ]", "which thing"),
        ("| > Crate ]", "| Crate Wall ]", "cannot put both"),
        ("| Crate ] ->", "| Crate Wall ] ->", "never find both"),
        ("| Crate ] ->", "| Crate ]", "needs an arrow"),
        ("[ > Player | Crate ] ->", "late [ > Player | Crate ] ->", "late rule"),
        (PUSH, "endloop", "no startloop"),
        (PUSH, "[ no D ] -> [ ]", "cannot follow `no`"),
        ("Thing = Crate or Ball", "Thing = Crate or Ball and Wall", "both `and` and `or`"),
        ("D = Crate and Target", "D = Crate and Wall", "one layer"),
        ("all Target on Crate", "all Target in Crate", "a win condition is"),
        ("PC.T", "PC?T", "column 3: '?' is not in the legend"),
        ("title A test", "titel A test", "did you mean 'title'"),
        ("title A test", "(title A test (", "never closed"),
        ("title A test", "sprite_size 8", "sprite_size is an extension from a fork"),
        (PUSH, f"global {PUSH}", "global is an extension from a fork"),
        (PUSH, f"{PUSH} goto end", "goto is an extension from a fork"),
        ("message Bye", "section Finale", "section is an extension from a fork"),
    ],
)
def test_a_mistake_gets_a_message_with_its_line(old, new, words, cli, tmp_path):
    text = SMALL.replace("message Hello (there", "message Hello").replace(old, new)
    (path := tmp_path / "game.txt").write_text(text)
    assert cli("solve", path, "--level", 2 if "Bye" in old else 1).refused(f"line {line_of(text, new)}", words)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("darkblue", "navy", "navy is not a colour"),
        (".0.0.", ".7.0.", "no colour numbered 7"),
        ("D = Crate", "P = Wall\nD = Crate", "P is already defined"),
        ("SOUNDS\n", "SOUNDS\nPlayer hums 12", "a sound is written as"),
        ("PC.T\n....", "PC.T\n..", "not as long as the map's first"),
        (PUSH, f"{PUSH}\n[ Ball ] [ Wall ] -> [ ]", "this rule is skipped"),
    ],
)
def test_a_mistake_that_puzzlescript_plays_on_with_is_a_note(old, new, words):
    solution = levelscope.solve(SMALL.replace(old, new), level=1)
    assert solution.length == 2
    assert [note for note in solution.notes if re.match(r"line \d+: ", note) and words in note]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_and_keeps_its_bytes_however_it_was_saved(encoding, end, tmp_path):
    text = SMALL.replace("A test", "Café")
    (path := tmp_path / "game.txt").write_bytes(content := text.replace("\n", end).encode(encoding))
    puzzle = levelscope.load_puzzle(path, level=2)
    assert levelscope.solve(puzzle).length == 3
    level = puzzle.game.paint(puzzle.game.resize(puzzle.level, 6, 3), (0, 2), "wall")
    expected = text.replace("  ......\n", "  ......\n  W.....\n").replace("\n", end).encode(encoding)
    assert rewritten(content, puzzle.game.write_entry(level, 2)) == expected


def test_writing_a_level_changes_only_its_cells():
    puzzle = levelscope.load_puzzle(SMALL, level=2)
    rules, level = puzzle.game, puzzle.level
    assert rules.write_entry(level, 2) == SMALL
    assert rules.write_entry(rules.paint(level, (3, 0), "Crate and Target"), 2) == SMALL.replace(".pC..T", ".pCD.T")
    assert rules.write_entry(rules.resize(level, 4, 1), 2) == SMALL.replace(
        ".pC..T (keep me)\n  ......", ".pC. (keep me)"
    )
    assert levelscope.load_puzzle(puzzle.text()).level == level


def test_brushes_are_the_legend_and_pictures_use_the_sprites():
    puzzle = pickle.loads(pickle.dumps(levelscope.load_puzzle(SMALL, level=1)))
    names = ["Background", "Target", "Wall", "Player", "Crate", "Ball", "Spark", "Glow", "Crate and Target"]
    assert [brush.name for brush in puzzle.game.brushes] == names
    colours = {colour for _, colour in Image.open(io.BytesIO(level_png(puzzle, "", {}))).getcolors(2**20)}
    assert {(0x44, 0x89, 0x1A), (0xEB, 0x89, 0x31), (0x1B, 0x26, 0x32)} <= colours


def test_an_animation_has_the_colours_that_show_only_later():
    frames = Image.open(io.BytesIO(solution_gif(levelscope.solve("example:lanterns", level=1))))
    frames.seek(frames.n_frames - 1)
    assert (0xF5, 0x8F, 0xC2) in {colour for _, colour in frames.convert("RGB").getcolors(2**20)}


def test_a_gradient_is_each_edit_of_the_text_solved_alone():
    text = example_path("example:lanterns").read_text()
    rows = ["########", "#P#B...#", "#...L.~#", "#.B.~~##", "########"]
    gradient = levelscope.gradient(text, level=2)
    assert list(gradient.tools) == ["Background", "Hedge", "Lantern", "Bud", "Ice"]
    for glyph, cells in zip(".#LB~", gradient.tools.values(), strict=True):
        for y, row in enumerate(rows):
            for x, old in enumerate(row):
                edited = [*rows[:y], row[:x] + glyph + row[x + 1 :], *rows[y + 1 :]]
                alone = levelscope.solve(text.replace("\n".join(rows), "\n".join(edited)), level=2)
                expected = "illegal" if old == "P" else "same" if old == glyph else alone.length or "unsolvable"
                assert cells[y][x] == expected


def test_the_player_is_moved_and_a_brush_goes_by_its_character(cli):
    assert levelscope.gradient(SMALL, "p", level=1).cells[1] == [3, 4, 5, 6]
    assert "Placing Hedge" in cli("gradient", "example:lanterns", "--place", "#").out


def test_tune_trim_check_and_diff(cli, tmp_path):
    (path := tmp_path / "game.txt").write_text(SMALL)
    tuned = cli("tune", f"{path}#2", "--place", "crate", "--easier", "--out", tmp_path / "out", "--json").json
    assert (tuned["before"], tuned["after"]) == (3, 1)
    saved = tmp_path / "out" / "tuned.txt"
    assert saved.read_text() == SMALL.replace(".pC..T", ".pC..C")
    assert cli("diff", f"{path}#2", f"{saved}#2", "--json").json["changed_cells"] == 1
    assert levelscope.trim(game(PUSH, "PC.T\nW..B")).together == ((0, 1), (3, 1))
    (tmp_path / "levelscope.toml").write_text('[[check]]\nlevels = "*.txt"\nmoves = { min = 3 }\n')
    assert [verdict.status for verdict in levelscope.check(tmp_path).verdicts] == ["failed", "passed"]


def test_mechanics_are_the_rules_that_affect_play(cli, tmp_path):
    pull, roll = "[ < Player | Crate ] -> [ < Player | < Crate ]", "[ > Player | Ball ] -> [ > Player | > Ball ]"
    glow, crush = "late [ Player ] -> [ Player Glow ]", "[ > Crate | Wall ] -> [ | Wall ]"
    text = game("\n".join([PUSH, pull, roll, glow, crush]), "PC.T\n....\n\nPCT.\nWWWW")
    names = ("player-pushes-crate", "player-pulls-crate", "player-pushes-ball", "wall-removes-crate")
    line = dict(zip((PUSH, pull, roll, crush), names, strict=True))
    found = levelscope.mechanics(text, level=1)
    assert found.needed == {line[PUSH]: True, line[pull]: False, line[roll]: False, line[crush]: False}
    assert found.unused == {line[roll]: True, line[crush]: True}
    assert levelscope.mechanics(text, level=1, max_states=2).unused[line[crush]] is None
    (path := tmp_path / "game.txt").write_text(text)
    told = cli("mechanics", path).out
    assert f"No level of the game can use these:\n  {line[roll]} (line {line_of(text, roll)}): {roll}" in told
    assert cli("solve", path, "--forbid", line_of(text, PUSH), "--json").json["status"] == "unsolvable"
    assert cli("solve", path, "--forbid", 3).refused("no rule at '3'")


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        ("late [ Ball | Ball | Ball ] -> [ | | ]", "three-ball-vanish"),
        ("[ Spark ] -> [ Background ]", "spark-vanishes"),
        ("[ > Player | Crate ] -> [ Player | Ball ]", "player-turns-crate-into-ball"),
        ("[ > Crate | Wall ] -> [ Ball | Wall ]", "crate-becomes-ball-at-wall"),
        ("[ > Player | Wall ] -> cancel", "wall-blocks-player"),
        ("[ Glow Player ] -> win", "player-wins-at-glow"),
        ("down [ Crate | no Wall ] -> [ | Crate ]", "crate-falls"),
        ("[ > Crate | Crate ] [ Player ] -> [ > Crate | > Crate ] [ Player ]", "crate-pushes-crate"),
    ],
)
def test_a_mechanic_is_named_by_what_it_does(rule, name):
    assert list(mechanics_in(game(rule, "PC.T"))) == [name]


def test_a_solution_without_a_rule_is_a_real_one():
    text = game(f"{PUSH}\n[ < Player | Crate ] -> [ < Player | < Crate ]", "PCT.\n....")
    without = levelscope.mechanics(text).without["player-pushes-crate"]
    assert without.length == 5 and levelscope.solve(text, moves=without.notation).check.shorter_by == 4
