import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import levelscope
from levelscope.formats.readers.dungeon import parse_dungeon
from levelscope.formats.tables.study import read_tables
from levelscope.lenses.dungeon.play import FEATURES, STUDY_FEATURES, replay
from levelscope.lenses.dungeon.session import frames
from levelscope.model.recording import KEYS
from tests.dungeon import twin
from tests.dungeon.maps import ARENA, TWO_ROOMS


@settings(max_examples=40)
@given(st.lists(st.tuples(st.lists(st.sampled_from([*KEYS, "hit"]), max_size=3), st.integers(0, 12)), max_size=50))
def test_live_play_follows_the_plain_rules(strokes):
    keys_by_tick = [keys for pressed, wait in strokes for keys in [pressed, *[[]] * wait]]
    session = levelscope.Session(parse_dungeon(ARENA))
    for keys, expected in zip(keys_by_tick, twin.play(ARENA, keys_by_tick), strict=False):
        assert not session.over
        frame = session.step(keys)
        ghosts = [ghost["box"][:2] for ghost in frame["ghosts"]]
        assert (*frame["player"][:2], frame["hp"], frame["coins"], frame["kills"], ghosts) == expected


def test_all_the_studys_plays_replay_exactly(data):
    folder = data / "plays"
    recordings, _ = read_tables(folder)
    traces = pd.read_csv(folder / "traces.csv")
    ticks, samples = (pd.read_csv(folder / name).groupby("trace") for name in ("ticks.csv", "samples.csv"))
    checked = [name for name in STUDY_FEATURES if not name.startswith(("since", "value", "dist_goal"))]
    assert (len(recordings), len(checked)) == (273, 13)
    for recording, trace in zip(recordings, traces.itertuples(), strict=True):
        play = replay(recording, stride=1)
        assert (play.ticks, play.outcome) == (trace.ticks, trace.outcome)
        assert np.array_equal(play.route[:-1] - play.route[0], ticks.get_group(trace.trace)[["x", "y"]])
        ours, tick = np.minimum(play.features[:, [FEATURES.index(name) for name in checked]], 1e6), 0
        for sample in samples.get_group(trace.trace)[checked].fillna(1e6).to_numpy():
            while abs(ours[tick] - sample).max() > 1e-3:  # Samples have no tick, so they are found in order.
                tick += 1
                assert tick < len(ours), trace.trace


def test_a_live_play_is_saved_replayed_and_matched(tmp_path, cli):
    session, shown = levelscope.Session(parse_dungeon(TWO_ROOMS)), []
    shown.append(session.step(["R+", "hit"]))
    assert shown[0]["swings"] == [[75, 92, 15, 6]]
    while not session.over:
        shown.append(session.step())
    assert shown[-1]["outcome"] == "won"
    assert session.step(["L+"]) == shown[-1]
    rating = np.clip(np.arange(session.tick + 1) - 20, 0, 40)
    recording = session.recording("me", {"arousal": rating})
    assert list(frames(recording))[1:] == shown
    levelscope.write_recording(recording, tmp_path / "mine.json")
    answer = cli("match", "arousal rises for 2s", tmp_path / "mine.json", "--json").json
    assert (answer["matched"], answer["spans"], answer["sentence"]) == (True, [[1, 3]], "R1AsPnR2AiPnR2AiPnR3AsPn")
    predicted = levelscope.match("arousal rises for 2s", recording, predict=True)
    assert predicted.match.spans == [(1, 3)]
    assert "n" not in str(predicted.sentence)


def test_ratings_that_do_not_fit_the_play_are_not_saved(tmp_path):
    session = levelscope.Session(parse_dungeon(TWO_ROOMS))
    session.step()
    with pytest.raises(levelscope.InputError, match="needs one for the start"):
        levelscope.write_recording(session.recording(ratings={"arousal": [0]}), tmp_path / "mine.json")
    assert not list(tmp_path.iterdir())


def test_a_player_can_leave_an_open_map():
    session = levelscope.Session(parse_dungeon("p...\n...0"))
    session.step(["L+", "U+"])
    for _ in range(99):
        frame = session.step()
    assert frame["player"][:2] == [-500, -500]
    assert str(levelscope.match(".*", session.recording()).sentence.rooms) == "[0 0 0 0 0]"
