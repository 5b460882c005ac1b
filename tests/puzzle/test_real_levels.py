"""Other people's levels, with the lengths and gradients that other solvers found."""

import csv
import json
import re
import statistics

import pytest
from scipy.stats import spearmanr

import levelscope
from levelscope.lenses.puzzle.games.snakebird import formats
from tests.puzzle import twin


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(scope="module")
def levels(data):
    return table(data / "snakebird" / "levels.tsv")


def test_the_quick_snakebird_levels_get_their_lengths(data, levels):
    quick = [row for row in levels if row["optimal"] and 0 < int(row["jsnell_states"] or row["hog2_states"] or 0) < 1e6]
    assert len(quick) > 105
    for row in quick:
        puzzle = levelscope.load_puzzle(data / "snakebird" / row["file"])
        solution = levelscope.solve(puzzle)
        assert solution.length == int(row["optimal"]), row["level"]
        assert twin.wins(twin.Snakebird(puzzle.level), solution.moves), row["level"]


def test_threads_change_nothing(levels):
    (encoded,) = [row["encoded"] for row in levels if row["level"] == "primer-67"]
    one, three = (levelscope.solve(encoded, count=True, jobs=jobs).to_json() for jobs in (1, 3))
    assert one == three
    one, three = (levelscope.solve(encoded, max_states=150_000, jobs=jobs).to_json() for jobs in (1, 3))
    assert one == three
    assert one["status"] == "limit"
    assert 15 < one["lower_bound"] <= 21


def test_files_and_strings_are_the_same_level_in_the_same_box(data, levels):
    for row in levels:
        from_file = levelscope.load_puzzle(data / "snakebird" / row["file"]).level
        from_string = levelscope.load_puzzle(row["encoded"]).level
        assert from_string.rows[:-1] == tuple(line.replace("~", ".") for line in from_file.rows[:-1]), row["level"]
        assert sorted(from_string.bodies().values()) == sorted(from_file.bodies().values()), row["level"]
        assert formats.read(formats.write_anhinga(from_string)) == from_string


def test_hog2_files_get_hog2s_lengths(data, levels):
    for row in levels:
        path = data / "snakebird" / row["hog2_file"]
        if row["level"] == "sb-16":
            with pytest.raises(levelscope.InputError, match="line 13, column 11: a body overlaps another body"):
                levelscope.load_puzzle(path)
        elif int(row["hog2_states"] or 1e9) < 50_000 and not row["note"].startswith(("RULE", "LIMIT")):
            assert levelscope.solve(path).length == int(row["hog2_length"]), row["level"]
    assert levelscope.solve(data / "snakebird/hog2/snakebirdPrimer_42.map").length == 21  # It has nine blocks.


def test_every_edit_matches(data):
    edits = 0
    for path in sorted((data / "snakebird" / "gradients").glob("*.json")):
        expected = json.loads(path.read_text(encoding="utf-8"))
        gradient = levelscope.gradient(expected["encoded"])
        assert (gradient.length, gradient.tools) == (expected["base_length"], expected["results"]), path.name
        edits += sum(
            cell not in ("same", "illegal") for rows in gradient.tools.values() for row in rows for cell in row
        )
    assert edits == 6939


@pytest.mark.parametrize(
    ("series", "first", "count", "median", "spearman", "p"),
    [("primer", 1, 29, 2, 0.44, 0.016), ("sb", 1, 10, 3, 0.50, 0.142), ("sb", 0, 11, 3, 0.64, 0.035)],
)
def test_the_densities_are_as_the_docs_give_them(data, levels, series, first, count, median, spearman, p):
    numbered = [row for row in levels if re.fullmatch(rf"{series}-\d\d", row["level"]) and row["level"] != "sb-16"]
    puzzles = {
        int(row["level"][-2:]): levelscope.load_puzzle(data / "snakebird" / row["hog2_file"]) for row in numbered
    }
    densities = {
        number: levelscope.solve(puzzle).density
        for number, puzzle in puzzles.items()
        if number >= first and len(puzzle.level.bodies()) == 1 and not puzzle.level.count("O")
    }
    found = spearmanr(list(densities), list(densities.values()))
    assert (len(densities), statistics.median(densities.values())) == (count, median)
    assert (round(found.statistic, 2), round(found.pvalue, 3)) == (spearman, p)


def test_sokoban_lengths(data):
    rows = table(data / "sokoban" / "expected.tsv")
    assert len(rows) == 99
    for row in rows:
        puzzle = levelscope.load_puzzle(data / "sokoban" / "696.xsb", level=int(row["level"]))
        solution = levelscope.solve(puzzle)
        assert solution.length == int(row["optimal_moves"]), row["level"]
        assert twin.wins(twin.Sokoban(puzzle.level), solution.moves)
