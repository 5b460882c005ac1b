import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import levelscope
from levelscope.search.evolve import Breeding, Gene, evolve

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
    saved = Path(shutil.copy(Path(__file__).parent / "samples" / "checkpoint-1.json", tmp_path))
    assert evolve(GENES, nearness, 1, Breeding(5, 4), checkpoint=saved) == evolve(GENES, nearness, 1, Breeding(5, 4))


def test_a_score_that_is_no_number_is_refused():
    with pytest.raises(levelscope.InputError, match="finite"):
        evolve(GENES, nearness, float("nan"), Breeding(5, 1))


def test_evolve_gives_what_playtest_gives_and_keeps_edited_levels(cli, tmp_path):
    command = ("evolve", "--goal", GOAL, "--out", tmp_path, "--seed", 4, *SMALL_OPTIONS, "--json")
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
