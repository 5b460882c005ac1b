import json
import pickle

import numpy as np
import pytest

import levelscope
from levelscope.exprex.words import sentence_of
from levelscope.features.playtest import scorer_for
from levelscope.formats.readers.dungeon import parse_dungeon
from levelscope.lenses.dungeon.agent import Arena
from levelscope.lenses.dungeon.chance import chance_shares
from levelscope.lenses.dungeon.models import load_models
from levelscope.lenses.dungeon.play import FEATURES, replay
from tests.dungeon.maps import TWO_ROOMS

GOAL = "arousal rises for 3s"


def test_playtest_answers_and_reports(cli, tmp_path):
    answer = cli("playtest", "example:crypt", "--goal", GOAL, "--goal", "Runner: .*", "--out", tmp_path, "--json").json
    assert len(answer["plays"]) == 5
    assert answer["max_fitness"] == 6
    assert answer["fitness"] == sum(goal["matched"] for play in answer["plays"] for goal in play["goals"])
    assert (answer["goals"][1]["expected_share"], answer["goals"][1]["chance"]) == (1, 1)
    assert 0 < answer["goals"][0]["expected_share"] < 1
    assert json.loads((tmp_path / "result.json").read_text()) == answer
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 3
    for play in answer["plays"]:
        assert play["sentence"].count("R") == np.ceil(play["game_seconds"])
        again = cli("match", GOAL, tmp_path / f"play-{play['persona']}.json", "--predict", "--json").json
        assert (again["sentence"], again["matched"]) == (play["sentence"], play["goals"][0]["matched"])


@pytest.mark.parametrize("model", ["default", "forest"])
def test_a_personas_keys_and_trace_give_its_play_again(model):
    result = levelscope.playtest("example:crypt", model=model, seed=2)
    for play, trace in zip(result.plays, result.traces, strict=True):
        again = replay(play.recording)
        assert again.actions == play.play.actions
        assert np.array_equal(again.features, play.play.features)
        assert sentence_of(trace).words(["arousal", "pleasure"]) == play.sentence.words(["arousal", "pleasure"])


def test_personas_finish_at_a_human_pace():
    plays = [
        Arena(levelscope.generate(seed=seed).dungeon).play(persona, seed)
        for seed in range(60)
        for persona in load_models().personas
    ]
    assert np.mean([play.outcome == "unfinished" for play in plays]) < 0.03
    assert 0.3 < np.mean([play.total("swings") / play.seconds for play in plays]) < 2


def test_personas_know_only_what_they_have_seen():
    def hall(far_end):
        return parse_dungeon("\n".join(["x" * 90, "x" + far_end.center(88, ".") + "x", "x" + "." * 88 + "x", "x" * 90]))

    for persona in load_models().personas:
        left, right = (Arena(hall(row)).play(persona, 0) for row in (f"0m{'p':.^80}..", f"..{'p':.^80}m0"))
        in_sight = np.flatnonzero(abs(left.route[:, 0] - left.route[0, 0]) > 20 * 20)[0]
        assert left.actions[:in_sight] == right.actions[:in_sight]
        assert left.outcome == right.outcome == "won"


def test_personas_fare_on_the_studys_maps_as_people_did(data):
    wins, seconds = [], []
    for name in ("level1", "level2", "level3"):
        arena = Arena(levelscope.load_dungeon(data / "plays" / "maps" / f"{name}.txt"))
        plays = [arena.play(persona, seed) for persona in load_models().personas for seed in range(20)]
        wins.append(sum(play.outcome == "won" for play in plays))
        seconds.append(np.median([play.seconds for play in plays]))
    assert wins[0] > wins[1] > wins[2]
    assert seconds[2] < min(seconds[:2])


def test_chance_is_at_the_same_play_time():
    scorer = scorer_for([GOAL, "(R[0-9]*A.P.){40}"])
    short, middle, long = (
        chance_shares(tuple(one.pattern for one in scorer.goals), scorer.player_models, n) for n in (9, 40, 120)
    )
    assert short[0] < middle[0] < long[0]
    assert (short[1], middle[1], long[1]) == (0, 1, 0)


def test_ghosts_raise_the_share_expected_to_be_aroused():
    scorer = pickle.loads(pickle.dumps(scorer_for(GOAL)))
    calm, haunted = (levelscope.generate(genes={"enemies": count}, seed=1).dungeon for count in (1, 30))
    assert scorer.playtest(haunted).gain > scorer.playtest(calm).gain + 0.05


def test_the_text_leads_with_the_expected_share_and_says_why_in_words(cli):
    result = levelscope.playtest("example:crypt", "pleasure falls for 9s")
    lines = cli("playtest", "example:crypt", "--goal", "pleasure falls for 9s").out.splitlines()
    assert lines[0].startswith(f"{result.expected_share:.1%} of players")
    assert lines[0].endswith(f"against {result.chance:.1%} by chance.")
    assert any("pleasure fell for only" in line for line in lines)


def test_the_games_own_signals_are_as_the_play_had_them(tmp_path):
    goals = ["health falls", "health is low", "ghosts in view for 5s", "kills rise", "the goal never appears"]
    result = levelscope.playtest("example:catacombs", goals, out=tmp_path)
    for one in result.plays:
        hp, ghosts, kills = (one.play.features[:, FEATURES.index(name)] for name in ("hp", "n_enemy", "kills"))
        crowded = "11111" in "".join(str(int(count > 0)) for count in ghosts[1:])
        unseen = np.isinf(one.play.features[-1, FEATURES.index("dist_goal")])
        facts = [(np.diff(hp) < 0).any(), hp.min() <= 40, crowded, kills[-1] > 0, unseen]
        assert [verdict.matched for verdict in one.verdicts] == facts
        assert [verdict.expected_share for verdict in one.verdicts] == facts
        recording = tmp_path / f"play-{one.persona.name}.json"
        assert [levelscope.match(goal, recording).matched for goal in goals] == facts
    assert 0 < result.fitness < result.max_fitness


def test_trials_give_the_same_figures_together_as_alone():
    scorer = scorer_for([GOAL, "runner: health falls over 4s in room 2 or 3"])
    tests = [scorer.playtest(levelscope.generate(seed=seed).dungeon, seed, 70) for seed in range(4)]
    trials = [scorer.trial(test.dungeon, test.rooms, seed) for seed, test in enumerate(tests)]
    assert scorer.figures(trials, 70) == [test.figures for test in tests]


def test_a_goal_that_no_level_will_give_is_noted():
    notes = levelscope.playtest("example:crypt", [GOAL, "gloom for 12s", "coins rise for 10s"]).notes
    assert len(notes) == 2
    assert "'gloom for 12s' is so rare that no level" in notes[0]
    assert "only a level made for it" in notes[1]


def test_limits_of_the_prediction_are_noted():
    notes = levelscope.playtest(parse_dungeon(TWO_ROOMS.replace("f", ".")), "arousal rises in room 9").notes
    assert "0 ghosts" in notes[0]
    assert "the rooms are 1, 2, 3" in notes[1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--goal", "runer: .*"], ["did you mean 'runner'"]),
        (["--goal", ".*AnP.*"], ["can never match", "'n'"]),
        (["--goal", "coins fall"], ["coins cannot do that; it rises or is steady"]),
        (["--model", "net"], ["unknown model"]),
        (["--trained", "nowhere"], ["a folder that train wrote"]),
    ],
)
def test_bad_options_are_refused(options, words, cli):
    assert cli("playtest", "example:crypt", *options).refused(*words)
