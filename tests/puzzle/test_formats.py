import pytest
from hypothesis import given, settings, strategies as st

import levelscope
from levelscope.examples import examples
from levelscope.lenses.puzzle.games.snakebird import formats
from levelscope.lenses.puzzle.registry import GAMES, read_puzzle
from tests.puzzle.levels import drawn, random_snakebird, random_sokoban

# Format 1 as it was first written. It must always open.
KEPT_SAMPLE = """snakebird format 1
exit: 2,1
teleporter: 4,2
.......O
v>R.F..A
>^..00.A
###.xx##
#G#~~###
~~~~~~~~
"""
HOG2 = "snake8x5\n........\n......E.\nba>.F.1.\nGGGGSGGG\n........\n"
APOCALYPTECH = "Alg: BFS\nDecoration 0: 1\nO-O\nLevel: Test\n      E\n>>R F 0\nwwww%www\n"
ANHINGA = "8b5EbfGadaianasbcbhbmKaxFawBbgSamLL"
XSB = "Title: one\n\n#####\n#@$.#\n#####\n\n; 2\n######\n#@$-.#\n######\nAuthor: nobody\n"
SAMPLES = {"a.snake": KEPT_SAMPLE, "a.map": HOG2, "a.txt": APOCALYPTECH, "link.txt": ANHINGA, "a.xsb": XSB}


def test_the_kept_sample_opens_whole():
    level = read_puzzle(KEPT_SAMPLE).level
    assert level.rows == (".......O", "..E.F...", "....O...", "###.XX##", "#.#~~###", "~~~~~~~~")
    assert level.snakes == {"R": ((2, 1), (1, 1), (1, 2), (0, 2), (0, 1)), "G": ((1, 4),)}
    assert level.blocks == {"0": ((4, 2), (5, 2)), "A": ((7, 1), (7, 2))}
    assert read_puzzle(KEPT_SAMPLE).text() == KEPT_SAMPLE


def test_the_formats_agree():
    from_map, from_string = (
        read_puzzle(HOG2).level,
        levelscope.load_puzzle(f"https://example.org/a.html#{ANHINGA}").level,
    )
    assert from_map.rows == from_string.rows
    assert list(from_map.bodies().values()) == list(from_string.bodies().values())
    assert formats.write_anhinga(from_map) == ANHINGA
    padded = read_puzzle(APOCALYPTECH).level
    assert (padded.width, padded.height, padded.snakes["R"][0]) == (16, 6, (6, 2))


def test_any_level_survives_writing_and_reading():
    for seed in range(150):
        for puzzle in (random_snakebird(seed), random_sokoban(seed)):
            assert puzzle.game.read(puzzle.text()) == puzzle.level
        level = random_snakebird(seed).level
        again = formats.read(formats.write_anhinga(level))
        assert (again.rows, sorted(again.bodies().values())) == (level.rows, sorted(level.bodies().values()))


@pytest.mark.parametrize("name", SAMPLES)
def test_files_as_people_save_them(name, tmp_path):
    clean, path = SAMPLES[name], tmp_path / f"ünï code {name.upper()}"
    variants = [clean.replace("\n", "\r\n").encode("utf-8-sig"), clean.encode("utf-16"), clean.rstrip().encode()]
    variants += [("My level\n\n" + clean.replace("\n", "  \n") + "\n\n").encode()]
    for content in variants:
        path.write_bytes(content)
        assert levelscope.load_puzzle(path).level == read_puzzle(clean).level


def test_letter_case_is_free_in_our_pictures():
    assert read_puzzle(KEPT_SAMPLE.lower()).level == read_puzzle(KEPT_SAMPLE.upper()).level


def test_a_sokoban_collection(cli, tmp_path):
    (tmp_path / "set.xsb").write_text(XSB + "\nLevel: 3\n7#|#@$2-.#|7#\n")
    assert [levelscope.solve(tmp_path / "set.xsb", level=number).length for number in (1, 2, 3)] == [1, 2, 3]
    assert "first of 3 levels" in cli("solve", tmp_path / "set.xsb").err
    assert cli("solve", tmp_path / "set.xsb", "--level", 4).refused("from 1 to 3")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("snakebird format 1\n.>R.\n####", "line 2, column 1: the level has no exit"),
        ("snakebird format 1\nE>RE\n####", "line 2, column 4: the level has a second exit"),
        ("snakebird format 1\n>.RE\n####", "line 2, column 1: a broken snake"),
        ("snakebird format 1\n.v..\n>R.E\n####", "line 3, column 1: a broken snake"),
        ("snakebird format 1\n>v.E\n^<.R\n####", "a broken snake"),
        ("snakebird format 1\n>RRE\n####", "line 2, column 3: the red snake has a second head"),
        ("snakebird format 1\n>R.E\n##O#", "line 3, column 3: this teleporter has no partner"),
        ("snakebird format 1\n>R?E\n####", "line 2, column 3: '?' is not a tile"),
        ("snakebird format 1\n...E\n####", "no snake"),
        ("snakebird format 2\n>R.E\n####", "needs a newer Levelscope"),
        ("snakebird format 1\n>R.E" + "." * 70, "width must be from 1 to 64"),
        ("snakebird format 1\n>R.E\n" + ("F" * 31 + "\n") * 2, "limit of 60 fruit"),
        ("Level: 1\n>R T E\nwwwwww", "line 2, column 4: this teleporter has no partner"),
        ("snake6x3\n>a<.E.\nGGGGGG", "line 2, column 1"),
        ("snake6x3\n<a>.E.\nGGGGGG", "line 2, column 2: a body overlaps another body"),
        ("snake6x3\nc.a>E.\nGGGGGG", "line 2, column 1: a broken snake"),
        ("4b3EajGKFSadLSaaR", "line 1, column 15: a body overlaps another body"),
        ("4b3EajGaaKFSadL", "line 1, column 15: a body overlaps ground"),
        ("4b3EajGKFSadLL", "line 1, column 14: cell -1,0 is outside"),
        ("4b3EajGKFSa", "cut short"),
        ("#####\n#@x.#\n#$  #\n#####", "line 2, column 3: 'x' is not a tile"),
        ("######\n#@$$.#\n######", "boxes (2) and goals (1) differ"),
        pytest.param("4b3EajG" + "aa" * 40_000, "limit of 65,536 characters", id="huge"),
        ("hello", "not a Snakebird or Sokoban level"),
    ],
)
def test_bad_levels_are_refused_with_their_place(text, words, cli, tmp_path):
    (tmp_path / "level.txt").write_text(text)
    assert cli("solve", tmp_path / "level.txt").refused("level.txt", words)


def test_what_an_anhinga_string_cannot_hold_is_refused():
    with pytest.raises(levelscope.InputError, match="holds 676 cells"):
        formats.write_anhinga(GAMES.get("snakebird").blank(30, 30))
    with pytest.raises(levelscope.InputError, match="water"):
        formats.write_anhinga(drawn(">R0E\n#~##").level)


@settings(max_examples=400)
@given(st.data())
def test_cut_and_corrupted_levels_are_solved_or_refused(data):
    shipped = [examples()[name].read_text() for name in ("airmail", "leg-up")]
    text = data.draw(st.sampled_from([*SAMPLES.values(), *shipped]))
    for _ in range(data.draw(st.integers(1, 3))):
        at, cut = data.draw(st.integers(0, len(text))), data.draw(st.sampled_from([0, 1, 1, 5, 1000]))
        text = text[:at] + data.draw(st.text("\n .#<>^vabzBEFGOPRSKLUß0129~@$*+x|:;", max_size=2)) + text[at + cut :]
    try:
        puzzle = read_puzzle(text)
    except levelscope.InputError:
        return
    assert puzzle.game.read(puzzle.text()) == puzzle.level
    assert levelscope.solve(puzzle, max_states=2000).status in ("solved", "unsolvable", "limit")


FIRST, SECOND = "#######\n#@ $ .#\n#######\n", "#########\n#@ $   .#\n#########\n"


@pytest.mark.parametrize(
    "text",
    [
        f"##########\n# My set #\n##########\n\n{FIRST}\n{SECOND}",
        f"Level 1\n-------\n{FIRST}Level 2\n{SECOND}",
        f"{FIRST}\n#########\n; the only row\n#@ $   .#\n#########\n",
        f"{FIRST}\n#########\n\n#@ $   .#\n\n#########\n",
        f"#1\n{FIRST}\n### 2\n######### ; the top\n#@ $   .#\n#########\n",
        "7#|#p-b-.#|7#\n\n3(3#)|#@-$2(-)-.#|9#|\n",
    ],
)
def test_a_collection_keeps_its_levels_whole_and_in_order(text):
    assert [levelscope.solve(text, level=number).length for number in (1, 2)] == [3, 5]


@pytest.mark.parametrize("rest", ["oops\n# $ . #\n#######\n", "######x\n"])
def test_a_line_of_a_level_that_is_not_understood_is_reported(rest):
    with pytest.raises(levelscope.InputError, match="line 3"):
        levelscope.solve(f"#######\n#@ $ .#\n{rest}")


def test_a_level_whose_first_row_lost_its_indent_is_refused():
    rows = "####\n###  #\n#@$ .#\n######\n"
    assert levelscope.solve(f"  {rows}").length == 2
    with pytest.raises(levelscope.InputError, match="walls are open"):
        levelscope.solve(rows)
