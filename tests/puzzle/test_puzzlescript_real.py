"""Other people's games, against what the reference engine recorded for them."""

import csv
import json
import re
from collections import Counter

import levelscope
from tests.puzzle.recorded import replayed


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file, delimiter="\t"))


def test_recorded_plays_end_on_their_grids(data):
    wrong, counts = [], Counter()
    for play in rows_of(data / "puzzlescript/playthroughs.jsonl"):
        replay = replayed(play)
        counts[replay.used_dice] += 1
        wrong += [play["name"]] * (replay.grid() != play["expected"])
    assert wrong == [] and counts[False] > 375 and counts[True] > 50


def test_sound_sources_compile_and_faulty_ones_get_a_message(data):
    for case in rows_of(data / "puzzlescript/compile-cases.jsonl"):
        try:
            said = " ".join(levelscope.load_puzzle(case["source"] + "\n", game="puzzlescript", level=1).notes)
        except levelscope.InputError as error:
            said = str(error)
            assert case["errors"], case["name"]
        assert not case["errors"] or re.match(r"line \d+", said), case["name"]


def test_lengths_are_the_optimal_ones(data):
    for row in rows_of(data / "puzzlescript/optimal.tsv"):
        path = data / "puzzlescript/games" / row["game"]
        solution = levelscope.solve(path, level=int(row["level"]), moves=row["solution"])
        assert (solution.length, solution.check.shorter_by) == (int(row["moves"]), 0), row


def test_the_levels_with_no_solution_are_proved_so(data):
    rows = [row for row in rows_of(data / "puzzlescript/unsolved.tsv") if row["status"] == "exhausted"]
    found = [levelscope.solve(data / "puzzlescript/games" / row["game"], level=int(row["level"])) for row in rows]
    assert [solution.status for solution in found] == ["unsolvable"] * 4
