import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from sklearn.ensemble import ExtraTreesClassifier

import levelscope
from levelscope.formats.tables import study
from levelscope.formats.tables.recording import read_recording
from levelscope.lenses.dungeon import learning
from levelscope.lenses.dungeon.agent import Arena
from levelscope.lenses.dungeon.emotions import Classifier
from levelscope.lenses.dungeon.models import SHIPPED, load_models, read_models, read_personas
from levelscope.lenses.dungeon.personas import Person, cluster_people, distances_to
from levelscope.lenses.dungeon.play import FEATURES, replay
from levelscope.model.recording import KEYS
from tests.dungeon.maps import TWO_ROOMS

SAMPLES = Path(__file__).parent / "samples"
QUICK = ("--folds", 2, "--population", 4, "--generations", 1)


def rated_play(number):
    """A persona's play, with arousal that rises while a ghost is awake."""
    play = Arena(levelscope.load_dungeon("example:crypt")).play(load_models().personas[number % 5], number)
    recording = play.recording(f"player {number}")
    awake = replay(recording, stride=1).features[:, FEATURES.index("n_awake")] > 0
    return replace(recording, ratings={"arousal": awake.cumsum()})


def test_our_own_recordings_train_what_playtest_takes(cli, tmp_path):
    for number in range(4):
        levelscope.write_recording(rated_play(number), tmp_path / "plays" / f"{number}.json")
    (tmp_path / "plays" / "other.json").write_text("{}")
    answer = cli("train", tmp_path / "plays", "--out", tmp_path / "mine", "--personas", 2, *QUICK, "--json").json
    assert answer["accuracy"][0]["balanced_accuracy"] > 0.85
    assert "no model of pleasure" in answer["notes"][0]
    ran = cli("playtest", "example:crypt", "--trained", tmp_path / "mine", "--json")
    assert [play["persona"] for play in ran.json["plays"]] == [persona["name"] for persona in answer["personas"]]
    assert "no pleasure model" in ran.err


def write_other_game(folder, players=4):
    chance = np.random.default_rng(0)
    features, ratings = [], []
    for player in range(players):
        danger = chance.integers(-1, 2, 80)
        features.append(pd.DataFrame({"Video": f"run{player}", "Second": range(80), "Danger": danger}))
        rows = {"VideoTime": np.arange(80) * 1000 + 500, "Value": danger.cumsum()}
        ratings.append(pd.DataFrame({"OriginalName": f"run{player}.mp4", "Participant": player, "SessionID": 1} | rows))
    pd.concat(features).to_csv(folder / "features.csv", index=False)
    pd.concat(ratings).to_csv(folder / "Arousal.csv", index=False, sep=";")


def test_another_games_table_trains_what_match_takes(cli, tmp_path):
    write_other_game(tmp_path)
    answer = cli("train", tmp_path, "--out", tmp_path / "mine", *QUICK, "--json").json
    assert (answer["accuracy"][1]["classes"], answer["accuracy"][1]["seconds"]) == (3, 320)
    assert answer["accuracy"][1]["balanced_accuracy"] > 0.95
    (tmp_path / "new.csv").write_text("second,danger\n0,0\n1,1\n2,1\n3,-1\n4,0\n")
    matched = cli(
        "match", "arousal rises for 2s, then falls", tmp_path / "new.csv", "--trained", tmp_path / "mine", "--json"
    )
    assert matched.json["spans"] == [[1, 3], [3, 4]]
    assert cli("playtest", "example:crypt", "--trained", tmp_path / "mine").refused("another game's")


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("Arousal.csv", ";1500;", ";soon;", ["Arousal.csv, line 3, column videotime", "not a number"]),
        ("Arousal.csv", "run1.mp4", "rum1.mp4", ["line 82", "did you mean 'run1'"]),
        ("Arousal.csv", "Value", "Worth", ["no header row", "value"]),
        ("features.csv", "run0,7,", "run0,70,", ["features.csv, line 10", "7 is due"]),
    ],
)
def test_a_bad_ratings_table_is_refused_with_its_place(file, old, new, words, cli, tmp_path):
    write_other_game(tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new, 1))
    assert cli("train", tmp_path, "--out", tmp_path / "mine").refused(*words)


def test_the_studys_two_layouts_give_the_same_play(tmp_path):
    keys = "[]\n[0, 'dd', ' ']\n[1]\n[2, 'du', 'wd']\n[3]\n[4]\n"
    files = {
        "tables/maps/level1.txt": TWO_ROOMS,
        "tables/traces.csv": "trace,player,dimension,level\nA,ann,Arousal,level1",
        "tables/ticks.csv": "trace,tick,keys\nA,0,\nA,1,R+ hit\nA,2,\nA,3,R- U+\nA,4,\nA,5,",
        "tables/samples.csv": "trace,sample,annotation\nA,0,0\nA,1,2\nA,2,",
        "repo/Maps/Level1.csv": "\n".join(map(";".join, TWO_ROOMS.split())),
        "repo/First_Study/Arousal/Traces_Actions_Level1_ann.txt": keys,
        "repo/First_Study/Arousal/Traces_Arousal_Level1_ann.txt": "0\n2\n",
        "repo/First_Study/Arousal/Traces_Perceptor_Level1_ann.txt": "inf_0\ninf_0\ninf_0\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    published = study.read_published(study.published_key_logs(tmp_path / "repo"))
    for (recording,), _ in (study.read_tables(tmp_path / "tables"), published):
        assert (recording.player, recording.ticks, recording.dungeon.text) == ("ann", 6, TWO_ROOMS)
        assert [(tick, KEYS[key]) for tick, key in recording.events] == [(1, "R+"), (1, "hit"), (3, "R-"), (3, "U+")]
        assert recording.ratings["arousal"].tolist() == [0, 0, 2, 2, 2, 2, 2]


def test_no_player_is_on_both_sides_of_a_fold():
    plays = [learning.Rated(f"p{number % 7}", "", np.zeros((1, 1)), np.array([number % 3])) for number in range(30)]
    folds = list(learning.folds_by_player(plays, 3, seed=0))
    assert sorted(number for _, testing in folds for number in testing) == list(range(30))
    for training, testing in folds:
        assert not {plays[number].player for number in training} & {plays[number].player for number in testing}


def test_stored_trees_vote_as_scikit_learns_do():
    inputs = np.random.default_rng(0).normal(size=(300, 4)).astype(np.float32)
    forest = ExtraTreesClassifier(8, min_samples_leaf=5, random_state=0).fit(inputs, np.digitize(inputs[:, 0], [-1, 1]))
    ours = Classifier(np.zeros((4, 3), np.float32), np.zeros(3), np.array(1.0), np.ones(3), learning.trees_of(forest))
    odds = np.exp(ours.log_odds(inputs))
    assert np.allclose(odds / odds.sum(axis=1, keepdims=True), forest.predict_proba(inputs), atol=0.015)


def test_each_shipped_persona_is_the_nearest_to_its_own_cluster(data):
    people = {}
    for recording in study.read_tables(data / "plays")[0]:
        people.setdefault(recording.player, []).append(replay(recording))
    clusters, personas = cluster_people([Person(*person) for person in people.items()], 5), load_models().personas
    assert list(map(len, clusters)) == [persona.players for persona in personas]
    assert [np.argmin(distances_to(cluster, personas)) for cluster in clusters] == list(range(5))


def test_the_first_formats_still_open():
    assert str(levelscope.match(".*", SAMPLES / "recording-1.json").sentence) == "R1AiPnR1AsPn"
    assert [persona.name for persona in read_personas(SAMPLES / "personas.json")] == ["runner"]
    models, columns = read_models(SAMPLES / "emotions-default.npz")
    assert (list(models), columns) == (["arousal"], ("danger",))


@settings(max_examples=120)
@given(
    st.sampled_from(
        [("recording-1.json", read_recording), ("personas.json", read_personas), ("emotions-default.npz", read_models)]
    ),
    st.floats(0, 1),
    st.none() | st.sampled_from(b'09-"[,x\0\xff'),
)
def test_a_cut_or_corrupt_file_is_read_or_refused(tmp_path, sample, where, byte):
    name, read = sample
    content = (SAMPLES / name).read_bytes()
    at = int(where * (len(content) - 1))
    (tmp_path / name).write_bytes(content[:at] + (b"" if byte is None else bytes([byte]) + content[at + 1 :]))
    with suppress(levelscope.InputError):
        assert read(tmp_path / name)


def test_trees_that_lead_out_of_their_arrays_are_refused(tmp_path):
    path = Path(shutil.copy(SHIPPED / "emotions-default.npz", tmp_path))
    arrays = dict(np.load(path))
    arrays["arousal.second_child"][0] = 0
    np.savez(path, **arrays)
    with pytest.raises(levelscope.InputError, match="lead nowhere"):
        read_models(path)
