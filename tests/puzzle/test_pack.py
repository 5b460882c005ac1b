"""Difficulty, and packs of levels."""

import csv
import json
import random

import pytest
from scipy.stats import spearmanr

import levelscope
from levelscope.lenses.puzzle import packs, registry
from tests.puzzle.sources import PUSH, game
from tests.puzzle.test_games import PlainSokoban

ROOM = "#######\n#     #\n#@ $ .#\n#     #\n#######\n"
CORRIDOR = "########\n#@  $ .#\n########\n"
SHORT = "#####\n#@$.#\n#####\n"
STUCK = "#####\n#$@.#\n#####\n"
HARD = "########\n#   .  #\n# $$#$ #\n#@ .  .#\n########\n"


def difficulty(text, **settings):
    return levelscope.pack(text, **settings).levels[0].difficulty


def test_with_no_dead_end_difficulty_is_the_length():
    assert difficulty(CORRIDOR) == levelscope.solve(CORRIDOR).length == 4
    assert difficulty(ROOM) > levelscope.solve(ROOM).length == 3


def test_difficulty_is_the_same_however_the_game_is_written():
    script = game(PUSH, ROOM.translate(str.maketrans("# @$.", "W.PCT")))
    assert difficulty(ROOM) == difficulty(script) == difficulty(ROOM, game=PlainSokoban)


def test_gradients_and_tune_aim_at_difficulty(cli):
    gradient = levelscope.gradient(ROOM, "wall", measure="difficulty")
    assert gradient.base == difficulty(ROOM)
    assert gradient.cells[1][2] == difficulty(gradient.edited("wall", 2, 1).text()) != gradient.base
    tuned = levelscope.tune(ROOM, 2, measure="difficulty", easier=True)
    assert difficulty(tuned.puzzle.text()) == tuned.after < tuned.before
    assert "+n harder" in cli("gradient", "example:first-bite", "--measure", "difficulty").out


def test_difficulty_tracks_people_better_than_density(data):
    with (data / "difficulty/people.tsv").open(encoding="utf-8") as file:
        failed = [1 - int(row["solved"]) / int(row["played"]) for row in csv.DictReader(file, delimiter="\t")]
    levels = levelscope.pack(data / "difficulty/levels.xsb").levels
    by_difficulty = spearmanr([level.difficulty for level in levels], failed).statistic
    by_density = spearmanr([level.density for level in levels], failed).statistic
    assert by_difficulty > max(0.55, by_density)


def test_a_pack_has_its_order_spikes_unsolvable_levels_and_duplicates(cli, tmp_path):
    mirrored = "\n".join(row[::-1] for row in ROOM.replace("#     #", "##    #", 1).split("\n"))
    levels = [SHORT, HARD, CORRIDOR, STUCK, ROOM, mirrored, "#####\n#@$ #\n#####\n"]
    (path := tmp_path / "set.xsb").write_text("\n".join(levels))
    answer = cli("pack", path, "example:first-bite", "--out", tmp_path / "out", "--json").json
    assert [level["name"] for level in answer["levels"]] == [*(f"set {n}" for n in range(1, 8)), "first-bite"]
    assert [level["status"] for level in answer["levels"]][2:7] == ["solved", "unsolvable", "solved", "solved", "error"]
    assert (answer["spikes"], answer["unsolvable"]) == (["set 2"], ["set 4"])
    assert answer["order"][:2] == ["set 1", "set 3"] and answer["order"][-1] == "set 2" and len(answer["order"]) == 6
    assert {"level": "set 6", "like": "set 5", "different_cells": 1} in answer["duplicates"]
    assert json.loads((tmp_path / "out/pack.json").read_text())["levels"] == answer["levels"]
    assert (tmp_path / "out/curve.png").exists()
    assert "set 6 is set 5 again, but for 1 cell" in cli("pack", path).out


def test_a_pack_takes_folders_and_single_levels_on_any_number_of_threads(tmp_path):
    for name, text in {"10.xsb": ROOM, "2.xsb": f"{SHORT}\n{HARD}", "notes.md": "Hello"}.items():
        (tmp_path / name).write_text(text)
    one, two = (levelscope.pack([tmp_path, f"{tmp_path}/2.xsb#1"], jobs=jobs) for jobs in (1, 2))
    assert one == two and [level.name for level in one.levels] == ["2 1", "2 2", "10", "2 1 (2)"]
    assert one.duplicates == [("2 1 (2)", "2 1", 0)]
    assert [level.length for level in levelscope.pack([f"{SHORT}\n{ROOM}", "example:lanterns#1"]).levels] == [1, 3, 9]
    with pytest.raises(levelscope.InputError, match="no such file"):
        levelscope.pack(tmp_path / "absent.xsb")


def test_a_level_at_a_limit_has_bounds_and_no_length():
    (level,) = levelscope.pack(HARD, max_states=20).levels
    assert (level.status, level.length, level.difficulty) == ("limit", None, None)
    assert level.lower_bound <= levelscope.solve(HARD).length <= level.upper_bound


@pytest.mark.parametrize(
    ("difficulties", "expected"),
    [([10, 20, 40, 80, 160], []), ([10, 12, 50, None, 14, 16], [2]), ([50, 10, 12], [0]), ([10, 12, 19, 14], [])],
)
def test_a_spike_is_a_peak_and_not_a_rise(difficulties, expected):
    assert packs.spikes(difficulties) == expected


@pytest.mark.parametrize("command", ["pack", "check"])
def test_a_collection_is_read_as_few_times_whatever_its_size(command, tmp_path, monkeypatch):
    reads, counts, text_of = [], [], registry._text_of
    monkeypatch.setattr(registry, "_text_of", lambda path: reads.append(path) or text_of(path))
    (tmp_path / "levelscope.toml").write_text('[[check]]\nlevels = "set.xsb"\nsolvable = true\n')
    for size in (3, 30):
        (tmp_path / "set.xsb").write_text("\n".join(random.Random(0).choices([SHORT, ROOM], k=size)))
        reads.clear()
        found = (
            levelscope.pack(tmp_path / "set.xsb").levels if command == "pack" else levelscope.check(tmp_path).verdicts
        )
        counts.append((len(found) - size, len(reads)))
    assert counts[0] == counts[1] and counts[0][0] == 0


def test_a_near_duplicate_is_found_however_many_like_levels_come_between():
    def room(walls):
        """These walls leave the first of the four interleaved parts alone, and change each of the others."""
        cells = list("#" * 16 + "#@$.           #" + "#              #" * 6 + "#" * 16)
        for wall in walls:
            cells[wall] = "#"
        return levelscope.load_puzzle("\n".join("".join(cells[row : row + 16]) for row in range(0, 144, 16)))

    spots = [16 * y + x for y in range(2, 8) for x in (1, 5, 9)]
    between = [room([spot, spot + 1, spot + 2, spot + 16 * (1 if spot < 112 else -1)]) for spot in spots[3:]]
    found = packs.near_duplicates([room([]), *between, room([33, 34, 35])])
    assert found[len(between) + 1] == (0, 3)


def test_a_review_writes_a_sokoban_solution_as_solve_does():
    assert levelscope.review(CORRIDOR).facts[0].message == "It is solved in 4 moves: rrRR"
