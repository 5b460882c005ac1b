import json
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import levelscope
from levelscope.formats.readers.dungeon import parse_dungeon
from levelscope.lenses.dungeon.generator import THING_GENES
from levelscope.lenses.dungeon.placing import FloorPlan, carried_over, changed, placing_of, scattered
from levelscope.lenses.dungeon.walker import Dice
from levelscope.search.evolve import Breeding, Gene, evolve

SAMPLES = Path(__file__).parent / "samples"
GOAL = "arousal rises for 8s"
SMALL = {"population": 12, "generations": 3, "levels": 2}
SMALL_OPTIONS = [part for name, value in SMALL.items() for part in (f"--{name}", value)]
GENES = [Gene("a", 0, 20), Gene("b", -1.0, 1.0), Gene("c", 0, 20), Gene("d", 0, 20)]


def nearness(target, genome):
    return -sum(abs(value - target) for value in genome.values())


def test_breeding_beats_random_search_on_the_same_budget():
    calls = []

    def counted(target, genome):
        calls.append(genome)
        return nearness(target, genome)

    breeding = Breeding(30, 15)
    bred, drawn = (evolve(GENES, counted, 1, replace(breeding, breed=breed)) for breed in (True, False))
    assert len(calls) == 2 * (30 + 14 * 24)
    assert all(gene.low <= genome[gene.name] <= gene.high for genome in calls for gene in GENES)
    assert bred.best.score > drawn.best.score
    assert [past.best for past in bred.history] == sorted(past.best for past in bred.history)


def test_stops_and_workers_change_nothing(tmp_path):
    whole = evolve(GENES, nearness, 1, Breeding(25, 6), jobs=1)
    for number in range(1, 7):
        options = {"checkpoint": tmp_path / "saved.json", "on_generation": lambda _: True, "jobs": 3}
        state = evolve(GENES, nearness, 1, Breeding(25, 6), **options)
        assert state.number == number
    assert state == whole


def test_the_first_checkpoint_format_still_resumes(tmp_path):
    saved = Path(shutil.copy(SAMPLES / "checkpoint-1.json", tmp_path))
    assert evolve(GENES, nearness, 1, Breeding(5, 4), checkpoint=saved) == evolve(GENES, nearness, 1, Breeding(5, 4))


def test_a_score_that_is_no_number_is_refused():
    with pytest.raises(levelscope.InputError, match="finite"):
        evolve(GENES, nearness, float("nan"), Breeding(5, 1))


@pytest.fixture(scope="module")
def evolved():
    return levelscope.evolve(GOAL, population=40, generations=8)


def test_evolution_beats_random_search_on_seeds_that_neither_met(evolved):
    drawn = levelscope.evolve(GOAL, population=40, generations=8, levels=1, random_search=True)
    gains = [level.fresh.gain for level in evolved.levels]
    assert gains == sorted(gains, reverse=True)
    assert gains[0] > drawn.levels[0].fresh.gain > 0
    assert not {*range(11)} & {seed for elite in evolved.generation.ranked for seed in elite.seeds}


def test_by_default_each_level_can_be_won_in_a_sensible_time(evolved):
    for level in evolved.levels:
        assert level.within_limits
        assert min(level.playtest.wins, level.fresh.wins) >= 3
        assert 20 <= level.playtest.seconds <= 120


def test_the_levels_spread_over_play_time_and_difficulty(evolved):
    assert len(evolved.levels) == 5
    seconds, damage = np.array([(level.fresh.seconds, level.fresh.damage) for level in evolved.levels]).T
    assert seconds.max() > 1.5 * seconds.min()
    assert np.ptp(damage) > 30
    assert all(one.genome != other.genome for one, other in combinations(evolved.levels, 2))


def test_a_designers_map_keeps_its_walls_and_gains(cli, tmp_path):
    own = levelscope.load_dungeon("example:cellar")
    command = ("evolve", "--goal", GOAL, "--out", tmp_path, "--population", 20, "--generations", 3, "--json")
    answer = cli(*command, "--from", "example:cellar").json
    assert answer["levels"][0]["fresh_gain"] > answer["before"]["fresh_gain"] + 0.02
    for level in answer["levels"]:
        bare = str.maketrans("fmr", "...")
        assert Path(level["level"]).read_text().translate(bare) == own.text.translate(bare)
    placings = [set(placing_of(levelscope.load_dungeon(level["level"]))) for level in answer["levels"]]
    assert len(placings) > 1
    assert all(len(one & other) < len(one | other) / 2 for one, other in combinations(placings, 2))
    assert cli(*command, "--from", "example:crypt").refused("other settings (map)")
    assert cli(*command, "--from", "example:cellar", "--rank", "fitness").refused("cannot start from a map")
    assert cli(*command, "--rank", "gian").refused("did you mean 'gain'")


@pytest.mark.parametrize(
    "rows", [["xxxx", "xp.x", "x.0x", "xxxx"], ["xxxxxxxxx", "xp     0x", "x       x", "xxxxxxxxx"]]
)
def test_a_tiny_or_empty_map_is_a_start_too(rows):
    own = parse_dungeon("\n".join(rows))
    best = levelscope.evolve("joy", start_from=own, population=6, generations=2).best
    assert best.wins >= 3
    assert best.dungeon.places(ord("m")).size


def test_things_stay_on_free_floor_and_within_the_studys_counts():
    plan, other = (FloorPlan.of(levelscope.generate(seed=seed).dungeon) for seed in (1, 2))
    placing, dice = plan.own, Dice(0)
    for _ in range(300):
        placing = changed(plan, placing, scattered(plan, dice), dice)
        assert placing_of(plan.furnished(placing)) == placing
        assert all(map(plan.allows, placing))
        for letter, gene in THING_GENES.items():
            assert gene.low <= sum(thing[0] == letter for thing in placing) <= gene.high
    moved = carried_over(placing, plan, other, dice)
    assert all(map(other.allows, moved))
    assert len(moved) > len(placing) / 2


def test_after_a_resume_level_1_is_the_best_and_the_earlier_one_is_kept(tmp_path):
    first = levelscope.evolve(GOAL, out=tmp_path, population=12, generations=1, levels=1)
    second = levelscope.evolve(GOAL, out=tmp_path, population=12, generations=5, levels=1)
    assert second.level == tmp_path / "level-1.txt"
    assert second.level.read_text() == second.best.dungeon.text != first.best.dungeon.text
    assert (tmp_path / "earlier-level-1.txt").read_text() == first.best.dungeon.text


@pytest.mark.parametrize("rank", ["fitness", "gain"])
def test_a_stored_evolution_goes_on_by_its_own_ranking(rank, tmp_path):
    stored = json.loads(shutil.copy(SAMPLES / f"evolution-by-{rank}-1.json", tmp_path / "checkpoint.json").read_text())
    goal, sizes = "arousal rises for 4s, later pleasure rises for 2s", {"seed": 3, "population": 10, "levels": 1}
    result = levelscope.evolve(goal, out=tmp_path, generations=3, **sizes)
    assert (result.rank, result.generation.number) == (rank, 3)
    assert [list(past.best) for past in result.generation.history[:2]] == [past["best"] for past in stored["history"]]
    if rank == "fitness":
        unbroken = levelscope.evolve(goal, generations=3, rank=rank, **sizes)
        assert result.best.dungeon.text == unbroken.best.dungeon.text


def test_a_damaged_placing_is_refused(tmp_path):
    levelscope.evolve(GOAL, out=tmp_path, population=4, generations=1, levels=1)
    stored = json.loads((tmp_path / "checkpoint.json").read_text())
    stored["ranked"][0]["placing"][0][1] = 5000
    (tmp_path / "checkpoint.json").write_text(json.dumps(stored))
    with pytest.raises(levelscope.InputError, match="damaged"):
        levelscope.evolve(GOAL, out=tmp_path, population=4, generations=2, levels=1)


@pytest.mark.parametrize("rank", ["fitness", "gain"])
def test_evolve_gives_what_playtest_gives_and_keeps_edited_levels(rank, cli, tmp_path):
    command = ("evolve", "--goal", GOAL, "--rank", rank, "--out", tmp_path, "--seed", 4, *SMALL_OPTIONS, "--json")
    answer = cli(*command).json
    tested = cli("playtest", answer["level"], "--goal", GOAL, "--seed", 4, "--json").json
    assert {key: answer[key] for key in tested} == tested
    assert len({Path(level["level"]).read_text() for level in answer["levels"]}) == 2
    Path(answer["level"]).write_text("my edit")
    assert cli(*command).json["plays"] == answer["plays"]
    assert Path(answer["level"]).read_text() == "my edit"
    assert cli(*command, "--goal", "pleasure rises").refused("other settings (goals)")


def test_a_killed_evolution_goes_on_to_the_same_result(tmp_path):
    levelscope.playtest("example:crypt", GOAL)  # So that the other process finds the kernels compiled.
    command = [sys.executable, "-m", "levelscope", "evolve", "--goal", GOAL, "--out", tmp_path, "--population", "12"]
    with subprocess.Popen([*command, "--generations", "900"], stderr=subprocess.PIPE, text=True) as running:
        assert any(line.startswith("Generation 2 ") for line in running.stderr)
        running.kill()
    reached = len(json.loads((tmp_path / "checkpoint.json").read_text())["history"])
    assert reached >= 2
    sizes = SMALL | {"generations": reached + 1}
    assert (
        levelscope.evolve(GOAL, out=tmp_path, **sizes).generation == levelscope.evolve(GOAL, jobs=1, **sizes).generation
    )


def test_a_goals_file_gives_goals_by_persona_and_limits(tmp_path):
    goals = f'Goals = "{GOAL}"\n[personas]\nrunner = ["pleasure rises for 2s"]\n'
    (tmp_path / "goals.toml").write_text(goals + "[limits]\nmax_seconds = 35\nmin_rooms = 4\nmin_wins = 3\n")
    result = levelscope.evolve(tmp_path / "goals.toml", population=30, generations=3)
    assert result.best.max_fitness == 6
    for level in result.levels:
        assert level.within_limits
        assert level.playtest.seconds <= 35
        assert level.playtest.wins >= 3
        assert level.playtest.rooms.kinds().count("room") >= 4


def test_impossible_limits_are_reported():
    result = levelscope.evolve(GOAL, max_seconds=1, **SMALL)
    assert not result.levels[0].within_limits
    assert "No level kept to the limits" in result.notes[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("goal = '.*'", ["goal: unknown key"]),
        ("goals = '.*'\n[limits]\nmin_rooms = 5\nmax_rooms = 2", ["min_rooms, 5, is above"]),
        ("goals = ['.*(R1AxP.)']", ["can never match"]),
        ("", ["no goal"]),
    ],
)
def test_a_bad_goals_file_is_refused(text, words, cli, tmp_path):
    (tmp_path / "goals.toml").write_text(text)
    assert cli("evolve", tmp_path / "goals.toml", "--out", tmp_path / "out").refused(*words)
